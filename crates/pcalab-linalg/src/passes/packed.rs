//! The passes that pack each tile into cache and run a kernel on it. `W` is the working precision.

use faer::{Mat, MatMut, MatRef};

use super::Shifted;
use super::walk::{Place, Walk};
use crate::kernels::Core;
use crate::kernels::lanes::Lanes;
use crate::kernels::panels::Panels;
use crate::kernels::products::{add_cross_product, add_product};
use crate::kernels::sums::ColumnSums;
use crate::kernels::unpack::unpack;
use crate::source::Real;

/// The numbers that [`ColumnSums`] holds for each column.
const SUMS_A_COLUMN: usize = 3;

pub fn column_sums<W: Lanes>(matrix: &Shifted<'_>) -> ColumnSums {
    let walk = Walk::<W>::by_tiles(*matrix);
    let summarize = |rows| {
        let mut sums = ColumnSums::zeros(matrix.shape().1);
        walk.for_each(rows, 1, |core, tile, place| {
            sums.add_block(core, tile, place.columns.start, matrix.row_roots(place.top));
        });
        sums
    };
    walk.reduce(matrix.threads(0), SUMS_A_COLUMN, summarize, ColumnSums::merge)
}

/// The first sweep over a block B forms Y = B·`vectors`, and the second adds YᵀB to the sum.
pub fn gram_times<W: Lanes>(matrix: &Shifted<'_>, vectors: MatRef<'_, f64>) -> Mat<f64> {
    let (columns, count) = vectors.shape();
    let walk = Walk::<W>::by_tiles(*matrix);
    let vectors = Panels::<W>::from_matrix(vectors);
    let summarize = |rows| {
        let mut sum = Panels::accumulator::<W>(count, columns);
        let mut image = Image::new(&walk, &vectors);
        walk.for_each(rows, 2, |core, tile, place| {
            if place.sweep == 0 {
                image.add(core, tile, place);
            } else {
                let sum = sum.columns_from(place.columns.start);
                let image = image.rows.as_ref();
                add_cross_product(core, sum, image, tile.as_ref());
            }
        });
        sum
    };
    walk.reduce(matrix.threads(4 * count), count, summarize, Panels::plus).to_transposed(columns)
}

/// The first sweep over a block B forms Y = B·`axes`, and the second sums the squares of B − Y·`axes`ᵀ.
pub fn squares_outside(matrix: &Shifted<'_>, axes: MatRef<'_, f64>) -> f64 {
    let walk = Walk::<f64>::by_tiles(*matrix);
    let negated_transpose = Panels::from_matrix((-axes.transpose()).as_ref());
    let axes = Panels::from_matrix(axes);
    let summarize = |rows| {
        let mut image = Image::new(&walk, &axes);
        let mut sums = ColumnSums::zeros(matrix.shape().1);
        walk.for_each(rows, 2, |core, tile, place| {
            if place.sweep == 0 {
                image.add(core, tile, place);
            } else {
                let left = place.columns.start;
                let back = negated_transpose.as_ref().columns_from(left);
                add_product(core, tile.as_mut(), image.rows.as_ref(), back);
                sums.add_block(core, tile, left, None);
            }
        });
        sums.squares.iter().sum::<f64>()
    };
    walk.reduce(matrix.threads(4 * axes.columns()), 1, summarize, |a, b| a + b)
}

/// Writes the rows of A·`vectors` + `intercept` from `top` on into `product`, and returns whether all
/// of them are finite.
pub fn times_into<W: Lanes, T: Real>(
    matrix: &Shifted<'_>,
    vectors: MatRef<'_, f64>,
    intercept: &[f64],
    mut product: MatMut<'_, T>,
    top: usize,
) -> bool {
    let walk = Walk::by_tiles(*matrix);
    let vectors = Panels::<W>::from_matrix(vectors);
    let mut image = Image::new(&walk, &vectors);
    let mut is_finite = true;
    walk.for_each(top..top + product.nrows(), 1, |core, tile, place| {
        if let Some(block) = image.add(core, tile, place) {
            let out = product.as_mut().subrows_mut(place.top - top, block.rows());
            is_finite &= unpack(matrix.arch, block, intercept, out);
        }
    });
    is_finite
}

/// A block of rows times some vectors, summed over the block's tiles.
pub struct Image<'a, W> {
    rows: Panels<W>,
    vectors: &'a Panels<W>,
}

impl<'a, W: Lanes> Image<'a, W> {
    pub fn new(walk: &Walk<'_, W>, vectors: &'a Panels<W>) -> Self {
        Self { rows: Panels::zeros(walk.height, vectors.columns()), vectors }
    }

    /// Takes in a tile. After the last of a block, it gives the product.
    pub fn add(
        &mut self,
        core: &mut Core,
        tile: &Panels<W>,
        place: &Place,
    ) -> Option<&mut Panels<W>> {
        if place.columns.start == 0 {
            self.rows.set_rows(tile.rows());
            self.rows.clear();
        }
        let vectors = self.vectors.some_rows(place.columns.clone());
        add_product(core, self.rows.as_mut(), tile.as_ref(), vectors);
        if place.columns.end == self.vectors.rows() { Some(&mut self.rows) } else { None }
    }
}
