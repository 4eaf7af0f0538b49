//! Runs, times and grades a list of backends on one data set.

pub(crate) mod attempt;
pub(crate) mod budget;
mod comparison;
pub(crate) mod contender;
pub(crate) mod contest;
mod entry;
pub(crate) mod fit;
pub(crate) mod judges;
mod outside;
mod rows;
pub(crate) mod runs;
mod timing;

use pcalab::{Backend, Error, Family, Pca, PlainWording, Result, Samples, Stored, Wording};

use self::budget::Budget;
pub use self::comparison::Comparison;
use self::contender::Contender;
pub use self::contender::Lineup;
use self::contest::{Contest, Entrant, Repeats};
pub use self::entry::{Entry, Measured, Status};
pub use self::fit::{Spent, TimedFit, timed_fit};
use self::judges::Judges;
pub use self::outside::Outside;
pub(crate) use self::rows::Setup;
pub use self::rows::{ComponentRow, ResultRow};
pub use self::timing::Timing;
use crate::judge::{Judge, Reference};
use crate::machine::{Machine, available_memory};
use crate::solver::Solver;

/// The seconds that a whole comparison keeps to by default.
const USUAL_BUDGET: f64 = 60.0;
/// The default limit on the estimate for one fit, in seconds.
const USUAL_TIME_LIMIT: f64 = 10.0;
/// On large data the default limit rises to this many times the estimate for the quickest backend.
const TIMES_THE_QUICKEST: f64 = 5.0;

/// The options of a comparison.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compare {
    /// The fit that every backend is asked for. Its memory limit defaults to [`available_memory`].
    pub pca: Pca,
    /// Skips backends expected to take more seconds than this for one fit. The default is 10, or
    /// five times the estimate for the quickest backend if that is more. An outside solver is stopped
    /// at this limit, or if there is none, at its share of the budget.
    pub time_limit: Option<f64>,
    /// The seconds to keep to in all, 60 by default. Repeats are dropped first, and then the slowest
    /// backends. If only a `time_limit` is given, that alone decides which backends run.
    pub budget: Option<f64>,
    /// Outside solvers, which are run beside the backends.
    pub solvers: Vec<Solver>,
    /// How often each backend is timed. By default that is up to 25 times, as time allows.
    pub repeats: Option<usize>,
    /// The right answer, if it is known.
    pub reference: Option<Reference>,
    /// The terms in which the reason of each entry gives any remedy.
    pub wording: &'static dyn Wording,
}

/// What a comparison is about to do.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// Compute the reference.
    Reference,
    /// Fit with a backend.
    Fit {
        /// Its name.
        backend: &'static str,
        /// Which of its runs this is, from 1.
        run: usize,
    },
}

impl Compare {
    /// Compares fits with the options `pca`.
    pub fn new(pca: Pca) -> Self {
        Self {
            pca,
            time_limit: None,
            budget: None,
            solvers: Vec::new(),
            repeats: None,
            reference: None,
            wording: &PlainWording,
        }
    }

    /// Times and grades the `backends` on some rows, which may be [weighted](Samples).
    ///
    /// It fails only if the data or the options are bad: a backend that fails, or that cannot take the
    /// problem, is an entry. Any steps are taken and missing values filled once, beforehand, and that is not timed.
    pub fn run<'a>(
        &self,
        samples: impl Into<Samples<'a>>,
        backends: Vec<Box<dyn Backend>>,
        observe: &dyn Fn(Progress),
    ) -> Result<Comparison> {
        with_prepared_rows(samples.into(), self.pca, |samples, pca| {
            Self { pca, ..self.clone() }.run_prepared(samples, backends, observe)
        })
    }

    fn run_prepared(
        &self,
        samples: Samples<'_>,
        backends: Vec<Box<dyn Backend>>,
        observe: &dyn Fn(Progress),
    ) -> Result<Comparison> {
        for (name, seconds) in [("the time limit", self.time_limit), ("the budget", self.budget)] {
            if let Some(bad) = seconds.filter(|seconds| !(0.0..).contains(seconds)) {
                return Err(Error::invalid(name, bad, "0 or more seconds"));
            }
        }
        if self.repeats == Some(0) {
            return Err(Error::invalid("the number of repeats", 0, "at least 1"));
        }
        let drops_backends = self.budget.is_some() || self.time_limit.is_none();
        let budget = Budget::starting_now(self.budget.unwrap_or(USUAL_BUDGET), drops_backends);
        let mut contenders: Vec<Contender> = backends.into_iter().map(Contender::from).collect();
        contenders.extend(self.solvers.iter().cloned().map(Contender::from));
        let families = contenders.iter().map(|contender| contender.describe().family);
        let lead = families.min().unwrap_or(Family::Classical);

        // The limit on memory is for the backends: the references may use whatever is free.
        let mut unlimited = self.pca;
        unlimited.memory = available_memory();
        let mut judges = Judges::new(samples, unlimited, self.reference.clone());
        judges.wording = self.wording;
        let mut pca = self.pca;
        pca.memory = pca.memory.or(unlimited.memory);
        let mut classical = pca;
        if lead == Family::Classical {
            observe(Progress::Reference);
            // Rounding could take a share either way, so the classical backends all get the judge's k.
            classical = pca.components(judges.classical()?.components());
        }
        let options = |family| if family == Family::Classical { classical } else { pca };
        let job = options(lead).job(samples.rows, lead)?;

        let mut entrants = Vec::new();
        for contender in &contenders {
            let family = contender.describe().family;
            let pca = options(family);
            // Categories and genotypes do not change the size of a fit, and a family that refuses them
            // is only skipped.
            let mut of_numbers = pca.mixed(0);
            of_numbers.preprocessing.genotypes &= family.takes_genotypes();
            let job = of_numbers.job(samples.rows, family)?;
            entrants.push(Entrant { contender, pca, job });
        }
        let entries = self.entries(&entrants, budget, &mut judges, observe)?;

        let judge = judges.leading();
        Ok(Comparison {
            lead,
            job,
            preprocessing: self.pca.preprocessing,
            is_weighted: samples.weights.is_some(),
            seed: self.pca.seed,
            tolerance: job.tolerance,
            machine: Machine::current(),
            reference: judge.map(|judge| judge.reference().method),
            variances: judge.map(Judge::true_variances).unwrap_or_default(),
            undetermined: judges.undetermined(),
            entries,
        })
    }

    /// How each of the `entrants` fares.
    fn entries(
        &self,
        entrants: &[Entrant<'_>],
        budget: Budget,
        judges: &mut Judges<'_>,
        observe: &dyn Fn(Progress),
    ) -> Result<Vec<Entry>> {
        let estimates = entrants.iter().filter_map(Entrant::estimate);
        let quickest = estimates.reduce(f64::min).unwrap_or(0.0);
        let usual = USUAL_TIME_LIMIT.max(TIMES_THE_QUICKEST * quickest);
        // The backends together get as large a share as each solver.
        let share = budget.seconds() / (self.solvers.len() + 1) as f64;
        let share = if self.budget.is_some() { share } else { share.max(usual) };
        let stated = self.time_limit.filter(|seconds| seconds.is_finite());
        let contest = Contest {
            time_limit: self.time_limit.unwrap_or(usual),
            solver_limit: stated.unwrap_or(share),
            budget,
            repeats: self.repeats.map_or(Repeats::ByTime, Repeats::Exactly),
            pool: None,
            observe,
        };

        let mut entries = Vec::new();
        for (entrant, outcome) in entrants.iter().zip(contest.run(entrants, judges)) {
            match outcome {
                Ok(runs) => entries.push(runs.into_entry()),
                // The fault is the data's, and not the backend's.
                Err(
                    error @ (Error::NotFinite { .. }
                    | Error::OutOfRange { .. }
                    | Error::Weight { .. }),
                ) => {
                    return Err(error);
                }
                Err(error) => entries.push(Entry::refused(entrant.contender, error, self.wording)),
            }
        }
        Ok(entries)
    }
}

/// Does `work` on the `samples` as the encoder of `pca` prepares and fills them, and with the options that are then
/// left. That sets apart what a backend does from what is done for every backend alike.
pub(crate) fn with_prepared_rows<T>(
    samples: Samples<'_>,
    mut pca: Pca,
    work: impl FnOnce(Samples<'_>, Pca) -> Result<T>,
) -> Result<T> {
    let prepared = prepared_rows(samples, &pca)?;
    pca.impute = None;
    let rows = prepared.as_ref().map_or(samples.rows, Stored::source);
    work(Samples { rows, weights: samples.weights }, pca.without_steps())
}

/// A copy of the rows after any steps of `pca`, and as its encoder fills them, unless they need neither.
pub(crate) fn prepared_rows(samples: Samples<'_>, pca: &Pca) -> Result<Option<Stored>> {
    let prepared = pca.prepare(samples)?;
    let rows = prepared.as_ref().map_or(samples.rows, Stored::source);
    if pca.impute.is_none() || !rows.has_gaps() {
        return Ok(prepared);
    }
    let filled = pca.without_steps().encoder(Samples { rows, ..samples })?.fill(rows)?;
    Ok(filled.or(prepared))
}
