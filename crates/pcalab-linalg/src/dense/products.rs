//! Products and triangular solves.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use pulp::Arch;

use crate::kernels::dots::add_dots;
use crate::threads::threads_worth;

/// The multiplications that take as long as bringing an entry from the last cache.
const MULTIPLICATIONS_A_FETCH: f64 = 8.0;
/// Threads share the terms of each sum, and not the sums, once those are so many times longer than
/// either side of the result.
const LONG_SUM: usize = 8;
/// A product is taken as dot products if it has so few columns, and its sums have at least so many terms.
const FEW_COLUMNS: std::ops::RangeInclusive<usize> = 2..=16;
const LEAST_DOT: usize = if cfg!(test) { 8 } else { 192 };
/// The numbers in a cache line. Threads start on whole lines.
pub(super) const LINE: usize = 8;

/// `a`·`b`.
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut product = Mat::zeros(a.nrows(), b.ncols());
    add_product(product.as_mut(), 1.0, a, b);
    product
}

/// `sum += factor`·`a`·`b`.
pub fn add_product(sum: MatMut<'_, f64>, factor: f64, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    let threads = product_threads((a.nrows(), a.ncols(), b.ncols()), rayon::current_num_threads);
    split_product(sum, factor, a, b, threads);
}

/// How many of the `available` threads share a product of `rows` × `inner` by `inner` × `columns`.
pub fn product_threads(
    (rows, inner, columns): (usize, usize, usize),
    available: impl FnOnce() -> usize,
) -> usize {
    let [rows, inner, columns] = [rows, inner, columns].map(|side| side as f64);
    let entries = rows * inner + inner * columns + rows * columns;
    threads_worth(rows * inner * columns + MULTIPLICATIONS_A_FETCH * entries, available)
}

/// Gives each thread a fixed part of the work, so that the bits repeat.
fn split_product(
    mut sum: MatMut<'_, f64>,
    factor: f64,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
    threads: usize,
) {
    if threads == 1 {
        crate::interrupt::checkpoint();
        let are_contiguous = a.col_stride() == 1 && b.row_stride() == 1;
        if are_contiguous && FEW_COLUMNS.contains(&b.ncols()) && b.nrows() >= LEAST_DOT {
            add_dots(Arch::new(), sum, factor, a.transpose(), b);
        } else {
            matmul(sum, Accum::Add, a, b, factor, Par::Seq);
        }
    } else if sum.nrows() < sum.ncols() {
        split_product(sum.transpose_mut(), factor, b.transpose(), a.transpose(), threads);
    } else if a.ncols() > LONG_SUM * sum.nrows() {
        let middle = middle(a.ncols(), threads);
        let ((early_a, late_a), (early_b, late_b)) =
            (a.split_at_col(middle), b.split_at_row(middle));
        let mut late = Mat::zeros(sum.nrows(), sum.ncols());
        rayon::join(
            || split_product(sum.as_mut(), factor, early_a, early_b, threads / 2),
            || split_product(late.as_mut(), factor, late_a, late_b, threads - threads / 2),
        );
        sum += late;
    } else {
        let middle = middle(sum.nrows(), threads);
        let (upper_sum, lower_sum) = sum.split_at_row_mut(middle);
        let (upper_a, lower_a) = a.split_at_row(middle);
        rayon::join(
            || split_product(upper_sum, factor, upper_a, b, threads / 2),
            || split_product(lower_sum, factor, lower_a, b, threads - threads / 2),
        );
    }
}

/// Where the share of the first half of the `threads` ends.
fn middle(length: usize, threads: usize) -> usize {
    let even = length * (threads / 2) / threads;
    if even < LINE * LINE { even } else { (even + LINE / 2) / LINE * LINE }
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
    fn a_product_is_the_same_however_it_is_split() {
        let mut random = crate::random::Random::new(0);
        for (rows, inner, columns) in [(3, 200, 2), (50, 7, 4), (1, 9, 40), (20, 20, 20), (2, 0, 2)]
        {
            let (a, b) = (random.matrix(rows, inner), random.matrix(inner, columns));
            for threads in 1..6 {
                let mut sum = Mat::full(rows, columns, 1.0);
                split_product(sum.as_mut(), -2.0, a.as_ref(), b.as_ref(), threads);
                let error = sum - Mat::full(rows, columns, 1.0) + &a * &b * 2.0;
                let limit = inner as f64 * f64::EPSILON * 2.0 * a.norm_l2() * b.norm_l2();
                assert!(error.norm_max() <= limit);
            }
        }
    }
}
