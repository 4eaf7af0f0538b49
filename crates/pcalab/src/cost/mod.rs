//! The one cost model, by which `auto` chooses, advice ranks, a comparison skips and a fit refuses.
//!
//! A backend states its [`Cost`] as a sum of the steps that are methods of [`Job`]. Each step is an
//! amount of some kinds of [`Work`], which the machine's [`Rates`] turn into seconds. No clock is read.

mod decay;
mod rates;
mod steps;

use std::ops::{Add, Mul};

pub use decay::Decay;
pub use rates::{Rates, Work};

use crate::{Precision, Tolerance};

/// A problem, and the machine that it is to run on.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// n.
    pub rows: usize,
    /// d.
    pub columns: usize,
    /// k.
    pub components: usize,
    /// The precision of the arithmetic.
    pub precision: Precision,
    /// The share of the entries that are stored: 1 unless the data is sparse.
    pub density: f64,
    /// The accuracy wanted.
    pub tolerance: Tolerance,
    /// The spectrum, as measured or assumed.
    pub decay: Decay,
    /// The bytes that may be used beyond the data.
    pub memory: f64,
    /// The threads that may be used.
    pub threads: usize,
    /// The speed of each.
    pub rates: Rates,
}

impl Job {
    /// Dense data with the usual spectrum and tolerance, on the current thread pool at the built-in rates.
    pub fn new((rows, columns): (usize, usize), components: usize, precision: Precision) -> Self {
        Self {
            rows,
            columns,
            components,
            precision,
            density: 1.0,
            tolerance: Tolerance::new(None, precision),
            decay: Decay::power(Decay::USUAL, components),
            memory: f64::INFINITY,
            threads: rayon::current_num_threads(),
            rates: Rates::default(),
        }
    }

    /// The [`density`](Self::density) of a source that stores this share of its entries, if it is sparse.
    /// It is under 1 for any sparse source, however full.
    pub(crate) fn density_of(stored: Option<f64>) -> f64 {
        stored.map_or(1.0, |share| share.min(1.0 - f64::EPSILON))
    }

    /// min(n, d).
    pub fn short_side(&self) -> usize {
        self.rows.min(self.columns)
    }

    /// max(n, d).
    pub fn long_side(&self) -> usize {
        self.rows.max(self.columns)
    }

    /// The same job, on the transpose if the data is wide.
    pub fn tall(&self) -> Self {
        Self { rows: self.long_side(), columns: self.short_side(), ..*self }
    }

    /// The same job on a stream, which every pass reads at so many `seconds_a_cell`.
    ///
    /// A stream is computed in `f64`. It cannot be transposed, so it passes for tall, as if rows of
    /// zeros followed it; those take no reading.
    pub fn streamed(&self, seconds_a_cell: f64) -> Self {
        let share_read = self.rows as f64 / self.long_side() as f64;
        let rates = Rates { seconds_a_cell: seconds_a_cell * share_read, ..self.rates };
        Self { rows: self.long_side(), precision: Precision::F64, rates, ..*self }
    }

    /// Whether this relative `error` in the last variance is within the tolerance.
    pub fn allows(&self, error: f64) -> bool {
        error <= self.tolerance.value_bound(1.0, self.decay.range) && error < 1.0
    }

    /// The relative error that squaring may leave in the last variance.
    pub fn squaring_error(&self) -> f64 {
        Tolerance::rounding(self.precision) * self.decay.range
    }
}

/// An estimate of work, time and memory.
///
/// A sum adds memory as well as work; [`then`](Self::then) is for steps that do not overlap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Floating-point operations, with one in `f32` counted as half.
    pub operations: f64,
    /// Times that the data is read.
    pub passes: f64,
    /// Memory beyond the data. It leans high.
    pub bytes: f64,
    /// At the job's rates.
    pub seconds: f64,
}

impl Cost {
    /// Holding an `f64` matrix.
    pub fn matrix(rows: usize, columns: usize) -> Self {
        Self::numbers(rows as f64 * columns as f64)
    }

    /// Holding so many `f64`s.
    pub fn numbers(count: f64) -> Self {
        Self { bytes: 8.0 * count, ..Self::default() }
    }

    /// Its memory alone, for a step that may or may not be taken.
    pub fn memory(self) -> Self {
        Self { bytes: self.bytes, ..Self::default() }
    }

    /// This, and then the `next` in the same memory.
    pub fn then(self, next: Self) -> Self {
        Self { bytes: self.bytes.max(next.bytes), ..self + next }
    }
}

impl Add for Cost {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            operations: self.operations + other.operations,
            passes: self.passes + other.passes,
            bytes: self.bytes + other.bytes,
            seconds: self.seconds + other.seconds,
        }
    }
}

/// Repeats the work, in the same memory.
impl Mul<f64> for Cost {
    type Output = Self;
    fn mul(self, times: f64) -> Self {
        let Self { operations, passes, bytes, seconds } = self;
        Self {
            operations: operations * times,
            passes: passes * times,
            bytes,
            seconds: seconds * times,
        }
    }
}
