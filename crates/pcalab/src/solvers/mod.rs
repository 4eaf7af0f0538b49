//! The iterative eigensolver that backends share. It sees a matrix only as a [`SymmetricOperator`].

pub mod krylov;
mod lanczos;

pub use lanczos::Node;
use pcalab_linalg::dense::product;

use crate::{Mat, MatRef, Result};

/// A symmetric matrix, known by its product with a block of vectors.
pub trait SymmetricOperator {
    /// The matrix times `vectors`.
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>>;
}

impl SymmetricOperator for Mat<f64> {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.as_ref(), vectors))
    }
}
