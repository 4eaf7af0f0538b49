//! How much smaller the scores of new rows are than those of the rows that were fitted.
//!
//! With many more columns than rows, each axis leans towards the noise of the fitted rows, and new rows
//! do not share that noise (Lee, Zou and Wright, 2010).
//!
//! **Method.** Each fitted row is left out in turn by a [downdate](super::limits), and scored on the
//! axes of the others. That takes the row's scores on the leading components. The rest of the spectrum
//! is taken to be that of noise, over which the squared scores follow a semicircle. If the fit did not
//! see the scores, one row with the mean square on each component stands for all. That gives the
//! large-sample formula of Dey and Lee (2019), which is too hopeful where few rows make a component.

use std::f64::consts::PI;

use super::Model;
use super::limits::{Pole, held_out_poles};
use crate::data::RowAxes;
use crate::{Error, Family, Result};

/// The points of Gauss's rule for the semicircle.
const NODES: usize = 8;
/// The leading components on which each row is left out. The later ones take the typical row.
const MOST_COMPONENTS: usize = 32;
/// The relative gap that is kept between two eigenvalues.
const LEAST_GAP: f64 = 1e-9;

/// What a model knows of its shrinkage. That is worked out only when it is wanted.
#[derive(Clone, Debug)]
pub(super) enum Shrinkage {
    Unknown,
    /// The fit saw the rows' scores.
    OfRows(RowAxes),
    /// It came from a file.
    Stored(Vec<f64>),
}

/// It follows from the data, as the rest of a model does, in whichever form it is held.
impl PartialEq for Shrinkage {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Model {
    /// For each component, about how large the scores of new rows are beside those of the training rows.
    /// It is known for a classical, unweighted fit of more columns than rows.
    pub fn shrinkage(&self) -> Option<Vec<f64>> {
        let is_known = self.family() == Family::Classical
            && !self.is_weighted()
            && self.n_features() > self.n_samples()
            && !self.total_variance().is_nan();
        if !is_known {
            return None;
        }
        let mut factors = vec![1.0; self.n_components()];
        let found = match &self.shrinkage {
            Shrinkage::Stored(factors) => factors.clone(),
            _ if self.rank() == 0 => Vec::new(),
            Shrinkage::Unknown => self.shrinkage_of_typical_row(),
            Shrinkage::OfRows(rows) => {
                let mut found = self.shrinkage_of_typical_row();
                // A row that falls from the last known eigenvalue meets too few others, and keeps too much.
                for (typical, own) in found.iter_mut().zip(self.shrinkage_of_rows(rows)) {
                    *typical = typical.min(own);
                }
                found
            }
        };
        factors.iter_mut().zip(found).for_each(|(factor, found)| *factor = found);
        Some(factors)
    }

    /// The same model, with each score divided by its [`shrinkage`](Self::shrinkage), so that new rows
    /// lie among the training rows. Those rows' own scores would then be too large.
    pub fn unshrunk(self) -> Result<Self> {
        let Some(factors) = self.shrinkage() else {
            let allowed =
                "a classical, unweighted one of more columns than rows, to undo any shrinkage";
            return Err(Error::invalid("the model", "of another kind", allowed));
        };
        Ok(Self { undone_shrinkage: Some(factors), ..self })
    }

    fn shrinkage_of_typical_row(&self) -> Vec<f64> {
        let variances = &self.explained_variance()[..self.rank()];
        let values: Vec<f64> = variances.iter().map(|variance| variance / variances[0]).collect();
        let rows = self.n_samples() as f64;
        self.left_out(&values, 1, |_, _| rows.recip())
    }

    fn shrinkage_of_rows(&self, RowAxes { values, axes }: &RowAxes) -> Vec<f64> {
        let is_null = self.rank() < self.n_components();
        let count = if is_null { self.rank() } else { values.len() };
        let values = values.iter().map(|value| value / values[0]).take(count.min(MOST_COMPONENTS));
        let values: Vec<f64> = values.take_while(|&value| value > f64::EPSILON).collect();
        self.left_out(&values, axes.nrows(), |row, component| axes[(row, component)].powi(2))
    }

    /// The shrinkage on each of the leading eigenvalues, whose `values` are given as shares of the
    /// first, over so many `rows`. Each row has a `share` of each component.
    fn left_out(
        &self,
        values: &[f64],
        rows: usize,
        share: impl Fn(usize, usize) -> f64,
    ) -> Vec<f64> {
        let samples = self.n_samples() as f64;
        let mut leading = values.to_vec();
        for j in 1..leading.len() {
            leading[j] = leading[j].min(leading[j - 1] * (1.0 - LEAST_GAP));
        }
        let bulk = self.bulk_under(&leading);
        let recentring = if self.preprocessing().center { samples / (samples - 1.0) } else { 1.0 };
        let of_row = |row: usize| {
            let poles = leading
                .iter()
                .enumerate()
                .map(|(j, &value)| Pole::new(value, value * share(row, j)));
            held_out_poles(&poles.chain(bulk.iter().copied()).collect::<Vec<_>>(), recentring)
        };
        // Saving a model comes here, and must start no threads: a forked child would wait for them.
        let held_out: Vec<Vec<Pole>> = (0..rows).map(of_row).collect();
        let factor = |j: usize| {
            let squares: f64 = held_out.iter().map(|poles| poles[j].mass).sum();
            let scatter: f64 = held_out.iter().map(|poles| poles[j].value).sum();
            let factor = (squares / scatter * (samples - 1.0)).sqrt();
            // With too few rows, a component is gone once one is left out.
            if factor > 0.0 { factor.min(1.0) } else { 1.0 }
        };
        (0..leading.len()).map(factor).collect()
    }

    /// A typical row's squared scores on the spectrum that lies under the `leading` eigenvalues.
    fn bulk_under(&self, leading: &[f64]) -> Vec<Pole> {
        let total = self.total_variance() / self.explained_variance()[0];
        let rest = total - leading.iter().sum::<f64>();
        let height = self
            .n_samples()
            .saturating_sub(leading.len() + usize::from(self.preprocessing().center));
        if height == 0 || rest <= f64::EPSILON * total {
            return Vec::new();
        }
        let last = leading[leading.len() - 1] * (1.0 - LEAST_GAP);
        let mean = (rest / height as f64).min(last * (1.0 - LEAST_GAP));
        let aspect = height as f64 / (self.n_features() - leading.len()) as f64;
        let middle = (mean * (1.0 + aspect)).min((mean + last) / 2.0);
        let radius = (2.0 * mean * aspect.sqrt()).min(last - middle).min(middle);
        let node = |place: usize| {
            let angle = PI * place as f64 / (NODES + 1) as f64;
            let weight = 2.0 * angle.sin().powi(2) / (NODES + 1) as f64;
            Pole::new(middle + radius * angle.cos(), weight * rest / self.n_samples() as f64)
        };
        (1..=NODES).map(node).collect()
    }
}
