//! SIMD kernels on blocks that fit in cache.
//!
//! Each is written once, generic over precision and vector width. The instruction set is a run-time
//! argument, so tests can try every one that the machine has.

pub mod pack;
pub mod panels;
pub mod products;
pub mod sums;
pub mod triangle;
pub mod unpack;

/// Compiles an `#[inline(always)]` closure for `arch`. Without the `FnOnce` bound it would be called
/// through a shim that is compiled for the baseline instruction set.
#[inline(always)]
pub fn vectorized<T>(arch: pulp::Arch, kernel: impl FnOnce() -> T) -> T {
    arch.dispatch(kernel)
}
