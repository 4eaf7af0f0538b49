//! What a model does with rows that have gaps.

use pcalab_linalg::dense::fill;

use super::Model;
use super::apply::check_width;
use crate::data::{check_finite, check_no_infinity};
use crate::impute::filled_with;
use crate::ppca::Ppca;
use crate::robust::Distance;
use crate::{AsMatrix, Mat, Real, Result, Source, Stored};

impl Model {
    /// `rows` with each NaN filled as the training data's were: with a mean, or by probabilistic PCA.
    pub fn impute<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Mat<M::Element>> {
        let whole = self.impute_source(M::Element::source(rows.as_matrix()))?;
        let (rows, columns) = whole.source().shape();
        Ok(fill(rows, columns, |i, j| whole.source().get(i, j)))
    }

    /// [`impute`](Self::impute) for rows whose precision is known only at run time.
    pub fn impute_source(&self, rows: Source<'_>) -> Result<Stored> {
        let copy = || check_finite(rows).map(|()| rows.pick(&Vec::from_iter(0..rows.shape().0)));
        self.without_gaps(rows)?.map_or_else(copy, Ok)
    }

    /// Checks the width of `rows` too.
    pub(super) fn has_gaps_to_fill(&self, rows: Source<'_>) -> Result<bool> {
        check_width(rows, self.n_features())?;
        if !self.fills_gaps() || check_finite(rows).is_ok() {
            return Ok(false);
        }
        check_no_infinity(rows).map(|()| true)
    }

    /// A filled copy of `rows`, if they have gaps and the model can fill them.
    pub(super) fn without_gaps(&self, rows: Source<'_>) -> Result<Option<Stored>> {
        let by_means = || self.gaps.fill.as_ref().map(|means| filled_with(means, rows));
        let filled = || self.ppca.as_ref().map(|ppca| ppca.impute(rows)).or_else(by_means);
        Ok(self.has_gaps_to_fill(rows)?.then(filled).flatten())
    }

    /// Whether it takes NaN for a gap, and fills it.
    pub fn fills_gaps(&self) -> bool {
        self.ppca.is_some() || self.gaps.fill.is_some()
    }

    /// Filled from the model itself, a gap adds nothing to its row's residual, which is then χ² on fewer
    /// degrees of freedom. It is moved to the same quantile of the χ² for a whole row, by way of their cube
    /// roots, which are nearly normal. So one limit serves every row.
    pub(super) fn distances_with_gaps(&self, rows: Source<'_>) -> Result<Vec<Distance>> {
        let whole = (self.n_features() - self.rank) as f64;
        let noise = (self.total_variance - self.explained_variance.iter().sum::<f64>()).max(0.0)
            / whole.max(1.0);
        let mut distances =
            self.distances_from(self.axes()?, Ppca::of(self, noise)?.impute(rows).source(), &[]);
        for (i, row) in distances.iter_mut().enumerate().filter(|_| noise > 0.0) {
            let own =
                whole - (0..rows.shape().1).filter(|&j| rows.get(i, j).is_nan()).count() as f64;
            if own >= 1.0 && own < whole {
                let [before, after] = [own, whole].map(|freedom| 2.0 / (9.0 * freedom));
                let standard = ((row.orthogonal.powi(2) / (own * noise)).cbrt() - 1.0 + before)
                    / before.sqrt();
                row.orthogonal =
                    (whole * noise * (1.0 - after + standard * after.sqrt()).max(0.0).powi(3))
                        .sqrt();
            } else if own < 1.0 && row.orthogonal.is_finite() {
                // Its cells are too few to leave a residual, so it gets a typical one.
                row.orthogonal = (whole * noise).sqrt();
            }
        }
        Ok(distances)
    }
}
