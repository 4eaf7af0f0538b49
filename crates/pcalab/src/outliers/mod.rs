//! How far rows lie from a model, and how far is too far.
//!
//! A model leans towards the rows that it was fitted to, so they lie further along its axes, and
//! closer to their span, than new rows will. Limits for new rows therefore come from the distances
//! that the fitted rows would have had if each had been left out of the fit.

mod control_limits;
mod distance;
mod downdate;
mod held_out;
mod limits;
mod quantile;
mod residuals;

pub use control_limits::ControlLimits;
pub use distance::Distance;
pub(crate) use distance::Ellipsoid;
pub(crate) use held_out::{HeldOut, held_out};
pub(crate) use limits::Tails;

/// The `items` at these `indices`.
pub(crate) fn picked<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&i| items[i]).collect()
}
