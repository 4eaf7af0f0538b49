//! The sums of each column: those of a·bᵀ, and what each entry of S changes in them.

use std::ops::Range;

use rayon::prelude::*;

use super::reader::Reader;
use super::{Factors, SparsePasses, pieces, shares};
use crate::interrupt::checkpoint;
use crate::kernels::gather::RUN;
use crate::kernels::sums::ColumnSums;
use crate::kernels::weigh::weigh;
use crate::simd::vectorized_for;

/// A thread keeps tallies of its own for the columns only if it has so many entries for each.
const ENTRIES_A_TALLY: usize = if cfg!(test) { 4 } else { 32 };

/// The values, the squares and the magnitudes.
type Terms = [f64; 3];

/// What the entries of S have changed in the sums of one column.
#[derive(Clone, Copy)]
struct Tally {
    column: Factors,
    run: Terms,
    length_of_run: usize,
}

impl Tally {
    /// Takes in the `entry` of S in a `row`, whose values count `root` times. A run that is full
    /// joins the `total`.
    #[inline(always)]
    fn add(&mut self, entry: f64, row: Factors, root: f64, total: &mut Terms) {
        let base = row.base * self.column.base;
        let change = weigh(entry, row.scale * self.column.scale);
        let cell = base + change;
        add(&mut self.run, [root * change, change * (cell + base), cell.abs() - base.abs()]);
        self.length_of_run += 1;
        if self.length_of_run == RUN {
            std::hint::cold_path();
            self.end_run(total);
        }
    }

    #[inline(always)]
    fn end_run(&mut self, total: &mut Terms) {
        add(total, std::mem::take(&mut self.run));
        self.length_of_run = 0;
    }
}

#[inline(always)]
fn add(sums: &mut Terms, terms: Terms) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

impl SparsePasses<'_> {
    pub fn column_sums(&self) -> ColumnSums {
        let lines = self.matrix.stored();
        let (rows, columns) = self.matrix.shape();
        // Threads share out the rows where they can afford to, and otherwise the columns.
        let threads = self.threads(2);
        let affordable = self.entry_count() / ENTRIES_A_TALLY / columns.max(1);
        let groups = if lines.are_rows { threads.min(affordable).max(1) } else { 1 };
        let strips = if lines.is_sorted || !lines.are_rows { threads / groups } else { 1 };
        let groups = shares(self.matrix, groups);

        let mut of_a = Terms::default();
        for run in pieces(0..rows, RUN) {
            let mut sums = Terms::default();
            for row in run.map(|i| self.row(i)) {
                add(&mut sums, [self.root(row) * row.base, row.base * row.base, row.base.abs()]);
            }
            add(&mut of_a, sums);
        }
        let sums_of_strip = |strip: Range<usize>| {
            let of_group = |rows: &Range<usize>| self.changes(rows.clone(), strip.clone());
            let changes: Vec<Vec<Terms>> = groups.par_iter().map(of_group).collect();
            strip.enumerate().map(move |(place, j)| {
                let b = self.column(j).base;
                let mut sums = [of_a[0] * b, of_a[1] * b * b, of_a[2] * b.abs()];
                changes.iter().for_each(|changes| add(&mut sums, changes[place]));
                sums
            })
        };
        let strips = shares(self.matrix.transposed(), strips);
        let sums: Vec<Terms> = strips.into_par_iter().flat_map_iter(sums_of_strip).collect();
        let [values, squares, magnitudes] =
            [0, 1, 2].map(|kind| sums.iter().map(|sums| sums[kind]).collect());
        ColumnSums { values, squares, magnitudes }
    }

    /// What the values of a `row` count for: the root of its weight, if it is a sample.
    #[inline(always)]
    fn root(&self, row: Factors) -> f64 {
        if self.rows_are_samples { row.scale } else { 1.0 }
    }

    /// What the entries in some `rows` change in the sums of each of some `columns`.
    fn changes(&self, rows: Range<usize>, columns: Range<usize>) -> Vec<Terms> {
        let mut reader = Reader::<f64>::new(self, self.matrix.stored());
        let blank = |j| Tally { column: self.column(j), run: Terms::default(), length_of_run: 0 };
        let mut totals = vec![Terms::default(); columns.len()];
        vectorized_for(
            self.arch,
            #[inline(always)]
            || {
                if !reader.lines.are_rows {
                    for (j, total) in columns.zip(&mut totals) {
                        checkpoint();
                        let mut tally = blank(j);
                        for (place, entry) in reader.line(j, rows.clone()).iter() {
                            let row = self.row(rows.start + place);
                            tally.add(entry, row, self.root(row), total);
                        }
                        tally.end_run(total);
                    }
                    return;
                }
                let mut tallies: Vec<Tally> = columns.clone().map(blank).collect();
                let totals = &mut totals[..tallies.len()];
                for i in rows {
                    checkpoint();
                    let row = self.row(i);
                    let root = self.root(row);
                    let entries = reader.line(i, columns.clone());
                    entries.fetch_ahead();
                    for (place, entry) in entries.iter() {
                        tallies[place].add(entry, row, root, &mut totals[place]);
                    }
                }
                tallies.iter_mut().zip(totals).for_each(|(tally, total)| tally.end_run(total));
            },
        );
        totals
    }
}
