//! Advice on the backends, for rows in memory, for a file or for a shape alone.

use std::path::PathBuf;
use std::str::FromStr;

use pcalab::{Precision, backends};
use pcalab_eval::advice::{Advice, Advisor, Shape, Tool};
use pcalab_study::{advise_on_file, open_for_advice};
use pyo3::prelude::*;

use crate::errors::function_exception;
use crate::options::Options;
use crate::reading::Reading;
use crate::rows::Rows;
use crate::wording::Keywords;
use crate::worker;

/// What the advice is about.
#[derive(FromPyObject)]
pub enum Subject {
    Rows(#[pyo3(from_py_with = Rows::new)] Rows),
    File(PathBuf, Reading),
    /// n, d, whether the cells are `f32`, and the share of them that is stored.
    Shape(usize, usize, bool, f64),
}

/// Advice as JSON and as text.
#[pyfunction]
pub fn advise(
    py: Python<'_>,
    subject: Subject,
    options: Options,
    memory: Option<u64>,
    tool: Option<String>,
) -> PyResult<(String, String)> {
    let mut advisor = Advisor::new(options.pca());
    advisor.pca.memory = memory;
    advisor.tool = tool.as_deref().map(Tool::from_str).transpose().map_err(function_exception)?;
    advisor.wording = &Keywords::OfFunctions;
    advisor.backends = backends::chosen(&[], &options.settings).map_err(function_exception)?;
    worker::run(py, options.threads, false, move || {
        let advice = advice_on(subject, advisor).map_err(function_exception)?;
        Ok((serde_json::json!(advice).to_string(), pcalab_report::advice_summary(&advice)))
    })
}

fn advice_on(subject: Subject, advisor: Advisor) -> pcalab_data::Result<Advice> {
    match subject {
        Subject::Rows(rows) => match rows.file() {
            Some(data) => advise_on_file(advisor, data),
            None => advisor.for_data(rows.source()).map_err(|error| rows.explain(error)),
        },
        Subject::File(path, reading) => {
            let data = open_for_advice(&advisor, &path, &reading.options())?;
            let mut advice = advise_on_file(advisor, &data)?;
            advice.notes.extend(Keywords::OfFunctions.reading_notes(&data.notes()));
            Ok(advice)
        }
        Subject::Shape(rows, columns, is_f32, density) => {
            let precision = if is_f32 { Precision::F32 } else { Precision::F64 };
            Ok(advisor.for_shape(Shape { rows, columns, precision, density })?)
        }
    }
}
