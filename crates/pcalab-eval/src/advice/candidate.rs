//! One backend's prospects.

use pcalab::backends::Robust;
use pcalab::{Accuracy, Backend, Family, Job, Rates, text};
use serde::Serialize;

use super::{Placement, placement};
use crate::Status;
use crate::compare::fit::too_large;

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
    /// The whole memory: the same, and the data too unless that is streamed.
    pub total_bytes: u64,
    /// Times that it reads the data.
    pub passes: f64,
    /// Floating-point operations.
    pub operations: f64,
    /// The relative error to expect in the last component of a classical fit, if there is any telling.
    pub error: Option<f64>,
}

impl Candidate {
    pub(super) fn new(backend: &dyn Backend, job: &Job, placement: Placement) -> Self {
        let about = backend.describe();
        let (cost, least_memory) = placement.cost(backend, job);
        let error = backend
            .error(job)
            .filter(|_| about.family == Family::Classical)
            .map(|error| error.min(1.0));
        let needs_all = !placement::can_stream(backend, job);
        let is_held = placement == Placement::Memory || needs_all;
        let data_bytes = if is_held { placement::data_bytes(job) } else { 0.0 };
        let is_narrow = about.name == "robust" && job.short_side() < Robust::NARROWEST;
        let skipped = (backend.refusal(job).map(|reason| reason.to_string()))
            .or_else(|| {
                (placement != Placement::Memory && needs_all)
                    .then(|| "it needs all the rows in memory".into())
            })
            .or_else(|| {
                is_narrow.then(|| format!("it needs {} rows and columns", Robust::NARROWEST))
            })
            .or_else(|| {
                too_large(least_memory, job.memory.is_finite().then_some(job.memory as u64))
            });

        let inaccurate = match error {
            _ if about.family != Family::Classical || about.accuracy == Accuracy::Stable => None,
            Some(error) if job.allows(error) => None,
            Some(1.0) => Some(format!("PC{} may be lost altogether", job.components)),
            Some(error) => Some(format!(
                "PC{} may be off by {}, over the tolerance",
                job.components,
                text::error(error)
            )),
            None => Some("it promises no accuracy; only `compare` can tell".into()),
        };
        let (status, reason) = match (skipped, inaccurate) {
            (Some(reason), _) => (Status::Skipped, Some(reason)),
            (_, Some(reason)) => (Status::Inaccurate, Some(reason)),
            _ => (Status::Ok, None),
        };
        // The other families' work depends more on the data, and the built-in rates are another machine's.
        let is_modelled =
            about.family == Family::Classical && about.accuracy != Accuracy::Unverified;
        let doubt = if is_modelled { 1.5 } else { 3.0 };
        let slower = if placement::held(job).rates == Rates::default() { 2.0 } else { 1.0 };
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
            error: error.filter(|_| !super::is_null(job)),
        }
    }

    /// Whether it is classical, and not ruled out.
    pub fn serves(&self) -> bool {
        (self.family, self.status) == (Family::Classical, Status::Ok)
    }

    /// Widens its ranges to cover the same backend on an`other` spectrum.
    pub(super) fn allow_for(&mut self, other: &Self) {
        let ((low, high), theirs) = (self.seconds_range, other.seconds_range);
        self.seconds_range = (low.min(theirs.0), high.max(theirs.1));
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
        self.total_bytes = self.total_bytes.max(other.total_bytes);
    }
}
