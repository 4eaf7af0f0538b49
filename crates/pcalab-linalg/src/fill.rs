//! Making a large matrix an entry at a time.

use faer::Mat;
use rayon::prelude::*;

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
