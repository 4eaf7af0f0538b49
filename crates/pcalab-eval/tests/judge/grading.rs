//! The reference is more accurate than any backend, and the grades mean what they say.

use pcalab::{Mat, Pca, Source};
use pcalab_data::{Planted, Spectrum};
use pcalab_eval::{Assessment, Judge};

use super::*;

fn hadamard(row: usize, column: usize) -> f64 {
    if (row & column).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// Every entry is a sum of powers of two that `f64` holds exactly, so the spectrum is exact too,
/// down to a variance of 2⁻⁸⁰ of the largest. `svd` gets that one to about four digits.
#[test]
fn the_reference_has_twice_the_digits_of_a_stable_method() {
    let deviation = |k: usize| 2f64.powi(-4 * k as i32);
    for (rows, columns, shift) in [(64, 16, 3.0), (16, 64, -3.0), (2048, 32, 100.0)] {
        let term = |i, j, k| deviation(k) * hadamard(i, k + 1) * hadamard(j, k);
        let data =
            Mat::from_fn(rows, columns, |i, j| shift + (0..11).map(|k| term(i, j, k)).sum::<f64>());
        let judge =
            Judge::new(Source::F64(data.as_ref()), &Pca::new().ddof(0).components(11), None)
                .unwrap();
        for k in 0..11 {
            let error =
                judge.reference().variance(k) / (columns as f64 * deviation(k).powi(2)) - 1.0;
            // Rounding in the axes leaves the square of a stable method's error.
            let second_order = (f64::EPSILON / deviation(k)).powi(2);
            assert!(
                error.abs() <= 8.0 * f64::EPSILON + second_order,
                "{rows} × {columns}, PC{}: {error:e}",
                k + 1
            );
        }
    }
}

#[test]
fn the_reference_for_data_too_large_to_decompose_is_right() {
    let planted = Planted::new(600, 500, &Spectrum::Geometric.variances(60, 30.0), 0).unwrap();
    let pca = Pca::new().components(3).memory(8_000_000);
    let two_threads = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let judge =
        two_threads.install(|| Judge::new(Source::F64(planted.data.as_ref()), &pca, None)).unwrap();
    assert!(judge.reference().method.contains("iterative"));
    for k in 0..3 {
        assert!(
            (judge.reference().variance(k) - planted.variances[k]).abs() <= 64.0 * f64::EPSILON
        );
    }
}

/// The last variance is 2⁻³² of the first, which is more than squaring can be trusted with.
#[test]
fn the_iterative_reference_is_as_accurate_on_an_exact_spectrum() {
    let deviation = |k: usize| 2f64.powi(-4 * k as i32);
    let term = |i, j, k| deviation(k) * hadamard(i, k + 1) * hadamard(j, k);
    let data = Mat::from_fn(1024, 1024, |i, j| 3.0 + (0..11).map(|k| term(i, j, k)).sum::<f64>());
    let pca = Pca::new().ddof(0).components(5);
    let judge = Judge::new(Source::F64(data.as_ref()), &pca, None).unwrap();
    assert!(judge.reference().method.contains("iterative"));
    for (k, variance) in judge.true_variances().into_iter().enumerate() {
        let error = variance / (1024.0 * deviation(k).powi(2)) - 1.0;
        assert!(error.abs() <= 8.0 * f64::EPSILON, "PC{}: {error:e}", k + 1);
    }
}

fn assess(variances: &[f64], count: usize, backend: &dyn Backend) -> (Assessment, Vec<String>) {
    let planted = Planted::new(40, 8, variances, 1).unwrap();
    let pca = Pca::new().components(count);
    let judge = Judge::new(Source::F64(planted.data.as_ref()), &pca, None).unwrap();
    (judge.assess(&pca.fit_with(backend, &planted.data).unwrap()).unwrap(), judge.undetermined())
}

#[test]
fn wrong_axes_with_right_variances_are_caught_and_named() {
    let turned = Tampered(|found, _| turn(found, (3, 4), 27.0));
    let (assessment, undetermined) = assess(&[9.0, 7.0, 5.0, 3.0, 2.9, 1.0], 5, &turned);
    assert!(
        assessment
            .verdict()
            .starts_with("PC1 to PC3 are right; PC4 and PC5 are off by up to 27° in direction")
    );
    assert!(
        assessment.value_error() < 1e-13
            && assessment.subspace_error < 1e-13
            && undetermined.is_empty()
    );
}

#[test]
fn the_same_turn_between_tied_variances_is_no_fault() {
    let planted = Planted::new(40, 8, &[9.0, 7.0, 5.0, 3.0, 3.0, 3.0], 1).unwrap();
    let pca = Pca::new().components(5);
    let judge = Judge::new(Source::F64(planted.data.as_ref()), &pca, None).unwrap();
    // Within a tie, only the reference's own axes are at a known angle to it.
    let mut axes = judge.reference().axes.subcols(0, 5).to_owned();
    turn_axes(&mut axes, (3, 4), 27.0);
    let components = axes.transpose().to_owned();
    let answer = pcalab::Answer { components, variances: judge.true_variances(), seconds: 0.0 };
    let (assessment, undetermined) = (judge.assess_answer(&answer).unwrap(), judge.undetermined());
    assert_eq!(assessment.verdict(), "PC1 to PC3 are right; PC4 and PC5 are undetermined");
    assert!(assessment.grades[3].sine < 1e-13 && assessment.subspace_error < 1e-13);
    assert!(undetermined[0].starts_with("PC4 and PC5 are tied"));
}

#[test]
fn the_subspace_error_is_the_sine_of_the_largest_angle() {
    let leaning = Tampered(|found, data| {
        let request = Request {
            count: 3,
            share: None,
            tolerance: pcalab::Tolerance::new(None, data.precision()),
            seed: 0,
            memory: f64::INFINITY,
            rates: Default::default(),
            options: Pca::new(),
        };
        *found = Svd.decompose(data, &request).unwrap();
        turn(found, (1, 2), 30.0);
    });
    assert!((assess(&[9.0, 7.0, 5.0], 2, &leaning).0.subspace_error - 0.5).abs() < 1e-13);
}

#[test]
fn lost_and_null_components_are_told_apart() {
    let (assessment, undetermined) = assess(&[1.0, 1e-20], 3, &pcalab::backends::Covariance);
    assert_eq!(assessment.verdict(), "PC1 is right; PC3 is undetermined; PC2 is lost to rounding");
    assert!(undetermined[0].starts_with("PC3 is without variance"));
}

/// Whole numbers as weights stand for repeated rows, whose reference takes no weights at all. The two
/// must agree in the smallest variances too, far from the origin and beside a wild row of weight zero.
#[test]
fn the_weighted_reference_is_that_of_repeated_rows() {
    let variances: Vec<f64> = (0..8).map(|j| 100f64.powi(-j)).collect();
    let planted = pcalab_data::Planted::new(40, 8, &variances, 0).unwrap().data;
    let data = Mat::from_fn(40, 8, |i, j| if i == 0 { 1e30 } else { 100.0 + planted[(i, j)] });
    let rows = Source::F64(data.as_ref());
    let weights: Vec<f64> = (0..40).map(|row| f64::from(row % 4)).collect();
    let places: Vec<usize> = (0..40).flat_map(|row| vec![row; row % 4]).collect();
    let repeated = rows.pick(&places);

    let pca = Pca::new().components(8).ddof(0);
    let weighted = Judge::new(pcalab::Samples::weighted(rows, &weights), &pca, None).unwrap();
    let plain = Judge::new(repeated.source(), &pca, None).unwrap();
    for (found, expected) in weighted.true_variances().iter().zip(plain.true_variances()) {
        assert!((found / expected - 1.0).abs() <= 64.0 * f64::EPSILON, "{found:e}, {expected:e}");
    }
}
