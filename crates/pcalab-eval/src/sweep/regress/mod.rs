//! Is a new version of a solver slower or less accurate than an old one?
//!
//! The two take turns, so each round gives a pair of times that met much the same load. Each round also
//! has a problem and a seed of its own, so no one lucky draw decides which is the more accurate.

mod evidence;

use std::collections::BTreeMap;
use std::path::Path;

use pcalab::{Error, Interrupt, Tolerance};
use pcalab_data::Result;
use serde::Serialize;

pub use self::evidence::{Case, Finding};
use self::evidence::{Rounds, Showing};
use super::loaded::Loaded;
use super::outline::read_spec;
use super::run::Runner;
use super::spec::Scope;
use super::{Roster, Spec, Trial};
use crate::compare::contender::Contender;
use crate::compare::contest::Repeats;

/// The most chance of a false alarm in a whole run. Time and accuracy share it, as do the cases and the looks.
const LEVEL: f64 = 0.02;
/// The evidence is looked at after these multiples of the rounds, for as long as it is in doubt.
const LOOKS: [usize; 3] = [1, 2, 4];
/// The rounds that may be asked for.
const ALLOWED_ROUNDS: std::ops::RangeInclusive<usize> = 10..=10_000;
/// The rounds that one interpreter serves. Two processes of the same code can differ in speed all their lives.
const ROUNDS_A_PROCESS: usize = 3;
/// The runs of each side in a round, unless the spec gives `repeats`. The faster counts, so a cold start does not.
const USUAL_REPEATS: usize = 2;

/// The options of a paired test.
#[derive(Clone, Copy)]
pub struct Regress<'a> {
    /// The name of the solver or backend to compare with.
    pub old: &'a str,
    /// The name of the one to judge.
    pub new: &'a str,
    /// The rounds of each case. One that is still in doubt gets up to four times as many.
    pub rounds: usize,
    /// Hears of each round as it starts, by the name of its case and its number from 1.
    pub observe: &'a dyn Fn(&str, usize),
    /// For the threads that it starts to watch. The calling thread must watch it too.
    pub interrupt: Option<&'a Interrupt>,
}

/// What a paired test found.
#[derive(Clone, Debug, Serialize)]
pub struct RegressVerdict {
    /// Whether no case was slower, less accurate or without an answer.
    pub passed: bool,
    /// One for each problem and choice of settings.
    pub cases: Vec<Case>,
}

impl<'a> Regress<'a> {
    /// The default number of rounds.
    pub const ROUNDS: usize = 30;

    /// Sets `new` against `old`, in silence.
    pub fn new(old: &'a str, new: &'a str) -> Self {
        Self { old, new, rounds: Self::ROUNDS, observe: &|_, _| (), interrupt: None }
    }

    /// Runs both sides on each problem of the spec at `path`.
    pub fn run(&self, path: &Path, roster: &Roster) -> Result<RegressVerdict> {
        self.run_text(&read_spec(path)?, path, roster)
    }

    /// [`run`](Self::run) for the `text` of a spec, whose data files are found from the folder of `path`.
    pub fn run_text(&self, text: &str, path: &Path, roster: &Roster) -> Result<RegressVerdict> {
        if !ALLOWED_ROUNDS.contains(&self.rounds) {
            let allowed = format!("from {} to {}", ALLOWED_ROUNDS.start(), ALLOWED_ROUNDS.end());
            return Err(Error::invalid("the number of rounds", self.rounds, allowed).into());
        }
        let side =
            |own, other| Spec::parse_within(text, path, roster.clone(), Scope::Side { own, other });
        let old = side(self.old, self.new)?;
        let new = side(self.new, self.old)?;
        let pairs = || old.trials.iter().zip(&new.trials);
        if old.trials.len() != new.trials.len() || !pairs().all(|(a, b)| a.has_problem_of(b)) {
            return Err(new.outline.fault(format!(
                "it gives `{}` and `{}` different numbers of settings, or different options, so they \
                 cannot be paired; list only one of them, and both get its settings",
                self.old, self.new
            )));
        }

        let level = LEVEL / (2 * LOOKS.len() * new.trials.len()) as f64;
        let mut runner =
            Runner::new(roster, &|_| Ok(Vec::new()), BTreeMap::new()).watching(self.interrupt);
        // The worst of several answers would count against a side that draws its own seeds.
        runner.repeats = Repeats::GradedOnce;
        let mut cases = Vec::new();
        for (old_trial, trial) in pairs() {
            let sides = [roster.contender(&old_trial.method)?, roster.contender(&trial.method)?];
            let case = self.case(trial, &sides, level, &mut runner);
            cases.push(case.map_err(|why| new.outline.fault(why))?);
        }
        let passed = !cases.iter().any(Case::is_regression);
        Ok(RegressVerdict { passed, cases })
    }

    /// Runs the old and the new of `sides` on the problem of a `trial`, until there is no doubt at this `level`.
    fn case(
        &self,
        trial: &Trial,
        sides: &[Contender; 2],
        level: f64,
        runner: &mut Runner<'_>,
    ) -> Result<Case, String> {
        let name = trial.name.rsplit_once(" seed=").map_or(&*trial.name, |(name, _)| name);
        let [old_family, new_family] = sides.each_ref().map(|side| side.describe().family);
        if old_family != new_family {
            return Err(format!(
                "`{}` is {old_family} and `{}` is {new_family}, so they solve different problems; give both one `family`",
                self.old, self.new
            ));
        }
        let mut rounds = Rounds::default();
        for look in LOOKS {
            for round in rounds.count()..look * self.rounds {
                (self.observe)(name, round + 1);
                let [old, new] = one_round(trial, sides, round, runner)?;
                let old = old.map_err(|why| {
                    format!("`{}` gave no answer to compare with, in `{name}`: {why}", self.old)
                })?;
                match new {
                    Ok(new) => rounds.add(old, new),
                    Err(why) => return Ok(rounds.case_of_failure(name, why)),
                }
            }
            if !rounds.is_in_doubt(level) {
                return Ok(rounds.case(name, level));
            }
        }
        let mut case = rounds.case(name, level);
        case.findings.push(Finding::Undecided);
        Ok(case)
    }
}

/// How the old and the new side did in one `round`, or why each gave no answer.
fn one_round(
    trial: &Trial,
    sides: &[Contender; 2],
    round: usize,
    runner: &mut Runner<'_>,
) -> Result<[Result<Showing, String>; 2], String> {
    let mut trial = trial.clone();
    trial.seed = trial.seed.wrapping_add(round as u64);
    trial.options.repeats.get_or_insert(USUAL_REPEATS);
    if round.is_multiple_of(ROUNDS_A_PROCESS) {
        sides.iter().for_each(Contender::restart);
    }
    let keeps_missing = sides.iter().all(Contender::takes_missing_values);
    let loaded = Loaded::of(&trial, keeps_missing).map_err(|why| why.reason)?.shuffled(trial.seed);
    let pca = loaded.pca(&trial);

    // Going first in turn cancels a steady drift.
    let first = round % 2;
    let order = [&sides[first], &sides[1 - first]];
    let mut outcomes = runner.contest(&trial, &order, pca, &loaded, &mut None);
    outcomes.rotate_left(first);
    let kernel = |side: usize| outcomes[side].entry.measured.as_ref()?.kernel.as_ref();
    if let (Some(old), Some(new)) = (kernel(0), kernel(1))
        && old != new
    {
        return Err(format!("one side uses the {old} and the other the {new}; give both the same"));
    }
    let tolerance = Tolerance::new(pca.tolerance, loaded.source().precision()).relative;
    Ok([0, 1].map(|side| Showing::of(&outcomes[side], tolerance)))
}
