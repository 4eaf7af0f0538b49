//! The library through its public interface, on inputs whose answers are known exactly.

mod auto;
mod cases;
mod choose;
mod compact;
mod density;
mod gaps;
mod genotypes;
mod inputs;
mod integers;
mod kernel;
mod levels;
mod limits;
#[cfg(feature = "linfa")]
mod linfa;
mod model;
mod operator;
mod refusals;
mod regression;
mod released;
mod robust;
mod robust_trust;
mod sparse;
mod steps;
mod stream;
mod summary;
mod weights;
mod whitening;

use pcalab::backends::registry;
use pcalab::{
    Accuracy, AsMatrix, Backend, Error, Family, Mat, MatRef, Model, Pca, Precision, Tolerance,
};

/// Entry `row` of the Sylvester Hadamard column hⱼ: ±1, with mean zero and orthogonal to the others.
fn h(j: usize, row: usize) -> f64 {
    if (row & j).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// B: the columns 3·h₁, 2·h₂ and h₃, plus `shift`, stacked to `rows` rows.
fn b(rows: usize, shift: [f64; 3]) -> Mat<f64> {
    Mat::from_fn(rows, 3, |i, j| (3 - j) as f64 * h(j + 1, i) + shift[j])
}

/// Normal scores on `rank` random axes, with a variance of about `rank` in each column, plus `noise`.
fn planted((rows, columns): (usize, usize), rank: usize, noise: f64) -> Mat<f64> {
    let mut random = pcalab_linalg::random::Random::new(rows as u64);
    random.matrix(rows, rank) * random.matrix(rank, columns) + random.matrix(rows, columns) * noise
}

const B_VARIANCES: [f64; 3] = [72.0 / 7.0, 32.0 / 7.0, 8.0 / 7.0];

fn narrow(data: &Mat<f64>) -> Mat<f32> {
    Mat::from_fn(data.nrows(), data.ncols(), |i, j| data[(i, j)] as f32)
}

fn classical() -> impl Iterator<Item = Box<dyn Backend>> {
    registry().into_iter().filter(|backend| backend.describe().family == Family::Classical)
}

/// Every classical backend's model. Another library's solver may instead say that it fell short.
fn models(pca: Pca, data: &(impl AsMatrix + ?Sized)) -> Vec<Model> {
    let mut models = Vec::new();
    for backend in classical() {
        let about = backend.describe();
        match pca.fit_with(&*backend, data) {
            Ok(model) if model.run().shortfall.is_none() => models.push(model),
            Ok(_) | Err(Error::Backend { .. }) if about.accuracy == Accuracy::Unverified => {}
            other => panic!("`{}` gave {other:?}", about.name),
        }
    }
    models
}

/// The residual bound of the default tolerance, for a value as large as the largest.
fn slack(precision: Precision) -> f64 {
    Tolerance::new(None, precision).residual_bound(1.0, 1.0)
}

/// Asserts that `found` is `expected` to the tolerance, relative to the largest expected entry.
#[track_caller]
fn assert_near(model: &Model, found: &[f64], expected: &[f64]) {
    let bound =
        slack(model.run().precision) * expected.iter().fold(0.0, |size, x| x.abs().max(size));
    let near = found.len() == expected.len()
        && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= bound);
    assert!(near, "`{}` gave {found:?}, not {expected:?}", model.run().backend);
}

fn entries<T: Copy + Into<f64>>(matrix: MatRef<'_, T>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().map(|&entry| entry.into())).collect()
}

#[track_caller]
fn assert_orthonormal(model: &Model) {
    let (axes, count) = (model.components().unwrap(), model.n_components());
    assert_near(
        model,
        &entries((axes * axes.transpose()).as_ref()),
        &entries(Mat::<f64>::identity(count, count).as_ref()),
    );
}

#[track_caller]
fn assert_is_b(model: &Model) {
    assert_near(model, model.explained_variance(), &B_VARIANCES);
    assert_near(
        model,
        &entries(model.components().unwrap()),
        &entries(Mat::<f64>::identity(3, model.n_features()).as_ref()),
    );
}
