//! ln(1 + x) with no branch and no table, so that a loop over it runs in vectors.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The terms of the series. With z ≤ 0.0295, the first that is left out is under 10⁻¹⁸.
const TERMS: usize = 10;

/// ln(1 + `x`) for a finite `x` above −1, to within a few ε. NaN gives NaN.
///
/// With u = 1 + x = 2ᵏ·m for m from √½ to √2, and s = (m − 1)/(m + 1), the logarithm of u is
/// k·ln 2 + 2s·(1 + z/3 + z²/5 + …) in z = s². What the sum u rounded away is put back to first order.
#[inline(always)]
pub(super) fn ln_1p(x: f64) -> f64 {
    let u = 1.0 + x;
    let k = (u.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64) >> FRACTION_BITS;
    let m = f64::from_bits(u.to_bits().wrapping_sub((k << FRACTION_BITS) as u64));
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    let mut tail = 0.0;
    for term in (1..=TERMS).rev() {
        tail = z * (tail + 1.0 / (2 * term + 1) as f64);
    }
    let rounded_away = (x - (u - 1.0)) / u;
    f64::from(k as i32) * LN_2 + (2.0 * s + (2.0 * s * tail + rounded_away))
}

#[cfg(test)]
mod tests {
    use super::ln_1p;

    #[test]
    fn it_agrees_with_the_standard_library_over_the_whole_range() {
        let sizes = (-30_000..30_000).map(|step| 1.0238f64.powi(step));
        let negative =
            sizes.clone().filter(|&size| size < 1.0).flat_map(|size| [-size, size - 1.0]);
        for x in sizes.chain(negative).chain([0.0, f64::MAX]).filter(|&x| x > -1.0) {
            assert!((ln_1p(x) - x.ln_1p()).abs() <= 4.0 * f64::EPSILON * x.ln_1p().abs(), "{x:e}");
        }
        assert!(ln_1p(f64::NAN).is_nan());
    }
}
