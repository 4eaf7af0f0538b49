//! A fitted model, and what is known of it.

mod apply;
mod density;
mod file;
mod gaps;
mod run;
mod varimax;
mod whitening;

pub(crate) use file::columns;
pub use run::Run;
use serde::{Deserialize, Serialize};
use whitening::Turn;
pub use whitening::{Rotation, Whitening};

use crate::kernel::KernelMap;
use crate::ppca::Ppca;
use crate::robust::{ControlLimits, Guard, Subspace};
use crate::{Categorical, Error, Family, Mat, MatRef, Preprocessing, Result, Scree};

/// k principal components of data with d columns. Its numbers are `f64` whatever the data's were.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) n_samples: usize,
    pub(crate) feature_names: Option<Vec<String>>,
    pub(crate) gaps: Gaps,
    pub(crate) categories: Vec<Categorical>,
    pub(crate) preprocessing: Preprocessing,
    pub(crate) whitening: Option<Whitening>,
    pub(crate) varimax: Option<Turn>,
    /// What fills the gaps in rows, if it is not [`Gaps::fill`].
    pub(crate) ppca: Option<Ppca>,
    pub(crate) limits: Option<ControlLimits>,
    #[serde(skip)]
    pub(crate) scree: Option<Scree>,
    pub(crate) mean: Vec<f64>,
    pub(crate) deviation: Vec<f64>,
    #[serde(flatten)]
    pub(crate) map: Map,
    pub(crate) rank: usize,
    pub(crate) explained_variance: Vec<f64>,
    pub(crate) explained_variance_ratio: Vec<f64>,
    pub(crate) total_variance: f64,
    pub(crate) noise_variance: f64,
    pub(crate) run: Run,
}

/// How rows become scores. `components` is d × k.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "family", rename_all = "kebab-case")]
pub(crate) enum Map {
    Classical {
        #[serde(with = "columns")]
        components: Mat<f64>,
    },
    Robust {
        #[serde(with = "columns")]
        components: Mat<f64>,
        guard: Guard,
    },
    Kernel(KernelMap),
}

/// What was done about missing values as the training file was read, so that other files can be read alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gaps {
    /// The cells that stood for a missing value, beyond the usual spellings.
    pub codes: Vec<String>,
    /// Whether rows with a gap were left out.
    pub drop: bool,
    /// The d values that gaps were filled with, if they were.
    pub fill: Option<Vec<f64>>,
}

/// `PC1` to `PC{count}`.
pub fn component_names(count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("PC{number}")).collect()
}

impl Model {
    /// The kind of PCA.
    pub fn family(&self) -> Family {
        match self.map {
            Map::Classical { .. } => Family::Classical,
            Map::Robust { .. } => Family::Robust,
            Map::Kernel(_) => Family::Kernel,
        }
    }

    /// n, the rows that were fitted.
    pub fn n_samples(&self) -> usize {
        self.n_samples
    }

    /// d.
    pub fn n_features(&self) -> usize {
        self.mean.len()
    }

    /// k.
    pub fn n_components(&self) -> usize {
        self.explained_variance.len()
    }

    /// The names of the d columns, if they were given.
    pub fn feature_names(&self) -> Option<&[String]> {
        self.feature_names.as_deref()
    }

    /// Names the d columns.
    pub fn with_feature_names(self, names: Vec<String>) -> Result<Self> {
        if names.len() != self.n_features() {
            return Err(Error::invalid("the number of names", names.len(), self.n_features()));
        }
        Ok(Self { feature_names: Some(names), ..self })
    }

    /// How missing values were treated.
    pub fn gaps(&self) -> &Gaps {
        &self.gaps
    }

    /// Whether it fills gaps by probabilistic PCA.
    pub fn fills_by_ppca(&self) -> bool {
        self.ppca.is_some()
    }

    /// Records how missing values were treated.
    pub fn with_gaps(self, gaps: Gaps) -> Result<Self> {
        let fill = gaps.fill.as_deref();
        if let Some(count) = fill.map(<[f64]>::len).filter(|&count| count != self.n_features()) {
            return Err(Error::invalid(
                "the number of values to fill with",
                count,
                self.n_features(),
            ));
        }
        if let Some(value) = fill.into_iter().flatten().find(|value| !value.is_finite()) {
            return Err(Error::invalid("a value to fill with", value, "finite"));
        }
        Ok(Self { gaps, ..self })
    }

    /// The d values subtracted from each row; zeros without centring.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The d standard deviations of the columns; for an indicator of a category, what it is divided by.
    pub fn deviations(&self) -> &[f64] {
        &self.deviation
    }

    /// The same, if the columns are standardised.
    pub fn scale(&self) -> Option<&[f64]> {
        self.preprocessing.standardize.then_some(&self.deviation)
    }

    /// The columns that do not vary (without centring: that are all zero).
    pub fn constant_columns(&self) -> Vec<usize> {
        (0..self.n_features()).filter(|&j| self.deviation[j] == 0.0).collect()
    }

    /// k × d: one unit axis a row, in order of decreasing variance. A kernel model has none.
    pub fn components(&self) -> Option<MatRef<'_, f64>> {
        match &self.map {
            Map::Classical { components } | Map::Robust { components, .. } => {
                Some(components.transpose())
            }
            Map::Kernel(_) => None,
        }
    }

    /// k × d: each axis times its standard deviation.
    pub fn loadings(&self) -> Option<Mat<f64>> {
        let (axes, variances) = (self.components()?, &self.explained_variance);
        Some(Mat::from_fn(axes.nrows(), axes.ncols(), |j, i| axes[(j, i)] * variances[j].sqrt()))
    }

    /// What a kernel model has in place of axes.
    pub fn kernel_map(&self) -> Option<&KernelMap> {
        if let Map::Kernel(map) = &self.map { Some(map) } else { None }
    }

    /// For a model that repairs corrupt cells, the span of its low-rank part.
    pub fn subspace(&self) -> Option<&Subspace> {
        if let Map::Robust { guard: Guard::Cells(subspace), .. } = &self.map {
            Some(subspace)
        } else {
            None
        }
    }

    /// For a model that flags outlying rows, its cut-offs.
    pub fn fence(&self) -> Option<&ControlLimits> {
        if let Map::Robust { guard: Guard::Rows(fence), .. } = &self.map {
            Some(fence)
        } else {
            None
        }
    }

    /// d × k.
    pub(crate) fn axes(&self) -> Result<MatRef<'_, f64>> {
        self.components().map(MatRef::transpose).ok_or_else(|| self.lacks("a model with axes"))
    }

    fn lacks(&self, needs: &'static str) -> Error {
        Error::OtherModel { needs, backend: self.run.backend.clone() }
    }

    /// The variance along each of the k axes.
    pub fn explained_variance(&self) -> &[f64] {
        &self.explained_variance
    }

    /// Each variance as a share of the total; empty for a kernel with negative eigenvalues.
    pub fn explained_variance_ratio(&self) -> &[f64] {
        &self.explained_variance_ratio
    }

    /// The k singular values of the centred (and standardised) data, without any rows that a robust
    /// backend left out. Under a kernel, their squares are the centred kernel matrix's eigenvalues.
    pub fn singular_values(&self) -> Vec<f64> {
        let left_out = self.fence().map_or(0, |fence| fence.flagged);
        let root =
            (self.n_samples.saturating_sub(left_out + self.preprocessing.ddof) as f64).sqrt();
        self.explained_variance.iter().map(|variance| variance.sqrt() * root).collect()
    }

    /// The sum of the variances of all columns, or of all of a kernel's features.
    pub fn total_variance(&self) -> f64 {
        self.total_variance
    }

    /// The mean of the min(n, d) − k variances that were left out. `auto` and `svd` find it however small
    /// it is; the other backends, to within ε times the total.
    pub fn noise_variance(&self) -> f64 {
        self.noise_variance
    }

    /// How many of the k components have a variance above rounding noise.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The rules for k side by side, if the fit was [asked for them](crate::Pca::scree). They are not saved.
    pub fn scree(&self) -> Option<&Scree> {
        self.scree.as_ref()
    }

    /// The model without the components past its [`rank`](Self::rank), though with at least one.
    pub fn without_null_components(mut self) -> Self {
        let count = self.rank.max(1);
        match &mut self.map {
            Map::Classical { components } | Map::Robust { components, .. } => {
                components.truncate(components.nrows(), count)
            }
            Map::Kernel(map) => map.keep(count),
        }
        for list in [
            &mut self.explained_variance,
            &mut self.explained_variance_ratio,
            &mut self.run.residuals,
        ] {
            list.truncate(count);
        }
        self.varimax.iter_mut().for_each(|turn| turn.0.truncate(count, count));
        self
    }

    /// n × k unit eigenvectors of the centred kernel matrix, for a model of exact kernel PCA. They are
    /// zero past the [`rank`](Self::rank).
    pub fn kernel_eigenvectors(&self) -> Option<Mat<f64>> {
        let is_exact =
            |map: &&KernelMap| map.error_bound.is_none() && map.anchor_count() == self.n_samples;
        let (weights, roots) =
            (&self.kernel_map().filter(is_exact)?.coefficients, self.singular_values());
        Some(Mat::from_fn(self.n_samples, roots.len(), |i, j| weights[(i, j)] * roots[j]))
    }

    /// Centring, standardising and the divisor.
    pub fn preprocessing(&self) -> Preprocessing {
        self.preprocessing
    }

    /// How the model was computed, and whether it met the tolerance.
    pub fn run(&self) -> &Run {
        &self.run
    }
}
