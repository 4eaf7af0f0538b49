//! One module for each kind of command.

pub mod advise;
pub mod apply;
pub mod backends;
pub mod calibrate;
pub mod compare;
pub mod fit;
pub mod gate;
mod robust;
mod summary;
pub mod sweep;

use pcalab::Error;
use pcalab_data::Table;

/// Adds the file's name, and any column's, to an error about its numbers.
fn in_table(table: &Table) -> impl Fn(Error) -> String {
    let place = |row: usize, column: usize| {
        format!("{}: row {}, column `{}`", table.name, row + 1, table.column_names()[column])
    };
    move |error| match error {
        // A mapped file is not searched for gaps until a fit meets one.
        Error::NotFinite { row, column, value } if value.is_nan() => {
            let (source, (rows, columns)) = (table.source(), table.source().shape());
            let count = (0..rows)
                .map(|i| (0..columns).filter(|&j| source.get(i, j).is_nan()).count())
                .sum::<usize>();
            let place = format!("row {}, column `{}`", row + 1, table.column_names()[column]);
            format!("{}: {}", table.name, pcalab_data::gaps_refused(count.max(1), &place))
        }
        Error::NotFinite { row, column, value } => {
            format!("{} is {value}; fill it in or remove the row", place(row, column))
        }
        Error::OutOfRange { row, column, value } => format!(
            "{} is {value:e}, and the column's variance is outside the range of f64; change its units",
            place(row, column)
        ),
        Error::Empty { is_row: false, index } => format!(
            "{}: column `{}` has no values; leave it out with --exclude",
            table.name,
            table.column_names()[index]
        ),
        Error::TooLittleData { .. } | Error::Empty { .. } | Error::Overflow { .. } => {
            format!("{}: {error}", table.name)
        }
        _ => error.to_string(),
    }
}
