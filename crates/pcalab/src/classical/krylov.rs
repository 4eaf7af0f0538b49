use pcalab_linalg::dense::orthonormalize;

use super::operators::Deflated;
use super::rejection::Rejection;
use super::{Svd, ritz};
use crate::plan::Plan;
use crate::solvers::SymmetricOperator;
use crate::solvers::krylov::{Ending, FIRST_LOOK, Goal, Sizes};
use crate::{
    Abilities, Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Error, Family,
    Job, Mat, Note, NoteKind, Request, Result, Setting,
};

/// The residuals wanted, as a share of the tolerance. The rest is left for rounding.
const RESIDUAL_SHARE: f64 = 0.5;
/// Refining leaves the square of the error that squaring made, over a gap that is most of the value.
/// That comes to about this many times the square.
const REFINED_ERROR: f64 = 1.5;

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
}

impl Default for Krylov {
    fn default() -> Self {
        Self { block: 0, iterations: 1000 }
    }
}

impl Krylov {
    /// The search on the shorter side of the data.
    pub(super) fn plan(&self, job: &Job) -> Plan {
        let tall = job.tall();
        let block = if self.block > 0 { self.block } else { Plan::usual_block(job) };
        Plan::new(&tall, block, |block| tall.gram_times(block))
    }

    fn goal(&self, job: &Job) -> Goal {
        let accuracy = Goal::new(RESIDUAL_SHARE * job.tolerance.relative, job.precision.epsilon());
        Goal { tolerance: Some(job.tolerance), most_products: self.iterations, ..accuracy }
    }

    /// What it spends before it can tell how long it will take.
    pub(super) fn cost_of_a_false_start(&self, job: &Job) -> Cost {
        job.moments().then(self.plan(job).cost_of(FIRST_LOOK as f64))
    }

    /// Decomposes the data, unless the rest of a search comes to look like taking more than `budget`
    /// seconds by the cost model.
    pub(super) fn decompose_within(
        &self,
        budget: f64,
        data: Data<'_>,
        request: &Request,
    ) -> Result<Result<Decomposition, Rejection>> {
        let tall = data.tall();
        let count = request.count;
        let search = |operator: &dyn SymmetricOperator, job: &Job| {
            self.search(operator, job, budget, data, request.seed)
        };
        let mut found = match search(&tall, &request.job(data))? {
            Ok(found) => found,
            Err(rejection) => return Ok(Err(rejection)),
        };

        // Squaring may have spoilt the pairs after those that are trusted.
        let trusted = found.trusted(request.tolerance);
        if found.shortfall.is_none() && trusted < count {
            let mut miss = refine_and_measure(&mut found, tall, request)?;
            if miss.is_some_and(|index| index > 0) {
                // Without the large pairs, the rounding in a product is on the scale of the small ones.
                let known = trusted.max(1);
                let deflated = Deflated { data: tall, known: found.axes.subcols(0, known) };
                let job = Job { components: count - known, ..request.job(tall) };
                match search(&deflated, &job)? {
                    Ok(rest) => replace_from(&mut found, known, rest),
                    Err(rejection) => return Ok(Err(rejection)),
                }
                miss = refine(&mut found, tall, request)?;
            }
            if found.shortfall.is_none()
                && let Some(index) = miss
            {
                let number = index + 1;
                let precision = tall.precision();
                let text =
                    format!("PC{number} is too small beside PC1 for it to resolve in {precision}");
                found.shortfall = Some(Note::new(NoteKind::LostToRounding, text));
            }
        }
        found.keep(count);
        found.values.truncate(count);
        Ok(Ok(found.with_axes_of(data, request)?))
    }

    /// The pairs of `operator` that `job` asks for, then some less accurate ones. Its products are
    /// counted as iterations on `data`.
    fn search(
        &self,
        operator: &dyn SymmetricOperator,
        job: &Job,
        budget: f64,
        data: Data<'_>,
        seed: u64,
    ) -> Result<Result<Decomposition, Rejection>> {
        let outcome = self.plan(job).run(operator, self.goal(job), budget, seed)?;
        data.count_iterations(outcome.products);
        if outcome.ending == Ending::Stopped {
            return Ok(Err(Rejection::too_slow(outcome.products)));
        }
        let shortfall = outcome.shortfall();
        let found = Decomposition::from_eigen(outcome.eigen, job.precision, Decomposition::squared);
        Ok(Ok(Decomposition { shortfall, ..found }))
    }
}

/// The first of the pairs wanted that may miss the tolerance, once they are refined.
fn first_miss(found: &Decomposition, tall: Data<'_>, request: &Request) -> Option<usize> {
    ritz::first_unresolved(found, 0..request.count, tall.shape().1, request.tolerance)
}

/// Refines all the pairs without squaring, and gives the first that may still miss the tolerance.
fn refine(found: &mut Decomposition, tall: Data<'_>, request: &Request) -> Result<Option<usize>> {
    ritz::refine(found, tall, 0)?;
    Ok(first_miss(found, tall, request))
}

/// [`refine`], with one more pass to measure the residuals that are in doubt. Until they are measured,
/// they allow for the worst that rounding can do.
fn refine_and_measure(
    found: &mut Decomposition,
    tall: Data<'_>,
    request: &Request,
) -> Result<Option<usize>> {
    let Some(doubted) = refine(found, tall, request)? else { return Ok(None) };
    let measured = ritz::measured(found, tall, doubted..request.count)?;
    Ok(first_miss(&measured, tall, request))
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
        let order = job.short_side();
        let kept = Sizes::new(order, job.components, Plan::usual_block(job)).keep;
        let refining = Cost::matrix(order, 2 * kept) + ritz::cost(&job.tall(), kept);
        let is_refined = job.squaring_error() > job.tolerance.relative
            && job.precision == job.tolerance.precision;
        let refining = if is_refined { refining } else { refining.memory() };
        let search = self.plan(job).cost(&self.goal(job));
        job.bookkeeping() + job.moments().then(search).then(refining).then(job.axes())
    }

    fn error(&self, job: &Job) -> Option<f64> {
        let after_refining = REFINED_ERROR * job.squaring_error().powi(2);
        Some(job.tolerance.relative.max(after_refining).max(Svd.error(job)?))
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        // A search with no limit on its time is never turned down.
        self.decompose_within(f64::INFINITY, data, request)?.map_err(|rejection| Error::Backend {
            backend: self.describe().name,
            reason: rejection.reason,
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
