//! How far rows lie from a centre and its axes, and how far is too far.

mod control_limits;
mod distance;
mod remainder;

pub use control_limits::ControlLimits;
pub use distance::Distance;
pub(crate) use distance::Ellipsoid;

/// The `items` at these `indices`.
pub(crate) fn picked<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&i| items[i]).collect()
}
