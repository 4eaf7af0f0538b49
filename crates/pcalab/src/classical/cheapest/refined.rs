//! `covariance` as `auto` runs it.
//!
//! Squaring moves each value by up to r = 32·ε·λ₁, but leaves the span of the small components
//! good. One more pass takes the SVD of the data within that span, whose values err by only r²/gap,
//! and whose axes lean out of it by r/gap.

use std::sync::OnceLock;

use pcalab_linalg::factor::is_few;

use super::noise;
use crate::classical::{Covariance, ritz};
use crate::{Backend, Cost, Data, Decomposition, Description, Error, Job, Request, Result};

/// How many times the tolerance squaring may err by, and usually leave the axes within their bound.
/// Its error is seldom a tenth of the worst, and the span ends several gaps past the last axis.
const LEEWAY: f64 = 64.0;

pub struct Refined {
    /// The pass is left out if it would take longer than these seconds.
    rival: f64,
    /// λ₁/λₖ, once it has refused for being unable to resolve that.
    pub range: OnceLock<f64>,
}

/// Why an answer with only so many `trusted` values is turned down.
pub fn too_small(trusted: usize) -> String {
    format!("PC{} is too small for it to resolve safely", trusted + 1)
}

/// The pairs that it needs for `count` of them: some to spare, or all if that is most of them.
fn width(order: usize, count: usize) -> usize {
    let wider = count + (count / 4).max(8);
    if 2 * wider > order { order } else { wider }
}

impl Refined {
    pub fn new(rival: f64) -> Self {
        Self { rival, range: OnceLock::new() }
    }

    /// Refusing at once saves forming the axes of wide data.
    fn refuse(&self, found: &Decomposition, count: usize, trusted: usize) -> Result<Decomposition> {
        self.range.get_or_init(|| found.values[0] / found.values[count - 1]);
        Err(Error::Unsuited { backend: "covariance", reason: too_small(trusted).into() })
    }

    pub fn can_meet(job: &Job) -> bool {
        let (error, tolerance) = (job.squaring_error(), job.tolerance.relative);
        let is_complete = width(job.short_side(), job.components) == job.short_side();
        let refinable =
            if is_complete { 0.5 } else { (0.5 * tolerance.sqrt()).min(LEEWAY * tolerance) };
        error <= tolerance.max(refinable)
    }
}

impl Backend for Refined {
    fn describe(&self) -> Description {
        Covariance.describe()
    }

    fn cost(&self, job: &Job) -> Cost {
        let (plain, excess) = (Covariance.cost(job), job.squaring_error() / job.tolerance.relative);
        if excess <= 1.0 || job.precision != job.tolerance.precision || !Self::can_meet(job) {
            return plain;
        }
        // On a power law, this many of the components are large enough as they are.
        let (order, count) = (job.short_side(), job.components);
        let safe = (count as f64).powf(1.0 - (2.0 * excess).log(job.decay.range.max(2.0 * excess)))
            as usize;
        let wider = Job { components: width(order, count), ..job.tall() };
        let again =
            if is_few(order, count) { Covariance::cost_of_pairs(&wider) } else { Cost::default() };
        plain.then(
            Cost::matrix(order, order + 2 * wider.components)
                + again.then(ritz::cost(&wider, wider.components - safe.min(count - 1))),
        )
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        Decomposition::on_short_side(data, request, |tall| {
            let (gram, tolerance, order) = (tall.gram()?, request.tolerance, tall.shape().1);
            let pairs = |count| Covariance::pairs(&gram, tall, &Request { count, ..*request });
            let found = pairs(request.count_for_direct_method(data))?;
            let count = request.needed(&found.values, data)?.unwrap_or(found.axes.ncols());
            let (trusted, floor) = (found.trusted(tolerance), found.floor * found.values[0]);
            let varying = count.min(noise::possible_rank(data)?);
            if trusted >= varying || noise::may_follow(&found, trusted, tall, tolerance) {
                return Ok(found);
            }
            // Those up to `first` stay as they are, and stand well clear of any that squaring may have spoilt.
            let (end, error) = (width(order, count), found.squaring_error * found.values[0]);
            let first = found.values[..count]
                .partition_point(|value| tolerance.relative * value >= 2.0 * error)
                .min(trusted);
            if found.values[varying - 1] <= floor
                || ritz::cost(&request.job(tall), end - first).seconds > self.rival
            {
                return self.refuse(&found, count, trusted);
            }
            let mut found = if found.axes.ncols() < end { pairs(end)? } else { found };
            found.keep(end);
            found.values.truncate(end);
            for residual in found.residuals.iter_mut().flatten().skip(first) {
                *residual += gram.seen * found.values[0];
            }
            if ritz::first_unresolved(&found, first..count, order, tolerance).is_some() {
                return self.refuse(&found, count, trusted);
            }
            ritz::refine(&mut found, tall, first)?;
            // The refined values may take one more to exceed a share.
            let needed = request.needed(&found.values, data)?;
            let is_resolved = |&count: &usize| {
                ritz::first_unresolved(&found, first..count, order, tolerance).is_none()
            };
            let Some(count) = needed.filter(is_resolved) else {
                return self.refuse(&found, count, trusted);
            };
            found.keep(count);
            // If all the others were refined too, and stand above the floor, they give the noise variance.
            if end < order || found.values.get(count).is_some_and(|&next| next <= floor) {
                found.values.truncate(count);
            }
            Ok(found)
        })
    }
}
