//! Compiling a piece of code for the vectors that the processor has.

use pulp::Arch;

/// Runs an `#[inline(always)]` closure, compiled for the widest vectors that this processor has.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    vectorized_for(Arch::new(), work)
}

/// Runs an `#[inline(always)]` closure, compiled for `arch`. Without the `FnOnce` bound it would be
/// called through a shim that is compiled for the baseline instruction set.
#[inline(always)]
pub(crate) fn vectorized_for<T>(arch: Arch, work: impl FnOnce() -> T) -> T {
    arch.dispatch(work)
}

/// Every instruction set that this processor has.
#[cfg(test)]
pub(crate) fn instruction_sets() -> Vec<Arch> {
    let mut sets = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
    sets.dedup_by_key(|arch| std::mem::discriminant(arch));
    sets
}
