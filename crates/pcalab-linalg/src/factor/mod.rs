//! Eigenvalue and singular value decompositions, checked.
//!
//! A few eigenpairs come from bisection and inverse iteration, and all of them from faer's divide and
//! conquer. Each result is multiplied back. If it fails that check the next method takes over, the
//! last being QR iteration on one thread, and then the result says so.

mod reduction;
mod small;
#[cfg(test)]
mod tests;
mod tridiagonal;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::{evd, svd};
use faer::{Mat, MatMut, MatRef, Par, Spec};

use crate::dense::{orthogonality_loss, product, residual_norms};
use crate::threads::in_pool;

/// faer's factorisations get one thread for so many rows.
const ROWS_A_THREAD: usize = 160;
/// The order from which bisection is the quicker way to all the eigenvalues.
const BISECTED_ORDER: usize = 128;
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

    /// Runs `work` with the threads that the method gains from.
    fn run<T: Send>(self, order: usize, work: impl FnOnce(Par) -> T + Send) -> T {
        let threads = match self {
            Self::DivideAndConquer => full_threads(order, rayon::current_num_threads),
            Self::QrIteration => 1,
        };
        in_pool(threads, || work(if threads > 1 { Par::rayon(threads) } else { Par::Seq }))
    }
}

/// How many of the `available` threads share a full decomposition of this `order`.
pub fn full_threads(order: usize, available: impl FnOnce() -> usize) -> usize {
    match order / ROWS_A_THREAD {
        0 | 1 => 1,
        worthwhile => worthwhile.min(available()),
    }
}

/// All eigenvalues of a symmetric matrix, and its leading `count` eigenvectors.
pub fn symmetric_eigen(matrix: MatRef<'_, f64>, count: usize) -> Result<Eigen, FactorError> {
    let order = matrix.nrows();
    if bisects_all(order, count) {
        by_bisection(matrix, order, count)
    } else {
        in_full(matrix, count)
    }
}

/// Whether [`symmetric_eigen`] finds only the vectors that are wanted.
pub fn bisects_all(order: usize, count: usize) -> bool {
    order >= BISECTED_ORDER && is_few(order, count)
}

/// So many leading `values` and `count` vectors. Values too close for inverse iteration to tell apart
/// fail the check, and then all pairs are found.
fn by_bisection(
    matrix: MatRef<'_, f64>,
    values: usize,
    count: usize,
) -> Result<Eigen, FactorError> {
    let pairs = reduction::leading_pairs(matrix, values, count);
    verified(pairs, usual_error(matrix.nrows()), |vectors| product(matrix, vectors))
        .map_or_else(|| in_full(matrix, count), Ok)
}

/// All the values, and `count` of all the vectors.
fn in_full(matrix: MatRef<'_, f64>, count: usize) -> Result<Eigen, FactorError> {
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
    let values = if order >= BISECTED_ORDER {
        Some(reduction::leading_pairs(matrix, order, 0).0)
    } else {
        self_adjoint(matrix, Method::DivideAndConquer, None)
    };
    values.filter(is_sound).map_or_else(|| Ok(in_full(matrix, 0)?.values), Ok)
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
    let wanted = if vectors.is_some() { Yes } else { No };
    let mut values = Diag::zeros(order);
    let solve = |par| {
        let mut scratch =
            MemBuffer::new(evd::self_adjoint_evd_scratch::<f64>(order, wanted, par, params));
        let stack = MemStack::new(&mut scratch);
        evd::self_adjoint_evd(matrix, values.as_mut(), vectors, par, stack, params)
    };
    method.run(order, solve).ok()?;
    Some(values.column_vector().iter().rev().copied().collect())
}

/// The leading `count` eigenpairs of a symmetric matrix, with the other values only if they came free.
pub fn leading_eigen(matrix: MatRef<'_, f64>, count: usize) -> Result<Eigen, FactorError> {
    if is_few(matrix.nrows(), count) {
        by_bisection(matrix, count, count)
    } else {
        in_full(matrix, count)
    }
}

/// Whether [`leading_eigen`] finds only the pairs that are wanted.
pub fn is_few(order: usize, count: usize) -> bool {
    order >= 16 && (1..=2 * order / 3).contains(&count)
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
        let (mut values, mut vectors) = (Diag::zeros(order), Mat::zeros(order, order));
        let solve = |par| {
            let mut scratch =
                MemBuffer::new(svd::svd_scratch::<f64>(order, order, No, Thin, par, params));
            let stack = MemStack::new(&mut scratch);
            svd::svd(factor, values.as_mut(), None, Some(vectors.as_mut()), par, stack, params)
        };
        method.run(order, solve).ok()?;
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
