//! Row totals, logarithms and the choice of columns, against a fit of rows that were prepared by hand.

use pcalab::backends::{Auto, ExactKernel, Krylov};
use pcalab::{Effort, Impute, Input, Parameter, Samples, Source, Sparse, Stream, Summary};
use pcalab_linalg::random::Random;

use super::*;

const TOTAL: f64 = 50.0;

/// Counts in three groups of rows, of which about a quarter are not zero. Row 7 has none.
fn counts(rows: usize, columns: usize) -> Mat<f64> {
    let mut random = Random::new(1);
    Mat::from_fn(rows, columns, |i, j| {
        let level = (1 + j % 7) as f64 * if j % 3 == i % 3 { 3.0 } else { 1.0 };
        let is_stored = i != 7 && random.uniform() < 0.04 * level;
        f64::from(is_stored) * (level * random.uniform()).ceil()
    })
}

fn sparse(dense: &Mat<f64>) -> Sparse {
    let places = (0..dense.nrows()).flat_map(|i| (0..dense.ncols()).map(move |j| (i, j)));
    let entries = places.map(|(i, j)| (i, j, dense[(i, j)])).filter(|entry| entry.2 != 0.0);
    Sparse::from_entries(dense.shape(), entries, Precision::F64).unwrap()
}

fn all_steps(count: usize) -> Pca {
    Pca::new().components(3).row_total(TOTAL).log(true).most_variable(count)
}

/// The `chosen` columns of `rows`, scaled to the total and logged.
fn by_hand(rows: &Mat<f64>, chosen: &[usize]) -> Mat<f64> {
    let sum = |i: usize| rows.row(i).iter().filter(|cell| !cell.is_nan()).sum::<f64>().max(1.0);
    Mat::from_fn(rows.nrows(), chosen.len(), |i, j| (rows[(i, chosen[j])] / sum(i) * TOTAL).ln_1p())
}

fn chosen(model: &Model) -> Vec<usize> {
    model.encoder().chosen_columns().map_or((0..model.n_inputs()).collect(), Vec::from)
}

/// Asserts that `model` does to `rows` what `plain` does to them once they are `prepared`.
#[track_caller]
fn assert_alike(model: &Model, rows: Source<'_>, plain: &Model, prepared: &Mat<f64>) {
    assert_near(model, model.explained_variance(), plain.explained_variance());
    let scores: Mat<f64> = model.transform_source(rows).unwrap();
    let expected = plain.transform(prepared).unwrap();
    let known = |scores: Mat<f64>| {
        Vec::from_iter(entries(scores.as_ref()).into_iter().filter(|x| !x.is_nan()))
    };
    assert_near(model, &known(scores), &known(expected));
}

/// Rows in blocks of 37.
#[derive(Clone, Copy)]
struct Blocks<'a> {
    samples: Samples<'a>,
    /// Whether it tells its rows and its density beforehand.
    is_known: bool,
    can_repeat: bool,
}

impl<'a> Blocks<'a> {
    fn of(samples: impl Into<Samples<'a>>, is_known: bool) -> Self {
        Self { samples: samples.into(), is_known, can_repeat: true }
    }
}

impl Stream for Blocks<'_> {
    fn columns(&self) -> usize {
        self.samples.rows.shape().1
    }

    fn can_repeat(&self) -> bool {
        self.can_repeat
    }

    fn known_rows(&self) -> Option<(usize, Precision)> {
        let Samples { rows, weights } = self.samples;
        (self.is_known && weights.is_none()).then(|| (rows.shape().0, rows.precision()))
    }

    fn density(&self) -> Option<f64> {
        self.samples.rows.density().filter(|_| self.is_known)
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
        let rows = self.samples.rows.shape().0;
        (0..rows).step_by(37).try_for_each(|top| visit(self.samples.block(top..rows.min(top + 37))))
    }
}

#[test]
fn dense_sparse_streamed_and_weighted_rows_are_all_prepared_alike() {
    let dense = counts(400, 150);
    let by_rows = sparse(&dense);
    let by_columns = sparse(&dense.transpose().to_owned());
    let weights: Vec<f64> = (0..400).map(|i| (i % 4) as f64).collect();
    let forms = [
        dense.as_source(),
        Source::Sparse(by_rows.view()),
        Source::Sparse(by_columns.view()).transposed(),
    ];
    for (count, weights) in
        [(120, None), (150, None), (120, Some(&weights[..])), (999, Some(&weights[..]))]
    {
        let pca = all_steps(count).standardize(weights.is_some());
        let columns = chosen(&pca.fit_input(&Auto, Samples { rows: forms[0], weights }).unwrap());
        assert_eq!(columns.len(), count.min(150));
        let prepared = by_hand(&dense, &columns);
        let plain = pca
            .without_steps()
            .fit_input(&Auto, Samples { rows: prepared.as_source(), weights })
            .unwrap();
        for rows in forms {
            let samples = Samples { rows, weights };
            let streams = [true, false].map(|is_known| Blocks::of(samples, is_known));
            for input in [samples.into(), Input::Stream(&streams[0]), Input::Stream(&streams[1])] {
                let model = pca.fit_input(&Auto, input).unwrap();
                assert_eq!(chosen(&model), columns);
                assert_alike(&model, rows, &plain, &prepared);
                let prepared = model.prepare(rows).unwrap().unwrap();
                assert_eq!(prepared.source().density().is_some(), rows.density().is_some());
            }
        }
    }
}

#[test]
fn every_backend_fits_the_prepared_rows() {
    let rows = counts(90, 30);
    let pca = all_steps(20);
    let prepared = pca.prepare(rows.as_source()).unwrap().unwrap();
    for backend in registry() {
        let model = pca.fit_with(&*backend, &rows).unwrap();
        let plain = pca.without_steps().fit_source(&*backend, prepared.source()).unwrap();
        assert_eq!(
            model.transform(&rows).unwrap(),
            plain.transform_source::<f64>(prepared.source()).unwrap()
        );
        if model.family() == Family::Robust {
            let parts = [model.split(&rows), plain.split_source(prepared.source())];
            let [found, expected] = parts.map(|parts| format!("{:?}", parts.unwrap().low_rank));
            assert_eq!(found, expected);
        }
    }
    let kernel = pca.fit_with(&ExactKernel::default(), &rows).unwrap();
    assert_eq!(kernel.fit_preimages(rows.as_source(), 1.0).unwrap().steps(), pca.steps);
}

#[test]
fn rows_that_are_too_large_to_copy_are_prepared_in_each_pass() {
    let rows = counts(9000, 30);
    let pca = all_steps(20).memory(8 * 9000 * 20);
    let model = pca.fit(&rows).unwrap();
    let prepared = by_hand(&rows, &chosen(&model));
    assert_alike(
        &model,
        rows.as_source(),
        &Pca::new().components(3).fit(&prepared).unwrap(),
        &prepared,
    );
    assert_eq!(model.run().passes, 2);
}

#[test]
fn counts_are_chosen_as_scanpy_chooses_them() {
    // tests/fixtures/most_variable.py finds these columns with scanpy.
    let rows = Mat::from_fn(60, 90, |i, j| {
        let draw = (i * i * (j + 3) + 7 * i * j + 11 * j * j + i) % 101;
        (draw.saturating_sub(50 + j % 40) * (1 + j % 5) / 8) as f64
    });
    let model = all_steps(20).fit(&rows).unwrap();
    assert_eq!(
        chosen(&model),
        [2, 3, 8, 13, 14, 23, 24, 28, 29, 32, 33, 39, 44, 49, 54, 68, 69, 73, 74, 84]
    );
}

#[test]
fn with_no_logarithm_the_largest_variances_are_chosen() {
    let rows = Mat::from_fn(8, 4, |i, j| 1e9 * j as f64 - [2.0, 5.0, 2.0, 1.0][j] * h(j + 1, i));
    let model = Pca::new().most_variable(2).fit(&rows).unwrap();
    assert_eq!(chosen(&model), [0, 1]);
    assert_near(&model, model.explained_variance(), &[200.0 / 7.0, 32.0 / 7.0]);
    assert_eq!(model.run().notes[0].to_string(), "chose the 2 most variable of 4 columns");
}

#[test]
fn distances_limits_likelihoods_and_rules_see_the_prepared_rows() {
    let rows = counts(200, 30);
    let pca = all_steps(20).scree(Effort::Quick);
    let model = pca.fit(&rows).unwrap().fit_limits(rows.as_source(), 0.99).unwrap();
    let prepared = by_hand(&rows, &chosen(&model));
    let plain = pca.without_steps().fit(&prepared).unwrap();
    let plain = plain.fit_limits(prepared.as_source(), 0.99).unwrap();
    let findings = |model: &Model, rows: &Mat<f64>| {
        let distances = model.distances(rows).unwrap().into_iter();
        let mut found: Vec<f64> = distances.flat_map(|row| [row.score, row.orthogonal]).collect();
        found.extend(model.log_likelihood(rows).unwrap());
        found.extend(model.limits().map(|limits| limits.orthogonal_cutoff));
        found
    };
    assert_near(&model, &findings(&model, &rows), &findings(&plain, &prepared));
    let scree = pca.scree_of(&Auto, rows.as_source()).unwrap();
    assert_near(&model, &scree.variances, &plain.scree().unwrap().variances);
}

#[test]
fn rebuilding_undoes_the_logarithm_and_keeps_the_common_total() {
    let rows = counts(60, 30);
    let model = all_steps(10).components(10).fit(&rows).unwrap();
    let logged = entries(by_hand(&rows, &chosen(&model)).as_ref());
    let expected: Vec<f64> = logged.into_iter().map(f64::exp_m1).collect();
    let rebuilt = model.inverse_transform(&model.transform(&rows).unwrap()).unwrap();
    assert_near(&model, &entries(rebuilt.as_ref()), &expected);
    assert_near(&model, &entries(model.denoise(&rows).unwrap().as_ref()), &expected);
}

#[test]
fn missing_values_are_filled_after_the_steps() {
    let mut rows = counts(120, 30);
    (0..120).step_by(5).for_each(|i| rows[(i, i % 29)] = f64::NAN);
    let refusal = all_steps(20).fit(&rows).unwrap_err();
    assert!(matches!(refusal, Error::NotFinite { row: 0, column: 0, .. }), "{refusal}");
    for how in [Impute::Mean, Impute::PPCA] {
        let pca = all_steps(20).impute(how);
        let model = pca.fit(&rows).unwrap();
        let prepared = by_hand(&rows, &chosen(&model));
        let plain = pca.without_steps().fit(&prepared).unwrap();
        assert_alike(&model, rows.as_source(), &plain, &prepared);
        let filled = entries(plain.impute(&prepared).unwrap().as_ref());
        let expected: Vec<f64> = filled.into_iter().map(f64::exp_m1).collect();
        assert_near(&model, &entries(model.impute(&rows).unwrap().as_ref()), &expected);
        if how == Impute::Mean {
            let streamed = pca.fit_stream(&Auto, &Blocks::of(rows.as_source(), false)).unwrap();
            assert_alike(&streamed, rows.as_source(), &plain, &prepared);
        }
    }
}

#[test]
fn a_value_that_a_step_cannot_take_is_named() {
    let model = all_steps(20).fit(&counts(100, 30)).unwrap();
    let cases = [
        (Pca::new().row_total(TOTAL), -0.5, Parameter::RowTotal),
        (Pca::new().log(true), -1.0, Parameter::Log),
        (Pca::new().log(true).most_variable(5), -0.5, Parameter::MostVariable),
    ];
    for (pca, bad, expected) in cases {
        let mut dense = counts(100, 30);
        dense[(80, 4)] = bad;
        let sparse = sparse(&dense);
        for rows in [dense.as_source(), Source::Sparse(sparse.view())] {
            for fit in [pca.fit_source(&Auto, rows), pca.fit_stream(&Auto, &Blocks::of(rows, true))]
            {
                let error = fit.unwrap_err();
                assert!(
                    matches!(error, Error::Step { row: 80, column: 4, step, .. } if step == expected),
                    "{error}"
                );
            }
            let error = model.transform_source::<f64>(rows).unwrap_err().to_string();
            assert!(error.starts_with("row 81, column 5"), "{error}");
        }
    }
}

#[test]
fn what_cannot_take_the_steps_is_refused() {
    let rows = counts(50, 30);
    let mut summary = Summary::new(30);
    summary.add(&rows).unwrap();
    let once = Blocks { can_repeat: false, ..Blocks::of(rows.as_source(), false) };
    assert!(all_steps(30).fit_stream(&Auto, &once).is_ok());
    let refusals = [
        (all_steps(20).fit_summary(&Auto, &summary), "the rows themselves"),
        (all_steps(20).fit_stream(&Auto, &once), "come only once"),
        (all_steps(20).mixed(2).fit(&rows), "partly categories"),
        (all_steps(2).fit(&rows), "from 1 to 2"),
        (all_steps(0).fit(&rows), "at least 1"),
        (all_steps(20).row_total(f64::NAN).fit(&rows), "the row total is NaN"),
    ];
    for (fit, message) in refusals {
        let error = fit.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_model_with_steps_is_saved_whole_in_a_version_of_its_own() {
    let text = |model: &Model| {
        let mut bytes = Vec::new();
        model.write(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    let rows = [[1.0, 3.0, 4.0], [4.0, 4.0, 8.0], [12.0, 0.0, 12.0]];
    assert!(text(&Pca::new().fit(&rows).unwrap()).contains("\"version\":1"));

    let fixture = include_str!("../fixtures/steps-v2.json");
    let model = Model::from_bytes(fixture.as_bytes(), "fixture").unwrap();
    assert_eq!(model.input_names().unwrap(), ["a", "b", "c"]);
    assert_eq!(model.feature_names().unwrap(), ["a", "b"]);
    // The first two columns become (1, 3), (2, 2) and (4, 0), which lie along (1, −1).
    let scores = model.transform(&rows).unwrap();
    let expected = [-4.0, -1.0, 5.0].map(|thirds: f64| thirds / 3.0 * 2f64.sqrt());
    assert_near(&model, scores.col_as_slice(0), &expected);
    assert!(text(&model).contains("\"version\":2"));
    assert_eq!(Model::from_bytes(text(&model).as_bytes(), "again").unwrap(), model);

    for damage in ["[1,0]", "[0,3]", "[0]", "null"] {
        let damaged = fixture.replace("\"chosen\":[0,1]", &format!("\"chosen\":{damage}"));
        let error = Model::from_bytes(damaged.as_bytes(), "damaged").unwrap_err().to_string();
        assert!(error.contains("`steps`"), "{error}");
    }
}

#[test]
fn a_sparse_stream_is_read_once_if_it_knows_its_rows_and_otherwise_twice() {
    let dense = counts(3000, 120);
    let matrix = sparse(&dense);
    let pca = Pca::new().components(3);
    let plain = pca.scree(Effort::Quick).fit(&dense).unwrap();
    for (is_known, passes) in [(true, 1), (false, 2)] {
        let stream = Blocks::of(Source::Sparse(matrix.view()), is_known);
        let model = pca.fit_stream(&Auto, &stream).unwrap();
        assert_eq!((model.run().backend.as_str(), model.run().passes), ("covariance", passes));
        assert_alike(&model, dense.as_source(), &plain, &dense);
        let iterated = pca.fit_stream(&Krylov::default(), &stream).unwrap();
        assert_near(&iterated, iterated.explained_variance(), plain.explained_variance());
        let scree = pca.scree_of(&Auto, Input::Stream(&stream)).unwrap();
        assert_near(&model, &scree.variances, &plain.scree().unwrap().variances);
    }
}
