//! The options for reading a file.

use pcalab::Precision;
use pcalab_data::{InputOption, Missing, ReadOptions};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::wording::keyword;

/// How the library is to read a file.
#[pyclass(from_py_object, module = "pcalab._core")]
#[derive(Clone)]
pub struct Reading(Box<ReadOptions>);

/// The value of a keyword argument.
#[derive(FromPyObject)]
enum Given {
    Text(String),
    List(Vec<String>),
}

/// The treatment of missing values that has this `name`.
pub fn treatment(name: &Bound<'_, PyAny>) -> PyResult<Missing> {
    match name.extract::<Option<String>>()?.as_deref() {
        None => Ok(Missing::Refuse),
        Some("drop") => Ok(Missing::Drop),
        Some("keep") => Ok(Missing::Keep),
        Some("mean") => Ok(Missing::Mean),
        Some("ppca") => Ok(Missing::Ppca),
        Some(other) => Err(PyValueError::new_err(format!("missing cannot be '{other}'"))),
    }
}

impl Reading {
    /// The reader's options, with the memory that is free as their limit.
    pub fn options(self) -> ReadOptions {
        ReadOptions { memory: pcalab_eval::available_memory(), ..*self.0 }
    }
}

#[pymethods]
impl Reading {
    #[new]
    fn new(
        label: Option<String>,
        #[pyo3(from_py_with = treatment)] missing: Missing,
        is_f32: Option<bool>,
    ) -> Self {
        let precision = is_f32.map(|is_f32| if is_f32 { Precision::F32 } else { Precision::F64 });
        Self(ReadOptions { label, missing, precision, ..ReadOptions::default() }.into())
    }

    /// The keywords of the library's options.
    #[staticmethod]
    fn keywords() -> Vec<String> {
        InputOption::all().map(keyword).collect()
    }

    /// Sets the option with this `name`, or else says what its `value` must be.
    fn set(&mut self, name: &str, value: Given) -> PyResult<Option<String>> {
        let Some(option) = InputOption::all().find(|option| keyword(option) == name) else {
            return Err(PyTypeError::new_err(format!("there is no option '{name}'")));
        };
        let taken = match value {
            Given::Text(text) => option.set(&mut self.0, &text),
            Given::List(items) => option.set_list(&mut self.0, items),
        };
        Ok(taken.err())
    }
}
