//! The methods that `auto` chooses among.

use std::fmt;

use super::{refined, rounded};
use crate::classical::{Covariance, Krylov, Svd};
use crate::{Backend, Cost, Description, Job, Precision};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// `covariance`, [refined] where it needs to be.
    Covariance,
    /// `covariance` on entries that are [rounded] to 16 bits.
    Rounded,
    Krylov,
    Svd,
}

impl Method {
    pub fn describe(self) -> Description {
        match self {
            Self::Covariance | Self::Rounded => Covariance.describe(),
            Self::Krylov => Krylov::default().describe(),
            Self::Svd => Svd.describe(),
        }
    }

    pub fn cost(self, job: &Job) -> Cost {
        match self {
            Self::Covariance => refined::cost(job),
            Self::Rounded => rounded::cost(job),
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
            Self::Rounded => rounded::can_meet(job),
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
    /// One whose cost is yet to be worked out.
    pub fn unpriced(method: Method, precision: Precision) -> Self {
        Self { method, precision, cost: Cost::default() }
    }

    /// The `job` in the precision of this attempt.
    pub fn job(&self, job: &Job) -> Job {
        Job { precision: self.precision, ..*job }
    }

    /// Whether it does the work of the `other` attempt with more digits.
    pub fn is_finer_twin_of(&self, other: &Self) -> bool {
        match other.method {
            Method::Rounded => self.method == Method::Covariance,
            method => {
                self.method == method
                    && (self.precision, other.precision) == (Precision::F64, Precision::F32)
            }
        }
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = match (self.method, self.precision) {
            (Method::Rounded, _) => " in 16-bit fixed point",
            (_, Precision::F32) => " in f32",
            (_, Precision::F64) => "",
        };
        write!(f, "`{}`{precision}", self.method.describe().name)
    }
}
