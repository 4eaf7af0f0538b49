//! Pre-images by kernel ridge regression of the training rows on their scores.

use pcalab_linalg::dense::{add_product, solve_positive};
use serde::{Deserialize, Serialize};

use super::function::Kernel;
use crate::files::columns;
use crate::{Error, Mat, MatRef, Result, Source};

/// The map z ↦ `origin` + Σ k(z, zᵢ)·cᵢ from scores to rows, where (K + αI)·C = X − `origin`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Regression {
    pub alpha: f64,
    origin: Vec<f64>,
    /// k × s: the zᵢ.
    #[serde(with = "columns")]
    pub scores: Mat<f64>,
    /// d × s: the cᵢ.
    #[serde(with = "columns")]
    pub coefficients: Mat<f64>,
}

impl Regression {
    /// The regression of `rows` on their k × s `scores`.
    pub fn fit(
        kernel: &Kernel,
        rows: Source<'_>,
        scores: Mat<f64>,
        origin: Vec<f64>,
        alpha: f64,
    ) -> Result<Self> {
        let count = rows.shape().0;
        let mut system = between_scores(kernel, scores.as_ref(), scores.as_ref());
        for i in 0..count {
            system[(i, i)] += alpha;
        }
        let mut solution = Mat::from_fn(count, origin.len(), |i, j| rows.get(i, j) - origin[j]);
        if solve_positive(system, solution.as_mut()).is_none() || !solution.is_all_finite() {
            let allowed = "large enough to make the kernel of the scores positive definite";
            return Err(Error::invalid("alpha", alpha, allowed));
        }
        Ok(Self { alpha, origin, scores, coefficients: solution.transpose().to_owned() })
    }

    /// Whether it suits a model of `count` components and so many `columns`.
    pub fn fits(&self, columns: usize, count: usize) -> bool {
        self.origin.len() == columns
            && self.scores.nrows() == count
            && self.coefficients.shape() == (columns, self.scores.ncols())
    }

    /// The d × m rows for k × m `scores`.
    pub fn predict(&self, kernel: &Kernel, scores: MatRef<'_, f64>) -> Mat<f64> {
        let values = between_scores(kernel, self.scores.as_ref(), scores);
        let mut rows = Mat::from_fn(self.origin.len(), scores.ncols(), |j, _| self.origin[j]);
        add_product(rows.as_mut(), 1.0, self.coefficients.as_ref(), values.as_ref());
        rows
    }
}

/// The `kernel`'s formula, between each column of `first` and each of `second`.
fn between_scores(kernel: &Kernel, first: MatRef<'_, f64>, second: MatRef<'_, f64>) -> Mat<f64> {
    let count = first.nrows();
    let kernel = Kernel { shift: vec![0.0; count], scale: vec![1.0; count], ..kernel.clone() };
    let points = |scores: MatRef<'_, f64>| {
        kernel.points(Source::F64(scores.transpose()), &Vec::from_iter(0..scores.ncols()))
    };
    kernel.values(points(first).as_ref(), 0..first.ncols(), points(second).as_ref())
}
