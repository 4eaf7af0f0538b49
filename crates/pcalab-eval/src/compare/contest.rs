//! The one loop that times and judges backends and outside solvers, for a comparison and for a sweep alike.

use std::time::Instant;

use pcalab::{Backend, Error, Job, Message, Pca, Result, text};
use rayon::ThreadPool;

use super::Progress;
use super::attempt::Attempt;
use super::budget::Budget;
use super::contender::Contender;
use super::fit::{timed_fit, too_large};
use super::judges::Judges;
use super::runs::JudgedRuns;

/// Up to so many runs are made while those so far have taken under so many seconds in all.
const RUNS_WITHIN: [(usize, f64); 4] = [(2, f64::INFINITY), (3, 10.0), (7, 1.0), (25, 0.02)];

/// A contender, and the fit that it is asked for.
pub(crate) struct Entrant<'a> {
    pub contender: &'a Contender,
    pub pca: Pca,
    /// The size of that fit.
    pub job: Job,
}

impl Entrant<'_> {
    /// The seconds that one fit is expected to take. Nothing is known of an outside solver.
    pub fn estimate(&self) -> Option<f64> {
        match self.contender {
            Contender::Backend(backend, _) => Some(backend.cost(&self.job).seconds),
            Contender::Solver(_) => None,
        }
    }
}

/// How often each entrant is run.
#[derive(Clone, Copy)]
pub(crate) enum Repeats {
    /// As often as a short while allows.
    ByTime,
    Exactly(usize),
    /// So many times, of which only the first is graded.
    GradedOnce(usize),
}

/// The rules under which entrants are timed and judged.
pub(crate) struct Contest<'a> {
    /// A backend whose estimate for one fit is over this many seconds is not run.
    pub time_limit: f64,
    /// An outside solver is stopped after this many seconds.
    pub solver_limit: f64,
    pub budget: Budget,
    pub repeats: Repeats,
    /// Where the fits run, if not on the current pool. The judges always work on the current one.
    pub pool: Option<&'a ThreadPool>,
    pub observe: &'a dyn Fn(Progress),
}

impl Contest<'_> {
    /// For each entrant, its judged runs on the data of the `judges`, or the error that ended them.
    pub fn run(
        &self,
        entrants: &[Entrant<'_>],
        judges: &mut Judges<'_>,
    ) -> Vec<Result<JudgedRuns>> {
        let mut outcomes: Vec<(usize, Result<JudgedRuns>)> = Vec::new();
        let is_hurried = self.budget.seconds().is_finite();
        let order =
            if is_hurried { running_order(entrants) } else { (0..entrants.len()).collect() };
        for place in order {
            let entrant = &entrants[place];
            // However little time is left, one backend is run, so that there is a result.
            let has_result = outcomes.iter().any(|(_, outcome)| outcome.is_ok());
            let is_exempt = !has_result && !entrant.contender.is_outside();
            let budget = if is_exempt { Budget::unlimited() } else { self.budget };
            outcomes.push((place, self.first_run(entrant, budget, judges)));
        }
        // Repeats take turns, so that a busy spell on the machine slows all entrants alike.
        let mut has_repeated = true;
        while std::mem::take(&mut has_repeated) {
            for (place, outcome) in &mut outcomes {
                if let Ok(runs) = outcome
                    && self.wants_more(runs)
                {
                    has_repeated = true;
                    if let Err(error) = self.repeat(&entrants[*place], runs, judges) {
                        *outcome = Err(error);
                    }
                }
            }
        }
        outcomes.sort_by_key(|&(place, _)| place);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    fn first_run(
        &self,
        entrant: &Entrant<'_>,
        budget: Budget,
        judges: &mut Judges<'_>,
    ) -> Result<JudgedRuns> {
        let over_budget = || budget.refusal(entrant.estimate()).map(Message::from);
        if let Some(reason) = self.refusal(entrant, judges).or_else(over_budget) {
            return Err(Error::Unsuited { backend: entrant.contender.describe().name, reason });
        }
        let start = Instant::now();
        let solver_limit = self.solver_limit.min(budget.room_for_a_first_run());
        let attempt = self.attempt(entrant, 1, solver_limit, judges)?;
        JudgedRuns::new(entrant.contender, attempt, start, judges)
    }

    fn repeat(
        &self,
        entrant: &Entrant<'_>,
        runs: &mut JudgedRuns,
        judges: &mut Judges<'_>,
    ) -> Result<()> {
        let start = Instant::now();
        let attempt = self.attempt(entrant, runs.count() + 1, self.solver_limit, judges)?;
        if !matches!(self.repeats, Repeats::GradedOnce(_)) {
            runs.grade(entrant.contender, &attempt, judges)?;
        }
        runs.add_cost(attempt.cost, start);
        Ok(())
    }

    fn wants_more(&self, runs: &JudgedRuns) -> bool {
        match self.repeats {
            Repeats::Exactly(count) | Repeats::GradedOnce(count) => runs.count() < count,
            Repeats::ByTime => {
                let is_short = |&(most, seconds): &(usize, f64)| {
                    runs.count() < most && runs.seconds_spent() < seconds
                };
                RUNS_WITHIN.iter().any(is_short) && runs.last_seconds() < self.budget.seconds_left()
            }
        }
    }

    fn attempt(
        &self,
        Entrant { contender, pca, job }: &Entrant<'_>,
        run: usize,
        solver_limit: f64,
        judges: &mut Judges<'_>,
    ) -> Result<Attempt> {
        (self.observe)(Progress::Fit { backend: contender.describe().name, run });
        match contender {
            Contender::Backend(backend, _) => {
                let samples = judges.samples();
                self.in_pool(|| timed_fit(pca, &**backend, samples)).map(Attempt::of_fit)
            }
            Contender::Solver(solver) => {
                let job = Job { threads: self.in_pool(rayon::current_num_threads), ..*job };
                let reply = solver.solve(judges.handout()?, pca, &job, solver_limit)?;
                Ok(Attempt::of_reply(reply, job.components))
            }
        }
    }

    /// Why an entrant should not be run: it cannot take the job, or its estimate is over a limit.
    fn refusal(&self, entrant: &Entrant<'_>, judges: &Judges<'_>) -> Option<Message> {
        let Entrant { contender, pca, job } = entrant;
        let family = contender.describe().family;
        if pca.preprocessing.indicators > 0 && !family.takes_categories() {
            return Some(format!("a {family} backend cannot take categories").into());
        }
        if pca.preprocessing.genotypes && !family.takes_genotypes() {
            return Some(format!("a {family} backend cannot take genotypes").into());
        }
        let time_limit = self.time_limit;
        match contender {
            Contender::Solver(solver) => solver.refusal(judges.samples(), pca).map(Message::from),
            Contender::Backend(backend, _) => {
                self.in_pool(|| backend_refusal(&**backend, pca, job, time_limit))
            }
        }
    }

    fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// The places of the entrants, with those that a budget would drop last: first the quickest backend,
/// then the outside solvers, which the user came to see, and then the other backends by their estimates.
fn running_order(entrants: &[Entrant<'_>]) -> Vec<usize> {
    let estimates: Vec<Option<f64>> = entrants.iter().map(Entrant::estimate).collect();
    let quickest = estimates.iter().flatten().copied().fold(f64::INFINITY, f64::min);
    let rank = |place: usize| (estimates[place].unwrap_or(quickest), estimates[place].is_none());
    let mut order: Vec<usize> = (0..entrants.len()).collect();
    order.sort_by(|&a, &b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
    order
}

fn backend_refusal(
    backend: &dyn Backend,
    pca: &Pca,
    job: &Job,
    time_limit: f64,
) -> Option<Message> {
    if let Some(reason) = backend.refusal(job) {
        return Some(reason);
    }
    if let Some(reason) = too_large(backend.least_memory(job), pca.memory) {
        return Some(reason.into());
    }
    let seconds = backend.cost(job).seconds;
    if seconds > time_limit {
        let needed = text::seconds(seconds);
        let limit = text::seconds(time_limit);
        return Some(
            format!("one fit would take about {needed}, over the time limit of {limit}").into(),
        );
    }
    None
}
