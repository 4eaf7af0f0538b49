//! One measured fit, and whether it is worth starting.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use pcalab::{Backend, Error, Job, Model, Pca, Result, Source};

use crate::memory::with_peak;
use crate::text;

/// Why `backend` should not be given `job`, if it cannot take it or its estimate is over either limit.
pub fn too_costly(
    backend: &dyn Backend,
    job: &Job,
    seconds: f64,
    memory: Option<u64>,
) -> Option<String> {
    let cost = backend.cost(job);
    backend.refusal(job).or_else(|| too_large(backend.least_memory(job), memory)).or_else(|| {
        let (needed, limit) = (text::seconds(cost.seconds), text::seconds(seconds));
        (cost.seconds > seconds)
            .then(|| format!("one fit would take about {needed}, over the time limit of {limit}"))
    })
}

/// The same for anything that takes `bytes`.
pub fn too_large(bytes: f64, memory: Option<u64>) -> Option<String> {
    let limit = memory.filter(|&limit| bytes > limit as f64)?;
    let (needed, limit) = (text::bytes(bytes as u64), text::bytes(limit));
    Some(format!("it would need about {needed}, over the memory limit of {limit}"))
}

/// A model, and what it took.
#[derive(Clone, Debug)]
pub struct TimedFit {
    /// The model.
    pub model: Model,
    /// What it took.
    pub cost: Spent,
}

/// What one fit took.
#[derive(Clone, Copy, Debug)]
pub struct Spent {
    /// By the clock.
    pub seconds: f64,
    /// Heap beyond the data, if the [`CountingAllocator`](crate::CountingAllocator) is installed.
    pub peak_bytes: Option<u64>,
}

/// One measured fit, in which a panic is an error.
pub fn timed_fit(pca: &Pca, backend: &dyn Backend, source: Source<'_>) -> Result<TimedFit> {
    let start = Instant::now();
    let (outcome, peak_bytes) =
        with_peak(|| catch_unwind(AssertUnwindSafe(|| pca.fit_source(backend, source))));
    let cost = match backend.solver_seconds() {
        Some(seconds) => Spent { seconds, peak_bytes: None },
        None => Spent { seconds: start.elapsed().as_secs_f64(), peak_bytes },
    };
    let panicked =
        |_| Error::Backend { backend: backend.describe().name, reason: "it panicked".into() };
    Ok(TimedFit { model: outcome.map_err(panicked)??, cost })
}
