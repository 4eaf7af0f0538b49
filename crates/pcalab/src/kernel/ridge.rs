//! Pre-images under a kernel that has no search for them.

use pcalab_linalg::dense::{add_product, product, solve_positive};
use pcalab_linalg::factor::symmetric_eigen;
use pcalab_linalg::pairwise::{decay, sum_of_differences};

use super::function::typical_distance;
use crate::{Mat, MatRef, Result};

/// A map from scores to points: a least-squares plane, plus Gaussian kernel ridge regression on what
/// that leaves.
pub(super) struct Ridge<'a> {
    inputs: MatRef<'a, f64>,
    /// The median squared distance between inputs.
    width: f64,
    weights: Mat<f64>,
    /// (k + 1) × d, for [`with_ones`].
    plane: Mat<f64>,
}

impl<'a> Ridge<'a> {
    /// Chooses the penalty by generalised cross-validation.
    pub fn learn(inputs: MatRef<'a, f64>, outputs: MatRef<'_, f64>) -> Result<Self> {
        let count = inputs.ncols();
        let width = typical_distance(&sum_of_differences(inputs, inputs, |x| x * x));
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

    pub fn predict(&self, scores: MatRef<'_, f64>) -> Mat<f64> {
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
