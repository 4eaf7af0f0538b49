//! Finds entries that are not numbers.

use crate::{Error, Result, Source};

fn first_in_row(source: Source<'_>, row: usize, is_bad: fn(f64) -> bool) -> Option<Error> {
    let column = (0..source.shape().1).find(|&column| is_bad(source.get(row, column)))?;
    Some(Error::NotFinite { row, column, value: source.get(row, column) })
}

/// The error for the first NaN or infinity in `row`.
pub(crate) fn first_not_finite(source: Source<'_>, row: usize) -> Option<Error> {
    first_in_row(source, row, |value| !value.is_finite())
}

/// Refuses any NaN or infinity.
pub(crate) fn check_finite(source: Source<'_>) -> Result<()> {
    // A sparse matrix was checked as it was made.
    if source.density().is_some() {
        return Ok(());
    }
    (0..source.shape().0).find_map(|row| first_not_finite(source, row)).map_or(Ok(()), Err)
}

/// Refuses any infinity.
pub(crate) fn check_no_infinity(source: Source<'_>) -> Result<()> {
    (0..source.shape().0)
        .find_map(|row| first_in_row(source, row, f64::is_infinite))
        .map_or(Ok(()), Err)
}

/// Refuses any infinity, and a row of nothing but NaN.
pub(crate) fn check_gaps(source: Source<'_>) -> Result<()> {
    let (rows, columns) = source.shape();
    let fault = |index: usize| match (0..columns).all(|column| source.get(index, column).is_nan()) {
        true => Some(Error::Empty { is_row: true, index }),
        false => first_in_row(source, index, f64::is_infinite),
    };
    (0..rows).find_map(fault).map_or(Ok(()), Err)
}
