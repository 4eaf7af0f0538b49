//! From scores back to rows. Few points of feature space are the image of a row, so this finds a
//! row whose image is near.

use pcalab_linalg::dense::{add_product, product, solve_positive};
use pcalab_linalg::factor::symmetric_eigen;
use pcalab_linalg::pairwise::{decay, sum_of_differences};
use rayon::prelude::*;

use super::TILE;
use super::function::{Kind, median_distance};
use super::map::KernelMap;
use crate::{Error, Mat, MatRef, Result, Source};

/// Scores worked on together.
const BATCH: usize = 32;
const MOST_STEPS: usize = 200;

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
            return Ok(self.in_batches(scores, TILE, predict).transpose().to_owned());
        }
        let points = match self.kernel.kind {
            Kind::Precomputed => {
                let reason = "a precomputed kernel has no rows to go back to; fit the data itself with a named kernel";
                return Err(Error::Unsuited { backend: "kernel", reason: reason.into() });
            }
            Kind::Linear => {
                product(product(self.anchors.as_ref(), self.coefficients.as_ref()).as_ref(), scores)
            }
            Kind::Rbf => self.in_batches(scores, BATCH, |first, scores| {
                let batch: Vec<usize> = (first..first + scores.ncols()).collect();
                self.fixed_points(scores, rows.map(|rows| self.kernel.points(rows, &batch)))
            }),
            _ => {
                let ridge = Ridge::learn(self.example_scores.as_ref(), self.examples.as_ref())?;
                self.in_batches(scores, TILE, |_, scores| ridge.predict(scores))
            }
        };
        let shift = &self.kernel.shift;
        let scale = &self.kernel.scale;
        let entry = |i: usize, j: usize| {
            if scale[j] > 0.0 { points[(j, i)] / scale[j] + shift[j] } else { mean[j] }
        };
        Ok(Mat::from_fn(scores.ncols(), mean.len(), entry))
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

    fn in_batches(
        &self,
        scores: MatRef<'_, f64>,
        size: usize,
        solve: impl Fn(usize, MatRef<'_, f64>) -> Mat<f64> + Sync,
    ) -> Mat<f64> {
        let mut points = Mat::zeros(self.kernel.shift.len(), scores.ncols());
        let batches = points.par_col_chunks_mut(size).zip(scores.par_col_chunks(size));
        batches.enumerate().for_each(|(index, (mut points, scores))| {
            points.copy_from(solve(index * size, scores))
        });
        points
    }

    /// The scores name a point Σ wᵢ·φ(xᵢ) of feature space. Every image has length 1, so the nearest
    /// maximises f(z) = Σ wᵢ·k(z, xᵢ), and then z = Σ wᵢ·k(z, xᵢ)·xᵢ / f(z) (Mika and others, 1998).
    ///
    /// A search starts from its column of `guesses`, or else from the example with the nearest scores, and
    /// draws back to that example until f is positive. Some weights are negative, so a step can
    /// overshoot; one that lowers f is halved.
    fn fixed_points(&self, scores: MatRef<'_, f64>, guesses: Option<Mat<f64>>) -> Mat<f64> {
        let anchors = self.anchors.as_ref();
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

        let mut best = Mat::from_fn(anchors.nrows(), count, |i, j| self.examples[(i, starts[j])]);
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

/// A map from scores to points: a least-squares plane, plus Gaussian kernel ridge regression on what
/// that leaves.
struct Ridge<'a> {
    inputs: MatRef<'a, f64>,
    /// The median squared distance between inputs.
    width: f64,
    weights: Mat<f64>,
    /// (k + 1) × d, for [`with_ones`].
    plane: Mat<f64>,
}

impl<'a> Ridge<'a> {
    /// Chooses the penalty by generalised cross-validation.
    fn learn(inputs: MatRef<'a, f64>, outputs: MatRef<'_, f64>) -> Result<Self> {
        let count = inputs.ncols();
        let width = median_distance(inputs, |x| x * x);
        let terms = with_ones(inputs);
        let mut normal = product(terms.as_ref(), terms.transpose());
        let mut plane = product(terms.as_ref(), outputs.transpose());
        // A component with no variance leaves the normal equations singular.
        for entry in normal.diagonal_mut().column_vector_mut().iter_mut() {
            *entry += 1e-12 * *entry + f64::MIN_POSITIVE;
        }
        if solve_positive(normal, plane.as_mut()).is_none() {
            plane.fill(0.0);
        }
        let mut rest = outputs.to_owned();
        add_product(rest.as_mut(), -1.0, plane.transpose(), terms.as_ref());
        let mut ridge = Self { inputs, width, weights: Mat::new(), plane };
        let eigen = symmetric_eigen(ridge.similarities(inputs).as_ref(), count)?;
        let mut rotated = product(rest.as_ref(), eigen.vectors.as_ref());

        let energies: Vec<f64> =
            rotated.col_iter().map(|column| column.squared_norm_l2()).collect();
        let estimated_error = |penalty: f64| {
            let unexplained =
                || eigen.values.iter().map(|value| penalty / (value.max(0.0) + penalty));
            let residual: f64 =
                unexplained().zip(&energies).map(|(share, energy)| share * share * energy).sum();
            residual / unexplained().sum::<f64>().powi(2)
        };
        let penalties = (0..12).map(|power| eigen.values[0] * 0.1f64.powi(power));
        let penalty = penalties
            .min_by(|&a, &b| estimated_error(a).total_cmp(&estimated_error(b)))
            .unwrap_or(1.0);
        for (mut column, value) in rotated.col_iter_mut().zip(&eigen.values) {
            column *= (value.max(0.0) + penalty).recip();
        }
        ridge.weights = product(rotated.as_ref(), eigen.vectors.transpose());
        Ok(ridge)
    }

    fn similarities(&self, scores: MatRef<'_, f64>) -> Mat<f64> {
        let mut values = sum_of_differences(self.inputs, scores, |x| x * x);
        decay(
            &mut values,
            -self.width.recip(),
            &vec![0.0; self.inputs.ncols()],
            &vec![0.0; scores.ncols()],
        );

        values
    }

    fn predict(&self, scores: MatRef<'_, f64>) -> Mat<f64> {
        let mut points = product(self.plane.transpose(), with_ones(scores).as_ref());
        add_product(
            points.as_mut(),
            1.0,
            self.weights.as_ref(),
            self.similarities(scores).as_ref(),
        );
        points
    }
}

/// `scores` over a row of ones.
fn with_ones(scores: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(scores.nrows() + 1, scores.ncols(), |i, j| {
        if i < scores.nrows() { scores[(i, j)] } else { 1.0 }
    })
}
