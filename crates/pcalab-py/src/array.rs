//! NumPy arrays in, with no copy, and out.

use std::sync::Arc;

use numpy::ndarray::Array2;
use numpy::{Element, PyArray2, PyArrayMethods, PyUntypedArrayMethods};
use pcalab::{MatMut, MatRef, Precision, Real, Source};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use rayon::prelude::*;

use crate::sparse::Sparse;

/// A view of a matrix that keeps the matrix alive, and so can go to another thread.
pub enum Rows {
    Dense { source: Source<'static>, _array: Py<PyAny> },
    Sparse(Arc<pcalab::Sparse>),
}

impl Rows {
    pub fn new(array: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Ok(sparse) = array.cast::<Sparse>() {
            return Ok(Self::Sparse(sparse.get().0.clone()));
        }
        let source = view::<f64>(array).or_else(|| view::<f32>(array));
        let refusal = || {
            PyTypeError::new_err("this takes only a dense, aligned 2-D array of float32 or float64")
        };
        Ok(Self::Dense { source: source.ok_or_else(refusal)?, _array: array.clone().unbind() })
    }

    pub fn source(&self) -> Source<'_> {
        match self {
            Self::Dense { source, .. } => *source,
            Self::Sparse(matrix) => Source::Sparse(matrix.view()),
        }
    }
}

fn view<T: Real + Element>(array: &Bound<'_, PyAny>) -> Option<Source<'static>> {
    let array = array.cast::<PyArray2<T>>().ok().filter(|array| array.is_aligned())?;
    let (shape, size) = (array.shape(), size_of::<T>() as isize);
    let [down, across] =
        [0, 1].map(|axis| if shape[axis] > 1 { array.strides()[axis] } else { size });
    if down % size != 0 || across % size != 0 || array.is_empty() {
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
            down / size,
            across / size,
        )
    };
    Some(T::source(matrix))
}

/// A new array in C order, for another thread to fill. NumPy's allocator asks for huge pages, which
/// makes that several times faster than in memory of our own.
pub struct Blank<T: 'static> {
    cells: MatMut<'static, T>,
    array: Py<PyAny>,
}

impl<T: Real + Element> Blank<T> {
    pub fn new(py: Python<'_>, rows: usize, columns: usize) -> PyResult<Self> {
        static ZEROS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        // By way of Python, so that a failed allocation is a `MemoryError`.
        let array =
            ZEROS.import(py, "numpy", "zeros")?.call1(((rows, columns), T::get_dtype(py)))?;
        let start = array.cast::<PyArray2<T>>()?.data();
        // SAFETY: the array is new, aligned, zeroed and in C order. Nothing else can reach it before `fill`
        // gives it up, and that ends the view.
        let cells =
            unsafe { MatMut::from_raw_parts_mut(start, rows, columns, columns as isize, 1) };
        Ok(Self { cells, array: array.unbind() })
    }

    pub fn fill(
        self,
        work: impl FnOnce(MatMut<'_, T>) -> pcalab::Result<()>,
    ) -> pcalab::Result<Py<PyAny>> {
        work(self.cells).map(|()| self.array)
    }
}

/// Numbers in C order, made without the interpreter and then handed to it with no further copy.
pub enum Outgoing {
    F32(Array2<f32>),
    F64(Array2<f64>),
}

impl Outgoing {
    /// A copy of `source` in `precision`.
    pub fn new(source: Source<'_>, precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::F32(in_c_order(source)),
            Precision::F64 => Self::F64(in_c_order(source)),
        }
    }

    pub fn into_numpy(self, py: Python<'_>) -> Bound<'_, PyAny> {
        match self {
            Self::F32(array) => PyArray2::from_owned_array(py, array).into_any(),
            Self::F64(array) => PyArray2::from_owned_array(py, array).into_any(),
        }
    }
}

impl From<Source<'_>> for Outgoing {
    fn from(source: Source<'_>) -> Self {
        Self::new(source, source.precision())
    }
}

fn in_c_order<T: Real>(source: Source<'_>) -> Array2<T> {
    const HEIGHT: usize = 32;
    let (rows, columns) = source.shape();
    let mut cells = vec![T::from_f64(0.0); rows * columns];
    let fill = |(index, block): (usize, &mut [T])| {
        for j in 0..columns {
            let column = block[j..].iter_mut().step_by(columns).zip(index * HEIGHT..);
            column.for_each(|(cell, i)| *cell = T::from_f64(source.get(i, j)));
        }
    };
    // Outside a pool rayon would start its global one, which a fork leaves without threads.
    match rayon::current_thread_index().filter(|_| cells.len() > 1 << 16) {
        Some(_) => cells.par_chunks_mut(HEIGHT * columns).enumerate().for_each(fill),
        None => cells.chunks_mut(HEIGHT * columns.max(1)).enumerate().for_each(fill),
    }
    Array2::from_shape_vec((rows, columns), cells).expect("there is a cell for each place")
}
