//! The two distances of a row from a model.

use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::{ColumnTransform, Shifted, power_of_two_near};
use rayon::prelude::*;

use super::remainder::Remainders;
use crate::{Mat, MatRef, Precision, Source, SparseRef};

/// The cells that a thread holds at a time.
const BLOCK_CELLS: usize = 1 << 15;
/// A difference of squares that is under this share of them has lost too many digits.
const CANCELLATION: f64 = 1e-6;

/// Where a row lies. Both distances are NaN for a row whose cells are all missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distance {
    /// From the centre within the span of the axes, in standard deviations: √Σ(scoreⱼ²/λⱼ).
    /// Its square is Hotelling's T².
    pub score: f64,
    /// From that span, in the units of the (standardised) data. Its square is the residual Q.
    pub orthogonal: f64,
}

impl Distance {
    /// That of a row whose cells are all missing.
    pub const MISSING: Self = Self { score: f64::NAN, orthogonal: f64::NAN };

    /// Whether the row had no cells to measure.
    pub fn is_missing(&self) -> bool {
        self.score.is_nan()
    }
}

/// A centre with axes and a standard deviation along each.
pub(crate) struct Ellipsoid<'a> {
    pub center: &'a [f64],
    /// Multiplies each column after centring.
    pub weights: Vec<f64>,
    /// d × k.
    pub axes: MatRef<'a, f64>,
    pub deviations: Vec<f64>,
}

impl Ellipsoid<'_> {
    /// The distances of `rows`. One that is not finite is infinitely far from the span.
    pub fn distances(&self, rows: Source<'_>) -> Vec<Distance> {
        if let Source::Sparse(matrix) = rows {
            return self.sparse_distances(matrix);
        }
        let (count, columns) = rows.shape();
        let height = (BLOCK_CELLS / columns).max(16);
        let block = |first: usize| {
            let height = height.min(count - first);
            self.measure(Mat::from_fn(columns, height, |j, i| {
                self.entry(j, rows.get(first + i, j))
            }))
        };
        (0..count).into_par_iter().step_by(height).flat_map_iter(block).collect()
    }

    /// A `cell` of a `column`, centred and weighted.
    pub fn entry(&self, column: usize, cell: f64) -> f64 {
        (cell - self.center[column]) * self.weights[column]
    }

    /// The centring and weighting, for whole passes.
    pub fn transform(&self) -> ColumnTransform {
        ColumnTransform::new(self.center.to_vec(), self.weights.clone())
    }

    /// `points` has a centred and weighted row in each column.
    fn measure(&self, mut points: Mat<f64>) -> Vec<Distance> {
        let scores = product(self.axes.transpose(), points.as_ref());
        add_product(points.as_mut(), -1.0, self.axes, scores.as_ref());
        let distance = |i: usize| self.distance(scores.col(i).iter(), points.col(i).norm_l2());
        (0..points.ncols()).map(distance).collect()
    }

    /// By Pythagoras, so that the work is in proportion to the stored entries.
    fn sparse_distances(&self, matrix: SparseRef<'_>) -> Vec<Distance> {
        let (count, columns) = matrix.shape();
        let transform = self.transform();
        let scores =
            Shifted::new(Source::Sparse(matrix), &transform, Precision::F64).times(self.axes);
        let square = |column: usize, cell: f64| self.entry(column, cell).powi(2);
        let of_zeros: f64 = (0..columns).map(|j| square(j, 0.0)).sum();
        let unless_cancelled = |i: usize| {
            let change: f64 = matrix.row(i).map(|(j, cell)| square(j, cell) - square(j, 0.0)).sum();
            let outside = of_zeros + change - scores.row(i).squared_norm_l2();
            (outside > CANCELLATION * (of_zeros + change.abs())).then(|| outside.sqrt())
        };
        let lengths: Vec<Option<f64>> = (0..count).into_par_iter().map(unless_cancelled).collect();

        // To set up the remainders takes about as long as k dense rows.
        let cancelled = lengths.iter().filter(|length| length.is_none()).count();
        let factor = power_of_two_near(self.deviations.first().copied().unwrap_or(0.0)).recip();
        let remainders = (cancelled > self.axes.ncols()).then(|| {
            Remainders::new((0..columns).map(|j| self.entry(j, 0.0) * factor).collect(), self.axes)
        });
        let remainder = |i: usize| {
            let scores: Vec<f64> = scores.row(i).iter().map(|score| score * factor).collect();
            let entries = matrix.row(i).map(|(j, cell)| (j, self.entry(j, cell) * factor));
            Some(remainders.as_ref()?.length(&scores, entries) / factor)
                .filter(|length| length.is_finite())
        };
        let distance = |(i, length): (usize, Option<f64>)| match length.or_else(|| remainder(i)) {
            Some(length) => self.distance(scores.row(i).iter(), length),
            None => self.measure(self.dense_point(matrix.row(i)))[0],
        };
        lengths.into_par_iter().enumerate().map(distance).collect()
    }

    /// The row that stores these `entries`, centred and weighted, as a column.
    fn dense_point(&self, entries: impl Iterator<Item = (usize, f64)>) -> Mat<f64> {
        let mut point = Mat::from_fn(self.center.len(), 1, |j, _| self.entry(j, 0.0));
        for (j, cell) in entries {
            point[(j, 0)] = self.entry(j, cell);
        }
        point
    }

    fn distance<'s>(&self, scores: impl Iterator<Item = &'s f64>, orthogonal: f64) -> Distance {
        let standard = scores.zip(&self.deviations).map(|(score, deviation)| score / deviation);
        let t_squared = standard.fold(0.0, |sum, score| sum + score * score);
        // From a finite row, a NaN can only come by overflow.
        let or_infinite = |size: f64| if size.is_nan() { f64::INFINITY } else { size };
        Distance { score: or_infinite(t_squared.sqrt()), orthogonal: or_infinite(orthogonal) }
    }
}
