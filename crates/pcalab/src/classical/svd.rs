use pcalab_linalg::factor::eigen_by_svd;

use crate::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Job, Request, Result,
};

/// The full singular value decomposition, by way of a QR factorisation.
///
/// **Method.** Householder reflections fold the data into its square R factor, a block of rows at a
/// time, without keeping Q. R has the data's singular values and right singular vectors. Wide data
/// is transposed first.
///
/// **Cost.** With m = min(n, d): 2·n·d·m operations, an SVD of order m, and a few m × m matrices.
/// Two passes over tall data, three over wide.
///
/// **Accuracy.** Backward stable: a variance λ errs by about ε·√(λ₁λ). Those under (32·ε)²·λ₁ are
/// reported as zero.
///
/// ```
/// use pcalab::{Pca, backends::Svd};
/// let model = Pca::new().fit_with(&Svd, &[[3.0, 1e-9], [-3.0, 1e-9], [0.0, -2e-9]])?;
/// assert!((model.explained_variance()[1] / 3e-18 - 1.0).abs() < 1e-6);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Svd;

impl Backend for Svd {
    fn describe(&self) -> Description {
        Description {
            name: "svd",
            method: "backward-stable SVD, by way of a blocked QR that keeps only R",
            family: Family::Classical,
            accuracy: Accuracy::Stable,
            access: Access::Passes,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        let order = job.short_side();
        let factors = Cost::matrix(order, order) + job.svd(order, job.components);
        job.bookkeeping() + job.moments().then(job.tall().triangle()).then(factors).then(job.axes())
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let count = request.count_with_spares(data);
        let eigen = eigen_by_svd(data.tall().triangle(None)?.as_ref(), count)?;
        let found = Decomposition::from_eigen(eigen, data.precision(), Decomposition::stable);
        found.with_axes_of(data, request)
    }
}
