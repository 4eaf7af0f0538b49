//! One measured fit, and whether it is worth starting.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use pcalab::{Answer, Backend, Error, Model, Pca, Result, Samples, text};

use crate::machine::with_peak;

/// Why work that takes so many `bytes` should not be started, if they are over the limit on `memory`.
pub fn too_large(bytes: f64, memory: Option<u64>) -> Option<String> {
    let limit = memory?;
    if bytes > limit as f64 {
        let needed = text::bytes(bytes as u64);
        let limit = text::bytes(limit);
        return Some(format!("it would need about {needed}, over the memory limit of {limit}"));
    }
    None
}

/// A model, and what it took.
#[derive(Clone, Debug)]
pub struct TimedFit {
    /// The model.
    pub model: Model,
    /// What it took.
    pub cost: Spent,
    /// What an [outside solver](crate::Outside) gave, before it was put in order and made a model.
    pub answer: Option<Answer>,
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
pub fn timed_fit<'a>(
    pca: &Pca,
    backend: &dyn Backend,
    samples: impl Into<Samples<'a>>,
) -> Result<TimedFit> {
    let samples = samples.into();
    let start = Instant::now();
    let (outcome, peak_bytes) =
        with_peak(|| catch_unwind(AssertUnwindSafe(|| pca.fit_input(backend, samples))));
    let answer = backend.outside_answer();
    let cost = match &answer {
        Some(answer) => Spent { seconds: answer.seconds, peak_bytes: None },
        None => Spent { seconds: start.elapsed().as_secs_f64(), peak_bytes },
    };
    let panicked =
        |_| Error::Backend { backend: backend.describe().name, reason: "it panicked".into() };
    Ok(TimedFit { model: outcome.map_err(panicked)??, cost, answer })
}
