//! Rules for choosing k. They ask different questions, so they often disagree.

mod effort;
mod minka;
mod noise;
mod pools;
mod prediction;
mod resampling;
mod spectrum;
mod stability;
#[cfg(test)]
mod tests;
mod whole;

use pcalab_linalg::Shifted;

use self::effort::Form;
use self::resampling::{Resampling, blocks};
use self::spectrum::Spectrum;
use crate::scree::Verdict;
use crate::{
    Backend, Data, Error, Mat, Note, NoteKind, Pick, Precision, Request, Result, Rule, Scree,
};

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
    let spectrum = Spectrum::of(backend, data, request)?;
    let mut rules = Rules { spectrum: &spectrum, data, request, noise: Vec::new(), blocks: None };
    let mut picks = Vec::new();
    for rule in Rule::ALL {
        let decides = options.rule() == Some(rule);
        if !decides && options.scree.is_none() {
            continue;
        }
        let verdict = match spectrum.refusal(rule, data, options) {
            Some(reason) => Err(reason),
            None => rules.apply(rule)?,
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
            noise: variances(&rules.noise),
            picks,
            largest_rank: spectrum.largest_rank,
        };
        choice.scree = Some(scree.with_share(request.share.unwrap_or(USUAL_SHARE))?);
    }
    Ok(choice)
}

/// What the rules look at, and what they leave for each other and for the scree.
struct Rules<'a> {
    spectrum: &'a Spectrum,
    data: Data<'a>,
    request: &'a Request,
    /// The eigenvalues of the noise that parallel analysis drew.
    noise: Vec<f64>,
    /// The rows in [`Form::Blocks`].
    blocks: Option<Mat<f64>>,
}

impl Rules<'_> {
    /// One `rule`'s verdict.
    fn apply(&mut self, rule: Rule) -> Result<Verdict> {
        let Self { spectrum, data, .. } = *self;
        if spectrum.total == 0.0 {
            return Ok(Ok(0));
        }
        Ok(match rule {
            Rule::Elbow => Ok(spectrum.elbow()),
            Rule::BrokenStick => spectrum.broken_stick(),
            Rule::Parallel => {
                self.noise = noise::simulated(spectrum, self.request.seed)?;
                Ok(spectrum.count_above(|j| self.noise[j]))
            }
            Rule::GavishDonoho => Ok(noise::gavish_donoho(spectrum)),
            Rule::Minka => Ok(minka::most_evident(spectrum)),
            Rule::Stability => stability::stable(&self.resampling(spectrum.form_for(rule, data))?)?,
            Rule::Cv => {
                let form = spectrum.form_for(rule, data);
                let matrix = Shifted::new(data.rows()?, &data.moments()?.transform, Precision::F64);
                let wide = (form == Form::Span).then_some(matrix);
                prediction::predictive(&self.resampling(form)?, wide)?
            }
        })
    }

    fn resampling(&mut self, form: Form) -> Result<Resampling<'_>> {
        let options = &self.request.options;
        let condensed = match (form, &mut self.blocks) {
            (Form::Given, _) => {
                return Ok(Resampling::of_given(self.data.rows()?, options, self.spectrum));
            }
            (Form::Span, _) => &self.spectrum.coordinates,
            (Form::Blocks, Some(known)) => known,
            (Form::Blocks, unknown) => unknown.insert(blocks(self.data, options.seed)?),
        };
        Ok(Resampling::of_condensed(condensed, form, options, self.spectrum))
    }
}
