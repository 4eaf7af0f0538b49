//! The judge, tested as a test is: each fault that is planted in a right answer must be caught and named.

use pcalab::{Mat, Pca, Precision, Stored};
use pcalab_data::{Planted, Spectrum};
use pcalab_eval::{Answer, Assessment, Cause, Judge};
use pcalab_linalg::random::Random;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Every pair of `data`, found in `f64`.
fn right_answer(data: &Stored) -> Answer {
    let (rows, columns) = data.source().shape();
    let mut pca = Pca::new().components((rows - 1).min(columns));
    pca.in_f64 = true;
    let model = pca.fit_source(&Svd, data.source()).unwrap();
    let components = model.components().unwrap().to_owned();
    Answer { components, variances: model.explained_variance().into(), seconds: 0.0 }
}

/// The pairs of `answer` at `places`.
fn picked(answer: &Answer, places: impl Iterator<Item = usize>) -> Answer {
    let places: Vec<usize> = places.collect();
    let columns = answer.components.ncols();
    Answer {
        components: Mat::from_fn(places.len(), columns, |i, j| answer.components[(places[i], j)]),
        variances: places.iter().map(|&place| answer.variances[place]).collect(),
        seconds: 0.0,
    }
}

/// `answer`, with axis `first` and the next turned in their own plane.
fn turned(answer: &Answer, first: usize, degrees: f64) -> Answer {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    let mut answer = answer.clone();
    for mut column in answer.components.col_iter_mut() {
        let [a, b] = [column[first], column[first + 1]];
        column[first] = cosine * a + sine * b;
        column[first + 1] = cosine * b - sine * a;
    }
    answer
}

fn with_variances(answer: &Answer, change: impl Fn(usize, f64) -> f64) -> Answer {
    let variances = answer.variances.iter().enumerate().map(|(j, &old)| change(j, old)).collect();
    Answer { variances, ..answer.clone() }
}

#[track_caller]
fn assert_caught(assessment: &Assessment, causes: &[Cause], words: &str) {
    let verdict = assessment.verdict();
    assert!(!assessment.is_right() && verdict.contains(words), "not \"{words}\": {verdict}");
    assert_eq!(assessment.causes, causes, "{verdict}");
}

proptest! {
    #![proptest_config(Config { cases: 4 * cases(), failure_persistence: None, rng_seed: RngSeed::Fixed(0), ..Config::default() })]

    /// The smallest σ goes down to 3,000·ε·σ₁ in `f32` and 50,000·ε·σ₁ in `f64`, where a residual says nothing.
    #[test]
    fn each_planted_fault_is_caught_and_named(
        rows in 20..120usize,
        columns in 8..40usize,
        spectrum in select(&[Spectrum::Geometric, Spectrum::Linear, Spectrum::Power][..]),
        precision in select(&[Precision::F32, Precision::F64][..]),
        depth in 0.15..1.0,
        place in 0..6usize,
        degrees in 1.1..45.0,
        factor in select(&[0.5, 0.98, 1.02, 30.0][..]),
        seed in 0..1000u64,
    ) {
        const COUNT: usize = 7;
        let deepest: f64 = if precision == Precision::F32 { 3e3 } else { 1e11 };
        let variances = spectrum.variances(COUNT + 1, deepest.powf(depth));
        let data = Stored::rounded(Planted::new(rows, columns, &variances, seed).unwrap().data, precision);
        let judge = Judge::new(data.source(), &Pca::new().components(COUNT), None).unwrap();
        let assess = |answer: Answer| judge.assess_answer(&answer).unwrap();
        let right = right_answer(&data);
        prop_assert_eq!(assess(right.clone()).verdict(), "PC1 to PC7 are right");

        let pair = Cause::Turned(vec![place, place + 1]);
        assert_caught(&assess(turned(&right, place, degrees)), &[pair], "turned into one another");
        let skipping = picked(&right, (0..=COUNT).filter(|&j| j != place));
        assert_caught(&assess(skipping), &[Cause::Skipped(vec![place])], "skips the true PC");
        let ascending = picked(&right, (0..COUNT).rev());
        assert_caught(&assess(ascending), &[Cause::Order], "descending order");
        assert_caught(&assess(turned(&right, place, 90.0)), &[Cause::Order], "descending order");

        let scaled = assess(with_variances(&right, |_, variance| factor * variance));
        prop_assert!(matches!(scaled.causes[..], [Cause::Scale(found)] if (found / factor - 1.0).abs() < 1e-9)
            || scaled.causes == [Cause::Divisor(0, 1)], "{}", scaled.verdict());
        let over_n = with_variances(&right, |_, variance| variance * (rows - 1) as f64 / rows as f64);
        assert_caught(&assess(over_n), &[Cause::Divisor(0, 1)], "divisor n, not n − 1");
        let roots = with_variances(&right, |_, variance| (variance * rows as f64).sqrt());
        assert_caught(&assess(roots), &[Cause::Roots], "singular values");
        let negated = with_variances(&right, |_, variance| -variance);
        assert_caught(&assess(negated), &[Cause::Negative((0..COUNT).collect())], "negative");
        let lost = with_variances(&right, |j, variance| if j > place { 0.0 } else { variance });
        assert_caught(&assess(lost), &[], "lost");
        let last_off = with_variances(&right, |j, variance| variance * if j + 1 == COUNT { 0.988 } else { 1.0 });
        assert_caught(&assess(last_off), &[], "PC7 is off");

        let repeating = assess(picked(&right, (0..COUNT).map(|j| j.min(COUNT - 2))));
        assert_caught(&repeating, &[Cause::Repeated(COUNT - 2, COUNT - 1)], "PC7 repeats the axis of PC6");
        prop_assert_eq!(repeating.subspace_error, 1.0);
    }
}

/// Columns of noise in `f32`, with these standard deviations and this mean.
fn columns_of(deviations: &[f64], mean: f64) -> Stored {
    let noise = Random::new(0).matrix(400, deviations.len());
    Stored::from_fn(Precision::F32, noise.shape(), |i, j| mean + deviations[j] * noise[(i, j)])
}

/// The bounds allow any turn of PC2 and PC3 in both tables. Only the entries tell the two apart.
#[test]
fn a_small_component_is_excused_only_if_rounding_its_entries_would_move_it() {
    let verdict = |mean: f64| {
        let data = columns_of(&[1.0, 3e-7, 2e-7], mean);
        let judge = Judge::new(data.source(), &Pca::new().components(3), None).unwrap();
        let assessment = judge.assess_answer(&turned(&right_answer(&data), 1, 20.0)).unwrap();
        assert!(assessment.grades.iter().all(|grade| grade.meets_bounds));
        assessment.verdict()
    };
    assert!(verdict(0.0).starts_with("PC1 is right; PC2 and PC3 are off by up to 20°"));
    assert_eq!(verdict(2.0), "PC1 is right; PC2 and PC3 are undetermined");
}

#[test]
fn a_loose_tolerance_allows_no_visible_error() {
    let data = columns_of(&[1.0, 0.9, 0.5], 0.0);
    let judge = Judge::new(data.source(), &Pca::new().components(3).tolerance(0.2), None).unwrap();
    let right = right_answer(&data);
    let is_right = |answer: Answer| judge.assess_answer(&answer).unwrap().is_right();
    assert!(is_right(turned(&right, 0, 0.9)) && !is_right(turned(&right, 0, 1.1)));
    let scaled = |factor: f64| with_variances(&right, |_, variance| factor * variance);
    assert!(is_right(scaled(1.009)) && !is_right(scaled(1.011)));
}

/// The turn is under a degree, and leaves a residual of 1e-16·λ₁.
#[test]
fn a_slight_turn_of_small_axes_breaks_the_bound_on_the_axis() {
    let data = Stored::F64(Planted::new(50, 6, &[1.0, 2e-12, 1e-12], 0).unwrap().data);
    let judge = Judge::new(data.source(), &Pca::new().components(3), None).unwrap();
    let verdict = judge.assess_answer(&turned(&right_answer(&data), 1, 0.01)).unwrap().verdict();
    assert!(verdict.starts_with("PC1 is right; PC2 and PC3 are slightly off"), "{verdict}");
}
