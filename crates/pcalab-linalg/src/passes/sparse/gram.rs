//! AᵀA, from the pairs of entries that share a row.
//!
//! The columns are ranked from the fullest down. Those that are full enough are laid out in dense
//! [strips](super::strips), which every later entry multiplies in vectors. The rest are paired one entry at a time.

use std::cmp::Reverse;
use std::ops::Range;

use faer::Mat;
use rayon::prelude::*;

use super::bands::{Band, CACHED_ENTRIES};
use super::strips::{STRIP, Strip, TILE_ROWS};
use super::{SparsePasses, pieces, shares};
use crate::dense::fill;
use crate::interrupt::checkpoint;
use crate::kernels::gather::RUN;
use crate::pages::large_zeros;
use crate::sparse::Arrays;

/// A band has an entry for so many cells of AᵀA, since it adds to them all.
const CELLS_AN_ENTRY: usize = 32;
/// A thread sums a matrix of its own only if the data has so many entries for each of its cells.
const ENTRIES_A_CELL: usize = if cfg!(test) { 1 } else { 8 };
/// A strip pays if the rows have so many entries in it, on average.
const ENTRIES_A_STRIP: f64 = 2.0;

/// What some rows add to the upper triangle of TᵀT and to u, with the columns in order of rank.
struct Products {
    /// The rows of the triangle for the full columns.
    strips: Vec<Strip>,
    /// The triangle of the other columns.
    light: Mat<f64>,
    u: Vec<f64>,
}

impl Products {
    /// The entry at ranks `k` ≤ `j`.
    fn get(&self, k: usize, j: usize) -> f64 {
        let full = self.u.len() - self.light.ncols();
        if k < full { self.strips[k / STRIP].get(k, j) } else { self.light[(k - full, j - full)] }
    }
}

impl SparsePasses<'_> {
    /// TᵀT + u·bᵀ + b·uᵀ + (aᵀa)·b·bᵀ, for T = D·S·E and u = Tᵀa.
    pub fn gram(&self) -> Mat<f64> {
        let (rows, order) = self.matrix.shape();
        let (ranks, full) = self.ranks();
        let affordable = self.entry_count() / ENTRIES_A_CELL / (order * order).max(1);
        let shares = shares(self.matrix, self.threads(8).min(affordable).max(1));
        // Threads that do not have rows of their own share out the columns.
        let tasks = (4 * rayon::current_num_threads() / shares.len()).max(1);
        let tasks = if self.threads(order) > shares.len() { tasks } else { 1 };
        let sum_over = |rows| self.products_in(rows, &ranks, full, tasks);
        let parts: Vec<Products> = shares.into_par_iter().map(sum_over).collect();

        let sum = |k: usize, j: usize| {
            let (first, second) = (ranks[k].min(ranks[j]), ranks[k].max(ranks[j]));
            parts.iter().map(|part| part.get(first, second)).sum::<f64>()
        };
        let u: Vec<f64> = ranks.iter().map(|&j| parts.iter().map(|part| part.u[j]).sum()).collect();
        let b: Vec<f64> = (0..order).map(|j| self.column(j).base).collect();
        let squares = |run: Range<usize>| run.map(|i| self.row(i).base.powi(2)).sum::<f64>();
        let a_squared: f64 = pieces(0..rows, RUN).map(squares).sum();
        fill(order, order, |i, j| {
            let (k, j) = (i.min(j), i.max(j));
            sum(k, j) + (u[k] * b[j] + b[k] * (u[j] + a_squared * b[j]))
        })
    }

    /// The rank of each column, from 0 for the fullest, and how many are worth their strips.
    fn ranks(&self) -> (Vec<usize>, usize) {
        let (rows, order) = self.matrix.shape();
        let columns = self.matrix.transposed();
        let counts: Vec<usize> = (0..order).map(|j| columns.entries_in(j..j + 1)).collect();
        let mut ranked = Vec::from_iter(0..order);
        ranked.sort_by_key(|&j| Reverse(counts[j]));
        let mut ranks = vec![0; order];
        ranked.iter().enumerate().for_each(|(rank, &j)| ranks[j] = rank);

        // The counts are of the whole matrix, of which this may be a block.
        let per_row = self.entry_count() as f64 / rows as f64 / columns.entries_in(0..order) as f64;
        let pays = |strip: &&[usize]| {
            per_row * strip.iter().map(|&j| counts[j]).sum::<usize>() as f64 >= ENTRIES_A_STRIP
        };
        (ranks, ranked.chunks(STRIP).take_while(pays).map(<[usize]>::len).sum())
    }

    /// Those of some `rows`, whose first ranks are `full`. The columns are shared among about so many `tasks`.
    fn products_in(
        &self,
        rows: Range<usize>,
        ranks: &[usize],
        full: usize,
        tasks: usize,
    ) -> Products {
        let order = ranks.len();
        let light = order - full;
        let mut products = Products {
            strips: (0..full).step_by(STRIP).map(|first| Strip::zeros(first, order)).collect(),
            light: large_zeros(light, light),
            u: vec![0.0; order],
        };
        let for_tiles = TILE_ROWS * (self.matrix.entries_in(rows.clone()) / rows.len().max(1));
        let entries = CACHED_ENTRIES.max(light * light / CELLS_AN_ENTRY);
        let entries = if full > 0 { entries.max(for_tiles) } else { entries };
        let mut bands = self.bands(rows, entries, |j| ranks[j]);
        let mut next_band = || {
            let band = bands.next()?;
            let by_row = band.by_row(full);
            Some((band, by_row))
        };
        let mut current = next_band();
        while let Some((band, by_row)) = current {
            let mut add = || self.add_band(&band, &by_row, &mut products, tasks);
            // The next band is sorted while the other threads multiply this one.
            current = if tasks > 1 {
                rayon::join(&mut next_band, add).0
            } else {
                add();
                next_band()
            };
        }
        products
    }

    /// Adds a `band`, whose light columns are also given `by_row`.
    fn add_band(&self, band: &Band, by_row: &Arrays<f64>, products: &mut Products, tasks: usize) {
        let Products { strips, light, u } = products;
        let strips_a_task = if tasks > 1 { 1 } else { usize::MAX };
        let each_strip =
            strips.par_iter_mut().with_min_len(strips_a_task).with_max_len(strips_a_task);
        each_strip.for_each(|strip| strip.add(self.arch, band));

        let count = light.ncols();
        let full = u.len() - count;
        let columns_a_task = (count / tasks).max(1);
        light.par_col_chunks_mut(columns_a_task).enumerate().for_each(|(task, columns)| {
            let mut run = vec![0.0; count];
            for (j, column) in (task * columns_a_task..).zip(columns.col_iter_mut()) {
                checkpoint();
                let column = column.try_as_col_major_mut().expect("a column is contiguous");
                add_pairs(
                    band.by_column.line(full + j),
                    by_row,
                    &mut run[..=j],
                    column.as_slice_mut(),
                );
            }
        });

        for (j, total) in u.iter_mut().enumerate() {
            let mut entries = band.by_column.line(j);
            while entries.len() > 0 {
                let term = |(place, value)| value * self.row(band.rows.start + place).base;
                *total += entries.by_ref().take(RUN).map(term).sum::<f64>();
            }
        }
    }
}

/// Adds to a `column` the products of its `entries` with those of their rows, by way of a `run` of zeros.
fn add_pairs(
    mut entries: impl ExactSizeIterator<Item = (usize, f64)>,
    by_row: &Arrays<f64>,
    run: &mut [f64],
    column: &mut [f64],
) {
    while entries.len() > 0 {
        for (place, value) in entries.by_ref().take(RUN) {
            for (k, other) in by_row.line(place) {
                let Some(sum) = run.get_mut(k) else { break };
                *sum += value * other;
            }
        }
        for (total, sum) in column.iter_mut().zip(run.iter_mut()) {
            *total += std::mem::take(sum);
        }
    }
}
