//! The grading of an answer that was found elsewhere.

use std::path::PathBuf;

use pcalab::Pca;
use pcalab_data::{Error, Result, SavedMatrix};
use pcalab_eval::{Grading, Side};
use pcalab_report::GradeReport;
use pcalab_study::{DataNames, Submission};
use pyo3::create_exception;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::function_exception;
use crate::options::Options;
use crate::rows::{Rows, WeightedRows};
use crate::worker;

create_exception!(
    pcalab._core,
    MalformedAnswer,
    PyValueError,
    "An answer whose shape, names or numbers cannot be those of the data's components."
);

/// The names of a matrix: each column of labels for its rows, and any header.
type Names = (Vec<Vec<String>>, Option<Vec<String>>);

/// One matrix of an answer.
#[derive(FromPyObject)]
pub enum Part {
    File(PathBuf),
    /// What messages call it, its numbers and its names.
    Memory(String, #[pyo3(from_py_with = Rows::new)] Rows, Names),
}

impl Part {
    fn load(self) -> Result<SavedMatrix> {
        match self {
            Self::File(path) => SavedMatrix::read(path),
            Self::Memory(name, numbers, (row_names, column_names)) => Ok(SavedMatrix {
                row_names,
                column_names,
                ..SavedMatrix::new(&name, numbers.source())
            }),
        }
    }
}

/// The grading as text, and as JSON.
#[pyfunction]
pub fn grade(
    py: Python<'_>,
    samples: WeightedRows,
    names: Names,
    vectors: Part,
    are_scores: bool,
    variances: Option<Part>,
    options: Options,
) -> PyResult<(String, String)> {
    let pca = options.pca();
    worker::run(py, options.threads, false, move || {
        let submission = Submission {
            side: if are_scores { Side::Scores } else { Side::Axes },
            vectors: vectors.load().map_err(function_exception)?,
            variances: variances.map(Part::load).transpose().map_err(function_exception)?,
        };
        let grading = graded(&submission, &samples, names, &pca)
            .map_err(|error| exception(&submission, error))?;
        let report = GradeReport(&grading);
        Ok((report.to_string(), report.json().to_string()))
    })
}

fn graded(
    submission: &Submission,
    given: &WeightedRows,
    (rows, columns): Names,
    pca: &Pca,
) -> Result<Grading> {
    match given.rows.file() {
        Some(data) => submission.grade_table(data.table(), pca),
        None => submission.grade(given.samples(), &DataNames { columns, rows }, pca),
    }
}

/// A fault of the answer is told apart from one of the data or the options.
fn exception(submission: &Submission, error: Error) -> PyErr {
    let mut parts = submission.variances.iter().chain([&submission.vectors]);
    match &error {
        Error::Content { name, .. } if parts.any(|part| part.name == *name) => {
            MalformedAnswer::new_err(error.to_string())
        }
        _ => function_exception(error),
    }
}
