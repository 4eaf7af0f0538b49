//! A file that has been read whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use numpy::PyArray1;
use pcalab::{Encoder, Gaps, Impute, Pca, Samples, Source, Stored, filled_with};
use pcalab_data::{Dataset, Missing, Need, ReadOptions};
use pcalab_report::Intake;
use pcalab_study::NewFile;
use pyo3::prelude::*;

use crate::array::{Outgoing, dtype_name};
use crate::errors::{check_room, function_exception};
use crate::reading::Reading;
use crate::sparse::{CompressedRows, compressed_rows};
use crate::wording::Keywords;
use crate::worker;

/// It has the `shape` and `dtype` of an array, which is all that the estimators ask of one.
#[pyclass(frozen, module = "pcalab._core")]
pub struct Table {
    pub data: Arc<Dataset>,
    /// What fills the missing values in its `values`, if means are to fill them.
    filler: Option<Encoder>,
    /// Whether those are the means of this file, and not a model's.
    #[pyo3(get)]
    fills_by_own_means: bool,
}

/// What a user stated of a file's layout.
pub type Layout = BTreeMap<String, Vec<String>>;
/// The fields of [`Gaps`], in their order.
type GapsFields = (Vec<String>, bool, Option<Vec<f64>>, Option<usize>, Layout);

impl Table {
    /// Reads the file at `path`, in the way of any `model`'s own file.
    pub fn open(
        py: Python<'_>,
        path: PathBuf,
        reading: Reading,
        model: Option<pcalab::Model>,
        threads: usize,
    ) -> PyResult<Self> {
        worker::run(py, threads, false, move || {
            let options = reading.options();
            let table = match model {
                Some(model) => Self::of_new_rows(model, &path, &options),
                None => Self::of_training_rows(&path, &options),
            };
            table.map_err(function_exception)
        })
    }

    fn of_training_rows(path: &Path, options: &ReadOptions) -> pcalab_data::Result<Self> {
        let data = Dataset::open(path, options, Need::Whole)?;
        let table = data.table();
        let mut filler = None;
        if options.missing == Missing::Mean && table.source().has_gaps() {
            let encoder = Pca::new().impute(Impute::Mean).encoder(table.samples());
            filler = Some(encoder.map_err(|error| table.explain(error))?);
        }
        Ok(Self { data: data.into(), fills_by_own_means: filler.is_some(), filler })
    }

    fn of_new_rows(
        model: pcalab::Model,
        path: &Path,
        options: &ReadOptions,
    ) -> pcalab_data::Result<Self> {
        let new = NewFile::open(model, path, options, Need::Whole)?;
        let mut filler = None;
        if options.missing == Missing::Mean {
            filler = Some(new.model.encoder().clone());
        }
        Ok(Self { data: new.data.into(), filler, fills_by_own_means: false })
    }

    fn table(&self) -> &pcalab_data::Table {
        self.data.table()
    }
}

#[pymethods]
impl Table {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, reading: Reading, threads: usize) -> PyResult<Self> {
        Self::open(py, path, reading, None, threads)
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.table().source().shape()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        dtype_name(self.table().source().precision())
    }

    #[getter]
    fn has_header(&self) -> bool {
        self.table().header().is_some()
    }

    #[getter]
    fn has_means_to_fill(&self) -> bool {
        self.filler.is_some()
    }

    #[getter]
    fn names(&self) -> Vec<String> {
        self.table().column_names()
    }

    #[getter]
    fn labels(&self) -> Vec<(&str, &[String])> {
        self.table().labels.iter().map(|label| (label.name.as_str(), &label.cells[..])).collect()
    }

    #[getter]
    fn categories(&self) -> Vec<(&str, &[String])> {
        let columns = self.table().categories.iter();
        columns.map(|column| (column.name.as_str(), &column.levels[..])).collect()
    }

    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<f64>>> {
        Some(PyArray1::from_slice(py, self.table().weights.as_ref()?))
    }

    /// What was taken as data, and what was set aside.
    #[getter]
    fn intake(&self) -> String {
        Intake::of(self.table(), self.shape().0).to_string()
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        Keywords::OfFunctions.reading_notes(&self.data.notes())
    }

    /// What a model of its rows, under these `weights`, must know to read other files alike.
    fn treatment(
        &self,
        py: Python<'_>,
        weights: Option<Vec<f64>>,
        threads: usize,
    ) -> PyResult<GapsFields> {
        let table = self.table();
        let mut means = None;
        if table.missing == Missing::Mean {
            let samples = Samples { rows: table.source(), weights: weights.as_deref() };
            let encoder =
                worker::borrow(py, threads, || Pca::new().impute(Impute::Mean).encoder(samples))?;
            let encoder = encoder.map_err(|error| function_exception(table.explain(error)))?;
            means.clone_from(&encoder.gaps().fill);
        }
        let Gaps { codes, drop, weights_column, layout, .. } = self.data.gaps();
        Ok((codes, drop, means, weights_column, layout))
    }

    /// A dense copy of its numbers, with the missing ones filled by these `means` or else by its own.
    #[pyo3(signature = (threads, means=None))]
    fn dense<'py>(
        &self,
        py: Python<'py>,
        threads: usize,
        means: Option<Vec<f64>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let rows = self.table().source();
        check_room(rows.shape().0.saturating_mul(rows.shape().1))?;
        let copy = worker::borrow(py, threads, || -> pcalab::Result<Outgoing> {
            let filled = match (&means, &self.filler) {
                (Some(means), _) => Some(filled_with(means, rows)),
                (None, Some(encoder)) => encoder.fill(rows)?,
                (None, None) => None,
            };
            Ok(filled.as_ref().map_or(rows, Stored::source).into())
        })?;
        Ok(copy.map_err(|error| function_exception(self.table().explain(error)))?.into_numpy(py))
    }

    /// A copy of its numbers, if they are sparse.
    fn compressed_rows<'py>(&self, py: Python<'py>) -> Option<CompressedRows<'py>> {
        let Source::Sparse(matrix) = self.table().source() else { return None };
        Some(compressed_rows(py, matrix))
    }
}
