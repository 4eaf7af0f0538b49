//! Shifts and scales a block of rows on its way into cache.

use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use faer::MatRef;
use pulp::{Arch, Simd, WithSimd};

use super::expand::expand;
use super::lanes::Lanes;
use super::panels::PanelsMut;
use super::partial::{self, WIDEST};
use super::runs::Runs;
use crate::column_transform::ColumnTransform;
use crate::precision::Scalar;
use crate::source::{Decoded, Source};

/// Rows packed together, which memory can serve as that many sequential streams.
const STREAMS: usize = if cfg!(test) { 3 } else { 32 };

/// A [`ColumnTransform`], for packing in the working precision `W`.
pub struct Packer<'t, W> {
    transform: &'t ColumnTransform,
    /// Its shifts, scales and offsets in that precision, padded to whole lines. Two-bit codes need none.
    padded: OnceLock<[Vec<W>; 3]>,
    /// The transform's entries belong to the rows of the matrix being packed, not to its columns.
    by_row: bool,
}

impl<'t, W: Lanes> Packer<'t, W> {
    pub fn new(transform: &'t ColumnTransform, by_row: bool) -> Self {
        Self { transform, padded: OnceLock::new(), by_row }
    }

    fn padded(&self) -> [&[W]; 3] {
        let pad = |values: &Vec<f64>| {
            let mut padded: Vec<W> = values.iter().map(|&value| W::from_f64(value)).collect();
            padded.resize(values.len().next_multiple_of(W::LINE), W::zeroed());
            padded
        };
        let ColumnTransform { shift, scale, offset } = self.transform;
        self.padded.get_or_init(|| [shift, scale, offset].map(pad)).each_ref().map(Vec::as_slice)
    }

    fn job<'a, T>(
        &'a self,
        block: PanelsMut<'a, W>,
        rows: MatRef<'a, T>,
        first: usize,
    ) -> Pack<'a, T, W> {
        Pack { transform: self.padded(), by_row: self.by_row, block, rows, first }
    }

    /// `tile` as it lies, if its rows or its columns are contiguous. Its first entry is at `corner`.
    pub fn runs<'a>(
        &'a self,
        tile: MatRef<'a, W>,
        by_rows: bool,
        corner: (usize, usize),
    ) -> Runs<'a, W> {
        let first = if self.by_row { corner.0 } else { corner.1 };
        Runs {
            cells: if by_rows { tile } else { tile.transpose() },
            transform: self.padded().map(|part| &part[first..]),
            by_run: self.by_row == by_rows,
        }
    }

    /// Fills `block` from `source`, whose first entry is at `corner` in the whole matrix. Entries
    /// that have to be decoded pass through `buffer`.
    pub fn pack(
        &self,
        arch: Arch,
        block: PanelsMut<'_, W>,
        source: Source<'_>,
        corner: (usize, usize),
        buffer: &mut Vec<W>,
    ) {
        let first = if self.by_row { corner.0 } else { corner.1 };
        match source {
            Source::F32(rows) => arch.dispatch(self.job(block, rows, first)),
            Source::F64(rows) => arch.dispatch(self.job(block, rows, first)),
            Source::Decoded(rows)
                if self.by_row && block.rows > 0 && rows.coded_row(0).is_some() =>
            {
                arch.dispatch(PackCodes { transform: self.transform, block, rows, first })
            }
            Source::Decoded(encoded) => {
                arch.dispatch(self.job(block, encoded.decode(buffer), first))
            }
            Source::Sparse(sparse) => {
                let mut rows = faer::Mat::<f64>::zeros(block.columns, block.rows);
                for i in 0..block.rows {
                    for (j, value) in sparse.row(i) {
                        rows[(j, i)] = value;
                    }
                }
                arch.dispatch(self.job(block, rows.transpose(), first))
            }
        }
    }
}

/// Packs rows of two-bit codes, each of which has a transform of its own. That is applied to its four values alone.
struct PackCodes<'a, W: Lanes> {
    transform: &'a ColumnTransform,
    block: PanelsMut<'a, W>,
    rows: Decoded<'a>,
    /// The place in the transform of the first row.
    first: usize,
}

impl<W: Lanes> WithSimd for PackCodes<'_, W> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let ColumnTransform { shift, scale, offset } = self.transform;
        for (row, at) in (0..self.block.rows).zip(self.first..) {
            let line = self.rows.coded_row(row).expect("all rows have codes, or none");
            let mut values = [W::zeroed(); 4];
            for (transformed, value) in values.iter_mut().zip(line.values) {
                *transformed = W::from_f64((value - shift[at]) * scale[at] + offset[at]);
            }
            expand(simd, &mut self.block, row, line.bytes, values);
        }
    }
}

struct Pack<'a, T, W: Lanes> {
    /// The shifts, scales and offsets.
    transform: [&'a [W]; 3],
    by_row: bool,
    block: PanelsMut<'a, W>,
    rows: MatRef<'a, T>,
    /// The place in the transform of the first column, or row.
    first: usize,
}

impl<T: Scalar, W: Lanes> WithSimd for Pack<'_, T, W> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        assert_eq!(self.rows.shape(), (self.block.rows, self.block.columns));
        match self.rows.try_as_row_major() {
            Some(_) => self.by_rows(simd),
            None => self.by_columns(simd),
        }
    }
}

impl<T: Scalar, W: Lanes> Pack<'_, T, W> {
    /// Packs contiguous rows.
    #[inline(always)]
    fn by_rows<S: Simd>(&mut self, simd: S) {
        let source = self.rows;
        let (height, width) = source.shape();
        let whole = width / W::LINE;
        let filled = width % W::LINE;

        let numbers = |row: usize, panel: usize, count: usize| {
            let place = row as isize * source.row_stride() + (panel * W::LINE) as isize;
            // SAFETY: the row is in the matrix and contiguous, and has `count` columns from `panel` on.
            unsafe { std::slice::from_raw_parts(source.as_ptr().offset(place), count) }
        };
        for top in (0..height).step_by(STREAMS) {
            let rows = top..height.min(top + STREAMS);
            for panel in 0..whole {
                self.transform_lines(
                    simd,
                    rows.clone(),
                    panel,
                    W::LINE,
                    #[inline(always)]
                    |row, _| convert::<T, W>(numbers(row, panel, W::LINE)),
                );
            }
            if filled > 0 {
                self.transform_lines(
                    simd,
                    rows,
                    whole,
                    filled,
                    #[inline(always)]
                    |row, _| {
                        convert::<T, W>(&partial::load(simd, numbers(row, whole, filled), W::LINE))
                    },
                );
            }
        }
    }

    /// Packs a panel at a time. Contiguous columns are transposed in squares, a line each way.
    #[inline(always)]
    fn by_columns<S: Simd>(&mut self, simd: S) {
        let (height, width) = self.rows.shape();
        for panel in 0..width.div_ceil(W::LINE) {
            let source = self.rows;
            let filled = W::LINE.min(width - panel * W::LINE);
            // Lanes past the last column repeat it, and are then multiplied by zero.
            let column = |lane: usize| panel * W::LINE + lane.min(filled - 1);
            let lines = &mut self.block.lines[panel * self.block.stride..][..height];
            let transposed = if source.row_stride() == 1 { height - height % W::LINE } else { 0 };
            let mut starts = [source.as_ptr(); WIDEST];
            (0..W::LINE).for_each(|lane| starts[lane] = source.ptr_at(0, column(lane)));
            for (index, square) in lines[..transposed].chunks_exact_mut(W::LINE).enumerate() {
                transpose::<S, W>(
                    simd,
                    square,
                    #[inline(always)]
                    |lane| {
                        // SAFETY: the column is contiguous, and the square's rows are in it.
                        convert::<T, W>(unsafe {
                            std::slice::from_raw_parts(starts[lane].add(index * W::LINE), W::LINE)
                        })
                    },
                );
            }
            for (row, line) in lines.iter_mut().enumerate().skip(transposed) {
                let down = row as isize * source.row_stride();
                // SAFETY: the row is in the matrix, and each start is the top of one of its columns.
                let entry = |lane: usize| unsafe { *starts[lane].offset(down) };
                *line = W::line(|lane| W::from_f64(entry(lane).into()));
            }
            self.transform_lines(
                simd,
                0..height,
                panel,
                filled,
                #[inline(always)]
                |_, line| line,
            );
        }
    }

    /// Sets some `rows` of a panel, in which `filled` lanes hold data, to what the transform makes of
    /// `load`(row, the line as it is).
    #[inline(always)]
    fn transform_lines<S: Simd>(
        &mut self,
        simd: S,
        rows: Range<usize>,
        panel: usize,
        filled: usize,
        load: impl Fn(usize, W::Line) -> W::Line,
    ) {
        let [shift, scale, offset] = self.transform;
        let lines = self.block.lines[panel * self.block.stride..][rows.clone()]
            .iter_mut()
            .zip(rows.clone());
        if self.by_row {
            let keep = W::line(|lane| W::from_f64(f64::from(lane < filled)));
            let range = self.first + rows.start..self.first + rows.end;
            let transforms =
                shift[range.clone()].iter().zip(&scale[range.clone()]).zip(&offset[range]);
            for ((line, row), ((&shift, &scale), &offset)) in lines.zip(transforms) {
                let [scale, offset] = [
                    W::line(|lane| scale * keep.as_ref()[lane]),
                    W::line(|lane| offset * keep.as_ref()[lane]),
                ];
                *line = transformed::<S, W>(
                    simd,
                    load(row, *line),
                    [&W::line(|_| shift), &scale, &offset],
                );
            }
        } else {
            let of_panel =
                |all: &[W]| convert::<W, W>(&all[self.first + panel * W::LINE..][..W::LINE]);
            let (shift, scale, offset) = (of_panel(shift), of_panel(scale), of_panel(offset));
            for (line, row) in lines {
                *line = transformed::<S, W>(simd, load(row, *line), [&shift, &scale, &offset]);
            }
        }
    }
}

/// (`line` − shift)·scale + offset. It is written in vectors, or the compiler would form its own
/// across the rows, with gathers.
#[inline(always)]
fn transformed<S: Simd, W: Lanes>(simd: S, mut line: W::Line, transform: [&W::Line; 3]) -> W::Line {
    for (index, vector) in cast_slice_mut::<W, W::Vector<S>>(line.as_mut()).iter_mut().enumerate() {
        let part = |which: usize| cast_slice::<W, W::Vector<S>>(transform[which].as_ref())[index];
        *vector = W::mul_add(simd, W::minus(simd, *vector, part(0)), part(1), part(2));
    }
    line
}

/// The first line's worth of `numbers`.
#[inline(always)]
fn convert<T: Scalar, W: Lanes>(numbers: &[T]) -> W::Line {
    W::line(|lane| W::from_f64(numbers[lane].into()))
}

/// Fills `square` with the transpose of the lines `load`(0), `load`(1), … A perfect shuffle of a
/// square's entries, done log₂(side) times, transposes it.
#[inline(always)]
fn transpose<S: Simd, W: Lanes>(simd: S, square: &mut [W::Line], load: impl Fn(usize) -> W::Line) {
    let mut lines = square_of::<W>(load);
    lines = shuffle::<S, W>(simd, shuffle::<S, W>(simd, shuffle::<S, W>(simd, lines)));
    if W::LINE == WIDEST {
        lines = shuffle::<S, W>(simd, lines);
    }
    square.copy_from_slice(&lines[..W::LINE]);
}

#[inline(always)]
fn shuffle<S: Simd, W: Lanes>(simd: S, lines: [W::Line; WIDEST]) -> [W::Line; WIDEST] {
    let half = W::LINE / 2;
    square_of::<W>(
        #[inline(always)]
        |index| {
            let mut line = W::line(|lane| {
                lines[index / 2 + lane % 2 * half].as_ref()[index % 2 * half + lane / 2]
            });
            // This changes nothing but the sign of a zero. It makes the compiler finish the shuffle in
            // vectors, and not merge it with the next.
            for vector in cast_slice_mut::<W, W::Vector<S>>(line.as_mut()) {
                *vector = W::minus(simd, *vector, W::splat(simd, W::from_f64(-0.0)));
            }
            line
        },
    )
}

/// The lines of a square, written out so that they can stay in registers.
#[inline(always)]
fn square_of<W: Lanes>(line: impl Fn(usize) -> W::Line) -> [W::Line; WIDEST] {
    macro_rules! lines {
        ($($index:literal)*) => { [$(if $index < W::LINE { line($index) } else { Zeroable::zeroed() }),*] };
    }
    lines!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}
