//! Rules for choosing k. They ask different questions, so they often disagree.

mod minka;
mod noise;
mod resampling;
mod spectrum;

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use self::spectrum::Spectrum;
use crate::setting::display_as_serialized;
use crate::{
    Backend, Components, Data, Error, Note, NoteKind, Pca, Precision, Request, Result, Tolerance,
};

/// A way to choose k from the data.
///
/// ```
/// use pcalab::{Mat, Pca, Rule};
/// let wave = |i: usize, j: usize| ((i * i * (j + 3) + j) as f64).sin();
/// let data = Mat::from_fn(200, 12, |i, j| wave(i, 20 + j % 2) + 0.1 * wave(i, j));
/// assert_eq!(Pca::new().choose(Rule::Parallel).fit(&data)?.n_components(), 2);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// Those before the point of the scree that lies furthest under its chord.
    Elbow,
    /// Those whose shares beat the pieces of a stick broken at random.
    BrokenStick,
    /// Horn's parallel analysis: those that beat independent normal columns, 19 times in 20.
    Parallel,
    /// Those over Gavish and Donoho's threshold for unknown noise.
    GavishDonoho,
    /// The k with the most evidence under probabilistic PCA, by Minka's Laplace approximation.
    Minka,
    /// The largest k, up to d/2, whose span is the same, to within 45°, in two halves of the rows.
    Stability,
    /// The k that best predicts each cell of a held-out row from the rest of that row.
    Cv,
}

display_as_serialized!(Rule);

impl Rule {
    /// Every rule.
    pub const ALL: [Self; 7] = [
        Self::Elbow,
        Self::BrokenStick,
        Self::Parallel,
        Self::GavishDonoho,
        Self::Minka,
        Self::Stability,
        Self::Cv,
    ];
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = || format!("one of {}", Self::ALL.map(|rule| rule.to_string()).join(", "));
        let found = Self::ALL.into_iter().find(|rule| rule.to_string() == name);
        found.ok_or_else(|| Error::invalid("the rule for k", format!("`{name}`"), known()))
    }
}

/// How long a [`Scree`] may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// It leaves out any rule that would take more than a few seconds.
    Quick,
    /// It tries every rule.
    Full,
}

/// The variances, and what each rule makes of them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scree {
    /// All of them, or for very large data and kernels the leading ones.
    pub variances: Vec<f64>,
    /// The sum of all.
    pub total: f64,
    /// What [`Rule::Parallel`] holds each against; empty if it did not run.
    pub noise: Vec<f64>,
    /// The share of variance comes first.
    pub picks: Vec<Pick>,
    /// How many variances can be above zero.
    #[serde(skip)]
    all: usize,
}

impl Scree {
    /// The same, with this `share` of the variance as its first pick.
    pub fn with_share(mut self, share: f64) -> Result<Self> {
        check_share(share)?;
        let count = count_for_share(&self.variances, self.total, self.all, share, Precision::F64);
        let answer = count.ok_or_else(|| too_many(self.variances.len()));
        self.picks.retain(|pick| pick.rule.parse::<Rule>().is_ok());
        self.picks.insert(0, Pick::new(format!("variance {share}"), answer));
        Ok(self)
    }
}

/// One rule's answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pick {
    /// A [`Rule`]'s name, or one such as `variance 0.95`.
    pub rule: String,
    /// k, which is 0 if no component stands out.
    pub k: Option<usize>,
    /// Why it has none.
    pub reason: Option<String>,
}

impl Pick {
    fn new(rule: String, answer: Answer) -> Self {
        Self { rule, k: answer.clone().ok(), reason: answer.err() }
    }
}

pub(crate) fn nothing_stands_out(rule: Rule) -> Note {
    let text = format!("no component stands out by `{rule}`; the first is kept");
    Note::new(NoteKind::NothingStandsOut, text)
}

fn too_many(tried: usize) -> String {
    format!("it would keep more than the {tried} components that it looks at")
}

pub(crate) fn check_share(share: f64) -> Result<()> {
    let refusal =
        || Error::invalid("the share of variance", share, "above 0 and at most 1, such as 0.95");
    (share > 0.0 && share <= 1.0).then_some(()).ok_or_else(refusal)
}

/// The fewest leading `values` that exceed a `share` of the `total` of `all`, or `None` if more are needed.
pub(crate) fn count_for_share(
    values: &[f64],
    total: f64,
    all: usize,
    share: f64,
    precision: Precision,
) -> Option<usize> {
    // A share that is met only to within the data's rounding is not exceeded.
    let (target, mut sum) = ((share + Tolerance::rounding(precision)) * total, 0.0);
    let enough = values.iter().position(|value| {
        sum += value;
        sum > target || total == 0.0
    });
    enough.map(|index| all.min(index + 1)).or((values.len() >= all).then_some(all))
}

/// k, or why a rule cannot tell.
type Answer = std::result::Result<usize, String>;

/// The multiplications that [`Effort::Quick`] allows to each rule.
const QUICK: f64 = 4e11;

/// Runs the rules that `pca` asks for. Returns the k of its own rule, if it has one, and its scree.
pub(crate) fn survey(
    pca: &Pca,
    backend: &dyn Backend,
    data: Data<'_>,
    request: &Request,
) -> Result<(Option<usize>, Option<Scree>)> {
    let own = if let Components::Rule(rule) = pca.components { Some(rule) } else { None };
    if own.is_none() && pca.scree.is_none() {
        return Ok((None, None));
    }
    let allowed = if pca.scree == Some(Effort::Quick) { QUICK } else { f64::INFINITY };
    let spectrum =
        Spectrum::of(backend, data, request, if own.is_some() { f64::INFINITY } else { allowed })?;
    let (mut chosen, mut picks, mut noise) = (None, Vec::new(), Vec::new());
    for rule in Rule::ALL.into_iter().filter(|&rule| pca.scree.is_some() || own == Some(rule)) {
        let allowed = if own == Some(rule) { f64::INFINITY } else { allowed };
        let answer = match (spectrum.refusal(rule, data, allowed), rule) {
            (Some(reason), _) => Err(reason),
            _ if spectrum.total == 0.0 => Ok(0),
            (_, Rule::Elbow) => Ok(spectrum.elbow()),
            (_, Rule::BrokenStick) => spectrum.broken_stick(),
            (_, Rule::Parallel) => {
                noise = noise::simulated(&spectrum, request.seed)?;
                Ok(spectrum.count_above(|j| noise[j]))
            }
            (_, Rule::GavishDonoho) => Ok(noise::gavish_donoho(&spectrum)),
            (_, Rule::Minka) => Ok(minka::most_evident(&spectrum)),
            (_, Rule::Stability) => resampling::stable(pca, data.source(), &spectrum)?,
            (_, Rule::Cv) => resampling::predictive(pca, data.source(), &spectrum)?,
        };
        if own == Some(rule) {
            chosen = Some(
                answer.clone().map_err(|reason| Error::Rule { rule: rule.to_string(), reason })?,
            );
        }
        picks.push(Pick::new(rule.to_string(), answer));
    }
    let variance = |value: &f64| spectrum.variance(*value);
    let scree = Scree {
        variances: spectrum.values.iter().map(variance).collect(),
        total: variance(&spectrum.total),
        noise: noise.iter().map(variance).collect(),
        picks,
        all: spectrum.all,
    };
    Ok((chosen, pca.scree.map(|_| scree.with_share(request.share.unwrap_or(0.95))).transpose()?))
}
