//! The numerical ground floor of pcalab.
//!
//! - [`Shifted`] is a data matrix seen through a shift and a scale. Its methods are the passes over
//!   the data: each packs a block of rows into cache and runs a SIMD kernel on it.
//! - [`dense`] and [`factor`] work on the small `f64` matrices that those passes return.
//! - [`pairwise`] forms the entries of kernel matrices.
//! - [`compensated`] multiplies in twice the working precision, for reference answers.
//! - [`statistics`] has medians and the other small statistics that several crates need.
//!
//! Nothing here is generic over faer's number types, so faer's code is compiled once.

pub mod compensated;
mod decode;
pub mod dense;
pub mod factor;
mod interrupt;
mod kernels;
mod pages;
pub mod pairwise;
mod passes;
pub mod random;
mod real;
mod shifted;
mod sparse;
pub mod statistics;
mod walk;

pub use decode::{Decode, Decoded};
pub use faer::{self, Mat, MatMut, MatRef};
pub use interrupt::Interrupt;
pub use kernels::sort::sort_lanes;
pub use kernels::sums::ColumnSums;
pub use pages::large_zeros;
pub use passes::{affordable_grams, r_factor_of};
pub use real::{Precision, Real, Source, Stored, Target};
pub use shifted::{ColumnTransform, Shifted, power_of_two_near};
pub use sparse::{Sparse, SparseError, SparseRef};

/// Runs an `#[inline(always)]` closure, compiled for the widest vectors that this processor has.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    kernels::vectorized(pulp::Arch::new(), work)
}

/// Whether this processor multiplies long rows by a few vectors with no packing.
pub fn reads_in_place() -> bool {
    kernels::runs::pays_on(pulp::Arch::new())
}

/// How many of the `available` threads are worth waking for so many `multiplications`.
pub fn threads_worth(multiplications: f64, available: impl FnOnce() -> usize) -> usize {
    const FOR_EACH: f64 = if cfg!(test) { 32.0 } else { (1 << 21) as f64 };
    match (multiplications / FOR_EACH) as usize {
        0 | 1 => 1,
        worthwhile => worthwhile.min(available()),
    }
}
