//! Householder's reduction of a symmetric matrix to tridiagonal form: S = Q·T·Qᵀ.
//!
//! It works from the last column back. A reflection I − v·vᵀ leaves only the entry beside the diagonal
//! in that column. With w = S·v − (vᵀSv/2)·v, the reflected matrix is S − v·wᵀ − w·vᵀ. Those terms are
//! subtracted only after a panel of columns, so most steps read S without writing it.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use super::small;
use super::tridiagonal::Tridiagonal;
use crate::dense::{add_product, product, solve_lower};
use crate::kernels::tiles::{PAIRED, SIDE};
use crate::symmetric::Symmetric;
use crate::threads::threads_worth;

/// Reflections that are applied to the eigenvectors together. They fill whole panels.
const BLOCK: usize = if cfg!(test) { 2 * SIDE } else { 4 * SIDE };
/// A column that is shorter than this counts as zero, since its entries may have lost digits.
const NEGLIGIBLE: f64 = f64::MIN_POSITIVE / f64::EPSILON;

/// So many leading `values` of S and `count` vectors, from those of T.
pub fn leading_pairs(matrix: MatRef<'_, f64>, values: usize, count: usize) -> (Vec<f64>, Mat<f64>) {
    if matrix.nrows() <= small::SMALL {
        return small::leading_pairs(matrix, values, count);
    }
    Symmetric::among_its_threads(matrix.nrows(), || {
        let (tridiagonal, reflections) = reduce(matrix);
        let (values, mut vectors) = tridiagonal.leading_pairs(values, count);
        if count > 0 {
            reflect(&reflections, vectors.as_mut());
        }
        (values, vectors)
    })
}

/// T, and the vectors v in blocks.
fn reduce(matrix: MatRef<'_, f64>) -> (Tridiagonal, Vec<Mat<f64>>) {
    let order = matrix.nrows();
    let mut stored = Symmetric::new(matrix);
    let block = |first: usize| Mat::zeros(order.min(first + BLOCK), BLOCK.min(order - first));
    let mut reflections: Vec<Mat<f64>> = (0..order).step_by(BLOCK).map(block).collect();
    let mut bands = vec![[0.0; 2]; order];
    for first in (0..order).step_by(SIDE).rev() {
        let mut pairs = Mat::zeros(first + SIDE, PAIRED);
        let mut v = Mat::zeros(first + SIDE, 1);
        for (step, last) in (first..order.min(first + SIDE)).rev().enumerate() {
            let pending = pairs.subcols(0, 2 * step);
            stored.copy_column(last, v.col_as_slice_mut(0));
            subtract_pending(v.as_mut(), pending, pending.subrows(last, 1).transpose());
            bands[last] = [v[(last, 0)], make_reflection(&mut v, last)];

            let mut w = stored.times_padded(&v, step % 2 == 1);
            let overlaps = product(pending.transpose(), v.as_ref());
            subtract_pending(w.as_mut(), pending, overlaps.as_ref());
            let half = v.col(0).transpose() * w.col(0) / 2.0;
            faer::zip!(&mut w, &v).for_each(|faer::unzip!(w, v)| *w -= half * *v);

            pairs.col_as_slice_mut(2 * step).copy_from_slice(v.col_as_slice(0));
            pairs.col_as_slice_mut(2 * step + 1).copy_from_slice(w.col_as_slice(0));
            let kept = reflections[last / BLOCK].col_as_slice_mut(last % BLOCK);
            kept[..last].copy_from_slice(&v.col_as_slice(0)[..last]);
        }
        stored.shrink(&pairs);
    }
    (Tridiagonal::new(order, |i, j| bands[i][i - j]), reflections)
}

/// Subtracts Σ (v·wᵀ + w·vᵀ)·x from `sum`, given the `overlaps` of x with each v and w that is `pending`.
fn subtract_pending(sum: MatMut<'_, f64>, pending: MatRef<'_, f64>, overlaps: MatRef<'_, f64>) {
    let swapped = Mat::from_fn(overlaps.nrows(), 1, |i, _| overlaps[(i ^ 1, 0)]);
    add_product(sum, -1.0, pending, swapped.as_ref());
}

/// Turns a `column` into the v that clears it above row `last` − 1, and returns what is left in that row.
fn make_reflection(column: &mut Mat<f64>, last: usize) -> f64 {
    column.col_as_slice_mut(0)[last..].fill(0.0);
    let norm = column.norm_l2();
    if norm < NEGLIGIBLE {
        column.fill(0.0);
        return 0.0;
    }
    let beside = -norm.copysign(column[(last - 1, 0)]);
    column[(last - 1, 0)] -= beside;
    *column *= (column[(last - 1, 0)] / -beside).sqrt().recip() / norm;
    beside
}

/// Multiplies `vectors` by Q. A block V of reflections is I − V·L⁻¹·Vᵀ, where L is the part of VᵀV under
/// its diagonal, plus I.
fn reflect(reflections: &[Mat<f64>], vectors: MatMut<'_, f64>) {
    let lower = |block: &Mat<f64>| {
        let mut lower = product(block.transpose(), block.as_ref());
        lower.diagonal_mut().fill(1.0);
        lower
    };
    let apply = |lowers: &[Mat<f64>], mut vectors: MatMut<'_, f64>| {
        for (block, lower) in reflections.iter().zip(lowers) {
            let moved = vectors.as_mut().subrows_mut(0, block.nrows());
            let mut weights = product(block.transpose(), moved.as_ref());
            solve_lower(lower.as_ref(), weights.as_mut());
            add_product(moved, -1.0, block.as_ref(), weights.as_ref());
        }
    };
    let (order, count) = vectors.shape();
    let multiplications = order as f64 * order as f64 * (count + BLOCK) as f64;
    match threads_worth(multiplications, rayon::current_num_threads) {
        1 => apply(&Vec::from_iter(reflections.iter().map(lower)), vectors),
        threads => {
            let lowers: Vec<_> = reflections.par_iter().map(lower).collect();
            let parts = vectors.par_col_chunks_mut(count.div_ceil(threads).next_multiple_of(4));
            parts.for_each(|part| apply(&lowers, part));
        }
    }
}
