//! Centring and standardising.

use serde::{Deserialize, Serialize};

/// What is done to the columns before they are decomposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preprocessing {
    /// Subtract each column's mean.
    pub center: bool,
    /// Divide each column by its standard deviation, or without centring its root mean square.
    pub standardize: bool,
    /// Variances divide by n − `ddof`.
    pub ddof: usize,
    /// How many of the last columns are [indicators](crate::Pca::mixed) of categories.
    pub indicators: usize,
    /// Whether the columns are [genotypes](crate::Pca::genotypes).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub genotypes: bool,
}

impl Default for Preprocessing {
    fn default() -> Self {
        Self { center: true, standardize: false, ddof: 1, indicators: 0, genotypes: false }
    }
}

impl Preprocessing {
    /// Each column is centred and scaled by its own size, so that none is lost beside another.
    pub(crate) const BY_COLUMN: Self =
        Self { center: true, standardize: true, ddof: 0, indicators: 0, genotypes: false };

    /// Whether the scale of a `column`, of so many `columns`, follows from its mean and not from its spread.
    pub fn scales_by_mean(self, column: usize, columns: usize) -> bool {
        self.genotypes || column + self.indicators >= columns
    }

    /// That scale, for a column of n `rows` whose variances have this `divisor`.
    /// It leaves an indicator with the variance 1 − `mean`.
    pub(crate) fn scale_by_mean(self, mean: f64, rows: usize, divisor: f64) -> f64 {
        if self.genotypes {
            genotype_scale(mean)
        } else {
            (mean.abs() * rows as f64 / divisor).sqrt()
        }
    }
}

/// √(2p(1 − p)) for a `mean` of 2p, which is the standard deviation of a genotype under random mating.
pub(crate) fn genotype_scale(mean: f64) -> f64 {
    (mean * (1.0 - mean / 2.0)).max(0.0).sqrt()
}

/// The shift and the scale that were found for each column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scaling {
    pub preprocessing: Preprocessing,
    /// Zeros without centring.
    pub mean: Vec<f64>,
    /// Exactly zero for a constant column. It is empty if the columns were not measured.
    pub deviation: Vec<f64>,
}
