//! What a solver leaves in its folder. None of it is trusted.

use std::collections::BTreeMap;
use std::path::Path;

use pcalab::kernel::Kernel;
use pcalab::{Job, Mat};
use pcalab_data::SavedMatrix;
use serde::Deserialize;
use serde_json::Value;

use super::{Handout, Settings, Usage};
use crate::results::files::read_text;

/// The file of a solver's own account.
pub(super) const ACCOUNT: &str = "result.json";
const MOST_ACCOUNT_BYTES: u64 = 1_000_000;
/// The most characters of a solver's own words that a row quotes.
const MOST_CHARACTERS: usize = 400;

/// A solver's answer, and what it took.
pub(crate) struct Reply {
    pub solution: Solution,
    pub seconds: f64,
    /// Whether it gave no time of its own, so that `seconds` is that of its whole process.
    pub is_timed_whole: bool,
    pub peak_bytes: Option<u64>,
    pub passes: Option<usize>,
    pub products: Option<usize>,
}

/// An answer of each family, as it was given.
pub(crate) enum Solution {
    /// k × d components.
    Axes { components: Mat<f64>, variances: Vec<f64> },
    /// n × k scores under a kernel.
    Scores { scores: Mat<f64>, variances: Vec<f64>, kernel: Box<Kernel> },
    /// The n × d data without what is corrupt, in its own units.
    LowRank(Mat<f64>),
}

/// What a solver says of its run. Counts are read as any number, since R has no other kind.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object such as {\"seconds\": 0.5}")]
pub(super) struct Account {
    seconds: Option<f64>,
    peak_bytes: Option<f64>,
    passes: Option<f64>,
    products: Option<f64>,
    versions: BTreeMap<String, Value>,
    /// The checksums of the files that it has loaded.
    pub sources: BTreeMap<String, String>,
    /// The kernel's settings, if it did not take those of the request.
    pub kernel: Settings,
    skipped: Option<String>,
    error: Option<String>,
}

impl Account {
    /// The one in `folder`, or an empty one.
    pub fn read(folder: &Path) -> Result<Self, String> {
        let path = folder.join(ACCOUNT);
        if !path.is_file() {
            return Ok(Self::default());
        }
        let text = read_text(&path, MOST_ACCOUNT_BYTES).map_err(|error| error.to_string())?;
        let unreadable = |error| in_a_line(&format!("its {ACCOUNT} cannot be read: {error}"));
        let fields = unboxed(serde_json::from_str(&text).map_err(unreadable)?);
        let account = Self::deserialize(fields).map_err(unreadable)?;
        let Self { seconds, peak_bytes, passes, products, .. } = account;
        let counts = [("peak_bytes", peak_bytes), ("passes", passes), ("products", products)];
        for (name, number) in counts.into_iter().chain([("seconds", seconds)]) {
            if let Some(negative) = number.filter(|&number| number < 0.0) {
                return Err(format!("its {ACCOUNT} gives `{name}` as {negative}"));
            }
        }
        Ok(account)
    }

    pub fn versions(&self) -> BTreeMap<String, String> {
        let text =
            |version: &Value| version.as_str().map_or_else(|| version.to_string(), in_a_line);
        self.versions.iter().map(|(name, version)| (in_a_line(name), text(version))).collect()
    }

    pub fn reason_to_skip(&self) -> Option<String> {
        self.skipped.as_deref().map(in_a_line)
    }

    pub fn reason_for_failure(&self) -> Option<String> {
        self.error.as_deref().map(in_a_line)
    }

    /// The `solution` with its costs. What the account leaves out is taken from the `usage`.
    pub fn reply(&self, solution: Solution, usage: Usage) -> Reply {
        /// A coarse clock gives 0, which no ratio or logarithm could take.
        const LEAST_SECONDS: f64 = 1e-6;
        Reply {
            solution,
            seconds: self.seconds.unwrap_or(usage.seconds).max(LEAST_SECONDS),
            is_timed_whole: self.seconds.is_none(),
            peak_bytes: self.peak_bytes.map(|bytes| bytes as u64).or(usage.peak_bytes),
            passes: self.passes.map(|passes| passes.ceil() as usize),
            products: self.products.map(|products| products.ceil() as usize),
        }
    }
}

impl Solution {
    /// The first k components and variances in `folder`.
    pub(super) fn axes_in(folder: &Path, job: &Job) -> Result<Self, String> {
        let Job { columns, components: count, .. } = *job;
        let mut components = matrix(folder, "components")?;
        // A single axis is a vector, which has no direction on the page.
        if count == 1 && components.shape() == (columns, 1) {
            components = components.transpose().to_owned();
        }
        Self::check_axes(&components, count, columns)?;
        components.truncate(count, columns);
        Ok(Self::Axes { components, variances: variances(folder, count)? })
    }

    /// Refuses `components` that do not start with `count` axes among so many `columns`.
    pub fn check_axes(components: &Mat<f64>, count: usize, columns: usize) -> Result<(), String> {
        let (height, width) = components.shape();
        if height < count || width != columns {
            return Err(format!(
                "it gave {height} × {width} components, where k × d is {count} × {columns}"
            ));
        }
        match components.row_iter().take(count).position(|axis| axis.norm_max() == 0.0) {
            Some(index) => Err(format!("the axis of PC{} is all zeros", index + 1)),
            None => Ok(()),
        }
    }

    /// The first k scores and variances in `folder`.
    pub(super) fn scores_in(folder: &Path, job: &Job, kernel: Kernel) -> Result<Self, String> {
        let Job { rows, components: count, .. } = *job;
        let mut scores = matrix(folder, "scores")?;
        let (height, width) = scores.shape();
        if height != rows || width < count {
            return Err(format!(
                "it gave {height} × {width} scores, where n × k is {rows} × {count}"
            ));
        }
        scores.truncate(rows, count);
        Ok(Self::Scores { scores, variances: variances(folder, count)?, kernel: kernel.into() })
    }

    /// The low-rank part in `folder`, of the data of a `handout`.
    pub(super) fn low_rank_in(
        folder: &Path,
        job: &Job,
        handout: &Handout<'_>,
    ) -> Result<Self, String> {
        let Job { rows, columns, .. } = *job;
        let low_rank = matrix(folder, "low_rank")?;
        let (height, width) = low_rank.shape();
        if (height, width) != (rows, columns) {
            return Err(format!(
                "it gave a low-rank part of {height} × {width}, where the data is {rows} × {columns}"
            ));
        }
        Ok(Self::LowRank(Mat::from_fn(rows, columns, |i, j| handout.restored(low_rank[(i, j)], j))))
    }
}

/// `value` with each list of one item replaced by that item, which is how R writes a number or a text.
fn unboxed(value: Value) -> Value {
    match value {
        Value::Array(mut items) if items.len() == 1 => items.remove(0),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (key, unboxed(field))).collect()
        }
        other => other,
    }
}

/// The first `count` variances, which may be a row or a column.
fn variances(folder: &Path, count: usize) -> Result<Vec<f64>, String> {
    let given = matrix(folder, "variances")?;
    let (height, width) = given.shape();
    if height.min(width) != 1 || height.max(width) < count {
        return Err(format!("it gave {height} × {width} variances, where k is {count}"));
    }
    Ok(given.col_iter().flat_map(|column| column.iter().copied()).take(count).collect())
}

/// The finite numbers in the `.npy` or `.csv` file of this `name`.
fn matrix(folder: &Path, name: &str) -> Result<Mat<f64>, String> {
    let paths = ["npy", "csv"].map(|ending| folder.join(name).with_extension(ending));
    let Some(path) = paths.iter().find(|path| path.is_file()) else {
        return Err(format!("it wrote no {name}.npy or {name}.csv"));
    };
    let matrix = SavedMatrix::read(path).map_err(|error| in_a_line(&error.to_string()))?.values;
    if !matrix.is_all_finite() {
        return Err(format!("there is a NaN or an infinity in its {name}"));
    }
    Ok(matrix)
}

/// A solver's own `words`, short and on one line, with nothing that a terminal would obey.
pub(super) fn in_a_line(words: &str) -> String {
    let words = words.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.trim_end_matches('.').into(),
    }
}
