//! The mean and the size of each column, and the transform that turns the data into A.

use pcalab_linalg::faer::ColRef;
use pcalab_linalg::{ColumnSums, ColumnTransform, Shifted, power_of_two_near};
use serde::{Deserialize, Serialize};

use super::survey::{Survey, WeightedRows, out_of_range, survey};
use crate::rows::Census;
use crate::{Error, Precision, Preprocessing, Result};

/// The first two moments of each column, and the transform that turns the data into A.
#[derive(Clone, Debug)]
pub(crate) struct Moments {
    /// Zero without centring.
    pub mean: Vec<f64>,
    /// Exactly zero for a constant column.
    pub deviation: Vec<f64>,
    pub transform: ColumnTransform,
    /// What one unit of A is in the model's units.
    pub unit: f64,
    /// ‖A‖² in the Frobenius norm, or NaN if the deviations are only estimates.
    pub total: f64,
}

/// The same facts about rows that are not at hand, before any choice of preprocessing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ColumnStatistics {
    /// Each column's mean as an unevaluated sum, so that far from the origin two means still differ
    /// by just what they should.
    pub mean: Vec<(f64, f64)>,
    /// The root of each column's sum of squares about its mean.
    pub norms: Vec<f64>,
}

/// What turns the products of roughly centred and scaled columns into those of A.
pub(super) struct Correction {
    count: f64,
    /// The mean that remained in each rough column.
    drift: Vec<f64>,
    /// Each column's true scale over its rough one.
    pub ratios: Vec<f64>,
    /// The sum of squares of each rough column, in `f64`.
    pub squares: Vec<f64>,
}

impl Correction {
    /// Entry (`i`, `j`) of AᵀA, from the `sum` of the products of those rough columns.
    pub fn of_product(&self, sum: f64, i: usize, j: usize) -> f64 {
        let Self { count, drift, ratios, .. } = self;
        (sum - count * (drift[i] * drift[j])) * (ratios[i] * ratios[j])
    }
}

impl Moments {
    /// Those of all the data's `rows`.
    pub(super) fn of(rows: WeightedRows<'_>) -> Result<Self> {
        let ((), sums) = survey(rows, |matrix| ((), matrix.column_sums()))?;
        Self::checked(rows, &sums)
    }

    /// Those of only some of the rows. No variance is too small here, since the other rows may raise it.
    pub(super) fn of_block(rows: WeightedRows<'_>) -> Result<Self> {
        let ((), sums) = survey(rows, |matrix| ((), matrix.column_sums()))?;
        Ok(Self::new(rows.census, rows.preprocessing, &sums))
    }

    /// Those of all the data's `rows`, from a `pass` that forms their products too.
    pub(super) fn with_products<T>(
        rows: WeightedRows<'_>,
        pass: impl Fn(Shifted<'_>) -> (T, ColumnSums),
    ) -> Result<(Self, T, Correction)> {
        let (products, sums) = survey(rows, pass)?;
        let moments = Self::checked(rows, &sums)?;
        let Survey { rough, squares, drift } = sums;
        let scales = moments.transform.scale.iter().zip(&rough.scale);
        let ratios = scales.map(|(exact, rough)| exact / rough).collect();
        Ok((
            moments,
            products,
            Correction { count: rows.census.count as f64, drift, ratios, squares },
        ))
    }

    /// Those of rows that are known by their `statistics`.
    pub fn from_statistics(
        statistics: &ColumnStatistics,
        census: Census,
        preprocessing: Preprocessing,
    ) -> Result<Self> {
        let count = census.count as f64;
        let column = |(&(high, low), &norm): (&(f64, f64), &f64)| {
            let (shift, rest, norm) = if preprocessing.center {
                (high, low, norm)
            } else {
                (0.0, 0.0, norm.hypot(count.sqrt() * (high + low)))
            };
            let scale = power_of_two_near(norm / count.sqrt()).recip();
            let drift = if norm > 0.0 { rest * scale } else { 0.0 };
            (shift, scale, (norm * scale).powi(2) + count * drift * drift, drift)
        };
        let (shift, scale, squares, drift) =
            statistics.mean.iter().zip(&statistics.norms).map(column).collect();
        let sums = Survey { rough: ColumnTransform::new(shift, scale), squares, drift };
        let moments = Self::new(census, preprocessing, &sums);
        if let Some(column) = moments.unrepresentable(preprocessing, &sums) {
            let name = format!("the variance of column {}", column + 1);
            return Err(Error::invalid(
                name,
                "outside the range of f64",
                "inside it; change its units",
            ));
        }
        Ok(moments)
    }

    /// The facts behind moments that were found [by column](Preprocessing::BY_COLUMN).
    pub fn statistics(&self, census: Census) -> ColumnStatistics {
        let Self { transform, deviation, .. } = self;
        let mean = |j: usize| {
            let rest =
                if deviation[j] > 0.0 { -transform.offset[j] / transform.scale[j] } else { 0.0 };
            (transform.shift[j], rest)
        };
        let root = (census.count as f64).sqrt();
        ColumnStatistics {
            mean: (0..deviation.len()).map(mean).collect(),
            norms: deviation.iter().map(|deviation| deviation * root).collect(),
        }
    }

    /// What each standardised column was divided by, or zero if it is constant.
    pub fn column_units(&self) -> Vec<f64> {
        let unit = |&deviation: &f64| {
            if deviation > 0.0 { deviation.max(f64::MIN_POSITIVE) } else { 0.0 }
        };
        self.deviation.iter().map(unit).collect()
    }

    /// The same moments, marked as resting on estimates of the columns' sizes.
    pub fn estimated(self) -> Self {
        Self { total: f64::NAN, ..self }
    }

    /// Whether the deviations are exact, and not [estimated](Self::estimated).
    pub fn is_measured(&self) -> bool {
        !self.total.is_nan()
    }

    /// The same moments, for a matrix that has been centred already and needs only scaling.
    pub fn without_shift(self) -> Self {
        let transform = ColumnTransform::new(vec![0.0; self.mean.len()], self.transform.scale);
        Self { transform, ..self }
    }

    /// An entry x is stored to within ε·|x|. This is the sum of the squares of that along `axis`, over
    /// rows whose weights add up to `mass`, in the units of A.
    pub fn rounding_along(&self, axis: ColRef<'_, f64>, precision: Precision, mass: f64) -> f64 {
        let along =
            |sizes: &[f64], j: usize| (sizes[j] * self.transform.scale[j] * axis[j]).powi(2);
        let squares: f64 =
            (0..axis.nrows()).map(|j| along(&self.mean, j) + along(&self.deviation, j)).sum();
        precision.epsilon().powi(2) * squares * mass
    }

    /// The standard deviations of the columns of A that are not constant.
    pub fn varying_deviations(&self) -> impl Iterator<Item = f64> {
        let columns = self.deviation.iter().zip(&self.transform.scale);
        columns.map(|(deviation, scale)| deviation * scale).filter(|&deviation| deviation > 0.0)
    }

    fn checked(rows: WeightedRows<'_>, sums: &Survey) -> Result<Self> {
        let mut moments = Self::new(rows.census, rows.preprocessing, sums);
        if rows.source.density().is_some() {
            moments.transform = moments.transform.with_small_shifts_deferred(&moments.deviation);
        }
        match moments.unrepresentable(rows.preprocessing, sums) {
            Some(column) => Err(out_of_range(rows.source, column)),
            None => Ok(moments),
        }
    }

    /// A column whose variance the model would need, but `f64` cannot hold.
    fn unrepresentable(&self, preprocessing: Preprocessing, sums: &Survey) -> Option<usize> {
        let deviation = &self.deviation;
        if preprocessing.standardize {
            return varying(sums).find(|&j| !deviation[j].is_normal());
        }
        let total: f64 = deviation.iter().map(|deviation| deviation * deviation).sum();
        if total.is_normal() { None } else { widest(sums, deviation) }
    }

    fn new(census: Census, preprocessing: Preprocessing, sums: &Survey) -> Self {
        let Survey { rough, squares, drift } = sums;
        let columns = squares.len();
        let count = census.count as f64;
        let divisor = census.divisor(preprocessing.ddof);
        let standardize = preprocessing.standardize;
        let each = |entry: &dyn Fn(usize) -> f64| (0..columns).map(entry).collect::<Vec<f64>>();

        let mean = each(&|j| rough.shift[j] + drift[j] / rough.scale[j]);
        let scatter = |j: usize| (squares[j] - count * drift[j] * drift[j]).max(0.0);
        let deviation = each(&|j| {
            let deviation = (scatter(j) / divisor).sqrt() / rough.scale[j];
            if deviation > 0.0 && preprocessing.scales_by_mean(j, columns) {
                preprocessing.scale_by_mean(mean[j], census.count, divisor)
            } else {
                deviation
            }
        });
        let unit = match widest(sums, &deviation) {
            Some(column) if !standardize => power_of_two_near(deviation[column]),
            _ => 1.0,
        };
        let scale = each(&|j| match deviation[j] {
            0.0 => 0.0,
            // The reciprocal of a subnormal number may overflow.
            deviation if standardize => deviation.max(f64::MIN_POSITIVE).recip(),
            _ => unit.recip(),
        });
        let offset = each(&|j| -drift[j] * (scale[j] / rough.scale[j]));
        let total = (0..columns).map(|j| scatter(j) * (scale[j] / rough.scale[j]).powi(2)).sum();
        let transform = ColumnTransform { shift: rough.shift.clone(), scale, offset };
        Self { mean, deviation, transform, unit, total }
    }
}

/// The columns that are not constant.
fn varying(sums: &Survey) -> impl Iterator<Item = usize> {
    (0..sums.squares.len()).filter(|&j| sums.squares[j] > 0.0)
}

/// The column with the largest `deviation`, unless all are constant.
fn widest(sums: &Survey, deviation: &[f64]) -> Option<usize> {
    varying(sums).max_by(|&a, &b| deviation[a].total_cmp(&deviation[b]))
}
