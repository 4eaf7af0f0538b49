//! A view of a matrix in which nothing is missing.

use std::borrow::Cow;

use faer::MatMut;

use super::{CodedLine, Decode, Decoded, Real, Source, Target, Window};
use crate::precision::Precision;
use crate::simd::vectorized;

/// Dense entries, of which each NaN is read as a given value for its column. Nothing is copied.
///
/// It counts as `f64`, which holds those values exactly.
pub struct Filled<'a> {
    entries: Decoded<'a>,
    values: Cow<'a, [f64]>,
    is_row_major: bool,
}

impl<'a> Filled<'a> {
    /// # Panics
    /// If `rows` are sparse, or there is not one of `values` for each column.
    pub fn new(rows: Source<'a>, values: impl Into<Cow<'a, [f64]>>) -> Self {
        let entries = rows.dense().expect("sparse rows have no missing values");
        let values = values.into();
        assert_eq!(values.len(), entries.shape().1);
        Self { entries, values, is_row_major: entries.has_contiguous_rows() }
    }

    fn block(&self, Window { rows, columns }: Window) -> Decoded<'a> {
        self.entries.rows(rows).transposed().rows(columns).transposed()
    }

    fn write<T: Real>(&self, top: usize, left: usize, mut tile: MatMut<'_, T>) {
        let columns = left..left + tile.ncols();
        let values = &self.values[columns.clone()];
        self.block(Window { rows: top..top + tile.nrows(), columns }).copy_into(tile.as_mut());
        vectorized(
            #[inline(always)]
            || {
                if tile.row_stride() == 1 {
                    for (column, &value) in tile.col_iter_mut().zip(values) {
                        let column = column.try_as_col_major_mut().expect("its stride is 1");
                        for cell in column.as_slice_mut() {
                            *cell = unless_missing(*cell, value);
                        }
                    }
                } else {
                    for row in tile.row_iter_mut() {
                        for (cell, &value) in row.iter_mut().zip(values) {
                            *cell = unless_missing(*cell, value);
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn unless_missing<T: Real>(cell: T, value: f64) -> T {
    if cell.into().is_nan() { T::from_f64(value) } else { cell }
}

impl Decode for Filled<'_> {
    fn shape(&self) -> (usize, usize) {
        self.entries.shape()
    }

    fn precision(&self) -> Precision {
        Precision::F64
    }

    fn decode(&self, top: usize, left: usize, tile: Target<'_>) {
        match tile {
            Target::F32(tile) => self.write(top, left, tile),
            Target::F64(tile) => self.write(top, left, tile),
        }
    }

    fn get(&self, row: usize, column: usize) -> f64 {
        unless_missing(self.entries.get(row, column), self.values[column])
    }

    fn is_row_major(&self) -> bool {
        self.is_row_major
    }

    fn coded_line(&self, column: usize) -> Option<CodedLine<'_>> {
        // In a row, the code for a missing value would stand for another number in each column.
        if self.is_row_major {
            return None;
        }
        let CodedLine { bytes, values } = self.entries.coded_line(column)?;
        Some(CodedLine {
            bytes,
            values: values.map(|value| unless_missing(value, self.values[column])),
        })
    }
}
