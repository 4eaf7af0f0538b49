//! SciPy's sparse matrices.

use std::sync::Arc;

use numpy::{Element, PyArray1, PyReadonlyArray1};
use pcalab::{Compressed, Real, Source, SparseError, SparseIndex, SparseRef};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::array::dtype_name;
use crate::errors::exception;
use crate::worker;

/// It has the `shape` and `dtype` of an array, which is all that the estimators ask of one.
#[pyclass(frozen, module = "pcalab._core")]
pub struct Sparse(pub Arc<Borrowed>);

/// A checked matrix in SciPy's own arrays, which it keeps alive.
pub struct Borrowed {
    matrix: Compressed<'static>,
    _arrays: Py<PyAny>,
}

impl Borrowed {
    pub fn view(&self) -> SparseRef<'_> {
        self.matrix.view()
    }
}

/// The elements of a contiguous `array`, for as long as something keeps it alive.
///
/// # Safety
/// The slice may be used only while a reference to the array is held.
unsafe fn unbound<T: Element>(array: &PyReadonlyArray1<'_, T>) -> Option<&'static [T]> {
    let elements = array.as_slice().ok()?;
    // SAFETY: this is the same slice, and NumPy neither frees nor resizes an array that is referred to.
    Some(unsafe { std::slice::from_raw_parts(elements.as_ptr(), elements.len()) })
}

/// The matrix of `parts`: its pointers, indices and values. `None` if they are not of these types.
fn convert<I: SparseIndex + Element, T: Real + Element>(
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
    // SAFETY: `parts` is a tuple of the three arrays, and `Borrowed` holds it for as long as it lends
    // the matrix. As with SciPy's own functions, another thread must not write to them meanwhile.
    let arrays = unsafe { (unbound(&pointers)?, unbound(&indices)?, unbound(&values)?) };
    let build = || Compressed::borrow(shape, by_rows, arrays);
    let refusal = |error| match error {
        SparseError::NotFinite { row, column, value } => {
            exception(pcalab::Error::NotFinite { row, column, value })
        }
        other => exception(pcalab::Error::from(other)),
    };
    let built = worker::borrow(parts.py(), threads, build);
    let keep = |matrix| Sparse(Arc::new(Borrowed { matrix, _arrays: parts.clone().unbind() }));
    Some(built.and_then(|matrix| matrix.map(keep).map_err(refusal)))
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

/// A copy of `matrix`, without any zeros that it stores.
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
