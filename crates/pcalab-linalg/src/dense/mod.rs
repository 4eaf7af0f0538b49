//! Products and orthonormal bases in `f64`.

mod basis;
mod orthonormal;
mod products;

use faer::{Mat, MatMut, MatRef};

pub use self::basis::Basis;
pub use self::orthonormal::{GROUP, orthogonality_loss, orthonormalize, sweep};
pub use self::products::{
    add_product, product, product_threads, solve_lower, solve_lower_transposed, solve_positive,
};
pub use crate::fill::fill;

/// The mean of each column.
pub fn column_means(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.col_iter().map(|column| column.sum() / matrix.nrows() as f64).collect()
}

/// Subtracts each column's mean from it.
pub fn center_columns(matrix: MatMut<'_, f64>) {
    let means = column_means(matrix.as_ref());
    for (column, mean) in matrix.col_iter_mut().zip(means) {
        faer::zip!(column).for_each(|faer::unzip!(entry)| *entry -= mean);
    }
}

/// The length of each column.
pub fn column_norms(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.col_iter().map(|column| column.norm_l2()).collect()
}

/// ‖wⱼ − λⱼ·vⱼ‖ for each column vⱼ of `vectors` and its image wⱼ under some operator.
pub fn residual_norms(mut images: Mat<f64>, vectors: MatRef<'_, f64>, values: &[f64]) -> Vec<f64> {
    for (j, &value) in values.iter().enumerate().take(vectors.ncols()) {
        faer::zip!(images.col_mut(j), vectors.col(j))
            .for_each(|faer::unzip!(w, v)| *w -= value * *v);
    }
    column_norms(images.as_ref())
}
