//! Products and orthonormal bases in `f64`.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::pages::large_zeros;
use crate::precision::Scalar;
use crate::threads::threads_worth;

/// Columns orthonormalised together.
const GROUP: usize = if cfg!(test) { 3 } else { 16 };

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

/// `a`·`b`.
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut product = Mat::zeros(a.nrows(), b.ncols());
    add_product(product.as_mut(), 1.0, a, b);
    product
}

/// `sum += factor`·`a`·`b`.
pub fn add_product(sum: MatMut<'_, f64>, factor: f64, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    let threads = threads_worth(
        (a.nrows() * a.ncols()) as f64 * b.ncols() as f64,
        rayon::current_num_threads,
    );
    split_product(sum, factor, a, b, threads);
}

/// Gives each thread a fixed part of the result, so that the bits repeat.
fn split_product(
    sum: MatMut<'_, f64>,
    factor: f64,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
    threads: usize,
) {
    if threads == 1 {
        crate::interrupt::checkpoint();
        matmul(sum, Accum::Add, a, b, factor, Par::Seq);
    } else if sum.nrows() < sum.ncols() {
        split_product(sum.transpose_mut(), factor, b.transpose(), a.transpose(), threads);
    } else {
        let middle = sum.nrows() * (threads / 2) / threads;
        let (upper_sum, lower_sum) = sum.split_at_row_mut(middle);
        let (upper_a, lower_a) = a.split_at_row(middle);
        rayon::join(
            || split_product(upper_sum, factor, upper_a, b, threads / 2),
            || split_product(lower_sum, factor, lower_a, b, threads - threads / 2),
        );
    }
}

/// Replaces `right` with L⁻¹·`right`, for the lower triangle L of `lower`, on one thread.
pub fn solve_lower(lower: MatRef<'_, f64>, right: MatMut<'_, f64>) {
    faer::linalg::triangular_solve::solve_lower_triangular_in_place(lower, right, Par::Seq);
}

/// Replaces `right` with L⁻ᵀ·`right`.
pub fn solve_lower_transposed(lower: MatRef<'_, f64>, right: MatMut<'_, f64>) {
    solve_lower(lower.transpose().reverse_rows_and_cols(), right.reverse_rows_mut());
}

/// Replaces `right` with S⁻¹·`right` for a positive definite S, on one thread. Returns `None` if S is not.
pub fn solve_positive(mut matrix: Mat<f64>, mut right: MatMut<'_, f64>) -> Option<()> {
    use faer::dyn_stack::{MemBuffer, MemStack};
    use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
    let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(
        matrix.nrows(),
        Par::Seq,
        Default::default(),
    ));
    cholesky_in_place(
        matrix.as_mut(),
        Default::default(),
        Par::Seq,
        MemStack::new(&mut scratch),
        Default::default(),
    )
    .ok()?;
    solve_lower(matrix.as_ref(), right.as_mut());
    solve_lower_transposed(matrix.as_ref(), right);
    Some(())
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

/// The largest entry of |VᵀV − I|, or infinity if V is not finite.
pub fn orthogonality_loss(vectors: MatRef<'_, f64>) -> f64 {
    let mut overlaps = product(vectors.transpose(), vectors);
    for j in 0..vectors.ncols() {
        overlaps[(j, j)] -= 1.0;
    }
    if overlaps.is_all_finite() { overlaps.norm_max() } else { f64::INFINITY }
}

/// Makes the columns from `first` on orthonormal, to each other and to those before, which must be
/// orthonormal already. Each leading set of columns keeps its span; a column that adds nothing is
/// replaced with a random direction.
///
/// This is block Gram-Schmidt, repeated until a round cancels almost nothing, at which point it is
/// orthogonal to rounding error.
pub fn orthonormalize(mut basis: MatMut<'_, f64>, first: usize) {
    const ROUNDS: usize = 5;
    assert!(basis.ncols() <= basis.nrows());
    let total = basis.ncols();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(!(first as u64));
    let mut round = |columns: Range<usize>, noise: f64| {
        let (done, rest) = basis.as_mut().split_at_col_mut(columns.start);
        gram_schmidt_round(done.as_ref(), rest.subcols_mut(0, columns.len()), noise, &mut random)
    };
    for group in (first..total).step_by(GROUP).map(|start| start..total.min(start + GROUP)) {
        if (0..ROUNDS).any(|_| round(group.clone(), f64::EPSILON)) {
            continue;
        }
        // Rounding noise can itself lie in the span, round after round. Taken alone, a column that
        // all but vanishes for a second time is such noise.
        for j in group {
            (0..ROUNDS).any(|repeat| {
                round(j..j + 1, f64::EPSILON.powf(if repeat > 0 { 0.5 } else { 1.0 }))
            });
        }
    }
}

/// Returns whether every column kept nearly all of its length. One that keeps less than the share
/// `noise` is replaced.
fn gram_schmidt_round(
    done: MatRef<'_, f64>,
    mut group: MatMut<'_, f64>,
    noise: f64,
    random: &mut Xoshiro256PlusPlus,
) -> bool {
    let lengths = column_norms(group.as_ref());
    let overlaps = product(done.transpose(), group.as_ref());
    add_product(group.as_mut(), -1.0, done, overlaps.as_ref());
    let mut settled = true;
    for (j, before) in lengths.into_iter().enumerate() {
        let (earlier, rest) = group.as_mut().split_at_col_mut(j);
        let mut column = rest.subcols_mut(0, 1);
        let overlaps = product(earlier.as_ref().transpose(), column.as_ref());
        add_product(column.as_mut(), -1.0, earlier.as_ref(), overlaps.as_ref());
        let mut length = column.norm_l2();
        settled &= length > 0.9 * before;
        if length <= noise * before + f64::MIN_POSITIVE {
            for entry in column.as_mut().col_mut(0).iter_mut() {
                *entry = StandardNormal.sample(random);
            }
            length = column.norm_l2();
            settled = false;
        }
        let shrink = length.recip();
        faer::zip!(column).for_each(|faer::unzip!(entry)| *entry *= shrink);
    }
    settled
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interrupt::Interrupt;

    #[test]
    fn a_product_unwinds_once_the_watched_interrupt_is_raised() {
        let multiply = |interrupt: Interrupt| {
            let one = Mat::full(1, 1, 1.0);
            let work = move || {
                interrupt.watch();
                product(one.as_ref(), one.as_ref())
            };
            std::thread::spawn(work).join()
        };
        let interrupt = Interrupt::default();
        assert!(multiply(interrupt.clone()).is_ok());
        interrupt.raise();
        assert!(multiply(interrupt).unwrap_err().is::<Interrupt>());
    }

    #[test]
    fn orthonormalize_keeps_the_span_of_dependent_and_graded_columns() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let directions: Mat<f64> = Mat::from_fn(12, 12, |_, _| StandardNormal.sample(&mut random));
        let graded = Mat::from_fn(12, 12, |i, j| {
            directions[(i, 0)] + 0.03f64.powi(j as i32) * directions[(i, j)]
        });
        for original in
            [graded, Mat::zeros(12, 12), Mat::full(12, 12, 1.0), Mat::full(40, 7, 1e-200)]
        {
            let mut basis = original.clone();
            orthonormalize(basis.as_mut(), 0);
            assert!(orthogonality_loss(basis.as_ref()) <= 12.0 * f64::EPSILON);
            let r_factor = product(basis.transpose(), original.as_ref());
            for j in 0..r_factor.ncols() {
                assert!(
                    r_factor.col(j).get(j + 1..).norm_l2()
                        <= 12.0 * f64::EPSILON * original.col(j).norm_l2()
                );
            }
        }
    }
}
