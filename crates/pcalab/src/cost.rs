//! Operation counts, by which `auto` chooses and a comparison skips.

use std::ops::{Add, Mul};

use crate::Precision;

/// The size of a problem.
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
}

impl Job {
    /// min(n, d).
    pub fn short_side(&self) -> usize {
        self.rows.min(self.columns)
    }

    /// max(n, d).
    pub fn long_side(&self) -> usize {
        self.rows.max(self.columns)
    }

    /// One pass over the data that does `operations` on each entry.
    pub fn pass(&self, operations: usize) -> Cost {
        /// Fetching an entry from memory takes as long as this many operations.
        const FETCH: f64 = 40.0;
        let entries = self.rows as f64 * self.columns as f64;
        let work = match self.density < 1.0 {
            // Each operation on a sparse entry waits on memory.
            true => entries * self.density * (FETCH + 5.0 * operations as f64),
            false => entries * self.precision.bytes() as f64 / 8.0 * (FETCH + operations as f64),
        };
        Cost { parallel: work, ..Cost::default() }
    }

    /// The pass that forms the Gram matrix of the shorter side.
    pub fn gram_pass(&self) -> Cost {
        // Each sparse entry fetches its row from afar, and meets the entries there one at a time.
        let side = self.short_side() as f64;
        self.pass(
            if self.density < 1.0 { 3000.0 + 8.0 * self.density * side } else { side } as usize
        )
    }

    /// Holding the axes, and forming them from the other side's vectors if the data is wide.
    pub fn axes(&self) -> Cost {
        let held = Cost::matrix(self.columns, 2 * self.components + 12);
        match self.rows < self.columns {
            true => {
                held + self.pass(2 * self.components)
                    + Cost::orthonormalize(self.columns, self.components)
            }
            false => held,
        }
    }
}

/// An estimate of work and memory.
///
/// The unit of work is one `f64` operation in a tuned matrix product; slower code counts for more.
/// Sums add memory as well as work, so `bytes` leans high.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Operations that threads share.
    pub parallel: f64,
    /// Operations on one thread.
    pub serial: f64,
    /// Memory beyond the data.
    pub bytes: f64,
}

impl Cost {
    /// The time on a core that does 4·10¹⁰ operations a second, with the current thread pool.
    pub fn seconds(&self) -> f64 {
        (self.parallel / rayon::current_num_threads() as f64 + self.serial) / 4e10
    }

    /// Holding an `f64` matrix.
    pub fn matrix(rows: usize, columns: usize) -> Self {
        Self { bytes: 8.0 * rows as f64 * columns as f64, ..Self::default() }
    }

    /// One block of `rows` × `columns` for each thread.
    pub(crate) fn per_thread(rows: usize, columns: usize) -> Self {
        Self::matrix(rows * rayon::current_num_threads(), columns)
    }

    /// `operations` on one thread.
    pub fn serial(operations: f64) -> Self {
        Self { serial: operations, ..Self::default() }
    }

    /// A full symmetric eigendecomposition.
    pub fn eigen(order: usize) -> Self {
        let size = order as f64;
        Self::serial(size * size * (8.0 * size + 3000.0)) + Self::matrix(order, 5 * order)
    }

    /// Orthonormalising `count` vectors.
    pub fn orthonormalize(length: usize, count: usize) -> Self {
        let entries = length as f64 * count as f64;
        Self { parallel: 6.0 * entries * count as f64, serial: 300.0 * entries, bytes: 0.0 }
    }
}

impl Add for Cost {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            parallel: self.parallel + other.parallel,
            serial: self.serial + other.serial,
            bytes: self.bytes + other.bytes,
        }
    }
}

/// Repeats the work, in the same memory.
impl Mul<f64> for Cost {
    type Output = Self;
    fn mul(self, times: f64) -> Self {
        Self { parallel: self.parallel * times, serial: self.serial * times, bytes: self.bytes }
    }
}
