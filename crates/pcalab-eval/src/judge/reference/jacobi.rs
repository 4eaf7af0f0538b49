//! Jacobi's eigenvalue method. On a nearly diagonal positive matrix it finds every eigenvalue to
//! high *relative* accuracy, however small, which methods that tridiagonalise do not.

use pcalab::Mat;

/// Convergence is quadratic, and takes two or three sweeps from a good start.
const MOST_SWEEPS: usize = 30;

/// The eigenvalues of a symmetric matrix, descending, and its eigenvectors.
pub(super) fn eigen(mut matrix: Mat<f64>) -> (Vec<f64>, Mat<f64>) {
    let order = matrix.nrows();
    let mut vectors = Mat::identity(order, order);
    for _ in 0..MOST_SWEEPS {
        let mut has_rotated = false;
        for p in 0..order {
            for q in p + 1..order {
                has_rotated |= annihilate(&mut matrix, &mut vectors, p, q);
            }
        }
        if !has_rotated {
            break;
        }
    }
    let mut ranks: Vec<usize> = (0..order).collect();
    ranks.sort_by(|&a, &b| matrix[(b, b)].total_cmp(&matrix[(a, a)]));
    let values = ranks.iter().map(|&j| matrix[(j, j)]).collect();
    (values, Mat::from_fn(order, order, |i, j| vectors[(i, ranks[j])]))
}

/// Zeroes entry (p, q) by a rotation, and returns whether that was needed.
fn annihilate(matrix: &mut Mat<f64>, vectors: &mut Mat<f64>, p: usize, q: usize) -> bool {
    let first = matrix[(p, p)];
    let second = matrix[(q, q)];
    let off = matrix[(q, p)];
    if off.abs() <= f64::EPSILON * (first * second).abs().sqrt() + f64::EPSILON.powi(4) {
        return false;
    }
    let cotangent = (second - first) / (2.0 * off);
    let tangent = cotangent.signum() / (cotangent.abs() + cotangent.hypot(1.0));
    let cosine = tangent.hypot(1.0).recip();
    let sine = tangent * cosine;
    for target in [&mut *matrix, vectors] {
        let (left, right) = target.as_mut().two_cols_mut(p, q);
        pcalab::faer::zip!(left, right).for_each(|pcalab::faer::unzip!(a, b)| {
            (*a, *b) = (cosine * *a - sine * *b, sine * *a + cosine * *b);
        });
    }
    matrix[(p, p)] = first - tangent * off;
    matrix[(q, q)] = second + tangent * off;
    matrix[(p, q)] = 0.0;
    matrix[(q, p)] = 0.0;
    for i in 0..matrix.nrows() {
        matrix[(p, i)] = matrix[(i, p)];
        matrix[(q, i)] = matrix[(i, q)];
    }
    true
}
