//! Matrices to read and to write, whatever their element type.

mod coded_line;
mod decode;
mod decoded;
mod element;
mod element_type;
mod elements;
mod filled;
mod scan;
mod stored;
#[cfg(test)]
mod tests;
mod two_bits;

use std::ops::Range;

use faer::{MatMut, MatRef};

pub use self::coded_line::CodedLine;
pub(crate) use self::coded_line::FOUR;
pub use self::decode::{Decode, Window};
pub use self::decoded::Decoded;
pub use self::element::Element;
pub use self::element_type::ElementType;
pub use self::elements::Elements;
pub use self::filled::Filled;
pub use self::stored::Stored;
pub use self::two_bits::{Codes, TwoBits};
use crate::precision::{Precision, Scalar};
use crate::sparse::{Sparse, SparseRef};

/// Borrowed rows of data. They may be sparse, or dense with any element type and any strides.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// Single precision.
    F32(MatRef<'a, f32>),
    /// Double precision.
    F64(MatRef<'a, f64>),
    /// Mostly zeros.
    Sparse(SparseRef<'a>),
    /// Any other element type, decoded a tile at a time.
    Decoded(Decoded<'a>),
}

impl<'a, T: Element> From<MatRef<'a, T>> for Source<'a> {
    fn from(matrix: MatRef<'a, T>) -> Self {
        T::view(matrix)
    }
}

impl<'a> Source<'a> {
    /// A view of all of a `matrix` that has a storage format of its own.
    pub fn decoded(matrix: &'a dyn Decode) -> Self {
        Self::Decoded(Decoded::new(matrix))
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::F32(matrix) => matrix.shape(),
            Self::F64(matrix) => matrix.shape(),
            Self::Sparse(matrix) => matrix.shape(),
            Self::Decoded(matrix) => matrix.shape(),
        }
    }

    /// The precision that the entries count as, whatever type holds them.
    pub fn precision(&self) -> Precision {
        match self {
            Self::F32(_) => Precision::F32,
            Self::F64(_) => Precision::F64,
            Self::Sparse(matrix) => matrix.precision(),
            Self::Decoded(matrix) => matrix.precision(),
        }
    }

    /// The share of the entries that are stored, if they are not all.
    pub fn density(&self) -> Option<f64> {
        if let Self::Sparse(matrix) = self { Some(matrix.density()) } else { None }
    }

    /// Whether the entries of a row lie side by side in memory.
    pub fn has_contiguous_rows(&self) -> bool {
        match self {
            Self::F32(matrix) => matrix.col_stride() == 1,
            Self::F64(matrix) => matrix.col_stride() == 1,
            Self::Sparse(_) => true,
            Self::Decoded(matrix) => matrix.has_contiguous_rows(),
        }
    }

    /// A `row` as two-bit codes, if that is how it is stored.
    #[inline]
    pub fn coded_row(&self, row: usize) -> Option<CodedLine<'_>> {
        if let Self::Decoded(matrix) = self { matrix.coded_row(row) } else { None }
    }

    /// One entry.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::F32(matrix) => matrix[(row, column)].into(),
            Self::F64(matrix) => matrix[(row, column)],
            Self::Sparse(matrix) => matrix.get(row, column),
            Self::Decoded(matrix) => matrix.get(row, column),
        }
    }

    /// Whether every entry of a `row` is NaN.
    pub fn is_empty_row(&self, row: usize) -> bool {
        (0..self.shape().1).all(|column| self.get(row, column).is_nan())
    }

    /// A block of consecutive rows.
    pub fn rows(self, rows: Range<usize>) -> Self {
        match self {
            Self::F32(matrix) => Self::F32(matrix.get(rows, ..)),
            Self::F64(matrix) => Self::F64(matrix.get(rows, ..)),
            Self::Sparse(matrix) => Self::Sparse(matrix.rows(rows)),
            Self::Decoded(matrix) => Self::Decoded(matrix.rows(rows)),
        }
    }

    /// A block of consecutive columns.
    pub fn columns(self, columns: Range<usize>) -> Self {
        self.transposed().rows(columns).transposed()
    }

    /// A copy of these `rows`, which is sparse if they are.
    pub fn pick(self, rows: &[usize]) -> Stored {
        let shape = (rows.len(), self.shape().1);
        let precision = self.precision();
        let Self::Sparse(matrix) = self else {
            return Stored::from_fn(precision, shape, |i, j| self.get(rows[i], j));
        };
        let entries =
            (0..rows.len()).flat_map(|i| matrix.row(rows[i]).map(move |(j, value)| (i, j, value)));
        Stored::Sparse(
            Sparse::from_entries(shape, entries, precision).expect("the entries were checked"),
        )
    }

    /// The same entries with rows and columns exchanged.
    pub fn transposed(self) -> Self {
        match self {
            Self::F32(matrix) => Self::F32(matrix.transpose()),
            Self::F64(matrix) => Self::F64(matrix.transpose()),
            Self::Sparse(matrix) => Self::Sparse(matrix.transposed()),
            Self::Decoded(matrix) => Self::Decoded(matrix.transposed()),
        }
    }
}

/// A matrix to be written, in either precision.
#[derive(Debug)]
pub enum Target<'a> {
    /// Single precision.
    F32(MatMut<'a, f32>),
    /// Double precision.
    F64(MatMut<'a, f64>),
}

/// `f32` or `f64`, as the element type of a [`Source`] or a [`Target`].
pub trait Real: Scalar {
    /// Erases the element type of a matrix to be read.
    fn source(matrix: MatRef<'_, Self>) -> Source<'_>;
    /// Erases the element type of a matrix to be written.
    fn target(matrix: MatMut<'_, Self>) -> Target<'_>;
}

impl Real for f32 {
    fn source(matrix: MatRef<'_, Self>) -> Source<'_> {
        Source::F32(matrix)
    }

    fn target(matrix: MatMut<'_, Self>) -> Target<'_> {
        Target::F32(matrix)
    }
}

impl Real for f64 {
    fn source(matrix: MatRef<'_, Self>) -> Source<'_> {
        Source::F64(matrix)
    }

    fn target(matrix: MatMut<'_, Self>) -> Target<'_> {
        Target::F64(matrix)
    }
}
