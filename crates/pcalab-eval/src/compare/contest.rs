//! The one loop that times and judges backends, for a comparison and for a sweep alike.

use pcalab::{Backend, Error, Job, Message, Pca, Result, text};
use rayon::ThreadPool;

use super::Progress;
use super::fit::{TimedFit, timed_fit, too_large};
use super::judges::Judges;
use super::runs::JudgedRuns;

/// A backend, and the fit that it is asked for.
pub(crate) struct Entrant<'a> {
    pub backend: &'a dyn Backend,
    pub pca: Pca,
    /// The size of that fit.
    pub job: Job,
}

/// How often each backend is run.
#[derive(Clone, Copy)]
pub(crate) enum Repeats {
    /// As often as a short while allows.
    ByTime,
    Exactly(usize),
}

/// The rules under which backends are timed and judged.
pub(crate) struct Contest<'a> {
    /// A backend whose estimate for one fit is over this many seconds is not run.
    pub time_limit: f64,
    pub repeats: Repeats,
    /// Where the fits run, if not on the current pool. The judges always work on the current one.
    pub pool: Option<&'a ThreadPool>,
    pub observe: &'a dyn Fn(Progress),
}

impl Contest<'_> {
    /// For each entrant, its judged runs on the data of the `judges`, or the error that ended them.
    pub fn run(
        &self,
        entrants: &[Entrant<'_>],
        judges: &mut Judges<'_>,
    ) -> Vec<Result<JudgedRuns>> {
        let mut outcomes = Vec::new();
        for entrant in entrants {
            outcomes.push(self.first_run(entrant, judges));
        }
        // Repeats take turns, so that a busy spell on the machine slows all backends alike.
        while outcomes.iter().flatten().any(|runs| self.wants_more(runs)) {
            for (entrant, outcome) in entrants.iter().zip(&mut outcomes) {
                if let Ok(runs) = outcome
                    && self.wants_more(runs)
                    && let Err(error) = self.repeat(entrant, runs, judges)
                {
                    *outcome = Err(error);
                }
            }
        }
        outcomes
    }

    fn first_run(&self, entrant: &Entrant<'_>, judges: &mut Judges<'_>) -> Result<JudgedRuns> {
        let time_limit = self.time_limit;
        if let Some(reason) = self.in_pool(|| refusal(entrant, time_limit)) {
            return Err(Error::Unsuited { backend: entrant.backend.describe().name, reason });
        }
        let fit = self.fit(entrant, 1, judges)?;
        JudgedRuns::new(entrant.backend, fit, judges)
    }

    fn repeat(
        &self,
        entrant: &Entrant<'_>,
        runs: &mut JudgedRuns,
        judges: &mut Judges<'_>,
    ) -> Result<()> {
        let fit = self.fit(entrant, runs.timing().runs() + 1, judges)?;
        runs.add(entrant.backend, &fit, judges)
    }

    fn wants_more(&self, runs: &JudgedRuns) -> bool {
        match self.repeats {
            Repeats::ByTime => runs.timing().wants_more(),
            Repeats::Exactly(count) => runs.timing().runs() < count,
        }
    }

    fn fit(&self, entrant: &Entrant<'_>, run: usize, judges: &Judges<'_>) -> Result<TimedFit> {
        (self.observe)(Progress::Fit { backend: entrant.backend.describe().name, run });
        let samples = judges.samples();
        self.in_pool(|| timed_fit(&entrant.pca, entrant.backend, samples))
    }

    fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// Why an entrant should not be run: it cannot take the job, or its estimate is over a limit.
fn refusal(entrant: &Entrant<'_>, time_limit: f64) -> Option<Message> {
    let Entrant { backend, pca, job } = entrant;
    let family = backend.describe().family;
    if pca.preprocessing.indicators > 0 && !family.takes_categories() {
        return Some(format!("a {family} backend cannot take categories").into());
    }
    if let Some(reason) = backend.refusal(job) {
        return Some(reason);
    }
    if let Some(reason) = too_large(backend.least_memory(job), pca.memory) {
        return Some(reason.into());
    }
    let seconds = backend.cost(job).seconds;
    if seconds > time_limit {
        let needed = text::seconds(seconds);
        let limit = text::seconds(time_limit);
        return Some(
            format!("one fit would take about {needed}, over the time limit of {limit}").into(),
        );
    }
    None
}
