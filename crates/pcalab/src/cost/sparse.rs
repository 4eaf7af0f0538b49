//! The formula for the cost of each pass over sparse data.
//!
//! A job does not say whether the rows or the columns are stored. The times are those of stored
//! rows, and the memory serves for either.

use super::{Cost, Job, LINE_BYTES, Steps, Work};

/// The most cache lines of vectors that stay in the second-level cache beside their sums.
const CACHED_LINES: f64 = 4000.0;
/// Beyond that, reaching one takes longer as this power of their number, up to the factor that follows.
const SLOWDOWN_POWER: f64 = 0.4;
const MOST_SLOWDOWN: f64 = 5.0;
/// The `f64`s that take the room of a cache line.
const LINE: f64 = (LINE_BYTES / size_of::<f64>()) as f64;
/// The rows in a band, unless it takes more to have the work of the entries that follow for each column.
const BAND_ROWS: f64 = 4096.0;
const BAND_ENTRIES_A_COLUMN: f64 = 256.0;
/// The numbers with which a thread keeps its place in a stored column.
const PLACE_NUMBERS: f64 = 4.0;
/// The numbers in the tally of a column. A thread has its own if it has the entries that follow for each.
const TALLY_NUMBERS: f64 = 9.0;
const ENTRIES_A_TALLY: f64 = 32.0;
/// A thread has its own sums of AᵀA·Q if it has so many entries for each column.
const ENTRIES_A_SUM: f64 = 2.0;
/// A thread has its own AᵀA if it has so many entries for each cell.
const ENTRIES_A_CELL: f64 = 8.0;
/// For AᵀA, so many entries are sorted at once, or one for the cells that follow if that is more.
const SORTED_ENTRIES: f64 = 16384.0;
const CELLS_A_SORTED_ENTRY: f64 = 32.0;
/// The numbers that each of those entries takes.
const SORTED_ENTRY_NUMBERS: f64 = 8.0;
/// Columns of this density or more are multiplied in dense tiles, of the width and the height that follow.
const STRIP_DENSITY: f64 = 1.0 / 32.0;
const STRIP: f64 = 64.0;
const TILE_ROWS: f64 = 512.0;

impl Job {
    /// The rows in the bands that the threads hold at one time, which are none unless the data is sparse.
    pub(crate) fn sparse_band_rows(&self) -> usize {
        let work_a_cell = self.density + (self.columns as f64).recip();
        let height = BAND_ROWS.max(BAND_ENTRIES_A_COLUMN / work_a_cell);
        if self.is_sparse() { self.rows.min((height * self.threads as f64) as usize) } else { 0 }
    }
}

impl Steps<'_> {
    /// The pass that finds the means.
    pub(super) fn sparse_moments(self) -> Cost {
        let Self { job, constants } = self;
        let columns = job.columns as f64;
        let tallies = self.threads_with(ENTRIES_A_TALLY * columns) as f64;
        let pass = self.sparse_pass(constants.sparse_moments_per_entry, 1.0, job.threads);
        pass + Cost::numbers(TALLY_NUMBERS * columns * tallies)
    }

    /// A times `count` vectors, without the product.
    pub(super) fn sparse_times(self, count: usize) -> Cost {
        let Self { job, constants } = self;
        let lines = count.div_ceil(job.lanes()).max(1) as f64;
        let vectors = Cost::numbers(job.columns as f64 * LINE * lines);
        let pass = self.sparse_pass(constants.sparse_times_per_entry, lines, job.threads);
        pass + vectors + self.bands(job.threads)
    }

    /// AᵀA times `count` vectors, which are taken a cache line at a time.
    pub(super) fn sparse_gram_times(self, count: usize) -> Cost {
        let Self { job, constants } = self;
        let columns = job.columns as f64;
        let lines = count.div_ceil(job.lanes()).max(1) as f64;
        let threads = self.threads_with(ENTRIES_A_SUM * columns).max(2).min(job.threads);
        let held_a_column = count as f64 + LINE + threads as f64 * self.numbers_in_sums();
        let pass = self.sparse_pass(constants.sparse_gram_times_per_entry, lines, threads);
        Cost { operations: 2.0 * pass.operations, ..pass }
            + Cost::numbers(columns * held_a_column)
            + self.bands(threads)
    }

    /// The products in AᵀA. Each entry fetches its row, and is multiplied by the entries there one at a
    /// time, or in dense strips where that is quicker.
    pub(super) fn sparse_gram(self) -> Cost {
        let Self { job, constants } = self;
        let columns = job.columns as f64;
        let square = columns * columns;
        let per_entry = constants.sparse_gram_per_entry
            + constants.sparse_gram_per_pair * job.density.min(STRIP_DENSITY) * columns;
        let for_tiles = TILE_ROWS * job.density * columns;
        let sorted =
            SORTED_ENTRIES.max(square / CELLS_A_SORTED_ENTRY).max(for_tiles).min(self.entries());
        let tiles = job.threads as f64 * STRIP * TILE_ROWS.min(job.rows as f64);
        // A stream's blocks are added to one more matrix.
        let sum = if job.is_streamed() { square } else { 0.0 };
        let parts = self.threads_with(ENTRIES_A_CELL * square) as f64;
        job.work(Work::Scalar, self.entries() * per_entry * self.slowdown(), job.threads)
            + Cost::numbers(parts * (square + SORTED_ENTRY_NUMBERS * sorted) + tiles + sum)
    }

    /// A pass with so many `lines` of vectors, which does `per_entry` units of gathering for each.
    fn sparse_pass(self, per_entry: f64, lines: f64, threads: usize) -> Cost {
        let Self { job, constants } = self;
        let sides = job.rows as f64 + job.columns as f64;
        let visits = job.work(Work::Gather, self.entries() * lines, threads);
        let streaming = job.rows as f64 * job.columns as f64 * job.rates.seconds_a_cell;
        Cost {
            seconds: visits.seconds * per_entry * self.slowdown() + streaming,
            passes: 1.0,
            ..visits
        } + job.work(Work::Scalar, constants.sparse_per_line * sides * lines, threads)
            + job.scalar(constants.sparse_setup)
    }

    /// The factor by which an entry slows down as the lines of its columns outgrow the cache.
    fn slowdown(self) -> f64 {
        (self.job.columns as f64 / CACHED_LINES).powf(SLOWDOWN_POWER).clamp(1.0, MOST_SLOWDOWN)
    }

    /// What so many `threads` hold if the columns are stored: the sums and the image of a band, and
    /// their places.
    fn bands(self, threads: usize) -> Cost {
        let job = Job { threads, ..*self.job };
        let of_rows = job.sparse_band_rows() as f64 * (self.numbers_in_sums() + LINE);
        Cost::numbers(of_rows + PLACE_NUMBERS * job.columns as f64 * threads as f64)
    }

    /// A line of sums is held in the working precision and in `f64`.
    fn numbers_in_sums(self) -> f64 {
        LINE + self.job.lanes() as f64
    }

    /// The threads that can be given so many `entries` each.
    fn threads_with(self, entries: f64) -> usize {
        ((self.entries() / entries) as usize).clamp(1, self.job.threads)
    }
}
