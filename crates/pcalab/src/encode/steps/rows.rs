//! Reading rows one at a time, checked and scaled to their total.

use std::ops::Range;

use super::RowSteps;
use crate::{Error, MatMut, Parameter, Precision, Result, Source};

/// The entries in a block of rows that is prepared at one time.
const BLOCK_ENTRIES: usize = 1 << 21;
/// The sums that are kept side by side, so that they run in vectors.
const LANES: usize = 8;

/// Consecutive ranges of `rows` that hold about so many `entries` each.
pub(super) fn ranges(rows: Source<'_>, entries: usize) -> Vec<Range<usize>> {
    let (count, columns) = rows.shape();
    let entries_a_row = (rows.density().unwrap_or(1.0) * columns as f64) as usize + 1;
    let height = entries.div_ceil(entries_a_row);
    (0..count).step_by(height).map(|top| top..count.min(top + height)).collect()
}

/// The blocks in which `rows` are prepared, where a copy of them all is not wanted.
pub(crate) fn blocks(rows: Source<'_>) -> Vec<Range<usize>> {
    ranges(rows, BLOCK_ENTRIES)
}

/// The values that some steps can take.
#[derive(Clone, Copy)]
pub(super) struct Domain {
    least: f64,
    /// The step that takes nothing less.
    step: Parameter,
    takes_gaps: bool,
}

impl Domain {
    pub fn of(steps: RowSteps, takes_gaps: bool) -> Self {
        let (least, step) = match steps {
            RowSteps { row_total: Some(_), .. } => (0.0, Parameter::RowTotal),
            RowSteps { log: true, .. } => ((-1.0f64).next_up(), Parameter::Log),
            _ => (f64::MIN, Parameter::MostVariable),
        };
        Self { least, step, takes_gaps }
    }

    /// The same, for a choice of columns that takes the values for counts.
    pub fn of_counts(self) -> Self {
        if self.least < 0.0 {
            Self { least: 0.0, step: Parameter::MostVariable, ..self }
        } else {
            self
        }
    }

    #[inline(always)]
    fn holds(self, value: f64) -> bool {
        ((value >= self.least) & (value <= f64::MAX)) | (self.takes_gaps & value.is_nan())
    }

    fn refusal(self, row: usize, column: usize, value: f64) -> Error {
        if value.is_finite() {
            Error::Step { row, column, value, step: self.step }
        } else {
            Error::NotFinite { row, column, value }
        }
    }
}

/// One row: every cell of a dense one, or the stored entries of a sparse one.
#[derive(Default)]
pub(super) struct Row {
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
}

impl Row {
    /// Reads one of `rows`, which must lie in the `domain`, and scales it to any `total`.
    #[inline(always)]
    pub fn read(
        &mut self,
        rows: Source<'_>,
        row: usize,
        domain: Domain,
        total: Option<f64>,
    ) -> Result<()> {
        self.copy(rows, row);
        if !self.values.iter().fold(true, |all, &value| all & domain.holds(value)) {
            let place = self.values.iter().take_while(|&&value| domain.holds(value)).count();
            return Err(domain.refusal(row, self.columns[place] as usize, self.values[place]));
        }
        let Some(total) = total else { return Ok(()) };
        let sum = sum_of_present(&self.values);
        if sum > 0.0 {
            let factor = total / sum;
            if !factor.is_normal() {
                return Err(Error::Overflow { row, precision: Precision::F64 });
            }
            self.values.iter_mut().for_each(|value| *value *= factor);
        }
        Ok(())
    }

    #[inline(always)]
    fn copy(&mut self, rows: Source<'_>, row: usize) {
        self.columns.clear();
        if let Source::Sparse(matrix) = rows {
            self.values.clear();
            matrix.append_row(row, &mut self.columns, &mut self.values);
        } else {
            let width = rows.shape().1;
            self.columns.extend(0..width as u32);
            self.values.resize(width, 0.0);
            let copy = MatMut::from_row_major_slice_mut(&mut self.values, 1, width);
            rows.rows(row..row + 1).copy_into(copy);
        }
    }

    /// Moves each entry to the new column that `places` has for its own, or drops it if that is
    /// [`LEFT_OUT`].
    #[inline(always)]
    pub fn keep(&mut self, places: &[u32]) {
        let (columns, values) = (&mut self.columns[..], &mut self.values[..]);
        let mut kept = 0;
        for entry in 0..columns.len() {
            let place = places[columns[entry] as usize];
            columns[kept] = place;
            values[kept] = values[entry];
            kept += usize::from(place != LEFT_OUT);
        }
        self.columns.truncate(kept);
        self.values.truncate(kept);
    }
}

/// The place of a column that is not chosen.
pub(super) const LEFT_OUT: u32 = u32::MAX;

/// The sum of the `values` that are not NaN. None of them is negative.
#[inline(always)]
fn sum_of_present(values: &[f64]) -> f64 {
    let (runs, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for run in runs {
        for lane in 0..LANES {
            sums[lane] += run[lane].max(0.0);
        }
    }
    sums.iter().chain(rest).map(|value| value.max(0.0)).sum()
}
