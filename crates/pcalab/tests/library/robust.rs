//! Robust backends, on data whose clean form is known.

use pcalab::backends::{Robust, RobustRows};
use pcalab::robust::Method;
use pcalab::{Source, Stored};
use pcalab_linalg::random::Random;

use super::*;

fn dense(stored: &Stored) -> Mat<f64> {
    let (rows, columns) = stored.source().shape();
    Mat::from_fn(rows, columns, |i, j| stored.source().get(i, j))
}

/// The problem of Candès, Li, Ma and Wright's Table I: L = XYᵀ with entries N(0, 1/n), and S = ±1.
fn planted(rows: usize, columns: usize, rank: usize, corrupt: f64) -> (Mat<f64>, Mat<f64>) {
    let mut random = Random::new(1);
    let low = random.matrix(rows, rank) * random.matrix(rank, columns) * (rows as f64).recip();
    let mut sparse = Mat::zeros(rows, columns);
    for cell in random.subset(rows * columns, (corrupt * (rows * columns) as f64) as usize) {
        sparse[(cell / columns, cell % columns)] = random.sample().signum();
    }
    (low, sparse)
}

/// The model, the error in L relative to what varies in it, and the cells whose verdict is wrong.
fn recover(
    backend: Robust,
    data: &Mat<f64>,
    (low, sparse): (&Mat<f64>, &Mat<f64>),
) -> (Model, f64, usize) {
    let model = Pca::new().fit_with(&backend, data).unwrap();
    assert_eq!(model.run().shortfall, None);
    let parts = model.split(data).unwrap();
    let varying = Mat::from_fn(low.nrows(), low.ncols(), |i, j| {
        low[(i, j)] - low.col(j).sum() / low.nrows() as f64
    });
    let error = (dense(&parts.low_rank) - low).norm_l2() / varying.norm_l2();
    let (found, truth) = (entries(dense(&parts.sparse).as_ref()), entries(sparse.as_ref()));
    (
        model,
        error,
        found
            .iter()
            .zip(truth)
            .filter(|(found, truth)| (**found == 0.0) != (*truth == 0.0))
            .count(),
    )
}

#[track_caller]
fn assert_exact(backend: Robust, low: &Mat<f64>, sparse: &Mat<f64>, rank: usize) {
    let (model, error, wrong_cells) = recover(backend, &(low + sparse), (low, sparse));
    assert!(error < 1e-5, "{error:e}");
    assert_eq!((model.subspace().unwrap().rank(), wrong_cells), (rank, 0));
}

#[test]
fn table_1_of_candes_and_others() {
    for (order, corrupt, scale) in
        [(500, 0.05, 1.0), (500, 0.1, 1e-6), (500, 0.1, 1e6), (1000, 0.05, 1e6), (1000, 0.1, 1.0)]
    {
        let (low, sparse) = planted(order, order, order / 20, corrupt);
        let (low, sparse) = (low * scale, sparse * scale);
        for rank in [None, Some(order / 20)] {
            assert_exact(Robust { rank, ..Robust::default() }, &low, &sparse, order / 20);
        }
    }
}

#[test]
fn pursuit_does_not_freeze_near_the_limit_of_recovery() {
    for (rank, corrupt) in [(8, 0.25), (16, 0.2), (24, 0.1), (32, 0.05)] {
        let (low, sparse) = planted(160, 160, rank, corrupt);
        assert_exact(Robust::default(), &low, &sparse, rank);
    }
}

#[test]
fn an_exact_split_beyond_that_limit_says_so() {
    let (low, sparse) = planted(80, 80, 20, 0.3);
    let model = Pca::new()
        .fit_with(&Robust { method: Some(Method::Exact), ..Robust::default() }, &(low + sparse));
    assert!(
        model
            .unwrap()
            .run()
            .shortfall
            .as_ref()
            .unwrap()
            .message
            .text
            .contains("numbers for each cell")
    );
}

#[test]
fn the_split_follows_the_units() {
    for scale in [1.0, 2f64.powi(-10), 2f64.powi(10), 1e-140, 1e140] {
        let low = Mat::from_fn(32, 32, |i, j| scale * h(1, i) * h(2, j));
        assert_exact(Robust::default(), &low, &(Mat::<f64>::identity(32, 32) * (10.0 * scale)), 1);
    }
}

#[test]
fn hard_cases_with_the_rank_found_or_given() {
    let (low, sparse) = planted(200, 160, 5, 0.05);
    let offset = Mat::from_fn(200, 160, |i, j| low[(i, j)] + 100.0);
    let mut random = Random::new(2);
    let graded = Mat::from_fn(200, 5, |_, j| random.sample() * 0.2f64.powi(j as i32))
        * random.matrix(5, 160);
    let (tall, few) = (planted(1000, 30, 2, 0.05), planted(200, 160, 5, 1e-4).1);
    let cases = [
        (&low, &sparse * 1e30, 5),
        (&offset, sparse.clone(), 5),
        (&graded, sparse.clone(), 5),
        (&tall.0, tall.1, 2),
        (&low, few, 5),
    ];
    for (low, sparse, rank) in cases {
        assert_exact(Robust::default(), low, &sparse, rank);
        assert_exact(Robust { rank: Some(rank), ..Robust::default() }, low, &sparse, rank);
    }
}

#[test]
fn noise_goes_into_neither_part() {
    let (low, sparse) = planted(200, 200, 5, 0.1);
    for level in [1e-5, 0.1] {
        let noise = Random::new(3).matrix(200, 200) * (level * low.norm_l2() / 200.0);
        for (rank, method) in [
            (None, None),
            (Some(5), None),
            (None, Some(Method::SquareRoot)),
            (Some(5), Some(Method::FixedRank)),
        ] {
            let (model, error, wrong_cells) = recover(
                Robust { rank, method, ..Robust::default() },
                &(&low + &sparse + &noise),
                (&low, &sparse),
            );
            let subspace = model.subspace().unwrap();
            assert_eq!((subspace.method, subspace.rank()), (method.unwrap_or(Method::Mixture), 5));
            // A fit with 5% of the degrees of freedom keeps at least √5% of the noise.
            assert!(
                error < 1.5 * 0.05f64.sqrt() * level && wrong_cells < 40,
                "{error:e}, {wrong_cells}"
            );
        }
    }
}

#[test]
fn missing_cells_are_filled_in() {
    let (low, mut sparse) = planted(200, 160, 5, 0.05);
    let mut data = &low + &sparse;
    for cell in Random::new(4).subset(200 * 160, 200 * 160 / 5) {
        (data[(cell / 160, cell % 160)], sparse[(cell / 160, cell % 160)]) = (f64::NAN, 0.0);
    }
    let (_, error, wrong_cells) = recover(Robust::default(), &data, (&low, &sparse));
    assert!(error < 1e-5 && wrong_cells == 0, "{error:e}, {wrong_cells}");
    data.col_mut(7).fill(f64::NAN);
    assert!(matches!(
        Pca::new().fit_with(&Robust::default(), &data),
        Err(Error::Empty { is_row: false, index: 7 })
    ));
    data[(3, 2)] = f64::INFINITY;
    assert!(matches!(
        Pca::new().fit_with(&Robust::default(), &data),
        Err(Error::NotFinite { row: 3, column: 2, .. })
    ));
}

#[test]
fn exactly_low_rank_data_is_left_alone_and_a_narrow_table_is_referred_on() {
    for (rows, columns, rank) in [(150, 4, 2), (150, 12, 6), (40, 300, 20)] {
        let (low, nothing) = planted(rows, columns, rank, 0.0);
        assert_exact(Robust::default(), &low, &nothing, rank);
    }
    let error = Pca::new().fit_with(&Robust::default(), &planted(150, 4, 4, 0.0).0).unwrap_err();
    assert!(error.to_string().contains("use `robust-rows`"), "{error}");
}

#[test]
fn corrupt_cells_in_a_new_row_do_not_move_its_scores() {
    let (low, sparse) = planted(210, 160, 5, 0.05);
    for pca in [Pca::new(), Pca::new().standardize(true).whiten(true)] {
        let model = pca.fit_with(&Robust::default(), &(&low + &sparse).subrows(0, 200)).unwrap();
        // Some of the new rows are far larger than any in training.
        let clean = Mat::from_fn(10, 160, |i, j| low[(200 + i, j)] * 3f64.powi(i as i32));
        let damaged = Mat::from_fn(10, 160, |i, j| {
            if j < 32 { [0.0, 50.0, f64::NAN][i % 3] } else { clean[(i, j)] }
        });
        let rebuilt = model.inverse_transform(&model.transform(&damaged).unwrap()).unwrap();
        assert!(
            (0..10)
                .all(|i| (rebuilt.row(i) - clean.row(i)).norm_l2() < 1e-5 * clean.row(i).norm_l2())
        );
    }
}

#[test]
fn column_means_change_nothing_in_either_precision() {
    for (rows, columns, level) in
        [(500, 20, 0.05), (300, 60, 1e-4), (40, 300, 0.05), (300, 60, 0.0)]
    {
        let (low, sparse) = planted(rows, columns, 2, 0.03);
        let noise = Random::new(3).matrix(rows, columns) * level;
        let data = low * rows as f64 + sparse * 30.0 + noise;
        let plain = Pca::new().fit_with(&Robust::default(), &data).unwrap();
        for means in [[100.0; 2], [16384.0; 2], [2024.0, 0.0]] {
            let moved = Mat::from_fn(rows, columns, |i, j| data[(i, j)] + means[j.min(1)]);
            for model in [
                Pca::new().fit_with(&Robust::default(), &moved),
                Pca::new().fit_with(&Robust::default(), &narrow(&moved)),
            ]
            .map(Result::unwrap)
            {
                assert_eq!(
                    (model.subspace().unwrap().rank(), &model.run().shortfall),
                    (2, &None),
                    "{rows} × {columns}, {means:?}"
                );
                // At 16,384, f32 rounds each cell by up to 1e-3.
                let mut pairs = model.explained_variance().iter().zip(plain.explained_variance());
                assert!(pairs.all(|(moved, plain)| (moved / plain - 1.0).abs() < 2e-3));
            }
        }
    }
}

#[test]
fn a_wild_cell_is_not_mistaken_for_one_more_component() {
    for (rows, columns) in [(200, 20), (20, 200), (200, 12), (100, 6)] {
        let (low, mut sparse) = planted(rows, columns, 2, 0.0);
        sparse[(7, 4)] = 1.0;
        match columns {
            ..20 => assert!(matches!(
                Pca::new().fit_with(&Robust::default(), &(low + sparse)),
                Err(Error::Unsuited { .. })
            )),
            _ => assert_exact(Robust::default(), &low, &sparse, 2),
        }
    }
}

/// The corrupt cells are no larger than the sound ones, but 60 times the noise.
#[test]
fn corrupt_cells_of_ordinary_size_do_not_move_scores() {
    let data = planted(400, 60, 3, 0.0).0 * 400.0 + Random::new(3).matrix(400, 60) * 0.05;
    let model = Pca::new().fit_with(&Robust::default(), &data.subrows(0, 300)).unwrap();
    let clean = data.subrows(300, 100);
    for damage in [|cell: f64| cell + 3.0, |_| 0.0] {
        let damaged = Mat::from_fn(100, 60, |i, j| {
            if (i + j) % 5 == 0 { damage(clean[(i, j)]) } else { clean[(i, j)] }
        });
        // Zeroed cells that were near zero anyway stay in the fit, each off by up to 3 times the noise.
        assert!(
            (model.transform(&damaged).unwrap() - model.transform(&clean).unwrap()).norm_max()
                < 0.5
        );
    }
}

fn cloud(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let mut random = Random::new(seed);
    Mat::from_fn(rows, columns, |_, j| {
        5.0 + random.sample() * if j < 2 { 10.0 / (j + 1) as f64 } else { 1.0 }
    })
}

fn flagged(model: &Model, data: &Mat<f64>) -> Vec<usize> {
    let distances = model.distances_source(Source::F64(data.as_ref())).unwrap();
    (0..data.nrows()).filter(|&row| model.fence().unwrap().flags(&distances[row])).collect()
}

#[test]
fn a_cluster_of_bad_rows_is_flagged_and_left_out() {
    // The cluster lies along the first axis, or off the plane of the first two.
    for (bad, column, shift) in
        [(10, 0, 150.0), (80, 0, 150.0), (10, 4, 20.0), (80, 4, 20.0), (1, 4, 1e12)]
    {
        let mut data = cloud(200, 8, 5);
        (0..bad).for_each(|row| data[(row, column)] += shift);
        let model = Pca::new().components(2).fit_with(&RobustRows::default(), &data).unwrap();
        let rows = flagged(&model, &data);
        assert!(
            rows.starts_with(&(0..bad).collect::<Vec<_>>()) && rows.len() <= bad + 2,
            "{bad}, {column}: {rows:?}"
        );
        let good: Vec<usize> = (0..200).filter(|row| !rows.contains(row)).collect();
        let plain = Pca::new()
            .components(2)
            .fit(&Mat::from_fn(good.len(), 8, |i, j| data[(good[i], j)]))
            .unwrap();
        assert_near(&model, model.explained_variance(), plain.explained_variance());
        assert_near(&model, &model.singular_values(), &plain.singular_values());
    }
}

/// Each cut-off flags 1 in 1,000 good rows, so 2,000 give about 4 flags, and rarely 15.
#[test]
fn good_rows_are_rarely_flagged_whether_seen_in_training_or_not() {
    for (rows, columns) in [(2000, 8), (60, 500)] {
        let data = cloud(rows, columns, 6);
        let model = Pca::new().components(2).fit_with(&RobustRows::default(), &data).unwrap();
        let counts = [&data, &cloud(2000, columns, 7)].map(|data| flagged(&model, data).len());
        assert!(counts.iter().all(|&count| count < 15), "{rows} × {columns}: {counts:?}");
    }
}

#[test]
fn discrete_columns_and_repeated_rows_are_not_outliers() {
    let data = cloud(500, 6, 8);
    let binary =
        Mat::from_fn(500, 6, |i, j| if j == 5 { f64::from(i % 10 < 3) } else { data[(i, j)] });
    let repeated = Mat::from_fn(500, 6, |i, j| if i < 200 { 5.0 } else { data[(i, j)] });
    for pca in [Pca::new(), Pca::new().standardize(true)] {
        let count = |data: &Mat<f64>| {
            flagged(&pca.fit_with(&RobustRows::default(), data).unwrap(), data).len()
        };
        // The repeats shrink the variances to 0.6 of the others', which takes the fence into their tail.
        assert!(
            count(&binary) < 10 && count(&repeated) < 100,
            "{}, {}",
            count(&binary),
            count(&repeated)
        );
    }
}

#[test]
fn a_rare_departure_from_a_constant_column_is_an_outlier() {
    let mut data = cloud(500, 6, 8);
    (0..500).for_each(|row| data[(row, 5)] = if row < 10 { 1e6 } else { 0.0 });
    for pca in [Pca::new(), Pca::new().standardize(true)] {
        let rows = flagged(&pca.fit_with(&RobustRows::default(), &data).unwrap(), &data);
        assert!(rows.starts_with(&(0..10).collect::<Vec<_>>()) && rows.len() < 15);
    }
}
