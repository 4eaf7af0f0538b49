//! The passes that form AᵀA: in [`floats`], in [`exact`] integers, or [`rounded`] to 16 bits.
//!
//! Each has its own kind of [`Block`]. They share the way in which blocks are dealt to threads and summed.

mod exact;
mod floats;
mod rounded;
#[cfg(test)]
mod tests;

use std::ops::Range;

use faer::Mat;
use rayon::prelude::*;

pub use self::exact::{ByteRange, ExactSums};
pub use self::floats::gram;
pub use self::rounded::RoundedProducts;
use super::Shifted;
use super::walk::{DEEP, reduce_rows};
use crate::dense::fill;
use crate::interrupt::checkpoint;
use crate::kernels::Core;
use crate::kernels::panels::Panels;
use crate::kernels::strips::{Part, Strip, Strips};
use crate::source::Source;

/// Room for a block of rows, in the form that its kernel reads.
trait Block: Send + Sync {
    /// What else is summed over the rows that pass through it.
    type Totals: Send;
    /// The columns of AᵀA that its kernel takes at a time.
    const STRIP_WIDTH: usize;

    /// Takes in these `rows` of A. It returns false if it cannot hold them, which ends the pass.
    fn load(&mut self, core: &mut Core, rows: Range<usize>) -> bool;
    /// Adds its own cross product to a `strip` of the lower triangle.
    fn add_lower(&self, core: &mut Core, strip: &mut Strip<'_>);
    fn into_totals(self) -> Self::Totals;
    fn merge(totals: Self::Totals, others: Self::Totals) -> Self::Totals;
}

/// How many d × d matrices fit in an eighth of the data, whose entries take so many `bytes`. Any
/// smaller than a block of rows count as free.
pub fn affordable_grams((rows, columns): (usize, usize), bytes: usize) -> usize {
    if columns >= DEEP { rows * bytes / (8 * columns * size_of::<f64>()) } else { usize::MAX }
}

/// The lower triangle of the sum of the cross products of blocks of `height` rows, and their totals.
/// It is `None` if a block could not be loaded.
///
/// Each thread sums its own rows into its own d × d matrix, unless those would be large beside the
/// data. Then a team shares each matrix: its threads load a block each, and divide the strips.
fn sum_blocks<B: Block>(
    matrix: &Shifted<'_>,
    height: usize,
    new_block: impl Fn() -> B + Sync,
) -> Option<(Panels<f64>, B::Totals)> {
    let shape @ (_, columns) = matrix.shape();
    let threads = matrix.threads(columns);
    let entry_bytes = match matrix.source {
        Source::Decoded(_) => 1,
        source => source.precision().bytes(),
    };
    let matrices = affordable_grams(shape, entry_bytes).clamp(1, threads);
    let team = threads.div_ceil(matrices);
    let strips = Strips {
        shape: (columns, columns),
        width: B::STRIP_WIDTH,
        part: Part::Lower,
        is_shared: team > 1,
    };
    let step = height * matrix.every;
    let summarize = |rows: Range<usize>| {
        let from = |top: usize| top.min(rows.end)..rows.end.min(top + height);
        let mut lower = Panels::accumulator::<f32>(columns, columns);
        let mut blocks: Vec<B> = (0..team).map(|_| new_block()).collect();
        let mut core = Core::new(matrix.arch);
        for top in rows.clone().step_by(team * step) {
            checkpoint();
            let blocks = &mut blocks[..team.min((rows.end - top).div_ceil(step))];
            let is_loaded = if let [block] = blocks {
                core.ahead.aim(matrix.source.rows(from(top + step)));
                block.load(&mut core, from(top))
            } else {
                blocks.par_iter_mut().enumerate().all(|(place, block)| {
                    block.load(&mut Core::new(matrix.arch), from(top + place * step))
                })
            };
            if !is_loaded {
                return None;
            }
            strips.for_each(&mut core, lower.as_mut(), |core, strip| {
                blocks.iter().for_each(|block| block.add_lower(core, strip));
            });
        }
        Some((lower, blocks.into_iter().map(B::into_totals).reduce(B::merge)?))
    };
    reduce_rows(matrix, height, matrices, columns, summarize, |first, second| {
        let ((lower, totals), (other_lower, others)) = first.zip(second)?;
        Some((lower.plus(other_lower), B::merge(totals, others)))
    })
}

/// The symmetric matrix of this `order` with `entry`(i, j) on and under its diagonal.
fn symmetric(order: usize, entry: impl Fn(usize, usize) -> f64 + Sync) -> Mat<f64> {
    fill(order, order, |i, j| entry(i.max(j), i.min(j)))
}
