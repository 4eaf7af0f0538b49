//! Picks the measures for each answer, by its family.

use std::collections::BTreeMap;

use pcalab::backends::ExactKernel;
use pcalab::kernel::Kernel;
use pcalab::{
    Answer, Backend, Components, Family, Model, Pca, PlainWording, Preprocessing, Result, Samples,
    Tolerance, Wording, text,
};

use super::attempt::{Attempt, Found};
use crate::judge::{Assessment, Difficulty, Judge, LowRank, Reference, Robustness};
use crate::solver::{Handout, Solution};

/// The seconds that the exact kernel may take, just to judge an approximate one that bounds its own error.
const KERNEL_SECONDS: f64 = 10.0;

/// All that a classical reference depends on, beside the data.
#[derive(Clone, Copy, PartialEq)]
struct Problem {
    preprocessing: Preprocessing,
    components: Components,
    /// It decides which variances are tied. A looser one than the default changes nothing.
    tolerance: f64,
}

/// The judges of one data set, and the copy of it that outside solvers get. Each is made when it is
/// first needed, since it is costly.
pub(crate) struct Judges<'a> {
    samples: Samples<'a>,
    pca: Pca,
    /// The classical answers that are known in advance, or have been computed.
    references: Vec<(Problem, Reference)>,
    classical: Option<Judge<'a>>,
    /// The judge of the last kernel that was met.
    kernel: Option<(Kernel, Judge<'a>)>,
    handout: Option<Handout<'a>>,
    /// The terms in which a verdict gives any remedy.
    pub wording: &'static dyn Wording,
}

/// What the judges made of an answer.
#[derive(Default)]
pub(crate) struct Ruling {
    /// `None` if only the backend's own account can say.
    pub is_right: Option<bool>,
    pub verdict: String,
    pub assessment: Option<Assessment>,
    pub difficulty: Option<Difficulty>,
    pub robustness: Option<Robustness>,
}

impl Ruling {
    fn graded(judge: &Judge<'_>, assessment: Assessment) -> Self {
        Self {
            is_right: Some(assessment.is_right()),
            verdict: assessment.verdict(),
            assessment: Some(assessment),
            difficulty: Some(judge.difficulty()),
            robustness: None,
        }
    }
}

impl<'a> Judges<'a> {
    /// The judges of fits of `samples` with the options `pca`, whose classical answer may be `known`.
    pub fn new(samples: Samples<'a>, pca: Pca, known: Option<Reference>) -> Self {
        let mut judges = Self {
            samples,
            pca,
            references: Vec::new(),
            classical: None,
            kernel: None,
            handout: None,
            wording: &PlainWording,
        };
        judges.references.extend(known.map(|reference| (judges.problem(), reference)));
        judges
    }

    /// Turns to fits of the same data with other options. All that still holds is kept.
    pub fn turn_to(&mut self, pca: Pca, known: impl FnOnce() -> Option<Reference>) {
        let before = self.problem();
        let old = std::mem::replace(&mut self.pca, pca);
        if before != self.problem() || old.tolerance != pca.tolerance {
            self.classical = None;
            self.kernel = None;
        }
        if old.preprocessing != pca.preprocessing {
            self.handout = None;
        }
        if self.reference().is_none() {
            let problem = self.problem();
            self.references.extend(known().map(|reference| (problem, reference)));
        }
    }

    fn problem(&self) -> Problem {
        let Pca { preprocessing, components, tolerance, .. } = self.pca;
        let usual = Tolerance::new(None, self.samples.rows.precision()).relative;
        Problem { preprocessing, components, tolerance: tolerance.unwrap_or(usual).min(usual) }
    }

    fn reference(&self) -> Option<&Reference> {
        let problem = self.problem();
        self.references.iter().find(|(other, _)| *other == problem).map(|(_, reference)| reference)
    }

    pub fn samples(&self) -> Samples<'a> {
        self.samples
    }

    /// The data for outside solvers.
    pub fn handout(&mut self) -> Result<&mut Handout<'a>> {
        let handout = match self.handout.take() {
            Some(handout) => handout,
            None => Handout::new(self.samples.rows, &self.pca)?,
        };
        Ok(self.handout.insert(handout))
    }

    /// The judge of classical fits.
    pub fn classical(&mut self) -> Result<&Judge<'a>> {
        let judge = match self.classical.take() {
            Some(judge) => judge,
            None => Judge::new(self.samples, &self.pca, self.reference().cloned())?,
        };
        if self.reference().is_none() {
            self.references.push((self.problem(), judge.reference().clone()));
        }
        Ok(self.classical.insert(judge))
    }

    /// The classical judge if one has been made, and otherwise that of the last kernel.
    pub fn leading(&self) -> Option<&Judge<'a>> {
        self.classical.as_ref().or(self.kernel.as_ref().map(|(_, judge)| judge))
    }

    /// For each family that was graded, sentences on the axes that the data leaves open.
    pub fn undetermined(&self) -> BTreeMap<Family, Vec<String>> {
        let mut sentences = BTreeMap::new();
        if let Some(judge) = &self.classical {
            sentences.insert(Family::Classical, judge.undetermined());
        }
        if let Some((_, judge)) = &self.kernel {
            sentences.insert(Family::Kernel, judge.undetermined());
        }
        sentences
    }

    /// Grades or measures what an `attempt` found, as suits its family.
    pub fn examine(&mut self, attempt: &Attempt) -> Result<Ruling> {
        let count = attempt.components;
        let mut ruling = match &attempt.found {
            Found::Model(model) => self.examine_model(model)?,
            Found::Solution(Solution::Axes { components, variances }) => {
                let judge = self.classical()?;
                let (components, variances) = (components.clone(), variances.clone());
                let answer = Answer { components, variances, seconds: attempt.cost.seconds };
                Ruling::graded(judge, judge.assess_answer(&answer)?)
            }
            Found::Solution(Solution::Scores { scores, variances, kernel }) => {
                let judge = self.of_kernel(kernel, count)?;
                Ruling::graded(judge, judge.assess_scores(scores.clone(), variances)?)
            }
            Found::Solution(Solution::LowRank(part)) => {
                let low_rank = LowRank::new(part, self.samples.rows, &self.pca.components(count))?;
                let robustness = low_rank.robustness(self.classical.as_ref());
                let flaw = low_rank.flaw();
                Ruling {
                    is_right: flaw.map(|_| false),
                    verdict: flaw.map_or_else(|| robustness.verdict(), String::from),
                    robustness: Some(robustness),
                    ..Ruling::default()
                }
            }
        };
        if let Some(kernel) = attempt.found.kernel() {
            ruling.verdict = format!("{kernel}: {}", ruling.verdict);
        }
        Ok(ruling)
    }

    fn examine_model(&mut self, model: &Model) -> Result<Ruling> {
        if model.family() == Family::Robust {
            return self.examine_robust(model);
        }
        let count = model.n_components();
        let judge = match model.kernel_map() {
            None => self.classical()?,
            Some(map) => match map.error_bound {
                Some(bound) if self.is_too_costly(&map.kernel, count)? => {
                    return Ok(Ruling {
                        verdict: by_its_own_bound(model, bound),
                        ..Ruling::default()
                    });
                }
                _ => self.of_kernel(&map.kernel, count)?,
            },
        };
        Ok(Ruling::graded(judge, judge.assess(model)?))
    }

    fn examine_robust(&self, model: &Model) -> Result<Ruling> {
        let robustness = Robustness::measure(model, self.samples.rows, self.classical.as_ref())?;
        let mut verdict = robustness.verdict();
        for note in &model.run().notes {
            verdict += &format!("; {}", note.worded(self.wording));
        }
        Ok(Ruling { verdict, robustness: Some(robustness), ..Ruling::default() })
    }

    fn has_judge_of(&self, kernel: &Kernel, count: usize) -> bool {
        self.kernel
            .as_ref()
            .is_some_and(|(last, judge)| last == kernel && judge.components() == count)
    }

    fn is_too_costly(&self, kernel: &Kernel, count: usize) -> Result<bool> {
        let job = self.pca.components(count).job(self.samples.rows, Family::Kernel)?;
        let seconds = ExactKernel::default().cost(&job).seconds;
        Ok(seconds > KERNEL_SECONDS && !self.has_judge_of(kernel, count))
    }

    /// The judge of `count` components under `kernel`.
    fn of_kernel(&mut self, kernel: &Kernel, count: usize) -> Result<&Judge<'a>> {
        if !self.has_judge_of(kernel, count) {
            // The old judge's tiles go before the new one's are made.
            self.kernel = None;
            let judge = Judge::of_kernel(self.samples.rows, &self.pca, kernel, count)?;
            self.kernel = Some((kernel.clone(), judge));
        }
        Ok(&self.kernel.as_ref().expect("it was just found or made").1)
    }
}

/// The verdict on a kernel `model` that has only its own `bound` on the error in its variances.
fn by_its_own_bound(model: &Model, bound: f64) -> String {
    let last = model.explained_variance()[model.rank().max(1) - 1];
    let own = if bound < last {
        format!("but by its own bound the variances are within {}", text::percent(bound / last))
    } else {
        "and its own bound is too loose to tell; compare on a few thousand rows".into()
    };
    format!("the exact kernel is too large to judge it by, {own}")
}
