//! Arithmetic in twice the precision of `f64`. All of it is inlined, so that it takes on the vectors
//! and the fused multiplication of its caller.

use pcalab_linalg::compensated::two_sum;

/// A number as the unevaluated sum of two, the second within the rounding of the first.
pub type Double = (f64, f64);

#[inline(always)]
pub fn difference(entry: f64, mean: Double) -> Double {
    let (high, low) = two_sum(entry, -mean.0);
    two_sum(high, low - mean.1)
}

/// A `factor` of zero leaves a row out, whatever it holds.
#[inline(always)]
pub fn scaled((high, low): Double, factor: f64) -> Double {
    let rounded = high * factor;
    let lost = high.mul_add(factor, -rounded) + low * factor;
    if factor == 0.0 { (0.0, 0.0) } else { (rounded, lost) }
}

/// An entry of the centred matrix. Rounding the `root` of a weight changes only that row's weight,
/// and so no variance by more than ε.
#[inline(always)]
pub fn centred(entry: f64, mean: Double, root: f64, scale: f64) -> Double {
    scaled(scaled(difference(entry, mean), root), scale)
}

/// N doubles, with their two parts apart so that each part fills vectors.
#[derive(Clone, Copy)]
pub struct Doubles<const N: usize> {
    high: [f64; N],
    low: [f64; N],
}

impl<const N: usize> Doubles<N> {
    pub const ZERO: Self = Self { high: [0.0; N], low: [0.0; N] };

    #[inline(always)]
    pub fn get(&self, j: usize) -> Double {
        (self.high[j], self.low[j])
    }

    #[inline(always)]
    pub fn set(&mut self, j: usize, number: Double) {
        (self.high[j], self.low[j]) = number;
    }

    /// Adds `term` to number `j`, whose second part gathers what rounding takes from the first.
    #[inline(always)]
    pub fn add(&mut self, j: usize, term: Double) {
        let (rounded, lost) = two_sum(self.high[j], term.0);
        self.set(j, (rounded, self.low[j] + (lost + term.1)));
    }

    pub fn rounded(&self, j: usize) -> f64 {
        self.high[j] + self.low[j]
    }
}
