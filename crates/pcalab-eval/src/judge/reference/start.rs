//! A subspace that holds the leading axes.

use pcalab::backends::{Auto, Covariance};
use pcalab::{Backend, Job, Pca, Precision, Result, Samples};
use pcalab_linalg::dense::{orthonormalize, product};
use pcalab_linalg::factor::symmetric_eigen;

use super::Reference;
use crate::judge::centred::Centred;

/// A Gram matrix is trusted for the eigenvalues within this factor of its largest.
const RANGE: f64 = 1e-4;
/// The time that a full decomposition may take, whatever the alternative costs.
const SECONDS: f64 = 30.0;

pub(super) fn direct_is_affordable(data: &Centred<'_>, pca: &Pca, count: usize) -> bool {
    let job = Job::new(data.shape(), count, Precision::F64);
    let direct = Covariance.cost(&job) * 2.0 + job.eigen(job.short_side(), job.short_side());
    direct.seconds <= SECONDS.max(4.0 * Auto.cost(&job).seconds)
        && pca.memory.is_none_or(|limit| direct.bytes <= limit as f64)
}

/// Every eigenvalue, with `count` axes and any more up to `end_of_ties`.
///
/// A Gram matrix blurs its small eigenvalues. So the directions that it resolved are set aside,
/// and a new one is formed from the data in the rest, until `count` directions are settled.
pub(super) fn direct(
    data: &Centred<'_>,
    count: usize,
    end_of_ties: impl Fn(&[f64]) -> usize,
) -> Result<Reference> {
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
        if settled >= count {
            break;
        }
        let rest = vectors.subcols(settled, order - settled).to_owned();
        let eigen = symmetric_eigen(tall.gram(Some(rest.as_ref())).as_ref(), rest.ncols())?;
        values[settled..].copy_from_slice(&eigen.values);
        vectors
            .subcols_mut(settled, rest.ncols())
            .copy_from(product(rest.as_ref(), eigen.vectors.as_ref()));
    }
    let end = end_of_ties(&values);
    vectors.truncate(order, if end <= order { end.max(count) } else { count });
    let mut axes = if rows < columns { tall.times(vectors.as_ref()) } else { vectors };
    orthonormalize(axes.as_mut(), 0);
    Ok(Reference {
        method: "a full eigendecomposition by separate code, refined in double-double arithmetic",
        variances: values.iter().map(|value| data.variance(value.max(0.0))).collect(),
        axes,
    })
}

/// `count` axes of data that is too large for a full decomposition.
pub(super) fn iterative(samples: Samples<'_>, pca: &Pca, count: usize) -> Result<Reference> {
    let tolerance = pca.tolerance.map_or(1e-10, |asked| asked.min(1e-10));
    let mut tight = pca.components(count).tolerance(tolerance).seed(!pca.seed);
    tight.in_f64 = true;
    tight.impute = None;
    let model = tight.fit_input(&Auto, samples)?;
    Ok(Reference {
        method: "a wider and tighter iterative run from another seed, refined in double-double arithmetic",
        variances: model.explained_variance().to_vec(),
        axes: model.components().expect("a classical model has axes").transpose().to_owned(),
    })
}
