//! Whatever can be fitted, in a form that can go to another thread.

use std::sync::Arc;

use pcalab::{Input, Pca};
use pyo3::intern;
use pyo3::prelude::*;

use crate::errors::exception;
use crate::operator::{Operator, RelayedOperator};
use crate::rows::WeightedRows;
use crate::summary::Summary;
use crate::worker::{self, Caller};

/// The library's [`Input`], owning what it points to.
pub enum OwnedInput {
    Memory(WeightedRows),
    Summary(Arc<pcalab::Summary>),
    Operator(Operator),
}

impl OwnedInput {
    /// That of a `pcalab._types.Samples`.
    pub fn new(samples: &Bound<'_, PyAny>) -> PyResult<Self> {
        let rows = samples.getattr(intern!(samples.py(), "rows"))?;
        if let Ok(summary) = rows.cast::<Summary>() {
            return Ok(Self::Summary(summary.get().0.clone()));
        }
        if let Ok(operator) = rows.cast::<Operator>() {
            return Ok(Self::Operator(operator.get().clone()));
        }
        Ok(Self::Memory(samples.extract()?))
    }

    /// The result of `work` on it, under `pca` and whatever a file behind it adds to that.
    pub fn lend<T>(
        &self,
        pca: Pca,
        caller: &Caller,
        work: impl FnOnce(Pca, Input<'_>) -> pcalab::Result<T>,
    ) -> pcalab_data::Result<T> {
        match self {
            Self::Memory(given) => work(given.rows.options(pca), given.samples().into())
                .map_err(|error| given.rows.explain(error)),
            Self::Summary(summary) => Ok(work(pca, Input::Summary(summary))?),
            Self::Operator(operator) => {
                Ok(work(pca, Input::Operator(&RelayedOperator { operator, caller }))?)
            }
        }
    }
}

/// The variance of each column about its mean, over n. A large operator gives none.
#[pyfunction]
pub fn column_variances(samples: &Bound<'_, PyAny>, threads: usize) -> PyResult<Vec<f64>> {
    let input = OwnedInput::new(samples)?;
    worker::run_with_caller(samples.py(), threads, false, move |caller| {
        let encoder = input.lend(Pca::new().ddof(0), caller, |pca, input| pca.encoder(input));
        let encoder = encoder.map_err(exception)?;
        Ok(encoder.deviations().iter().map(|deviation| deviation.powi(2)).collect())
    })
}
