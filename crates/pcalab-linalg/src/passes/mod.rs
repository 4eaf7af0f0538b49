//! What one pass over the data can compute.

mod in_place;
mod pattern;
mod sparse;
#[cfg(test)]
mod tests;

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use self::sparse::{SparsePasses, Terms};
use crate::dense::fill;
use crate::kernels::Core;
use crate::kernels::panels::Panels;
use crate::kernels::products::{Part, add_cross_product, add_product};
use crate::kernels::r_factor::RFactor;
use crate::kernels::sums::ColumnSums;
use crate::kernels::unpack::unpack;
use crate::real::{Lanes, Precision, Real, Source, Target};
use crate::shifted::{ColumnTransform, Shifted};
use crate::walk::{DEEP, Place, Walk};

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
    /// Whether the passes shift each column of `source` entry by entry, given the `roots` of the rows'
    /// weights. Such a column needs a shift near its mean. That is every column of dense data, and a
    /// sparse column that is stored whole or holds over half of the weight. In any other, the mean is
    /// at most the standard deviation, so a shift of zero serves.
    pub fn shifted_columns(source: Source<'_>, roots: Option<&[f64]>) -> Vec<bool> {
        match source {
            Source::Sparse(matrix) => pattern::shifted_columns(matrix, roots),
            _ => vec![true; source.shape().1],
        }
    }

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
    pub fn r_factor(&self, vectors: Option<MatRef<'_, f64>>) -> Mat<f64> {
        match vectors.and_then(|vectors| self.if_sparse(|matrix| matrix.times(vectors))) {
            Some(product) => r_factor_of(&[product]),
            None => in_working_precision!(self.r_factor_in(vectors)),
        }
    }

    /// ‖A − A·V·Vᵀ‖² for the orthonormal columns V of `axes`, in `f64` and with nothing cancelled.
    pub fn squares_outside(&self, axes: MatRef<'_, f64>) -> f64 {
        let (walk, back) = (Walk::<f64>::by_tiles(*self), -axes.transpose());
        let (axes, back) = (Panels::from_matrix(axes), Panels::from_matrix(back.as_ref()));
        let summarize = |rows| {
            let (mut image, mut sums) =
                (Image::new(&walk, &axes), ColumnSums::zeros(self.shape().1));
            walk.for_each(rows, 2, |core, tile, place| match place.sweep {
                0 => drop(image.add(core, tile, place)),
                _ => {
                    let left = place.columns.start;
                    add_product(
                        core,
                        tile.as_mut(),
                        image.rows.as_ref(),
                        back.as_ref().columns_from(left),
                    );
                    sums.add_block(core, tile, left, None);
                }
            });
            sums.squares.iter().sum::<f64>()
        };
        walk.reduce(self.threads(4 * axes.columns()), 1, summarize, |a, b| a + b)
    }

    /// A·`vectors`.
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
        mut product: MatMut<'_, T>,
    ) -> bool {
        assert_eq!(product.shape(), (self.shape().0, vectors.ncols()));
        let mut intercept = intercept.to_vec();
        intercept.resize(vectors.ncols().next_multiple_of(f32::LINE), 0.0);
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

    fn if_sparse<T>(&self, work: impl FnOnce(SparsePasses<'_>) -> T) -> Option<T> {
        let Source::Sparse(matrix) = self.source else { return None };
        let samples = if self.transposed { matrix.transposed() } else { matrix };
        let terms = Terms::new(samples, self.frame, self.roots);
        let passes = terms.passes(self.arch);
        Some(work(if self.transposed { passes.transposed() } else { passes }))
    }

    fn column_sums_in<W: Lanes>(&self) -> ColumnSums {
        let walk = Walk::<W>::by_tiles(*self);
        let summarize = |rows| {
            let mut sums = ColumnSums::zeros(self.shape().1);
            walk.for_each(rows, 1, |core, tile, place| {
                sums.add_block(core, tile, place.columns.start, self.row_roots(place.top))
            });
            sums
        };
        walk.reduce(self.threads(0), 3, summarize, ColumnSums::merge)
    }

    fn gram_in<W: Lanes>(&self) -> (Mat<f64>, ColumnSums) {
        let (columns, walk) = (self.shape().1, Walk::<W>::by_rows(*self));
        // Each thread sums its own rows into its own d × d matrix, unless those would be large
        // beside the data: then there are fewer matrices, and threads share their strips.
        let threads = self.threads(columns);
        let matrices = affordable_grams(self.shape()).clamp(1, threads);
        let summarize = |rows| {
            let mut gram = Panels::accumulator::<W>(columns, columns);
            let mut sums = ColumnSums::zeros(columns);
            walk.for_each(rows, 1, |core, block, place| {
                sums.add_block(core, block, 0, self.row_roots(place.top));
                add_cross_product(
                    core,
                    gram.as_mut(),
                    block.as_ref(),
                    block.as_ref(),
                    Part::Lower,
                    matrices < threads,
                );
            });
            (gram, sums)
        };
        let merge = |(gram, sums): (Panels<f64>, ColumnSums), other: (Panels<f64>, ColumnSums)| {
            (gram.plus(other.0), sums.merge(other.1))
        };
        let (lower, sums) = walk.reduce(matrices, columns, summarize, merge);
        (fill(columns, columns, |i, j| lower.get(i.max(j), i.min(j))), sums)
    }

    fn gram_times_in<W: Lanes>(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        if let Some(product) = self.gram_times_in_place::<W>(vectors) {
            return product;
        }
        let ((columns, count), walk) = (vectors.shape(), Walk::<W>::by_tiles(*self));
        let vectors = Panels::<W>::from_matrix(vectors);
        let summarize = |rows| {
            let mut sum = Panels::accumulator::<W>(count, columns);
            let mut image = Image::new(&walk, &vectors);
            walk.for_each(rows, 2, |core, tile, place| match place.sweep {
                0 => drop(image.add(core, tile, place)),
                _ => {
                    let sum = sum.columns_from(place.columns.start);
                    add_cross_product(
                        core,
                        sum,
                        image.rows.as_ref(),
                        tile.as_ref(),
                        Part::Whole,
                        false,
                    );
                }
            });
            sum
        };
        walk.reduce(self.threads(4 * count), count, summarize, Panels::plus).to_transposed(columns)
    }

    fn r_factor_in<W: Lanes>(&self, vectors: Option<MatRef<'_, f64>>) -> Mat<f64> {
        let columns = vectors.map_or(self.shape().1, |vectors| vectors.ncols());
        let walk = if vectors.is_some() { Walk::by_tiles(*self) } else { Walk::by_rows(*self) };
        let vectors = vectors.map(Panels::<W>::from_matrix);
        let summarize = |rows| {
            let mut triangle = RFactor::<W>::zeros(columns);
            let mut image = vectors.as_ref().map(|vectors| Image::new(&walk, vectors));
            walk.for_each(rows, 1, |core, tile, place| {
                let block = match &mut image {
                    Some(image) => image.add(core, tile, place),
                    None => Some(tile),
                };
                block.into_iter().for_each(|block| triangle.absorb(core, block));
            });
            triangle.to_matrix()
        };
        let merge = |first, second| r_factor_of(&[first, second]);
        walk.reduce(self.threads(2 * columns), 2 * columns, summarize, merge)
    }

    /// Writes the rows of A·`vectors` + `intercept` from `first` on into `product`.
    fn times_in<W: Lanes, T: Real>(
        &self,
        vectors: MatRef<'_, f64>,
        intercept: &[f64],
        mut product: MatMut<'_, T>,
        first: usize,
    ) -> bool {
        let (walk, vectors) = (Walk::by_tiles(*self), Panels::<W>::from_matrix(vectors));
        let (mut image, mut is_finite) = (Image::new(&walk, &vectors), true);
        walk.for_each(first..first + product.nrows(), 1, |core, tile, place| {
            if let Some(block) = image.add(core, tile, place) {
                let out = product.as_mut().subrows_mut(place.top - first, block.rows());
                is_finite &= unpack(self.arch, block, intercept, out);
            }
        });
        is_finite
    }
}

/// A block of rows times some vectors, summed over the block's tiles.
struct Image<'a, W> {
    rows: Panels<W>,
    vectors: &'a Panels<W>,
}

impl<'a, W: Lanes> Image<'a, W> {
    fn new(walk: &Walk<'_, W>, vectors: &'a Panels<W>) -> Self {
        Self { rows: Panels::zeros(walk.height, vectors.columns()), vectors }
    }

    /// Takes in a tile. After the last of a block, it gives the product.
    fn add(&mut self, core: &mut Core, tile: &Panels<W>, place: &Place) -> Option<&mut Panels<W>> {
        if place.columns.start == 0 {
            self.rows.truncate(tile.rows());
            self.rows.clear();
        }
        add_product(
            core,
            self.rows.as_mut(),
            tile.as_ref(),
            self.vectors.some_rows(place.columns.clone()),
        );
        (place.columns.end == self.vectors.rows()).then_some(&mut self.rows)
    }
}

/// How many d × d matrices fit in an eighth of the data. Any smaller than a block of rows count as free.
pub fn affordable_grams((rows, columns): (usize, usize)) -> usize {
    if columns >= DEEP { rows / (8 * columns) } else { usize::MAX }
}

/// The square upper triangle R in the QR factorisation of `parts`, stacked.
pub fn r_factor_of(parts: &[Mat<f64>]) -> Mat<f64> {
    let columns = parts[0].ncols();
    let (mut triangle, frame) =
        (RFactor::<f64>::zeros(columns), ColumnTransform::identity(columns));
    for part in parts {
        let rows = Shifted::new(Source::F64(part.as_ref()), &frame, Precision::F64);
        Walk::by_rows(rows)
            .for_each(0..part.nrows(), 1, |core, block, _| triangle.absorb(core, block));
    }
    triangle.to_matrix()
}
