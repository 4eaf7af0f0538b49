use super::ppca::Ppca;
use crate::classical::{Cheapest, Krylov};
use crate::{
    Abilities, Backend, Cost, Data, Decomposition, Description, Impute, Job, Request, Result,
};

/// Whichever of [`Covariance`](super::Covariance), [`Krylov`] and [`Svd`](super::Svd) the cost model
/// expects to meet the tolerance soonest.
///
/// **Method.** The model assumes the [usual](crate::Decay::USUAL) spectrum, unless estimating it from a
/// sample stands to save time. `f32` data is computed in `f32` where that pays. `krylov` watches
/// its own convergence, and gives way once the rest looks dearer than a direct method. An answer is
/// kept only if its residuals are small and rounding cannot have spoilt a variance or an axis;
/// `covariance` may take one more pass to see to that. `svd` in `f64` is the last resort. The model
/// records the [choice](crate::Run::choice), and each change of method.
///
/// An [`Operator`](crate::Operator) goes to [`Krylov`], and data under [`Impute::Ppca`] to [`Ppca`].
///
/// **Cost.** That of its choice, plus any attempt that it turned down.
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

impl Backend for Auto {
    fn describe(&self) -> Description {
        Cheapest.describe()
    }

    fn abilities(&self) -> Abilities {
        Abilities { operators: true, fits_ppca: true, ..Cheapest.abilities() }
    }

    fn cost(&self, job: &Job) -> Cost {
        Cheapest.cost(job)
    }

    fn error(&self, job: &Job) -> Option<f64> {
        Cheapest.error(job)
    }

    fn least_memory(&self, job: &Job) -> f64 {
        Cheapest.least_memory(job)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let hand_to = |backend: &dyn Backend| {
            let found = backend.decompose(data, request)?;
            Ok(Decomposition { delegate: Some(backend.describe().name), ..found })
        };
        if let Some(Impute::Ppca { most_steps }) = request.options.impute {
            hand_to(&Ppca { most_steps })
        } else if data.is_operator() {
            hand_to(&Krylov::default())
        } else {
            Cheapest.decompose(data, request)
        }
    }
}
