//! Row weights, against repeated rows and against the weighted covariance.

use pcalab::backends::{Auto, Ppca, Robust};
use pcalab::{Effort, Impute, Input, Rule, Samples, Source, Stream, Summary};

use super::sparse::sparse;
use super::*;

/// Blocks of seven rows.
struct Blocks<'a>(Samples<'a>);

impl Stream for Blocks<'_> {
    fn columns(&self) -> usize {
        self.0.rows.shape().1
    }

    fn can_repeat(&self) -> bool {
        true
    }

    fn for_each(
        &self,
        visit: &mut dyn FnMut(Source<'_>) -> pcalab::Result<()>,
    ) -> pcalab::Result<()> {
        self.for_each_weighted(&mut |block| visit(block.rows))
    }

    fn for_each_weighted(
        &self,
        visit: &mut dyn FnMut(Samples<'_>) -> pcalab::Result<()>,
    ) -> pcalab::Result<()> {
        let rows = self.0.rows.shape().0;
        (0..rows).step_by(7).try_for_each(|first| visit(self.0.block(first..rows.min(first + 7))))
    }
}

/// Three strong components, with about a third of the cells set to zero.
fn data(shape: (usize, usize)) -> Mat<f64> {
    let dense = planted(shape, 3, 0.1);
    Mat::from_fn(
        shape.0,
        shape.1,
        |i, j| if (i + 2 * j) % 3 == 0 { 0.0 } else { dense[(i, j)] + 2.0 },
    )
}

/// From 0 to 4, and all zero in the second block.
fn counts(rows: usize) -> Vec<f64> {
    (0..rows).map(|i| if (7..14).contains(&i) { 0.0 } else { (i * i % 5) as f64 }).collect()
}

fn repeated(data: &Mat<f64>, counts: &[f64]) -> Mat<f64> {
    let rows: Vec<usize> = (0..counts.len()).flat_map(|i| vec![i; counts[i] as usize]).collect();
    Mat::from_fn(rows.len(), data.ncols(), |i, j| data[(rows[i], j)])
}

#[track_caller]
fn assert_same_axes_and_ratios(model: &Model, expected: &Model) {
    assert_near(model, model.explained_variance_ratio(), expected.explained_variance_ratio());
    assert_near(model, model.mean(), expected.mean());
    // An axis errs by the tolerance over its relative gap, which is at least a hundredth here.
    let error = (model.components().unwrap() - expected.components().unwrap()).norm_max();
    assert!(error <= 100.0 * slack(Precision::F64), "`{}`: {error}", model.run().backend);
}

#[test]
fn whole_weights_give_the_axes_and_ratios_of_repeated_rows() {
    for shape in [(60, 8), (25, 40)] {
        let data = data(shape);
        let stored = sparse(&data);
        let counts = counts(shape.0);
        let dense = Samples::weighted(Source::F64(data.as_ref()), &counts);
        let blocks = Blocks(dense);
        let inputs = [
            Input::Memory(dense),
            Input::Memory(Samples::weighted(Source::Sparse(stored.view()), &counts)),
            Input::Stream(&blocks),
        ];
        let plain = Pca::new().components(3);
        for pca in [plain, plain.standardize(true), plain.center(false)] {
            let expected = pca.fit(&repeated(&data, &counts)).unwrap();
            for backend in classical() {
                let abilities = backend.abilities();
                let is_taken = [true, abilities.sparse, abilities.streams];
                for (input, is_taken) in inputs.into_iter().zip(is_taken) {
                    let is_taken = is_taken && (pca.preprocessing.center || abilities.uncentred);
                    match pca.fit_input(&*backend, input) {
                        Err(Error::Unsuited { .. }) if !is_taken => {}
                        Ok(model) if model.run().shortfall.is_some() => {
                            assert_eq!(backend.describe().accuracy, Accuracy::Unverified);
                        }
                        Ok(model) if is_taken => assert_same_axes_and_ratios(&model, &expected),
                        other => panic!("`{}` gave {other:?}", backend.describe().name),
                    }
                }
            }
        }
    }
}

#[test]
fn a_stream_that_is_read_in_passes_keeps_its_weights() {
    let data = data((90, 300));
    let counts = counts(90);
    let pca = Pca::new().components(2).memory(Summary::bytes(300) as u64 / 2);
    let model = pca
        .fit_stream(&Auto, &Blocks(Samples::weighted(Source::F64(data.as_ref()), &counts)))
        .unwrap();
    assert!(model.run().passes > 1);
    assert_same_axes_and_ratios(&model, &pca.fit(&repeated(&data, &counts)).unwrap());
}

#[test]
fn variances_have_the_divisor_of_reliability_weights_at_any_scale() {
    let rows = Mat::from_fn(3, 1, |i, _| [0.0, 3.0, 6.0][i]);
    // The mean is 4, Σw·(x − 4)² is 30, and the divisor is 6 − 14/6.
    for scale in [1.0, 1e-300, 1e300] {
        let weights = [scale, 2.0 * scale, 3.0 * scale];
        let samples = Samples::weighted(Source::F64(rows.as_ref()), &weights);
        let mut summary = Summary::new(1);
        for row in 0..3 {
            summary.add_samples(samples.block(row..row + 1)).unwrap();
            summary = Summary::from_bytes(&summary.to_bytes()).unwrap();
        }
        for input in [Input::Memory(samples), Input::Summary(&summary)] {
            let model = Pca::new().fit_input(&Auto, input).unwrap();
            assert_near(&model, model.mean(), &[4.0]);
            assert_near(&model, model.explained_variance(), &[90.0 / 11.0]);
            assert_near(&model, &model.singular_values(), &[15f64.sqrt()]);
            let saved = serde_json::to_string(&model).unwrap();
            assert_eq!(serde_json::from_str::<Model>(&saved).unwrap(), model);
        }
    }
}

#[test]
fn equal_weights_give_the_unweighted_model_from_every_backend() {
    let data = planted((60, 24), 2, 0.0);
    let rows = Source::F64(data.as_ref());
    let pca = Pca::new().components(2);
    for backend in registry() {
        let weighted = pca.fit_input(&*backend, Samples::weighted(rows, &[0.37; 60])).unwrap();
        if backend.describe().accuracy != Accuracy::Unverified {
            assert_eq!(weighted, pca.fit_source(&*backend, rows).unwrap());
        }
    }
}

#[test]
fn a_row_of_weight_zero_has_no_say_however_wild_it_is() {
    // The second column is constant but for that row.
    let mut data = Mat::from_fn(9, 3, |i, j| [3.0 * h(1, i), 0.1, h(2, i)][j]);
    data.row_mut(8).fill(1e300);
    let weights = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0];
    let samples = Samples::weighted(Source::F64(data.as_ref()), &weights);
    let model = Pca::new().components(2).fit_input(&Auto, samples).unwrap();
    assert_near(&model, model.explained_variance(), &[72.0 / 7.0, 8.0 / 7.0]);
    assert_eq!(model.constant_columns(), [1]);
    assert_eq!(model.n_samples(), 8);
}

#[test]
fn missing_values_are_filled_with_weighted_means_in_memory_and_in_a_stream() {
    let mut data = data((60, 8));
    for i in (0..60).step_by(4) {
        data[(i, i % 7)] = f64::NAN;
    }
    let counts = counts(60);
    let samples = Samples::weighted(Source::F64(data.as_ref()), &counts);
    let pca = Pca::new().components(3).impute(Impute::Mean);
    let expected = pca.fit(&repeated(&data, &counts)).unwrap();
    for input in [Input::Memory(samples), Input::Stream(&Blocks(samples))] {
        let model = pca.fit_input(&Auto, input).unwrap();
        assert_same_axes_and_ratios(&model, &expected);
        assert_near(
            &model,
            model.gaps().fill.as_ref().unwrap(),
            expected.gaps().fill.as_ref().unwrap(),
        );
    }
}

#[test]
fn bad_weights_and_what_cannot_be_weighted_are_refused() {
    let data = data((30, 24));
    let rows = Source::F64(data.as_ref());
    let pca = Pca::new().components(1);
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let mut weights = [1.0; 30];
        weights[17] = bad;
        let samples = Samples::weighted(rows, &weights);
        for input in [Input::Memory(samples), Input::Stream(&Blocks(samples))] {
            assert!(matches!(pca.fit_input(&Auto, input), Err(Error::Weight { row: 17, .. })));
        }
    }
    for weights in [&[1.0; 29][..], &[0.0; 30]] {
        assert!(matches!(
            pca.fit_input(&Auto, Samples::weighted(rows, weights)),
            Err(Error::Invalid { .. })
        ));
    }

    let counts = counts(30);
    let samples = Samples::weighted(rows, &counts);
    for backend in [&Robust::default() as &dyn Backend, &Ppca::default()] {
        assert!(matches!(pca.fit_input(backend, samples), Err(Error::Unsuited { .. })));
    }
    assert!(matches!(
        pca.impute(Impute::PPCA).fit_input(&Auto, samples),
        Err(Error::Unsuited { .. })
    ));
    assert!(matches!(pca.choose(Rule::Minka).fit_input(&Auto, samples), Err(Error::Rule { .. })));
    let model = pca.scree(Effort::Full).fit_input(&Auto, samples).unwrap();
    let answers = model.scree().unwrap().picks.iter().filter(|pick| pick.k.is_some()).count();
    assert_eq!(answers, 3, "the share, the elbow and the broken stick");
    assert!(!model.can_have_limits() && model.fit_limits(rows, 0.99).is_err());
}

#[test]
fn one_dominant_row_leaves_the_variances_about_it_or_is_refused() {
    // As the other weights vanish, the covariance tends to half of the others' mean square about row 0.
    let data =
        Mat::from_fn(9, 2, |i, j| if i == 8 { 5.0 } else { 5.0 + [4.0 * h(1, i), h(2, i)][j] });
    let single = narrow(&data);
    for exponent in [12, 15, 22, 30, 34, 66, 300] {
        let mut weights = [10f64.powi(-exponent); 9];
        weights[8] = 1.0;
        for rows in [Source::F64(data.as_ref()), Source::F32(single.as_ref())] {
            let samples = Samples::weighted(rows, &weights);
            for backend in classical().filter(|backend| backend.abilities().streams) {
                for input in [Input::Memory(samples), Input::Stream(&Blocks(samples))] {
                    match Pca::new().fit_input(&*backend, input) {
                        Err(Error::Invalid { .. }) if exponent > 32 => {}
                        Ok(model) if exponent <= 32 => {
                            assert_near(&model, model.explained_variance(), &[8.0, 0.5]);
                            assert_eq!(model.rank(), 2, "{exponent}");
                        }
                        other => panic!("1e-{exponent} gave {other:?}"),
                    }
                }
            }
        }
    }
}

#[test]
fn a_column_that_varies_only_in_very_light_rows_is_standardised_rightly() {
    let data = Mat::from_fn(8, 2, |i, j| [h(1, i), if i < 4 { 0.3 } else { 0.3 + h(1, i) }][j]);
    let weights = [1.0, 1.0, 1.0, 1.0, 1e-80, 1e-80, 1e-80, 1e-80];
    let samples = Samples::weighted(Source::F64(data.as_ref()), &weights);
    let model = Pca::new().standardize(true).fit_input(&Auto, samples).unwrap();
    // Its sum of squares is 4e-80, over the divisor 3, and it is uncorrelated with the first to 1e-40.
    assert_near(&model, &[model.deviations()[1] * 1e40], &[(4.0f64 / 3.0).sqrt()]);
    assert_near(&model, model.explained_variance(), &[1.0, 1.0]);
}

#[test]
fn equal_weights_leave_the_rules_for_k_their_draw_of_the_missing_values() {
    let mut data = planted((80, 12), 2, 0.1);
    data[(5, 3)] = f64::NAN;
    let rows = Source::F64(data.as_ref());
    let pca = Pca::new().impute(Impute::Mean).choose(Rule::Minka);
    let weighted = pca.fit_input(&Auto, Samples::weighted(rows, &[2.0; 80])).unwrap();
    assert_eq!(weighted.n_components(), 2);
}
