//! SciPy's sparse matrices.

use std::sync::Arc;

use numpy::{Element, PyReadonlyArray1};
use pcalab::{Precision, Real, Source, SparseError};
use pyo3::prelude::*;

use crate::errors::exception;

/// It has the `shape`, `dtype` and length of an array, which is all that the estimators ask of one.
#[pyclass(frozen, module = "pcalab._core")]
pub struct Sparse(pub Arc<pcalab::Sparse>);

type Indices<'py> = PyReadonlyArray1<'py, i64>;

fn convert<T: Real + Element>(
    shape: (usize, usize),
    by_rows: bool,
    parts: [&[i64]; 2],
    values: &PyReadonlyArray1<'_, T>,
) -> PyResult<Sparse> {
    let arrays = (parts[0], parts[1], values.as_slice()?);
    let matrix = values.py().detach(|| pcalab::Sparse::from_compressed(shape, by_rows, arrays));
    Ok(Sparse(Arc::new(matrix.map_err(|error| match error {
        SparseError::NotFinite { row, column, value } => {
            exception(pcalab::Error::NotFinite { row, column, value })
        }
        other => exception(other.into()),
    })?)))
}

#[pymethods]
impl Sparse {
    #[new]
    fn new(
        shape: (usize, usize),
        by_rows: bool,
        pointers: Indices<'_>,
        indices: Indices<'_>,
        values: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let parts = [pointers.as_slice()?, indices.as_slice()?];
        match values.extract() {
            Ok(values) => convert::<f32>(shape, by_rows, parts, &values),
            Err(_) => convert::<f64>(shape, by_rows, parts, &values.extract()?),
        }
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.view().shape()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        match Source::Sparse(self.0.view()).precision() {
            Precision::F32 => "float32",
            Precision::F64 => "float64",
        }
    }

    fn __len__(&self) -> usize {
        self.shape().0
    }
}
