//! The backends that might do a fit, and their ranking for a job of any size.

use pcalab::backends::Robust;
use pcalab::{Backend, Job, Preprocessing, Wording};

use super::candidate::Candidate;
use super::placement::Placement;
use crate::compare::Status;

/// A backend that hands on its work is ranked as if it took this many times as long. It adds little to
/// the backend that it picks, so that one is the more useful answer.
const DELEGATION_HANDICAP: f64 = 1.25;

/// The backends, and all that they must cope with beyond the size of the job.
pub(super) struct Field<'a> {
    pub backends: &'a [Box<dyn Backend>],
    pub placement: Placement,
    pub preprocessing: Preprocessing,
    pub is_weighted: bool,
    pub wording: &'a dyn Wording,
}

impl Field<'_> {
    /// Every backend's prospects: by family, and in each family those that would serve first, by time.
    pub fn rank(&self, job: &Job) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for backend in self.backends {
            let inability = self.inability(&**backend, job);
            candidates.push(Candidate::new(&**backend, job, self.placement, inability));
        }
        let time = |each: &Candidate| {
            if each.delegates { each.seconds * DELEGATION_HANDICAP } else { each.seconds }
        };
        let group = |each: &Candidate| (each.family, each.status != Status::Ok);
        candidates.sort_by(|a, b| group(a).cmp(&group(b)).then(time(a).total_cmp(&time(b))));
        candidates
    }

    /// The ranking, with its ranges widened to cover a steep and a flat spectrum.
    pub fn rank_for_any_spectrum(&self, job: &Job) -> Vec<Candidate> {
        let mut candidates = self.rank(job);
        for decay in [job.decay.steepened(job.components), job.decay.flattened(job.components)] {
            for other in self.rank(&Job { decay, ..*job }) {
                for same in candidates.iter_mut().filter(|each| each.backend == other.backend) {
                    same.allow_for(&other);
                }
            }
        }
        candidates
    }

    /// Why `backend` is of no use for `job`, whatever the time and the memory.
    fn inability(&self, backend: &dyn Backend, job: &Job) -> Option<String> {
        if let Some(reason) = backend.refusal(job) {
            return Some(reason.worded(self.wording));
        }
        let abilities = backend.abilities();
        let has_categories = self.preprocessing.indicators > 0;
        if self.placement != Placement::Memory && !abilities.streams {
            Some("it needs all the rows in memory".into())
        } else if self.is_weighted && !abilities.weights {
            Some("it cannot weight the rows".into())
        } else if !self.preprocessing.center && !abilities.uncentred {
            Some("it always centres the columns".into())
        } else if has_categories && !backend.describe().family.takes_categories() {
            Some("it cannot take categories".into())
        } else if self.preprocessing.genotypes && !backend.describe().family.takes_genotypes() {
            Some("it cannot take genotypes".into())
        } else if abilities.splits_cells && job.short_side() < Robust::NARROWEST {
            // In a narrower table, a corrupt cell cannot be told from the rest of its row.
            Some(format!("it needs {} rows and columns", Robust::NARROWEST))
        } else {
            None
        }
    }
}
