//! All that PCA needs to know of some rows, in a size that does not grow with their number.

use pcalab_linalg::dense::fill;
use pcalab_linalg::power_of_two_near;
use serde::{Deserialize, Serialize};

use crate::classical::Cheapest;
use crate::data::{ColumnStatistics, Merger, Moments, SharedData, Supply};
use crate::files::columns;
use crate::finish::inner_model;
use crate::rows::{Census, check_width};
use crate::{
    AsMatrix, Data, Error, Mat, Pca, Precision, Preprocessing, Result, Samples, Source, Stored,
};

const FORMAT: (&str, u32) = ("pcalab-summary", 1);
/// A sketch copies its rows, so it takes them a few at a time: twice its rank, but at least this many.
const LEAST_SKETCH_STEP: usize = 64;

/// The rows' count, their mean, and a matrix F of at most 2·d rows whose FᵀF is their scatter about it.
///
/// Summaries of blocks merge, in any order, into that of all their rows (Chan, Golub and LeVeque's
/// update, on F and not on its square). F is kept short by QR, so small variances keep their accuracy.
/// [`Pca::fit_summary`] turns one into a model.
///
/// ```
/// use pcalab::{Pca, Summary, backends::Auto};
/// let (mut first, mut second) = (Summary::new(2), Summary::new(2));
/// first.add(&[[13.0, 21.0], [7.0, 21.0], [13.0, 19.0]])?;
/// second.add(&[[7.0, 19.0]])?;
/// first.merge(&second)?;
/// let model = Pca::new().fit_summary(&Auto, &first)?;
/// assert!((model.explained_variance()[0] - 12.0).abs() < 1e-12);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    #[serde(flatten)]
    pub(crate) census: Census,
    #[serde(flatten)]
    pub(crate) columns: ColumnStatistics,
    /// Fᵀ.
    #[serde(with = "columns")]
    factor: Mat<f64>,
    sketch: Option<Sketch>,
    /// Whether F has lost any of its directions.
    is_cut: bool,
    pub(crate) precision: Precision,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Sketch {
    rank: usize,
    standardize: bool,
}

impl Summary {
    /// The most columns for which an exact one is used, where there is another way.
    pub const WIDEST: usize = 4000;

    /// That of no rows, with d `columns`. It stays exact.
    pub fn new(columns: usize) -> Self {
        Self {
            census: Census::even(0),
            columns: ColumnStatistics {
                mean: vec![(0.0, 0.0); columns],
                norms: vec![0.0; columns],
            },
            factor: Mat::new(),
            sketch: None,
            is_cut: false,
            precision: Precision::F64,
        }
    }

    /// One that keeps only the leading `rank` directions, of the columns as they are or standardised.
    /// Its means and total variance stay exact, and it can bound the error in the rest.
    pub fn sketch(columns: usize, rank: usize, standardize: bool) -> Self {
        Self { sketch: Some(Sketch { rank, standardize }), ..Self::new(columns) }
    }

    /// The most memory that an exact one of d `columns` takes, with its fit.
    pub fn bytes(columns: usize) -> f64 {
        8.0 * (columns as f64).powi(2) * (12 + 2 * rayon::current_num_threads()) as f64
    }

    /// Whether it keeps only some directions.
    pub fn is_sketch(&self) -> bool {
        self.sketch.is_some()
    }

    /// n, the rows whose weight is above zero, and d.
    pub fn shape(&self) -> (usize, usize) {
        (self.census.count, self.columns.mean.len())
    }

    /// The variance of each column, over n.
    pub fn variances(&self) -> Vec<f64> {
        self.deviations().map(|deviation| deviation.powi(2)).collect()
    }

    fn deviations(&self) -> impl Iterator<Item = f64> {
        let root = (self.census.count as f64).sqrt();
        self.columns.norms.iter().map(move |norm| norm / root)
    }

    /// Whether the rows so far vary so little that `f64` may not hold their model, with the columns as
    /// they are or standardised. Later rows can mend that.
    pub fn is_near_underflow(&self, standardize: bool) -> bool {
        let columns = self.deviations().zip(&self.columns.norms);
        let mut varying = columns.filter(|(_, norm)| **norm > 0.0).map(|(deviation, _)| deviation);
        if standardize {
            return varying.any(|deviation| deviation < f64::MIN_POSITIVE);
        }
        // A component counts down to ε² of the first variance.
        let least = f64::MIN_POSITIVE.sqrt() / f64::EPSILON;
        varying.reduce(f64::max).is_some_and(|deviation| deviation < least)
    }

    /// Takes in m × d `rows`. After an error it is as it was.
    pub fn add<M: AsMatrix + ?Sized>(&mut self, rows: &M) -> Result<()> {
        self.add_source(rows.as_source())
    }

    /// [`add`](Self::add) for rows that are sparse, or whose precision is known only at run time.
    pub fn add_source(&mut self, rows: Source<'_>) -> Result<()> {
        self.add_samples(rows.into())
    }

    /// [`add`](Self::add) for rows with weights. The weights of all blocks are on one scale, on which a
    /// row with none has the weight 1.
    pub fn add_samples(&mut self, samples: Samples<'_>) -> Result<()> {
        self.check_has_columns()?;
        check_width(samples.rows, self.shape().1, "as before")?;
        samples.check_weights()?;
        let count = samples.rows.shape().0;
        let step = match self.sketch {
            Some(Sketch { rank, .. }) if rank > 0 => (2 * rank).max(LEAST_SKETCH_STEP),
            _ => count.max(1),
        };
        let mut grown = self.clone();
        for first in (0..count).step_by(step) {
            let block = samples.block(first..count.min(first + step));
            grown =
                grown.merged(&self.of_block(block).map_err(|error| error.after_rows(first))?)?;
        }
        *self = grown;
        Ok(())
    }

    /// Takes in the rows behind `other`.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check_has_columns()?;
        let columns = self.shape().1;
        if other.shape().1 != columns {
            return Err(Error::invalid(
                "the number of columns",
                other.shape().1,
                format!("{columns} as before"),
            ));
        }
        *self = self.merged(other)?;
        Ok(())
    }

    fn check_has_columns(&self) -> Result<()> {
        if self.shape().1 == 0 {
            return Err(Error::invalid("the number of columns", 0, "at least 1"));
        }
        Ok(())
    }

    /// The summary of one `block`, of the same kind as this.
    fn of_block(&self, block: Samples<'_>) -> Result<Self> {
        let census = Census::of(block)?;
        if census.count == 0 {
            return Ok(Self::new(self.shape().1));
        }
        let shared = SharedData::of_block(block, Preprocessing::BY_COLUMN)?;
        let data = Data::new(&shared).in_f64();
        let columns = data.moments()?.statistics(census);
        let keeps_nothing = self.sketch.is_some_and(|sketch| sketch.rank == 0);
        Ok(Self {
            census,
            columns,
            factor: if keeps_nothing { Mat::new() } else { short_factor(data)? },
            sketch: self.sketch,
            is_cut: keeps_nothing,
            precision: block.rows.precision(),
        })
    }

    fn merged(&self, other: &Self) -> Result<Self> {
        if other.census.count == 0 {
            return Ok(self.clone());
        }
        let mut merged = if self.census.count == 0 {
            Self { sketch: self.sketch, ..other.clone() }
        } else {
            self.stacked_on(other)
        };
        merged.shorten()?;
        Ok(merged)
    }

    /// The scatter of two groups of rows is that within each, plus that between their means. So F is the
    /// two factors, one above the other, and one more row for the difference of the means.
    fn stacked_on(&self, other: &Self) -> Self {
        let Merger { census, columns, our_scale, their_scale, between } =
            Merger::of((self.census, &self.columns), (other.census, &other.columns));
        let our_height = self.factor.ncols();
        let height = our_height + other.factor.ncols();
        let entry = |j: usize, i: usize| {
            if i < our_height {
                our_scale * self.factor[(j, i)]
            } else if i < height {
                their_scale * other.factor[(j, i - our_height)]
            } else {
                between[j]
            }
        };
        Self {
            census,
            columns,
            factor: fill(between.len(), height + 1, entry),
            sketch: self.sketch,
            is_cut: self.is_cut || other.is_cut,
            precision: if other.precision == Precision::F32 {
                Precision::F32
            } else {
                self.precision
            },
        }
    }

    /// Brings F back within its size.
    fn shorten(&mut self) -> Result<()> {
        let (columns, height) = self.factor.shape();
        match self.sketch {
            Some(Sketch { rank: 0, .. }) => {
                self.factor = Mat::new();
                self.is_cut = true;
            }
            Some(Sketch { rank, standardize }) if rank < height.min(columns) => {
                self.factor = leading_directions(&self.factor, rank, standardize)?;
                self.is_cut = true;
            }
            _ if height > 2 * columns => {
                let about_origin = Preprocessing { center: false, ..Preprocessing::BY_COLUMN };
                let shared = SharedData::of_block(
                    Source::F64(self.factor.transpose()).into(),
                    about_origin,
                )?;
                self.factor = short_factor(Data::new(&shared))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The data for a fit, given the `moments` of the rows under this `preprocessing`. It is a matrix of at
    /// least `least_rows`, with the rows' second moments about their mean or else about the origin.
    pub(crate) fn share<'a>(
        &self,
        moments: Moments,
        preprocessing: Preprocessing,
        least_rows: usize,
    ) -> SharedData<'a> {
        let height = self.factor.ncols();
        let root = (self.census.count as f64).sqrt();
        let has_mean_row = !preprocessing.center;
        let entry = |i: usize, j: usize| {
            if i < height {
                self.factor[(j, i)]
            } else if i == height && has_mean_row {
                root * (self.columns.mean[j].0 + self.columns.mean[j].1)
            } else {
                0.0
            }
        };
        let shape = (least_rows.max(height + usize::from(has_mean_row)), self.shape().1);
        let factor = Stored::from_fn(Precision::F64, shape, entry);
        let supply =
            Supply::Factor { factor, is_cut: self.is_cut, moments: moments.without_shift() };
        SharedData::new(supply, self.census, preprocessing, self.precision, 1)
    }

    /// Writes it as versioned JSON, with every bit kept.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(&(FORMAT, self)).expect("it holds only numbers")
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        match serde_json::from_slice::<((String, u32), Self)>(bytes) {
            Ok(((name, version), summary))
                if (name.as_str(), version) == FORMAT && summary.is_consistent() =>
            {
                Ok(summary)
            }
            _ => Err(Error::invalid(
                "the summary",
                "damaged or from a newer pcalab",
                "as this one writes it",
            )),
        }
    }

    fn is_consistent(&self) -> bool {
        let columns = self.shape().1;
        self.columns.norms.len() == columns
            && (self.factor.ncols() == 0 || self.factor.nrows() == columns)
            && self.census.mean_weight > 0.0
    }
}

/// Fᵀ for an F with min(n, d) rows whose FᵀF is that of the standardised `data`, back in its own units.
fn short_factor(data: Data<'_>) -> Result<Mat<f64>> {
    let (rows, columns) = data.shape();
    let units = data.moments()?.column_units();
    if rows <= columns {
        let entry = data.entries()?;
        return Ok(fill(columns, rows, |j, i| entry(i, j) * units[j]));
    }
    let r_factor = data.triangle(None)?;
    Ok(fill(columns, columns, |j, i| r_factor[(i, j)] * units[j]))
}

/// Fᵀ for the F with `rank` rows whose FᵀF is nearest to that of `factor`, with the data's columns as
/// they are or standardised.
fn leading_directions(factor: &Mat<f64>, rank: usize, standardize: bool) -> Result<Mat<f64>> {
    let (columns, height) = factor.shape();
    // Scaling by powers of two rounds nothing, and keeps the variances of faint rows from underflowing.
    let units: Vec<f64> = if standardize {
        factor.row_iter().map(|entries| power_of_two_near(entries.norm_max())).collect()
    } else {
        vec![power_of_two_near(factor.norm_max()); columns]
    };
    let scaled: Mat<f64> = fill(columns, height, |j, i| factor[(j, i)] / units[j]);
    let pca = Pca::new().center(false).ddof(0).standardize(standardize).components(rank);
    let model = inner_model(&Cheapest, &pca, Source::F64(scaled.transpose()).into())?;
    let axes = model.axes()?;
    let roots = model.singular_values();
    let deviation = |j: usize| model.scale().map_or(1.0, |scale| scale[j]);
    Ok(fill(columns, rank, |j, i| axes[(j, i)] * roots[i] * deviation(j) * units[j]))
}
