//! Iterative methods that backends share. They see the data only as an [`Operator`].

pub mod krylov;
mod lanczos;
pub mod ritz;

use pcalab_linalg::dense::product;

use crate::{Data, Mat, MatRef, Result};

/// A symmetric matrix, known by its product with a block of vectors.
pub trait Operator {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>>;
}

/// AᵀA, one pass a product.
impl Operator for Data<'_> {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.gram_times(vectors)
    }
}

impl Operator for Mat<f64> {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.as_ref(), vectors))
    }
}
