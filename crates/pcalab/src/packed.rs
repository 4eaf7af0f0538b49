//! Many small symmetric or triangular matrices at once. Each is one row of a matrix that has a column for each entry
//! of one triangle, so every step runs down whole columns, in vectors.

use pcalab_linalg::vectorized;

use crate::{Mat, MatRef};

/// The columns that matrices of this `order` take.
pub fn size(order: usize) -> usize {
    order * (order + 1) / 2
}

/// The column of the entry (a, b). A larger order only adds columns.
pub fn at(a: usize, b: usize) -> usize {
    size(a.max(b)) + a.min(b)
}

/// The entries, in the order of their columns.
pub fn pairs(order: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..order).flat_map(|a| (0..=a).map(move |b| (a, b)))
}

/// `sum += factor·a·b`, entry by entry.
#[inline(always)]
fn add(sum: &mut [f64], factor: f64, a: &[f64], b: &[f64]) {
    for ((sum, a), b) in sum.iter_mut().zip(a).zip(b) {
        *sum += factor * a * b;
    }
}

/// Adds I to each matrix.
pub fn add_identity(matrices: &mut Mat<f64>, order: usize) {
    for a in 0..order {
        for entry in matrices.col_as_slice_mut(at(a, a)).iter_mut() {
            *entry += 1.0;
        }
    }
}

/// Adds `factor`·vvᵀ to each matrix, for its own row v of `vectors`.
pub fn add_outer(matrices: &mut Mat<f64>, factor: f64, vectors: &Mat<f64>) {
    vectorized(
        #[inline(always)]
        || {
            for (a, b) in pairs(vectors.ncols()) {
                add(
                    matrices.col_as_slice_mut(at(a, b)),
                    factor,
                    vectors.col_as_slice(a),
                    vectors.col_as_slice(b),
                );
            }
        },
    )
}

/// Each matrix times its own row of `vectors`.
pub fn times(matrices: &Mat<f64>, vectors: &Mat<f64>) -> Mat<f64> {
    let order = vectors.ncols();
    let mut images = Mat::zeros(vectors.nrows(), vectors.ncols());
    vectorized(
        #[inline(always)]
        || {
            for (a, b) in (0..order).flat_map(|a| (0..order).map(move |b| (a, b))) {
                add(
                    images.col_as_slice_mut(a),
                    1.0,
                    matrices.col_as_slice(at(a, b)),
                    vectors.col_as_slice(b),
                );
            }
        },
    );
    images
}

/// Inverts positive definite matrices by sweeping on each diagonal entry in turn, and returns the
/// logarithms of their determinants. No true pivot is under `least`, so none is let round below it.
pub fn invert(matrices: &mut Mat<f64>, order: usize, least: f64) -> Vec<f64> {
    let count = matrices.nrows();
    let mut logarithms = vec![0.0; count];
    let mut scaled = Mat::zeros(count, order);
    for p in 0..order {
        let pivots: Vec<f64> =
            matrices.col_as_slice(at(p, p)).iter().map(|pivot| pivot.max(least)).collect();
        for (sum, pivot) in logarithms.iter_mut().zip(&pivots) {
            *sum += pivot.ln();
        }
        let shrink: Vec<f64> = pivots.iter().map(|pivot| pivot.sqrt().recip()).collect();
        scaled.fill(0.0);
        for a in 0..order {
            add(scaled.col_as_slice_mut(a), 1.0, matrices.col_as_slice(at(a, p)), &shrink);
        }
        for (entry, shrink) in scaled.col_as_slice_mut(p).iter_mut().zip(&shrink) {
            *entry = -shrink;
        }
        // With row and column p cleared, one update of rank one gives all four parts of the sweep.
        for a in 0..order {
            matrices.col_as_slice_mut(at(a, p)).fill(0.0);
        }
        add_outer(matrices, -1.0, &scaled);
    }
    *matrices *= -1.0;
    logarithms
}

/// The first of `matrices`, in full.
pub fn unpacked(matrices: MatRef<'_, f64>, order: usize) -> Mat<f64> {
    Mat::from_fn(order, order, |a, b| matrices[(0, at(a, b))])
}

/// Takes one more row into each triangular factor R of a QR factorisation, by Givens rotations. Each
/// has its own row of `rows`, which is used up. The last column is a right-hand side, and is not a pivot.
pub fn add_row(factors: &mut Mat<f64>, rows: &mut Mat<f64>) {
    let order = rows.ncols();
    let mut rotations = vec![(0.0, 0.0); rows.nrows()];
    vectorized(
        #[inline(always)]
        || {
            for a in 0..order - 1 {
                let pivots = factors.col_as_slice_mut(at(a, a)).iter_mut();
                for ((pivot, entry), rotation) in
                    pivots.zip(rows.col_as_slice(a)).zip(&mut rotations)
                {
                    let length = (*pivot * *pivot + entry * entry).sqrt();
                    *rotation = (*pivot / length, entry / length);
                    *pivot = length;
                }
                for b in a + 1..order {
                    let pairs =
                        factors.col_as_slice_mut(at(a, b)).iter_mut().zip(rows.col_as_slice_mut(b));
                    for ((upper, lower), (cos, sin)) in pairs.zip(&rotations) {
                        (*upper, *lower) =
                            (cos * *upper + sin * *lower, cos * *lower - sin * *upper);
                    }
                }
            }
        },
    )
}

/// R⁻¹v, for each upper triangular factor R and its own row v of `vectors`.
pub fn solve_upper(factors: &Mat<f64>, mut vectors: Mat<f64>) -> Mat<f64> {
    for b in (0..vectors.ncols()).rev() {
        let entries = vectors.col_as_slice_mut(b).iter_mut();
        for (entry, pivot) in entries.zip(factors.col_as_slice(at(b, b))) {
            *entry /= pivot;
        }
        let solved = vectors.col_as_slice(b).to_vec();
        for a in 0..b {
            add(vectors.col_as_slice_mut(a), -1.0, factors.col_as_slice(at(a, b)), &solved);
        }
    }
    vectors
}
