//! The methods that `auto` chooses among.

use std::fmt;

use super::refined;
use crate::classical::{Covariance, Krylov, Svd};
use crate::{Backend, Cost, Description, Job, Precision};

/// `f32` costs accuracy, and its work may have to be done again in `f64`. So it is used only if it
/// takes under this share of the time, with the seconds that follow to spare.
const F32_SHARE: f64 = 0.8;
const F32_SPARE_SECONDS: f64 = 1e-3;

/// Whether work that takes these `seconds` in `f32` is enough quicker than in `f64`.
pub fn is_worth_f32(seconds: f64, seconds_in_f64: f64) -> bool {
    seconds + F32_SPARE_SECONDS < F32_SHARE * seconds_in_f64
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// `covariance`, [refined] where it needs to be.
    Covariance,
    Krylov,
    Svd,
}

impl Method {
    pub fn describe(self) -> Description {
        match self {
            Self::Covariance => Covariance.describe(),
            Self::Krylov => Krylov::default().describe(),
            Self::Svd => Svd.describe(),
        }
    }

    pub fn cost(self, job: &Job) -> Cost {
        match self {
            Self::Covariance => refined::cost(job),
            Self::Krylov => Krylov::default().cost(job),
            Self::Svd => Svd.cost(job),
        }
    }

    /// Whether its time does not depend on the spectrum.
    pub fn is_direct(self) -> bool {
        self != Self::Krylov
    }

    /// Whether its answer should pass `auto`'s checks.
    pub fn can_meet(self, job: &Job) -> bool {
        // Squaring in `f64` loses nothing that `f32` data holds.
        if job.precision != job.tolerance.precision {
            return true;
        }
        match self {
            Self::Covariance => refined::can_meet(job),
            Self::Krylov => Krylov::default().error(job).is_some_and(|error| job.allows(error)),
            Self::Svd => true,
        }
    }
}

/// A method in one precision.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub method: Method,
    pub precision: Precision,
    /// What it is expected to cost, on what is known of the spectrum so far.
    pub cost: Cost,
}

impl Attempt {
    /// The `job` in the precision of this attempt.
    pub fn job(&self, job: &Job) -> Job {
        Job { precision: self.precision, ..*job }
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = if self.precision == Precision::F32 { " in f32" } else { "" };
        write!(f, "`{}`{precision}", self.method.describe().name)
    }
}
