//! The rounding error of a sum is itself a floating-point number, and can be kept.

/// The rounded sum, and exactly what the rounding lost.
#[inline(always)]
pub fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// A number in twice the precision, as the unevaluated sum of two. All of its arithmetic is inlined,
/// so that it takes on the vectors and the fused multiplication of its caller.
#[derive(Clone, Copy, Debug, Default)]
pub struct Double {
    /// The rounded value.
    pub high: f64,
    /// What the rounding has lost.
    pub low: f64,
}

impl Double {
    /// Exactly `a` + `b`.
    #[inline(always)]
    pub fn sum(a: f64, b: f64) -> Self {
        let (high, low) = two_sum(a, b);
        Self { high, low }
    }

    /// This plus `a`·`b`.
    #[inline(always)]
    pub fn plus_product(self, a: f64, b: f64) -> Self {
        let product = a * b;
        let (high, lost) = two_sum(self.high, product);
        Self { high, low: self.low + (lost + a.mul_add(b, -product)) }
    }

    /// This plus `factor` times the `other`.
    #[inline(always)]
    pub fn plus_multiple(self, factor: f64, other: Self) -> Self {
        let sum = self.plus_product(factor, other.high);
        Self { low: sum.low + factor * other.low, ..sum }
    }

    /// This plus `a`·`b`, for factors that are [normalized](Self::normalized).
    #[inline(always)]
    pub fn plus_double_product(self, a: Self, b: Self) -> Self {
        let sum = self.plus_multiple(a.high, b);
        Self { low: sum.low + a.low * b.high, ..sum }
    }

    /// The same number, with all that it can hold in its rounded value.
    #[inline(always)]
    pub fn normalized(self) -> Self {
        Self::sum(self.high, self.low)
    }
}
