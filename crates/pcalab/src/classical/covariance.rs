use pcalab_linalg::dense::{product, residual_norms};
use pcalab_linalg::factor::{Eigen, leading_eigen};

use crate::plan::Plan;
use crate::solvers::krylov::{Ending, FIRST_LOOK, Goal, Outcome};
use crate::{
    Access, Accuracy, Backend, Cost, Data, Decay, Decomposition, Description, Family, Gram, Job,
    Mat, Precision, Request, Result, Tolerance,
};

/// Under this order, a direct method is quicker than Lanczos.
const LEAST_LANCZOS_ORDER: usize = 200;
/// A direct method is also quicker unless the order is so many times the pairs wanted.
const LEAST_ORDER_A_PAIR: usize = 8;
/// The vectors in each Lanczos product. The block is doubled from [`MANY_PAIRS`] on.
const BLOCK: usize = 4;
const MANY_PAIRS: usize = 64;
/// Residuals are taken down to ε·λ₁ over this. Going further below the rounding in the matrix itself
/// would gain nothing.
const BELOW_ROUNDING: f64 = 64.0;
/// Lanczos is tried if, on the usual spectrum, it should take under this many times as long as a
/// direct method. The spectrum may well be steeper, and a slow search is soon stopped.
const WORTH_TRYING: f64 = 1.2;
/// Whatever its forecasts say, Lanczos ends once its products have cost this many direct methods.
const MOST_OVERRUN: f64 = 3.0;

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
        let tall = job.tall();
        let order = job.short_side();
        // Tall data gets its means in the pass that forms the matrix.
        let means = if job.is_wide() { job.moments() } else { Cost::default() };
        let pairs = Cost::matrix(order, order + job.components) + Self::cost_of_pairs(&tall);
        job.bookkeeping() + means.then(tall.gram()).then(pairs).then(job.axes())
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let all = &Request { count: request.count_for_direct_method(data), ..*request };
        let tall = data.tall();
        let found = Self::pairs(&tall.gram()?, tall, all)?;
        found.with_axes_of(data, request)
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

    /// The cost of finding those [`pairs`](Self::pairs).
    pub(super) fn cost_of_pairs(tall: &Job) -> Cost {
        let direct = tall.leading_eigen(tall.columns, tall.components);
        let Some(plan) = lanczos_plan(tall) else { return direct };
        let lanczos = plan.cost(&lanczos_goal(tall));
        if lanczos.seconds < direct.seconds {
            lanczos.then(direct.memory())
        } else {
            plan.cost_of(FIRST_LOOK as f64).then(direct)
        }
    }
}

fn direct_seconds(job: &Job) -> f64 {
    job.leading_eigen(job.columns, job.components).seconds
}

fn lanczos_goal(job: &Job) -> Goal {
    Goal::new(0.0, (job.precision.epsilon() / BELOW_ROUNDING).max(f64::EPSILON))
}

/// The search for the leading pairs of the stored matrix, if that is worth trying.
fn lanczos_plan(job: &Job) -> Option<Plan> {
    let order = job.columns;
    let count = job.components;
    if order < LEAST_LANCZOS_ORDER.max(LEAST_ORDER_A_PAIR * count) {
        return None;
    }
    let block = if count < MANY_PAIRS { BLOCK } else { 2 * BLOCK };
    let plan = Plan::new(job, block, |block| job.product(order, order, block));
    let products = plan.products(&lanczos_goal(job), &Decay::power(Decay::USUAL, count));
    let is_worth_trying = plan.cost_of(products).seconds < WORTH_TRYING * direct_seconds(job);
    if is_worth_trying { Some(plan) } else { None }
}

/// The leading pairs, as accurate as a direct method's, or `None` if that is the better way.
fn by_lanczos(gram: &Mat<f64>, job: &Job, data: Data<'_>) -> Result<Option<Eigen>> {
    let Some(plan) = lanczos_plan(job) else { return Ok(None) };
    let budget = direct_seconds(job);
    let product_seconds = job.product(job.columns, job.columns, BLOCK).seconds;
    let most_products = (MOST_OVERRUN * budget / product_seconds) as usize;
    let goal = Goal { most_products, ..lanczos_goal(job) };
    let Outcome { mut eigen, ending, products } = plan.run(gram, goal, budget, 0)?;
    data.count_iterations(products);
    if ending != Ending::Converged {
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
    let is_accurate = eigen.residuals.iter().all(|&residual| residual <= limit);
    Ok(if is_accurate { Some(eigen) } else { None })
}
