//! What some rounds prove. Both tests are sign tests, which assume only that the rounds are independent.

use std::fmt;

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use crate::Status;
use crate::results::median;
use crate::sweep::run::Outcome;

/// A ratio of times that is let pass, since the mere placing of code can move a time this far.
const TIME_MARGIN: f64 = 1.05;
/// Rounds too noisy to rule out this ratio of times leave a case in doubt.
const SLOWDOWN_TO_RULE_OUT: f64 = 1.2;
/// Errors within this factor of each other are a tie.
const ERROR_MARGIN: f64 = 1.1;
/// A side may lose this share of the rounds that are not tied. Shuffling a narrow table is not quite a new
/// draw, so one fixed seed can be a little worse than another.
const LOSING_MARGIN: f64 = 0.6;
/// Errors under this share of what the tolerance allows are all alike.
const NEGLIGIBLE_EXCESS: f64 = 0.01;
/// The same for a robust solver's relative error in the planted signal.
const NEGLIGIBLE_RECOVERY_ERROR: f64 = 1e-6;
/// A loss of accuracy is suspected, though not proved, if chance alone would show it this seldom.
const SUSPICIOUS: f64 = 0.3;

/// Something that the rounds prove of the new side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Finding {
    Failed,
    Slower,
    LessAccurate,
    Faster,
    MoreAccurate,
    /// The rounds ran out with a regression neither shown nor ruled out.
    Undecided,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How the new side fared on one problem.
#[derive(Clone, Debug, Serialize)]
pub struct Case {
    /// The name of its trial, without the seed.
    pub name: String,
    /// The rounds that both sides finished.
    pub rounds: usize,
    /// The old side's median time.
    pub old_seconds: f64,
    /// The median of new time ÷ old time.
    pub time_ratio: f64,
    /// The confidence bounds on that, if there were rounds enough.
    pub time_bounds: Option<(f64, f64)>,
    /// The median of new error ÷ old error. A robust solver has an error only on generated data.
    pub error_ratio: Option<f64>,
    /// The rounds in which the new side was clearly less accurate.
    pub worse_rounds: usize,
    /// Those in which it was clearly more accurate.
    pub better_rounds: usize,
    /// What the rounds prove.
    pub findings: Vec<Finding>,
    /// Why the new side gave no answer, if it did not.
    pub failure: Option<String>,
    /// Whether a side gave no time of its own, so that starting and the files were timed too.
    pub is_timed_whole: bool,
}

impl Case {
    /// Whether it fails the test.
    pub fn is_regression(&self) -> bool {
        let losses = [Finding::Failed, Finding::Slower, Finding::LessAccurate];
        self.findings.iter().any(|finding| losses.contains(finding))
    }
}

/// How one side did in one round.
#[derive(Clone, Copy)]
pub(super) struct Showing {
    seconds: f64,
    is_timed_whole: bool,
    is_right: bool,
    /// Positive, and in whatever units its family has.
    error: Option<f64>,
}

impl Showing {
    /// That of an `outcome` under a relative `tolerance`, or the reason why it has no answer.
    pub fn of(Outcome { entry, measures }: &Outcome, tolerance: f64) -> Result<Self, String> {
        let measured = entry.measured.as_ref().ok_or_else(|| entry.reason.clone())?;
        let recovery = measures.iter().find(|(name, _)| *name == "recovery_error");
        let error = match &measured.assessment {
            Some(assessment) if assessment.is_orthonormal => {
                Some(assessment.excess().max(NEGLIGIBLE_EXCESS))
            }
            // The grades are of the axes once they have been scaled to length 1.
            Some(assessment) => {
                Some(assessment.excess().max(assessment.orthogonality_loss / tolerance))
            }
            None => recovery.map(|(_, error)| error.max(NEGLIGIBLE_RECOVERY_ERROR)),
        };
        Ok(Self {
            seconds: measured.timing.least(),
            is_timed_whole: measured.is_timed_whole,
            is_right: entry.status == Status::Ok,
            error: error.map(|error| error.min(f64::MAX)),
        })
    }

    fn is_worse_than(&self, other: &Self) -> bool {
        if self.is_right != other.is_right {
            return other.is_right;
        }
        self.error_over(other).is_some_and(|ratio| ratio > ERROR_MARGIN)
    }

    fn error_over(&self, other: &Self) -> Option<f64> {
        Some(self.error? / other.error?)
    }
}

/// The old and the new side's showings, round by round.
#[derive(Default)]
pub(super) struct Rounds(Vec<(Showing, Showing)>);

impl Rounds {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, old: Showing, new: Showing) {
        self.0.push((old, new));
    }

    /// Whether they leave room for a regression, and prove none at this `level`.
    pub fn is_in_doubt(&self, level: f64) -> bool {
        let case = self.case("", level);
        let is_suspect = case.time_ratio > TIME_MARGIN
            || case.time_bounds.is_none_or(|(_, high)| high > SLOWDOWN_TO_RULE_OUT)
            || (case.worse_rounds > 0 && case.better_rounds == 0)
            || chance_of_losing(case.worse_rounds, case.better_rounds) < SUSPICIOUS;
        is_suspect && !case.is_regression()
    }

    /// What they show, where each finding has at most the chance `level` of being false.
    pub fn case(&self, name: &str, level: f64) -> Case {
        let ratios = self.sorted(|old, new| Some(new.seconds / old.seconds));
        let error_ratios = self.sorted(|old, new| new.error_over(old));
        let time_bounds = bounding_rank(self.count(), level)
            .map(|rank| (ratios[rank - 1], ratios[self.count() - rank]));
        let worse_rounds = self.0.iter().filter(|(old, new)| new.is_worse_than(old)).count();
        let better_rounds = self.0.iter().filter(|(old, new)| old.is_worse_than(new)).count();
        let tests = [
            (Finding::Slower, time_bounds.is_some_and(|(low, _)| low > TIME_MARGIN)),
            (Finding::LessAccurate, chance_of_losing(worse_rounds, better_rounds) <= level),
            (Finding::Faster, time_bounds.is_some_and(|(_, high)| high < TIME_MARGIN.recip())),
            (Finding::MoreAccurate, chance_of_losing(better_rounds, worse_rounds) <= level),
        ];
        Case {
            name: name.into(),
            rounds: self.count(),
            old_seconds: median(&self.sorted(|old, _| Some(old.seconds))),
            time_ratio: median(&ratios),
            time_bounds,
            error_ratio: (!error_ratios.is_empty()).then(|| median(&error_ratios)),
            worse_rounds,
            better_rounds,
            findings: tests
                .into_iter()
                .filter(|&(_, holds)| holds)
                .map(|(finding, _)| finding)
                .collect(),
            failure: None,
            is_timed_whole: self
                .0
                .iter()
                .any(|(old, new)| old.is_timed_whole || new.is_timed_whole),
        }
    }

    /// The case in which the new side next gave no answer, for this `reason`.
    pub fn case_of_failure(&self, name: &str, reason: String) -> Case {
        Case { findings: vec![Finding::Failed], failure: Some(reason), ..self.case(name, 0.0) }
    }

    fn sorted(&self, value: impl Fn(&Showing, &Showing) -> Option<f64>) -> Vec<f64> {
        let mut values: Vec<f64> = self.0.iter().filter_map(|(old, new)| value(old, new)).collect();
        values.sort_by(f64::total_cmp);
        values
    }
}

/// The chance of so many `losses` or more, beside these `wins`, for a side that is just within the margin.
fn chance_of_losing(losses: usize, wins: usize) -> f64 {
    chance_of_at_most(wins, losses + wins, 1.0 - LOSING_MARGIN)
}

/// The chance of no more than so many `successes` in some `trials`, each with this `probability`.
fn chance_of_at_most(successes: usize, trials: usize, probability: f64) -> f64 {
    Binomial::new(probability, trials as u64).expect("it is a probability").cdf(successes as u64)
}

/// The greatest j such that, with a chance of at most `level`, the true median is under the jth least of
/// `rounds` ratios. With too few rounds there is none.
fn bounding_rank(rounds: usize, level: f64) -> Option<usize> {
    let is_unlikely = |&rank: &usize| chance_of_at_most(rank - 1, rounds, 0.5) <= level;
    (1..=rounds).take_while(is_unlikely).last()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rank_is_that_of_the_binomial_tail() {
        // Of 1024 outcomes of 10 rounds, 1 has no ratio under the median, 11 at most one, and 56 at most two.
        let rank = |outcomes: f64| super::bounding_rank(10, outcomes / 1024.0);
        assert_eq!(
            [0.9, 1.1, 11.1, 55.9, 56.1].map(rank),
            [None, Some(1), Some(2), Some(2), Some(3)]
        );
    }
}
