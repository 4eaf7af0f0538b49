//! Telling components with no variance from those whose variance squaring has lost.
//!
//! Both come out under 32·ε·λ₁. Centring and constant columns account for some zeros. In `f32` data of
//! low rank, the other small variances are the rounding of its entries, and one pass shows that for
//! less than an SVD costs.

use crate::{Data, Decomposition, Precision, Result, Tolerance};

/// The most components that can have any variance, given that constant columns have none.
pub fn possible_rank(data: Data<'_>) -> Result<usize> {
    Ok(data.largest_rank().min(data.moments()?.varying_deviations().count()))
}

/// Whether the values after the first `trusted` could all be the noise of `f32` entries.
pub fn may_be_rounding(
    found: &Decomposition,
    trusted: usize,
    data: Data<'_>,
    tolerance: Tolerance,
) -> bool {
    tolerance.precision == Precision::F32
        && data.precision() == Precision::F64
        && found.values[trusted] <= found.floor * found.values[0]
}

/// Sets the values after the first `trusted` to zero, if they are no more than noise. Returns whether it did.
pub fn settle(
    found: &mut Decomposition,
    trusted: usize,
    data: Data<'_>,
    tolerance: Tolerance,
) -> Result<bool> {
    let is_noise = trusted >= possible_rank(data)?
        || (may_be_rounding(found, trusted, data, tolerance) && is_rounding(found, trusted, data)?);
    if is_noise {
        found.values[trusted..].fill(0.0);
        found.floor = Tolerance::rounding(Precision::F64).powi(2);
        found.squaring_error = 0.0;
    }
    Ok(is_noise)
}

/// Whether the data along each axis from `first` on is no larger than the rounding of its entries.
fn is_rounding(found: &Decomposition, first: usize, data: Data<'_>) -> Result<bool> {
    let moments = data.moments()?;
    let rows = data.sample_count();
    let least_deviation = moments.varying_deviations().fold(f64::INFINITY, f64::min);
    let smallest_column = least_deviation.powi(2) * rows as f64;
    // The real variance of a column under the floor could be mistaken for the noise of the others.
    if smallest_column <= found.floor * found.values[0] {
        return Ok(false);
    }
    let axes = found.axes.get(.., first..);
    let r_factor = data.triangle(Some(axes))?;
    // In wide data, the noise of d columns is shared among only n components.
    let columns_a_component = (axes.nrows() as f64 / rows as f64).max(1.0);
    let least = Precision::F32.epsilon().powi(2) * smallest_column;
    Ok((0..axes.ncols()).all(|j| {
        let rounding = moments.rounding_along(axes.col(j), Precision::F32, data.rounded_mass());
        r_factor.col(j).squared_norm_l2() <= columns_a_component * rounding.max(least)
    }))
}
