//! Sparse matrices, and views of them.

mod arrays;
mod check;
mod lines;
mod stored;
mod view;

use std::borrow::Cow;
use std::sync::OnceLock;

pub(crate) use self::arrays::Arrays;
use self::check::Pattern;
pub use self::lines::SparseIndex;
use self::lines::{Indices, Lines, Values};
pub(crate) use self::stored::{Origin, StoredLines};
pub use self::view::SparseRef;
use crate::precision::{Precision, Scalar};

/// A matrix that is mostly zeros, as compressed rows (CSR) or compressed columns (CSC) in the
/// precision of its values. It owns those arrays or borrows them.
///
/// Fits and products read the arrays where they lie. Only what needs the sorted entries of one row
/// at a time, such as [`SparseRef::row`], may have a copy made, which is then kept.
#[derive(Clone, Debug)]
pub struct Compressed<'a> {
    given: Lines<'a>,
    /// Whether the given lines are the rows.
    by_rows: bool,
    pattern: Pattern,
    /// Sorted copies, by rows and by columns.
    copies: [OnceLock<Box<Lines<'static>>>; 2],
}

/// A [`Compressed`] matrix that owns its arrays.
pub type Sparse = Compressed<'static>;

/// Why some entries are not a sparse matrix.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum SparseError {
    #[error("a sparse matrix can have at most {} rows and as many columns", u32::MAX)]
    TooLarge,
    #[error("there is an entry at row {}, column {} (counting from 1), outside the matrix; save it again", row + 1, column + 1)]
    Outside { row: usize, column: usize },
    #[error("{} {} (counting from 1) has a negative index; indices must count from 0", if *by_rows { "row" } else { "column" }, line + 1)]
    NegativeIndex { line: usize, by_rows: bool },
    #[error("row {}, column {} (counting from 1) is {value}; fill it in or remove the row", row + 1, column + 1)]
    NotFinite { row: usize, column: usize, value: f64 },
    #[error(
        "the pointers of a compressed sparse matrix must rise from 0 to the number of entries, with one more of them than there are rows or columns"
    )]
    Pointers,
}

impl Sparse {
    /// From (row, column, value) in any order. The values are rounded to `precision`, and those at
    /// one place are added up.
    pub fn from_entries(
        shape: (usize, usize),
        entries: impl Iterator<Item = (usize, usize, f64)> + Clone,
        precision: Precision,
    ) -> Result<Self, SparseError> {
        check::size(shape)?;
        check::entries(shape, entries.clone())?;
        let lines = Lines::sorted(shape, entries, precision);
        match Pattern::of(&lines) {
            Some(pattern) => Ok(Self::new(lines, true, pattern)),
            // Rounding or adding has made a value infinite.
            None => Err(check::entries(shape, lines.all_entries()).expect_err("one is infinite")),
        }
    }

    /// A copy of compressed rows (CSR) or, if not `by_rows`, compressed columns (CSC), as SciPy and
    /// sprs hold them. [`Compressed::borrow`] makes none.
    pub fn from_compressed<I: Copy + Sync + TryInto<usize> + TryInto<u32>, T: Scalar>(
        shape: (usize, usize),
        by_rows: bool,
        (pointers, indices, values): (&[I], &[I], &[T]),
    ) -> Result<Self, SparseError> {
        let wide = |&pointer: &I| pointer.try_into().unwrap_or(usize::MAX) as u64;
        let narrow = |&index: &I| index.try_into().unwrap_or(u32::MAX);
        let starts = pointers.iter().map(wide).collect();
        let narrowed = indices.iter().map(narrow).collect();
        Self::from_arrays(shape, by_rows, (starts, narrowed, values.to_vec()))
            .map_err(|error| check::with_sign(error, by_rows, pointers, indices))
    }

    /// [`from_compressed`](Self::from_compressed) for arrays that it can keep.
    pub fn from_arrays<T: Scalar>(
        shape: (usize, usize),
        by_rows: bool,
        (pointers, indices, values): (Vec<u64>, Vec<u32>, Vec<T>),
    ) -> Result<Self, SparseError> {
        let starts = Indices::Wide(pointers.into());
        let indices = Indices::Narrow(indices.into());
        Self::checked(shape, by_rows, (starts, indices, Values::new(Cow::Owned(values))))
    }

    /// The memory that one of so many `rows`, `columns` and `entries` takes: an index and a value
    /// for each entry, and a count for each row and column.
    pub fn bytes((rows, columns): (usize, usize), entries: f64, precision: Precision) -> f64 {
        let bytes_an_entry = size_of::<u32>() + precision.bytes();
        bytes_an_entry as f64 * entries + size_of::<u64>() as f64 * (rows as f64 + columns as f64)
    }
}

impl<'a> Compressed<'a> {
    /// Checks compressed rows (CSR) or, if not `by_rows`, compressed columns (CSC), and then reads
    /// them where they lie. The indices of a line may come in any order. If one is repeated, the
    /// matrix is copied, with the values at that place added up.
    pub fn borrow<I: SparseIndex, T: Scalar>(
        shape: (usize, usize),
        by_rows: bool,
        (pointers, indices, values): (&'a [I], &'a [I], &'a [T]),
    ) -> Result<Self, SparseError> {
        // A negative index reads as a large one, which only a side as large could take for its own.
        if shape.0.max(shape.1) as u64 > I::LARGEST {
            return Sparse::from_compressed(shape, by_rows, (pointers, indices, values));
        }
        let values = Values::new(Cow::Borrowed(values));
        Self::checked(shape, by_rows, (Indices::new(pointers), Indices::new(indices), values))
            .map_err(|error| check::with_sign(error, by_rows, pointers, indices))
    }

    /// A view of all of it.
    pub fn view(&self) -> SparseRef<'_> {
        SparseRef::new(self)
    }

    fn new(given: Lines<'a>, by_rows: bool, pattern: Pattern) -> Self {
        Self { given, by_rows, pattern, copies: Default::default() }
    }

    fn checked(
        shape: (usize, usize),
        by_rows: bool,
        (starts, indices, values): (Indices<'a>, Indices<'a>, Values<'a>),
    ) -> Result<Self, SparseError> {
        let (count, length) = if by_rows { shape } else { (shape.1, shape.0) };
        check::pointers(&starts, count, indices.len().min(values.len()))?;
        check::size(shape)?;
        let lines = Lines { starts, indices, values, length };
        if let Some(pattern) = Pattern::of(&lines) {
            return Ok(Self::new(lines, by_rows, pattern));
        }
        // This adds up the repeats, or else names the entry at fault.
        let entries = lines.all_entries().map(|entry| oriented(entry, by_rows));
        Sparse::from_entries(shape, entries, lines.values.precision())
    }

    /// The rows and the columns.
    fn shape(&self) -> (usize, usize) {
        let (count, length) = (self.given.count(), self.given.length);
        if self.by_rows { (count, length) } else { (length, count) }
    }

    /// The rows, or else the columns, with ascending indices.
    #[inline]
    fn sorted(&self, by_rows: bool) -> &Lines<'a> {
        let is_as_given = by_rows == self.by_rows;
        if is_as_given && self.pattern.is_sorted {
            return &self.given;
        }
        // One thread makes the copy. If it shared the work, it might take on a task that waits for it.
        self.copies[usize::from(!by_rows)].get_or_init(|| {
            let (rows, columns) = self.shape();
            let shape = if by_rows { (rows, columns) } else { (columns, rows) };
            let entries = self.given.all_entries().map(|entry| oriented(entry, is_as_given));
            Box::new(Lines::sorted(shape, entries, self.given.values.precision()))
        })
    }

    /// How many entries come before this row, or else this column.
    fn entries_before(&self, place: usize, of_rows: bool) -> usize {
        if of_rows == self.by_rows {
            self.given.starts.get(place)
        } else {
            self.pattern.starts_across[place]
        }
    }
}

/// The `entry`, with its two places exchanged unless it is to `stay`.
fn oriented(entry: (usize, usize, f64), stay: bool) -> (usize, usize, f64) {
    if stay { entry } else { (entry.1, entry.0, entry.2) }
}
