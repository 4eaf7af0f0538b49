//! AᵀA in floating point. `W` is the working precision.

use std::ops::Range;

use faer::Mat;

use super::{Block, sum_blocks, symmetric};
use crate::kernels::Core;
use crate::kernels::lanes::Lanes;
use crate::kernels::products::{add_cross_strip, strip_width};
use crate::kernels::strips::Strip;
use crate::kernels::sums::ColumnSums;
use crate::passes::Shifted;
use crate::passes::walk::{Tile, Walk};

/// AᵀA, and the sums of A's columns.
pub fn gram<W: Lanes>(matrix: &Shifted<'_>) -> (Mat<f64>, ColumnSums) {
    let columns = matrix.shape().1;
    let walk = Walk::<W>::by_rows(*matrix);
    let new_block =
        || Floats { matrix, walk: &walk, tile: walk.new_tile(), sums: ColumnSums::zeros(columns) };
    let (lower, sums) = sum_blocks(matrix, walk.height, new_block).expect("any rows can be packed");
    (symmetric(columns, |i, j| lower.get(i, j)), sums)
}

struct Floats<'a, W> {
    matrix: &'a Shifted<'a>,
    walk: &'a Walk<'a, W>,
    tile: Tile<W>,
    sums: ColumnSums,
}

impl<W: Lanes> Block for Floats<'_, W> {
    type Totals = ColumnSums;
    const STRIP_WIDTH: usize = strip_width::<W>();

    fn load(&mut self, core: &mut Core, rows: Range<usize>) -> bool {
        let roots = self.matrix.row_roots(rows.start);
        self.walk
            .pack_each(&mut self.tile, rows, |block, _| self.sums.add_block(core, block, 0, roots));
        true
    }

    fn add_lower(&self, core: &mut Core, strip: &mut Strip<'_>) {
        let block = self.tile.panels.as_ref();
        add_cross_strip(core, strip, block, block);
    }

    fn into_totals(self) -> ColumnSums {
        self.sums
    }

    fn merge(sums: ColumnSums, others: ColumnSums) -> ColumnSums {
        sums.merge(others)
    }
}
