//! The leading eigenpairs of an exact kernel matrix.

use pcalab::backends::ExactKernel;
use pcalab::kernel::{Kernel, KernelMatrix, KernelOptions};
use pcalab::{Mat, Pca, Precision, Result, Source, Tolerance};
use pcalab_linalg::dense::orthonormalize;
use pcalab_linalg::factor::symmetric_eigen;
use pcalab_linalg::power_of_two_near;

use super::Reference;
use crate::judge::vectors::unit_scores;

/// The most rows for which a full decomposition takes no more than a few seconds.
const DIRECT_ROWS: usize = 2000;

impl Reference {
    pub(crate) fn of_kernel(
        matrix: &KernelMatrix,
        source: Source<'_>,
        pca: &Pca,
        count: usize,
    ) -> Result<Self> {
        let rows = source.shape().0;
        if rows > DIRECT_ROWS {
            let &Kernel { kind, gamma, degree, coef0, .. } = matrix.kernel();
            let neighbors = matrix.kernel().graph.as_ref().map_or(1, |graph| graph.neighbors);
            let backend = ExactKernel {
                kernel: KernelOptions { kind, gamma: Some(gamma), degree, coef0, neighbors },
            };
            let tighter = pca.components((count + 8).min(rows)).tolerance(1e-10).seed(!pca.seed);
            let model = tighter.fit_source(&backend, source)?;
            let mut axes = unit_scores(&model, source)?;
            orthonormalize(axes.as_mut(), 0);
            let method = "a wider and tighter iterative run on the exact kernel, from another seed";
            return Ok(Self { method, variances: model.explained_variance().into(), axes });
        }
        let dense = matrix.times(Mat::identity(rows, rows).as_ref());
        let unit = power_of_two_near(dense.norm_max());
        let symmetric =
            Mat::from_fn(rows, rows, |i, j| dense[(i, j)].midpoint(dense[(j, i)]) / unit);
        let eigen = symmetric_eigen(symmetric.as_ref(), rows)?;
        let norm = eigen.values[0].max(-eigen.values[rows - 1]) + matrix.removed().abs() / unit;
        let floor = Tolerance::rounding(Precision::F64) * norm;
        let divisor = (rows - pca.preprocessing.ddof) as f64;
        let variances = eigen
            .values
            .iter()
            .map(|&value| if value > floor { value * unit / divisor } else { 0.0 })
            .collect();
        Ok(Self {
            method: "a full eigendecomposition of the exact kernel matrix",
            variances,
            axes: eigen.vectors,
        })
    }
}
