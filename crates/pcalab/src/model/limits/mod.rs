//! Setting a model's limits on outliers from its training rows.
//!
//! A model leans towards the rows that it was fitted to, so they lie further along its axes, and
//! closer to their span, than new rows will. Limits for new rows therefore come from the distances
//! that the fitted rows would have had if each had been left out of the fit.

mod downdate;
mod held_out;
mod quantile;
mod residuals;

pub(super) use downdate::{Pole, held_out_poles};
use held_out::held_out_by_guess;
pub(crate) use held_out::{HeldOut, held_out};
use pcalab_linalg::random::Random;
use quantile::{SquaresDistribution, hotelling};

use super::Model;
use crate::outliers::{ControlLimits, Distance, picked};
use crate::{Error, Result, Source};

/// The most rows that are held out. More would hardly move the limits.
const MOST_ROWS: usize = 10_000;
/// The chance that a normal row is taken for a wild one, and so has no say in the limits.
const WILD_CHANCE: f64 = 1e-5;
/// How far the mean of held-out T² may be from Hotelling's, as a share of it, for his limit to be used.
const HOTELLING_SLACK: f64 = 0.03;
/// If limits for normal rows flag this share of the training rows beyond their level, the rows are not normal.
const MOST_OUTLIERS: f64 = 0.1;
/// The rounding in an orthogonal distance, in ε times the length of a typical centred row.
const ROUNDING: f64 = 64.0;

/// How long the tails of the distances are taken to be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tails {
    /// As long as they are found to be, so that limits keep their level on data that is not normal.
    AsFound,
    /// No longer than those of normal rows, given the largest variance in a direction outside the
    /// span. Anything further out is then an outlier.
    Normal { largest_residual: f64 },
}

impl Model {
    /// The same model with limits for the [distances](Self::distances) of new rows, each of which a normal
    /// row stays within at the chance `level`. `rows` are its training rows, or a random sample of them.
    pub fn fit_limits(self, rows: Source<'_>, level: f64) -> Result<Self> {
        self.learn_from_prepared(rows, |plain, rows| plain.with_limits_from(rows, level))
    }

    fn with_limits_from(self, rows: Source<'_>, level: f64) -> Result<Self> {
        let model = Self { limits: None, ..self };
        let (distances, sample, held, variance);
        if model.encoder.has_gaps_to_fill(rows)? {
            let filled = model.filled_rows(rows)?;
            sample = model.sample_for_limits(&filled.distances, level)?;
            (held, variance) = model.held_out_with_gaps(&filled, &sample)?;
            distances = model.as_if_whole(&filled.distances, &filled.gaps, variance);
        } else {
            distances = model.distances_source(rows)?;
            sample = model.sample_for_limits(&distances, level)?;
            held = held_out(&model, rows, &distances, &sample, 1.0)?;
            variance = model.residual_variance(&held.distances);
        }
        let mut limits = ControlLimits::around(&model, &held.distances, level, Tails::AsFound);
        limits.residual_variance = Some(variance);
        let tails = Tails::Normal { largest_residual: held.largest_residual };
        let limits = limits.with_fitted_rows(&model, &distances, &sample, tails);
        Ok(Self { limits: Some(limits), ..model })
    }

    /// A rougher [`fit_limits`](Self::fit_limits), for when only the `distances` of some or all of the
    /// training rows are at hand. It takes what the model left out to be noise of one size.
    pub fn with_limits(self, distances: &[Distance], level: f64) -> Result<Self> {
        let sample = self.sample_for_limits(distances, level)?;
        let held = held_out_by_guess(&self, &picked(distances, &sample));
        let mut limits = ControlLimits::around(&self, &held, level, Tails::AsFound);
        // A component that fitted noise adds little to a new row's T², so the mean counts the others.
        let rows = self.n_samples() as f64;
        let rank = self.rank().max(1) as f64;
        let mean = moments(&held, |row| row.score, f64::INFINITY).mean;
        let real = (mean * (rows - 2.0) / (rows + mean)).clamp(f64::EPSILON, rank);
        if real < (1.0 - HOTELLING_SLACK) * rank {
            limits.score_cutoff =
                limits.score_cutoff.max(hotelling(real, rows, 1.0 - level).sqrt());
        }
        // The distances of rows with gaps were measured against this.
        limits.residual_variance = self.limits.as_ref().and_then(|limits| limits.residual_variance);
        let limits = limits.with_fitted_rows(&self, distances, &sample, Tails::AsFound);
        Ok(Self { limits: Some(limits), ..self })
    }

    /// Whether it can have limits: it must have been fitted to enough rows, which counted equally
    /// and were not genotypes.
    pub fn can_have_limits(&self) -> bool {
        let has_enough_rows = self.n_samples() >= self.rank().max(1) + 2;
        let is_usual = !self.is_weighted() && !self.preprocessing().genotypes;
        has_enough_rows && is_usual && self.check_total_is_known().is_ok()
    }

    /// The limits that it was given, or else its [`fence`](Self::fence).
    pub fn limits(&self) -> Option<&ControlLimits> {
        self.limits.as_ref().or(self.fence())
    }

    /// The same model with limits for its own training rows, in place of those for new rows. It
    /// judges all of them rightly, even if the limits were set from a sample.
    pub fn for_training_rows(mut self) -> Self {
        if let Some(limits) = &mut self.limits
            && let Some(cutoffs) = limits.fitted_cutoffs
        {
            let mut own = ControlLimits::new(limits.level, cutoffs);
            own.flagged = limits.flagged;
            own.residual_variance = limits.residual_variance;
            *limits = own;
        }
        self
    }

    /// The variance in each direction outside the span, among rows at these `distances`.
    pub(crate) fn residual_variance(&self, distances: &[Distance]) -> f64 {
        let residual = moments(distances, |row| row.orthogonal, f64::INFINITY).mean;
        residual / (self.n_features() - self.rank()).max(1) as f64
    }

    /// The rows to hold out, among those at `distances`.
    fn sample_for_limits(&self, distances: &[Distance], level: f64) -> Result<Vec<usize>> {
        ControlLimits::check_level(level)?;
        self.check_total_is_known()?;
        if self.is_weighted() {
            let allowed = "equal for limits on outliers, which assume that every row counts alike";
            return Err(Error::invalid("the weight of the rows", "unequal", allowed));
        }
        if self.preprocessing().genotypes {
            return Err(Error::invalid(
                "the data",
                "genotypes",
                "other numbers for limits on outliers",
            ));
        }
        let present: Vec<usize> =
            (0..distances.len()).filter(|&i| !distances[i].is_missing()).collect();
        if !self.can_have_limits() || present.len() < 2 {
            let allowed = "at least k + 2 for limits on outliers; keep fewer components";
            return Err(Error::invalid(
                "the number of rows",
                self.n_samples().min(present.len()),
                allowed,
            ));
        }
        Ok(picked(&present, &Random::new(0).subset(present.len(), MOST_ROWS)))
    }
}

impl ControlLimits {
    /// Limits for one more row like those at `distances`. The model must have had two rows more than
    /// its rank.
    pub(crate) fn around(model: &Model, distances: &[Distance], level: f64, tails: Tails) -> Self {
        let tail = 1.0 - level;
        let rows = model.n_samples() as f64;
        let [along, outside] = match tails {
            Tails::AsFound => [f64::INFINITY; 2],
            Tails::Normal { largest_residual } => {
                [rows / (rows - model.rank() as f64), largest_residual]
            }
        };
        let t_squares = moments(distances, |row| row.score, along);
        let residuals = moments(distances, |row| row.orthogonal, outside);
        let t_limit = textbook_limit(model, &t_squares, tail, tails)
            .unwrap_or_else(|| t_squares.limit(tail).max(least_limit(model, residuals.mean, tail)));
        Self::new(level, [t_limit.sqrt(), residuals.limit(tail).sqrt().max(rounding(model))])
    }

    /// The same limits, which judge the training rows at `distances` against a `sample` of themselves.
    fn with_fitted_rows(
        mut self,
        model: &Model,
        distances: &[Distance],
        sample: &[usize],
        tails: Tails,
    ) -> Self {
        let sample = picked(distances, sample);
        let mut own = Self::around(model, &sample, self.level, tails);
        let beyond = sample.iter().filter(|row| own.flags(row)).count() as f64;
        if beyond > (MOST_OUTLIERS + 2.0 * (1.0 - self.level)) * sample.len() as f64 + 3.0 {
            own = Self::around(model, &sample, self.level, Tails::AsFound);
        }
        self.fitted_cutoffs = Some([own.score_cutoff, own.orthogonal_cutoff]);
        self.knowing(distances, |i| own.flags(&distances[i]))
    }
}

/// Those of the square of each row's `size`, without any wild ones.
///
/// This is a forward search: from all but the largest, it takes in every value that those
/// so far make plausible. So a long tail is followed to its end, but no gap is crossed.
fn moments(
    rows: &[Distance],
    size: fn(&Distance) -> f64,
    largest_weight: f64,
) -> SquaresDistribution {
    let mut squares: Vec<f64> =
        rows.iter().map(|row| size(row).powi(2)).filter(|square| square.is_finite()).collect();
    squares.sort_by(f64::total_cmp);
    // Where the tail may be of any length, rare values that are quite usual must not pass for wild.
    let is_normal = largest_weight.is_finite();
    let quarter = squares.len() / 4;
    let suspects = if is_normal { quarter } else { quarter.min(squares.len() / 32 + 3) };
    let mut count = squares.len() - suspects;
    loop {
        let found = SquaresDistribution::of_sample(&squares[..count], largest_weight);
        if count == squares.len() {
            return found;
        }
        // Values that are all alike, as those of repeated rows are, say nothing of the next.
        let is_flat = squares[0] >= (1.0 - f64::EPSILON.sqrt()) * squares[count - 1];
        let limit = if is_flat { squares[count] } else { found.limit(WILD_CHANCE) };
        match squares[count..].partition_point(|&square| square <= limit) {
            0 => return found,
            more => count += more,
        }
    }
}

/// Hotelling's limit on T², if the moments that were `found` bear it out. It has no sampling error,
/// and is right for normal rows if the components stand clear of those that were left out.
fn textbook_limit(
    model: &Model,
    found: &SquaresDistribution,
    tail: f64,
    tails: Tails,
) -> Option<f64> {
    let rows = model.n_samples() as f64;
    let rank = model.rank().max(1) as f64;
    let divisors = (rows - model.preprocessing().ddof as f64) / (rows - 1.0);
    let limit = divisors * hotelling(rank, rows, tail);
    let mean = divisors * rank * (rows - rows.recip()) / (rows - rank - 2.0).max(1.0);
    // Each is allowed about three standard errors. Over all the rows, the mean has next to none.
    let mean_error = (2.0 / rank * (found.count.recip() - rows.recip()).max(0.0)).sqrt();
    let has_mean = (found.mean / mean - 1.0).abs() <= HOTELLING_SLACK + 3.0 * mean_error;
    let has_tail = tails != Tails::AsFound
        || found.limit(tail) - limit <= 3.0 * (limit - mean).abs() / found.count.sqrt();
    (model.rank() == 0 || (has_mean && has_tail)).then_some(limit)
}

/// The limit on T² if no component were real. A new row then varies along each axis as it does in
/// any direction outside the span, given a mean Q of `residual`.
fn least_limit(model: &Model, residual: f64, tail: f64) -> f64 {
    let noise = residual / (model.n_features() - model.rank()).max(1) as f64;
    let variances = &model.explained_variance()[..model.rank()];
    let weights: Vec<f64> = variances.iter().map(|variance| (noise / variance).min(1.0)).collect();
    SquaresDistribution::of_weighted_squares(&weights).limit(tail)
}

/// The orthogonal distance that rounding could give a row which lies in the span.
fn rounding(model: &Model) -> f64 {
    let means = model.mean().iter().zip(model.encoder.multipliers());
    let origin = means.fold(0.0, |norm: f64, (mean, weight)| norm.hypot(mean * weight));
    model.run().precision.epsilon() * (ROUNDING * model.total_variance().sqrt() + origin)
}
