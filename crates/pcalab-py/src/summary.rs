//! A summary of rows, which never changes once it is made.

use std::sync::Arc;

use pcalab::backends::Incremental;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::errors::{check_room, exception};
use crate::options::Options;
use crate::rows::WeightedRows;
use crate::worker;

#[pyclass(frozen, module = "pcalab._core")]
pub struct Summary(pub Arc<pcalab::Summary>);

#[pymethods]
impl Summary {
    #[new]
    fn new(content: &[u8]) -> PyResult<Self> {
        Ok(Self(pcalab::Summary::from_bytes(content).map_err(exception)?.into()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (PyBytes::new(py, &self.0.to_bytes()),))
    }

    /// That of no rows: exact, unless they are too wide and `options` say how few directions will do.
    #[staticmethod]
    #[pyo3(signature = (columns, options=None))]
    fn empty(columns: usize, options: Option<Options>) -> Self {
        if columns > pcalab::Summary::WIDEST
            && let Some(pca) = options.map(|options| options.pca())
            && matches!(pca.components, pcalab::Components::Count(_))
            && let Ok(Some(sketch)) = pca.sketch_for(&Incremental::default(), columns)
        {
            return Self(sketch.into());
        }
        Self(pcalab::Summary::new(columns).into())
    }

    fn with_samples(&self, py: Python<'_>, given: WeightedRows, threads: usize) -> PyResult<Self> {
        let summary = self.0.clone();
        let (count, columns) = given.rows.source().shape();
        if !summary.is_sketch() {
            check_room(3 * columns * columns.min(count + summary.shape().0))?;
        }
        worker::run(py, threads, false, move || {
            let mut summary = Arc::unwrap_or_clone(summary);
            let added = summary.add_samples(given.samples());
            added.map_err(|error| exception(given.rows.explain(error)))?;
            Ok(Self(summary.into()))
        })
    }

    fn merged(&self, other: &Bound<'_, Self>, threads: usize) -> PyResult<Self> {
        let summary = self.0.clone();
        let more = other.get().0.clone();
        worker::run(other.py(), threads, false, move || {
            let mut summary = Arc::unwrap_or_clone(summary);
            summary.merge(&more).map_err(exception)?;
            Ok(Self(summary.into()))
        })
    }

    fn is_near_underflow(&self, standardize: bool) -> bool {
        self.0.is_near_underflow(standardize)
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }

    #[getter]
    fn is_sketch(&self) -> bool {
        self.0.is_sketch()
    }

    #[getter]
    fn variances(&self) -> Vec<f64> {
        self.0.variances()
    }
}
