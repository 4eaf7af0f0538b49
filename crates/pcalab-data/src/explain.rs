//! Errors about a table's numbers, in the terms of its file.

use pcalab::{Error as FitError, PlainWording, Wording};

use crate::error::Error;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::missing::missing_values_refused;
use crate::table::Table;

impl Table {
    /// An `error` about its numbers, with the file's own names for the row and the column.
    pub fn explain(&self, error: FitError) -> Error {
        let cell = |row: usize, column: usize| self.row_name(row).cell(&self.columns.name(column));
        let error = error.among(self.source());
        let fault: ReadMessage = match error {
            // A mapped file is not searched for missing values until a fit meets one.
            FitError::NotFinite { row, column, value } if value.is_nan() => {
                missing_values_refused(self.count_missing().max(1), &cell(row, column))
            }
            FitError::NotFinite { row, column, value } => {
                format!("{} is {value}; fill it in or remove the row", cell(row, column)).into()
            }
            FitError::Step { row, column, value, step } => {
                let (name, need) = (PlainWording.parameter(step), FitError::need_of_step(step));
                format!("{} is {value}, but {name} {need}", cell(row, column)).into()
            }
            FitError::OutOfRange { row, column, value } => ReadMessage::new(
                format!(
                    "{} is {value:e}, and the column's variance is outside the range of f64",
                    cell(row, column)
                ),
                [ReadRemedy::other("change its units")],
            ),
            FitError::Overflow { row, precision } => ReadMessage::new(
                format!("the result for row {} overflows {precision}", self.row_name(row)),
                [ReadRemedy::other("check that row's values and units")],
            ),
            FitError::Empty { is_row: true, index } => {
                format!("row {} has no values; remove it", self.row_name(index)).into()
            }
            FitError::Empty { is_row: false, index } => ReadMessage::new(
                format!("column {} has no values", quoted(&self.columns.name(index))),
                [ReadRemedy::ExcludeColumn],
            ),
            FitError::TooLittleData { .. } if self.weights.is_some() => {
                format!("without the rows of weight 0, {error}").into()
            }
            FitError::TooLittleData { .. } => error.to_string().into(),
            _ => return error.into(),
        };
        Error::content(&self.name, fault)
    }

    fn count_missing(&self) -> usize {
        let source = self.source();
        let (rows, columns) = source.shape();
        (0..rows).map(|i| (0..columns).filter(|&j| source.get(i, j).is_nan()).count()).sum()
    }
}
