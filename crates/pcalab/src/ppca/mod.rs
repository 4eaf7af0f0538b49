//! The distribution of probabilistic PCA, and its estimation from data with missing values.
//!
//! A row is μ + W·z + σ·e, for standard normal z and e (Tipping and Bishop, JRSS B 61(3), 1999).

mod completion;
pub(crate) mod em;
mod posterior;
mod restarts;

use pcalab_linalg::dense::{orthonormalize, product};
use pcalab_linalg::factor::eigen_by_svd;
use pcalab_linalg::{ColumnTransform, Shifted};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::posterior::{BLOCK, Inference, Posterior};
use crate::files::columns;
use crate::{Mat, MatRef, Precision, Result, Source, Stored};

/// The least σ², as a share of the total variance.
pub(crate) const FLOOR: f64 = 1e-24;

/// The distribution of (x − `mean`)/`units`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LatentModel {
    pub mean: Vec<f64>,
    pub units: Vec<f64>,
    /// W, with a column of zeros if it has none.
    #[serde(with = "columns")]
    pub loadings: Mat<f64>,
    /// σ².
    pub noise: f64,
}

impl LatentModel {
    /// The distribution with these `variances` along d × k `axes`, and `noise` in every other direction.
    /// Each is of the columns as divided by any `scale`, and all add up to `total`.
    pub fn along_axes(
        mean: Vec<f64>,
        scale: Option<&[f64]>,
        axes: MatRef<'_, f64>,
        variances: &[f64],
        noise: f64,
        total: f64,
    ) -> Self {
        let size = overall_size(total);
        let noise = (noise / (size * size)).max(FLOOR);
        let length = |a: usize| (variances[a] / (size * size) - noise).max(0.0).sqrt();
        let loadings = Mat::from_fn(axes.nrows(), axes.ncols(), |j, a| axes[(j, a)] * length(a));
        Self { units: column_units(scale, size, mean.len()), mean, loadings, noise }
    }

    /// Whether it suits rows of so many `columns`.
    pub fn fits(&self, columns: usize) -> bool {
        [self.mean.len(), self.units.len(), self.loadings.nrows()] == [columns; 3]
            && self.noise > 0.0
            && self.units.iter().all(|&unit| unit > 0.0)
    }

    /// `rows` with each gap filled by its mean given the rest of its row.
    pub fn impute(&self, rows: Source<'_>) -> Stored {
        let fitted = product(self.scores(rows).as_ref(), self.loadings.transpose());
        Stored::from_fn(rows.precision(), rows.shape(), |i, j| match rows.get(i, j) {
            gap if gap.is_nan() => self.mean[j] + self.units[j] * fitted[(i, j)],
            cell => cell,
        })
    }

    /// The logarithm of the density of each row's cells that are there.
    pub fn log_likelihood(&self, rows: Source<'_>) -> Vec<f64> {
        let logarithms = Mat::from_fn(self.units.len(), 1, |j, _| self.units[j].ln());
        let in_own_units = |found: Posterior| -> Vec<f64> {
            let stretch = product(found.mask.as_ref(), logarithms.as_ref());
            found
                .log_likelihoods
                .iter()
                .zip(stretch.col_as_slice(0))
                .map(|(level, stretch)| level - stretch)
                .collect()
        };
        self.by_blocks(rows, in_own_units).concat()
    }

    fn by_blocks<T: Send>(&self, rows: Source<'_>, work: impl Fn(Posterior) -> T + Sync) -> Vec<T> {
        let (count, columns) = rows.shape();
        let inference = Inference::new(self.loadings.as_ref(), self.noise);
        let block = |start: usize| {
            let cell = |i: usize, j: usize| (rows.get(start + i, j) - self.mean[j]) / self.units[j];
            work(inference.posterior(Mat::from_fn(BLOCK.min(count - start), columns, cell)))
        };
        (0..count).into_par_iter().step_by(BLOCK).map(block).collect()
    }
}

/// The root of the `total` variance, or 1 if nothing varies.
pub(crate) fn overall_size(total: f64) -> f64 {
    if total > 0.0 { total.sqrt() } else { 1.0 }
}

/// What each of so many `columns` is divided by, so that their total variance is about 1.
pub(crate) fn column_units(scale: Option<&[f64]>, size: f64, columns: usize) -> Vec<f64> {
    let unit = |j: usize| match scale {
        Some(scale) if scale[j] > 0.0 => scale[j] * size,
        _ => size,
    };
    (0..columns).map(unit).collect()
}

/// The eigenvectors and eigenvalues of WWᵀ, one for each column of W.
pub(crate) fn principal(loadings: &Mat<f64>) -> Result<(Mat<f64>, Vec<f64>)> {
    let unchanged = ColumnTransform::identity(loadings.ncols());
    let r_factor =
        Shifted::new(Source::F64(loadings.as_ref()), &unchanged, Precision::F64).r_factor(None);
    let eigen = eigen_by_svd(r_factor.as_ref(), loadings.ncols())?;
    let mut axes = product(loadings.as_ref(), eigen.vectors.as_ref());
    orthonormalize(axes.as_mut(), 0);
    Ok((axes, eigen.values))
}
