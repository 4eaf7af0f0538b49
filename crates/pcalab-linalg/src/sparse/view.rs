//! A block of a sparse matrix, and the stored lines under it.

use std::ops::Range;

use super::lines::Lines;
use super::{Compressed, oriented};
use crate::precision::{Precision, Scalar};

/// An unsorted line of up to so many entries is searched as it is, and not in a sorted copy.
const LONGEST_SCAN: usize = if cfg!(test) { 4 } else { 1024 };
/// The places that a search along a line skips at once, which is a cache line of indices.
const STRIDE: usize = if cfg!(test) { 2 } else { 16 };

/// The first and the end of some rows, or of some columns.
type Span = (u32, u32);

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

/// The compressed lines under a block, which are its rows or its columns.
#[derive(Clone, Copy)]
pub struct StoredLines<'a> {
    lines: &'a Lines<'a>,
    /// The lines in the block, and the indices in it.
    window: [Span; 2],
    pub are_rows: bool,
    /// Whether the indices ascend, so that a part of a line can be found.
    pub is_sorted: bool,
}

impl<'a> StoredLines<'a> {
    pub fn count(self) -> usize {
        (self.window[0].1 - self.window[0].0) as usize
    }

    /// The cells of a line that are in the block.
    pub fn length(self) -> usize {
        (self.window[1].1 - self.window[1].0) as usize
    }

    /// What the indices of [`read`](Self::read) count from.
    #[inline(always)]
    pub fn first_index(self) -> usize {
        self.window[1].0 as usize
    }

    /// The places of the entries of a `line` that lie among these of its `cells`.
    #[inline(always)]
    pub fn places(self, line: usize, cells: Range<usize>) -> Range<usize> {
        let Lines { indices, length, .. } = self.lines;
        let mut places = self.lines.places(self.window[0].0 as usize + line);
        let first = self.first_index() + cells.start;
        let end = self.first_index() + cells.end;
        if first > 0 {
            places.start = indices.first_from(places.clone(), first);
        }
        if end < *length {
            places.end = indices.first_from(places.clone(), end);
        }
        places
    }

    /// Takes from some `places` of a line those that come before a `cell`. It touches no memory that
    /// reading them will not.
    #[inline(always)]
    pub fn take_before(self, places: &mut Range<usize>, cell: usize) -> Range<usize> {
        let indices = &self.lines.indices;
        let bound = self.first_index() + cell;
        let mut near = places.start;
        while near + STRIDE < places.end && indices.get(near + STRIDE) < bound {
            near += STRIDE;
        }
        let end = indices.first_from(near..places.end.min(near + STRIDE), bound);
        std::mem::replace(&mut places.start, end)..end
    }

    /// The indices and the values at some `places`: where they lie, or else in the buffers.
    #[inline(always)]
    pub fn read<'s, W: Scalar>(
        self,
        places: Range<usize>,
        (indices, values): &'s mut (Vec<u32>, Vec<W>),
    ) -> (&'s [u32], &'s [W])
    where
        'a: 's,
    {
        (
            self.lines.indices.narrow(places.clone(), indices),
            self.lines.values.typed(places, values),
        )
    }

    #[inline]
    fn entries(self, line: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + 'a {
        self.places(line, 0..self.length()).map(move |place| {
            let (index, value) = self.lines.entry(place);
            (index - self.first_index(), value)
        })
    }
}
