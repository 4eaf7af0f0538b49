//! From scores back to rows. Few points of feature space are the image of a row, so this finds a
//! row whose image is near.

use pcalab_linalg::dense::{add_product, fill, product, solve_lower, solve_lower_transposed};
use pcalab_linalg::pairwise::{points_with_products, sum_of_differences};
use rayon::prelude::*;

use super::TILE;
use super::function::Kind;
use super::map::KernelMap;
use super::ridge::Ridge;
use crate::{Error, Mat, MatRef, Result, Source};

/// Scores worked on together.
const BATCH: usize = 32;
const MOST_STEPS: usize = 200;
/// Points are wide if they have this many coordinates for each anchor.
const WIDE: usize = 4;

impl KernelMap {
    /// The m × d rows for k × m `scores`. `mean` stands in for a column that the kernel ignores. A search
    /// starts from the rows that gave the scores, if those are known.
    pub(crate) fn preimages(
        &self,
        scores: MatRef<'_, f64>,
        mean: &[f64],
        rows: Option<Source<'_>>,
    ) -> Result<Mat<f64>> {
        if let Some(regression) = &self.regression {
            let predict = |_, scores: MatRef<'_, f64>| regression.predict(&self.kernel, scores);
            return Ok(in_batches(mean.len(), scores, TILE, predict).transpose().to_owned());
        }
        let points = match self.kernel.kind {
            Kind::Precomputed => {
                let reason = "a precomputed kernel has no rows to go back to; fit the data itself with a named kernel";
                return Err(Error::Unsuited { backend: "kernel", reason: reason.into() });
            }
            Kind::Linear => product(
                product((*self.anchors).as_ref(), self.coefficients.as_ref()).as_ref(),
                scores,
            ),
            Kind::Rbf => self.searched(scores, rows),
            _ => {
                let ridge = Ridge::learn(self.example_scores.as_ref(), (*self.examples).as_ref())?;
                in_batches(mean.len(), scores, TILE, |_, scores| ridge.predict(scores))
            }
        };
        let shift = &self.kernel.shift;
        let scale = &self.kernel.scale;
        let entry = |i: usize, j: usize| {
            if scale[j] > 0.0 { points[(j, i)] / scale[j] + shift[j] } else { mean[j] }
        };
        Ok(fill(scores.ncols(), mean.len(), entry))
    }

    /// The penalty α of the regression, if [one was fitted](crate::Model::fit_preimages).
    pub fn regression_penalty(&self) -> Option<f64> {
        Some(self.regression.as_ref()?.alpha)
    }

    /// s × k: the scores that it was fitted to.
    pub fn regression_scores(&self) -> Option<MatRef<'_, f64>> {
        Some(self.regression.as_ref()?.scores.transpose())
    }

    /// s × d: its coefficients.
    pub fn regression_coefficients(&self) -> Option<MatRef<'_, f64>> {
        Some(self.regression.as_ref()?.coefficients.transpose())
    }

    /// The d × m points that a search finds for `scores` under the RBF kernel.
    ///
    /// Each step ends in the span of the anchors A. So wide points are sought by their coordinates within
    /// it, which are L⁻¹Aᵀx for AᵀA = LLᵀ.
    fn searched(&self, scores: MatRef<'_, f64>, rows: Option<Source<'_>>) -> Mat<f64> {
        let anchors = (*self.anchors).as_ref();
        let guesses = |first: usize, count: usize| {
            rows.map(|rows| self.kernel.points(rows, &Vec::from_iter(first..first + count)))
        };
        let is_wide = anchors.nrows() >= WIDE * anchors.ncols().max(BATCH);
        if !(is_wide && self.examples == self.anchors && self.kernel.is_near_origin(anchors)) {
            return in_batches(anchors.nrows(), scores, BATCH, |first, scores| {
                let guesses = guesses(first, scores.ncols());
                self.fixed_points([anchors, (*self.examples).as_ref()], scores, guesses)
            });
        }
        let lower = points_with_products(product(anchors.transpose(), anchors));
        let coordinates = lower.transpose().to_owned();
        let mut found = in_batches(anchors.ncols(), scores, BATCH, |first, scores| {
            let projected = guesses(first, scores.ncols()).map(|guesses| {
                let mut projected = product(anchors.transpose(), guesses.as_ref());
                solve_lower(lower.as_ref(), projected.as_mut());
                projected
            });
            self.fixed_points([coordinates.as_ref(); 2], scores, projected)
        });
        solve_lower_transposed(lower.as_ref(), found.as_mut());
        product(anchors, found.as_ref())
    }

    /// The scores name a point Σ wᵢ·φ(xᵢ) of feature space. Every image has length 1, so the nearest
    /// maximises f(z) = Σ wᵢ·k(z, xᵢ), and then z = Σ wᵢ·k(z, xᵢ)·xᵢ / f(z) (Mika and others, 1998).
    ///
    /// A search starts from its column of `guesses`, or else from the example with the nearest scores, and
    /// draws back to that example until f is positive. Some weights are negative, so a step can
    /// overshoot; one that lowers f is halved.
    fn fixed_points(
        &self,
        [anchors, examples]: [MatRef<'_, f64>; 2],
        scores: MatRef<'_, f64>,
        guesses: Option<Mat<f64>>,
    ) -> Mat<f64> {
        let count = scores.ncols();
        let mut weights = Mat::from_fn(self.anchor_count(), count, |i, _| self.origin[i]);
        add_product(weights.as_mut(), 1.0, self.coefficients.as_ref(), scores);
        let distances = sum_of_differences(self.example_scores.as_ref(), scores, |x| x * x);
        let nearest = |j: usize| {
            (0..distances.nrows())
                .min_by(|&a, &b| distances[(a, j)].total_cmp(&distances[(b, j)]))
                .unwrap_or(0)
        };
        let starts: Vec<usize> = (0..count).map(nearest).collect();

        let mut best = Mat::from_fn(anchors.nrows(), count, |i, j| examples[(i, starts[j])]);
        let mut trial = guesses.unwrap_or_else(|| best.clone());
        let mut heights = vec![f64::MIN_POSITIVE; count];
        let mut active: Vec<usize> = (0..count).collect();
        for _ in 0..MOST_STEPS {
            let points =
                Mat::from_fn(anchors.nrows(), active.len(), |i, slot| trial[(i, active[slot])]);
            let mut terms = self.kernel.values(anchors, 0..anchors.ncols(), points.as_ref());
            for (slot, &j) in active.iter().enumerate() {
                for (term, weight) in
                    terms.col_as_slice_mut(slot).iter_mut().zip(weights.col_as_slice(j))
                {
                    *term *= weight;
                }
            }
            let pulls = product(anchors, terms.as_ref());
            let mut slots = 0..;
            active.retain(|&j| {
                let slot = slots.next().unwrap_or(0);
                let height = terms.col(slot).sum();
                let here = points.col(slot);
                let next = if height >= heights[j] {
                    heights[j] = height;
                    best.col_mut(j).copy_from(here);
                    pulls.col(slot) * height.recip()
                } else {
                    (here + best.col(j)) * 0.5
                };
                trial.col_mut(j).copy_from(&next);
                self.kernel.gamma * (next - best.col(j)).squared_norm_l2() > 1e-14
            });
            if active.is_empty() {
                break;
            }
        }
        best
    }
}

/// The points of this `height` that `solve` gives for each batch of `scores`, and the place of its first.
fn in_batches(
    height: usize,
    scores: MatRef<'_, f64>,
    size: usize,
    solve: impl Fn(usize, MatRef<'_, f64>) -> Mat<f64> + Sync,
) -> Mat<f64> {
    let mut points = Mat::zeros(height, scores.ncols());
    let batches = points.par_col_chunks_mut(size).zip(scores.par_col_chunks(size));
    batches
        .enumerate()
        .for_each(|(index, (mut points, scores))| points.copy_from(solve(index * size, scores)));
    points
}
