//! `auto`'s products in exact integers and in 16-bit fixed point, held to the SVD.

use pcalab::backends::{Auto, Svd};
use pcalab::{Rates, Source};
use pcalab_linalg::random::Random;

use super::*;

const EXACT: &str = "in exact integers";
const ROUNDED: &str = "`covariance` in 16-bit fixed point was";
const DECLINED: &str = "moved on from `covariance` in 16-bit fixed point";

/// Options under which only the passes take time, so that small inputs get the choices
/// of large ones.
fn as_if_large(count: usize) -> Pca {
    let mut pca = Pca::new().components(count);
    pca.rates = Rates { arithmetic: 1e7, memory: 2e6, ..Rates::default() };
    pca
}

fn was(model: &Model, method: &str) -> bool {
    let run = model.run();
    let notes = run.notes.iter().map(|note| &note.message.text);
    run.choice.iter().chain(notes).any(|text| text.contains(method))
}

/// Fits `source` with `auto`, and holds the model to the contract against the SVD of a copy in `f64`.
#[track_caller]
fn checked_fit(pca: Pca, source: Source<'_>) -> Model {
    let (rows, columns) = source.shape();
    let model = pca.fit_source(&Auto, source).unwrap();
    let count = model.n_components();
    let copy = Mat::from_fn(rows, columns, |i, j| source.get(i, j));
    let all = pca.components(rows.min(columns)).fit_with(&Svd, &copy).unwrap();
    let tolerance = Tolerance::new(None, source.precision());
    let values = all.explained_variance();
    // Column j holds axis j in the basis of the true axes, in which the covariance is diagonal.
    let overlaps = all.components().unwrap() * model.components().unwrap().transpose();
    for (j, &value) in model.explained_variance().iter().enumerate() {
        assert!((value - values[j]).abs() <= tolerance.value_bound(values[j], values[0]), "{j}");
        let residual = Mat::from_fn(values.len(), 1, |i, _| (values[i] - value) * overlaps[(i, j)]);
        assert!(residual.norm_l2() <= tolerance.residual_bound(value, values[0]), "{j}");
    }
    let noise = values[count..].iter().sum::<f64>() / (values.len() - count) as f64;
    assert!((model.noise_variance() - noise).abs() <= tolerance.value_bound(noise, values[0]));
    assert_near(&model, model.mean(), all.mean());
    assert_orthonormal(&model);
    assert_eq!(model.run().shortfall, None);
    model
}

/// Whole numbers from `lowest` to `highest`, with some structure.
fn whole_numbers(shape: (usize, usize), lowest: f64, highest: f64) -> Mat<f64> {
    let smooth = planted(shape, 4, 0.5);
    let place = |i, j| lowest.midpoint(highest) + (highest - lowest) * smooth[(i, j)] / 4.0;
    Mat::from_fn(shape.0, shape.1, |i, j| place(i, j).round().clamp(lowest, highest))
}

#[test]
fn bytes_are_multiplied_exactly_in_whatever_type_they_come() {
    for shape in [(700, 61), (61, 700)] {
        for (lowest, highest) in [(0.0, 255.0), (-128.0, 127.0), (0.0, 2.0), (254.0, 255.0)] {
            let mut data = whole_numbers(shape, lowest, highest);
            data.col_mut(3).fill(highest);
            let singles = narrow(&data);
            let shorts = Mat::from_fn(shape.0, shape.1, |i, j| data[(i, j)] as i16);
            let pca = Pca::new().components(6);
            for source in [data.as_source(), singles.as_source(), shorts.as_source()] {
                assert!(was(&checked_fit(pca, source), EXACT));
                assert!(was(&checked_fit(pca.center(false), source), EXACT));
                let standardized = checked_fit(pca.standardize(true), source);
                assert_eq!(was(&standardized, EXACT), shape.0 > shape.1);
            }
        }
    }
}

#[test]
fn one_entry_that_is_no_byte_sends_the_fit_back_to_floats() {
    for stray in [0.5, 256.0, -1.0] {
        let mut data = whole_numbers((700, 61), 0.0, 255.0);
        data[(699, 60)] = stray;
        assert!(!was(&checked_fit(Pca::new().components(6), data.as_source()), EXACT));
    }
    let mut data = whole_numbers((700, 61), 0.0, 255.0);
    data[(699, 60)] = f64::INFINITY;
    assert!(Pca::new().fit(&data).unwrap_err().to_string().contains("700"));
}

const ROWS: usize = 4000;
const COLUMNS: usize = 480;

/// Rows along random axes, with a standard deviation of j^−`exponent` along the j-th.
fn decaying(exponent: f64) -> Mat<f64> {
    let mut random = Random::new(7);
    let axes = random.orthonormal(COLUMNS, COLUMNS);
    let scaled =
        Mat::from_fn(COLUMNS, COLUMNS, |j, i| axes[(i, j)] * (1.0 + j as f64).powf(-exponent));
    random.matrix(ROWS, COLUMNS) * scaled
}

#[test]
fn rounded_products_serve_f32_as_they_stand_and_f64_after_one_more_pass() {
    let tall = decaying(0.5);
    let singles = narrow(&tall);
    let wide = tall.transpose().to_owned();
    for standardize in [false, true] {
        // The means take a pass of their own if the data is standardised or wide, as do wide data's axes.
        let passes = 1 + usize::from(standardize);
        let cases =
            [(singles.as_source(), passes), (tall.as_source(), passes + 1), (wide.as_source(), 4)];
        for (source, passes) in cases {
            let model = checked_fit(as_if_large(3).standardize(standardize), source);
            assert!(was(&model, ROUNDED) && model.run().passes == passes, "{:?}", model.run());
        }
    }
}

#[test]
fn data_that_defeats_rounding_is_refined_or_done_again() {
    let smooth = decaying(0.5);
    let entries: [&dyn Fn(usize, usize) -> f64; 4] = [
        &|i, j| 0.3 * smooth[(i, j)].signum(),
        &|i, j| smooth[(i, j % 5)],
        &|i, j| smooth[(i, j)] * if i == 1000 { 1e4 } else { 1.0 },
        &|i, j| if i % 256 == 0 { 1e3 * h(256, i) } else { smooth[(i, j)] },
    ];
    let mut declined = 0;
    for entry in entries {
        let data = Mat::from_fn(ROWS, COLUMNS, entry);
        for source in [data.as_source(), narrow(&data).as_source()] {
            let model = checked_fit(as_if_large(3), source);
            assert!(was(&model, ROUNDED) || was(&model, DECLINED), "{:?}", model.run());
            declined += usize::from(was(&model, DECLINED));
        }
    }
    assert!(declined > 0);
}

#[test]
fn the_units_of_the_columns_hide_no_error_from_the_probes() {
    let smooth = decaying(0.5);
    for unit in [1e-100, 1e-30, 1e-12, 1e12, 1e100] {
        // The rows that give the rough scales see nothing but zeros in most of these columns.
        for is_seen in [|_, _| true, |i, j| j < 2 || i % 2 == 0, |i, _| i % 2 == 0]
            as [fn(usize, usize) -> bool; 3]
        {
            let entry = |i, j| if is_seen(i, j) { unit * smooth[(i, j)] } else { 0.0 };
            let model = checked_fit(as_if_large(3), Mat::from_fn(ROWS, COLUMNS, entry).as_source());
            assert!(was(&model, ROUNDED), "{unit}");
        }
    }
}

#[test]
fn rounding_is_not_tried_where_a_few_rows_show_that_it_would_fail() {
    let smooth = decaying(0.5);
    let steep = decaying(6.0);
    let entries: [&dyn Fn(usize, usize) -> f64; 3] =
        [&|i, j| steep[(i, j)], &|i, j| smooth[(i, j)] + 100.0 * smooth[(i, 0)], &|i, j| {
            smooth[(i, j)] * if j == 0 { 1e3 } else { 1.0 }
        }];
    for entry in entries {
        let model = checked_fit(as_if_large(3), Mat::from_fn(ROWS, COLUMNS, entry).as_source());
        assert!(!was(&model, ROUNDED) && !was(&model, DECLINED), "{:?}", model.run());
    }
}

#[test]
fn counts_with_one_large_entry_are_rounded_instead() {
    let smooth = decaying(0.5);
    let mut counts = Mat::from_fn(ROWS, COLUMNS, |i, j| (100.0 * smooth[(i, j)]).round() as f32);
    counts[(ROWS - 1, 5)] = 300.0;
    let model = checked_fit(as_if_large(3), counts.as_source());
    assert!(was(&model, ROUNDED) && model.run().notes.is_empty(), "{:?}", model.run());
    assert_eq!(model.run().passes, 2);
}
