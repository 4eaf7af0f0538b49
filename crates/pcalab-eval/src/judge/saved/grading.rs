//! What the judge found of a saved answer.

use pcalab::Tolerance;
use serde::Serialize;

use super::Digits;
use crate::judge::{Assessment, Side};

/// Whether a saved answer is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Every component meets the tolerance, once its digits are allowed for.
    Ok,
    /// Some component misses it by more than rounding could explain.
    Inaccurate,
    /// None does, but some are visibly off and have [too few digits](crate::Grade::lacks_digits) to tell why.
    Undecided,
}

/// How a saved answer compares with the reference.
#[derive(Clone, Debug)]
pub struct Grading {
    /// The grade of each component, and the causes. No residual is measured. If the answer has no
    /// variances, each grade has the true one and no error in it.
    pub assessment: Assessment,
    /// Whether the answer gave axes or scores.
    pub side: Side,
    /// What each component was held to.
    pub tolerance: Tolerance,
    /// The least power of ten at which an answer that is only slightly off would meet the tolerance.
    pub met_tolerance: Option<f64>,
    /// The digits of the axes or scores.
    pub digits: Digits,
    /// Those of the variances, if there are any.
    pub variance_digits: Option<Digits>,
    /// The most that rounding to those digits may have turned each component, in degrees.
    pub allowed_degrees: Vec<f64>,
    /// The index of the reading that was graded.
    pub reading: usize,
    /// Sentences on how the answer was read, and on what the data leaves open.
    pub notes: Vec<String>,
}

impl Grading {
    /// Whether the answer is right.
    pub fn outcome(&self) -> Outcome {
        if !self.assessment.is_right() {
            Outcome::Inaccurate
        } else if self.assessment.grades.iter().any(|grade| grade.lacks_digits) {
            Outcome::Undecided
        } else {
            Outcome::Ok
        }
    }
}
