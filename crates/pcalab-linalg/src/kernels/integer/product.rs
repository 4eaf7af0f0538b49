//! The cross product of a block of digits, on one register tile.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use pulp::Simd;

use super::instructions::{Dots, WithDots};
use super::words::Words;
use super::{Digits, STRIDE};
use crate::kernels::Core;
use crate::kernels::lanes::Lanes;
use crate::kernels::lookahead::{Lookahead, prefetch};
use crate::kernels::panels::ROW_GROUP;
use crate::kernels::products::TILE_VECTORS;
use crate::kernels::strips::Strip;

/// The words of a column between two ticks of the lookahead.
const WORDS_A_TICK: usize = 16;

impl Digits {
    /// The columns in the strips that [`add_lower`](Self::add_lower) takes.
    pub const STRIP_WIDTH: usize = TILE_VECTORS * Words::COUNT;

    /// Adds stepᵢ·stepⱼ·Σ qᵢ·(qⱼ − bias) to entry (i, j) of a `strip`, on and under the diagonal. The
    /// sum is over the block's rows, and q are their digits.
    pub fn add_lower(&self, core: &mut Core, strip: &mut Strip<'_>) {
        assert!(strip.rows.end.max(strip.columns.end) <= self.steps.len() && self.depth < STRIDE);
        self.multiplier.dispatch(Lower { digits: self, strip, ahead: &mut core.ahead });
    }
}

struct Lower<'a, 's> {
    digits: &'a Digits,
    strip: &'a mut Strip<'s>,
    ahead: &'a mut Lookahead,
}

/// Words in one vector.
const fn lanes<D: Dots>() -> usize {
    size_of::<D::Vector>() / size_of::<u32>()
}

impl WithDots for Lower<'_, '_> {
    #[inline(always)]
    fn with_dots<D: Dots>(mut self, dots: D) {
        for row in self.strip.rows.clone().step_by(D::TILE_ROWS) {
            let end = self.strip.columns.end.min(row + D::TILE_ROWS);
            for column in (self.strip.columns.start..end).step_by(TILE_VECTORS * lanes::<D>()) {
                match (end - column).div_ceil(lanes::<D>()) {
                    1 => self.tile::<D, 1>(dots, row, column),
                    2 => self.tile::<D, 2>(dots, row, column),
                    _ => self.tile::<D, TILE_VECTORS>(dots, row, column),
                }
            }
        }
    }
}

impl Lower<'_, '_> {
    #[inline(always)]
    fn tile<D: Dots, const VECTORS: usize>(&mut self, dots: D, row: usize, column: usize) {
        let Digits { lines, depth, .. } = self.digits;
        let top_of = |column: usize| {
            let panel = &lines[column / Words::COUNT * STRIDE..][..*depth];
            panel.as_ptr().cast::<u32>().wrapping_add(column % Words::COUNT)
        };
        let left = top_of(row);
        let right: [_; VECTORS] = std::array::from_fn(|v| top_of(column + v * lanes::<D>()));
        for piece in (0..VECTORS * lanes::<D>()).step_by(f64::LINE) {
            for line in self.strip.lines(row..row + D::TILE_ROWS, column + piece) {
                prefetch::<true>(line.as_ptr().addr());
            }
        }

        let mut sums = [[D::Vector::zeroed(); VECTORS]; ROW_GROUP];
        for first in (0..*depth).step_by(WORDS_A_TICK) {
            self.ahead.tick();
            for word in first..(first + WORDS_A_TICK).min(*depth) {
                let down = word * Words::COUNT;
                let mut across = [D::Vector::zeroed(); VECTORS];
                for v in 0..VECTORS {
                    // SAFETY: the line is among the `depth` of its panel. A vector starts on a multiple
                    // of its length, so it ends within the line.
                    across[v] = unsafe { right[v].add(down).cast::<D::Vector>().read_unaligned() };
                }
                for (i, sums) in sums[..D::TILE_ROWS].iter_mut().enumerate() {
                    // SAFETY: likewise, as a tile starts on a multiple of its height, which divides a line.
                    let factor = dots.splat(unsafe { *left.add(down + i) });
                    for v in 0..VECTORS {
                        sums[v] = dots.add_dots(sums[v], factor, across[v]);
                    }
                }
            }
        }
        self.add_scaled::<D, VECTORS>(dots.simd(), (row, column), &sums);
    }

    /// Adds a `tile` of sums to the strip, each times the steps of its two columns.
    #[inline(always)]
    fn add_scaled<D: Dots, const VECTORS: usize>(
        &mut self,
        simd: D::Simd,
        (row, column): (usize, usize),
        tile: &[[D::Vector; VECTORS]; ROW_GROUP],
    ) {
        let steps = &self.digits.steps;
        let run = lanes::<D>().min(f64::LINE);
        for piece in (0..VECTORS * lanes::<D>()).step_by(run) {
            let j = column + piece;
            let across = cast_slice::<f64, <D::Simd as Simd>::f64s>(&steps[j..][..run]);
            let lines = self.strip.lines(row..row + D::TILE_ROWS, j);
            for ((line, terms), &step) in
                lines.iter_mut().zip(tile).zip(&steps[row..][..D::TILE_ROWS])
            {
                let terms = &cast_slice::<_, i32>(terms)[piece..][..run];
                let terms = f64::line(|lane| terms.get(lane).map_or(0.0, |&term| term.into()));
                let sums = cast_slice_mut(&mut line[j % f64::LINE..][..run]);
                for ((sum, &term), &across) in sums.iter_mut().zip(cast_slice(&terms)).zip(across) {
                    let weight = simd.mul_f64s(simd.splat_f64s(step), across);
                    *sum = simd.mul_add_e_f64s(term, weight, *sum);
                }
            }
        }
    }
}
