//! How much of the planted signal a model got back from spoilt data.

use pcalab::{Mat, MatRef, Result, Stored};
use pcalab_data::Truth;
use pcalab_linalg::dense::{add_product, center_columns, product};
use pcalab_linalg::factor::spectral_norm;

use super::{Fitted, Measures};

/// The measures that apply to this generator and this family.
pub fn measure(fitted: &Fitted<'_>) -> Result<Measures> {
    let &Fitted { model, source, truth: Some(truth), .. } = fitted else { return Ok(vec![]) };
    let mut measures = Measures::new();
    if !truth.positions.is_empty() {
        measures.push((
            "position_correlation",
            best_correlation(model.transform_source(source)?, &truth.positions),
        ));
    }
    let (Some(clean), Some(axes)) = (&truth.clean, model.components()) else { return Ok(measures) };
    if truth.axes.ncols() > 0 && model.scale().is_none() {
        measures.push(("planted_sine", planted_sine(axes.transpose(), truth)?));
    }
    let restored = match model.subspace() {
        Some(_) => {
            let (parts, (rows, columns)) = (model.split_source(source)?, source.shape());
            let flags = (0..rows * columns)
                .map(|cell| parts.sparse.source().get(cell % rows, cell / rows) != 0.0);
            measures.push(("misflagged", disagreements(flags, &truth.corrupt_cells)));
            parts.low_rank
        }
        None => Stored::F64(model.inverse_transform(&model.transform_source::<f64>(source)?)?),
    };
    if let Some(fence) = model.fence() {
        let distances = model.distances_source(source)?;
        measures.push((
            "misflagged",
            disagreements(distances.iter().map(|row| fence.flags(row)), &truth.corrupt_rows),
        ));
    }
    // No method sets out to repair a row that is corrupt as a whole.
    let sound: Vec<usize> =
        (0..clean.nrows()).filter(|row| truth.corrupt_rows.binary_search(row).is_err()).collect();
    let mut signal = Mat::from_fn(sound.len(), clean.ncols(), |i, j| clean[(sound[i], j)]);
    let error = Mat::from_fn(sound.len(), clean.ncols(), |i, j| {
        restored.source().get(sound[i], j) - signal[(i, j)]
    })
    .norm_l2();
    center_columns(signal.as_mut());
    measures.push(("recovery_error", error / signal.norm_l2()));
    Ok(measures)
}

/// The sine of the largest angle from the model's leading axes to the span of as many planted ones,
/// and of any that those do not stand apart from.
fn planted_sine(axes: MatRef<'_, f64>, truth: &Truth) -> Result<f64> {
    let count = axes.ncols().min(truth.axes.ncols());
    let width = match truth.variances.get(count - 1) {
        Some(last) => truth.variances.partition_point(|variance| variance >= last),
        None => truth.axes.ncols(),
    };
    let (mut outside, span) = (axes.subcols(0, count).to_owned(), truth.axes.subcols(0, width));
    let inside = product(span.transpose(), outside.as_ref());
    add_product(outside.as_mut(), -1.0, span, inside.as_ref());
    Ok(spectral_norm(outside.as_ref())?.min(1.0))
}

/// How many `flags` are not set just at the ascending `planted` places.
fn disagreements(flags: impl Iterator<Item = bool>, planted: &[usize]) -> f64 {
    let mut planted = planted.iter().peekable();
    flags.enumerate().filter(|(place, flag)| planted.next_if_eq(&place).is_some() != *flag).count()
        as f64
}

/// The largest magnitude of Pearson's correlation between `positions` and a column of `scores`.
fn best_correlation(mut scores: Mat<f64>, positions: &[f64]) -> f64 {
    let mut positions = Mat::from_fn(positions.len(), 1, |i, _| positions[i]);
    [&mut scores, &mut positions].into_iter().for_each(|matrix| center_columns(matrix.as_mut()));
    let products = product(scores.transpose(), positions.as_ref());
    let correlation =
        |j: usize| products[(j, 0)].abs() / (scores.col(j).norm_l2() * positions.norm_l2());
    (0..scores.ncols()).map(correlation).fold(0.0, f64::max)
}
