//! PCA that bad cells or bad rows do not move.
//!
//! A robust backend cleans the data, and the model is classical PCA of what is left. It also keeps a
//! [`Subspace`] that repairs new rows, or [`ControlLimits`] that flag them.

mod audit;
mod lines;
mod low_rank;
mod mixture;
pub(crate) mod problem;
pub(crate) mod pursuit;
mod regression;
mod repair;
mod row_fit;
mod search;
pub(crate) mod split;
mod subspace;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use pcalab_linalg::statistics::{NORMAL_SPREAD, median, ranked, typical_size};
use rayon::prelude::*;
pub use subspace::{Method, Parts, Subspace};

use crate::Source;
pub use crate::outliers::{ControlLimits, Distance};

/// The median of the entries that are not missing, and their spread about it.
pub(crate) fn middle_and_spread(entries: impl Iterator<Item = f64>) -> (f64, f64) {
    let mut entries: Vec<f64> = entries.filter(|entry| !entry.is_nan()).collect();
    let middle = median(&mut entries);
    for entry in entries.iter_mut() {
        *entry = (*entry - middle).abs();
    }
    (middle, NORMAL_SPREAD * typical_size(entries))
}

/// The cells of one column.
pub(crate) fn column(source: Source<'_>, index: usize) -> impl Iterator<Item = f64> {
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
        for j in 0..columns {
            hasher.write_u64(source.get(row, j).to_bits());
        }
        hasher.finish()
    };
    let prints: Vec<u64> = (0..rows).into_par_iter().map(fingerprint).collect();
    let mut seen = HashSet::new();
    let distinct =
        Vec::from_iter(candidates.iter().copied().filter(|&row| seen.insert(prints[row])));
    if distinct.len() < least.max(rows / 4) { candidates.to_vec() } else { distinct }
}
