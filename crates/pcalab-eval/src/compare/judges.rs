//! Picks the measures for each model, by its family.

use pcalab::backends::ExactKernel;
use pcalab::{Backend, Error, Family, Pca, Result, Source, text};

use crate::{Assessment, Judge, Robustness, TimedFit};

/// The seconds that the exact kernel may take, just to judge an approximate one that bounds its own error.
const KERNEL_SECONDS: f64 = 10.0;

/// The judges of one data set.
pub(crate) struct Judges<'a> {
    pub source: Source<'a>,
    pub pca: Pca,
    pub classical: Option<Judge<'a>>,
    /// That of the last kernel met.
    pub kernel: Option<Judge<'a>>,
}

/// What the judges made of a model.
pub(crate) struct Finding {
    /// `None` if only the backend's own account can say whether it is right.
    pub assessment: Option<Assessment>,
    pub robustness: Option<Robustness>,
    pub verdict: String,
}

impl Judges<'_> {
    pub fn examine(&mut self, fit: &TimedFit) -> Result<Finding> {
        let model = &fit.model;
        let unjudged = |verdict| Finding { assessment: None, robustness: None, verdict };
        if model.family() == Family::Robust {
            let robustness = Robustness::measure(model, self.source, self.classical.as_ref())?;
            let mut verdict = robustness.verdict();
            for note in &model.run().notes {
                verdict += &format!("; {note}");
            }
            return Ok(Finding { robustness: Some(robustness), ..unjudged(verdict) });
        }
        let Some(map) = model.kernel_map() else {
            let judge = self.classical.as_ref().ok_or_else(|| {
                Error::invalid("the model's family", model.family(), "the one declared")
            })?;
            let assessment = match &fit.answer {
                Some(answer) => judge.assess_answer(answer)?,
                None => judge.assess(model)?,
            };
            return Ok(graded(assessment, ""));
        };
        let count = model.n_components();
        if !self.kernel.as_ref().is_some_and(|judge| judge.is_for(model)) {
            let exact = ExactKernel::default()
                .cost(&self.pca.components(count).job(self.source, Family::Kernel)?);
            if let Some(bound) = map.error_bound.filter(|_| exact.seconds > KERNEL_SECONDS) {
                let last = model.explained_variance()[model.rank().max(1) - 1];
                let own = match bound < last {
                    true => format!(
                        "but by its own bound the variances are within {}",
                        text::percent(bound / last)
                    ),
                    false => {
                        "and its own bound is too loose to tell; compare on a few thousand rows"
                            .into()
                    }
                };
                return Ok(unjudged(format!(
                    "{}: the exact kernel is too large to judge it by, {own}",
                    map.kernel
                )));
            }
            // The old judge's tiles go before the new one's are made.
            self.kernel = None;
            self.kernel = Some(Judge::of_kernel(self.source, &self.pca, &map.kernel, count)?);
        }
        let judge = self.kernel.as_ref().expect("it was just made");
        Ok(graded(judge.assess(model)?, &format!("{}: ", map.kernel)))
    }
}

fn graded(assessment: Assessment, prefix: &str) -> Finding {
    let verdict = format!("{prefix}{}", assessment.verdict());
    Finding { assessment: Some(assessment), robustness: None, verdict }
}
