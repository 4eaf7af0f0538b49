//! A block of a sparse matrix.

use std::ops::Range;

use super::stored::{Span, StoredLines};
use super::{Compressed, oriented};
use crate::precision::{Precision, Scalar};

/// An unsorted line of up to so many entries is searched as it is, and not in a sorted copy.
const LONGEST_SCAN: usize = if cfg!(test) { 4 } else { 1024 };

/// A block of a [`Compressed`] matrix, or of its transpose.
#[derive(Clone, Copy, Debug)]
pub struct SparseRef<'a> {
    matrix: &'a Compressed<'a>,
    /// Its rows, and its columns.
    window: [Span; 2],
    transposed: bool,
}

impl<'a> SparseRef<'a> {
    pub(super) fn new(matrix: &'a Compressed<'a>) -> Self {
        let (rows, columns) = matrix.shape();
        Self { matrix, window: [(0, rows as u32), (0, columns as u32)], transposed: false }
    }

    /// Rows and columns.
    pub fn shape(self) -> (usize, usize) {
        self.window.map(|(first, end)| (end - first) as usize).into()
    }

    /// The share of the whole matrix that is stored.
    pub fn density(self) -> f64 {
        let (rows, columns) = self.matrix.shape();
        self.matrix.given.entry_count() as f64 / (rows as f64 * columns as f64).max(1.0)
    }

    /// The same entries with rows and columns exchanged.
    pub fn transposed(self) -> Self {
        Self { window: [self.window[1], self.window[0]], transposed: !self.transposed, ..self }
    }

    /// The stored entries of a row, with their columns in ascending order. Unless the matrix is
    /// stored that way, the first call copies it.
    #[inline]
    pub fn row(self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + 'a {
        self.sorted_rows().entries(row)
    }

    /// Appends the stored entries of a `row` to `columns` and `values`, in any order. Unless the matrix
    /// is stored by rows, the first call copies it.
    #[inline(always)]
    pub fn append_row<T: Scalar>(self, row: usize, columns: &mut Vec<u32>, values: &mut Vec<T>) {
        let lines = if self.lies_by_rows() { self.stored() } else { self.sorted_rows() };
        lines.append(row, columns, values);
    }

    /// The stored entries in its rows, with any that lie to either side of the block.
    pub fn entry_count(self) -> usize {
        self.entries_in(0..self.shape().0)
    }

    /// Every stored (row, column, value), in the order in which they lie.
    pub fn entries(self) -> impl Iterator<Item = (usize, usize, f64)> + Clone + 'a {
        let stored = self.stored();
        (0..stored.count()).flat_map(move |line| {
            let entries = stored.entries(line);
            entries.map(move |(index, value)| oriented((line, index, value), stored.are_rows))
        })
    }

    pub(crate) fn get(self, row: usize, column: usize) -> f64 {
        let Compressed { given, by_rows, pattern, .. } = self.matrix;
        let row = self.window[0].0 as usize + row;
        let column = self.window[1].0 as usize + column;
        let (line, index) = if self.lies_by_rows() { (row, column) } else { (column, row) };
        if !pattern.is_sorted && given.places(line).len() <= LONGEST_SCAN {
            let place = given.indices.find(given.places(line), index);
            return place.map_or(0.0, |place| given.values.get(place));
        }
        let sorted = self.matrix.sorted(*by_rows);
        let places = sorted.places(line);
        let place = sorted.indices.first_from(places.clone(), index);
        let is_stored = place < places.end && sorted.indices.get(place) == index;
        if is_stored { sorted.values.get(place) } else { 0.0 }
    }

    pub(crate) fn precision(self) -> Precision {
        self.matrix.given.values.precision()
    }

    pub(crate) fn rows(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.shape().0);
        let first = self.window[0].0;
        let span = (first + rows.start as u32, first + rows.end as u32);
        Self { window: [span, self.window[1]], ..self }
    }

    /// The entries in some `rows`, with any that lie to either side of the block.
    #[inline]
    pub(crate) fn entries_in(self, rows: Range<usize>) -> usize {
        let first = self.window[0].0 as usize;
        let before = |row: usize| self.matrix.entries_before(first + row, !self.transposed);
        before(rows.end) - before(rows.start)
    }

    /// Whether nothing lies to either side of the block.
    pub(crate) fn has_whole_rows(self) -> bool {
        let (rows, columns) = self.matrix.shape();
        self.shape().1 == if self.transposed { rows } else { columns }
    }

    /// The lines to walk: those that were given, unless they are unsorted and the block cuts them.
    pub(crate) fn stored(self) -> StoredLines<'a> {
        let are_rows = self.lies_by_rows();
        let along = if are_rows { self } else { self.transposed() };
        let is_sorted = self.matrix.pattern.is_sorted;
        if is_sorted || along.has_whole_rows() {
            StoredLines { lines: &self.matrix.given, window: along.window, are_rows, is_sorted }
        } else {
            self.sorted_rows()
        }
    }

    /// [`stored`](Self::stored) lines that can be cut into bands of rows.
    pub(crate) fn stored_for_bands(self) -> StoredLines<'a> {
        let stored = self.stored();
        if stored.are_rows || stored.is_sorted { stored } else { self.sorted_rows() }
    }

    #[inline]
    fn sorted_rows(self) -> StoredLines<'a> {
        let lines = self.matrix.sorted(!self.transposed);
        StoredLines { lines, window: self.window, are_rows: true, is_sorted: true }
    }

    fn lies_by_rows(self) -> bool {
        self.matrix.by_rows != self.transposed
    }
}
