//! What would change the advice: each is the same question, asked again with one thing altered.

use std::iter::successors;

use pcalab::{Decay, Family, Job, text};

use super::field::Field;
use super::{Candidate, Placement};
use crate::Status;

/// A smaller lead than this is no reason to change backend.
const CLEAR_LEAD: f64 = 1.1;
/// The largest ratio λ₁/λₖ that is tried is ten to this power.
const WIDEST_RANGE: i32 = 30;
/// Exact kernel PCA is worth this many seconds, however quick the approximation would be.
const PATIENCE: f64 = 60.0;
/// Beyond that, it is worth this many times the time of the approximation.
const WORTH_OF_EXACTNESS: f64 = 3.0;

/// The question that was asked, and the backend that won.
struct Question<'a> {
    field: &'a Field<'a>,
    job: &'a Job,
    winner: Option<&'static str>,
}

/// The changes to `job` under which another backend would win. A spectrum that `is_measured` is not
/// in doubt, and says nothing of another k.
pub fn all(field: &Field<'_>, job: &Job, is_measured: bool) -> Vec<String> {
    let winner = field.rank(job).into_iter().find(Candidate::serves);
    let question = Question { field, job, winner: winner.map(|best| best.backend) };
    let mut caveats = Vec::new();
    if !is_measured {
        caveats.extend(question.on_other_spectra());
        let doubled = successors(Some(job.components), |k| Some(2 * k));
        let halved = successors(Some(job.components), |k| Some(k / 2));
        caveats.extend(question.at_another_k(doubled.take_while(|&k| k <= job.short_side())));
        caveats.extend(question.at_another_k(halved.take_while(|&k| k > 0)));
    }
    if field.placement == Placement::Memory
        && let Some(other) = question.new_winner(&Job { memory: f64::INFINITY, ..*job })
    {
        let memory = text::bytes(other.total_bytes);
        caveats.push(format!("With {memory} of memory, `{}` would win.", other.backend));
    }
    caveats
}

impl Question<'_> {
    /// The backend that wins the `altered` job, if it is another one and has a clear lead.
    fn new_winner(&self, altered: &Job) -> Option<Candidate> {
        let ranked = self.field.rank(altered);
        let mut serving = ranked.into_iter().filter(Candidate::serves);
        let best = serving.next()?;
        let is_ours = |candidate: &Candidate| Some(candidate.backend) == self.winner;
        let is_close =
            serving.any(|each| is_ours(&each) && each.seconds < CLEAR_LEAD * best.seconds);
        if is_ours(&best) || is_close { None } else { Some(best) }
    }

    fn on_other_spectra(&self) -> Vec<String> {
        let Some(ours) = self.winner else { return Vec::new() };
        let Job { components: k, decay, .. } = *self.job;
        let winner_with =
            |decay: Decay| Some(self.new_winner(&Job { decay, ..*self.job })?.backend);
        let mut caveats = Vec::new();
        if let Some(other) = winner_with(decay.flattened(k)) {
            caveats.push(format!(
                "`{ours}` wins unless the spectrum is flat past component {k}; then `{other}` does."
            ));
        }
        if let Some(other) = winner_with(decay.steepened(k)) {
            caveats.push(format!(
                "`{other}` would win if the variances fell steeply past component {k}."
            ));
        }
        for range in (1..=WIDEST_RANGE).map(|power| 10f64.powi(power)) {
            if k > 1
                && range > decay.range
                && let Some(other) = winner_with(decay.spanning(range))
            {
                let share = range.recip();
                caveats.push(format!(
                    "If PC{k} has {share:.0e} of the variance of PC1 or less, use `{other}`."
                ));
                break;
            }
        }
        caveats
    }

    /// The caveat for the first of `counts` at which another backend would win.
    fn at_another_k(&self, counts: impl Iterator<Item = usize>) -> Option<String> {
        for k in counts {
            let altered = Job { components: k, decay: Decay::power(Decay::USUAL, k), ..*self.job };
            if let Some(other) = self.new_winner(&altered) {
                return Some(format!("At k = {k}, `{}` would win.", other.backend));
            }
        }
        None
    }
}

/// Which kernel backend to use: the exact one, unless it is ruled out, or is slow both in itself and
/// beside the approximate one.
pub fn kernel(candidates: &[Candidate]) -> Option<String> {
    let kernels = || candidates.iter().filter(|each| each.family == Family::Kernel);
    let exact = kernels().find(|each| !each.is_approximate)?;
    let approximate = kernels().find(|each| each.is_approximate)?;
    let exact_time = text::seconds(exact.seconds);
    let is_affordable = exact.seconds <= PATIENCE.max(WORTH_OF_EXACTNESS * approximate.seconds);
    if exact.status == Status::Ok && (is_affordable || approximate.status != Status::Ok) {
        return Some(format!(
            "For kernel PCA use `{}`, which is exact and should take about {exact_time}.",
            exact.backend
        ));
    }
    if approximate.status != Status::Ok {
        return None;
    }
    let drawback = if exact.status == Status::Ok {
        format!("would take about {exact_time}")
    } else {
        "is ruled out".into()
    };
    Some(format!(
        "For kernel PCA use `{}`, which is approximate and should take about {}; the exact `{}` {drawback}.",
        approximate.backend,
        text::seconds(approximate.seconds),
        exact.backend
    ))
}

/// A caution if a column's mean, at `offset` standard deviations from zero, matters to anyone.
pub fn offset(job: &Job, offset: f64) -> Option<String> {
    let epsilon = job.tolerance.precision.epsilon();
    let tolerance = job.tolerance.relative;
    let effect = if epsilon * offset > tolerance {
        format!(
            "so {} holds its spread only to {}; no backend can do better on that column",
            job.tolerance.precision,
            text::error(epsilon * offset)
        )
    } else if epsilon * offset * offset > tolerance {
        "which is safe here, but not in software that subtracts the means after multiplying".into()
    } else {
        return None;
    };
    Some(format!(
        "A column's mean is {} standard deviations from zero, {effect}.",
        text::significant(offset, 2)
    ))
}
