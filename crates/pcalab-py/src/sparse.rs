//! SciPy's sparse matrices.

use std::sync::Arc;

use numpy::{Element, PyArray1, PyReadonlyArray1};
use pcalab::{Real, Source, SparseError, SparseRef};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::array::dtype_name;
use crate::errors::{BYTES_A_CELL, check_room, exception};
use crate::worker;

/// It has the `shape` and `dtype` of an array, which is all that the estimators ask of one.
#[pyclass(frozen, module = "pcalab._core")]
pub struct Sparse(pub Arc<pcalab::Sparse>);

/// The matrix of `parts`: its pointers, indices and values. `None` if they are not of these types.
fn convert<I: Element + Copy + Sync + TryInto<usize> + TryInto<u32>, T: Real + Element>(
    shape: (usize, usize),
    by_rows: bool,
    parts: &Bound<'_, PyAny>,
    threads: usize,
) -> Option<PyResult<Sparse>> {
    let (pointers, indices, values): (
        PyReadonlyArray1<'_, I>,
        PyReadonlyArray1<'_, I>,
        PyReadonlyArray1<'_, T>,
    ) = parts.extract().ok()?;
    let arrays = (pointers.as_slice().ok()?, indices.as_slice().ok()?, values.as_slice().ok()?);
    let bytes = pcalab::Sparse::bytes(shape, arrays.2.len() as f64);
    if let Err(refusal) = check_room(bytes as usize / BYTES_A_CELL) {
        return Some(Err(refusal));
    }
    let build = || pcalab::Sparse::from_compressed(shape, by_rows, arrays);
    let refusal = |error| match error {
        SparseError::NotFinite { row, column, value } => {
            exception(pcalab::Error::NotFinite { row, column, value })
        }
        other => exception(pcalab::Error::from(other)),
    };
    let built = worker::borrow(parts.py(), threads, build);
    Some(built.and_then(|matrix| Ok(Sparse(Arc::new(matrix.map_err(refusal)?)))))
}

#[pymethods]
impl Sparse {
    #[new]
    fn new(
        shape: (usize, usize),
        by_rows: bool,
        parts: &Bound<'_, PyAny>,
        threads: usize,
    ) -> PyResult<Self> {
        let kinds =
            [convert::<i32, f64>, convert::<i32, f32>, convert::<i64, f64>, convert::<i64, f32>];
        let found = kinds.iter().find_map(|convert| convert(shape, by_rows, parts, threads));
        found.unwrap_or_else(|| {
            Err(PyTypeError::new_err("expected contiguous pointers, indices and values"))
        })
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.view().shape()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        dtype_name(Source::Sparse(self.0.view()).precision())
    }
}

/// A sparse matrix by rows, as SciPy takes one: its values, their columns, and where each row starts.
pub type CompressedRows<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i64>>);

/// A copy of `matrix`, without the zeros that it stores to make a column whole.
pub fn compressed_rows<'py>(py: Python<'py>, matrix: SparseRef<'_>) -> CompressedRows<'py> {
    let mut values = Vec::new();
    let mut columns = Vec::new();
    let mut starts = vec![0];
    for row in 0..matrix.shape().0 {
        for (column, value) in matrix.row(row).filter(|entry| entry.1 != 0.0) {
            values.push(value);
            columns.push(column as i64);
        }
        starts.push(values.len() as i64);
    }
    (
        PyArray1::from_vec(py, values),
        PyArray1::from_vec(py, columns),
        PyArray1::from_vec(py, starts),
    )
}
