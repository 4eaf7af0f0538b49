//! Whether PCA earns its place.

use serde::Serialize;

use super::Task;
use super::score::{Features, MARGIN, Score};

/// Under this, a row is hardly nearer to its own cluster than to the next.
const LEAST_SILHOUETTE: f64 = 0.05;
/// The best of many scores is lucky, so it must clear chance by this many standard errors and not two.
const ERRORS_OVER_CHANCE: f64 = 3.0;

/// What cross-validation found.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// `accuracy` or `silhouette`.
    pub measure: &'static str,
    /// The number of classes or clusters.
    pub groups: usize,
    /// The accuracy of always naming the commonest class.
    pub chance: Option<f64>,
    /// The score of each kind of features. Those with no PCA come first.
    pub results: Vec<Score>,
    /// Whether PCA does better than the columns, or as well with at most half as many features.
    pub earns_its_place: bool,
    /// What to use.
    pub recommended: Score,
    /// The recommendation and its grounds, in words.
    pub verdict: String,
}

impl Evaluation {
    /// Sums up the `results` of a `task` on so many `rows`.
    pub(super) fn new(results: Vec<Score>, task: Task<'_>, rows: usize) -> Self {
        let (measure, groups, chance) = match task {
            Task::Cluster(count) => ("silhouette", count.unwrap_or(0), None),
            Task::Classify(classes) => {
                let sizes = class_sizes(classes);
                let commonest = sizes.iter().copied().max().unwrap_or(0);
                ("accuracy", sizes.len(), Some(commonest as f64 / rows as f64))
            }
        };
        let columns = [Features::Columns, Features::StandardizedColumns];
        let baseline = best(results.iter().filter(|score| columns.contains(&score.features)));
        let (recommended, mut verdict) = match nothing_found(&results, chance, rows) {
            Some(verdict) => (baseline, verdict),
            None => against_baseline(&results, baseline, measure),
        };
        let fisher = results.iter().find(|score| score.features == Features::Discriminants);
        if let Some(fisher) = fisher
            && fisher.beats(recommended)
        {
            verdict += &format!(" Fisher's LDA does better, at {:.3} with {fisher}.", fisher.mean);
        }
        let recommended = recommended.clone();
        let earns_its_place = recommended.features.are_scores();
        Self { measure, groups, chance, results, earns_its_place, recommended, verdict }
    }
}

fn class_sizes(classes: &[usize]) -> Vec<usize> {
    let mut sorted = classes.to_vec();
    sorted.sort_unstable();
    sorted.chunk_by(|a, b| a == b).map(<[_]>::len).collect()
}

/// The first with the highest mean.
fn best<'a>(scores: impl DoubleEndedIterator<Item = &'a Score>) -> &'a Score {
    scores.rev().max_by(|a, b| a.mean.total_cmp(&b.mean)).expect("each kind has a score")
}

/// The verdict if no features at all predict the classes or, with no `chance` to beat, show clusters.
fn nothing_found(results: &[Score], chance: Option<f64>, rows: usize) -> Option<String> {
    let highest = best(results.iter()).mean;
    let standard_error = |chance: f64| (chance * (1.0 - chance) / rows as f64).sqrt();
    match chance {
        Some(chance) if highest <= chance + ERRORS_OVER_CHANCE * standard_error(chance) => {
            Some(format!(
                "Neither PCA nor the columns predict the target clearly better than its commonest \
             class does, at {chance:.3}."
            ))
        }
        None if highest < LEAST_SILHOUETTE => Some(format!(
            "Neither PCA nor the columns show clusters: no silhouette reaches {LEAST_SILHOUETTE}."
        )),
        _ => None,
    }
}

/// What to recommend, and the verdict, by how the components do against the `baseline`.
fn against_baseline<'a>(
    results: &'a [Score],
    baseline: &'a Score,
    measure: &str,
) -> (&'a Score, String) {
    let reduced = || results.iter().filter(|score| score.features.are_scores());
    let against = format!("against {:.3} with {baseline}", baseline.mean);
    let evidence =
        |score: &Score| format!("the {measure} is {:.3} with {score}, {against}", score.mean);
    let top = best(reduced());
    if top.beats(baseline) {
        return (top, format!("PCA earns its place: {}.", evidence(top)));
    }
    let is_enough =
        |score: &&Score| 2 * score.k <= baseline.k && score.mean >= baseline.mean - MARGIN;
    if let Some(enough) = reduced().find(is_enough) {
        return (enough, format!("PCA earns its place by size alone: {}.", evidence(enough)));
    }
    let verdict = format!(
        "PCA does not earn its place: the {measure} is at best {:.3}, with {top}, {against}.",
        top.mean
    );
    (baseline, verdict)
}
