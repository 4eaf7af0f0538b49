//! Every kind of matrix and memory order gives the same model.

use pcalab::{column_major, row_major};

use super::*;

const SHIFT: [f64; 3] = [10.0, 20.0, 30.0];

fn assert_gives_b(data: &(impl AsMatrix + ?Sized)) {
    for model in models(Pca::new(), data) {
        assert_is_b(&model);
        assert_eq!(model.mean(), SHIFT);
    }
}

#[test]
fn slices_and_faer_views() {
    let data = b(8, SHIFT);
    let (by_row, by_column) = (entries(data.as_ref()), entries(data.transpose()));
    assert_gives_b(&row_major(&by_row, 8, 3).unwrap());
    assert_gives_b(&column_major(&by_column, 8, 3).unwrap());
    assert_gives_b(by_row.as_chunks::<3>().0);
    assert_gives_b(&data.reverse_rows());
    assert_gives_b(&data.reverse_cols().to_owned().reverse_cols());
    assert_eq!(row_major(&by_row, 8, 3).unwrap().as_ptr(), by_row.as_ptr());
    assert!(row_major(&by_row, 8, 4).is_err());
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_arrays_in_any_order() {
    use ndarray::{Array2, ShapeBuilder, s};
    let data = b(8, SHIFT);
    let spaced = Array2::from_shape_fn((16, 9), |(i, j)| {
        if i % 2 == 1 && j % 3 == 0 { data[(i / 2, j / 3)] } else { f64::NAN }
    });
    let strided = spaced.slice(s![..;-2, ..;3]);
    assert_gives_b(&strided);
    assert_gives_b(&Array2::from_shape_fn((8, 3), |index| data[index] as f32));
    assert_gives_b(&Array2::from_shape_fn((8, 3).f(), |index| data[index]));
    assert_eq!(strided.as_matrix().as_ptr(), strided.as_ptr());
}

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_matrices_and_views() {
    let data = b(8, SHIFT);
    let doubled = nalgebra::DMatrix::from_fn(16, 3, |i, j| data[(i / 2, j)]);
    assert_gives_b(&doubled.rows_with_step(0, 8, 1));
    assert_gives_b(&nalgebra::SMatrix::<f64, 8, 3>::from_fn(|i, j| data[(i, j)]));
    assert_eq!(doubled.as_matrix().as_ptr(), doubled.as_ptr());
}

#[test]
fn bytes_give_the_model_scores_and_distances_of_their_copy() {
    use pcalab::backends::Auto;
    use pcalab::{MatRef, Precision, Source};
    let (rows, columns) = (60, 5);
    // Each column spans half the range of the one before, which keeps the variances well apart.
    let mut random = pcalab_linalg::random::Random::new(0);
    let pixels: Vec<u8> =
        (0..rows * columns).map(|at| (256.0 * random.uniform()) as u8 >> (at % columns)).collect();
    let bytes = MatRef::from_row_major_slice(&pixels, rows, columns);
    let copy = Mat::from_fn(rows, columns, |i, j| f64::from(bytes[(i, j)]));
    let results = |source: Source<'_>| {
        let model = Pca::new().components(2).fit_source(&Auto, source).unwrap();
        let scores: Mat<f64> = model.transform_source(source).unwrap();
        let distances = model.distances_source(source).unwrap();
        let residuals = Mat::from_fn(rows, 1, |i, _| distances[i].orthogonal);
        (model.run().precision, scores, residuals)
    };
    let (precision, scores, residuals) = results(Source::decoded(&bytes));
    let (_, expected_scores, expected_residuals) = results(Source::F64(copy.as_ref()));
    assert_eq!(precision, Precision::F32);
    // Bytes count as single precision, and a sum over the rows errs by at most rows·ε.
    let bound = rows as f64 * precision.epsilon() * expected_scores.norm_l2();
    assert!((scores - expected_scores).norm_l2() <= bound);
    assert!((residuals - expected_residuals).norm_l2() <= bound);
}
