//! The matrix that is made of the rows, and those that a solver may have made by mistake.

use pcalab::{Mat, MatRef, Pca, Precision, Result, Samples, Stored};
use pcalab_linalg::dense::{orthonormalize, product, residual_norms};
use pcalab_linalg::{ColumnTransform, Shifted};

use super::Cause;
use super::vectors::normalize;

/// How many of the wrong components are tried against each mistake.
const SUSPECTS: usize = 4;
/// A mistake explains a vector if it leaves only this share of its misfit, beyond rounding.
const EXPLAINED: f64 = 0.01;
/// A misfit below this is no evidence of anything.
const LEAST_MISFIT: f64 = 1e-7;

/// The singular vectors of the data that an answer gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The right ones, with an entry for each column.
    Axes,
    /// The left ones, with an entry for each row.
    Scores,
}

/// Rows, and the options that make a matrix A of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Preparation<'a> {
    pub samples: Samples<'a>,
    pub pca: Pca,
}

impl Preparation<'_> {
    /// The root of each row's weight, over the largest.
    pub fn roots(&self) -> Option<Vec<f64>> {
        let weights = self.samples.weights?;
        let largest = weights.iter().copied().fold(0.0, f64::max);
        Some(weights.iter().map(|weight| (weight / largest).sqrt()).collect())
    }

    /// The left singular vectors that go with the true `axes`.
    pub fn unit_scores(&self, axes: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let mut scores = self.with_matrix(|matrix| matrix.times(axes))?;
        normalize(&mut scores);
        // The product leaves rounding along the larger components in the smaller ones.
        orthonormalize(scores.as_mut(), 0);
        Ok(scores)
    }

    /// The mistake that makes a singular vector of one of the unit `vectors`. Each of the `suspects` is
    /// the index of a wrong one, and the sine by which rounding may have turned it.
    pub fn misreading(
        &self,
        side: Side,
        vectors: MatRef<'_, f64>,
        suspects: impl Iterator<Item = (usize, f64)>,
    ) -> Option<Cause> {
        let (indices, slack): (Vec<usize>, Vec<f64>) = suspects.take(SUSPECTS).unzip();
        if indices.is_empty() {
            return None;
        }
        let vectors = Mat::from_fn(vectors.nrows(), indices.len(), |i, j| vectors[(i, indices[j])]);
        let asked = self.misfits(side, vectors.as_ref()).ok()?;
        let explains = |j: usize, misfit: f64| {
            let rounding = 2.0 * slack[j];
            asked[j] > LEAST_MISFIT + 4.0 * rounding && misfit <= EXPLAINED * asked[j] + rounding
        };
        let (cause, _) = self.mistakes().into_iter().find(|(_, mistaken)| {
            // A preparation that the library refuses, such as categories with no centring, explains nothing.
            let misfits = mistaken.misfits(side, vectors.as_ref()).unwrap_or_default();
            misfits.into_iter().enumerate().any(|(j, misfit)| explains(j, misfit))
        })?;
        Some(cause)
    }

    /// The other preparations that solvers make, the likeliest first.
    fn mistakes(&self) -> Vec<(Cause, Self)> {
        let asked = self.pca.preprocessing;
        let mut mistakes = Vec::new();
        for (flips_centring, flips_scaling) in [(true, false), (false, true), (true, true)] {
            let center = asked.center ^ flips_centring;
            let standardize = asked.standardize ^ flips_scaling;
            let cause = Cause::Prepared {
                centred: flips_centring.then_some(center),
                standardised: flips_scaling.then_some(standardize),
            };
            let pca = self.pca.center(center).standardize(standardize);
            mistakes.push((cause, Self { pca, ..*self }));
        }
        // The vectors of any other shape of data would have the wrong length.
        let (rows, columns) = self.samples.rows.shape();
        if rows == columns {
            let samples = self.samples.rows.transposed().into();
            mistakes.push((Cause::Transposed, Self { samples, ..*self }));
        }
        mistakes
    }

    /// The product of `vectors` with a multiple of AᵀA, or for scores of AAᵀ.
    pub fn gram_times(&self, side: Side, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.with_matrix(|matrix| match side {
            Side::Axes => matrix.gram_times(vectors),
            Side::Scores => matrix.times(matrix.transposed().times(vectors).as_ref()),
        })
    }

    /// The sine of the angle between each of the unit `vectors` and that product. It is 0 only for a
    /// singular vector.
    fn misfits(&self, side: Side, vectors: MatRef<'_, f64>) -> Result<Vec<f64>> {
        let mut images = self.gram_times(side, vectors)?;
        normalize(&mut images);
        let cosines = product(vectors.transpose(), images.as_ref());
        let cosines: Vec<f64> = (0..vectors.ncols()).map(|j| cosines[(j, j)]).collect();
        let sines = residual_norms(images, vectors, &cosines);
        // A vector that the matrix annihilates is none of its leading ones.
        let misfit = |(sine, cosine): (f64, f64)| if cosine == 0.0 { 1.0 } else { sine };
        Ok(sines.into_iter().zip(cosines).map(misfit).collect())
    }

    /// The result of `work` on a multiple of A whose entries are about 1. Sparse rows stay sparse.
    fn with_matrix<T>(&self, work: impl FnOnce(Shifted<'_>) -> T) -> Result<T> {
        let encoder = self.pca.encoder(self.samples)?;
        let filled = encoder.fill(self.samples.rows)?;
        let rows = filled.as_ref().map_or(self.samples.rows, Stored::source);
        let multipliers = encoder.multipliers();
        let spreads = encoder.deviations().iter().zip(&multipliers).map(|(a, b)| a * b);
        let widest = spreads.fold(f64::MIN_POSITIVE, f64::max);
        let scales = multipliers.iter().map(|multiplier| multiplier / widest).collect();
        let transform = ColumnTransform::new(encoder.mean().into(), scales);
        let roots = self.roots();
        Ok(work(Shifted::new(rows, &transform, Precision::F64).weighted(roots.as_deref())))
    }
}
