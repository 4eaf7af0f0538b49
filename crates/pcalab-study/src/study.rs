//! A model together with its training rows, and what is found by looking at both.

use std::borrow::Cow;

use pcalab::{Family, Model, Note, Samples};
use pcalab_data::{Dataset, Error, Label, ReadMessage, Result, RowName, Table};
use pcalab_eval::RowSample;
use pcalab_eval::diagnose::{Diagnosis, diagnose};

use crate::cautions::{cautions, shortfall, unchecked};
use crate::classes::classes_with_missing_as_one;
use crate::columns::column_names;

/// The chance that a normal row stays within each limit on outliers, unless another is asked for.
pub const DEFAULT_LEVEL: f64 = 0.99;

/// The rows that a model was fitted to.
#[derive(Clone, Copy)]
pub enum TrainingRows<'a> {
    /// Those of a file, which may be too large to hold.
    File(&'a Dataset),
    /// Rows in memory with any weights, and any columns of labels for them.
    Memory(Samples<'a>, &'a [Label]),
}

/// A model and the rows that it was fitted to.
pub struct Study<'a> {
    model: Model,
    rows: TrainingRows<'a>,
    /// The rows that limits and diagnoses are taken from.
    sample: RowSample<'a>,
}

/// What a user should know of a fit, beyond its components.
#[derive(Clone, Debug)]
pub struct Findings {
    /// Why the fit did not converge, if it did not.
    pub shortfall: Option<Note>,
    /// The signs that PCA is the wrong tool.
    pub diagnoses: Vec<Diagnosis>,
    /// What is odd about the result itself.
    pub cautions: Vec<Note>,
    /// Why some checks were not made, if any were not.
    pub unchecked: Option<Note>,
    /// The rows that a robust fit left out.
    pub outlying_rows: Vec<RowName>,
    /// What was left out or taken for granted as the file was read.
    pub reading_notes: Vec<ReadMessage>,
}

impl<'a> Study<'a> {
    pub(crate) fn new(model: Model, rows: TrainingRows<'a>, sample: RowSample<'a>) -> Self {
        Self { model, rows, sample }
    }

    /// The study of a `model` that was fitted to `rows` in memory. Each of `labels` has a cell for each.
    pub fn of_rows(model: Model, rows: impl Into<Samples<'a>>, labels: &'a [Label]) -> Self {
        let rows = rows.into();
        Self::new(model, TrainingRows::Memory(rows, labels), RowSample::of(rows))
    }

    /// The model, as it should be saved and applied to new rows.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Gives up the rows, and keeps the [`model`](Self::model).
    pub fn into_model(self) -> Model {
        self.model
    }

    /// The training rows.
    pub fn rows(&self) -> TrainingRows<'a> {
        self.rows
    }

    /// The file's table, if the rows came from one. It has no rows if the file is read in blocks.
    pub fn table(&self) -> Option<&'a Table> {
        match self.rows {
            TrainingRows::File(data) => Some(data.table()),
            TrainingRows::Memory(..) => None,
        }
    }

    /// The names of the d columns. In a file with no header, they go by their positions in the file.
    pub fn column_names(&self) -> Cow<'_, [String]> {
        match (self.model.feature_names(), self.table()) {
            (Some(names), _) => names.into(),
            (None, Some(table)) => self.model.encoder().of_chosen(table.column_names()).into(),
            (None, None) => column_names(&self.model).into(),
        }
    }

    /// Gives a classical model limits on outliers at this `level`, or else at the [`DEFAULT_LEVEL`].
    ///
    /// A model is left as it is if it has limits already, is of another family, or [cannot have
    /// them](Model::can_have_limits), as when its rows had unequal weights.
    pub fn with_limits(mut self, level: Option<f64>) -> Result<Self> {
        let is_classical = self.model.family() == Family::Classical;
        if is_classical && self.model.limits().is_none() && self.model.can_have_limits() {
            self.model = self.sample.limit(self.model, level.unwrap_or(DEFAULT_LEVEL))?;
        }
        Ok(self)
    }

    /// The model as it should judge its own training rows.
    ///
    /// Limits that were set from a sample know only those rows, and would take the others for new ones.
    pub fn model_for_training_rows(&self) -> Cow<'_, Model> {
        let is_sampled = self.sample.rows_for_limits().shape().0 < self.model.n_samples();
        if is_sampled && self.model.limits().is_some() {
            Cow::Owned(self.model.clone().for_training_rows())
        } else {
            Cow::Borrowed(&self.model)
        }
    }

    /// The cells of the sampled rows in the file's [label](Table::label), or in the first column of
    /// labels of rows in memory.
    fn sampled_targets(&self) -> Option<Vec<String>> {
        match self.rows {
            TrainingRows::File(_) => self.sample.targets(),
            TrainingRows::Memory(_, labels) => {
                let cells = &labels.first()?.cells;
                self.sample.numbers().iter().map(|&row| cells.get(row).cloned()).collect()
            }
        }
    }

    /// What the user should know of the fit.
    pub fn findings(&self) -> Result<Findings> {
        self.findings_for(None)
    }

    /// The [`findings`](Self::findings), and whether the components keep what tells the classes apart.
    ///
    /// The classes are the [label](Table::label) of a file, or the first labels of rows in memory.
    pub fn findings_on_classes(&self) -> Result<Findings> {
        if self.model.is_weighted() || !self.model.preprocessing().center {
            let found = if self.model.is_weighted() { "weighted" } else { "not centred" };
            let allowed = "centred, with rows that count equally, for a check on classes";
            return Err(pcalab::Error::invalid("the fit", found, allowed).into());
        }
        let targets = self.sampled_targets().unwrap_or_default();
        let classes = classes_with_missing_as_one(targets, &self.model.gaps().codes);
        let classes = classes.map_err(|error| match self.table() {
            Some(table) => Error::content(&table.name, error.to_string()),
            None => error.into(),
        })?;
        self.findings_for(Some(&classes.of_rows))
    }

    fn findings_for(&self, classes: Option<&[usize]>) -> Result<Findings> {
        let names = self.column_names();
        Ok(Findings {
            shortfall: shortfall(&self.model),
            diagnoses: diagnose(&self.model, &self.sample, &names, classes)?,
            cautions: cautions(&self.model, Some(&names)),
            unchecked: unchecked(&self.model),
            outlying_rows: self.outlying_rows()?,
            reading_notes: match self.rows {
                TrainingRows::File(data) => data.notes(),
                TrainingRows::Memory(..) => Vec::new(),
            },
        })
    }

    /// The rows beyond the cut-offs of a robust fit, which always has all its rows in memory.
    fn outlying_rows(&self) -> Result<Vec<RowName>> {
        let Some(cutoffs) = self.model.fence() else { return Ok(Vec::new()) };
        let rows = match self.rows {
            TrainingRows::File(data) => data.table().source(),
            TrainingRows::Memory(samples, _) => samples.rows,
        };
        let distances = self.model.distances_source(rows)?;
        let flagged = (0..distances.len()).filter(|&row| cutoffs.flags(&distances[row]));
        let name = |row| self.table().map_or(RowName::at(row), |table| table.row_name(row));
        Ok(flagged.map(name).collect())
    }
}
