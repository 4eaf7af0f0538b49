//! The walk over a matrix, one tile at a time.

use std::ops::Range;

use crate::kernels::Core;
use crate::kernels::pack::Packer;
use crate::kernels::panels::{Panels, ROW_GROUP};
use crate::kernels::runs::{Runs, pays_on};
use crate::kernels::weigh::{weigh_columns, weigh_rows};
use crate::real::Lanes;
use crate::{Shifted, Source};

/// Blocks added one after another before sums are combined pairwise, which keeps the rounding
/// error from growing with the number of rows.
const RUN: usize = if cfg!(test) { 2 } else { 64 };
/// Rows enough for a product of order d² to outweigh the traffic on its d × d result.
pub(crate) const DEEP: usize = if cfg!(test) { 2 * ROW_GROUP } else { 128 };

/// Rows enough for a product with a few vectors.
const SHALLOW: usize = if cfg!(test) { ROW_GROUP } else { 32 };
/// A block of up to this size stays in the second-level cache, so it is packed whole, and only once.
const UNCUT_BYTES: usize = if cfg!(test) { 2 << 10 } else { 256 << 10 };
/// A tile of a larger block stays in the first-level cache.
const TILE_BYTES: usize = if cfg!(test) { 1 << 10 } else { 32 << 10 };
/// A tile that is read in place has so many runs of this length. Both are whole lines, and whole register tiles.
const RUNS: usize = if cfg!(test) { 16 } else { 48 };
const RUN_BYTES: usize = if cfg!(test) { 256 } else { 1536 };

/// A plan for a walk over the rows of a [`Shifted`]. A block is `height` rows, and is cut across
/// into tiles.
pub(crate) struct Walk<'a, W> {
    matrix: Shifted<'a>,
    packer: Packer<W>,
    pub height: usize,
    width: usize,
}

/// Where a tile lies.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub top: usize,
    pub columns: Range<usize>,
    /// How many times its block has already been swept.
    pub sweep: usize,
}

impl<'a, W: Lanes> Walk<'a, W> {
    /// For kernels that need whole rows.
    pub fn by_rows(matrix: Shifted<'a>) -> Self {
        let packer = Packer::new(matrix.frame, matrix.transposed);
        Self { matrix, packer, height: DEEP, width: matrix.shape().1.max(1) }
    }

    /// For kernels that do little with each entry, so that a tile must stay in cache.
    pub fn by_tiles(matrix: Shifted<'a>) -> Self {
        let (whole, columns) = (Self::by_rows(matrix), matrix.shape().1.max(1));
        // A tile is long in the direction in which memory runs.
        let least = if matrix.source.has_contiguous_rows() { SHALLOW } else { DEEP };
        let row_bytes = columns * size_of::<W>();
        if least * row_bytes <= UNCUT_BYTES {
            let fitting = UNCUT_BYTES / 2 / row_bytes / ROW_GROUP * ROW_GROUP;
            return Self { height: fitting.clamp(least, DEEP), ..whole };
        }
        let width = (TILE_BYTES / least / size_of::<W>()).next_multiple_of(f32::LINE);
        Self { height: least, width, ..whole }
    }

    /// For kernels that read tiles where they lie. It takes an unweighted, dense source in the working precision, with
    /// contiguous rows or columns, whose blocks would otherwise be cut and packed in each sweep.
    pub fn by_runs(matrix: Shifted<'a>) -> Option<Self> {
        if matrix.roots.is_some() {
            return None;
        }
        let (tiles, cells) = (Self::by_tiles(matrix), W::cells(matrix.source)?);
        let (height, width) = match (cells.col_stride(), cells.row_stride()) {
            (1, _) => (RUNS, RUN_BYTES / size_of::<W>()),
            // Half as long, or the block would outgrow the last cache before its second sweep.
            (_, 1) => (RUN_BYTES / 2 / size_of::<W>(), RUNS),
            _ => return None,
        };
        (tiles.width < cells.ncols() && pays_on(matrix.arch)).then_some(Self {
            height,
            width,
            ..tiles
        })
    }

    /// Hands `visit` each packed tile of `rows` in order, going over each block `sweeps` times.
    pub fn for_each(
        &self,
        rows: Range<usize>,
        sweeps: usize,
        mut visit: impl FnMut(&mut Core, &mut Panels<W>, &Place),
    ) {
        let total = self.matrix.shape().1;
        let mut tile = Panels::zeros(self.height.min(rows.len()), self.width.min(total));
        let mut buffer = Vec::new();
        self.for_each_part(rows, sweeps, |core, part, place| {
            if self.width < total || place.sweep == 0 {
                tile.truncate(part.shape().0);
                let corner = (place.top, place.columns.start);
                self.packer.pack(
                    core.arch,
                    tile.with_columns(place.columns.len()),
                    part,
                    corner,
                    &mut buffer,
                );
                match self.matrix.roots {
                    Some(roots) if self.matrix.transposed => {
                        weigh_columns(core.arch, &mut tile, &roots[place.columns.clone()])
                    }
                    Some(roots) => weigh_rows(core.arch, &mut tile, &roots[place.top..]),
                    None => {}
                }
            }
            visit(core, &mut tile, place);
        });
    }

    /// The same for the tiles as they lie, in a walk [`by_runs`](Self::by_runs).
    pub fn for_each_in_place(
        &self,
        rows: Range<usize>,
        sweeps: usize,
        mut visit: impl FnMut(&mut Core, Runs<'_, W>, &Place),
    ) {
        let by_rows = self.matrix.source.has_contiguous_rows();
        self.for_each_part(rows, sweeps, |core, part, place| {
            let tile = W::cells(part).expect("the walk is by runs");
            visit(core, self.packer.runs(tile, by_rows, (place.top, place.columns.start)), place);
        });
    }

    fn for_each_part(
        &self,
        rows: Range<usize>,
        sweeps: usize,
        mut visit: impl FnMut(&mut Core, Source<'_>, &Place),
    ) {
        let (source, total) = (self.matrix.source, self.matrix.shape().1);
        let part = |top: usize, left: usize| {
            let block = source.rows(top.min(rows.end)..rows.end.min(top + self.height));
            block.transposed().rows(left..total.min(left + self.width)).transposed()
        };
        let (mut core, is_cut) = (Core::new(self.matrix.arch), self.width < total);
        let step = self.height * self.matrix.every;
        for top in rows.clone().step_by(step) {
            crate::interrupt::checkpoint();
            for sweep in 0..sweeps {
                for left in (0..total.max(1)).step_by(self.width) {
                    let columns = left..total.min(left + self.width);
                    if is_cut || sweep == 0 {
                        core.ahead.aim(match columns.end < total {
                            true => part(top, columns.end),
                            false if is_cut && sweep + 1 < sweeps => part(top, 0),
                            false => part(top + step, 0),
                        });
                    }
                    visit(&mut core, part(top, left), &Place { top, columns, sweep });
                }
            }
        }
    }

    /// Summarises runs of rows on up to `threads` threads, and merges the summaries in a fixed tree.
    /// `summary_rows` is the size of a summary, in rows of data.
    pub fn reduce<A: Send>(
        &self,
        threads: usize,
        summary_rows: usize,
        summarize: impl Fn(Range<usize>) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> A {
        let rows = self.matrix.shape().0;
        let threads = threads.min(rows / summary_rows.max(ROW_GROUP)).max(1);
        let runs = rows
            .div_ceil(RUN * self.matrix.every * self.height.max(summary_rows))
            .max(1)
            .next_multiple_of(threads);
        let run = |index: usize| summarize(rows * index / runs..rows * (index + 1) / runs);
        tree(0..runs, threads > 1, &run, &merge)
    }
}

fn tree<A: Send>(
    leaves: Range<usize>,
    parallel: bool,
    leaf: &(dyn Fn(usize) -> A + Sync),
    merge: &(dyn Fn(A, A) -> A + Sync),
) -> A {
    if leaves.len() == 1 {
        return leaf(leaves.start);
    }
    let middle = leaves.start + leaves.len() / 2;
    let left = || tree(leaves.start..middle, parallel, leaf, merge);
    let right = || tree(middle..leaves.end, parallel, leaf, merge);
    let (left, right) = if parallel { rayon::join(left, right) } else { (left(), right()) };
    merge(left, right)
}
