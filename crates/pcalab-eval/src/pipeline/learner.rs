//! linfa's logistic regression and k-means.

use std::collections::BTreeSet;

use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_clustering::KMeans;
use linfa_logistic::LogisticRegression;
use ndarray::{Array1, Array2, ShapeBuilder};
use pcalab::{Error, Mat, MatRef, Result};
use pcalab_linalg::dense::product;

use super::Task;

/// A fitted learner. Both kinds give a row to whichever label has the largest linear score.
#[derive(Clone, Debug, PartialEq)]
pub struct Learner {
    labels: Vec<usize>,
    /// One column for each label.
    weights: Mat<f64>,
    intercepts: Vec<f64>,
}

fn failure(learner: &'static str) -> impl Fn(&dyn std::fmt::Display) -> Error {
    move |reason| Error::Unsuited { backend: learner, reason: reason.to_string() }
}

impl Learner {
    /// Fits `features`, one sample a row, whose variances should be near 1.
    pub fn fit(features: MatRef<'_, f64>, task: Task<'_>) -> Result<Self> {
        let rows = features.nrows();
        match task {
            Task::Classify(classes) if classes.len() == rows => Self::logistic(features, classes),
            Task::Classify(classes) => {
                Err(Error::invalid("the number of targets", classes.len(), rows))
            }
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

    /// Each class against the rest, with the penalty ‖w‖²/2. The multinomial model of linfa-logistic
    /// 0.8.1 shifts all rows by one maximum, which spoils its loss once scores are some 35 apart.
    fn logistic(features: MatRef<'_, f64>, classes: &[usize]) -> Result<Self> {
        let labels = Vec::from_iter(classes.iter().copied().collect::<BTreeSet<_>>());
        let (mut weights, mut intercepts) =
            (Mat::zeros(features.ncols(), labels.len()), vec![0.0; labels.len()]);
        let records = Array2::from_shape_fn(features.shape().f(), |place| features[place]);
        let params = LogisticRegression::default()
            .max_iterations(1000)
            .gradient_tolerance(1e-5 * classes.len() as f64);
        // With two classes, the first is just the rest.
        for (j, label) in labels.iter().enumerate().skip(usize::from(labels.len() <= 2)) {
            let targets: Array1<bool> = classes.iter().map(|class| class == label).collect();
            let fitted = params
                .fit(&DatasetBase::new(records.view(), targets))
                .map_err(|error| failure("logistic regression")(&error))?;
            let sign = if fitted.labels().pos.class { 1.0 } else { -1.0 };
            weights
                .col_mut(j)
                .iter_mut()
                .zip(fitted.params())
                .for_each(|(weight, found)| *weight = sign * found);
            intercepts[j] = sign * fitted.intercept();
        }
        Ok(Self { labels, weights, intercepts })
    }

    /// The best of ten seeded starts. The nearest centre c has the largest x·c − ‖c‖²/2.
    fn k_means(features: MatRef<'_, f64>, count: usize) -> Result<Self> {
        let records =
            DatasetBase::from(Array2::from_shape_fn(features.shape(), |place| features[place]));
        let fitted = KMeans::params(count)
            .n_runs(10)
            .fit(&records)
            .map_err(|error| failure("k-means")(&error))?;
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
