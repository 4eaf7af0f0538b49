//! The stand-in for linfa-reduction.

use ::linfa::prelude::*;
use ndarray::Array2;
use pcalab::backends::Krylov;
use pcalab::linfa::Pca;

fn records<F: Float>() -> Array2<F> {
    Array2::from_shape_fn((300, 40), |(i, j)| {
        F::cast(((i * 40 + j) as f64).powi(2).sin() / (1.0 + j as f64))
    })
}

#[test]
fn it_scores_as_linfa_reduction_does_up_to_sign() {
    let dataset = DatasetBase::from(records::<f64>());
    let ours = Pca::params(2).whiten(true).fit(&dataset).unwrap();
    let theirs = linfa_reduction::Pca::params(2).whiten(true).fit(&dataset).unwrap();
    let scores: Array2<f64> = ours.predict(&dataset);
    // linfa-reduction stops at a residual of 1e-5.
    assert!(
        (scores.abs() - theirs.predict(&dataset).abs()).abs().iter().all(|&error| error < 1e-4)
    );
    assert_eq!(ours.transform(dataset).records, scores);
}

#[test]
fn f32_records_weights_and_names_come_through() {
    let dataset = DatasetBase::from(records::<f32>())
        .with_weights(ndarray::Array1::ones(300))
        .with_feature_names((0..40).map(|j| format!("c{j}")).collect());
    let pca = Pca::params(40).fit(&dataset).unwrap();
    assert_eq!(pca.model().feature_names().unwrap()[39], "c39");
    let reduced = pca.transform(dataset);
    assert_eq!(reduced.weights().map(<[f32]>::len), Some(300));
    let error = pca.inverse_transform(reduced.records) - records::<f32>();
    assert!(error.iter().all(|error| error.abs() < 64.0 * f32::EPSILON));
}

#[test]
fn falling_short_and_bad_records_are_errors() {
    let dataset = DatasetBase::from(records::<f64>());
    assert!(Pca::params(2).backend(Krylov { iterations: 1, block: 2 }).fit(&dataset).is_err());
    let pca = Pca::params(2).fit(&dataset).unwrap();
    assert!(pca.transform(&Array2::<f64>::zeros((1, 3))).is_err());
}
