//! Finds entries that are not numbers.

use crate::{Error, Result, Source};

/// The error for the first entry of `row` that `is_bad`.
fn first_in_row(source: Source<'_>, row: usize, is_bad: fn(f64) -> bool) -> Option<Error> {
    let column = (0..source.shape().1).find(|&column| is_bad(source.get(row, column)))?;
    Some(Error::NotFinite { row, column, value: source.get(row, column) })
}

/// Refuses the first entry that `is_bad`. This is slow, so it waits until one is known to be there.
fn check_entries(source: Source<'_>, is_bad: fn(f64) -> bool) -> Result<()> {
    for row in 0..source.shape().0 {
        if let Some(error) = first_in_row(source, row, is_bad) {
            return Err(error);
        }
    }
    Ok(())
}

/// The error for the first NaN or infinity in `row`.
pub(crate) fn first_not_finite(source: Source<'_>, row: usize) -> Option<Error> {
    first_in_row(source, row, |value| !value.is_finite())
}

/// Refuses any NaN or infinity.
pub(crate) fn check_finite(source: Source<'_>) -> Result<()> {
    if source.is_finite() { Ok(()) } else { check_entries(source, |value| !value.is_finite()) }
}

/// Refuses any infinity.
pub(crate) fn check_no_infinity(source: Source<'_>) -> Result<()> {
    if source.has_infinities() { check_entries(source, f64::is_infinite) } else { Ok(()) }
}

/// Refuses any infinity, and a row of nothing but NaN.
pub(crate) fn check_gaps(source: Source<'_>) -> Result<()> {
    if source.is_finite() {
        return Ok(());
    }
    for row in 0..source.shape().0 {
        if source.is_empty_row(row) {
            return Err(Error::Empty { is_row: true, index: row });
        }
        if let Some(error) = first_in_row(source, row, f64::is_infinite) {
            return Err(error);
        }
    }
    Ok(())
}

/// Refuses `rows` unless they have the `wanted` number of columns. `reason` says why they should.
pub(crate) fn check_width(rows: Source<'_>, wanted: usize, reason: &str) -> Result<()> {
    let width = rows.shape().1;
    if width != wanted {
        return Err(Error::invalid("the number of columns", width, format!("{wanted} {reason}")));
    }
    Ok(())
}
