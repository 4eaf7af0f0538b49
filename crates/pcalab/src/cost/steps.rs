//! The formula for the cost of each pass over the data.
//!
//! A formula has the terms that its algorithm calls for, and each term of time has a factor from
//! [`StepConstants`]. The constants in this file are not fitted to timings: they are sizes that the
//! kernels use, sizes of caches, and bounds on workspace.

use pcalab_linalg::{affordable_grams, threads_worth};

use super::{Cost, Job, StepConstants, Work};

/// The most `f64`s in the tile that a thread packs rows into.
const TILE_NUMBERS: f64 = 33e3;
/// The most rows in a tile.
const TILE_ROWS: f64 = 130.0;
/// The rows that a thread works on at once while it updates an R factor.
const R_FACTOR_TILE_ROWS: f64 = 300.0;
/// The most numbers by which a row or a column is padded to whole cache lines.
pub(super) const PADDING: f64 = 16.0;
/// A row of more bytes than this is cut into several tiles.
const LONG_ROW_BYTES: f64 = 4096.0;
/// The operations that packing an entry counts as, when a pass decides how many threads to wake.
const PACKING_OPERATIONS: f64 = 32.0;
/// A partial sum takes in so many blocks of rows before it is set aside to be added pairwise.
const BLOCKS_A_RUN: f64 = 64.0;
/// The fewest rows in such a block.
const LEAST_BLOCK_ROWS: usize = 32;
/// The fewest rows that a thread is given.
const LEAST_THREAD_ROWS: usize = 8;
/// The sums that are kept for each column while the means are found.
const SUMS_A_COLUMN: usize = 3;
/// A column's rough centre comes from one row in so many, within the bounds that follow.
const ROWS_A_SAMPLED_ROW: usize = 512;
const LEAST_SAMPLED_ROWS: usize = 16;
const MOST_SAMPLED_ROWS: usize = 128;

/// Each entry of AᵀA takes one more scalar step for so many columns, up to the steps that follow.
const GRAM_COLUMNS_A_STEP: f64 = 800.0;
const GRAM_MOST_EXTRA_STEPS: f64 = 3.0;

/// The numbers that any fit holds, and those that it holds for each column.
const FIT_NUMBERS: f64 = 1e3;
const FIT_NUMBERS_A_COLUMN: f64 = 16.0;
/// The numbers that each row of a partial AᵀA has beyond the d of its own: sums and padding.
const GRAM_EXTRA_COLUMNS: f64 = 9.0;
/// The d × d matrices that each partial R factor takes, and those that merging them takes.
const R_FACTOR_SQUARES: f64 = 1.6;
const R_MERGE_SQUARES: f64 = 0.7;

/// The steps of a [`Job`], priced with some [`StepConstants`].
///
/// A backend calls the methods of `Job` that have the same names, which use the built-in constants.
/// This type is for a program that fits the constants.
#[derive(Clone, Copy, Debug)]
pub struct Steps<'a> {
    /// The problem and the machine.
    pub job: &'a Job,
    /// The factors in the formulas.
    pub constants: &'a StepConstants,
}

impl Steps<'_> {
    /// One pass over the data that does `operations` on each entry.
    pub fn pass(self, operations: usize) -> Cost {
        let Self { job, constants } = self;
        if job.is_sparse() {
            // Each vector takes a multiplication and an addition.
            return self.sparse_times(operations.div_ceil(2));
        }
        let threads = self.threads_for(operations);
        self.dense_pass(constants.pass_readings, operations as f64, threads)
    }

    /// What every fit does for each column: choosing its shift and scale, and keeping its mean and
    /// deviation.
    pub fn bookkeeping(self) -> Cost {
        let Self { job, constants } = self;
        let columns = job.columns as f64;
        let count = job.components as f64;
        let sampled =
            (job.rows / ROWS_A_SAMPLED_ROW).clamp(LEAST_SAMPLED_ROWS, MOST_SAMPLED_ROWS) as f64;
        let per_sampled_entry = constants.bookkeeping_per_sampled_entry
            + sampled / constants.bookkeeping_sampled_pairs_a_step;
        // Of sparse data, only the columns that are over half full are sampled.
        let share_sampled = (2.0 * job.density).min(1.0);
        let per_column = share_sampled * sampled * per_sampled_entry
            + constants.bookkeeping_per_column
            + constants.bookkeeping_per_loading * count;
        // The pass over sparse data counts its own partial sums.
        let sums = if job.is_sparse() {
            0.0
        } else {
            self.partial_sums(SUMS_A_COLUMN, self.threads_for(0))
        };
        let held_a_column = FIT_NUMBERS_A_COLUMN + SUMS_A_COLUMN as f64 * sums + count;
        job.scalar(constants.bookkeeping_setup + columns * per_column)
            + Cost::numbers(FIT_NUMBERS + columns * held_a_column)
    }

    /// The pass that finds the means.
    pub fn moments(self) -> Cost {
        let Self { job, constants } = self;
        if job.is_sparse() {
            return self.sparse_moments();
        }
        let threads = self.threads_for(0);
        self.dense_pass(constants.moments_readings, constants.moments_operations, threads)
    }

    /// A times `count` vectors, with the memory of the product.
    pub fn times(self, count: usize) -> Cost {
        let Self { job, constants } = self;
        let rows = job.rows as f64;
        let columns = job.columns as f64;
        let padded = self.padded(count);
        let per_vector = constants.times_per_output * rows + constants.times_per_input * columns;
        let packed = if job.is_sparse() { 0.0 } else { (columns + TILE_ROWS) * padded };
        let held = rows * count as f64 + packed * job.threads as f64;
        self.pass(2 * padded as usize) + job.scalar(per_vector * count as f64) + Cost::numbers(held)
    }

    /// AᵀA times `count` vectors.
    pub fn gram_times(self, count: usize) -> Cost {
        let Self { job, constants } = self;
        let columns = job.columns as f64;
        if job.is_sparse() {
            return self.sparse_gram_times(count);
        }
        let padded = self.padded(count);
        let readings = if columns * job.precision.bytes() as f64 <= LONG_ROW_BYTES {
            constants.gram_times_readings_short
        } else if job.rates.reads_in_place && padded == self.padded(1) {
            constants.gram_times_readings_in_place
        } else {
            constants.gram_times_readings_packed
        };
        let threads = self.threads_for(4 * count);
        // The vectors and their product are held beside the partial sums.
        let blocks = 2.0 + self.partial_sums(count, threads);
        self.dense_pass(readings, constants.gram_times_operations * padded, threads)
            + job.scalar(constants.gram_times_per_output * columns * count as f64)
            + Cost::numbers((columns + TILE_ROWS) * (padded + 1.0) * blocks)
    }

    /// Forming AᵀA.
    pub fn gram(self) -> Cost {
        let Self { job, constants } = self;
        let columns = job.columns as f64;
        let square = columns * columns;
        let extra_steps = (columns / GRAM_COLUMNS_A_STEP).min(GRAM_MOST_EXTRA_STEPS);
        let filling = job.scalar(square * (constants.gram_per_output + extra_steps));
        if job.is_sparse() {
            return self.moments() + self.sparse_gram() + filling + Cost::numbers(square);
        }
        let threads = self.threads_for(job.columns);
        if job.is_streamed() {
            // The means take a pass of their own, and every block is added to one matrix.
            let operations = constants.gram_stream_operations * columns;
            let pass = self.dense_pass(constants.gram_stream_readings, operations, threads);
            return self.moments() + pass + filling + Cost::numbers(square);
        }
        let affordable = affordable_grams((job.rows, job.columns), job.precision.bytes());
        let readings = if affordable < threads {
            constants.gram_readings_shared
        } else {
            constants.gram_readings
        };
        let sums = self.partial_sums(job.columns, affordable.min(threads).max(1));
        let padded = columns + self.padded(1);
        let held_a_row = (columns + GRAM_EXTRA_COLUMNS) * (1.0 + sums) + TILE_ROWS * threads as f64;
        self.dense_pass(readings, constants.gram_operations * padded, threads)
            + filling
            + Cost::numbers(padded * held_a_row)
    }

    /// The R factor of A, which visits every cell even of sparse data.
    pub fn r_factor(self) -> Cost {
        let Self { job, constants } = self;
        let dense = Steps { job: &Job { density: 1.0, ..*job }, constants };
        let columns = self.padded(job.columns);
        // A thread is worth having only for at least twice as many rows as there are columns.
        let least_rows = 2 * job.columns;
        let threads = dense.threads_for(2 * job.columns).min(job.rows / least_rows).max(1);
        let merge = job.work(Work::Arithmetic, constants.r_factor_merge * columns.powi(3), 1);
        let factors = dense.partial_sums(least_rows, threads);
        let merging_squares = if factors > 1.0 { R_MERGE_SQUARES } else { 0.0 };
        let squares = R_FACTOR_SQUARES * factors + merging_squares;
        let operations = constants.r_factor_operations * columns;
        dense.dense_pass(constants.r_factor_readings, operations, threads)
            + merge * (threads as f64).log2()
            + job.scalar(constants.r_factor_per_output * columns * columns)
            + Cost::numbers(columns * (columns * squares + R_FACTOR_TILE_ROWS * threads as f64))
    }

    /// A dense pass with the traffic of so many `readings`, and with `operations` on each entry.
    pub(super) fn dense_pass(self, readings: f64, operations: f64, threads: usize) -> Cost {
        let Self { job, constants } = self;
        let rows = job.rows as f64;
        let columns = job.columns as f64;
        let bytes = job.precision.bytes() as f64;
        // An operation in `f32` counts as half of one in `f64`.
        let arithmetic = rows * columns * operations * bytes / size_of::<f64>() as f64;
        let tile = TILE_NUMBERS.min(TILE_ROWS * (columns + PADDING));
        let streaming = rows * columns * job.rates.seconds_a_cell;
        let stored_bytes = if job.holds_codes { 0.25 } else { bytes };
        job.work(Work::Memory, readings * rows * self.padded(job.columns) * stored_bytes, threads)
            + job.work(Work::Arithmetic, arithmetic, threads)
            + job.scalar(constants.pass_setup + constants.pass_per_row * rows)
            + Cost { passes: 1.0, seconds: streaming, ..Cost::numbers(tile * threads as f64) }
    }

    /// The entries of the data that are stored.
    pub(super) fn entries(self) -> f64 {
        self.job.rows as f64 * self.job.columns as f64 * self.job.density
    }

    /// `count`, rounded up to whole cache lines.
    fn padded(self, count: usize) -> f64 {
        count.next_multiple_of(self.job.lanes()) as f64
    }

    /// The threads that a dense pass wakes for so many `operations` on each entry.
    pub(super) fn threads_for(self, operations: usize) -> usize {
        let work = self.entries() * (operations as f64 + PACKING_OPERATIONS);
        threads_worth(work, || self.job.threads)
    }

    /// The partial sums that a pass holds at once, when each is as large as so many `rows` of data.
    /// Each thread holds one for every level of its pairwise summation.
    pub(super) fn partial_sums(self, rows: usize, threads: usize) -> f64 {
        let threads = threads.min(self.job.rows / rows.max(LEAST_THREAD_ROWS)).max(1) as f64;
        let rows_a_run = BLOCKS_A_RUN * rows.max(LEAST_BLOCK_ROWS) as f64;
        let runs = self.job.rows as f64 / rows_a_run / threads;
        threads * (1.0 + runs.max(1.0).log2().ceil())
    }
}
