//! Rayleigh-Ritz without squaring.

use std::ops::Range;

use pcalab_linalg::dense::{column_norms, product};
use pcalab_linalg::factor::eigen_by_svd;

use super::operators::without;
use crate::{Cost, Data, Decomposition, Job, Mat, Result, Tolerance};

/// Replaces the Ritz pairs from `first` on, taken from VᵀAᵀAV and so with values that err by ε·λ₁,
/// with those from the SVD of AV, whose values err by ε·√(λ₁λ). It takes one pass.
pub fn refine(found: &mut Decomposition, data: Data<'_>, first: usize) -> Result<()> {
    let rough = found.axes.get(.., first..);
    let count = rough.ncols();
    let inner = eigen_by_svd(data.triangle(Some(rough))?.as_ref(), count)?;
    let rotated = product(rough, inner.vectors.as_ref());
    found.axes.get_mut(.., first..).copy_from(rotated);
    found.values.splice(first.., inner.values);
    found.squaring_error = 0.0;
    // The rotation mixes the residuals as it mixes the vectors.
    if let Some(residuals) = &mut found.residuals {
        let mixed = Mat::from_fn(count, count, |i, j| residuals[first + i] * inner.vectors[(i, j)]);
        residuals.splice(first.., column_norms(mixed.as_ref()));
    }
    Ok(())
}

/// `found`, with the `wanted` residuals replaced by their parts outside its span, which are all that
/// can move an axis once it is refined. It takes one pass, and sees far below ε·λ₁.
pub fn measured(
    found: &Decomposition,
    data: Data<'_>,
    wanted: Range<usize>,
) -> Result<Decomposition> {
    let images = data.gram_times(found.axes.get(.., wanted.clone()))?;
    let outside = column_norms(without(found.axes.as_ref(), images).as_ref());
    let mut measured = found.clone();
    if let Some(residuals) = &mut measured.residuals {
        residuals[wanted].copy_from_slice(&outside);
    }
    Ok(measured)
}

/// What it takes to [`refine`] `count` pairs.
pub fn cost(job: &Job, count: usize) -> Cost {
    let image = Job { columns: count, density: 1.0, ..*job };
    let times = job.times(count);
    // The image is held only a band of rows at a time.
    let unheld = Cost::matrix(job.rows - job.sparse_band_rows(), count).bytes;
    let factoring = Cost { passes: 0.0, ..image.triangle() }.then(job.svd(count, count));
    Cost { bytes: times.bytes - unheld, ..times }
        + factoring
        + job.product(job.columns, count, count)
}

/// The first of the `wanted` pairs that is above the floor and may miss the tolerance, even after
/// all the pairs from `wanted.start` on are refined. The data has `order` singular values.
///
/// A Ritz value with residual r errs by at most r, and by about r²/gap, with the gap to the
/// eigenvalues outside the subspace. Its axis leans towards theirs by r/gap (Davis and Kahan).
pub fn first_unresolved(
    found: &Decomposition,
    mut wanted: Range<usize>,
    order: usize,
    tolerance: Tolerance,
) -> Option<usize> {
    let values = &found.values;
    let residuals = found.residuals.as_ref()?;
    let largest = values[0];
    // The nearest eigenvalues outside the subspace that is refined, on either side.
    let above = if wanted.start > 0 { values[wanted.start - 1] } else { f64::INFINITY };
    let below = if values.len() < order { values[values.len() - 1] } else { f64::NEG_INFINITY };
    let is_resolved = |j: usize| {
        let residual = residuals[j];
        let bound = tolerance.value_bound(values[j], largest);
        if residual <= bound.min(tolerance.invisible(values, j)) {
            return true;
        }
        let gap = (above - values[j]).min(values[j] - below).max(0.0);
        let value_error = residual.min(residual.powi(2) / gap);
        // Those above were resolved as they stood, so the axis cannot lean far towards them.
        let sine = residual / (values[j] - below).max(0.0);
        value_error <= bound && sine <= allowed_sine(values, j, tolerance)
    };
    wanted.find(|&j| values[j] > found.floor * largest && !is_resolved(j))
}

/// How far axis `index` may lean out of the span of those that are tied with it.
fn allowed_sine(values: &[f64], index: usize, tolerance: Tolerance) -> f64 {
    let value = values[index];
    let tie = tolerance.tie(value, values[0]);
    let is_apart = |other: &&f64| (*other - value).abs() > tie;
    let above = values[..index].iter().rfind(is_apart);
    let below = values[index..].iter().find(is_apart).unwrap_or(&0.0);
    let bound = |neighbour: &f64| tolerance.axis_bound(value, neighbour.max(0.0), values[0]);
    above.map_or(0.0, bound).max(bound(below)).min(Tolerance::VISIBLE_SINE)
}
