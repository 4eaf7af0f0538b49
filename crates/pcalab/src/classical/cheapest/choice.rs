//! What `auto` would try next, given what it has learnt so far.

use std::fmt;

use super::refined::Refined;
use crate::classical::{Covariance, Krylov, Svd, pilot};
use crate::{Backend, Cost, Decay, Job, Precision, Tolerance};

/// Up to this order, a direct method is as quick as an iterative one can be.
const SMALL_ORDER: usize = 128;
/// A fit as quick as this has little to gain from a look at a sample.
const QUICK_SECONDS: f64 = 0.01;

/// `f32` costs accuracy, and may have to be done again, so it must save a fifth and a millisecond.
fn is_worth_f32(seconds: f64, seconds_in_f64: f64) -> bool {
    seconds + 1e-3 < 0.8 * seconds_in_f64
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Covariance,
    Krylov,
    Svd,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Covariance => "covariance",
            Self::Krylov => "krylov",
            Self::Svd => "svd",
        }
    }

    pub fn cost(self, job: &Job) -> Cost {
        match self {
            Self::Covariance => Refined::new(f64::INFINITY).cost(job),
            Self::Krylov => Krylov::default().cost(job),
            Self::Svd => Svd.cost(job),
        }
    }

    /// Whether its answer should pass `auto`'s checks.
    pub fn can_meet(self, job: &Job) -> bool {
        job.precision != job.tolerance.precision
            || match self {
                Self::Covariance => Refined::can_meet(job),
                Self::Krylov => Krylov::default().error(job).is_some_and(|error| job.allows(error)),
                Self::Svd => true,
            }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub method: Method,
    pub precision: Precision,
    pub cost: Cost,
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = if self.precision == Precision::F32 { " in f32" } else { "" };
        write!(f, "`{}`{precision}", self.method.name())
    }
}

/// The kinds of [`pilot`].
#[derive(Clone, Copy, Debug)]
pub enum Sketch {
    Lanczos,
    Covariance,
}

pub struct Choice {
    job: Job,
    /// Those that have not been turned down, the most promising first. It always has `svd`.
    open: Vec<Attempt>,
    /// What the ranking rests on.
    grounds: &'static str,
}

impl Choice {
    /// It starts from the usual spectrum, whatever the job's is.
    pub fn new(job: Job) -> Self {
        // Where refining is cheap, hoping for variances that are close together risks little.
        let usual = Decay::power(Decay::USUAL, job.components);
        let hope =
            if 8 * job.components <= job.short_side() { usual.range.sqrt() } else { usual.range };
        let job = Job { decay: usual.spanning(hope), ..job };
        let attempt = |method, precision| Attempt { method, precision, cost: Cost::default() };
        let mut open = vec![attempt(Method::Svd, Precision::F64)];
        for precision in [Precision::F64, Precision::F32] {
            if precision == Precision::F64 || precision == job.precision {
                open.push(attempt(Method::Covariance, precision));
                open.extend(
                    (job.short_side() > SMALL_ORDER || job.memory < 1e7)
                        .then(|| attempt(Method::Krylov, precision)),
                );
            }
        }
        let mut choice = Self { job, open, grounds: "for this shape" };
        choice.rank();
        choice
    }

    fn is_viable(&self, attempt: &Attempt) -> bool {
        attempt.cost.bytes <= self.job.memory
            && attempt.method.can_meet(&Job { precision: attempt.precision, ..self.job })
    }

    fn rank(&mut self) {
        let mut open = std::mem::take(&mut self.open);
        for attempt in &mut open {
            attempt.cost = attempt.method.cost(&Job { precision: attempt.precision, ..self.job });
        }
        let in_f64 = |method| {
            open.iter().find(|twin| (twin.method, twin.precision) == (method, Precision::F64))
        };
        let pays = |attempt: &Attempt| {
            attempt.precision == Precision::F64
                || in_f64(attempt.method)
                    .is_none_or(|twin| is_worth_f32(attempt.cost.seconds, twin.cost.seconds))
        };
        // Seconds and bytes are positive, so their bits are in their order.
        let key = |attempt: &Attempt| match self.is_viable(attempt) && pays(attempt) {
            true => (0, attempt.cost.seconds.to_bits()),
            false => (1, attempt.cost.bytes.to_bits()),
        };
        let mut ranked = open.clone();
        ranked.sort_by_cached_key(key);
        self.open = ranked;
    }

    pub fn best(&self) -> Attempt {
        self.open[0]
    }

    /// The cost of the direct method to fall back on, which is endless if none fits.
    pub fn rival(&self) -> Cost {
        let direct = self.open[1..]
            .iter()
            .find(|other| other.method != Method::Krylov && self.is_viable(other));
        direct.map_or(Cost { seconds: f64::INFINITY, ..Cost::default() }, |attempt| attempt.cost)
    }

    /// The look at a sample that would stand to save more than it costs, if any would.
    pub fn pilot(&self) -> Option<(Sketch, Cost)> {
        (self.lanczos_pilot().map(|cost| (Sketch::Lanczos, cost)))
            .or_else(|| Some((Sketch::Covariance, self.covariance_pilot()?)))
    }

    /// The decay decides between `krylov` and a direct method, and a false start would be dear.
    fn lanczos_pilot(&self) -> Option<Cost> {
        let first = |is_krylov: bool| {
            self.open
                .iter()
                .find(|each| (each.method == Method::Krylov) == is_krylov && self.is_viable(each))
        };
        let (krylov, direct) = (first(true)?, first(false)?.cost.seconds);
        let (job, every) = (
            Job { precision: krylov.precision, ..self.job },
            Some(pilot::thinning(&self.job)).filter(|&every| every >= 4)?,
        );
        let sample = Job { rows: job.long_side() / every, ..job.tall() };
        let cost = job.moments()
            + Cost {
                passes: 0.0,
                ..Krylov::default().plan(&sample).cost_of(pilot::PRODUCTS as f64)
            };
        let gain =
            |decay| direct / (Method::Krylov.cost(&Job { decay, ..job }).seconds + cost.seconds);
        // A steep spectrum is common. One that drops right after the k-th is worth only a very cheap look.
        let could_gain = gain(Decay::power(4.0, job.components + 3)) > 1.35
            || (cost.seconds < 0.05 * direct && gain(Decay::power(2.5, 1)) > 1.2);
        let false_start = Krylov::default().cost_of_a_look(&job).seconds;
        (could_gain
            && direct > QUICK_SECONDS
            && direct < krylov.cost.seconds.max(8.0 * false_start))
        .then_some(cost)
    }

    /// `f32` would be far quicker if the variances wanted turned out to be close together.
    fn covariance_pilot(&self) -> Option<Cost> {
        let (job, best) = (self.job, self.best());
        if job.precision == best.precision || job.density < 1.0 || job.rows < job.columns {
            return None;
        }
        let cost =
            Cost { passes: 0.0, ..Covariance.cost(&Job { rows: pilot::run_of_rows(&job), ..job }) };
        let at_best = Covariance.cost(&job).seconds + cost.seconds;
        (is_worth_f32(at_best, best.cost.seconds) && cost.seconds < 0.15 * best.cost.seconds)
            .then_some(cost)
    }

    pub fn learn(&mut self, decay: Decay) {
        (self.job.decay, self.grounds) = (decay, "for the spectrum of a sample");
        self.rank();
    }

    pub fn drop_krylov(&mut self) {
        self.open.retain(|attempt| attempt.method != Method::Krylov);
        self.grounds = "once `krylov` had proved slow";
    }

    /// After the `failed` attempt has squared variances that span too wide a `range`.
    pub fn drop_squaring(&mut self, failed: Attempt, range: f64) {
        // Down to its floor, `krylov` can resolve axes that `covariance` cannot.
        let spares_krylov = failed.method == Method::Covariance
            && (1.0..Tolerance::rounding(failed.precision).recip()).contains(&range);
        self.open.retain(|attempt| match attempt.method {
            Method::Svd => true,
            Method::Krylov if spares_krylov => true,
            _ => attempt.precision != failed.precision,
        });
        self.job.decay.range = if range >= 1.0 { range.min(1e32) } else { 1e32 };
        self.grounds = "once a quicker attempt had fallen short";
        self.rank();
    }

    /// Why the [`best`](Self::best) is the best.
    pub fn reason(&self) -> String {
        let (best, grounds) = (self.best(), self.grounds);
        let others = || self.open.iter().filter(|other| other.method != best.method);
        let mut reason = match others().find(|other| self.is_viable(other)) {
            Some(next) => {
                let ratio = next.cost.seconds / best.cost.seconds;
                format!(
                    "{best} was expected to be the quickest {grounds}, with {next} taking {ratio:.1} times as long"
                )
            }
            None => format!("{best} was the only method expected to serve {grounds}"),
        };
        if let Some(large) = others().find(|other| {
            other.cost.seconds < best.cost.seconds && other.cost.bytes > self.job.memory
        }) {
            reason += &format!("; {large} would not fit in memory");
        }
        reason
    }
}
