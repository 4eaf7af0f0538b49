//! How well a learner does on each kind of features.

use pcalab::text;
use serde::Serialize;

/// A difference in score this small is no difference.
pub(super) const MARGIN: f64 = 0.01;

/// What the learner is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Features {
    /// The columns, with no PCA.
    Columns,
    /// The columns, standardised although the pipeline is not.
    StandardizedColumns,
    /// Fisher's linear discriminants, which see the classes and are a classifier of their own.
    Discriminants,
    /// The leading scores.
    Scores,
    /// The leading scores, whitened.
    WhitenedScores,
}

/// How one kind of features did.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    /// What the learner was given.
    pub features: Features,
    /// How many features that is.
    pub k: usize,
    /// The score on each fold's held-out rows.
    pub folds: Vec<f64>,
    /// The mean of the scores on the folds.
    pub mean: f64,
}

impl Features {
    /// Whether they come from PCA.
    pub fn are_scores(self) -> bool {
        matches!(self, Self::Scores | Self::WhitenedScores)
    }
}

impl Score {
    /// The score of `k` features, on no folds yet.
    pub(super) fn blank(features: Features, k: usize) -> Self {
        Self { features, k, folds: Vec::new(), mean: 0.0 }
    }

    pub(super) fn add_fold(&mut self, score: f64) {
        self.folds.push(score);
        self.mean = self.folds.iter().sum::<f64>() / self.folds.len() as f64;
    }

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

    /// Whether its lead over `other` is both large enough to matter and clear of chance.
    pub(super) fn beats(&self, other: &Self) -> bool {
        self.mean - other.mean > MARGIN.max(2.0 * self.standard_error(Some(other)))
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let noun = match self.features {
            Features::Columns => "column",
            Features::StandardizedColumns => "standardised column",
            Features::Discriminants => "linear discriminant",
            Features::Scores => "component",
            Features::WhitenedScores => "whitened component",
        };
        f.write_str(&text::count(self.k, noun))
    }
}
