//! Choosing k and then finding that many components, which every fit does once its data is ready.

use crate::choose::{RuleChoice, run_rules};
use crate::classical::Cheapest;
use crate::data::SharedData;
use crate::finish::Solution;
use crate::{Backend, Data, Family, Model, NoteKind, Pca, Request, Result, Samples};

/// Runs any rules for k, unless the backend does that itself, and then the backend.
pub(crate) fn analyse(
    backend: &dyn Backend,
    data: Data<'_>,
    request: &Request,
) -> Result<Solution> {
    if backend.abilities().runs_rules {
        return Solution::find(backend, data, request);
    }
    let choice = run_rules(backend, data, request)?;
    analyse_as_chosen(backend, data, request, choice)
}

/// Runs the backend, for a request whose rules have made their `choice` already.
pub(crate) fn analyse_as_chosen(
    backend: &dyn Backend,
    data: Data<'_>,
    request: &Request,
    choice: RuleChoice,
) -> Result<Solution> {
    let mut request = choice.count.map_or(*request, |count| request.with_count(count));
    request.options.scree = None;
    let mut solution = Solution::find(backend, data, &request)?;
    solution.pairs.notes.extend(choice.note);
    solution.completion.scree = choice.scree;
    Ok(solution)
}

/// What the rules for k make of the data, whether they are run for the backend or by it.
pub(crate) fn choose(
    backend: &dyn Backend,
    data: Data<'_>,
    request: &Request,
) -> Result<RuleChoice> {
    if !backend.abilities().runs_rules {
        return run_rules(backend, data, request);
    }
    let Solution { pairs, completion } = Solution::find(backend, data, request)?;
    Ok(RuleChoice {
        count: request.options.rule().map(|_| pairs.axes.ncols()),
        scree: completion.scree,
        note: pairs.notes.into_iter().find(|note| note.kind == NoteKind::NothingStandsOut),
    })
}

/// Classical PCA of `samples` that were derived from `data`, which is charged with its passes.
pub(crate) fn analyse_copy(
    samples: Samples<'_>,
    options: &Pca,
    data: Data<'_>,
) -> Result<Solution> {
    let shared = SharedData::of_samples(samples, options.preprocessing)?;
    let (copy, request) = Request::pose(options, &shared, Family::Classical)?;
    let solution = analyse(&Cheapest, copy, &request)?;
    data.count_passes(copy.passes());
    Ok(solution)
}

/// The classical model of `samples`, before any whitening.
pub(crate) fn classical_model(samples: Samples<'_>, options: &Pca) -> Result<Model> {
    let shared = SharedData::of_samples(samples, options.preprocessing)?;
    let (data, request) = Request::pose(options, &shared, Family::Classical)?;
    analyse(&Cheapest, data, &request)?.into_model(&Cheapest, data, options)
}
