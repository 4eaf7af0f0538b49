//! Telling the rounding noise of `f32` data from variances that squaring in `f64` has lost.
//!
//! Both come out under 32·ε·λ₁. Data of low rank, or with constant columns, has only the first kind,
//! and one pass shows that for less than an SVD costs.

use crate::{Data, Decomposition, Precision, Result, Tolerance};

/// Whether the values after the first `trusted` could all be noise.
pub fn may_follow(
    found: &Decomposition,
    trusted: usize,
    data: Data<'_>,
    tolerance: Tolerance,
) -> bool {
    tolerance.precision == Precision::F32
        && data.precision() == Precision::F64
        && found.values[trusted] <= found.floor * found.values[0]
}

/// Sets the values after the first `trusted` to zero, if the data along each of their axes is no
/// larger than the rounding of its entries. Returns whether it did.
pub fn settle(
    found: &mut Decomposition,
    trusted: usize,
    data: Data<'_>,
    tolerance: Tolerance,
) -> Result<bool> {
    let moments = data.moments()?;
    let rows = data.samples();
    let smallest_column = moments.least_variance() * rows as f64;
    // A column under the floor would pass for the noise of the larger ones.
    if !may_follow(found, trusted, data, tolerance)
        || smallest_column <= found.floor * found.values[0]
    {
        return Ok(false);
    }
    let axes = found.axes.get(.., trusted..);
    let images = data.triangle(Some(axes))?;
    // In wide data, the noise of d columns is shared among only n components.
    let crowding = (axes.nrows() as f64 / rows as f64).max(1.0);
    let least = Precision::F32.epsilon().powi(2) * smallest_column;
    let is_noise = |j: usize| {
        let rounding = moments.rounding_along(axes.col(j), Precision::F32, rows);
        images.col(j).squared_norm_l2() <= crowding * rounding.max(least)
    };
    if !(0..axes.ncols()).all(is_noise) {
        return Ok(false);
    }
    found.values[trusted..].fill(0.0);
    found.floor = Tolerance::rounding(Precision::F64).powi(2);
    found.squaring_error = 0.0;
    Ok(true)
}
