//! SIMD kernels on blocks that fit in cache.
//!
//! Each is written once, generic over precision and vector width. The instruction set is a run-time
//! argument, so tests can try every one that the machine has.

pub mod dots;
mod expand;
pub mod gather;
pub mod integer;
pub mod lanes;
mod lookahead;
pub mod pack;
pub mod panels;
mod partial;
pub mod products;
pub mod r_factor;
pub mod runs;
pub mod sort;
pub mod strips;
pub mod sums;
pub mod tiles;
pub mod unpack;
pub mod weigh;

/// What a thread brings to a kernel.
pub struct Core {
    pub arch: pulp::Arch,
    pub ahead: lookahead::Lookahead,
}

impl Core {
    pub fn new(arch: pulp::Arch) -> Self {
        Self { arch, ahead: Default::default() }
    }
}
