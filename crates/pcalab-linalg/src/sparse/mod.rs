//! Sparse matrices, and views of them.

mod lines;

use std::ops::Range;

use self::lines::Lines;
use crate::precision::{Precision, Scalar};

/// A matrix that is mostly zeros, held both by rows and by columns: 24 bytes an entry. So either
/// product splits among threads with no shared sums.
///
/// A column that is over half full is stored whole, so that it can be shifted before it is multiplied.
/// In any other, the mean is at most the standard deviation, and can be taken off afterwards.
#[derive(Clone, Debug)]
pub struct Sparse {
    by_row: Lines,
    by_column: Lines,
    precision: Precision,
}

/// Why some entries are not a sparse matrix.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum SparseError {
    #[error("a sparse matrix can have at most {} rows and as many columns", u32::MAX)]
    TooLarge,
    #[error("there is an entry at row {}, column {} (counting from 1), outside the matrix; save it again", row + 1, column + 1)]
    Outside { row: usize, column: usize },
    #[error("row {}, column {} (counting from 1) is {value}; fill it in or remove the row", row + 1, column + 1)]
    NotFinite { row: usize, column: usize, value: f64 },
    #[error(
        "the pointers of a compressed sparse matrix must rise from 0 to the number of entries, with one more of them than there are rows or columns"
    )]
    Pointers,
}

impl Sparse {
    /// From (row, column, value) in any order. Entries at one place are added up. `precision` is that
    /// which the values had; they are held in `f64`.
    pub fn from_entries(
        (rows, columns): (usize, usize),
        entries: impl Iterator<Item = (usize, usize, f64)> + Clone,
        precision: Precision,
    ) -> Result<Self, SparseError> {
        if rows.max(columns) > u32::MAX as usize {
            return Err(SparseError::TooLarge);
        }
        for (row, column, value) in entries.clone() {
            if row >= rows || column >= columns {
                return Err(SparseError::Outside {
                    row: row.min(usize::MAX - 1),
                    column: column.min(usize::MAX - 1),
                });
            } else if !value.is_finite() {
                return Err(SparseError::NotFinite { row, column, value });
            }
        }
        let by_column =
            Lines::sorted(columns, entries.map(|(row, column, value)| (column, row, value)))
                .tidied(rows);
        Ok(Self::of_columns(by_column, None, rows, precision))
    }

    /// From compressed rows (CSR) or, if not `by_rows`, compressed columns (CSC), as SciPy and sprs hold them.
    pub fn from_compressed<I: Copy + Sync + TryInto<usize> + TryInto<u32>, T: Scalar>(
        shape: (usize, usize),
        by_rows: bool,
        (pointers, indices, values): (&[I], &[I], &[T]),
    ) -> Result<Self, SparseError> {
        let place = |index: &I| -> usize { (*index).try_into().unwrap_or(usize::MAX) };
        let pointers: Vec<usize> = pointers.iter().map(place).collect();
        let (lines, length) = if by_rows { shape } else { (shape.1, shape.0) };
        if pointers.len().checked_sub(1) != Some(lines)
            || pointers[0] != 0
            || !pointers.is_sorted()
            || pointers[lines] > indices.len().min(values.len())
        {
            return Err(SparseError::Pointers);
        }
        // Nearly every matrix is sound and has no repeats, and needs only to be copied and transposed.
        if lines.max(length) <= u32::MAX as usize
            && let Some(given) = Lines::copied(pointers.clone(), (indices, values), length)
        {
            let (by_column, by_row) =
                if by_rows { (given.transposed(length), Some(given)) } else { (given, None) };
            return Ok(Self::of_columns(by_column, by_row, shape.0, T::PRECISION));
        }
        let entry = |line: usize, at: usize| {
            let index = place(&indices[at]);
            let (row, column) = if by_rows { (line, index) } else { (index, line) };
            (row, column, values[at].into())
        };
        let entries = (0..lines)
            .flat_map(|line| (pointers[line]..pointers[line + 1]).map(move |at| entry(line, at)));
        Self::from_entries(shape, entries, T::PRECISION)
    }

    fn of_columns(
        by_column: Lines,
        by_row: Option<Lines>,
        rows: usize,
        precision: Precision,
    ) -> Self {
        let (by_column, by_row) = if by_column.is_tidy(rows) {
            (by_column, by_row)
        } else {
            (by_column.tidied(rows), None)
        };
        Self { by_row: by_row.unwrap_or_else(|| by_column.transposed(rows)), by_column, precision }
    }

    /// The memory that one of this shape takes, with so many `entries`: an index and a value for
    /// each, and the start of each line, both by rows and by columns.
    pub fn bytes((rows, columns): (usize, usize), entries: f64) -> f64 {
        24.0 * entries + 8.0 * (rows as f64 + columns as f64)
    }

    /// A view of all of it.
    pub fn view(&self) -> SparseRef<'_> {
        let window = [(0, self.by_row.count() as u32), (0, self.by_column.count() as u32)];
        SparseRef { matrix: self, window, transposed: false }
    }
}

/// A block of a [`Sparse`] matrix, or of its transpose.
#[derive(Clone, Copy, Debug)]
pub struct SparseRef<'a> {
    matrix: &'a Sparse,
    /// The first and the end of its rows, and of its columns.
    window: [(u32, u32); 2],
    transposed: bool,
}

impl<'a> SparseRef<'a> {
    /// Rows and columns.
    pub fn shape(self) -> (usize, usize) {
        self.window.map(|(first, end)| (end - first) as usize).into()
    }

    /// The share of the whole matrix that is stored.
    pub fn density(self) -> f64 {
        let Sparse { by_row, by_column, .. } = self.matrix;
        by_row.values.len() as f64 / (by_row.count() as f64 * by_column.count() as f64).max(1.0)
    }

    /// The stored entries of a row, with their columns.
    #[inline]
    pub fn row(self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + 'a {
        let (indices, values) = self.stored(row);
        let first = self.window[1].0;
        indices.iter().zip(values).map(move |(&index, &value)| ((index - first) as usize, value))
    }

    /// What the indices of [`stored`](Self::stored) count from.
    pub(crate) fn first_column(self) -> usize {
        self.window[1].0 as usize
    }

    #[inline]
    pub(crate) fn stored(self, row: usize) -> (&'a [u32], &'a [f64]) {
        let Sparse { by_row, by_column, .. } = self.matrix;
        let (lines, across) =
            if self.transposed { (by_column, by_row) } else { (by_row, by_column) };
        let (indices, values) = lines.line(self.window[0].0 as usize + row);
        let (first, end) = self.window[1];
        if (end - first) as usize == across.count() {
            return (indices, values);
        }
        let [first, end] =
            [first, end].map(|bound| indices.partition_point(|&index| index < bound));
        (&indices[first..end], &values[first..end])
    }

    pub(crate) fn get(self, row: usize, column: usize) -> f64 {
        let (indices, values) = self.stored(row);
        indices.binary_search(&(self.window[1].0 + column as u32)).map_or(0.0, |at| values[at])
    }

    pub(crate) fn precision(self) -> Precision {
        self.matrix.precision
    }

    pub(crate) fn rows(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.shape().0);
        let first = self.window[0].0;
        Self {
            window: [(first + rows.start as u32, first + rows.end as u32), self.window[1]],
            ..self
        }
    }

    /// The same entries with rows and columns exchanged.
    pub fn transposed(self) -> Self {
        Self { window: [self.window[1], self.window[0]], transposed: !self.transposed, ..self }
    }
}
