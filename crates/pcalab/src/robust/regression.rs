//! Weighted regressions of many lines on one design, and the chance that each cell is sound.
//!
//! A *line* is a row of the data, regressed on the loadings, or a column, regressed on the scores.

use std::f64::consts::{PI, TAU};

use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::faer::{unzip, zip};

use crate::{Mat, MatRef, packed};

/// The prior chance that a cell is corrupt. It is not fitted: a fit that starts by taking corrupt
/// cells for noise would lower it, and then never find them.
const CORRUPT_SHARE: f64 = 0.15;
/// The scale of the Cauchy distribution of corruption, in standard deviations of a sound cell.
const CORRUPT_SIZE: f64 = 3.0;
/// The standard deviations beyond which no cell is sound.
const FURTHEST: f64 = 12.0;
/// Past this many coefficients, a full normal matrix for each line would take too long.
const MOST_FULL_ORDER: usize = 40;
/// Added to the diagonal of a normal matrix, as a share of it, so that rounding cannot make it singular.
const RIDGE: f64 = 1e-12;

/// Whether a few corrupt cells can mislead the fit of so many `coefficients` to so many `cells`.
pub(super) fn is_short(cells: usize, coefficients: usize) -> bool {
    // In longer lines the corrupt share varies too little to be far above that of the whole table.
    cells < (24 + 6 * coefficients).min(128)
}

/// Whether many can.
pub(super) fn is_modest(cells: usize, coefficients: usize) -> bool {
    is_short(cells / 3, coefficients)
}

/// The m × r matrix B that lines of m cells are regressed on, with a normal prior on the coefficients.
pub(super) struct Design<'a> {
    pub basis: MatRef<'a, f64>,
    /// One over the prior variance of each coefficient.
    pub precisions: Vec<f64>,
    /// For each row b of B, the [packed] matrix bbᵀ, or only its diagonal.
    products: Mat<f64>,
    is_full: bool,
}

/// For b lines.
pub(super) struct Regression {
    /// b × m, with NaN in the gaps.
    pub residuals: Mat<f64>,
    /// b × m: the posterior variance of each fitted value.
    pub variances: Mat<f64>,
    /// Those of the normal matrices.
    pub log_determinants: Vec<f64>,
}

impl<'a> Design<'a> {
    /// A typical line has so many `observed` cells. The columns of `basis` should be nearly orthogonal
    /// under the weights: then the normal matrix of a long line is nearly diagonal, and is taken to be.
    pub fn new(basis: MatRef<'a, f64>, precisions: Vec<f64>, observed: usize) -> Self {
        let (cells, order) = basis.shape();
        let is_full = is_short(observed, order) && order <= MOST_FULL_ORDER;
        let products = if is_full {
            let mut products = Mat::zeros(cells, packed::size(order));
            packed::add_outer(&mut products, 1.0, &basis.to_owned());
            products
        } else {
            Mat::from_fn(cells, order, |i, a| basis[(i, a)].powi(2))
        };
        Self { basis, precisions, products, is_full }
    }

    /// Improves the b × r `coefficients` of b × m `cells`, whose `weights` are 0 in the gaps.
    pub fn regress(
        &self,
        cells: Mat<f64>,
        weights: MatRef<'_, f64>,
        coefficients: &mut Mat<f64>,
    ) -> Regression {
        let mut residuals = cells;
        add_product(residuals.as_mut(), -1.0, coefficients.as_ref(), self.basis.transpose());
        let weighted = zip!(&residuals, weights)
            .map(|unzip!(residual, weight)| if *weight > 0.0 { residual * weight } else { 0.0 });
        let mut gradient = product(weighted.as_ref(), self.basis);
        for (a, &precision) in self.precisions.iter().enumerate() {
            zip!(gradient.col_mut(a), coefficients.col(a))
                .for_each(|unzip!(slope, coefficient)| *slope -= precision * *coefficient);
        }
        let mut normal = product(weights, self.products.as_ref());
        let (step, log_determinants) = if self.is_full {
            self.newton_step(&mut normal, &gradient)
        } else {
            self.diagonal_step(&mut normal, &gradient, weights)
        };
        add_product(residuals.as_mut(), -1.0, step.as_ref(), self.basis.transpose());
        *coefficients += step;
        let variances = product(normal.as_ref(), self.products.transpose());
        Regression { residuals, variances, log_determinants }
    }

    /// Solves the `normal` equations, and leaves the coefficients of the form bᵀN⁻¹b in their place.
    fn newton_step(&self, normal: &mut Mat<f64>, gradient: &Mat<f64>) -> (Mat<f64>, Vec<f64>) {
        let order = self.precisions.len();
        for (a, precision) in self.precisions.iter().enumerate() {
            for entry in normal.col_as_slice_mut(packed::at(a, a)) {
                *entry += precision + RIDGE * *entry;
            }
        }
        let least = self.precisions.iter().copied().fold(f64::INFINITY, f64::min);
        let log_determinants = packed::invert(normal, order, least);
        let step = packed::times(normal, gradient);
        for (a, b) in packed::pairs(order).filter(|(a, b)| a != b) {
            for entry in normal.col_as_slice_mut(packed::at(a, b)) {
                *entry *= 2.0;
            }
        }
        (step, log_determinants)
    }

    /// The same with only the `diagonal`. That gives a direction, along which the best length is taken.
    fn diagonal_step(
        &self,
        diagonal: &mut Mat<f64>,
        gradient: &Mat<f64>,
        weights: MatRef<'_, f64>,
    ) -> (Mat<f64>, Vec<f64>) {
        let mut log_determinants = vec![0.0; gradient.nrows()];
        for (a, precision) in self.precisions.iter().enumerate() {
            for (entry, sum) in diagonal.col_as_slice_mut(a).iter_mut().zip(&mut log_determinants) {
                *sum += (*entry + precision).ln();
                *entry = (*entry + precision).recip();
            }
        }
        let mut step = zip!(gradient, &*diagonal).map(|unzip!(slope, inverse)| slope * inverse);
        let mut moves = product(step.as_ref(), self.basis.transpose());
        zip!(&mut moves, weights)
            .for_each(|unzip!(change, weight)| *change = change.powi(2) * *weight);
        let ones = Mat::ones(moves.ncols(), 1);
        let curvatures = product(moves.as_ref(), ones.as_ref());
        for (line, mut direction) in step.row_iter_mut().enumerate() {
            let slope = gradient.row(line) * direction.as_ref().transpose();
            let curvature = curvatures[(line, 0)] + self.penalty(direction.as_ref().iter());
            direction *= if curvature > 0.0 { slope / curvature } else { 0.0 };
        }
        (step, log_determinants)
    }

    /// zᵀPz, for the prior's precision P.
    pub fn penalty<'b>(&self, coefficients: impl Iterator<Item = &'b f64>) -> f64 {
        coefficients.zip(&self.precisions).map(|(value, precision)| value * value * precision).sum()
    }
}

/// How a cell differs from what the other cells predict for it.
#[derive(Clone, Copy)]
pub(super) struct LeftOut {
    pub residual: f64,
    /// The variance of the prediction, without the noise.
    pub variance: f64,
}

impl LeftOut {
    /// Takes a cell of this `weight` out of a regression that left it with a `residual`, and its fitted
    /// value with a `variance`. Their product with the weight is its leverage h, and both grow by 1/(1 − h).
    #[inline(always)]
    pub fn new(residual: f64, variance: f64, weight: f64) -> Self {
        let variance = variance.max(0.0);
        let growth = (1.0 - weight * variance).max(1e-6).recip();
        Self { residual: residual * growth, variance: variance * growth }
    }

    /// The cell as a mixture: sound, with this variance of `noise`, or corrupt. Sound cells have a
    /// standard deviation of about `size`.
    #[inline(always)]
    pub fn verdict(self, noise: f64, size: f64) -> Verdict {
        let total = noise + self.variance;
        let deviation = total.sqrt();
        let deviations = self.residual / deviation;
        // Further out the density is as good as zero, and `exp` is slow where it underflows.
        let density = log_sound_density(deviations.abs().min(FURTHEST), 0.0).exp() / deviation;
        let sound = if deviations.abs() < FURTHEST { density } else { 0.0 };
        let density = sound + corrupt_density(self.residual, size.max(deviation));
        let soundness = sound / density;
        let noise_share = noise / total;
        Verdict {
            density,
            soundness,
            weight: soundness / (noise + (1.0 - soundness) * self.variance),
            squares: soundness * (self.residual * noise_share).powi(2),
            freedom: soundness * noise_share,
        }
    }
}

/// What a held-out residual says of its cell.
pub(super) struct Verdict {
    pub density: f64,
    /// The posterior chance that the cell is sound.
    pub soundness: f64,
    /// The weight that moves a regression to the posterior mean, as in expectation propagation.
    pub weight: f64,
    /// Summed over cells, `squares` over `freedom` estimates the variance of the noise.
    pub squares: f64,
    pub freedom: f64,
}

/// The log of the chance that a cell is sound and so many standard `deviations` out.
#[inline(always)]
pub(super) fn log_sound_density(deviations: f64, log_variance: f64) -> f64 {
    (1.0 - CORRUPT_SHARE).ln() - 0.5 * (TAU.ln() + log_variance + deviations * deviations)
}

/// The chance that a cell is corrupt and off by `residual`, where sound cells are of this `size`.
#[inline(always)]
pub(super) fn corrupt_density(residual: f64, size: f64) -> f64 {
    let scale = CORRUPT_SIZE * size;
    (CORRUPT_SHARE / PI * scale / (scale * scale + residual * residual)).max(f64::MIN_POSITIVE)
}
