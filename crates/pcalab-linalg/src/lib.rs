//! The numerical ground floor of pcalab.
//!
//! - [`Source`] is a borrowed matrix: sparse, dense with any [`Element`], or in any format that implements [`Decode`].
//! - [`Shifted`] is a source seen through a shift, a scale and row weights. Its methods are the passes
//!   over the data: each packs a block of rows into cache and runs a SIMD kernel on it.
//! - [`dense`] and [`factor`] work on the small `f64` matrices that those passes return.
//! - [`Symmetric`] holds such a matrix for many products with a few vectors.
//! - [`pairwise`] forms the entries of kernel matrices.
//! - [`compensated`] keeps the rounding error of a sum, for work in twice the precision.
//! - [`statistics`] has medians and the other small statistics that several crates need.
//!
//! Nothing here is generic over faer's number types, so faer's code is compiled once.

mod column_transform;
pub mod compensated;
pub mod dense;
pub mod factor;
mod fill;
mod interrupt;
mod kernels;
mod pages;
pub mod pairwise;
mod passes;
mod precision;
pub mod random;
mod simd;
mod source;
mod sparse;
pub mod statistics;
mod symmetric;
mod threads;
mod vigil;

pub use column_transform::ColumnTransform;
pub use faer::{self, Mat, MatMut, MatRef};
pub use interrupt::Interrupt;
pub use kernels::runs::reads_in_place;
pub use kernels::sort::sort_lanes;
pub use kernels::sums::ColumnSums;
pub use pages::{large_zeros, room_for, zeros};
pub use passes::{ByteRange, ExactSums, RoundedProducts, Shifted, affordable_grams, r_factor_of};
pub use precision::{Precision, Scalar, power_of_two_near};
pub use simd::vectorized;
pub use source::{
    CodedLine, Codes, Decode, Decoded, Element, ElementType, Elements, Filled, Real, Source,
    Stored, Target, TwoBits, Window,
};
pub use sparse::{Compressed, Sparse, SparseError, SparseIndex, SparseRef};
pub use symmetric::Symmetric;
pub use threads::threads_worth;
