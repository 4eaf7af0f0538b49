//! Each quick way against the plain computation.

use pcalab_linalg::Shifted;
use pcalab_linalg::dense::product;
use pcalab_linalg::random::Random;

use super::effort::{BLOCKS, Form};
use super::pools::Columns;
use super::resampling::{Resampling, blocks};
use super::spectrum::Spectrum;
use super::{noise, prediction, stability};
use crate::backends::Auto;
use crate::data::SharedData;
use crate::{Data, Family, Mat, Pca, Precision, Request, Rule, Source, Sparse};

fn planted((rows, columns): (usize, usize), rank: usize, noise: f64) -> Mat<f64> {
    let mut random = Random::new(1);
    let signal = product(random.matrix(rows, rank).as_ref(), random.matrix(rank, columns).as_ref());
    Mat::from_fn(rows, columns, |i, j| 50.0 + signal[(i, j)] + noise * random.sample())
}

fn with_spectrum<T>(rows: Source<'_>, pca: Pca, work: impl FnOnce(Data<'_>, Spectrum) -> T) -> T {
    let pca = pca.choose(Rule::Stability);
    let shared = SharedData::of_samples(rows.into(), pca.preprocessing).unwrap();
    let (data, request) = Request::pose(&pca, &shared, Family::Classical).unwrap();
    work(data, Spectrum::of(&Auto, data, &request).unwrap())
}

#[test]
fn refits_within_the_span_give_the_errors_of_the_rows_themselves() {
    for (center, noise) in [(true, 1.0), (false, 1.0), (true, 1e-7), (true, 0.0)] {
        let rows = planted((20, 1010), 3, noise);
        let pca = Pca::new().center(center);
        with_spectrum(Source::F64(rows.as_ref()), pca, |data, spectrum| {
            assert_eq!(spectrum.form, Form::Span);
            let rows = data.rows().unwrap();
            let given = Resampling::of_given(rows, &pca, &spectrum);
            let span = Resampling::of_condensed(&spectrum.coordinates, Form::Span, &pca, &spectrum);
            let wide = Shifted::new(rows, &data.moments().unwrap().transform, Precision::F64);
            let plain = prediction::errors(&given, None).unwrap();
            let quick = prediction::errors(&span, Some(wide)).unwrap();
            assert_eq!(plain.len(), quick.len());
            for (a, b) in plain.iter().zip(&quick) {
                // Both refits are from Gram matrices, whose values here are within 1e5 of the largest.
                assert!((a / plain[0] - b / quick[0]).abs() < 1e6 * f64::EPSILON, "{a} and {b}");
            }
            assert_eq!(stability::stable(&span).unwrap(), stability::stable(&given).unwrap());
        });
    }
}

#[test]
fn a_union_of_blocks_has_the_fit_of_its_rows() {
    let rows = planted((10_000, 4), 2, 0.1);
    let pca = Pca::new().ddof(0);
    with_spectrum(Source::F64(rows.as_ref()), pca, |data, spectrum| {
        assert_eq!(spectrum.form, Form::Blocks);
        let condensed = blocks(data, 0).unwrap();
        let condensed = Resampling::of_condensed(&condensed, Form::Blocks, &pca, &spectrum);
        let quick = condensed.refit(&condensed.members(vec![0, 1, 2]), 4).unwrap();
        let order = Random::new(0).shuffled(10_000);
        let members: Vec<usize> = (0..10_000).filter(|&row| order[row] % BLOCKS < 3).collect();
        let given = Resampling::of_given(data.rows().unwrap(), &pca, &spectrum);
        let plain = given.refit(&members, 4).unwrap().covariance().unwrap();
        let difference = quick.covariance().unwrap() * data.unit().unwrap().powi(2) - &plain;
        assert!(difference.norm_l2() < 1e3 * f64::EPSILON * plain.norm_l2());
        assert_eq!(stability::stable(&condensed).unwrap(), Ok(2));
        assert_eq!(prediction::predictive(&condensed, None).unwrap(), Ok(2));
    });
}

#[test]
fn pooled_noise_has_the_spectrum_of_noise_drawn_column_by_column() {
    const RANK: usize = 6;
    const DRAWS: usize = 200;
    let mut random = Random::new(2);
    let squares: Vec<f64> = (0..1500).map(|_| (0.7 * random.sample()).exp()).collect();
    let pooled = Columns::new(&squares, RANK);
    assert!(pooled.width(RANK) < squares.len() / 4);
    let mut means_and_variances = |columns: &Columns| {
        let draw = |_| noise::draw(columns, RANK, RANK, &mut random).unwrap();
        let draws: Vec<Vec<f64>> = (0..DRAWS).map(draw).collect();
        let average =
            |of: &dyn Fn(&Vec<f64>) -> f64| draws.iter().map(of).sum::<f64>() / DRAWS as f64;
        let of_place = |j: usize| {
            let mean = average(&|values| values[j]);
            (mean, average(&|values| (values[j] - mean).powi(2)))
        };
        Vec::from_iter((0..RANK).map(of_place))
    };
    let quick = means_and_variances(&pooled);
    let plain = means_and_variances(&Columns { single: squares, pools: Vec::new() });
    for (quick, plain) in quick.into_iter().zip(plain) {
        // Each is within four standard errors.
        assert!((quick.0 - plain.0).abs() < 4.0 * ((quick.1 + plain.1) / DRAWS as f64).sqrt());
        assert!((quick.1 / plain.1).ln().abs() < 4.0 * (4.0 / DRAWS as f64).sqrt());
    }
}

#[test]
fn sparse_data_has_the_small_and_the_null_values_of_dense_data() {
    let mut random = Random::new(3);
    let mut tall = Mat::from_fn(60, 8, |_, _| f64::from(random.uniform() < 0.3) * random.sample());
    for i in 0..60 {
        tall[(i, 6)] = tall[(i, 0)] + 1e-6 * tall[(i, 6)];
        tall[(i, 7)] = tall[(i, 1)];
    }
    for dense in [tall.as_ref(), tall.transpose()] {
        let cells = (0..dense.nrows()).flat_map(|i| (0..dense.ncols()).map(move |j| (i, j)));
        let entries = cells.map(|(i, j)| (i, j, dense[(i, j)])).filter(|entry| entry.2 != 0.0);
        let sparse = Sparse::from_entries(dense.shape(), entries, Precision::F64).unwrap();
        let variances = |rows: Source<'_>| {
            with_spectrum(rows, Pca::new(), |_, spectrum| {
                Vec::from_iter(spectrum.values.iter().map(|&value| spectrum.variance(value)))
            })
        };
        let plain = variances(Source::F64(dense));
        assert_eq!(plain.last(), Some(&0.0));
        for (a, b) in variances(Source::Sparse(sparse.view())).iter().zip(&plain) {
            assert!((a - b).abs() <= 1e-6 * b, "{a} for {b}");
        }
    }
}
