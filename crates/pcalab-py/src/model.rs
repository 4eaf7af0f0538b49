//! The class of a fitted model, which is behind every estimator. Other modules do its work.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::PyArray1;
use pcalab::{Gaps, Mat, RowSteps, Source};
use pcalab_study::Product;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

use crate::apply::{Application, transform_operator};
use crate::array::Outgoing;
use crate::attributes::attribute;
use crate::errors::{check_room, exception};
use crate::findings::{DiagnosisFields, Inspection};
use crate::operator::Operator;
use crate::options::{Options, StepsFields, WhiteningFields, whitening, whitening_fields};
use crate::reading::Reading;
use crate::rows::WeightedRows;
use crate::table::{Layout, Table};
use crate::wording::Keywords;
use crate::{fit, worker};

#[pyclass(frozen, module = "pcalab._core")]
pub struct Model {
    model: Arc<pcalab::Model>,
    /// The attributes that have been asked for.
    known: Py<PyDict>,
}

type Object<'py> = Bound<'py, PyAny>;

impl Model {
    fn holding(py: Python<'_>, model: pcalab::Model) -> Self {
        Self { model: Arc::new(model), known: PyDict::new(py).unbind() }
    }

    fn inspection(&self, given: WeightedRows, threads: usize) -> Inspection {
        Inspection { model: self.model.clone(), given, threads }
    }

    /// The d × d matrix that `work` makes of the model.
    fn square<'py>(
        &self,
        py: Python<'py>,
        threads: usize,
        work: fn(&pcalab::Model) -> pcalab::Result<Mat<f64>>,
    ) -> PyResult<Object<'py>> {
        let model = self.model.clone();
        check_room(model.n_features().pow(2))?;
        let matrix = worker::run(py, threads, false, move || {
            let matrix = work(&model).map_err(exception)?;
            Ok(Outgoing::new(Source::F64(matrix.as_ref()), model.run().precision))
        })?;
        Ok(matrix.into_numpy(py))
    }
}

#[pymethods]
impl Model {
    // Making a model, and keeping it.

    #[new]
    fn new(py: Python<'_>, content: &[u8]) -> PyResult<Self> {
        Ok(Self::holding(py, pcalab::Model::from_bytes(content, "the pickle").map_err(exception)?))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        let mut content = Vec::new();
        self.model.write(&mut content)?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &content),)))
    }

    /// A model and, if it is robust, the two parts of its training rows.
    #[staticmethod]
    fn fit<'py>(
        samples: &Object<'py>,
        backend: String,
        options: Options,
        names: Option<Vec<String>>,
        drop_null: bool,
    ) -> PyResult<(Self, Option<[Object<'py>; 2]>)> {
        let py = samples.py();
        let fitted = fit::fit(samples, backend, &options, names, drop_null)?;
        let parts = fitted.parts.map(|parts| parts.map(|part| part.into_numpy(py)));
        Ok((Self::holding(py, fitted.model), parts))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self::holding(py, py.detach(|| pcalab::Model::load(path)).map_err(exception)?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.model.save(path)).map_err(exception)
    }

    // Changed copies.

    /// The arguments are the fields of [`Gaps`]. A pickled estimator may lack the last.
    #[pyo3(signature = (codes, drop, fill, weights_column, layout=Layout::new()))]
    fn with_treatment(
        &self,
        py: Python<'_>,
        codes: Vec<String>,
        drop: bool,
        fill: Option<Vec<f64>>,
        weights_column: Option<usize>,
        layout: Layout,
    ) -> PyResult<Self> {
        let model =
            (*self.model).clone().with_gaps(Gaps { codes, drop, fill, weights_column, layout });
        Ok(Self::holding(py, model.map_err(exception)?))
    }

    fn with_whitening(&self, py: Python<'_>, how: Option<WhiteningFields>) -> PyResult<Self> {
        let model = (*self.model).clone();
        let work = move || model.with_whitening(how.map(whitening)).map_err(exception);
        Ok(Self::holding(py, worker::run(py, 1, false, work)?))
    }

    fn unshrunk(&self, py: Python<'_>) -> PyResult<Self> {
        let model = (*self.model).clone();
        let work = move || model.unshrunk().map_err(exception);
        Ok(Self::holding(py, worker::run(py, 1, false, work)?))
    }

    fn with_limits(
        &self,
        py: Python<'_>,
        samples: WeightedRows,
        threads: usize,
        level: f64,
    ) -> PyResult<Self> {
        Ok(Self::holding(py, self.inspection(samples, threads).with_limits(py, level)?))
    }

    fn with_preimages(&self, rows: &Object<'_>, threads: usize, alpha: f64) -> PyResult<Self> {
        let model = Application::new(&self.model, rows, threads)?.fit_preimages(alpha)?;
        Ok(Self::holding(rows.py(), model))
    }

    fn isotropic(&self, py: Python<'_>) -> Self {
        Self::holding(py, (*self.model).clone().isotropic())
    }

    // What it holds.

    fn attribute<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Object<'py>> {
        let known = self.known.bind(py);
        if let Some(value) = known.get_item(name)? {
            return Ok(value);
        }
        let value = attribute(py, &self.model, name)?;
        known.set_item(name, &value)?;
        Ok(value)
    }

    #[getter]
    fn family(&self) -> String {
        self.model.family().to_string()
    }

    #[getter]
    fn n_features(&self) -> usize {
        self.model.n_features()
    }

    #[getter]
    fn n_outputs(&self) -> usize {
        self.model.n_outputs()
    }

    #[getter]
    fn n_inputs(&self) -> usize {
        self.model.n_inputs()
    }

    /// The names of the columns that it takes, with a column for each level of a category.
    #[getter]
    fn input_names(&self) -> Option<Vec<String>> {
        if self.model.categories().is_empty() {
            return self.model.input_names();
        }
        self.model.feature_names().map(Vec::from)
    }

    #[getter]
    fn steps(&self) -> StepsFields {
        let RowSteps { row_total, log, most_variable } = self.model.steps();
        (row_total, log, most_variable)
    }

    #[getter]
    fn categories(&self) -> Vec<(&str, &[String])> {
        let columns = self.model.categories().iter();
        columns.map(|column| (column.name.as_str(), &column.levels[..])).collect()
    }

    #[getter]
    fn is_centred(&self) -> bool {
        self.model.preprocessing().center
    }

    #[getter]
    fn missing_codes(&self) -> &[String] {
        &self.model.gaps().codes
    }

    /// Whether a row with NaN in it gets results, even if those are NaN, and not an error.
    #[getter]
    fn allows_missing_values(&self) -> bool {
        pcalab_study::takes_missing_values(&self.model)
            || pcalab_study::drops_incomplete_rows(&self.model)
    }

    /// How it fills missing values, by the name that `missing` takes.
    #[getter]
    fn filling(&self) -> Option<&'static str> {
        if self.model.fills_by_ppca() {
            Some("ppca")
        } else if self.model.fills_gaps() || self.model.preprocessing().genotypes {
            Some("mean")
        } else {
            None
        }
    }

    #[getter]
    fn has_limits(&self) -> bool {
        self.model.limits().is_some()
    }

    #[getter]
    fn whitening(&self) -> Option<WhiteningFields> {
        self.model.whitening().map(whitening_fields)
    }

    /// The kernel's name, its degree, its constant, and the neighbours in its graph if it has one.
    #[getter]
    fn kernel(&self) -> Option<(String, usize, f64, Option<usize>)> {
        let kernel = &self.model.kernel_map()?.kernel;
        let neighbors = kernel.graph.as_ref().map(|graph| graph.neighbors);
        Some((kernel.kind.to_string(), kernel.degree, kernel.coef0, neighbors))
    }

    /// The penalty of the regression that finds pre-images, if there is one.
    #[getter]
    fn alpha(&self) -> Option<f64> {
        self.model.kernel_map()?.regression_penalty()
    }

    /// The warning that the fit did not converge, if it did not.
    #[getter]
    fn shortfall(&self) -> Option<String> {
        Some(pcalab_study::shortfall(&self.model)?.worded(&Keywords::OfEstimators))
    }

    fn training_scores<'py>(&self, py: Python<'py>) -> Option<Object<'py>> {
        let scores = self.model.training_scores()?;
        Some(Outgoing::new(Source::F64(scores.as_ref()), self.model.run().precision).into_numpy(py))
    }

    fn covariance<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Object<'py>> {
        self.square(py, threads, pcalab::Model::covariance)
    }

    fn precision<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Object<'py>> {
        self.square(py, threads, pcalab::Model::inverse_covariance)
    }

    // What it makes of new rows.

    /// A file, read as the model's own was.
    fn read(
        &self,
        py: Python<'_>,
        path: PathBuf,
        reading: Reading,
        threads: usize,
    ) -> PyResult<Table> {
        Table::open(py, path, reading, Some((*self.model).clone()), threads)
    }

    fn transform(&self, rows: &Object<'_>, threads: usize) -> PyResult<Py<PyAny>> {
        if let Ok(operator) = rows.cast::<Operator>() {
            return transform_operator(&self.model, operator, threads);
        }
        Application::new(&self.model, rows, threads)?.transform()
    }

    /// The scores that the `rows` of its own fit had there, if `transform` would give others.
    fn transform_training_rows<'py>(
        &self,
        rows: &Object<'py>,
        threads: usize,
    ) -> PyResult<Option<Object<'py>>> {
        if !self.model.preprocessing().genotypes {
            return Ok(None);
        }
        let application = Application::new(&self.model, rows, threads)?;
        application.product(Product::TrainingScores, self.model.n_outputs()).map(Some)
    }

    fn inverse_transform(&self, scores: &Object<'_>, threads: usize) -> PyResult<Py<PyAny>> {
        Application::new(&self.model, scores, threads)?.inverse_transform()
    }

    fn denoise<'py>(&self, rows: &Object<'py>, threads: usize) -> PyResult<Object<'py>> {
        Application::new(&self.model, rows, threads)?.product(Product::Denoised, self.n_features())
    }

    fn impute<'py>(&self, rows: &Object<'py>, threads: usize) -> PyResult<Object<'py>> {
        Application::new(&self.model, rows, threads)?.product(Product::Filled, self.n_features())
    }

    /// For each row √T², √Q, and 1 if it is beyond the limits or else 0.
    fn distances<'py>(&self, rows: &Object<'py>, threads: usize) -> PyResult<Object<'py>> {
        let width = Product::Distances.column_names(&self.model).len();
        Application::new(&self.model, rows, threads)?.product(Product::Distances, width)
    }

    fn split<'py>(&self, rows: &Object<'py>, threads: usize) -> PyResult<[Object<'py>; 2]> {
        Application::new(&self.model, rows, threads)?.split()
    }

    fn log_likelihood<'py>(
        &self,
        rows: &Object<'py>,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, bool)> {
        let (densities, is_singular) =
            Application::new(&self.model, rows, threads)?.log_likelihood()?;
        Ok((PyArray1::from_vec(rows.py(), densities), is_singular))
    }

    // What is found in its training rows.

    fn diagnose(
        &self,
        py: Python<'_>,
        samples: WeightedRows,
        threads: usize,
        classes: Option<Vec<String>>,
    ) -> PyResult<Vec<DiagnosisFields>> {
        self.inspection(samples, threads).diagnose(py, classes)
    }

    fn report(
        &self,
        py: Python<'_>,
        samples: WeightedRows,
        backend: String,
        options: Options,
        labels: Option<Vec<String>>,
    ) -> PyResult<(String, String)> {
        self.inspection(samples, options.threads).report(py, backend, &options, labels)
    }
}
