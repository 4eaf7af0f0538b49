use super::covariance::Refined;
use super::{Covariance, Krylov, Svd};
use crate::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Job, Precision,
    Request, Result,
};

/// The cheapest of [`Covariance`], [`Krylov`] and [`Svd`] that meets the tolerance.
///
/// **Method.** The three are ranked by operation count and tried in turn, in `f64` whatever the
/// data's precision. `krylov` gets as many passes as the next candidate would cost. An answer is
/// kept only if its residuals are small and rounding cannot have spoilt its smallest variance; for
/// `covariance` that means 32·ε·λ₁ ≤ tol·λₖ. `svd` is the last resort. Each change of method is
/// recorded in the model.
///
/// **Cost.** That of the cheapest candidate, plus the next if the first answer is turned down.
///
/// ```
/// // The second variance is 10⁻¹⁸ of the first: far below what a covariance matrix can hold.
/// let rows = [[1.0, 1e-9], [1.0, -1e-9], [-1.0, 1e-9], [-1.0, -1e-9]];
/// let model = pcalab::Pca::new().fit(&rows)?;
/// assert_eq!(model.run().backend, "svd");
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Auto;

/// What to try before `svd`, cheapest first.
fn candidates(job: &Job, memory: f64) -> Vec<Box<dyn Backend>> {
    let seconds = |backend: &dyn Backend| backend.cost(job).seconds();
    let fits = |backend: &dyn Backend| backend.cost(job).bytes <= memory;
    let (krylov, covariance) = (Krylov::default(), seconds(&Covariance));
    let mut candidates: Vec<Box<dyn Backend>> = Vec::new();
    if fits(&krylov) && !fits(&Covariance) {
        candidates.push(Box::new(krylov));
    } else if fits(&krylov) && seconds(&krylov) < covariance {
        candidates.extend([Box::new(krylov.within(job, covariance)) as _, Box::new(Refined) as _]);
    } else {
        candidates.push(Box::new(Refined));
        if fits(&krylov) && 2.0 * seconds(&krylov) < seconds(&Svd) {
            candidates.push(Box::new(krylov.within(job, seconds(&Svd))));
        }
    }
    candidates
}

impl Auto {
    /// For a backend that ends in classical PCA, and whose name the model is to bear.
    pub(super) fn decompose_unnamed(
        &self,
        data: Data<'_>,
        request: &Request,
    ) -> Result<Decomposition> {
        Ok(Decomposition { delegate: None, notes: Vec::new(), ..self.decompose(data, request)? })
    }
}

impl Backend for Auto {
    fn describe(&self) -> Description {
        Description {
            name: "auto",
            method: "the cheapest of covariance, krylov and svd that meets the tolerance",
            family: Family::Classical,
            accuracy: Accuracy::Stable,
            access: Access::Passes,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        let job = Job { precision: Precision::F64, ..*job };
        let least_memory = Krylov::default().cost(&job).bytes.min(Covariance.cost(&job).bytes);
        Cost { bytes: least_memory, ..candidates(&job, f64::INFINITY)[0].cost(&job) }
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        // With a share, k is unknown and may be large, which favours the direct methods.
        let job = Job { components: request.count_for_direct_method(data), ..request.job(data) };
        let wide = Job { precision: Precision::F64, ..job };
        let mut attempts: Vec<_> = candidates(&wide, request.memory)
            .into_iter()
            .map(|backend| (backend, data.in_f64()))
            .collect();
        let narrow = candidates(&job, request.memory).remove(0);
        if narrow.cost(&job).seconds() + 1e-3 < 0.8 * attempts[0].0.cost(&wide).seconds() {
            attempts.insert(0, (narrow, data));
        }
        let mut notes = Vec::new();
        let accept = |backend: &dyn Backend, mut found: Decomposition, mut notes: Vec<String>| {
            notes.append(&mut found.notes);
            Decomposition { notes, delegate: Some(backend.describe().name), ..found }
        };
        for (backend, data) in attempts {
            let found = Decomposition::solve(&*backend, data, request)?;
            let trusted = found.trusted(request.tolerance);
            let fault = match &found.shortfall {
                Some(shortfall) => shortfall.clone(),
                None if trusted < found.axes.ncols() => {
                    format!("PC{} is too small for it to resolve safely", trusted + 1)
                }
                None => return Ok(accept(&*backend, found, notes)),
            };
            notes.push(format!("`auto` moved on from `{}`: {fault}", backend.describe().name));
        }
        Ok(accept(&Svd, Decomposition::solve(&Svd, data.in_f64(), request)?, notes))
    }
}
