//! Sparse data gives the answers of dense data.

use pcalab::{Access, Compressed, Samples, Source, Sparse, SparseError};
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
    let negative = build(false, &[0, 3, 3], &[1, -1, 1]).unwrap_err().to_string();
    assert!(negative.starts_with("column 1 (counting from 1) has a negative index"), "{negative}");
}

/// The pointers, indices and values of the rows of `data`, whose indices fall.
fn falling_rows(data: MatRef<'_, f32>) -> (Vec<i64>, Vec<i64>, Vec<f32>) {
    let (mut pointers, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in data.row_iter() {
        for j in (0..row.ncols()).rev().filter(|&j| row[j] != 0.0) {
            indices.push(j as i64);
            values.push(row[j]);
        }
        pointers.push(values.len() as i64);
    }
    (pointers, indices, values)
}

#[test]
fn borrowed_arrays_in_f32_give_the_dense_answer_by_rows_and_by_columns() {
    let mut random = Random::new(0);
    // The first column lies far from the origin, or near enough to be centred after each product.
    for (rows, columns, mean) in [(900, 14, 1e4), (900, 14, 2.0), (14, 600, 1e4), (14, 600, 2.0)] {
        let data = narrow(&Mat::from_fn(rows, columns, |_, j| match j {
            0 => mean + random.sample(),
            _ => f64::from(random.uniform() < 0.2) * random.uniform() * j.min(14) as f64,
        }));
        let wide = Mat::from_fn(rows, columns, |i, j| f64::from(data[(i, j)]));
        let pca = Pca::new().components(3);
        let expected = pca.fit(&wide).unwrap();
        for (by_rows, lines) in [(true, data.as_ref()), (false, data.transpose())] {
            let (pointers, indices, values) = falling_rows(lines);
            let matrix = Compressed::borrow(data.shape(), by_rows, (&pointers, &indices, &values));
            let matrix = matrix.unwrap();
            let source = Source::Sparse(matrix.view());
            for backend in streaming() {
                let model = pca.fit_source(&*backend, source).unwrap();
                assert_eq!(model.run().precision, Precision::F32);
                assert_near(&model, model.explained_variance(), expected.explained_variance());
                let scores: Mat<f32> = model.transform_source(source).unwrap();
                let dense_scores = model.transform(&wide).unwrap();
                assert_near(&model, &entries(scores.as_ref()), &entries(dense_scores.as_ref()));
            }
        }
    }
}

/// So many rows and columns that visiting every cell would take minutes, with two columns that hold
/// all the variance but for an entry of `rest` on the diagonal.
fn two_columns_and_a_diagonal(side: usize, unit: f64, rest: f64) -> Sparse {
    let entries = (0..side).map(move |i| (i, i, unit * if i < 2 { 2.0 - i as f64 } else { rest }));
    Sparse::from_entries((side, side), entries, Precision::F64).unwrap()
}

#[test]
fn neither_extreme_units_nor_slight_noise_make_a_fit_visit_every_cell() {
    let (side, rest) = (200_000, 1e-9);
    let weights: Vec<f64> = (0..side).map(|i| 1.0 + (i % 2) as f64).collect();
    let pca = Pca::new().components(2).center(false);
    for (unit, weights) in [(1.0, None), (1e100, None), (1e-100, Some(&weights[..]))] {
        let matrix = two_columns_and_a_diagonal(side, unit, rest);
        let samples = Samples { rows: Source::Sparse(matrix.view()), weights };
        let model = pca.fit_input(&pcalab::backends::Auto, pcalab::Input::Memory(samples)).unwrap();
        // The first row has the weight 1, and the later ones have their mean.
        let mean_weight = if weights.is_some() { 1.5 } else { 1.0 };
        let share = model.noise_variance() / model.explained_variance()[0];
        assert_near(&model, &[share], &[mean_weight * rest * rest / 4.0]);
    }
}

#[test]
fn borrowed_arrays_are_checked_and_their_repeats_added() {
    let build = |indices: &[i32], values: &[f32]| {
        let matrix = Compressed::borrow((2, 2), true, (&[0, 1, 3], indices, values))?;
        Ok([(0, 1), (1, 0), (1, 1)].map(|(i, j)| Source::Sparse(matrix.view()).get(i, j)))
    };
    assert_eq!(build(&[1, 1, 0], &[1.0, 2.0, 4.0]).unwrap(), [1.0, 4.0, 2.0]);
    assert_eq!(build(&[1, 1, 1], &[1.0, 2.0, 4.0]).unwrap(), [1.0, 0.0, 6.0]);
    assert!(matches!(build(&[1, 0], &[1.0, 2.0]), Err(SparseError::Pointers)));
    assert!(matches!(build(&[1, 0, 2], &[1.0; 3]), Err(SparseError::Outside { row: 1, .. })));
    let negative = build(&[1, 0, -1], &[1.0; 3]);
    assert!(matches!(negative, Err(SparseError::NegativeIndex { line: 1, by_rows: true })));
    for (indices, values) in [([1, 0, 1], [1.0, 1.0, f32::NAN]), ([1, 1, 1], [f32::MAX; 3])] {
        let outcome = build(&indices, &values);
        assert!(matches!(outcome, Err(SparseError::NotFinite { row: 1, column: 1, .. })));
    }
}

#[test]
fn a_large_mean_does_not_cancel_in_a_batch_that_seldom_stores_its_column() {
    let mut random = Random::new(0);
    for (precision, mean) in [(Precision::F32, 1e4), (Precision::F32, 1e6), (Precision::F64, 1e12)]
    {
        let data = Mat::from_fn(500, 20, |_, j| match j {
            0 => precision.round(mean + random.sample()),
            _ => precision.round(f64::from(random.uniform() < 0.2) * (3.0 + random.sample())),
        });
        let cells = (0..500).flat_map(|i| (0..20).map(move |j| (i, j)));
        let cells = cells.map(|(i, j)| (i, j, data[(i, j)])).filter(|cell| cell.2 != 0.0);
        let all = Sparse::from_entries(data.shape(), cells.clone(), precision).unwrap();
        let pca = Pca::new().components(5).standardize(true);
        let model = pca.fit_source(&pcalab::backends::Auto, Source::Sparse(all.view())).unwrap();
        let expected = model.transform(&data.subrows(0, 1)).unwrap();

        // Only the first of five rows stores the far column.
        let batch = cells.filter(|&(i, j, _)| i == 0 || (i < 5 && j > 0));
        let batch = Sparse::from_entries((5, 20), batch, precision).unwrap();
        let batch = Source::Sparse(batch.view());
        let scores: Mat<f64> = model.transform_source(batch).unwrap();
        assert_near(&model, &entries(scores.subrows(0, 1)), &entries(expected.as_ref()));
        let alone: Mat<f64> = model.transform_source(batch.rows(0..1)).unwrap();
        assert_eq!(entries(scores.subrows(0, 1)), entries(alone.as_ref()));
    }
}
