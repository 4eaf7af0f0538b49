//! Sparse data gives the answers of dense data.

use pcalab::{Access, Source, Sparse, SparseError};
use pcalab_linalg::random::Random;

use super::summary::assert_same;
use super::*;

pub fn sparse(data: &Mat<f64>) -> Sparse {
    let cells =
        (0..data.nrows()).flat_map(|i| (0..data.ncols()).map(move |j| (i, j, data[(i, j)])));
    Sparse::from_entries(data.shape(), cells.filter(|cell| cell.2 != 0.0), Precision::F64).unwrap()
}

fn streaming() -> impl Iterator<Item = Box<dyn Backend>> {
    classical().filter(|backend| backend.describe().access != Access::Dense)
}

#[test]
fn b_is_centred_whether_it_has_zeros_or_lies_far_away() {
    for (shift, backend) in [[3.0, 2.0, 1.0], [2f64.powi(30); 3]]
        .into_iter()
        .flat_map(|shift| streaming().map(move |backend| (shift, backend)))
    {
        let matrix = sparse(&b(8, shift));
        let model = Pca::new().fit_source(&*backend, Source::Sparse(matrix.view())).unwrap();
        assert_is_b(&model);
        let scores: Mat<f64> = model.transform_source(Source::Sparse(matrix.view())).unwrap();
        assert_near(&model, &entries(scores.as_ref()), &entries(b(8, [0.0; 3]).as_ref()));
    }
}

#[test]
fn every_backend_agrees_with_the_dense_answer() {
    let mut random = Random::new(0);
    for (rows, columns, standardize) in
        [(1500, 12, false), (1500, 12, true), (12, 700, false), (12, 700, true)]
    {
        // An empty column, a full one far from the origin, one nearly full, and the rest mostly zeros.
        let data = Mat::from_fn(rows, columns, |i, j| match j {
            0 => 0.0,
            1 => 1e8 + random.sample(),
            2 => f64::from(i > 1) * (5.0 + random.sample()),
            _ => {
                f64::from(random.uniform() < 0.2) * (1.0 + random.sample()) * j as f64
                    / columns as f64
            }
        });
        let (matrix, pca) = (sparse(&data), Pca::new().components(4).standardize(standardize));
        let (source, expected) = (Source::Sparse(matrix.view()), pca.fit(&data).unwrap());
        streaming().for_each(|backend| {
            assert_same(&pca.fit_source(&*backend, source).unwrap(), &expected)
        });
        let scores: Mat<f64> = expected.transform_source(source.rows(3..11)).unwrap();
        assert_near(
            &expected,
            &entries(scores.as_ref()),
            &entries(expected.transform(&data.subrows(3, 8)).unwrap().as_ref()),
        );
    }
}

#[test]
fn a_matrix_too_large_to_be_dense_is_fitted_or_refused() {
    let side = 60_000;
    let entries = (0..side).map(|i| (i, i, if i < 2 { 100.0 / (i + 1) as f64 } else { 1.0 }));
    let matrix = Sparse::from_entries((side, side), entries, Precision::F64).unwrap();
    let (source, pca) = (Source::Sparse(matrix.view()), Pca::new().components(1).memory(1 << 30));
    let model = pca.fit_source(&pcalab::backends::Auto, source).unwrap();
    assert!(model.components().unwrap()[(0, 0)] > 0.999);
    for backend in
        registry().into_iter().filter(|backend| backend.describe().access == Access::Dense)
    {
        assert!(matches!(pca.fit_source(&*backend, source), Err(Error::Unsuited { .. })));
    }
}

#[test]
fn compressed_forms_may_be_unsorted_and_repeat_but_not_be_broken() {
    let build = |by_rows, pointers: &[i32], indices: &[i32]| {
        Sparse::from_compressed((2, 2), by_rows, (pointers, indices, &[1.0f32, 2.0, 4.0][..]))
    };
    let cells = |matrix: Sparse| {
        [(0, 0), (0, 1), (1, 0)].map(|(i, j)| Source::Sparse(matrix.view()).get(i, j))
    };
    assert_eq!(cells(build(true, &[0, 3, 3], &[1, 0, 1]).unwrap()), [2.0, 5.0, 0.0]);
    assert_eq!(cells(build(false, &[0, 3, 3], &[1, 0, 1]).unwrap()), [2.0, 0.0, 5.0]);
    assert!(matches!(build(true, &[0, 4, 3], &[1, 0, 1]), Err(SparseError::Pointers)));
    assert!(matches!(build(true, &[0, 3, 3], &[1, -1, 1]), Err(SparseError::Outside { .. })));
}
