//! Kaiser, "The varimax criterion for analytic rotation in factor analysis", Psychometrika 23, 1958.

use pcalab_linalg::dense::{column_norms, product};

use crate::signs::points_backwards;
use crate::{Mat, MatRef, Precision};

const MOST_SWEEPS: usize = 500;

/// The k × k rotation of d × k `loadings` that maximises the variance of their squares, once each row
/// has unit length. Each pair of columns is rotated by its best angle, until none moves.
pub(super) fn varimax(loadings: MatRef<'_, f64>) -> Mat<f64> {
    let count = loadings.ncols();
    let lengths = column_norms(loadings.transpose());
    // A row of rounding noise has no direction.
    let least = 1e-12 * loadings.norm_max();
    let rows: Vec<usize> = (0..lengths.len()).filter(|&i| lengths[i] > least).collect();
    let mut unit =
        Mat::from_fn(rows.len(), count, |i, j| loadings[(rows[i], j)] / lengths[rows[i]]);
    let mut rotation = Mat::<f64>::identity(count, count);
    for _ in 0..MOST_SWEEPS {
        let mut is_still = true;
        for (a, b) in (0..count).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let Some(angle) = best_angle(unit.col_as_slice(a), unit.col_as_slice(b)) else {
                continue;
            };
            let (sin, cos) = angle.sin_cos();
            for matrix in [&mut unit, &mut rotation] {
                let (one, other) = matrix.two_cols_mut(a, b);
                for (x, y) in one.iter_mut().zip(other.iter_mut()) {
                    (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
                }
            }
            is_still = false;
        }
        if is_still {
            break;
        }
    }
    let rotated = product(loadings, rotation.as_ref());
    let sizes = column_norms(rotated.as_ref());
    let mut order = Vec::from_iter(0..count);
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let flips: Vec<bool> =
        rotated.col_iter().map(|column| points_backwards(column, Precision::F64)).collect();
    Mat::from_fn(count, count, |i, j| {
        rotation[(i, order[j])] * if flips[order[j]] { -1.0 } else { 1.0 }
    })
}

/// With w = (x + iy)², it is a quarter of the argument of Σw² − (Σw)²/d. `None` if it gains nothing.
fn best_angle(xs: &[f64], ys: &[f64]) -> Option<f64> {
    let [mut u, mut v, mut real, mut imaginary] = [0.0; 4];
    for (x, y) in xs.iter().zip(ys) {
        let a = x * x - y * y;
        let b = 2.0 * x * y;
        [u, v, real, imaginary] = [u + a, v + b, real + a * a - b * b, imaginary + 2.0 * a * b];
    }
    let rows = xs.len() as f64;
    let real = real - (u * u - v * v) / rows;
    let imaginary = imaginary - 2.0 * u * v / rows;
    (imaginary.abs().max(-real) > 1e-11 * rows).then(|| imaginary.atan2(real) / 4.0)
}
