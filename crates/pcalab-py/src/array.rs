//! Results as NumPy's arrays.

use numpy::ndarray::Array2;
use numpy::{Element, PyArray2, PyArrayMethods};
use pcalab::{MatMut, Precision, Real, Source};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use rayon::prelude::*;

/// The rows that are copied together, so that data in either order is read from the cache.
const BLOCK_ROWS: usize = 32;
/// A copy of fewer cells than this gains nothing from other threads.
const LEAST_SHARED_CELLS: usize = 1 << 16;

/// NumPy's name for a `precision`.
pub fn dtype_name(precision: Precision) -> &'static str {
    match precision {
        Precision::F32 => "float32",
        Precision::F64 => "float64",
    }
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
    let (rows, columns) = source.shape();
    let mut cells = vec![T::from_f64(0.0); rows * columns];
    let fill = |(index, block): (usize, &mut [T])| {
        for j in 0..columns {
            for (cell, i) in block[j..].iter_mut().step_by(columns).zip(index * BLOCK_ROWS..) {
                *cell = T::from_f64(source.get(i, j));
            }
        }
    };
    let block_cells = BLOCK_ROWS * columns.max(1);
    // Outside a pool rayon would start its global one, which a fork leaves without threads.
    if cells.len() > LEAST_SHARED_CELLS && rayon::current_thread_index().is_some() {
        cells.par_chunks_mut(block_cells).enumerate().for_each(fill);
    } else {
        for block in cells.chunks_mut(block_cells).enumerate() {
            fill(block);
        }
    }
    Array2::from_shape_vec((rows, columns), cells).expect("there is a cell for each place")
}
