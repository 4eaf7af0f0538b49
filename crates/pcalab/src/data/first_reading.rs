//! The first reading of a stream, which finds its means and may find AᵀA with them.
//!
//! Each block is centred on its own mean and goes through the same pass as rows in memory. The
//! blocks' results are then [merged](Merger).

use pcalab_linalg::compensated::two_sum;
use pcalab_linalg::dense::fill;
use pcalab_linalg::power_of_two_near;
use rayon::prelude::*;

use super::Data;
use super::gram::Gram;
use super::merger::Merger;
use super::moments::{ColumnStatistics, Moments};
use super::shared::SharedData;
use super::streamed::for_each_block;
use crate::rows::Census;
use crate::{Error, Mat, Precision, Preprocessing, Result, Samples, Stream};

/// A stream of so many `rows`, with no weights, that has not been read yet.
#[derive(Clone, Copy)]
pub(crate) struct FirstReading<'a> {
    pub stream: &'a dyn Stream,
    pub rows: usize,
    pub preprocessing: Preprocessing,
}

impl FirstReading<'_> {
    /// The most memory that [`with_gram`](Self::with_gram) takes for d `columns`: two d × d sums, a
    /// block's own matrix, and the parts of that which the threads sum.
    pub fn bytes(columns: usize) -> f64 {
        8.0 * (columns as f64).powi(2) * (3 + rayon::current_num_threads()) as f64
    }

    pub(super) fn moments(self) -> Result<Moments> {
        let mut so_far: Option<(Census, ColumnStatistics)> = None;
        self.for_each(|block| {
            let shared = SharedData::of_block(block, Preprocessing::BY_COLUMN)?;
            let (census, columns) = statistics_of(Data::new(&shared))?;
            so_far = Some(match so_far.take() {
                None => (census, columns),
                Some((earlier, statistics)) => {
                    let merger = Merger::of((earlier, &statistics), (census, &columns));
                    (merger.census, merger.columns)
                }
            });
            Ok(())
        })?;
        let (census, columns) = so_far.expect("a fit has at least one row");
        Moments::from_statistics(&columns, census, self.preprocessing)
    }

    /// The moments, and AᵀA with its products formed in `precision`.
    pub(super) fn with_gram(self, precision: Precision) -> Result<(Moments, Gram)> {
        let mut so_far: Option<Scatter> = None;
        self.for_each(|block| {
            let next = BlockScatter::of(block, precision)?;
            match &mut so_far {
                None => so_far = Some(Scatter::of(next)),
                Some(scatter) => scatter.add(next),
            }
            Ok(())
        })?;
        so_far.expect("a fit has at least one row").finish(self.preprocessing)
    }

    fn for_each(self, mut visit: impl FnMut(Samples<'_>) -> Result<()>) -> Result<()> {
        for_each_block(self.stream, self.rows, |block, rows| {
            if block.weights.is_some() {
                let allowed = "without weights, since it gives its number of rows";
                return Err(Error::invalid("the stream", "weighted", allowed));
            }
            visit(block).map_err(|error| error.after_rows(rows.start))
        })
    }
}

fn statistics_of(block: Data<'_>) -> Result<(Census, ColumnStatistics)> {
    Ok((block.census(), block.moments()?.statistics(block.census())))
}

/// One block's scatter about its own mean, which is diag(`units`)·`gram`·diag(`units`).
struct BlockScatter {
    census: Census,
    columns: ColumnStatistics,
    gram: Gram,
    units: Vec<f64>,
}

impl BlockScatter {
    fn of(block: Samples<'_>, precision: Precision) -> Result<Self> {
        let scatter_of = |shared: SharedData<'_>| {
            let data = Data::new(&shared);
            // Sparse products are summed in `f64` in any case.
            let is_double = precision == Precision::F64 || data.density().is_some();
            let data = if is_double { data.in_f64() } else { data };
            let gram = data.gram()?;
            let (census, columns) = statistics_of(data)?;
            Ok(Self { census, columns, gram, units: data.moments()?.column_units() })
        };
        match scatter_of(SharedData::of_samples(block, Preprocessing::BY_COLUMN)?) {
            // A variance that is too small in this block may be raised by the others.
            Err(Error::OutOfRange { .. }) => {
                scatter_of(SharedData::of_block(block, Preprocessing::BY_COLUMN)?)
            }
            outcome => outcome,
        }
    }
}

/// The scatter of the rows so far, which is diag(`units`)·(`sum` + `error`)·diag(`units`).
struct Scatter {
    census: Census,
    columns: ColumnStatistics,
    /// Its matrix is the sum, and its rounding is that of the worst block.
    sum: Gram,
    /// What the additions have rounded away, so that the accuracy does not depend on their number.
    error: Mat<f64>,
    /// Powers of two near the columns' norms. They keep the sum in range, and round nothing as they grow.
    units: Vec<f64>,
}

fn units_of(columns: &ColumnStatistics) -> Vec<f64> {
    columns.norms.iter().map(|&norm| power_of_two_near(norm)).collect()
}

fn ratios(numerators: &[f64], denominators: &[f64]) -> Vec<f64> {
    numerators.iter().zip(denominators).map(|(above, below)| above / below).collect()
}

impl Scatter {
    fn of(BlockScatter { census, columns, gram: mut sum, units: own }: BlockScatter) -> Self {
        let units = units_of(&columns);
        let factors = ratios(&own, &units);
        let order = units.len();
        sum.matrix = fill(order, order, |i, j| sum.matrix[(i, j)] * (factors[i] * factors[j]));
        Self { census, columns, sum, error: Mat::zeros(order, order), units }
    }

    fn add(&mut self, block: BlockScatter) {
        let merger = Merger::of((self.census, &self.columns), (block.census, &block.columns));
        let units = units_of(&merger.columns);
        let ours = ratios(&self.units, &units);
        let theirs = ratios(&block.units, &units);
        let between = ratios(&merger.between, &units);
        let columns = self.sum.matrix.par_col_iter_mut().zip(self.error.par_col_iter_mut());
        columns.enumerate().with_min_len(64).for_each(|(j, (mut sums, mut errors))| {
            for (i, &product) in block.gram.matrix.col_as_slice(j).iter().enumerate().skip(j) {
                let term = product * (theirs[i] * theirs[j]) + between[i] * between[j];
                let (sum, error) = two_sum(sums[i] * ours[i] * ours[j], term);
                sums[i] = sum;
                errors[i] = errors[i] * ours[i] * ours[j] + error;
            }
        });
        let seen = self.sum.seen.max(block.gram.seen);
        if block.gram.rounding > self.sum.rounding {
            let matrix = std::mem::replace(&mut self.sum.matrix, Mat::new());
            self.sum = Gram { matrix, ..block.gram };
        }
        self.sum.seen = seen;
        (self.census, self.columns, self.units) = (merger.census, merger.columns, units);
    }

    /// The moments under this `preprocessing`, and AᵀA.
    fn finish(self, preprocessing: Preprocessing) -> Result<(Moments, Gram)> {
        let Self { census, columns, mut sum, error, units } = self;
        let moments = Moments::from_statistics(&columns, census, preprocessing)?;
        let scale = &moments.transform.scale;
        let order = units.len();
        let factor = |j: usize| if columns.norms[j] > 0.0 { units[j] * scale[j] } else { 0.0 };
        let factors: Vec<f64> = (0..order).map(factor).collect();
        // Without centring, the mean is one more row.
        let root = if preprocessing.center { 0.0 } else { (census.count as f64).sqrt() };
        let mean = |j: usize| root * (columns.mean[j].0 + columns.mean[j].1) * scale[j];
        let means: Vec<f64> = (0..order).map(mean).collect();
        sum.matrix = fill(order, order, |i, j| {
            let lower = (i.max(j), i.min(j));
            (sum.matrix[lower] + error[lower]) * (factors[i] * factors[j]) + means[i] * means[j]
        });
        Ok((moments, sum))
    }
}
