//! Kinds of input that are known to break PCA software, each tried on every backend.

use pcalab::backends::Randomized;
use pcalab::{Mat, Pca, Precision};

use super::*;

#[test]
fn far_from_the_origin() {
    let (wide, short) = (b(8, [2f64.powi(30); 3]), narrow(&b(8, [2f64.powi(14); 3])));
    for model in models(Pca::new(), &wide) {
        assert_is_b(&model);
        assert_near(
            &model,
            &entries(model.transform(&wide).unwrap().as_ref()),
            &entries(b(8, [0.0; 3]).as_ref()),
        );
    }
    for model in models(Pca::new(), &short) {
        assert_is_b(&model);
        assert_near(
            &model,
            &entries(model.transform(&short).unwrap().as_ref()),
            &entries(b(8, [0.0; 3]).as_ref()),
        );
    }
}

#[test]
fn long_f32_sums() {
    let rows = 1 << 18;
    for model in models(Pca::new(), &Mat::from_fn(rows, 1, |i, _| 1002.0 + h(1, i) as f32)) {
        assert_eq!(model.mean(), [1002.0]);
        assert_near(&model, model.explained_variance(), &[rows as f64 / (rows - 1) as f64]);
    }
}

#[test]
fn whitening_a_null_direction() {
    let row = |i| [3.0 * h(1, i), 2.0 * h(2, i), 0.1 * 3.0 * h(1, i) + 0.7 * 2.0 * h(2, i)];
    let (data, pca) = (Mat::from_fn(8, 3, |i, j| row(i)[j]), Pca::new().components(3).whiten(true));
    for model in models(pca, &data).into_iter().chain(models(pca, &narrow(&data))) {
        assert_eq!(model.rank(), 2, "{model:?}");
        assert_eq!(
            model.transform(&[row(0), [1.0, 1.0, 50.0]]).unwrap().col_as_slice(2),
            [0.0, 0.0]
        );
    }
}

#[test]
fn a_null_direction_far_from_the_origin_is_not_whitened() {
    let row = |i| {
        let (a, b) = (1000.0 + (i as f64).sin(), 1000.0 + (3.0 * i as f64).cos());
        [a, b, a + b]
    };
    for model in models(Pca::new().whiten(true), &(0..50).map(row).collect::<Vec<_>>()) {
        assert_eq!(model.rank(), 2);
        assert_eq!(model.transform(&[[1000.0, 1000.0, 2000.01]]).unwrap()[(0, 2)], 0.0);
    }
}

#[test]
fn a_constant_column_stays_zero_when_standardised() {
    let stacked = b(24, [0.0; 3]);
    let data = Mat::from_fn(24, 4, |i, j| if j < 3 { stacked[(i, j)] } else { 0.1 });
    let pca = Pca::new().standardize(true);
    for model in models(pca, &data).into_iter().chain(models(pca, &narrow(&data))) {
        assert_near(&model, model.explained_variance(), &[1.0, 1.0, 1.0, 0.0]);
        assert_eq!(model.constant_columns(), [3]);
    }
}

#[test]
fn rank_one() {
    for (rows, columns) in
        (2..=30).step_by(2).flat_map(|rows| (1..=30).map(move |columns| (rows, columns)))
    {
        let count = rows.min(columns);
        let mut expected = vec![0.0; count];
        expected[0] = ((rows * columns) as f64).sqrt();
        for model in
            models(Pca::new().components(count), &Mat::from_fn(rows, columns, |i, _| h(1, i)))
        {
            assert_near(&model, &model.singular_values(), &expected);
            assert_orthonormal(&model);
        }
    }
}

#[test]
fn each_value_goes_with_its_axis() {
    for columns in 2..=130 {
        let data = Mat::from_fn(256, columns, |i, j| (columns - j) as f64 * h(j + 1, i));
        let covariance = |j: usize| ((columns - j) as f64).powi(2) * 256.0 / 255.0;
        for model in models(Pca::new().components(columns), &data) {
            let (axes, values) = (model.components().unwrap(), model.explained_variance());
            let images = Mat::from_fn(columns, columns, |k, j| axes[(k, j)] * covariance(j));
            let scaled = Mat::from_fn(columns, columns, |k, j| axes[(k, j)] * values[k]);
            assert_near(&model, &entries(images.as_ref()), &entries(scaled.as_ref()));
            assert_near(&model, values, &(0..columns).map(covariance).collect::<Vec<_>>());
        }
    }
}

#[test]
fn identical_rows_have_no_variance() {
    let data = [[0.1, -7.0, 1e9]; 5];
    for pca in [Pca::new(), Pca::new().standardize(true).whiten(true), Pca::new().variance(0.9)] {
        for model in models(pca, &data) {
            assert_eq!(
                (model.rank(), model.total_variance(), model.noise_variance()),
                (0, 0.0, 0.0)
            );
            assert!(model.explained_variance_ratio().iter().all(|&ratio| ratio == 0.0));
            assert_eq!(model.transform(&data).unwrap().norm_max(), 0.0);
            assert_orthonormal(&model);
        }
    }
}

#[test]
fn units_do_not_matter() {
    for factor in [1e-150, 1e150] {
        for model in models(Pca::new(), &(b(8, [5.0; 3]) * factor)) {
            assert_near(
                &model,
                model.explained_variance(),
                &B_VARIANCES.map(|v| v * factor * factor),
            );
        }
    }
    let mixed = Mat::from_fn(8, 2, |i, j| [1e200 * h(1, i), 1e-200 * (h(1, i) + h(2, i))][j]);
    for model in models(Pca::new().standardize(true), &mixed) {
        assert_near(
            &model,
            model.explained_variance(),
            &[1.0 + 0.5f64.sqrt(), 1.0 - 0.5f64.sqrt()],
        );
    }
}

#[test]
fn ratios_and_noise_count_what_was_left_out() {
    for model in models(Pca::new().components(1), &b(8, [3.0, 2.0, 1.0])) {
        assert_near(&model, model.explained_variance_ratio(), &[9.0 / 14.0]);
        assert_near(&model, &[model.noise_variance()], &[20.0 / 7.0]);
        assert_near(
            &model,
            &entries(model.loadings().unwrap().as_ref()),
            &[B_VARIANCES[0].sqrt(), 0.0, 0.0],
        );
    }
}

#[test]
fn whitening_does_not_leak() {
    let data = b(8, [0.0; 3]);
    for model in models(Pca::new().components(3).whiten(true), &data) {
        let scores = model.transform(&data).unwrap();
        assert_eq!(scores, model.transform(&data).unwrap());
        assert_near(
            &model,
            &[scores.col(0).squared_norm_l2(), scores.col(2).squared_norm_l2()],
            &[7.0, 7.0],
        );
        assert_near(
            &model,
            &entries(model.inverse_transform(&scores).unwrap().as_ref()),
            &entries(data.as_ref()),
        );
        assert_is_b(&model);
    }
}

fn nearly_flat() -> Mat<f64> {
    Mat::from_fn(64, 40, |i, j| h(j + 1, i) * if j == 0 { 1.01 } else { 1.0 })
}

#[test]
fn nothing_is_quietly_approximate() {
    for backend in classical() {
        let model =
            Pca::new().components(1).tolerance(1e-8).fit_with(&*backend, &nearly_flat()).unwrap();
        // The gap is 2%, so a residual within the tolerance allows an angle of 50 times that.
        let sine = model.components().unwrap().row(0).get(1..).norm_l2();
        assert!(
            sine <= 51.0 * slack(Precision::F64) || model.run().shortfall.is_some(),
            "{model:?}"
        );
    }
    let unbound =
        Pca::new().components(1).fit_with(&Randomized::default(), &nearly_flat()).unwrap();
    assert!(
        unbound.run().shortfall.is_none()
            && unbound.run().notes[0].kind == pcalab::NoteKind::MissedTolerance
    );
}

#[test]
fn both_routes_give_the_same_scores() {
    let (pca, backend, data) = (Pca::new().components(1), Randomized::default(), nearly_flat());
    let in_two_steps = pca.fit_with(&backend, &data).unwrap().transform(&data).unwrap();
    assert_eq!(pca.fit_transform(&backend, &data).unwrap().1, in_two_steps);
}

#[test]
fn tied_signs_go_to_the_first_entry() {
    let (data, half) =
        (Mat::from_fn(8, 2, |i, j| [3.0, -3.0][j] * h(1, i) + h(2, i)), 0.5f64.sqrt());
    for data in [data.reverse_rows().to_owned(), data] {
        for model in models(Pca::new(), &data).into_iter().chain(models(Pca::new(), &narrow(&data)))
        {
            assert_near(&model, &entries(model.components().unwrap()), &[half, -half, half, half]);
        }
    }
}

#[test]
fn a_share_must_be_exceeded() {
    let data = b(8, [0.0; 3]);
    let two: f64 =
        Pca::new().components(2).fit(&data).unwrap().explained_variance_ratio().iter().sum();
    for (share, count) in [(0.5, 1), (0.92, 2), (two, 3), (1.0, 3)] {
        assert!(
            models(Pca::new().variance(share), &data)
                .iter()
                .all(|model| model.n_components() == count)
        );
    }
    // Iterative backends must go past their first guess of ten.
    let data = Mat::from_fn(64, 60, |i, j| 0.9f64.powi(j as i32) * h(j + 1, i));
    assert!(
        models(Pca::new().variance(0.99), &data).iter().all(|model| model.n_components() == 22)
    );
}

#[test]
fn very_wide_and_very_tall_data_need_no_square_factor() {
    let small = b(8, [0.0; 3]);
    let padded = Mat::from_fn(8, 20_000, |i, j| if j < 3 { small[(i, j)] } else { 0.0 });
    let pca = Pca::new().components(3).memory(100_000_000);
    models(pca, &padded).iter().for_each(assert_is_b);
    for model in models(pca, &b(20_000, [0.0; 3])) {
        assert_near(
            &model,
            &entries(model.components().unwrap()),
            &entries(Mat::<f64>::identity(3, 3).as_ref()),
        );
    }
}

#[test]
fn the_divisor_and_centring_can_be_changed() {
    for model in models(Pca::new().ddof(0), &b(8, [1.0; 3])) {
        assert_near(&model, model.explained_variance(), &[9.0, 4.0, 1.0]);
    }
    for model in models(Pca::new().ddof(0).center(false), &b(8, [0.0, 0.0, 4.0])) {
        assert_near(&model, model.explained_variance(), &[17.0, 9.0, 4.0]);
        assert_eq!(model.mean(), [0.0; 3]);
    }
}
