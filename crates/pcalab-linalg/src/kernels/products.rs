//! The two matrix products that dominate PCA, AᵀB and AB, on one register tile.

use std::ops::Range;
use std::sync::atomic::{Ordering, compiler_fence};

use bytemuck::Zeroable;
use pulp::{Simd, WithSimd};

use super::Core;
use super::lanes::Lanes;
use super::lookahead::Lookahead;
use super::panels::{PanelsMut, PanelsRef, ROW_GROUP};
use super::strips::{Part, Strip, Strips};

/// Vectors across a register tile. With 8 rows that is 24 of 32 registers; with 4, 12 of 16.
pub(super) const TILE_VECTORS: usize = 3;
/// Rows in a tile at the bottom edge, or where registers are few.
const SHORT: usize = ROW_GROUP / 2;
/// Terms summed in registers at a time, so that a strip of B stays in the first-level cache.
const DEPTH: usize = if cfg!(test) { 16 } else { 128 };

/// The columns in a strip of a cross product, which is one register tile of the widest vectors.
pub const fn strip_width<W: Lanes>() -> usize {
    TILE_VECTORS * W::LINE
}

/// `sum += aᵀ·b`.
pub fn add_cross_product<W: Lanes>(
    core: &mut Core,
    sum: PanelsMut<'_, f64>,
    a: PanelsRef<'_, W>,
    b: PanelsRef<'_, W>,
) {
    let shape = (a.columns, b.columns);
    let strips = Strips { shape, width: strip_width::<W>(), part: Part::Whole, is_shared: false };
    strips.for_each(core, sum, |core, strip| add_cross_strip(core, strip, a, b));
}

/// Adds its part of aᵀ·b to a `strip`.
pub fn add_cross_strip<W: Lanes>(
    core: &mut Core,
    strip: &mut Strip<'_>,
    a: PanelsRef<'_, W>,
    b: PanelsRef<'_, W>,
) {
    assert!(a.rows == b.rows && strip.rows.end <= a.columns && strip.columns.end <= b.columns);
    let Strip { sum, stride, rows, columns, part } = strip;
    let (rows, columns, ahead) = (rows.clone(), columns.clone(), &mut core.ahead);
    core.arch.dispatch(CrossStrip {
        sum,
        stride: *stride,
        a,
        b,
        rows,
        columns,
        part: *part,
        ahead,
    });
}

/// `sum += a·b`, over the columns of `sum`.
pub fn add_product<W: Lanes>(
    core: &mut Core,
    sum: PanelsMut<'_, W>,
    a: PanelsRef<'_, W>,
    b: PanelsRef<'_, W>,
) {
    assert!(a.columns == b.rows && sum.rows >= a.rows && sum.columns <= b.columns);
    core.arch.dispatch(Product { sum, a, b, ahead: &mut core.ahead });
}

/// Numbers in one vector.
pub(super) const fn lanes<W: Lanes, S: Simd>() -> usize {
    size_of::<W::Vector<S>>() / size_of::<W>()
}

/// Rows in a register tile; a divisor of `ROW_GROUP`.
const fn tile_rows<S: Simd>() -> usize {
    if S::REGISTER_COUNT >= 32 { ROW_GROUP } else { SHORT }
}

/// Offset in numbers of an entry of a panelled matrix.
#[inline(always)]
pub(super) fn offset<W: Lanes>(stride: usize, row: usize, column: usize) -> usize {
    (column / W::LINE * stride + row) * W::LINE + column % W::LINE
}

/// The tile Σₚ a(i, p)·b(p, j) over `depth`, for i from `row` and j from `column`, where a(i, p) is
/// read as entry (p, i) if `TRANSPOSED`.
///
/// # Safety
/// The tile and `depth` must lie within the padded extents of `a` and `b`. `row` must be a multiple
/// of the tile's height, `column` of the vector length, and the start of `depth` of a line.
#[inline(always)]
unsafe fn tile<
    S: Simd,
    W: Lanes,
    const ROWS: usize,
    const VECTORS: usize,
    const TRANSPOSED: bool,
>(
    simd: S,
    (a, row): (PanelsRef<'_, W>, usize),
    (b, column): (PanelsRef<'_, W>, usize),
    depth: Range<usize>,
    ahead: &mut Lookahead,
) -> [[W::Vector<S>; VECTORS]; ROWS] {
    let (a_start, b_start) = (a.lines.as_ptr().cast::<W>(), b.lines.as_ptr().cast::<W>());
    let mut sums = [[W::Vector::<S>::zeroed(); VECTORS]; ROWS];
    // From one term to the next in a line's worth of them, and from one row of the tile to the next.
    let (along, down) = if TRANSPOSED { (W::LINE, 1) } else { (1, W::LINE) };
    let mut first = depth.start;
    while first < depth.end {
        ahead.tick();
        let corner = match TRANSPOSED {
            true => offset::<W>(a.stride, first, row),
            false => offset::<W>(a.stride, row, first),
        };
        for p in 0..W::LINE.min(depth.end - first) {
            let mut across = [W::Vector::<S>::zeroed(); VECTORS];
            let load = |v: usize| {
                let at = offset::<W>(b.stride, first + p, column + v * lanes::<W, S>());
                // SAFETY: in bounds by the contract; a vector that starts on a multiple of its length
                // ends within the same line.
                unsafe { b_start.add(at).cast::<W::Vector<S>>().read_unaligned() }
            };
            for (v, vector) in across.iter_mut().enumerate() {
                *vector = load(v);
            }
            for (i, sums) in sums.iter_mut().enumerate() {
                // SAFETY: in bounds by the contract; the tile's height divides a line and a row group.
                let factor = W::splat(simd, unsafe { *a_start.add(corner + p * along + i * down) });
                for v in 0..VECTORS {
                    sums[v] = W::mul_add(simd, factor, across[v], sums[v]);
                }
                // A full tile would take all of 16 registers, and the compiler would spill a sum. The
                // fence makes it reread one vector from cache instead of holding it.
                if VECTORS == TILE_VECTORS && S::REGISTER_COUNT < 32 {
                    compiler_fence(Ordering::SeqCst);
                    across[VECTORS - 1] = load(VECTORS - 1);
                }
            }
        }
        first += W::LINE;
    }
    sums
}

/// Covers `$columns` of the next rows, up to `$end`, with the largest tiles that they fill, calling
/// `$self.tile::<S, ROWS, VECTORS>` on each.
macro_rules! across {
    ($self:ident.tile($simd:ident, $row:ident..$end:expr, $columns:expr $(, $rest:expr)?)) => {{
        let Range { mut start, end } = $columns;
        let is_tall = tile_rows::<S>() == ROW_GROUP && $end - $row > SHORT;
        while start < end {
            match (is_tall, (end - start).div_ceil(lanes::<W, S>())) {
                (true, 1) => $self.tile::<S, ROW_GROUP, 1>($simd, $row, start $(, $rest)?),
                (true, 2) => $self.tile::<S, ROW_GROUP, 2>($simd, $row, start $(, $rest)?),
                (true, _) => $self.tile::<S, ROW_GROUP, TILE_VECTORS>($simd, $row, start $(, $rest)?),
                (false, 1) => $self.tile::<S, SHORT, 1>($simd, $row, start $(, $rest)?),
                (false, 2) => $self.tile::<S, SHORT, 2>($simd, $row, start $(, $rest)?),
                (false, _) => $self.tile::<S, SHORT, TILE_VECTORS>($simd, $row, start $(, $rest)?),
            }
            start += TILE_VECTORS * lanes::<W, S>();
        }
    }};
}

/// `rows` × `columns` of aᵀb; `sum` starts at the first of those columns.
struct CrossStrip<'a, W: Lanes> {
    sum: &'a mut [[f64; 8]],
    stride: usize,
    a: PanelsRef<'a, W>,
    b: PanelsRef<'a, W>,
    rows: Range<usize>,
    columns: Range<usize>,
    part: Part,
    ahead: &'a mut Lookahead,
}

impl<W: Lanes> WithSimd for CrossStrip<'_, W> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for row in self.rows.clone().step_by(tile_rows::<S>()) {
            let diagonal =
                if self.part == Part::Lower { row + tile_rows::<S>() } else { usize::MAX };
            across!(self.tile(
                simd,
                row..self.rows.end,
                self.columns.start..self.columns.end.min(diagonal)
            ));
        }
    }
}

impl<W: Lanes> CrossStrip<'_, W> {
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
    ) {
        // SAFETY: `row` and each vector start on an aligned index below the widths of `a` and `b`,
        // which are padded to whole lines, and both have `a.rows` rows.
        let tile = unsafe {
            tile::<S, W, ROWS, VECTORS, true>(
                simd,
                (self.a, row),
                (self.b, column),
                0..self.a.rows,
                self.ahead,
            )
        };
        let corner = (row, column - self.columns.start);
        add_tile::<S, W, ROWS, VECTORS>(simd, (self.sum, self.stride), corner, &tile);
    }
}

/// Adds a register tile to panels of `f64`s, from a `row` and a `column` on.
#[inline(always)]
pub(super) fn add_tile<S: Simd, W: Lanes, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    (sum, stride): (&mut [[f64; 8]], usize),
    (row, column): (usize, usize),
    tile: &[[W::Vector<S>; VECTORS]; ROWS],
) {
    let run = lanes::<W, S>().min(f64::LINE);
    for piece in 0..VECTORS * lanes::<W, S>() / run {
        let j = column + piece * run;
        let lines = &mut sum[j / f64::LINE * stride + row..][..ROWS];
        for (line, terms) in lines.iter_mut().zip(tile) {
            let terms = &bytemuck::cast_slice::<_, W>(terms)[piece * run..][..run];
            add_to(simd, &mut line[j % f64::LINE..][..run], terms);
        }
    }
}

struct Product<'a, W: Lanes> {
    sum: PanelsMut<'a, W>,
    a: PanelsRef<'a, W>,
    b: PanelsRef<'a, W>,
    ahead: &'a mut Lookahead,
}

impl<W: Lanes> WithSimd for Product<'_, W> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let width = TILE_VECTORS * W::LINE;
        for first in (0..self.a.columns).step_by(DEPTH) {
            let depth = first..self.a.columns.min(first + DEPTH);
            for strip in (0..self.sum.columns).step_by(width) {
                for row in (0..self.a.rows).step_by(tile_rows::<S>()) {
                    across!(self.tile(
                        simd,
                        row..self.a.rows,
                        strip..self.sum.columns.min(strip + width),
                        depth.clone()
                    ));
                }
            }
        }
    }
}

impl<W: Lanes> Product<'_, W> {
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
        depth: Range<usize>,
    ) {
        // SAFETY: `row` is aligned and below the height of `a`, which is padded to whole groups;
        // each vector starts below the width of `b`; `depth` is within `a.columns == b.rows`.
        let tile = unsafe {
            tile::<S, W, ROWS, VECTORS, false>(
                simd,
                (self.a, row),
                (self.b, column),
                depth,
                self.ahead,
            )
        };
        let run = lanes::<W, S>();
        for v in 0..VECTORS {
            let j = column + v * run;
            let lines = &mut self.sum.lines[j / W::LINE * self.sum.stride + row..][..ROWS];
            for (line, terms) in lines.iter_mut().zip(&tile) {
                let terms = &bytemuck::cast_slice::<_, W>(terms)[v * run..][..run];
                add_to(simd, &mut line.as_mut()[j % W::LINE..][..run], terms);
            }
        }
    }
}

/// It is written in vectors, or the compiler would form its own across a tile's rows, with gathers.
#[inline(always)]
pub(super) fn add_to<S: Simd, Sum: Lanes, W: Lanes>(simd: S, sums: &mut [Sum], terms: &[W]) {
    let wide = Sum::line(|lane| Sum::from_f64(terms.get(lane).map_or(0.0, |&term| term.into())));
    let (one, wide) = (Sum::splat(simd, Sum::from_f64(1.0)), bytemuck::cast_slice(wide.as_ref()));
    for (sum, &term) in bytemuck::cast_slice_mut::<Sum, Sum::Vector<S>>(sums).iter_mut().zip(wide) {
        *sum = Sum::mul_add(simd, one, term, *sum);
    }
}
