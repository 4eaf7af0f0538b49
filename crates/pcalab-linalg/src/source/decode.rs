//! Matrices whose entries are stored in some other form than the arithmetic uses.

use std::ops::Range;

use faer::{MatMut, MatRef};

use super::{CodedLine, Target};
use crate::precision::Precision;

/// A dense matrix in a storage format of its own, such as [`TwoBits`](super::TwoBits).
///
/// The passes decode one small tile at a time, so the matrix is never copied whole. Implementing this
/// is all that a new format takes, and [`Source::decoded`](super::Source::decoded) then reads it.
pub trait Decode: Sync {
    /// Rows and columns.
    fn shape(&self) -> (usize, usize);

    /// The precision that the entries count as, which must hold each of them exactly. With
    /// [`Precision::F32`], the arithmetic may be in single precision.
    fn precision(&self) -> Precision;

    /// Fills `tile` with the entries from row `top` and column `left` on. The tile lies inside the
    /// matrix. A missing value is written as NaN.
    fn decode(&self, top: usize, left: usize, tile: Target<'_>);

    /// One entry. By default it is decoded as a tile.
    fn get(&self, row: usize, column: usize) -> f64 {
        let mut entry = [0.0];
        self.decode(row, column, Target::F64(MatMut::from_row_major_slice_mut(&mut entry, 1, 1)));
        entry[0]
    }

    /// Whether it is stored row after row, and not column after column. Tiles are cut and laid out
    /// to match, so this affects only the speed.
    fn is_row_major(&self) -> bool {
        true
    }

    /// Whether the format has a code for a missing value or an infinity. If not, no pass is spent
    /// looking for one.
    fn can_have_gaps(&self) -> bool {
        true
    }

    /// A row, or a column if it is stored by those, as two-bit codes. A format has such a form for
    /// all of its lines or for none. The passes then need not decode it, so this affects only the speed.
    fn coded_line(&self, line: usize) -> Option<CodedLine<'_>> {
        let _ = line;
        None
    }

    /// The bytes that hold a `window`, with a row for each run of them. They are fetched from memory
    /// ahead of their use, so this affects only the speed.
    fn bytes_under(&self, window: Window) -> Option<MatRef<'_, u8>> {
        let _ = window;
        None
    }
}

/// A rectangle of a matrix's entries.
#[derive(Clone, Debug)]
pub struct Window {
    /// Its rows.
    pub rows: Range<usize>,
    /// Its columns.
    pub columns: Range<usize>,
}
