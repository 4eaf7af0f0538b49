//! How far rows lie from a PCA model, and how far is too far.

use pcalab_linalg::dense::{add_product, product};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, FisherSnedecor, StudentsT};

use crate::{Error, Mat, MatRef, Model, Result, Source};

/// The cut-offs beyond which a row is an outlier.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fence {
    /// The chance that a good row, if rows are normal, stays within each cut-off.
    pub level: f64,
    /// The largest score distance.
    pub score_cutoff: f64,
    /// The largest orthogonal distance.
    pub orthogonal_cutoff: f64,
    /// How many of the rows that set them were beyond them.
    pub flagged: usize,
}

/// Where a row lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distance {
    /// From the centre within the span of the axes, in standard deviations: √Σ(scoreⱼ²/λⱼ).
    /// Its square is Hotelling's T².
    pub score: f64,
    /// From that span, in the units of the (standardised) data. Its square is the residual Q.
    pub orthogonal: f64,
}

impl Fence {
    /// Refuses a `level` that is no sensible chance.
    pub fn check_level(level: f64) -> Result<()> {
        let refusal = || {
            Error::invalid(
                "the level of the limits",
                level,
                "at least 0.5 and under 1, such as 0.99",
            )
        };
        (0.5..1.0).contains(&level).then_some(()).ok_or_else(refusal)
    }

    /// Whether a row at `distance` is an outlier.
    pub fn flags(&self, distance: &Distance) -> bool {
        !(distance.score <= self.score_cutoff && distance.orthogonal <= self.orthogonal_cutoff)
    }

    /// Prediction limits for a new row, given the distances of `good` rows that `model` was fitted to.
    /// There must be two of those, and the model must have had two rows more than its rank.
    pub(super) fn around(model: &Model, good: &[Distance], level: f64) -> Self {
        let (m, k) = (model.n_samples() as f64, model.rank().max(1) as f64);
        let valid = "the degrees of freedom are positive";
        // Hotelling's T².
        let quantile = FisherSnedecor::new(k, m - k).expect(valid).inverse_cdf(level);
        let score_cutoff = (quantile * k * (m * m - 1.0) / (m * (m - k))).sqrt();

        // A sum of squares to the power 1/3 is nearly normal (Wilson and Hilferty). Dividing by one
        // less the leverage gives the distance that a row would have had if left out of the fit.
        let leverage = |row: &Distance| (1.0 / m + row.score * row.score / (m - 1.0)).min(0.9);
        let roots: Vec<f64> = good
            .iter()
            .map(|row| (row.orthogonal / (1.0 - leverage(row))).powf(2.0 / 3.0))
            .collect();
        let m = roots.len() as f64;
        let mean = roots.iter().sum::<f64>() / m;
        let variance = roots.iter().map(|root| (root - mean).powi(2)).sum::<f64>() / (m - 1.0);
        let quantile = StudentsT::new(0.0, 1.0, m - 1.0).expect(valid).inverse_cdf(level);
        let cutoff = (mean + quantile * (variance * (1.0 + 1.0 / m)).sqrt()).powf(1.5);
        Self { level, score_cutoff, orthogonal_cutoff: cutoff.max(rounding(model)), flagged: 0 }
    }
}

/// The orthogonal distance that rounding could give a row which lies in the span.
fn rounding(model: &Model) -> f64 {
    let epsilon = model.run().precision.epsilon();
    let origin = model
        .mean()
        .iter()
        .zip(model.column_weights())
        .fold(0.0, |norm: f64, (mean, weight)| norm.hypot(mean * weight));
    epsilon.sqrt() * model.total_variance().sqrt() + 4.0 * epsilon * origin
}

/// A centre with axes and a standard deviation along each.
pub(super) struct Ellipsoid<'a> {
    pub center: &'a [f64],
    /// Multiplies each column after centring.
    pub weights: Vec<f64>,
    /// d × k.
    pub axes: MatRef<'a, f64>,
    pub deviations: Vec<f64>,
}

impl Ellipsoid<'_> {
    pub fn distances(&self, source: Source<'_>) -> Vec<Distance> {
        let (rows, columns) = source.shape();
        let height = ((1 << 15) / columns).max(16);
        let block = |first: usize| {
            let entry = |j: usize, cell: f64| (cell - self.center[j]) * self.weights[j];
            let count = height.min(rows - first);
            let mut points = match source {
                Source::Sparse(_) => Mat::from_fn(columns, count, |j, _| entry(j, 0.0)),
                _ => Mat::from_fn(columns, count, |j, i| entry(j, source.get(first + i, j))),
            };
            if let Source::Sparse(matrix) = source {
                for i in 0..count {
                    matrix.row(first + i).for_each(|(j, cell)| points[(j, i)] = entry(j, cell));
                }
            }
            let scores = product(self.axes.transpose(), points.as_ref());
            add_product(points.as_mut(), -1.0, self.axes, scores.as_ref());
            (0..points.ncols()).map(move |i| {
                let standard = scores
                    .col(i)
                    .iter()
                    .zip(&self.deviations)
                    .map(|(score, deviation)| (score / deviation).powi(2));
                Distance {
                    score: standard.sum::<f64>().abs().sqrt(),
                    orthogonal: points.col(i).norm_l2(),
                }
            })
        };
        (0..rows).into_par_iter().step_by(height).flat_map_iter(block).collect()
    }
}

impl Model {
    /// The same model with limits for the [distances](Self::distances) of new rows, each of which a normal
    /// row stays within at the chance `level`. `rows` are its training rows, or a random sample of them.
    pub fn fit_limits(self, rows: Source<'_>, level: f64) -> Result<Self> {
        let distances = self.distances_source(rows)?;
        self.with_limits(&distances, level)
    }

    /// The same model with limits for the [distances](Self::distances) of new rows, each of which a normal
    /// row stays within at the chance `level`. `sample` has those of some or all of its training rows.
    pub fn with_limits(self, sample: &[Distance], level: f64) -> Result<Self> {
        Fence::check_level(level)?;
        if !self.can_have_limits() || sample.len() < 2 {
            let allowed = "at least k + 2 for limits on outliers; keep fewer components";
            return Err(Error::invalid(
                "the number of rows",
                self.n_samples().min(sample.len()),
                allowed,
            ));
        }
        let mut limits = Fence::around(&self, sample, level);
        limits.flagged = sample.iter().filter(|row| limits.flags(row)).count();
        Ok(Self { limits: Some(limits), ..self })
    }

    /// Whether it was fitted to enough rows for that.
    pub fn can_have_limits(&self) -> bool {
        self.n_samples() >= self.rank().max(1) + 2
    }

    /// The limits that it was given, or else its [`fence`](Self::fence).
    pub fn limits(&self) -> Option<&Fence> {
        self.limits.as_ref().or(self.fence())
    }

    /// The distances of finite rows from a model with these `axes`, leaving out the `ignored` columns.
    /// Axes with no variance count as orthogonal.
    pub(crate) fn distances_from(
        &self,
        axes: MatRef<'_, f64>,
        source: Source<'_>,
        ignored: &[usize],
    ) -> Vec<Distance> {
        let deviations = self.explained_variance()[..self.rank()]
            .iter()
            .map(|variance| variance.sqrt())
            .collect();
        let (mut weights, axes) = (self.column_weights(), axes.subcols(0, self.rank()));
        // In standard deviations, any departure from a constant column is infinite.
        let rigid: Vec<usize> = (0..weights.len())
            .filter(|j| weights[*j] == 0.0 && ignored.binary_search(j).is_err())
            .collect();
        ignored.iter().for_each(|&j| weights[j] = 0.0);
        let mut distances =
            Ellipsoid { center: self.mean(), weights, axes, deviations }.distances(source);
        for (row, distance) in distances.iter_mut().enumerate() {
            if rigid.iter().any(|&j| source.get(row, j) != self.mean()[j]) {
                distance.orthogonal = f64::INFINITY;
            }
        }
        distances
    }
}
