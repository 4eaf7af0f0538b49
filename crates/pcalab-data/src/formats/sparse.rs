//! What the sparse formats share.

use pcalab::{Precision, Sparse};

use super::{Opened, Rows};
use crate::error::Step;
use crate::matrix::{Matrix, Storage};
use crate::table::Names;
use crate::{Missing, ReadOptions};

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

pub fn open(
    shape: (usize, usize),
    entries: &[Entry],
    precision: Precision,
    options: &ReadOptions,
) -> Step<Opened> {
    if !options.codes.is_empty()
        || matches!(options.missing, Missing::Drop | Missing::Mean | Missing::MeanInFit)
            && entries.iter().any(|entry| entry.2.is_nan())
    {
        return Err("a sparse file cannot have missing values, since what it leaves out is zero; save it as a dense one".into());
    }
    if let Some((row, column, _)) =
        entries.iter().find(|entry| entry.0 >= shape.0 || entry.1 >= shape.1)
    {
        return Err(format!(
            "it has an entry at row {}, column {}, outside its {} × {} matrix; save it again",
            row.saturating_add(1),
            column.saturating_add(1),
            shape.0,
            shape.1
        ));
    }
    let turned =
        |row: usize, column: usize| if options.transpose { (column, row) } else { (row, column) };
    let ((rows, columns), precision) =
        (turned(shape.0, shape.1), options.precision.unwrap_or(precision));
    if !options.categorical.is_empty() {
        return Err("a sparse matrix holds no categories; leave out --categorical".into());
    }
    let (used, mut places) = (options.choose_unnamed(columns)?.used, vec![None; columns]);
    used.iter().enumerate().for_each(|(place, &column)| places[column] = Some(place));
    let kept = entries.iter().filter_map(|&(row, column, value)| {
        let (row, column) = turned(row, column);
        Some((row, places[column]?, precision.round(value)))
    });
    let shape = (rows, used.len());
    let matrix = Sparse::from_entries(shape, kept, precision).map_err(|error| error.to_string())?;
    let rows = Rows::Ready(Matrix { storage: Storage::Sparse(matrix), shape, column_major: false });
    Ok(Opened { categorical: 0, columns: Names::Positions(used), rows })
}
