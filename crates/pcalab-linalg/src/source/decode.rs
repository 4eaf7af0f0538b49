//! Matrices whose entries are stored in some other type than the arithmetic uses.

use std::fmt;
use std::ops::Range;

use faer::{MatMut, MatRef};

use super::{Real, Target};
use crate::precision::Precision;

/// A dense matrix in any storage format, such as bytes, half precision or two bits an entry.
///
/// The passes decode one small tile at a time, so the matrix is never copied whole. Implementing this
/// is all that a new element type takes, and [`Source::decoded`](super::Source::decoded) then reads it. It is implemented for
/// views of `u8` in any memory order.
///
/// ```
/// use pcalab_linalg::{MatRef, Source};
///
/// let pixels = MatRef::from_row_major_slice(&[0u8, 128, 255, 1, 2, 3], 2, 3);
/// assert_eq!(Source::decoded(&pixels).get(0, 2), 255.0);
/// ```
pub trait Decode: Sync {
    /// Rows and columns.
    fn shape(&self) -> (usize, usize);

    /// The precision that the entries count as, which must hold each of them exactly. With
    /// [`Precision::F32`], the arithmetic may be in single precision.
    fn precision(&self) -> Precision;

    /// Fills `tile` with the entries from row `top` and column `left` on. The tile lies inside the
    /// matrix. A missing value is written as NaN.
    fn decode(&self, top: usize, left: usize, tile: Target<'_>);

    /// Whether it is stored row after row, and not column after column. Tiles are cut and laid out
    /// to match, so this affects only the speed.
    fn is_row_major(&self) -> bool {
        true
    }

    /// Whether the format has a code for a missing value. If not, no pass is spent looking for one.
    fn can_have_gaps(&self) -> bool {
        true
    }
}

impl Decode for MatRef<'_, u8> {
    fn shape(&self) -> (usize, usize) {
        (self.nrows(), self.ncols())
    }

    fn precision(&self) -> Precision {
        Precision::F32
    }

    fn decode(&self, top: usize, left: usize, tile: Target<'_>) {
        let bytes = self.get(top.., left..);
        match tile {
            Target::F32(tile) => widen(bytes, tile),
            Target::F64(tile) => widen(bytes, tile),
        }
    }

    fn is_row_major(&self) -> bool {
        self.col_stride() == 1
    }

    fn can_have_gaps(&self) -> bool {
        false
    }
}

/// Fills `tile` from the top left corner of `bytes`.
fn widen<T: Copy + From<u8>>(bytes: MatRef<'_, u8>, tile: MatMut<'_, T>) {
    let bytes = bytes.submatrix(0, 0, tile.nrows(), tile.ncols());
    faer::zip!(tile, bytes).for_each(|faer::unzip!(entry, byte)| *entry = T::from(*byte));
}

/// A block of a matrix that implements [`Decode`], or of its transpose.
#[derive(Clone, Copy)]
pub struct Decoded<'a> {
    matrix: &'a dyn Decode,
    /// The row of the stored matrix at which the block starts.
    top: usize,
    /// The column of the stored matrix at which the block starts.
    left: usize,
    /// The block's rows and columns, before any transposing.
    stored_shape: (usize, usize),
    transposed: bool,
}

impl<'a> Decoded<'a> {
    pub(crate) fn new(matrix: &'a dyn Decode) -> Self {
        Self { matrix, top: 0, left: 0, stored_shape: matrix.shape(), transposed: false }
    }

    pub(crate) fn shape(self) -> (usize, usize) {
        let (rows, columns) = self.stored_shape;
        if self.transposed { (columns, rows) } else { (rows, columns) }
    }

    pub(crate) fn precision(self) -> Precision {
        self.matrix.precision()
    }

    pub(crate) fn has_contiguous_rows(self) -> bool {
        self.matrix.is_row_major() != self.transposed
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

    pub(crate) fn get(self, row: usize, column: usize) -> f64 {
        let cell = self.rows(row..row + 1).transposed().rows(column..column + 1);
        let mut entry = [0.0];
        let tile = MatMut::from_row_major_slice_mut(&mut entry, 1, 1);
        self.matrix.decode(cell.top, cell.left, Target::F64(tile));
        entry[0]
    }

    pub(crate) fn has_gaps(self) -> bool {
        if !self.matrix.can_have_gaps() {
            return false;
        }
        let by_rows = if self.has_contiguous_rows() { self } else { self.transposed() };
        let mut buffer = Vec::<f64>::new();
        (0..by_rows.shape().0).any(|row| {
            by_rows.rows(row..row + 1).decode(&mut buffer);
            buffer.iter().any(|entry| entry.is_nan())
        })
    }

    /// Decodes the whole block into `buffer`, in the order in which it is stored.
    pub(crate) fn decode<T: Real>(self, buffer: &mut Vec<T>) -> MatRef<'_, T> {
        let (rows, columns) = self.stored_shape;
        buffer.resize(rows * columns, T::zeroed());
        let mut tile = if self.matrix.is_row_major() {
            MatMut::from_row_major_slice_mut(buffer, rows, columns)
        } else {
            MatMut::from_column_major_slice_mut(buffer, rows, columns)
        };
        self.matrix.decode(self.top, self.left, T::target(tile.as_mut()));
        let tile = faer::reborrow::IntoConst::into_const(tile);
        if self.transposed { tile.transpose() } else { tile }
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
