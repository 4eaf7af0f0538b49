//! The matrix whose eigenpairs are being judged.

use pcalab::kernel::{KernelMatrix, Kind};
use pcalab::{Mat, MatRef, Model, Precision, Result, Source, Tolerance};

use super::Reference;
use super::centred::Centred;
use super::resolution::Rounding;
use super::vectors::{Vectors, unit_scores};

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

    /// The number of equal rows that the data is worth.
    pub fn effective_rows(&self) -> f64 {
        match self {
            Self::Covariance(data) => data.effective_rows(),
            Self::Kernel { source, .. } => source.shape().0 as f64,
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

    /// What one rounding of the entries to `precision` does to the matrix.
    pub fn rounding(&self, reference: &Reference, precision: Precision) -> Rounding {
        match self {
            Self::Covariance(data) => {
                // An entry x is rounded by at most ε·|x|/2.
                let error = |axis| precision.epsilon() / 2.0 * data.size_along(axis);
                Rounding::OfData {
                    along: reference.axes.col_iter().map(error).collect(),
                    rows: data.effective_rows(),
                    columns: data.shape().1,
                }
            }
            Self::Kernel { matrix, .. } => {
                let stored = kernel_precision(matrix, precision).epsilon();
                let norm = self.value(reference.variance(0)) + matrix.removed().abs();
                Rounding::OfSquare(stored.max(Tolerance::STABLE * f64::EPSILON) * norm)
            }
        }
    }

    /// The bound on the error in an eigenvalue.
    pub fn value_bound(&self, tolerance: Tolerance, value: f64, largest: f64) -> f64 {
        match self {
            Self::Covariance(_) => tolerance.value_bound(value, largest),
            // The matrix is already squared, and was rounded before it was centred.
            Self::Kernel { matrix, .. } => {
                let precision = kernel_precision(matrix, tolerance.precision);
                Tolerance { precision, ..tolerance }
                    .residual_bound(value, largest + matrix.removed().abs())
            }
        }
    }

    /// The bound on the sine by which the eigenvector of `value` leans towards that of `neighbour`.
    pub fn axis_bound(
        &self,
        tolerance: Tolerance,
        value: f64,
        neighbour: f64,
        largest: f64,
    ) -> f64 {
        match self {
            Self::Covariance(_) => tolerance.axis_bound(value, neighbour, largest),
            Self::Kernel { .. } if value == neighbour => f64::INFINITY,
            // Davis and Kahan.
            Self::Kernel { .. } => {
                self.value_bound(tolerance, value.max(neighbour), largest)
                    / (value - neighbour).abs()
            }
        }
    }

    /// A model's eigenvectors.
    pub fn vectors(&self, model: &Model, tolerance: Tolerance) -> Result<Vectors> {
        let Self::Kernel { source, .. } = self else {
            let axes = model.components().map_or(Mat::new(), |axes| axes.transpose().to_owned());
            return Ok(Vectors::of_axes(axes, tolerance));
        };
        let variances = &model.explained_variance()[..model.rank()];
        Ok(Vectors::of_scores(unit_scores(&model.without_steps(), *source)?, variances, tolerance))
    }
}

/// A precomputed kernel came rounded to the precision of the `data`. Any other is computed in `f64`.
fn kernel_precision(matrix: &KernelMatrix, data: Precision) -> Precision {
    if matrix.kernel().kind == Kind::Precomputed { data } else { Precision::F64 }
}
