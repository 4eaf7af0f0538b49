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
}

impl Default for Preprocessing {
    fn default() -> Self {
        Self { center: true, standardize: false, ddof: 1, indicators: 0 }
    }
}

impl Preprocessing {
    /// Each column is centred and scaled by its own size, so that none is lost beside another.
    pub(crate) const BY_COLUMN: Self =
        Self { center: true, standardize: true, ddof: 0, indicators: 0 };

    /// Whether `column`, of so many `columns`, is an indicator.
    pub(crate) fn is_indicator(self, column: usize, columns: usize) -> bool {
        column + self.indicators >= columns
    }
}

/// What an indicator is divided by, if it marks this `share` of n `rows` and variances have this
/// `divisor`. That leaves it with the variance 1 − `share`.
pub(crate) fn indicator_scale(share: f64, rows: usize, divisor: f64) -> f64 {
    (share.abs() * rows as f64 / divisor).sqrt()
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
