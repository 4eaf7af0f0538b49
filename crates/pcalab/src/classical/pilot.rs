//! A quick look at the data, for what its shape cannot tell.

use pcalab_linalg::factor::eigen_by_svd;

use super::{Covariance, Krylov};
use crate::data::SharedData;
use crate::solvers::krylov::Plan;
use crate::{Backend, Data, Decay, Family, Job, Pca, Preprocessing, Request, Result, Samples};

/// Lanczos steps on the sample.
pub(crate) const PRODUCTS: usize = 4;

/// What a pilot sketch found.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pilot {
    /// The problem, with its spectrum as estimated.
    pub job: Job,
    /// The largest distance of a column's mean from zero, in standard deviations.
    pub offset: f64,
}

impl Pca {
    /// Checks the data, and estimates its spectrum from a sample. That takes a pass or two.
    pub fn pilot<'a>(&self, samples: impl Into<Samples<'a>>) -> Result<Pilot> {
        /// The most seconds for a sample's whole spectrum, which alone shows the smallest variances.
        const AFFORDABLE: f64 = 0.3;
        let shared = SharedData::of_samples(samples.into(), self.preprocessing)?;
        let (data, request) = Request::pose(self, &shared, Family::Classical)?;
        let job = request.job(data);
        let data = data.in_f64();
        let order = job.short_side();
        let moments = data.moments()?;
        let every =
            if job.density < 1.0 { 1 } else { (job.long_side() / (8 * order).max(2000)).max(1) };
        let sample = Job { rows: job.long_side() / every, ..job.tall() };
        let whole = (sample.triangle() + sample.svd(order, 0)).seconds;
        let is_deep = 4 * job.components > order && whole <= 10.0 * AFFORDABLE;
        let decay = if whole <= AFFORDABLE || is_deep {
            let values =
                eigen_by_svd(data.tall().sampled(every).triangle(None)?.as_ref(), 0)?.values;
            Decay::of(job.components, order, |rank| values[rank as usize - 1])
        } else {
            by_lanczos(data, &job, self.seed)?
        };
        let columns = moments.mean.iter().zip(&moments.deviation).filter(|column| *column.1 > 0.0);
        let offset = columns.map(|(mean, deviation)| mean.abs() / deviation).fold(0.0, f64::max);
        Ok(Pilot { job: Job { decay, ..job }, offset })
    }
}

/// One block of rows in so many is enough to show the components around the k-th.
pub(crate) fn thinning(job: &Job) -> usize {
    let enough = (10 * (job.components + Plan::usual_block(job))).max(256);
    if job.density < 1.0 { 1 } else { (job.long_side() / enough).clamp(1, 8) }
}

/// The spectrum, from a few Lanczos steps on a sample.
pub(crate) fn by_lanczos(data: Data<'_>, job: &Job, seed: u64) -> Result<Decay> {
    Krylov::default().plan(job).probe(&data.tall().sampled(thinning(job)), PRODUCTS, seed)
}

/// The rows whose covariance shows the range of the variances wanted.
pub(crate) fn run_of_rows(job: &Job) -> usize {
    (job.rows / 32).max(4 * job.columns).min(job.rows)
}

/// That range, from a run of rows in the middle, which needs no pass for the means. Anything wrong with
/// those rows is left for the fit itself to report.
pub(crate) fn by_covariance(data: Data<'_>, request: &Request) -> Option<Decay> {
    let job = request.job(data);
    let count = run_of_rows(&job);
    let first = (job.rows - count) / 2;
    let block = data.samples().ok()?.block(first..first + count);
    let shared =
        SharedData::of_samples(block, Preprocessing { ddof: 0, ..data.preprocessing() }).ok()?;
    let sample = Data::new(&shared);
    if sample.sample_count() == 0 {
        return None;
    }
    let values = Covariance.decompose(sample, request).ok()?.values;
    Some(job.decay.spanning((values[0] / values[job.components - 1].max(0.0)).min(1e32)))
}
