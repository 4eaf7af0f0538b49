//! Several rows summed up in one square of a heat map, or one cell of a table.

use pcalab::text;
use pcalab_eval::results::{Results, Rows};
use serde::Deserialize;

use super::factors::pooled;

/// Which number stands for several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Statistic {
    /// The middle one.
    #[default]
    Median,
    /// The least.
    Min,
    /// The greatest.
    Max,
}

impl Statistic {
    /// That of the numbers in a `column` of `rows`, if it has any.
    pub(super) fn of(self, rows: &Rows<'_>, column: &str) -> Option<f64> {
        let number = match self {
            Self::Median => rows.median(column),
            Self::Min => rows.least(column),
            Self::Max => rows.most(column),
        };
        (!number.is_nan()).then_some(number)
    }

    /// Says what it is taken over, if rows that agree in `placed` still differ.
    pub(super) fn note(
        self,
        results: &Results,
        rows: &Rows<'_>,
        placed: &[&str],
    ) -> Option<String> {
        let word = match self {
            Self::Median => "Median",
            Self::Min => "Least",
            Self::Max => "Greatest",
        };
        Some(format!("{word} over {}.", pooled(results, rows, placed)?))
    }
}

/// Whether any trial among `rows` was not `ok`.
pub fn falls_short(rows: &Rows<'_>) -> bool {
    rows.iter().any(|row| !["ok", ""].contains(&row.text("status")))
}

/// A count in full, and any other number to `digits` digits, or to two with an exponent.
pub fn number(value: f64, digits: usize) -> String {
    if value != 0.0 && !(1e-3..1e6).contains(&value.abs()) {
        format!("{value:.1e}")
    } else if value.fract() == 0.0 {
        value.to_string()
    } else {
        text::significant(value, digits)
    }
}
