//! Missing values: where they are, and what fills them.

use pcalab_linalg::faer::Col;
use rayon::prelude::*;

use super::scaling::Preprocessing;
use crate::rows::{check_no_infinity, check_width};
use crate::{Error, Result, Samples, Source, Stored, Stream};

/// With fewer cells than this for each of its k loadings, a column's loadings fit the noise.
const CELLS_FOR_A_LOADING: usize = 5;
/// The columns that are summed together, which suits either order in memory.
const STRIP: usize = 16;

/// A copy of `rows` in which each NaN has the entry of `values` for its column.
pub fn filled_with(values: &[f64], rows: Source<'_>) -> Stored {
    Stored::from_fn(rows.precision(), rows.shape(), |i, j| {
        let cell = rows.get(i, j);
        if cell.is_nan() { values[j] } else { cell }
    })
}

/// Each column's mean, over its cells that are there.
pub(crate) struct Observed {
    pub mean: Vec<f64>,
    /// How many cells are missing.
    pub missing: usize,
}

/// One column's running sum. It is taken about the first cell, so that data far from zero keeps its digits.
#[derive(Clone, Copy, Default)]
struct ColumnSum {
    first: f64,
    differences: f64,
    weight: f64,
    missing: usize,
}

impl ColumnSum {
    fn add(&mut self, cell: f64, weight: f64) {
        if cell.is_nan() {
            self.missing += 1;
        } else if weight > 0.0 {
            if self.weight == 0.0 {
                self.first = cell;
            }
            self.differences += weight * (cell - self.first);
            self.weight += weight;
        }
    }
}

/// Takes a block of rows into the `sums` of their columns.
fn add_block(sums: &mut [ColumnSum], block: Samples<'_>) -> Result<()> {
    check_width(block.rows, sums.len(), "in every block")?;
    block.check_weights()?;
    check_no_infinity(block.rows)?;
    sums.par_chunks_mut(STRIP).enumerate().for_each(|(index, sums)| {
        for row in 0..block.rows.shape().0 {
            for (sum, column) in sums.iter_mut().zip(index * STRIP..) {
                sum.add(block.rows.get(row, column), block.weight(row));
            }
        }
    });
    Ok(())
}

impl Observed {
    pub fn of(samples: Samples<'_>) -> Result<Self> {
        let mut sums = vec![ColumnSum::default(); samples.rows.shape().1];
        add_block(&mut sums, samples)?;
        Self::from_sums(&sums)
    }

    /// It takes one pass over the `stream`.
    pub fn of_stream(stream: &dyn Stream) -> Result<Self> {
        let mut sums = vec![ColumnSum::default(); stream.columns()];
        let mut rows_before = 0;
        stream.for_each_weighted(&mut |block| {
            add_block(&mut sums, block).map_err(|error| error.after_rows(rows_before))?;
            rows_before += block.rows.shape().0;
            Ok(())
        })?;
        Self::from_sums(&sums)
    }

    fn from_sums(sums: &[ColumnSum]) -> Result<Self> {
        if let Some(index) = sums.iter().position(|sum| sum.weight == 0.0) {
            return Err(Error::Empty { is_row: false, index });
        }
        Ok(Self {
            mean: sums.iter().map(|sum| sum.first + sum.differences / sum.weight).collect(),
            missing: sums.iter().map(|sum| sum.missing).sum(),
        })
    }

    /// What standardising would divide each column by, over the cells that `rows` have.
    pub fn deviations(&self, rows: Source<'_>, preprocessing: Preprocessing) -> Vec<f64> {
        let (count, columns) = rows.shape();
        let deviation = |j: usize| {
            let differences = (0..count).map(|i| rows.get(i, j) - self.mean[j]);
            let present: Vec<f64> = differences.filter(|cell| !cell.is_nan()).collect();
            let divisor = present.len().saturating_sub(preprocessing.ddof).max(1) as f64;
            let deviation = Col::from_fn(present.len(), |i| present[i]).norm_l2() / divisor.sqrt();
            if deviation > 0.0 && preprocessing.scales_by_mean(j, columns) {
                preprocessing.scale_by_mean(self.mean[j], present.len(), divisor)
            } else {
                deviation
            }
        };
        (0..columns).into_par_iter().map(deviation).collect()
    }

    /// How many cells of so many `rows` are there.
    pub fn cells(&self, rows: usize) -> usize {
        rows * self.mean.len() - self.missing
    }

    /// The most components that the cells of so many `rows` support.
    pub fn supported_components(&self, rows: usize) -> usize {
        (self.cells(rows) / (CELLS_FOR_A_LOADING * self.mean.len())).max(1)
    }
}
