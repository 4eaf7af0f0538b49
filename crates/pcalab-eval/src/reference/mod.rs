//! The answer that backends are graded against.

mod jacobi;
mod kernel;
mod start;

use std::ops::Range;

use pcalab::{Mat, Pca, Result, Source, Tolerance};
use pcalab_data::Planted;
use pcalab_linalg::dense::product;

use crate::centred::Centred;

/// The leading eigenpairs of the covariance, known better than any backend computes them.
#[derive(Clone, Debug)]
pub struct Reference {
    /// Where it comes from, in a line.
    pub method: &'static str,
    /// Descending. Those left off the end are zero, or too far down to matter.
    pub variances: Vec<f64>,
    /// d rows, and one column for each of the leading variances.
    pub axes: Mat<f64>,
}

impl From<&Planted> for Reference {
    fn from(planted: &Planted) -> Self {
        Self::planted(&planted.variances, &planted.axes)
    }
}

impl Reference {
    pub(crate) fn planted(variances: &[f64], axes: &Mat<f64>) -> Self {
        Self { method: "the planted answer", variances: variances.into(), axes: axes.clone() }
    }

    /// Finds a subspace that holds the leading `count` axes with room to spare, then solves the
    /// problem within it (Rayleigh-Ritz) in twice the precision of `f64`. An error of δ in the
    /// subspace leaves only δ² in the variances.
    pub(crate) fn compute(
        source: Source<'_>,
        data: &Centred<'_>,
        pca: &Pca,
        count: usize,
    ) -> Result<Self> {
        let (rows, columns) = data.shape();
        let refined = (2 * count + 8).min(rows).min(columns);
        let tolerance = Tolerance::new(pca.tolerance, source.precision());
        let mut found = match start::direct_is_affordable(source, pca, refined) {
            true => start::direct(data, refined, |values| ties(values, count - 1, tolerance))?,
            false => start::iterative(source, pca, refined)?,
        };
        let basis = found.axes.subcols(0, refined);
        let (values, rotation) = jacobi::eigen(data.exact_gram(basis));
        let axes = product(basis, rotation.as_ref());
        found.axes.subcols_mut(0, refined).copy_from(axes);
        for (variance, value) in found.variances.iter_mut().zip(values) {
            *variance = data.variance(value.max(0.0));
        }
        found.variances.sort_by(|a, b| b.total_cmp(a));
        Ok(found)
    }

    /// Whether rounding in `f64` could account for all the variance of component `index`.
    pub fn is_null(&self, index: usize) -> bool {
        self.variance(index).sqrt() <= Tolerance::CONSTANT * f64::EPSILON * self.variance(0).sqrt()
    }

    /// The variance of component `index`.
    pub fn variance(&self, index: usize) -> f64 {
        self.variances.get(index).copied().unwrap_or(0.0)
    }
}

/// The components whose axes the data does not tell apart from that of `index`; the range ends at
/// `usize::MAX` if that takes in the null space.
///
/// A disturbance turns an axis by about its own size over the gap to the next variance. Two axes
/// are tied if rounding the data, or a residual within the default tolerance, could so turn them by
/// a degree. (The tolerance's c is about the number of degrees in a radian.)
pub(crate) fn ties(values: &[f64], index: usize, tolerance: Tolerance) -> Range<usize> {
    let own = values.get(index).copied().unwrap_or(0.0);
    let default = Tolerance::new(None, tolerance.precision).relative;
    let window = Tolerance { relative: tolerance.relative.min(default).to_degrees(), ..tolerance };
    let tied = |other: f64| (other - own).abs() <= window.value_bound(own.max(other), values[0]);
    let first = values.partition_point(|&other| other > own && !tied(other));
    match tied(0.0) {
        true => first..usize::MAX,
        false => first..values.partition_point(|&other| other > own || tied(other)),
    }
}
