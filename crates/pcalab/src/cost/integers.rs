//! The formulas for the cost of forming AᵀA with integer instructions.

use pcalab_linalg::affordable_grams;

use super::{Cost, Steps, Work};

/// The random vectors that measure the error of rounding. They fill one cache line of `f32`s.
pub(crate) const ROUNDING_PROBES: usize = 16;
/// The rows in a block that is rounded.
const ROUNDED_ROWS: f64 = 256.0;
/// The `f64`s that a block's digits take for each column.
const DIGIT_NUMBERS: f64 = 65.0;
/// The columns by which the ragged edges of its register tiles lengthen each row of the product.
const RAGGED_COLUMNS: f64 = 24.0;
/// The numbers that each row of a partial AᵀA has beyond the d of its own: sums and padding.
const EXTRA_COLUMNS: f64 = 25.0;

impl Steps<'_> {
    /// Forming AᵀA from exact sums of bytes, and centring it.
    pub fn exact_gram(self) -> Cost {
        let constants = self.constants;
        let readings = constants.exact_gram_readings;
        self.integer_gram(
            readings,
            constants.exact_gram_per_entry,
            constants.exact_gram_operations,
            0.0,
        )
    }

    /// Forming AᵀA in 16-bit fixed point, and probing its error.
    pub fn rounded_gram(self) -> Cost {
        let Self { job, constants } = self;
        let probes = ROUNDING_PROBES;
        // Each thread holds its block in `f32` too, and its own sum for the probes.
        let held_a_column = ROUNDED_ROWS / 2.0 + 2.0 * probes as f64;
        let pass = self.integer_gram(
            constants.rounded_gram_readings,
            constants.rounded_gram_per_entry,
            constants.rounded_gram_operations,
            held_a_column,
        );
        pass + self.product(job.columns, job.columns, probes)
            + Cost::matrix(job.columns, 3 * probes)
    }

    /// A pass with the traffic of so many `readings`. It does some arithmetic `per_entry`, and more
    /// `operations` for each entry and column. Each thread holds further numbers for each column.
    fn integer_gram(
        self,
        readings: f64,
        per_entry: f64,
        operations: f64,
        held_a_column: f64,
    ) -> Cost {
        let Self { job, constants } = self;
        let columns = job.columns as f64;
        let threads = self.threads_for(job.columns);
        let arithmetic =
            job.rows as f64 * columns * (per_entry + operations * (columns + RAGGED_COLUMNS));
        let affordable = affordable_grams((job.rows, job.columns), job.precision.bytes());
        let sums = self.partial_sums(job.columns, affordable.clamp(1, threads));
        let padded = columns + EXTRA_COLUMNS;
        let held = padded * (1.0 + sums) + (DIGIT_NUMBERS + held_a_column) * threads as f64;
        self.dense_pass(readings, 0.0, threads)
            + job.work(Work::Arithmetic, arithmetic, threads)
            + job.scalar(constants.integer_gram_per_output * columns * columns)
            + Cost::numbers(padded * held)
    }
}
