//! Gives a fresh start to lines that may have taken corrupt cells for sound ones, or the reverse.

use rayon::prelude::*;

use super::Mixture;
use crate::robust::regression::{Design, is_modest};
use crate::robust::search::{Consensus, search};
use crate::robust::{count_observed, crowded_lines, median};

/// The most cells, times the square of the rank, that are searched for clusters, beyond one column.
const MOST_WORK: usize = 1 << 25;

impl Mixture {
    /// Searches the short lines whose fit is doubtful. Returns whether any changed its sound cells.
    pub(super) fn rescue(&mut self) -> bool {
        let (rows, columns) = self.cells.shape();
        let rank = self.factors.rank();
        let mut has_moved = false;
        if is_modest(self.observed / columns, rank + 1) {
            has_moved |= self.search_columns(&Vec::from_iter(0..columns), Consensus::is_doubtful);
        }
        // Every row is searched in the end. Among many rows, a stuck one does no harm until then.
        if is_modest(self.observed / rows, rank) && is_modest(rows, rank) {
            has_moved |= self.search_rows();
        }
        has_moved
    }

    /// Searches the columns with too many corrupt cells. A cluster of rows can be left out of a column
    /// early on, and then nothing in that column draws its loadings towards them.
    pub(super) fn rescue_clusters(&mut self) {
        let (rows, columns) = self.cells.shape();
        let count = |j: usize| {
            let observed = count_observed(self.cells.col_as_slice(j));
            (observed - (0..rows).filter(|&i| self.is_sound(i, j)).count(), observed)
        };
        let counts: Vec<(usize, usize)> = (0..columns).into_par_iter().map(count).collect();
        let mut suspects = crowded_lines(&counts, 1.5);
        suspects.sort_by_key(|&j| std::cmp::Reverse(counts[j].0));
        suspects.truncate(MOST_WORK.div_ceil(rows * (self.factors.rank() + 2).pow(2)));
        self.search_columns(&suspects, |_, _| true);
    }

    fn is_sound(&self, row: usize, column: usize) -> bool {
        self.weights[(row, column)] * self.factors.noise.variances[column] > 0.3
    }

    /// Searches those of `columns` that are wanted, each in units of its usual noise.
    fn search_columns(
        &mut self,
        columns: &[usize],
        is_wanted: fn(&Consensus, &[f64]) -> bool,
    ) -> bool {
        let (basis, precisions) = self.factors.column_design();
        let noise = &self.factors.noise;
        let usual_size = median(&mut Vec::from_iter(self.columns.iter().map(|column| column.size)));
        let search_column = |&j: &usize| {
            let unit = noise.usual[j].sqrt();
            let cells = Vec::from_iter(self.cells.col(j).iter().map(|cell| cell / unit));
            let known = Consensus {
                coefficients: self
                    .factors
                    .loadings
                    .row(j)
                    .iter()
                    .map(|entry| entry / unit)
                    .collect(),
                sound: (0..cells.len()).map(|i| self.is_sound(i, j)).collect(),
                noise: (noise.variances[j] / noise.usual[j]).max(1.0),
            };
            if !is_wanted(&known, &cells) {
                return None;
            }
            // If one cluster holds most rows, the spread of a column is far too small a prior for its loadings.
            let stretch = (usual_size / self.columns[j].size).clamp(1.0, 1e6);
            let scale = noise.usual[j] / (stretch * stretch);
            let precisions = precisions.iter().map(|precision| precision * scale).collect();
            // Leaving out a cluster leaves the normal matrix far from diagonal, however long the column.
            let design = Design::new(basis.as_ref(), precisions, 0);
            let found = search(&design, &cells, &known);
            (found.sound != known.sound).then_some((j, found))
        };
        let moved: Vec<(usize, Consensus)> = columns.par_iter().filter_map(search_column).collect();
        for (j, found) in &moved {
            let usual = self.factors.noise.usual[*j];
            self.factors.noise.variances[*j] = usual * found.noise;
            for (a, coefficient) in found.coefficients.iter().enumerate() {
                self.factors.loadings[(*j, a)] = coefficient * usual.sqrt();
            }
            for (i, &is_sound) in found.sound.iter().enumerate() {
                self.weights[(i, *j)] = f64::from(is_sound) / (usual * found.noise);
            }
        }
        !moved.is_empty()
    }

    fn search_rows(&mut self) -> bool {
        let (rows, columns) = self.cells.shape();
        let rank = self.factors.rank();
        let basis = self.factors.whitened_loadings();
        let design = Design::new(basis.as_ref(), vec![1.0; rank], self.observed / rows);
        let variances = &self.factors.noise.variances;
        let means = self.factors.loadings.col_as_slice(rank);
        let search_row = |i: usize| {
            let cell = |j: usize| (self.cells[(i, j)] - means[j]) / variances[j].sqrt();
            let cells = Vec::from_iter((0..columns).map(cell));
            let known = Consensus {
                coefficients: self.factors.scores.row(i).iter().copied().collect(),
                sound: (0..columns).map(|j| self.is_sound(i, j)).collect(),
                noise: 1.0,
            };
            let found = known.is_doubtful(&cells).then(|| search(&design, &cells, &known))?;
            (found.sound != known.sound).then_some((i, found))
        };
        let moved: Vec<(usize, Consensus)> =
            (0..rows).into_par_iter().filter_map(search_row).collect();
        for (i, found) in &moved {
            for (a, &coefficient) in found.coefficients.iter().enumerate() {
                self.factors.scores[(*i, a)] = coefficient;
            }
            for (j, &is_sound) in found.sound.iter().enumerate() {
                self.weights[(*i, j)] = f64::from(is_sound) / (variances[j] * found.noise);
            }
        }
        !moved.is_empty()
    }
}
