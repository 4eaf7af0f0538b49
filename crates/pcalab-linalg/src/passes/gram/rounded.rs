//! AᵀA from entries rounded to 16 bits, with probes that measure what the rounding did.

use std::ops::Range;

use faer::{Mat, MatRef};

use super::{Block, sum_blocks, symmetric};
use crate::dense::add_product;
use crate::kernels::Core;
use crate::kernels::integer::{Digits, Multiplier};
use crate::kernels::panels::Panels;
use crate::kernels::products;
use crate::kernels::strips::Strip;
use crate::kernels::sums::ColumnSums;
use crate::passes::Shifted;
use crate::passes::walk::{Tile, Walk};
use crate::precision::Precision;

/// AᵀA + Δ, for an error Δ that is known by its product with some probes Ω.
#[derive(Clone, Debug)]
pub struct RoundedProducts {
    /// AᵀA + Δ.
    pub matrix: Mat<f64>,
    /// ΔΩ. The probes see A in `f32`, so this leaves out that rounding of its entries.
    pub errors: Mat<f64>,
}

impl Shifted<'_> {
    /// AᵀA to about four digits, in under half the time of `f64`, and the sums of A's columns.
    ///
    /// The `probes` must be numbers that `f32` holds exactly. The matrix means nothing unless `f32` can
    /// also hold the sums of squares.
    pub fn rounded_gram(&self, probes: MatRef<'_, f64>) -> (RoundedProducts, ColumnSums) {
        self.rounded_gram_by(Multiplier::of_pairs(self.arch), probes)
    }

    pub(super) fn rounded_gram_by(
        &self,
        multiplier: Multiplier,
        probes: MatRef<'_, f64>,
    ) -> (RoundedProducts, ColumnSums) {
        let (columns, count) = probes.shape();
        let height = Digits::height(multiplier);
        let packed_probes = Panels::from_matrix(probes);
        let new_block = || Rounded {
            matrix: self,
            probes: &packed_probes,
            entries: Singles::new(self, height),
            image: Panels::zeros(height, count),
            digits: Digits::new(multiplier, columns),
            images: Panels::accumulator::<f32>(count, columns),
            sums: ColumnSums::zeros(columns),
        };
        let (lower, (images, sums)) =
            sum_blocks(self, height, new_block).expect("any rows can be rounded");
        let matrix = symmetric(columns, |i, j| lower.get(i, j));
        let mut errors = -images.to_transposed(columns);
        add_product(errors.as_mut(), 1.0, matrix.as_ref(), probes);
        (RoundedProducts { matrix, errors }, sums)
    }
}

/// Room for a block of A in `f32`.
enum Singles<'a> {
    Packed(Walk<'a, f32>, Tile<f32>),
    /// Tiles are shifted and summed in `f64`, and then rounded into the block.
    Narrowed(Walk<'a, f64>, Tile<f64>, Panels<f32>),
}

impl<'a> Singles<'a> {
    fn new(matrix: &Shifted<'a>, height: usize) -> Self {
        match matrix.precision {
            Precision::F32 => {
                let mut walk = Walk::by_rows(*matrix);
                walk.height = height;
                let tile = walk.new_tile();
                Self::Packed(walk, tile)
            }
            Precision::F64 => {
                let walk = Walk::by_tiles(*matrix);
                let tile = walk.new_tile();
                Self::Narrowed(walk, tile, Panels::zeros(height, matrix.shape().1))
            }
        }
    }

    /// These `rows`, whose weights have these `roots`. Their columns are added to `sums`.
    fn load(
        &mut self,
        core: &mut Core,
        rows: Range<usize>,
        roots: Option<&[f64]>,
        sums: &mut ColumnSums,
    ) -> &Panels<f32> {
        match self {
            Self::Packed(walk, tile) => {
                walk.pack_each(tile, rows, |block, _| sums.add_block(core, block, 0, roots));
                &tile.panels
            }
            Self::Narrowed(walk, tile, block) => {
                block.set_rows(rows.len());
                walk.pack_each(tile, rows, |tile, (top, left)| {
                    sums.add_block(core, tile, left, roots.map(|roots| &roots[top..]));
                    block.narrow(core.arch, tile, (top, left));
                });
                block
            }
        }
    }
}

struct Rounded<'a> {
    matrix: &'a Shifted<'a>,
    probes: &'a Panels<f32>,
    /// The block B.
    entries: Singles<'a>,
    /// BΩ.
    image: Panels<f32>,
    digits: Digits,
    /// The sum of (BΩ)ᵀB.
    images: Panels<f64>,
    sums: ColumnSums,
}

impl Block for Rounded<'_> {
    type Totals = (Panels<f64>, ColumnSums);
    const STRIP_WIDTH: usize = Digits::STRIP_WIDTH;

    fn load(&mut self, core: &mut Core, rows: Range<usize>) -> bool {
        let roots = self.matrix.row_roots(rows.start);
        let entries = self.entries.load(core, rows, roots, &mut self.sums);
        self.digits.round(core.arch, entries);

        let image = &mut self.image;
        image.set_rows(entries.rows());
        image.clear();
        products::add_product(core, image.as_mut(), entries.as_ref(), self.probes.as_ref());
        products::add_cross_product(core, self.images.as_mut(), image.as_ref(), entries.as_ref());
        true
    }

    fn add_lower(&self, core: &mut Core, strip: &mut Strip<'_>) {
        self.digits.add_lower(core, strip);
    }

    fn into_totals(self) -> Self::Totals {
        (self.images, self.sums)
    }

    fn merge(
        (images, sums): Self::Totals,
        (other_images, other_sums): Self::Totals,
    ) -> Self::Totals {
        (images.plus(other_images), sums.merge(other_sums))
    }
}
