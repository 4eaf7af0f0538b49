//! The data's Gram matrix as an operator for the eigensolver.

use pcalab_linalg::dense::{add_product, product};

use crate::solvers::SymmetricOperator;
use crate::{Data, Mat, MatRef, Result};

/// AᵀA, at one pass a product.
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

/// The part of `vectors` outside the span of the orthonormal `axes`.
pub fn without(axes: MatRef<'_, f64>, mut vectors: Mat<f64>) -> Mat<f64> {
    let overlaps = product(axes.transpose(), vectors.as_ref());
    add_product(vectors.as_mut(), -1.0, axes, overlaps.as_ref());
    vectors
}
