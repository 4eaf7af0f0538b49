//! Properties that tie the three families together.

use pcalab::backends::{ExactKernel, Nystrom, Robust};
use pcalab::kernel::{KernelOptions, Kind};
use pcalab::{Mat, Model, Pca};
use pcalab_data::{Planted, Spectrum};
use pcalab_eval::Judge;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// The default tolerance, over gaps between variances of at least 1% of the largest.
const BOUND: f64 = 1e-6;

fn planted(rows: usize, columns: usize, rank: usize, seed: u64) -> Mat<f64> {
    let data =
        Planted::new(rows, columns, &Spectrum::Geometric.variances(rank, 3.0), seed).unwrap().data;
    Mat::from_fn(rows, columns, |i, j| data[(i, j)] + 0.1 * (seed % 3) as f64)
}

/// Whether two models give `rows` the same scores, up to each component's sign if `signs` may differ.
fn agree(a: &Model, b: &Model, rows: &Mat<f64>, signs: &[f64]) -> bool {
    let first = a.transform(rows).unwrap();
    let second = b.transform(rows).unwrap();
    let matches = |j: usize| {
        signs
            .iter()
            .any(|&sign| (first.col(j) - second.col(j) * sign).norm_l2() <= BOUND * first.norm_l2())
    };
    let same = |(x, y): (&f64, &f64)| (x / y - 1.0).abs() <= 2e-8;
    (0..first.ncols()).all(matches)
        && a.explained_variance().iter().zip(b.explained_variance()).all(same)
}

proptest! {
    #![proptest_config(Config { cases: 32, failure_persistence: None, rng_seed: RngSeed::Fixed(0), ..Config::default() })]

    #[test]
    fn a_linear_kernel_is_pca(rows in 8..300usize, columns in 6..40usize, count in 1..=6usize, standardize: bool, seed in 0..999u64) {
        let data = planted(rows, columns, 6, seed);
let pca = Pca::new().components(count).standardize(standardize);
        let kernel = pca.fit_with(&ExactKernel { kernel: Kind::Linear.into() }, &data).unwrap();
        prop_assert!(agree(&pca.fit(&data).unwrap(), &kernel, &planted(10, columns, 6, seed + 1), &[1.0, -1.0]));
    }

    #[test]
    fn robust_pca_of_clean_data_is_pca(rows in 100..200usize, columns in 100..200usize, rank in 1..5usize, seed in 0..999u64) {
        let data = planted(rows, columns, rank, seed);
let pca = Pca::new().components(rank);
        let robust = pca.fit_with(&Robust::default(), &data).unwrap();
        prop_assert_eq!(robust.subspace().unwrap().corrupt_share, 0.0);
        prop_assert!(agree(&pca.fit(&data).unwrap(), &robust, &data, &[1.0]));
    }

    #[test]
    fn nystrom_at_full_rank_is_the_exact_kernel(
        rows in 20..250usize,
        kind in proptest::sample::select(&[Kind::Linear, Kind::Polynomial, Kind::Rbf, Kind::Laplacian, Kind::Cosine][..]),
        seed in 0..999u64,
    ) {
        let data = planted(rows, 5, 5, seed);
let pca = Pca::new().components(3);
let kernel = KernelOptions::from(kind);
        let exact = pca.fit_with(&ExactKernel { kernel }, &data).unwrap();
        let nystrom = pca.fit_with(&Nystrom { kernel, landmarks: rows }, &data).unwrap();
        prop_assert!(agree(&exact, &nystrom, &data, &[1.0]));
    }

    /// The training scores are those of classical PCA of the low-rank part.
    #[test]
    fn robust_projection_gives_the_training_scores(rows in 100..200usize, rank in 1..5usize, seed in 0..999u64) {
        let clean = planted(rows, 100, rank, seed);
let pca = Pca::new().components(rank);
        let data = Mat::from_fn(rows, 100, |i, j| clean[(i, j)] + if (i * 37 + j * j) % 41 == 0 { 5.0 } else { 0.0 });
        let (_, scores) = pca.fit_transform(&Robust::default(), &data).unwrap();
        let (_, expected) = pca.fit_transform(&pcalab::backends::Auto, &clean).unwrap();
        prop_assert!((scores - &expected).norm_l2() <= BOUND * expected.norm_l2());
    }
}

#[test]
fn small_kernel_components_of_f32_data_are_held_to_their_own_size() {
    let planted = Planted::new(120, 40, &Spectrum::Geometric.variances(40, 1e4), 0).unwrap();
    let data = pcalab::Stored::rounded(planted.data, pcalab::Precision::F32);
    let kernel = pcalab::kernel::Kind::Linear.into();
    let pca = Pca::new().components(40);
    let model = pca.fit_source(&Nystrom { kernel, landmarks: 500 }, data.source()).unwrap();
    let last = model.explained_variance()[39];
    assert!((last / 1e-8 - 1.0).abs() < 64.0 * 1e4 * f64::from(f32::EPSILON), "{last}");
}

/// The last variances are far under the ε·λ₁ of `f32`, where its bounds say nothing.
#[test]
fn small_kernel_components_of_f32_data_are_right_or_are_called_off() {
    let planted = Planted::new(150, 6, &Spectrum::Geometric.variances(6, 1e4), 0).unwrap();
    let data = pcalab::Stored::rounded(planted.data, pcalab::Precision::F32);
    let pca = Pca::new().components(100);
    let assess = |landmarks: usize| {
        let backend = Nystrom { landmarks, ..Nystrom::default() };
        let model = pca.fit_source(&backend, data.source()).unwrap();
        let kernel = &model.kernel_map().unwrap().kernel;
        Judge::of_kernel(data.source(), &pca, kernel, 100).unwrap().assess(&model).unwrap()
    };
    let enough = assess(500);
    assert_eq!(enough.verdict(), "PC1 to PC100 are right");
    assert!(enough.grades[99].degrees() < 0.01);
    let last = assess(102).grades[99];
    assert!(last.degrees() > 1.0 && !last.is_right(), "{last:?}");
}
