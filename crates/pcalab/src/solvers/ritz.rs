//! Rayleigh-Ritz without squaring.

use pcalab_linalg::dense::{column_norms, product};
use pcalab_linalg::factor::eigen_by_svd;

use crate::{Data, Decomposition, Mat, Result, Tolerance};

/// Replaces Ritz pairs taken from VᵀAᵀAV, whose values err by ε·λ₁, with those from the SVD of AV,
/// whose values err by ε·√(λ₁λ). It takes one pass.
pub fn refine(found: &mut Decomposition, data: Data<'_>) -> Result<()> {
    let count = found.axes.ncols();
    let inner = eigen_by_svd(data.triangle(Some(found.axes.as_ref()))?.as_ref(), count)?;
    found.axes = product(found.axes.as_ref(), inner.vectors.as_ref());
    found.values = inner.values;
    found.squaring_error = 0.0;
    // The rotation mixes the residuals as it mixes the vectors.
    if let Some(residuals) = &mut found.residuals {
        *residuals = column_norms(
            Mat::from_fn(count, count, |i, j| residuals[i] * inner.vectors[(i, j)]).as_ref(),
        );
    }
    Ok(())
}

/// [Refines](refine) the pairs if squaring may have spoilt one of the first `count`, and says so if
/// that is not enough. The pairs after those show how far off the rest of the spectrum is.
pub fn settle(
    found: &mut Decomposition,
    data: Data<'_>,
    count: usize,
    tolerance: Tolerance,
) -> Result<()> {
    if found.trusted(tolerance) < count {
        refine(found, data)?;
        found.shortfall = first_unresolved(found, count, tolerance).map(|index| {
            format!(
                "PC{} is too small beside PC1 for it to resolve in {}",
                index + 1,
                data.precision()
            )
        });
    }
    Ok(())
}

/// The first value above the floor that may miss the tolerance. A Ritz value with residual r errs by
/// at most r, and by about r²/gap, with the gap to the eigenvalues outside the subspace.
pub fn first_unresolved(
    found: &Decomposition,
    count: usize,
    tolerance: Tolerance,
) -> Option<usize> {
    let (values, residuals) = (&found.values, found.residuals.as_ref()?);
    if values.len() == found.axes.nrows() {
        return None;
    }
    let (largest, outside) = (values[0], values[values.len() - 1]);
    (0..count).find(|&j| {
        let error = residuals[j].min(residuals[j].powi(2) / (values[j] - outside));
        values[j] > found.floor * largest && error > tolerance.value_bound(values[j], largest)
    })
}
