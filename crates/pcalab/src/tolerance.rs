//! What it means for a component to be right.

use crate::Precision;

/// The accuracy asked of each pair (λ, v) of the covariance C, whose largest eigenvalue is λ₁:
///
/// - ‖Cv − λv‖ ≤ tol·λ + c·ε·λ₁, and
/// - the error in λ is at most tol·λ + c·ε·√(λ₁λ).
///
/// The terms in ε are what rounding the data itself can do. Methods that form C meet the first
/// bound but, for small λ, not the second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// tol.
    pub relative: f64,
    /// The precision of the data, which sets ε.
    pub precision: Precision,
}

impl Tolerance {
    /// c.
    pub const CONSTANT: f64 = 64.0;

    /// `relative`, or by default 1e-8 for `f64` data and 1e-4 for `f32`.
    pub fn new(relative: Option<f64>, precision: Precision) -> Self {
        let default = match precision {
            Precision::F32 => 1e-4,
            Precision::F64 => 1e-8,
        };
        Self { relative: relative.unwrap_or(default), precision }
    }

    /// The bound on ‖Cv − λv‖.
    pub fn residual_bound(&self, value: f64, largest: f64) -> f64 {
        self.relative * value + Self::CONSTANT * self.precision.epsilon() * largest
    }

    /// The bound on the error in λ.
    pub fn value_bound(&self, value: f64, largest: f64) -> f64 {
        self.relative * value
            + Self::CONSTANT * self.precision.epsilon() * largest.sqrt() * value.sqrt()
    }

    /// The bound on the error in an eigenvalue of a kernel matrix. That is the data already squared,
    /// so rounding it to `f64` moves each eigenvalue as much as it moves a residual.
    pub fn kernel_value_bound(&self, value: f64, largest: f64) -> f64 {
        let in_f64 = Self { precision: Precision::F64, ..*self };
        self.value_bound(value, largest).max(in_f64.residual_bound(value, largest))
    }

    /// The most that a computation in `precision` is taken to perturb a matrix, relative to its
    /// norm. It is half of c·ε, so rounding a value of this size to zero stays within the bounds.
    pub fn rounding(precision: Precision) -> f64 {
        Self::CONSTANT / 2.0 * precision.epsilon()
    }
}
