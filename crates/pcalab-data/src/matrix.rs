//! Numbers that are owned or mapped, dense or sparse.

use std::sync::Arc;

use memmap2::Mmap;
use pcalab::{Alleles, MatRef, Precision, Source, Sparse};

use crate::calls::Calls;
use crate::error::Step;
use crate::layout::Layout;

#[derive(Debug)]
pub enum Storage {
    F32(Vec<f32>),
    F64(Vec<f64>),
    /// A file's array, which begins at the byte `start`.
    Mapped {
        map: Mmap,
        start: usize,
        layout: Layout,
    },
    /// Some rows of a file's array, in a buffer that the next rows will use again.
    Slab {
        words: Arc<Vec<u64>>,
        layout: Layout,
    },
    Sparse(Sparse),
    Calls(Box<Calls>),
}

#[derive(Debug)]
pub struct Matrix {
    storage: Storage,
    shape: (usize, usize),
}

impl Matrix {
    /// All of `storage`, whose own floats go row after row.
    pub fn new(storage: Storage, shape: (usize, usize)) -> Self {
        Self { storage, shape }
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
            Storage::Mapped { .. } => 0,
            Storage::Calls(calls) => calls.bytes(),
            Storage::Slab { layout, .. } => layout.bytes(),
            Storage::Sparse(matrix) => {
                let (rows, columns) = self.shape;
                let entries = matrix.view().density() * rows as f64 * columns as f64;
                Sparse::bytes(self.shape, entries, self.source().precision()) as usize
            }
        }
    }

    pub fn source(&self) -> Source<'_> {
        let (rows, columns) = self.shape;
        match &self.storage {
            Storage::F32(values) => MatRef::from_row_major_slice(values, rows, columns).into(),
            Storage::F64(values) => MatRef::from_row_major_slice(values, rows, columns).into(),
            Storage::Mapped { map, start, layout } => layout.analysed_in(&map[*start..]),
            Storage::Slab { words, layout } => layout.analysed_in(bytemuck::cast_slice(words)),
            Storage::Sparse(matrix) => Source::Sparse(matrix.view()),
            Storage::Calls(calls) => Source::decoded(&**calls),
        }
    }

    /// Those of its columns, if it holds genotypes.
    pub fn alleles(&self) -> Option<&Alleles> {
        if let Storage::Calls(calls) = &self.storage { Some(&calls.alleles) } else { None }
    }
}
