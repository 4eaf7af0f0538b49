//! What a prediction needs to know of the spectrum.

/// The components past k that are looked at: 1, 2, 4, … further on.
const POINTS: usize = 12;
/// A variance under this share of the largest cannot be told from rounding.
const LEAST_RATIO: f64 = 1e-32;
/// It stands in for a largest variance of zero, so that there is something to divide by.
const LEAST_VARIANCE: f64 = 1e-200;
/// The unwanted variances are taken to reach down to at least this share of the largest of them.
/// Chebyshev's rate on an interval of no width would be infinite.
const NARROWEST_INTERVAL: f64 = 0.9;
/// The exponent of a spectrum that is nearly level.
const FLAT: f64 = 0.03;

/// The variances around the k-th, each as a multiple of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decay {
    /// λ₁/λₖ. Squaring costs the last variance this factor in accuracy.
    pub range: f64,
    /// The variances 1, 2, 4, … places past the k-th.
    beyond: [f64; POINTS],
    /// The smallest of all.
    last: f64,
}

/// A point of a spectrum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RankedVariance {
    /// Its place in descending order, from 1. It need not be whole.
    pub rank: f64,
    pub variance: f64,
}

impl Decay {
    /// The exponent that is assumed until more is known.
    pub const USUAL: f64 = 1.0;
    /// The exponent of a spectrum that falls steeply.
    pub(crate) const STEEP: f64 = 4.0;
    /// The widest [`range`](Self::range) that can be told from a last variance of zero.
    pub(crate) const WIDEST_RANGE: f64 = 1e32;

    /// Variances that fall as j^−`exponent`, of which `count` are wanted.
    pub fn power(exponent: f64, count: usize) -> Self {
        Self::of(count, usize::MAX, |rank| rank.powf(-exponent))
    }

    /// For `count` of `order` variances, given the one at any rank from 1 on.
    pub fn of(count: usize, order: usize, variance: impl Fn(f64) -> f64) -> Self {
        let largest = variance(1.0).max(LEAST_VARIANCE);
        let relative = |rank: f64| (variance(rank.min(order as f64)) / largest).max(LEAST_RATIO);
        let last_wanted = relative(count as f64);
        let beyond = std::array::from_fn(|index| {
            (relative(count as f64 + f64::from(1 << index)) / last_wanted).min(1.0)
        });
        let last = relative(f64::INFINITY) / last_wanted;
        Self { range: last_wanted.recip().max(1.0), beyond, last }
    }

    /// For `count` of `order` variances, given some `points` in order. Power laws join them.
    pub(crate) fn through(count: usize, order: usize, points: &[RankedVariance]) -> Self {
        Self::of(count, order, |rank| {
            let next = points.partition_point(|point| point.rank <= rank);
            let left = points[next.saturating_sub(1)];
            let right = points[next.min(points.len() - 1)];
            if left.rank < right.rank && left.variance > 0.0 {
                let fall = right.variance.max(LEAST_RATIO * left.variance) / left.variance;
                let part_of_the_way = (rank / left.rank).log(right.rank / left.rank);
                left.variance * fall.powf(part_of_the_way)
            } else {
                left.variance
            }
        })
    }

    /// λ at `offset` components past the k-th, over λₖ.
    pub fn past(&self, offset: f64) -> f64 {
        let place = offset.log2().clamp(0.0, (POINTS - 1) as f64);
        let index = (place as usize).min(POINTS - 2);
        let fall = self.beyond[index + 1] / self.beyond[index];
        self.beyond[index] * fall.powf(place - index as f64)
    }

    /// About the sum of all the variances over λₖ, where `count` of `order` are wanted.
    pub(crate) fn total(&self, count: usize, order: usize) -> f64 {
        // Those between the first and the k-th are taken at half the geometric mean of the two.
        let wanted = self.range + count as f64 * self.range.sqrt() / 2.0;
        let offsets =
            (0..POINTS).map(|index| 1 << index).take_while(|offset| count + offset <= order);
        wanted + offsets.map(|offset| offset as f64 * self.past(offset as f64)).sum::<f64>()
    }

    /// The logarithm of the factor by which each degree of a Chebyshev polynomial magnifies the k-th
    /// component, relative to all those from `offset` places further on.
    pub(crate) fn chebyshev_rate(&self, offset: f64) -> f64 {
        let top = self.past(offset);
        let bottom = self.last.min(NARROWEST_INTERVAL * top);
        (1.0 + 2.0 * (1.0 - top) / (top - bottom)).acosh()
    }

    /// Keeps the first `count` variances, and follows them with noise that is nearly level with the last.
    pub fn flattened(self, count: usize) -> Self {
        Self::power(FLAT, count).spanning(self.range)
    }

    /// Keeps the first `count` variances, and follows them with a steep fall.
    pub fn steepened(self, count: usize) -> Self {
        Self::power(Self::STEEP, count).spanning(self.range)
    }

    /// Keeps the variances from the k-th on, and gives those before it this [`range`](Self::range).
    pub fn spanning(self, range: f64) -> Self {
        Self { range, ..self }
    }
}
