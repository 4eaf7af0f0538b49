//! AᵀA, and how far rounding has moved it.

use crate::{Mat, Precision, Tolerance};

/// The product AᵀA.
#[derive(Clone, Debug)]
pub struct Gram {
    /// Its entries.
    pub matrix: Mat<f64>,
    /// The error in any of its eigenvalues, as a share of the largest.
    ///
    /// That is [`Tolerance::rounding`], unless products in `f32` came out exact, as those of counts and
    /// pixels do. The diagonal shows it, being summed in `f64` too: if no sum of squares was rounded
    /// then, by Cauchy and Schwarz, no sum of products had more digits than it could hold.
    pub rounding: f64,
    /// The largest relative error on its diagonal. The other entries are summed in the same way, so
    /// this estimates the error that `rounding` bounds.
    pub(crate) seen: f64,
}

impl Gram {
    /// From its lower triangle, as summed in `f64`.
    pub(super) fn of_lower(mut matrix: Mat<f64>) -> Self {
        for j in 0..matrix.ncols() {
            for i in 0..j {
                matrix[(i, j)] = matrix[(j, i)];
            }
        }
        // There is no more exact diagonal to hold it to.
        let rounding = Tolerance::rounding(Precision::F64);
        Self { matrix, rounding, seen: Precision::F64.epsilon() }
    }

    /// `squares` is the diagonal, as summed in `f64`.
    pub(super) fn new(matrix: Mat<f64>, squares: &[f64], precision: Precision) -> Self {
        let error =
            |j: usize| (matrix[(j, j)] - squares[j]).abs() / squares[j].max(f64::MIN_POSITIVE);
        let seen = (0..squares.len()).map(error).fold(0.0, f64::max);
        let rounding = match precision {
            Precision::F32 if seen == 0.0 => precision.epsilon(),
            _ => Tolerance::rounding(precision),
        };
        Self { matrix, rounding, seen: seen.min(rounding) }
    }
}
