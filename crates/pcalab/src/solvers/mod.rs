//! The iterative eigensolver that backends share. It sees a matrix only as a [`SymmetricOperator`].

pub mod krylov;
mod lanczos;

pub use lanczos::Node;
use pcalab_linalg::Symmetric;

use crate::{Mat, MatRef, Result};

/// A symmetric matrix, known by its product with a block of vectors.
pub trait SymmetricOperator {
    /// The matrix times `vectors`.
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>>;
}

impl SymmetricOperator for Symmetric {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.times(vectors))
    }
}
