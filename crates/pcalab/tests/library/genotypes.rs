//! Genotypes against the plain computation, and the shrinkage of new rows' scores.

use pcalab::backends::{Auto, Robust};
use pcalab::faer::linalg::solvers::SolveLstsq;
use pcalab::{Mat, Model, Pca, Samples, Source};
use pcalab_linalg::random::Random;

use crate::classical;

/// People of three populations in turn, with this share of their calls `missing`.
fn cohort((people, variants): (usize, usize), missing: f64) -> Mat<f64> {
    let mut random = Random::new(1);
    let frequencies = Mat::from_fn(3, variants, |_, _| 0.3 + 0.4 * random.uniform());
    Mat::from_fn(people, variants, |i, j| {
        let copies = (0..2).filter(|_| random.uniform() < frequencies[(i % 3, j)]).count();
        if random.uniform() < missing { f64::NAN } else { copies as f64 }
    })
}

/// (g − 2p)/√(2p(1 − p)) for the `calls`, with the frequencies p of the `reference`. A gap stays one.
fn standardised(calls: &Mat<f64>, reference: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(calls.nrows(), calls.ncols(), |i, j| {
        let called: Vec<f64> = reference.col(j).iter().copied().filter(|g| !g.is_nan()).collect();
        let p = called.iter().sum::<f64>() / (2 * called.len().max(1)) as f64;
        if p == 0.0 { 0.0 } else { (calls[(i, j)] - 2.0 * p) / (2.0 * p * (1.0 - p)).sqrt() }
    })
}

fn with_zeros(matrix: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| {
        if matrix[(i, j)].is_nan() { 0.0 } else { matrix[(i, j)] }
    })
}

/// To the default tolerance.
#[track_caller]
fn assert_close(found: &Mat<f64>, expected: &Mat<f64>) {
    let error = (found - expected).norm_l2() / expected.norm_l2();
    assert!(error <= 1e-8, "{error:e}");
}

#[test]
fn a_fit_is_that_of_the_standardised_calls_with_gaps_as_zeros() {
    for shape in [(30, 2100), (531, 9)] {
        let mut calls = cohort(shape, 0.1);
        calls.col_mut(3).fill(0.0);
        calls.col_mut(4).fill(f64::NAN);
        let plain = with_zeros(&standardised(&calls, &calls));
        let (expected, scores) = Pca::new().components(2).fit_transform(&Auto, &plain).unwrap();
        for backend in classical()
            .filter(|backend| ["auto", "svd", "krylov"].contains(&backend.describe().name))
        {
            let model = Pca::new().components(2).genotypes().fit_with(&*backend, &calls).unwrap();
            crate::assert_near(&model, model.explained_variance(), expected.explained_variance());
            assert_eq!(model.constant_columns(), [3, 4]);
            if backend.describe().name != "krylov" {
                assert_close(
                    &model.transform_training_rows(calls.as_ref().into()).unwrap(),
                    &scores,
                );
            }
        }
    }
}

#[test]
fn weights_count_as_repeated_people() {
    let calls = cohort((20, 50), 0.1);
    let weights: Vec<f64> = (0..20).map(|person| (person % 3) as f64).collect();
    let people: Vec<usize> = (0..20).flat_map(|person| vec![person; person % 3]).collect();
    let repeated = Source::from(calls.as_ref()).pick(&people);
    let pca = Pca::new().components(3).genotypes();
    let model = pca.fit_input(&Auto, Samples::weighted(calls.as_ref().into(), &weights)).unwrap();
    let expected = pca.fit_source(&Auto, repeated.source()).unwrap();
    crate::assert_near(
        &model,
        model.explained_variance_ratio(),
        expected.explained_variance_ratio(),
    );
}

#[test]
fn new_people_are_projected_by_least_squares_on_the_calls_that_they_have() {
    let all = cohort((130, 2100), 0.02);
    let reference = all.subrows(0, 60).to_owned();
    let fitted = Pca::new().components(3).genotypes().fit(&reference).unwrap();
    let mut saved = Vec::new();
    fitted.write(&mut saved).unwrap();
    let model = Model::from_bytes(&saved, "").unwrap();
    assert_eq!((&model, model.shrinkage()), (&fitted, fitted.shrinkage()));

    // Nobody has the first variants, and each person lacks more of the others than the one before.
    let mut random = Random::new(2);
    let mut new = Mat::from_fn(70, 2100, |i, j| {
        if j < 300 || random.uniform() < i as f64 / 75.0 { f64::NAN } else { all[(60 + i, j)] }
    });
    let entries = standardised(&new, &reference);
    let axes = model.components().unwrap();
    let mut expected = Mat::zeros(70, 3);
    for i in 0..70 {
        let called: Vec<usize> = (0..2100).filter(|&j| !new[(i, j)].is_nan()).collect();
        let design = Mat::from_fn(called.len(), 3, |place, a| axes[(a, called[place])]);
        let calls = Mat::from_fn(called.len(), 1, |place, _| entries[(i, called[place])]);
        expected.row_mut(i).copy_from(design.qr().solve_lstsq(&calls).col(0).transpose());
    }
    assert_close(&model.transform(&new).unwrap(), &expected);

    new.row_mut(5).fill(f64::NAN);
    let scores = model.transform(&new).unwrap();
    assert!(scores.row(5).iter().all(|score| score.is_nan()) && scores.row(6).is_all_finite());
}

#[test]
fn what_is_no_count_of_alleles_is_refused() {
    let mut calls = cohort((10, 20), 0.0);
    let pca = Pca::new().genotypes();
    assert!(
        pca.fit_with(&Robust::default(), &calls).unwrap_err().to_string().contains("classical")
    );
    assert!(pca.center(false).fit(&calls).is_err() && pca.log(true).fit(&calls).is_err());
    calls[(7, 12)] = -1.0;
    assert!(pca.fit(&calls).unwrap_err().to_string().contains("row 8, column 13"));
}

/// For each component, the size of the `scores` of some rows over that of the training rows' scores.
fn sizes(model: &Model, scores: &Mat<f64>) -> Vec<f64> {
    let variances =
        scores.col_iter().map(|scores| scores.squared_norm_l2() / scores.nrows() as f64);
    variances.zip(model.explained_variance()).map(|(new, fitted)| (new / fitted).sqrt()).collect()
}

#[test]
fn the_shrinkage_foretells_the_size_of_new_scores() {
    // Two directions stand out of the noise, and the third component is noise itself.
    let mut random = Random::new(0);
    let mut rows = |count: usize| {
        Mat::from_fn(count, 3000, |i, j| match j {
            0 | 1 => [10.0, 5.0][j] * crate::h(j, i),
            _ => random.sample(),
        })
    };
    let (training, new) = (rows(200), rows(400));
    for backend in
        classical().filter(|backend| ["auto", "krylov"].contains(&backend.describe().name))
    {
        let model = Pca::new().components(3).fit_with(&*backend, &training).unwrap();
        let factors = model.shrinkage().unwrap();
        let found = sizes(&model, &model.transform(&new).unwrap());
        assert!(found[0] < 0.9 && found[1] < 0.7 && found[2] < 0.3, "{found:?}");
        // The fitted variances vary by about √(2/200) among samples, and so their roots by 5%.
        for (factor, found) in factors.iter().zip(&found) {
            assert!((factor - found).abs() < 0.05, "{factors:?}, {found:?}");
        }

        let mut saved = Vec::new();
        model.unshrunk().unwrap().write(&mut saved).unwrap();
        let unshrunk = Model::from_bytes(&saved, "").unwrap();
        let corrected = sizes(&unshrunk, &unshrunk.transform(&new).unwrap());
        for ((corrected, found), factor) in corrected.iter().zip(&found).zip(&factors) {
            assert!((corrected * factor / found - 1.0).abs() < 1e-12);
        }
    }
}

#[test]
fn only_wide_fits_have_a_shrinkage_and_it_is_always_a_share() {
    let tall = Pca::new().fit(&cohort((20, 5), 0.0)).unwrap();
    assert!(tall.shrinkage().is_none() && tall.unshrunk().is_err());
    for people in 2..7 {
        let noisy = cohort((people, 9), 0.0);
        let tied = Mat::from_fn(people, 9, |i, j| f64::from(i == j));
        let of_rank_one = Mat::from_fn(people, 9, |i, j| (i * j) as f64);
        for (rows, count) in
            [noisy, tied, of_rank_one, Mat::zeros(people, 9)].iter().zip([1, people - 1, people, 1])
        {
            for center in [true, false] {
                let model = Pca::new().center(center).components(count).fit(rows).unwrap();
                let factors = model.shrinkage().unwrap();
                assert!(
                    factors.len() == count
                        && factors.iter().all(|&factor| factor > 0.0 && factor <= 1.0)
                );
            }
        }
    }
}

#[test]
fn a_stored_model_of_genotypes_opens_whole() {
    let model = Model::from_bytes(include_bytes!("../fixtures/genotypes-v2.json"), "").unwrap();
    let alleles = model.encoder().alleles().unwrap();
    assert_eq!(Vec::from_iter(alleles.pairs()), [["A", "G"]; 6]);

    // The four people that it was fitted to. It divides their scores by its shrinkage.
    let people = [[0, 0, 1, 2, 0, 1], [0, 1, 0, 2, 1, 1], [2, 2, 1, 0, 1, 0], [2, 1, 2, 0, 2, 1]];
    let calls = Mat::from_fn(4, 6, |i, j| f64::from(people[i][j]));
    let (_, scores) =
        Pca::new().components(2).fit_transform(&Auto, &standardised(&calls, &calls)).unwrap();
    let shrinkage = model.shrinkage().unwrap();
    assert!(shrinkage[1] < 1.0);
    let unshrunk = Mat::from_fn(4, 2, |i, j| scores[(i, j)] / shrinkage[j]);
    assert_close(&model.transform(&calls).unwrap(), &unshrunk);
}
