//! A fitted model, and what is known of it.

mod apply;
mod basis;
mod degenerate;
mod density;
mod distances;
mod gaps;
mod genotypes;
mod limits;
mod record;
mod run;
mod shrinkage;
mod steps;
mod variances;
mod varimax;
mod whitening;

pub(crate) use basis::{Basis, Projection};
pub(crate) use limits::{Tails, held_out};
use std::sync::Arc;

pub use run::Run;
use shrinkage::Shrinkage;
pub(crate) use variances::{Eigenvalues, Variances};
use whitening::Whitener;

use crate::data::RowAxes;
use crate::kernel::KernelMap;
use crate::robust::{ControlLimits, Subspace};
use crate::{
    Alleles, Categorical, Encoder, Error, Family, Gaps, Mat, MatRef, Preprocessing, Result, Scree,
};

/// k principal components of data with d columns. Its numbers are `f64` whatever the data's were.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    encoder: Encoder,
    basis: Basis,
    variances: Variances,
    run: Run,
    /// What is done to the scores, if they are whitened.
    whitener: Option<Whitener>,
    /// The limits on outliers, if it was given any.
    limits: Option<ControlLimits>,
    scree: Option<Scree>,
    shrinkage: Shrinkage,
    /// What the scores are divided by, if the model is [unshrunk](Self::unshrunk).
    undone_shrinkage: Option<Vec<f64>>,
}

/// The name, as the file has it, of a part of a model that does not fit the rest.
pub(crate) struct Inconsistent(&'static str);

impl From<Inconsistent> for Error {
    fn from(Inconsistent(part): Inconsistent) -> Self {
        Self::invalid(format!("the model's `{part}`"), "at odds with the rest", "as a fit makes it")
    }
}

/// `PC1` to `PC{count}`.
pub fn component_names(count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("PC{number}")).collect()
}

impl Model {
    /// The one way to make a model, whether from a fit or from a file. It checks that the parts agree.
    pub(crate) fn new(
        encoder: Encoder,
        basis: Basis,
        variances: Variances,
        run: Run,
    ) -> Result<Self, Inconsistent> {
        let count = variances.explained.len();
        let fault = (basis.inconsistent_part(encoder.n_features(), count))
            .or_else(|| encoder.inconsistent_part())
            .or_else(|| variances.inconsistent_part(encoder.preprocessing().ddof));
        if let Some(part) = fault {
            return Err(Inconsistent(part));
        }
        if matches!(basis.projection, Projection::Probabilistic) && !encoder.fills_by_ppca() {
            return Err(Inconsistent("ppca"));
        }
        let residuals = &run.residuals;
        if ![0, count].contains(&residuals.len()) || residuals.iter().any(|&size| size < 0.0) {
            return Err(Inconsistent("residuals"));
        }
        Ok(Self {
            encoder,
            basis,
            variances,
            run,
            whitener: None,
            limits: None,
            scree: None,
            shrinkage: Shrinkage::Unknown,
            undone_shrinkage: None,
        })
    }

    pub(crate) fn with_scree(self, scree: Option<Scree>) -> Self {
        Self { scree, ..self }
    }

    pub(crate) fn with_row_axes(self, axes: Option<RowAxes>) -> Self {
        Self { shrinkage: axes.map_or(Shrinkage::Unknown, Shrinkage::OfRows), ..self }
    }

    /// The kind of PCA.
    pub fn family(&self) -> Family {
        self.basis.family()
    }

    /// n, the rows that were fitted, without any whose weight was zero.
    pub fn n_samples(&self) -> usize {
        self.variances.samples
    }

    /// d, the number of columns that it analyses.
    pub fn n_features(&self) -> usize {
        self.encoder.n_features()
    }

    /// k, the number of components.
    pub fn n_components(&self) -> usize {
        self.variances.explained.len()
    }

    /// Whether the rows that were fitted had unequal weights.
    pub fn is_weighted(&self) -> bool {
        self.variances.weighted_divisor.is_some()
    }

    /// How the model was computed, and whether it met the tolerance.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The rules for k side by side, if the fit was [asked for them](crate::Pca::scree). They are not saved.
    pub fn scree(&self) -> Option<&Scree> {
        self.scree.as_ref()
    }

    /// The model without the components past its [`rank`](Self::rank), though with at least one.
    pub fn without_null_components(mut self) -> Self {
        let count = self.rank().max(1);
        self.basis.keep(count);
        self.variances.keep(count);
        self.run.residuals.truncate(count);
        if let Some(whitener) = &mut self.whitener {
            whitener.keep(count);
        }
        self
    }

    /// The error for a model that is not of the kind that a call `needs`.
    fn lacks(&self, needs: &'static str) -> Error {
        Error::OtherModel { needs, backend: self.run.backend.clone() }
    }
}

/// What is done to a row before it meets the axes. Each of these is the [`Encoder`]'s method of the same name.
impl Model {
    /// What names, codes, fills, centres and scales the columns.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// The names of the d columns, if they were given.
    pub fn feature_names(&self) -> Option<&[String]> {
        self.encoder.feature_names()
    }

    /// Names the [input columns](Self::n_inputs).
    pub fn with_feature_names(self, names: Vec<String>) -> Result<Self> {
        self.with_shared_names(names.into())
    }

    /// The same with no copy, for names that a table holds too.
    pub fn with_shared_names(self, names: Arc<[String]>) -> Result<Self> {
        Ok(Self { encoder: self.encoder.with_shared_names(names)?, ..self })
    }

    /// The names of the columns before any were coded or chosen, if they have names.
    pub fn input_names(&self) -> Option<Vec<String>> {
        self.encoder.input_names()
    }

    /// The columns of categories that the last columns stand for.
    pub fn categories(&self) -> &[Categorical] {
        self.encoder.categories()
    }

    /// Records the columns of categories, so that new rows can be coded alike.
    pub fn with_categories(self, categories: Vec<Categorical>) -> Result<Self> {
        Ok(Self { encoder: self.encoder.with_categories(categories)?, ..self })
    }

    /// Records the alleles of its genotypes, so that new ones can be counted alike.
    pub fn with_alleles(self, alleles: Alleles) -> Result<Self> {
        Ok(Self { encoder: self.encoder.with_alleles(alleles)?, ..self })
    }

    /// How missing values were treated.
    pub fn gaps(&self) -> &Gaps {
        self.encoder.gaps()
    }

    /// Records how missing values were treated.
    pub fn with_gaps(self, gaps: Gaps) -> Result<Self> {
        Ok(Self { encoder: self.encoder.with_gaps(gaps)?, ..self })
    }

    /// Whether it takes NaN for a missing value, and fills it.
    pub fn fills_gaps(&self) -> bool {
        self.encoder.fills_gaps()
    }

    /// Whether it fills missing values by probabilistic PCA.
    pub fn fills_by_ppca(&self) -> bool {
        self.encoder.fills_by_ppca()
    }

    /// Centring, standardising and the divisor.
    pub fn preprocessing(&self) -> Preprocessing {
        self.encoder.preprocessing()
    }

    /// The d values subtracted from each row; zeros without centring.
    pub fn mean(&self) -> &[f64] {
        self.encoder.mean()
    }

    /// The d standard deviations of the columns; for an indicator of a category, what it is divided by.
    pub fn deviations(&self) -> &[f64] {
        self.encoder.deviations()
    }

    /// What each centred column is divided by, if the columns are standardised.
    pub fn scale(&self) -> Option<&[f64]> {
        self.encoder.scale()
    }

    /// The columns that do not vary (without centring: that are all zero).
    pub fn constant_columns(&self) -> Vec<usize> {
        self.encoder.constant_columns()
    }
}

/// The components.
impl Model {
    /// k × d: one unit axis a row, in order of decreasing variance. A kernel model has none.
    pub fn components(&self) -> Option<MatRef<'_, f64>> {
        self.family().has_axes().then(|| self.basis.axes.transpose())
    }

    /// The d × k axes, or an error for a model that has none.
    pub(crate) fn axes(&self) -> Result<MatRef<'_, f64>> {
        self.components().map(MatRef::transpose).ok_or_else(|| self.lacks("a model with axes"))
    }

    /// k × d: each axis times its standard deviation.
    pub fn loadings(&self) -> Option<Mat<f64>> {
        let axes = self.components()?;
        let variances = self.explained_variance();
        Some(Mat::from_fn(axes.nrows(), axes.ncols(), |j, i| axes[(j, i)] * variances[j].sqrt()))
    }

    /// For a model that repairs corrupt cells, the span of its low-rank part.
    pub fn subspace(&self) -> Option<&Subspace> {
        if let Projection::Repairing(subspace) = &self.basis.projection {
            Some(subspace)
        } else {
            None
        }
    }

    /// For a model that flags outlying rows, its cut-offs.
    pub fn fence(&self) -> Option<&ControlLimits> {
        if let Projection::Screening(limits) = &self.basis.projection { Some(limits) } else { None }
    }

    /// What a kernel model has in place of axes.
    pub fn kernel_map(&self) -> Option<&KernelMap> {
        if let Projection::Kernel(map) = &self.basis.projection { Some(map) } else { None }
    }

    /// n × k unit eigenvectors of the centred kernel matrix, for a model of exact kernel PCA. They are
    /// zero past the [`rank`](Self::rank).
    pub fn kernel_eigenvectors(&self) -> Option<Mat<f64>> {
        let map = self.kernel_map()?;
        if map.error_bound.is_some() || map.anchor_count() != self.n_samples() {
            return None;
        }
        let roots = self.singular_values();
        Some(Mat::from_fn(self.n_samples(), roots.len(), |i, j| {
            map.coefficients[(i, j)] * roots[j]
        }))
    }
}

/// The variances.
impl Model {
    /// The variance along each of the k axes.
    pub fn explained_variance(&self) -> &[f64] {
        &self.variances.explained
    }

    /// Each variance as a share of the total. There are none for a kernel with negative eigenvalues, or
    /// for a large [`Operator`](crate::Operator).
    pub fn explained_variance_ratio(&self) -> &[f64] {
        &self.variances.ratios
    }

    /// The k singular values of the centred (and standardised) data, without any rows that a robust
    /// backend left out, and with any weights scaled to a mean of 1. Under a kernel, their squares are
    /// the centred kernel matrix's eigenvalues.
    pub fn singular_values(&self) -> Vec<f64> {
        let left_out = self.fence().map_or(0, |limits| limits.flagged);
        let unweighted = self.n_samples().saturating_sub(left_out + self.preprocessing().ddof);
        let root = self.variances.weighted_divisor.unwrap_or(unweighted as f64).sqrt();
        self.explained_variance().iter().map(|variance| variance.sqrt() * root).collect()
    }

    /// The sum of the variances of all columns, or of all of a kernel's features. It is NaN for a large
    /// [`Operator`](crate::Operator).
    pub fn total_variance(&self) -> f64 {
        self.variances.total
    }

    /// The mean of the min(n, d) − k variances that were left out. `auto` and `svd` find it however small
    /// it is; the other backends, to within ε times the total.
    pub fn noise_variance(&self) -> f64 {
        self.variances.noise
    }

    /// How many of the k components have a variance above rounding noise.
    pub fn rank(&self) -> usize {
        self.variances.rank
    }

    /// Refuses a model that does not know how much variance it left out.
    fn check_total_is_known(&self) -> Result<()> {
        if self.total_variance().is_nan() {
            return Err(self.lacks("the total variance, which a large operator does not give"));
        }
        Ok(())
    }
}
