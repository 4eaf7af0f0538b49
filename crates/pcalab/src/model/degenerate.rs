//! The normal distributions at the two ends of probabilistic PCA: with no components, and with no noise.

use super::Model;
use crate::Tolerance;

impl Model {
    /// A model whose density is that of k = 0. It has the mean of all min(n, d) variances in every
    /// direction, so its axes mean nothing.
    pub fn isotropic(mut self) -> Self {
        let directions = self.n_samples().min(self.n_features());
        self.variances.noise = self.variances.total / directions as f64;
        self.variances.explained.fill(self.variances.noise);
        self.variances.ratios.fill((directions as f64).recip());
        self.variances.rank = if self.variances.noise > 0.0 { self.n_components() } else { 0 };
        self
    }

    /// The same model, in which each direction with no variance has that of rounding. Its covariance
    /// then has an inverse, and a row off the span of the data has a finite, very low density.
    ///
    /// It is `None` if nothing varies, or if the density comes from EM.
    pub fn with_rounding_noise(mut self) -> Option<Self> {
        if self.variances.rank == 0 || self.fills_by_ppca() {
            return None;
        }
        // The entries were rounded to the data's precision, and their covariance to `f64`.
        let share = Tolerance::rounding(self.run.precision).powi(2).max(f64::EPSILON);
        let floor = share * self.variances.total;
        self.variances.explained[self.variances.rank..].fill(floor);
        self.variances.noise = self.variances.noise.max(floor);
        self.variances.rank = self.n_components();
        Some(self)
    }
}
