//! One run of a backend or of an outside solver, in the same terms for both.

use std::hash::{DefaultHasher, Hash, Hasher};

use pcalab::kernel::Kernel;
use pcalab::{Answer, Family, Mat, MatRef, Model};

use super::fit::{Spent, TimedFit};
use crate::solver::{Reply, Solution};

/// What a run found.
pub(crate) enum Found {
    Model(Box<Model>),
    /// An outside solver's answer, which is graded as it stands.
    Solution(Solution),
}

pub(crate) struct Attempt {
    pub found: Found,
    /// k.
    pub components: usize,
    pub cost: Spent,
    /// Whether the time is that of a whole process.
    pub is_timed_whole: bool,
    pub passes: Option<usize>,
    pub products: Option<usize>,
}

impl Attempt {
    pub fn of_fit(TimedFit { model, cost, answer }: TimedFit) -> Self {
        let components = model.n_components();
        let run = model.run();
        let mut passes = None;
        let mut products = None;
        let found = match answer {
            Some(Answer { components, variances, .. }) => {
                Found::Solution(Solution::Axes { components, variances })
            }
            None => {
                passes = Some(run.passes);
                products = Some(run.products).filter(|&products| products > 0);
                Found::Model(model.into())
            }
        };
        Self { found, components, cost, is_timed_whole: false, passes, products }
    }

    /// The `reply` to a request for so many `components`.
    pub fn of_reply(reply: Reply, components: usize) -> Self {
        let Reply { solution, seconds, is_timed_whole, peak_bytes, passes, products } = reply;
        let cost = Spent { seconds, peak_bytes };
        Self {
            found: Found::Solution(solution),
            components,
            cost,
            is_timed_whole,
            passes,
            products,
        }
    }
}

impl Found {
    pub fn model(&self) -> Option<&Model> {
        match self {
            Self::Model(model) => Some(model),
            Self::Solution(_) => None,
        }
    }

    pub fn family(&self) -> Family {
        match self {
            Self::Model(model) => model.family(),
            Self::Solution(Solution::Axes { .. }) => Family::Classical,
            Self::Solution(Solution::Scores { .. }) => Family::Kernel,
            Self::Solution(Solution::LowRank(_)) => Family::Robust,
        }
    }

    /// The kernel that it used, if any.
    pub fn kernel(&self) -> Option<&Kernel> {
        match self {
            Self::Model(model) => Some(&model.kernel_map()?.kernel),
            Self::Solution(Solution::Scores { kernel, .. }) => Some(kernel),
            Self::Solution(_) => None,
        }
    }

    /// A hash of it, so that answers which agree to the bit are graded once.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let nothing = Mat::new();
        let (matrix, numbers): (MatRef<'_, f64>, Vec<f64>) = match self {
            Self::Model(model) => {
                let run = model.run();
                run.shortfall.hash(&mut hasher);
                let axes = model.components().unwrap_or(nothing.as_ref());
                (axes, [model.explained_variance(), &run.residuals].concat())
            }
            Self::Solution(
                Solution::Axes { components: matrix, variances }
                | Solution::Scores { scores: matrix, variances, .. },
            ) => (matrix.as_ref(), variances.clone()),
            Self::Solution(Solution::LowRank(matrix)) => (matrix.as_ref(), Vec::new()),
        };
        for number in matrix.col_iter().flat_map(|column| column.iter()).chain(&numbers) {
            number.to_bits().hash(&mut hasher);
        }
        hasher.finish()
    }
}
