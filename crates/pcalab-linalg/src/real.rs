//! The two precisions, as types and as values.

use std::fmt::{self, Debug, Display, LowerExp};
use std::ops::{Add, Mul, Range, Sub};

use bytemuck::Pod;
use faer::{Mat, MatMut, MatRef};
use pulp::Simd;
use serde::{Deserialize, Serialize};

use crate::decode::{Decode, Decoded};
use crate::dense::fill;
use crate::{Sparse, SparseRef};

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// Single precision.
    F32,
    /// Double precision.
    F64,
}

impl Precision {
    /// ε, the distance from 1 to the next number.
    pub fn epsilon(self) -> f64 {
        match self {
            Self::F32 => f32::EPSILON.into(),
            Self::F64 => f64::EPSILON,
        }
    }

    /// Bytes in one number.
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The nearest number in this format.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::F32 => (value as f32).into(),
            Self::F64 => value,
        }
    }
}

impl Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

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

impl<'a> Source<'a> {
    /// A view of all of a `matrix` whose entries have to be decoded.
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

    /// The format of the entries.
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
    pub(crate) fn has_contiguous_rows(&self) -> bool {
        match self {
            Self::F32(matrix) => matrix.col_stride() == 1,
            Self::F64(matrix) => matrix.col_stride() == 1,
            Self::Sparse(_) => true,
            Self::Decoded(matrix) => matrix.has_contiguous_rows(),
        }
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

    /// Whether any entry is NaN.
    pub fn has_gaps(&self) -> bool {
        // faer reads down columns, so a matrix that is stored by rows is transposed first.
        match self {
            Self::F32(matrix) if matrix.col_stride() == 1 => matrix.transpose().has_nan(),
            Self::F64(matrix) if matrix.col_stride() == 1 => matrix.transpose().has_nan(),
            Self::F32(matrix) => matrix.has_nan(),
            Self::F64(matrix) => matrix.has_nan(),
            Self::Sparse(_) => false,
            Self::Decoded(matrix) => matrix.has_gaps(),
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

    /// A copy of these `rows`, which is sparse if they are.
    pub fn pick(self, rows: &[usize]) -> Stored {
        let (shape, precision) = ((rows.len(), self.shape().1), self.precision());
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

/// A matrix of its own, as a [`Source`] may be.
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

/// `f32` or `f64`.
pub trait Real:
    Pod
    + Send
    + Sync
    + Debug
    + Display
    + LowerExp
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Into<f64>
{
    /// This type, as a value.
    const PRECISION: Precision;
    /// Rounds to this type.
    fn from_f64(value: f64) -> Self;
    /// Erases the element type of a matrix.
    fn source(matrix: MatRef<'_, Self>) -> Source<'_>;
    /// The same, for a matrix to be written.
    fn target(matrix: MatMut<'_, Self>) -> Target<'_>;
}

/// What the kernels need of a number type.
pub(crate) trait Lanes: Real {
    /// Numbers in a 64-byte cache line.
    const LINE: usize = 64 / size_of::<Self>();
    type Line: Pod + Send + Sync + AsRef<[Self]> + AsMut<[Self]>;
    type Vector<S: Simd>: Pod;

    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn minus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// The sum of the lanes.
    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;
    /// The entries of `source`, if they are dense and of this type.
    fn cells(source: Source<'_>) -> Option<MatRef<'_, Self>>;
    /// a·b + c.
    fn mul_add<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;

    #[inline(always)]
    fn line(mut lane: impl FnMut(usize) -> Self) -> Self::Line {
        let mut line: Self::Line = bytemuck::Zeroable::zeroed();
        for index in 0..Self::LINE {
            line.as_mut()[index] = lane(index);
        }
        line
    }
}

macro_rules! real {
    ($type:ty, $variant:ident, $vector:ident, $splat:ident, $sub:ident, $mul_add:ident, $total:ident) => {
        impl Real for $type {
            const PRECISION: Precision = Precision::$variant;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            fn source(matrix: MatRef<'_, Self>) -> Source<'_> {
                Source::$variant(matrix)
            }

            fn target(matrix: MatMut<'_, Self>) -> Target<'_> {
                Target::$variant(matrix)
            }
        }

        impl Lanes for $type {
            type Line = [Self; Self::LINE];
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn minus<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$sub(a, b)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$vector) -> Self {
                simd.$total(vector)
            }

            fn cells(source: Source<'_>) -> Option<MatRef<'_, Self>> {
                if let Source::$variant(cells) = source { Some(cells) } else { None }
            }

            #[inline(always)]
            fn mul_add<S: Simd>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                c: S::$vector,
            ) -> S::$vector {
                simd.$mul_add(a, b, c)
            }
        }
    };
}

real!(f32, F32, f32s, splat_f32s, sub_f32s, mul_add_e_f32s, reduce_sum_f32s);
real!(f64, F64, f64s, splat_f64s, sub_f64s, mul_add_e_f64s, reduce_sum_f64s);
