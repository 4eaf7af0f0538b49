//! A quick look at the data, for what its shape cannot tell.

use pcalab_linalg::factor::eigen_by_svd;

use crate::backends::{Covariance, Krylov};
use crate::data::Ledger;
use crate::solvers::krylov::Plan;
use crate::{Backend, Data, Decay, Family, Job, Pca, Preprocessing, Request, Result, Source};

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
    pub fn pilot(&self, source: Source<'_>) -> Result<Pilot> {
        /// The most seconds for a sample's whole spectrum, which alone shows the smallest variances.
        const AFFORDABLE: f64 = 0.3;
        let (job, ledger) = (self.job(source, Family::Classical)?, Ledger::default());
        let data = Data::new(source, self.preprocessing, &ledger).in_f64();
        let (order, moments) = (job.short_side(), data.moments()?);
        let every =
            if job.density < 1.0 { 1 } else { (job.long_side() / (8 * order).max(2000)).max(1) };
        let sample = Job { rows: job.long_side() / every, ..job.tall() };
        let whole = (sample.triangle() + sample.svd(order, 0)).seconds;
        let is_deep = 4 * job.components > order && whole <= 10.0 * AFFORDABLE;
        let decay = if whole <= AFFORDABLE || is_deep {
            let values =
                eigen_by_svd(tall(data).sampled(every).triangle(None)?.as_ref(), 0)?.values;
            Decay::of(job.components, order, |rank| values[rank as usize - 1])
        } else {
            by_lanczos(data, &job, self.seed)?
        };
        let columns = moments.mean.iter().zip(&moments.deviation).filter(|column| *column.1 > 0.0);
        let offset = columns.map(|(mean, deviation)| mean.abs() / deviation).fold(0.0, f64::max);
        Ok(Pilot { job: Job { decay, ..job }, offset })
    }
}

fn tall(data: Data<'_>) -> Data<'_> {
    if data.shape().0 < data.shape().1 { data.transposed() } else { data }
}

/// One block of rows in so many is enough to show the components around the k-th.
pub(crate) fn thinning(job: &Job) -> usize {
    let enough = (10 * (job.components + Plan::usual_block(job))).max(256);
    if job.density < 1.0 { 1 } else { (job.long_side() / enough).clamp(1, 8) }
}

/// The spectrum, from a few Lanczos steps on a sample.
pub(crate) fn by_lanczos(data: Data<'_>, job: &Job, seed: u64) -> Result<Decay> {
    Krylov::default().plan(job).probe(&tall(data).sampled(thinning(job)), PRODUCTS, seed)
}

/// The rows whose covariance shows the range of the variances wanted.
pub(crate) fn run_of_rows(job: &Job) -> usize {
    (job.rows / 32).max(4 * job.columns).min(job.rows)
}

/// That range, from a run of rows in the middle, which needs no pass for the means. Anything wrong with
/// those rows is left for the fit itself to report.
pub(crate) fn by_covariance(data: Data<'_>, request: &Request) -> Option<Decay> {
    let (job, ledger) = (request.job(data), Ledger::default());
    let (count, preprocessing) =
        (run_of_rows(&job), Preprocessing { ddof: 0, ..data.preprocessing() });
    let first = (job.rows - count) / 2;
    let sample = Data::new(data.source().rows(first..first + count), preprocessing, &ledger);
    let values = Covariance.decompose(sample, request).ok()?.values;
    Some(job.decay.spanning((values[0] / values[job.components - 1].max(0.0)).min(1e32)))
}
