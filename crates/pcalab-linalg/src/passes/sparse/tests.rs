//! The sparse passes against the dense computation, for each way of storing the entries.

use faer::{Mat, MatRef};

use crate::column_transform::ColumnTransform;
use crate::kernels::gather::RUN;
use crate::passes::Shifted;
use crate::passes::tests::{check_source, uneven_roots};
use crate::precision::Precision;
use crate::random::Random;
use crate::source::{Real, Source};
use crate::sparse::{Compressed, Sparse, SparseIndex};

fn sparse_copy(dense: MatRef<'_, f64>) -> Sparse {
    let places = (0..dense.nrows()).flat_map(|i| (0..dense.ncols()).map(move |j| (i, j)));
    let entries = places.map(|(i, j)| (i, j, dense[(i, j)])).filter(|entry| entry.2 != 0.0);
    Sparse::from_entries(dense.shape(), entries, Precision::F64).unwrap()
}

/// The pointers, indices and values of the rows of `dense`, whose indices fall unless they `ascend`.
fn arrays<I: TryFrom<usize>, T: Real>(
    dense: MatRef<'_, f64>,
    ascend: bool,
) -> (Vec<I>, Vec<I>, Vec<T>) {
    let index = |place: usize| I::try_from(place).ok().unwrap();
    let (mut pointers, mut indices, mut values) = (vec![index(0)], Vec::new(), Vec::new());
    for row in dense.row_iter() {
        let places = (0..row.ncols()).map(|j| if ascend { j } else { row.ncols() - 1 - j });
        for j in places.filter(|&j| row[j] != 0.0) {
            indices.push(index(j));
            values.push(T::from_f64(row[j]));
        }
        pointers.push(index(values.len()));
    }
    (pointers, indices, values)
}

/// Checks the passes over `dense` as compressed rows and columns, sorted and not, whole and in part.
fn check_storage<I: SparseIndex + TryFrom<usize>, T: Real>(
    dense: MatRef<'_, f64>,
    roots: Option<&[f64]>,
    working: Precision,
) {
    let (rows, columns) = dense.shape();
    let transform = |left: usize| ColumnTransform {
        shift: (left..columns).map(|j| 0.25 * (j % 4) as f64).collect(),
        scale: (left..columns).map(|j| 0.5 + (j % 5) as f64).collect(),
        offset: (left..columns).map(|j| 0.125 * (j % 2) as f64).collect(),
    };
    for (by_rows, ascend) in [(true, true), (true, false), (false, true), (false, false)] {
        let lines = if by_rows { dense } else { dense.transpose() };
        let (pointers, indices, values) = arrays::<I, T>(lines, ascend);
        let matrix = Compressed::borrow((rows, columns), by_rows, (&pointers, &indices, &values));
        let matrix = matrix.unwrap();
        let source = Source::Sparse(matrix.view());
        assert_eq!(Mat::from_fn(rows, columns, |i, j| source.get(i, j)), dense);
        check_source(source, &transform(0), roots, working);
        let (top, left) = (rows / 3, columns / 4);
        let block = source.rows(top..rows).columns(left..columns);
        check_source(block, &transform(left), roots.map(|roots| &roots[top..]), working);
    }
}

#[test]
fn sparse_passes_match_plain_loops() {
    let mut random = Random::new(0);
    for (threads, rows, columns) in [(1, 1, 1), (3, 9, 4), (1, 40, 23), (3, 150, 7), (3, 7, 60)] {
        // Every third column is over half full, and every third is empty.
        let dense = Mat::from_fn(rows, columns, |_, j| {
            let is_stored = random.uniform() < [0.2, 0.8, 0.0][j % 3];
            Precision::F32.round(f64::from(is_stored) * (0.5 + random.uniform()))
        });
        let mut roots = uneven_roots(rows);
        // Rows of no weight hold entries that overflow when they are scaled.
        let with_huge_rows = |huge: f64| {
            Mat::from_fn(rows, columns, |i, j| match dense[(i, j)] {
                entry if entry != 0.0 && roots[i] == 0.0 => huge,
                entry => entry,
            })
        };
        let (huge_f32, huge_f64) = (with_huge_rows(f32::MAX.into()), with_huge_rows(f64::MAX));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            check_storage::<i32, f64>(dense.as_ref(), None, Precision::F64);
            check_storage::<i64, f32>(dense.as_ref(), None, Precision::F32);
            check_storage::<u32, f32>(huge_f32.as_ref(), Some(&roots), Precision::F32);
            check_storage::<usize, f64>(huge_f64.as_ref(), Some(&roots), Precision::F64);
            // Every column that the last row stores now holds over half of the weight.
            roots[rows - 1] = 20.0;
            check_storage::<i32, f32>(dense.as_ref(), Some(&roots), Precision::F64);
        });
    }
}

#[test]
fn full_columns_in_strips_and_light_ones_in_pairs_give_one_gram_matrix() {
    let mut random = Random::new(0);
    // The full columns take two strips, and lie among the light ones.
    let (rows, columns) = (70, 200);
    let dense = Mat::from_fn(rows, columns, |_, j| {
        let is_stored = random.uniform() < [0.3, 0.015][j % 2];
        f64::from(is_stored) * (0.5 + random.uniform())
    });
    let sparse = sparse_copy(dense.as_ref());
    let transform = ColumnTransform::new(vec![0.125; columns], vec![2.0; columns]);
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let source = Source::Sparse(sparse.view());
        pool.install(|| {
            check_source(source, &transform, Some(&uneven_roots(rows)), Precision::F64)
        });
    }
}

#[test]
fn wide_rows_with_shifted_columns_reach_the_strips_in_order() {
    let mut random = Random::new(0);
    // Two columns are full, and so are shifted. The first rows take a strip, and the many light ones
    // make a band longer than a tile.
    let (rows, columns) = (170, 200);
    let dense = Mat::from_fn(rows, columns, |i, j| {
        let is_stored = j % 100 == 45 || random.uniform() < if i < 64 { 0.05 } else { 0.005 };
        f64::from(is_stored) * (0.5 + random.uniform())
    });
    let transform = ColumnTransform::new(vec![0.125; columns], vec![2.0; columns]);
    let sparse = sparse_copy(dense.as_ref());
    check_source(Source::Sparse(sparse.view()), &transform, None, Precision::F64);
}

#[test]
fn a_sparse_column_with_nearly_all_the_weight_loses_nothing() {
    // Columns 0 and 2 mark a group of a quarter of the rows. The other rows have next to no weight.
    let rows = 40;
    let in_group = |i: usize| i % 4 == 1;
    let data = Mat::from_fn(rows, 3, |i, j| match j {
        1 => f64::from(i == 2),
        _ => [1.0, 0.0, 0.3][j] * f64::from(in_group(i)),
    });
    let sparse = sparse_copy(data.as_ref());
    let source = Source::Sparse(sparse.view());
    let transform = ColumnTransform::new(vec![1.0, 0.0, 0.3], vec![1.0; 3]);
    assert_eq!(Shifted::shifted_columns(source, None), [false; 3]);
    assert_eq!(Shifted::shifted_columns(f64::source(data.as_ref()), None), [true; 3]);
    for slight in [0.0, 1e-6] {
        let roots: Vec<f64> =
            (0..rows).map(|i| if in_group(i) { 1.0 + 0.1 * i as f64 } else { slight }).collect();
        assert_eq!(Shifted::shifted_columns(source, Some(&roots)), [true, false, true]);
        // The bounds are in proportion to the shifted matrix, so they are zero when it is.
        check_source(source, &transform, Some(&roots), Precision::F64);
    }
}

#[test]
fn a_long_sum_in_f32_errs_no_more_than_a_short_one() {
    // Equal terms round the same way each time, so one running sum would lose about `rows`·ε/4.
    let rows = 30_000;
    let data = Mat::from_fn(rows, 2, |i, j| f64::from(j == 0 && i < rows / 3));
    let identity = ColumnTransform::identity(2);
    let vector = Mat::full(2, 1, 0.1);
    for by_rows in [true, false] {
        let lines = if by_rows { data.as_ref() } else { data.transpose() };
        let (pointers, indices, values) = arrays::<i32, f32>(lines, true);
        let matrix =
            Compressed::borrow((rows, 2), by_rows, (&pointers, &indices, &values)).unwrap();
        let matrix = Shifted::new(Source::Sparse(matrix.view()), &identity, Precision::F32);
        let error = matrix.gram_times(vector.as_ref())[(0, 0)] / 1000.0 - 1.0;
        assert!(error.abs() <= RUN as f64 * Precision::F32.epsilon());
    }
}

#[test]
fn the_squares_outside_a_span_keep_their_digits_when_nearly_all_lie_inside() {
    // Rows of ±(3, 4, 0) lie along the axis, and one entry of 2⁻³⁰ lies outside it.
    let tiny = 2f64.powi(-30);
    let data = Mat::from_fn(50, 3, |i, j| match (i % 5, j) {
        (_, 2) => f64::from(i == 7) * tiny,
        (0, _) => 3.0 + j as f64,
        (1, _) => -3.0 - j as f64,
        _ => 0.0,
    });
    let sparse = sparse_copy(data.as_ref());
    let identity = ColumnTransform::identity(3);
    let matrix = Shifted::new(Source::Sparse(sparse.view()), &identity, Precision::F64);
    let found = matrix.squares_outside(faer::mat![[0.6], [0.8], [0.0]].as_ref());
    let bound = (4.0 * f64::EPSILON).powi(2) * data.squared_norm_l2();
    assert!((found - tiny * tiny).abs() <= bound, "{found:e}");
}
