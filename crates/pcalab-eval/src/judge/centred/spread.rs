//! The mean and the length of each column, from two readings of its stored entries.

use std::ops::Range;

use pcalab::Source;
use pcalab_linalg::{Interrupt, SparseRef, vectorized};
use rayon::prelude::*;

use super::tally::{Spread, Tally};
use super::tile::{self, GROUP};
use crate::judge::weights::RowWeights;

/// The rows and the columns of dense data that a thread takes at once.
const SHARE: (usize, usize) = (2048, 128);
/// The rows of those that are read at once.
const HEIGHT: usize = 64;

/// The spread of each column of `source`, about zero unless it is to `center` them.
pub fn of_columns(source: Source<'_>, weights: &RowWeights, center: bool) -> Vec<Spread> {
    let columns = 0..source.shape().1;
    let data = Weighted { source, weights, center };
    if let Source::Sparse(matrix) = source {
        let features = matrix.transposed();
        return columns.into_par_iter().map(|j| data.sparse_column(features, j)).collect();
    }
    let strips: Vec<_> = tile::runs(columns, SHARE.1).collect();
    strips.into_par_iter().flat_map_iter(|strip| data.dense_strip(strip)).collect()
}

struct Weighted<'a> {
    source: Source<'a>,
    weights: &'a RowWeights,
    center: bool,
}

impl Weighted<'_> {
    fn dense_strip(&self, columns: Range<usize>) -> impl Iterator<Item = Spread> + use<> {
        let runs: Vec<_> = tile::runs(0..self.source.shape().0, SHARE.0).collect();
        let mut tallies = vec![Tally::new(); columns.len().div_ceil(GROUP)];
        self.measure(columns.clone(), &mut tallies, |tallies| {
            let of_run = |rows: &Range<usize>| self.dense_run(rows.clone(), &columns, tallies);
            let parts: Vec<_> = runs.par_iter().map(of_run).collect();
            for part in parts {
                tallies.iter_mut().zip(&part).for_each(|(tally, part)| tally.merge(part));
            }
        });
        (0..columns.len()).map(move |j| tallies[j / GROUP].spread(j % GROUP, true))
    }

    /// Copies of the `empty` tallies of some `columns`, with a `run` of rows added.
    fn dense_run(
        &self,
        run: Range<usize>,
        columns: &Range<usize>,
        empty: &[Tally<GROUP>],
    ) -> Vec<Tally<GROUP>> {
        Interrupt::check();
        let mut tallies = empty.to_vec();
        let mut entries = Vec::new();
        for rows in tile::runs(run, HEIGHT) {
            tile::read(self.source, rows.clone(), columns.clone(), &mut entries);
            for (group, tally) in tallies.iter_mut().enumerate() {
                vectorized(
                    #[inline(always)]
                    || {
                        for (i, row) in rows.clone().zip(entries.chunks_exact(empty.len())) {
                            tally.add(row[group], self.weights.get(i), self.weights.root(i));
                        }
                    },
                );
            }
        }
        tallies
    }

    fn sparse_column(&self, features: SparseRef<'_>, j: usize) -> Spread {
        let weights = self.weights;
        let stored = features.row(j);
        let unstored = weights.total_without(stored.clone().map(|(i, _)| i));
        let is_full = self.center && 2.0 * unstored.0 < weights.total();
        let mut tallies = [Tally::new()];
        self.measure(j..j + 1, &mut tallies, |tallies| {
            let tally = &mut tallies[0];
            vectorized(
                #[inline(always)]
                || {
                    if is_full {
                        // The weight of its few zeros may have been lost in the subtraction.
                        for (i, entry) in with_zeros(features, j).enumerate() {
                            tally.add([entry], weights.get(i), weights.root(i));
                        }
                        return;
                    }
                    for (i, entry) in stored.clone() {
                        tally.add([entry], weights.get(i), weights.root(i));
                    }
                    // The zeros count as one row, whose weight comes in two parts.
                    tally.add([0.0], unstored.0, unstored.0.max(0.0).sqrt());
                    tally.add([0.0], unstored.1, 0.0);
                },
            );
        });
        tallies[0].spread(0, is_full)
    }

    /// Has `read` add the rows of some `columns` to their `tallies`, twice. The second reading finds the
    /// squares, and what the first one's division rounded away.
    fn measure<const N: usize>(
        &self,
        columns: Range<usize>,
        tallies: &mut [Tally<N>],
        read: impl Fn(&mut [Tally<N>]),
    ) {
        let read_and_centre = |tallies: &mut [Tally<N>]| {
            read(tallies);
            if self.center {
                tallies.iter_mut().for_each(|tally| tally.move_means(self.weights.total()));
            }
        };
        if self.center {
            // Starting from an entry leaves a constant column with differences of exactly zero.
            for (at, j) in columns.enumerate() {
                tallies[at / N].start_at(at % N, self.source.get(self.weights.heaviest(), j));
            }
        }
        read_and_centre(tallies);
        tallies.iter_mut().for_each(Tally::restart);
        read_and_centre(tallies);
    }
}

/// Every entry in a `row` of `matrix`, stored or not.
pub fn with_zeros(matrix: SparseRef<'_>, row: usize) -> impl Iterator<Item = f64> {
    let mut stored = matrix.row(row).peekable();
    (0..matrix.shape().1).map(move |j| stored.next_if(|entry| entry.0 == j).map_or(0.0, |at| at.1))
}
