//! A matrix that owns its entries.

use faer::Mat;

use super::Source;
use crate::fill::fill;
use crate::precision::Precision;
use crate::sparse::Sparse;

/// A matrix that owns its entries, and can lend them as a [`Source`].
#[derive(Clone, Debug)]
pub enum Stored {
    /// Single precision.
    F32(Mat<f32>),
    /// Double precision.
    F64(Mat<f64>),
    /// Mostly zeros.
    Sparse(Sparse),
}

impl Stored {
    /// The matrix of `entry`(row, column), rounded to `precision`.
    pub fn from_fn(
        precision: Precision,
        (rows, columns): (usize, usize),
        entry: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Self {
        match precision {
            Precision::F32 => Self::F32(fill(rows, columns, entry)),
            Precision::F64 => Self::F64(fill(rows, columns, entry)),
        }
    }

    /// `matrix`, rounded to `precision`.
    pub fn rounded(matrix: Mat<f64>, precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::from_fn(precision, matrix.shape(), |i, j| matrix[(i, j)]),
            Precision::F64 => Self::F64(matrix),
        }
    }

    /// A view of it.
    pub fn source(&self) -> Source<'_> {
        match self {
            Self::F32(matrix) => Source::F32(matrix.as_ref()),
            Self::F64(matrix) => Source::F64(matrix.as_ref()),
            Self::Sparse(matrix) => Source::Sparse(matrix.view()),
        }
    }
}
