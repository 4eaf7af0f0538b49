//! Rows that come in blocks give the model of all of them.

use pcalab::backends::{Auto, ExactKernel, Incremental, Krylov};
use pcalab::{Source, Stream, Summary};
use pcalab_linalg::random::Random;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Normal columns whose sizes fall by `decay` each, about `offset`.
fn graded(rows: usize, columns: usize, decay: f64, offset: f64, seed: u64) -> Mat<f64> {
    let normal = Random::new(seed).matrix(rows, columns);
    Mat::from_fn(rows, columns, |i, j| normal[(i, j)] * decay.powi(j as i32) + offset)
}

/// Both are within the tolerance of the truth, so within twice that of each other.
#[track_caller]
pub fn assert_same(found: &Model, expected: &Model) {
    let facts = |model: &Model| (model.n_samples(), model.n_components(), model.rank());
    assert_eq!(facts(found), facts(expected));
    let (tolerance, largest) =
        (Tolerance::new(None, Precision::F64), expected.explained_variance()[0]);
    let values = |model: &Model| [model.explained_variance(), &[model.noise_variance()]].concat();
    for (found, expected) in values(found).into_iter().zip(values(expected)) {
        assert!(
            (found - expected).abs() <= 2.0 * tolerance.value_bound(expected.max(found), largest),
            "{found:e} is not {expected:e}"
        );
    }
    assert_near(found, found.mean(), expected.mean());
    assert_near(found, found.explained_variance_ratio(), expected.explained_variance_ratio());
    // Close variances fix no axis, but they do fix V·Λ·Vᵀ.
    let spread = |model: &Model| {
        entries((model.loadings().unwrap().transpose() * model.loadings().unwrap()).as_ref())
    };
    assert_near(found, &spread(found), &spread(expected));
}

proptest! {
    #![proptest_config(Config { cases: 200, failure_persistence: None, rng_seed: RngSeed::Fixed(0), ..Config::default() })]

    #[test]
    fn any_split_merged_in_any_order_gives_the_same_model(
        sizes in prop::collection::vec(prop_oneof![0..3usize, 0..60usize], 1..12),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 24),
        columns in 1..25usize,
        decay in prop_oneof![Just(0.9), Just(0.4)],
        offset in prop_oneof![Just(0.0), Just(1e4)],
        (standardize, center) in (any::<bool>(), prop::bool::weighted(0.8)),
    ) {
        let rows: usize = sizes.iter().sum();
        prop_assume!(rows >= 2);
        let (data, mut first) = (graded(rows, columns, decay, offset, rows as u64), 0);
        let summarize = |&size: &usize| {
            let mut summary = Summary::new(columns);
            summary.add(&data.subrows(first, size)).unwrap();
            first += size;
            summary
        };
        let (mut summaries, mut picks): (Vec<Summary>, _) = (sizes.iter().map(summarize).collect(), picks.iter());
        while summaries.len() > 1 {
            let taken = summaries.swap_remove(picks.next().unwrap().index(summaries.len()));
            picks.next().unwrap().get_mut(&mut summaries).merge(&Summary::from_bytes(&taken.to_bytes()).unwrap()).unwrap();
        }
        let pca = Pca::new().standardize(standardize).center(center).variance(1.0);
        assert_same(&pca.fit_summary(&Auto, &summaries[0]).unwrap(), &pca.fit(&data).unwrap());
    }
}

#[test]
fn far_from_the_origin_a_row_at_a_time() {
    let (data, mut summary) = (b(8, [2f64.powi(30); 3]), Summary::new(3));
    (0..8).for_each(|row| summary.add(&data.subrows(row, 1)).unwrap());
    assert_is_b(&Pca::new().fit_summary(&Auto, &summary).unwrap());
}

#[test]
fn a_refused_block_changes_nothing() {
    let mut summary = Summary::new(3);
    summary.add(&b(8, [0.0; 3])).unwrap();
    let before = summary.clone();
    assert!(matches!(
        summary.add(&[[0.0; 3], [1.0, f64::NAN, 0.0]]),
        Err(Error::NotFinite { row: 1, column: 1, .. })
    ));
    assert!(summary.add(&[[0.0; 2]]).is_err() && summary == before);
    assert!(matches!(
        Pca::new().fit_summary(&ExactKernel::default(), &summary),
        Err(Error::Unsuited { .. })
    ));
}

#[test]
fn a_version_1_summary_opens() {
    let summary = Summary::from_bytes(include_bytes!("../fixtures/summaries/v1.json")).unwrap();
    assert_is_b(&Pca::new().fit_summary(&Auto, &summary).unwrap());
}

struct Blocks(Mat<f64>, bool);

impl Stream for Blocks {
    fn columns(&self) -> usize {
        self.0.ncols()
    }

    fn can_repeat(&self) -> bool {
        self.1
    }

    fn for_each(
        &self,
        visit: &mut dyn FnMut(Source<'_>) -> pcalab::Result<()>,
    ) -> pcalab::Result<()> {
        let rows = self.0.nrows();
        (0..rows)
            .step_by(37)
            .try_for_each(|first| visit(Source::F64(self.0.subrows(first, 37.min(rows - first)))))
    }
}

#[test]
fn a_stream_takes_one_pass_if_its_summary_fits_and_otherwise_several() {
    for (rows, standardize) in [(100, false), (900, false), (100, true)] {
        let (stream, pca) = (
            Blocks(graded(rows, 600, 0.97, 1e6, 0), true),
            Pca::new().components(3).standardize(standardize),
        );
        let (expected, once) =
            (pca.fit(&stream.0).unwrap(), pca.fit_stream(&Auto, &stream).unwrap());
        assert_same(&once, &expected);
        let tight = pca.memory(Summary::bytes(600) as u64 / 10).tolerance(1e-11);
        let several = tight.fit_stream(&Auto, &stream).unwrap();
        assert_same(&several, &expected);
        assert!(
            once.run().passes == 1 && several.run().passes > 3 && several.run().backend == "krylov"
        );
        let error = tight.fit_stream(&Krylov::default(), &Blocks(stream.0, false)).unwrap_err();
        assert!(error.to_string().contains("use `incremental`"));
    }
}

#[test]
fn only_a_classical_backend_takes_a_summary_for_the_rows() {
    let mut summary = Summary::new(25);
    summary.add(&planted((60, 25), 2, 0.1)).unwrap();
    for backend in
        registry().into_iter().filter(|backend| backend.describe().family != Family::Classical)
    {
        assert!(
            Pca::new()
                .fit_summary(&*backend, &summary)
                .unwrap_err()
                .to_string()
                .contains("in memory")
        );
    }
}

/// Each column is a Gaussian peak in time. Before it comes, it passes through the subnormal numbers.
fn peaks(columns: usize) -> Mat<f64> {
    Mat::from_fn(400, columns, |time, j| {
        let centre = 200.0 + 190.0 * j as f64 / columns as f64;
        let width = 3.0 + 2.0 * j as f64 / columns as f64;
        (-0.5 * ((time as f64 - centre) / width).powi(2)).exp()
    })
}

#[test]
fn blocks_of_subnormal_values_are_taken_in() {
    let data = peaks(12);
    for (height, standardize) in [(1, false), (7, true), (37, false), (37, true)] {
        let mut summary = Summary::new(12);
        for first in (0..400).step_by(height) {
            summary.add(&data.subrows(first, height.min(400 - first))).unwrap();
        }
        let pca = Pca::new().standardize(standardize).variance(1.0);
        assert!(!summary.is_near_underflow(standardize));
        assert_same(&pca.fit_summary(&Auto, &summary).unwrap(), &pca.fit(&data).unwrap());
    }
}

/// The table has rank 12, so a sketch of 26 directions loses nothing.
#[test]
fn a_sketch_takes_in_subnormal_values() {
    let narrow = peaks(12);
    let stream = Blocks(Mat::from_fn(400, 48, |i, j| narrow[(i, j % 12)]), false);
    for standardize in [false, true] {
        let pca = Pca::new().standardize(standardize).components(3);
        let sketched = pca.fit_stream(&Incremental::default(), &stream).unwrap();
        assert_same(&sketched, &pca.fit(&stream.0).unwrap());
    }
}

#[test]
fn a_summary_whose_variances_underflow_gives_no_model() {
    for (size, standardize) in [(1e-170, false), (1e-310, true)] {
        let mut summary = Summary::new(3);
        summary.add(&(b(8, [0.0; 3]) * size)).unwrap();
        assert!(summary.is_near_underflow(standardize));
        let error = Pca::new().standardize(standardize).fit_summary(&Auto, &summary).unwrap_err();
        assert!(error.to_string().contains("change its units"));
    }
}

#[test]
fn a_sketch_bounds_its_own_error() {
    let (stream, pca) = (Blocks(graded(500, 200, 0.9, 5.0, 0), false), Pca::new().components(3));
    let (exact, sketched) =
        (pca.fit(&stream.0).unwrap(), pca.fit_stream(&Incremental::default(), &stream).unwrap());
    assert_near(&exact, &[sketched.total_variance()], &[exact.total_variance()]);
    for j in 0..3 {
        let error = exact.explained_variance()[j] - sketched.explained_variance()[j];
        assert!(
            error > 0.0 && error <= sketched.run().residuals[j] * sketched.explained_variance()[0]
        );
    }
    assert!(sketched.run().notes[0].message.text.contains("dropped on the way"));
}
