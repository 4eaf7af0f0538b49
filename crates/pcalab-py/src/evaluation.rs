//! Cross-validating a learner with and without PCA.

use pcalab_report::evaluation_summary;
use pcalab_study::{Analysis, CrossValidation, evaluate_rows};
use pyo3::prelude::*;

use crate::errors::exception;
use crate::options::Options;
use crate::rows::Rows;
use crate::worker;

/// An evaluation as JSON and as text.
#[pyfunction]
pub fn evaluate(
    rows: &Bound<'_, PyAny>,
    backend: String,
    options: Options,
    targets: Option<Vec<String>>,
    clusters: Option<usize>,
    folds: usize,
) -> PyResult<(String, String)> {
    let py = rows.py();
    let rows = Rows::new(rows)?;
    let backend = options.backend(backend)?;
    let mut pca = rows.options(options.pca());
    worker::run(py, options.threads, false, move || {
        pca.memory = pcalab_eval::available_memory();
        let analysis = Analysis { pca, backend: &*backend };
        let validation = CrossValidation { folds, clusters };
        let found = evaluate_rows(analysis, rows.source(), targets.as_deref(), validation);
        let found = found.map_err(|error| exception(rows.explain(error)))?;
        Ok((serde_json::json!(found).to_string(), evaluation_summary(&found)))
    })
}
