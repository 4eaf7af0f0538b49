//! The formula for the cost of each step on the small matrices that the passes return.

use pcalab_linalg::Symmetric;
use pcalab_linalg::dense::{GROUP, product_threads};
use pcalab_linalg::factor::{bisects_all, full_threads, is_few};

use super::steps::PADDING;
use super::{Cost, StepConstants, Steps, Work};

/// The most entries of a dense matrix that stay in the cache.
const CACHED_ENTRIES: f64 = 2e6;
/// A factorisation slows in proportion to its order from this order on, up to the factor that follows.
const CACHED_ORDER: f64 = 1000.0;
const MOST_SLOWDOWN: f64 = 2.5;
/// The share of a full decomposition that stays on one thread.
const SERIAL_SHARE: f64 = 0.25;
/// The scalar steps to hand each entry of the vectors to another thread, and take back its sum.
const STEPS_TO_SHARE: f64 = 2.0;
/// The share of the work on a pair of a tridiagonal matrix that goes to its value.
const BISECTION_SHARE: f64 = 0.6;
/// The workspace of an eigendecomposition, in square matrices and in further columns.
const EIGEN_SQUARES: f64 = 4.3;
const EIGEN_COLUMNS: f64 = 100.0;
/// The workspace of an SVD, in square matrices and in further columns.
const SVD_SQUARES: f64 = 7.5;
const SVD_COLUMNS: f64 = 200.0;

impl Steps<'_> {
    /// A product of matrices that are in memory, `rows` × `inner` by `inner` × `columns`.
    pub fn product(self, rows: usize, inner: usize, columns: usize) -> Cost {
        let Self { job, constants } = self;
        let left_entries = rows as f64 * inner as f64;
        let multiplications = left_entries * columns as f64;
        let threads = product_threads((rows, inner, columns), || job.threads);
        job.work(Work::Arithmetic, constants.product_operations * multiplications, threads)
            + job.work(Work::Memory, bytes_of_reading(constants, left_entries), threads)
            + job.scalar(constants.product_setup)
    }

    /// A product of a [`Symmetric`] matrix with `count` vectors, whose arithmetic hides its reading.
    pub fn symmetric_product(self, order: usize, count: usize) -> Cost {
        let Self { job, constants } = self;
        let (size, count) = (order as f64, count as f64);
        let threads = Symmetric::threads(order, || job.threads);
        let operations = constants.product_operations * size * size * count;
        let arithmetic = job.work(Work::Arithmetic, operations, threads);
        let reading =
            job.work(Work::Memory, bytes_of_reading(constants, size * size / 2.0), threads);
        let sharing = STEPS_TO_SHARE * size * count * (threads as f64).log2();
        Cost { seconds: arithmetic.seconds.max(reading.seconds), ..arithmetic }
            + job.scalar(constants.product_setup + sharing)
    }

    /// All the eigenvalues of a symmetric matrix, and its leading `count` vectors.
    pub fn eigen(self, order: usize, count: usize) -> Cost {
        if bisects_all(order, count) {
            return self.bisected(order, order, count);
        }
        let Self { job, constants } = self;
        let size = order as f64;
        let operations = size * size * (slowdown(size) * size + constants.eigen_quadratic);
        // The product checks the pairs.
        self.in_full(order, operations)
            + self.product(order, order, count)
            + job.scalar(constants.eigen_setup)
            + Cost::numbers((size + PADDING) * (EIGEN_SQUARES * size + EIGEN_COLUMNS))
    }

    /// The leading `count` eigenpairs of a symmetric matrix, by whichever direct method is quicker.
    pub fn leading_eigen(self, order: usize, count: usize) -> Cost {
        if is_few(order, count) {
            self.bisected(order, count, count)
        } else {
            self.eigen(order, count)
        }
    }

    /// So many leading `values` and `count` vectors, by way of a tridiagonal matrix.
    fn bisected(self, order: usize, values: usize, count: usize) -> Cost {
        let Self { job, constants } = self;
        let threads = Symmetric::threads(order, || job.threads);
        let [size, values, count] = [order, values, count].map(|number| number as f64);
        // Reducing the matrix, taking each vector back through that reduction, and checking it.
        let per_entry = constants.leading_eigen_cubic * slowdown(size) * size + 2.0 * count;
        let pairs = count + BISECTION_SHARE * (values - count);
        let per_row = constants.leading_eigen_per_pair * pairs
            + constants.leading_eigen_orthogonalizing * count * count;
        // It holds half of the matrix, the reflections, the vectors, their images and their residuals.
        let held_columns = size + EIGEN_COLUMNS + 3.0 * count;
        job.work(Work::Factor, size * (size * per_entry + per_row), threads)
            + job.work(Work::Factor, constants.leading_eigen_quadratic * size * size, 1)
            + job.scalar(constants.leading_eigen_setup)
            + Cost::numbers((size + PADDING) * held_columns)
    }

    /// So many `operations` of a full decomposition.
    fn in_full(self, order: usize, operations: f64) -> Cost {
        let threads = full_threads(order, || self.job.threads);
        self.job.work(Work::Factor, SERIAL_SHARE * operations, 1)
            + self.job.work(Work::Factor, (1.0 - SERIAL_SHARE) * operations, threads)
    }

    /// The SVD of a square matrix, with `count` vectors.
    pub fn svd(self, order: usize, count: usize) -> Cost {
        let Self { job, constants } = self;
        let size = order as f64;
        let per_entry = constants.svd_cubic * slowdown(size) * size + constants.svd_quadratic;
        // The two products check the pairs.
        self.in_full(order, size * size * per_entry)
            + self.product(order, order, count) * 2.0
            + job.scalar(constants.svd_setup)
            + Cost::numbers((size + PADDING) * (SVD_SQUARES * size + SVD_COLUMNS))
    }

    /// Making `count` vectors orthonormal.
    pub fn orthonormalize(self, length: usize, count: usize) -> Cost {
        let rounds = if count > GROUP { self.constants.orthonormalize_rounds } else { 1.0 };
        // On average, half of the vectors come before any one of them.
        self.sweep(length, count / 2, count) * rounds
    }

    /// One round of Gram-Schmidt, which makes `count` new vectors orthogonal to each other and to
    /// so many `earlier` ones.
    pub fn sweep(self, length: usize, earlier: usize, count: usize) -> Cost {
        let Self { job, constants } = self;
        let threads = product_threads((earlier.max(count), length, count), || job.threads);
        let length = length as f64;
        let groups = count.div_ceil(GROUP) as f64;
        let in_group = count.min(GROUP) as f64;
        let count = count as f64;
        let per_earlier = constants.sweep_per_earlier_and_group * groups
            + constants.sweep_per_earlier_and_new * count;
        let per_new = constants.sweep_per_new + constants.sweep_per_pair_in_group * in_group;
        let per_row = earlier as f64 * per_earlier + count * per_new;
        // It takes up to twice as long as the new vectors outgrow the cache.
        let uncached = 1.0 + (length * count / CACHED_ENTRIES).min(1.0);
        job.work(Work::Factor, length * per_row * uncached, threads)
            + job.scalar(constants.sweep_setup * count)
    }
}

/// The traffic of reading a left factor with so many `entries`.
fn bytes_of_reading(constants: &StepConstants, entries: f64) -> f64 {
    if entries >= CACHED_ENTRIES {
        entries * constants.product_bytes_uncached
    } else {
        entries * constants.product_bytes_cached
    }
}

/// The factor by which a factorisation slows down as a matrix of this order outgrows the cache.
fn slowdown(order: f64) -> f64 {
    (order / CACHED_ORDER).clamp(1.0, MOST_SLOWDOWN)
}
