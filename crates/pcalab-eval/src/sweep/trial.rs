//! One cell of a sweep's grid.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use pcalab::{Error, Model, Pca, Precision, Result, RowSteps, Source};
use pcalab_data::{Missing, ReadOptions, Recipe, Sample, Truth};
use serde::Deserialize;

use super::roster::Method;
use crate::results::Cells;

/// One backend, with one choice of settings, on one problem.
#[derive(Clone, Debug)]
pub struct Trial {
    /// All that the spec says of it, in a line. It leaves out the defaults, so that a change to one of
    /// those shows as a change in the same trial's results.
    pub name: String,
    /// The seed of the data and of the backend.
    pub seed: u64,
    pub(super) data: Arc<TrialData>,
    pub(super) options: TrialOptions,
    pub(super) method: Arc<Method>,
}

/// A model that a trial gave, with all that is known of its problem.
#[derive(Clone, Copy, Debug)]
pub struct TrialFit<'a> {
    /// The trial.
    pub trial: &'a Trial,
    /// Its data.
    pub source: Source<'a>,
    /// What went into that, if it was generated.
    pub truth: Option<&'a Truth>,
    /// The model.
    pub model: &'a Model,
}

#[derive(Clone, Debug)]
pub(super) struct TrialData {
    pub name: String,
    /// What the spec says of it besides.
    pub parameters: Cells,
    pub origin: DataOrigin,
}

#[derive(Clone, Debug)]
pub(super) enum DataOrigin {
    Generated(Recipe),
    File { written: String, path: PathBuf, options: ReadOptions },
    Sample(Sample, ReadOptions),
}

/// What can be set for the whole sweep, for some data or for one backend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub(super) struct TrialOptions {
    pub k: Option<Count>,
    pub dtype: Option<Precision>,
    pub row_total: Option<f64>,
    pub log: Option<bool>,
    pub most_variable: Option<usize>,
    #[serde(default)]
    pub standardize: bool,
    pub center: Option<bool>,
    pub tolerance: Option<f64>,
    pub threads: Option<usize>,
    #[serde(default)]
    pub by_component: bool,
    pub repeats: Option<usize>,
    time_limit: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "k must be a whole number or \"all\"")]
pub(super) enum Count {
    All,
    #[serde(untagged)]
    Exactly(usize),
}

impl TrialOptions {
    /// The keys that can change an answer or its row, and so are part of a trial's name.
    pub const NAMING: [&str; 10] = [
        "k",
        "dtype",
        "row_total",
        "log",
        "most_variable",
        "standardize",
        "center",
        "tolerance",
        "threads",
        "by_component",
    ];
    /// The keys that only say how much time to spend.
    pub const EFFORT: [&str; 2] = ["repeats", "time_limit"];

    pub fn check(&self) -> Result<()> {
        let fault = |name: &str, value: &dyn ToString, allowed: &str| {
            Err(Error::invalid(name, value.to_string(), allowed))
        };
        match *self {
            Self { k: Some(Count::Exactly(0)), .. } => fault("k", &0, "at least 1"),
            Self { tolerance: Some(bad), .. } if !(bad > 0.0 && bad < 1.0) => {
                fault("tolerance", &bad, "above 0 and below 1")
            }
            Self { threads: Some(bad @ (0 | 1025..)), .. } => {
                fault("threads", &bad, "from 1 to 1024")
            }
            Self { repeats: Some(bad @ (0 | 1001..)), .. } => {
                fault("repeats", &bad, "from 1 to 1000")
            }
            Self { time_limit: Some(bad), .. } if !(0.0..).contains(&bad) => {
                fault("time_limit", &bad, "0 or more seconds")
            }
            _ => self.steps().check(),
        }
    }

    pub fn steps(&self) -> RowSteps {
        let Self { row_total, log, most_variable, .. } = *self;
        RowSteps { row_total, log: log.unwrap_or(false), most_variable }
    }

    pub fn repeats(&self) -> usize {
        self.repeats.unwrap_or(3)
    }

    pub fn time_limit(&self) -> f64 {
        self.time_limit.unwrap_or(60.0)
    }
}

/// The keys of the [`TrialOptions`].
pub(super) fn option_keys() -> Vec<&'static str> {
    [&TrialOptions::NAMING[..], &TrialOptions::EFFORT].concat()
}

/// The keys that a `[[data]]` table inherits from the top.
pub(super) fn shared_keys() -> Vec<&'static str> {
    [vec!["backends", "seeds"], option_keys()].concat()
}

/// The `trials` in groups that have the same matrix, in order of first appearance.
pub(super) fn by_problem<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Vec<Vec<&'a Trial>> {
    let mut groups: Vec<Vec<&Trial>> = Vec::new();
    let mut places = HashMap::new();
    for trial in trials {
        let place = *places.entry(trial.matrix_key()).or_insert(groups.len());
        groups.resize_with(places.len(), Vec::new);
        groups[place].push(trial);
    }
    groups
}

impl Trial {
    /// All that its matrix depends on.
    fn matrix_key(&self) -> impl Eq + std::hash::Hash + use<> {
        let TrialOptions { k, dtype, standardize, center, tolerance, .. } = self.options;
        let (seed, filling) = match &self.data.origin {
            DataOrigin::Generated(_) => (Some(self.seed), None),
            // The model that fills the gaps is fitted under the trial's own options.
            DataOrigin::File { options, .. } | DataOrigin::Sample(_, options)
                if options.missing == Missing::Ppca =>
            {
                (Some(self.seed), Some((k, standardize, center, tolerance.map(f64::to_bits))))
            }
            _ => (None, None),
        };
        let RowSteps { row_total, log, most_variable } = self.options.steps();
        let steps = (row_total.map(f64::to_bits), log, most_variable);
        (Arc::as_ptr(&self.data), dtype.map(|dtype| dtype == Precision::F32), seed, steps, filling)
    }

    /// The recipe of its data, if that is generated.
    pub fn recipe(&self) -> Option<&Recipe> {
        if let DataOrigin::Generated(recipe) = &self.data.origin { Some(recipe) } else { None }
    }

    /// The value that the spec gives one of its backend's settings.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.method.settings.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// The file that it reads, if any.
    pub fn file(&self) -> Option<&std::path::Path> {
        if let DataOrigin::File { path, .. } = &self.data.origin { Some(path) } else { None }
    }

    /// Whether `other` has the same data and options, whatever it runs on them.
    pub(super) fn has_problem_of(&self, other: &Self) -> bool {
        self.data.name == other.data.name
            && self.data.parameters == other.data.parameters
            && self.options == other.options
    }

    /// The options of its fit, for data of `shape` if that is known.
    pub(super) fn pca(&self, shape: Option<(usize, usize)>) -> Pca {
        let mut pca = Pca::new().standardize(self.options.standardize).seed(self.seed);
        pca = pca.center(self.options.center.unwrap_or(true));
        pca.steps = self.options.steps();
        pca.tolerance = self.options.tolerance;
        match (self.options.k, shape) {
            (Some(Count::Exactly(count)), _) => pca.components(count),
            (Some(Count::All), Some((rows, columns))) => {
                pca.components(rows.saturating_sub(1).min(pca.steps.width(columns)))
            }
            _ => pca,
        }
    }
}
