//! The answer that backends are graded against.

mod direct;
mod iterative;
mod jacobi;
mod kernel;
mod start;
mod wanted;

use pcalab::{Mat, Pca, Result, Tolerance};
use pcalab_data::Planted;
use pcalab_linalg::dense::product;

use self::wanted::Wanted;
use crate::judge::centred::Centred;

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
    pub(crate) fn compute(data: &Centred<'_>, pca: &Pca, count: usize) -> Result<Self> {
        let wanted = Wanted::new(data, pca, count);
        let refined = wanted.refined;
        let mut reference = start::find(data, pca, wanted)?;
        let basis = reference.axes.subcols(0, refined);
        let (values, rotation) = jacobi::eigen(data.exact_gram(basis));
        let axes = product(basis, rotation.as_ref());
        reference.axes.subcols_mut(0, refined).copy_from(axes);
        for (variance, value) in reference.variances.iter_mut().zip(values) {
            *variance = data.variance(value.max(0.0));
        }
        reference.variances.sort_by(|a, b| b.total_cmp(a));
        Ok(reference)
    }

    /// Whether the tie of the last of `count` components may run on past the variances that it has.
    pub(crate) fn cuts_a_tie(&self, data: &Centred<'_>, pca: &Pca, count: usize) -> bool {
        self.axes.ncols() == self.variances.len()
            && Wanted::new(data, pca, count).cuts_a_tie(&self.variances)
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
