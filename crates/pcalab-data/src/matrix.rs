//! Numbers that are owned or mapped, dense or sparse.

use std::ops::Range;

use memmap2::Mmap;
use pcalab::{MatRef, Precision, Real, Source, Sparse};

use crate::error::Step;

#[derive(Debug)]
pub enum Storage {
    F32(Vec<f32>),
    F64(Vec<f64>),
    /// An aligned range of native numbers.
    Mapped(Mmap, Range<usize>, Precision),
    Sparse(Sparse),
}

#[derive(Debug)]
pub struct Matrix {
    storage: Storage,
    /// The shape of all that is stored.
    shape: (usize, usize),
    pub column_major: bool,
    /// The columns that it gives of a dense matrix. A mapped file may also hold one of weights.
    pub shown_columns: Range<usize>,
}

impl Matrix {
    /// All of `storage`, which if it is dense goes row after row.
    pub fn new(storage: Storage, shape: (usize, usize)) -> Self {
        Self { storage, shape, column_major: false, shown_columns: 0..shape.1 }
    }

    /// `values`, which are rows of `width`, in `precision`.
    pub fn of_rows(mut values: Vec<f64>, width: usize, precision: Precision) -> Step<Self> {
        values.shrink_to_fit();
        let shape = (values.len() / width, width);
        let storage = match precision {
            Precision::F64 => Storage::F64(values),
            Precision::F32 => {
                let finite = values.iter().filter(|value| value.is_finite());
                let largest = finite.fold(0.0, |largest: f64, value| largest.max(value.abs()));
                if largest > 0.0 && !(largest as f32).is_normal() {
                    return Err(format!(
                        "its largest value, {largest:e}, is outside the range of f32; use f64"
                    )
                    .into());
                }
                Storage::F32(values.iter().map(|&value| value as f32).collect())
            }
        };
        Ok(Self::new(storage, shape))
    }

    /// The memory that it owns.
    pub fn bytes(&self) -> usize {
        match &self.storage {
            Storage::F32(values) => size_of_val(&values[..]),
            Storage::F64(values) => size_of_val(&values[..]),
            Storage::Mapped(..) => 0,
            Storage::Sparse(matrix) => {
                let (rows, columns) = self.shape;
                let entries = matrix.view().density() * rows as f64 * columns as f64;
                Sparse::bytes(self.shape, entries, self.source().precision()) as usize
            }
        }
    }

    pub fn source(&self) -> Source<'_> {
        match &self.storage {
            Storage::F32(values) => self.view(values),
            Storage::F64(values) => self.view(values),
            Storage::Mapped(map, range, Precision::F32) => {
                self.view::<f32>(bytemuck::cast_slice(&map[range.clone()]))
            }
            Storage::Mapped(map, range, Precision::F64) => {
                self.view::<f64>(bytemuck::cast_slice(&map[range.clone()]))
            }
            Storage::Sparse(matrix) => Source::Sparse(matrix.view()),
        }
    }

    fn view<'a, T: Real>(&self, values: &'a [T]) -> Source<'a> {
        let (rows, columns) = self.shape;
        let all = if self.column_major {
            MatRef::from_column_major_slice(values, rows, columns)
        } else {
            MatRef::from_row_major_slice(values, rows, columns)
        };
        T::source(all.subcols(self.shown_columns.start, self.shown_columns.len()))
    }
}
