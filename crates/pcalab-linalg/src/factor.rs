//! faer's eigenvalue and singular value decompositions, checked.
//!
//! Each result is multiplied back. If divide and conquer fails that check, QR iteration on one
//! thread takes over and the result says so.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::{evd, svd};
use faer::{Mat, MatRef, Par, Spec};

use crate::dense::{orthogonality_loss, product, residual_norms};

/// The order from which faer's factorisations gain from threads.
const PARALLEL_ORDER: usize = 512;
/// The order under which divide and conquer is itself just QR iteration.
const LEAF_ORDER: usize = 128;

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
        let mut params = Spec::<evd::SelfAdjointEvdParams, f64>::default();
        params.recursion_threshold = method.leaf_order();
        let par = method.threads(order);
        let mut scratch = MemBuffer::new(evd::self_adjoint_evd_scratch::<f64>(
            order,
            evd::ComputeEigenvectors::Yes,
            par,
            params,
        ));
        let (mut values, mut vectors) = (Diag::zeros(order), Mat::zeros(order, order));
        evd::self_adjoint_evd(
            matrix,
            values.as_mut(),
            Some(vectors.as_mut()),
            par,
            MemStack::new(&mut scratch),
            params,
        )
        .ok()?;
        let values = values.column_vector().iter().rev().copied().collect();
        Some((values, vectors.reverse_cols().subcols(0, count).to_owned()))
    };
    checked(order, solve, |vectors| product(matrix, vectors))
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
        (Method::DivideAndConquer, 32.0 + 2.0 * (order as f64).sqrt()),
        (Method::QrIteration, 30.0 * order as f64),
    ];
    let divides = order >= LEAF_ORDER;
    let attempt = |(method, limit): (Method, f64)| {
        let (values, mut vectors) = solve(method)?;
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
        sound.then_some(Eigen {
            values,
            vectors,
            residuals,
            fell_back: divides && method == Method::QrIteration,
        })
    };
    limits.into_iter().skip(usize::from(!divides)).find_map(attempt).ok_or(FactorError { order })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_factorisation_falls_back_or_is_refused() {
        let matrix = faer::mat![[2.0, 0.0], [0.0, 1.0]];
        let apply = |vectors: MatRef<'_, f64>| product(matrix.as_ref(), vectors);
        let answer = |second: f64| Some((vec![2.0, second], Mat::identity(2, 2)));

        let first_wrong =
            |method| answer(if method == Method::QrIteration { 1.0 } else { 1.0 + 1e-9 });
        let eigen = checked(LEAF_ORDER, first_wrong, apply).unwrap();
        assert!(eigen.fell_back);
        assert_eq!(eigen.values, [2.0, 1.0]);

        assert!(!checked(LEAF_ORDER, |_| answer(1.0), apply).unwrap().fell_back);
        assert!(checked(LEAF_ORDER, |_| answer(f64::NAN), apply).is_err());
    }
}
