//! Data in small types gives the answers of its copy in floats.

use pcalab::backends::{Auto, Ppca};
use pcalab::{Element, Impute, Samples, Source, Summary, TwoBits, column_major, row_major};

use super::*;

const SHAPE: (usize, usize) = (120, 24);

/// Whole numbers from 0 to `most`, row after row, whose leading variances are well apart.
fn levels(most: f64) -> Vec<f64> {
    let signal = planted(SHAPE, 2, 0.3);
    let level = |entry: f64| (most * (0.5 + entry / 6.0)).round().clamp(0.0, most);
    entries(signal.as_ref()).into_iter().map(level).collect()
}

fn copy_of(rows: Source<'_>) -> Mat<f64> {
    Mat::from_fn(rows.shape().0, rows.shape().1, |i, j| rows.get(i, j))
}

/// Both models meet the tolerance of `f64`, so their scores differ by no more than twice that.
fn assert_alike(fit: impl Fn(Source<'_>) -> Model, rows: Source<'_>) {
    let copy = copy_of(rows);
    let copy = copy.as_source();
    let (model, expected) = (fit(rows), fit(copy));
    assert_eq!(model.run().precision, expected.run().precision);
    let scores: Mat<f64> = model.transform_source(rows).unwrap();
    let expected_scores: Mat<f64> = expected.transform_source(copy).unwrap();
    let bound = 2.0 * slack(Precision::F64) * expected_scores.norm_l2();
    assert!((scores - expected_scores).norm_l2() <= bound, "{}", model.run().backend);
}

fn check_element<T: Element<Float = f64> + Copy>(most: f64, entry: fn(f64) -> T) {
    let (rows, columns) = SHAPE;
    let by_rows: Vec<T> = levels(most).into_iter().map(entry).collect();
    let by_columns: Vec<T> =
        (0..rows * columns).map(|at| by_rows[at % rows * columns + at / rows]).collect();
    let by_rows = row_major(&by_rows, rows, columns).unwrap();
    let by_columns = column_major(&by_columns, rows, columns).unwrap();
    let pca = Pca::new().components(2);
    for matrix in [by_rows, by_columns, by_rows.reverse_cols(), by_rows.transpose()] {
        assert_alike(|rows| pca.fit_source(&Auto, rows).unwrap(), matrix.into());
    }
    let (model, scores): (Model, Mat<f64>) = pca.fit_transform(&Auto, &by_rows).unwrap();
    assert_eq!(scores, model.transform(&copy_of(by_rows.into())).unwrap());
}

#[test]
fn each_type_gives_the_model_of_its_copy() {
    check_element(1.0, |level| level > 0.0);
    check_element(255.0, |level| level as u8);
    check_element(255.0, |level| (level - 128.0) as i8);
    check_element(65535.0, |level| level as u16);
    check_element(65535.0, |level| (level - 32768.0) as i16);
    check_element(1e9, |level| level as i32);
    check_element(1e15, |level| level as i64);
}

#[test]
fn every_backend_and_kind_of_input_takes_bytes() {
    let bytes: Vec<u8> = levels(255.0).into_iter().map(|level| level as u8).collect();
    let bytes = Source::from(row_major(&bytes, SHAPE.0, SHAPE.1).unwrap());
    let pca = Pca::new().components(2);
    for backend in registry() {
        assert_alike(|rows| pca.fit_source(&*backend, rows).unwrap(), bytes);
    }
    let weights: Vec<f64> = (0..SHAPE.0).map(|row| (row % 4) as f64).collect();
    assert_alike(|rows| pca.fit_input(&Auto, Samples::weighted(rows, &weights)).unwrap(), bytes);
    let summarised = |rows: Source<'_>| {
        let mut summary = Summary::new(SHAPE.1);
        summary.add_source(rows.rows(0..50)).unwrap();
        summary.add_source(rows.rows(50..SHAPE.0)).unwrap();
        pca.fit_summary(&Auto, &summary).unwrap()
    };
    assert_alike(summarised, bytes);
}

#[cfg(feature = "ndarray")]
#[test]
fn an_ndarray_of_bytes_is_fitted_as_it_is() {
    let levels = ndarray::Array2::from_shape_vec(SHAPE, levels(255.0)).unwrap();
    let bytes = levels.mapv(|level| level as u8);
    let every_other = bytes.slice(ndarray::s![..;2, ..;-2]);
    assert_alike(|rows| Pca::new().fit_source(&Auto, rows).unwrap(), every_other.as_source());
}

#[test]
fn two_bit_genotypes_have_their_missing_calls_filled_or_named() {
    const MISSING: usize = 3;
    let (rows, columns) = SHAPE;
    let mut bytes = vec![0; rows / 4 * columns];
    for (at, level) in levels(2.0).into_iter().enumerate() {
        let (row, column) = (at / columns, at % columns);
        let code = if at % 31 == 20 { MISSING } else { level as usize };
        bytes[(column * rows + row) / 4] |= (code << (row % 4 * 2)) as u8;
    }
    let genotypes = TwoBits::column_major(&bytes, SHAPE, [0.0, 1.0, 2.0, f64::NAN]).unwrap();
    let genotypes = Source::decoded(&genotypes);
    let pca = Pca::new().components(2);
    assert_alike(|rows| pca.impute(Impute::Mean).fit_source(&Auto, rows).unwrap(), genotypes);
    assert_alike(|rows| pca.fit_source(&Ppca::default(), rows).unwrap(), genotypes);
    let refusal = pca.fit_source(&pcalab::backends::Svd, genotypes).unwrap_err();
    assert!(matches!(refusal, Error::NotFinite { row: 0, column: 20, .. }), "{refusal}");
}
