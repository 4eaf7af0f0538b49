//! Whether PCA earns its place.

use pcalab::text;

use super::{Evaluation, Features, Score, Task};

/// A loss this small is no loss.
const MARGIN: f64 = 0.01;
/// Under this, a row is hardly nearer to its own cluster than to the next.
const LEAST_SILHOUETTE: f64 = 0.05;

impl Score {
    /// The standard error of its mean, or of its lead over another's. Folds share most of their training
    /// rows, so the usual 1/K of the variance becomes 1/K + 1/(K − 1) (Nadeau and Bengio, 2003).
    pub fn standard_error(&self, over: Option<&Self>) -> f64 {
        let count = self.folds.len() as f64;
        let deviation = |j: usize| {
            self.folds[j] - self.mean - over.map_or(0.0, |other| other.folds[j] - other.mean)
        };
        let variance =
            (0..self.folds.len()).map(|j| deviation(j).powi(2)).sum::<f64>() / (count - 1.0);
        (variance * (1.0 / count + 1.0 / (count - 1.0))).sqrt()
    }

    fn beats(&self, other: &Self) -> bool {
        self.mean - other.mean > MARGIN.max(2.0 * self.standard_error(Some(other)))
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&text::count(
            self.k,
            match self.features {
                Features::Columns => "column",
                Features::StandardizedColumns => "standardised column",
                Features::Discriminants => "linear discriminant",
                Features::Scores => "component",
                Features::WhitenedScores => "whitened component",
            },
        ))
    }
}

/// The first with the highest mean.
fn best<'a>(scores: impl DoubleEndedIterator<Item = &'a Score>) -> &'a Score {
    scores.rev().max_by(|a, b| a.mean.total_cmp(&b.mean)).expect("each kind has a score")
}

pub(super) fn of(results: Vec<Score>, task: Task<'_>, rows: usize) -> Evaluation {
    let (measure, groups, chance) = match task {
        Task::Cluster(count) => ("silhouette", count.unwrap_or(0), None),
        Task::Classify(classes) => {
            let mut sorted = classes.to_vec();
            sorted.sort_unstable();
            let sizes = || sorted.chunk_by(|a, b| a == b).map(<[_]>::len);
            ("accuracy", sizes().count(), Some(sizes().max().unwrap_or(0) as f64 / rows as f64))
        }
    };
    let reduced = || results.iter().filter(|score| score.features.are_scores());
    let fisher = results.iter().find(|score| score.features == Features::Discriminants);
    let baseline = best(results.iter().filter(|score| {
        matches!(score.features, Features::Columns | Features::StandardizedColumns)
    }));
    let (top, against) = (best(reduced()), format!("against {:.3} with {baseline}", baseline.mean));
    let enough =
        reduced().find(|score| 2 * score.k <= baseline.k && score.mean >= baseline.mean - MARGIN);
    // The best of many is lucky, so it must clear chance by three standard errors and not two.
    let is_blind = |chance: &f64| {
        best(results.iter()).mean <= chance + 3.0 * (chance * (1.0 - chance) / rows as f64).sqrt()
    };
    let (recommended, mut verdict) = if let Some(chance) = chance.filter(is_blind) {
        (
            baseline,
            format!(
                "Neither PCA nor the columns predict the target clearly better than its commonest class does, at {chance:.3}."
            ),
        )
    } else if chance.is_none() && best(results.iter()).mean < LEAST_SILHOUETTE {
        (
            baseline,
            format!(
                "Neither PCA nor the columns show clusters: no silhouette reaches {LEAST_SILHOUETTE}."
            ),
        )
    } else if top.beats(baseline) {
        (
            top,
            format!("PCA earns its place: the {measure} is {:.3} with {top}, {against}.", top.mean),
        )
    } else if let Some(enough) = enough {
        (
            enough,
            format!(
                "PCA earns its place by size alone: the {measure} is {:.3} with {enough}, {against}.",
                enough.mean
            ),
        )
    } else {
        (
            baseline,
            format!(
                "PCA does not earn its place: the {measure} is at best {:.3}, with {top}, {against}.",
                top.mean
            ),
        )
    };
    if let Some(fisher) = fisher.filter(|fisher| fisher.beats(recommended)) {
        verdict += &format!(" Fisher's LDA does better, at {:.3} with {fisher}.", fisher.mean);
    }
    let (earns_its_place, recommended) = (recommended.features.are_scores(), recommended.clone());
    Evaluation { measure, groups, chance, results, earns_its_place, recommended, verdict }
}
