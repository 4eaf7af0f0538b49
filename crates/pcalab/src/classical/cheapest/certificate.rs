//! Bounds on how far the pairs of a [`RoundedGram`] are from those of AᵀA.
//!
//! The matrix errs by Δ, which is zero on the span where it was made exact. So only the part u of a
//! vector outside that span meets it, and the probes bound ‖Δu‖.

use pcalab_linalg::dense::{column_norms, product};
use pcalab_linalg::factor::{Eigen, spectral_norm};

use crate::classical::operators::without;
use crate::data::RoundedGram;
use crate::{Data, Mat, Precision, Result, Tolerance};

/// A vector with this much of its length outside the exact span has not been refined.
const MOSTLY_OUTSIDE: f64 = 0.5;

/// What is known of the errors in some pairs, of which the first `count` are wanted.
pub struct Certificate {
    count: usize,
    values: Vec<f64>,
    /// Bounds on ‖AᵀAv − λv‖.
    pub residuals: Vec<f64>,
    /// A bound on vᵀAᵀAv for any unit vector v that is orthogonal to all the pairs.
    beyond: f64,
    /// The sum of the values that are not wanted, if there are any.
    left_out: Option<f64>,
    /// A bound on its error, which is the trace of UUᵀΔ for the parts U of the wanted vectors.
    left_out_error: f64,
}

impl Certificate {
    /// That of the leading pairs in `eigen`, for the `gram` matrix of `tall` data.
    pub fn new(gram: &RoundedGram, eigen: &Eigen, count: usize, tall: Data<'_>) -> Result<Self> {
        let Eigen { values, vectors, .. } = eigen;
        let total = tall.total()?;
        let last = values[values.len() - 1];
        let outside = without(gram.exact_span.as_ref(), vectors.clone());
        let lengths = column_norms(outside.as_ref());
        let probed = product(gram.errors.transpose(), outside.as_ref());
        let seen = column_norms(probed.as_ref());

        // The probes do not see `f64` entries being rounded to `f32`. That moves A by ε/2 of its
        // Frobenius norm at most, and each side of Δ by that times the root of the `value` that it meets.
        let narrowing = |value: f64| {
            let sizes = (total + gram.uncentred) * (value.max(0.0) + gram.uncentred);
            let is_narrowed = tall.entry_precision() == Precision::F64;
            if is_narrowed { Precision::F32.epsilon() * sizes.sqrt() } else { 0.0 }
        };
        let first_outside = lengths.iter().position(|&length| length > MOSTLY_OUTSIDE);
        let unseen = narrowing(first_outside.map_or(last, |j| values[j]));
        let squaring = Tolerance::rounding(Precision::F64) * values[0];
        let residual = |j: usize| eigen.residuals[j] + seen[j] + unseen * lengths[j] + squaring;

        let beyond = if values.len() < vectors.nrows() {
            let errors = without(vectors.as_ref(), gram.errors.clone());
            last + spectral_norm(errors.as_ref())? + narrowing(last)
        } else {
            0.0
        };

        let unseen_in_all = (0..count).map(|j| narrowing(values[j]) * lengths[j].powi(2));
        let sketch = product(outside.subcols(0, count), probed.subcols(0, count).transpose());
        let left_out_error = trace_bound(&gram.probes, &sketch) + unseen_in_all.sum::<f64>();
        let left_out = total - values[..count].iter().sum::<f64>();
        Ok(Self {
            count,
            values: values.clone(),
            residuals: (0..values.len()).map(residual).collect(),
            beyond,
            left_out: (count < tall.largest_rank()).then_some(left_out),
            left_out_error,
        })
    }

    /// The first pair that needs refining, or `None` if the wanted pairs are the leading ones and meet
    /// the `tolerance`, as does the variance that they leave out.
    pub fn first_in_doubt(&self, tolerance: Tolerance) -> Option<usize> {
        let Self { count, values, residuals, .. } = self;
        let allowed =
            |j: usize| (tolerance.relative * values[j]).min(tolerance.invisible(values, j));
        let ceiling = values[count - 1] + allowed(count - 1);
        let is_left_out_known = self
            .left_out
            .is_none_or(|left_out| self.left_out_error <= tolerance.relative * left_out);
        // The largest components bring the most to both of these errors.
        if !(is_left_out_known && self.beyond <= ceiling) {
            return Some(0);
        }
        let is_settled = |j: usize| {
            if j < *count {
                residuals[j] <= allowed(j)
            } else {
                values[j] + residuals[j] <= ceiling
            }
        };
        (0..values.len()).find(|&j| !is_settled(j))
    }

    /// The largest residual of a wanted pair, as a share of its value.
    pub fn worst_share(&self) -> f64 {
        let share = |j: usize| self.residuals[j] / self.values[j].max(f64::MIN_POSITIVE);
        (0..self.count).map(share).fold(0.0, f64::max)
    }
}

/// A bound on the trace of a matrix, from its product with the `probes`. That is Hutchinson's estimate,
/// with the norm of the `sketch` as a margin of about eleven standard deviations.
fn trace_bound(probes: &Mat<f64>, sketch: &Mat<f64>) -> f64 {
    let overlaps = product(probes.transpose(), sketch.as_ref());
    let estimate = overlaps.diagonal().column_vector().sum() / probes.ncols() as f64;
    estimate.abs() + sketch.norm_l2()
}
