//! A low-rank kernel K ≈ ΦᵀΦ, with the features φ(x) = L⁻¹·k(landmarks, x) and LLᵀ the kernel among
//! the landmarks. What it leaves out, K − ΦᵀΦ, is positive, so its trace bounds every error.

use pcalab_linalg::dense::{add_product, column_means, solve_lower};
use pcalab_linalg::random::Random;
use pcalab_linalg::{ColumnTransform, Precision, Shifted};
use rayon::prelude::*;

use super::{Kernel, TILE};
use crate::{Mat, MatRef, Source};

/// Landmarks drawn at a time.
const BLOCK: usize = 40;
/// A point is already spanned if no more than this share of k(x, x) is left. Below it, rounding in
/// the remainder would be magnified into the features.
const SPANNED: f64 = 1e-12;

/// Randomly pivoted Cholesky on a sample: each landmark is drawn with a chance in proportion to
/// what the earlier ones leave of k(x, x).
pub(crate) struct Pivoting<'a> {
    kernel: &'a Kernel,
    points: Mat<f64>,
    /// One row for each point; the first `landmarks.len()` columns are its features.
    features: Mat<f64>,
    landmarks: Vec<usize>,
    diagonal: Vec<f64>,
    left: Vec<f64>,
    random: Random,
}

impl<'a> Pivoting<'a> {
    pub fn new(kernel: &'a Kernel, points: Mat<f64>, budget: usize, random: Random) -> Self {
        let diagonal = kernel.diagonal(points.as_ref());
        let features = Mat::zeros(points.ncols(), budget.min(points.ncols()));
        Self {
            kernel,
            points,
            features,
            landmarks: Vec::new(),
            left: diagonal.clone(),
            diagonal,
            random,
        }
    }

    /// s × r: the features of the sample.
    pub fn features(&self) -> MatRef<'_, f64> {
        self.features.subcols(0, self.landmarks.len())
    }

    /// The trace of K on the sample, and that of what is left out.
    pub fn traces(&self) -> (f64, f64) {
        (self.diagonal.iter().sum(), self.left.iter().sum())
    }

    /// Adds a block of landmarks, and returns whether there was room and need for any.
    pub fn grow(&mut self) -> bool {
        let known = self.landmarks.len();
        let drawn = self.draw();
        if drawn.is_empty() {
            return false;
        }
        // The columns of K − ΦᵀΦ for the points drawn.
        let candidates =
            Mat::from_fn(self.points.nrows(), drawn.len(), |i, j| self.points[(i, drawn[j])]);
        let theirs = Mat::from_fn(known, drawn.len(), |i, j| self.features[(drawn[j], i)]);
        let mut columns = Mat::zeros(self.points.ncols(), drawn.len());
        columns.par_row_chunks_mut(TILE).enumerate().for_each(|(index, mut part)| {
            let range = index * TILE..index * TILE + part.nrows();
            part.copy_from(self.kernel.values(
                self.points.as_ref(),
                range.clone(),
                candidates.as_ref(),
            ));
            add_product(part, -1.0, self.features.get(range, ..known), theirs.as_ref());
        });

        let (order, lower) = self.factor_among(&drawn, &columns);
        let mut fresh = self.features.subcols_mut(known, order.len());
        for (j, &slot) in order.iter().enumerate() {
            fresh.as_mut().col_mut(j).copy_from(columns.col(slot));
        }
        fresh
            .as_mut()
            .par_row_chunks_mut(TILE)
            .for_each(|part| solve_lower(lower.as_ref(), part.transpose_mut()));
        for column in fresh.as_ref().col_iter() {
            for (left, feature) in self.left.iter_mut().zip(column.iter()) {
                *left = (*left - feature * feature).max(0.0);
            }
        }
        self.landmarks.extend(order.iter().map(|&slot| drawn[slot]));
        // What rounding left of the points drawn must not have them drawn for ever.
        for (slot, &point) in drawn.iter().enumerate() {
            if order.is_empty() || order.contains(&slot) {
                self.left[point] = 0.0;
            }
        }
        true
    }

    fn draw(&mut self) -> Vec<usize> {
        let weights = self
            .left
            .iter()
            .zip(&self.diagonal)
            .map(|(&left, own)| if left > SPANNED * own { left } else { 0.0 });
        let running: Vec<f64> = weights
            .scan(0.0, |sum, weight| {
                *sum += weight;
                Some(*sum)
            })
            .collect();
        let total = running[running.len() - 1];
        let room = self.features.ncols() - self.landmarks.len();
        let mut draw = |_| {
            let mark = self.random.uniform() * total;
            Some(running.partition_point(|&sum| sum <= mark)).filter(|&point| point < running.len())
        };
        let mut drawn: Vec<usize> = (0..BLOCK.min(room)).filter_map(&mut draw).collect();
        drawn.sort_unstable();
        drawn.dedup();
        drawn
    }

    /// Pivoted Cholesky among the points `drawn`: the slots that it takes, in order, and their factor.
    ///
    /// Points drawn together may lie together. One that the others nearly span is put back, since
    /// it would waste a landmark and make the factor ill-conditioned.
    fn factor_among(&self, drawn: &[usize], columns: &Mat<f64>) -> (Vec<usize>, Mat<f64>) {
        let mut block = Mat::from_fn(drawn.len(), drawn.len(), |i, j| columns[(drawn[i], j)]);
        let mut order = Vec::new();
        let mut factor = Mat::<f64>::zeros(drawn.len(), drawn.len());
        let least =
            |slot: usize| (0.01 * self.left[drawn[slot]]).max(SPANNED * self.diagonal[drawn[slot]]);
        loop {
            let open = (0..drawn.len())
                .filter(|&slot| !order.contains(&slot) && block[(slot, slot)] > least(slot));
            let Some(pivot) = open.max_by(|&a, &b| block[(a, a)].total_cmp(&block[(b, b)])) else {
                break;
            };
            let column = block.subcols(pivot, 1) * block[(pivot, pivot)].sqrt().recip();
            add_product(block.as_mut(), -1.0, column.as_ref(), column.transpose());
            factor.subcols_mut(order.len(), 1).copy_from(column);
            order.push(pivot);
        }
        let lower = Mat::from_fn(order.len(), order.len(), |i, j| factor[(order[i], j)]);
        (order, lower)
    }

    /// The landmarks, as points, and L.
    pub fn landmarks(&self) -> (Mat<f64>, Mat<f64>) {
        let count = self.landmarks.len();
        let points =
            Mat::from_fn(self.points.nrows(), count, |i, j| self.points[(i, self.landmarks[j])]);
        (
            points,
            Mat::from_fn(count, count, |i, j| {
                if j <= i { self.features[(self.landmarks[i], j)] } else { 0.0 }
            }),
        )
    }
}

/// Second moments of the features of some rows.
pub(crate) struct FeatureMoments {
    /// r × r: Σ (φ − mean)(φ − mean)ᵀ.
    pub scatter: Mat<f64>,
    /// Zeros without centring.
    pub mean: Vec<f64>,
    /// The trace of K − ΦᵀΦ.
    pub left_out: f64,
}

impl FeatureMoments {
    /// Of features that are already known.
    pub fn of_sample(pivoting: &Pivoting<'_>, center: bool) -> Self {
        let frame = rough_frame(pivoting.features(), center);
        let (gram, sums) =
            Shifted::new(Source::F64(pivoting.features()), &frame, Precision::F64).gram();
        Self::new(
            (gram, sums.values, pivoting.traces().1),
            frame,
            pivoting.features().nrows(),
            center,
        )
    }

    /// Of every row of `source`, a block at a time.
    pub fn streamed(pivoting: &Pivoting<'_>, source: Source<'_>, center: bool) -> Self {
        let (anchors, lower) = pivoting.landmarks();
        let rows = source.shape().0;
        let kernel = pivoting.kernel;
        let count = lower.nrows();
        let frame = rough_frame(pivoting.features(), center);
        let height = (4 * count).clamp(TILE, 2048);
        let threads = rayon::current_num_threads();
        let add = |(gram, mut sums, left): Sums, (more, terms, extra): Sums| {
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += term;
            }
            (gram + more, sums, left + extra)
        };
        let block = |first: usize| {
            let points =
                kernel.points(source, &(first..rows.min(first + height)).collect::<Vec<_>>());
            let mut features = kernel.values(anchors.as_ref(), 0..count, points.as_ref());
            solve_lower(lower.as_ref(), features.as_mut());
            let kept = features.col_iter().map(|feature| feature.squared_norm_l2());
            let left = kernel
                .diagonal(points.as_ref())
                .iter()
                .zip(kept)
                .map(|(own, kept)| (own - kept).max(0.0))
                .sum();
            let (gram, sums) =
                Shifted::new(Source::F64(features.transpose()), &frame, Precision::F64).gram();
            (gram, sums.values, left)
        };
        let share = |thread: usize| {
            (0..rows).step_by(height).skip(thread).step_by(threads).map(block).reduce(add)
        };
        let shares: Vec<Sums> = (0..threads).into_par_iter().filter_map(share).collect();
        Self::new(
            shares.into_iter().reduce(add).expect("there is at least one row"),
            frame,
            rows,
            center,
        )
    }

    fn new(
        (mut scatter, sums, left_out): Sums,
        frame: ColumnTransform,
        rows: usize,
        center: bool,
    ) -> Self {
        let mut mean = frame.shift;
        if center {
            let sums = MatRef::from_column_major_slice(&sums, sums.len(), 1);
            add_product(scatter.as_mut(), -(rows as f64).recip(), sums, sums.transpose());
            for (mean, sum) in mean.iter_mut().zip(sums.col(0).iter()) {
                *mean += sum / rows as f64;
            }
        }
        Self { scatter, mean, left_out }
    }
}

/// The products and sums of features less a rough mean, and the trace left out.
type Sums = (Mat<f64>, Vec<f64>, f64);

/// Subtracts the sample's mean, so that little cancels when the true one is.
fn rough_frame(features: MatRef<'_, f64>, center: bool) -> ColumnTransform {
    let plain = ColumnTransform::identity(features.ncols());
    if center { ColumnTransform::new(column_means(features), plain.scale) } else { plain }
}
