//! The matrix whose eigenpairs are being judged.

use pcalab::kernel::{KernelMatrix, Kind};
use pcalab::{Mat, MatRef, Model, Result, Source, Tolerance};
use pcalab_linalg::dense::{orthogonality_loss, orthonormalize};

use crate::centred::Centred;

#[derive(Debug)]
pub(crate) enum Subject<'a> {
    /// The covariance, whose eigenvectors are the axes.
    Covariance(Centred<'a>),
    /// The centred kernel matrix, whose eigenvectors are the training scores.
    Kernel { matrix: KernelMatrix, source: Source<'a>, divisor: f64 },
}

impl Subject<'_> {
    pub fn order(&self) -> usize {
        match self {
            Self::Covariance(data) => data.shape().1,
            Self::Kernel { source, .. } => source.shape().0,
        }
    }

    /// The eigenvalue that stands for `variance`.
    pub fn value(&self, variance: f64) -> f64 {
        match self {
            Self::Covariance(data) => data.value(variance),
            Self::Kernel { divisor, .. } => variance * divisor,
        }
    }

    pub fn times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        match self {
            Self::Covariance(data) => data.gram_times(vectors),
            Self::Kernel { matrix, .. } => matrix.times(vectors),
        }
    }

    /// The bound on the error in an eigenvalue.
    pub fn value_bound(&self, tolerance: Tolerance, value: f64, largest: f64) -> f64 {
        match self {
            Self::Covariance(_) => tolerance.value_bound(value, largest),
            // It came rounded to the data's precision.
            Self::Kernel { matrix, .. } if matrix.kernel().kind == Kind::Precomputed => {
                tolerance.residual_bound(value, largest)
            }
            Self::Kernel { .. } => tolerance.kernel_value_bound(value, largest),
        }
    }

    /// A model's eigenvectors, how far they are from orthonormal, and how far they may be.
    pub fn vectors(&self, model: &Model, tolerance: Tolerance) -> Result<(Mat<f64>, f64, f64)> {
        let Self::Kernel { source, .. } = self else {
            let mut axes =
                model.components().map_or(Mat::new(), |axes| axes.transpose().to_owned());
            let (loss, allowed) =
                (orthogonality_loss(axes.as_ref()), tolerance.residual_bound(1.0, 1.0));
            // A short axis would shrink its own residual and angle.
            if loss > allowed {
                normalize(&mut axes);
            }
            return Ok((axes, loss, allowed));
        };
        let mut scores = unit_scores(model, *source)?;
        let loss = orthogonality_loss(scores.as_ref());
        // Scores are K·u/√λ, which magnifies rounding along the larger components. That is a loss of
        // orthogonality, and is kept out of the residuals.
        orthonormalize(scores.as_mut(), 0);
        let variances = &model.explained_variance()[..model.rank()];
        let last = variances.last().map_or(1.0, |last| last / variances[0]);
        Ok((scores, loss, tolerance.residual_bound(last, 1.0) / last))
    }
}

/// The training scores of the components that have a variance, each scaled to length 1.
pub(crate) fn unit_scores(model: &Model, source: Source<'_>) -> Result<Mat<f64>> {
    let mut scores: Mat<f64> = model.transform_source(source)?;
    scores.truncate(scores.nrows(), model.rank());
    normalize(&mut scores);
    Ok(scores)
}

fn normalize(vectors: &mut Mat<f64>) {
    for mut column in vectors.col_iter_mut() {
        column *= column.norm_l2().max(f64::MIN_POSITIVE).recip();
    }
}
