//! What the judge found of a model, and of each of its components.

use pcalab::Tolerance;

use super::Cause;

/// How one component of a model compares with the reference.
#[derive(Clone, Copy, Debug)]
pub struct Grade {
    /// The model's variance.
    pub variance: f64,
    /// The reference's variance.
    pub expected: f64,
    /// The relative error in the variance, or `None` if rounding in `f64` could account for all of it.
    pub value_error: Option<f64>,
    /// The sine of the angle to the true axis or, if the data does not fix that, to the span that it fixes.
    pub sine: f64,
    /// The distance from the true variance to the nearest that is not tied with it.
    pub gap: f64,
    /// ‖Cv − λv‖/λ₁.
    pub residual: f64,
    /// The worst of its errors, as a multiple of what the [`Tolerance`] allows.
    pub excess: f64,
    /// Whether it meets the tolerance's three bounds. It may do so and still be visibly off.
    pub meets_bounds: bool,
    /// Whether it is over a degree or a percent from the reference, but the data does not fix it that closely.
    pub is_undetermined: bool,
    /// Whether it is over a degree or a percent off, but was saved with so few digits that rounding could be why.
    pub lacks_digits: bool,
}

impl Grade {
    /// Whether it meets the tolerance.
    pub fn is_right(&self) -> bool {
        self.excess <= 1.0
    }

    /// Whether it misses the tolerance, and by over a degree or a percent.
    pub fn is_visibly_off(&self) -> bool {
        let is_visible = self.sine > Tolerance::VISIBLE_SINE
            || self.value_error > Some(Tolerance::VISIBLE_SHARE);
        is_visible && !self.is_right()
    }

    /// Whether a variance that exists was reported as zero.
    pub(crate) fn is_dropped(&self) -> bool {
        self.variance == 0.0 && self.value_error.is_some()
    }

    /// The angle whose sine is [`sine`](Self::sine).
    pub fn degrees(&self) -> f64 {
        self.sine.asin().to_degrees()
    }
}

/// How a model compares with the reference.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// Where the reference came from.
    pub reference: &'static str,
    /// One for each component.
    pub grades: Vec<Grade>,
    /// The sine of the largest angle between the model's subspace and the true one.
    pub subspace_error: f64,
    /// The largest entry of |VᵀV − I|.
    pub orthogonality_loss: f64,
    /// Whether that loss is within the tolerance.
    pub is_orthonormal: bool,
    /// The known mistakes that would explain what is wrong.
    pub causes: Vec<Cause>,
}

impl Assessment {
    /// Whether everything meets the tolerance.
    pub fn is_right(&self) -> bool {
        self.is_orthonormal && self.grades.iter().all(Grade::is_right)
    }

    /// The largest relative error in a variance.
    pub fn value_error(&self) -> f64 {
        self.grades.iter().filter_map(|grade| grade.value_error).fold(0.0, f64::max)
    }

    /// The largest [`Grade::sine`].
    pub fn axis_error(&self) -> f64 {
        self.grades.iter().map(|grade| grade.sine).fold(0.0, f64::max)
    }

    /// The largest residual.
    pub fn residual(&self) -> f64 {
        self.grades.iter().map(|grade| grade.residual).fold(0.0, f64::max)
    }

    /// The largest [`Grade::excess`].
    pub fn excess(&self) -> f64 {
        self.grades.iter().map(|grade| grade.excess).fold(0.0, f64::max)
    }
}
