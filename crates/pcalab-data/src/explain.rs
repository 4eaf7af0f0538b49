//! Errors about a table's numbers, in the terms of its file.

use pcalab::Error;

use crate::{Table, gaps_refused};

impl Table {
    /// The message for an `error` about its numbers, with the file's own names for the row and the column.
    pub fn explain(&self, error: Error) -> String {
        let column_name = |column: usize| self.columns.name(column);
        let cell = |row: usize, column: usize| self.row_name(row).cell(&column_name(column));
        let fault = match error {
            // A mapped file is not searched for gaps until a fit meets one.
            Error::NotFinite { row, column, value } if value.is_nan() => {
                gaps_refused(self.count_gaps().max(1), &cell(row, column))
            }
            Error::NotFinite { row, column, value } => {
                format!("{} is {value}; fill it in or remove the row", cell(row, column))
            }
            Error::OutOfRange { row, column, value } => format!(
                "{} is {value:e}, and the column's variance is outside the range of f64; change its units",
                cell(row, column)
            ),
            Error::Overflow { row, precision } => format!(
                "the result for row {} overflows {precision}; check that row's values and units",
                self.row_name(row)
            ),
            Error::Empty { is_row: true, index } => {
                format!("row {} has no values; remove it", self.row_name(index))
            }
            Error::Empty { is_row: false, index } => {
                format!(
                    "column `{}` has no values; leave it out with --exclude",
                    column_name(index)
                )
            }
            Error::TooLittleData { .. } => error.to_string(),
            _ => return error.to_string(),
        };
        format!("{}: {fault}", self.name)
    }

    fn count_gaps(&self) -> usize {
        let source = self.source();
        let (rows, columns) = source.shape();
        (0..rows).map(|i| (0..columns).filter(|&j| source.get(i, j).is_nan()).count()).sum()
    }
}
