//! AᵀA, from the pairs of entries that share a row.

use std::ops::Range;

use faer::Mat;
use rayon::prelude::*;

use super::bands::{Band, CACHED_ENTRIES};
use super::{SparsePasses, pieces, shares};
use crate::dense::fill;
use crate::interrupt::checkpoint;
use crate::kernels::gather::RUN;
use crate::pages::large_zeros;

/// A band has an entry for so many cells of AᵀA, since it adds to them all.
const CELLS_AN_ENTRY: usize = 32;
/// A thread sums a matrix of its own only if the data has so many entries for each of its cells.
const ENTRIES_A_CELL: usize = if cfg!(test) { 1 } else { 8 };

impl SparsePasses<'_> {
    /// TᵀT + u·bᵀ + b·uᵀ + (aᵀa)·b·bᵀ, for T = D·S·E and u = Tᵀa.
    pub fn gram(&self) -> Mat<f64> {
        let (rows, order) = self.matrix.shape();
        let affordable = self.entry_count() / ENTRIES_A_CELL / (order * order).max(1);
        let shares = shares(self.matrix, self.threads(8).min(affordable).max(1));
        // Threads that do not have rows of their own share out the columns.
        let tasks = (4 * rayon::current_num_threads() / shares.len()).max(1);
        let columns_a_task = if self.threads(order) > shares.len() { order / tasks } else { order };
        let sum_over = |rows| self.products_in(rows, columns_a_task.max(1));
        let parts: Vec<Mat<f64>> = shares.into_par_iter().map(sum_over).collect();

        let sum = |i: usize, j: usize| parts.iter().map(|part| part[(i, j)]).sum::<f64>();
        let u: Vec<f64> = (0..order).map(|j| sum(order, j)).collect();
        let b: Vec<f64> = (0..order).map(|j| self.column(j).base).collect();
        let squares = |run: Range<usize>| run.map(|i| self.row(i).base.powi(2)).sum::<f64>();
        let a_squared: f64 = pieces(0..rows, RUN).map(squares).sum();
        fill(order, order, |i, j| {
            let (k, j) = (i.min(j), i.max(j));
            sum(k, j) + (u[k] * b[j] + b[k] * (u[j] + a_squared * b[j]))
        })
    }

    /// What some `rows` add to the upper triangle of TᵀT, and in one more row to uᵀ.
    fn products_in(&self, rows: Range<usize>, columns_a_task: usize) -> Mat<f64> {
        let order = self.matrix.shape().1;
        let mut upper = large_zeros::<f64>(order + 1, order);
        for band in self.bands(rows, CACHED_ENTRIES.max(order * order / CELLS_AN_ENTRY)) {
            upper.par_col_chunks_mut(columns_a_task).enumerate().for_each(|(task, columns)| {
                let mut run = vec![0.0; order];
                for (j, column) in (task * columns_a_task..).zip(columns.col_iter_mut()) {
                    checkpoint();
                    let column = column.try_as_col_major_mut().expect("a column is contiguous");
                    self.add_column(&band, j, &mut run[..=j], column.as_slice_mut());
                }
            });
        }
        upper
    }

    /// Adds the `band`'s terms to column `j`, by way of a `run` of zeros.
    fn add_column(&self, band: &Band, j: usize, run: &mut [f64], column: &mut [f64]) {
        let mut entries = band.by_column.line(j);
        while entries.len() > 0 {
            let mut along_a = 0.0;
            for (place, value) in entries.by_ref().take(RUN) {
                along_a += value * self.row(band.rows.start + place).base;
                for (k, other) in band.by_row.line(place) {
                    let Some(sum) = run.get_mut(k) else { break };
                    *sum += value * other;
                }
            }
            for (total, sum) in column.iter_mut().zip(run.iter_mut()) {
                *total += std::mem::take(sum);
            }
            column[column.len() - 1] += along_a;
        }
    }
}
