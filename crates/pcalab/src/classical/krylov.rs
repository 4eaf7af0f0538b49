use pcalab_linalg::dense::orthonormalize;

use super::ritz;
use crate::solvers::krylov::{FIRST_LOOK, Goal, Plan};
use crate::solvers::{Deflated, SymmetricOperator};
use crate::{
    Abilities, Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Error, Family,
    Job, Mat, Note, NoteKind, Request, Result, Setting,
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
/// within the basis and, if that is not enough, sought again without the large ones.
/// Those under 32·ε·λ₁ are reported as zero.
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
    /// It refuses to go on once the rest looks like taking more than these seconds, by the cost model.
    pub rival: f64,
}

impl Default for Krylov {
    fn default() -> Self {
        Self { block: 0, iterations: 1000, rival: f64::INFINITY }
    }
}

impl Krylov {
    pub(crate) fn plan(&self, job: &Job) -> Plan {
        let (tall, block) =
            (job.tall(), if self.block > 0 { self.block } else { Plan::usual_block(job) });
        Plan::new(&tall, block, |block| tall.gram_times(block))
    }

    fn goal(&self, job: &Job) -> Goal {
        let accuracy = Goal::new(0.5 * job.tolerance.relative, job.precision.epsilon());
        Goal {
            tolerance: Some(job.tolerance),
            products: self.iterations,
            rival: self.rival,
            ..accuracy
        }
    }

    /// What it spends before it can tell how long it will take.
    pub(super) fn cost_of_a_look(&self, job: &Job) -> Cost {
        job.moments().then(self.plan(job).cost_of(FIRST_LOOK as f64))
    }

    /// The pairs of `operator` that `job` asks for, then some less accurate ones.
    fn search(
        &self,
        operator: &dyn SymmetricOperator,
        job: &Job,
        data: Data<'_>,
        seed: u64,
    ) -> Result<Decomposition> {
        let outcome = self.plan(job).solve(operator, &self.goal(job), seed)?;
        data.count_iterations(outcome.products);
        if outcome.eigen.vectors.ncols() == 0 {
            let reason = format!(
                "after {} passes, the rest looked dearer than a direct method",
                outcome.products
            );
            return Err(Error::Unsuited { backend: "krylov", reason: reason.into() });
        }
        let shortfall = outcome.shortfall();
        let found = Decomposition::from_eigen(outcome.eigen, job.precision, Decomposition::squared);
        Ok(Decomposition { shortfall, ..found })
    }

    /// Makes good the pairs after the first `trusted`, which squaring may have spoilt.
    fn resolve(
        &self,
        found: &mut Decomposition,
        trusted: usize,
        tall: Data<'_>,
        request: &Request,
    ) -> Result<()> {
        let order = tall.shape().1;
        let unresolved = |found: &Decomposition| {
            ritz::first_unresolved(found, 0..request.count, order, request.tolerance)
        };
        ritz::refine(found, tall, 0)?;
        let Some(doubted) = unresolved(found) else { return Ok(()) };
        // The residuals so far allow for the worst that rounding can do.
        let mut miss = unresolved(&ritz::measured(found, tall, doubted..request.count)?);
        if miss.is_some_and(|index| index > 0) {
            let known = trusted.max(1);
            let operator = Deflated { data: tall, known: found.axes.subcols(0, known) };
            let job = Job { components: request.count - known, ..request.job(tall) };
            let rest = self.search(&operator, &job, tall, request.seed)?;
            replace_from(found, known, rest);
            ritz::refine(found, tall, 0)?;
            miss = unresolved(found);
        }
        let doubt = miss.map(|index| {
            let precision = tall.precision();
            let text =
                format!("PC{} is too small beside PC1 for it to resolve in {precision}", index + 1);
            Note::new(NoteKind::LostToRounding, text)
        });
        found.shortfall = found.shortfall.take().or(doubt);
        Ok(())
    }
}

/// Puts the axes and residuals of `rest` in the place of those from `first` on.
fn replace_from(found: &mut Decomposition, first: usize, rest: Decomposition) {
    let order = found.axes.nrows();
    let width = order.min(first + rest.axes.ncols());
    found.axes = Mat::from_fn(order, width, |i, j| {
        if j < first { found.axes[(i, j)] } else { rest.axes[(i, j - first)] }
    });
    orthonormalize(found.axes.as_mut(), first);
    if let Some(residuals) = &mut found.residuals {
        residuals.splice(first.., rest.residuals.into_iter().flatten().take(width - first));
    }
    found.shortfall = rest.shortfall;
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

    fn abilities(&self) -> Abilities {
        Abilities { operators: true, ..Abilities::of(self.describe()) }
    }

    fn cost(&self, job: &Job) -> Cost {
        let (plan, count) = (self.plan(job), job.components);
        let kept = (count + (count / 2).max(2 * Plan::usual_block(job))).min(job.short_side());
        let refining = Cost::matrix(job.short_side(), 2 * kept) + ritz::cost(&job.tall(), kept);
        let is_refined = job.squaring_error() > job.tolerance.relative
            && job.precision == job.tolerance.precision;
        let refining = if is_refined { refining } else { refining.memory() };
        job.bookkeeping()
            + job.moments().then(plan.cost(&self.goal(job))).then(refining).then(job.axes())
    }

    fn error(&self, job: &Job) -> Option<f64> {
        // Refining leaves the square of what squaring did, over a gap of most of the value.
        Some(
            job.tolerance
                .relative
                .max(1.5 * job.squaring_error().powi(2))
                .max(super::Svd.error(job)?),
        )
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let count = request.count;
        Decomposition::on_short_side(data, request, |tall| {
            let mut found = self.search(&tall, &request.job(data), data, request.seed)?;
            let trusted = found.trusted(request.tolerance);
            if found.shortfall.is_none() && trusted < count {
                self.resolve(&mut found, trusted, tall, request)?;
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
