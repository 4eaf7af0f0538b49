//! The passes over sparse data, in time proportional to the stored entries.
//!
//! The transformed matrix is D·S·E + a·bᵀ. S has the stored entries, and every cell of the few
//! features that are [shifted](shifts). D and E are diagonal, and scale its rows and its columns.
//! One of a and b holds the square root of each sample's weight. The other holds what a cell outside
//! S turns into in each feature.
//!
//! Every pass walks the lines as they are stored, whether those are the rows or the columns.

mod bands;
mod column_sums;
mod gram;
mod outside;
mod products;
mod reader;
mod shifts;
mod strips;
#[cfg(test)]
mod tests;
mod vectors;

use std::ops::Range;

use pulp::Arch;

use self::shifts::Shifts;
pub use self::shifts::heavy_columns;
use super::Shifted;
use crate::column_transform::ColumnTransform;
use crate::sparse::SparseRef;
use crate::threads::threads_worth;

/// The multiplications that take as long as visiting an entry once.
const WORK_A_VISIT: f64 = 64.0;

/// The matrix D·S·E + a·bᵀ, with the passes over it.
pub struct SparsePasses<'a> {
    matrix: SparseRef<'a>,
    transform: &'a ColumnTransform,
    roots: Option<&'a [f64]>,
    shifts: Shifts,
    rows_are_samples: bool,
    arch: Arch,
}

/// What a row, or a column, does to its entries.
#[derive(Clone, Copy)]
struct Factors {
    /// Its entry of D, or of E.
    scale: f64,
    /// Its entry of a, or of b.
    base: f64,
}

impl<'a> SparsePasses<'a> {
    /// Those of `shifted`, whose source is this `matrix`.
    pub fn new(shifted: &Shifted<'a>, matrix: SparseRef<'a>) -> Self {
        let Shifted { transform, roots, deviations, transposed, arch, .. } = *shifted;
        let samples = if transposed { matrix.transposed() } else { matrix };
        let shifts = match deviations {
            Some(deviations) => Shifts::beyond(deviations, &transform.shift),
            None => Shifts::of_heavy(samples, &transform.shift, roots),
        };
        Self { matrix, transform, roots, shifts, rows_are_samples: !transposed, arch }
    }

    #[inline(always)]
    fn row(&self, i: usize) -> Factors {
        if self.rows_are_samples { self.sample(i) } else { self.feature(i) }
    }

    #[inline(always)]
    fn column(&self, j: usize) -> Factors {
        if self.rows_are_samples { self.feature(j) } else { self.sample(j) }
    }

    #[inline(always)]
    fn sample(&self, sample: usize) -> Factors {
        let root = self.roots.map_or(1.0, |roots| roots[sample]);
        Factors { scale: root, base: root }
    }

    #[inline(always)]
    fn feature(&self, feature: usize) -> Factors {
        let ColumnTransform { shift, scale, offset } = self.transform;
        let not_taken_off = if self.shifts.has(feature) { 0.0 } else { shift[feature] };
        Factors { scale: scale[feature], base: offset[feature] - not_taken_off * scale[feature] }
    }

    fn entry_count(&self) -> usize {
        self.matrix.entry_count()
    }

    /// The threads worth using for so many `visits` to each entry, row and column.
    fn threads(&self, visits: usize) -> usize {
        let (rows, columns) = self.matrix.shape();
        let work = WORK_A_VISIT * visits as f64 * (self.entry_count() + rows + columns) as f64;
        threads_worth(work, rayon::current_num_threads)
    }
}

/// Cuts the rows of `matrix` into `count` ranges that take about the same work.
fn shares(matrix: SparseRef<'_>, count: usize) -> Vec<Range<usize>> {
    let rows = matrix.shape().0;
    let work_before = |row: usize| matrix.entries_in(0..row) + row;
    let start = |share: usize| {
        let work = work_before(rows) * share / count;
        first_where(0..rows, |row| work_before(row) >= work)
    };
    (0..count).map(|share| start(share)..start(share + 1)).collect()
}

/// The first place in `range` from which on a condition `holds`, or else its end.
fn first_where(mut range: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if holds(middle) { range.start..middle } else { middle + 1..range.end };
    }
    range.start
}

/// Consecutive ranges of up to `length` that make up `range`.
fn pieces(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(length).map(move |start| start..range.end.min(start + length))
}
