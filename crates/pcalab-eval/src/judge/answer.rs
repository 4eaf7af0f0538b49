//! What the judge tells of a problem, and of an outside solver's scores under a kernel.

use pcalab::{Mat, Result};

use super::vectors::Vectors;
use super::{Assessment, Judge};

/// How hard the first k components are to find, in terms of the singular values σ.
#[derive(Clone, Copy, Debug)]
pub struct Difficulty {
    /// σ₁/σₖ, unless σₖ is zero. Methods that square the data lose digits to it.
    pub condition: Option<f64>,
    /// (σₖ − σₖ₊₁)/σₖ, unless σₖ is zero or the last. Iterative methods are slow where it is small.
    pub gap: Option<f64>,
}

impl Judge<'_> {
    /// How hard its problem is.
    pub fn difficulty(&self) -> Difficulty {
        let count = self.components();
        if self.reference.is_null(count - 1) {
            return Difficulty { condition: None, gap: None };
        }
        let [first, last, next] =
            [0, count - 1, count].map(|index| self.reference.variance(index).sqrt());
        let gap = if count < self.data.order() { Some((last - next) / last) } else { None };
        Difficulty { condition: Some(first / last), gap }
    }

    /// Grades the n × k training `scores` under the judge's kernel, at any scale and sign.
    pub(crate) fn assess_scores(
        &self,
        mut scores: Mat<f64>,
        variances: &[f64],
    ) -> Result<Assessment> {
        // What a solver gives for a component with no variance is arbitrary.
        let rank = (0..variances.len()).take_while(|&j| !self.reference.is_null(j)).count();
        scores.truncate(scores.nrows(), rank);
        let vectors = Vectors::of_scores(scores, &self.true_variances()[..rank], self.tolerance);
        self.assess_pairs(variances, vectors)
    }
}
