//! Which features of a sparse matrix are shifted cell by cell.
//!
//! Shifting a feature fills in its zeros, so most are multiplied as they are stored and the shift is
//! taken off the result. That cancels almost nothing as long as the samples that a feature does not
//! store hold at least half of the weight. Any other feature is heavy, and its zeros are filled in
//! as it is read. There are at most twice as many of those as there are entries in an average
//! sample, by weight.
//!
//! A batch of new samples says nothing about the mean of a model. There the features are filled in
//! whose mean exceeds their standard deviation, and each of those was heavy in the model's own data.

use std::ops::Range;

use crate::sparse::SparseRef;

/// Whether the stored entries of each column of `samples` hold over half of the weight. `roots` are
/// the square roots of the rows' weights.
pub fn heavy_columns(samples: SparseRef<'_>, roots: Option<&[f64]>) -> Vec<bool> {
    let (rows, columns) = samples.shape();
    let features = samples.transposed();
    let weight = |row: usize| roots.map_or(1.0, |roots| roots[row] * roots[row]);
    let (total, largest) = match roots {
        Some(_) => ((0..rows).map(weight).sum(), (0..rows).map(weight).fold(0.0, f64::max)),
        None => (rows as f64, 1.0),
    };
    // Nearly every column is too short to hold half of the weight, whichever rows it stores.
    let is_long = |j: usize| 2.0 * largest * features.entries_in(j..j + 1) as f64 > total;
    let are_long: Vec<bool> = (0..columns).map(is_long).collect();
    let counts_tell = roots.is_none() && features.has_whole_rows();
    if counts_tell || !are_long.contains(&true) {
        return are_long;
    }
    let mut held = vec![0.0; columns];
    samples.entries().for_each(|(row, column, _)| held[column] += weight(row));
    held.into_iter().map(|held| 2.0 * held > total).collect()
}

/// The features that are shifted cell by cell.
#[derive(Default)]
pub struct Shifts {
    /// In ascending order.
    features: Vec<usize>,
    /// The rank of each feature among those, counting from 1, or else 0. It is empty if none is shifted.
    ranks: Vec<u32>,
}

impl Shifts {
    /// The heavy columns of `samples` whose `shift` is not zero.
    pub fn of_heavy(samples: SparseRef<'_>, shift: &[f64], roots: Option<&[f64]>) -> Self {
        let mut features: Vec<usize> = (0..shift.len()).filter(|&j| shift[j] != 0.0).collect();
        if features.is_empty() {
            return Self::default();
        }
        // With weights it takes a pass to tell the heavy ones. A few are quicker to fill in regardless.
        let are_few = features.len() as f64 <= 2.0 * samples.density() * shift.len() as f64;
        if roots.is_none() || !are_few {
            let is_heavy = heavy_columns(samples, roots);
            features.retain(|&j| is_heavy[j]);
        }
        Self::new(features, shift.len())
    }

    /// The features whose `shift` exceeds their standard deviation, whatever the samples hold.
    pub fn beyond(deviations: &[f64], shift: &[f64]) -> Self {
        let features = (0..shift.len()).filter(|&j| shift[j].abs() > deviations[j]);
        Self::new(features.collect(), shift.len())
    }

    /// These `features`, out of `count`.
    fn new(features: Vec<usize>, count: usize) -> Self {
        let mut ranks = vec![0; if features.is_empty() { 0 } else { count }];
        for (rank, &feature) in (1..).zip(&features) {
            ranks[feature] = rank;
        }
        Self { features, ranks }
    }

    #[inline(always)]
    pub fn has(&self, feature: usize) -> bool {
        self.ranks.get(feature).is_some_and(|&rank| rank > 0)
    }

    /// The rank of each feature among the shifted ones, counting from 1, or else 0.
    #[inline(always)]
    pub fn ranks(&self) -> &[u32] {
        &self.ranks
    }

    /// How many come before this `range` of features, and those within it.
    #[inline(always)]
    pub fn among(&self, range: &Range<usize>) -> (usize, &[usize]) {
        let before = self.features.partition_point(|&feature| feature < range.start);
        let end = self.features.partition_point(|&feature| feature < range.end);
        (before, &self.features[before..end])
    }
}
