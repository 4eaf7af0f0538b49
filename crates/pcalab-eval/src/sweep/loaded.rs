//! A trial's data, generated or read.

use pcalab::{Pca, Precision, Samples, Source, Stored};
use pcalab_data::{Generated, ReadOptions, Recipe, Table, Truth};
use pcalab_linalg::random::Random;

use super::input::SpecWording;
use super::trial::{DataOrigin, Trial};
use crate::compare::fit::too_large;
use crate::compare::{Status, prepared_rows};
use crate::machine::available_memory;

/// The data that a run of trials shares.
pub(super) enum Loaded {
    /// With what went into it, unless steps have made other data of that.
    Generated(Stored, Option<Box<Truth>>),
    /// With a copy of its numbers after any steps and with the missing ones filled, if it asks for either.
    Table(Box<Table>, Option<Stored>),
    /// A table in another order, with its number of indicator columns.
    Shuffled(Stored, usize),
}

/// Why there is no data, which is the outcome of every trial that needs it.
pub(super) struct Unavailable {
    pub status: Status,
    pub reason: String,
}

impl Unavailable {
    fn failed(reason: impl ToString) -> Self {
        Self { status: Status::Failed, reason: reason.to_string() }
    }
}

impl Loaded {
    /// The data of `trial`. A missing value in a file is an error unless it `keeps_missing`.
    pub fn of(trial: &Trial, keeps_missing: bool) -> Result<Self, Unavailable> {
        let with = |options: &ReadOptions| {
            let precision = trial.options.dtype;
            let options = ReadOptions { precision, memory: available_memory(), ..options.clone() };
            options.keeping_gaps(keeps_missing)
        };
        let table = match &trial.data.origin {
            DataOrigin::File { path, options, .. } => Table::read(path, &with(options)),
            DataOrigin::Sample(sample, options) => sample.read(&with(options)),
            DataOrigin::Generated(recipe) => return Self::generate(recipe, trial),
        };
        match table.and_then(|table| Self::filled(table, trial)) {
            Ok(loaded) => Ok(loaded),
            // The row names the data already, and a table that is shared should not show local paths.
            Err(pcalab_data::Error::Content { fault, .. }) => {
                Err(Unavailable::failed(fault.worded(&SpecWording)))
            }
            Err(error) => Err(Unavailable::failed(error)),
        }
    }

    fn filled(table: Table, trial: &Trial) -> pcalab_data::Result<Self> {
        let pca = table.options_of_fit(trial.pca(Some(table.source().shape())));
        let filled = prepared_rows(table.samples(), &pca).map_err(|error| table.explain(error))?;
        Ok(Self::Table(table.into(), filled))
    }

    fn generate(recipe: &Recipe, trial: &Trial) -> Result<Self, Unavailable> {
        if let Some(reason) = too_large(recipe.bytes(), available_memory()) {
            let reason = format!("to generate the data, {reason}");
            return Err(Unavailable { status: Status::Skipped, reason });
        }
        let precision = trial.options.dtype.unwrap_or(Precision::F64);
        let Generated { data, truth } =
            recipe.stored(trial.seed, precision).map_err(Unavailable::failed)?;
        Ok(match trial.pca(None).prepare(data.source()).map_err(Unavailable::failed)? {
            Some(prepared) => Self::Generated(prepared, None),
            None => Self::Generated(data, Some(Box::new(truth))),
        })
    }

    /// A file's rows and columns in an order drawn from `seed`, so that a solver with a fixed seed of its
    /// own still meets a new draw. Generated data is new for each seed already.
    pub fn shuffled(self, seed: u64) -> Self {
        let Self::Table(table, _) = &self else { return self };
        let source = self.source();
        // No outside solver takes weights or missing values, and every backend heeds its seed.
        if table.weights.is_some() || source.has_gaps() {
            return self;
        }
        let (rows, columns) = source.shape();
        // A square matrix gets one order for both, so that a precomputed kernel stays symmetric.
        let order = |count| Random::new(seed).shuffled(count);
        // The indicators of categories must stay the last columns.
        let numeric = columns - table.indicators();
        let mut column_order = order(columns);
        column_order.sort_by_key(|&column| column >= numeric);
        let columns_as_rows = source.transposed().pick(&column_order);
        Self::Shuffled(columns_as_rows.source().transposed().pick(&order(rows)), table.indicators())
    }

    pub fn source(&self) -> Source<'_> {
        match self {
            Self::Generated(data, _) | Self::Shuffled(data, _) => data.source(),
            Self::Table(table, filled) => filled.as_ref().map_or(table.source(), Stored::source),
        }
    }

    /// The rows with any weights.
    pub fn samples(&self) -> Samples<'_> {
        let weights =
            if let Self::Table(table, _) = self { table.weights.as_deref() } else { None };
        Samples { rows: self.source(), weights }
    }

    /// The options of a `trial`'s fit of these rows, within the memory that is free.
    pub fn pca(&self, trial: &Trial) -> Pca {
        let mut pca = trial.pca(Some(self.source().shape())).without_steps();
        pca.memory = available_memory();
        match self {
            Self::Generated(..) => pca,
            Self::Table(table, _) => pca.mixed(table.indicators()),
            Self::Shuffled(_, indicators) => pca.mixed(*indicators),
        }
    }

    /// What went into the data, if it was generated.
    pub fn truth(&self) -> Option<&Truth> {
        match self {
            Self::Generated(_, truth) => truth.as_deref(),
            Self::Table(..) | Self::Shuffled(..) => None,
        }
    }
}
