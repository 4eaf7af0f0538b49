//! The policy of `auto`: what to try next, given what it has learnt so far.

use super::method::{Attempt, Method};
use super::sketch;
use crate::classical::rejection::Setback;
use crate::{Cost, Decay, Job, Precision, Tolerance};

/// Up to this order, a direct method is as quick as an iterative one can be.
const SMALL_ORDER: usize = 128;
/// Under a limit of fewer bytes than this, `krylov` may be the only method that fits even a small order.
const TIGHT_MEMORY: f64 = 1e7;
/// Refining is cheap if the shorter side of the data is at least this many times k.
const CHEAP_REFINING: usize = 8;
/// Work with fewer digits may have to be done again with more. So it is tried only if it takes under
/// this share of the time, with the seconds that follow to spare.
const INEXACT_SHARE: f64 = 0.8;
const INEXACT_SPARE_SECONDS: f64 = 1e-3;
/// A few rows may lack components that the data has. So the range that they show is believed only up to
/// this, which `covariance` in `f64` can still resolve.
const WIDEST_SAMPLED_RANGE: f64 = 1e5;

/// Carries out the steps that a [`Choice`] asks for, or predicts how they would end.
pub trait Driver {
    /// What an attempt that succeeds gives.
    type Answer;
    /// What ends the whole run.
    type Error;

    /// Estimates the spectrum by a sketch, which is expected to have this `cost`. It may decline.
    fn sketch(&mut self, cost: Cost) -> Result<Option<Decay>, Self::Error>;

    /// Estimates the spectrum roughly from a few rows, at almost no cost. It may decline.
    fn glance(&mut self) -> Option<Decay>;

    /// Makes an `attempt`, knowing the cost of the direct method that would be its `fallback`.
    /// An attempt by `svd` never meets a setback.
    fn attempt(
        &mut self,
        attempt: Attempt,
        fallback: Cost,
    ) -> Result<Result<Self::Answer, Setback>, Self::Error>;
}

/// The state of the policy.
pub struct Choice {
    /// The job, with the spectrum that is believed so far.
    job: Job,
    /// The attempts that have not been ruled out, the most promising first. `svd` is always among them.
    open: Vec<Attempt>,
    /// Whether the spectrum in `job` has been looked into, and not just assumed.
    has_looked: bool,
    /// What the ranking rests on, in words for the user.
    grounds: &'static str,
}

impl Choice {
    /// The state before anything is known of the spectrum, so the one in `job` is ignored. Entries are
    /// rounded only if the rows are `in_memory`, where a further pass is cheap.
    pub fn new(job: &Job, in_memory: bool) -> Self {
        // If the range of the variances is wider than assumed, `covariance` refines its answer. Where
        // that costs little, a narrower range than usual is assumed, which favours the quick methods.
        let mut decay = Decay::power(Decay::USUAL, job.components);
        if CHEAP_REFINING * job.components <= job.short_side() {
            decay.range = decay.range.sqrt();
        }

        let may_iterate = job.short_side() > SMALL_ORDER || job.memory < TIGHT_MEMORY;
        let precisions: &[Precision] = match job.precision {
            Precision::F64 => &[Precision::F64],
            Precision::F32 => &[Precision::F64, Precision::F32],
        };
        let mut open = vec![Attempt::unpriced(Method::Svd, Precision::F64)];
        for &precision in precisions {
            open.push(Attempt::unpriced(Method::Covariance, precision));
            if may_iterate {
                open.push(Attempt::unpriced(Method::Krylov, precision));
            }
        }
        if in_memory && !job.is_sparse() && !job.holds_bytes {
            open.push(Attempt::unpriced(Method::Rounded, job.precision));
        }
        let mut choice =
            Self { job: Job { decay, ..*job }, open, has_looked: false, grounds: "for this shape" };
        choice.rank();
        choice
    }

    /// Sketches the spectrum if that is worthwhile, and then makes the best attempt until one
    /// succeeds. Each setback rules out at least the attempt that met it.
    pub fn run<D: Driver>(&mut self, mut driver: D) -> Result<D::Answer, D::Error> {
        if let Some(cost) = self.worthwhile_sketch()
            && let Some(decay) = driver.sketch(cost)?
        {
            self.learn(decay);
        }
        loop {
            if self.method() == Method::Rounded && !self.has_looked {
                self.learn_from_glance(driver.glance());
            }
            let attempt = self.open[0];
            match driver.attempt(attempt, self.fallback())? {
                Ok(answer) => return Ok(answer),
                Err(Setback::NotBytes) => self.rule_out_bytes(),
                Err(Setback::TooSlow) => self.rule_out_krylov(),
                Err(Setback::RangeTooWide { range }) => self.rule_out_squaring(attempt, range),
            }
        }
    }

    /// That of the best attempt.
    pub fn method(&self) -> Method {
        self.open[0].method
    }

    /// Why the best attempt is the best, for the user.
    pub fn reason(&self) -> String {
        let best = self.open[0];
        let grounds = self.grounds;
        let others = || self.open.iter().filter(|other| other.method != best.method);
        let mut reason = match others().find(|other| self.is_viable(other)) {
            Some(next) => {
                let ratio = next.cost.seconds / best.cost.seconds;
                format!(
                    "{best} was expected to be the quickest {grounds}, \
                     with {next} taking {ratio:.1} times as long"
                )
            }
            None => format!("{best} was the only method expected to serve {grounds}"),
        };
        let quicker_but_too_large = others().find(|other| {
            other.cost.seconds < best.cost.seconds && other.cost.bytes > self.job.memory
        });
        if let Some(large) = quicker_but_too_large {
            reason += &format!("; {large} would not fit in memory");
        }
        reason
    }

    /// Takes in the spectrum of a sample.
    fn learn(&mut self, decay: Decay) {
        self.job.decay = decay;
        self.has_looked = true;
        self.grounds = "for the spectrum of a sample";
        self.rank();
    }

    /// Takes in the spectrum of a few rows, before the best attempt rounds the entries.
    fn learn_from_glance(&mut self, decay: Option<Decay>) {
        self.has_looked = true;
        let Some(decay) = decay else { return };
        let range = decay.range.max(self.job.decay.range);
        if !Method::Rounded.can_meet(&Job { decay: decay.spanning(range), ..self.job }) {
            self.open.remove(0);
        }
        self.learn(decay.spanning(range.min(WIDEST_SAMPLED_RANGE)));
    }

    fn rule_out_bytes(&mut self) {
        self.job.holds_bytes = false;
        self.open.push(Attempt::unpriced(Method::Rounded, self.job.precision));
        self.rank();
    }

    fn rule_out_krylov(&mut self) {
        self.open.retain(|attempt| attempt.method.is_direct());
        self.grounds = "once `krylov` had proved slow";
    }

    /// Rules out the methods that square the data in the precision of the attempt that `failed` on
    /// variances of this `range`.
    fn rule_out_squaring(&mut self, failed: Attempt, range: f64) {
        // `krylov` can resolve axes that `covariance` cannot, if their variances are above rounding.
        let is_above_rounding =
            (1.0..Tolerance::rounding(failed.precision).recip()).contains(&range);
        let spares_krylov = failed.method == Method::Covariance && is_above_rounding;
        self.open.retain(|attempt| match attempt.method {
            Method::Svd => true,
            Method::Rounded => {
                failed.method != Method::Rounded && failed.precision == Precision::F32
            }
            _ if failed.method == Method::Rounded => true,
            Method::Krylov if spares_krylov => true,
            Method::Krylov | Method::Covariance => attempt.precision != failed.precision,
        });
        self.job.decay.range =
            if range >= 1.0 { range.min(Decay::WIDEST_RANGE) } else { Decay::WIDEST_RANGE };
        self.has_looked = true;
        self.grounds = "once a quicker attempt had fallen short";
        self.rank();
    }

    /// Prices the open attempts and orders them. The promising ones come first, the quickest leading.
    /// The rest follow, the smallest leading, since that has the best chance of fitting in memory.
    fn rank(&mut self) {
        for attempt in &mut self.open {
            attempt.cost = attempt.method.cost(&attempt.job(&self.job));
        }
        let is_promising = |attempt: &&Attempt| self.is_viable(attempt) && self.pays(attempt);
        let (mut ranked, mut rest): (Vec<Attempt>, Vec<Attempt>) =
            self.open.iter().partition(is_promising);
        ranked.sort_by(|a, b| a.cost.seconds.total_cmp(&b.cost.seconds));
        rest.sort_by(|a, b| a.cost.bytes.total_cmp(&b.cost.bytes));
        ranked.append(&mut rest);
        self.open = ranked;
    }

    /// Whether an attempt should fit in memory and meet the tolerance.
    fn is_viable(&self, attempt: &Attempt) -> bool {
        attempt.cost.bytes <= self.job.memory && attempt.method.can_meet(&attempt.job(&self.job))
    }

    /// Whether an attempt saves enough over the same work with more digits, if there is any such.
    fn pays(&self, attempt: &Attempt) -> bool {
        let seconds = attempt.cost.seconds + INEXACT_SPARE_SECONDS;
        let mut twins = self.open.iter().filter(|other| other.is_finer_twin_of(attempt));
        twins.all(|twin| seconds < INEXACT_SHARE * twin.cost.seconds || !self.is_viable(twin))
    }

    /// The cost of the direct method that would follow the best attempt. With none, its time is infinite.
    fn fallback(&self) -> Cost {
        let mut later = self.open[1..].iter();
        match later.find(|other| other.method.is_direct() && self.is_viable(other)) {
            Some(direct) => direct.cost,
            None => Cost { seconds: f64::INFINITY, ..Cost::default() },
        }
    }

    /// The cost of a sketch, if that stands to save more.
    fn worthwhile_sketch(&self) -> Option<Cost> {
        let best_of = |is_wanted: fn(Method) -> bool| {
            self.open.iter().find(|attempt| is_wanted(attempt.method) && self.is_viable(attempt))
        };
        let krylov = best_of(|method| method == Method::Krylov)?;
        sketch::cost_if_worthwhile(&self.job, krylov, best_of(Method::is_direct)?)
    }
}
