//! A summary of rows, which never changes once it is made.

use std::sync::Arc;

use pcalab::Components;
use pcalab::backends::Incremental;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::array::Rows;
use crate::errors::{check_room, exception};
use crate::options::Options;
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
        let pca = options
            .filter(|_| columns > pcalab::Summary::WIDEST)
            .map(|options| options.pca(Components::All));
        let sketch = pca.and_then(|pca| pca.sketch_for(&Incremental::default(), columns).ok()?);
        Self(sketch.unwrap_or_else(|| pcalab::Summary::new(columns)).into())
    }

    fn with_rows(&self, rows: &Bound<'_, PyAny>, threads: usize) -> PyResult<Self> {
        let (py, rows, summary) = (rows.py(), Rows::new(rows)?, self.0.clone());
        let (count, columns) = rows.source().shape();
        if !summary.is_sketch() {
            check_room(3 * columns * columns.min(count + summary.shape().0))?;
        }
        worker::run(py, threads, false, move || {
            let mut summary = Arc::unwrap_or_clone(summary);
            summary.add_source(rows.source()).map(|()| Self(summary.into())).map_err(exception)
        })
    }

    fn merged(&self, other: &Bound<'_, Self>, threads: usize) -> PyResult<Self> {
        let (summary, more) = (self.0.clone(), other.get().0.clone());
        worker::run(other.py(), threads, false, move || {
            let mut summary = Arc::unwrap_or_clone(summary);
            summary.merge(&more).map(|()| Self(summary.into())).map_err(exception)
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
