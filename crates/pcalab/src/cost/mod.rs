//! The one cost model, by which `auto` chooses, advice ranks, a comparison skips and a fit refuses.
//!
//! A backend states its [`Cost`] as a sum of the steps that are methods of [`Job`]. Each step is an
//! amount of some kinds of [`Work`], which the machine's [`Rates`] turn into seconds. No clock is read.
//! The formulas of the steps are in [`Steps`], and their fitted factors in [`StepConstants`].

mod constants;
mod decay;
mod integers;
mod matrices;
mod rates;
mod sparse;
mod steps;

use std::ops::{Add, Mul};

pub use constants::StepConstants;
pub use decay::Decay;
pub(crate) use decay::RankedVariance;
pub(crate) use integers::ROUNDING_PROBES;
pub use rates::{Rates, Work};
pub use steps::Steps;

use crate::{Precision, Tolerance};

/// The bytes in a cache line.
const LINE_BYTES: usize = 64;

/// A problem, and the machine that it is to run on.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// The rows of the data, n.
    pub rows: usize,
    /// The columns of the data, d.
    pub columns: usize,
    /// The components wanted, k.
    pub components: usize,
    /// The precision of the arithmetic.
    pub precision: Precision,
    /// The share of the entries that are stored: 1 unless the data is sparse.
    pub density: f64,
    /// Whether the entries seem to be whole numbers that fit in a byte, and can be multiplied as such.
    pub holds_bytes: bool,
    /// Whether the passes read two-bit codes, which take next to no time to fetch.
    pub holds_codes: bool,
    /// The accuracy wanted.
    pub tolerance: Tolerance,
    /// The spectrum, as measured or assumed.
    pub decay: Decay,
    /// The bytes that may be used beyond the data.
    pub memory: f64,
    /// The threads that may be used.
    pub threads: usize,
    /// The speed of each thread.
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
            holds_bytes: false,
            holds_codes: false,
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

    /// Whether the data is sparse.
    pub(crate) fn is_sparse(&self) -> bool {
        self.density < 1.0
    }

    /// Whether the data has more columns than rows.
    pub(crate) fn is_wide(&self) -> bool {
        self.rows < self.columns
    }

    pub(crate) fn is_streamed(&self) -> bool {
        self.rates.seconds_a_cell > 0.0
    }

    /// The numbers in a cache line, at the precision of the arithmetic.
    pub(crate) fn lanes(&self) -> usize {
        LINE_BYTES / self.precision.bytes()
    }

    /// The smaller of the numbers of rows and columns.
    pub fn short_side(&self) -> usize {
        self.rows.min(self.columns)
    }

    /// The larger of the numbers of rows and columns.
    pub fn long_side(&self) -> usize {
        self.rows.max(self.columns)
    }

    /// This job on the transpose of the data, if that is wide.
    pub fn tall(&self) -> Self {
        Self { rows: self.long_side(), columns: self.short_side(), ..*self }
    }

    /// This job on a stream, which every pass reads at so many `seconds_a_cell`.
    ///
    /// A stream is computed in `f64`. It cannot be transposed, so a wide one is priced as a square
    /// matrix, whose added rows take no time to read.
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

/// The steps that a backend adds up to state its cost.
impl Job {
    /// An `amount` of work that up to `threads` share.
    pub fn work(&self, kind: Work, amount: f64, threads: usize) -> Cost {
        let operations = match kind {
            Work::Arithmetic | Work::Factor => amount,
            Work::Gather => (2 * LINE_BYTES / size_of::<f64>()) as f64 * amount,
            Work::Memory | Work::Scalar => 0.0,
        };
        let seconds = self.rates.seconds(kind, amount, threads.min(self.threads));
        Cost { operations, seconds, ..Cost::default() }
    }

    /// So many short `steps` of plain code, on one thread.
    pub fn scalar(&self, steps: f64) -> Cost {
        self.work(Work::Scalar, steps, 1)
    }

    /// One pass over the data that does `operations` on each entry.
    pub fn pass(&self, operations: usize) -> Cost {
        self.steps().pass(operations)
    }

    /// What every fit does for each column, beside its passes.
    pub fn bookkeeping(&self) -> Cost {
        self.steps().bookkeeping()
    }

    /// The pass that finds the means.
    pub fn moments(&self) -> Cost {
        self.steps().moments()
    }

    /// A times `count` vectors, with the memory of the product.
    pub fn times(&self, count: usize) -> Cost {
        self.steps().times(count)
    }

    /// AᵀA times `count` vectors.
    pub fn gram_times(&self, count: usize) -> Cost {
        self.steps().gram_times(count)
    }

    /// Forming AᵀA.
    pub fn gram(&self) -> Cost {
        self.steps().gram()
    }

    /// Forming AᵀA of data that [holds bytes](Self::holds_bytes).
    pub(crate) fn exact_gram(&self) -> Cost {
        self.steps().exact_gram()
    }

    /// Forming AᵀA in 16-bit fixed point.
    pub(crate) fn rounded_gram(&self) -> Cost {
        self.steps().rounded_gram()
    }

    /// The R factor of A, which visits every cell even of sparse data.
    pub fn triangle(&self) -> Cost {
        self.steps().r_factor()
    }

    /// A product of matrices that are in memory, `rows` × `inner` by `inner` × `columns`.
    pub fn product(&self, rows: usize, inner: usize, columns: usize) -> Cost {
        self.steps().product(rows, inner, columns)
    }

    /// A product of a stored symmetric matrix with `count` vectors.
    pub(crate) fn symmetric_product(&self, order: usize, count: usize) -> Cost {
        self.steps().symmetric_product(order, count)
    }

    /// All the eigenvalues of a symmetric matrix, and its leading `count` vectors.
    pub fn eigen(&self, order: usize, count: usize) -> Cost {
        self.steps().eigen(order, count)
    }

    /// The leading `count` eigenpairs of a symmetric matrix, by whichever direct method is quicker.
    pub fn leading_eigen(&self, order: usize, count: usize) -> Cost {
        self.steps().leading_eigen(order, count)
    }

    /// The SVD of a square matrix, with `count` vectors.
    pub fn svd(&self, order: usize, count: usize) -> Cost {
        self.steps().svd(order, count)
    }

    /// Making `count` vectors orthonormal.
    pub fn orthonormalize(&self, length: usize, count: usize) -> Cost {
        self.steps().orthonormalize(length, count)
    }

    /// One round of Gram-Schmidt on `count` new vectors, against so many `earlier` ones.
    pub fn sweep(&self, length: usize, earlier: usize, count: usize) -> Cost {
        self.steps().sweep(length, earlier, count)
    }

    /// Getting the axes from the vectors of the shorter side, which takes work only if the data is wide.
    pub fn axes(&self) -> Cost {
        if self.is_wide() {
            self.tall().times(self.components) + self.orthonormalize(self.columns, self.components)
        } else {
            Cost::default()
        }
    }

    fn steps(&self) -> Steps<'_> {
        Steps { job: self, constants: &StepConstants::BUILT_IN }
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
    /// The time that it takes at the job's rates.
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
