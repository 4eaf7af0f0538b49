//! Scoring methods, written in Python, that map rows to k numbers each.

use pcalab_study::EmbeddingJudge;
use pyo3::prelude::*;
use serde_json::json;

use crate::errors::function_exception;
use crate::rows::Rows;
use crate::wording::Keywords;
use crate::worker;

/// A verdict in JSON on each of the `methods`: its measures of fidelity, or the `reason` that it has none.
///
/// A method is called with no arguments, and returns its embedding of the `rows`, or `None` if it failed.
#[pyfunction]
pub fn judge_embeddings(
    rows: &Bound<'_, PyAny>,
    count: usize,
    truth: Option<&Bound<'_, PyAny>>,
    targets: Option<Vec<String>>,
    methods: Vec<Py<PyAny>>,
    threads: usize,
) -> PyResult<Vec<Option<String>>> {
    let py = rows.py();
    let rows = Rows::new(rows)?;
    let truth = truth.map(Rows::new).transpose()?;
    worker::run_with_caller(py, threads, false, move |caller| {
        let truth = truth.as_ref().map(Rows::source);
        let judge = EmbeddingJudge::new(rows.source(), count, truth, targets.as_deref())
            .map_err(function_exception)?;
        let mut verdicts = Vec::new();
        for method in methods {
            let embedding = caller.call(move |py| {
                let scores = method.bind(py).call0()?;
                if scores.is_none() { Ok(None) } else { Rows::new(&scores).map(Some) }
            });
            let verdict = embedding.flatten().map(|scores| match judge.score(scores.source()) {
                Ok(fidelity) => json!(fidelity),
                Err(error) => json!({ "reason": error.worded(&Keywords::OfFunctions) }),
            });
            verdicts.push(verdict.map(|verdict| verdict.to_string()));
        }
        Ok(verdicts)
    })
}
