//! Partial SVDs of a matrix that changes a little at a time.

use pcalab_linalg::dense::{center_columns, orthonormalize, product};
use pcalab_linalg::factor::eigen_by_svd;
use pcalab_linalg::random::Random;

use crate::{Mat, MatRef, Result};

/// U·diag(`values`)·Vᵀ, with orthonormal U = `left` and V = `right`, plus `mean` in every sample.
#[derive(Clone, Debug)]
pub(super) struct LowRank {
    pub left: Mat<f64>,
    pub values: Vec<f64>,
    pub right: Mat<f64>,
    pub mean: Vec<f64>,
    pub samples_are_rows: bool,
}

impl LowRank {
    pub fn zero((rows, columns): (usize, usize), samples_are_rows: bool) -> Self {
        let mean = vec![0.0; if samples_are_rows { columns } else { rows }];
        Self {
            left: Mat::zeros(rows, 0),
            values: Vec::new(),
            right: Mat::zeros(columns, 0),
            mean,
            samples_are_rows,
        }
    }

    /// The whole matrix as S·Wᵀ: an orthonormal S with a row for each sample, whose first column is
    /// constant, and W with a row for each feature.
    pub fn factors(&self) -> (Mat<f64>, Mat<f64>) {
        let (samples, features) = if self.samples_are_rows {
            (&self.left, &self.right)
        } else {
            (&self.right, &self.left)
        };
        let root = (samples.nrows() as f64).sqrt();
        let mut orthonormal = Mat::full(samples.nrows(), self.rank() + 1, root.recip());
        orthonormal.get_mut(.., 1..).copy_from(samples);
        let mut weights = Mat::zeros(features.nrows(), self.rank() + 1);
        let columns = (0..self.rank()).map(|j| (features.col_as_slice(j), self.values[j]));
        for (j, (column, size)) in [(&self.mean[..], root)].into_iter().chain(columns).enumerate() {
            for (weight, entry) in weights.col_as_slice_mut(j).iter_mut().zip(column) {
                *weight = entry * size;
            }
        }
        (orthonormal, weights)
    }

    pub fn rank(&self) -> usize {
        self.values.len()
    }

    /// The Frobenius norm about the mean.
    pub fn norm(&self) -> f64 {
        self.values.iter().fold(0.0, |norm: f64, &value| norm.hypot(value))
    }

    /// Keeps the values above `floor`.
    pub fn trim(&mut self, floor: f64) {
        self.values.retain(|&value| value > floor);
        self.left.truncate(self.left.nrows(), self.values.len());
        self.right.truncate(self.right.nrows(), self.values.len());
    }
}

/// Follows the leading singular vectors of a wide matrix, about the mean of its samples. Each call is
/// one step of subspace iteration from the last answer, so the SVD converges along with the matrix.
pub(super) struct Tracker {
    basis: Mat<f64>,
    random: Random,
    samples_are_rows: bool,
}

impl Tracker {
    /// The spare vectors that show that no large value lies beyond those found.
    const MARGIN: usize = 8;

    pub fn new(rows: usize, samples_are_rows: bool, seed: u64) -> Self {
        let mut random = Random::new(seed);
        Self { basis: random.matrix(rows, rows.min(2 * Self::MARGIN)), random, samples_are_rows }
    }

    /// The triplets with values above `threshold`, but no more than `most`.
    pub fn above(
        &mut self,
        matrix: MatRef<'_, f64>,
        threshold: f64,
        most: usize,
    ) -> Result<LowRank> {
        let samples_are_rows = self.samples_are_rows;
        loop {
            let mut right = centred_product(matrix.transpose(), &self.basis, !samples_are_rows);
            orthonormalize(right.as_mut(), 0);
            let image = centred_product(matrix, &right, samples_are_rows);
            let mut left = image.clone();
            orthonormalize(left.as_mut(), 0);
            // matrix ≈ left·core·rightᵀ, and the SVD of the small core rotates both bases.
            let core = product(image.transpose(), left.as_ref());
            let width = left.ncols();
            let small = eigen_by_svd(core.as_ref(), width)?;
            let mut values: Vec<f64> = small.values.iter().map(|square| square.sqrt()).collect();
            let rank = values.partition_point(|&value| value > threshold).min(most);
            let left = product(left.as_ref(), small.vectors.as_ref());

            let wanted = if rank == width { 2 * width } else { rank + Self::MARGIN.max(rank / 4) };
            self.basis = left.clone();
            self.basis
                .resize_with(left.nrows(), wanted.min(left.nrows()), |_, _| self.random.sample());
            if rank < width || width == left.nrows() {
                values.truncate(rank);
                let mut rotation = product(core.as_ref(), small.vectors.subcols(0, rank));
                orthonormalize(rotation.as_mut(), 0);
                let right = product(right.as_ref(), rotation.as_ref());
                let features = if samples_are_rows { matrix.transpose() } else { matrix };
                let weights = Mat::full(features.ncols(), 1, (features.ncols() as f64).recip());
                let mean = product(features, weights.as_ref()).col_as_slice(0).into();
                return Ok(LowRank {
                    left: left.subcols(0, rank).to_owned(),
                    values,
                    right,
                    mean,
                    samples_are_rows,
                });
            }
        }
    }
}

/// The product of `vectors` with `matrix` less the mean of its samples.
fn centred_product(
    matrix: MatRef<'_, f64>,
    vectors: &Mat<f64>,
    samples_are_rows: bool,
) -> Mat<f64> {
    let centred = |mut vectors: Mat<f64>| {
        center_columns(vectors.as_mut());
        vectors
    };
    if samples_are_rows {
        centred(product(matrix, vectors.as_ref()))
    } else {
        product(matrix, centred(vectors.clone()).as_ref())
    }
}
