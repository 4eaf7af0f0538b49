//! From rows to scores, through a kernel.

use std::sync::Arc;

use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::random::Random;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::regression::Regression;
use super::{Kernel, Kind, TILE, tiles};
use crate::files::columns;
use crate::{Mat, MatRef, Note, Result, Source};

/// The training rows that a model keeps, to find its way back from scores.
const EXAMPLES: usize = 1000;

/// What a kernel backend finds, for [`Decomposition::embedded`](crate::Decomposition::embedded).
#[derive(Clone, Debug)]
pub struct Embedding {
    /// k eigenvalues of the centred kernel matrix, descending, with rounding noise set to zero.
    pub values: Vec<f64>,
    /// m × k: each component, as a weighted sum of the anchors.
    pub coefficients: Mat<f64>,
    /// A bound on the residual of each component.
    pub residuals: Vec<f64>,
    /// Why the search stopped short of the tolerance, if it did.
    pub shortfall: Option<Note>,
    /// What the user should know.
    pub notes: Vec<Note>,
    /// The kernel.
    pub kernel: Kernel,
    /// d × m: the anchors, as [`Kernel::points`].
    pub anchors: Mat<f64>,
    /// The mean, over the training rows, of the kernel at each anchor; zeros without centring.
    pub means: Vec<f64>,
    /// The coefficients of the anchors that give the training rows' mean in feature space.
    pub origin: Vec<f64>,
    /// All the training rows, or a random sample of them, ascending.
    pub rows: Vec<usize>,
    /// The scores of `rows`.
    pub scores: Mat<f64>,
    /// The sum of all the eigenvalues.
    pub trace: f64,
    /// The most negative eigenvalue seen, if any was negative beyond rounding.
    pub negative: Option<f64>,
    /// If the kernel was approximated, how far any eigenvalue may fall short of the true one.
    pub error_bound: Option<f64>,
}

/// The part of a kernel model that takes the place of axes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelMap {
    /// The kernel.
    pub kernel: Kernel,
    /// The most negative eigenvalue seen in the centred kernel matrix, if it is not positive. There
    /// is then no total for the variances to be shares of.
    pub negative_eigenvalue: Option<f64>,
    /// If the kernel was approximated, how far any variance may fall short of the true one.
    pub error_bound: Option<f64>,
    #[serde(with = "columns")]
    pub(super) anchors: Arc<Mat<f64>>,
    means: Vec<f64>,
    pub(super) origin: Vec<f64>,
    /// m × k.
    #[serde(with = "columns")]
    pub(crate) coefficients: Mat<f64>,
    /// d × s: some training rows, as points. They are often the anchors themselves.
    #[serde(with = "columns")]
    pub(super) examples: Arc<Mat<f64>>,
    /// k × s: their scores.
    #[serde(with = "columns")]
    pub(super) example_scores: Mat<f64>,
    /// The way back from scores, if one was [fitted](crate::Model::fit_preimages).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) regression: Option<Box<Regression>>,
}

impl Embedding {
    /// Whether it has at least `count` components, in order, whose parts are finite and agree in size.
    pub(crate) fn is_well_formed(&self, count: usize) -> bool {
        let found = self.values.len();
        found >= count
            && self.values.iter().all(|value| (0.0..f64::INFINITY).contains(value))
            && self.values.is_sorted_by(|a, b| a >= b)
            && self.residuals.len() == found
            && self.scores.shape() == (self.rows.len(), found)
            && self.coefficients.shape() == (self.means.len(), found)
            && self.coefficients.is_all_finite()
    }

    /// The map for a model of the rows of `source`, whose variances are eigenvalues over `divisor`.
    pub(crate) fn into_map(self, source: Source<'_>, divisor: f64) -> KernelMap {
        // A precomputed kernel has no rows to keep, and a linear one needs no examples.
        let wanted =
            if matches!(self.kernel.kind, Kind::Precomputed | Kind::Linear) { 0 } else { EXAMPLES };
        let picks = Random::new(0).subset(self.rows.len(), wanted);
        let rows: Vec<usize> = picks.iter().map(|&pick| self.rows[pick]).collect();
        let unless_empty = |matrix: Mat<f64>| if matrix.ncols() == 0 { Mat::new() } else { matrix };
        let is_tabulated = self.kernel.kind.is_tabulated();
        let anchors = Arc::new(if is_tabulated { Mat::new() } else { self.anchors });
        let is_exact = self.error_bound.is_none() && anchors.ncols() == source.shape().0;
        let examples = if is_exact && rows.len() == anchors.ncols() {
            Arc::clone(&anchors)
        } else {
            Arc::new(unless_empty(self.kernel.coordinates(source, &rows)))
        };
        KernelMap {
            negative_eigenvalue: self.negative,
            error_bound: self.error_bound.map(|bound| bound / divisor),
            examples,
            example_scores: unless_empty(Mat::from_fn(
                self.coefficients.ncols(),
                picks.len(),
                |j, i| self.scores[(picks[i], j)],
            )),
            anchors,
            kernel: self.kernel,
            means: self.means,
            origin: self.origin,
            coefficients: self.coefficients,
            regression: None,
        }
    }
}

impl KernelMap {
    /// The number of training rows that a new row is compared with.
    pub fn anchor_count(&self) -> usize {
        self.coefficients.nrows()
    }

    pub(crate) fn keep(&mut self, count: usize) {
        self.coefficients.truncate(self.anchor_count(), count);
        self.example_scores
            .truncate(count.min(self.example_scores.nrows()), self.example_scores.ncols());
        if let Some(regression) = &mut self.regression {
            regression.scores.truncate(count, regression.scores.ncols());
        }
    }

    /// Whether its kernel can be worked out for any two points, and is not a table of values.
    pub(crate) fn has_formula(&self) -> bool {
        !self.kernel.kind.is_tabulated()
    }

    /// Learns the way back from scores by ridge regression about `origin`, on a sample of the training `rows`.
    pub(crate) fn fit_regression(
        &mut self,
        rows: Source<'_>,
        origin: Vec<f64>,
        alpha: f64,
    ) -> Result<()> {
        let size = self.anchor_count().max(EXAMPLES);
        let sample = rows.pick(&Random::new(0).subset(rows.shape().0, size));
        let scores = self.scores(sample.source()).transpose().to_owned();
        let regression = Regression::fit(&self.kernel, sample.source(), scores, origin, alpha)?;
        self.regression = Some(Box::new(regression));
        Ok(())
    }

    /// Whether it suits a model of `count` components and so many `columns`.
    pub(crate) fn fits(&self, columns: usize, count: usize) -> bool {
        let anchors = self.anchor_count();
        let has_examples = || {
            self.examples.nrows() == columns
                && self.example_scores.shape() == (count, self.examples.ncols())
        };
        self.coefficients.ncols() == count
            && [self.kernel.shift.len(), self.kernel.scale.len()] == [columns; 2]
            && [self.means.len(), self.origin.len()] == [anchors; 2]
            && self.kernel.graph.is_some() == (self.kernel.kind == Kind::Isomap)
            && self
                .regression
                .as_ref()
                .is_none_or(|regression| self.has_formula() && regression.fits(columns, count))
            && match self.kernel.kind {
                Kind::Precomputed => anchors == columns,
                Kind::Isomap => {
                    has_examples()
                        && self.kernel.graph.iter().all(|graph| graph.fits(columns, anchors))
                }
                kind => {
                    self.anchors.shape() == (columns, anchors)
                        && (kind == Kind::Linear || has_examples())
                }
            }
    }

    /// The m × k scores of finite rows: (k(x, anchors) − means)·coefficients. A row's own mean need
    /// not be subtracted, since the feature-space axes are already centred.
    pub(crate) fn scores(&self, source: Source<'_>) -> Mat<f64> {
        let means = MatRef::from_row_major_slice(&self.means, 1, self.means.len());
        let offset = product(means, self.coefficients.as_ref());
        let mut scores =
            Mat::from_fn(source.shape().0, offset.ncols(), |_, j| 0.0 - offset[(0, j)]);
        scores.par_row_chunks_mut(TILE).enumerate().for_each(|(index, mut scores)| {
            let points = self
                .kernel
                .points(source, &(index * TILE..).take(scores.nrows()).collect::<Vec<_>>());
            for range in tiles(self.anchor_count()) {
                let values =
                    self.kernel.values((*self.anchors).as_ref(), range.clone(), points.as_ref());
                add_product(
                    scores.as_mut(),
                    1.0,
                    values.transpose(),
                    self.coefficients.get(range, ..),
                );
            }
        });
        scores
    }
}
