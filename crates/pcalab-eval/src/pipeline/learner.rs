//! linfa's logistic regression and k-means.

use std::collections::BTreeSet;

use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_clustering::KMeans;
use linfa_logistic::LogisticRegression;
use ndarray::{Array1, Array2, ShapeBuilder};
use pcalab::{Error, Mat, MatRef, Pca, Result};
use pcalab_linalg::dense::product;

use super::Task;

/// A fitted learner. Every kind gives a row to whichever label has the largest linear score.
#[derive(Clone, Debug, PartialEq)]
pub struct Learner {
    pub(super) labels: Vec<usize>,
    /// One column for each label.
    pub(super) weights: Mat<f64>,
    pub(super) intercepts: Vec<f64>,
}

fn failure(learner: &'static str, reason: impl ToString) -> Error {
    Error::unsuited(learner, reason.to_string(), [])
}

impl Learner {
    /// Fits `features`, one sample a row, whose variances should be near 1.
    pub fn fit(features: MatRef<'_, f64>, task: Task<'_>) -> Result<Self> {
        let rows = features.nrows();
        match task {
            Task::Classify(classes) => Self::logistic(features, classes),
            Task::Cluster(Some(count)) if (2..=rows).contains(&count) => {
                Self::k_means(features, count)
            }
            Task::Cluster(count) => Err(Error::invalid(
                "the number of clusters",
                count.unwrap_or(0),
                format!("from 2 to {rows}"),
            )),
        }
    }

    /// The different `classes`, of which there must be one for each row.
    pub(super) fn labels(features: MatRef<'_, f64>, classes: &[usize]) -> Result<Vec<usize>> {
        if classes.len() != features.nrows() {
            return Err(Error::invalid("the number of targets", classes.len(), features.nrows()));
        }
        Ok(classes.iter().copied().collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// What each feature adds to each label's score: one column for each label.
    pub fn weights(&self) -> MatRef<'_, f64> {
        self.weights.as_ref()
    }

    /// Each class against the rest, with the penalty ‖w‖²/2. The multinomial model of linfa-logistic
    /// 0.8.1 shifts all rows by one maximum, which spoils its loss once scores are some 35 apart.
    fn logistic(features: MatRef<'_, f64>, classes: &[usize]) -> Result<Self> {
        let labels = Self::labels(features, classes)?;
        let mut weights = Mat::zeros(features.ncols(), labels.len());
        let mut intercepts = vec![0.0; labels.len()];
        let records = Array2::from_shape_fn(features.shape().f(), |place| features[place]);
        let params = LogisticRegression::default()
            .max_iterations(1000)
            .gradient_tolerance(1e-5 * classes.len() as f64);
        // With two classes, the first is just the rest.
        let first = if labels.len() <= 2 { 1 } else { 0 };
        for (j, label) in labels.iter().enumerate().skip(first) {
            let targets: Array1<bool> = classes.iter().map(|class| class == label).collect();
            let fitted = params
                .fit(&DatasetBase::new(records.view(), targets))
                .map_err(|error| failure("logistic regression", error))?;
            let sign = if fitted.labels().pos.class { 1.0 } else { -1.0 };
            for (i, weight) in fitted.params().iter().enumerate() {
                weights[(i, j)] = sign * weight;
            }
            intercepts[j] = sign * fitted.intercept();
        }
        Ok(Self { labels, weights, intercepts })
    }

    /// The best of ten seeded starts. The nearest centre c has the largest x·c − ‖c‖²/2.
    fn k_means(features: MatRef<'_, f64>, count: usize) -> Result<Self> {
        if features.ncols() > 2 * features.nrows() {
            // Wide rows keep all their distances within their own span, where the search is far quicker.
            let span = Pca::new()
                .center(false)
                .components(features.nrows())
                .tolerance(1e-3)
                .fit(&features)?;
            let within = Self::k_means(span.transform(&features)?.as_ref(), count)?;
            let weights =
                span.inverse_transform(&within.weights.transpose())?.transpose().to_owned();
            return Ok(Self { weights, ..within });
        }
        let records =
            DatasetBase::from(Array2::from_shape_fn(features.shape(), |place| features[place]));
        let fitted = KMeans::params(count)
            .n_runs(10)
            .fit(&records)
            .map_err(|error| failure("k-means", error))?;
        let weights = Mat::from_fn(features.ncols(), count, |i, j| fitted.centroids()[(j, i)]);
        let intercepts = weights.col_iter().map(|centre| -0.5 * centre.squared_norm_l2()).collect();
        Ok(Self { labels: (0..count).collect(), weights, intercepts })
    }

    /// The label of each row of `features`.
    pub fn predict(&self, features: MatRef<'_, f64>) -> Vec<usize> {
        let scores = product(features, self.weights.as_ref());
        let best = |i: usize| {
            let score = |j: &usize| scores[(i, *j)] + self.intercepts[*j];
            self.labels
                [(0..self.labels.len()).max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or(0)]
        };
        (0..scores.nrows()).map(best).collect()
    }
}
