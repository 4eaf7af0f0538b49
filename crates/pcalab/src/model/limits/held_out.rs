//! The distances that fitted rows would have had, each left out of the fit in turn.
//!
//! **Method.** The [downdate](super::downdate) needs the whole spectrum, and a model holds only its
//! top. The rest comes from the residuals of a probe of a few hundred rows. If those are all the
//! rows, nothing is estimated. Otherwise the probe's eigenvalues are shifted and stretched to have
//! the moments that all the rows' would have, and each other row grows as the row of the probe
//! does that has the same rank in distance.
//!
//! **Cost.** One Gram matrix of the probe, and its eigenvectors.

use pcalab_linalg::Shifted;
use pcalab_linalg::dense::{add_product, fill};
use pcalab_linalg::random::Random;
use rayon::prelude::*;

use super::downdate::{Downdate, Growth};
use super::residuals::Residuals;
use crate::outliers::{Distance, Ellipsoid, picked};
use crate::{Mat, Model, Precision, Result, Source};

/// The rows in the probe, unless there are more components than that.
const PROBE_ROWS: usize = 300;
/// The columns of the probe that are held at a time.
const STRIP: usize = 1024;
/// The eigenvalues that stand for a spectrum of which only the mean is known.
const GUESSED_VALUES: usize = 16;

/// Where some fitted rows would lie.
pub(crate) struct HeldOut {
    pub distances: Vec<Distance>,
    /// The largest variance in any direction outside the span.
    pub largest_residual: f64,
}

/// Holds out a `sample` of finite `rows`, all of which lie at `distances` from `model`. If they had
/// gaps, they have been filled, and `observed` is the share of their residuals' degrees of freedom
/// that the gaps left.
pub(crate) fn held_out(
    model: &Model,
    rows: Source<'_>,
    distances: &[Distance],
    sample: &[usize],
    observed: f64,
) -> Result<HeldOut> {
    let fitted = picked(distances, sample);
    if model.rank() == 0 {
        return Ok(HeldOut { distances: fitted, largest_residual: 0.0 });
    }
    let places = Random::new(0).subset(sample.len(), PROBE_ROWS.max(model.rank()));
    let members = picked(sample, &places);
    let (growths, largest_residual) =
        Probe::new(model, rows, &members, observed)?.growths(distances)?;
    let scores = grown(&fitted, &places, |row| row.score, |i| growths[i].t_squared);
    let orthogonals = grown(&fitted, &places, |row| row.orthogonal, |i| growths[i].residual);
    let distance = |(score, orthogonal)| Distance { score, orthogonal };
    Ok(HeldOut {
        distances: scores.into_iter().zip(orthogonals).map(distance).collect(),
        largest_residual,
    })
}

/// The `size` of each row after growing. The square of the `i`th of `members` grows by `growth(i)`.
fn grown(
    rows: &[Distance],
    members: &[usize],
    size: fn(&Distance) -> f64,
    growth: impl Fn(usize) -> f64,
) -> Vec<f64> {
    let mut ranked: Vec<(f64, f64)> =
        members.iter().enumerate().map(|(i, &row)| (size(&rows[row]), growth(i))).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let grow = |row: &Distance| {
        let rank = ranked.partition_point(|member| member.0 < size(row));
        times_root(size(row), ranked[rank.min(ranked.len() - 1)].1)
    };
    rows.iter().map(grow).collect()
}

/// A growth is NaN where there is nothing to grow, as with no directions outside the span.
fn times_root(size: f64, growth: f64) -> f64 {
    if growth.is_nan() || size == 0.0 { size } else { size * growth.sqrt() }
}

/// A rougher [`held_out`], from the distances alone. A row is taken to lie equally along all axes,
/// and the spectrum that was left out to be that of noise of one size.
pub(super) fn held_out_by_guess(model: &Model, distances: &[Distance]) -> Vec<Distance> {
    let count = model.rank();
    if count == 0 {
        return distances.to_vec();
    }
    let rows = model.n_samples() as f64;
    let unit = model.explained_variance()[count - 1];
    let kept: Vec<f64> = scatter(model, rows);
    let (average, aspect) = noise_bulk(model, rows);
    let middle = (average * (1.0 + aspect)).min((average + kept[count - 1]) / 2.0);
    let reach = (average * (3.0 * aspect).sqrt()).min(kept[count - 1] - middle);
    let value = |j: usize| middle + reach * (1.0 - (2 * j + 1) as f64 / GUESSED_VALUES as f64);
    let rest: Vec<f64> = (0..GUESSED_VALUES).map(value).collect();
    let downdate = Downdate::new(&kept, &rest, rows, model.preprocessing().center);
    let hold_out = |row: &Distance| {
        let growth = downdate.growth(|j| match model.explained_variance()[..count].get(j) {
            Some(variance) => variance / unit * row.score.powi(2) / count as f64,
            None => row.orthogonal.powi(2) / unit / GUESSED_VALUES as f64,
        });
        Distance {
            score: times_root(row.score, growth.t_squared),
            orthogonal: times_root(row.orthogonal, growth.residual),
        }
    };
    distances.par_iter().map(hold_out).collect()
}

/// The model's eigenvalues in the scatter matrix of so many `rows`, with its last variance as the unit.
fn scatter(model: &Model, rows: f64) -> Vec<f64> {
    let variances = &model.explained_variance()[..model.rank()];
    let divisor = (rows - model.preprocessing().ddof as f64).max(1.0);
    variances.iter().map(|variance| variance / variances[variances.len() - 1] * divisor).collect()
}

/// The mean of the eigenvalues that were left out, in the same terms; and the ratio of the shorter side
/// to the longer for a matrix of noise that would have them (Marchenko and Pastur).
fn noise_bulk(model: &Model, rows: f64) -> (f64, f64) {
    let height = (model.n_samples() - 1 - model.rank()).max(1) as f64;
    let width = (model.n_features() - model.rank()).max(1) as f64;
    let unit = model.explained_variance()[model.rank() - 1];
    (model.noise_variance() / unit * (rows - 1.0), height.min(width) / height.max(width))
}

/// Some of the fitted rows.
struct Probe<'a> {
    model: &'a Model,
    /// The model's, with its last standard deviation as the unit.
    ellipsoid: Ellipsoid<'a>,
    rows: Source<'a>,
    /// The columns that are over half full, in which even a zero of a sparse row is far from the mean.
    full_columns: Vec<usize>,
    members: &'a [usize],
    observed: f64,
}

impl<'a> Probe<'a> {
    fn new(
        model: &'a Model,
        rows: Source<'a>,
        members: &'a [usize],
        observed: f64,
    ) -> Result<Self> {
        let mut ellipsoid = model.ellipsoid(model.axes()?);
        let unit = ellipsoid.deviations[model.rank() - 1];
        for weight in &mut ellipsoid.weights {
            *weight /= unit;
        }
        let is_full = Shifted::shifted_columns(rows, None);
        let full_columns = (0..is_full.len()).filter(|&column| is_full[column]).collect();
        Ok(Self { model, ellipsoid, rows, full_columns, members, observed })
    }

    /// With gaps, a column's loadings rest on this many rows, not on n.
    fn fitted_rows(&self) -> f64 {
        (self.model.n_samples() as f64 * self.observed).max(self.model.rank() as f64 + 2.0)
    }

    /// The growth of each member, given the `distances` of all the rows; and the largest variance
    /// outside the span.
    fn growths(&self, distances: &[Distance]) -> Result<(Vec<Growth>, f64)> {
        let count = self.model.rank();
        let (scores, mut rest) = self.decompose()?;
        rest.scale(self.observed.recip());
        let mut kept = scatter(self.model, self.fitted_rows());
        let values = rest.values_among(self.fitted_rows(), kept[count - 1]);
        if self.observed < 1.0 && self.model.gaps().fill.is_some() {
            // Filling a share 1 − p of the cells with means adds noise, and leaves p² of what stands above it.
            let (average, aspect) = noise_bulk(self.model, self.fitted_rows());
            let edge = (average * (1.0 + aspect.sqrt()).powi(2)).min(kept[count - 1]);
            for value in &mut kept {
                *value = values[0] + (*value - edge) / (self.observed * self.observed);
            }
        }
        let downdate =
            Downdate::new(&kept, &values, self.fitted_rows(), self.model.preprocessing().center);
        let unexplained = self.unexplained_shares();
        let variances = &self.model.explained_variance()[..count];
        let usual_signal = variances.iter().sum::<f64>() / variances[count - 1];
        let growth = |i: usize| {
            let mass = |j: usize| {
                if j < count { scores[(i, j)].powi(2) } else { rest.masses[(i, j - count)] }
            };
            let mut growth = downdate.growth(mass);
            if let Some(shares) = &unexplained {
                let residual = distances[self.members[i]].orthogonal.powi(2) * growth.residual;
                let signal = scores.row(i).squared_norm_l2() / usual_signal;
                growth.residual *= self.rescaling(self.members[i], shares, residual, signal);
            }
            growth
        };
        let largest =
            values[0] / (self.fitted_rows() - 1.0) * self.model.explained_variance()[count - 1];
        Ok(((0..self.members.len()).into_par_iter().map(growth).collect(), largest))
    }

    /// The members' scores, and the spectrum of their residuals.
    fn decompose(&self) -> Result<(Mat<f64>, Residuals)> {
        let axes = self.ellipsoid.axes;
        let height = self.members.len();
        let columns = axes.nrows();
        if self.rows.density().is_some() && columns > height {
            let rows = self.rows.pick(self.members);
            let transform = self.ellipsoid.transform();
            let rows = Shifted::new(rows.source(), &transform, Precision::F64);
            let scores = rows.times(axes);
            let (mut gram, _) = rows.transposed().gram();
            add_product(gram.as_mut(), -1.0, scores.as_ref(), scores.transpose());
            return Ok((scores, Residuals::of_gram(&gram)?));
        }
        let strips =
            || (0..columns).step_by(STRIP).map(|first| (first, STRIP.min(columns - first)));
        let cells = |first: usize, width: usize| -> Mat<f64> {
            fill(height, width, |i, j| {
                self.ellipsoid.entry(first + j, self.rows.get(self.members[i], first + j))
            })
        };
        let mut scores = Mat::zeros(height, axes.ncols());
        for (first, width) in strips() {
            add_product(
                scores.as_mut(),
                1.0,
                cells(first, width).as_ref(),
                axes.subrows(first, width),
            );
        }
        let residuals = |first: usize, width: usize| {
            let mut strip = cells(first, width);
            add_product(
                strip.as_mut(),
                -1.0,
                scores.as_ref(),
                axes.subrows(first, width).transpose(),
            );
            strip
        };
        let rest = if columns <= height {
            Residuals::of_rows(&residuals(0, columns))?
        } else {
            let mut gram = Mat::zeros(height, height);
            for (first, width) in strips() {
                let strip = residuals(first, width);
                add_product(gram.as_mut(), 1.0, strip.as_ref(), strip.transpose());
            }
            Residuals::of_gram(&gram)?
        };
        Ok((scores, rest))
    }

    /// Each column's share of the variance outside the span, if the columns are standardised.
    fn unexplained_shares(&self) -> Option<Vec<f64>> {
        self.model.scale()?;
        let Ellipsoid { axes, deviations, weights, .. } = &self.ellipsoid;
        let mut shares: Vec<f64> = weights.iter().map(|&weight| f64::from(weight > 0.0)).collect();
        for (axis, deviation) in axes.col_iter().zip(deviations) {
            for (share, weight) in shares.iter_mut().zip(axis.iter()) {
                *share = (*share - (weight * deviation).powi(2)).max(0.0);
            }
        }
        let total = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Some(shares.into_iter().map(|share| share / total).collect())
    }

    /// How much more the held-out `residual` Q of a `row` grows because the columns' standard
    /// deviations were found without it too. `signal` is its squared scores over a usual row's.
    fn rescaling(&self, row: usize, shares: &[f64], residual: f64, signal: f64) -> f64 {
        let rows = self.fitted_rows();
        let unit = self.ellipsoid.deviations[self.model.rank() - 1];
        let mut before = 0.0;
        let mut after = 0.0;
        let mut add = |column: usize, cell: f64| {
            let square = (self.ellipsoid.entry(column, cell) * unit).powi(2);
            let variance_without = (rows - 1.0 - square * rows / (rows - 1.0)) / (rows - 2.0);
            // A residual of variance q has the slope b on its cell x, so its square is about (bx)² + q(1 − b).
            let variance = (shares[column] * residual).min(1.0);
            let slope = variance / (variance + (1.0 - variance) * signal).max(f64::MIN_POSITIVE);
            let expected = slope * slope * square + variance * (1.0 - slope);
            // A column that varies only in this row has no scale without it.
            if variance_without > f64::EPSILON.sqrt() {
                before += expected;
                after += expected / variance_without;
            }
        };
        for &column in &self.full_columns {
            add(column, self.rows.get(row, column));
        }
        if let Source::Sparse(matrix) = self.rows {
            let is_other =
                |entry: &(usize, f64)| self.full_columns.binary_search(&entry.0).is_err();
            matrix.row(row).filter(is_other).for_each(|(column, cell)| add(column, cell));
        }
        if before > 0.0 { after / before } else { 1.0 }
    }
}
