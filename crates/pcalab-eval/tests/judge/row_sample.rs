//! The sample of rows that limits and diagnoses rest on.

use pcalab::{Mat, MatRef, Precision, Source, Sparse};
use pcalab_eval::RowSample;

#[test]
fn very_wide_rows_are_borrowed_and_not_copied() {
    let cells = vec![0.0; 40 * 200_000];
    let rows = MatRef::from_row_major_slice(&cells, 40, 200_000);
    let sample = RowSample::of(Source::F64(rows));
    let Source::F64(kept) = sample.rows() else { panic!("the rows are dense") };
    assert_eq!((kept.as_ptr(), kept.shape()), (rows.as_ptr(), rows.shape()));
}

#[test]
fn sparse_rows_stay_sparse_and_so_more_are_kept() {
    let entries = (0..30_000).map(|i| (i, 7 * i, i as f64));
    let matrix = Sparse::from_entries((30_000, 300_000), entries, Precision::F64).unwrap();
    let sample = RowSample::of(Source::Sparse(matrix.view()));
    let rows = sample.rows();
    assert!(rows.density().is_some() && rows.shape() == (10_000, 300_000));
    for (place, &i) in sample.numbers().iter().enumerate() {
        assert_eq!(rows.get(place, 7 * i), i as f64);
    }
}

#[test]
fn rows_with_no_values_are_left_out() {
    let rows = Mat::from_fn(5, 2, |i, j| if i == 1 || (i, j) == (3, 0) { f64::NAN } else { 1.0 });
    let sample = RowSample::of(Source::F64(rows.as_ref()));
    assert_eq!(sample.numbers(), [0, 2, 3, 4]);
    assert_eq!(sample.name(1).to_string(), "3");
}
