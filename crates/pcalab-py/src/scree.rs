//! The rules for k, side by side.

use pcalab::Effort;
use pcalab_report::{rule_table, scree_figure};
use pyo3::prelude::*;

use crate::errors::exception;
use crate::input::OwnedInput;
use crate::options::Options;
use crate::worker;

#[pyclass(frozen, module = "pcalab._core")]
pub struct Scree(pcalab::Scree);

#[pymethods]
impl Scree {
    /// That of a `pcalab._types.Samples`, with the count for this `share` of the variance beside the rules.
    #[new]
    fn new(
        samples: &Bound<'_, PyAny>,
        backend: String,
        options: Options,
        share: f64,
    ) -> PyResult<Self> {
        let input = OwnedInput::new(samples)?;
        let backend = options.backend(backend)?;
        let mut pca = options.pca().whiten(false).components(1).scree(Effort::Full);
        worker::run_with_caller(samples.py(), options.threads, false, move |caller| {
            pca.memory = pcalab_eval::available_memory();
            let scree = input
                .lend(pca, caller, |pca, input| pca.scree_of(&*backend, input)?.with_share(share));
            scree.map(Self).map_err(exception)
        })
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
