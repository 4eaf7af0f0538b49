//! Answers that were saved elsewhere: right ones pass however they were rounded, and wrong ones are named.

use pcalab::backends::Svd;
use pcalab::{Answer, Mat, Pca, Samples, Source};
use pcalab_data::Planted;
use pcalab_eval::{Cause, Grading, Judge, Outcome, SavedAnswer, Side};
use pcalab_linalg::dense::product;
use pcalab_linalg::random::Random;

const VARIANCES: [f64; 6] = [40.0, 17.0, 9.0, 4.0, 2.0, 0.7];
const COUNT: usize = 4;
const SIDES: [Side; 2] = [Side::Axes, Side::Scores];

/// Data away from the origin.
fn data(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let planted = Planted::new(rows, columns, &VARIANCES, seed).unwrap().data;
    Mat::from_fn(rows, columns, |i, j| 1.37 * planted[(i, j)] + (j % 5) as f64)
}

fn rows(data: &Mat<f64>) -> Samples<'_> {
    Source::F64(data.as_ref()).into()
}

/// The vectors on one `side` as columns, and the variances.
fn solved(samples: Samples<'_>, pca: Pca, side: Side) -> (Mat<f64>, Vec<f64>) {
    let model = pca.components(COUNT).fit_input(&Svd, samples).unwrap();
    let vectors = match side {
        Side::Axes => model.components().unwrap().transpose().to_owned(),
        Side::Scores => model.transform_source(samples.rows).unwrap(),
    };
    (vectors, model.explained_variance().into())
}

fn graded(
    samples: Samples<'_>,
    pca: Pca,
    side: Side,
    vectors: &Mat<f64>,
    variances: &[f64],
) -> Grading {
    let variances = (!variances.is_empty()).then_some(variances);
    let readings = std::slice::from_ref(vectors);
    SavedAnswer { side, readings, variances }.grade(samples, &pca).unwrap()
}

fn mapped(matrix: &Mat<f64>, change: impl Fn(f64) -> f64) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| change(matrix[(i, j)]))
}

/// `vectors`, with the last two turned in their own plane.
fn turned(vectors: &Mat<f64>, degrees: f64) -> Mat<f64> {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    let [a, b] = [COUNT - 2, COUNT - 1].map(|j| vectors.col(j) / vectors.col(j).norm_l2());
    let mut turned = vectors.clone();
    turned.col_mut(COUNT - 2).copy_from(&a * cosine + &b * sine);
    turned.col_mut(COUNT - 1).copy_from(&b * cosine - &a * sine);
    turned
}

fn significant(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap()
}

#[test]
fn a_right_answer_passes_at_any_scale_and_rounding_and_a_turned_one_does_not() {
    type Rounding = fn(f64) -> f64;
    let roundings: [(&str, Rounding); 6] = [
        ("6 significant digits", |x| significant(x, 6)),
        ("3 significant digits", |x| significant(x, 3)),
        ("4 decimals", |x| format!("{x:.4}").parse().unwrap()),
        ("float32", |x| f64::from(x as f32)),
        ("float32", |x| (x as f32).to_string().parse().unwrap()),
        ("float32", |x| significant(f64::from(x as f32), 9)),
    ];
    for (seed, (height, width)) in (0..).zip([(60, 12), (15, 70), (300, 8)]) {
        let data = data(height, width, seed);
        for (side, (name, round)) in SIDES.iter().flat_map(|&side| roundings.map(|r| (side, r))) {
            let (vectors, variances) = solved(rows(&data), Pca::new(), side);
            let scaled = Mat::from_fn(vectors.nrows(), COUNT, |i, j| {
                [1.0, -3.0, 0.7, -1.0][j] * vectors[(i, j)]
            });
            let variances: Vec<f64> = variances.into_iter().map(round).collect();
            let grade = |vectors: &Mat<f64>| {
                graded(rows(&data), Pca::new(), side, &mapped(vectors, round), &variances)
            };

            let right = grade(&scaled);
            assert_eq!(right.outcome(), Outcome::Ok, "{name}: {}", right.assessment.verdict());
            assert_eq!(right.digits.to_string(), name);
            let wrong = grade(&turned(&scaled, 1.5));
            assert_eq!(wrong.outcome(), Outcome::Inaccurate, "{name}");
        }
    }
}

#[test]
fn many_digits_excuse_nothing_and_the_tolerance_that_is_met_is_given() {
    let data = data(60, 12, 0);
    for side in SIDES {
        let near = turned(&solved(rows(&data), Pca::new(), side).0, 0.005);
        let grading = graded(rows(&data), Pca::new(), side, &near, &[]);
        assert!(
            grading.assessment.verdict().ends_with("slightly off by up to 0.0050° in direction")
        );
        // The sine is 8.7e-5, and the gap between σ₃ and σ₄ is a third of σ₃.
        assert_eq!(grading.met_tolerance, Some(1e-4));
        let looser = graded(rows(&data), Pca::new().tolerance(1e-4), side, &near, &[]);
        assert_eq!(looser.outcome(), Outcome::Ok);
    }
}

#[test]
fn too_few_digits_leave_an_answer_undecided() {
    let data = data(60, 40, 0);
    let (axes, _) = solved(rows(&data), Pca::new(), Side::Axes);
    let coarse = mapped(&axes, |x| (10.0 * x).round() / 10.0);
    let grading = graded(rows(&data), Pca::new(), Side::Axes, &coarse, &[]);
    assert_eq!(grading.outcome(), Outcome::Undecided);
    assert_eq!(grading.assessment.verdict(), "PC1 to PC4 are saved with too few digits to tell");
}

#[test]
fn each_other_preparation_is_named() {
    let data = data(60, 12, 1);
    let options = [(true, false), (false, false), (true, true), (false, true)];
    let pca = |(center, standardize)| Pca::new().center(center).standardize(standardize);
    for (asked, used) in options.iter().flat_map(|&asked| options.map(|used| (asked, used))) {
        let cause = Cause::Prepared {
            centred: (asked.0 != used.0).then_some(used.0),
            standardised: (asked.1 != used.1).then_some(used.1),
        };
        let expected = if asked == used { vec![] } else { vec![cause] };
        for side in SIDES {
            let vectors = mapped(&solved(rows(&data), pca(used), side).0, |x| significant(x, 6));
            let grading = graded(rows(&data), pca(asked), side, &vectors, &[]);
            assert_eq!(grading.assessment.causes, expected, "{asked:?} {used:?} {side:?}");
            assert_eq!(grading.outcome() == Outcome::Ok, asked == used);
        }
        // A comparison names them too.
        let (axes, variances) = solved(rows(&data), pca(used), Side::Axes);
        let answer = Answer { components: axes.transpose().to_owned(), variances, seconds: 0.0 };
        let judge = Judge::new(rows(&data), &pca(asked).components(COUNT), None).unwrap();
        assert_eq!(judge.assess_answer(&answer).unwrap().causes, expected);
    }
}

#[test]
fn mistakes_in_rounded_variances_are_named() {
    let data = data(60, 12, 2);
    let causes = |pca: Pca, side: Side, change: fn(f64) -> f64| {
        let (vectors, variances) = solved(rows(&data), pca, side);
        let variances: Vec<f64> =
            variances.into_iter().map(|v| significant(change(v), 4)).collect();
        let grading = graded(rows(&data), pca, side, &vectors, &variances);
        assert_eq!(grading.outcome() == Outcome::Ok, grading.assessment.causes.is_empty());
        grading.assessment.causes
    };
    let plain = Pca::new();
    for side in SIDES {
        assert_eq!(causes(plain, side, |v| v * 59.0 / 60.0), [Cause::Divisor(0, 1)]);
        assert_eq!(causes(plain, side, f64::sqrt), [Cause::Roots]);
        assert!(matches!(causes(plain, side, |v| 3.0 * v)[..], [Cause::Scale(_)]));
        assert_eq!(
            causes(plain.standardize(true), side, |v| v * 60.0 / 59.0),
            [Cause::MixedDivisors]
        );
    }
    // The eigenvalues of XXᵀ/d go with scores, and not with axes.
    assert_eq!(causes(plain, Side::Scores, |v| v * 59.0 / 12.0), []);
    assert!(matches!(causes(plain, Side::Axes, |v| v * 59.0 / 12.0)[..], [Cause::Scale(_)]));
}

#[test]
fn scores_are_judged_among_the_rows() {
    let data = data(60, 12, 3);
    let grade = |scores: &Mat<f64>| graded(rows(&data), Pca::new(), Side::Scores, scores, &[]);
    let (axes, _) = solved(rows(&data), Pca::new(), Side::Axes);
    let uncentred = product(data.as_ref(), axes.as_ref());
    assert_eq!(grade(&uncentred).assessment.causes, [Cause::ShiftedScores]);

    // Most of this noise lies outside the span of the columns, where no axis would show it.
    let (mut scores, _) = solved(rows(&data), Pca::new(), Side::Scores);
    let noisy = &scores + Random::new(0).matrix(60, COUNT) * 0.01;
    assert_eq!(grade(&noisy).outcome(), Outcome::Inaccurate);
    scores.col_mut(COUNT - 1).fill(0.0);
    assert!(grade(&scores).assessment.verdict().contains("PC4 is off by up to 90°"));
}

#[test]
fn weights_count_for_axes_and_for_scores() {
    let data = data(60, 12, 4);
    let weights: Vec<f64> = (0..60).map(|row| f64::from(row % 4)).collect();
    let weighted = Samples::weighted(Source::F64(data.as_ref()), &weights);
    for side in SIDES {
        let (vectors, variances) = solved(weighted, Pca::new(), side);
        let outcome = |samples| graded(samples, Pca::new(), side, &vectors, &variances).outcome();
        assert_eq!([outcome(weighted), outcome(rows(&data))], [Outcome::Ok, Outcome::Inaccurate]);
    }
}

#[test]
fn tied_components_may_turn_but_not_repeat() {
    let data = Planted::new(60, 12, &[9.0, 5.0, 2.0, 2.0, 1.0], 0).unwrap().data;
    for side in SIDES {
        let (mut vectors, _) = solved(rows(&data), Pca::new(), side);
        let grading = graded(rows(&data), Pca::new(), side, &turned(&vectors, 30.0), &[]);
        assert_eq!(grading.outcome(), Outcome::Ok);
        let third = vectors.col(2).to_owned();
        vectors.col_mut(3).copy_from(third);
        let grading = graded(rows(&data), Pca::new(), side, &vectors, &[]);
        assert_eq!(grading.assessment.causes, [Cause::Repeated(2, 3)]);
    }
}

#[test]
fn the_answer_for_square_data_turned_over_is_named() {
    let data = data(20, 20, 5);
    let transposed = data.transpose().to_owned();
    for side in SIDES {
        let (vectors, _) = solved(rows(&transposed), Pca::new(), side);
        let grading = graded(rows(&data), Pca::new(), side, &vectors, &[]);
        assert_eq!(grading.assessment.causes, [Cause::Transposed]);
    }
}

#[test]
fn a_solver_is_told_that_its_axes_are_too_long() {
    let data = data(60, 12, 0);
    let (axes, variances) = solved(rows(&data), Pca::new(), Side::Axes);
    let judge = Judge::new(rows(&data), &Pca::new().components(COUNT), None).unwrap();
    let components = mapped(&axes, |entry| 2.0 * entry).transpose().to_owned();
    let assessment = judge.assess_answer(&Answer { components, variances, seconds: 0.0 }).unwrap();
    assert_eq!(assessment.causes, [Cause::Length]);
}
