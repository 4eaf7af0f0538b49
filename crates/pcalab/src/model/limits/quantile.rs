//! Quantiles, and the limit that a sample sets for its next value. Each takes a bounded number of
//! steps, whatever the degrees of freedom.

use statrs::function::beta::beta_reg;

/// Past this many degrees of freedom in its denominator, a quantile of F moves by a few parts in a
/// million, and the incomplete beta function starts to lose as much to rounding.
const MOST_FREEDOM: f64 = 1e7;
/// The skewness at which the cube root of Wilson and Hilferty stops being of use.
const MOST_SKEWNESS: f64 = 4.0;
/// Weights count as equal if the largest is within this factor of a typical one.
const NEARLY_EQUAL: f64 = 1.6;
/// A weight with this share of their sum is itself typical, however small the others are.
const DOMINANT: f64 = 0.45;

/// The point between `low` and `high` where `is_below` turns false, found by halving the logarithm
/// of their ratio so many `times`.
fn bisect(mut low: f64, mut high: f64, times: usize, is_below: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..times {
        let middle = (low * high).sqrt();
        if is_below(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    (low * high).sqrt()
}

/// The value that Fisher's F(`above`, `below`) exceeds at the chance `tail`.
fn fisher(above: f64, below: f64, tail: f64) -> f64 {
    let below = below.min(MOST_FREEDOM);
    let chance = |value: f64| beta_reg(below / 2.0, above / 2.0, below / (below + above * value));
    bisect(1e-30, 1e100, 50, |value| chance(value) > tail)
}

/// The same for Student's t, whose square is an F. `tail` is at most a half.
fn student(freedom: f64, tail: f64) -> f64 {
    fisher(1.0, freedom, 2.0 * tail).sqrt()
}

/// The T² that a new normal row exceeds at the chance `tail`, if the mean and the covariance of
/// `count` fixed directions come from so many `rows`.
pub(super) fn hotelling(count: f64, rows: f64, tail: f64) -> f64 {
    count * (rows - rows.recip()) / (rows - count) * fisher(count, rows - count, tail)
}

fn average(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The sum of this `power` of the values' differences from their mean.
fn central_sum(values: &[f64], power: i32) -> f64 {
    let mean = average(values);
    values.iter().map(|value| (value - mean).powi(power)).sum()
}

/// The first three moments of a sum of squares. A shifted and scaled χ² with the same moments stands
/// for it (Pearson, Biometrika 46, 1959).
pub(super) struct SquaresDistribution {
    pub mean: f64,
    deviation: f64,
    skewness: f64,
    /// How many values they were estimated from.
    pub count: f64,
    /// The degrees of freedom of the deviation.
    freedom: f64,
}

impl SquaresDistribution {
    /// Those of Σ wⱼ·zⱼ², for these `weights` and standard normal z.
    pub fn of_weighted_squares(weights: &[f64]) -> Self {
        let sum = |power: i32| weights.iter().map(|weight| weight.powi(power)).sum::<f64>();
        let deviation = (2.0 * sum(2)).sqrt();
        Self {
            mean: sum(1),
            deviation,
            skewness: 8.0 * sum(3) / deviation.powi(3),
            count: f64::INFINITY,
            freedom: f64::INFINITY,
        }
    }

    /// Estimated from some `squares`. If they are Σ wⱼ·zⱼ², the `largest_weight` bounds their skewness,
    /// so outliers cannot pass for a long tail. It is infinite if they may be anything.
    pub fn of_sample(squares: &[f64], largest_weight: f64) -> Self {
        // Fewer than three values have no skewness, and are counted as three.
        let count = squares.len().max(3) as f64;
        let mean = average(squares);
        let ratios: Vec<f64> = squares.iter().map(|square| square / mean).collect();
        let variation = (central_sum(&ratios, 2) / (count - 1.0)).sqrt();
        let most_skewness = 4.0 * largest_weight / (mean * variation);
        // No sum of normal squares has a skewness under twice its coefficient of variation.
        if most_skewness < NEARLY_EQUAL * 2.0 * variation && largest_weight < DOMINANT * mean {
            // Several weights are alike, so it is a χ². The spread of its cube root is less swayed by outliers.
            let roots: Vec<f64> = ratios.iter().map(|ratio| ratio.cbrt()).collect();
            let variation = 3.0 * (central_sum(&roots, 2) / (count - 1.0)).sqrt();
            let skewness = (2.0 * variation).min(MOST_SKEWNESS);
            return Self {
                mean,
                deviation: mean * variation,
                skewness,
                count,
                freedom: count - 1.0,
            };
        }
        // A short sample seldom holds the long tail, so its skewness is raised by 6/n.
        let found = central_sum(&ratios, 3) / variation.powi(3) * (count + 6.0)
            / ((count - 1.0) * (count - 2.0));
        let skewness = found.min(most_skewness).max(2.0 * variation).min(MOST_SKEWNESS);
        // The variance of a skewed sample is less certain than a normal one's.
        let freedom = ((count - 1.0) / (1.0 + skewness * skewness / 2.0)).max(1.0);
        Self { mean, deviation: mean * variation, skewness, count, freedom }
    }

    /// The limit that a new value exceeds at the chance `tail`.
    pub fn limit(&self, tail: f64) -> f64 {
        if self.deviation == 0.0 || self.deviation.is_nan() {
            return self.mean;
        }
        // Student's t allows for the error in the moments.
        let normal = student(self.freedom, tail) * (1.0 + self.count.recip()).sqrt();
        let skewness = self.skewness;
        // The cube root of a χ² is nearly normal (Wilson and Hilferty).
        let root = 1.0 + skewness * normal / 6.0 - skewness * skewness / 36.0;
        self.mean + self.deviation * 2.0 / skewness * (root.powi(3) - 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// F(2, ν) has the closed form ν/2·(tail^(−2/ν) − 1), and t on one degree of freedom is a cotangent.
    #[test]
    fn quantiles_match_closed_forms_for_any_freedom() {
        for tail in [0.4, 1e-2, 1e-6, 1e-12] {
            for below in [1.0, 2.0, 30.0, 1e4, 1e7, 1.6e7, 1e12, 1e19] {
                let exact = below / 2.0 * f64::exp_m1(-2.0 / below * f64::ln(tail));
                // At the cap on ν, the relative error is ln(1/tail)/ν.
                assert!((fisher(2.0, below, tail) / exact - 1.0).abs() < 3e-6, "{below}, {tail}");
            }
            assert!(
                (student(1.0, tail) * f64::tan(std::f64::consts::PI * tail) - 1.0).abs() < 1e-9
            );
        }
    }

    #[test]
    fn quantiles_hold_when_both_freedoms_are_large() {
        for freedom in [1e3, 1e5] {
            // Its logarithm is nearly normal, with the variance 4/ν.
            let normal = fisher(freedom, freedom, 0.01).ln() * freedom.sqrt() / 2.0;
            assert!((normal - 2.326_348).abs() < 2.0 / freedom + 1e-6, "{normal}");
        }
    }
}
