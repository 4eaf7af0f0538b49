//! Kernel backends, on inputs whose answers are known.

use pcalab::backends::{ExactKernel, Nystrom};
use pcalab::kernel::{KernelOptions, Kind};
use pcalab_linalg::random::Random;

use super::*;

fn both(kernel: impl Into<KernelOptions>, pca: Pca, data: &(impl AsMatrix + ?Sized)) -> [Model; 2] {
    let kernel = kernel.into();
    [&ExactKernel { kernel } as &dyn Backend, &Nystrom { kernel, ..Nystrom::default() }]
        .map(|backend| pca.fit_with(backend, data).unwrap())
}

fn precomputed(pca: Pca, matrix: &Mat<f64>) -> pcalab::Result<Model> {
    pca.fit_with(&ExactKernel { kernel: Kind::Precomputed.into() }, matrix)
}

fn magnitudes(matrix: MatRef<'_, f64>) -> Vec<f64> {
    entries(matrix).iter().map(|entry| entry.abs()).collect()
}

#[test]
fn new_points_are_centred_by_the_training_rows() {
    let data = b(8, [10.0, 20.0, 30.0]);
    for model in both(Kind::Linear, Pca::new().components(3), &data) {
        assert!(model.components().is_none());
        assert_near(&model, model.explained_variance(), &B_VARIANCES);
        assert_near(
            &model,
            model.explained_variance_ratio(),
            &[9.0 / 14.0, 4.0 / 14.0, 1.0 / 14.0],
        );
        for batch in [vec![[11.0, 22.0, 33.0]], vec![[11.0, 22.0, 33.0], [-500.0, 7.0, 1e4]]] {
            let scores = model.transform(&batch).unwrap();
            assert_near(&model, &magnitudes(scores.subrows(0, 1)), &[1.0, 2.0, 3.0]);
            assert_near(
                &model,
                &entries(model.inverse_transform(&scores).unwrap().as_ref()),
                batch.as_flattened(),
            );
        }
    }
}

#[test]
fn far_from_the_origin() {
    for kind in [Kind::Rbf, Kind::Laplacian, Kind::Linear] {
        let near = &both(kind, Pca::new(), &b(8, [0.0; 3]))[0];
        let far = both(kind, Pca::new(), &b(8, [2f64.powi(30); 3])).into_iter().chain(both(
            kind,
            Pca::new(),
            &narrow(&b(8, [2f64.powi(14); 3])),
        ));
        far.for_each(|model| {
            assert_near(&model, model.explained_variance(), near.explained_variance())
        });
    }
}

#[test]
fn one_sentinel_does_not_blur_the_other_rows() {
    let with = |sentinel: f64| {
        let mut data = Random::new(0).matrix(100, 3);
        data[(5, 1)] = sentinel;
        both(Kind::Rbf, Pca::new().components(3), &data)
    };
    let expected = &with(1e4)[0];
    with(1e36).iter().for_each(|model| {
        assert_near(model, model.explained_variance(), expected.explained_variance())
    });
}

#[test]
fn an_indefinite_kernel_keeps_its_positive_part() {
    let matrix = Mat::from_fn(8, 8, |i, j| h(1, i) * h(1, j) - 2.0 * h(2, i) * h(2, j));
    let model = precomputed(Pca::new().components(2), &matrix).unwrap();
    assert_near(&model, &model.singular_values(), &[8f64.sqrt(), 0.0]);
    assert_near(&model, &[model.kernel_map().unwrap().negative_eigenvalue.unwrap()], &[-16.0]);
    assert!(model.explained_variance_ratio().is_empty() && model.run().shortfall.is_none());
    assert!(precomputed(Pca::new().variance(0.9), &matrix).is_err());
}

/// Each kernel, written out plainly and handed over as a matrix, gives what its name gives.
#[test]
fn named_kernels_match_their_formulas() {
    let data = Random::new(0).matrix(460, 5) + Mat::<f64>::full(460, 5, 0.5);
    let (training, new) = data.split_at_row(400);
    let formula = |kind, gamma: f64, x: usize, y: usize| {
        let (x, y) = (data.row(x), data.row(y));
        let dot = x * y.transpose();
        match kind {
            Kind::Polynomial => (gamma * dot + 0.7).powi(2),
            Kind::Rbf => (-gamma * (x - y).squared_norm_l2()).exp(),
            Kind::Laplacian => (-gamma * (x - y).norm_l1()).exp(),
            Kind::Sigmoid => (gamma * dot + 0.7).tanh(),
            Kind::Cosine => dot / x.norm_l2() / y.norm_l2(),
            _ => dot,
        }
    };
    let kinds =
        [Kind::Linear, Kind::Polynomial, Kind::Rbf, Kind::Laplacian, Kind::Sigmoid, Kind::Cosine];
    // The last is so narrow that distances are taken directly.
    for (kind, gamma) in kinds.map(|kind| (kind, 0.2)).into_iter().chain([(Kind::Rbf, 8.0)]) {
        let (pca, kernel) = (
            Pca::new().components(4),
            KernelOptions { kind, gamma: Some(gamma), degree: 2, coef0: 0.7, neighbors: 1 },
        );
        let named = pca.fit_with(&ExactKernel { kernel }, &training).unwrap();
        let plain =
            precomputed(pca, &Mat::from_fn(400, 400, |i, j| formula(kind, gamma, i, j))).unwrap();
        assert_near(&named, named.explained_variance(), plain.explained_variance());
        let expected = plain
            .transform(&Mat::from_fn(60, 400, |i, j| formula(kind, gamma, 400 + i, j)))
            .unwrap();
        assert_near(
            &named,
            &entries(named.transform(&new).unwrap().as_ref()),
            &entries(expected.as_ref()),
        );
    }
}

#[test]
fn tiles_that_do_not_fit_in_memory_give_the_same_bits() {
    let data = Random::new(0).matrix(1000, 4);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let fit = |pca: Pca| {
        pool.install(|| pca.components(3).fit_with(&ExactKernel::default(), &data).unwrap())
    };
    // The triangle alone is 4 MB.
    assert_eq!(fit(Pca::new().memory(3_500_000)), fit(Pca::new()));
}

#[test]
fn the_nystrom_bound_holds_and_shrinks() {
    let (data, pca) = (Random::new(0).matrix(1500, 4), Pca::new().components(5));
    let exact = pca.fit_with(&ExactKernel::default(), &data).unwrap();
    let bound_with = |landmarks| {
        let model = pca.fit_with(&Nystrom { landmarks, ..Nystrom::default() }, &data).unwrap();
        let bound = model.kernel_map().unwrap().error_bound.unwrap();
        let shortfalls = exact
            .explained_variance()
            .iter()
            .zip(model.explained_variance())
            .map(|(exact, found)| exact - found);
        assert!(shortfalls.into_iter().all(|short| (0.0..=bound).contains(&short)));
        assert!((model.total_variance() - exact.total_variance()).abs() <= bound);
        bound
    };
    assert!(bound_with(200) < 0.01 * bound_with(20));
    let held = pca
        .tolerance(1e-8)
        .fit_with(&Nystrom { landmarks: 20, ..Nystrom::default() }, &data)
        .unwrap();
    assert!(held.run().shortfall.is_some());
}

/// Stacking a table leaves its kernel PCA as it is, and takes it past the size of the sample.
#[test]
fn nystrom_streams_the_rows_outside_its_sample() {
    let (small, pca) = (Random::new(0).matrix(50, 3), Pca::new().components(4).ddof(0));
    let kernel = KernelOptions { gamma: Some(0.3), ..KernelOptions::default() };
    let exact = pca.fit_with(&ExactKernel { kernel }, &small).unwrap();
    let streamed = pca
        .fit_with(
            &Nystrom { kernel, landmarks: 100 },
            &Mat::from_fn(30_000, 3, |i, j| small[(i % 50, j)]),
        )
        .unwrap();
    assert_near(&streamed, streamed.explained_variance(), exact.explained_variance());
    assert_near(
        &streamed,
        &entries(streamed.transform(&small).unwrap().as_ref()),
        &entries(exact.transform(&small).unwrap().as_ref()),
    );
}

/// Mika and others' problem: eleven tight clusters, where linear PCA cannot find the centres.
#[test]
fn preimages_denoise() {
    let mut random = Random::new(0);
    let centres = Mat::from_fn(11, 10, |_, _| 2.0 * random.uniform() - 1.0);
    let stacked = |rows| Mat::from_fn(rows, 10, |i, j| centres[(i % 11, j)]);
    let [training, test] = [1100, 110].map(|rows| stacked(rows) + random.matrix(rows, 10) * 0.1);
    let error = |model: &Model| {
        (model.inverse_transform(&model.transform(&test).unwrap()).unwrap() - stacked(110))
            .squared_norm_l2()
    };
    let (noise, pca) =
        ((&test - stacked(110)).squared_norm_l2(), Pca::new().components(10).whiten(true));
    for model in
        both(KernelOptions { gamma: Some(5.0), ..KernelOptions::default() }, pca, &training)
    {
        // The mean of a cluster's 100 training rows itself keeps 1% of the noise.
        assert!(error(&model) < 0.1 * noise, "{}: {}", model.run().backend, error(&model) / noise);
    }

    // One score cannot name a cluster, but the row that it came from does.
    let kernel = KernelOptions { gamma: Some(20.0), ..KernelOptions::default() };
    let model = pca.components(1).fit_with(&ExactKernel { kernel }, &training).unwrap();
    let denoised = (model.denoise(&test).unwrap() - stacked(110)).squared_norm_l2();
    assert!(denoised < 0.5 * noise && error(&model) > noise, "{}", denoised / noise);
    assert!(model.denoise(&[[1e3; 10]]).unwrap().norm_max() < 2.0);
}

/// A quadratic kernel on 3 columns has 9 features, which include the columns, so nothing is lost.
#[test]
fn the_learned_map_inverts_scores_that_lose_nothing() {
    let data = Random::new(0).matrix(330, 3) * 7.0;
    let (training, new) = data.split_at_row(300);
    let kernel = KernelOptions { degree: 2, ..Kind::Polynomial.into() };
    for model in both(kernel, Pca::new().components(9).standardize(true), &training) {
        let rebuilt = model.inverse_transform(&model.transform(&new).unwrap()).unwrap();
        assert!((rebuilt - new).norm_l2() < 1e-6 * new.norm_l2());
    }
}

#[test]
fn degenerate_data_has_no_variance_and_no_nan() {
    for kind in [Kind::Linear, Kind::Polynomial, Kind::Rbf, Kind::Laplacian, Kind::Cosine] {
        for data in [[[0.1, -7.0]; 5], [[0.0; 2]; 5]] {
            for model in both(kind, Pca::new().whiten(true), &data) {
                assert_eq!((model.rank(), &model.run().shortfall), (0, &None), "{kind}");
                assert!(model.inverse_transform(&model.transform(&data).unwrap()).is_ok());
            }
        }
    }
}

#[test]
fn what_cannot_be_done_is_refused() {
    let data = b(8, [0.0; 3]);
    let errors = [
        (precomputed(Pca::new(), &data), "is square"),
        (precomputed(Pca::new(), &Mat::from_fn(3, 3, |i, _| i as f64)), "is symmetric"),
        (
            Pca::new().fit_with(&Nystrom { kernel: Kind::Sigmoid.into(), landmarks: 8 }, &data),
            "positive definite",
        ),
        (
            Pca::new().fit_with(&ExactKernel { kernel: Kind::Polynomial.into() }, &(&data * 1e100)),
            "overflow",
        ),
        (
            Pca::new().fit_with(&ExactKernel::default(), &Mat::<f64>::zeros(200_001, 1)),
            "use `kernel-nystrom`",
        ),
    ];
    for (outcome, message) in errors {
        assert!(outcome.unwrap_err().to_string().contains(message), "{message}");
    }
}

#[test]
fn constant_columns_that_make_the_rows_wide_change_no_pre_image() {
    let narrow = planted((30, 6), 2, 0.3);
    let wide = Mat::from_fn(30, 400, |i, j| if j < 6 { narrow[(i, j)] } else { 2.0 });
    let [plain, quick] = [&narrow, &wide].map(|data| {
        let model = Pca::new().components(5).fit_with(&ExactKernel::default(), data).unwrap();
        let back = model.inverse_transform(&model.transform(data).unwrap()).unwrap();
        [back, model.denoise(data).unwrap()]
    });
    for (plain, quick) in plain.iter().zip(&quick) {
        // A search stops once its step is under 1e-7 of the kernel's width.
        assert!((quick.subcols(0, 6) - plain).norm_l2() <= 1e-6 * plain.norm_l2());
        assert_eq!(quick.subcols(6, 394), wide.subcols(6, 394));
    }
}
