//! Rows in memory, with their weights.

use std::ops::Range;

use crate::{Error, Result, Source};

/// Rows in memory, and perhaps a weight for each.
///
/// Weights are relative: scaling them all changes nothing. Whole numbers give the axes and the ratios
/// of repeated rows, and a weight of zero leaves its row out. With V₁ = Σw and V₂ = Σw², variances
/// divide by V₁ − ddof·V₂/V₁, which is n − ddof for equal weights.
///
/// ```
/// use pcalab::{Pca, Samples, Source, backends::Auto, row_major};
/// let rows = Source::F64(row_major(&[0.0, 4.0, 99.0], 3, 1)?);
/// let model = Pca::new().fit_input(&Auto, Samples::weighted(rows, &[3.0, 1.0, 0.0]))?;
/// assert!((model.mean()[0] - 1.0).abs() < 1e-15);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Samples<'a> {
    /// n × d, with one sample a row.
    pub rows: Source<'a>,
    /// n numbers, each finite and at least 0.
    pub weights: Option<&'a [f64]>,
}

impl<'a> Samples<'a> {
    /// `rows`, with one of `weights` for each.
    pub fn weighted(rows: Source<'a>, weights: &'a [f64]) -> Self {
        Self { rows, weights: Some(weights) }
    }

    /// Refuses weights that are too few or too many, negative, or not finite.
    pub fn check_weights(self) -> Result<()> {
        let Some(weights) = self.weights else { return Ok(()) };
        let rows = self.rows.shape().0;
        if weights.len() != rows {
            let allowed = format!("{rows}, one for each row");
            return Err(Error::invalid("the number of weights", weights.len(), allowed));
        }
        match weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
            Some(row) => Err(Error::Weight { row, value: weights[row] }),
            None => Ok(()),
        }
    }

    /// The weight of a `row`, which is 1 if there are none.
    pub fn weight(self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// A block of consecutive rows.
    pub fn block(self, rows: Range<usize>) -> Self {
        let weights = self.weights.map(|weights| &weights[rows.clone()]);
        Self { rows: self.rows.rows(rows), weights }
    }
}

impl<'a> From<Source<'a>> for Samples<'a> {
    fn from(rows: Source<'a>) -> Self {
        Self { rows, weights: None }
    }
}
