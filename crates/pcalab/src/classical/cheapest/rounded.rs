//! `covariance` in 16-bit fixed point, whose products are four times as fast as those of `f64`.
//!
//! Rounding moves each entry by about 10⁻⁴ of its column's size. Those errors average out over the rows,
//! so the pairs of the rounded matrix often meet the tolerance of `f32` as they stand. If they do not,
//! one pass in `f64` makes the matrix exact on their span, and solving it again about squares the
//! error. None of that is assumed: an answer is kept only if its [`Certificate`] holds.

use pcalab_linalg::factor::Eigen;

use super::certificate::Certificate;
use crate::classical::rejection::{Rejection, Setback};
use crate::classical::stored;
use crate::{Cost, Data, Decomposition, Job, Precision, Request, Result};

/// The certified residual of a pair is about this times λ·√(Σλ / nλ).
const USUAL_RESIDUAL: f64 = 5e-4;
/// A refinement is counted on if that residual is over this share of the tolerance.
const DOUBTFUL_SHARE: f64 = 0.6;
/// The values count as close together if the last of the spare ones is over this share of the k-th.
const CLOSE_TOGETHER: f64 = 0.98;
/// Among such values, one refinement is taken to shrink a residual by only this factor.
const CROWDED_GAIN: f64 = 1e3;
/// The least number of pairs past the k-th. They show that none which belongs before it was missed.
const LEAST_SPARE: usize = 4;
/// A pass in `f64` takes this many vectors at the price of one.
const VECTORS_A_LINE: usize = 8;
/// The rounded matrix is solved to this share of each value, which is about its own error.
const ROUGH_RESIDUAL: f64 = 5e-6;
/// The share of the tolerance that the solver may use up.
const SOLVER_SHARE: f64 = 0.1;
/// A second refinement is needed where the values around the k-th lie close together.
const MOST_REFINEMENTS: usize = 2;
/// Refining is hopeless if a relative residual is this many times the root of the tolerance.
const HOPELESS: f64 = 10.0;

/// The pairs that are found when `count` of `order` are wanted.
fn span_width(order: usize, count: usize) -> usize {
    (count + LEAST_SPARE).next_multiple_of(VECTORS_A_LINE).min(order)
}

/// The residual that is expected of the last pair before any refinement, as a share of its value.
fn expected_residual(job: &Job) -> f64 {
    let total = job.decay.total(job.components, job.short_side());
    USUAL_RESIDUAL * (total / job.long_side() as f64).sqrt()
}

/// The refinements that should bring that residual within the tolerance.
fn expected_refinements(job: &Job) -> f64 {
    let residual = expected_residual(job);
    let allowed = DOUBTFUL_SHARE * job.tolerance.relative;
    let is_crowded = job.decay.past(LEAST_SPARE as f64) > CLOSE_TOGETHER;
    if residual <= allowed {
        0.0
    } else if is_crowded && residual > CROWDED_GAIN * allowed {
        2.0
    } else {
        1.0
    }
}

/// Whether the answer to `job` should meet the tolerance, as it stands or once it is refined.
pub fn can_meet(job: &Job) -> bool {
    let in_f64 = Job { precision: Precision::F64, ..*job };
    expected_residual(job).powi(2).max(in_f64.squaring_error()) <= job.tolerance.relative
}

pub fn cost(job: &Job) -> Cost {
    let order = job.short_side();
    let span = Job { components: span_width(order, job.components), ..job.tall() };
    let mut solving =
        Cost::matrix(order, 2 * span.components) + stored::cost(&span, ROUGH_RESIDUAL);
    let refining = cost_of_refining(&span, span.components);
    // Its memory is counted in any case, since only the certificate will tell.
    solving = solving.then(refining * expected_refinements(job));
    // Tall data gets its means in the pass that forms the matrix.
    let means = if job.is_wide() { job.moments() } else { Cost::default() };
    let passes = means.then(job.tall().rounded_gram());
    job.bookkeeping() + passes.then(Cost::matrix(order, order) + solving).then(job.axes())
}

/// The cost of making the matrix exact on `width` vectors, and of solving it again for a `span`.
fn cost_of_refining(span: &Job, width: usize) -> Cost {
    let span = Job { precision: Precision::F64, ..*span };
    let order = span.columns;
    let correcting = span.product(order, order, width) * 3.0 + Cost::matrix(order, 4 * width);
    let solving = stored::cost(&span, SOLVER_SHARE * span.tolerance.relative);
    span.gram_times(width).then(correcting + solving)
}

/// Decomposes the data, or declines if the answer cannot be certified within `budget` seconds.
pub fn decompose_within(
    budget: f64,
    data: Data<'_>,
    request: &Request,
) -> Result<Result<Decomposition, Rejection>> {
    let tall = data.tall();
    let order = tall.shape().1;
    let tolerance = request.tolerance;
    let job_for = |count: usize| Job {
        components: span_width(order, count),
        precision: Precision::F64,
        ..request.job(tall)
    };
    let mut gram = tall.rounded_gram(request.seed)?;
    let all = job_for(request.count_for_direct_method(data));
    let mut eigen = stored::leading_pairs(&gram.matrix, &all, ROUGH_RESIDUAL, tall)?;
    let mut refinements = 0;
    loop {
        let found = eigen.vectors.ncols();
        let count = request.needed(&eigen.values[..found], data)?.unwrap_or(found);
        let job = job_for(count);
        keep_first(&mut eigen, job.components);
        let certificate = Certificate::new(&gram, &eigen, count, tall)?;
        let Some(first) = certificate.first_in_doubt(tolerance) else {
            let residuals = Some(certificate.residuals);
            let found = Decomposition::squared(eigen.values, eigen.vectors, Precision::F64);
            let request = &request.with_count(count);
            let mut found = Decomposition { residuals, ..found }.with_axes_of(data, request)?;
            // The spare values are not certified.
            found.values.truncate(count);
            return Ok(Ok(found));
        };

        let doubted = eigen.vectors.get(.., first - first % VECTORS_A_LINE..);
        let is_promising = certificate.worst_share() <= HOPELESS * tolerance.relative.sqrt();
        let has_room = refinements < MOST_REFINEMENTS && gram.exact_span.ncols() < order;
        if !is_promising || !has_room || cost_of_refining(&job, doubted.ncols()).seconds > budget {
            // A value under its own residual may be nothing but rounding.
            let is_resolved = certificate.worst_share() < 1.0;
            let range =
                if is_resolved { eigen.values[0] / eigen.values[count - 1] } else { f64::NAN };
            let reason = "its rounding could not be shown to lie within the tolerance".into();
            return Ok(Err(Rejection { setback: Setback::RangeTooWide { range }, reason }));
        }
        gram.make_exact(doubted, tall)?;
        let relative = ROUGH_RESIDUAL.min(SOLVER_SHARE * tolerance.relative);
        eigen = stored::leading_pairs(&gram.matrix, &job, relative, tall)?;
        refinements += 1;
    }
}

fn keep_first(eigen: &mut Eigen, count: usize) {
    let count = count.min(eigen.vectors.ncols());
    eigen.values.truncate(count);
    eigen.vectors.truncate(eigen.vectors.nrows(), count);
    eigen.residuals.truncate(count);
}
