//! The steps that come before all others: row totals, logarithms and the choice of columns.

mod logarithm;
mod preparer;
mod rows;
mod variability;

pub(crate) use preparer::Preparer;
pub(crate) use rows::blocks;
use serde::{Deserialize, Serialize};
pub(crate) use variability::Variability;

use crate::{Error, Parameter, Result};

/// The range of a row total. Its entries, and their squares, then stay far inside that of `f32`.
const TOTALS: std::ops::RangeInclusive<f64> = 1e-12..=1e12;

/// What is done to each row before it is filled, centred and scaled, in the order of the fields. Each
/// step leaves a zero as it is, so sparse rows stay sparse.
///
/// A model with steps takes rows of all its [input columns](crate::Encoder::n_inputs). Everything else
/// in it, from its means to its axes, is about the [chosen columns](crate::Encoder::chosen_columns) as
/// the steps leave them.
///
/// ```
/// let counts = [[1.0, 3.0, 4.0], [4.0, 4.0, 8.0], [12.0, 0.0, 12.0]];
/// let model = pcalab::Pca::new().row_total(100.0).most_variable(2).fit(&counts)?;
/// assert_eq!(model.encoder().chosen_columns(), Some(&[0, 1][..]));
/// assert_eq!((model.n_inputs(), model.n_features()), (3, 2));
/// assert_eq!(model.transform(&counts)?.nrows(), 3);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RowSteps {
    /// Scale each row so that its values add up to this. A row of zeros stays as it is.
    pub row_total: Option<f64>,
    /// Replace each value x with the natural logarithm of 1 + x.
    pub log: bool,
    /// Keep only so many columns, which are the [most variable](crate::Pca::most_variable).
    pub most_variable: Option<usize>,
}

impl RowSteps {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// How many of so many `columns` are kept.
    pub fn width(&self, columns: usize) -> usize {
        self.most_variable.map_or(columns, |count| count.min(columns))
    }

    /// Refuses a total or a count that is out of range.
    pub fn check(&self) -> Result<()> {
        if let Some(total) = self.row_total.filter(|total| !TOTALS.contains(total)) {
            let allowed = format!("from {:e} to {:e}", TOTALS.start(), TOTALS.end());
            return Err(Error::setting(Parameter::RowTotal, total, allowed));
        }
        if self.most_variable == Some(0) {
            return Err(Error::setting(Parameter::MostVariable, 0, "at least 1"));
        }
        Ok(())
    }
}
