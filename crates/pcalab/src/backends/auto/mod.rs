mod choice;
mod noise;
mod refined;

use self::choice::{Choice, Method, Sketch};
use self::refined::{Refined, too_small};
use super::{Krylov, Svd};
use crate::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Error, Family, Job, Note,
    NoteKind, Precision, Request, Result, pilot,
};

/// Whichever of [`Covariance`](super::Covariance), [`Krylov`] and [`Svd`] the cost model expects to
/// meet the tolerance soonest.
///
/// **Method.** The model assumes the [usual](crate::Decay::USUAL) spectrum, unless the call is close enough to
/// be worth a few steps on a sample. `f32` data is computed in `f32` where that pays. `krylov` watches
/// its own convergence, and gives way once the rest looks dearer than a direct method. An answer is
/// kept only if its residuals are small and rounding cannot have spoilt a variance or an axis;
/// `covariance` may take one more pass to see to that. `svd` in `f64` is the last resort. The model
/// records the [choice](crate::Run::choice), and each change of method.
///
/// **Cost.** That of its choice, plus any attempt that it turned down.
///
/// ```
/// // The second variance is 10⁻¹⁸ of the first: far below what a covariance matrix can hold.
/// let rows = [[1.0, 1e-9], [1.0, -1e-9], [-1.0, 1e-9], [-1.0, -1e-9]];
/// let model = pcalab::Pca::new().fit(&rows)?;
/// assert_eq!(model.run().backend, "svd");
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Auto;

impl Auto {
    /// For a backend that ends in classical PCA, and whose name the model is to bear.
    pub(super) fn decompose_unnamed(
        &self,
        data: Data<'_>,
        request: &Request,
    ) -> Result<Decomposition> {
        Ok(Decomposition { delegate: None, notes: Vec::new(), ..self.decompose(data, request)? })
    }
}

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

impl Backend for Auto {
    fn describe(&self) -> Description {
        Description {
            name: "auto",
            method: "the cheapest of covariance, krylov and svd that meets the tolerance",
            family: Family::Classical,
            accuracy: Accuracy::Stable,
            access: Access::Passes,
        }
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
        let learnt =
            match choice.pilot().filter(|_| request.share.is_none() && !data.is_summarized()) {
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
                Method::Covariance => Decomposition::solve(&refined, data, request),
                Method::Krylov => {
                    Decomposition::solve(&Krylov { rival, ..Krylov::default() }, data, request)
                }
                Method::Svd => Decomposition::solve(&Svd, data, request),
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
