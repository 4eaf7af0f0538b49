//! The running sums from which a column's mean and length are found.

use pcalab_linalg::compensated::two_sum;
use pcalab_linalg::power_of_two_near;

use super::double::{Double, Doubles, difference, scaled};

/// A column of the data, before it is scaled.
pub struct Spread {
    pub mean: Double,
    /// The root of the weighted sum of squares about the mean.
    pub length: f64,
    /// Whether it must be centred entry by entry, since the rows that store one hold over half of the
    /// weight. In any other column, the mean is at most the standard deviation.
    pub is_full: bool,
}

/// Weighted sums over the rows of N columns, about their means so far.
#[derive(Clone, Copy)]
pub struct Tally<const N: usize> {
    mean: Doubles<N>,
    /// A power of two that brings the differences near 1, so that their squares stay in range.
    shrink: [f64; N],
    differences: Doubles<N>,
    squares: Doubles<N>,
    largest: [f64; N],
}

impl<const N: usize> Tally<N> {
    pub fn new() -> Self {
        let zero = Doubles::ZERO;
        Self { mean: zero, shrink: [1.0; N], differences: zero, squares: zero, largest: [0.0; N] }
    }

    /// Takes `entry` for the mean of column `j`.
    pub fn start_at(&mut self, j: usize, entry: f64) {
        self.mean.set(j, (entry, 0.0));
    }

    /// Empties the sums, and keeps what they have shown of each column's mean and size.
    pub fn restart(&mut self) {
        let shrink = self.largest.map(|largest| power_of_two_near(largest).recip());
        *self = Self { mean: self.mean, shrink, ..Self::new() };
    }

    /// Adds a `row`, given its `weight` and the `root` of that.
    #[inline(always)]
    pub fn add(&mut self, row: [f64; N], weight: f64, root: f64) {
        if weight == 0.0 {
            return;
        }
        for (j, &entry) in row.iter().enumerate() {
            let centred = difference(entry, self.mean.get(j));
            self.differences.add(j, scaled(centred, weight));
            let size = (centred.0 * root).abs();
            self.largest[j] = self.largest[j].max(size);
            self.squares.add(j, ((size * self.shrink[j]).powi(2), 0.0));
        }
    }

    /// Adds the rows of an `other` tally about the same means.
    pub fn merge(&mut self, other: &Self) {
        for j in 0..N {
            self.differences.add(j, other.differences.get(j));
            self.squares.add(j, other.squares.get(j));
            self.largest[j] = self.largest[j].max(other.largest[j]);
        }
    }

    pub fn move_means(&mut self, total_weight: f64) {
        for j in 0..N {
            let (high, low) = self.mean.get(j);
            self.mean.set(j, two_sum(high, low + self.differences.rounded(j) / total_weight));
        }
    }

    pub fn spread(&self, j: usize, is_full: bool) -> Spread {
        let length = self.squares.rounded(j).sqrt() / self.shrink[j];
        Spread { mean: self.mean.get(j), length, is_full }
    }
}
