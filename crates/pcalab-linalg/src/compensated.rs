//! The rounding error of a sum is itself a floating-point number, and can be kept.

/// The rounded sum, and exactly what the rounding lost.
#[inline(always)]
pub fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}
