//! How one backend fared.

use std::fmt;

use pcalab::kernel::Kernel;
use pcalab::{Accuracy, Backend, Description, Error, Run, Wording};
use serde::{Deserialize, Serialize};

use super::Timing;
use super::fit::TimedFit;
use super::judges::Ruling;
use crate::judge::{Assessment, Robustness};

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
    /// How many of the timed runs were not `ok`.
    pub failed_runs: usize,
    /// Heap beyond the data, if the [`CountingAllocator`](crate::CountingAllocator) is installed.
    pub peak_bytes: Option<u64>,
    /// How often it read the data, unless it is an [`Outside`](crate::Outside) solver.
    pub passes: Option<usize>,
    /// The kernel that it used, if any.
    pub kernel: Option<Kernel>,
    /// The backend's own account.
    pub run: Run,
    /// The judge's, if there was a reference to grade it by.
    pub assessment: Option<Assessment>,
    /// The measures of a robust backend.
    pub robustness: Option<Robustness>,
}

impl Entry {
    pub(crate) fn unmeasured(backend: &dyn Backend, status: Status, reason: String) -> Self {
        Self {
            backend: backend.describe(),
            settings: String::new(),
            status,
            reason,
            measured: None,
        }
    }

    pub(crate) fn refused(backend: &dyn Backend, error: Error, wording: &dyn Wording) -> Self {
        match error {
            Error::Memory { .. } => {
                Self::unmeasured(backend, Status::Skipped, error.worded(wording))
            }
            Error::Unsuited { reason, .. } => {
                Self::unmeasured(backend, Status::Skipped, reason.worded(wording))
            }
            Error::Backend { reason, .. } => Self::unmeasured(backend, Status::Failed, reason),
            _ => Self::unmeasured(backend, Status::Failed, error.worded(wording)),
        }
    }

    pub(crate) fn measured(
        backend: &dyn Backend,
        ruling: Ruling,
        fit: &TimedFit,
        wording: &dyn Wording,
    ) -> Self {
        let Ruling { assessment, robustness, verdict } = ruling;
        let run = fit.model.run();
        let is_right = assessment.as_ref().map(Assessment::is_right);
        // A backend that runs to a budget never set out to converge, and its miss may be only a note.
        let budgeted = backend.describe().accuracy == Accuracy::Approximate;
        let (status, reason) = match (&run.shortfall, is_right) {
            (Some(_), Some(false)) if !budgeted => (Status::NotConverged, verdict),
            (_, Some(false)) => (Status::Inaccurate, verdict),
            (Some(doubt), _) => {
                let doubt = doubt.worded(wording);
                (Status::NotConverged, format!("{verdict}, but it reported that {doubt}"))
            }
            (None, None) if budgeted && !run.notes.is_empty() => (Status::NotConverged, verdict),
            (None, _) => (Status::Ok, verdict),
        };
        let measured = Measured {
            timing: Timing::new(fit.cost.seconds),
            failed_runs: usize::from(status != Status::Ok),
            peak_bytes: fit.cost.peak_bytes,
            passes: if fit.answer.is_some() { None } else { Some(run.passes) },
            kernel: fit.model.kernel_map().map(|map| map.kernel.clone()),
            run: run.clone(),
            assessment,
            robustness,
        };
        Self { measured: Some(measured), ..Self::unmeasured(backend, status, reason) }
    }

    /// Records a `miss` that only the planted truth could show.
    pub(crate) fn overrule(&mut self, miss: &str) {
        self.status = Status::Inaccurate;
        if let Some(measured) = &mut self.measured {
            measured.failed_runs = measured.timing.runs();
        }
        self.reason = format!("{miss}; {}", self.reason);
    }

    pub(crate) fn note_settings(&mut self, backend: &mut dyn Backend) {
        self.settings =
            backend.settings().iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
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
        Some(&self.measured.as_ref()?.run.backend)
    }
}
