mod choice;
mod noise;
mod refined;

use self::choice::{Choice, Method, Sketch};
use self::refined::{Refined, too_small};
use super::{Krylov, Svd, pilot};
use crate::backend::solve;
use crate::{
    Abilities, Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Error, Family,
    Job, Note, NoteKind, Precision, Request, Result,
};

/// The cheapest of `covariance`, `krylov` and `svd` that meets the tolerance. It is what
/// [`Auto`](crate::backends::Auto) does with rows that have no missing values.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cheapest;

/// The pass that measures the variance left out, if that is too small to be found by subtraction.
fn noise_cost(job: &Job, method: Method) -> Cost {
    let (count, margin) =
        (job.components, job.tolerance.relative * job.decay.past(2.0) / job.squaring_error());
    let pass = Job { density: 1.0, precision: Precision::F64, ..*job }.gram_times(count)
        + job.bookkeeping()
        + Cost::matrix(job.columns, count);
    match margin {
        _ if method == Method::Svd || count + 1 >= job.short_side() => Cost::default(),
        ..0.1 => pass,
        ..10.0 => pass.memory(),
        _ => Cost::default(),
    }
}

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

    /// Follows the steps of [`decompose`](Self::decompose), which does not know the job's spectrum at first.
    fn cost(&self, job: &Job) -> Cost {
        let mut choice = Choice::new(*job);
        let mut total = Cost::default();
        if let Some((_, cost)) = choice.pilot() {
            total = cost;
            choice.learn(job.decay);
        }
        loop {
            let (attempt, rival) = (choice.best(), choice.rival());
            let real = Job { precision: attempt.precision, ..*job };
            let cost = attempt.method.cost(&real);
            if attempt.method == Method::Krylov && cost.seconds > 1.5 * rival.seconds {
                total = total.then(Krylov::default().cost_of_a_look(&real));
                choice.drop_krylov();
            } else if !attempt.method.can_meet(&real) {
                total = total.then(Cost { seconds: cost.seconds - real.axes().seconds, ..cost });
                choice.drop_squaring(attempt, job.decay.range);
            } else {
                // In a close call, it may well end up using the rival's memory.
                let is_close =
                    attempt.method == Method::Krylov && 2.0 * cost.seconds > rival.seconds;
                let total =
                    total.then(cost).then(if is_close { rival.memory() } else { Cost::default() });
                return total.then(noise_cost(&real, attempt.method));
            }
        }
    }

    fn error(&self, job: &Job) -> Option<f64> {
        Some(Svd.error(&Job { precision: Precision::F64, ..*job })?.max(job.tolerance.relative))
    }

    fn least_memory(&self, job: &Job) -> f64 {
        [Method::Covariance, Method::Krylov]
            .map(|method| method.cost(job).bytes)
            .into_iter()
            .fold(f64::INFINITY, f64::min)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        // With a share, k is unknown and may be large, which favours the direct methods if they fit.
        let whole = Request { count: request.count_for_direct_method(data), ..*request }.job(data);
        let fits = request.share.is_none() || self.least_memory(&whole) <= request.memory;
        let mut choice = Choice::new(if fits { whole } else { request.job(data) });
        let learnt = match choice.pilot().filter(|_| request.share.is_none() && data.is_in_memory())
        {
            Some((Sketch::Lanczos, _)) => {
                Some(pilot::by_lanczos(data, &request.job(data), request.seed)?)
            }
            Some((Sketch::Covariance, _)) => pilot::by_covariance(data, request),
            None => None,
        };
        learnt.into_iter().for_each(|decay| choice.learn(decay));
        let mut notes = Vec::new();
        loop {
            let (attempt, rival) = (choice.best(), choice.rival().seconds);
            let data = if attempt.precision == data.precision() { data } else { data.in_f64() };
            let refined = Refined::new(rival);
            let outcome = match attempt.method {
                Method::Covariance => solve(&refined, data, request),
                Method::Krylov => solve(&Krylov { rival, ..Krylov::default() }, data, request),
                Method::Svd => solve(&Svd, data, request),
            };
            let fault = match outcome {
                Err(Error::Unsuited { reason, .. }) if attempt.method != Method::Svd => {
                    match (attempt.method, refined.range.get()) {
                        (Method::Krylov, _) => choice.drop_krylov(),
                        (_, range) => {
                            choice.drop_squaring(attempt, range.copied().unwrap_or(f64::NAN))
                        }
                    }
                    reason.text
                }
                Err(error) => return Err(error),
                Ok(mut found) => {
                    let (trusted, count) = (found.trusted(request.tolerance), found.axes.ncols());
                    let is_sound = found.shortfall.is_none()
                        && (trusted == count
                            || noise::settle(&mut found, trusted, data, request.tolerance)?);
                    if is_sound || attempt.method == Method::Svd {
                        notes.append(&mut found.notes);
                        let (delegate, choice) =
                            (Some(attempt.method.name()), Some(choice.reason()));
                        return Ok(Decomposition { notes, delegate, choice, ..found });
                    }
                    choice.drop_squaring(attempt, found.values[0] / found.values[count - 1]);
                    found.shortfall.map_or_else(|| too_small(trusted), |note| note.message.text)
                }
            };
            notes.push(Note::new(
                NoteKind::ChangedMethod,
                format!("`auto` moved on from {attempt}: {fault}"),
            ));
        }
    }
}
