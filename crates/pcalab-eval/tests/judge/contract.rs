//! `auto` meets the whole tolerance, however the data is held and whichever method it takes.

use pcalab::backends::{Auto, Krylov};
use pcalab::{Mat, Model, Pca, Precision, Rates, Source, Sparse, Stored};
use pcalab_data::{Planted, Spectrum};
use pcalab_eval::Judge;
use pcalab_linalg::random::Random;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn blocks(rows: Source<'_>) -> Blocks<'_> {
    Blocks { samples: rows.into(), height: 97 }
}

fn sparse(source: Source<'_>) -> Sparse {
    let (rows, columns) = source.shape();
    let entry =
        |cell: usize| (cell / columns, cell % columns, source.get(cell / columns, cell % columns));
    Sparse::from_entries((rows, columns), (0..rows * columns).map(entry), source.precision())
        .unwrap()
}

#[track_caller]
fn assert_right(judge: &Judge<'_>, model: &Model) {
    let assessment = judge.assess(model).unwrap();
    let run = model.run();
    assert!(assessment.is_right() && run.shortfall.is_none(), "{}: {run:?}", assessment.verdict());
}

proptest! {
    #![proptest_config(Config { cases: 2 * cases(), failure_persistence: None, rng_seed: RngSeed::Fixed(0), ..Config::default() })]

    /// The k-th variance and the next are a close pair, far below the first.
    #[test]
    fn auto_meets_it_on_close_pairs_of_small_variances(
        shape in select(&[(300, 12), (900, 60), (40, 300), (240, 160)][..]),
        spectrum in select(&Spectrum::ALL[..]),
        precision in select(&[Precision::F32, Precision::F64][..]),
        depth in prop_oneof![0.0..0.35f64, 0.0..1.1f64],
        closeness in -4.0..-0.5,
        count in 2..11usize,
        in_own_columns: bool,
        tolerance in select(&[None, None, Some(0.05)][..]),
        seed in 0..1000u64,
    ) {
        let (rows, columns) = shape;
        let mut variances = spectrum.variances(count, precision.epsilon().powf(-depth));
        let next = variances[count - 1] * (1.0 - 10f64.powf(closeness));
        let rest = if seed % 4 == 0 { 0 } else { (rows - 1).min(columns) - count };
        variances.extend((1..=rest).map(|j| next / (j as f64).sqrt()));
        let planted = Planted::new(rows, columns, &variances, seed).unwrap();
        let data = if in_own_columns { &planted.data * &planted.axes } else { planted.data };
        let data = Stored::rounded(data, precision);

        let mut pca = Pca::new().components(count).seed(seed);
        pca.tolerance = tolerance;
        let judge = Judge::new(data.source(), &pca, None).unwrap();
        assert_right(&judge, &pca.fit_source(&Auto, data.source()).unwrap());
        assert_right(&judge, &pca.fit_source(&Auto, Source::Sparse(sparse(data.source()).view())).unwrap());
        assert_right(&judge, &pca.fit_stream(&Auto, &blocks(data.source())).unwrap());
        // These rates lead it to `f32` and to `krylov`, as large data does.
        for rates in [Rates { arithmetic: 1e7, ..Rates::default() }, Rates { factor: 1e5, ..Rates::default() }] {
            pca.rates = rates;
            assert_right(&judge, &pca.fit_source(&Auto, data.source()).unwrap());
        }
    }
}

/// Squaring turns these axes by 1e-6, which a refinement within their span cannot undo.
#[test]
fn krylov_resolves_small_axes_that_lie_in_a_crowd() {
    let crowd = (0..199).map(|j| 1e-11 * 0.98f64.powi(j));
    let variances: Vec<f64> = std::iter::once(1.0).chain(crowd).collect();
    let data = Planted::new(400, 200, &variances, 0).unwrap().data;
    let source = Source::F64(data.as_ref());
    let pca = Pca::new().components(5);
    let judge = Judge::new(source, &pca, None).unwrap();
    assert_right(&judge, &pca.fit_source(&Krylov::default(), source).unwrap());
    let streamed = pca.memory(2_000_000).fit_stream(&Krylov::default(), &blocks(source)).unwrap();
    assert!(streamed.run().passes > 1);
    assert_right(&judge, &streamed);
}

#[test]
fn auto_tells_the_noise_of_f32_data_from_a_small_column() {
    let mut random = Random::new(0);
    let signal = random.matrix(500, 3) * random.matrix(3, 8);
    let small = random.matrix(500, 2);
    for (size, backend) in [(0.0, "covariance"), (1e-10, "svd")] {
        let entry =
            |i: usize, j: usize| if j < 8 { signal[(i, j)] } else { size * small[(i, j - 8)] };
        let data = Stored::rounded(Mat::from_fn(500, 10, entry), Precision::F32);
        let pca = Pca::new().components(10);
        let model = pca.fit_source(&Auto, data.source()).unwrap();
        assert_eq!(model.run().backend, backend);
        assert_right(&Judge::new(data.source(), &pca, None).unwrap(), &model);
    }
}
