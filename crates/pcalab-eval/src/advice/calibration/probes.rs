//! Times one step for each kind of work, and finds the rate at which the model predicts that time.

use std::hint::black_box;
use std::time::Instant;

use pcalab::{Cost, Error, Job, Mat, Precision, Rates, Result, Source, Sparse, Work};
use pcalab_linalg::dense::{fill, product};
use pcalab_linalg::factor::symmetric_eigen;
use pcalab_linalg::random::Random;
use pcalab_linalg::{ColumnTransform, Shifted};
use rayon::ThreadPoolBuilder;

use crate::results::median;

/// In its turn, a step is repeated for this long.
const SECONDS: f64 = 0.15;
/// Its best turn counts, since other work can hold a core for a second.
const TURNS: usize = 4;
/// The furthest that a measured rate can be from the built-in one, either way.
const REACH: f64 = super::REACH / 2.0;
/// Each step does a little of the other kinds of work too, so it takes a few rounds to settle the rates.
const ROUNDS: usize = 5;
/// The vectors in each product.
const VECTORS: usize = 8;

struct RateProbe<'a> {
    kind: Work,
    job: Job,
    cost: fn(&Job) -> Cost,
    run: Box<dyn Fn() + Sync + 'a>,
}

impl<'a> RateProbe<'a> {
    /// A probe that does one `pass` over `source`.
    fn of_pass<T>(
        kind: Work,
        source: Source<'a>,
        cost: fn(&Job) -> Cost,
        pass: impl Fn(Shifted<'_>) -> T + Sync + 'a,
    ) -> Self {
        let identity = ColumnTransform::identity(source.shape().1);
        let density = source.density().unwrap_or(1.0);
        let job = Job { density, ..Job::new(source.shape(), VECTORS, Precision::F64) };
        let run = move || drop(black_box(pass(Shifted::new(source, &identity, Precision::F64))));
        Self { kind, job, cost, run: Box::new(run) }
    }

    fn seconds(&self) -> f64 {
        let start = Instant::now();
        let mut runs = Vec::new();
        while runs.len() < 3 || start.elapsed().as_secs_f64() < SECONDS {
            let begun = Instant::now();
            (self.run)();
            runs.push(begun.elapsed().as_secs_f64());
        }
        runs.sort_by(f64::total_cmp);
        super::Calibration::COLD * median(&runs)
    }

    /// Bisects for the x from 0 to 1 at which the `rates`, which rise with it, predict `seconds`.
    fn solve(&self, threads: usize, seconds: f64, rates: impl Fn(f64) -> Rates) -> Rates {
        let is_slow =
            |x| (self.cost)(&Job { threads, rates: rates(x), ..self.job }).seconds > seconds;
        let mut x = 0.0;
        for step in (1..30).map(|bit| 0.5f64.powi(bit)) {
            if is_slow(x + step) {
                x += step;
            }
        }
        rates(x)
    }
}

/// A sparse matrix with `count` entries in random places.
fn scattered(random: &mut Random, (rows, columns): (usize, usize), count: usize) -> Result<Sparse> {
    let mut place = |size: usize| (random.uniform() * size as f64) as usize;
    let entries: Vec<_> = (0..count).map(|_| (place(rows), place(columns), 1.0)).collect();
    Ok(Sparse::from_entries((rows, columns), entries.into_iter(), Precision::F64)?)
}

/// This machine's rates.
pub fn rates() -> Result<Rates> {
    let mut random = Random::new(0);
    // It is too large for any cache, and its rows are long enough to be cut into tiles.
    let large: Mat<f64> = fill(4000, 8000, |i, j| ((i * 31 + j * 17) % 101) as f64 / 50.3 - 1.0);
    let tall = large.transpose().get(.., ..500);
    let vectors = random.matrix(10_000, VECTORS);
    let factor = product(tall.transpose(), random.matrix(8000, 400).as_ref());
    let square = product(factor.transpose(), factor.as_ref());
    let narrow = scattered(&mut random, (20_000, 500), 400_000)?;
    let broad = scattered(&mut random, (20_000, 10_000), 2_000_000)?;

    let gram = |matrix: Shifted<'_>| matrix.gram();
    let gram_times = |matrix: Shifted<'_>| matrix.gram_times(vectors.subrows(0, matrix.shape().1));
    let product_cost = |job: &Job| job.gram_times(VECTORS);
    fit_rates(&[
        RateProbe::of_pass(Work::Scalar, Source::Sparse(narrow.view()), Job::gram, gram),
        RateProbe {
            kind: Work::Factor,
            job: Job::new(square.shape(), VECTORS, Precision::F64),
            cost: |job| job.eigen(job.columns, VECTORS),
            run: Box::new(|| drop(black_box(symmetric_eigen(square.as_ref(), VECTORS)))),
        },
        RateProbe::of_pass(Work::Arithmetic, Source::F64(tall), Job::gram, gram),
        RateProbe::of_pass(Work::Memory, Source::F64(large.transpose()), product_cost, gram_times),
        RateProbe::of_pass(Work::Gather, Source::Sparse(broad.view()), product_cost, gram_times),
    ])
}

/// Times the `probes` on one thread, which gives the rates. Those of arithmetic and memory are also
/// timed on the current pool, which gives the gain from threads.
fn fit_rates(probes: &[RateProbe<'_>; 5]) -> Result<Rates> {
    let one_thread = ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .map_err(|error| Error::invalid("threads", 1, format!("able to start ({error})")))?;
    let [_, _, arithmetic, memory, _] = probes;
    let mut alone = [f64::INFINITY; 5];
    let mut arithmetic_together = f64::INFINITY;
    let mut memory_together = f64::INFINITY;
    for _ in 0..TURNS {
        for (least, probe) in alone.iter_mut().zip(probes) {
            *least = least.min(one_thread.install(|| probe.seconds()));
        }
        arithmetic_together = arithmetic_together.min(arithmetic.seconds());
        memory_together = memory_together.min(memory.seconds());
    }

    let mut rates = Rates { reads_in_place: pcalab_linalg::reads_in_place(), ..Rates::default() };
    for _ in 0..ROUNDS {
        for (probe, seconds) in probes.iter().zip(alone) {
            let built_in = *Rates::default().of(probe.kind);
            rates = probe.solve(1, seconds, |x| {
                let mut tried = rates;
                *tried.of(probe.kind) = built_in * REACH.powf(2.0 * x - 1.0);
                tried
            });
        }
    }
    let threads = rayon::current_num_threads();
    if threads > 1 {
        rates = arithmetic
            .solve(threads, arithmetic_together, |x| Rates { arithmetic_scaling: x, ..rates });
        rates = memory.solve(threads, memory_together, |x| Rates { memory_scaling: x, ..rates });
    }
    Ok(rates)
}
