//! Runs trials, and turns whatever happens into rows.

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use pcalab::{Backend, Error, Family, Mat, Pca, Precision, Result, Source, Stored};
use pcalab_data::{Generated, ReadOptions, Table, Truth};
use pcalab_linalg::dense::product;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::json;

use super::recovery::Recovery;
use super::trial::{DataOrigin, TrialOptions};
use super::{CHECKSUM, Measure, Measures, Registry, Trial, TrialFit};
use crate::compare::Setup;
use crate::compare::fit::{timed_fit, too_costly, too_large};
use crate::compare::judges::Judges;
use crate::compare::runs::Runs;
use crate::results::{Cells, cells};
use crate::{Entry, Judge, Machine, Reference, Status, available_memory};

enum Loaded {
    Generated(Stored, Box<Truth>),
    Table(Box<Table>),
}

impl Loaded {
    fn source(&self) -> Source<'_> {
        match self {
            Self::Generated(data, _) => data.source(),
            Self::Table(table) => table.source(),
        }
    }

    fn truth(&self) -> Option<&Truth> {
        if let Self::Generated(_, truth) = self { Some(truth) } else { None }
    }
}

/// The judges of the last trial, and what it was made for.
type Judged<'a> = Option<((Family, TrialOptions, u64), Judges<'a>)>;

pub(super) struct Runner<'a> {
    registry: Registry,
    measure: Measure<'a>,
    /// The checksum of each data file, by its name in the spec.
    checksums: &'a BTreeMap<String, String>,
    machine: Machine,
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
        let loaded = load(trials[0], backends.iter().any(|backend| backend.accepts_gaps()));
        let (mut judged, memory) = (None, available_memory());
        for (trial, mut backend) in trials.iter().zip(backends) {
            start(trial);
            let source = loaded.as_ref().ok().map(Loaded::source);
            let shape = source
                .map(|source| source.shape())
                .or(trial.recipe().map(|recipe| (recipe.rows, recipe.columns)));
            let mut pca = trial.pca(shape);
            pca.memory = memory;
            let (mut entry, measures) = match &loaded {
                Ok(loaded) => (self.attempt(trial, &*backend, pca, loaded, &mut judged))
                    .unwrap_or_else(|error| (Entry::refused(&*backend, error), vec![])),
                Err((status, reason)) => {
                    (Entry::unmeasured(&*backend, *status, reason.clone()), vec![])
                }
            };
            entry.note_settings(&mut *backend);
            if let Some(job) = source.and_then(|source| pca.job(source, entry.backend.family).ok())
            {
                pca = pca.components(job.components);
            }
            let precision = source
                .map(|source| source.precision())
                .or(trial.options.dtype)
                .unwrap_or(Precision::F64);
            let machine = &Machine {
                threads: trial.options.threads.unwrap_or(self.machine.threads),
                ..self.machine.clone()
            };
            let setup = Setup { data: &trial.data.name, shape, precision, pca, machine };
            let mut row = cells(&setup.row(&entry));
            if let DataOrigin::File { written, .. } = &trial.data.origin {
                row.push((CHECKSUM.into(), self.checksums[written].clone()));
            }
            finish(rows(trial, row, &entry, &measures))?;
        }
        Ok(())
    }

    fn attempt<'d>(
        &mut self,
        trial: &Trial,
        backend: &dyn Backend,
        pca: Pca,
        loaded: &'d Loaded,
        judged: &mut Judged<'d>,
    ) -> Result<(Entry, Measures)> {
        let (source, truth, family) = (loaded.source(), loaded.truth(), backend.describe().family);
        let (job, measure, pool) =
            (pca.job(source, family)?, self.measure, self.pool(trial.options.threads)?);
        if let Some(reason) =
            pool.install(|| too_costly(backend, &job, trial.options.time_limit(), pca.memory))
        {
            return Ok((Entry::unmeasured(backend, Status::Skipped, reason), vec![]));
        }
        let fit = || pool.install(|| timed_fit(&pca, backend, source));
        let first = fit()?;

        let purpose = (family, trial.options, trial.seed);
        judged.take_if(|(made_for, _)| *made_for != purpose);
        let (_, judges) = match judged {
            Some(judged) => judged,
            None => {
                let judge = || Judge::new(source, &pca, planted(trial, truth));
                let classical = (family == Family::Classical).then(judge).transpose()?;
                judged.insert((purpose, Judges { source, pca, classical, kernel: None }))
            }
        };
        let mut series = Runs::new(backend, &first, judges)?;
        for _ in 1..trial.options.repeats() {
            series.add(backend, &fit()?, judges)?;
        }
        let mut entry = series.into_entry();
        let fitted = TrialFit { trial, source, truth, model: &first.model };
        let recovery = Recovery::of(&fitted)?;
        if let Some(miss) = recovery.miss {
            entry.overrule(&miss);
        }
        Ok((entry, [recovery.measures, measure(&fitted)?].concat()))
    }

    fn pool(&mut self, threads: Option<usize>) -> Result<&ThreadPool> {
        let threads = threads.unwrap_or(self.machine.threads);
        Ok(match self.pools.entry(threads) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => {
                let pool = ThreadPoolBuilder::new().num_threads(threads).build();
                let pool = pool.map_err(|error| {
                    Error::invalid(
                        "threads",
                        threads,
                        format!("a number that can be started ({error})"),
                    )
                })?;
                // Each thread's first large product makes a buffer that it keeps, and that no one fit should answer for.
                let square = Mat::zeros(100, 100);
                pool.broadcast(|_| product(square.as_ref(), square.as_ref()));
                slot.insert(pool)
            }
        })
    }
}

/// A trial's data, or the status and the reason for all the trials that need it.
fn load(trial: &Trial, gaps: bool) -> Result<Loaded, (Status, String)> {
    let failed = |error: &dyn ToString| (Status::Failed, error.to_string());
    let with = |options: &ReadOptions| {
        ReadOptions {
            precision: trial.options.dtype,
            memory: available_memory(),
            ..options.clone()
        }
        .keeping_gaps(gaps)
    };
    let table = match &trial.data.origin {
        DataOrigin::File { path, options, .. } => Table::read(path, &with(options)),
        DataOrigin::Sample(sample, options) => sample.read(&with(options)),
        DataOrigin::Generated(recipe) => {
            if let Some(reason) = too_large(recipe.bytes(), available_memory()) {
                return Err((Status::Skipped, format!("to generate the data, {reason}")));
            }
            let Generated { data, truth } =
                recipe.generate(trial.seed).map_err(|error| failed(&error))?;
            let precision = trial.options.dtype.unwrap_or(Precision::F64);
            return Ok(Loaded::Generated(Stored::rounded(data, precision), Box::new(truth)));
        }
    };
    // The row names the data already, and the folders above it are nobody else's business.
    table.map(|table| Loaded::Table(table.into())).map_err(|error| match error {
        pcalab_data::Error::Content { fault, .. } => failed(&fault),
        other => failed(&other),
    })
}

/// The planted answer, if it is the answer to this trial.
fn planted(trial: &Trial, truth: Option<&Truth>) -> Option<Reference> {
    let Truth { variances, axes, .. } = truth?;
    let applies = trial.recipe()?.is_pure() && !trial.options.standardize && !variances.is_empty();
    applies.then(|| Reference::planted(variances, axes))
}

/// A trial's row, or its row for each component, from the cells that any result has.
fn rows(trial: &Trial, mut row: Cells, entry: &Entry, measures: &Measures) -> Vec<Cells> {
    let insert = |row: &mut Cells, before: &str, new: Cells| {
        let place = row.iter().position(|(name, _)| name == before).unwrap_or(row.len());
        row.splice(place..place, new);
    };
    let settings =
        trial.contender.settings.iter().map(|(key, value)| (format!("set.{key}"), value.clone()));
    let cell = |&(name, value): &(&str, f64)| match value as u32 {
        count if f64::from(count) == value => cells(&json!({ name: count })),
        _ => cells(&json!({ name: value })),
    };
    let parameters =
        trial.data.parameters.iter().filter(|(key, _)| key != "rows" && key != "columns");
    insert(&mut row, "data", vec![("trial".into(), trial.name.clone())]);
    insert(&mut row, "rows", parameters.cloned().collect());
    insert(&mut row, "status", settings.collect());
    insert(&mut row, "settings", measures.iter().flat_map(cell).collect());
    let Some(assessment) = entry.assessment().filter(|_| trial.options.by_component) else {
        return vec![row];
    };
    let numbered = assessment.grades.iter().zip(1..).map(|(grade, number): (_, usize)| {
        let mut row = row.clone();
        insert(&mut row, "status", vec![("component".into(), number.to_string())]);
        let own = json!({
            "reference_variance": grade.expected,
            "component_error": grade.value_error,
            "component_sine": grade.sine,
            "component_excess": grade.excess,
        });
        insert(&mut row, "settings", cells(&own));
        row
    });
    numbered.collect()
}
