//! The libraries' errors as Python's.

use pcalab::{Error, Wording};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::{PyErr, PyResult, pyfunction};

use crate::wording::Keywords;

/// Work that needs fewer bytes than this does not ask how many are free.
pub const SURELY_FREE: f64 = 5e7;
/// The memory that a number of a result takes, since it may be held twice on its way to NumPy.
pub const BYTES_A_CELL: usize = 2 * size_of::<f64>();

/// The exception for an `error` in the work of an estimator.
pub fn exception(error: impl Into<pcalab_data::Error>) -> PyErr {
    worded_exception(error.into(), Keywords::OfEstimators)
}

/// The exception for an `error` in the work of `read`, `compare` or `advise`.
pub fn function_exception(error: impl Into<pcalab_data::Error>) -> PyErr {
    worded_exception(error.into(), Keywords::OfFunctions)
}

/// A cell or a weight is named as Python indexes it.
fn worded_exception(error: pcalab_data::Error, keywords: Keywords) -> PyErr {
    let message = error.worded(&keywords);
    let error = match error {
        pcalab_data::Error::Core(error) => error,
        pcalab_data::Error::Content { .. } => return PyValueError::new_err(message),
        pcalab_data::Error::Output(cause) => return cause.into(),
    };
    match error {
        Error::NotFinite { row, column, value } => PyValueError::new_err(format!(
            "X[{row}, {column}] is {value}; fill it in or remove the row"
        )),
        Error::Empty { is_row: false, index } => PyValueError::new_err(format!(
            "column {index} has no values: X[:, {index}] is all NaN; fill it in or remove it"
        )),
        // scikit-learn's checks look for the first words.
        Error::Step { row, column, value, step } => PyValueError::new_err(format!(
            "Negative values in data: X[{row}, {column}] is {value}, but {} {}",
            keywords.parameter(step),
            Error::need_of_step(step)
        )),
        Error::Weight { row, value } => PyValueError::new_err(format!(
            "sample_weight[{row}] is {value}, but must be finite and at least 0"
        )),
        Error::Memory { .. } => PyMemoryError::new_err(message),
        Error::Io { cause, .. } => std::io::Error::new(cause.kind(), message).into(),
        Error::Backend { .. } | Error::Factorization(_) => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Refuses a result of `cells` numbers that would not fit. A failed allocation would end the process.
#[pyfunction]
pub fn check_room(cells: usize) -> PyResult<()> {
    let bytes = BYTES_A_CELL as f64 * cells as f64;
    if bytes > SURELY_FREE
        && pcalab_eval::available_memory().is_some_and(|free| bytes > free as f64)
    {
        let size = pcalab::text::bytes(bytes as u64);
        return Err(PyMemoryError::new_err(format!(
            "the result would need {size}, which is more than is free; use fewer rows or columns at a time"
        )));
    }
    Ok(())
}
