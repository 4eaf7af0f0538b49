use crate::solvers::krylov::Plan;
use crate::solvers::{gram_product_cost, ritz};
use crate::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Job, Request,
    Result, Setting,
};

/// Randomized block Krylov iteration, run until the residuals meet the tolerance.
///
/// **Method.** Block Lanczos on the smaller of AᵀA and AAᵀ, neither of which is formed. Where
/// subspace iteration keeps only its latest block, this keeps them all, and so needs about the
/// square root of the passes on a flat spectrum. Restarts bound the memory.
///
/// **Cost.** One pass of 4·n·d·`block` operations a step, typically 15 to 40 steps, and a basis of
/// about 2.5·k + 12·`block` vectors of length min(n, d).
///
/// **Accuracy.** Meets the tolerance or says that it did not. Small variances are refined by an SVD
/// within the basis. Those under 32·ε·λ₁ are reported as zero.
///
/// ```
/// use pcalab::{Mat, Pca, backends::Krylov};
/// let data = Mat::from_fn(300, 200, |i, j| ((i * j) as f64).sqrt().sin());
/// let model = Pca::new().components(3).fit_with(&Krylov::default(), &data)?;
/// assert!(model.run().residuals.iter().all(|&residual| residual < 1e-8));
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Krylov {
    /// Vectors multiplied in each pass, or 0 to choose from k.
    pub block: usize,
    /// The steps after which it gives up, once it has k vectors.
    pub iterations: usize,
}

impl Default for Krylov {
    fn default() -> Self {
        Self { block: 0, iterations: 1000 }
    }
}

impl Krylov {
    /// Gives up once it has cost as much as `seconds` of other work.
    pub(super) fn within(self, job: &Job, seconds: f64) -> Self {
        Self { iterations: (seconds / self.step_cost(job).seconds()) as usize, ..self }
    }

    fn plan(&self, job: &Job) -> Plan {
        match self.block {
            0 if job.density < 1.0 => Plan::for_sparse(job.short_side(), job.components),
            0 => Plan::for_passes(job.short_side(), job.components, job.precision),
            block => Plan::new(job.short_side(), job.components, block),
        }
    }

    fn step_cost(&self, job: &Job) -> Cost {
        let plan = self.plan(job);
        plan.step_cost(gram_product_cost(job, plan.block))
            + Cost::per_thread(2 * plan.block + 128, job.short_side())
    }
}

impl Backend for Krylov {
    fn describe(&self) -> Description {
        Description {
            name: "krylov",
            method: "randomized block Krylov, run until the residuals meet the tolerance",
            family: Family::Classical,
            accuracy: Accuracy::ToTolerance,
            access: Access::Passes,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        job.pass(0) + self.step_cost(job) * self.plan(job).typical_products() as f64 + job.axes()
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let (count, tolerance, precision) = (request.count, request.tolerance, data.precision());
        let target = |value: f64, largest: f64| {
            0.5 * tolerance.relative * value + precision.epsilon() * largest
        };
        Decomposition::on_short_side(data, request, |tall| {
            let outcome = self.plan(&request.job(data)).solve(
                &tall,
                &target,
                self.iterations,
                request.seed,
            )?;
            data.count_iterations(outcome.products);
            let shortfall = outcome.shortfall();
            let mut found =
                Decomposition::from_eigen(outcome.eigen, precision, Decomposition::squared);
            if shortfall.is_some() {
                found.shortfall = shortfall;
            } else {
                ritz::settle(&mut found, tall, count, tolerance)?;
            }
            found.keep(count);
            found.values.truncate(count);
            Ok(found)
        })
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting {
                key: "block",
                help: "vectors multiplied in each pass; 0 chooses from k",
                value: &mut self.block,
            },
            Setting {
                key: "iterations",
                help: "steps after which it gives up",
                value: &mut self.iterations,
            },
        ]
    }
}
