//! Which entries of a sparse matrix the passes visit.
//!
//! Shifting a column fills in its zeros, so most columns are multiplied as they are stored and the
//! shift is taken off the result. That cancels almost nothing as long as the rows that a column does
//! not store hold at least half of the weight. Any other column is shifted entry by entry, and all
//! its rows are visited. Without weights, such a column is already stored whole. With weights, its
//! zeros are filled in as each row is read. There are at most twice as many such columns as there
//! are entries in an average row, by weight.

use rayon::prelude::*;

use crate::sparse::SparseRef;

/// The fewest columns that are worth handing to a thread.
const COLUMNS_A_THREAD: usize = 256;

/// Whether each column of `samples` is shifted entry by entry. `roots` are the square roots of the
/// rows' weights.
pub fn shifted_columns(samples: SparseRef<'_>, roots: Option<&[f64]>) -> Vec<bool> {
    let (rows, columns) = samples.shape();
    let features = samples.transposed();
    let is_whole = |column: usize| features.row(column).len() == rows;
    let Some(roots) = roots else {
        return (0..columns).map(is_whole).collect();
    };
    let half_weight = roots.iter().map(|root| root * root).sum::<f64>() / 2.0;
    let largest_weight = roots.iter().fold(0.0, |largest: f64, root| largest.max(root * root));
    let is_heavy = |column: usize| {
        let entries = features.row(column);
        // Nearly every column is too short to hold half of the weight, whichever rows it stores.
        entries.len() as f64 * largest_weight > half_weight
            && entries.map(|(row, _)| roots[row] * roots[row]).sum::<f64>() > half_weight
    };
    let columns = (0..columns).into_par_iter().with_min_len(COLUMNS_A_THREAD);
    columns.map(|column| is_whole(column) || is_heavy(column)).collect()
}

/// The stored entries of a sparse matrix, and the zeros of the columns that are shifted.
pub struct Pattern<'a> {
    samples: SparseRef<'a>,
    roots: Option<&'a [f64]>,
    /// Whether each feature is shifted entry by entry.
    pub is_shifted: Vec<bool>,
    /// The features that are shifted but not stored whole, ascending and numbered as in storage.
    filled_in: Vec<u32>,
}

/// Room for a row or a column whose zeros are filled in.
#[derive(Default)]
pub struct Scratch {
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl Scratch {
    fn clear(&mut self) {
        self.indices.clear();
        self.values.clear();
    }

    fn push(&mut self, index: u32, value: f64) {
        self.indices.push(index);
        self.values.push(value);
    }
}

impl<'a> Pattern<'a> {
    /// The pattern of a matrix with one sample in each row, and the square roots of their weights.
    pub fn new(samples: SparseRef<'a>, roots: Option<&'a [f64]>) -> Self {
        let (rows, columns) = samples.shape();
        let is_shifted = shifted_columns(samples, roots);
        let filled_in = (0..columns)
            .filter(|&column| is_shifted[column] && samples.transposed().row(column).len() < rows)
            .map(|column| (samples.first_column() + column) as u32)
            .collect();
        Self { samples, roots, is_shifted, filled_in }
    }

    /// The indices and values to visit in a sample. One of no weight has none.
    #[inline(always)]
    pub fn sample<'s>(&'s self, row: usize, scratch: &'s mut Scratch) -> (&'s [u32], &'s [f64]) {
        if self.roots.is_some_and(|roots| roots[row] == 0.0) {
            return (&[], &[]);
        }
        if self.filled_in.is_empty() {
            return self.samples.stored(row);
        }
        self.fill_in_sample(row, scratch);
        (&scratch.indices, &scratch.values)
    }

    /// The indices and values to visit in a feature.
    #[inline(always)]
    pub fn feature<'s>(
        &'s self,
        column: usize,
        scratch: &'s mut Scratch,
    ) -> (&'s [u32], &'s [f64]) {
        match self.roots {
            Some(roots) if self.is_shifted[column] => {
                self.fill_in_feature(column, roots, scratch);
                (&scratch.indices, &scratch.values)
            }
            _ => self.samples.transposed().stored(column),
        }
    }

    fn fill_in_sample(&self, row: usize, scratch: &mut Scratch) {
        scratch.clear();
        let (indices, values) = self.samples.stored(row);
        let mut zeros = self.filled_in.iter().copied().peekable();
        for (&index, &value) in indices.iter().zip(values) {
            while let Some(zero) = zeros.next_if(|&zero| zero < index) {
                scratch.push(zero, 0.0);
            }
            zeros.next_if_eq(&index);
            scratch.push(index, value);
        }
        for zero in zeros {
            scratch.push(zero, 0.0);
        }
    }

    /// Samples of no weight read as zero, since shifting their values might overflow.
    fn fill_in_feature(&self, column: usize, roots: &[f64], scratch: &mut Scratch) {
        scratch.clear();
        let features = self.samples.transposed();
        let first = features.first_column() as u32;
        scratch.indices.extend(first..first + roots.len() as u32);
        scratch.values.resize(roots.len(), 0.0);
        for (row, value) in features.row(column) {
            if roots[row] > 0.0 {
                scratch.values[row] = value;
            }
        }
    }
}
