//! Iterative methods that backends share. They see the data only as an [`Operator`].

pub mod krylov;
pub mod ritz;

use pcalab_linalg::dense::product;

use crate::{Cost, Data, Job, Mat, MatRef, Result};

/// A symmetric matrix, known by its product with a block of vectors.
pub trait Operator {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>>;
    /// The cost of applying it to `count` vectors.
    fn cost(&self, count: usize) -> Cost;
}

/// AᵀA, one pass a product.
impl Operator for Data<'_> {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.gram_times(vectors)
    }

    fn cost(&self, count: usize) -> Cost {
        let (rows, columns) = self.shape();
        gram_product_cost(
            &Job {
                rows,
                columns,
                components: count,
                precision: self.precision(),
                density: self.source().density().unwrap_or(1.0),
            },
            count,
        )
    }
}

impl Operator for Mat<f64> {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.as_ref(), vectors))
    }

    fn cost(&self, count: usize) -> Cost {
        stored_product_cost(self.nrows(), count)
    }
}

/// One product of AᵀA with `count` vectors.
pub fn gram_product_cost(job: &Job, count: usize) -> Cost {
    job.pass(5 * count.next_multiple_of(8))
}

/// One product of a stored matrix with `count` vectors.
pub fn stored_product_cost(order: usize, count: usize) -> Cost {
    Cost { parallel: (order as f64).powi(2) * (20 + 3 * count) as f64, ..Cost::default() }
}
