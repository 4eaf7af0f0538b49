//! What the sparse formats share.

use pcalab::{Precision, Scalar, Sparse, SparseError};

use crate::block::{Numbers, Opened, Slab};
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
pub const SPARSE_READING_BYTES: f64 = 40.0;

/// Refuses a matrix that would not fit, if reading it takes so many `bytes_an_entry`.
pub fn check_room(
    (rows, columns): (usize, usize),
    entries: usize,
    bytes_an_entry: f64,
    options: &ReadOptions,
) -> Step<()> {
    let for_lines = SPARSE_READING_BYTES * (rows as f64 + columns as f64);
    options.check_room(
        (for_lines + bytes_an_entry * entries as f64) as usize,
        &format!("its {rows} × {columns} matrix with {entries} entries"),
    )
}

/// [`open`] for compressed rows or, if not `by_rows`, compressed columns. The `pointers` rise from 0
/// to the number of entries. The arrays become the matrix, unless the options change it.
pub fn open_compressed<T: Scalar>(
    shape: (usize, usize),
    by_rows: bool,
    (pointers, indices, values): (Vec<u64>, Vec<u32>, Vec<T>),
    options: &ReadOptions,
) -> Step<Opened> {
    let entry = |line: usize, place: u64| {
        let index = indices[place as usize] as usize;
        let (row, column) = if by_rows { (line, index) } else { (index, line) };
        (row, column, values[place as usize].into())
    };
    let lines = pointers.windows(2).enumerate();
    let entries = lines.flat_map(|(line, ends)| (ends[0]..ends[1]).map(move |at| entry(line, at)));

    let wanted_shape = oriented(shape, options);
    let selection = Selection::of_unnamed(options, wanted_shape.1)?;
    let is_untouched = selection.analysed().iter().copied().eq(0..wanted_shape.1)
        && options.precision.is_none_or(|wanted| wanted == T::PRECISION);
    if !is_untouched {
        check_room(shape, values.len(), SPARSE_READING_BYTES, options)?;
        return open(shape, entries, T::PRECISION, options);
    }
    check_entries(shape, entries, options)?;
    let arrays = (pointers, indices, values);
    opened(Sparse::from_arrays(wanted_shape, by_rows != options.transpose, arrays), selection, None)
}

/// The matrix of this `shape` in the file, with the columns that the options choose.
pub fn open(
    shape: (usize, usize),
    entries: impl Iterator<Item = Entry> + Clone,
    precision: Precision,
    options: &ReadOptions,
) -> Step<Opened> {
    check_entries(shape, entries.clone(), options)?;
    let (rows, columns) = oriented(shape, options);
    let entries = entries.map(|(row, column, value)| {
        let (row, column) = oriented((row, column), options);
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
    opened(Sparse::from_entries(shape, kept, precision), selection, weights)
}

/// A `place` in the file, or its shape, as the options turn it.
fn oriented(place: (usize, usize), options: &ReadOptions) -> (usize, usize) {
    if options.transpose { (place.1, place.0) } else { place }
}

fn opened(
    sparse: Result<Sparse, SparseError>,
    selection: Selection,
    weights: Option<Vec<f64>>,
) -> Step<Opened> {
    let sparse = sparse.map_err(|error| error.to_string())?;
    let shape = sparse.view().shape();
    let matrix = Matrix::new(Storage::Sparse(sparse), shape);
    Ok(Opened {
        columns: Names::Positions(selection.used),
        categorical: 0,
        numbers: Numbers::Ready(Slab::unlabelled(matrix, weights), Vec::new()),
    })
}

/// Refuses entries outside the matrix, and options that a sparse matrix cannot meet.
fn check_entries(
    (rows, columns): (usize, usize),
    mut entries: impl Iterator<Item = Entry> + Clone,
    options: &ReadOptions,
) -> Step<()> {
    let treats_nan = matches!(options.missing, Missing::Drop | Missing::Mean);
    if !options.codes.is_empty() || (treats_nan && entries.clone().any(|entry| entry.2.is_nan())) {
        return Err(ReadMessage::new(
            "a sparse file cannot have missing values, since what it leaves out is zero",
            [ReadRemedy::other("save it as a dense one")],
        ));
    }
    if let Some((row, column, _)) = entries.find(|at| at.0 >= rows || at.1 >= columns) {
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
