//! How fast a machine does each kind of work.

use serde::{Deserialize, Serialize};

/// A kind of work, with its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// `f64` operations in a matrix product.
    Arithmetic,
    /// Bytes brought from memory into packed tiles.
    Memory,
    /// Sparse entries multiplied by a cache line of vectors.
    Gather,
    /// Operations in factorisations, where all the eigenpairs of order m take about m³.
    Factor,
    /// Short steps of code that uses no vectors.
    Scalar,
}

impl Work {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::Arithmetic, Self::Memory, Self::Gather, Self::Factor, Self::Scalar];
}

/// Units of each kind of [`Work`] that one thread does in a second.
///
/// The defaults are those of a recent server core. `pcalab calibrate` measures a machine's own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "each is a kind of `Work`")]
pub struct Rates {
    pub arithmetic: f64,
    pub memory: f64,
    pub gather: f64,
    pub factor: f64,
    pub scalar: f64,
    /// p threads do pˢ times the arithmetic of one, for this s.
    pub arithmetic_scaling: f64,
    /// p threads do pˢ times the work of one on the kinds that wait on memory, for this s.
    pub memory_scaling: f64,
    /// Whether long rows can be multiplied by a few vectors without being packed, which needs AVX-512.
    pub reads_in_place: bool,
    /// The seconds that each pass spends on reading a cell: 0 unless the data is a
    /// [`Stream`](crate::Stream). It belongs to the data and not to the machine, so it is not stored.
    #[serde(skip)]
    pub seconds_a_cell: f64,
}

impl Default for Rates {
    fn default() -> Self {
        Self {
            arithmetic: 100e9,
            memory: 32e9,
            gather: 0.8e9,
            factor: 58e9,
            scalar: 0.85e9,
            arithmetic_scaling: 0.97,
            memory_scaling: 0.85,
            reads_in_place: true,
            seconds_a_cell: 0.0,
        }
    }
}

impl Rates {
    /// The bytes a second that a good disk gives.
    pub const DISK: f64 = 1e9;

    /// The rate for a `kind` of work.
    pub fn of(&mut self, kind: Work) -> &mut f64 {
        match kind {
            Work::Arithmetic => &mut self.arithmetic,
            Work::Memory => &mut self.memory,
            Work::Gather => &mut self.gather,
            Work::Factor => &mut self.factor,
            Work::Scalar => &mut self.scalar,
        }
    }

    /// The time for an `amount` of work that `threads` share.
    pub fn seconds(mut self, kind: Work, amount: f64, threads: usize) -> f64 {
        let scaling = match kind {
            Work::Memory | Work::Gather => self.memory_scaling,
            Work::Arithmetic | Work::Factor | Work::Scalar => self.arithmetic_scaling,
        };
        let speedup = if threads > 1 { (threads as f64).powf(scaling) } else { 1.0 };
        amount / *self.of(kind) / speedup
    }
}
