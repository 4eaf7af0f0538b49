//! The leading eigenpairs of a Gram matrix that has been formed.

use pcalab_linalg::Symmetric;
use pcalab_linalg::dense::{product, residual_norms};
use pcalab_linalg::factor::{Eigen, leading_eigen};

use crate::plan::Plan;
use crate::solvers::krylov::{Ending, FIRST_LOOK, Goal, Outcome};
use crate::{Cost, Data, Decay, Job, Mat, Precision, Result, Tolerance};

/// Under this order, a direct method is quicker than Lanczos.
const LEAST_LANCZOS_ORDER: usize = 288;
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

/// The pairs that `job` asks of the `gram` matrix of tall `data`. Beyond rounding, each residual may be
/// the share `relative` of its own value.
pub fn leading_pairs(gram: &Mat<f64>, job: &Job, relative: f64, data: Data<'_>) -> Result<Eigen> {
    match by_lanczos(gram, job, relative, data)? {
        Some(eigen) => Ok(eigen),
        None => Ok(leading_eigen(gram.as_ref(), job.components)?),
    }
}

/// The cost of finding the [`leading_pairs`].
pub fn cost(job: &Job, relative: f64) -> Cost {
    let direct = job.leading_eigen(job.columns, job.components);
    let Some(plan) = lanczos_plan(job, relative) else { return direct };
    let triangle = Cost::matrix(job.columns, job.columns / 2);
    let check = job.product(job.columns, job.columns, job.components);
    let lanczos = plan.cost(&lanczos_goal(job, relative)) + triangle + check;
    if lanczos.seconds < direct.seconds {
        lanczos.then(direct.memory())
    } else {
        (plan.cost_of(FIRST_LOOK as f64) + triangle).then(direct)
    }
}

fn direct_seconds(job: &Job) -> f64 {
    job.leading_eigen(job.columns, job.components).seconds
}

fn lanczos_goal(job: &Job, relative: f64) -> Goal {
    Goal::new(relative, (job.precision.epsilon() / BELOW_ROUNDING).max(f64::EPSILON))
}

/// The search for the leading pairs of the stored matrix, if that is worth trying.
fn lanczos_plan(job: &Job, relative: f64) -> Option<Plan> {
    let order = job.columns;
    let count = job.components;
    if order < LEAST_LANCZOS_ORDER.max(LEAST_ORDER_A_PAIR * count) {
        return None;
    }
    let block = if count < MANY_PAIRS { BLOCK } else { 2 * BLOCK };
    let plan = Plan::new(job, block, |block| job.symmetric_product(order, block)).lean();
    let products = plan.products(&lanczos_goal(job, relative), &Decay::power(Decay::USUAL, count));
    let is_worth_trying = plan.cost_of(products).seconds < WORTH_TRYING * direct_seconds(job);
    if is_worth_trying { Some(plan) } else { None }
}

/// The leading pairs, or `None` if a direct method is the better way.
fn by_lanczos(gram: &Mat<f64>, job: &Job, relative: f64, data: Data<'_>) -> Result<Option<Eigen>> {
    let Some(plan) = lanczos_plan(job, relative) else { return Ok(None) };
    let budget = direct_seconds(job);
    let product_seconds = job.symmetric_product(job.columns, BLOCK).seconds;
    let most_products = (MOST_OVERRUN * budget / product_seconds) as usize;
    let goal = Goal { most_products, ..lanczos_goal(job, relative) };
    let search = || plan.run(&Symmetric::new(gram.as_ref()), goal, budget, 0);
    let Outcome { mut eigen, ending, products } =
        Symmetric::among_its_threads(job.columns, search)?;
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
    let mut pairs = eigen.values.iter().zip(&eigen.residuals);
    let is_accurate = pairs.all(|(value, &residual)| residual <= relative * value + limit);
    Ok(if is_accurate { Some(eigen) } else { None })
}
