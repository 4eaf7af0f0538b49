//! The variances, beside what each rule for k makes of them.

use serde::Serialize;

use crate::options::{check_share, count_for_share};
use crate::{Precision, Result, Rule};

/// k, or why a rule cannot tell.
pub(crate) type Verdict = std::result::Result<usize, String>;

/// The variances, and what each rule makes of them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scree {
    /// All of them, or for very large data and kernels the leading ones.
    pub variances: Vec<f64>,
    /// The sum of all the variances, whether they were found or not.
    pub total: f64,
    /// What [`Rule::Parallel`] holds each against; empty if it did not run.
    pub noise: Vec<f64>,
    /// The share of variance comes first.
    pub picks: Vec<Pick>,
    /// How many variances can be above zero.
    #[serde(skip)]
    pub(crate) largest_rank: usize,
}

impl Scree {
    /// The same scree, with this `share` of the variance as its first pick.
    pub fn with_share(mut self, share: f64) -> Result<Self> {
        check_share(share)?;
        let Self { variances, total, largest_rank, .. } = &self;
        let count = count_for_share(variances, *total, *largest_rank, share, Precision::F64);
        let verdict = count.ok_or_else(|| too_many(variances.len()));
        // The rules' own picks come last, after any share that was there before.
        self.picks.drain(..self.picks.len().saturating_sub(Rule::ALL.len()));
        self.picks.insert(0, Pick::new(format!("variance {share}"), verdict));
        Ok(self)
    }
}

/// One rule's answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pick {
    /// A [`Rule`]'s name, or one such as `variance 0.95`.
    pub rule: String,
    /// The number of components, which is 0 if none stands out.
    pub k: Option<usize>,
    /// Why it has no answer.
    pub reason: Option<String>,
}

impl Pick {
    pub(crate) fn new(rule: String, verdict: Verdict) -> Self {
        Self { rule, k: verdict.clone().ok(), reason: verdict.err() }
    }
}

/// Why a rule that `tried` so many components has no answer.
pub(crate) fn too_many(tried: usize) -> String {
    format!("it would keep more than the {tried} components that it looks at")
}
