//! Picks the measures for each model, by its family.

use std::collections::BTreeMap;

use pcalab::backends::ExactKernel;
use pcalab::kernel::KernelMap;
use pcalab::{Backend, Family, Model, Pca, PlainWording, Result, Samples, Wording, text};

use super::fit::TimedFit;
use crate::judge::{Assessment, Judge, Reference, Robustness};

/// The seconds that the exact kernel may take, just to judge an approximate one that bounds its own error.
const KERNEL_SECONDS: f64 = 10.0;

/// The judges of one data set. Each is made when it is first needed, since its reference is costly.
pub(crate) struct Judges<'a> {
    samples: Samples<'a>,
    pca: Pca,
    /// The classical answer, if it is known in advance.
    known: Option<Reference>,
    classical: Option<Judge<'a>>,
    /// The judge of the last kernel that was met.
    kernel: Option<Judge<'a>>,
    /// The terms in which a verdict gives any remedy.
    pub wording: &'static dyn Wording,
}

/// What the judges made of a model.
pub(crate) struct Ruling {
    /// `None` if only the backend's own account can say whether it is right.
    pub assessment: Option<Assessment>,
    pub robustness: Option<Robustness>,
    pub verdict: String,
}

impl<'a> Judges<'a> {
    /// The judges of fits of `samples` with the options `pca`.
    pub fn new(samples: Samples<'a>, pca: Pca, known: Option<Reference>) -> Self {
        Self { samples, pca, known, classical: None, kernel: None, wording: &PlainWording }
    }

    pub fn samples(&self) -> Samples<'a> {
        self.samples
    }

    /// The judge of classical fits.
    pub fn classical(&mut self) -> Result<&Judge<'a>> {
        let judge = match self.classical.take() {
            Some(judge) => judge,
            None => Judge::new(self.samples, &self.pca, self.known.clone())?,
        };
        Ok(self.classical.insert(judge))
    }

    /// The classical judge if one has been made, and otherwise that of the last kernel.
    pub fn leading(&self) -> Option<&Judge<'a>> {
        self.classical.as_ref().or(self.kernel.as_ref())
    }

    /// For each family that was graded, sentences on the axes that the data leaves open.
    pub fn undetermined(&self) -> BTreeMap<Family, Vec<String>> {
        let mut sentences = BTreeMap::new();
        if let Some(judge) = &self.classical {
            sentences.insert(Family::Classical, judge.undetermined());
        }
        if let Some(judge) = &self.kernel {
            sentences.insert(Family::Kernel, judge.undetermined());
        }
        sentences
    }

    /// Grades or measures the model of `fit`, as suits its family.
    pub fn examine(&mut self, fit: &TimedFit) -> Result<Ruling> {
        if fit.model.family() == Family::Robust {
            return self.examine_robust(&fit.model);
        }
        if let Some(map) = fit.model.kernel_map() {
            return self.examine_kernel(&fit.model, map);
        }
        let judge = self.classical()?;
        let assessment = match &fit.answer {
            Some(answer) => judge.assess_answer(answer)?,
            None => judge.assess(&fit.model)?,
        };
        let verdict = assessment.verdict();
        Ok(Ruling { assessment: Some(assessment), robustness: None, verdict })
    }

    fn examine_robust(&self, model: &Model) -> Result<Ruling> {
        let robustness = Robustness::measure(model, self.samples.rows, self.classical.as_ref())?;
        let mut verdict = robustness.verdict();
        for note in &model.run().notes {
            verdict += &format!("; {}", note.worded(self.wording));
        }
        Ok(Ruling { assessment: None, robustness: Some(robustness), verdict })
    }

    fn examine_kernel(&mut self, model: &Model, map: &KernelMap) -> Result<Ruling> {
        let count = model.n_components();
        if !self.kernel.as_ref().is_some_and(|judge| judge.is_for(model)) {
            let job = self.pca.components(count).job(self.samples.rows, Family::Kernel)?;
            if let Some(bound) = map.error_bound
                && ExactKernel::default().cost(&job).seconds > KERNEL_SECONDS
            {
                let verdict = format!("{}: {}", map.kernel, by_its_own_bound(model, bound));
                return Ok(Ruling { assessment: None, robustness: None, verdict });
            }
            // The old judge's tiles go before the new one's are made.
            self.kernel = None;
            self.kernel = Some(Judge::of_kernel(self.samples.rows, &self.pca, &map.kernel, count)?);
        }
        let judge = self.kernel.as_ref().expect("it was just found or made");
        let assessment = judge.assess(model)?;
        let verdict = format!("{}: {}", map.kernel, assessment.verdict());
        Ok(Ruling { assessment: Some(assessment), robustness: None, verdict })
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
