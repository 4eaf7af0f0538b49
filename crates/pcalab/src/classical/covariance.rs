use pcalab_linalg::dense::{product, residual_norms};
use pcalab_linalg::factor::{Eigen, leading_eigen};

use crate::solvers::krylov::{FIRST_LOOK, Goal, Outcome, Plan};
use crate::{
    Access, Accuracy, Backend, Cost, Data, Decay, Decomposition, Description, Family, Gram, Job,
    Mat, Precision, Request, Result, Tolerance,
};

/// The eigendecomposition of the smaller of AᵀA and AAᵀ.
///
/// **Method.** One fused pass checks, shifts and multiplies the data. A few pairs of a large matrix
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
        let (tall, order) = (job.tall(), job.short_side());
        let means = if job.rows < job.columns { job.moments() } else { Cost::default() };
        let pairs = Cost::matrix(order, order + job.components) + Self::cost_of_pairs(&tall);
        job.bookkeeping() + means.then(tall.gram()).then(pairs).then(job.axes())
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let all = &Request { count: request.count_for_direct_method(data), ..*request };
        Decomposition::on_short_side(data, request, |tall| Self::pairs(&tall.gram()?, tall, all))
    }
}

impl Covariance {
    /// The leading pairs of the `gram` matrix of `tall` data.
    pub(super) fn pairs(gram: &Gram, tall: Data<'_>, request: &Request) -> Result<Decomposition> {
        let eigen = match by_lanczos(&gram.matrix, &request.job(tall), tall)? {
            Some(eigen) => eigen,
            None => leading_eigen(gram.matrix.as_ref(), request.count)?,
        };
        let found = Decomposition::from_eigen(eigen, tall.precision(), Decomposition::squared);
        Ok(Decomposition { squaring_error: gram.rounding, ..found })
    }

    pub(super) fn cost_of_pairs(tall: &Job) -> Cost {
        let direct = tall.leading_eigen(tall.columns, tall.components);
        let Some((plan, goal)) = search(tall) else { return direct };
        match plan.cost(&goal) {
            cost if cost.seconds < direct.seconds => cost.then(direct.memory()),
            _ => plan.cost_of(FIRST_LOOK as f64).then(direct),
        }
    }
}

/// A search for the leading pairs, if on the usual spectrum that should be about as quick as a direct method or quicker.
fn search(job: &Job) -> Option<(Plan, Goal)> {
    const LEAST_ORDER: usize = 200;
    let (order, count) = (job.columns, job.components);
    if order < LEAST_ORDER.max(8 * count) {
        return None;
    }
    let plan =
        Plan::new(job, if count < 64 { 4 } else { 8 }, |block| job.product(order, order, block));
    // Going far below the rounding in the matrix itself would gain nothing.
    let level = (job.precision.epsilon() / 64.0).max(f64::EPSILON);
    let goal = Goal { rival: job.leading_eigen(order, count).seconds, ..Goal::new(0.0, level) };
    let usual = plan.cost_of(plan.products(&goal, &Decay::power(Decay::USUAL, count)));
    (usual.seconds < 1.2 * goal.rival).then_some((plan, goal))
}

/// The leading pairs, as accurate as a direct method's, or `None` if that is the better way.
fn by_lanczos(gram: &Mat<f64>, job: &Job, data: Data<'_>) -> Result<Option<Eigen>> {
    let Some((plan, goal)) = search(job) else { return Ok(None) };
    let budget = 3.0 * goal.rival / job.product(job.columns, job.columns, 4).seconds;
    let Outcome { mut eigen, converged, products } =
        plan.solve(gram, &Goal { products: budget as usize, ..goal }, 0)?;
    data.count_iterations(products);
    if !converged {
        return Ok(None);
    }
    eigen.values.truncate(job.components);
    eigen.vectors.truncate(gram.nrows(), job.components);
    let images = product(gram.as_ref(), eigen.vectors.as_ref());
    // Restarts let the values drift by some tens of ε, which their Rayleigh quotients do not.
    for (j, value) in eigen.values.iter_mut().enumerate() {
        *value = eigen.vectors.col(j).transpose() * images.col(j)
            / eigen.vectors.col(j).squared_norm_l2();
    }
    eigen.residuals = residual_norms(images, eigen.vectors.as_ref(), &eigen.values);
    let limit = goal.of_largest.max(Tolerance::rounding(Precision::F64)) * eigen.values[0];
    Ok(eigen.residuals.iter().all(|&residual| residual <= limit).then_some(eigen))
}
