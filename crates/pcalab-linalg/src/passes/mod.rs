//! A matrix seen through a shift, a scale and weights, and what one pass over it can compute.
//!
//! Each pass is carried out in one of three ways: on [`packed`] tiles, which serves any source; on
//! tiles read [`in_place`], where that is quicker; or on the stored entries of [`sparse`] data.

mod gram;
mod in_place;
mod packed;
mod sparse;
#[cfg(test)]
mod tests;
mod triangle;
mod walk;

use faer::{Mat, MatMut, MatRef};
use pulp::Arch;
use rayon::prelude::*;

pub use self::gram::{ByteRange, ExactSums, RoundedProducts, affordable_grams};
use self::sparse::SparsePasses;
pub use self::triangle::r_factor_of;
use crate::column_transform::ColumnTransform;
use crate::kernels::lanes::Lanes;
use crate::kernels::sums::ColumnSums;
use crate::kernels::weigh::weigh;
use crate::precision::Precision;
use crate::source::{Real, Source, Target};
use crate::threads::threads_worth;

/// The scales that single precision can apply with no danger of overflow or underflow.
const SINGLE_PRECISION_SCALES: std::ops::Range<f64> = 1e-30..1e30;
/// Those for sparse data, whose entries are multiplied and summed before they are scaled.
const SPARSE_SINGLE_PRECISION_SCALES: std::ops::Range<f64> = 1e-12..1e12;
/// The operations that take as long as moving one entry to or from memory.
const TRAFFIC_COST: usize = 32;

/// The matrix A that results from putting a [`Source`] through a [`ColumnTransform`] and weighting
/// its rows, or the transpose of that.
///
/// A is never stored. Results depend on the number of threads, but not on their timing.
#[derive(Clone, Copy, Debug)]
pub struct Shifted<'a> {
    source: Source<'a>,
    transform: &'a ColumnTransform,
    /// The square root of each sample's weight.
    roots: Option<&'a [f64]>,
    /// The standard deviation of each column, if the shifts are the means of other data.
    deviations: Option<&'a [f64]>,
    /// Whether the samples are the columns of `source`.
    transposed: bool,
    /// A walk takes one block of rows in so many.
    every: usize,
    precision: Precision,
    arch: Arch,
}

impl<'a> Shifted<'a> {
    /// Products are formed in `precision`, or in `f64` if the source or the transform needs it.
    pub fn new(source: Source<'a>, transform: &'a ColumnTransform, precision: Precision) -> Self {
        let ColumnTransform { shift, scale, offset } = transform;
        assert!([shift, scale, offset].iter().all(|part| part.len() == source.shape().1));
        let safe_scales = match source {
            Source::Sparse(_) => SPARSE_SINGLE_PRECISION_SCALES,
            _ => SINGLE_PRECISION_SCALES,
        };
        let allows_single = source.precision() == Precision::F32
            && scale.iter().all(|scale| *scale == 0.0 || safe_scales.contains(scale));
        Self {
            source,
            transform,
            roots: None,
            deviations: None,
            transposed: false,
            every: 1,
            precision: if allows_single { precision } else { Precision::F64 },
            arch: Arch::new(),
        }
    }

    /// The matrix diag(`roots`)·A, where `roots` are the square roots of the samples' weights: finite,
    /// and zero or more. A sample of no weight becomes exactly zero, whatever it holds.
    ///
    /// # Panics
    /// If the matrix is transposed, or there is not one root for each row.
    pub fn weighted(self, roots: Option<&'a [f64]>) -> Self {
        assert!(!self.transposed, "weights are given before the matrix is transposed");
        assert!(roots.is_none_or(|roots| roots.len() == self.shape().0));
        Self { roots, ..self }
    }

    /// The same matrix, whose shifts are the means of other data with these standard `deviations`.
    /// Those decide which sparse columns are shifted entry by entry, whatever the rows at hand store.
    pub fn with_deviations(self, deviations: &'a [f64]) -> Self {
        assert_eq!(deviations.len(), self.transform.shift.len());
        Self { deviations: Some(deviations), ..self }
    }

    /// The transpose Aᵀ.
    pub fn transposed(self) -> Self {
        Self { source: self.source.transposed(), transposed: !self.transposed, ..self }
    }

    /// The same matrix, whose sums over dense rows take in only one block in `every`.
    pub fn sampled(self, every: usize) -> Self {
        Self { every: every.max(1), ..self }
    }

    /// Whether the passes shift each column of `source` entry by entry, given the `roots` of the rows'
    /// weights. Such a column needs a shift near its mean. That is every column of dense data, and a
    /// sparse column whose stored entries hold over half of the weight. In any other, the mean is
    /// at most the standard deviation, so a shift of zero serves.
    pub fn shifted_columns(source: Source<'_>, roots: Option<&[f64]>) -> Vec<bool> {
        match source {
            Source::Sparse(matrix) => sparse::heavy_columns(matrix, roots),
            _ => vec![true; source.shape().1],
        }
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    /// What is done to each column of the source.
    pub fn transform(&self) -> &'a ColumnTransform {
        self.transform
    }

    /// The precision in which products are formed.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// One entry of A.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let (sample, feature) = if self.transposed { (column, row) } else { (row, column) };
        let ColumnTransform { shift, scale, offset } = self.transform;
        let entry =
            (self.source.get(row, column) - shift[feature]) * scale[feature] + offset[feature];
        self.roots.map_or(entry, |roots| weigh(entry, roots[sample]))
    }

    /// A copy of A.
    pub fn to_matrix(&self) -> Mat<f64> {
        let (rows, columns) = self.shape();
        Mat::from_fn(rows, columns, |i, j| self.get(i, j))
    }

    /// The sums of each column of A.
    pub fn column_sums(&self) -> ColumnSums {
        if let Some(passes) = self.sparse_passes() {
            return passes.column_sums();
        }
        match self.precision {
            Precision::F32 => packed::column_sums::<f32>(self),
            Precision::F64 => packed::column_sums::<f64>(self),
        }
    }

    /// AᵀA and the column sums, together.
    pub fn gram(&self) -> (Mat<f64>, ColumnSums) {
        if let Some(passes) = self.sparse_passes() {
            return (passes.gram(), passes.column_sums());
        }
        match self.precision {
            Precision::F32 => gram::gram::<f32>(self),
            Precision::F64 => gram::gram::<f64>(self),
        }
    }

    /// Aᵀ·(A·`vectors`), reading each block once for both products.
    pub fn gram_times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        if let Some(passes) = self.sparse_passes() {
            return match self.precision {
                Precision::F32 => passes.gram_times::<f32>(vectors),
                Precision::F64 => passes.gram_times::<f64>(vectors),
            };
        }
        match self.precision {
            Precision::F32 => self.dense_gram_times::<f32>(vectors),
            Precision::F64 => self.dense_gram_times::<f64>(vectors),
        }
    }

    /// The square, upper triangular R in A = QR, or in A·`vectors` = QR. Entries of the matrix being
    /// factored should be of order 1 at most, and some of them not far below.
    pub fn r_factor(&self, vectors: Option<MatRef<'_, f64>>) -> Mat<f64> {
        if let Some(vectors) = vectors
            && let Some(passes) = self.sparse_passes()
        {
            return match self.precision {
                Precision::F32 => passes.r_factor::<f32>(vectors),
                Precision::F64 => passes.r_factor::<f64>(vectors),
            };
        }
        match self.precision {
            Precision::F32 => triangle::r_factor::<f32>(self, vectors),
            Precision::F64 => triangle::r_factor::<f64>(self, vectors),
        }
    }

    /// ‖A − A·V·Vᵀ‖² for the orthonormal columns V of `axes`, in `f64` and with nothing cancelled.
    pub fn squares_outside(&self, axes: MatRef<'_, f64>) -> f64 {
        match self.sparse_passes() {
            Some(passes) => passes.squares_outside(axes),
            None => packed::squares_outside(self, axes),
        }
    }

    /// The product A·`vectors`.
    pub fn times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let mut product = Mat::zeros(self.shape().0, vectors.ncols());
        self.write_product(vectors, &[], product.as_mut());
        product
    }

    /// Writes A·`vectors` + `intercept` in each row into `product`, and returns whether all of that is
    /// finite. An empty intercept is zero.
    pub fn times_into(
        &self,
        vectors: MatRef<'_, f64>,
        intercept: &[f64],
        product: Target<'_>,
    ) -> bool {
        match product {
            Target::F32(product) => self.write_product(vectors, intercept, product),
            Target::F64(product) => self.write_product(vectors, intercept, product),
        }
    }

    fn write_product<T: Real>(
        &self,
        vectors: MatRef<'_, f64>,
        intercept: &[f64],
        product: MatMut<'_, T>,
    ) -> bool {
        let (rows, columns) = self.shape();
        let count = vectors.ncols();
        assert_eq!(product.shape(), (rows, count));
        let mut intercept = intercept.to_vec();
        intercept.resize(count.next_multiple_of(f32::LINE), 0.0);
        if let Some(passes) = self.sparse_passes() {
            return match self.precision {
                Precision::F32 => passes.times_into::<f32, T>(vectors, &intercept, product),
                Precision::F64 => passes.times_into::<f64, T>(vectors, &intercept, product),
            };
        }
        let write_rows = |out: MatMut<'_, T>, top: usize| match self.precision {
            Precision::F32 => packed::times_into::<f32, T>(self, vectors, &intercept, out, top),
            Precision::F64 => packed::times_into::<f64, T>(self, vectors, &intercept, out, top),
        };
        // Writing an entry takes as long as reading one.
        let threads = self.threads(2 * count + TRAFFIC_COST * count / columns.max(1));
        if threads == 1 {
            return write_rows(product, 0);
        }
        let share = rows.div_ceil(threads);
        let shares = product.par_row_chunks_mut(share).enumerate();
        shares.map(|(index, out)| write_rows(out, index * share)).reduce(|| true, |a, b| a && b)
    }

    fn dense_gram_times<W: Lanes>(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        in_place::gram_times::<W>(self, vectors)
            .unwrap_or_else(|| packed::gram_times::<W>(self, vectors))
    }

    /// The passes over the stored entries, if the source is sparse.
    fn sparse_passes(&self) -> Option<SparsePasses<'a>> {
        let Source::Sparse(matrix) = self.source else { return None };
        Some(SparsePasses::new(self, matrix))
    }

    /// The roots of the weights of the rows from `top` on, if the rows are weighted samples.
    fn row_roots(&self, top: usize) -> Option<&'a [f64]> {
        if self.transposed { None } else { self.roots.map(|roots| &roots[top..]) }
    }

    /// The threads worth using for `work` operations on each entry.
    fn threads(&self, work: usize) -> usize {
        let (rows, columns) = self.shape();
        let operations = rows as f64 * columns as f64 * (work + TRAFFIC_COST) as f64;
        threads_worth(operations, rayon::current_num_threads)
    }
}
