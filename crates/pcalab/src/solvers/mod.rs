//! Iterative methods that backends share. They see the data only as an [`SymmetricOperator`].

pub mod krylov;
mod lanczos;

use pcalab_linalg::dense::{add_product, product};

use crate::{Data, Mat, MatRef, Result};

/// A symmetric matrix, known by its product with a block of vectors.
pub trait SymmetricOperator {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>>;
}

/// AᵀA, one pass a product.
impl SymmetricOperator for Data<'_> {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.gram_times(vectors)
    }
}

/// AᵀA without some `known` axes. Its products err by ε times the largest of the other eigenvalues.
pub struct Deflated<'a> {
    pub data: Data<'a>,
    pub known: MatRef<'a, f64>,
}

impl SymmetricOperator for Deflated<'_> {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let images = self.data.gram_times(without(self.known, vectors.to_owned()).as_ref())?;
        Ok(without(self.known, images))
    }
}

impl SymmetricOperator for Mat<f64> {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.as_ref(), vectors))
    }
}

/// The part of `vectors` outside the span of the orthonormal `axes`.
pub fn without(axes: MatRef<'_, f64>, mut vectors: Mat<f64>) -> Mat<f64> {
    let overlaps = product(axes.transpose(), vectors.as_ref());
    add_product(vectors.as_mut(), -1.0, axes, overlaps.as_ref());
    vectors
}
