//! Driving `auto`'s policy with the outcomes that the cost model predicts.

use std::convert::Infallible;

use super::choice::Driver;
use super::method::{Attempt, Method};
use crate::classical::rejection::Setback;
use crate::classical::{Krylov, pilot};
use crate::{Cost, Decay, Job, Precision};

/// `krylov` is expected to give way if it would take this many times as long as its fallback. That
/// lies between the margins that it allows itself early and late in a search.
const GIVES_WAY: f64 = 1.5;
/// Unless its fallback takes this many times as long, `krylov` may well give way after all.
const CLEAR_LEAD: f64 = 2.0;

/// The variance that is left out is judged by the component so many places past the k-th.
const LEFT_OUT_OFFSET: f64 = 2.0;
/// That variance is a difference, which squaring blurs. If the tolerance on it is under this many
/// times the blur, a pass will measure it instead.
const SURELY_MEASURED: f64 = 0.1;
/// Under this many times the blur, that pass may be needed, so its memory is counted.
const PERHAPS_MEASURED: f64 = 10.0;

/// Adds up what each step would cost on a job whose spectrum is known.
pub struct Predicting<'a> {
    job: &'a Job,
    /// The cost of the steps so far.
    spent: Cost,
}

impl<'a> Predicting<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, spent: Cost::default() }
    }

    fn spend(&mut self, cost: Cost) {
        self.spent = self.spent.then(cost);
    }
}

impl Driver for Predicting<'_> {
    type Answer = Cost;
    type Error = Infallible;

    fn sketch(&mut self, cost: Cost) -> Result<Option<Decay>, Infallible> {
        self.spend(cost);
        Ok(Some(self.job.decay))
    }

    fn glance(&mut self) -> Option<Decay> {
        self.spend(pilot::glance_cost(self.job));
        Some(self.job.decay)
    }

    fn attempt(
        &mut self,
        attempt: Attempt,
        fallback: Cost,
    ) -> Result<Result<Cost, Setback>, Infallible> {
        let method = attempt.method;
        let job = attempt.job(self.job);
        let cost = method.cost(&job);
        if method == Method::Krylov && cost.seconds > GIVES_WAY * fallback.seconds {
            self.spend(Krylov::default().cost_of_a_false_start(&job));
            return Ok(Err(Setback::TooSlow));
        }
        if !method.can_meet(&job) {
            // The attempt is turned down before the axes of wide data are formed.
            self.spend(Cost { seconds: cost.seconds - job.axes().seconds, ..cost });
            return Ok(Err(Setback::RangeTooWide { range: job.decay.range }));
        }
        self.spend(cost);
        if method == Method::Krylov && CLEAR_LEAD * cost.seconds > fallback.seconds {
            self.spend(fallback.memory());
        }
        if method != Method::Svd {
            self.spend(measuring_what_is_left_out(&job));
        }
        Ok(Ok(self.spent))
    }
}

/// The pass that measures the variance left out, where that is too small to be found by subtraction.
fn measuring_what_is_left_out(job: &Job) -> Cost {
    let count = job.components;
    let margin = job.tolerance.relative * job.decay.past(LEFT_OUT_OFFSET) / job.squaring_error();
    if count + 1 >= job.short_side() || margin >= PERHAPS_MEASURED {
        return Cost::default();
    }
    let pass = Job { density: 1.0, precision: Precision::F64, ..*job }.gram_times(count)
        + job.bookkeeping()
        + Cost::matrix(job.columns, count);
    if margin < SURELY_MEASURED { pass } else { pass.memory() }
}
