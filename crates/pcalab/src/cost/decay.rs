//! What a prediction needs to know of the spectrum.

/// The components past k that are looked at: 1, 2, 4, … further on.
const POINTS: usize = 12;

/// The variances around the k-th, each as a multiple of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decay {
    /// λ₁/λₖ. Squaring costs the last variance this factor in accuracy.
    pub range: f64,
    beyond: [f64; POINTS],
    /// The smallest of all.
    last: f64,
}

impl Decay {
    /// The exponent that is assumed until more is known.
    pub const USUAL: f64 = 1.0;

    /// Variances that fall as j^−`exponent`, of which `count` are wanted.
    pub fn power(exponent: f64, count: usize) -> Self {
        Self::of(count, usize::MAX, |rank| rank.powf(-exponent))
    }

    /// For `count` of `order` variances, given the one at any rank from 1 on.
    pub fn of(count: usize, order: usize, variance: impl Fn(f64) -> f64) -> Self {
        // Nothing smaller can be told from rounding.
        let (largest, count) = (variance(1.0).max(1e-200), count as f64);
        let at = |rank: f64| (variance(rank.min(order as f64)) / largest).max(1e-32);
        let own = at(count);
        let beyond =
            std::array::from_fn(|index| (at(count + f64::from(1 << index)) / own).min(1.0));
        Self { range: own.recip().max(1.0), beyond, last: at(f64::INFINITY) / own }
    }

    /// From (rank, variance) `points` in order, joined by power laws.
    pub(crate) fn through(count: usize, order: usize, points: &[(f64, f64)]) -> Self {
        Self::of(count, order, |rank| {
            let next = points.partition_point(|point| point.0 <= rank);
            let (left, right) =
                (points[next.saturating_sub(1)], points[next.min(points.len() - 1)]);
            match left.0 < right.0 && left.1 > 0.0 {
                true => {
                    left.1
                        * (right.1.max(1e-32 * left.1) / left.1)
                            .powf((rank / left.0).log(right.0 / left.0))
                }
                false => left.1,
            }
        })
    }

    /// λ at `offset` components past the k-th, over λₖ.
    pub fn past(&self, offset: f64) -> f64 {
        let place = offset.log2().clamp(0.0, (POINTS - 1) as f64);
        let index = (place as usize).min(POINTS - 2);
        self.beyond[index]
            * (self.beyond[index + 1] / self.beyond[index]).powf(place - index as f64)
    }

    /// How fast Chebyshev's polynomials, at each degree, lift the k-th component over all those from
    /// `offset` further on, as a logarithm.
    pub(crate) fn chebyshev_rate(&self, offset: f64) -> f64 {
        let (top, bottom) = (self.past(offset), self.last.min(0.9 * self.past(offset)));
        (1.0 + 2.0 * (1.0 - top) / (top - bottom)).acosh()
    }

    /// The same first `count`, followed by noise that is nearly level with the last of them.
    pub fn flattened(self, count: usize) -> Self {
        Self::power(0.03, count).spanning(self.range)
    }

    /// The same first `count`, followed by a steep fall.
    pub fn steepened(self, count: usize) -> Self {
        Self::power(4.0, count).spanning(self.range)
    }

    /// The same, with this [`range`](Self::range).
    pub fn spanning(self, range: f64) -> Self {
        Self { range, ..self }
    }
}
