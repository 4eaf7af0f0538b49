//! What it means for a component to be right.

use crate::Precision;

/// The accuracy asked of each pair (λ, v) of the covariance C. With σ = √λ, and λ₁ the largest variance:
///
/// - ‖Cv − λv‖ ≤ tol·λ + 64·ε·λ₁;
/// - the error in λ is at most tol·λ + 16·ε·σ₁·σ + (32·ε·σ₁)²;
/// - the sine of the angle to the true axis is at most (tol·σ + 16·ε·σ₁)/gap, for the gap to the next σ.
///
/// The terms in ε allow for a backward-stable method. One that forms C meets the first bound but,
/// for small λ, not the other two.
///
/// Whatever the bounds allow, a component that the data determines may not be over
/// [a degree](Self::VISIBLE_SINE) or [a percent](Self::VISIBLE_SHARE) off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// tol.
    pub relative: f64,
    /// The precision of the data, which sets ε.
    pub precision: Precision,
}

impl Tolerance {
    /// The multiple of ε·λ₁ by which squaring the data may perturb its covariance.
    pub const CONSTANT: f64 = 64.0;
    /// The multiple of ε·σ₁ by which a stable method may perturb the data. LAPACK's SVD reaches about 7.
    pub const STABLE: f64 = 16.0;
    /// The sine of 1°: a turn that a plot would show.
    pub const VISIBLE_SINE: f64 = 0.017_452_406_437_283_51;
    /// The relative error in a variance that a plot would show.
    pub const VISIBLE_SHARE: f64 = 0.01;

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

    /// The bound on the error in λ (Weyl). Its last term lets rounding noise be reported as zero.
    pub fn value_bound(&self, value: f64, largest: f64) -> f64 {
        self.perturbation(value, largest) * value.sqrt()
            + Self::rounding(self.precision).powi(2) * largest
    }

    /// The bound on the sine by which the axis of `value` leans towards those of `neighbour` and
    /// of all beyond it (Wedin). It takes the larger σ of the two, since each axis leans as far as the other.
    pub fn axis_bound(&self, value: f64, neighbour: f64, largest: f64) -> f64 {
        let gap = (value.sqrt() - neighbour.sqrt()).abs();
        if gap > 0.0 {
            self.perturbation(value.max(neighbour), largest) / gap
        } else {
            f64::INFINITY
        }
    }

    /// The change in the data that the bounds allow for, along an axis of variance `value`.
    fn perturbation(&self, value: f64, largest: f64) -> f64 {
        self.relative * value.sqrt() + Self::STABLE * self.precision.epsilon() * largest.sqrt()
    }

    /// The bound on the error in an eigenvalue of a kernel matrix. That is the data already squared,
    /// in `f64` whatever the data's precision, so each eigenvalue moves as much as a residual does.
    pub fn kernel_value_bound(&self, value: f64, largest: f64) -> f64 {
        Self { precision: Precision::F64, ..*self }.residual_bound(value, largest)
    }

    /// The distance within which another variance is tied with `value`. A method that works in
    /// `f64`, and to the tolerance, may turn the two axes by a degree. A loose tolerance does not widen it.
    pub fn tie(&self, value: f64, largest: f64) -> f64 {
        let relative = self.relative.min(Self::new(None, self.precision).relative);
        Self { relative, precision: Precision::F64 }.value_bound(value, largest)
            / Self::VISIBLE_SINE
    }

    /// The largest change in C that moves component `index` of the descending `values` by neither a
    /// degree nor a percent. The last of them is taken to have a neighbour as close as can be.
    pub(crate) fn invisible(&self, values: &[f64], index: usize) -> f64 {
        let value = values[index].max(0.0);
        let above = index.checked_sub(1).map_or(f64::INFINITY, |before| values[before] - value);
        let below = values.get(index + 1).map_or(0.0, |after| value - after);
        let gap = above.min(below).max(self.tie(value, values[0].max(0.0)));
        (Self::VISIBLE_SINE * gap).min(Self::VISIBLE_SHARE * value)
    }

    /// The most that a computation in `precision` is taken to perturb a matrix, relative to its
    /// norm. Rounding a value of this size to zero stays within the bounds.
    pub fn rounding(precision: Precision) -> f64 {
        Self::CONSTANT / 2.0 * precision.epsilon()
    }
}
