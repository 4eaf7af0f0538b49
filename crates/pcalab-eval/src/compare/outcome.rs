//! What a comparison found.

use std::collections::BTreeMap;
use std::fmt;

use pcalab::kernel::Kernel;
use pcalab::{
    Accuracy, Backend, Description, Error, Family, Job, Preprocessing, Run, Tolerance, text,
};
use serde::{Deserialize, Serialize};

use super::Timing;
use super::fit::TimedFit;
use super::judges::Finding;
use crate::{Assessment, Grade, Machine, Robustness};

/// The results for one data set.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The first family present. The size, the reference and the recommendation are of this one.
    pub lead: Family,
    /// The size of the problem.
    pub job: Job,
    /// Centring, standardising and the divisor.
    pub preprocessing: Preprocessing,
    /// The backends' seed.
    pub seed: u64,
    /// What each component was held to.
    pub tolerance: Tolerance,
    /// What it ran on.
    pub machine: Machine,
    /// Where the reference came from.
    pub reference: Option<&'static str>,
    /// The reference's k variances.
    pub variances: Vec<f64>,
    /// For each family that was graded, sentences on the axes that the data leaves open.
    pub undetermined: BTreeMap<Family, Vec<String>>,
    /// One for each backend, in the order given.
    pub entries: Vec<Entry>,
}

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

    pub(crate) fn refused(backend: &dyn Backend, error: Error) -> Self {
        match error {
            Error::Memory { .. } => Self::unmeasured(backend, Status::Skipped, error.to_string()),
            Error::Unsuited { reason, .. } => {
                Self::unmeasured(backend, Status::Skipped, reason.to_string())
            }
            Error::Backend { reason, .. } => Self::unmeasured(backend, Status::Failed, reason),
            _ => Self::unmeasured(backend, Status::Failed, error.to_string()),
        }
    }

    pub(crate) fn measured(backend: &dyn Backend, finding: Finding, fit: &TimedFit) -> Self {
        let (run, Finding { assessment, robustness, verdict }) = (fit.model.run().clone(), finding);
        let is_right = assessment.as_ref().map(Assessment::is_right);
        // A backend that runs to a budget never set out to converge, and its miss may be only a note.
        let budgeted = backend.describe().accuracy == Accuracy::Approximate;
        let (status, reason) = match (&run.shortfall, is_right) {
            (Some(_), Some(false)) if !budgeted => (Status::NotConverged, verdict),
            (_, Some(false)) => (Status::Inaccurate, verdict),
            (Some(doubt), _) => {
                (Status::NotConverged, format!("{verdict}, but it reported that {doubt}"))
            }
            (None, None) if budgeted && !run.notes.is_empty() => (Status::NotConverged, verdict),
            (None, _) => (Status::Ok, verdict),
        };
        let (timing, peak_bytes) = (Timing::new(fit.cost.seconds), fit.cost.peak_bytes);
        let kernel = fit.model.kernel_map().map(|map| map.kernel.clone());
        let passes = fit.answer.is_none().then_some(run.passes);
        let failed_runs = usize::from(status != Status::Ok);
        let measured = Measured {
            kernel,
            timing,
            failed_runs,
            peak_bytes,
            passes,
            run,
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
        match self.measured.as_ref().filter(|measured| measured.run.backend != self.backend.name) {
            Some(measured) => format!("{} ({})", self.backend.name, measured.run.backend),
            None => self.backend.name.into(),
        }
    }
}

impl Comparison {
    /// The entries that gave a model.
    pub fn measured(&self) -> impl Iterator<Item = (&Entry, &Measured)> {
        self.entries.iter().filter_map(|entry| Some((entry, entry.measured.as_ref()?)))
    }

    fn why_unranked(&self) -> Option<&'static str> {
        let kernels: Vec<&Kernel> =
            self.measured().filter_map(|(_, measured)| measured.kernel.as_ref()).collect();
        match self.lead {
            Family::Robust => Some(
                "Robust backends are not ranked: `robust` is for bad cells, and `robust-rows` for bad rows.",
            ),
            Family::Kernel if kernels.iter().any(|kernel| *kernel != kernels[0]) => {
                Some("The backends were given different kernels, so they are not ranked.")
            }
            _ => None,
        }
    }

    fn by_speed(&self) -> Vec<(&Entry, &Timing)> {
        if self.why_unranked().is_some() {
            return vec![];
        }
        let mut ranked: Vec<_> = self
            .measured()
            .filter(|(entry, _)| entry.backend.family == self.lead)
            .map(|(entry, measured)| (entry, &measured.timing))
            .collect();
        ranked.sort_by(|a, b| a.1.seconds().total_cmp(&b.1.seconds()));
        ranked
    }

    /// The fastest backend of the leading family that met the tolerance.
    pub fn recommended(&self) -> Option<&Entry> {
        self.by_speed().into_iter().map(|(entry, _)| entry).find(|entry| entry.status == Status::Ok)
    }

    /// The recommendation and its grounds, in a sentence.
    pub fn recommendation(&self) -> String {
        if let Some(reason) = self.why_unranked() {
            return reason.into();
        }
        let ranked = self.by_speed();
        let Some(place) = ranked.iter().position(|(entry, _)| entry.status == Status::Ok) else {
            let surest = if self.lead == Family::Kernel { "kernel" } else { "auto" };
            return format!(
                "No {} backend that ran met the tolerance; include `{surest}` and raise any limit that skips it, or loosen the tolerance.",
                self.lead
            );
        };
        let (best, timing) = ranked[place];
        let name = |entry: &Entry| format!("`{}`", entry.backend.name);
        let mut sentence = format!(
            "Use {}: at {} it is the fastest {} backend that met the tolerance on every component",
            name(best),
            text::seconds(timing.seconds()),
            self.lead
        );
        let method =
            |entry: &Entry| entry.measured.as_ref().map(|measured| measured.run.backend.clone());
        let is_rival = |entry: &Entry| entry.status == Status::Ok && method(entry) != method(best);
        if let Some((rival, slower)) = ranked.iter().find(|(entry, _)| is_rival(entry)) {
            sentence += &match slower.quartiles().0 <= timing.quartiles().1 {
                true => format!(", though {} is within timing noise of it", name(rival)),
                false => format!(
                    ", {:.1}× as fast as {}",
                    slower.seconds() / timing.seconds(),
                    name(rival)
                ),
            };
        }
        let faster: Vec<String> = ranked[..place].iter().map(|(entry, _)| name(entry)).collect();
        if !faster.is_empty() {
            sentence += &format!("; {} ran faster but fell short", text::list(&faster));
        }
        let dropped = |entry: &Entry| {
            entry.assessment().map_or(vec![], |assessment| assessment.select(Grade::is_dropped))
        };
        let keeps_all = |entry: &&Entry| entry.status == Status::Ok && dropped(entry).is_empty();
        if let Some(keeper) =
            ranked.iter().map(|(entry, _)| *entry).find(keeps_all).filter(|_| !keeps_all(&best))
        {
            let dropped = text::components(&dropped(best));
            sentence +=
                &format!(". It gives {dropped} as zero, so use {} if you need them", name(keeper));
        }
        sentence + "."
    }
}
