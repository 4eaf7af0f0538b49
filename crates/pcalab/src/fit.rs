//! The options, and the one `fit` that every backend goes through.

use crate::backend::density_of;
use crate::backends::Auto;
use crate::choose::{check_share, nothing_stands_out, survey};
use crate::data::Ledger;
use crate::decomposition::check_memory;
use crate::finish::finish;
use crate::model::Map;
use crate::robust::Parts;
use crate::{
    Accuracy, Alternative, AsMatrix, Backend, Data, Decomposition, Effort, Error, Family, Impute,
    Job, Mat, Model, Note, NoteKind, Precision, Preprocessing, Rates, Real, Remedy, Request,
    Result, Rotation, Rule, Source, Tolerance, Whitening,
};

/// How many components to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Components {
    /// min(10, n − 1, d), or fewer if a robust backend finds fewer. Under a kernel, d is no limit.
    #[default]
    Default,
    /// min(n, d), or n under a kernel. `robust` keeps the rank that it finds, and `robust-rows` its default.
    All,
    /// This many, from 1 to min(n, d).
    Count(usize),
    /// The fewest whose share of the variance exceeds this; 1 keeps all.
    Share(f64),
    /// As many as a rule chooses, but at least one.
    Rule(Rule),
}

/// The options of a fit.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Pca {
    /// How many components to keep.
    pub components: Components,
    /// Centring, standardising and the divisor.
    pub preprocessing: Preprocessing,
    /// How scores are scaled to unit variance, if they are.
    pub whitening: Option<Whitening>,
    /// How gaps are filled. Without it a NaN is an error, except to `robust`.
    pub impute: Option<Impute>,
    /// Whether the model gets a [`Scree`](crate::Scree), with every rule's choice of k.
    pub scree: Option<Effort>,
    /// The relative part of the [`Tolerance`]. Giving one holds approximate backends to it too.
    pub tolerance: Option<f64>,
    /// Whether every backend computes `f32` data in `f64`, and not only `auto` where it must.
    pub in_f64: bool,
    /// The seed for backends that draw random numbers.
    pub seed: u64,
    /// The bytes that a fit may use beyond the data, by its backend's estimate.
    pub memory: Option<u64>,
    /// The speed of the machine, by which `auto` chooses.
    pub rates: Rates,
}

impl Pca {
    /// Centres, does not standardise or whiten, and keeps min(10, n − 1, d) components.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps `count` components.
    pub fn components(self, count: usize) -> Self {
        Self { components: Components::Count(count), ..self }
    }

    /// Keeps the fewest components whose share of the variance exceeds `share`.
    pub fn variance(self, share: f64) -> Self {
        Self { components: Components::Share(share), ..self }
    }

    /// Keeps as many components as `rule` chooses.
    pub fn choose(self, rule: Rule) -> Self {
        Self { components: Components::Rule(rule), ..self }
    }

    /// Whether to subtract each column's mean.
    pub fn center(self, center: bool) -> Self {
        Self { preprocessing: Preprocessing { center, ..self.preprocessing }, ..self }
    }

    /// Whether to divide each column by its standard deviation.
    pub fn standardize(self, standardize: bool) -> Self {
        Self { preprocessing: Preprocessing { standardize, ..self.preprocessing }, ..self }
    }

    /// Factor analysis of mixed data. The last `indicators` columns are those of some
    /// [`Categorical`](crate::Categorical) ones, and each is divided by the root of its share of the rows.
    /// The others are standardised.
    pub fn mixed(self, indicators: usize) -> Self {
        let standardize = self.preprocessing.standardize || indicators > 0;
        Self {
            preprocessing: Preprocessing { standardize, indicators, ..self.preprocessing },
            ..self
        }
    }

    /// Divides variances by n − `ddof`.
    pub fn ddof(self, ddof: usize) -> Self {
        Self { preprocessing: Preprocessing { ddof, ..self.preprocessing }, ..self }
    }

    /// Whether to scale scores to unit variance.
    pub fn whiten(self, whiten: bool) -> Self {
        Self { whitening: whiten.then(Whitening::default), ..self }
    }

    /// Whitens with a ridge, a cut-off or a rotation.
    pub fn whitening(self, whitening: Whitening) -> Self {
        Self { whitening: Some(whitening), ..self }
    }

    /// Takes NaN for a missing cell, in the data and in the rows that the model is later given.
    pub fn impute(self, how: Impute) -> Self {
        Self { impute: Some(how), ..self }
    }

    /// Sets every rule for k side by side, in [`Model::scree`].
    pub fn scree(self, effort: Effort) -> Self {
        Self { scree: Some(effort), ..self }
    }

    /// The options for a fit that is only a step in another.
    pub(crate) fn plain(self) -> Self {
        Self { whitening: None, impute: None, scree: None, ..self }
    }

    /// Sets the relative part of the [`Tolerance`].
    pub fn tolerance(self, relative: f64) -> Self {
        Self { tolerance: Some(relative), ..self }
    }

    /// Seeds the backends that draw random numbers.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Refuses a backend that expects to need more than `bytes` beyond the data.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Fits n × d `data` with the [`Auto`] backend.
    pub fn fit<M: AsMatrix + ?Sized>(&self, data: &M) -> Result<Model> {
        self.fit_with(&Auto, data)
    }

    /// Fits n × d `data` with `backend`. One that stops short still gives its model: see
    /// [`Run::shortfall`](crate::Run::shortfall).
    pub fn fit_with<M: AsMatrix + ?Sized>(&self, backend: &dyn Backend, data: &M) -> Result<Model> {
        self.fit_source(backend, M::Element::source(data.as_matrix()))
    }

    /// Fits `data` and returns its n × k scores too.
    pub fn fit_transform<M: AsMatrix + ?Sized>(
        &self,
        backend: &dyn Backend,
        data: &M,
    ) -> Result<(Model, Mat<M::Element>)> {
        let model = self.fit_with(backend, data)?;
        let scores = model.transform(data)?;
        Ok((model, scores))
    }

    /// [`fit_with`](Self::fit_with) for data whose precision is known only at run time.
    pub fn fit_source(&self, backend: &dyn Backend, source: Source<'_>) -> Result<Model> {
        Ok(self.fit_keeping_parts(backend, source)?.0)
    }

    /// Fits with a robust `backend`, and [splits](Model::split) the same rows without repairing them twice.
    pub fn fit_split(&self, backend: &dyn Backend, source: Source<'_>) -> Result<(Model, Parts)> {
        let (model, parts) = self.fit_keeping_parts(backend, source)?;
        let parts = parts.map_or_else(|| model.split_source(source), Ok)?;
        Ok((model, parts))
    }

    fn fit_keeping_parts(
        &self,
        backend: &dyn Backend,
        source: Source<'_>,
    ) -> Result<(Model, Option<Parts>)> {
        if let Some(how) = self.impute {
            return Ok((self.fit_with_gaps(how, backend, source)?, None));
        }
        let job = self.job(source, backend.describe().family)?;
        if let Some(reason) = backend.refusal(&job) {
            return Err(Error::Unsuited { backend: backend.describe().name, reason });
        }
        check_memory(backend, &job)?;
        let Some(cleaned) = backend.clean(source, &self.plain())? else {
            return Ok((self.fit_clean(backend, source)?, None));
        };
        let options = Self { components: cleaned.components, ..*self };
        let mut model = options.fit_clean(backend, cleaned.rows.source())?;
        model.map = Map::Robust { components: model.axes()?.to_owned(), guard: cleaned.guard };
        model.n_samples = job.rows;
        model.run.notes.extend(cleaned.note);
        model.run.passes += cleaned.passes;
        model.run.iterations = Some(cleaned.iterations);
        model.run.shortfall = cleaned.shortfall.or(model.run.shortfall);
        Ok((model, cleaned.sparse.map(|sparse| Parts { low_rank: cleaned.rows, sparse })))
    }

    fn fit_clean(&self, backend: &dyn Backend, source: Source<'_>) -> Result<Model> {
        let (job, ledger) = (self.job(source, backend.describe().family)?, Ledger::default());
        self.fit_data(backend, Data::new(source, self.preprocessing, &ledger), job)
    }

    pub(crate) fn fit_data(
        &self,
        backend: &dyn Backend,
        data: Data<'_>,
        job: Job,
    ) -> Result<Model> {
        let description = backend.describe();
        let mut request = Request {
            count: job.components,
            share: if let Components::Share(share) = self.components { Some(share) } else { None },
            tolerance: job.tolerance,
            seed: self.seed,
            memory: job.memory,
            rates: job.rates,
        };
        let working = if job.precision == Precision::F64 || data.is_summarized() {
            data.in_f64()
        } else {
            data
        };
        let (chosen, scree) = survey(self, backend, working, &request)?;
        request.count = chosen.map_or(request.count, |count| count.max(1));
        let mut found = Decomposition::solve(backend, working, &request)?;
        found.allow_for(data.dropped()?, request.tolerance);
        if description.accuracy == Accuracy::Approximate && self.tolerance.is_none() {
            found.notes.extend(found.shortfall.take());
        }
        let trusted = found.trusted(request.tolerance);
        if found.embedding.is_none() && trusted < found.axes.ncols() {
            let text = format!(
                "from PC{} on, the variances are small enough that `{}` may lose them to rounding",
                trusted + 1,
                description.name
            );
            found.notes.push(
                Note::new(NoteKind::LostToRounding, text).with([Remedy::Use(Alternative::Auto)]),
            );
        }
        // The noise variance is the total less what was kept, unless an SVD has found every value.
        let (count, left_out) = (
            found.axes.ncols(),
            data.total()? - found.values[..found.axes.ncols()].iter().sum::<f64>(),
        );
        let noise_is_lost = (description.family, description.accuracy)
            == (Family::Classical, Accuracy::Stable)
            && count < data.largest_rank()
            && request.tolerance.relative * left_out < found.error_in_rest(data) * data.total()?;
        let mut model = finish(found, data, description.name)?;
        if noise_is_lost && model.rank == count {
            model.measure_noise(data)?;
        }
        if let Components::Rule(rule) = self.components {
            model.run.rule = Some(rule);
            if chosen == Some(0) {
                model.run.notes.push(nothing_stands_out(rule));
            }
        }
        Model { scree, ..model }.with_whitening(self.whitening)
    }

    pub(crate) fn memory_limit(&self) -> f64 {
        self.memory.map_or(f64::INFINITY, |bytes| bytes as f64)
    }

    /// Checks the options against the shape of the data. With a share or a rule, k is a first guess.
    pub fn job(&self, source: Source<'_>, family: Family) -> Result<Job> {
        self.job_of(source.shape(), source.precision(), density_of(source), family)
    }

    /// The same, for data that is not at hand. Its `density` is 1 unless it is sparse.
    pub fn job_of(
        &self,
        (rows, columns): (usize, usize),
        precision: Precision,
        density: f64,
        family: Family,
    ) -> Result<Job> {
        let least_rows = self.preprocessing.ddof.saturating_add(1);
        if rows < least_rows || columns == 0 {
            return Err(Error::TooLittleData { rows, columns, least_rows });
        }
        if let Some(tolerance) =
            self.tolerance.filter(|&tolerance| !(tolerance > 0.0 && tolerance < 1.0))
        {
            return Err(Error::invalid("the tolerance", tolerance, "above 0 and below 1"));
        }
        let Preprocessing { center, standardize, indicators, .. } = self.preprocessing;
        if indicators > 0 && family == Family::Robust {
            return Err(Error::invalid(
                "the backend",
                "a robust one",
                "classical or a kernel for categories",
            ));
        } else if indicators > 0 && !(center && standardize && indicators <= columns) {
            return Err(Error::invalid(
                "the number of indicators",
                indicators,
                "at most d, in centred and standardised data",
            ));
        }
        if let Components::Share(share) = self.components {
            check_share(share)?;
        }
        if let Some(whitening) = self.whitening {
            whitening.check()?;
            if family == Family::Kernel && whitening.rotation != Rotation::None {
                return Err(Error::invalid(
                    "the backend",
                    "a kernel",
                    "one with axes, for ZCA or varimax",
                ));
            }
        }
        // A kernel's feature space has as many dimensions as there are rows.
        let most = if family == Family::Kernel { rows } else { rows.min(columns) };
        let components = match self.components {
            Components::Count(count) if !(1..=most).contains(&count) => {
                let allowed = format!("from 1 to {most} for {rows} rows and {columns} columns");
                return Err(Error::invalid("the number of components", count, allowed));
            }
            Components::Count(count) => count,
            Components::All => most,
            Components::Default | Components::Share(_) | Components::Rule(_) => {
                (rows - 1).min(most).clamp(1, 10)
            }
        };
        Ok(Job {
            density,
            tolerance: Tolerance::new(self.tolerance, precision),
            memory: self.memory_limit(),
            rates: self.rates,
            ..Job::new(
                (rows, columns),
                components,
                if self.in_f64 || density < 1.0 { Precision::F64 } else { precision },
            )
        })
    }
}
