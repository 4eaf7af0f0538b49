//! Which method `auto` ends with, and what the named backends admit.

use pcalab::backends::{Auto, Covariance, Krylov};
use pcalab::{Rates, Source, Sparse};

use super::*;

/// Variances of 2 and 2·`small`², along the two diagonals.
fn graded(small: f64) -> Mat<f64> {
    Mat::from_fn(8, 2, |i, j| h(1, i) + [small, -small][j] * h(2, i))
}

#[test]
fn it_keeps_covariance_only_where_squaring_is_safe_or_one_more_pass_makes_it_so() {
    let cases = [(-5, "covariance", 1), (-15, "covariance", 2), (-25, "svd", 2), (-35, "svd", 2)];
    for (power, backend, passes) in cases {
        let small = 2f64.powi(power);
        // Each pair of columns has a sum and a difference, and only the last difference is small.
        let data = Mat::from_fn(4096, 64, |i, j| {
            h(1 + j / 2, i) * if j < 62 { 1.0 } else { 0.5 }
                + [1.0, -1.0][j % 2] * h(40 + j / 2, i) * if j < 62 { 0.5 } else { small }
        });
        let model = Pca::new().ddof(0).components(64).fit(&data).unwrap();
        assert_eq!((&*model.run().backend, model.run().passes), (backend, passes), "{power}");
        assert_eq!(model.run().notes.is_empty(), backend == "covariance");
        assert!(model.run().choice.as_ref().is_some_and(|choice| choice.contains(backend)));
        let expected = 2.0 * small * small;
        let bound = Tolerance::new(None, Precision::F64).value_bound(expected, 2.0);
        assert!((model.explained_variance()[63] - expected).abs() <= bound);
    }
}

#[test]
fn a_share_at_the_edge_of_rounding_gives_a_model() {
    let data = Mat::from_fn(512, 30, |i, j| {
        (0..30).map(|axis| h(axis + 1, i) * h(j + 1, axis) * 0.6f64.powi(axis as i32)).sum::<f64>()
    });
    let ratios = Pca::new().components(30).fit(&data).unwrap().explained_variance_ratio().to_vec();
    for count in 1..30 {
        let share: f64 = ratios[..count].iter().sum();
        for step in -40..=0 {
            let pca = Pca::new().variance((share + f64::from(step) * f64::EPSILON).min(1.0));
            assert!((count..=30).contains(&pca.fit(&data).unwrap().n_components()));
        }
        let pca = Pca::new().variance((share - 1e-6).min(1.0));
        let kept: f64 = pca.fit(&narrow(&data)).unwrap().explained_variance_ratio().iter().sum();
        assert!(kept > share - 1e-6);
    }
}

/// Options under which every operation is slow, so that small inputs get the choices of large ones.
fn on_a_slow_machine(count: usize) -> Pca {
    let mut pca = Pca::new().components(count);
    pca.rates = Rates { arithmetic: 1e8, ..Rates::default() };
    pca
}

#[test]
fn it_multiplies_in_f32_and_refines() {
    // Two columns of ±1 and ±c that nearly always agree. Their products round the same way in every block.
    // They are not centred, so that the rounding does not depend on the rough centres.
    for factor in [1.05, 1.079_586] {
        let entry = |i: usize, j: usize| match j {
            0 => h(1, i) as f32,
            1 => factor * (h(1, i) * if i % 700 < 2 { -1.0 } else { 1.0 }) as f32,
            _ => 0.0,
        };
        let data = Mat::from_fn(14_000, 100, entry);
        let exact = Pca::new()
            .components(2)
            .center(false)
            .fit(&Mat::from_fn(14_000, 2, |i, j| f64::from(entry(i, j))))
            .unwrap();
        let model = on_a_slow_machine(2).center(false).fit(&data).unwrap();
        assert!(
            model.run().choice.as_ref().unwrap().starts_with("`covariance` in f32"),
            "{:?}",
            model.run()
        );
        let (&[largest, expected], found) =
            (exact.explained_variance(), model.explained_variance()[1])
        else {
            panic!()
        };
        assert!(
            (found - expected).abs()
                <= Tolerance::new(None, Precision::F32).value_bound(expected, largest)
        );
        // The last pass finds that no variance is left out.
        assert_eq!(model.run().passes, 3, "{factor}");
    }
}

/// 2·order × order, with its variances in the proportions of `variance`(1), `variance`(2), …
fn diagonal(order: usize, variance: fn(f64) -> f64) -> Sparse {
    let entry = |i: usize| (i, i / 2, [1.0, -1.0][i % 2] * variance((i / 2 + 1) as f64).sqrt());
    Sparse::from_entries((2 * order, order), (0..2 * order).map(entry), Precision::F64).unwrap()
}

#[test]
fn it_follows_the_rates_and_leaves_krylov_when_that_proves_slow() {
    let fit = |variance, factor| {
        let (data, mut pca) = (diagonal(1500, variance), Pca::new().components(3));
        pca.rates = Rates { gather: 1e6, arithmetic: factor, factor, ..Rates::default() };
        let one = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let model = one.install(|| pca.fit_source(&Auto, Source::Sparse(data.view()))).unwrap();
        assert_near(
            &model,
            model.explained_variance(),
            &[1.0, 2.0, 3.0].map(|j| 2.0 * variance(j) / 2999.0),
        );
        model.run().clone()
    };
    let [steep, flat]: [fn(f64) -> f64; 2] = [|j| j.powi(-2), |j| 1.0 - j / 1600.0];
    assert_eq!(fit(steep, 1e12).backend, "covariance");
    assert_eq!(fit(steep, 2e9).backend, "krylov");
    let switched = fit(flat, 2e9);
    assert_eq!(switched.backend, "covariance");
    assert!(
        switched.notes[0].message.text.contains("moved on from `krylov`") && switched.passes < 15,
        "{switched:?}"
    );
}

#[test]
fn a_pilot_foretells_the_passes_of_krylov() {
    for variance in [|j: f64| j.powi(-3), |j: f64| j.recip(), |j: f64| j.powf(-0.3)] {
        let (data, pca) = (diagonal(4000, variance), Pca::new().components(10));
        let source = Source::Sparse(data.view());
        let expected = Krylov::default().cost(&pca.pilot(source).unwrap().job).passes;
        let found = pca.fit_source(&Krylov::default(), source).unwrap().run().passes as f64;
        assert!((0.6..1.6).contains(&(expected / found)), "{expected} for {found}");
    }
}

#[test]
fn it_keeps_small_components_of_f32_data_that_covariance_reports_as_zero() {
    let (pca, data) = (Pca::new().ddof(0), narrow(&graded(2f64.powi(-14))));
    let model = pca.fit(&data).unwrap();
    assert_near(&model, &model.explained_variance()[1..], &[2f64.powi(-27)]);
    let lossy = pca.fit_with(&Covariance, &data).unwrap();
    assert_eq!((lossy.rank(), &lossy.run().shortfall), (1, &None));
}

fn square(order: usize) -> Mat<f64> {
    Mat::from_fn(order, order - 1, |i, j| h(j + 1, i) / (j + 1) as f64)
}

#[test]
fn it_iterates_when_a_square_matrix_would_not_fit() {
    let (pca, data) = (Pca::new().ddof(0).components(2), square(1024));
    let two_threads = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let model = two_threads.install(|| pca.memory(6_000_000).fit_with(&Auto, &data)).unwrap();
    assert_eq!(model.run().backend, "krylov");
    assert_near(&model, model.explained_variance(), &[1.0, 0.25]);
}

#[test]
fn krylov_that_is_cut_short_says_so() {
    let model =
        Pca::new().fit_with(&Krylov { iterations: 1, ..Krylov::default() }, &square(256)).unwrap();
    assert!(model.run().shortfall.is_some() && model.run().residuals[9] > 1e-8);
}

#[test]
fn each_thread_count_repeats_its_bits_and_all_agree() {
    let data = Mat::from_fn(1 << 14, 63, |i, j| {
        h(j + 1, i) * 0.5f64.powi(j as i32 / 2) * (1.0 + 0.1 * (j % 2) as f64) + 0.1
    });
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| models(Pca::new().components(4), &data))
    };
    let serial = on(1).remove(0);
    for threads in [2, 7] {
        let fitted = on(threads);
        assert_eq!(fitted, on(threads));
        fitted.iter().for_each(|model| {
            assert_near(model, model.explained_variance(), serial.explained_variance())
        });
    }
}
