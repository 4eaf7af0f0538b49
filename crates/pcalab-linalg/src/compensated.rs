//! A matrix product in twice the precision of `f64`, built from error-free transformations: the
//! rounding error of a sum or a product is itself a floating-point number, and can be kept.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::simd::vectorized;

/// Rows handled together, as the lanes of a few vectors.
const LANES: usize = 32;

/// The rounded sum, and exactly what the rounding lost.
#[inline(always)]
pub fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// (`high` + `low`)·`b`, where `low` is of the order of the rounding error in `high`. Each entry
/// errs by ε times itself plus ε² times the terms that cancelled in it.
pub fn product(high: MatRef<'_, f64>, low: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut product = crate::dense::product(low, b);
    let groups = product.as_mut().par_row_chunks_mut(LANES).zip(high.par_row_chunks(LANES));
    groups.for_each(|(product, rows)| {
        let lanes = |p| std::array::from_fn(|i| if i < rows.nrows() { rows[(i, p)] } else { 0.0 });
        let packed: Vec<[f64; LANES]> = (0..rows.ncols()).map(lanes).collect();
        for (product, factors) in product.col_iter_mut().zip(b.col_iter()) {
            let (sums, errors) = vectorized(
                #[inline(always)]
                || {
                    let (mut sums, mut errors) = ([0.0; LANES], [0.0; LANES]);
                    for (entries, &factor) in packed.iter().zip(factors.iter()) {
                        for lane in 0..LANES {
                            let term = entries[lane] * factor;
                            let (sum, lost) = two_sum(sums[lane], term);
                            sums[lane] = sum;
                            errors[lane] += lost + entries[lane].mul_add(factor, -term);
                        }
                    }
                    (sums, errors)
                },
            );
            for (lane, entry) in product.iter_mut().enumerate() {
                *entry = sums[lane] + (errors[lane] + *entry);
            }
        }
    });
    product
}

#[cfg(test)]
mod tests {
    use faer::mat;

    #[test]
    fn keeps_what_f64_cancels() {
        // (1 + δ)(1 − δ) − 1 = −δ², and the low part adds δ²/4.
        let delta = 2f64.powi(-40);
        let (high, low) = (mat![[1.0 + delta, 1.0]], mat![[0.0, -delta * delta / 4.0]]);
        let product =
            super::product(high.as_ref(), low.as_ref(), mat![[1.0 - delta], [-1.0]].as_ref());
        assert_eq!(product[(0, 0)], -0.75 * delta * delta);
    }
}
