//! The conventions that turn any backend's eigenpairs into a model: rank, sign, divisor and ratios.

use pcalab_linalg::faer::{ColMut, ColRef};

use crate::data::Moments;
use crate::model::{Map, Run};
use crate::{Data, Decomposition, Error, MatMut, Model, Precision, Result, Tolerance};

pub(crate) fn finish(mut found: Decomposition, data: Data<'_>, backend: &str) -> Result<Model> {
    let ((rows, columns), precision, moments) =
        ((data.samples(), data.shape().1), data.precision(), data.moments()?);
    let (count, divisor) = (found.axes.ncols(), (rows - data.preprocessing().ddof) as f64);
    let (total, unit) = found.total_and_unit(moments);
    let all = if found.embedding.is_some() { rows } else { rows.min(columns) };
    // Centring takes away one dimension, so n − 1 components leave out exactly nothing.
    let is_complete = found.embedding.is_none() && count >= data.largest_rank();
    let left_out = if is_complete { 0.0 } else { left_out(&found, total, all) };
    let (rank, map) = match found.embedding.take() {
        None => {
            let rank = zero_noise(&mut found, moments, rows, precision);
            orient(found.axes.as_mut(), precision);
            (rank, Map::Classical { components: found.axes })
        }
        Some(mut embedding) => {
            for (axis, scores) in found.axes.col_iter_mut().zip(embedding.scores.col_iter_mut()) {
                if points_backwards(scores.as_ref(), precision) {
                    [axis, scores].into_iter().for_each(negate);
                }
            }
            let rank = found.values[..count].partition_point(|&value| value > 0.0);
            (rank, Map::Kernel(embedding.into_map(found.axes, data.source(), divisor)))
        }
    };

    let (values, variance) = (&found.values[..count], |value: f64| value / divisor * unit * unit);
    if let Some(component) = (0..rank).find(|&j| !variance(values[j]).is_normal()) {
        return Err(Error::Underflow { component });
    }
    let share_of = |whole: f64| move |part: &f64| if whole > 0.0 { part / whole } else { 0.0 };
    let has_total = !matches!(&map, Map::Kernel(map) if map.negative_eigenvalue.is_some());
    Ok(Model {
        n_samples: rows,
        feature_names: None,
        gaps: Default::default(),
        categories: Vec::new(),
        preprocessing: data.preprocessing(),
        whitening: None,
        varimax: None,
        ppca: None,
        limits: None,
        scree: None,
        mean: moments.mean.clone(),
        deviation: moments.deviation.clone(),
        map,
        rank,
        explained_variance: values.iter().map(|&value| variance(value)).collect(),
        explained_variance_ratio: values
            .iter()
            .filter(|_| has_total)
            .map(share_of(total))
            .collect(),
        total_variance: variance(total),
        noise_variance: variance(left_out),
        run: Run {
            backend: found.delegate.unwrap_or(backend).into(),
            choice: found.choice.filter(|_| found.delegate.is_some()),
            rule: None,
            precision,
            passes: data.passes(),
            iterations: data.iterations(),
            residuals: found.residuals.iter().flatten().map(share_of(values[0])).collect(),
            shortfall: found.shortfall,
            notes: found.notes,
        },
    })
}

/// The mean of the eigenvalues that were not kept, out of `all`.
fn left_out(found: &Decomposition, total: f64, all: usize) -> f64 {
    let (kept, known) = found.values.split_at(found.axes.ncols());
    let sum = match found.values.len() >= all {
        true => known[..all - kept.len()].iter().sum(),
        false => total - kept.iter().sum::<f64>(),
    };
    if sum > 0.0 && kept.len() < all { sum / (all - kept.len()) as f64 } else { 0.0 }
}

/// Returns how many values stand above rounding noise: the backend's own, or that of the data's
/// entries. The rest are zeroed, as far as the tolerance allows.
fn zero_noise(
    found: &mut Decomposition,
    moments: &Moments,
    rows: usize,
    precision: Precision,
) -> usize {
    let largest = found.values[0];
    let allowed = Tolerance::rounding(precision).powi(2) * largest;
    let stored = |j: usize| moments.rounding_along(found.axes.col(j), precision, rows);
    let (count, floor) = (found.axes.ncols(), found.floor * largest);
    let is_signal = |j: &usize| found.values[*j] > floor.max(stored(*j));
    let rank = (0..count).rfind(is_signal).map_or(0, |last| last + 1);
    found.values[rank..count]
        .iter_mut()
        .filter(|value| **value <= floor.max(allowed))
        .for_each(|value| *value = 0.0);
    rank
}

/// Gives each column of `axes` its sign.
pub(crate) fn orient(axes: MatMut<'_, f64>, precision: Precision) {
    axes.col_iter_mut().filter(|axis| points_backwards(axis.as_ref(), precision)).for_each(negate);
}

/// Whether the entry of largest magnitude is negative. Among entries that only rounding could tell
/// apart, the first decides.
pub(crate) fn points_backwards(vector: ColRef<'_, f64>, precision: Precision) -> bool {
    let near_tie = match precision {
        Precision::F32 => 1e-4,
        Precision::F64 => 1e-6,
    };
    let threshold = (1.0 - near_tie) * vector.norm_max();
    vector.iter().find(|entry| entry.abs() >= threshold).is_some_and(|&entry| entry < 0.0)
}

fn negate(vector: ColMut<'_, f64>) {
    // Subtracting from zero leaves no −0 behind.
    vector.iter_mut().for_each(|entry| *entry = 0.0 - *entry);
}
