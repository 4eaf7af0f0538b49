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
