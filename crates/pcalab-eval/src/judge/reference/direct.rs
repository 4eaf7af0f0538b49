//! A start from a full eigendecomposition of the Gram matrix of the shorter side.

use pcalab::backends::Covariance;
use pcalab::{Backend, Job, Pca, Precision, Result};
use pcalab_linalg::dense::{orthonormalize, product};
use pcalab_linalg::factor::symmetric_eigen;

use super::Reference;
use super::wanted::Wanted;
use crate::judge::centred::Centred;

/// A Gram matrix is trusted for the eigenvalues within this factor of its largest.
const RANGE: f64 = 1e-4;

/// Every eigenvalue, with the axes to be refined and any more that are tied, unless the cost model
/// expects that to take more than so many `seconds`.
///
/// A Gram matrix blurs its small eigenvalues. So the directions that it resolved are set aside,
/// and a new one is formed from the data in the rest, until the graded directions are settled.
pub(super) fn within(
    data: &Centred<'_>,
    pca: &Pca,
    wanted: Wanted,
    seconds: f64,
) -> Result<Option<Reference>> {
    let job = Job::new(data.shape(), wanted.refined, Precision::F64);
    let mut rounds = affordable_rounds(&job, pca, seconds);
    if rounds == 0 {
        return Ok(None);
    }
    let (rows, columns) = data.shape();
    let tall = if rows < columns { &data.transposed() } else { data };
    let order = rows.min(columns);
    let eigen = symmetric_eigen(tall.gram(None).as_ref(), order)?;
    let mut values = eigen.values;
    let mut vectors = eigen.vectors;
    let mut settled = 0;
    let noise = (f64::EPSILON / 4.0).powi(2) * values[0];
    while values[settled] > noise {
        let limit = RANGE * values[settled];
        settled += values[settled..].partition_point(|&value| value >= limit);
        if settled >= wanted.graded {
            break;
        }
        rounds -= 1;
        if rounds == 0 {
            return Ok(None);
        }
        let rest = vectors.subcols(settled, order - settled).to_owned();
        let eigen = symmetric_eigen(tall.gram(Some(rest.as_ref())).as_ref(), rest.ncols())?;
        values[settled..].copy_from_slice(&eigen.values);
        vectors
            .subcols_mut(settled, rest.ncols())
            .copy_from(product(rest.as_ref(), eigen.vectors.as_ref()));
    }
    vectors.truncate(order, wanted.end_of_ties(&values).unwrap_or(0).max(wanted.refined));
    let mut axes = if rows < columns { tall.times(vectors.as_ref()) } else { vectors };
    orthonormalize(axes.as_mut(), 0);
    Ok(Some(Reference {
        method: "a full eigendecomposition by separate code, refined in double-double arithmetic",
        variances: values.iter().map(|value| data.variance(value.max(0.0))).collect(),
        axes,
    }))
}

/// How many Gram matrices of a dense `job` can be formed and decomposed in so many `seconds`.
fn affordable_rounds(job: &Job, pca: &Pca, seconds: f64) -> usize {
    let order = job.short_side();
    let first = job.tall().gram() + job.eigen(order, order);
    let later = first + job.product(job.long_side(), order, order);
    let bytes = Covariance.cost(job).bytes + job.eigen(order, order).bytes;
    if first.seconds > seconds || pca.memory.is_some_and(|limit| bytes > limit as f64) {
        return 0;
    }
    1 + ((seconds - first.seconds) / later.seconds) as usize
}
