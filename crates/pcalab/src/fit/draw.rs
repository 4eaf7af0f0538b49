//! The rules for k on data with missing values. Filled cells would mislead them, so they look at a draw
//! of those cells from probabilistic PCA.

use super::input::Input;
use super::missing::{Filling, latent_model};
use crate::analysis::choose;
use crate::choose::RuleChoice;
use crate::data::SharedData;
use crate::encode::Observed;
use crate::ppca::LatentModel;
use crate::rows::Census;
use crate::{
    Backend, Effort, Error, Message, Note, NoteKind, Parameter, Pca, Remedy, Request, Result,
    Source, Stored,
};

/// The model that cells are drawn from needs few steps of EM, and stops at this gain for each cell.
const GAIN: f64 = 2e-5;
const STEPS: usize = 60;
/// Its most components, in general and for a quick scree.
const RANK: usize = 64;
const QUICK_RANK: usize = 16;

/// The rules' choice, if the `options` ask for any rules and the `input` has missing values.
pub(super) fn choose_despite_missing_values(
    input: Input<'_>,
    filling: &Filling<'_>,
    options: &Pca,
    backend: &dyn Backend,
) -> Result<Option<RuleChoice>> {
    let Some(observed) = filling.observed.as_ref().filter(|_| options.runs_rules()) else {
        return Ok(None);
    };
    let about = backend.describe();
    let is_optional = options.rule().is_none() && options.scree == Some(Effort::Quick);
    let misled = |place: &str, remedies: &[Remedy]| {
        Error::unsuited(
            about.name,
            format!("the rules for k would be misled by the filled gaps of {place}"),
            remedies,
        )
    };
    let give_k = Remedy::Give(Parameter::Components);
    let drawn = match input {
        Input::Memory(samples) if Census::of(samples)?.roots(samples).is_none() => {
            draw(samples.rows, observed, options, if is_optional { QUICK_RANK } else { RANK })
        }
        Input::Memory(_) => Err(misled("weighted rows", &[give_k])),
        _ => {
            Err(misled("data that is read in blocks", &[Remedy::Raise(Parameter::Memory), give_k]))
        }
    };
    let drawn = match drawn {
        Ok(drawn) => drawn,
        Err(error) if is_optional => return Ok(Some(without_scree(error))),
        Err(error) => return Err(error),
    };
    let options = Pca { impute: None, ..*options };
    let shared = SharedData::of_samples(drawn.source().into(), options.preprocessing)?;
    let (data, request) = Request::pose(&options, &shared, about.family)?;
    choose(backend, data, &request).map(Some)
}

/// The choice for a fit that can do without its scree, whose missing values met this `error`.
fn without_scree(error: Error) -> RuleChoice {
    let cause = match error {
        Error::Unsuited { reason: Message { text, .. }, .. } => text,
        other => format!("the gaps cannot be drawn: {other}"),
    };
    let note = Note::new(NoteKind::NoScree, format!("there is no scree, since {cause}"));
    RuleChoice { note: Some(note), ..RuleChoice::default() }
}

/// `rows` with their missing values drawn from the best model of up to `most` components.
fn draw(rows: Source<'_>, observed: &Observed, options: &Pca, most: usize) -> Result<Stored> {
    let (height, columns) = rows.shape();
    let gain = (GAIN * columns as f64).min(0.5);
    let fit = |rank: usize| {
        latent_model(rows, &options.center(true).components(rank).tolerance(gain), STEPS)
    };
    let most = most.min(height - 1).min(columns - 1).max(1);
    let latent = LatentModel::of_best_rank(rows, observed.cells(height), most, fit)?;
    Ok(latent.draw(rows, options.seed))
}
