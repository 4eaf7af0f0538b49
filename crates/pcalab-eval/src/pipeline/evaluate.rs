//! Cross-validation over k and whitening, against the same learner with no PCA.

use std::collections::BTreeSet;

use pcalab::{Components, Error, Impute, MatRef, Model, Result, Source, Sparse};
use rayon::prelude::*;

use super::folds::picked;
use super::parts::FoldFeatures;
use super::silhouette::Silhouette;
use super::{Evaluation, Features, Fold, Learner, Pipeline, Score, Task, span};

/// The values of k that are tried, below the largest.
const LADDER: [usize; 9] = [1, 2, 3, 5, 10, 20, 50, 100, 200];
/// The largest k, unless one is given.
const LARGEST_K: usize = 50;
/// The largest k for a robust backend, which needs many rows for each component.
const LARGEST_ROBUST_K: usize = 10;
const ROWS_FOR_A_ROBUST_COMPONENT: usize = 5;
/// The most rows that logistic regression is fitted to, and scored on.
const MOST_CLASSIFIED: usize = 50_000;
/// The most rows that k-means is fitted to, and scored on.
const MOST_CLUSTERED: usize = 3000;
/// The most clusters that are tried, unless their number is given.
const MOST_CLUSTERS: usize = 10;
/// The baselines take about four dense copies of a learner's rows in `f64`, beside the fit's own copy.
const BYTES_A_CELL: f64 = 32.0;

impl Pipeline<'_> {
    /// The model of one `fold`. It is given a copy of the training rows, and nothing else.
    pub fn fit_fold(&self, source: Source<'_>, fold: &Fold) -> Result<Model> {
        let located = |error| match error {
            Error::Empty { is_row: false, index } => Error::invalid(
                format!("column {} (counting from 1)", index + 1),
                "empty in a fold's training rows",
                "fuller; leave it out",
            ),
            error => error.renumbered(|row| fold.training[row]),
        };
        self.decompose(source.pick(&fold.training).source()).map_err(located)
    }

    /// Scores the learner on `folds` stratified splits. Each is decomposed once, at the largest k: that
    /// of the options, or by default 50. Silhouettes are all measured among the columns, so that they can
    /// be compared.
    pub fn evaluate(&self, source: Source<'_>, task: Task<'_>, folds: usize) -> Result<Evaluation> {
        let rows = source.shape().0;
        if let Task::Classify(classes) = task
            && classes.len() != rows
        {
            return Err(Error::invalid("the number of targets", classes.len(), rows));
        }
        // An empty row has no scores to learn from, or to judge.
        let present: Vec<usize> = (0..rows).filter(|&row| !source.is_empty_row(row)).collect();
        if self.pca.impute.is_none() || present.len() == rows {
            return self.cross_validate(source, task, folds);
        }
        let classes;
        let task = match task {
            Task::Classify(all) => {
                classes = picked(all, &present);
                Task::Classify(&classes)
            }
            Task::Cluster(_) => task,
        };
        self.cross_validate(source.pick(&present).source(), task, folds)
            .map_err(|error| error.renumbered(|row| present[row]))
    }

    fn cross_validate(
        &self,
        source: Source<'_>,
        mut task: Task<'_>,
        folds: usize,
    ) -> Result<Evaluation> {
        let rows = source.shape().0;
        let columns = self.pca.steps.width(source.shape().1);
        let folds = match task {
            Task::Classify(classes) => Fold::stratified(classes, folds, self.pca.seed)?,
            Task::Cluster(_) => Fold::stratified(&vec![0; rows], folds, self.pca.seed)?,
        };
        let most_rows = match task {
            Task::Classify(_) => MOST_CLASSIFIED,
            Task::Cluster(_) => MOST_CLUSTERED,
        };
        self.check_memory(source, &folds[0].thinned(most_rows))?;
        // The first fold holds out the most rows.
        let fewest_rows = folds[0].training.len();
        let largest_k = self.largest_k(fewest_rows, columns);
        let pipeline = self.for_folds(largest_k);
        let mut scores = self.blank_scores(task, largest_k, columns);

        for fold in &folds {
            let model = pipeline.fit_fold(source, fold)?;
            let fold = fold.thinned(most_rows);
            let classifies = matches!(task, Task::Classify(_));
            let features = FoldFeatures::new(&model, source, &fold, classifies)?;
            if let Task::Cluster(None) = task {
                let most = (fewest_rows / 2).clamp(2, MOST_CLUSTERS);
                task =
                    Task::Cluster(Some(cluster_count(features.columns.training.as_ref(), most)?));
            }
            let marker = Marker::new(task, &fold, &features);
            scores.par_iter_mut().with_max_len(1).try_for_each(|score| -> Result<()> {
                score.add_fold(marker.mark(&features, score)?);
                Ok(())
            })?;
        }
        Ok(Evaluation::new(scores, task, rows))
    }

    /// Refuses a `source` of which a thinned `fold` would take too much memory.
    fn check_memory(&self, source: Source<'_>, fold: &Fold) -> Result<()> {
        let (rows, columns) = source.shape();
        let learnt = fold.training.len() + fold.held_out.len();
        let analysed = self.pca.steps.width(columns);
        let width = if span::is_wide(learnt, analysed) { learnt } else { analysed };
        let copy = match source.density() {
            Some(density) => Sparse::bytes(
                (rows, columns),
                density * rows as f64 * columns as f64,
                source.precision(),
            ),
            None => size_of::<f64>() as f64 * rows as f64 * columns as f64,
        };
        let needed = copy + BYTES_A_CELL * learnt as f64 * width as f64;
        let limit = self.pca.memory.map_or(f64::INFINITY, |bytes| bytes as f64);
        if needed > limit {
            return Err(Error::Memory { backend: "evaluate", needed, limit });
        }
        Ok(())
    }

    /// The k of each fold's fit, which has at least so many `rows`.
    fn largest_k(&self, rows: usize, columns: usize) -> usize {
        if let Components::Count(count) = self.pca.components {
            return count;
        }
        let family = self.backend.describe().family;
        let most = family.most_components(rows - 1, columns);
        if family.cleans() {
            (rows / ROWS_FOR_A_ROBUST_COMPONENT).clamp(1, LARGEST_ROBUST_K).min(most)
        } else {
            LARGEST_K.min(most)
        }
    }

    /// The pipeline that is fitted to each fold. Smaller k and whitening are then derived from its model.
    fn for_folds(&self, largest_k: usize) -> Self {
        let mut pca = self.pca.whiten(false).components(largest_k);
        // Missing values are filled before the fit, so that every k and the baseline get the same rows.
        if pca.impute.is_some_and(|how| how != Impute::Mean) {
            pca.impute = Some(Impute::ByPpca);
        }
        Self { pca, ..*self }
    }

    /// A score for each kind and number of features that is to be tried, with the baselines first.
    fn blank_scores(&self, task: Task<'_>, largest_k: usize, columns: usize) -> Vec<Score> {
        let mut scores = vec![Score::blank(Features::Columns, columns)];
        if let Task::Classify(classes) = task {
            if !self.pca.preprocessing.standardize {
                scores.push(Score::blank(Features::StandardizedColumns, columns));
            }
            let discriminants = (BTreeSet::from_iter(classes).len() - 1).min(columns);
            scores.push(Score::blank(Features::Discriminants, discriminants));
        }
        for k in LADDER.into_iter().filter(|&k| k < largest_k).chain([largest_k]) {
            scores.push(Score::blank(Features::Scores, k));
            scores.push(Score::blank(Features::WhitenedScores, k));
        }
        scores
    }
}

/// Fits a learner to the training rows of one fold, and marks its answers for the held-out rows.
enum Marker {
    /// By the share of the classes that it gets right.
    Accuracy { training: Vec<usize>, held_out: Vec<usize> },
    /// By the silhouette of its clusters.
    Silhouette { clusters: Option<usize>, silhouette: Silhouette },
}

impl Marker {
    fn new(task: Task<'_>, fold: &Fold, features: &FoldFeatures) -> Self {
        match task {
            Task::Classify(classes) => Self::Accuracy {
                training: picked(classes, &fold.training),
                held_out: picked(classes, &fold.held_out),
            },
            Task::Cluster(clusters) => {
                let silhouette = Silhouette::among(features.columns.held_out.as_ref());
                Self::Silhouette { clusters, silhouette }
            }
        }
    }

    /// The mark for the features that `score` is of.
    fn mark(&self, features: &FoldFeatures, score: &Score) -> Result<f64> {
        let parts = features.get(score.features, score.k);
        let rows = parts.training.as_ref();
        match self {
            Self::Accuracy { training, held_out } => {
                let learner = if score.features == Features::Discriminants {
                    Learner::discriminant_among(rows, training, features.dimensions)?
                } else {
                    Learner::fit(rows, Task::Classify(training))?
                };
                let predicted = learner.predict(parts.held_out.as_ref());
                let right = predicted.iter().zip(held_out).filter(|(a, b)| a == b).count();
                Ok(right as f64 / held_out.len() as f64)
            }
            Self::Silhouette { clusters, silhouette } => {
                let learner = Learner::fit(rows, Task::Cluster(*clusters))?;
                Ok(silhouette.of(&learner.predict(parts.held_out.as_ref())))
            }
        }
    }
}

/// The number of clusters, up to `most`, with the best silhouette. It is chosen on the `training`
/// columns, and so favours neither any k nor whitening.
fn cluster_count(training: MatRef<'_, f64>, most: usize) -> Result<usize> {
    let silhouette = Silhouette::among(training);
    let mut best_count = 2;
    let mut best_width = f64::NEG_INFINITY;
    for count in 2..=most {
        let clusters = Learner::fit(training, Task::Cluster(Some(count)))?.predict(training);
        let width = silhouette.of(&clusters);
        if width > best_width {
            best_count = count;
            best_width = width;
        }
    }
    Ok(best_count)
}
