//! What the data determines of each component.
//!
//! A perturbation F of the covariance moves variance j by Fⱼⱼ, and turns axis j towards axis i by
//! Fᵢⱼ/(λⱼ − λᵢ), with F written in the true axes. Here F is what one rounding of the entries leaves.

use std::ops::Range;

use pcalab::{Precision, Tolerance};

/// The standard deviations of a sum of rounding errors that count as possible.
const MARGIN: f64 = 3.0;
/// Errors of a whole unit in the last place, not half of one, leave this many times the variance.
const NOISE: f64 = 4.0;

/// How far the data fixes one component.
#[derive(Clone, Debug)]
pub(crate) struct Resolution {
    /// The components whose span holds its axis to within a degree, itself included. The range ends
    /// at `usize::MAX` if that takes in those with no variance.
    pub span: Range<usize>,
    /// Whether its variance is fixed to within a percent.
    pub fixes_variance: bool,
}

/// One rounding of the entries of a matrix.
#[derive(Clone, Debug)]
pub(crate) enum Rounding {
    /// Of data A, by E. Then F = AᵀE + EᵀA + EᵀE.
    OfData {
        /// ‖Ev‖ for each leading axis v. The last stands in for any further ones.
        along: Vec<f64>,
        /// The number of equal rows that the data is worth.
        rows: f64,
        columns: usize,
    },
    /// Of a matrix that is already squared, by this much in every direction.
    OfSquare(f64),
}

/// The true eigenvalues, and what blurs them.
pub(crate) struct Blurred {
    /// Descending.
    pub values: Vec<f64>,
    /// How many eigenvalues there are. Those left off the end of `values` are zero.
    pub order: usize,
    pub rounding: Rounding,
    pub tolerance: Tolerance,
}

impl Blurred {
    pub fn resolution(&self, index: usize) -> Resolution {
        let value = self.value(index);
        let in_f64 = Tolerance { relative: 0.0, precision: Precision::F64 };
        let blur = self.perturbation(index, index) + in_f64.value_bound(value, self.value(0));
        Resolution {
            span: self.span(index),
            fixes_variance: blur < Tolerance::VISIBLE_SHARE * value,
        }
    }

    fn value(&self, index: usize) -> f64 {
        self.values.get(index).copied().unwrap_or(0.0)
    }

    /// The size of Fᵢⱼ.
    fn perturbation(&self, i: usize, j: usize) -> f64 {
        match &self.rounding {
            Rounding::OfSquare(size) => *size,
            Rounding::OfData { along, rows, columns } => {
                let error =
                    |index: usize| along.get(index).or(along.last()).copied().unwrap_or(0.0);
                // The errors of n rows have random signs, so only 1/√n of Ev lies along any one direction.
                let crossed =
                    (self.value(i).sqrt() * error(j)).hypot(self.value(j).sqrt() * error(i));
                // In wide data, the errors of d columns are shared among only n components.
                let crowding = (*columns as f64 / rows).max(1.0);
                MARGIN * crossed / rows.sqrt() + crowding * error(i) * error(j)
            }
        }
    }

    /// Whether rounding could account for all the variance of component `index`.
    fn is_noise(&self, index: usize) -> bool {
        self.value(index) <= NOISE * self.perturbation(index, index)
    }

    /// The sine by which axis `index` may turn towards axis `other`.
    fn rotation(&self, index: usize, other: usize) -> f64 {
        let gap = (self.value(index) - self.value(other)).abs();
        let larger = self.value(index.min(other));
        let is_tied = gap <= self.tolerance.tie(larger, self.value(0));
        if is_tied || (self.is_noise(index) && self.is_noise(other)) {
            return 1.0;
        }
        (self.perturbation(index, other) / gap).min(1.0)
    }

    /// Takes in neighbours until the turns towards all the others add up to under a degree.
    fn span(&self, index: usize) -> Range<usize> {
        let listed = self.values.len();
        let mut squares: Vec<f64> =
            (0..listed).map(|other| self.rotation(index, other).powi(2)).collect();
        if self.order > listed {
            squares.push((self.order - listed) as f64 * self.rotation(index, listed).powi(2));
        }
        let own = index.min(listed);
        let mut span = own..own + 1;
        let mut outside: f64 = squares[..own].iter().chain(squares.iter().skip(own + 1)).sum();
        while outside > Tolerance::VISIBLE_SINE.powi(2) {
            let above = span.start.checked_sub(1).map(|before| squares[before]);
            let below = squares.get(span.end).copied();
            let Some(nearest) = above.into_iter().chain(below).reduce(f64::max) else { break };
            if above == Some(nearest) {
                span.start -= 1;
            } else {
                span.end += 1;
            }
            outside -= nearest;
        }
        if span.end > listed { span.start..usize::MAX } else { span }
    }
}
