//! The formula for the cost of each step on the small matrices that the passes return.

use pcalab_linalg::factor::is_few;
use pcalab_linalg::threads_worth;

use super::steps::PADDING;
use super::{Cost, Steps, Work};

/// The vectors that Gram-Schmidt takes together.
const GROUP: usize = 16;
/// The most entries of a dense matrix that stay in the cache.
const CACHED_ENTRIES: f64 = 2e6;
/// A factorisation slows in proportion to its order from this order on, up to the factor that follows.
const CACHED_ORDER: f64 = 1000.0;
const MOST_SLOWDOWN: f64 = 2.5;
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
        let threads = threads_worth(multiplications, || job.threads);
        let bytes_an_entry = if left_entries > CACHED_ENTRIES {
            constants.product_bytes_uncached
        } else {
            constants.product_bytes_cached
        };
        job.work(Work::Arithmetic, constants.product_operations * multiplications, threads)
            + job.work(Work::Memory, left_entries * bytes_an_entry, threads)
            + job.scalar(constants.product_setup)
    }

    /// The leading `count` eigenpairs of a symmetric matrix, by a full decomposition.
    pub fn eigen(self, order: usize, count: usize) -> Cost {
        let Self { job, constants } = self;
        let size = order as f64;
        let operations = size * size * (slowdown(size) * size + constants.eigen_quadratic);
        // The product checks the pairs.
        job.work(Work::Factor, operations, 1)
            + self.product(order, order, count)
            + job.scalar(constants.eigen_setup)
            + Cost::numbers((size + PADDING) * (EIGEN_SQUARES * size + EIGEN_COLUMNS))
    }

    /// The leading `count` eigenpairs of a symmetric matrix, by whichever direct method is quicker.
    pub fn leading_eigen(self, order: usize, count: usize) -> Cost {
        let Self { job, constants } = self;
        if !is_few(order, count) {
            return self.eigen(order, count);
        }
        let size = order as f64;
        let count = count as f64;
        // Reducing the matrix to tridiagonal form, and taking each vector back through that reduction.
        let per_entry = constants.leading_eigen_cubic * slowdown(size) * size
            + constants.leading_eigen_quadratic
            + 2.0 * count;
        let per_vector_entry =
            constants.leading_eigen_per_pair + constants.leading_eigen_orthogonalizing * count;
        // It holds a copy of the matrix, the vectors, their images and their residuals.
        let held_columns = size + EIGEN_COLUMNS + 3.0 * count;
        job.work(Work::Factor, size * (size * per_entry + count * per_vector_entry), 1)
            + job.scalar(constants.leading_eigen_setup)
            + Cost::numbers((size + PADDING) * held_columns)
    }

    /// The SVD of a square matrix, with `count` vectors.
    pub fn svd(self, order: usize, count: usize) -> Cost {
        let Self { job, constants } = self;
        let size = order as f64;
        let per_entry = constants.svd_cubic * slowdown(size) * size + constants.svd_quadratic;
        // The two products check the pairs.
        job.work(Work::Factor, size * size * per_entry, 1)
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
        job.work(Work::Factor, length * per_row * uncached, 1)
            + job.scalar(constants.sweep_setup * count)
    }
}

/// The factor by which a factorisation slows down as a matrix of this order outgrows the cache.
fn slowdown(order: f64) -> f64 {
    (order / CACHED_ORDER).clamp(1.0, MOST_SLOWDOWN)
}
