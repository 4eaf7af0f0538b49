//! Limits on outliers, and rows with no cells.

use pcalab::backends::{Auto, RobustRows};
use pcalab::robust::Distance;
use pcalab::{Impute, Source, Sparse, Summary};
use pcalab_linalg::random::Random;

use super::*;

/// Normal columns with these standard deviations, and then with 1.
fn normal((rows, columns): (usize, usize), deviations: &[f64], random: &mut Random) -> Mat<f64> {
    Mat::from_fn(rows, columns, |_, j| deviations.get(j).unwrap_or(&1.0) * random.sample())
}

fn limited(pca: Pca, rows: &Mat<f64>) -> Model {
    pca.fit(rows).unwrap().fit_limits(Source::F64(rows.as_ref()), 0.99).unwrap()
}

fn share_flagged(model: &Model, rows: &(impl AsMatrix + ?Sized)) -> f64 {
    let distances = model.distances(rows).unwrap();
    let flagged = distances.iter().filter(|row| model.limits().unwrap().flags(row));
    flagged.count() as f64 / distances.len() as f64
}

/// The shares of `rows` beyond the limit on T², and on Q.
fn shares_beyond(model: &Model, rows: &Mat<f64>) -> [f64; 2] {
    let fence = model.limits().unwrap();
    let distances = model.distances(rows).unwrap();
    let score = distances.iter().filter(|row| row.score > fence.score_cutoff).count();
    let orthogonal =
        distances.iter().filter(|row| row.orthogonal > fence.orthogonal_cutoff).count();
    [score, orthogonal].map(|count| count as f64 / rows.nrows() as f64)
}

/// Asserts that over so many `sets`, each 1% limit flags from 0.4% to 1.8% of new rows.
#[track_caller]
fn assert_holds_level(sets: usize, fit: impl Fn(&mut Random) -> Model, new: &Mat<f64>) {
    let mut random = Random::new(1);
    let shares: Vec<[f64; 2]> = (0..sets).map(|_| shares_beyond(&fit(&mut random), new)).collect();
    let means =
        [0, 1].map(|limit| shares.iter().map(|share| share[limit]).sum::<f64>() / sets as f64);
    assert!(means.iter().all(|mean| (0.004..0.018).contains(mean)), "{means:?}");
}

const UNEQUAL: [f64; 4] = [30.0, 30.0, 30.0, 6.0];

#[test]
fn limits_are_set_for_sixteen_million_rows() {
    let rows = normal((15_625, 3), &[3.0, 2.0], &mut Random::new(0));
    let mut summary = Summary::new(3);
    summary.add(&rows).unwrap();
    for _ in 0..10 {
        summary.merge(&summary.clone()).unwrap();
    }
    let model = Pca::new().components(2).fit_summary(&Auto, &summary).unwrap();
    assert_eq!(model.n_samples(), 16_000_000);
    let model = model.fit_limits(Source::F64(rows.as_ref()), 0.99).unwrap();
    // χ² on two degrees of freedom is exponential.
    let expected = -2.0 * f64::ln(0.01);
    assert!((model.limits().unwrap().score_cutoff.powi(2) / expected - 1.0).abs() < 1e-5);
}

#[test]
fn limits_hold_their_level_when_residual_variances_differ() {
    let draw = |random: &mut Random| normal((10_000, 50), &UNEQUAL, random);
    let new = draw(&mut Random::new(0));
    assert_holds_level(1, |random| limited(Pca::new().components(3), &draw(random)), &new);
}

#[test]
fn limits_hold_their_level_when_components_fit_noise() {
    for (shape, pca) in [
        ((200, 50), Pca::new().variance(0.95)),
        ((50, 2000), Pca::new().components(10)),
        ((50, 500), Pca::new().components(10).standardize(true)),
        ((50, 500), Pca::new().components(10).center(false)),
    ] {
        let factors = [1.2, 1.0, 0.7].map(|size| size * (shape.1 as f64).sqrt());
        let new = normal((1000, shape.1), &factors, &mut Random::new(0));
        assert_holds_level(30, |random| limited(pca, &normal(shape, &factors, random)), &new);
    }
}

/// With all the rows at hand, leaving one out needs no estimate, so it must agree with a real refit.
#[test]
fn limits_rest_on_the_residuals_that_refits_leave() {
    for shape in [(30, 8), (30, 200)] {
        let rows = normal(shape, &[9.0, 5.0], &mut Random::new(2));
        let pca = Pca::new().components(5);
        let refitted = |left_out: usize| {
            let others = Mat::from_fn(shape.0 - 1, shape.1, |i, j| {
                rows[(i + usize::from(i >= left_out), j)]
            });
            pca.fit(&others).unwrap().distances(&rows.subrows(left_out, 1)).unwrap()[0]
                .orthogonal
                .powi(2)
        };
        let expected = (0..shape.0).map(refitted).sum::<f64>() / shape.0 as f64;
        // The saved model holds their mean for each direction outside the span.
        let saved = serde_json::to_value(limited(pca, &rows)).unwrap();
        let found = saved["limits"]["residual_variance"].as_f64().unwrap() * (shape.1 - 5) as f64;
        // Merging eigenvalues costs about half a per cent of the correction.
        assert!((found / expected - 1.0).abs() < 0.005, "{found} for {expected}");
    }
}

#[test]
fn training_rows_are_not_held_to_the_limits_of_new_rows() {
    let rows = normal((200, 1000), &[], &mut Random::new(3));
    let mut file = Vec::new();
    limited(Pca::new(), &rows).write(&mut file).unwrap();
    let model = Model::from_bytes(&file, "file").unwrap();
    // The axes are noise, so the rows that made them lie far along them. Two limits flag about 2%.
    assert!(shares_beyond(&model, &rows)[0] > 0.5 && share_flagged(&model, &rows) < 0.05);
    let sampled = model.fit_limits(Source::F64(rows.subrows(0, 60)), 0.99).unwrap();
    assert!(share_flagged(&sampled.for_training_rows(), &rows) < 0.1);
}

#[test]
fn a_wild_training_row_does_not_widen_the_limits() {
    let mut rows = normal((300, 20), &UNEQUAL[..3], &mut Random::new(4));
    let cutoff = |rows: &Mat<f64>| {
        limited(Pca::new().components(3), rows).limits().unwrap().orthogonal_cutoff
    };
    let clean = cutoff(&rows);
    for row in 0..5 {
        rows[(row, 10 + row)] = 40.0;
    }
    assert!((cutoff(&rows) / clean - 1.0).abs() < 0.1);
    assert_eq!(share_flagged(&limited(Pca::new().components(3), &rows), &rows.subrows(0, 5)), 1.0);
}

#[test]
fn single_precision_catches_what_double_does() {
    let mut random = Random::new(5);
    let axes = random.orthonormal(20, 2);
    let mut draw = |noise: f64| {
        random.matrix(1000, 2) * axes.transpose() * 100.0 + random.matrix(1000, 20) * noise
    };
    let [training, good, noisy] = [0.01, 0.01, 0.04].map(|noise| narrow(&draw(noise)));
    let model = Pca::new().components(2).fit(&training).unwrap();
    let model = model.fit_limits(Source::F32(training.as_ref()), 0.99).unwrap();
    assert!(share_flagged(&model, &noisy) > 0.995 && share_flagged(&model, &good) < 0.04);
}

#[test]
fn rounding_alone_makes_no_outliers_in_any_units() {
    for unit in [1.0, 1e-140, 1e140] {
        let rows = planted((400, 12), 3, 0.0) * unit;
        let model = limited(Pca::new(), &rows.subrows(0, 200).to_owned());
        let [score, orthogonal] = shares_beyond(&model, &rows.subrows(200, 200).to_owned());
        assert!(score < 0.05 && orthogonal == 0.0);
    }
}

#[test]
fn the_smallest_and_flattest_tables_get_finite_limits() {
    for (rows, count) in [
        (normal((3, 1), &[], &mut Random::new(0)), 1),
        (normal((4, 9), &[], &mut Random::new(0)), 2),
        (Mat::full(5, 3, 7.0), 1),
        (b(8, [0.0; 3]), 2),
    ] {
        for standardize in [false, true] {
            let model = limited(Pca::new().components(count).standardize(standardize), &rows);
            let fence = model.limits().unwrap();
            assert!(
                fence.score_cutoff.is_finite() && fence.orthogonal_cutoff.is_finite(),
                "{fence:?}"
            );
            assert_eq!(fence.flagged, 0, "{fence:?}");
        }
    }
}

#[test]
fn sparse_rows_have_the_distances_and_limits_of_dense_ones() {
    for shape in [(400, 30), (40, 300)] {
        let mut random = Random::new(6);
        let dense = Mat::from_fn(shape.0, shape.1, |_, _| {
            if random.uniform() < 0.2 { random.sample() } else { 0.0 }
        });
        let cells = (0..shape.0).flat_map(|i| (0..shape.1).map(move |j| (i, j)));
        let entries = cells.map(|(i, j)| (i, j, dense[(i, j)])).filter(|entry| entry.2 != 0.0);
        let sparse = Sparse::from_entries(shape, entries, Precision::F64).unwrap();
        let sparse = Source::Sparse(sparse.view());
        let expected = limited(Pca::new().components(4), &dense);
        let found = expected.clone().fit_limits(sparse, 0.99).unwrap();
        let numbers = |model: &Model, rows: Source<'_>| -> Vec<f64> {
            let fence = model.limits().unwrap();
            let cutoffs =
                Distance { score: fence.score_cutoff, orthogonal: fence.orthogonal_cutoff };
            let distances = model.distances_source(rows).unwrap().into_iter().chain([cutoffs]);
            distances.flat_map(|row| [row.score, row.orthogonal]).collect()
        };
        // Each root of the downdate is found to six digits.
        for (a, b) in
            numbers(&found, sparse).iter().zip(numbers(&expected, Source::F64(dense.as_ref())))
        {
            assert!((a / b - 1.0).abs() < 1e-5, "{a} for {b}");
        }
    }
}

#[test]
fn robust_rows_drops_good_rows_at_its_stated_level() {
    let rows = normal((10_000, 50), &UNEQUAL, &mut Random::new(7));
    for level in [0.999, 0.975] {
        let model = Pca::new().components(3).fit_with(&RobustRows { level }, &rows).unwrap();
        let ratio = share_flagged(&model, &rows) / (2.0 * (1.0 - level));
        assert!((0.4..1.8).contains(&ratio), "{level}: {ratio}");
    }
}

#[test]
fn robust_rows_finds_a_tight_cluster_no_further_out_than_good_rows() {
    for (bad, count) in [(20, 2), (60, 2), (40, 10)] {
        let mut rows = normal((200, 100), &[5.0, 4.0], &mut Random::new(8));
        for i in 0..bad {
            for j in 0..100 {
                rows[(i, j)] = 0.9 + 0.1 * rows[(i, j)];
            }
        }
        let model = Pca::new().components(count).fit_with(&RobustRows::default(), &rows).unwrap();
        assert_eq!(share_flagged(&model, &rows.subrows(0, bad)), 1.0, "{bad}, {count}");
        assert!(share_flagged(&model, &rows.subrows(bad, 200 - bad)) < 0.03, "{bad}, {count}");
    }
}

#[test]
fn robust_rows_does_not_take_nearby_outliers_for_a_long_tail() {
    let mut random = Random::new(9);
    let mut caught = 0.0;
    for _ in 0..10 {
        let mut rows = normal((200, 8), &[20.0, 10.0], &mut random);
        for row in 0..20 {
            rows[(row, 4)] += 6.0;
        }
        let model = Pca::new().components(2).fit_with(&RobustRows::default(), &rows).unwrap();
        caught += share_flagged(&model, &rows.subrows(0, 20)) / 10.0;
    }
    // Their Q is a noncentral χ²₆(36), which is beyond the true limit 96 times in 100.
    assert!(caught > 0.75, "{caught}");
}

#[test]
fn an_empty_row_has_no_scores_distances_or_verdict() {
    let mut rows = planted((60, 6), 2, 0.3);
    rows.row_mut(7).fill(f64::NAN);
    rows[(8, 1)] = f64::NAN;
    for how in [Impute::Mean, Impute::PPCA] {
        let model = limited(Pca::new().components(2).impute(how), &rows);
        let scores = model.transform(&rows).unwrap();
        let rebuilt = model.inverse_transform(&scores).unwrap();
        for (i, distance) in model.distances(&rows).unwrap().iter().enumerate() {
            let results = [
                scores[(i, 0)],
                scores[(i, 1)],
                rebuilt[(i, 3)],
                distance.score,
                distance.orthogonal,
            ];
            assert_eq!(results.map(f64::is_nan), [i == 7; 5]);
            assert_eq!(model.limits().unwrap().verdict(distance).is_none(), i == 7);
        }
    }
}

#[test]
fn rare_ones_among_zeros_do_not_collapse_the_limits() {
    let mut random = pcalab_linalg::random::Random::new(5);
    let mut draw = || Mat::from_fn(2000, 20, |_, _| f64::from(random.uniform() < 0.01));
    let (training, new) = (draw(), draw());
    let model = Pca::new().components(2).fit(&training).unwrap();
    let model = model.fit_limits(pcalab::Source::F64(training.as_ref()), 0.99).unwrap();
    let limits = model.limits().unwrap();
    let flagged = model.distances(&new).unwrap().iter().filter(|row| limits.flags(row)).count();
    // Of the rows, 18% have a one somewhere. Those are usual, so most of them must pass.
    assert!(flagged < 180, "{flagged}");
}

#[test]
fn sparse_rows_near_the_span_keep_their_small_residuals() {
    // Each row is a multiple of one of three patterns, with one small entry beside it.
    for (size, noise) in [(1.0, 1e-7), (1e-140, 1e-7), (1e140, 1e-11), (1.0, 0.0)] {
        let mut random = Random::new(7);
        let lengths = random.matrix(60, 1);
        let dense = Mat::from_fn(60, 700, |i, j| match j {
            _ if j / 10 == i % 3 => size * lengths[(i, 0)] * (1 + j) as f64,
            _ if j == 600 + i => size * noise,
            _ => 0.0,
        });
        let model = Pca::new().components(3).fit(&dense).unwrap();
        let sparse = super::sparse::sparse(&dense);
        let found = model.distances_source(Source::Sparse(sparse.view())).unwrap();
        for (i, (a, b)) in found.iter().zip(model.distances(&dense).unwrap()).enumerate() {
            let length = dense.row(i).norm_l2() + model.total_variance().sqrt();
            let bound = Tolerance::rounding(Precision::F64) * length;
            assert!((a.orthogonal - b.orthogonal).abs() <= bound, "{a:?} for {b:?}");
        }
    }
}
