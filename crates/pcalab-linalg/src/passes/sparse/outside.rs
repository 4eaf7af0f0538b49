//! ‖A − A·V·Vᵀ‖², without visiting the cells that are not stored.
//!
//! A row x has the scores y = Vᵀx, and ‖x − V·y‖² = ‖x‖² − ‖y‖² + yᵀ(VᵀV − I)·y. Nearly all of the
//! first two terms may cancel, so they are formed in twice the precision, and so is VᵀV − I. That
//! leaves an error of order ε²·‖x‖², as subtracting V·y from each cell does.

use std::ops::Range;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::bands::CACHED_ENTRIES;
use super::{SparsePasses, shares};
use crate::compensated::Double;
use crate::dense::product;
use crate::simd::vectorized_for;

/// `sums += factor`·`terms`.
#[inline(always)]
fn add_products(sums: &mut [Double], factor: f64, terms: &[f64]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum = sum.plus_product(factor, term);
    }
}

impl SparsePasses<'_> {
    /// ‖A − A·V·Vᵀ‖² for the orthonormal columns V of `axes`.
    pub fn squares_outside(&self, axes: MatRef<'_, f64>) -> f64 {
        let (columns, count) = axes.shape();
        // Column j holds row j of [V b], so one product gives a row's scores and its part along b.
        let factors = Mat::from_fn(count + 1, columns, |c, j| {
            if c < count { axes[(j, c)] } else { self.column(j).base }
        });
        let overlaps: Vec<Vec<Double>> =
            (0..=count).into_par_iter().map(|c| self.overlaps(&factors, c)).collect();
        let excess = Mat::from_fn(count, count, |a, c| {
            let overlap = overlaps[a.max(c)][a.min(c)];
            (overlap.high - f64::from(a == c)) + overlap.low
        });
        let sum_over = |rows| self.outside_in(rows, &factors, &overlaps[count], &excess);
        let shares = shares(self.matrix, self.threads(count));
        let parts: Vec<f64> = shares.into_par_iter().map(sum_over).collect();
        parts.iter().sum::<f64>().max(0.0)
    }

    /// The products of row `last` of `factors` with the rows up to it.
    fn overlaps(&self, factors: &Mat<f64>, last: usize) -> Vec<Double> {
        let mut sums = vec![Double::default(); last + 1];
        vectorized_for(
            self.arch,
            #[inline(always)]
            || {
                for j in 0..factors.ncols() {
                    add_products(&mut sums, factors[(last, j)], factors.col_as_slice(j));
                }
            },
        );
        sums
    }

    /// The terms of some `rows`, given bᵀ[V b] in `of_base` and the `excess` VᵀV − I.
    fn outside_in(
        &self,
        rows: Range<usize>,
        factors: &Mat<f64>,
        of_base: &[Double],
        excess: &Mat<f64>,
    ) -> f64 {
        let count = excess.ncols();
        let mut sums = vec![Double::default(); count + 1];
        let mut total = 0.0;
        for band in self.bands(rows, CACHED_ENTRIES, |j| j) {
            let by_row = band.by_row(0);
            let mut scores = Mat::zeros(count, band.rows.len());
            total += vectorized_for(
                self.arch,
                #[inline(always)]
                || {
                    let mut differences = 0.0;
                    for (place, i) in band.rows.clone().enumerate() {
                        // The row is x = t + a·b, so ‖x‖² = ‖t‖² + a·(tᵀb) + a·(xᵀb).
                        let a = self.row(i).base;
                        let mut squares = Double::default();
                        sums.fill(Double::default());
                        for (j, entry) in by_row.line(place) {
                            squares = squares.plus_product(entry, entry);
                            add_products(&mut sums, entry, factors.col_as_slice(j));
                        }
                        squares = squares.plus_multiple(a, sums[count]);
                        for (sum, &base) in sums.iter_mut().zip(of_base) {
                            *sum = sum.plus_multiple(a, base).normalized();
                        }
                        squares = squares.plus_multiple(a, sums[count]);
                        for (score, y) in scores.col_as_slice_mut(place).iter_mut().zip(&sums) {
                            *score = y.high;
                            squares =
                                squares.plus_multiple(-y.high, Double { low: 2.0 * y.low, ..*y });
                        }
                        differences += squares.high + squares.low;
                    }
                    differences
                },
            );
            let images = product(excess.as_ref(), scores.as_ref());
            let pairs = scores.col_iter().zip(images.col_iter());
            total += pairs.map(|(score, image)| score.transpose() * image).sum::<f64>();
        }
        total
    }
}
