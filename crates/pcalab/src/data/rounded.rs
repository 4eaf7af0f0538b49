//! AᵀA in 16-bit fixed point, and what is known of its error.

use pcalab_linalg::dense::{add_product, orthonormalize, product};
use pcalab_linalg::random::Random;
use pcalab_linalg::{RoundedProducts, Shifted};

use super::gram::update;
use super::survey::safe_squares;
use super::{Data, Pass};
use crate::cost::ROUNDING_PROBES;
use crate::{Mat, MatRef, Precision, Result};

/// AᵀA + Δ, for an error Δ that is known by its product with 16 standard normal probes Ω.
///
/// Δ does not depend on Ω. So for any x that does not either, ‖ΩᵀΔx‖² is ‖Δx‖² times a χ² variable
/// with 16 degrees of freedom. That is under 1 with a probability of 6·10⁻⁸, and otherwise ‖ΩᵀΔx‖
/// bounds ‖Δx‖. It is usually four times as large.
pub(crate) struct RoundedGram {
    /// AᵀA + Δ.
    pub matrix: Mat<f64>,
    /// Ω.
    pub probes: Mat<f64>,
    /// ΔΩ. It leaves out the rounding of A's entries to `f32`, in which the probes see them.
    pub errors: Mat<f64>,
    /// Orthonormal columns on which Δ has been made zero.
    pub exact_span: Mat<f64>,
    /// What the means that were still in the entries, when they were rounded, added to ‖A‖².
    pub uncentred: f64,
}

impl Data<'_> {
    /// AᵀA to about four digits. The rows must be held. `seed` draws the probes.
    pub(crate) fn rounded_gram(self, seed: u64) -> Result<RoundedGram> {
        let order = self.shape().1;
        self.count_products(order + 2 * ROUNDING_PROBES);
        let mut random = Random::new(seed);
        let probes =
            Mat::from_fn(order, ROUNDING_PROBES, |_, _| Precision::F32.round(random.sample()));
        let (RoundedProducts { matrix, errors }, uncentred) = match self.with_means(&probes)? {
            Some(found) => found,
            None => match self.pass()? {
                Pass::Held(rows) => (rows.rounded_gram(probes.as_ref()).0, 0.0),
                _ => return Err(self.refusal("it needs all the rows in memory")),
            },
        };
        Ok(RoundedGram { matrix, probes, errors, exact_span: Mat::zeros(order, 0), uncentred })
    }

    /// The products, and what was left [uncentred](RoundedGram::uncentred), if they can come from the
    /// pass that finds the means.
    ///
    /// That pass gives each column a rough scale of its own, which the probes undo. They could not
    /// undo it for standardised columns, whose true scales are not known until afterwards.
    fn with_means(self, probes: &Mat<f64>) -> Result<Option<(RoundedProducts, f64)>> {
        if self.preprocessing().standardize {
            return Ok(None);
        }
        let pass = |rows: Shifted<'_>| {
            let scale = &rows.transform().scale;
            let least = scale.iter().copied().fold(f64::INFINITY, f64::min);
            let probe = |j: usize, p: usize| probes[(j, p)] * (least / scale[j]);
            let scaled = Mat::from_fn(probes.nrows(), probes.ncols(), probe);
            let (products, sums) = rows.rounded_gram(scaled.as_ref());
            ((products, least), sums)
        };
        let Some(((mut products, least), correction)) = self.first_pass(pass)? else {
            return Ok(None);
        };
        let fits_f32 =
            |squares: &f64| *squares == 0.0 || safe_squares(Precision::F32).contains(squares);
        if !correction.squares.iter().all(fits_f32) {
            return Ok(None);
        }
        update(&mut products.matrix, |sum, i, j| correction.of_product(sum, i, j));
        let of_probes = least * self.unit()?;
        for (mut row, ratio) in products.errors.row_iter_mut().zip(&correction.ratios) {
            row *= ratio / of_probes;
        }
        let uncentred = (0..probes.nrows()).map(|j| -correction.of_product(0.0, j, j)).sum();
        Ok(Some((products, uncentred)))
    }
}

impl RoundedGram {
    /// Widens the exact span to hold these `vectors`, by one pass in `f64` over the `data`.
    pub fn make_exact(&mut self, vectors: MatRef<'_, f64>, data: Data<'_>) -> Result<()> {
        let (order, known) = self.exact_span.shape();
        let width = order.min(known + vectors.ncols());
        self.exact_span.resize_with(order, width, |i, j| vectors[(i, j - known)]);
        orthonormalize(self.exact_span.as_mut(), known);
        let more = self.exact_span.get(.., known..);

        // For the new columns V and R = −ΔV, adding HVᵀ + VHᵀ with H = R − V·VᵀR/2 turns Δ into PΔP,
        // where P = I − VVᵀ.
        let mut half = data.in_f64().gram_times(more)?;
        add_product(half.as_mut(), -1.0, self.matrix.as_ref(), more);
        let inside = product(more.transpose(), half.as_ref());
        add_product(half.as_mut(), -0.5, more, inside.as_ref());
        for (left, right) in [(half.as_ref(), more), (more, half.as_ref())] {
            add_product(self.matrix.as_mut(), 1.0, left, right.transpose());
            let along = product(right.transpose(), self.probes.as_ref());
            add_product(self.errors.as_mut(), 1.0, left, along.as_ref());
        }
        Ok(())
    }
}
