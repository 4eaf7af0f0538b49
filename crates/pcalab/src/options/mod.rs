//! The options of a fit, and the checks on them.

mod components;
mod impute;
mod whitening;

pub use components::{Components, Effort, Rule};
pub(crate) use components::{check_share, count_for_share};
pub use impute::Impute;
pub use whitening::{Rotation, Whitening};

use crate::{
    Error, Family, Job, Precision, Preprocessing, Rates, Result, RowSteps, Source, Tolerance,
};

/// The number of components when none is given, if the data has that many.
pub const DEFAULT_COMPONENTS: usize = 10;

/// The options of a fit.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Pca {
    /// How many components to keep.
    pub components: Components,
    /// Row totals, logarithms and the choice of columns.
    pub steps: RowSteps,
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
    /// Whether the rows are of low rank by construction, so that no pass is spent on measuring their noise.
    pub(crate) is_noiseless: bool,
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

    /// Scales each row so that its values add up to `total`, before all else. None may be negative.
    pub fn row_total(self, total: f64) -> Self {
        Self { steps: RowSteps { row_total: Some(total), ..self.steps }, ..self }
    }

    /// Whether to replace each value x with ln(1 + x), after any [row total](Self::row_total).
    pub fn log(self, log: bool) -> Self {
        Self { steps: RowSteps { log, ..self.steps }, ..self }
    }

    /// Analyses only the `count` most variable columns, or all of them if there are no more.
    ///
    /// These are the columns with the largest variance after any [row total](Self::row_total). Under
    /// [`log`](Self::log) the values are taken for counts, whose variance grows with their mean. The
    /// columns are then ranked by variance over mean, before the logarithm and among the columns of about
    /// the same mean, as scanpy's `highly_variable_genes` ranks them by default.
    pub fn most_variable(self, count: usize) -> Self {
        Self { steps: RowSteps { most_variable: Some(count), ..self.steps }, ..self }
    }

    /// The same options, for rows that have been [prepared](Self::prepare) already.
    pub fn without_steps(self) -> Self {
        Self { steps: RowSteps::default(), ..self }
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

    /// Takes each entry for a count of an allele, from 0 to 2, and NaN for a missing call.
    ///
    /// A variant whose allele has the frequency p is centred at 2p and divided by √(2p(1 − p)), and a
    /// missing call counts as that mean. The model projects new rows by least squares on the calls that
    /// they have. The rows must be dense and in memory, as [`TwoBits`](crate::TwoBits) are.
    pub fn genotypes(self) -> Self {
        let preprocessing =
            Preprocessing { standardize: true, genotypes: true, ..self.preprocessing };
        Self { preprocessing, ..self }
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

    /// Sets every rule for k side by side, in [`Model::scree`](crate::Model::scree).
    pub fn scree(self, effort: Effort) -> Self {
        Self { scree: Some(effort), ..self }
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

    /// Checks the options against the shape of the data. With a share or a rule, k is a first guess.
    pub fn job(&self, source: Source<'_>, family: Family) -> Result<Job> {
        let density = Job::density_of(source.density());
        self.job_of(source.shape(), source.precision(), density, family)
    }

    /// [`job`](Self::job) for data that is not at hand. Its `density` is 1 unless it is sparse.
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
        self.check(columns, family)?;
        let columns = self.steps.width(columns);
        let count = self.first_count(rows, columns, family)?;
        let arithmetic = if self.in_f64 || density < 1.0 { Precision::F64 } else { precision };
        Ok(Job {
            density,
            tolerance: Tolerance::new(self.tolerance, precision),
            memory: self.memory_limit(),
            rates: self.rates,
            ..Job::new((rows, columns), count, arithmetic)
        })
    }

    /// The checks that can be made before the rows are counted.
    pub(crate) fn check(&self, columns: usize, family: Family) -> Result<()> {
        if let Some(tolerance) = self.tolerance
            && !(tolerance > 0.0 && tolerance < 1.0)
        {
            return Err(Error::invalid("the tolerance", tolerance, "above 0 and below 1"));
        }
        self.check_steps()?;
        let Preprocessing { center, standardize, indicators, .. } = self.preprocessing;
        if indicators > 0 && !family.takes_categories() {
            let allowed = "classical or a kernel for categories";
            return Err(Error::invalid("the backend", format!("a {family} one"), allowed));
        }
        if indicators > 0 && !center {
            return Err(Error::invalid("centring", "off", "on for columns of categories"));
        }
        if indicators > 0 && !(standardize && indicators <= columns) {
            let allowed = "at most d, in standardised data";
            return Err(Error::invalid("the number of indicators", indicators, allowed));
        }
        if self.preprocessing.genotypes {
            self.check_suits_genotypes(family)?;
        }
        if let Components::Share(share) = self.components {
            check_share(share)?;
        }
        if let Some(whitening) = self.whitening {
            whitening.check()?;
            if whitening.rotation != Rotation::None && !family.has_axes() {
                let allowed = "one with axes, for ZCA or varimax";
                return Err(Error::invalid("the backend", format!("a {family}"), allowed));
            }
        }
        Ok(())
    }

    fn check_suits_genotypes(&self, family: Family) -> Result<()> {
        let Preprocessing { center, standardize, indicators, .. } = self.preprocessing;
        if !family.takes_genotypes() {
            let found = format!("a {family} one");
            return Err(Error::invalid("the backend", found, "classical for genotypes"));
        }
        if !center || !standardize || indicators > 0 {
            let allowed = "on for genotypes, with no categories";
            return Err(Error::invalid("centring or scaling", "off", allowed));
        }
        Ok(())
    }

    pub(crate) fn check_steps(&self) -> Result<()> {
        if self.preprocessing.genotypes && !self.steps.is_empty() {
            let allowed = "other numbers for row totals, logarithms or a choice of columns";
            return Err(Error::invalid("the data", "genotypes", allowed));
        }
        if self.preprocessing.indicators > 0 && !self.steps.is_empty() {
            let allowed = "only numbers for row totals, logarithms or a choice of columns";
            return Err(Error::invalid("the data", "partly categories", allowed));
        }
        self.steps.check()
    }

    /// k, or with a share or a rule a first guess at it.
    fn first_count(&self, rows: usize, columns: usize, family: Family) -> Result<usize> {
        let most = family.most_components(rows, columns);
        match self.components {
            Components::Count(count) if (1..=most).contains(&count) => Ok(count),
            Components::Count(count) => {
                let allowed = format!("from 1 to {most} for {rows} rows and {columns} columns");
                Err(Error::invalid("the number of components", count, allowed))
            }
            Components::All => Ok(most),
            Components::Default | Components::Share(_) | Components::Rule(_) => {
                Ok((rows - 1).min(most).clamp(1, DEFAULT_COMPONENTS))
            }
        }
    }

    /// The options for a fit that is only a step in another.
    pub(crate) fn plain(self) -> Self {
        Self { whitening: None, impute: None, scree: None, ..self }
    }

    /// The rule that chooses k, if one does.
    pub(crate) fn rule(&self) -> Option<Rule> {
        if let Components::Rule(rule) = self.components { Some(rule) } else { None }
    }

    /// The share of the variance that sets k, if one does.
    pub(crate) fn share(&self) -> Option<f64> {
        if let Components::Share(share) = self.components { Some(share) } else { None }
    }

    /// Whether any rules for k are to be run, for k itself or for a scree.
    pub(crate) fn runs_rules(&self) -> bool {
        self.rule().is_some() || self.scree.is_some()
    }

    pub(crate) fn memory_limit(&self) -> f64 {
        self.memory.map_or(f64::INFINITY, |bytes| bytes as f64)
    }
}
