//! One backend's prospects.

use pcalab::{Accuracy, Backend, Family, Job, text};
use serde::Serialize;

use super::{Placement, placement};
use crate::Status;
use crate::compare::fit::too_large;

/// A time may be out by this factor either way, for a classical backend of our own.
const MODELLED_DOUBT: f64 = 1.5;
/// The factor for any other backend, whose work depends more on the data or is not known in detail.
const ROUGH_DOUBT: f64 = 3.0;
/// The built-in rates are those of a fast machine, and this one may be slower by this factor.
const UNCALIBRATED_DOUBT: f64 = 2.0;

/// What is predicted of a backend.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its name.
    pub backend: &'static str,
    /// The problem that it solves.
    pub family: Family,
    /// `Ok`, or ruled out as `Inaccurate` or `Skipped`.
    pub status: Status,
    /// Why it is ruled out.
    pub reason: Option<String>,
    /// The likeliest time for a fit. It includes each reading of a stream, but not the loading of data that is held.
    pub seconds: f64,
    /// The least and the most to expect.
    pub seconds_range: (f64, f64),
    /// Memory beyond the data. It leans high.
    pub peak_bytes: u64,
    /// The whole memory: the peak, and the data too unless that is streamed.
    pub total_bytes: u64,
    /// Times that it reads the data.
    pub passes: f64,
    /// Floating-point operations.
    pub operations: f64,
    /// The relative error to expect in the last component of a classical fit, if there is any telling.
    pub error: Option<f64>,
    /// Whether it runs to a budget, and so gives an approximate answer.
    #[serde(skip)]
    pub(super) is_approximate: bool,
    /// Whether it hands the work to another backend.
    #[serde(skip)]
    pub(super) delegates: bool,
}

impl Candidate {
    /// `inability` is why it cannot take the data or the options, if it cannot.
    pub(super) fn new(
        backend: &dyn Backend,
        job: &Job,
        placement: Placement,
        inability: Option<String>,
    ) -> Self {
        let about = backend.describe();
        let (cost, least_memory) = placement.cost(backend, job);
        let is_classical = about.family == Family::Classical;
        let error =
            if is_classical { backend.error(job).map(|error| error.min(1.0)) } else { None };
        let is_held = placement == Placement::Memory || !backend.abilities().streams;
        let data_bytes = if is_held { placement::data_bytes(job) } else { 0.0 };

        let mut status = Status::Ok;
        let limit = if job.memory.is_finite() { Some(job.memory as u64) } else { None };
        let mut reason = inability.or_else(|| too_large(least_memory, limit));
        if reason.is_some() {
            status = Status::Skipped;
        } else if is_classical && about.accuracy != Accuracy::Stable {
            reason = inaccuracy(error, job);
            if reason.is_some() {
                status = Status::Inaccurate;
            }
        }

        let is_modelled = is_classical && about.accuracy != Accuracy::Unverified;
        let doubt = if is_modelled { MODELLED_DOUBT } else { ROUGH_DOUBT };
        let slower = if placement::is_calibrated(job) { 1.0 } else { UNCALIBRATED_DOUBT };
        Self {
            backend: about.name,
            family: about.family,
            status,
            reason,
            seconds: cost.seconds,
            seconds_range: (cost.seconds / doubt, cost.seconds * doubt * slower),
            peak_bytes: cost.bytes as u64,
            total_bytes: (cost.bytes + data_bytes) as u64,
            passes: cost.passes.round(),
            operations: cost.operations,
            // A variance of zero has no relative error.
            error: if super::is_null(job) { None } else { error },
            is_approximate: about.accuracy == Accuracy::Approximate,
            delegates: backend.abilities().delegates,
        }
    }

    /// Whether it is classical, and not ruled out.
    pub fn serves(&self) -> bool {
        self.family == Family::Classical && self.status == Status::Ok
    }

    /// Widens its ranges to cover `other`, which is the same backend on another spectrum.
    pub(super) fn allow_for(&mut self, other: &Self) {
        self.seconds_range.0 = self.seconds_range.0.min(other.seconds_range.0);
        self.seconds_range.1 = self.seconds_range.1.max(other.seconds_range.1);
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
        self.total_bytes = self.total_bytes.max(other.total_bytes);
    }
}

/// Why the `error` to expect rules a backend out, if it does.
fn inaccuracy(error: Option<f64>, job: &Job) -> Option<String> {
    let last = job.components;
    match error {
        Some(error) if job.allows(error) => None,
        Some(1.0) => Some(format!("PC{last} may be lost altogether")),
        Some(error) => {
            Some(format!("PC{last} may be off by {}, over the tolerance", text::error(error)))
        }
        None => Some("it promises no accuracy; only `compare` can tell".into()),
    }
}
