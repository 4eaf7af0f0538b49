//! Runs, times and grades a list of backends on one data set.

pub(crate) mod encoded;
pub(crate) mod fit;
pub(crate) mod judges;
mod outcome;
mod outside;
mod rows;
pub(crate) mod runs;
mod timing;

use pcalab::{Backend, Components, Error, Family, Job, Pca, Result, Source};

use self::encoded::Encoded;
use self::fit::too_costly;
pub use self::fit::{Spent, TimedFit, timed_fit};
use self::judges::Judges;
pub use self::outcome::{Comparison, Entry, Measured, Status};
pub use self::outside::Outside;
pub(crate) use self::rows::Setup;
pub use self::rows::{ComponentRow, ResultRow};
use self::runs::Runs;
pub use self::timing::Timing;
use crate::{Judge, Machine, Reference, available_memory};

/// The options of a comparison.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compare {
    /// The fit that every backend is asked for. Its memory limit defaults to [`available_memory`].
    pub pca: Pca,
    /// Skips backends expected to take more seconds than this for one fit. The default is 10, or
    /// five times the estimate for the quickest backend if that is more.
    pub time_limit: Option<f64>,
    /// The right answer, if it is known.
    pub reference: Option<Reference>,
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
        Self { pca, time_limit: None, reference: None }
    }

    /// Fails only if the data or the options are bad: a backend that fails is an entry. Any missing values
    /// are filled and any categories weighted once, beforehand, and that is not timed.
    pub fn run(
        &self,
        source: Source<'_>,
        backends: Vec<Box<dyn Backend>>,
        observe: &dyn Fn(Progress),
    ) -> Result<Comparison> {
        let encoded = Encoded::new(source, self.pca)?;
        Self { pca: encoded.pca, ..self.clone() }.run_encoded(encoded.source(), backends, observe)
    }

    fn run_encoded(
        &self,
        source: Source<'_>,
        mut backends: Vec<Box<dyn Backend>>,
        observe: &dyn Fn(Progress),
    ) -> Result<Comparison> {
        if let Some(seconds) = self.time_limit.filter(|seconds| !(0.0..).contains(seconds)) {
            return Err(Error::invalid("the time limit", seconds, "0 or more seconds"));
        }
        let families = || backends.iter().map(|backend| backend.describe().family);
        let lead = families().min().unwrap_or(Family::Classical);
        // The limit is on the backends: the references may use whatever is free.
        let mut judges = Judges { source, pca: self.pca, classical: None, kernel: None };
        let free = available_memory();
        judges.pca.memory = free;
        if lead == Family::Classical {
            observe(Progress::Reference);
            judges.classical = Some(Judge::new(source, &judges.pca, self.reference.clone())?);
        }
        let options = |family: Family| {
            let mut pca = self.pca;
            pca.memory = pca.memory.or(free);
            // Rounding could take a share either way, so the classical backends are all given its k.
            if let (Family::Classical, Some(judge)) = (family, &judges.classical) {
                pca.components = Components::Count(judge.components());
            }
            pca
        };
        let job = options(lead).job(source, lead)?;
        let plans = families().map(|family| {
            let pca = options(family);
            Ok((pca, pca.job(source, family)?))
        });
        let plans: Vec<(Pca, Job)> = plans.collect::<Result<_>>()?;
        let estimates =
            backends.iter().zip(&plans).map(|(backend, (_, job))| backend.cost(job).seconds);
        let time_limit =
            self.time_limit.unwrap_or((5.0 * estimates.fold(f64::INFINITY, f64::min)).max(10.0));

        let fit = |index: usize, run: usize| {
            observe(Progress::Fit { backend: backends[index].describe().name, run });
            timed_fit(&plans[index].0, &*backends[index], source)
        };
        // Each is the runs of a backend so far, or the entry that says why it has none.
        let mut contenders: Vec<Result<Runs, Entry>> = Vec::new();
        for (index, (pca, job)) in plans.iter().enumerate() {
            let backend = &*backends[index];
            if let Some(reason) = too_costly(backend, job, time_limit, pca.memory) {
                contenders.push(Err(Entry::unmeasured(backend, Status::Skipped, reason)));
                continue;
            }
            match fit(index, 1).and_then(|first| Runs::new(backend, &first, &mut judges)) {
                Ok(series) => contenders.push(Ok(series)),
                Err(error @ (Error::NotFinite { .. } | Error::OutOfRange { .. })) => {
                    return Err(error);
                }
                Err(error) => contenders.push(Err(Entry::refused(backend, error))),
            }
        }

        // Repeats take turns, so that a busy spell on the machine slows all backends alike.
        let mut repeating = true;
        while std::mem::take(&mut repeating) {
            for (index, contender) in contenders.iter_mut().enumerate() {
                let Some(series) =
                    contender.as_mut().ok().filter(|series| series.timing().wants_more())
                else {
                    continue;
                };
                repeating = true;
                let backend = &*backends[index];
                let again = fit(index, series.timing().runs() + 1);
                if let Err(error) = again.and_then(|again| series.add(backend, &again, &mut judges))
                {
                    *contender = Err(Entry::refused(backend, error));
                }
            }
        }
        let mut entries: Vec<Entry> = contenders
            .into_iter()
            .map(|contender| contender.map_or_else(|entry| entry, Runs::into_entry))
            .collect();
        backends
            .iter_mut()
            .zip(&mut entries)
            .for_each(|(backend, entry)| entry.note_settings(&mut **backend));
        let by_family = [(Family::Classical, &judges.classical), (Family::Kernel, &judges.kernel)];
        let undetermined = by_family
            .into_iter()
            .filter_map(|(family, judge)| Some((family, judge.as_ref()?.undetermined())))
            .collect();
        let judge = judges.classical.or(judges.kernel);
        let variances = |judge: &Judge<'_>| {
            (0..judge.components()).map(|j| judge.reference().variance(j)).collect()
        };
        Ok(Comparison {
            lead,
            job,
            preprocessing: self.pca.preprocessing,
            seed: self.pca.seed,
            tolerance: job.tolerance,
            machine: Machine::current(),
            reference: judge.as_ref().map(|judge| judge.reference().method),
            variances: judge.as_ref().map_or(vec![], variances),
            undetermined,
            entries,
        })
    }
}
