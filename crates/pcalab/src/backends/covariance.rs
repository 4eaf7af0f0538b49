use pcalab_linalg::dense::{product, residual_norms};
use pcalab_linalg::factor::{Eigen, leading_eigen};

use crate::solvers::krylov::Plan;
use crate::solvers::{ritz, stored_product_cost};
use crate::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Gram, Job, Mat,
    Precision, Request, Result, Tolerance,
};

/// The eigendecomposition of the smaller of AᵀA and AAᵀ.
///
/// **Method.** One fused pass checks, shifts and multiplies the data. A few pairs of a large matrix
/// are then found by block Lanczos, run down to rounding level; otherwise all are found directly.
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
        let order = job.short_side();
        let direct = Cost::eigen(order);
        let eigen = partial_search(order, job.components)
            .map_or(direct, |search| Cost { bytes: direct.bytes, ..search.cost });
        job.gram_pass()
            + Cost::per_thread(128, order)
            + Cost::matrix(order, order)
            + eigen
            + job.axes()
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        Decomposition::on_short_side(data, request, |tall| {
            pairs(&tall.gram()?, request.count_for_direct_method(data), data)
        })
    }
}

/// [`Covariance`] as `auto` runs it: where squaring has cost a few variances their digits but left
/// the axes good, one more pass measures the variances along those axes.
pub(super) struct Refined;

impl Backend for Refined {
    fn describe(&self) -> Description {
        Covariance.describe()
    }

    fn cost(&self, job: &Job) -> Cost {
        Covariance.cost(job)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        Decomposition::on_short_side(data, request, |tall| {
            let (gram, tolerance) = (tall.gram()?, request.tolerance);
            let found = pairs(&gram, request.count_for_direct_method(data), data)?;
            let count = request.needed(&found.values, data)?.unwrap_or(found.axes.ncols());
            let wider = count + (count / 4).max(8);
            if found.trusted(tolerance) >= count || 2 * wider > gram.matrix.nrows() {
                return Ok(found);
            }
            let mut wide = pairs(&gram, wider, data)?;
            wide.values.truncate(wider);
            let (largest, last) = (wide.values[0], wide.values[count - 1]);
            wide.residuals
                .iter_mut()
                .flatten()
                .for_each(|residual| *residual += wide.squaring_error * largest);
            if last <= wide.floor * largest
                || ritz::first_unresolved(&wide, count, tolerance).is_some()
            {
                return Ok(found);
            }
            ritz::settle(&mut wide, tall, count, tolerance)?;
            wide.keep(count);
            wide.values.truncate(count);
            Ok(wide)
        })
    }
}

fn pairs(gram: &Gram, count: usize, data: Data<'_>) -> Result<Decomposition> {
    let eigen = match leading_pairs(&gram.matrix, count, data)? {
        Some(eigen) => eigen,
        None => leading_eigen(gram.matrix.as_ref(), count)?,
    };
    let found = Decomposition::from_eigen(eigen, data.precision(), Decomposition::squared);
    Ok(Decomposition { squaring_error: gram.rounding(found.values[0]), ..found })
}

struct PartialSearch {
    plan: Plan,
    cost: Cost,
    /// The products that cost half as much as a full decomposition.
    budget: usize,
}

/// A search for `count` pairs, if that looks clearly cheaper than finding all of them.
fn partial_search(order: usize, count: usize) -> Option<PartialSearch> {
    let plan = Plan::new(order, count, if count < 64 { 4 } else { 8 });
    let step = plan.step_cost(stored_product_cost(order, plan.block));
    let (products, budget) =
        (plan.typical_products(), (0.5 * Cost::eigen(order).seconds() / step.seconds()) as usize);
    (products < budget).then_some(PartialSearch { plan, cost: step * products as f64, budget })
}

/// The leading pairs, as accurate as a full decomposition's, or `None` if that is the better way.
fn leading_pairs(gram: &Mat<f64>, count: usize, data: Data<'_>) -> Result<Option<Eigen>> {
    let Some(search) = partial_search(gram.nrows(), count) else { return Ok(None) };
    // Going far below the rounding in the matrix itself would gain nothing.
    let goal = (data.precision().epsilon() / 64.0).max(f64::EPSILON);
    let outcome = search.plan.solve(gram, &|_, largest| goal * largest, search.budget, 0)?;
    data.count_iterations(outcome.products);
    let mut eigen = outcome.eigen;
    eigen.values.truncate(count);
    eigen.vectors.truncate(gram.nrows(), count);
    eigen.residuals = residual_norms(
        product(gram.as_ref(), eigen.vectors.as_ref()),
        eigen.vectors.as_ref(),
        &eigen.values,
    );
    let limit = (goal - f64::EPSILON + Tolerance::rounding(Precision::F64)) * eigen.values[0];
    Ok((outcome.converged && eigen.residuals.iter().all(|&residual| residual <= limit))
        .then_some(eigen))
}
