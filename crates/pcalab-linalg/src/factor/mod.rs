//! faer's eigenvalue and singular value decompositions, checked.
//!
//! Each result is multiplied back. If divide and conquer fails that check, QR iteration on one
//! thread takes over and the result says so.

mod reduction;
mod tridiagonal;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::{evd, svd};
use faer::{Mat, MatMut, MatRef, Par, Spec};

use crate::dense::{orthogonality_loss, product, residual_norms};

/// The order from which faer's factorisations gain from threads.
const PARALLEL_ORDER: usize = 512;
/// The order from which divide and conquer is tried first.
const DIVIDED_ORDER: usize = 128;
/// The order of its smallest pieces. Larger ones are slower, and their long chains of rotations
/// less accurate.
const LEAF_ORDER: usize = 32;

/// Eigenpairs of a symmetric matrix S.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// Descending. There may be more values than vectors.
    pub values: Vec<f64>,
    /// Orthonormal columns, for the leading values.
    pub vectors: Mat<f64>,
    /// ‖Sv − λv‖ for each vector.
    pub residuals: Vec<f64>,
    /// Whether the first method failed its check and the second was used.
    pub fell_back: bool,
}

/// Neither method gave a result that passed its check.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "the factorisation of a matrix of order {order} failed its accuracy check, by both methods"
)]
pub struct FactorError {
    order: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    DivideAndConquer,
    QrIteration,
}

impl Method {
    fn leaf_order(self) -> usize {
        if self == Self::DivideAndConquer { LEAF_ORDER } else { usize::MAX }
    }

    fn threads(self, order: usize) -> Par {
        let parallel = self == Self::DivideAndConquer
            && order >= PARALLEL_ORDER
            && rayon::current_num_threads() > 1;
        if parallel { Par::rayon(0) } else { Par::Seq }
    }
}

/// All eigenvalues of a symmetric matrix, and its leading `count` eigenvectors.
pub fn symmetric_eigen(matrix: MatRef<'_, f64>, count: usize) -> Result<Eigen, FactorError> {
    let order = matrix.nrows();
    let solve = |method: Method| {
        let mut vectors = Mat::zeros(order, order);
        let values = self_adjoint(matrix, method, Some(vectors.as_mut()))?;
        Some((values, vectors.reverse_cols().subcols(0, count).to_owned()))
    };
    checked(order, solve, |vectors| product(matrix, vectors))
}

/// The eigenvalues alone, descending. They are checked against the trace and the Frobenius norm.
pub fn eigenvalues(matrix: MatRef<'_, f64>) -> Result<Vec<f64>, FactorError> {
    let (order, norm) = (matrix.nrows(), matrix.norm_l2());
    let is_sound = |values: &Vec<f64>| {
        let (values, limit) =
            (faer::ColRef::from_slice(values), 30.0 * order as f64 * f64::EPSILON * norm);
        (values.sum() - matrix.diagonal().column_vector().sum()).abs() <= limit
            && (values.norm_l2() - norm).abs() <= limit
    };
    let values = self_adjoint(matrix, Method::DivideAndConquer, None).filter(is_sound);
    values.map_or_else(|| Ok(symmetric_eigen(matrix, 0)?.values), Ok)
}

/// The values, descending. The `vectors` come in the opposite order.
fn self_adjoint(
    matrix: MatRef<'_, f64>,
    method: Method,
    vectors: Option<MatMut<'_, f64>>,
) -> Option<Vec<f64>> {
    use evd::ComputeEigenvectors::{No, Yes};
    let (order, mut params) = (matrix.nrows(), Spec::<evd::SelfAdjointEvdParams, f64>::default());
    params.recursion_threshold = method.leaf_order();
    let (par, wanted) = (method.threads(order), if vectors.is_some() { Yes } else { No });
    let mut scratch =
        MemBuffer::new(evd::self_adjoint_evd_scratch::<f64>(order, wanted, par, params));
    let mut values = Diag::zeros(order);
    evd::self_adjoint_evd(
        matrix,
        values.as_mut(),
        vectors,
        par,
        MemStack::new(&mut scratch),
        params,
    )
    .ok()?;
    Some(values.column_vector().iter().rev().copied().collect())
}

/// The leading `count` eigenpairs of a symmetric matrix, with the other values only if they came free.
///
/// For a few pairs, the reduction to tridiagonal form is nearly all of the work. Values too close
/// for inverse iteration to tell apart fail the check, and then all pairs are found.
pub fn leading_eigen(matrix: MatRef<'_, f64>, count: usize) -> Result<Eigen, FactorError> {
    let order = matrix.nrows();
    let few = is_few(order, count)
        .then(|| reduction::leading_pairs(matrix, count, Method::DivideAndConquer.threads(order)));
    few.and_then(|pairs| verified(pairs, usual_error(order), |vectors| product(matrix, vectors)))
        .map_or_else(|| symmetric_eigen(matrix, count), Ok)
}

/// Whether [`leading_eigen`] is quicker than [`symmetric_eigen`].
pub fn is_few(order: usize, count: usize) -> bool {
    order >= 16 && (1..=order / 3).contains(&count)
}

/// The largest singular value of a matrix whose entries can be squared, or 0 if it has none.
pub fn spectral_norm(matrix: MatRef<'_, f64>) -> Result<f64, FactorError> {
    if matrix.ncols() == 0 {
        return Ok(0.0);
    }
    let squares = crate::dense::product(matrix.transpose(), matrix);
    Ok(symmetric_eigen(squares.as_ref(), 0)?.values[0].max(0.0).sqrt())
}

/// The eigenpairs of RᵀR from the SVD of a square R, so small values keep their accuracy.
pub fn eigen_by_svd(factor: MatRef<'_, f64>, count: usize) -> Result<Eigen, FactorError> {
    use svd::ComputeSvdVectors::{No, Thin};
    let order = factor.nrows();
    let solve = |method: Method| {
        let mut params = Spec::<svd::SvdParams, f64>::default();
        params.recursion_threshold = method.leaf_order();
        let par = method.threads(order);
        let mut scratch =
            MemBuffer::new(svd::svd_scratch::<f64>(order, order, No, Thin, par, params));
        let (mut values, mut vectors) = (Diag::zeros(order), Mat::zeros(order, order));
        svd::svd(
            factor,
            values.as_mut(),
            None,
            Some(vectors.as_mut()),
            par,
            MemStack::new(&mut scratch),
            params,
        )
        .ok()?;
        let values = values.column_vector().iter().map(|value| value * value).collect();
        Some((values, vectors.subcols(0, count).to_owned()))
    };
    checked(order, solve, |vectors| product(factor.transpose(), product(factor, vectors).as_ref()))
}

fn checked(
    order: usize,
    solve: impl Fn(Method) -> Option<(Vec<f64>, Mat<f64>)>,
    apply: impl Fn(MatRef<'_, f64>) -> Mat<f64>,
) -> Result<Eigen, FactorError> {
    // The first method is held to the error that it usually has, the last resort to the worst that
    // LAPACK's tests accept.
    let limits = [
        (Method::DivideAndConquer, usual_error(order)),
        (Method::QrIteration, 30.0 * order as f64),
    ];
    let divides = order >= DIVIDED_ORDER;
    let attempt = |(method, limit): (Method, f64)| {
        let fell_back = divides && method == Method::QrIteration;
        Some(Eigen { fell_back, ..verified(solve(method)?, limit, &apply)? })
    };
    limits.into_iter().skip(usize::from(!divides)).find_map(attempt).ok_or(FactorError { order })
}

/// In units of ε times the norm.
fn usual_error(order: usize) -> f64 {
    32.0 + 2.0 * (order as f64).sqrt()
}

/// The pairs, if their residuals and their loss of orthogonality are within `limit`·ε.
fn verified(
    (values, mut vectors): (Vec<f64>, Mat<f64>),
    limit: f64,
    apply: impl Fn(MatRef<'_, f64>) -> Mat<f64>,
) -> Option<Eigen> {
    // A long chain of rotations lets the lengths drift, by about ε for each row.
    for mut vector in vectors.col_iter_mut() {
        vector *= vector.norm_l2().recip();
    }
    let limit = limit * f64::EPSILON;
    let norm = values.iter().fold(0.0, |norm: f64, value| norm.max(value.abs()));
    let residuals = residual_norms(apply(vectors.as_ref()), vectors.as_ref(), &values);
    let sound = values.is_sorted_by(|a, b| a >= b)
        && residuals.iter().all(|&residual| residual <= limit * norm)
        && orthogonality_loss(vectors.as_ref()) <= limit;
    sound.then_some(Eigen { values, vectors, residuals, fell_back: false })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverse_iteration_finds_the_leading_pairs_of_any_spectrum() {
        let spectra: [fn(usize) -> f64; 5] = [
            |j| 1.0 / (1 + j) as f64,
            |j| 0.1f64.powi(j as i32),
            |j| 1e200 * (3 - (j / 4).min(3)) as f64,
            |j| 1e-200 * (1.0 - 1e-10 * j as f64),
            |j| 1.0 - 0.01 * j as f64,
        ];
        for (order, count) in [(16, 1), (50, 8), (61, 19), (150, 11)] {
            let rotations = [
                crate::random::Random::new(0).orthonormal(order, order),
                Mat::identity(order, order),
            ];
            for (rotation, spectrum) in
                rotations.iter().flat_map(|rotation| spectra.map(|each| (rotation, each)))
            {
                let scaled = Mat::from_fn(order, order, |i, j| rotation[(i, j)] * spectrum(j));
                let matrix = product(scaled.as_ref(), rotation.transpose());
                let pairs = reduction::leading_pairs(matrix.as_ref(), count, Par::Seq);
                let eigen =
                    verified(pairs, usual_error(order), |v| product(matrix.as_ref(), v)).unwrap();
                for (j, value) in eigen.values.iter().enumerate() {
                    assert!(
                        (value - spectrum(j)).abs()
                            <= usual_error(order) * f64::EPSILON * spectrum(0)
                    );
                }
            }
        }
        assert_eq!(leading_eigen(Mat::zeros(30, 30).as_ref(), 2).unwrap().values[..2], [0.0; 2]);
    }

    #[test]
    fn a_wrong_factorisation_falls_back_or_is_refused() {
        let matrix = faer::mat![[2.0, 0.0], [0.0, 1.0]];
        let apply = |vectors: MatRef<'_, f64>| product(matrix.as_ref(), vectors);
        let answer = |second: f64| Some((vec![2.0, second], Mat::identity(2, 2)));

        let first_wrong =
            |method| answer(if method == Method::QrIteration { 1.0 } else { 1.0 + 1e-9 });
        let eigen = checked(DIVIDED_ORDER, first_wrong, apply).unwrap();
        assert!(eigen.fell_back);
        assert_eq!(eigen.values, [2.0, 1.0]);

        assert!(!checked(DIVIDED_ORDER, |_| answer(1.0), apply).unwrap().fell_back);
        assert!(checked(DIVIDED_ORDER, |_| answer(f64::NAN), apply).is_err());
    }
}
