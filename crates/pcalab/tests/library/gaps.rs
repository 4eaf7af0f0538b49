//! Missing cells.

use pcalab::backends::ExactKernel;
use pcalab::{Impute, Rule};
use pcalab_linalg::random::Random;

use super::*;

fn with_gaps(data: &Mat<f64>) -> Mat<f64> {
    let mut random = Random::new(9);
    Mat::from_fn(data.nrows(), data.ncols(), |i, j| {
        if random.uniform() < 0.3 { f64::NAN } else { data[(i, j)] }
    })
}

#[test]
fn ppca_beats_means_on_a_planted_model() {
    let whole = planted((1000, 30), 3, 0.5);
    let (gappy, pca) = (with_gaps(&whole), Pca::new().components(3));
    let [ppca, means] =
        [Impute::PPCA, Impute::Mean].map(|how| pca.impute(how).fit(&gappy).unwrap());
    let error = |model: &Model| (model.impute(&gappy).unwrap() - &whole).norm_l2() / 9000f64.sqrt();
    // With 21 cells known, the best possible is near 0.5·√(1 + 3/17) = 0.54; a mean is off by about √3.
    assert!(error(&ppca) < 0.6 && error(&means) > 1.5);
    let truth = pca.fit(&whole).unwrap();
    for j in 0..3 {
        let ratio = |model: &Model| model.explained_variance()[j] / truth.explained_variance()[j];
        // Filling 30% with means leaves about 0.7² of a variance.
        assert!((ratio(&ppca) - 1.0).abs() < 0.03 && ratio(&means) < 0.6);
    }
    assert!((ppca.noise_variance() / 0.25 - 1.0).abs() < 0.05 && ppca.run().shortfall.is_none());
    let by_share = |pca: Pca, data| pca.variance(0.9).fit(data).unwrap().n_components();
    assert_eq!(by_share(pca.impute(Impute::PPCA), &gappy), by_share(pca, &whole));
}

#[test]
fn one_limit_on_outliers_serves_rows_with_any_number_of_gaps() {
    let whole = planted((6000, 20), 3, 0.5);
    let gappy = with_gaps(&whole);
    for (how, training, new) in [
        (Impute::PPCA, &gappy, &whole),
        (Impute::PPCA, &whole, &gappy),
        (Impute::Mean, &whole, &gappy),
    ] {
        let model = Pca::new().components(3).impute(how).fit(training).unwrap();
        let sample = model.distances(training).unwrap();
        let model = model.with_limits(&sample, 0.99).unwrap();
        let limit = model.limits().unwrap().orthogonal_cutoff;
        // Binomial, with a mean of 60 and a standard deviation of 8.
        assert!((28..92).contains(
            &model.distances(new).unwrap().iter().filter(|row| row.orthogonal > limit).count()
        ));
    }
}

#[test]
fn by_default_short_data_gets_no_more_components_than_it_can_support() {
    let whole = planted((30, 200), 3, 1.0);
    let model = Pca::new().impute(Impute::PPCA).fit(&with_gaps(&whole)).unwrap();
    // A mean is off by 2, and the noise alone by 1.
    assert!(
        model.n_components() == 4
            && (model.impute(&with_gaps(&whole)).unwrap() - &whole).norm_l2()
                < 1.4 * 1800f64.sqrt()
    );
}

#[test]
fn with_no_gaps_ppca_is_pca_and_still_fills_new_rows() {
    let model = Pca::new().impute(Impute::PPCA).fit(&b(8, [10.0, 20.0, 30.0])).unwrap();
    assert_is_b(&model);
    assert_near(
        &model,
        &entries(model.transform(&[[11.0, f64::NAN, 33.0]]).unwrap().as_ref()),
        &[1.0, 0.0, 3.0],
    );
}

#[test]
fn data_of_exact_rank_is_completed_in_any_units() {
    for (unit, shift) in [(1.0, 0.0), (1e-120, 1e3), (1e120, -50.0)] {
        let whole = planted((200, 25), 2, 0.0);
        let whole = Mat::from_fn(200, 25, |i, j| unit * (whole[(i, j)] + shift));
        let model = Pca::new().components(2).impute(Impute::PPCA).fit(&with_gaps(&whole)).unwrap();
        assert!((model.impute(&with_gaps(&whole)).unwrap() - &whole).norm_max() < 1e-6 * unit);
        assert_eq!((model.run().shortfall.as_ref(), model.noise_variance()), (None, 0.0));
    }
}

#[test]
fn any_backend_gets_filled_rows_and_its_saved_model_fills_alike() {
    let (gappy, mut file) = (with_gaps(&planted((60, 8), 2, 0.1)), Vec::new());
    let model = Pca::new()
        .components(2)
        .impute(Impute::PPCA)
        .fit_with(&ExactKernel::default(), &gappy)
        .unwrap();
    model.write(&mut file).unwrap();
    let scores = Model::from_bytes(&file, "file").unwrap().transform(&gappy).unwrap();
    assert_near(
        &model,
        &entries(scores.as_ref()),
        &entries(model.training_scores().unwrap().as_ref()),
    );
}

#[test]
fn odd_tables_give_a_finite_model_or_name_the_fault() {
    let (pca, gap) = (Pca::new().impute(Impute::PPCA), f64::NAN);
    assert!(matches!(pca.fit(&[[1.0, gap], [2.0, gap]]), Err(Error::Empty { index: 1, .. })));
    assert!(matches!(
        pca.fit(&[[1.0, gap], [2.0, f64::INFINITY]]),
        Err(Error::NotFinite { row: 1, .. })
    ));
    for pca in [pca, pca.standardize(true)] {
        assert_eq!(pca.fit(&[[1.0], [gap], [3.0]]).unwrap().mean(), [2.0]);
        for rows in [
            [[1.0, 5.0], [gap, gap], [1.0, gap], [1.0, 5.0]],
            [[1.0, 5.0], [2.0, gap], [4.0, gap], [gap, gap]],
        ] {
            let filled = pca.fit(&rows).unwrap().impute(&rows).unwrap();
            assert!(filled.is_all_finite() && filled[(1, 1)] == 5.0, "{filled:?}");
        }
    }
}

/// The first half of the rows lack the first third of the columns, and the others the last third.
pub fn with_blocks_of_gaps(data: &Mat<f64>) -> Mat<f64> {
    let (rows, columns) = data.shape();
    let is_gap = |i: usize, j: usize| 3 * j / columns == if 2 * i < rows { 0 } else { 2 };
    Mat::from_fn(rows, columns, |i, j| if is_gap(i, j) { f64::NAN } else { data[(i, j)] })
}

#[test]
fn more_components_never_lower_the_likelihood() {
    for noise in [1e-1, 1e-5, 1e-8] {
        let whole = planted((300, 12), 3, noise);
        let largest = Pca::new().fit(&whole).unwrap().explained_variance()[0];
        for gappy in [with_gaps(&whole), with_blocks_of_gaps(&whole)] {
            let mut highest = f64::NEG_INFINITY;
            for count in [2, 3, 4, 6, 10] {
                // With ddof 0 the model is the maximum itself.
                let pca = Pca::new().components(count).ddof(0).impute(Impute::PPCA);
                let model = pca.fit(&gappy).unwrap();
                let level = model.log_likelihood(&gappy).unwrap().iter().sum::<f64>() / 300.0;
                assert_eq!(model.run().shortfall, None, "{noise}, {count}");
                assert!(level > highest, "{noise}, {count}: {level} after {highest}");
                highest = level;
                // Rows with under three cells are all that is lost, and they are under one in a thousand.
                let error = (model.explained_variance()[0] / largest - 1.0).abs();
                assert!(count < 3 || error < 0.02, "{noise}, {count}: {error}");
            }
        }
    }
}

#[test]
fn em_that_is_cut_off_says_so() {
    let gappy = with_blocks_of_gaps(&planted((300, 12), 3, 1e-5));
    let model = Pca::new().components(6).impute(Impute::Ppca { most_steps: 9 }).fit(&gappy);
    assert!(model.unwrap().run().shortfall.is_some());
}

#[test]
fn rules_for_k_find_the_rank_of_the_complete_data() {
    for (shape, rank, noise) in [((500, 30), 3, 0.01), ((400, 40), 10, 0.5), ((60, 200), 4, 1.0)] {
        let gappy = with_gaps(&planted(shape, rank, noise));
        for how in [Impute::PPCA, Impute::Mean] {
            for rule in [Rule::Minka, Rule::Stability, Rule::GavishDonoho, Rule::Cv] {
                let model = Pca::new().choose(rule).impute(how).fit(&gappy).unwrap();
                assert_eq!((model.n_components(), model.run().rule), (rank, Some(rule)));
            }
        }
    }
}

#[test]
fn small_and_exact_tables_with_gaps_keep_their_rank() {
    for (shape, rank, noise) in [((60, 30), 10, 0.1), ((200, 20), 4, 0.0)] {
        let gappy = with_gaps(&planted(shape, rank, noise));
        let model = Pca::new().choose(Rule::Minka).impute(Impute::PPCA).fit(&gappy).unwrap();
        assert_eq!(model.n_components(), rank);
    }
}

#[test]
fn columns_that_are_never_seen_together_are_a_shortfall() {
    let whole = planted((100, 40), 3, 0.1);
    let apart =
        Mat::from_fn(100, 40, |i, j| if (i < 50) == (j < 20) { f64::NAN } else { whole[(i, j)] });
    let by_ppca = Pca::new().components(3).impute(Impute::PPCA).fit(&apart);
    for model in [by_ppca, Pca::new().fit_with(&pcalab::backends::Robust::default(), &apart)] {
        assert!(
            model
                .unwrap()
                .run()
                .shortfall
                .as_ref()
                .unwrap()
                .message
                .text
                .contains("column 1 with column 21")
        );
    }
}

#[test]
fn a_model_takes_only_one_finite_value_to_fill_each_column_with() {
    let model = Pca::new().fit(&b(8, [0.0; 3])).unwrap();
    for (fill, is_right) in
        [(vec![0.0; 3], true), (vec![0.0; 2], false), (vec![f64::NAN; 3], false)]
    {
        let gaps = pcalab::Gaps { fill: Some(fill), ..Default::default() };
        assert_eq!(model.clone().with_gaps(gaps).is_ok(), is_right);
    }
}
