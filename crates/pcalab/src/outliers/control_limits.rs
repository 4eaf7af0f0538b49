//! The verdict on a row, given its distances.

use serde::{Deserialize, Serialize};

use super::Distance;
use crate::{Error, Result};

/// The relative difference in score distance within which a row is taken for one seen before.
const SAME_SCORE: f64 = 1e-7;
/// The same for the orthogonal distance, as a share of its cut-off. It may be mere rounding.
const SAME_ORTHOGONAL: f64 = 0.05;

/// The cut-offs beyond which a row is an outlier.
///
/// They are for new rows. The model's own rows lie further along its axes and closer to their span,
/// so those that the cut-offs would misjudge are remembered, and known by their distances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ControlLimits {
    /// The chance that a good row, if rows are normal, stays within each cut-off.
    pub level: f64,
    /// The largest score distance.
    pub score_cutoff: f64,
    /// The largest orthogonal distance.
    pub orthogonal_cutoff: f64,
    /// How many of the rows that set them are outliers.
    pub flagged: usize,
    /// The two cut-offs for the rows that the model was fitted to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fitted_cutoffs: Option<[f64; 2]>,
    /// The two distances of each known row whose verdict is not that of the cut-offs, by score.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    exceptions: Vec<[f64; 2]>,
    /// The variance of a new row in each direction outside the span.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) residual_variance: Option<f64>,
}

impl ControlLimits {
    /// Refuses a `level` that is no sensible chance.
    pub fn check_level(level: f64) -> Result<()> {
        if (0.5..1.0).contains(&level) {
            return Ok(());
        }
        let allowed = "at least 0.5 and under 1, such as 0.99";
        Err(Error::invalid("the level of the limits", level, allowed))
    }

    /// Whether a row at `distance` is an outlier, or `None` if its cells are all missing.
    pub fn verdict(&self, distance: &Distance) -> Option<bool> {
        (!distance.is_missing()).then(|| self.is_beyond(distance) != self.is_exception(distance))
    }

    /// Whether its [`verdict`](Self::verdict) is that it is an outlier.
    pub fn flags(&self, distance: &Distance) -> bool {
        self.verdict(distance) == Some(true)
    }

    pub(crate) fn new(level: f64, [score_cutoff, orthogonal_cutoff]: [f64; 2]) -> Self {
        Self {
            level,
            score_cutoff,
            orthogonal_cutoff,
            flagged: 0,
            fitted_cutoffs: None,
            exceptions: Vec::new(),
            residual_variance: None,
        }
    }

    /// The same limits, which will flag the `i`th of these `rows` just if `is_outlier(i)`.
    pub(crate) fn knowing(mut self, rows: &[Distance], is_outlier: impl Fn(usize) -> bool) -> Self {
        for (i, row) in rows.iter().enumerate() {
            let is_finite = row.score.is_finite() && row.orthogonal.is_finite();
            if is_finite && is_outlier(i) != self.is_beyond(row) {
                self.exceptions.push([row.score, row.orthogonal]);
            }
        }
        self.exceptions.sort_by(|a, b| a[0].total_cmp(&b[0]));
        self.flagged = rows.iter().filter(|row| self.flags(row)).count();
        self
    }

    fn is_beyond(&self, row: &Distance) -> bool {
        row.score > self.score_cutoff || row.orthogonal > self.orthogonal_cutoff
    }

    fn is_exception(&self, row: &Distance) -> bool {
        let first =
            self.exceptions.partition_point(|known| known[0] < row.score * (1.0 - SAME_SCORE));
        let is_same = |&[score, orthogonal]: &[f64; 2]| {
            (orthogonal - row.orthogonal).abs() <= SAME_ORTHOGONAL * self.orthogonal_cutoff
                && self.is_beyond(&Distance { score, orthogonal }) == self.is_beyond(row)
        };
        self.exceptions[first..]
            .iter()
            .take_while(|known| known[0] <= row.score * (1.0 + SAME_SCORE))
            .any(is_same)
    }
}
