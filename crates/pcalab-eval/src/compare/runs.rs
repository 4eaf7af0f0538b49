//! The repeated fits of one backend. Each different answer is graded, and the worst stands for all.

use std::collections::HashMap;

use pcalab::{Backend, Model, Result};

use super::judges::Judges;
use super::{Entry, Status, Timing};
use crate::{Assessment, TimedFit};

pub(crate) struct JudgedRuns {
    first_model: Model,
    worst: Entry,
    timing: Timing,
    peak_bytes: Option<u64>,
    /// The status of each answer so far, by its fingerprint.
    seen: HashMap<u64, Status>,
    failed_runs: usize,
}

impl JudgedRuns {
    pub fn new(backend: &dyn Backend, first: TimedFit, judges: &mut Judges<'_>) -> Result<Self> {
        let worst = Entry::measured(backend, judges.examine(&first)?, &first, judges.wording);
        Ok(Self {
            timing: Timing::new(first.cost.seconds),
            peak_bytes: first.cost.peak_bytes,
            seen: HashMap::from([(first.fingerprint(), worst.status)]),
            failed_runs: usize::from(worst.status != Status::Ok),
            worst,
            first_model: first.model,
        })
    }

    pub fn first_model(&self) -> &Model {
        &self.first_model
    }

    pub fn timing(&self) -> &Timing {
        &self.timing
    }

    pub fn add(
        &mut self,
        backend: &dyn Backend,
        fit: &TimedFit,
        judges: &mut Judges<'_>,
    ) -> Result<()> {
        self.timing.add(fit.cost.seconds);
        // The least peak leaves out buffers that a library allocates once and keeps.
        self.peak_bytes = self.peak_bytes.min(fit.cost.peak_bytes);
        let fingerprint = fit.fingerprint();
        let status = match self.seen.get(&fingerprint) {
            Some(&status) => status,
            None => {
                let entry = Entry::measured(backend, judges.examine(fit)?, fit, judges.wording);
                let status = entry.status;
                if is_worse(&entry, &self.worst) {
                    self.worst = entry;
                }
                status
            }
        };
        self.seen.insert(fingerprint, status);
        self.failed_runs += usize::from(status != Status::Ok);
        Ok(())
    }

    /// The worst answer, with the costs of all the runs.
    pub fn into_entry(self) -> Entry {
        let Self { worst: mut entry, timing, peak_bytes, seen, failed_runs, .. } = self;
        if failed_runs > 0 && seen.len() > 1 {
            let runs = timing.runs();
            entry.reason +=
                &format!("; that is the worst run, and {failed_runs} of {runs} runs failed");
        }
        if let Some(measured) = &mut entry.measured {
            measured.timing = timing;
            measured.peak_bytes = peak_bytes;
            measured.failed_runs = failed_runs;
        }
        entry
    }
}

fn is_worse(entry: &Entry, other: &Entry) -> bool {
    let excess = |entry: &Entry| entry.assessment().map(Assessment::excess);
    let by_status = other.status.standing().cmp(&entry.status.standing());
    by_status.is_gt() || (by_status.is_eq() && excess(entry) > excess(other))
}
