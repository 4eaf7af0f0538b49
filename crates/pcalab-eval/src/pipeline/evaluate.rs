//! Cross-validation over k and whitening, against the same learner with no PCA.

use std::collections::BTreeSet;

use pcalab::{Components, Error, Family, Impute, Mat, Model, Result, Source, Stored};
use pcalab_linalg::dense::{column_means, column_norms, fill};
use pcalab_linalg::random::Random;
use rayon::prelude::*;
use serde::Serialize;

use super::silhouette::Silhouette;
use super::{Fold, Learner, Pipeline, Task, features, typical_deviation, verdict};

/// The values of k that are tried, below the largest.
const LADDER: [usize; 9] = [1, 2, 3, 5, 10, 20, 50, 100, 200];
/// The largest, unless one is given.
const MOST: usize = 50;
/// The most rows that logistic regression and k-means are fitted to, and scored on.
const LEARNT: (usize, usize) = (50_000, 3000);
/// The most clusters that are tried, unless their number is given.
const MOST_CLUSTERS: usize = 10;

/// What the learner is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Features {
    /// The columns, with no PCA.
    Columns,
    /// The same, standardised although the pipeline is not.
    StandardizedColumns,
    /// Fisher's linear discriminants, which see the classes and are a classifier of their own.
    Discriminants,
    /// The leading scores.
    Scores,
    /// The same, whitened.
    WhitenedScores,
}

/// How one kind of features did.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    /// The kind.
    pub features: Features,
    /// How many there are.
    pub k: usize,
    /// The score on each fold's held-out rows.
    pub folds: Vec<f64>,
    /// Their mean.
    pub mean: f64,
}

/// What cross-validation found.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// `accuracy` or `silhouette`.
    pub measure: &'static str,
    /// The number of classes or clusters.
    pub groups: usize,
    /// The accuracy of always naming the commonest class.
    pub chance: Option<f64>,
    /// Those with no PCA come first.
    pub results: Vec<Score>,
    /// Whether PCA does better than the columns, or as well with at most half as many features.
    pub earns_its_place: bool,
    /// What to use.
    pub recommended: Score,
    /// The same, in words.
    pub verdict: String,
}

/// A fold's training and held-out rows, in one form.
type Pair = [Mat<f64>; 2];

impl Features {
    /// Whether they come from PCA.
    pub fn are_scores(self) -> bool {
        matches!(self, Self::Scores | Self::WhitenedScores)
    }
}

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
    pub fn evaluate(
        &self,
        source: Source<'_>,
        mut task: Task<'_>,
        folds: usize,
    ) -> Result<Evaluation> {
        let ((rows, columns), family) = (source.shape(), self.backend.describe().family);
        let strata =
            if let Task::Classify(classes) = task { classes.into() } else { vec![0; rows] };
        if strata.len() != rows {
            return Err(Error::invalid("the number of targets", strata.len(), rows));
        }
        // An empty row has no scores to learn from, or to judge.
        let present = Vec::from_iter((0..rows).filter(|&row| !source.is_empty_row(row)));
        if self.pca.impute.is_some() && present.len() < rows {
            let classes = Vec::from_iter(present.iter().map(|&row| strata[row]));
            let task = if let Task::Classify(_) = task { Task::Classify(&classes) } else { task };
            let evaluation = self.evaluate(source.pick(&present).source(), task, folds);
            return evaluation.map_err(|error| error.renumbered(|row| present[row]));
        }
        let (folds, needed) =
            (Fold::stratified(&strata, folds, self.pca.seed)?, 40.0 * rows as f64 * columns as f64);
        if let Some(limit) =
            self.pca.memory.map(|limit| limit as f64).filter(|&limit| needed > limit)
        {
            return Err(Error::Memory { backend: "evaluate", needed, limit });
        }
        let fewest = folds[0].training.len();
        let most = match (self.pca.components, family) {
            (Components::Count(count), _) => count,
            (_, Family::Kernel) => MOST.min(fewest - 1),
            (_, Family::Robust) => (fewest / 5).clamp(1, 10).min(columns),
            _ => MOST.min(fewest - 1).min(columns),
        };
        let mut pipeline = Self { pca: self.pca.whiten(false).components(most), ..*self };
        // The gaps are filled alike for every k, and for the baseline.
        pipeline.pca.impute =
            self.pca.impute.map(|how| if how == Impute::Mean { how } else { Impute::ByPpca });
        let mut results = vec![(Features::Columns, columns)];
        if !self.pca.preprocessing.standardize && matches!(task, Task::Classify(_)) {
            results.push((Features::StandardizedColumns, columns));
        }
        if let Task::Classify(classes) = task {
            results.push((
                Features::Discriminants,
                (BTreeSet::from_iter(classes).len() - 1).min(columns),
            ));
        }
        for k in LADDER.into_iter().filter(|&k| k < most).chain([most]) {
            results.extend([(Features::Scores, k), (Features::WhitenedScores, k)]);
        }
        let blank = |(features, k)| Score { features, k, folds: vec![], mean: 0.0 };
        let mut results: Vec<Score> = results.into_iter().map(blank).collect();

        for fold in &folds {
            let most = if let Task::Classify(_) = task { LEARNT.0 } else { LEARNT.1 };
            let some = |rows: &[usize]| {
                Random::new(0).subset(rows.len(), most).into_iter().map(|i| rows[i]).collect()
            };
            let (model, fold) = (
                pipeline.fit_fold(source, fold)?,
                &Fold { training: some(&fold.training), held_out: some(&fold.held_out) },
            );
            let split = Split::new(model, source, fold)?;
            let of = |rows: &[usize]| rows.iter().map(|&row| strata[row]).collect::<Vec<_>>();
            let (known, truth) = (of(&fold.training), of(&fold.held_out));
            let silhouette = matches!(task, Task::Cluster(_))
                .then(|| Silhouette::among(split.columns[1].as_ref()));
            let score = |features: Features, k: usize, task: Task<'_>| -> Result<f64> {
                let [training, held_out] = split.features(features, k);
                let task = if let Task::Classify(_) = task { Task::Classify(&known) } else { task };
                let learner = match features {
                    Features::Discriminants => Learner::discriminant(training.as_ref(), &known),
                    _ => Learner::fit(training.as_ref(), task),
                };
                let found = learner?.predict(held_out.as_ref());
                let right =
                    found.iter().zip(&truth).filter(|(found, truth)| found == truth).count();
                Ok(silhouette
                    .as_ref()
                    .map_or(right as f64 / truth.len() as f64, |silhouette| silhouette.of(&found)))
            };
            if let Task::Cluster(None) = task {
                // The choice sees only training rows, and favours neither k nor whitening.
                let (training, mut best) = (split.columns[0].as_ref(), (f64::NEG_INFINITY, 2));
                let own = Silhouette::among(training);
                for count in 2..=MOST_CLUSTERS.min(fewest / 2).max(2) {
                    let width = own
                        .of(&Learner::fit(training, Task::Cluster(Some(count)))?.predict(training));
                    best = if width > best.0 { (width, count) } else { best };
                }
                task = Task::Cluster(Some(best.1));
            }
            results.par_iter_mut().with_max_len(1).try_for_each(|result| {
                result.folds.push(score(result.features, result.k, task)?);
                result.mean = result.folds.iter().sum::<f64>() / result.folds.len() as f64;
                Ok::<_, Error>(())
            })?;
        }
        Ok(verdict::of(results, task, rows))
    }
}

/// One fold, as its own model sees it.
struct Split {
    /// With the gaps filled, centred, and scaled as the scores are.
    columns: Pair,
    scores: Pair,
    whitened: Pair,
}

impl Split {
    fn new(model: Model, source: Source<'_>, fold: &Fold) -> Result<Self> {
        let parts = [&fold.training, &fold.held_out].map(|rows| source.pick(rows));
        let both = |work: &dyn Fn(Source<'_>) -> Result<Mat<f64>>| {
            let on = |part: &Stored, rows: &[usize]| {
                work(part.source()).map_err(|error| error.renumbered(|row| rows[row]))
            };
            Ok::<_, Error>([on(&parts[0], &fold.training)?, on(&parts[1], &fold.held_out)?])
        };
        let typical = typical_deviation(&model);
        let columns = both(&|rows| {
            let whole = model.impute_source(rows)?;
            let unit = |j: usize| {
                model
                    .scale()
                    .map_or(typical, |scale| if scale[j] > 0.0 { scale[j] } else { f64::INFINITY })
            };
            Ok(fill(rows.shape().0, rows.shape().1, |i, j| {
                (whole.source().get(i, j) - model.mean()[j]) / unit(j)
            }))
        })?;
        let scores = both(&|rows| features(&model, rows))?;
        let model = model.with_whitening(Some(Default::default()))?;
        Ok(Self { columns, scores, whitened: both(&|rows| features(&model, rows))? })
    }

    fn features(&self, features: Features, k: usize) -> Pair {
        let leading = |pair: &Pair| pair.each_ref().map(|part| part.subcols(0, k).to_owned());
        match features {
            Features::Columns => self.columns.clone(),
            Features::StandardizedColumns | Features::Discriminants => standardized(&self.columns),
            Features::Scores => leading(&self.scores),
            Features::WhitenedScores => leading(&self.whitened),
        }
    }
}

/// Both parts, by the means and standard deviations of the first.
pub(super) fn standardized(pair: &Pair) -> Pair {
    let means = column_means(pair[0].as_ref());
    let centred =
        |part: &Mat<f64>| fill::<f64>(part.nrows(), part.ncols(), |i, j| part[(i, j)] - means[j]);
    let (lengths, root) =
        (column_norms(centred(&pair[0]).as_ref()), ((pair[0].nrows() - 1) as f64).sqrt());
    let entry = |cell: f64, j: usize| {
        if lengths[j] > 0.0 { (cell - means[j]) * root / lengths[j] } else { 0.0 }
    };
    pair.each_ref().map(|part| fill(part.nrows(), part.ncols(), |i, j| entry(part[(i, j)], j)))
}
