//! The eigenvectors of an answer, made ready to be judged.

use pcalab::{Mat, MatRef, Model, Result, Source, Tolerance};
use pcalab_linalg::dense::{add_product, orthogonality_loss, orthonormalize, product};

/// The most that rounding to the digits of a file may have moved one component.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slack {
    /// The sine of the angle.
    pub sine: f64,
    pub variance: f64,
}

/// Eigenvectors to be judged.
pub(crate) struct Vectors {
    /// Each of length 1.
    pub columns: Mat<f64>,
    /// How far they were from orthonormal.
    pub loss: f64,
    /// Whether that is within the tolerance.
    pub is_orthonormal: bool,
}

impl Vectors {
    pub fn of_axes(mut columns: Mat<f64>, tolerance: Tolerance) -> Self {
        let loss = orthogonality_loss(columns.as_ref());
        let is_orthonormal = loss <= tolerance.residual_bound(1.0, 1.0);
        // A short axis would shrink its own residual and angle.
        if !is_orthonormal {
            normalize(&mut columns);
        }
        Self { columns, loss, is_orthonormal }
    }

    /// From the training `scores` under a kernel, of components with these `variances`.
    pub fn of_scores(mut scores: Mat<f64>, variances: &[f64], tolerance: Tolerance) -> Self {
        normalize(&mut scores);
        let loss = orthogonality_loss(scores.as_ref());
        // Scores are K·u/√λ, which magnifies rounding along the larger components. That is a loss of
        // orthogonality, and is kept out of the residuals.
        orthonormalize(scores.as_mut(), 0);
        let last = variances.last().map_or(1.0, |last| last / variances[0]);
        let is_orthonormal = loss <= tolerance.residual_bound(last, 1.0) / last;
        Self { columns: scores, loss, is_orthonormal }
    }
}

/// The training scores of the components that have a variance, each scaled to length 1.
pub(crate) fn unit_scores(model: &Model, source: Source<'_>) -> Result<Mat<f64>> {
    let mut scores: Mat<f64> = model.transform_source(source)?;
    scores.truncate(scores.nrows(), model.rank());
    normalize(&mut scores);
    Ok(scores)
}

pub(crate) fn normalize(vectors: &mut Mat<f64>) {
    for mut column in vectors.col_iter_mut() {
        column *= column.norm_l2().max(f64::MIN_POSITIVE).recip();
    }
}

/// `vectors`, less their parts along the orthonormal `axes`.
pub(crate) fn without(axes: MatRef<'_, f64>, mut vectors: Mat<f64>) -> Mat<f64> {
    let parts = product(axes.transpose(), vectors.as_ref());
    add_product(vectors.as_mut(), -1.0, axes, parts.as_ref());
    vectors
}
