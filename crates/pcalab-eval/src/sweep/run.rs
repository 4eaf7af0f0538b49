//! Runs trials, and turns whatever happens into rows.

use std::collections::{BTreeMap, HashMap, hash_map};
use std::sync::Arc;

use pcalab::{Backend, Error, Family, Mat, Pca, PlainWording, Precision, Result, Source};
use pcalab_data::Truth;
use pcalab_linalg::dense::product;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::loaded::Loaded;
use super::recovery::Recovery;
use super::trial::{DataOrigin, TrialOptions};
use super::trial_rows::trial_rows;
use super::{CHECKSUM, Measure, Measures, Registry, Trial, TrialFit};
use crate::compare::contest::{Contest, Entrant, Repeats};
use crate::compare::judges::Judges;
use crate::compare::{Entry, Setup};
use crate::judge::Reference;
use crate::machine::{Machine, available_memory};
use crate::results::{Cells, cells};

/// The judges of the last trial, which the next can share if it asks for the same fit.
struct SharedJudges<'a> {
    /// The family, the options and the seed of that fit.
    made_for: (Family, TrialOptions, u64),
    judges: Judges<'a>,
}

pub(super) struct Runner<'a> {
    registry: Registry,
    measure: Measure<'a>,
    /// The checksum of each data file, by its name in the spec.
    checksums: &'a BTreeMap<String, String>,
    machine: Machine,
    /// A pool for each number of threads that a trial has asked for.
    pools: HashMap<usize, ThreadPool>,
}

impl<'a> Runner<'a> {
    pub fn new(
        registry: Registry,
        measure: Measure<'a>,
        checksums: &'a BTreeMap<String, String>,
    ) -> Self {
        Self { registry, measure, checksums, machine: Machine::current(), pools: HashMap::new() }
    }

    /// Whether two trials have the same matrix.
    pub fn share_data(a: &Trial, b: &Trial) -> bool {
        Arc::ptr_eq(&a.data, &b.data)
            && a.options.dtype == b.options.dtype
            && (a.seed == b.seed || a.recipe().is_none())
    }

    /// Runs `trials` that share their data. `start` hears of each, and `finish` gets its rows.
    pub fn run(
        &mut self,
        trials: &[&Trial],
        start: &dyn Fn(&Trial),
        finish: &mut dyn FnMut(Vec<Cells>) -> Result<()>,
    ) -> Result<()> {
        start(trials[0]);
        let backends = trials.iter().map(|trial| trial.contender.backend(self.registry));
        let backends: Vec<Box<dyn Backend>> = backends.collect::<Result<_>>()?;
        let keeps_missing = backends.iter().any(|backend| backend.abilities().missing_values);
        let loaded = Loaded::of(trials[0], keeps_missing);
        let source = loaded.as_ref().ok().map(Loaded::source);
        let memory = available_memory();
        let mut shared = None;

        for (trial, mut backend) in trials.iter().zip(backends) {
            start(trial);
            let mut pca = trial.pca(shape_of(trial, source));
            pca.memory = memory;
            let outcome = match &loaded {
                Ok(loaded) => self
                    .attempt(trial, &*backend, pca, loaded, &mut shared)
                    .map_err(|error| Entry::refused(&*backend, error, &PlainWording)),
                Err(why) => Err(Entry::unmeasured(&*backend, why.status, why.reason.clone())),
            };
            let (mut entry, measures) = outcome.unwrap_or_else(|entry| (entry, Vec::new()));
            entry.note_settings(&mut *backend);
            let row = self.common_cells(trial, &entry, pca, source);
            finish(trial_rows(trial, row, &entry, &measures))?;
        }
        Ok(())
    }

    /// Times and judges one trial, and takes the further measures of its model.
    fn attempt<'d>(
        &mut self,
        trial: &Trial,
        backend: &dyn Backend,
        pca: Pca,
        loaded: &'d Loaded,
        shared: &mut Option<SharedJudges<'d>>,
    ) -> Result<(Entry, Measures)> {
        let source = loaded.source();
        let family = backend.describe().family;
        let made_for = (family, trial.options, trial.seed);
        shared.take_if(|shared| shared.made_for != made_for);
        let shared = shared.get_or_insert_with(|| SharedJudges {
            made_for,
            judges: Judges::new(source.into(), pca, planted(trial, loaded.truth())),
        });

        let entrant = Entrant { backend, pca, job: pca.job(source, family)? };
        let contest = Contest {
            time_limit: trial.options.time_limit(),
            repeats: Repeats::Exactly(trial.options.repeats()),
            pool: Some(self.pool(self.threads(trial))?),
            observe: &|_| (),
        };
        let runs = contest.run(&[entrant], &mut shared.judges).remove(0)?;

        let fit = TrialFit { trial, source, truth: loaded.truth(), model: runs.first_model() };
        let Recovery { mut measures, miss } = Recovery::of(&fit)?;
        measures.extend((self.measure)(&fit)?);
        let mut entry = runs.into_entry();
        if let Some(miss) = miss {
            entry.overrule(&miss);
        }
        Ok((entry, measures))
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
            if let Ok(job) = pca.job(source, entry.backend.family) {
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
            hash_map::Entry::Vacant(slot) => slot.insert(warm_pool(threads)?),
        })
    }
}

/// A pool whose threads have each done one large product. That makes a buffer which the thread keeps,
/// and which should not count towards the memory of any one fit.
fn warm_pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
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
