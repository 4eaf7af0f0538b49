//! The ways to say how many components are wanted.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::setting::display_as_serialized;
use crate::{Error, Precision, Result, Tolerance};

/// How many components to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Components {
    /// min(10, n − 1, d), or fewer if a robust backend finds fewer. Under a kernel, d is no limit.
    #[default]
    Default,
    /// min(n, d), or n under a kernel. `robust` keeps the rank that it finds, and `robust-rows` its default.
    All,
    /// This many, from 1 to min(n, d).
    Count(usize),
    /// The fewest whose share of the variance exceeds this; 1 keeps all.
    Share(f64),
    /// As many as a rule chooses, but at least one.
    Rule(Rule),
}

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

/// How long a [`Scree`](crate::Scree) may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// It leaves out any rule that would take more than a few seconds.
    Quick,
    /// It tries every rule.
    Full,
}

pub(crate) fn check_share(share: f64) -> Result<()> {
    if share > 0.0 && share <= 1.0 {
        return Ok(());
    }
    Err(Error::invalid("the share of variance", share, "above 0 and at most 1, such as 0.95"))
}

/// The fewest leading `values` that exceed a `share` of the `total`, or `None` if more are needed. At
/// most `largest_rank` values can be above zero.
pub(crate) fn count_for_share(
    values: &[f64],
    total: f64,
    largest_rank: usize,
    share: f64,
    precision: Precision,
) -> Option<usize> {
    // A share that is met only to within the data's rounding is not exceeded.
    let target = (share + Tolerance::rounding(precision)) * total;
    let mut sum = 0.0;
    for (index, value) in values.iter().enumerate() {
        sum += value;
        if sum > target || total == 0.0 {
            return Some(largest_rank.min(index + 1));
        }
    }
    (values.len() >= largest_rank).then_some(largest_rank)
}
