//! Estimating the spectrum from a sample of the rows, which the data's shape cannot tell.

use pcalab_linalg::factor::{eigen_by_svd, eigenvalues};

use super::Krylov;
use crate::data::SharedData;
use crate::plan::Plan;
use crate::{Cost, Data, Decay, Family, Job, Pca, Precision, Preprocessing, Request, Result};

/// The seconds that may be spent on a sample's whole spectrum, which alone shows the smallest variances.
const SPECTRUM_SECONDS: f64 = 0.3;
/// The seconds that may be spent on it when k lies too deep in the spectrum for Lanczos to estimate.
const DEEP_SPECTRUM_SECONDS: f64 = 3.0;
/// k is that deep once the shorter side of the data is under this many times k.
const DEEP_ORDER_A_PAIR: usize = 4;
/// The sample for a whole spectrum has so many rows for each column, and at least the number that follows.
const SPECTRUM_ROWS_A_COLUMN: usize = 8;
const SPECTRUM_LEAST_ROWS: usize = 2000;

/// The Lanczos steps that are taken on a sample.
const LANCZOS_PRODUCTS: usize = 4;
/// Their sample has so many rows for each pair that matters, and at least the number that follows.
const LANCZOS_ROWS_A_PAIR: usize = 10;
const LANCZOS_LEAST_ROWS: usize = 256;
/// Their sample has at least one block of rows in so many.
const MOST_THINNING: usize = 8;

/// A glance takes so many rows for each pair wanted, and at least the number that follows.
const GLANCE_ROWS_A_PAIR: usize = 2;
const GLANCE_LEAST_ROWS: usize = 64;
/// Variances count as level if a sample's scatter by less than this many times what chance would give.
/// Those that fall as 1/j give about twice as much, or more.
const LEVEL_SCATTER: f64 = 1.25;

/// What a pilot sketch found.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pilot {
    /// The problem, with its spectrum as estimated.
    pub job: Job,
    /// The largest distance of a column's mean from zero, in standard deviations.
    pub offset: f64,
}

impl Pilot {
    /// For a fit of the `shared` data under these `options`.
    pub(crate) fn of(shared: &SharedData<'_>, options: &Pca) -> Result<Self> {
        let (data, request) = Request::pose(options, shared, Family::Classical)?;
        let job = request.job(data);
        let data = data.in_f64();
        let moments = data.moments()?;
        let decay = match by_whole_spectrum(data, &job)? {
            Some(decay) => decay,
            None => by_lanczos(data, &job, options.seed)?,
        };
        let mut offset = 0.0f64;
        for (mean, &deviation) in moments.mean.iter().zip(&moments.deviation) {
            if deviation > 0.0 {
                offset = offset.max(mean.abs() / deviation);
            }
        }
        Ok(Self { job: Job { decay, ..job }, offset })
    }
}

/// A sample of one block of rows in this many still has `enough` rows. Sparse data is not sampled.
fn thinning(job: &Job, enough: usize) -> usize {
    if job.is_sparse() { 1 } else { (job.long_side() / enough).max(1) }
}

/// The job for one block in `every` of the rows of the data's tall form.
fn sample_job(job: &Job, every: usize) -> Job {
    Job { rows: job.long_side() / every, ..job.tall() }
}

/// The spectrum from the SVD of a sample, if that is affordable.
fn by_whole_spectrum(data: Data<'_>, job: &Job) -> Result<Option<Decay>> {
    let order = job.short_side();
    let every = thinning(job, (SPECTRUM_ROWS_A_COLUMN * order).max(SPECTRUM_LEAST_ROWS));
    let sample = sample_job(job, every);
    let is_deep = DEEP_ORDER_A_PAIR * job.components > order;
    let affordable = if is_deep { DEEP_SPECTRUM_SECONDS } else { SPECTRUM_SECONDS };
    if (sample.triangle() + sample.svd(order, 0)).seconds > affordable {
        return Ok(None);
    }
    let r_factor = data.tall().sampled(every).triangle(None)?;
    let values = eigen_by_svd(r_factor.as_ref(), 0)?.values;
    Ok(Some(Decay::of(job.components, order, |rank| values[rank as usize - 1])))
}

/// One block of rows in this many is enough to show the components around the k-th.
pub(super) fn lanczos_thinning(job: &Job) -> usize {
    let pairs = job.components + Plan::usual_block(job);
    thinning(job, (LANCZOS_ROWS_A_PAIR * pairs).max(LANCZOS_LEAST_ROWS)).min(MOST_THINNING)
}

/// The spectrum from a few Lanczos steps on a sample.
pub(super) fn by_lanczos(data: Data<'_>, job: &Job, seed: u64) -> Result<Decay> {
    let sample = data.tall().sampled(lanczos_thinning(job));
    Krylov::default().plan(job).probe(&sample, LANCZOS_PRODUCTS, seed)
}

/// The cost of [`by_lanczos`] on one block of rows in `every`. Only finding the means counts as a pass.
pub(super) fn lanczos_cost(job: &Job, every: usize) -> Cost {
    let steps = Krylov::default().plan(&sample_job(job, every)).cost_of(LANCZOS_PRODUCTS as f64);
    job.moments() + Cost { passes: 0.0, ..steps }
}

/// The job for the few rows of the data's tall form that a [`glance`] takes.
fn glance_job(job: &Job) -> Job {
    let rows = (GLANCE_ROWS_A_PAIR * job.components).max(GLANCE_LEAST_ROWS).min(job.long_side());
    Job { rows, precision: Precision::F64, ..job.tall() }
}

/// The spectrum from a few evenly spaced rows. So small a sample raises λₖ, but does show a steep fall,
/// a low rank or level noise. If anything is wrong with those rows, it is left for the fit to report.
pub(super) fn glance(data: Data<'_>, job: &Job) -> Option<Decay> {
    let count = glance_job(job).rows;
    let picks: Vec<usize> =
        (0..count).map(|i| (2 * i + 1) * job.long_side() / (2 * count)).collect();
    let rows = data.samples().ok()?.rows;
    let copy = if job.is_wide() { rows.transposed() } else { rows }.pick(&picks);
    let sample = if job.is_wide() { copy.source().transposed() } else { copy.source() };
    let Preprocessing { center, standardize, .. } = data.preprocessing();
    let preprocessing = Preprocessing { center, standardize, ..Preprocessing::default() };
    let shared = SharedData::of_samples(sample.into(), preprocessing).ok()?;
    let gram = Data::new(&shared).in_f64().tall().gram().ok()?;
    let values = eigenvalues(gram.matrix.as_ref()).ok()?;
    let range = values[0] / values[job.components - 1].max(0.0);
    // The leading values may be signal, and centring has made the last one zero.
    let leading = job.components / 2 + 1;
    let later = values.get(leading..values.len() - 1)?;
    let is_noise = is_level(later, job.short_side() - leading);
    let decay = if is_noise { job.decay.flattened(job.components) } else { job.decay };
    (range >= 1.0).then(|| decay.spanning(range.min(Decay::WIDEST_RANGE)))
}

/// Whether a sample's eigenvalues could come from so many equal variances. By Marchenko and Pastur, m
/// such `values` would have a variance of m/`variances` times the square of their mean.
fn is_level(values: &[f64], variances: usize) -> bool {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let scatter = values.iter().map(|value| (value / mean - 1.0).powi(2)).sum::<f64>() / count;
    scatter < LEVEL_SCATTER * count / variances as f64
}

/// The cost of [`glance`], which does not count as a pass.
pub(super) fn glance_cost(job: &Job) -> Cost {
    let sample = glance_job(job);
    let copy = Cost::matrix(sample.rows, sample.columns) + sample.bookkeeping() + sample.moments();
    let solving = sample.tall().gram() + sample.eigen(sample.short_side(), 0);
    Cost { passes: 0.0, ..copy + solving }
}

#[cfg(test)]
mod tests {
    use pcalab_linalg::random::Random;

    use super::*;
    use crate::{Mat, Source};

    #[test]
    fn a_glance_tells_level_noise_from_a_slope() {
        for shape @ (rows, columns) in [(2000, 400), (400, 2000)] {
            let noise = Random::new(1).matrix(rows, columns);
            let job = Job::new(shape, 20, Precision::F64);
            let fall_with = |exponent: f64| {
                let place = |i: usize, j: usize| 1.0 + if job.is_wide() { i } else { j } as f64;
                let data =
                    Mat::from_fn(rows, columns, |i, j| noise[(i, j)] / place(i, j).powf(exponent));
                let samples = Source::F64(data.as_ref()).into();
                let shared = SharedData::of_samples(samples, Preprocessing::default()).unwrap();
                glance(Data::new(&shared), &job).unwrap().past(4.0)
            };
            assert_eq!(fall_with(0.0), job.decay.flattened(20).past(4.0));
            assert_eq!(fall_with(0.5), job.decay.past(4.0));
        }
    }
}
