//! What one pass over the data can compute.

mod sparse;
#[cfg(test)]
mod tests;

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use self::sparse::{Centred, Terms};
use crate::kernels::panels::Panels;
use crate::kernels::products::{Part, add_cross_product, add_product};
use crate::kernels::sums::ColumnSums;
use crate::kernels::triangle::Triangle;
use crate::kernels::unpack::unpack;
use crate::real::{Lanes, Precision, Real, Source};
use crate::shifted::{Frame, Shifted};

/// A block that leaves room in a second-level cache for what it is multiplied by.
const BLOCK_BYTES: usize = 512 << 10;
/// Rows a block needs for a product of order d² to outweigh the traffic on its d × d result.
const DEEP_BLOCK: usize = 128;
/// Rows a block needs for a product with a few vectors.
const SHALLOW_BLOCK: usize = 16;

/// Calls a method that is generic over the working precision.
macro_rules! in_working_precision {
    ($self:ident.$method:ident($($argument:expr),*)) => {
        match $self.precision() {
            Precision::F32 => $self.$method::<f32>($($argument),*),
            Precision::F64 => $self.$method::<f64>($($argument),*),
        }
    };
}

impl Shifted<'_> {
    /// The sums of each column of A.
    pub fn column_sums(&self) -> ColumnSums {
        let sparse = self.if_sparse(|matrix| matrix.column_sums());
        sparse.unwrap_or_else(|| in_working_precision!(self.column_sums_in()))
    }

    /// AᵀA and the column sums, together.
    pub fn gram(&self) -> (Mat<f64>, ColumnSums) {
        let sparse = self.if_sparse(|matrix| (matrix.gram(), matrix.column_sums()));
        sparse.unwrap_or_else(|| in_working_precision!(self.gram_in()))
    }

    /// Aᵀ·(A·`vectors`), reading each block once for both products.
    pub fn gram_times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let sparse =
            self.if_sparse(|matrix| matrix.transposed().times(matrix.times(vectors).as_ref()));
        sparse.unwrap_or_else(|| in_working_precision!(self.gram_times_in(vectors)))
    }

    /// The square upper triangle R in A = QR, or in A·`vectors` = QR. Entries of the matrix being
    /// factored should be of order 1 at most, and some of them not far below.
    pub fn triangle(&self, vectors: Option<MatRef<'_, f64>>) -> Mat<f64> {
        match vectors.and_then(|vectors| self.if_sparse(|matrix| matrix.times(vectors))) {
            Some(product) => triangle_of(&[product]),
            None => in_working_precision!(self.triangle_in(vectors)),
        }
    }

    /// A·`vectors`.
    pub fn times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let mut product = Mat::zeros(self.shape().0, vectors.ncols());
        self.times_into(vectors, &[], product.as_mut());
        product
    }

    /// Writes A·`vectors` + `intercept` in each row into `product`, and returns whether all of that is
    /// finite. An empty intercept is zero.
    pub fn times_into<T: Real>(
        &self,
        vectors: MatRef<'_, f64>,
        intercept: &[f64],
        mut product: MatMut<'_, T>,
    ) -> bool {
        assert_eq!(product.shape(), (self.shape().0, vectors.ncols()));
        let mut intercept = intercept.to_vec();
        intercept.resize(vectors.ncols(), 0.0);
        if let Some(is_finite) =
            self.if_sparse(|matrix| matrix.times_into(vectors, &intercept, product.as_mut()))
        {
            return is_finite;
        }
        let store = |rows: MatMut<'_, T>, first: usize| match self.precision() {
            Precision::F32 => self.times_in::<f32, T>(vectors, &intercept, rows, first),
            Precision::F64 => self.times_in::<f64, T>(vectors, &intercept, rows, first),
        };
        // Writing an entry takes as long as reading one.
        let threads =
            self.threads(2 * vectors.ncols() + 32 * vectors.ncols() / self.shape().1.max(1));
        if threads == 1 {
            return store(product, 0);
        }
        let share = self.shape().0.div_ceil(threads);
        let shares = product.par_row_chunks_mut(share).enumerate();
        shares.map(|(index, rows)| store(rows, index * share)).reduce(|| true, |a, b| a && b)
    }

    fn if_sparse<T>(&self, work: impl FnOnce(Centred<'_>) -> T) -> Option<T> {
        let Source::Sparse(matrix) = self.source else { return None };
        let samples = if self.transposed { matrix.transposed() } else { matrix };
        let terms = Terms::new(samples, self.frame);
        let centred = terms.apply(samples, self.arch);
        Some(work(if self.transposed { centred.transposed() } else { centred }))
    }

    fn column_sums_in<W: Lanes>(&self) -> ColumnSums {
        let blocks = self.blocks::<W>(BLOCK_BYTES / 16, SHALLOW_BLOCK);
        let summarize = |rows| {
            let mut sums = ColumnSums::zeros(self.shape().1);
            blocks.for_each(rows, |block, _| sums.add_block(self.arch, block));
            sums
        };
        blocks.reduce(self.threads(0), 3, summarize, ColumnSums::merge)
    }

    fn gram_in<W: Lanes>(&self) -> (Mat<f64>, ColumnSums) {
        let (rows, columns) = self.shape();
        let blocks = self.blocks::<W>(BLOCK_BYTES, DEEP_BLOCK);
        // Each thread sums its own rows into its own d × d matrix, unless those would be large
        // beside the data: then the threads share one matrix, a strip each.
        let threads = self.threads(columns);
        let shared = threads > 1 && rows < 8 * columns * threads && columns >= blocks.height;
        let summarize = |rows| {
            let mut gram = Panels::accumulator::<W>(columns, columns);
            let mut sums = ColumnSums::zeros(columns);
            blocks.for_each(rows, |block, _| {
                sums.add_block(self.arch, block);
                add_cross_product(
                    self.arch,
                    gram.as_mut(),
                    block.as_ref(),
                    block.as_ref(),
                    Part::Upper,
                    shared,
                );
            });
            (gram, sums)
        };
        let merge = |(mut gram, sums): (Panels<f64>, ColumnSums),
                     other: (Panels<f64>, ColumnSums)| {
            gram.add(&other.0);
            (gram, sums.merge(other.1))
        };
        let (upper, sums) =
            blocks.reduce(if shared { 1 } else { threads }, columns, summarize, merge);
        (Mat::from_fn(columns, columns, |i, j| upper.get(i.min(j), i.max(j))), sums)
    }

    fn gram_times_in<W: Lanes>(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let (columns, count) = vectors.shape();
        let blocks = self
            .blocks::<W>(BLOCK_BYTES, count.next_multiple_of(8).clamp(SHALLOW_BLOCK, DEEP_BLOCK));
        let vectors = Panels::<W>::from_matrix(vectors);
        let summarize = |rows| {
            let mut sum = Panels::accumulator::<W>(count, columns);
            let mut image = Panels::zeros(blocks.height, count);
            blocks.for_each(rows, |block, _| {
                self.multiply(&mut image, block, &vectors);
                add_cross_product(
                    self.arch,
                    sum.as_mut(),
                    image.as_ref(),
                    block.as_ref(),
                    Part::Whole,
                    false,
                );
            });
            sum
        };
        let merge = |mut sum: Panels<f64>, other: Panels<f64>| {
            sum.add(&other);
            sum
        };
        blocks.reduce(self.threads(4 * count), count, summarize, merge).to_transposed(columns)
    }

    fn triangle_in<W: Lanes>(&self, vectors: Option<MatRef<'_, f64>>) -> Mat<f64> {
        let columns = vectors.map_or(self.shape().1, |vectors| vectors.ncols());
        let blocks = self
            .blocks::<W>(BLOCK_BYTES, if vectors.is_some() { SHALLOW_BLOCK } else { DEEP_BLOCK });
        let vectors = vectors.map(Panels::<W>::from_matrix);
        let summarize = |rows| {
            let mut triangle = Triangle::<W>::zeros(columns);
            let mut product =
                vectors.as_ref().map(|vectors| (vectors, Panels::zeros(blocks.height, columns)));
            blocks.for_each(rows, |block, _| match &mut product {
                Some((vectors, image)) => {
                    self.multiply(image, block, vectors);
                    triangle.absorb(self.arch, image);
                }
                None => triangle.absorb(self.arch, block),
            });
            triangle.to_matrix()
        };
        let merge = |first, second| triangle_of(&[first, second]);
        blocks.reduce(self.threads(2 * columns), 2 * columns, summarize, merge)
    }

    /// Writes the rows of A·`vectors` + `intercept` from `first` on into `product`.
    fn times_in<W: Lanes, T: Real>(
        &self,
        vectors: MatRef<'_, f64>,
        intercept: &[f64],
        mut product: MatMut<'_, T>,
        first: usize,
    ) -> bool {
        let blocks = self.blocks::<W>(BLOCK_BYTES, SHALLOW_BLOCK);
        let mut image = Panels::zeros(blocks.height.min(product.nrows()), vectors.ncols());
        let (vectors, mut is_finite) = (Panels::<W>::from_matrix(vectors), true);
        blocks.for_each(first..first + product.nrows(), |block, top| {
            self.multiply(&mut image, block, &vectors);
            is_finite &= unpack(
                self.arch,
                &image,
                intercept,
                product.as_mut().subrows_mut(top - first, image.rows()),
            );
        });
        is_finite
    }

    /// `image` = `block`·`vectors`.
    fn multiply<W: Lanes>(&self, image: &mut Panels<W>, block: &Panels<W>, vectors: &Panels<W>) {
        image.truncate(block.rows());
        image.clear();
        add_product(self.arch, image.as_mut(), block.as_ref(), vectors.as_ref());
    }
}

/// The square upper triangle R in the QR factorisation of `parts`, stacked.
pub fn triangle_of(parts: &[Mat<f64>]) -> Mat<f64> {
    let columns = parts[0].ncols();
    let (mut triangle, frame) = (Triangle::<f64>::zeros(columns), Frame::identity(columns));
    for part in parts {
        let rows = Shifted::new(Source::F64(part.as_ref()), &frame, Precision::F64);
        rows.blocks(BLOCK_BYTES, DEEP_BLOCK)
            .for_each(0..part.nrows(), |block, _| triangle.absorb(rows.arch, block));
    }
    triangle.to_matrix()
}
