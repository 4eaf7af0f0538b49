//! Kaiser, "The varimax criterion for analytic rotation in factor analysis", Psychometrika 23, 1958.

use pcalab_linalg::dense::{column_norms, product};
use pcalab_linalg::faer::ColMut;
use pcalab_linalg::vectorized;

use crate::signs::points_backwards;
use crate::{Mat, MatRef, Precision};

const MOST_SWEEPS: usize = 500;
/// The rows that are summed side by side.
const LANES: usize = 16;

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
    unit.resize_with(rows.len().next_multiple_of(LANES), count, |_, _| 0.0);
    let mut rotation = Mat::<f64>::identity(count, count);
    for _ in 0..MOST_SWEEPS {
        let mut is_still = true;
        for (a, b) in (0..count).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let Some(angle) =
                best_angle(unit.col_as_slice(a), unit.col_as_slice(b), rows.len() as f64)
            else {
                continue;
            };
            let (sin, cos) = angle.sin_cos();
            for matrix in [&mut unit, &mut rotation] {
                let (one, other) = matrix.two_cols_mut(a, b);
                rotate(entries(one), entries(other), sin, cos);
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

fn entries(column: ColMut<'_, f64>) -> &mut [f64] {
    column.try_as_col_major_mut().expect("a matrix owns its columns whole").as_slice_mut()
}

fn rotate(xs: &mut [f64], ys: &mut [f64], sin: f64, cos: f64) {
    vectorized(
        #[inline(always)]
        || {
            for (x, y) in xs.iter_mut().zip(ys) {
                (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
            }
        },
    );
}

/// With w = (x + iy)², it is a quarter of the argument of Σw² − (Σw)²/d. `None` if it gains nothing.
/// The columns have d `rows`, and then zeros up to a whole number of lanes.
fn best_angle(xs: &[f64], ys: &[f64], rows: f64) -> Option<f64> {
    let sums = vectorized(
        #[inline(always)]
        || {
            let [mut u, mut v, mut real, mut imaginary] = [[0.0; LANES]; 4];
            for (xs, ys) in xs.as_chunks::<LANES>().0.iter().zip(ys.as_chunks::<LANES>().0) {
                for lane in 0..LANES {
                    let a = xs[lane] * xs[lane] - ys[lane] * ys[lane];
                    let b = 2.0 * xs[lane] * ys[lane];
                    u[lane] += a;
                    v[lane] += b;
                    real[lane] += a * a - b * b;
                    imaginary[lane] += 2.0 * a * b;
                }
            }
            [u, v, real, imaginary]
        },
    );
    let [u, v, real, imaginary] = sums.map(|lanes| lanes.iter().sum::<f64>());
    let real = real - (u * u - v * v) / rows;
    let imaginary = imaginary - 2.0 * u * v / rows;
    (imaginary.abs().max(-real) > 1e-11 * rows).then(|| imaginary.atan2(real) / 4.0)
}
