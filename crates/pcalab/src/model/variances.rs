//! How the variance is shared among the components.

use crate::rows::Census;
use crate::{Error, Result};

/// The variances of a model, in the units of its encoded columns.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variances {
    /// n, the rows that they come from.
    pub samples: usize,
    /// What their sums of squares were divided by, if unequal weights made that less than n − ddof.
    pub weighted_divisor: Option<f64>,
    /// One for each component, descending.
    pub explained: Vec<f64>,
    /// Each as a share of the total. It is empty if there is no total to be a share of.
    pub ratios: Vec<f64>,
    /// NaN if it is not known.
    pub total: f64,
    /// The mean of those that were left out, or NaN if the total is not known.
    pub noise: f64,
    /// How many stand above rounding noise.
    pub rank: usize,
}

impl Variances {
    /// The name of a part that does not fit the others, if there is one.
    pub fn inconsistent_part(&self, ddof: usize) -> Option<&'static str> {
        let count = self.explained.len();
        let are_sizes = |values: &[f64]| values.iter().all(|&value| value >= 0.0);
        if self.samples <= ddof || self.weighted_divisor.is_some_and(|divisor| divisor <= 0.0) {
            Some("n_samples")
        } else if self.rank > count {
            Some("rank")
        } else if !are_sizes(&self.explained) {
            Some("explained_variance")
        } else if ![0, count].contains(&self.ratios.len()) || !are_sizes(&self.ratios) {
            Some("explained_variance_ratio")
        } else {
            None
        }
    }

    /// Keeps only the first `count` components.
    pub fn keep(&mut self, count: usize) {
        self.explained.truncate(count);
        self.ratios.truncate(count);
    }
}

/// The leading eigenvalues of a scatter matrix, and what turns them into variances.
pub(crate) struct Eigenvalues<'a> {
    /// Descending.
    pub values: &'a [f64],
    /// The sum of all the eigenvalues, or NaN if it is not known.
    pub total: f64,
    /// How many there are in all.
    pub dimensions: usize,
    pub census: Census,
    pub ddof: usize,
    /// What one unit of their roots is in the model's units.
    pub unit: f64,
}

impl Eigenvalues<'_> {
    /// The variances of the first `count`, of which `rank` stand above rounding noise.
    pub fn variances(&self, count: usize, rank: usize) -> Result<Variances> {
        let kept = &self.values[..count];
        let explained: Vec<f64> = kept.iter().map(|&value| self.variance(value)).collect();
        if let Some(component) = explained[..rank].iter().position(|variance| !variance.is_normal())
        {
            return Err(Error::Underflow { component });
        }
        let ratio = |value: &f64| if self.total > 0.0 { value / self.total } else { 0.0 };
        let ratios =
            if self.total.is_nan() { Vec::new() } else { kept.iter().map(ratio).collect() };
        let left_out = match self.values.get(count..self.dimensions) {
            Some(known) => known.iter().sum(),
            None => self.total - kept.iter().sum::<f64>(),
        };
        Ok(Variances {
            samples: self.census.count,
            weighted_divisor: self.census.is_uneven().then(|| self.census.divisor(self.ddof)),
            explained,
            ratios,
            total: self.variance(self.total),
            noise: self.mean_variance(left_out, count),
            rank,
        })
    }

    /// The mean variance after the first `count` components, if those eigenvalues add up to `sum`.
    pub fn mean_variance(&self, sum: f64, count: usize) -> f64 {
        if sum <= 0.0 || count >= self.dimensions {
            return 0.0;
        }
        self.variance(sum / (self.dimensions - count) as f64)
    }

    fn variance(&self, value: f64) -> f64 {
        value / self.census.divisor(self.ddof) * self.unit * self.unit
    }
}
