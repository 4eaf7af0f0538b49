//! The rules for k, and cross-validation.

use pcalab::{Backend, Components, Effort, Pca, Source, backends};
use pcalab_eval::pipeline::{Classes, Pipeline, Task};
use pcalab_report::{evaluation_summary, rule_table, scree_figure};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::array::Rows;
use crate::errors::exception;
use crate::options::Options;
use crate::worker;

/// Runs `work` on `rows`, with the named backend and the memory that is free.
fn study<T: Send + 'static>(
    (rows, backend, options): (&Bound<'_, PyAny>, String, Options),
    work: impl FnOnce(Pca, &dyn Backend, Source<'_>) -> pcalab::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (py, rows, mut pca) = (rows.py(), Rows::new(rows)?, options.pca(Components::Default));
    let backend = backends::chosen(&[backend], &options.settings).map_err(exception)?.remove(0);
    worker::run(py, options.threads, false, move || {
        pca.memory = pcalab_eval::available_memory();
        work(pca, &*backend, rows.source()).map_err(exception)
    })
}

#[pyclass(frozen, module = "pcalab._core")]
pub struct Scree(pub pcalab::Scree);

#[pymethods]
impl Scree {
    #[new]
    fn new(
        rows: &Bound<'_, PyAny>,
        backend: String,
        options: Options,
        share: f64,
        is_quick: bool,
    ) -> PyResult<Self> {
        let effort = if is_quick { Effort::Quick } else { Effort::Full };
        let scree = study((rows, backend, options), move |pca, backend, rows| {
            let model = pca.whiten(false).components(1).scree(effort).fit_source(backend, rows)?;
            model.scree().cloned().map(|scree| scree.with_share(share)).transpose()
        })?;
        scree.map(Self).ok_or_else(|| PyRuntimeError::new_err("the fit gave no scree"))
    }

    fn json(&self) -> String {
        serde_json::json!(self.0).to_string()
    }

    fn text(&self) -> String {
        rule_table(&self.0).to_string()
    }

    fn svg(&self) -> PyResult<String> {
        Ok(scree_figure(&self.0, 0).svg()?)
    }
}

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
    study((rows, backend, options), move |pca, backend, rows| {
        let classes = targets.as_deref().map(Classes::new).transpose()?;
        let task = classes
            .as_ref()
            .map_or(Task::Cluster(clusters), |classes| Task::Classify(&classes.of_rows));
        let found = Pipeline { pca, backend }.evaluate(rows, task, folds)?;
        Ok((serde_json::json!(found).to_string(), evaluation_summary(&found)))
    })
}

/// Writes the `text` of a page to `path`, whole or not at all.
#[pyfunction]
pub fn write(path: std::path::PathBuf, text: &str) -> PyResult<()> {
    pcalab::Format::Html.check(&path).map_err(exception)?;
    pcalab::write_atomically(&path, |out| out.write_all(text.as_bytes())).map_err(exception)
}

/// The fidelity of an `embedding` to the `truth`, as JSON.
#[pyfunction]
pub fn fidelity(
    embedding: &Bound<'_, PyAny>,
    truth: &Bound<'_, PyAny>,
    targets: Option<Vec<String>>,
    threads: usize,
) -> PyResult<String> {
    let (py, embedding, truth) = (truth.py(), Rows::new(embedding)?, Rows::new(truth)?);
    worker::run(py, threads, false, move || {
        let classes = targets.as_deref().map(Classes::new).transpose().map_err(exception)?;
        let classes = classes.as_ref().map(|classes| &classes.of_rows[..]);
        let found = pcalab_eval::Fidelity::of(embedding.source(), truth.source(), classes);
        Ok(serde_json::json!(found.map_err(exception)?).to_string())
    })
}
