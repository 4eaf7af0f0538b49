//! Means and standard deviations in one pass, wherever the data lies and whatever its units.
//!
//! Σx² − (Σx)²/n cancels badly unless x is already near zero. So a few rows give each column a
//! rough centre and size, the pass sums the differences, and the small remainder is corrected
//! afterwards. The sums show whether the guess was good enough; if not, the pass is repeated.

use pcalab_linalg::faer::ColRef;
use pcalab_linalg::{ColumnSums, ColumnTransform, Shifted, power_of_two_near, sort_lanes};
use rayon::prelude::*;

use super::{Data, Gram, check_finite};
use crate::{Error, Precision, Preprocessing, Result, Source, Summary};

/// The first two moments of each column, and the frame that turns the data into A.
#[derive(Clone, Debug)]
pub(crate) struct Moments {
    /// Zero without centring.
    pub mean: Vec<f64>,
    /// Exactly zero for a constant column.
    pub deviation: Vec<f64>,
    pub frame: ColumnTransform,
    /// What one unit of A is in the model's units.
    pub unit: f64,
    /// ‖A‖² in the Frobenius norm.
    pub total: f64,
}

/// A pass whose frame proved good enough.
struct Survey {
    frame: ColumnTransform,
    squares: Vec<f64>,
    /// The mean that remained in the frame, or zero without centring.
    drift: Vec<f64>,
}

impl Survey {
    fn varying(&self) -> impl Iterator<Item = usize> {
        (0..self.squares.len()).filter(|&j| self.squares[j] > 0.0)
    }

    /// The column with the largest `deviation`, unless all are constant.
    fn widest(&self, deviation: &[f64]) -> Option<usize> {
        self.varying().max_by(|&a, &b| deviation[a].total_cmp(&deviation[b]))
    }
}

impl Moments {
    pub(super) fn of(data: Data<'_>) -> Result<Self> {
        let ((), survey) = survey(data, |matrix| ((), matrix.column_sums()))?;
        Self::of_rows(data, &survey)
    }

    /// Those of only some of the rows. No variance is too small here, since the other rows may raise it.
    pub(crate) fn of_part(data: Data<'_>) -> Result<Self> {
        let ((), survey) = survey(data, |matrix| ((), matrix.column_sums()))?;
        Ok(Self::new(data.samples(), data.preprocessing, &survey))
    }

    /// Also returns AᵀA, from the same pass.
    pub(super) fn with_gram(data: Data<'_>) -> Result<(Self, Gram)> {
        let (mut gram, survey) = survey(data, |matrix| matrix.gram())?;
        let moments = Self::of_rows(data, &survey)?;
        let rows = data.source.shape().0 as f64;
        let ratios: Vec<f64> = moments
            .frame
            .scale
            .iter()
            .zip(&survey.frame.scale)
            .map(|(new, old)| new / old)
            .collect();
        let drift = &survey.drift;
        let centred = |sum: f64, i: usize, j: usize| {
            (sum - rows * (drift[i] * drift[j])) * (ratios[i] * ratios[j])
        };
        for j in 0..gram.ncols() {
            gram.col_as_slice_mut(j)
                .iter_mut()
                .enumerate()
                .for_each(|(i, sum)| *sum = centred(*sum, i, j));
        }
        let squares: Vec<f64> =
            (0..drift.len()).map(|j| centred(survey.squares[j], j, j)).collect();
        Ok((moments, Gram::new(gram, &squares, data.precision)))
    }

    /// Those of the rows behind `summary`.
    pub(crate) fn of_summary(summary: &Summary, preprocessing: Preprocessing) -> Result<Self> {
        let (rows, Summary { mean, norms, .. }) = (summary.count as f64, summary);
        let column = |j: usize| {
            let (high, low) = if preprocessing.center { mean[j] } else { (0.0, 0.0) };
            let norm = if preprocessing.center {
                norms[j]
            } else {
                norms[j].hypot(rows.sqrt() * (mean[j].0 + mean[j].1))
            };
            let scale = power_of_two_near(norm / rows.sqrt()).recip();
            let drift = if norm > 0.0 { low * scale } else { 0.0 };
            (high, scale, (norm * scale).powi(2) + rows * drift * drift, drift)
        };
        let (shift, scale, squares, drift) = (0..mean.len()).map(column).collect();
        let survey = Survey { frame: ColumnTransform::new(shift, scale), squares, drift };
        let moments = Self::new(summary.count, preprocessing, &survey);
        match moments.unrepresentable(preprocessing, &survey) {
            None => Ok(moments),
            Some(column) => Err(Error::invalid(
                format!("the variance of column {}", column + 1),
                "outside the range of f64",
                "inside it; change its units",
            )),
        }
    }

    /// An entry x is stored to within ε·|x|. This is the sum of the squares of that along `axis`, in
    /// the units of A.
    pub(crate) fn rounding_along(
        &self,
        axis: ColRef<'_, f64>,
        precision: Precision,
        rows: usize,
    ) -> f64 {
        let size = |j: usize| self.mean[j].hypot(self.deviation[j]) * self.frame.scale[j];
        let squares: f64 = (0..axis.nrows()).map(|j| (axis[j] * size(j)).powi(2)).sum();
        precision.epsilon().powi(2) * squares * rows as f64
    }

    /// The standard deviations of the columns of A that are not constant.
    pub(crate) fn varying_deviations(&self) -> impl Iterator<Item = f64> {
        let columns = self.deviation.iter().zip(&self.frame.scale);
        columns.map(|(deviation, scale)| deviation * scale).filter(|&deviation| deviation > 0.0)
    }

    /// The same, for rows that are centred already.
    pub(crate) fn in_place(self) -> Self {
        Self { frame: ColumnTransform::new(vec![0.0; self.mean.len()], self.frame.scale), ..self }
    }

    fn of_rows(data: Data<'_>, survey: &Survey) -> Result<Self> {
        let moments = Self::new(data.samples(), data.preprocessing, survey);
        match moments.unrepresentable(data.preprocessing, survey) {
            None => Ok(moments),
            Some(column) => Err(out_of_range(data.source, column)),
        }
    }

    /// A column whose variance the model would need, but `f64` cannot hold.
    fn unrepresentable(&self, preprocessing: Preprocessing, survey: &Survey) -> Option<usize> {
        let deviation = &self.deviation;
        if preprocessing.standardize {
            return survey.varying().find(|&j| !deviation[j].is_normal());
        }
        let total: f64 = deviation.iter().map(|deviation| deviation * deviation).sum();
        if total.is_normal() { None } else { survey.widest(deviation) }
    }

    fn new(rows: usize, preprocessing: Preprocessing, survey: &Survey) -> Self {
        let columns = survey.squares.len();
        let Survey { frame: ColumnTransform { shift, scale: rough_scale, .. }, squares, drift } =
            survey;
        let divisor = (rows - preprocessing.ddof) as f64;
        let each = |entry: &dyn Fn(usize) -> f64| (0..columns).map(entry).collect::<Vec<f64>>();

        let mean = each(&|j| shift[j] + drift[j] / rough_scale[j]);
        let spread = |j: usize| (squares[j] - rows as f64 * drift[j] * drift[j]).max(0.0);
        let deviation = each(&|j| (spread(j) / divisor).sqrt() / rough_scale[j]);
        let deviation =
            each(&|j| preprocessing.scale(columns - 1 - j, (mean[j], deviation[j]), rows));

        let standardize = preprocessing.standardize;
        let widest = survey.widest(&deviation);
        let unit = widest.filter(|_| !standardize).map_or(1.0, |j| power_of_two_near(deviation[j]));
        let scale = each(&|j| match deviation[j] {
            0.0 => 0.0,
            // The reciprocal of a subnormal number may overflow.
            deviation if standardize => deviation.max(f64::MIN_POSITIVE).recip(),
            _ => unit.recip(),
        });
        let offset = each(&|j| -drift[j] * (scale[j] / rough_scale[j]));
        let total = (0..columns).map(|j| spread(j) * (scale[j] / rough_scale[j]).powi(2)).sum();
        Self {
            mean,
            deviation,
            frame: ColumnTransform { shift: shift.clone(), scale, offset },
            unit,
            total,
        }
    }
}

/// Runs `pass` in better and better frames until its sums can be trusted. Once is nearly always enough.
fn survey<T>(data: Data<'_>, pass: impl Fn(Shifted<'_>) -> (T, ColumnSums)) -> Result<(T, Survey)> {
    let (source, center) = (data.source, data.preprocessing.center);
    let (rows, columns) = (source.shape().0 as f64, source.shape().1);
    let smallest = data.precision.epsilon().powi(4);
    let mut frame = frame_from_sample(source, center);
    let (mut rescaled, mut recentred) = (false, false);
    loop {
        data.count_passes(1);
        let (result, sums) = pass(Shifted::new(source, &frame, data.precision));
        let in_range = |j: usize| {
            sums.magnitudes[j] == 0.0 || (smallest..smallest.recip()).contains(&sums.squares[j])
        };
        if let Some(column) = (0..columns).find(|&j| !in_range(j)) {
            if std::mem::replace(&mut rescaled, true) {
                return Err(out_of_range(source, column));
            }
            data.count_passes(1);
            frame = frame_from_extremes(source, center)?;
            recentred = false;
            continue;
        }
        let drift: Vec<f64> =
            sums.values.iter().map(|sum| if center { sum / rows } else { 0.0 }).collect();
        // Up to three quarters of a sum of squares may cancel, at the price of two bits.
        let cancels = |j: usize| rows * drift[j] * drift[j] > 0.75 * sums.squares[j];
        if !(0..columns).any(cancels) || std::mem::replace(&mut recentred, true) {
            return Ok((result, Survey { frame, squares: sums.squares, drift }));
        }
        for ((shift, scale), drift) in frame.shift.iter_mut().zip(&frame.scale).zip(drift) {
            *shift = source.precision().round(*shift + drift / scale);
        }
    }
}

/// Centres on the interquartile mean of evenly spaced rows, which a rare spike does not move and
/// which is exact for a constant column. A column of mostly zeros is near enough its mean already.
fn frame_from_sample(source: Source<'_>, center: bool) -> ColumnTransform {
    /// Columns sorted together, as the lanes of vectors.
    const LANES: usize = 16;
    let (rows, columns) = source.shape();
    let count = (rows / 512).clamp(16, 128).min(rows);
    let picks: Vec<usize> = (0..count).map(|i| (2 * i + 1) * rows / (2 * count)).collect();
    let sampled = |first: usize, place: usize| -> [f64; LANES] {
        let (mut entries, row) = ([0.0; LANES], picks[place]);
        for (entry, column) in entries.iter_mut().zip(first..columns) {
            *entry = match source {
                Source::Sparse(matrix) if matrix.transposed().row(column).len() < rows => {
                    let stored =
                        matrix.transposed().row(column).take(if place == 0 { count } else { 0 });
                    stored.fold(0.0, |most: f64, (_, value)| most.max(value.abs()))
                }
                _ => source.get(row, column),
            };
        }
        entries
    };
    let group = |first: usize| {
        let mut sorted: Vec<[f64; LANES]> = (0..count).map(|place| sampled(first, place)).collect();
        sort_lanes(&mut sorted);
        (0..LANES.min(columns - first)).map(move |lane| {
            let middle = &sorted[count / 4..count - count / 4];
            let above = middle.iter().map(|row| row[lane] - middle[0][lane]).sum::<f64>();
            let mut centre = middle[0][lane] + above / middle.len() as f64;
            // With few digits in the shift, products of counts and pixels are exact even in `f32`.
            let range = middle[middle.len() - 1][lane] - middle[0][lane];
            if range > f64::MIN_POSITIVE / f64::EPSILON {
                let step = power_of_two_near(range) / 2.0;
                centre = (centre / step).round() * step;
            }
            column_frame(
                source,
                if center { centre } else { 0.0 },
                sorted[0][lane],
                sorted[count - 1][lane],
            )
        })
    };
    let groups = (0..columns).into_par_iter().step_by(LANES).with_min_len(256);
    let (shift, scale) = groups.flat_map_iter(group).unzip();
    ColumnTransform::new(shift, scale)
}

/// Reads every entry, so that nothing can overflow, or finds the entry that is not a number.
fn frame_from_extremes(source: Source<'_>, center: bool) -> Result<ColumnTransform> {
    let (rows, columns) = source.shape();
    check_finite(source)?;
    let mut extremes = vec![(f64::INFINITY, f64::NEG_INFINITY); columns];
    for row in 0..rows {
        for (j, (low, high)) in extremes.iter_mut().enumerate() {
            (*low, *high) = (low.min(source.get(row, j)), high.max(source.get(row, j)));
        }
    }
    let column = |(low, high): (f64, f64)| {
        column_frame(source, if center { low.midpoint(high) } else { 0.0 }, low, high)
    };
    let (shift, scale) = extremes.into_iter().map(column).unzip();
    Ok(ColumnTransform::new(shift, scale))
}

/// The shift and scale that bring `low..=high` to about ±1.
fn column_frame(source: Source<'_>, middle: f64, low: f64, high: f64) -> (f64, f64) {
    let shift = source.precision().round(middle);
    let reach = (high - shift).abs().max((low - shift).abs());
    (shift, power_of_two_near(if reach > 0.0 { reach } else { shift.abs() }).recip())
}

fn out_of_range(source: Source<'_>, column: usize) -> Error {
    let size = |row: &usize| source.get(*row, column).abs();
    let row = (0..source.shape().0).rev().max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
    Error::OutOfRange { row, column, value: source.get(row, column) }
}
