//! What kernel matrices are made of: distances between points, and exponentials. A point is a column.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::simd::vectorized;

/// Points handled together, as the lanes of a few vectors.
const LANES: usize = 32;

/// Σₚ `term`(aₚᵢ − bₚⱼ) for each column i of `a` and j of `b`.
pub fn sum_of_differences(
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
    term: impl Fn(f64) -> f64,
) -> Mat<f64> {
    let mut sums = Mat::zeros(a.ncols(), b.ncols());
    for first in (0..a.ncols()).step_by(LANES) {
        let count = LANES.min(a.ncols() - first);
        let lanes = |p| std::array::from_fn(|i| if i < count { a[(p, first + i)] } else { 0.0 });
        let packed: Vec<[f64; LANES]> = (0..a.nrows()).map(lanes).collect();
        vectorized(
            #[inline(always)]
            || {
                for (j, point) in b.col_iter().enumerate() {
                    let mut sum = [0.0; LANES];
                    for (entries, &entry) in packed.iter().zip(point.iter()) {
                        for lane in 0..LANES {
                            sum[lane] += term(entries[lane] - entry);
                        }
                    }
                    sums.col_as_slice_mut(j)[first..first + count].copy_from_slice(&sum[..count]);
                }
            },
        );
    }
    sums
}

/// For each of `points`, the `count` nearest of `anchors` and their distances, nearest first. Ties go to
/// the earlier anchor.
pub fn nearest(
    anchors: MatRef<'_, f64>,
    points: MatRef<'_, f64>,
    count: usize,
) -> Vec<Vec<(usize, f64)>> {
    let block = |points: MatRef<'_, f64>| {
        crate::interrupt::checkpoint();
        let squares = sum_of_differences(anchors, points, |x| x * x);
        (0..squares.ncols()).map(move |j| {
            // The bits of a sum of squares are in its order.
            let mut near: Vec<(u64, usize)> =
                squares.col_as_slice(j).iter().map(|square| square.to_bits()).zip(0..).collect();
            if count < near.len() {
                near.select_nth_unstable(count);
                near.truncate(count);
            }
            near.sort_unstable();
            near.iter().map(|&(bits, anchor)| (anchor, f64::from_bits(bits).sqrt())).collect()
        })
    };
    points.par_col_chunks(64).flat_map_iter(block).collect()
}

/// Replaces each entry x with exp(`factor`·x + `by_row`ᵢ + `by_column`ⱼ), for exponents that are not
/// positive but for rounding.
pub fn decay(matrix: &mut Mat<f64>, factor: f64, by_row: &[f64], by_column: &[f64]) {
    assert_eq!(matrix.shape(), (by_row.len(), by_column.len()));
    vectorized(
        #[inline(always)]
        || {
            for (j, &across) in by_column.iter().enumerate() {
                for (entry, &down) in matrix.col_as_slice_mut(j).iter_mut().zip(by_row) {
                    *entry = exp_of_negative(factor.mul_add(*entry, down + across));
                }
            }
        },
    );
}

/// exp(min(x, 0)) with no branch or call, so that a loop over it uses vectors. Results under 10⁻⁸⁶
/// are zero, which keeps slow subnormal numbers out of later products.
#[inline(always)]
fn exp_of_negative(x: f64) -> f64 {
    /// Adding this rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    /// What `LN_2` lacks of ln 2.
    const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
    const TERMS: usize = 13;
    const INVERSE_FACTORIALS: [f64; TERMS + 1] = {
        let (mut table, mut n) = ([1.0; TERMS + 1], 2);
        while n <= TERMS {
            table[n] = table[n - 1] / n as f64;
            n += 1;
        }
        table
    };
    // x = n·ln 2 + r with |r| ≤ (ln 2)/2, where Taylor's series is good to 4e-18.
    let x = if x > 0.0 { 0.0 } else { x };
    let rounded = x.mul_add(std::f64::consts::LOG2_E, ROUNDER);
    let n = rounded - ROUNDER;
    let r = n.mul_add(-LN_2_REST, n.mul_add(-std::f64::consts::LN_2, x));
    let mut series = INVERSE_FACTORIALS[TERMS];
    for term in (0..TERMS).rev() {
        series = series.mul_add(r, INVERSE_FACTORIALS[term]);
    }
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    if x > -200.0 { series * power } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::exp_of_negative;

    #[test]
    fn the_exponential_is_within_two_units_of_the_standard_one() {
        for x in (0..20_000).map(|step| -0.009_973 * f64::from(step)) {
            assert!((exp_of_negative(x) / x.exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
        }
        assert_eq!([1e-9, -1e300, f64::NEG_INFINITY].map(exp_of_negative), [1.0, 0.0, 0.0]);
    }
}
