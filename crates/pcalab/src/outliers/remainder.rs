//! The residuals of sparse rows that lie so near the span that Pythagoras cancels.
//!
//! Let z be a row of zeros once it is centred, V the axes and t a row's scores. Where the row stores
//! nothing its residual is z − Vt = M·w, for M = [z V] and w = (1, −t). So its square is wᵀ(MᵀM)w, with
//! the terms of the stored entries replaced by their own. In twice the precision, that errs by ε² times
//! the row's square, just as the dense residual does, and takes k operations for each stored entry.

use pcalab_linalg::compensated::Double;
use pcalab_linalg::vectorized;
use rayon::prelude::*;

use crate::{Mat, MatRef};

/// The rows of M that are held at a time.
const STRIP: usize = 512;
const LANES: usize = 16;

/// M, with the lower triangle of MᵀM by rows.
pub(super) struct Remainders<'a> {
    zeros: Vec<f64>,
    axes: MatRef<'a, f64>,
    products: Vec<Double>,
}

impl<'a> Remainders<'a> {
    /// `zeros` is z, in a unit that keeps its square from overflow and underflow.
    pub fn new(zeros: Vec<f64>, axes: MatRef<'a, f64>) -> Self {
        let mut remainders = Self { zeros, axes, products: Vec::new() };
        let threads = rayon::current_num_threads();
        let share = |thread: usize| {
            let mut sums = vec![Double::default(); remainders.pairs().count()];
            for first in (thread * STRIP..axes.nrows()).step_by(threads * STRIP) {
                remainders.add_strip(&mut sums, first);
            }
            sums
        };
        let shares: Vec<Vec<Double>> = (0..threads).into_par_iter().map(share).collect();
        let total = |pair: usize| {
            let add =
                |sum: Double, share: &Vec<Double>| sum.plus_multiple(1.0, share[pair]).normalized();
            shares.iter().fold(Double::default(), add)
        };
        remainders.products = (0..shares[0].len()).map(total).collect();
        remainders
    }

    /// The length of the residual of a row with these `scores`, which stores these centred `entries`.
    pub fn length(&self, scores: &[f64], entries: impl Iterator<Item = (usize, f64)>) -> f64 {
        let weight = |a: usize| if a == 0 { 1.0 } else { -scores[a - 1] };
        vectorized(
            #[inline(always)]
            || {
                let mut square = Double::default();
                for ((a, b), &product) in self.pairs().zip(&self.products) {
                    let times = if a == b { 1.0 } else { 2.0 };
                    let both = Double::default().plus_product(times * weight(a), weight(b));
                    square = square.plus_double_product(both, product).normalized();
                }
                for (j, entry) in entries {
                    let mut of_zero = Double::default();
                    for a in 0..=scores.len() {
                        of_zero = of_zero.plus_product(self.entry(j, a), weight(a)).normalized();
                    }
                    let change = Double::sum(entry, -self.zeros[j]);
                    let own = of_zero.plus_multiple(1.0, change).normalized();
                    let negated = Double { high: -of_zero.high, low: -of_zero.low };
                    square = square.plus_double_product(of_zero, negated).normalized();
                    square = square.plus_double_product(own, own).normalized();
                }
                if square.high < 0.0 { 0.0 } else { square.high.sqrt() }
            },
        )
    }

    #[inline(always)]
    fn entry(&self, row: usize, column: usize) -> f64 {
        if column == 0 { self.zeros[row] } else { self.axes[(row, column - 1)] }
    }

    /// The places in the lower triangle.
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        (0..=self.axes.ncols()).flat_map(|a| (0..=a).map(move |b| (a, b)))
    }

    /// Adds the products over a strip of M's rows, from `first` on, to their `sums`.
    fn add_strip(&self, sums: &mut [Double], first: usize) {
        let padded = |i: usize, a: usize| {
            if first + i < self.zeros.len() { self.entry(first + i, a) } else { 0.0 }
        };
        let strip = Mat::from_fn(STRIP, self.axes.ncols() + 1, padded);
        let lines = |a: usize| strip.col_as_slice(a).as_chunks::<LANES>().0;
        vectorized(
            #[inline(always)]
            || {
                for ((a, b), sum) in self.pairs().zip(sums) {
                    let mut high = [0.0; LANES];
                    let mut low = [0.0; LANES];
                    for (xs, ys) in lines(a).iter().zip(lines(b)) {
                        for lane in 0..LANES {
                            let part = Double { high: high[lane], low: low[lane] };
                            let part = part.plus_product(xs[lane], ys[lane]).normalized();
                            (high[lane], low[lane]) = (part.high, part.low);
                        }
                    }
                    for lane in 0..LANES {
                        let part = Double { high: high[lane], low: low[lane] };
                        *sum = sum.plus_multiple(1.0, part).normalized();
                    }
                }
            },
        );
    }
}
