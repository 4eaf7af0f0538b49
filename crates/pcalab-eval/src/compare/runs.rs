//! The repeated runs of one contender. Each different answer is graded, and the worst stands for all.

use std::collections::HashMap;
use std::time::Instant;

use pcalab::Result;

use super::attempt::{Attempt, Found};
use super::contender::Contender;
use super::judges::Judges;
use super::{Entry, Spent, Status, Timing};
use crate::Assessment;

pub(crate) struct JudgedRuns {
    first: Found,
    worst: Entry,
    timing: Timing,
    peak_bytes: Option<u64>,
    /// The status of each answer so far, by its fingerprint.
    seen: HashMap<u64, Status>,
    failed_runs: usize,
    seconds_spent: f64,
    last_seconds: f64,
}

impl JudgedRuns {
    /// Grades the `first` run, which began at `start`.
    pub fn new(
        contender: &Contender,
        first: Attempt,
        start: Instant,
        judges: &mut Judges<'_>,
    ) -> Result<Self> {
        let last_seconds = start.elapsed().as_secs_f64();
        let worst = Entry::measured(contender, judges.examine(&first)?, &first, judges.wording);
        Ok(Self {
            timing: Timing::new(first.cost.seconds),
            peak_bytes: first.cost.peak_bytes,
            seen: HashMap::from([(first.found.fingerprint(), worst.status)]),
            failed_runs: usize::from(worst.status != Status::Ok),
            worst,
            // What else the first run took, such as starting an interpreter, may not come again.
            seconds_spent: first.cost.seconds,
            last_seconds,
            first: first.found,
        })
    }

    /// What the first run found.
    pub fn first(&self) -> &Found {
        &self.first
    }

    pub fn count(&self) -> usize {
        self.timing.runs()
    }

    /// The time by the clock that the runs have taken, with the grading of the repeats.
    pub fn seconds_spent(&self) -> f64 {
        self.seconds_spent
    }

    /// The time by the clock that the last one took.
    pub fn last_seconds(&self) -> f64 {
        self.last_seconds
    }

    /// Takes in the `cost` of a further run, which began at `start`.
    pub fn add_cost(&mut self, cost: Spent, start: Instant) {
        self.timing.add(cost.seconds);
        // The least peak leaves out buffers that a library allocates once and keeps.
        self.peak_bytes = self.peak_bytes.into_iter().chain(cost.peak_bytes).min();
        self.last_seconds = start.elapsed().as_secs_f64();
        self.seconds_spent += self.last_seconds;
    }

    /// Takes in the answer of a further run.
    pub fn grade(
        &mut self,
        contender: &Contender,
        attempt: &Attempt,
        judges: &mut Judges<'_>,
    ) -> Result<()> {
        let fingerprint = attempt.found.fingerprint();
        let status = match self.seen.get(&fingerprint) {
            Some(&status) => status,
            None => {
                let ruling = judges.examine(attempt)?;
                let entry = Entry::measured(contender, ruling, attempt, judges.wording);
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
