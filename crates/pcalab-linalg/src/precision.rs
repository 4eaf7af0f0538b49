//! The two precisions of the arithmetic, as values and as types.

use std::fmt::{self, Debug, Display, LowerExp};
use std::ops::{Add, Mul, Sub};

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// Single precision.
    F32,
    /// Double precision.
    F64,
}

impl Precision {
    /// ε, the distance from 1 to the next number.
    pub fn epsilon(self) -> f64 {
        match self {
            Self::F32 => f32::EPSILON.into(),
            Self::F64 => f64::EPSILON,
        }
    }

    /// Bytes in one number.
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The nearest number in this format.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::F32 => (value as f32).into(),
            Self::F64 => value,
        }
    }
}

impl Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

/// The arithmetic of `f32` and `f64`.
pub trait Scalar:
    Pod
    + Send
    + Sync
    + Debug
    + Display
    + LowerExp
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Into<f64>
{
    /// This type, as a value.
    const PRECISION: Precision;
    /// Rounds to this type.
    fn from_f64(value: f64) -> Self;
}

impl Scalar for f32 {
    const PRECISION: Precision = Precision::F32;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Scalar for f64 {
    const PRECISION: Precision = Precision::F64;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}

/// A power of two within a factor of two of `size`, or 1 for 0. Scaling by it rounds nothing, and
/// its reciprocal is finite.
pub fn power_of_two_near(size: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    const LARGEST: f64 = 1e307;
    if size > 0.0 {
        f64::from_bits(size.clamp(f64::MIN_POSITIVE, LARGEST).to_bits() & EXPONENT_BITS)
    } else {
        1.0
    }
}
