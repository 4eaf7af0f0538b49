//! The library's errors as Python's.

use pcalab::Error;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::{PyErr, pyfunction};

/// Work that needs fewer bytes than this does not ask how many are free.
pub const SURELY_FREE: f64 = 5e7;

/// What the library's remedies are called in Python.
const PARAMETERS: [(&str, &str); 7] = [
    ("robust.lambda", "sparse_weight"),
    ("robust.rank", "rank"),
    ("robust.method", "method"),
    ("robust-rows.level", "level"),
    ("kernel-nystrom.landmarks", "n_landmarks"),
    ("use `robust-rows`", "use corruption='rows'"),
    ("use `auto`", "use PCA"),
];

/// `message`, with its remedies in Python's terms.
pub fn reworded(message: &str) -> String {
    PARAMETERS.iter().fold(message.into(), |text, (ours, theirs)| text.replace(ours, theirs))
}

/// The exception for `error`. A cell is named as Python indexes it.
pub fn exception(error: Error) -> PyErr {
    let message = reworded(&error.to_string());
    match error {
        Error::NotFinite { row, column, value } => PyValueError::new_err(format!(
            "X[{row}, {column}] is {value}; fill it in or remove the row"
        )),
        Error::Memory { .. } => PyMemoryError::new_err(message),
        Error::Io { cause, .. } => std::io::Error::new(cause.kind(), message).into(),
        Error::Backend { .. } | Error::Factorization(_) => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// The exception for a file that could not be read.
pub fn file_exception(error: pcalab_data::Error) -> PyErr {
    match error {
        pcalab_data::Error::Core(error) => exception(error),
        other => PyValueError::new_err(other.to_string()),
    }
}

/// Refuses a result of `cells` numbers that would not fit. A failed allocation would end the process.
#[pyfunction]
pub fn check_room(cells: usize) -> Result<(), PyErr> {
    // It may be held twice on its way to NumPy.
    let bytes = 16.0 * cells as f64;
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
