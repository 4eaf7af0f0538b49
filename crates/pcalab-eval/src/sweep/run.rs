//! Runs trials, and turns whatever happens into rows.

use std::collections::{BTreeMap, HashMap, hash_map};

use pcalab::{Error, Interrupt, Mat, Pca, PlainWording, Precision, Result, Source};
use pcalab_data::Truth;
use pcalab_linalg::dense::product;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::loaded::Loaded;
use super::recovery::Recovery;
use super::roster::Roster;
use super::trial::DataOrigin;
use super::trial_rows::trial_rows;
use super::{CHECKSUM, Measure, Measures, Trial, TrialFit};
use crate::compare::budget::Budget;
use crate::compare::contender::Contender;
use crate::compare::contest::{Contest, Entrant, Repeats};
use crate::compare::judges::Judges;
use crate::compare::runs::JudgedRuns;
use crate::compare::{Entry, Setup};
use crate::judge::Reference;
use crate::machine::Machine;
use crate::results::{Cells, cells};

/// How a contender fared in a trial, and the further measures of its answer.
pub(super) struct Outcome {
    pub entry: Entry,
    pub measures: Measures,
}

impl From<Entry> for Outcome {
    fn from(entry: Entry) -> Self {
        Self { entry, measures: Vec::new() }
    }
}

pub(super) struct Runner<'a> {
    roster: &'a Roster,
    measure: Measure<'a>,
    /// The checksum of each data file, by its name in the spec.
    checksums: BTreeMap<String, String>,
    /// What a trial's number of repeats means.
    pub repeats: fn(usize) -> Repeats,
    machine: Machine,
    /// A pool for each number of threads that a trial has asked for.
    pools: HashMap<usize, ThreadPool>,
    interrupt: Interrupt,
}

impl<'a> Runner<'a> {
    pub fn new(
        roster: &'a Roster,
        measure: Measure<'a>,
        checksums: BTreeMap<String, String>,
    ) -> Self {
        Self {
            roster,
            measure,
            checksums,
            repeats: Repeats::Exactly,
            machine: Machine::current(),
            pools: HashMap::new(),
            interrupt: Interrupt::default(),
        }
    }

    /// Has the threads that it starts watch an `interrupt`.
    pub fn watching(self, interrupt: Option<&Interrupt>) -> Self {
        Self { interrupt: interrupt.cloned().unwrap_or_default(), ..self }
    }

    /// Runs `trials` that share their data. `start` hears of each, and `finish` gets its rows.
    pub fn run(
        &mut self,
        trials: &[&Trial],
        start: &dyn Fn(&Trial),
        finish: &mut dyn FnMut(Vec<Cells>) -> Result<()>,
    ) -> Result<()> {
        start(trials[0]);
        let contenders = trials.iter().map(|trial| self.roster.contender(&trial.method));
        let contenders: Vec<Contender> = contenders.collect::<Result<_>>()?;
        let loaded = Loaded::of(trials[0], contenders.iter().any(Contender::takes_missing_values));
        let source = loaded.as_ref().ok().map(Loaded::source);
        let mut judges = None;

        for (trial, contender) in trials.iter().zip(&contenders) {
            start(trial);
            let pca = match &loaded {
                Ok(loaded) => loaded.pca(trial),
                Err(_) => trial.pca(shape_of(trial, None)),
            };
            let Outcome { entry, measures } = match &loaded {
                Ok(loaded) => self.contest(trial, &[contender], pca, loaded, &mut judges).remove(0),
                Err(why) => Entry::unmeasured(contender, why.status, why.reason.clone()).into(),
            };
            let row = self.common_cells(trial, &entry, pca, source);
            finish(trial_rows(trial, row, &entry, &measures))?;
        }
        Ok(())
    }

    /// Has the `contenders` take turns at the problem of a `trial`. The `judges` serve all trials on this data.
    pub fn contest<'d>(
        &mut self,
        trial: &Trial,
        contenders: &[&Contender],
        pca: Pca,
        loaded: &'d Loaded,
        judges: &mut Option<Judges<'d>>,
    ) -> Vec<Outcome> {
        let judges = judges.get_or_insert_with(|| Judges::new(loaded.samples(), pca, None));
        judges.turn_to(pca, || planted(trial, loaded.truth()));
        let refused = |contender, error| Entry::refused(contender, error, &PlainWording);
        let all_runs = match self.judged_runs(trial, contenders, pca, judges) {
            Ok(all_runs) => all_runs,
            Err(error) => {
                let Entry { status, reason, .. } = refused(contenders[0], error);
                let unmeasured = |&contender| Entry::unmeasured(contender, status, reason.clone());
                return contenders.iter().map(unmeasured).map(Outcome::from).collect();
            }
        };
        // A fit that was interrupted looks like one that failed.
        Interrupt::check();
        let mut outcomes = Vec::new();
        for (contender, runs) in contenders.iter().zip(all_runs) {
            let outcome = runs.and_then(|runs| self.measured(trial, runs, pca, loaded));
            outcomes.push(outcome.unwrap_or_else(|error| refused(contender, error).into()));
        }
        outcomes
    }

    fn judged_runs(
        &mut self,
        trial: &Trial,
        contenders: &[&Contender],
        pca: Pca,
        judges: &mut Judges<'_>,
    ) -> Result<Vec<Result<JudgedRuns>>> {
        let mut entrants = Vec::new();
        for contender in contenders {
            // Categories do not change the size of a fit, and a family that refuses them is only skipped.
            let job = pca.mixed(0).job(judges.samples().rows, contender.describe().family)?;
            entrants.push(Entrant { contender, pca, job });
        }
        let contest = Contest {
            time_limit: trial.options.time_limit(),
            solver_limit: trial.options.time_limit(),
            budget: Budget::unlimited(),
            repeats: (self.repeats)(trial.options.repeats()),
            pool: Some(self.pool(self.threads(trial))?),
            observe: &|_| (),
        };
        Ok(contest.run(&entrants, judges))
    }

    /// Takes the further measures of what the first of some `runs` found.
    fn measured(
        &self,
        trial: &Trial,
        runs: JudgedRuns,
        pca: Pca,
        loaded: &Loaded,
    ) -> Result<Outcome> {
        let (source, truth) = (loaded.source(), loaded.truth());
        let Recovery { mut measures, miss } =
            Recovery::of(runs.first(), trial, &pca, source, truth)?;
        if let Some(model) = runs.first().model() {
            measures.extend((self.measure)(&TrialFit { trial, source, truth, model })?);
        }
        let mut entry = runs.into_entry();
        if let Some(miss) = miss {
            entry.overrule(&miss);
        }
        Ok(Outcome { entry, measures })
    }

    /// The cells that any table of results has, and the checksum of the trial's file.
    fn common_cells(
        &self,
        trial: &Trial,
        entry: &Entry,
        mut pca: Pca,
        source: Option<Source<'_>>,
    ) -> Cells {
        let mut precision = trial.options.dtype.unwrap_or(Precision::F64);
        if let Some(source) = source {
            precision = source.precision();
            if let Ok(job) = pca.mixed(0).job(source, entry.backend.family) {
                pca = pca.components(job.components);
            }
        }
        let machine = &Machine { threads: self.threads(trial), ..self.machine.clone() };
        let shape = shape_of(trial, source);
        let setup = Setup { data: &trial.data.name, shape, precision, pca, machine };
        let mut row = cells(&setup.row(entry));
        if let DataOrigin::File { written, .. } = &trial.data.origin {
            row.push((CHECKSUM.into(), self.checksums[written].clone()));
        }
        row
    }

    fn threads(&self, trial: &Trial) -> usize {
        trial.options.threads.unwrap_or(self.machine.threads)
    }

    fn pool(&mut self, threads: usize) -> Result<&ThreadPool> {
        Ok(match self.pools.entry(threads) {
            hash_map::Entry::Occupied(slot) => slot.into_mut(),
            hash_map::Entry::Vacant(slot) => {
                slot.insert(warm_pool(threads, self.interrupt.clone())?)
            }
        })
    }
}

/// A pool whose threads have each done one large product. That makes a buffer which the thread keeps,
/// and which should not count towards the memory of any one fit.
fn warm_pool(threads: usize, interrupt: Interrupt) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().start_handler(move |_| interrupt.watch());
    let pool = builder.num_threads(threads).build().map_err(|error| {
        Error::invalid("threads", threads, format!("a number that can be started ({error})"))
    })?;
    let square = Mat::zeros(100, 100);
    pool.broadcast(|_| product(square.as_ref(), square.as_ref()));
    Ok(pool)
}

/// The shape of a trial's data, which a recipe tells even if the data could not be made.
fn shape_of(trial: &Trial, source: Option<Source<'_>>) -> Option<(usize, usize)> {
    match source {
        Some(source) => Some(source.shape()),
        None => trial.recipe().map(|recipe| (recipe.rows, recipe.columns)),
    }
}

/// The planted answer, if it is the answer to this trial.
fn planted(trial: &Trial, truth: Option<&Truth>) -> Option<Reference> {
    let Truth { variances, axes, .. } = truth?;
    if !trial.recipe()?.is_pure() || trial.options.standardize || variances.is_empty() {
        return None;
    }
    Some(Reference::planted(variances, axes))
}
