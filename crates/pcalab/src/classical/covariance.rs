use super::stored;
use crate::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Gram, Job, Request,
    Result,
};

/// The eigendecomposition of the smaller of AᵀA and AAᵀ.
///
/// **Method.** One fused pass checks, shifts and multiplies the data. Whole numbers that fit in a byte
/// are multiplied as integers, exactly and several times faster.
/// A few pairs of a large matrix
/// are then found by block Lanczos, run down to rounding level; otherwise they are found directly.
///
/// **Cost.** With m = min(n, d): n·d·m operations and a few m × m matrices. One pass over tall
/// data, three over wide.
///
/// **Accuracy.** Every variance errs by about ε·λ₁, so one that is 10⁻⁸ of the largest keeps half
/// its digits in `f64` and none in `f32`. Those under 32·ε·λ₁ are reported as zero.
///
/// ```
/// use pcalab::{Pca, backends::Covariance};
/// let model = Pca::new().fit_with(&Covariance, &[[3.0, 1.0], [-3.0, 1.0], [0.0, -2.0]])?;
/// assert!((model.explained_variance()[0] - 9.0).abs() < 1e-12);
/// assert_eq!(model.run().passes, 1);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Covariance;

impl Backend for Covariance {
    fn describe(&self) -> Description {
        Description {
            name: "covariance",
            method: "eigendecomposition of the smaller of XᵀX and XXᵀ",
            family: Family::Classical,
            accuracy: Accuracy::SquaredCondition,
            access: Access::Passes,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        let tall = job.tall();
        let order = job.short_side();
        // Tall data gets its means in the pass that forms the matrix.
        let means = if job.is_wide() { job.moments() } else { Cost::default() };
        let pairs = Cost::matrix(order, order + job.components) + stored::cost(&tall, 0.0);
        let gram = if job.holds_bytes { tall.exact_gram() } else { tall.gram() };
        job.bookkeeping() + means.then(gram).then(pairs).then(job.axes())
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let all = &Request { count: request.count_with_spares(data), ..*request };
        let tall = data.tall();
        let found = Self::pairs(&tall.gram()?, tall, all)?;
        found.with_axes_of(data, request)
    }
}

impl Covariance {
    /// The leading pairs of the `gram` matrix of `tall` data.
    pub(super) fn pairs(gram: &Gram, tall: Data<'_>, request: &Request) -> Result<Decomposition> {
        let job = Job { precision: gram.precision, ..request.job(tall) };
        let eigen = stored::leading_pairs(&gram.matrix, &job, 0.0, tall)?;
        Ok(Decomposition::from_eigen(eigen, gram.precision, Decomposition::squared))
    }
}
