//! A model as a normal distribution.

use super::*;

#[test]
fn the_density_is_that_of_the_kept_variances_and_their_noise() {
    // With k = 1, the noise is the mean of 32/7 and 8/7.
    let (data, variances) = (b(8, [10.0, 20.0, 30.0]), [72.0 / 7.0, 20.0 / 7.0, 20.0 / 7.0]);
    let model = Pca::new().components(1).whiten(true).fit(&data).unwrap();
    let diagonal = |matrix: Mat<f64>| [0, 1, 2].map(|j| matrix[(j, j)]);
    assert_near(&model, &diagonal(model.covariance().unwrap()), &variances);
    assert_near(&model, &diagonal(model.inverse_covariance().unwrap()), &variances.map(f64::recip));
    let terms =
        variances.map(|variance| -0.5 * ((std::f64::consts::TAU * variance).ln() + 1.0 / variance));
    assert_near(
        &model,
        &model.log_likelihood(&[[11.0, 21.0, 31.0]]).unwrap(),
        &[terms.iter().sum()],
    );
}

#[test]
fn with_every_component_standardising_changes_no_density() {
    let data = Mat::from_fn(50, 4, |i, j| ((i * 4 + j) as f64).powi(2).sin() * (1 + j) as f64);
    let [plain, scaled] =
        [false, true].map(|standardize| Pca::new().standardize(standardize).fit(&data).unwrap());
    assert_near(
        &plain,
        &scaled.log_likelihood(&data).unwrap(),
        &plain.log_likelihood(&data).unwrap(),
    );
    assert!((scaled.covariance().unwrap() - plain.covariance().unwrap()).norm_max() < 1e-12);
}

#[test]
fn tiny_noise_is_measured_and_no_noise_has_no_density() {
    let data = |last: f64| Mat::from_fn(64, 3, |i, j| h(j + 1, i) * [1.0, 0.5, last][j]);
    let model = Pca::new().components(2).fit(&data(1e-10)).unwrap();
    assert_near(&model, &[model.noise_variance() * 1e20], &[64.0 / 63.0]);
    let flat = Pca::new().components(2).fit(&data(0.0)).unwrap();
    assert!(matches!(
        flat.inverse_covariance(),
        Err(pcalab::Error::Singular { rank: 2, columns: 3 })
    ));
}
