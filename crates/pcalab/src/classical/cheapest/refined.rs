//! `covariance` as `auto` runs it.
//!
//! Squaring moves each value by up to r = 32·ε·λ₁, but leaves the span of the small components
//! good. One more pass takes the SVD of the data within that span, whose values err by only r²/gap,
//! and whose axes lean out of it by r/gap.

use pcalab_linalg::factor::is_few;

use super::noise;
use crate::classical::rejection::Rejection;
use crate::classical::{Covariance, ritz, stored};
use crate::{Backend, Cost, Data, Decomposition, Job, Request, Result};

/// How many times the tolerance squaring may err by, and usually leave the axes within their bound.
/// Its error is seldom a tenth of the worst, and the span ends several gaps past the last axis.
const LEEWAY: f64 = 64.0;
/// The gap from the last value wanted to those outside the span is taken to be this share of it.
const RELATIVE_GAP: f64 = 0.5;
/// A value is left as it is if squaring's error is this many times within its tolerance.
const SAFETY: f64 = 2.0;
/// The span has a spare pair for so many that are wanted, and at least the number that follows.
const PAIRS_A_SPARE: usize = 4;
const LEAST_SPARE: usize = 8;

/// The pairs that span the space in which `count` of them are refined: a few more than that, or all
/// `order` of them if that would be over half.
fn span_width(order: usize, count: usize) -> usize {
    let wider = count + (count / PAIRS_A_SPARE).max(LEAST_SPARE);
    if 2 * wider > order { order } else { wider }
}

/// Whether the answer to `job` should meet the tolerance, as it stands or once it is refined.
pub fn can_meet(job: &Job) -> bool {
    let tolerance = job.tolerance.relative;
    let spans_everything = span_width(job.short_side(), job.components) == job.short_side();
    let refinable_error = if spans_everything {
        RELATIVE_GAP
    } else {
        (RELATIVE_GAP * tolerance.sqrt()).min(LEEWAY * tolerance)
    };
    job.squaring_error() <= tolerance.max(refinable_error)
}

/// The cost of `covariance`, and of refining its answer if that is needed and can succeed.
pub fn cost(job: &Job) -> Cost {
    let plain = Covariance.cost(job);
    let excess = job.squaring_error() / job.tolerance.relative;
    if excess <= 1.0 || job.precision != job.tolerance.precision || !can_meet(job) {
        return plain;
    }
    let order = job.short_side();
    let count = job.components;
    // A value is safe if it is this many times the k-th. On a power law, those up to a rank of
    // k^(1 − ln safe_ratio / ln range) are.
    let safe_ratio = SAFETY * excess;
    let exponent = 1.0 - safe_ratio.log(job.decay.range.max(safe_ratio));
    let safe = ((count as f64).powf(exponent) as usize).min(count - 1);

    let width = span_width(order, count);
    let span = Job { components: width, ..job.tall() };
    // If only the pairs wanted were found at first, the spare ones need a second decomposition.
    let spare_pairs = if is_few(order, count) { stored::cost(&span, 0.0) } else { Cost::default() };
    let refining = spare_pairs.then(ritz::cost(&span, width - safe));
    plain.then(Cost::matrix(order, order + 2 * width) + refining)
}

/// Decomposes the data, and refines the values that squaring may have spoilt. It declines if that
/// would not be enough, or would take more than `budget` seconds by the cost model.
pub fn decompose_within(
    budget: f64,
    data: Data<'_>,
    request: &Request,
) -> Result<Result<Decomposition, Rejection>> {
    match pairs_of_tall_form(budget, data, request)? {
        Ok(found) => Ok(Ok(found.with_axes_of(data, request)?)),
        Err(rejection) => Ok(Err(rejection)),
    }
}

fn pairs_of_tall_form(
    budget: f64,
    data: Data<'_>,
    request: &Request,
) -> Result<Result<Decomposition, Rejection>> {
    let tall = data.tall();
    let order = tall.shape().1;
    let tolerance = request.tolerance;
    // The attempt was priced for integers if the entries seemed to be bytes.
    let gram = if tall.holds_bytes() { tall.exact_gram()? } else { Some(tall.gram()?) };
    let Some(gram) = gram else { return Ok(Err(Rejection::not_bytes())) };
    let pairs = |count| Covariance::pairs(&gram, tall, &Request { count, ..*request });
    let mut found = pairs(request.count_with_spares(data))?;
    let count = request.needed(&found.values, data)?.unwrap_or(found.axes.ncols());
    let trusted = found.trusted(tolerance);
    let nonzero = count.min(noise::possible_rank(data)?);
    if trusted >= nonzero || noise::may_be_rounding(&found, trusted, tall, tolerance) {
        return Ok(Ok(found));
    }
    let decline = |found: &Decomposition| Ok(Err(Rejection::unresolved(found, count, trusted)));

    // The pairs before `first` are safe as they stand. Those from there up to `end` are refined.
    let floor = found.floor * found.values[0];
    let error = found.squaring_error * found.values[0];
    let is_safe = |value: &f64| tolerance.relative * value >= SAFETY * error;
    let first = found.values[..count].partition_point(is_safe).min(trusted);
    let end = span_width(order, count);
    let is_lost = found.values[nonzero - 1] <= floor;
    if is_lost || ritz::cost(&request.job(tall), end - first).seconds > budget {
        return decline(&found);
    }
    if found.axes.ncols() < end {
        found = pairs(end)?;
    }
    found.keep(end);
    found.values.truncate(end);

    // The span is only as good as the matrix that it came from, so that rounding joins the residuals.
    for residual in found.residuals.iter_mut().flatten().skip(first) {
        *residual += gram.seen * found.values[0];
    }
    let resolves = |found: &Decomposition, count: usize| {
        ritz::first_unresolved(found, first..count, order, tolerance).is_none()
    };
    if !resolves(&found, count) {
        return decline(&found);
    }
    ritz::refine(&mut found, tall, first)?;

    // The refined values may take one more to exceed a share.
    let kept = match request.needed(&found.values, data)? {
        Some(needed) if resolves(&found, needed) => needed,
        _ => return decline(&found),
    };
    found.keep(kept);
    // The later values give the noise variance, if all were refined and they stand above the floor.
    if end < order || found.values.get(kept).is_some_and(|&next| next <= floor) {
        found.values.truncate(kept);
    }
    Ok(Ok(found))
}
