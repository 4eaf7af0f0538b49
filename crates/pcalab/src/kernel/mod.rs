//! PCA in the feature space of a kernel k(x, y).
//!
//! With K the n × n matrix of the kernel between rows, and H = I − 11ᵀ/n, the eigenpairs (λ, u) of
//! HKH give the variances λ/(n − 1) and the training scores √λ·u. A component is a weighted sum of
//! kernel values against some training rows, its *anchors*; it has no axis among the columns.

mod function;
mod geodesic;
mod map;
mod matrix;
pub(crate) mod nystrom;
mod preimage;
mod regression;
mod ridge;

pub use function::{Kernel, KernelOptions, Kind};
pub use geodesic::Graph;
pub use map::{Embedding, KernelMap};
pub use matrix::KernelMatrix;

use crate::{Error, Parameter, Remedy};

/// Points along a side of a tile, which then fits in a second-level cache.
const TILE: usize = 192;

/// The ranges that cut `0..length` into tiles.
fn tiles(length: usize) -> impl Iterator<Item = std::ops::Range<usize>> + Clone {
    (0..length).step_by(TILE).map(move |first| first..length.min(first + TILE))
}

/// The error for a `backend` whose kernel has values beyond the range of `f64`.
pub(crate) fn overflow(backend: &'static str) -> Error {
    let remedies =
        [Remedy::Standardize, Remedy::Lower(Parameter::Gamma), Remedy::Lower(Parameter::Degree)];
    Error::unsuited(backend, "the kernel's values overflow", remedies)
}
