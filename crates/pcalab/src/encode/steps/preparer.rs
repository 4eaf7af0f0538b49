//! The steps as a model keeps them, and the copy of some rows that they make.

use std::ops::Range;

use pcalab_linalg::{large_zeros, vectorized, zeros};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::RowSteps;
use super::logarithm::ln_1p;
use super::rows::{Domain, LEFT_OUT, Row, ranges};
use crate::rows::check_width;
use crate::{Mat, Precision, Real, Result, Source, Sparse, SparseRef, Stored};

/// The entries that a thread prepares in one task.
const TASK_ENTRIES: usize = 1 << 16;
/// The dense rows in one task, which fill whole cache lines of each column.
const TASK_ROWS: usize = 64;

/// Some steps, with the columns that a fit chose for them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Preparer {
    #[serde(flatten)]
    pub steps: RowSteps,
    /// The columns of the rows that it takes.
    pub n_inputs: usize,
    /// The names of those, if they were given.
    pub input_names: Option<Vec<String>>,
    /// The columns that it keeps, in ascending order, unless it keeps them all.
    pub chosen: Option<Vec<usize>>,
}

impl Preparer {
    /// The columns of the rows that it gives.
    pub fn width(&self) -> usize {
        self.steps.width(self.n_inputs)
    }

    /// The input column that became this `column`.
    pub fn origin(&self, column: usize) -> usize {
        self.chosen.as_ref().map_or(column, |chosen| chosen[column])
    }

    /// Whether its parts agree with each other, and with a model of so many `columns`.
    pub fn fits(&self, columns: usize) -> bool {
        let is_choice_sound = match &self.chosen {
            None => columns == self.n_inputs,
            Some(chosen) => {
                chosen.len() == columns
                    && chosen.is_sorted_by(|a, b| a < b)
                    && chosen.last().is_some_and(|&last| last < self.n_inputs)
            }
        };
        is_choice_sound
            && self.width() == columns
            && self.steps.check().is_ok()
            && self.input_names.as_ref().is_none_or(|names| names.len() == self.n_inputs)
    }

    /// A copy of `rows` after the steps, in their precision. It is sparse if they are. A NaN stays as
    /// it is if the caller `takes_gaps`, and is otherwise an error.
    pub fn apply(&self, rows: Source<'_>, takes_gaps: bool) -> Result<Stored> {
        check_width(rows, self.n_inputs, "for this model")?;
        let work = Work {
            rows,
            steps: self.steps,
            domain: Domain::of(self.steps, takes_gaps),
            places: self.places(),
            shape: (rows.shape().0, self.width()),
        };
        Ok(match (rows, rows.precision()) {
            (Source::Sparse(matrix), Precision::F32) => Stored::Sparse(work.sparse::<f32>(matrix)?),
            (Source::Sparse(matrix), Precision::F64) => Stored::Sparse(work.sparse::<f64>(matrix)?),
            (_, Precision::F32) => Stored::F32(work.dense()?),
            (_, Precision::F64) => Stored::F64(work.dense()?),
        })
    }

    /// The place of each input column among the chosen ones.
    fn places(&self) -> Option<Vec<u32>> {
        let chosen = self.chosen.as_ref()?;
        let mut places = vec![LEFT_OUT; self.n_inputs];
        for (place, &column) in (0..).zip(chosen) {
            places[column] = place;
        }
        Some(places)
    }
}

/// The preparing of some rows.
struct Work<'a> {
    rows: Source<'a>,
    steps: RowSteps,
    domain: Domain,
    places: Option<Vec<u32>>,
    /// That of the result.
    shape: (usize, usize),
}

impl Work<'_> {
    /// Hands `take` each row in a `range`, once it is prepared.
    #[inline(always)]
    fn for_each(&self, range: Range<usize>, mut take: impl FnMut(usize, &Row)) -> Result<()> {
        let mut row = Row::default();
        vectorized(
            #[inline(always)]
            || {
                for number in range {
                    row.read(self.rows, number, self.domain, self.steps.row_total)?;
                    if let Some(places) = &self.places {
                        row.keep(places);
                    }
                    if self.steps.log {
                        for value in &mut row.values {
                            *value = ln_1p(*value);
                        }
                    }
                    take(number, &row);
                }
                Ok(())
            },
        )
    }

    fn dense<T: Real>(&self) -> Result<Mat<T>> {
        let mut result = large_zeros::<T>(self.shape.0, self.shape.1);
        let tasks = result.par_row_chunks_mut(TASK_ROWS).enumerate().map(|(task, mut part)| {
            let top = task * TASK_ROWS;
            self.for_each(top..top + part.nrows(), |number, row| {
                for (cell, &value) in
                    part.as_mut().row_mut(number - top).iter_mut().zip(&row.values)
                {
                    *cell = T::from_f64(value);
                }
            })
        });
        first_error(tasks)?;
        Ok(result)
    }

    fn sparse<T: Real>(&self, matrix: SparseRef<'_>) -> Result<Sparse> {
        let starts = self.starts(matrix);
        let start = |row: usize| starts[row] as usize;
        let mut indices = zeros::<u32>(start(self.shape.0));
        let mut values = zeros::<T>(start(self.shape.0));
        let mut rest = (&mut indices[..], &mut values[..]);
        let mut parts = Vec::new();
        for range in ranges(self.rows, TASK_ENTRIES) {
            let length = start(range.end) - start(range.start);
            let (indices, later_indices) = rest.0.split_at_mut(length);
            let (values, later_values) = rest.1.split_at_mut(length);
            rest = (later_indices, later_values);
            parts.push((range, indices, values));
        }
        first_error(parts.into_par_iter().map(|(range, indices, values)| {
            let first = start(range.start);
            self.for_each(range, |number, row| {
                let places = start(number) - first..start(number + 1) - first;
                indices[places.clone()].copy_from_slice(&row.columns);
                for (entry, &value) in values[places].iter_mut().zip(&row.values) {
                    *entry = T::from_f64(value);
                }
            })
        }))?;
        Ok(Sparse::from_arrays(self.shape, true, (starts, indices, values))?)
    }

    /// Where each row of the result starts among its entries, and where the last ends.
    fn starts(&self, matrix: SparseRef<'_>) -> Vec<u64> {
        let kept = |Row { columns, values }: &mut Row, row: usize| {
            columns.clear();
            values.clear();
            matrix.append_row(row, columns, values);
            let Some(places) = &self.places else { return columns.len() as u64 };
            columns.iter().filter(|&&column| places[column as usize] != LEFT_OUT).count() as u64
        };
        let mut starts = vec![0];
        let rows = (0..self.shape.0).into_par_iter().with_min_len(TASK_ROWS);
        starts.par_extend(rows.map_init(Row::default, kept));
        for row in 0..self.shape.0 {
            starts[row + 1] += starts[row];
        }
        starts
    }
}

/// The error of the earliest task that has one, whichever ends first.
fn first_error(tasks: impl ParallelIterator<Item = Result<()>>) -> Result<()> {
    tasks.reduce(|| Ok(()), Result::and)
}
