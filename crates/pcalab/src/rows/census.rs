//! How many rows there are, and how evenly they are weighted.

use serde::{Deserialize, Serialize};

use super::Samples;
use crate::{Error, Result};

/// With less, all the rows but one together weigh no more than the rounding of that one.
const LEAST_DIVERSITY: f64 = f64::EPSILON * f64::EPSILON;

/// All that the mathematics needs to know of some rows' weights.
///
/// Weights are always divided by their mean, so that they add up to the `count`. Sums over rows then
/// have the same form with weights as without, and only the [`divisor`](Self::divisor) differs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Census {
    /// n: the rows whose weight is above zero.
    pub count: usize,
    /// The mean of their weights.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub mean_weight: f64,
    /// If those differ, the chance that two rows drawn in proportion to them are not the same row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    diversity: Option<f64>,
}

fn one() -> f64 {
    1.0
}

fn is_one(weight: &f64) -> bool {
    *weight == 1.0
}

impl Census {
    /// That of `count` rows with no weights.
    pub fn even(count: usize) -> Self {
        Self { count, mean_weight: 1.0, diversity: None }
    }

    /// Checks the weights of `samples`, and counts them.
    pub fn of(samples: Samples<'_>) -> Result<Self> {
        samples.check_weights()?;
        let Some(weights) = samples.weights else {
            return Ok(Self::even(samples.rows.shape().0));
        };
        let positive = || weights.iter().copied().filter(|&weight| weight > 0.0);
        let count = positive().count();
        let Some(largest) = positive().reduce(f64::max) else { return Ok(Self::even(0)) };
        if positive().all(|weight| weight == largest) {
            return Ok(Self { count, mean_weight: largest, diversity: None });
        }
        // V₁² − V₂ is twice the sum over pairs of rows, and that form does not cancel.
        let mut total = 0.0;
        let mut pairs = 0.0;
        for weight in positive() {
            let share = weight / largest;
            pairs += share * total;
            total += share;
        }
        let mean_weight = largest * (total / count as f64);
        Ok(Self { count, mean_weight, diversity: Some(2.0 * pairs / (total * total)) })
    }

    /// Whether the rows that count have different weights.
    pub fn is_uneven(self) -> bool {
        self.diversity.is_some()
    }

    /// What sums of squares are divided by to give variances.
    pub fn divisor(self, ddof: usize) -> f64 {
        let count = self.count as f64;
        let ddof = ddof as f64;
        match self.diversity {
            Some(diversity) => count * (ddof * diversity - (ddof - 1.0)),
            None => count - ddof,
        }
    }

    /// Refuses weights that leave the variances no divisor, or one that is lost beside the heaviest row.
    pub fn check_spread(self, ddof: usize) -> Result<()> {
        if self.is_uneven() && self.divisor(ddof.max(1)) < LEAST_DIVERSITY * self.count as f64 {
            let allowed = "spread over more rows for there to be any variance";
            return Err(Error::invalid("the weight", "nearly all on one row", allowed));
        }
        Ok(())
    }

    /// The root of each weight of `samples` over the mean weight, unless all of those are 1.
    pub fn roots(self, samples: Samples<'_>) -> Option<Vec<f64>> {
        let relative =
            (0..samples.rows.shape().0).map(|row| samples.weight(row) / self.mean_weight);
        if relative.clone().all(|weight| weight == 1.0) {
            return None;
        }
        Some(relative.map(f64::sqrt).collect())
    }

    /// The sum of these rows' weights, when they are divided by the mean weight of the `whole`.
    pub fn mass_in(self, whole: Self) -> f64 {
        self.count as f64 * (self.mean_weight / whole.mean_weight)
    }

    /// That of these rows and the `other`s together. Neither may be empty.
    pub fn merged(self, other: Self) -> Self {
        let count = self.count + other.count;
        if !self.is_uneven() && !other.is_uneven() && self.mean_weight == other.mean_weight {
            return Self { count, ..self };
        }
        let part = |rows: Self| rows.mean_weight * (rows.count as f64 / count as f64);
        let mean_weight = part(self) + part(other);
        let ours = part(self) / mean_weight;
        let theirs = part(other) / mean_weight;
        let within = ours * ours * self.diversity() + theirs * theirs * other.diversity();
        Self { count, mean_weight, diversity: Some(within + 2.0 * ours * theirs) }
    }

    fn diversity(self) -> f64 {
        self.diversity.unwrap_or(1.0 - (self.count as f64).recip())
    }
}
