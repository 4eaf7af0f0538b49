//! Rows in memory: NumPy's arrays with no copy, sparse matrices, and tables that were read from a file.

use std::sync::Arc;

use numpy::{Element, PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pcalab::{MatRef, Pca, Real, Samples, Source};
use pcalab_data::Dataset;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::sparse::{Borrowed, Sparse};
use crate::table::Table;

/// A view of a matrix that keeps the matrix alive, and so can go to another thread.
pub struct Rows(Storage);

enum Storage {
    Array { source: Source<'static>, _owner: Py<PyAny> },
    Sparse(Arc<Borrowed>),
    File(Arc<Dataset>),
}

impl Rows {
    pub fn new(matrix: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Some(source) = view::<f64>(matrix).or_else(|| view::<f32>(matrix)) {
            return Ok(Self(Storage::Array { source, _owner: matrix.clone().unbind() }));
        }
        if let Ok(sparse) = matrix.cast::<Sparse>() {
            return Ok(Self(Storage::Sparse(sparse.get().0.clone())));
        }
        if let Ok(table) = matrix.cast::<Table>() {
            return Ok(Self(Storage::File(table.get().data.clone())));
        }
        Err(PyTypeError::new_err("this takes only an aligned 2-D array of float32 or float64"))
    }

    pub fn source(&self) -> Source<'_> {
        match &self.0 {
            Storage::Array { source, .. } => *source,
            Storage::Sparse(matrix) => Source::Sparse(matrix.view()),
            Storage::File(data) => data.table().source(),
        }
    }

    /// The file that they were read from, if there is one.
    pub fn file(&self) -> Option<&Dataset> {
        match &self.0 {
            Storage::File(data) => Some(data),
            Storage::Array { .. } | Storage::Sparse(_) => None,
        }
    }

    /// `pca`, with the categories and the treatment of missing values of any file behind the rows.
    pub fn options(&self, pca: Pca) -> Pca {
        match self.file() {
            Some(data) => pcalab_study::options_for_table(pca, data.table()),
            None => pca,
        }
    }

    /// An `error` about these rows, with any file's own names for the row and the column.
    pub fn explain(&self, error: pcalab::Error) -> pcalab_data::Error {
        match self.file() {
            Some(data) => data.table().explain(error),
            None => error.into(),
        }
    }
}

fn view<T: Real + Element>(array: &Bound<'_, PyAny>) -> Option<Source<'static>> {
    let array = array.cast::<PyArray2<T>>().ok()?;
    let shape = array.shape();
    let size = size_of::<T>() as isize;
    let stride = |axis: usize| if shape[axis] > 1 { array.strides()[axis] } else { size };
    if !array.is_aligned() || array.is_empty() || stride(0) % size != 0 || stride(1) % size != 0 {
        return None;
    }
    // SAFETY: NumPy guarantees aligned elements of type `T` at these strides. `Rows` holds a reference
    // to the array for as long as it lends the view, so the memory is neither freed nor resized. As
    // with NumPy's own functions, another thread must not write to it meanwhile.
    let matrix = unsafe {
        MatRef::from_raw_parts(
            array.data().cast_const(),
            shape[0],
            shape[1],
            stride(0) / size,
            stride(1) / size,
        )
    };
    Some(T::source(matrix))
}

/// The attributes of `pcalab._types.Samples`, where its rows are in memory.
#[derive(FromPyObject)]
pub struct WeightedRows {
    #[pyo3(from_py_with = Rows::new)]
    pub rows: Rows,
    #[pyo3(from_py_with = copied_weights)]
    pub weights: Option<Vec<f64>>,
}

fn copied_weights(weights: &Bound<'_, PyAny>) -> PyResult<Option<Vec<f64>>> {
    if weights.is_none() {
        return Ok(None);
    }
    let weights: PyReadonlyArray1<'_, f64> = weights.extract()?;
    Ok(Some(weights.as_array().to_vec()))
}

impl WeightedRows {
    pub fn samples(&self) -> Samples<'_> {
        Samples { rows: self.rows.source(), weights: self.weights.as_deref() }
    }
}
