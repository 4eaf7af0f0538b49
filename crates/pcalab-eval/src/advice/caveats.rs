//! What would change the advice: each is the same question, asked again with one thing altered.

use std::iter::successors;

use pcalab::{Decay, Family, Job, text};

use super::{Advisor, Candidate, Placement};
use crate::Status;

/// A smaller lead than this is no reason to change backend.
const CLEAR_LEAD: f64 = 1.1;

pub fn all(advisor: &Advisor, job: &Job, placement: Placement, is_measured: bool) -> Vec<String> {
    let (ours, count) = (
        advisor
            .rank(job, placement)
            .into_iter()
            .find(Candidate::serves)
            .map(|winner| winner.backend),
        job.components,
    );
    let rival = |other: Job| {
        let mut serving = advisor.rank(&other, placement).into_iter().filter(Candidate::serves);
        let winner = serving.next().filter(|winner| Some(winner.backend) != ours)?;
        let is_close = serving
            .any(|each| Some(each.backend) == ours && each.seconds < CLEAR_LEAD * winner.seconds);
        (!is_close).then_some(winner)
    };
    let with = |decay: Decay| rival(Job { decay, ..*job });
    let mut caveats = Vec::new();
    if let Some(ours) = ours.filter(|_| !is_measured) {
        caveats.extend(with(job.decay.flattened(count)).map(|other| {
            format!(
                "`{ours}` wins unless the spectrum is flat past component {count}; then `{}` does.",
                other.backend
            )
        }));
        caveats.extend(with(job.decay.steepened(count)).map(|other| {
            format!(
                "`{}` would win if the variances fell steeply past component {count}.",
                other.backend
            )
        }));
        let ranges = (1..=30)
            .map(|power| 10f64.powi(power))
            .filter(|&range| count > 1 && range > job.decay.range);
        let mut changes =
            ranges.filter_map(|range| Some((range, with(job.decay.spanning(range))?)));
        caveats.extend(changes.next().map(|(range, other)| {
            format!(
                "If PC{count} has {:.0e} of the variance of PC1 or less, use `{}`.",
                range.recip(),
                other.backend
            )
        }));
    }
    let more = successors(Some(count), |k| Some(2 * k).filter(|&k| k <= job.short_side()));
    let fewer = successors(Some(count), |k| Some(k / 2).filter(|&k| k > 0));
    for counts in [more.collect::<Vec<_>>(), fewer.collect()].iter().filter(|_| !is_measured) {
        let at = |&k: &usize| {
            Some((k, rival(Job { components: k, decay: Decay::power(Decay::USUAL, k), ..*job })?))
        };
        caveats.extend(
            counts
                .iter()
                .find_map(at)
                .map(|(k, other)| format!("At k = {k}, `{}` would win.", other.backend)),
        );
    }
    if placement == Placement::Memory {
        caveats.extend(rival(Job { memory: f64::INFINITY, ..*job }).map(|other| {
            format!(
                "With {} of memory, `{}` would win.",
                text::bytes(other.total_bytes),
                other.backend
            )
        }));
    }
    caveats
}

/// The exact kernel, unless it is ruled out, or slow both in itself and beside the approximate one.
pub fn kernel(candidates: &[Candidate]) -> Option<String> {
    const PATIENCE: f64 = 60.0;
    let named =
        |name| candidates.iter().find(|each| each.backend == name && each.family == Family::Kernel);
    let (exact, rough) = (named("kernel")?, named("kernel-nystrom")?);
    let is_worth = exact.status == Status::Ok
        && (rough.status != Status::Ok || exact.seconds <= PATIENCE.max(3.0 * rough.seconds));
    match is_worth {
        true => Some(format!("For kernel PCA use `kernel`, which is exact and should take about {}.", text::seconds(exact.seconds))),
        false => (rough.status == Status::Ok).then(|| {
            let (time, why) = (text::seconds(rough.seconds), exact.reason.as_ref().map_or(format!("would take about {}", text::seconds(exact.seconds)), |_| "is ruled out".into()));
            format!("For kernel PCA use `kernel-nystrom`, which is approximate and should take about {time}; the exact `kernel` {why}.")
        }),
    }
}

/// A caution if a column's mean, at `offset` standard deviations from zero, matters to anyone.
pub fn offset(job: &Job, offset: f64) -> Option<String> {
    let (epsilon, tolerance) = (job.tolerance.precision.epsilon(), job.tolerance.relative);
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
