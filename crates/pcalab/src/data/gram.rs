//! AᵀA, and how far rounding has moved it.

use crate::{Mat, Precision, Tolerance};

/// The product AᵀA.
#[derive(Clone, Debug)]
pub struct Gram {
    /// Its entries.
    pub matrix: Mat<f64>,
    /// Σeⱼ, for the errors eⱼ on its diagonal.
    errors: f64,
    precision: Precision,
}

impl Gram {
    /// `squares` is the diagonal, as summed in `f64`.
    pub(super) fn new(matrix: Mat<f64>, squares: &[f64], precision: Precision) -> Self {
        let errors =
            squares.iter().enumerate().map(|(j, exact)| (matrix[(j, j)] - exact).abs()).sum();
        Self { matrix, errors, precision }
    }

    /// The error in any of its eigenvalues, as a share of the `largest`.
    ///
    /// In `f64` that is [`Tolerance::rounding`]. Errors in `f32` are made within short blocks and
    /// mostly cancel between them, so they are measured. Sums of squares round worse than sums of
    /// mixed signs, so entry (i, j) is taken to err by up to 2·√(eᵢeⱼ); then no eigenvalue moves by
    /// more than 2·Σeⱼ, even if all the errors line up.
    pub fn rounding(&self, largest: f64) -> f64 {
        let most = Tolerance::rounding(self.precision);
        match self.precision {
            Precision::F32 => (2.0 * self.errors / largest).min(most).max(self.precision.epsilon()),
            Precision::F64 => most,
        }
    }
}
