//! How one backend fared.

use std::fmt;

use pcalab::kernel::Kernel;
use pcalab::{Accuracy, Description, Error, Model, Run, Wording};
use serde::{Deserialize, Serialize};

use super::Timing;
use super::attempt::Attempt;
use super::contender::Contender;
use super::judges::Ruling;
use crate::judge::{Assessment, Difficulty, Robustness};

/// How a backend fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Every component of every run met the tolerance.
    Ok,
    /// The judge found a component that missed it.
    Inaccurate,
    /// The backend itself reported that it stopped short.
    NotConverged,
    /// It does not suit the data, or would have taken too much time or memory.
    Skipped,
    /// It gave an error.
    Failed,
}

impl Status {
    /// A right answer beats a miss that is reported, which beats a silent one, which beats no answer.
    pub(crate) fn standing(self) -> u8 {
        match self {
            Self::Ok => 3,
            Self::NotConverged => 2,
            Self::Inaccurate => 1,
            Self::Skipped | Self::Failed => 0,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One backend's row.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The backend.
    pub backend: Description,
    /// Whether it is an outside [`Solver`](crate::Solver).
    pub is_outside: bool,
    /// Its settings, as `KEY=VALUE` with spaces between.
    pub settings: String,
    /// How it fared.
    pub status: Status,
    /// The verdict on its components, or why there is none.
    pub reason: String,
    /// Present if it gave a model.
    pub measured: Option<Measured>,
}

/// The measurements of a backend that gave a model. If its runs differ, the grades are of the worst.
#[derive(Clone, Debug)]
pub struct Measured {
    /// The time of a whole fit, checks and centring included.
    pub timing: Timing,
    /// Whether an outside solver gave no time of its own, so that its whole process was timed.
    pub is_timed_whole: bool,
    /// How many of the timed runs were not `ok`.
    pub failed_runs: usize,
    /// Heap beyond the data, if the [`CountingAllocator`](crate::CountingAllocator) is installed. For an
    /// outside solver it is resident memory.
    pub peak_bytes: Option<u64>,
    /// How often it read the data, if that is known.
    pub passes: Option<usize>,
    /// How many vectors it multiplied by the data or its transpose, if that is known.
    pub products: Option<usize>,
    /// The kernel that it used, if any.
    pub kernel: Option<Kernel>,
    /// The backend's own account. An outside solver has none.
    pub run: Option<Run>,
    /// k, the number of components that it gave.
    pub components: usize,
    /// How hard the problem was, if there was a reference.
    pub difficulty: Option<Difficulty>,
    /// The judge's, if there was a reference to grade it by.
    pub assessment: Option<Assessment>,
    /// The measures of a robust backend.
    pub robustness: Option<Robustness>,
}

impl Entry {
    pub(crate) fn unmeasured(contender: &Contender, status: Status, reason: String) -> Self {
        Self {
            backend: contender.describe(),
            is_outside: contender.is_outside(),
            settings: contender.settings(),
            status,
            reason,
            measured: None,
        }
    }

    pub(crate) fn refused(contender: &Contender, error: Error, wording: &dyn Wording) -> Self {
        let (status, reason) = match error {
            Error::Memory { .. } => (Status::Skipped, error.worded(wording)),
            Error::Unsuited { reason, .. } => (Status::Skipped, reason.worded(wording)),
            Error::Backend { reason, .. } => (Status::Failed, reason),
            _ => (Status::Failed, error.worded(wording)),
        };
        Self::unmeasured(contender, status, reason)
    }

    pub(crate) fn measured(
        contender: &Contender,
        ruling: Ruling,
        attempt: &Attempt,
        wording: &dyn Wording,
    ) -> Self {
        let Ruling { is_right, verdict, assessment, robustness, difficulty } = ruling;
        let run = attempt.found.model().map(Model::run);
        let shortfall = run.and_then(|run| run.shortfall.as_ref());
        let has_notes = run.is_some_and(|run| !run.notes.is_empty());
        // A backend that runs to a budget never set out to converge, and its miss may be only a note.
        let budgeted = contender.describe().accuracy == Accuracy::Approximate;
        let (status, mut reason) = match (shortfall, is_right) {
            (Some(_), Some(false)) if !budgeted => (Status::NotConverged, verdict),
            (_, Some(false)) => (Status::Inaccurate, verdict),
            (Some(doubt), _) => {
                let doubt = doubt.worded(wording);
                (Status::NotConverged, format!("{verdict}, but it reported that {doubt}"))
            }
            (None, None) if budgeted && has_notes => (Status::NotConverged, verdict),
            (None, _) => (Status::Ok, verdict),
        };
        if attempt.is_timed_whole {
            reason += "; it reports no `seconds`, so its time includes starting and the files";
        }
        let measured = Measured {
            timing: Timing::new(attempt.cost.seconds),
            is_timed_whole: attempt.is_timed_whole,
            failed_runs: usize::from(status != Status::Ok),
            peak_bytes: attempt.cost.peak_bytes,
            passes: attempt.passes,
            products: attempt.products,
            kernel: attempt.found.kernel().cloned(),
            run: run.cloned(),
            components: attempt.components,
            difficulty,
            assessment,
            robustness,
        };
        Self { measured: Some(measured), ..Self::unmeasured(contender, status, reason) }
    }

    /// Records a `miss` that only the planted truth could show.
    pub(crate) fn overrule(&mut self, miss: &str) {
        self.status = Status::Inaccurate;
        if let Some(measured) = &mut self.measured {
            measured.failed_runs = measured.timing.runs();
        }
        self.reason = format!("{miss}; {}", self.reason);
    }

    /// The judge's grades, if there are any.
    pub fn assessment(&self) -> Option<&Assessment> {
        self.measured.as_ref()?.assessment.as_ref()
    }

    /// The backend's name, followed by that of any other that it handed the work to.
    pub fn title(&self) -> String {
        match self.delegate() {
            Some(delegate) if delegate != self.backend.name => {
                format!("{} ({delegate})", self.backend.name)
            }
            _ => self.backend.name.into(),
        }
    }

    /// The name of the backend that did the work, if there was a model.
    pub(super) fn delegate(&self) -> Option<&str> {
        let run = self.measured.as_ref()?.run.as_ref();
        Some(run.map_or(self.backend.name, |run| &run.backend))
    }
}
