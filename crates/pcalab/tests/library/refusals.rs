//! Bad input is a typed error that names its place.

use pcalab::backends::{Svd, by_name, configure};

use super::*;

fn errors(pca: Pca, data: &Mat<f64>) -> Vec<Error> {
    registry()
        .iter()
        .filter(|backend| !backend.abilities().missing_values)
        .map(|backend| pca.fit_with(&**backend, data).unwrap_err())
        .collect()
}

#[test]
fn too_few_rows() {
    for error in [0, 1].into_iter().flat_map(|rows| errors(Pca::new(), &b(rows, [0.0; 3]))) {
        assert!(matches!(error, Error::TooLittleData { .. }), "{error}");
    }
}

#[test]
fn entries_that_are_not_numbers() {
    for (rows, columns) in [(8, 3), (5000, 3), (8, 300)] {
        for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            let mut data = Mat::from_fn(rows, columns, |i, j| h(j + 1, i));
            let model = Pca::new().fit(&data).unwrap();
            data[(5, 2)] = bad;
            for error in errors(Pca::new(), &data).into_iter().chain(model.transform(&data).err()) {
                assert!(matches!(error, Error::NotFinite { row: 5, column: 2, .. }), "{error}");
            }
            assert!(model.transform(&data).is_err());
        }
    }
}

#[test]
fn variances_that_f64_cannot_hold() {
    for error in [1e200, 1e-200]
        .into_iter()
        .flat_map(|factor| errors(Pca::new(), &(b(8, [0.0; 3]) * factor)))
    {
        assert!(matches!(error, Error::OutOfRange { column: 0, .. }), "{error}");
    }
}

#[test]
fn a_later_variance_that_underflows() {
    let data = Mat::from_fn(8, 2, |i, j| [1e-150, 1e-160][j] * h(j + 1, i));
    assert!(matches!(Pca::new().fit(&data), Err(Error::Underflow { component: 1 })));
}

#[test]
fn options_out_of_range() {
    let pca = Pca::new();
    for pca in [
        pca.components(0),
        pca.components(4),
        pca.variance(95.0),
        pca.variance(f64::NAN),
        pca.tolerance(0.0),
    ] {
        assert!(matches!(pca.fit(&b(8, [0.0; 3])), Err(Error::Invalid { .. })), "{pca:?}");
    }
    assert!(matches!(pca.memory(10).fit_with(&Svd, &b(8, [0.0; 3])), Err(Error::Memory { .. })));
    assert!(pca.fit(&b(8, [0.0; 3])).unwrap().transform(&[[1.0, 2.0]]).is_err());
}

#[test]
fn names_that_do_not_exist() {
    assert!(matches!(by_name("qr"), Err(Error::UnknownBackend { .. })));
    assert!(matches!(
        configure(&mut registry(), "svd.iterations=3"),
        Err(Error::UnknownSetting { .. })
    ));
    assert!(matches!(configure(&mut registry(), "iterations=-1"), Err(Error::Invalid { .. })));
}
