//! The judge's own reckoning of the rows' weights.

use pcalab::Samples;
use pcalab_linalg::compensated::two_sum;

/// The weight of each row, over the largest so that no sum overflows.
#[derive(Clone, Debug)]
pub(super) struct RowWeights {
    /// Empty if the rows have no weights.
    relative: Vec<f64>,
    /// The square root of each.
    roots: Vec<f64>,
    /// V₁ = Σw.
    total: f64,
    /// What rounding took from that sum.
    lost: f64,
    /// V₂ = Σw².
    squares: f64,
    /// V₁² − V₂, summed over the pairs of rows so that nothing cancels.
    pairs: f64,
    /// A row with the largest weight.
    heaviest: usize,
}

impl RowWeights {
    /// The weights of `samples`, which must be valid and not all zero.
    pub fn of(samples: Samples<'_>) -> Self {
        let given = samples.weights.unwrap_or_default();
        let heaviest = (0..given.len()).max_by(|&a, &b| given[a].total_cmp(&given[b])).unwrap_or(0);
        let relative: Vec<f64> = given.iter().map(|weight| weight / given[heaviest]).collect();
        let roots = relative.iter().map(|weight| weight.sqrt()).collect();
        let mut weights =
            Self { relative, roots, total: 0.0, lost: 0.0, squares: 0.0, pairs: 0.0, heaviest };
        for row in 0..samples.rows.shape().0 {
            let weight = weights.get(row);
            weights.pairs += 2.0 * weight * weights.total;
            let (total, lost) = two_sum(weights.total, weight);
            weights.total = total;
            weights.lost += lost;
            weights.squares += weight * weight;
        }
        weights
    }

    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        self.relative.get(row).copied().unwrap_or(1.0)
    }

    #[inline]
    pub fn root(&self, row: usize) -> f64 {
        self.roots.get(row).copied().unwrap_or(1.0)
    }

    pub fn total(&self) -> f64 {
        self.total
    }

    /// The weight of all but these `rows`, as the unevaluated sum of two numbers.
    pub fn total_without(&self, rows: impl Iterator<Item = usize>) -> (f64, f64) {
        let (mut rest, mut correction) = (self.total, self.lost);
        for row in rows {
            let (rounded, lost) = two_sum(rest, -self.get(row));
            rest = rounded;
            correction += lost;
        }
        two_sum(rest, correction)
    }

    pub fn heaviest(&self) -> usize {
        self.heaviest
    }

    /// What a sum of squares is divided by: V₁ − ddof·V₂/V₁, which is n − ddof for equal weights.
    pub fn divisor(&self, ddof: usize) -> f64 {
        (self.pairs - (ddof as f64 - 1.0) * self.squares) / self.total
    }

    /// The number of equal rows that would average out errors as well, which is V₁²/V₂.
    pub fn effective_rows(&self) -> f64 {
        self.total * self.total / self.squares
    }
}

/// The rows whose weight is not zero.
pub(super) fn counted_rows(samples: Samples<'_>) -> usize {
    (0..samples.rows.shape().0).filter(|&row| samples.weight(row) > 0.0).count()
}
