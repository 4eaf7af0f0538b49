//! When a [pilot] sketch of a sample stands to save `auto` more than it costs.

use super::method::{Attempt, Method};
use crate::classical::{Krylov, pilot};
use crate::{Cost, Decay, Job};

/// A direct method that takes no more than these seconds leaves too little to gain.
const QUICK_SECONDS: f64 = 0.01;
/// A sample that is not this many times smaller than the data is hardly cheaper than starting `krylov`.
const LEAST_THINNING: usize = 4;
/// If a direct method takes this many times as long as a false start of `krylov`, then that start
/// is a cheap enough way to find out.
const CHEAP_FALSE_START: f64 = 8.0;

/// Steep spectra are common, so a sketch is made if one would make the fit this many times quicker.
const GAIN_IF_STEEP: f64 = 1.35;
/// That spectrum is taken to fall as it would for so many more components, which is a little slower.
const STEEP_MARGIN: usize = 3;
/// A drop right after the k-th variance is rarer. A sketch is made for that only if it would make the
/// fit this many times quicker, and if it takes under the share of the direct method that follows.
const GAIN_IF_DROP: f64 = 1.2;
const SHARE_IF_DROP: f64 = 0.05;
/// After such a drop, the variances are taken to fall with this exponent, as if the k-th were the first.
const DROP_EXPONENT: f64 = 2.5;

/// The cost of a sketch, if one is worth making to decide between the best attempt by
/// `krylov` and the best `direct` one.
pub fn cost_if_worthwhile(job: &Job, krylov: &Attempt, direct: &Attempt) -> Option<Cost> {
    let direct_seconds = direct.cost.seconds;
    let every = pilot::lanczos_thinning(job);
    if direct_seconds <= QUICK_SECONDS || every < LEAST_THINNING {
        return None;
    }
    let job = krylov.job(job);
    let false_start = Krylov::default().cost_of_a_false_start(&job).seconds;
    if direct_seconds >= krylov.cost.seconds && direct_seconds >= CHEAP_FALSE_START * false_start {
        return None;
    }

    let cost = pilot::lanczos_cost(&job, every);
    let gain_on = |decay: Decay| {
        direct_seconds / (Method::Krylov.cost(&Job { decay, ..job }).seconds + cost.seconds)
    };
    let pays_if_steep =
        gain_on(Decay::power(Decay::STEEP, job.components + STEEP_MARGIN)) > GAIN_IF_STEEP;
    let pays_if_drop = cost.seconds < SHARE_IF_DROP * direct_seconds
        && gain_on(Decay::power(DROP_EXPONENT, 1)) > GAIN_IF_DROP;
    if pays_if_steep || pays_if_drop { Some(cost) } else { None }
}
