//! One module for each kind of command.

pub mod advise;
pub mod apply;
pub mod backends;
pub mod calibrate;
pub mod choose;
pub mod compare;
pub mod evaluate;
mod extras;
pub mod fit;
mod fitting;
pub mod gate;
mod remedy;
mod summary;
pub mod sweep;

use std::path::Path;

use pcalab::{Error, Impute, Pca, Stored};
use pcalab_data::Table;

/// What a page calls the data. It gets passed around, and the directories above a file are private.
fn public_name(file: Option<&Path>, table: &Table) -> String {
    let name = file.and_then(Path::file_name).filter(|name| *name != "-");
    name.map_or(table.name.clone(), |name| name.to_string_lossy().into())
}

/// For a study of the backends alone: the table's numbers with any gaps filled and any categories
/// weighted, if either is called for. Weighted numbers need no more standardising, so `pca` is told.
fn prepared(
    table: &Table,
    pca: &mut Pca,
    impute: Option<Impute>,
) -> Result<Option<Stored>, String> {
    if impute.is_none() && table.categories.is_empty() {
        return Ok(None);
    }
    let mut options = pca.mixed(table.indicators());
    options.impute = impute;
    let model =
        options.fit_source(&pcalab::backends::Auto, table.source()).map_err(in_table(table))?;
    let whole = model.impute_source(table.source()).map_err(in_table(table))?;
    if table.categories.is_empty() {
        return Ok(Some(whole));
    }
    let (rows, scale) = (whole.source(), model.deviations());
    *pca = pca.standardize(false);
    Ok(Some(Stored::from_fn(rows.precision(), rows.shape(), |i, j| {
        if scale[j] > 0.0 { rows.get(i, j) / scale[j] } else { 0.0 }
    })))
}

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
