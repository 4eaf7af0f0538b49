//! PCA that bad cells or bad rows do not move.
//!
//! A robust backend [cleans](crate::Backend::clean) the data, and the model is classical PCA of what
//! is left. It also keeps a [`Guard`], to treat new rows in the same way.

mod audit;
mod low_rank;
mod mixture;
pub(crate) mod problem;
pub(crate) mod pursuit;
mod regression;
mod repair;
mod row_fit;
mod search;
pub(crate) mod split;
pub(crate) mod trimming;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use rayon::prelude::*;
pub use repair::{Method, Parts, Subspace};
use serde::{Deserialize, Serialize};

pub use crate::outliers::{ControlLimits, Distance};
use crate::{Components, Note, Source, Stored};

/// Data with what was bad in it removed.
#[derive(Clone, Debug)]
pub struct Cleaned {
    /// The rows to decompose, in the data's own units.
    pub rows: Stored,
    /// What each cell was off by, if `rows` are all the rows, repaired.
    pub sparse: Option<Stored>,
    /// How many components to keep.
    pub components: Components,
    /// What the model needs to treat new rows alike.
    pub guard: Guard,
    /// How many times the data was read.
    pub passes: usize,
    /// The steps that the cleaning took.
    pub iterations: usize,
    /// Anything that the user should know.
    pub note: Option<Note>,
    /// Why the cleaning stopped short, if it did.
    pub shortfall: Option<Note>,
}

/// What a robust model knows beyond its axes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guard {
    /// Repairs corrupt cells.
    Cells(Subspace),
    /// Flags outlying rows.
    Rows(ControlLimits),
}

/// The standard deviation of a normal variable over the median of its magnitude.
const NORMAL_SPREAD: f64 = 1.4826;

/// The value with `below` others under it. `values` is reordered.
pub(crate) fn ranked(values: &mut [f64], below: usize) -> f64 {
    *values.select_nth_unstable_by(below, f64::total_cmp).1
}

/// The upper median, or 0 of nothing. `values` is reordered.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() { 0.0 } else { ranked(values, values.len() / 2) }
}

/// The median of some magnitudes, which if zero gives way to the median of the rest, and then to 1.
pub(crate) fn typical_size(mut sizes: Vec<f64>) -> f64 {
    if median(&mut sizes) == 0.0 {
        sizes.retain(|&size| size > 0.0);
    }
    if sizes.is_empty() { 1.0 } else { median(&mut sizes) }
}

/// The median of the entries that are not missing, and their spread about it.
fn middle_and_spread(entries: impl Iterator<Item = f64>) -> (f64, f64) {
    let mut entries: Vec<f64> = entries.filter(|entry| !entry.is_nan()).collect();
    let middle = median(&mut entries);
    entries.iter_mut().for_each(|entry| *entry = (*entry - middle).abs());
    (middle, NORMAL_SPREAD * typical_size(entries))
}

fn column(source: Source<'_>, index: usize) -> impl Iterator<Item = f64> {
    (0..source.shape().0).map(move |row| source.get(row, index))
}

fn count_observed(cells: &[f64]) -> usize {
    cells.iter().filter(|cell| !cell.is_nan()).count()
}

/// The lines with more corrupt cells than scattering would give: so many standard `deviations` above the
/// median share. `counts` has the corrupt and the observed cells of each.
fn crowded_lines(counts: &[(usize, usize)], deviations: f64) -> Vec<usize> {
    let shares = counts.iter().map(|&(corrupt, observed)| corrupt as f64 / observed as f64);
    let usual = median(&mut Vec::from_iter(shares));
    let is_crowded = |&line: &usize| {
        let expected = (usual * counts[line].1 as f64).max(1.0);
        counts[line].0 as f64 > expected + deviations * expected.sqrt() + 1.0
    };
    (0..counts.len()).filter(is_crowded).collect()
}

/// The first of each set of equal rows among `candidates`. If that leaves under `least` rows, or under a
/// quarter, as in a table of categories, the repeats are the data and all are kept.
pub(crate) fn without_repeats(
    source: Source<'_>,
    candidates: &[usize],
    least: usize,
) -> Vec<usize> {
    let (rows, columns) = source.shape();
    let fingerprint = |row: usize| {
        let mut hasher = DefaultHasher::new();
        (0..columns).for_each(|j| hasher.write_u64(source.get(row, j).to_bits()));
        hasher.finish()
    };
    let prints: Vec<u64> = (0..rows).into_par_iter().map(fingerprint).collect();
    let mut seen = HashSet::new();
    let distinct =
        Vec::from_iter(candidates.iter().copied().filter(|&row| seen.insert(prints[row])));
    if distinct.len() < least.max(rows / 4) { candidates.to_vec() } else { distinct }
}
