//! Orthonormal bases, by block Gram-Schmidt with Cholesky's QR within each group of columns.
//!
//! A round takes a group W off the columns before it, factors WᵀW = L·Lᵀ, and replaces W with W·L⁻ᵀ.
//! That keeps the spans to rounding error, but the more it cancels, the less orthogonal is the result.
//! A round that cancels almost nothing leaves the columns orthogonal to rounding error.

use faer::{Mat, MatMut, MatRef};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::products::{add_product, product, product_threads, solve_lower};

/// The most columns in a group.
pub const GROUP: usize = if cfg!(test) { 5 } else { 32 };
/// Only columns that are not finite outlast so many rounds.
const MOST_ROUNDS: usize = 8;
/// A group ends before a column of whose square the others leave less than this share. Rounding in
/// WᵀW would hide the direction of what is left.
const LEAST_PIVOT: f64 = 1e-10;
/// A round is the last only if each column keeps this share of its square against the earlier groups,
const LEAST_OUTSIDE: f64 = 0.8;
/// and the product of the shares that they keep against each other is over this. That determinant, over e,
/// is a bound under the least eigenvalue of their correlations.
const LEAST_VOLUME: f64 = 0.5;
/// The squared lengths whose products neither underflow nor overflow.
const SAFE_SQUARES: std::ops::Range<f64> = 1e-200..1e200;
/// The rows that stay in the cache while they are divided by Lᵀ.
const ROWS: usize = if cfg!(test) { 8 } else { 512 };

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
pub fn orthonormalize(basis: MatMut<'_, f64>, first: usize) {
    gram_schmidt(basis, first, MOST_ROUNDS);
}

/// One round of [`orthonormalize`]. Returns whether that was enough.
pub fn sweep(basis: MatMut<'_, f64>, first: usize) -> bool {
    gram_schmidt(basis, first, 1)
}

/// Gives each group up to so many `rounds`, and returns whether all have settled.
fn gram_schmidt(mut basis: MatMut<'_, f64>, first: usize, rounds: usize) -> bool {
    assert!(basis.ncols() <= basis.nrows());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(!(first as u64));
    let mut all_settled = true;
    let mut start = first;
    while start < basis.ncols() {
        let (done, mut rest) = basis.as_mut().split_at_col_mut(start);
        let mut last = Round { width: GROUP.min(rest.ncols()), is_settled: false };
        for repeat in 0..rounds {
            // Rounding noise can itself lie in the span, round after round. A column that all but
            // vanishes for a second time is such noise.
            let noise = if repeat == 0 { f64::EPSILON } else { f64::EPSILON.sqrt() };
            let group = rest.as_mut().subcols_mut(0, last.width);
            last = round(done.as_ref(), group, noise, &mut random);
            if last.is_settled {
                break;
            }
        }
        all_settled &= last.is_settled;
        start += last.width;
    }
    all_settled
}

/// What a round made of a group.
struct Round {
    /// The columns that it took. The others are left for the next group.
    width: usize,
    /// Whether they kept nearly all of their length.
    is_settled: bool,
}

/// A column that keeps less than the share `noise` of its length is replaced.
fn round(
    done: MatRef<'_, f64>,
    mut group: MatMut<'_, f64>,
    noise: f64,
    random: &mut Xoshiro256PlusPlus,
) -> Round {
    let overlaps = product(done.transpose(), group.as_ref());
    add_product(group.as_mut(), -1.0, done, overlaps.as_ref());
    let mut gram = product(group.as_ref().transpose(), group.as_ref());

    let mut is_outside = true;
    let mut has_changed = false;
    for (j, mut column) in group.as_mut().col_iter_mut().enumerate() {
        let is_safe = SAFE_SQUARES.contains(&gram[(j, j)]);
        let length = if is_safe { gram[(j, j)].sqrt() } else { column.norm_l2() };
        let before = length.hypot(overlaps.col(j).norm_l2());
        let has_vanished = length <= noise * before + f64::MIN_POSITIVE;
        if has_vanished {
            column.iter_mut().for_each(|entry| *entry = StandardNormal.sample(random));
        } else if !is_safe {
            column *= length.recip();
        }
        is_outside &= !has_vanished && (length / before).powi(2) > LEAST_OUTSIDE;
        has_changed |= has_vanished || !is_safe;
    }
    if has_changed {
        gram = product(group.as_ref().transpose(), group.as_ref());
    }

    let (lower, pivots) = cholesky(gram);
    let volume: f64 = pivots.iter().product();
    divide(group.subcols_mut(0, pivots.len()), lower.as_ref());
    Round { width: pivots.len(), is_settled: is_outside && volume > LEAST_VOLUME }
}

/// The leading part of L that can be trusted, and each of its pivots as a share of the diagonal of `gram`.
fn cholesky(mut gram: Mat<f64>) -> (Mat<f64>, Vec<f64>) {
    let squares = gram.diagonal().column_vector().to_owned();
    let mut pivots = Vec::with_capacity(gram.ncols());
    for j in 0..gram.ncols() {
        let pivot = gram[(j, j)] / squares[j];
        if j > 0 && (pivot < LEAST_PIVOT || pivot.is_nan()) {
            break;
        }
        pivots.push(pivot);
        let shrink = gram[(j, j)].sqrt().recip();
        let column: Vec<f64> = gram.col_as_slice(j).iter().map(|entry| entry * shrink).collect();
        gram.col_as_slice_mut(j).copy_from_slice(&column);
        for later in j + 1..gram.ncols() {
            let entries = gram.col_as_slice_mut(later).iter_mut().zip(&column);
            entries.skip(later).for_each(|(entry, factor)| *entry -= factor * column[later]);
        }
    }
    gram.truncate(pivots.len(), pivots.len());
    (gram, pivots)
}

/// Replaces `group` with `group`·L⁻ᵀ.
fn divide(group: MatMut<'_, f64>, lower: MatRef<'_, f64>) {
    let (rows, width) = group.shape();
    let solve = |mut part: MatMut<'_, f64>| {
        for top in (0..part.nrows()).step_by(ROWS) {
            let height = ROWS.min(part.nrows() - top);
            solve_lower(lower, part.as_mut().subrows_mut(top, height).transpose_mut());
        }
    };
    match product_threads((rows, width, width), rayon::current_num_threads) {
        1 => solve(group),
        threads => group.par_row_chunks_mut(rows.div_ceil(threads)).for_each(solve),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orthonormalize_keeps_the_span_of_dependent_and_graded_columns() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let directions: Mat<f64> = Mat::from_fn(12, 12, |_, _| StandardNormal.sample(&mut random));
        let graded = Mat::from_fn(12, 12, |i, j| {
            directions[(i, 0)] + 0.03f64.powi(j as i32) * directions[(i, j)]
        });
        // Kahan's matrix is nearly singular, though none of its pivots is small.
        let kahan = Mat::from_fn(12, 12, |i, j| {
            0.06f64.powi(i as i32) * if i == j { 1.0 } else { -0.998 * f64::from(i < j) }
        });
        let repeated = Mat::from_fn(12, 12, |i, j| directions[(i, j / 3)]);
        let units =
            Mat::from_fn(12, 12, |i, j| directions[(i, j)] * 1e140f64.powi(j as i32 % 5 - 2));
        let constant = [Mat::zeros(12, 12), Mat::full(12, 12, 1.0), Mat::full(40, 7, 1e-200)];
        for original in [graded, &directions * kahan, repeated, units].into_iter().chain(constant) {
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

    #[test]
    fn it_ends_on_columns_that_are_not_finite() {
        let mut basis = Mat::full(9, 7, f64::NAN);
        orthonormalize(basis.as_mut(), 0);
        assert_eq!(orthogonality_loss(basis.as_ref()), f64::INFINITY);
    }
}
