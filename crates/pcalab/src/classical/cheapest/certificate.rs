//! Bounds on how far the pairs of a [`RoundedGram`] are from those of AᵀA.
//!
//! The matrix errs by Δ, which is zero on the span where it was made exact. So only the part u of a
//! vector outside that span meets it, and the probes bound ‖Δu‖.

use pcalab_linalg::RoundedGram;
use pcalab_linalg::dense::{column_norms, product};
use pcalab_linalg::factor::{Eigen, spectral_norm};

use crate::classical::operators::without;
use crate::{Data, MatRef, Precision, Result, Tolerance};

/// What is known of the errors in some pairs, of which the first `count` are wanted.
pub struct Certificate {
    count: usize,
    values: Vec<f64>,
    /// Bounds on ‖AᵀAv − λv‖.
    pub residuals: Vec<f64>,
    /// A bound on vᵀAᵀAv for any unit vector v that is orthogonal to all the pairs.
    beyond: f64,
    /// The sum of the values that are not wanted, and a bound on its error.
    left_out: f64,
    left_out_error: f64,
}

impl Certificate {
    /// That of the leading pairs in `eigen`, for the `gram` matrix of `tall` data.
    pub fn new(
        gram: &RoundedGram,
        eigen: &Eigen,
        exact_span: MatRef<'_, f64>,
        count: usize,
        tall: Data<'_>,
    ) -> Result<Self> {
        let Eigen { values, vectors, .. } = eigen;
        let total = tall.total()?;
        let last = values[values.len() - 1].max(0.0);
        let outside = without(exact_span, vectors.clone());
        let probed = product(gram.errors.transpose(), outside.as_ref());

        // The probes do not see `f64` entries being rounded to `f32`. That moves A by ε·‖A‖/2 at most,
        // and each side of Δ by that times the largest singular value that it meets.
        let narrowing = |largest: f64| match tall.entry_precision() {
            Precision::F32 => 0.0,
            Precision::F64 => Precision::F32.epsilon() * (total * largest).sqrt(),
        };
        let unseen = narrowing(if exact_span.ncols() == 0 { values[0] } else { last });
        let squaring = Tolerance::rounding(Precision::F64) * values[0];
        let lengths = column_norms(outside.as_ref());
        let seen = column_norms(probed.as_ref());
        let residual = |j: usize| eigen.residuals[j] + seen[j] + unseen * lengths[j] + squaring;

        let beyond = if values.len() < vectors.nrows() {
            let errors = without(vectors.as_ref(), gram.errors.clone());
            last + spectral_norm(errors.as_ref())? + narrowing(last)
        } else {
            0.0
        };

        // The wanted values err by trace(UUᵀΔ) in all. Hutchinson's estimate of that has a standard
        // deviation of about an eleventh of the norm of its sketch, which is added as a margin.
        let sketch = product(outside.subcols(0, count), probed.subcols(0, count).transpose());
        let estimate =
            product(gram.probes.transpose(), sketch.as_ref()).diagonal().column_vector().sum()
                / RoundedGram::PROBES as f64;
        let unseen_in_all: f64 =
            (0..count).map(|j| narrowing(values[j].max(0.0)) * lengths[j].powi(2)).sum();
        let keeps_all = count >= tall.largest_rank();
        Ok(Self {
            count,
            values: values.clone(),
            residuals: (0..values.len()).map(residual).collect(),
            beyond,
            left_out: if keeps_all {
                f64::INFINITY
            } else {
                total - values[..count].iter().sum::<f64>()
            },
            left_out_error: estimate.abs() + sketch.norm_l2() + unseen_in_all,
        })
    }

    /// Whether the wanted pairs are the leading ones, and meet the `tolerance`, as does the variance
    /// that they leave out.
    pub fn holds(&self, tolerance: Tolerance) -> bool {
        let Self { count, values, residuals, .. } = self;
        let is_accurate = |j: usize| {
            residuals[j] <= (tolerance.relative * values[j]).min(tolerance.invisible(values, j))
        };
        let last = values[count - 1];
        let ceiling =
            last + (tolerance.relative * last).min(tolerance.invisible(values, count - 1));
        let stays_behind = |j: usize| values[j] + residuals[j] <= ceiling;
        (0..*count).all(is_accurate)
            && (*count..values.len()).all(stays_behind)
            && self.beyond <= ceiling
            && self.left_out_error <= tolerance.relative * self.left_out
    }

    /// The largest residual of a wanted pair, as a share of its value.
    pub fn worst_share(&self) -> f64 {
        let share = |j: usize| self.residuals[j] / self.values[j].max(f64::MIN_POSITIVE);
        (0..self.count).map(share).fold(0.0, f64::max)
    }
}
