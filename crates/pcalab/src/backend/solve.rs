//! Running a backend, and the checks that its answer goes through.

use std::convert::Infallible;
use std::fmt;

use pcalab_linalg::dense::{orthogonality_loss, residual_norms};

use super::Backend;
use super::decomposition::Decomposition;
use super::description::{Access, Description};
use super::request::Request;
use crate::{Data, Error, Job, Mat, Note, NoteKind, Result, Tolerance};

/// Runs `backend` until it has enough pairs, then orders and checks them.
pub(crate) fn solve(
    backend: &dyn Backend,
    data: Data<'_>,
    request: &Request,
) -> Result<Decomposition> {
    let Ok(found) = solve_by::<Infallible>(backend.describe(), data, request, |data, request| {
        check_memory(backend, &request.job(data))?;
        Ok(Ok(backend.decompose(data, request)?))
    })?;
    Ok(found)
}

/// [`solve`] for a method that may decline, for a `Reason` that is not an error of the fit.
pub(crate) fn solve_by<Reason>(
    about: Description,
    data: Data<'_>,
    request: &Request,
    decompose: impl Fn(Data<'_>, &Request) -> Result<Result<Decomposition, Reason>>,
) -> Result<Result<Decomposition, Reason>> {
    let failure = |reason: String| Error::Backend { backend: about.name, reason };
    let lent = data.lent_to(about.name, about.access == Access::Dense);
    let mut request = *request;
    loop {
        let mut found = match decompose(lent, &request)? {
            Ok(found) => found,
            Err(reason) => return Ok(Err(reason)),
        };
        if found.completion.is_some() {
            return Ok(Ok(found));
        }
        if let Some(fault) = malformation(&found, data.shape().1) {
            return Err(failure(fault.into()));
        }
        sort(&mut found);
        let returned = found.axes.ncols();
        if let Some(count) = request.needed(&found.values[..returned], data)? {
            found.keep(count);
            check_accuracy(&mut found, data, request.tolerance)?;
            return Ok(Ok(found));
        }
        if returned < request.count {
            return Err(failure(format!("it returned {returned} of {} components", request.count)));
        }
        request.count = (2 * returned).min(data.largest_rank());
    }
}

/// Refuses a backend that expects to need more memory than the job allows.
pub(crate) fn check_memory(backend: &dyn Backend, job: &Job) -> Result<()> {
    check_need(backend.describe().name, job, || backend.least_memory(job))
}

/// Refuses the `backend` of this name if it needs more `bytes` than the job allows. They are worked
/// out only if the job has a limit.
pub(crate) fn check_need(
    backend: &'static str,
    job: &Job,
    bytes: impl FnOnce() -> f64,
) -> Result<()> {
    if job.memory.is_infinite() {
        return Ok(());
    }
    let needed = bytes();
    if needed > job.memory {
        return Err(Error::Memory { backend, needed, limit: job.memory });
    }
    Ok(())
}

/// What is wrong with the form of an answer for data with so many `columns`, if anything is.
fn malformation(found: &Decomposition, columns: usize) -> Option<&'static str> {
    let count = found.axes.ncols();
    let residuals_fit = found.residuals.as_ref().is_none_or(|residuals| residuals.len() == count);
    if found.axes.nrows() != columns || found.values.len() < count || !residuals_fit {
        Some("its values, axes and residuals do not match in size")
    } else if !found.axes.is_all_finite() || !found.values.iter().all(|value| value.is_finite()) {
        Some("its result holds a NaN or an infinity")
    } else {
        None
    }
}

/// Puts the largest value first. Negative values are rounding noise, and become zero.
fn sort(found: &mut Decomposition) {
    for value in &mut found.values {
        *value = value.max(0.0);
    }
    let mut order: Vec<usize> = (0..found.axes.ncols()).collect();
    order.sort_by(|&a, &b| found.values[b].total_cmp(&found.values[a]));
    if order.is_sorted() {
        return;
    }
    found.axes = Mat::from_fn(found.axes.nrows(), order.len(), |i, j| found.axes[(i, order[j])]);
    for list in std::iter::once(&mut found.values).chain(&mut found.residuals) {
        let sorted: Vec<f64> = order.iter().map(|&j| list[j]).collect();
        list[..order.len()].copy_from_slice(&sorted);
    }
}

/// Holds the residuals to the tolerance. An answer that came with none is measured first.
fn check_accuracy(found: &mut Decomposition, data: Data<'_>, tolerance: Tolerance) -> Result<()> {
    let axes = found.axes.as_ref();
    let residuals = match found.residuals.take() {
        Some(residuals) => residuals,
        None => {
            let loss = orthogonality_loss(axes);
            if loss > tolerance.residual_bound(1.0, 1.0) {
                let text = format!("the axes are orthonormal only to {loss:.1e}");
                found.shortfall = Some(Note::new(NoteKind::MissedTolerance, text));
            }
            residual_norms(data.in_f64().gram_times(axes)?, axes, &found.values)
        }
    };
    if found.shortfall.is_none() {
        found.shortfall = Miss::first(&found.values, &residuals, tolerance).map(Note::from);
    }
    found.residuals = Some(residuals);
    Ok(())
}

/// A component whose residual is too large for its eigenvalue.
pub(crate) struct Miss {
    component: usize,
    /// As a share of the largest eigenvalue.
    residual: f64,
    tolerance: Tolerance,
}

impl Miss {
    /// The first among `residuals`, if there is any.
    pub fn first(values: &[f64], residuals: &[f64], tolerance: Tolerance) -> Option<Self> {
        let largest = values[0];
        let meets = |j: usize| residuals[j] <= tolerance.residual_bound(values[j], largest);
        let component = (0..residuals.len()).find(|&j| !meets(j))?;
        Some(Self { component, residual: residuals[component] / largest, tolerance })
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "PC{} is the first to miss the tolerance of {:e}, with a residual of {:.1e} of the largest variance",
            self.component + 1,
            self.tolerance.relative,
            self.residual
        )
    }
}

impl From<Miss> for Note {
    fn from(miss: Miss) -> Self {
        Self::new(NoteKind::MissedTolerance, miss.to_string())
    }
}
