//! A view of a matrix whose entries have to be decoded.

use std::fmt;
use std::ops::Range;

use faer::{MatMut, MatRef};

use super::{CodedLine, Decode, Elements, FOUR, Real, Source, Window};
use crate::precision::Precision;

/// A decoded tile starts at a multiple of this, so that no vector lies across two cache lines.
const LINE_BYTES: usize = 64;

/// A block of a matrix that implements [`Decode`], or of its transpose.
#[derive(Clone, Copy)]
pub struct Decoded<'a> {
    format: Format<'a>,
    /// The row of the stored matrix at which the block starts.
    top: usize,
    /// The column of the stored matrix at which the block starts.
    left: usize,
    /// The block's rows and columns, before any transposing.
    stored_shape: (usize, usize),
    transposed: bool,
}

/// [`Elements`] are held by value, so that a view of them needs nothing else to be kept alive.
#[derive(Clone, Copy)]
enum Format<'a> {
    Elements(Elements<'a>),
    Other(&'a dyn Decode),
}

impl<'a> Elements<'a> {
    /// The entries as rows of data. They are decoded only if they cannot be read as they lie.
    pub fn source(self) -> Source<'a> {
        let floats = self.floats::<f64>().or_else(|| self.floats::<f32>());
        floats.unwrap_or_else(|| Source::Decoded(Decoded::of_elements(self)))
    }
}

impl<'a> Decoded<'a> {
    pub(super) fn new(matrix: &'a dyn Decode) -> Self {
        Self::whole(Format::Other(matrix), matrix.shape())
    }

    pub(super) fn of_elements(matrix: Elements<'a>) -> Self {
        Self::whole(Format::Elements(matrix), matrix.shape())
    }

    fn whole(format: Format<'a>, stored_shape: (usize, usize)) -> Self {
        Self { format, top: 0, left: 0, stored_shape, transposed: false }
    }

    fn matrix(&self) -> &dyn Decode {
        match &self.format {
            Format::Elements(matrix) => matrix,
            Format::Other(matrix) => *matrix,
        }
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        let (rows, columns) = self.stored_shape;
        if self.transposed { (columns, rows) } else { (rows, columns) }
    }

    pub(crate) fn precision(&self) -> Precision {
        self.matrix().precision()
    }

    pub(crate) fn has_contiguous_rows(&self) -> bool {
        self.matrix().is_row_major() != self.transposed
    }

    pub(super) fn can_have_gaps(&self) -> bool {
        self.matrix().can_have_gaps()
    }

    /// Whether its element type is an integer.
    pub(crate) fn holds_integers(&self) -> bool {
        matches!(self.format, Format::Elements(_)) && !self.can_have_gaps()
    }

    pub(crate) fn transposed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    pub(crate) fn rows(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.shape().0);
        let (height, width) = self.stored_shape;
        if self.transposed {
            Self { left: self.left + rows.start, stored_shape: (height, rows.len()), ..self }
        } else {
            Self { top: self.top + rows.start, stored_shape: (rows.len(), width), ..self }
        }
    }

    pub(crate) fn get(&self, row: usize, column: usize) -> f64 {
        let (down, across) = if self.transposed { (column, row) } else { (row, column) };
        assert!(down < self.stored_shape.0 && across < self.stored_shape.1);
        match &self.format {
            Format::Elements(matrix) => matrix.get(self.top + down, self.left + across),
            Format::Other(matrix) => matrix.get(self.top + down, self.left + across),
        }
    }

    /// The stored line at this place in the block, if it has codes and the block starts on a whole byte of them.
    #[inline]
    pub(super) fn coded_line(&self, line: usize) -> Option<CodedLine<'a>> {
        let Format::Other(matrix) = self.format else { return None };
        let (first, skipped) =
            if matrix.is_row_major() { (self.top, self.left) } else { (self.left, self.top) };
        let CodedLine { bytes, values } = matrix.coded_line(first + line)?;
        skipped.is_multiple_of(FOUR).then(|| CodedLine { bytes: &bytes[skipped / FOUR..], values })
    }

    #[inline]
    pub(crate) fn coded_row(&self, row: usize) -> Option<CodedLine<'a>> {
        if self.has_contiguous_rows() { self.coded_line(row) } else { None }
    }

    /// The bytes that hold the block, with a row for each run of them, if the format says.
    pub(crate) fn bytes(&self) -> Option<MatRef<'_, u8>> {
        let (height, width) = self.stored_shape;
        let rows = self.top..self.top + height;
        self.matrix().bytes_under(Window { rows, columns: self.left..self.left + width })
    }

    /// Decodes the whole block into a `tile` of its shape.
    pub(super) fn copy_into<T: Real>(&self, tile: MatMut<'_, T>) {
        let tile = if self.transposed { tile.transpose_mut() } else { tile };
        self.matrix().decode(self.top, self.left, T::target(tile));
    }

    /// Decodes the whole block into `buffer`, in the order in which it is stored.
    pub(crate) fn decode<T: Real>(self, buffer: &mut Vec<T>) -> MatRef<'_, T> {
        let (rows, columns) = self.shape();
        let slack = LINE_BYTES / size_of::<T>();
        buffer.resize(buffer.len().max(rows * columns + slack), T::zeroed());
        let skipped = buffer.as_ptr().align_offset(LINE_BYTES).min(slack);
        let cells = &mut buffer[skipped..][..rows * columns];
        let mut tile = if self.has_contiguous_rows() {
            MatMut::from_row_major_slice_mut(cells, rows, columns)
        } else {
            MatMut::from_column_major_slice_mut(cells, rows, columns)
        };
        self.copy_into(tile.as_mut());
        faer::reborrow::IntoConst::into_const(tile)
    }
}

impl fmt::Debug for Decoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoded")
            .field("shape", &self.shape())
            .field("precision", &self.precision())
            .finish_non_exhaustive()
    }
}
