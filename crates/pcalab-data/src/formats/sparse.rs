//! What the sparse formats share.

use pcalab::{Precision, Sparse};

use crate::block::{Numbers, Opened};
use crate::error::Step;
use crate::matrix::{Matrix, Storage};
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::{Missing, ReadOptions};
use crate::rows::RowName;
use crate::selection::Selection;
use crate::table::{Names, default_name};
use crate::weights;

/// (row, column, value).
pub type Entry = (usize, usize, f64);

/// The most memory that reading a sparse file takes, for each entry, row and column.
pub const SPARSE_READING_BYTES: f64 = 64.0;

/// Refuses a matrix whose header says that it would not fit.
pub fn check_room(
    (rows, columns): (usize, usize),
    entries: usize,
    options: &ReadOptions,
) -> Step<()> {
    let bytes = SPARSE_READING_BYTES * (rows as f64 + columns as f64 + entries as f64);
    options.check_room(
        bytes as usize,
        &format!("its {rows} × {columns} matrix with {entries} entries"),
    )
}

/// The matrix of this `shape` in the file, with the columns that the options choose.
pub fn open(
    shape: (usize, usize),
    entries: &[Entry],
    precision: Precision,
    options: &ReadOptions,
) -> Step<Opened> {
    check_entries(shape, entries, options)?;
    let oriented =
        |row: usize, column: usize| if options.transpose { (column, row) } else { (row, column) };
    let (rows, columns) = oriented(shape.0, shape.1);
    let entries = entries.iter().map(|&(row, column, value)| {
        let (row, column) = oriented(row, column);
        (row, column, value)
    });

    let selection = Selection::of_unnamed(options, columns)?;
    let weights = match selection.weights {
        Some(column) => Some(weights_in(column, rows, entries.clone())?),
        None => None,
    };
    let mut places = vec![None; columns];
    for (place, &column) in selection.analysed().iter().enumerate() {
        places[column] = Some(place);
    }
    let precision = options.precision.unwrap_or(precision);
    let kept = entries
        .filter_map(|(row, column, value)| Some((row, places[column]?, precision.round(value))));
    let shape = (rows, selection.analysed().len());
    let sparse = Sparse::from_entries(shape, kept, precision).map_err(|error| error.to_string())?;
    let matrix = Matrix::new(Storage::Sparse(sparse), shape);
    Ok(Opened {
        columns: Names::Positions(selection.used),
        categorical: 0,
        numbers: Numbers::Ready(matrix, weights),
    })
}

/// Refuses entries outside the matrix, and options that a sparse matrix cannot meet.
fn check_entries(
    (rows, columns): (usize, usize),
    entries: &[Entry],
    options: &ReadOptions,
) -> Step<()> {
    let treats_nan = matches!(options.missing, Missing::Drop | Missing::Mean);
    if !options.codes.is_empty() || (treats_nan && entries.iter().any(|entry| entry.2.is_nan())) {
        return Err(ReadMessage::new(
            "a sparse file cannot have missing values, since what it leaves out is zero",
            [ReadRemedy::other("save it as a dense one")],
        ));
    }
    if let Some((row, column, _)) = entries.iter().find(|at| at.0 >= rows || at.1 >= columns) {
        let place = format!("row {}, column {}", row.saturating_add(1), column.saturating_add(1));
        return Err(ReadMessage::new(
            format!("it has an entry at {place}, outside its {rows} × {columns} matrix"),
            [ReadRemedy::other("save it again")],
        ));
    }
    if let Some(name) = options.categorical.first() {
        let text = format!("a sparse matrix holds no categories, so `{name}` cannot be one");
        return Err(ReadMessage::new(text, [ReadRemedy::NotCategorical]));
    }
    Ok(())
}

/// The weights that a `column` gives so many `rows`. One that is not stored is zero.
fn weights_in(column: usize, rows: usize, entries: impl Iterator<Item = Entry>) -> Step<Vec<f64>> {
    let mut weights = vec![0.0; rows];
    for (row, _, value) in entries.filter(|entry| entry.1 == column) {
        weights[row] += value;
    }
    weights::check(&weights, &default_name(column), RowName::at)?;
    Ok(weights)
}
