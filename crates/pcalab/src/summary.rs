//! All that PCA needs to know of some rows, in a size that does not grow with their number.

use pcalab_linalg::compensated::two_sum;
use pcalab_linalg::dense::fill;
use pcalab_linalg::power_of_two_near;
use serde::{Deserialize, Serialize};

use crate::data::{Ledger, Moments};
use crate::model::columns;
use crate::{
    AsMatrix, Data, Error, Mat, Pca, Precision, Preprocessing, Real, Result, Source, Stored,
};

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
    pub(crate) count: usize,
    /// Each column's mean as an unevaluated sum, so that far from the origin two means still differ
    /// by just what they should.
    pub(crate) mean: Vec<(f64, f64)>,
    /// The root of each column's sum of squares about its mean.
    pub(crate) norms: Vec<f64>,
    /// Fᵀ.
    #[serde(with = "columns")]
    factor: Mat<f64>,
    sketch: Option<Sketch>,
    /// Whether F has lost any of its directions.
    pub(crate) is_cut: bool,
    pub(crate) precision: Precision,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Sketch {
    rank: usize,
    standardize: bool,
}

/// Each column is scaled by its own size, so that none is lost beside another.
const BY_COLUMN: Preprocessing =
    Preprocessing { center: true, standardize: true, ddof: 0, indicators: 0 };

impl Summary {
    /// The most columns for which an exact one is used, where there is another way.
    pub const WIDEST: usize = 4000;

    /// That of no rows, with d `columns`. It stays exact.
    pub fn new(columns: usize) -> Self {
        let (mean, norms) = (vec![(0.0, 0.0); columns], vec![0.0; columns]);
        Self {
            count: 0,
            mean,
            norms,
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

    /// n and d.
    pub fn shape(&self) -> (usize, usize) {
        (self.count, self.mean.len())
    }

    /// The variance of each column, over n.
    pub fn variances(&self) -> Vec<f64> {
        self.norms.iter().map(|norm| (norm / (self.count as f64).sqrt()).powi(2)).collect()
    }

    /// Whether the rows so far vary so little that `f64` may not hold their model, with the columns as
    /// they are or standardised. Later rows can mend that.
    pub fn is_near_underflow(&self, standardize: bool) -> bool {
        let root = (self.count as f64).sqrt();
        let mut varying = self.norms.iter().filter(|&&norm| norm > 0.0).map(|norm| norm / root);
        if standardize {
            return varying.any(|deviation| deviation < f64::MIN_POSITIVE);
        }
        // A component counts down to ε² of the first variance.
        let least = f64::MIN_POSITIVE.sqrt() / f64::EPSILON;
        varying.reduce(f64::max).is_some_and(|deviation| deviation < least)
    }

    /// Takes in m × d `rows`. After an error it is as it was.
    pub fn add<M: AsMatrix + ?Sized>(&mut self, rows: &M) -> Result<()> {
        self.add_source(M::Element::source(rows.as_matrix()))
    }

    /// [`add`](Self::add) for rows that are sparse, or whose precision is known only at run time.
    pub fn add_source(&mut self, rows: Source<'_>) -> Result<()> {
        let (count, columns) = rows.shape();
        self.check_width(columns)?;
        // A sketch copies its rows, so it takes a few at a time.
        let step = self
            .sketch
            .filter(|sketch| sketch.rank > 0)
            .map_or(count, |sketch| (2 * sketch.rank).max(64));
        let mut grown = self.clone();
        for first in (0..count).step_by(step.max(1)) {
            let block = self.of_block(rows.rows(first..count.min(first + step)));
            grown = grown.merged(&block.map_err(|error| error.after_rows(first))?)?;
        }
        *self = grown;
        Ok(())
    }

    /// Takes in the rows behind `other`.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check_width(other.mean.len())?;
        *self = self.merged(other)?;
        Ok(())
    }

    fn check_width(&self, columns: usize) -> Result<()> {
        let wanted = self.mean.len();
        (columns == wanted && columns > 0).then_some(()).ok_or_else(|| {
            Error::invalid(
                "the number of columns",
                columns,
                format!("{wanted}, as before, and at least 1"),
            )
        })
    }

    fn of_block(&self, rows: Source<'_>) -> Result<Self> {
        let count = rows.shape().0;
        let ledger = ledger_of(rows, BY_COLUMN)?;
        let data = Data::new(rows, BY_COLUMN, &ledger).in_f64();
        let Moments { frame, deviation, .. } = data.moments()?;
        let rest =
            |j: usize| if deviation[j] > 0.0 { -frame.offset[j] / frame.scale[j] } else { 0.0 };
        let keeps_nothing = self.sketch.is_some_and(|sketch| sketch.rank == 0);
        Ok(Self {
            count,
            mean: (0..deviation.len()).map(|j| (frame.shift[j], rest(j))).collect(),
            norms: deviation.iter().map(|deviation| deviation * (count as f64).sqrt()).collect(),
            factor: if keeps_nothing { Mat::new() } else { short_factor(data)? },
            sketch: self.sketch,
            is_cut: keeps_nothing,
            precision: rows.precision(),
        })
    }

    fn merged(&self, other: &Self) -> Result<Self> {
        let (count, columns) = (self.count + other.count, self.mean.len());
        let mut merged = match (self.count, other.count) {
            (_, 0) => return Ok(self.clone()),
            (0, _) => Self { sketch: self.sketch, ..other.clone() },
            _ => {
                let gaps: Vec<f64> = self
                    .mean
                    .iter()
                    .zip(&other.mean)
                    .map(|(a, b)| (b.0 - a.0) + (b.1 - a.1))
                    .collect();
                let share = other.count as f64 / count as f64;
                let weight = (self.count as f64 * share).sqrt();
                let (ours, theirs) = (self.factor.ncols(), other.factor.ncols());
                let entry = |j: usize, i: usize| match i.checked_sub(ours) {
                    None => self.factor[(j, i)],
                    Some(i) if i < theirs => other.factor[(j, i)],
                    Some(_) => weight * gaps[j],
                };
                Self {
                    count,
                    mean: (0..columns)
                        .map(|j| two_sum(self.mean[j].0, self.mean[j].1 + share * gaps[j]))
                        .collect(),
                    norms: (0..columns)
                        .map(|j| self.norms[j].hypot(other.norms[j]).hypot(weight * gaps[j]))
                        .collect(),
                    factor: fill(columns, ours + theirs + 1, entry),
                    sketch: self.sketch,
                    is_cut: self.is_cut || other.is_cut,
                    precision: if other.precision == Precision::F32 {
                        Precision::F32
                    } else {
                        self.precision
                    },
                }
            }
        };
        merged.shorten()?;
        Ok(merged)
    }

    fn shorten(&mut self) -> Result<()> {
        let (rows, (columns, height)) = (Source::F64(self.factor.transpose()), self.factor.shape());
        match self.sketch {
            Some(Sketch { rank: 0, .. }) => (self.factor, self.is_cut) = (Mat::new(), true),
            Some(Sketch { rank, standardize }) if rank < height.min(columns) => {
                self.factor = leading_directions(&self.factor, rank, standardize)?;
                self.is_cut = true;
            }
            _ if height > 2 * columns => {
                let about_origin = Preprocessing { center: false, ..BY_COLUMN };
                let ledger = ledger_of(rows, about_origin)?;
                self.factor = short_factor(Data::new(rows, about_origin, &ledger))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Rows with the same second moments as the data, about the mean or else the origin: at least
    /// `least` of them.
    pub(crate) fn rows(&self, center: bool, least: usize) -> Stored {
        let (height, root) = (self.factor.ncols(), (self.count as f64).sqrt());
        let entry = |i: usize, j: usize| match i.checked_sub(height) {
            None => self.factor[(j, i)],
            Some(0) if !center => root * (self.mean[j].0 + self.mean[j].1),
            Some(_) => 0.0,
        };
        Stored::from_fn(
            Precision::F64,
            (least.max(height + usize::from(!center)), self.mean.len()),
            entry,
        )
    }

    /// Writes it as versioned JSON, with every bit kept.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(&(FORMAT, self)).expect("it holds only numbers")
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let is_whole = |(format, found): &((String, u32), Self)| {
            let columns = found.mean.len();
            (format.0.as_str(), format.1) == FORMAT
                && found.norms.len() == columns
                && (found.factor.ncols() == 0 || found.factor.nrows() == columns)
        };
        let found = serde_json::from_slice(bytes).ok().filter(is_whole);
        Ok(found
            .ok_or_else(|| {
                Error::invalid(
                    "the summary",
                    "damaged or from a newer pcalab",
                    "as this one writes it",
                )
            })?
            .1)
    }
}

const FORMAT: (&str, u32) = ("pcalab-summary", 1);

/// One that knows the moments of `rows`, however little a column varies in them.
fn ledger_of(rows: Source<'_>, preprocessing: Preprocessing) -> Result<Ledger> {
    let moments = Moments::of_part(Data::new(rows, preprocessing, &Ledger::default()).in_f64())?;
    Ok(Ledger::knowing(moments, 1))
}

/// Fᵀ for an F with min(n, d) rows whose FᵀF is that of the standardised `data`, back in its own units.
fn short_factor(data: Data<'_>) -> Result<Mat<f64>> {
    let (rows, columns) = data.shape();
    let deviations = &data.moments()?.deviation;
    let unit = |j: usize| match deviations[j] {
        0.0 => 0.0,
        deviation => deviation.max(f64::MIN_POSITIVE),
    };
    if rows <= columns {
        let entry = data.entries()?;
        return Ok(fill(columns, rows, |j, i| entry(i, j) * unit(j)));
    }
    let triangle = data.triangle(None)?;
    Ok(fill(columns, columns, |j, i| triangle[(i, j)] * unit(j)))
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
    let model = pca.fit_source(&crate::backends::Auto, Source::F64(scaled.transpose()))?;
    let axes = model.axes()?;
    let roots = model.singular_values();
    let deviation = |j: usize| model.scale().map_or(1.0, |scale| scale[j]);
    Ok(fill(columns, rank, |j, i| axes[(j, i)] * roots[i] * deviation(j) * units[j]))
}
