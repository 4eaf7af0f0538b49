//! Rows in memory: NumPy's arrays with no copy, sparse matrices, and tables that were read from a file.

use std::sync::Arc;

use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{
    PyArrayDescr, PyArrayDescrMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pcalab::{ElementType, Elements, Pca, Precision, Samples, Source};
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
        if let Some(source) = view(matrix) {
            return Ok(Self(Storage::Array { source, _owner: matrix.clone().unbind() }));
        }
        if let Ok(sparse) = matrix.cast::<Sparse>() {
            return Ok(Self(Storage::Sparse(sparse.get().0.clone())));
        }
        if let Ok(table) = matrix.cast::<Table>() {
            return Ok(Self(Storage::File(table.get().data.clone())));
        }
        Err(PyTypeError::new_err(
            "this takes only a 2-D array of numbers in this machine's byte order",
        ))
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
            Some(data) => data.table().options_of_fit(pca),
            None => pca,
        }
    }

    /// An `error` about these rows, with any file's own names for the row and the column.
    pub fn explain(&self, error: pcalab::Error) -> pcalab_data::Error {
        match self.file() {
            Some(data) => data.table().explain(error),
            None => error.among(self.source()).into(),
        }
    }
}

fn view(array: &Bound<'_, PyAny>) -> Option<Source<'static>> {
    let array = array.cast::<PyUntypedArray>().ok()?;
    let &[rows, columns] = array.shape() else { return None };
    let element = element_type(&array.dtype())?;
    if array.is_empty() {
        return None;
    }
    // The stride of an axis with one entry means nothing, and NumPy may leave any number there.
    let size = element.bytes() as isize;
    let stride = |axis: usize| if array.shape()[axis] > 1 { array.strides()[axis] } else { size };
    // SAFETY: NumPy guarantees entries of this type at these strides. `Rows` holds a reference
    // to the array for as long as it lends the view, so the memory is neither freed nor resized. As
    // with NumPy's own functions, another thread must not write to it meanwhile.
    let elements = unsafe {
        let start = (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast_const().cast();
        Elements::from_raw_parts(start, element, (rows, columns), (stride(0), stride(1)))
    };
    // As in scikit-learn, only `float32` gives results in single precision.
    let precision = if element == ElementType::F32 { Precision::F32 } else { Precision::F64 };
    Some(elements.counted_as(precision).source())
}

fn element_type(dtype: &Bound<'_, PyArrayDescr>) -> Option<ElementType> {
    if dtype.is_native_byteorder() == Some(false) {
        return None;
    }
    // ml_dtypes adds `bfloat16`, which has no letter of its own.
    if dtype.kind() == b'V' && dtype.typeobj().name().is_ok_and(|name| name == "bfloat16") {
        return Some(ElementType::Bf16).filter(|element| element.bytes() == dtype.itemsize());
    }
    ElementType::of_numpy(dtype.kind().into(), dtype.itemsize())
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
