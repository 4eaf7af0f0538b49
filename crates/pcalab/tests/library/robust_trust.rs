//! `robust` is right, or says that it cannot be trusted.

use pcalab::backends::Robust;
use pcalab::robust::Method;
use pcalab::{Source, Stored};
use pcalab_linalg::dense::center_columns;
use pcalab_linalg::random::Random;

use super::*;

/// Low rank, plus corrupt cells, plus noise.
struct Planted {
    low_rank: Mat<f64>,
    rank: usize,
    corrupt_share: f64,
    /// The sum of the squares of the noise.
    noise: f64,
    data: Mat<f64>,
}

impl Planted {
    /// A share of the cells is raised by `damage`, and column j has noise of size `noise[j]`.
    fn new(
        random: &mut Random,
        rows: usize,
        rank: usize,
        (corrupt_share, damage): (f64, fn(&mut Random) -> f64),
        noise: &[f64],
    ) -> Self {
        let low_rank = random.matrix(rows, rank) * random.matrix(rank, noise.len());
        let data = Mat::from_fn(rows, noise.len(), |i, j| {
            let damage = if random.uniform() < corrupt_share { damage(random) } else { 0.0 };
            low_rank[(i, j)] + damage + noise[j] * random.sample()
        });
        let noise = rows as f64 * noise.iter().map(|size| size * size).sum::<f64>();
        Self { low_rank, rank, corrupt_share, noise, data }
    }

    /// Short sides from 20 to 40, ranks up to a third of that, and up to 15% corrupt. Three in five have
    /// noise, whose size differs up to tenfold between columns.
    fn random(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut pick = |count: usize| (random.uniform() * count as f64) as usize;
        let short = [20, 20, 25, 30, 40][pick(5)];
        let long = short * [1, 2, 4, 8][pick(4)];
        let (rows, columns) = [(short, long), (long, short)][pick(2)];
        let rank = 1 + pick(short / 3);
        let corruption = ([0.0, 0.05, 0.1, 0.15][pick(4)], [raised, either_way, any_size][pick(3)]);
        let level = [0.0, 0.0, 0.003, 0.02, 0.1][pick(5)] * (rank as f64).sqrt();
        let noise =
            Vec::from_iter((0..columns).map(|_| level * 10f64.powf(random.uniform() - 0.7)));
        Self::new(&mut random, rows, rank, corruption, &noise)
    }

    /// The model, and the error of its low-rank part relative to what varies in the true one.
    fn fit(&self, backend: Robust) -> pcalab::Result<(Model, f64)> {
        let (model, parts) = Pca::new().fit_split(&backend, Source::F64(self.data.as_ref()))?;
        let Stored::F64(low_rank) = parts.low_rank else { panic!("the data is f64") };
        Ok((model, (low_rank - &self.low_rank).norm_l2() / self.signal()))
    }

    fn signal(&self) -> f64 {
        let mut centred = self.low_rank.clone();
        center_columns(centred.as_mut());
        centred.norm_l2()
    }

    /// Least squares on p numbers and m known sound cells errs by about p/(m − p) of the noise's squares.
    /// A fit is right within twice that error.
    fn allowed_error(&self) -> f64 {
        let (rows, columns) = self.data.shape();
        let numbers = ((self.rank + 1) * (rows + columns - self.rank) - rows) as f64;
        let sound = (1.0 - self.corrupt_share) * (rows * columns) as f64;
        (2.0 * (self.noise * numbers / (sound - numbers)).sqrt() / self.signal()).max(1e-5)
    }
}

fn raised(random: &mut Random) -> f64 {
    5.0 + 5.0 * random.uniform()
}

fn either_way(random: &mut Random) -> f64 {
    3.0 * raised(random) * random.sample().signum()
}

fn any_size(random: &mut Random) -> f64 {
    40.0 * random.uniform() - 20.0
}

#[test]
fn planted_splits_are_right_or_doubted() {
    let mut right = 0;
    let mut right_but_doubted = 0;
    let mut wrong_and_silent = Vec::new();
    for seed in 0..300 {
        let planted = Planted::random(seed);
        let (is_doubted, error) = match planted.fit(Robust::default()) {
            Ok((model, error)) => (model.run().shortfall.is_some(), error),
            Err(Error::Unsuited { .. }) => (true, f64::INFINITY),
            Err(other) => panic!("{seed}: {other}"),
        };
        if error <= planted.allowed_error() {
            right += 1;
            right_but_doubted += usize::from(is_doubted);
        } else {
            let pursuit = planted.fit(Robust { method: Some(Method::Exact), ..Robust::default() });
            assert!(
                pursuit.is_err() || pursuit.unwrap().1 > planted.allowed_error(),
                "{seed}: {error}"
            );
            if !is_doubted {
                wrong_and_silent.push(seed);
            }
        }
    }
    println!("{right} right, {right_but_doubted} of them doubted; silent: {wrong_and_silent:?}");
    assert!(wrong_and_silent.len() <= 3 && 20 * right_but_doubted <= right && right >= 285);
}

#[test]
fn short_columns_and_short_rows_are_recovered_exactly() {
    for (rows, columns, rank) in [(25, 300, 3), (300, 25, 3), (20, 100, 5), (120, 30, 8)] {
        let noise = vec![0.0; columns];
        let planted = Planted::new(&mut Random::new(7), rows, rank, (0.1, raised), &noise);
        let (model, error) = planted.fit(Robust::default()).unwrap();
        assert_eq!((model.subspace().unwrap().rank(), &model.run().shortfall), (rank, &None));
        assert!(error < 1e-5, "{rows} × {columns}: {error:e}");
    }
}

#[test]
fn noise_alone_is_neither_rank_nor_corruption() {
    let unequal = Vec::from_iter((0..40).map(|j| 0.05 * 10f64.powf(j as f64 / 39.0)));
    for (rows, rank, noise) in [(500, 2, unequal), (2000, 8, vec![0.5; 20])] {
        let mut planted = Planted::new(&mut Random::new(8), rows, rank, (0.0, raised), &noise);
        for unit in [1.0, 10.0, 1e4f64] {
            for (j, mut column) in planted.data.col_iter_mut().enumerate() {
                column *= unit.powf(j as f64 / noise.len() as f64);
            }
            let model = planted.fit(Robust::default()).unwrap().0;
            let subspace = model.subspace().unwrap();
            assert_eq!((subspace.rank(), &model.run().shortfall), (rank, &None), "{unit}");
            // Normal noise passes four standard deviations once in 16,000 cells.
            assert!(subspace.corrupt_share < 5e-4, "{}", subspace.corrupt_share);
        }
    }
}

#[test]
fn clusters_of_rows_are_not_taken_for_corruption() {
    for (rows, columns, noise) in [(200, 25, 0.0), (80, 80, 0.0), (80, 80, 0.05), (300, 40, 0.05)] {
        let mut random = Random::new(11);
        let mut planted =
            Planted::new(&mut random, rows, 3, (0.07, either_way), &vec![noise; columns]);
        let centres = Mat::from_fn(rows, columns, |i, j| planted.low_rank[(i % 4, j)]);
        planted.data += &centres - &planted.low_rank;
        planted.low_rank = centres;
        let error = planted.fit(Robust::default()).unwrap().1;
        assert!(error <= planted.allowed_error(), "{rows} × {columns}, {noise}: {error}");
    }
}

#[test]
fn a_component_may_live_in_a_few_columns() {
    for (columns, few) in [(40, 8), (300, 10)] {
        let mut random = Random::new(12);
        let mut planted = Planted::new(&mut random, 300, 2, (0.03, raised), &vec![0.05; columns]);
        let local =
            random.matrix(300, 1) * Mat::from_fn(1, columns, |_, j| 5.0 * f64::from(j < few));
        planted.data += &local;
        planted.low_rank += local;
        planted.rank = 3;
        let error = planted.fit(Robust::default()).unwrap().1;
        assert!(error <= planted.allowed_error(), "{columns}: {error}");
    }
}

#[test]
fn a_few_noisy_columns_among_constant_ones_are_not_corruption() {
    let mut planted = Planted::new(&mut Random::new(13), 200, 2, (0.0, raised), &[0.1; 30]);
    planted.data.subcols_mut(8, 22).fill(0.0);
    planted.low_rank.subcols_mut(8, 22).fill(0.0);
    let (model, error) = planted.fit(Robust::default()).unwrap();
    // The noise is under a tenth of the signal.
    assert!(error < 0.1 && model.subspace().unwrap().corrupt_share < 1e-3, "{error}");
}

#[test]
fn blocks_of_gaps_get_no_components_of_their_own() {
    for (noise, corrupt) in [(0.0, 0.05), (0.01, 0.0), (0.01, 0.05)] {
        let mut planted =
            Planted::new(&mut Random::new(14), 200, 3, (corrupt, raised), &[noise; 30]);
        planted.data = gaps::with_blocks_of_gaps(&planted.data);
        let (model, error) = planted.fit(Robust::default()).unwrap();
        assert!(model.n_components() == 3 && error <= planted.allowed_error(), "{noise}: {error}");
    }
}

#[test]
fn repeated_rows_change_nothing() {
    let planted = Planted::new(&mut Random::new(15), 30, 3, (0.05, either_way), &[0.1; 100]);
    let twice = Mat::from_fn(60, 100, |i, j| planted.data[(i % 30, j)]);
    let with_zeros = Mat::from_fn(40, 100, |i, j| if i < 30 { planted.data[(i, j)] } else { 0.0 });
    for data in [twice, with_zeros] {
        let model = Pca::new().fit_with(&Robust::default(), &data).unwrap();
        assert_eq!((model.n_components(), &model.run().shortfall), (3, &None));
    }
}

#[test]
fn a_split_that_cannot_be_found_is_doubted() {
    let mut random = Random::new(9);
    let hopeless = Planted::new(&mut random, 30, 12, (0.35, raised), &[0.0; 30]);
    let mut lost_row = Planted::new(&mut random, 100, 3, (0.05, raised), &[0.01; 30]);
    lost_row.data.row_mut(41).copy_from(random.matrix(1, 30).row(0) * 10.0);
    for (planted, cause) in [(hopeless, "no low-rank part"), (lost_row, "row 42")] {
        let said = match planted.fit(Robust::default()) {
            Ok((model, _)) => model.run().shortfall.as_ref().unwrap().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_saved_mixture_repairs_new_rows_with_gaps_as_the_fit_did() {
    let noise = Vec::from_iter((0..24).map(|j| 0.01 * (1 + j % 4) as f64));
    let mut planted = Planted::new(&mut Random::new(10), 400, 4, (0.1, raised), &noise);
    for row in 0..400 {
        planted.data[(row, row % 24)] = f64::NAN;
    }
    let model = Pca::new().fit_with(&Robust::default(), &planted.data.subrows(0, 300)).unwrap();
    let mut file = Vec::new();
    model.write(&mut file).unwrap();
    let loaded = Model::from_bytes(&file, "file").unwrap();
    assert_eq!((&loaded, loaded.subspace().unwrap().method), (&model, Method::Mixture));
    let rebuilt = loaded.denoise(&planted.data.subrows(300, 100)).unwrap();
    // The largest noise is 0.04, and a cell that is left in is off by at least 5.
    assert!((rebuilt - planted.low_rank.subrows(300, 100)).norm_max() < 0.2);
}
