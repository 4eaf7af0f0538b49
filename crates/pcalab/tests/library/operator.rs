//! Data that is known only by its products.

use std::sync::atomic::{AtomicUsize, Ordering};

use pcalab::backends::{Auto, ExactKernel, Krylov, Randomized, Svd};
use pcalab::{Input, NoteKind, Operator};

use super::summary::assert_same;
use super::*;

/// A matrix that counts the vectors that it multiplies, and whose transposed product may be another's.
struct Products {
    matrix: Mat<f64>,
    backward: Mat<f64>,
    vectors: AtomicUsize,
}

impl Products {
    fn of(matrix: &Mat<f64>) -> Self {
        Self { matrix: matrix.clone(), backward: matrix.transpose().to_owned(), vectors: 0.into() }
    }
}

impl Operator for Products {
    fn shape(&self) -> (usize, usize) {
        self.matrix.shape()
    }

    fn times(&self, vectors: MatRef<'_, f64>) -> pcalab::Result<Mat<f64>> {
        self.vectors.fetch_add(vectors.ncols(), Ordering::Relaxed);
        Ok(&self.matrix * vectors)
    }

    fn transposed_times(&self, vectors: MatRef<'_, f64>) -> pcalab::Result<Mat<f64>> {
        self.vectors.fetch_add(vectors.ncols(), Ordering::Relaxed);
        Ok(&self.backward * vectors)
    }
}

#[test]
fn an_operator_gives_the_model_of_its_matrix() {
    for shape in [(200, 40), (40, 200)] {
        let mut data = planted(shape, 3, 0.01) + Mat::full(shape.0, shape.1, 5.0);
        data.col_mut(1).fill(0.1);
        let operator = Products::of(&data);
        let plain = Pca::new().components(3);
        for pca in [plain, plain.standardize(true), plain.center(false), Pca::new().variance(0.9)] {
            let expected = pca.fit_with(&Svd, &data).unwrap();
            for backend in [&Auto as &dyn Backend, &Krylov::default(), &Randomized::default()] {
                let model = pca.fit_input(backend, Input::Operator(&operator)).unwrap();
                assert_same(&model, &expected);
                assert_eq!(model.constant_columns(), expected.constant_columns());
                assert_eq!(model.run().shortfall, None);
            }
        }
        assert!(matches!(
            plain.fit_input(&Svd, Input::Operator(&operator)),
            Err(Error::Unsuited { .. })
        ));
    }
}

#[test]
fn an_operator_has_the_scores_of_its_matrix() {
    let data = planted((60, 8), 3, 0.01) + Mat::full(60, 8, 5.0);
    let model = Pca::new().components(3).standardize(true).whiten(true).fit(&data).unwrap();
    let scores = model.transform_operator(&Products::of(&data)).unwrap();
    let expected = model.transform(&data).unwrap();
    assert_near(&model, &entries(scores.as_ref()), &entries(expected.as_ref()));

    let too_wide = model.transform_operator(&Products::of(&Mat::zeros(2, 9)));
    assert!(matches!(too_wide, Err(Error::Invalid { .. })));
    let kernel = Pca::new().components(2).fit_with(&ExactKernel::default(), &data).unwrap();
    let refused = kernel.transform_operator(&Products::of(&data));
    assert!(matches!(refused, Err(Error::OtherModel { .. })));
}

#[test]
fn a_large_operator_is_not_read_whole_and_so_has_no_total() {
    let data = planted((1100, 1050), 2, 0.01) + Mat::full(1100, 1050, 3.0);
    let operator = Products::of(&data);
    let pca = Pca::new().components(2);
    let model = pca.fit_input(&Auto, Input::Operator(&operator)).unwrap();
    assert!(operator.vectors.load(Ordering::Relaxed) < 200);
    assert_eq!(model.run().backend, "krylov");
    let expected = pca.fit(&data).unwrap();
    assert_near(&model, model.explained_variance(), expected.explained_variance());
    let [scores, wanted] =
        [&model, &expected].map(|model| entries(model.transform(&data).unwrap().as_ref()));
    assert_near(&model, &scores, &wanted);

    let saved = serde_json::to_string(&model).unwrap();
    for model in [&model, &serde_json::from_str(&saved).unwrap()] {
        assert!(model.total_variance().is_nan() && model.noise_variance().is_nan());
        assert!(model.explained_variance_ratio().is_empty() && model.deviations().is_empty());
        assert!(matches!(model.log_likelihood(&data), Err(Error::OtherModel { .. })));
        assert!(!model.can_have_limits());
    }
}

#[test]
fn means_that_swamp_the_products_are_a_shortfall() {
    let data = planted((100, 30), 3, 0.1) + Mat::full(100, 30, 1e11);
    let model =
        Pca::new().components(3).fit_input(&Auto, Input::Operator(&Products::of(&data))).unwrap();
    assert_eq!(
        model.run().shortfall.as_ref().map(|note| note.kind),
        Some(NoteKind::LostToRounding)
    );
}

#[test]
fn products_that_are_not_those_of_one_finite_matrix_are_refused() {
    let data = planted((50, 20), 3, 0.1);
    let mut with_nan = data.clone();
    with_nan[(3, 4)] = f64::NAN;
    let faulty = [
        Products::of(&with_nan),
        Products { backward: data.transpose() * 1.001, ..Products::of(&data) },
        Products { backward: Mat::zeros(19, 50), ..Products::of(&data) },
    ];
    for operator in &faulty {
        assert!(matches!(
            Pca::new().fit_input(&Auto, Input::Operator(operator)),
            Err(Error::Invalid { .. })
        ));
    }
}
