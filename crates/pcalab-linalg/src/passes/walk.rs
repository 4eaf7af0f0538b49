//! The walk over a matrix, one tile at a time.

use std::ops::Range;

use super::Shifted;
use crate::interrupt::checkpoint;
use crate::kernels::Core;
use crate::kernels::lanes::Lanes;
use crate::kernels::pack::Packer;
use crate::kernels::panels::{Panels, ROW_GROUP};
use crate::kernels::runs::{Runs, pays_on};
use crate::kernels::weigh::{weigh_columns, weigh_rows};
use crate::source::Source;

/// Blocks added one after another before sums are combined pairwise, which keeps the rounding
/// error from growing with the number of rows.
const BLOCKS_A_LEAF: usize = if cfg!(test) { 2 } else { 64 };
/// Rows enough for a product of order d² to outweigh the traffic on its d × d result.
pub const DEEP: usize = if cfg!(test) { 2 * ROW_GROUP } else { 128 };
/// Rows enough for a product with a few vectors.
const SHALLOW: usize = if cfg!(test) { ROW_GROUP } else { 32 };
/// A block of up to this size stays in the second-level cache, so it is packed whole, and only once.
const UNCUT_BYTES: usize = if cfg!(test) { 2 << 10 } else { 256 << 10 };
/// A tile of a larger block stays in the first-level cache.
const TILE_BYTES: usize = if cfg!(test) { 1 << 10 } else { 32 << 10 };
/// The contiguous rows or columns in a tile that is read in place. They fill whole register tiles.
const RUNS: usize = if cfg!(test) { 16 } else { 48 };
/// The length of each of those runs, which is a whole number of cache lines and of register tiles.
const RUN_BYTES: usize = if cfg!(test) { 256 } else { 1536 };

/// A plan for a walk over the rows of a [`Shifted`]. A block is `height` rows, and is cut across
/// into tiles of `width` columns.
pub struct Walk<'a, W> {
    matrix: Shifted<'a>,
    packer: Packer<'a, W>,
    pub height: usize,
    width: usize,
}

/// Room for a packed tile.
pub struct Tile<W> {
    pub panels: Panels<W>,
    /// Entries that have to be decoded pass through here.
    decoded: Vec<W>,
}

/// Where a tile lies.
#[derive(Clone, Debug)]
pub struct Place {
    pub top: usize,
    pub columns: Range<usize>,
    /// How many times its block has already been swept.
    pub sweep: usize,
}

impl Place {
    /// The row and column of the tile's first entry.
    fn corner(&self) -> (usize, usize) {
        (self.top, self.columns.start)
    }
}

impl<'a, W: Lanes> Walk<'a, W> {
    /// A walk for kernels that need whole rows.
    pub fn by_rows(matrix: Shifted<'a>) -> Self {
        let packer = Packer::new(matrix.transform, matrix.transposed);
        Self { matrix, packer, height: DEEP, width: matrix.shape().1.max(1) }
    }

    /// A walk for kernels that do little with each entry, so that a tile must stay in cache.
    pub fn by_tiles(matrix: Shifted<'a>) -> Self {
        let whole_rows = Self::by_rows(matrix);
        // A tile is long in the direction in which memory runs.
        let least_height = if matrix.source.has_contiguous_rows() { SHALLOW } else { DEEP };
        let row_bytes = whole_rows.width * size_of::<W>();
        if least_height * row_bytes <= UNCUT_BYTES {
            let fitting = UNCUT_BYTES / 2 / row_bytes / ROW_GROUP * ROW_GROUP;
            return Self { height: fitting.clamp(least_height, DEEP), ..whole_rows };
        }
        let width = (TILE_BYTES / least_height / size_of::<W>()).next_multiple_of(f32::LINE);
        Self { height: least_height, width, ..whole_rows }
    }

    /// A walk for kernels that read tiles where they lie, if that is possible and pays. It takes an
    /// unweighted, dense source in the working precision, with contiguous rows or columns, whose
    /// blocks would otherwise be cut and packed in each sweep.
    pub fn by_runs(matrix: Shifted<'a>) -> Option<Self> {
        let cells = W::cells(matrix.source)?;
        let tiles = Self::by_tiles(matrix);
        if matrix.roots.is_some() || !tiles.cuts_blocks() || !pays_on(matrix.arch) {
            return None;
        }
        let run_length = RUN_BYTES / size_of::<W>();
        if cells.col_stride() == 1 {
            Some(Self { height: RUNS, width: run_length, ..tiles })
        } else if cells.row_stride() == 1 {
            // Runs are half as long, or the block would outgrow the last cache before its second sweep.
            Some(Self { height: run_length / 2, width: RUNS, ..tiles })
        } else {
            None
        }
    }

    /// Hands `visit` each packed tile of `rows` in order, going over each block `sweeps` times.
    pub fn for_each(
        &self,
        rows: Range<usize>,
        sweeps: usize,
        mut visit: impl FnMut(&mut Core, &mut Panels<W>, &Place),
    ) {
        let mut tile = self.new_tile();
        self.for_each_part(rows, sweeps, |core, part, place| {
            // A block that is not cut is still packed from its first sweep.
            if self.cuts_blocks() || place.sweep == 0 {
                self.pack(&mut tile, part, place);
            }
            visit(core, &mut tile.panels, place);
        });
    }

    pub fn new_tile(&self) -> Tile<W> {
        let (rows, columns) = self.matrix.shape();
        let panels = Panels::zeros(self.height.min(rows), self.width.min(columns));
        Tile { panels, decoded: Vec::new() }
    }

    /// Packs each part of a few `rows` into `tile` in turn, and hands it to `visit` with the place of its
    /// first entry among those rows. Fetching them from memory is left to the caller.
    pub fn pack_each(
        &self,
        tile: &mut Tile<W>,
        rows: Range<usize>,
        mut visit: impl FnMut(&Panels<W>, (usize, usize)),
    ) {
        let total = self.matrix.shape().1;
        for top in rows.clone().step_by(self.height) {
            let block = self.matrix.source.rows(top..rows.end.min(top + self.height));
            for left in (0..total).step_by(self.width) {
                let columns = left..total.min(left + self.width);
                self.pack(tile, block.columns(columns.clone()), &Place { top, columns, sweep: 0 });
                visit(&tile.panels, (top - rows.start, left));
            }
        }
    }

    /// Hands `visit` each tile of `rows` where it lies, going over each block `sweeps` times. The walk
    /// must have been made [`by_runs`](Self::by_runs).
    pub fn for_each_in_place(
        &self,
        rows: Range<usize>,
        sweeps: usize,
        mut visit: impl FnMut(&mut Core, Runs<'_, W>, &Place),
    ) {
        let by_rows = self.matrix.source.has_contiguous_rows();
        self.for_each_part(rows, sweeps, |core, part, place| {
            let tile = W::cells(part).expect("the walk is by runs");
            visit(core, self.packer.runs(tile, by_rows, place.corner()), place);
        });
    }

    /// [`reduce_rows`] for the blocks of this walk.
    pub fn reduce<A: Send>(
        &self,
        threads: usize,
        summary_rows: usize,
        summarize: impl Fn(Range<usize>) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> A {
        reduce_rows(&self.matrix, self.height, threads, summary_rows, summarize, merge)
    }

    /// Whether a block is more than one tile.
    fn cuts_blocks(&self) -> bool {
        self.width < self.matrix.shape().1
    }

    /// Packs the `part` of the source at a `place`, and multiplies each sample by the root of any weight.
    fn pack(&self, tile: &mut Tile<W>, part: Source<'_>, place: &Place) {
        let Tile { panels, decoded } = tile;
        let arch = self.matrix.arch;
        panels.set_rows(part.shape().0);
        self.packer.pack(
            arch,
            panels.with_columns(place.columns.len()),
            part,
            place.corner(),
            decoded,
        );
        let Some(roots) = self.matrix.roots else { return };
        if self.matrix.transposed {
            weigh_columns(arch, panels, &roots[place.columns.clone()]);
        } else {
            weigh_rows(arch, panels, &roots[place.top..]);
        }
    }

    /// Hands `visit` the part of the source under each tile, and has the next part fetched meanwhile.
    fn for_each_part(
        &self,
        rows: Range<usize>,
        sweeps: usize,
        mut visit: impl FnMut(&mut Core, Source<'_>, &Place),
    ) {
        let source = self.matrix.source;
        let total = source.shape().1;
        let part = |top: usize, left: usize| {
            let block = source.rows(top.min(rows.end)..rows.end.min(top + self.height));
            block.columns(left..total.min(left + self.width))
        };
        let is_cut = self.cuts_blocks();
        let step = self.height * self.matrix.every;
        let mut core = Core::new(self.matrix.arch);
        for top in rows.clone().step_by(step) {
            checkpoint();
            for sweep in 0..sweeps {
                for left in (0..total.max(1)).step_by(self.width) {
                    let columns = left..total.min(left + self.width);
                    if is_cut || sweep == 0 {
                        let next = if columns.end < total {
                            part(top, columns.end)
                        } else if is_cut && sweep + 1 < sweeps {
                            part(top, 0)
                        } else {
                            part(top + step, 0)
                        };
                        core.ahead.aim(next);
                    }
                    visit(&mut core, part(top, left), &Place { top, columns, sweep });
                }
            }
        }
    }
}

/// Summarises ranges of rows on up to `threads` threads, and merges the summaries in a fixed tree. A
/// block has `height` rows, and a summary is as large as `summary_rows` rows of data.
pub fn reduce_rows<A: Send>(
    matrix: &Shifted<'_>,
    height: usize,
    threads: usize,
    summary_rows: usize,
    summarize: impl Fn(Range<usize>) -> A + Sync,
    merge: impl Fn(A, A) -> A + Sync,
) -> A {
    let rows = matrix.shape().0;
    let threads = threads.min(rows / summary_rows.max(ROW_GROUP)).max(1);
    let rows_a_leaf = BLOCKS_A_LEAF * matrix.every * height.max(summary_rows);
    let leaves = rows.div_ceil(rows_a_leaf).max(1).next_multiple_of(threads);
    let leaf = |index: usize| summarize(rows * index / leaves..rows * (index + 1) / leaves);
    merge_pairwise(0..leaves, threads > 1, &leaf, &merge)
}

/// Merges the summaries of `leaves` in a balanced tree, whose shape does not depend on the threads.
fn merge_pairwise<A: Send>(
    leaves: Range<usize>,
    parallel: bool,
    leaf: &(dyn Fn(usize) -> A + Sync),
    merge: &(dyn Fn(A, A) -> A + Sync),
) -> A {
    if leaves.len() == 1 {
        return leaf(leaves.start);
    }
    let middle = leaves.start + leaves.len() / 2;
    let left = || merge_pairwise(leaves.start..middle, parallel, leaf, merge);
    let right = || merge_pairwise(middle..leaves.end, parallel, leaf, merge);
    let (left, right) = if parallel { rayon::join(left, right) } else { (left(), right()) };
    merge(left, right)
}
