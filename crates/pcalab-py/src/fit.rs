//! From an input and an estimator's options to a model.

use pcalab::robust::Parts;
use pcalab::{Backend, Components, Family, Impute, Input, Model, Pca};
use pcalab_study::{Analysis, Columns};
use pyo3::prelude::*;

use crate::array::Outgoing;
use crate::errors::{SURELY_FREE, exception};
use crate::input::OwnedInput;
use crate::options::Options;
use crate::worker::{self, Caller};

/// Work expected to take less than this gains nothing from other threads.
const QUICK_SECONDS: f64 = 2e-4;

/// What a fit gives.
pub struct Fitted {
    pub model: Model,
    /// The low-rank and the sparse part of the training rows, if the model is robust.
    pub parts: Option<[Outgoing; 2]>,
}

/// How much a fit is expected to take.
#[derive(Clone, Copy, PartialEq)]
enum Size {
    /// So little time that it is done on the calling thread.
    Quick,
    /// So little memory that there is no need to ask how much is free.
    Small,
    /// More than that, or an amount that is not known.
    Large,
}

/// Fits a `pcalab._types.Samples`, whose columns have these `names`, with the backend of this name.
pub fn fit(
    samples: &Bound<'_, PyAny>,
    backend: String,
    options: &Options,
    names: Option<Vec<String>>,
    drop_null: bool,
) -> PyResult<Fitted> {
    let py = samples.py();
    let input = OwnedInput::new(samples)?;
    let backend = options.backend(backend)?;
    let names = names.map(Into::into);
    let columns = Columns { names, categories: options.categories(), alleles: None };
    let mut pca = options_for(&input, &columns, options.pca());
    let size = worker::in_any_pool(py, || size_of_fit(&input, &pca, &*backend))?;

    worker::run_with_caller(py, options.threads, size == Size::Quick, move |caller| {
        if size == Size::Large {
            pca.memory = pcalab_eval::available_memory();
        }
        let analysis = Analysis { pca, backend: &*backend };
        let (mut model, parts) = run(analysis, &input, columns, caller).map_err(exception)?;
        if drop_null {
            model = model.without_null_components();
        }
        Ok(Fitted { model, parts: parts.map(outgoing_parts) })
    })
}

/// The low-rank part and then the sparse part, ready for NumPy.
pub fn outgoing_parts(parts: Parts) -> [Outgoing; 2] {
    [parts.low_rank, parts.sparse].map(|part| Outgoing::from(part.source()))
}

/// As in scikit-learn, all the components are kept by default. Probabilistic PCA needs some left over.
fn options_for(input: &OwnedInput, columns: &Columns, mut pca: Pca) -> Pca {
    if let OwnedInput::Memory(given) = input {
        pca = given.rows.options(pca);
    }
    let is_probabilistic = matches!(pca.impute, Some(Impute::Ppca { .. }));
    if pca.components == Components::Default && !is_probabilistic {
        pca.components = Components::All;
    }
    let OwnedInput::Memory(given) = input else { return pca };
    let (mut rows, width) = given.rows.source().shape();
    if let Some(weights) = &given.weights {
        rows = weights.iter().filter(|&&weight| weight > 0.0).count();
    }
    columns.options(pca, (rows, width))
}

fn size_of_fit(input: &OwnedInput, pca: &Pca, backend: &dyn Backend) -> Size {
    let OwnedInput::Memory(given) = input else { return Size::Large };
    let family = backend.describe().family;
    let is_one_decomposition = family == Family::Classical
        && pca.impute.is_none()
        && pca.steps.is_empty()
        && !matches!(pca.components, Components::Rule(_));
    if !is_one_decomposition {
        return Size::Large;
    }
    // Options that give no job are refused by the fit itself.
    let Ok(job) = pca.job(given.rows.source(), family) else { return Size::Large };
    let cost = backend.cost(&job);
    if cost.bytes >= SURELY_FREE {
        Size::Large
    } else if cost.seconds >= QUICK_SECONDS {
        Size::Small
    } else {
        Size::Quick
    }
}

fn run(
    analysis: Analysis<'_>,
    input: &OwnedInput,
    columns: Columns,
    caller: &Caller,
) -> pcalab_data::Result<(Model, Option<Parts>)> {
    let backend = analysis.backend;
    let is_robust = backend.describe().family == Family::Robust;
    if let OwnedInput::Memory(given) = input
        && let Some(file) = given.rows.file()
    {
        let model = analysis.fit(file)?.into_model();
        let mut parts = None;
        if is_robust {
            parts = Some(model.split_source(given.rows.source())?);
        }
        return Ok((model, parts));
    }
    let (model, parts) = input.lend(analysis.pca, caller, |pca, input| match input {
        Input::Memory(samples) if is_robust && samples.weights.is_none() => {
            let (model, parts) = pca.fit_split(backend, samples.rows)?;
            Ok((model, Some(parts)))
        }
        _ => Ok((pca.fit_input(backend, input)?, None)),
    })?;
    Ok((columns.attach(model)?, parts))
}
