//! The cost of each step that backends are made of.
//!
//! Each has the terms that the algorithm calls for. Their small factors were fitted to timings of
//! that step alone, over random sizes.

use pcalab_linalg::factor::is_few;
use pcalab_linalg::{affordable_grams, threads_worth};

use super::{Cost, Job, Work};

/// A tile of rows, in `f64`s.
const TILE: f64 = 33e3;

/// How much a factorisation slows down as a matrix of this order outgrows the cache.
fn uncached(order: f64) -> f64 {
    (order / 1000.0).clamp(1.0, 2.5)
}

impl Job {
    /// An `amount` of work that up to `threads` share.
    pub fn work(&self, kind: Work, amount: f64, threads: usize) -> Cost {
        let operations = match kind {
            Work::Arithmetic | Work::Factor => amount,
            Work::Gather => 16.0 * amount,
            Work::Memory | Work::Scalar => 0.0,
        };
        let seconds = self.rates.seconds(kind, amount, threads.min(self.threads));
        Cost { operations, seconds, ..Cost::default() }
    }

    /// Plain code on one thread.
    pub fn scalar(&self, steps: f64) -> Cost {
        self.work(Work::Scalar, steps, 1)
    }

    fn is_sparse(&self) -> bool {
        self.density < 1.0
    }

    fn is_streamed(&self) -> bool {
        self.rates.seconds_a_cell > 0.0
    }

    /// n, d, and the entries that are stored.
    fn sizes(&self) -> (f64, f64, f64) {
        let (rows, columns) = (self.rows as f64, self.columns as f64);
        (rows, columns, rows * columns * self.density)
    }

    /// `count`, rounded up to whole cache lines.
    fn padded(&self, count: usize) -> f64 {
        count.next_multiple_of(64 / self.precision.bytes()) as f64
    }

    /// The threads that a dense pass wakes for so many `operations` on each entry.
    fn threads_for(&self, operations: usize) -> usize {
        threads_worth(self.sizes().2 * (operations as f64 + 32.0), || self.threads)
    }

    /// A dense pass that reads the data as `readings` plain ones would, with `operations` on each entry.
    fn dense_pass(&self, readings: f64, operations: f64, threads: usize) -> Cost {
        let ((rows, columns, _), bytes) = (self.sizes(), self.precision.bytes() as f64);
        self.work(Work::Memory, readings * rows * self.padded(self.columns) * bytes, threads)
            + self.work(Work::Arithmetic, rows * columns * operations * bytes / 8.0, threads)
            + self.scalar(500.0 + 0.7 * rows)
            + Cost {
                passes: 1.0,
                seconds: rows * columns * self.rates.seconds_a_cell,
                ..Cost::numbers(TILE.min(130.0 * (columns + 16.0)) * threads as f64)
            }
    }

    /// The partial sums that a pass holds at once, when each is as large as `rows` of data.
    fn partial_sums(&self, rows: usize, threads: usize) -> f64 {
        let threads = threads.min(self.rows / rows.max(8)).max(1) as f64;
        let runs = self.rows as f64 / (64.0 * rows.max(32) as f64) / threads;
        threads * (1.0 + runs.max(1.0).log2().ceil())
    }

    /// One pass over the data that does `operations` on each entry.
    pub fn pass(&self, operations: usize) -> Cost {
        if !self.is_sparse() {
            return self.dense_pass(1.2, operations as f64, self.threads_for(operations));
        }
        let ((rows, columns, entries), lines) =
            (self.sizes(), operations.div_ceil(16).max(1) as f64);
        self.work(Work::Gather, entries * lines, self.threads)
            + self.scalar(1e3 + 9.0 * (rows + columns) * lines)
            + Cost {
                passes: 1.0,
                ..Cost::numbers(11.0 * rows.max(columns) + 3.0 * rows.min(columns))
            }
    }

    /// What every fit does for each column: choosing its frame, and keeping its mean and deviation.
    pub fn bookkeeping(&self) -> Cost {
        let (columns, sample) = (self.columns as f64, (self.rows / 512).clamp(16, 128) as f64);
        let each = sample * (1.5 + sample / 25.0) + 30.0 + 2.0 * self.components as f64;
        // A sparse pass gives each thread its own columns, so it has no partial sums.
        let sums = if self.is_sparse() { 0.0 } else { self.partial_sums(3, self.threads_for(0)) };
        let held = 16.0 + 3.0 * sums + self.components as f64;
        self.scalar(6e3 + columns * each) + Cost::numbers(1e3 + columns * held)
    }

    /// The pass that finds the means.
    pub fn moments(&self) -> Cost {
        match self.is_sparse() {
            true => self.pass(32),
            false => self.dense_pass(1.5, 3.0, self.threads_for(0)),
        }
    }

    /// A times `count` vectors, with the product.
    pub fn times(&self, count: usize) -> Cost {
        let (rows, columns, _) = self.sizes();
        let operations = if self.is_sparse() { 2 * count } else { 2 * self.padded(count) as usize };
        self.pass(operations)
            + self.scalar((0.6 * rows + 0.5 * columns) * count as f64)
            + Cost::numbers(
                rows * count as f64 + (columns + 130.0) * self.padded(count) * self.threads as f64,
            )
    }

    /// AᵀA times `count` vectors.
    pub fn gram_times(&self, count: usize) -> Cost {
        let ((rows, columns, _), lanes) = (self.sizes(), self.padded(count));
        if self.is_sparse() {
            let both = self.pass(2 * count) * 2.0 + Cost::numbers((rows + columns) * count as f64);
            return Cost { passes: 1.0, ..both };
        }
        // Long rows are read for each of the two products: in place, or packed for more than a line of vectors.
        let readings = match columns * self.precision.bytes() as f64 > 4096.0 {
            true if self.rates.reads_in_place && lanes == self.padded(1) => 1.45,
            true => 2.2,
            false => 0.9,
        };
        let threads = self.threads_for(4 * count);
        self.dense_pass(readings, 3.6 * lanes, threads)
            + self.scalar(2.1 * columns * count as f64)
            + Cost::numbers(
                (columns + 130.0) * (lanes + 1.0) * (2.0 + self.partial_sums(count, threads)),
            )
    }

    /// Forming AᵀA.
    pub fn gram(&self) -> Cost {
        let (_, columns, entries) = self.sizes();
        let (square, threads) = (columns * columns, self.threads_for(self.columns));
        // A square that is too large for the cache takes longer for each entry.
        let filling = self.scalar(square * (1.7 + (columns / 800.0).min(3.0)));
        if self.is_sparse() {
            // Each entry fetches its row from afar, and meets the entries there one at a time.
            let (fetch, runs) =
                (if entries > 1e6 { 40.0 } else { 17.0 }, (entries / columns / 512.0).ceil());
            let steps = entries * (fetch + 0.6 * self.density * columns) + 1.2 * square * runs;
            return self.moments()
                + self.work(Work::Scalar, steps, self.threads)
                + filling
                + Cost::numbers(2.0 * square);
        }
        if self.is_streamed() {
            // The means take a pass of their own. Each block is then copied, and added to one square.
            return self.moments()
                + self.dense_pass(4.0, 1.3 * columns, threads)
                + filling
                + Cost::numbers(square);
        }
        let affordable = affordable_grams((self.rows, self.columns));
        let is_shared = affordable < threads;
        let sums = self.partial_sums(self.columns, affordable.min(threads).max(1));
        let line = self.padded(1);
        self.dense_pass(if is_shared { 2.0 } else { 0.6 }, 1.1 * (columns + line), threads)
            + filling
            + Cost::numbers(
                (columns + line) * ((columns + 9.0) * (1.0 + sums) + 130.0 * threads as f64),
            )
    }

    /// The triangle R of A, which visits every cell.
    pub fn triangle(&self) -> Cost {
        let (dense, columns) = (Self { density: 1.0, ..*self }, self.padded(self.columns));
        let threads =
            dense.threads_for(2 * self.columns).min(self.rows / (2 * self.columns)).max(1);
        let sums = dense.partial_sums(2 * self.columns, threads);
        let merges =
            self.work(Work::Arithmetic, 3.0 * columns.powi(3), 1) * (threads as f64).log2();
        dense.dense_pass(5.0, 2.35 * columns, threads)
            + merges
            + self.scalar(2.2 * columns * columns)
            + Cost::numbers(
                columns
                    * (columns * (1.6 * sums + if sums > 1.0 { 0.7 } else { 0.0 })
                        + 300.0 * threads as f64),
            )
    }

    /// A product of matrices that are in memory, m × p by p × q.
    pub fn product(&self, m: usize, p: usize, q: usize) -> Cost {
        let (left, multiplications) = (m as f64 * p as f64, m as f64 * p as f64 * q as f64);
        let threads = threads_worth(multiplications, || self.threads);
        self.work(Work::Arithmetic, 2.4 * multiplications, threads)
            + self.work(Work::Memory, left * if left > 2e6 { 8.0 } else { 2.0 }, threads)
            + self.scalar(200.0)
    }

    /// The leading `count` eigenpairs of a symmetric matrix, by a full decomposition.
    pub fn eigen(&self, order: usize, count: usize) -> Cost {
        let size = order as f64;
        self.work(Work::Factor, size * size * (uncached(size) * size + 3500.0), 1)
            + self.product(order, order, count)
            + self.scalar(2e3)
            + Cost::numbers((size + 16.0) * (4.3 * size + 100.0))
    }

    /// The same, by whichever direct method is quicker.
    pub fn leading_eigen(&self, order: usize, count: usize) -> Cost {
        if !is_few(order, count) {
            return self.eigen(order, count);
        }
        let (size, count) = (order as f64, count as f64);
        let operations = size
            * (size * (1.1 * uncached(size) * size + 500.0 + 2.0 * count)
                + count * (1500.0 + 13.0 * count));
        self.work(Work::Factor, operations, 1)
            + self.scalar(2.5e3)
            + Cost::numbers((size + 16.0) * (size + 100.0 + 3.0 * count))
    }

    /// The SVD of a square matrix, with `count` vectors.
    pub fn svd(&self, order: usize, count: usize) -> Cost {
        let size = order as f64;
        self.work(Work::Factor, size * size * (2.4 * uncached(size) * size + 5300.0), 1)
            + self.product(order, order, count) * 2.0
            + self.scalar(5e3)
            + Cost::numbers((size + 16.0) * (7.5 * size + 200.0))
    }

    /// Making `count` vectors orthonormal.
    pub fn orthonormalize(&self, length: usize, count: usize) -> Cost {
        self.sweep(length, count / 2, count) * if count > 16 { 1.3 } else { 1.0 }
    }

    /// One round of taking `earlier` vectors, and each other, out of `count` more.
    pub fn sweep(&self, length: usize, earlier: usize, count: usize) -> Cost {
        let (earlier, count) = (earlier as f64, count as f64);
        let each = earlier * (14.0 * (count / 16.0).ceil() + 1.3 * count)
            + count * (20.0 + 7.0 * count.min(16.0));
        self.work(
            Work::Factor,
            length as f64 * each * (1.0 + (length as f64 * count / 2e6).min(1.0)),
            1,
        ) + self.scalar(90.0 * count)
    }

    /// Turning the shorter side's vectors into axes, which takes work only if the data is wide.
    pub fn axes(&self) -> Cost {
        match self.rows < self.columns {
            true => {
                self.tall().times(self.components)
                    + self.orthonormalize(self.columns, self.components)
            }
            false => Cost::default(),
        }
    }
}
