//! Products and orthonormal bases in `f64`.

mod basis;
mod orthonormal;
mod products;

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

pub use self::basis::Basis;
pub use self::orthonormal::{GROUP, orthogonality_loss, orthonormalize, sweep};
pub use self::products::{
    add_product, product, product_threads, solve_lower, solve_lower_transposed, solve_positive,
};
use crate::pages::large_zeros;
use crate::precision::Scalar;

/// The matrix of `entry`(row, column). It is filled in small squares, on all threads, so a copy is
/// quick whatever the order of the original.
pub fn fill<T: Scalar>(
    rows: usize,
    columns: usize,
    entry: impl Fn(usize, usize) -> f64 + Sync,
) -> Mat<T> {
    const SIDE: usize = 32;
    let mut matrix = large_zeros(rows, columns);
    let strips =
        matrix.par_col_chunks_mut(SIDE).enumerate().with_min_len((1 << 12) / rows.max(1) + 1);
    strips.for_each(|(index, mut strip)| {
        for top in (0..rows).step_by(SIDE) {
            for (j, column) in
                strip.as_mut().subrows_mut(top, SIDE.min(rows - top)).col_iter_mut().enumerate()
            {
                column
                    .iter_mut()
                    .zip(top..)
                    .for_each(|(cell, i)| *cell = T::from_f64(entry(i, index * SIDE + j)));
            }
        }
    });
    matrix
}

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
