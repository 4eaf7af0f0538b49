//! How `auto` picks among `covariance`, `krylov` and `svd`.
//!
//! The policy is the state machine [`Choice`]. In a fit, real outcomes drive it ([`Fitting`]). In an
//! estimate of its cost, predicted ones do ([`Predicting`]).

mod certificate;
mod choice;
mod fitting;
mod method;
mod noise;
mod predicting;
mod refined;
mod rounded;
mod sketch;

use self::choice::Choice;
use self::fitting::Fitting;
use self::method::Method;
use self::predicting::Predicting;
use super::Svd;
use crate::{
    Abilities, Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Job,
    Precision, Request, Result,
};

/// The cheapest of `covariance`, `krylov` and `svd` that meets the tolerance. It is what
/// [`Auto`](crate::backends::Auto) does with rows that have no missing values.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cheapest;

impl Backend for Cheapest {
    fn describe(&self) -> Description {
        Description {
            name: "auto",
            method: "the cheapest of covariance, krylov and svd that meets the tolerance",
            family: Family::Classical,
            accuracy: Accuracy::Stable,
            access: Access::Passes,
        }
    }

    fn abilities(&self) -> Abilities {
        Abilities { delegates: true, ..Abilities::of(self.describe()) }
    }

    fn cost(&self, job: &Job) -> Cost {
        let Ok(cost) = Choice::new(job, !job.is_streamed()).run(Predicting::new(job));
        cost
    }

    fn error(&self, job: &Job) -> Option<f64> {
        let last_resort = Svd.error(&Job { precision: Precision::F64, ..*job })?;
        Some(last_resort.max(job.tolerance.relative))
    }

    fn least_memory(&self, job: &Job) -> f64 {
        Method::Covariance.cost(job).bytes.min(Method::Krylov.cost(job).bytes)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        // With a share, k is unknown and may be large. So the methods are ranked for all the
        // components, unless that would not fit in memory.
        let all = Request { count: request.count_for_direct_method(data), ..*request }.job(data);
        let all_fit = request.share.is_none() || self.least_memory(&all) <= request.memory;
        let job = if all_fit { all } else { request.job(data) };
        let mut choice = Choice::new(&job, data.is_in_memory());
        let found = choice.run(Fitting::new(data, request))?;
        let mut reason = choice.reason();
        if choice.method() == Method::Covariance && data.holds_bytes() {
            reason += "; the data was multiplied in exact integers";
        }
        Ok(Decomposition { choice: Some(reason), ..found })
    }
}
