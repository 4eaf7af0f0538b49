//! Rules for choosing k. They ask different questions, so they often disagree.

mod minka;
mod noise;
mod resampling;
mod spectrum;

use self::spectrum::Spectrum;
use crate::scree::Verdict;
use crate::{Backend, Data, Effort, Error, Note, NoteKind, Pick, Request, Result, Rule, Scree};

/// The multiplications that [`Effort::Quick`] allows to each rule.
const QUICK: f64 = 4e11;
/// The share of the variance that a scree shows, unless the fit has one of its own.
const USUAL_SHARE: f64 = 0.95;

/// What the rules for k made of the data.
#[derive(Default)]
pub(crate) struct RuleChoice {
    /// The number of components to keep, if a rule was to choose it.
    pub count: Option<usize>,
    /// Every rule's answer, if they were asked for.
    pub scree: Option<Scree>,
    /// What the user should know of the choice.
    pub note: Option<Note>,
}

/// Runs the rules that the `request` asks for, if there are any.
pub(crate) fn run_rules(
    backend: &dyn Backend,
    data: Data<'_>,
    request: &Request,
) -> Result<RuleChoice> {
    let options = &request.options;
    let mut choice = RuleChoice::default();
    if !options.runs_rules() {
        return Ok(choice);
    }
    let budget = if options.scree == Some(Effort::Quick) { QUICK } else { f64::INFINITY };
    let spectrum_budget = if options.rule().is_some() { f64::INFINITY } else { budget };
    let spectrum = Spectrum::of(backend, data, request, spectrum_budget)?;
    let mut picks = Vec::new();
    let mut noise = Vec::new();
    for rule in Rule::ALL {
        let decides = options.rule() == Some(rule);
        if !decides && options.scree.is_none() {
            continue;
        }
        let verdict =
            match spectrum.refusal(rule, data, if decides { f64::INFINITY } else { budget }) {
                Some(reason) => Err(reason),
                None => apply(rule, &spectrum, data, request, &mut noise)?,
            };
        if decides {
            let count =
                verdict.clone().map_err(|reason| Error::Rule { rule: rule.to_string(), reason })?;
            choice.count = Some(count.max(1));
            if count == 0 {
                let text = format!("no component stands out by `{rule}`; the first is kept");
                choice.note = Some(Note::new(NoteKind::NothingStandsOut, text));
            }
        }
        picks.push(Pick::new(rule.to_string(), verdict));
    }
    if options.scree.is_some() {
        let variances =
            |values: &[f64]| values.iter().map(|&value| spectrum.variance(value)).collect();
        let scree = Scree {
            variances: variances(&spectrum.values),
            total: spectrum.variance(spectrum.total),
            noise: variances(&noise),
            picks,
            largest_rank: spectrum.largest_rank,
        };
        choice.scree = Some(scree.with_share(request.share.unwrap_or(USUAL_SHARE))?);
    }
    Ok(choice)
}

/// One `rule`'s verdict. Parallel analysis leaves the eigenvalues of its simulated `noise` for the scree.
fn apply(
    rule: Rule,
    spectrum: &Spectrum,
    data: Data<'_>,
    request: &Request,
    noise: &mut Vec<f64>,
) -> Result<Verdict> {
    if spectrum.total == 0.0 {
        return Ok(Ok(0));
    }
    Ok(match rule {
        Rule::Elbow => Ok(spectrum.elbow()),
        Rule::BrokenStick => spectrum.broken_stick(),
        Rule::Parallel => {
            *noise = noise::simulated(spectrum, request.seed)?;
            Ok(spectrum.count_above(|j| noise[j]))
        }
        Rule::GavishDonoho => Ok(noise::gavish_donoho(spectrum)),
        Rule::Minka => Ok(minka::most_evident(spectrum)),
        Rule::Stability => resampling::stable(&request.options, data.rows()?, spectrum)?,
        Rule::Cv => resampling::predictive(&request.options, data.rows()?, spectrum)?,
    })
}
