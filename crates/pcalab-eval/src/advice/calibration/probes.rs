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
/// In a real fit a step finds its caches cold and its pages new, and takes this much longer.
const COLD: f64 = 1.12;
/// The furthest that a measured rate can be from the built-in one, either way.
const REACH: f64 = super::REACH / 2.0;

struct Probe<'a> {
    kind: Work,
    job: Job,
    cost: fn(&Job) -> Cost,
    run: Box<dyn Fn() + Sync + 'a>,
}

impl Probe<'_> {
    fn seconds(&self) -> f64 {
        let (start, mut runs) = (Instant::now(), Vec::new());
        while runs.len() < 3 || start.elapsed().as_secs_f64() < SECONDS {
            let begun = Instant::now();
            (self.run)();
            runs.push(begun.elapsed().as_secs_f64());
        }
        runs.sort_by(f64::total_cmp);
        COLD * median(&runs)
    }

    /// Bisects for the x from 0 to 1 at which the `rates`, which rise with it, predict `seconds`.
    fn solve(&self, threads: usize, seconds: f64, rates: impl Fn(f64) -> Rates) -> Rates {
        let is_slow =
            |x| (self.cost)(&Job { threads, rates: rates(x), ..self.job }).seconds > seconds;
        rates(
            (1..30)
                .map(|bit| 0.5f64.powi(bit))
                .fold(0.0, |x, step| if is_slow(x + step) { x + step } else { x }),
        )
    }
}

pub fn rates() -> Result<Rates> {
    let mut random = Random::new(0);
    // It is too large for any cache, and its rows are long enough to be cut into tiles.
    let large: Mat<f64> = fill(4000, 8000, |i, j| ((i * 31 + j * 17) % 101) as f64 / 50.3 - 1.0);
    let (tall, vectors) = (large.transpose().get(.., ..500), random.matrix(10_000, 8));
    let square = product(tall.transpose(), random.matrix(8000, 400).as_ref());
    let square = product(square.transpose(), square.as_ref());
    let mut scatter = |(rows, columns): (usize, usize), count: usize| {
        let mut place = |size: usize| (random.uniform() * size as f64) as usize;
        let entries: Vec<_> = (0..count).map(|_| (place(rows), place(columns), 1.0)).collect();
        Sparse::from_entries((rows, columns), entries.into_iter(), Precision::F64)
    };
    let (narrow, broad) = (scatter((20_000, 500), 400_000)?, scatter((20_000, 10_000), 2_000_000)?);

    let on = |kind, source, cost, run: fn(Shifted<'_>, &Mat<f64>)| {
        let (source, vectors): (Source<'_>, _) = (source, &vectors);
        let (frame, density) =
            (ColumnTransform::identity(source.shape().1), source.density().unwrap_or(1.0));
        let run = Box::new(move || run(Shifted::new(source, &frame, Precision::F64), vectors));
        Probe {
            kind,
            job: Job { density, ..Job::new(source.shape(), 8, Precision::F64) },
            cost,
            run,
        }
    };
    let gram = |matrix: Shifted<'_>, _: &Mat<f64>| drop(black_box(matrix.gram()));
    let gram_times = |matrix: Shifted<'_>, vectors: &Mat<f64>| {
        black_box(matrix.gram_times(vectors.subrows(0, matrix.shape().1)));
    };
    let probes = [
        on(Work::Scalar, Source::Sparse(narrow.view()), Job::gram, gram),
        Probe {
            kind: Work::Factor,
            job: Job::new(square.shape(), 8, Precision::F64),
            cost: |job| job.eigen(job.columns, 8),
            run: Box::new(|| drop(black_box(symmetric_eigen(square.as_ref(), 8)))),
        },
        on(Work::Arithmetic, Source::F64(tall), Job::gram, gram),
        on(Work::Memory, Source::F64(large.transpose()), |job| job.gram_times(8), gram_times),
        on(Work::Gather, Source::Sparse(broad.view()), |job| job.gram_times(8), gram_times),
    ];

    let one = ThreadPoolBuilder::new().num_threads(1).build();
    let one =
        one.map_err(|error| Error::invalid("threads", 1, format!("able to start ({error})")))?;
    let [_, _, arithmetic, memory, _] = &probes;
    let (mut alone, mut together) = ([f64::INFINITY; 5], [f64::INFINITY; 2]);
    for _ in 0..TURNS {
        for (least, probe) in alone.iter_mut().zip(&probes) {
            *least = least.min(one.install(|| probe.seconds()));
        }
        for (least, probe) in together.iter_mut().zip([arithmetic, memory]) {
            *least = least.min(probe.seconds());
        }
    }
    // Each step does a little of the other kinds of work too, so a few rounds settle all the rates.
    let mut rates = Rates { reads_in_place: pcalab_linalg::reads_in_place(), ..Rates::default() };
    for (probe, &seconds) in std::iter::repeat_n(probes.iter().zip(&alone), 5).flatten() {
        rates = probe.solve(1, seconds, |x| {
            let mut tried = rates;
            *tried.of(probe.kind) = *Rates::default().of(probe.kind) * REACH.powf(2.0 * x - 1.0);
            tried
        });
    }
    if let threads @ 2.. = rayon::current_num_threads() {
        rates =
            arithmetic.solve(threads, together[0], |x| Rates { arithmetic_scaling: x, ..rates });
        rates = memory.solve(threads, together[1], |x| Rates { memory_scaling: x, ..rates });
    }
    Ok(rates)
}
