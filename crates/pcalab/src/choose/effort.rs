//! How much work the rules take, and the form of the rows that makes it least.

use crate::Data;

/// The folds of `cv`.
pub(super) const FOLDS: usize = 5;
/// The blocks that tall data is dealt into. Halves and folds are made of whole ones.
pub(super) const BLOCKS: usize = 2 * FOLDS;
/// The most components that the rules which refit the rows will try.
pub(super) const MOST_TRIED: usize = 100;
/// Blocks pay from this many rows a column, and this many rows in all.
const ROWS_A_COLUMN: usize = 100;
const FEWEST_ROWS: usize = 10_000;
/// The span of the rows pays from this many columns.
const FEWEST_COLUMNS: usize = 1000;
/// About how many fits a rule makes, if it draws noise or refits the rows.
const FITS: f64 = 20.0;

/// The multiplications for all the eigenvalues of a matrix, with the slower kind weighted up.
pub(super) fn work(rows: usize, columns: usize) -> f64 {
    let cells = rows as f64 * columns as f64;
    let order = rows.min(columns) as f64;
    cells * (order + 300.0) + 15.0 * order.powi(3)
}

/// The same for a rule that goes through many matrices of this shape.
pub(super) fn repeated_work(rows: usize, columns: usize) -> f64 {
    FITS * work(rows, columns)
}

/// What the rules that refit parts of the rows take in their place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// The rows themselves.
    Given,
    /// For wide data, the rows' n coordinates within their own span.
    Span,
    /// For tall, dense data, 2·d rows with the mean and the covariance of each random block.
    Blocks,
}

impl Form {
    /// The smallest one for `data` of this shape.
    pub fn of(data: Data<'_>) -> Self {
        let (rows, columns) = data.shape();
        // A refit reads the stored entries, and writes its axes.
        let stored = data.density().unwrap_or(1.0) * rows as f64 * columns as f64;
        let refit = stored + (MOST_TRIED * columns) as f64;
        let is_wide = columns >= FEWEST_COLUMNS.max(4 * rows);
        let is_tall = rows >= FEWEST_ROWS.max(ROWS_A_COLUMN * columns);
        if is_wide && 2.0 * (rows as f64).powi(2) <= refit {
            Self::Span
        } else if is_tall && data.density().is_none() {
            Self::Blocks
        } else {
            Self::Given
        }
    }

    /// The work of a rule's refits, in this form of data with so many `rows` and `columns`.
    pub fn work(self, rows: usize, columns: usize) -> f64 {
        match self {
            Self::Given => repeated_work(rows, columns),
            Self::Span => repeated_work(rows, rows),
            Self::Blocks => repeated_work(2 * BLOCKS * columns, columns),
        }
    }
}
