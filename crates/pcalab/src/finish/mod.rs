//! From a backend's answer to a model.

mod conventions;
mod embedded;

use self::conventions::complete;
use crate::backend::solve;
use crate::data::SharedData;
use crate::model::{Basis, Run};
use crate::{
    Accuracy, Backend, Completion, Data, Decomposition, Model, NoteKind, Pca, Request, Result,
    Samples,
};

/// A backend's checked answer, with all else that a model needs.
pub(crate) struct Solution {
    pub pairs: Decomposition,
    pub completion: Completion,
}

impl Solution {
    /// Runs `backend`, and works out from the data whatever it left open.
    pub fn find(backend: &dyn Backend, data: Data<'_>, request: &Request) -> Result<Self> {
        let about = backend.describe();
        // What another method found on the way is not of this solution.
        data.take_row_axes();
        let mut pairs = solve(backend, data, request)?;
        let completion = match pairs.completion.take() {
            Some(completion) => *completion,
            None => complete(&mut pairs, data, request, about)?,
        };
        // A backend that runs to a budget is held to the tolerance only if the user gave one.
        if about.accuracy == Accuracy::Approximate && request.options.tolerance.is_none() {
            pairs.notes.extend(pairs.shortfall.take());
        }
        // A backend that hands part of its work on is still known by its own name.
        if pairs.delegate.is_some() && !backend.abilities().delegates {
            pairs.delegate = None;
            pairs.choice = None;
            pairs.notes.retain(|note| note.kind != NoteKind::ChangedMethod);
        }
        Ok(Self { pairs, completion })
    }

    /// The answer of a backend that found this solution on its way.
    pub fn into_decomposition(self) -> Decomposition {
        Decomposition { completion: Some(Box::new(self.completion)), ..self.pairs }
    }

    /// The model, before any whitening. It records the work that `backend` did on `data`.
    pub fn into_model(self, backend: &dyn Backend, data: Data<'_>, options: &Pca) -> Result<Model> {
        let Self { pairs, completion } = self;
        let largest = pairs.values.first().copied().unwrap_or_default();
        let relative = |residual: &f64| if largest > 0.0 { residual / largest } else { 0.0 };
        let run = Run {
            backend: pairs.delegate.unwrap_or(backend.describe().name).into(),
            choice: pairs.choice,
            rule: options.rule(),
            precision: data.entry_precision(),
            passes: data.passes(),
            products: data.products(),
            iterations: data.iterations(),
            residuals: pairs.residuals.iter().flatten().map(relative).collect(),
            shortfall: pairs.shortfall,
            notes: pairs.notes,
        };
        let basis = Basis { axes: pairs.axes, projection: completion.projection };
        let model = Model::new(completion.encoder, basis, completion.variances, run)?;
        Ok(model.with_scree(completion.scree).with_row_axes(data.take_row_axes()))
    }
}

/// The model of whole `samples`, for a stage that needs one on its way. It runs no rules for k.
pub(crate) fn inner_model(
    backend: &dyn Backend,
    options: &Pca,
    samples: Samples<'_>,
) -> Result<Model> {
    let shared = SharedData::of_samples(samples, options.preprocessing)?;
    let (data, request) = Request::pose(options, &shared, backend.describe().family)?;
    Solution::find(backend, data, &request)?.into_model(backend, data, options)
}
