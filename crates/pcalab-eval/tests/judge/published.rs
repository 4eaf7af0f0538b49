//! Figures that R's `prcomp` and scikit-learn's `KernelPCA` give.

use pcalab::backends::{ExactKernel, registry};
use pcalab::kernel::KernelOptions;
use pcalab::{Family, Mat, Pca};
use pcalab_data::Sample;

#[test]
fn iris_standard_deviations_match_r() {
    let iris = Sample::by_name("iris").unwrap().read(&Default::default()).unwrap();
    let published = [
        (false, ["2.0562689", "0.4926162", "0.2796596", "0.1543862"]),
        (true, ["1.7083611", "0.9560494", "0.3830886", "0.1439265"]),
    ];
    for backend in
        registry().into_iter().filter(|backend| backend.describe().family == Family::Classical)
    {
        for (standardize, expected) in published {
            let model =
                Pca::new().standardize(standardize).fit_source(&*backend, iris.source()).unwrap();
            let found: Vec<String> =
                model.explained_variance().iter().map(|v| format!("{:.7}", v.sqrt())).collect();
            assert_eq!(found, expected, "{}", model.run().backend);
        }
    }
}

/// From scikit-learn 1.9.1: `KernelPCA(3, kernel="rbf", gamma=1e-3, eigen_solver="dense")`, fitted to the
/// first 1,500 digits and applied to the last.
#[test]
fn kernel_pca_of_digits_matches_scikit_learn() {
    let digits = Sample::by_name("digits").unwrap().read(&Default::default()).unwrap();
    let backend =
        ExactKernel { kernel: KernelOptions { gamma: Some(1e-3), ..KernelOptions::default() } };
    let model =
        Pca::new().components(3).fit_source(&backend, digits.source().rows(0..1500)).unwrap();
    let scores: Mat<f64> = model.transform_source(digits.source().rows(1796..1797)).unwrap();
    let eigenvalues = [71.3226226991, 69.1922161089, 52.5618381866];
    let expected = [0.0276374306036, 0.00679265833212, 0.191448065057];
    for j in 0..3 {
        assert!((model.singular_values()[j].powi(2) / eigenvalues[j] - 1.0).abs() < 1e-8);
        assert!((scores[(0, j)] - expected[j]).abs() < 1e-8);
    }
}
