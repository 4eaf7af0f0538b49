//! Copies of a few rows and columns of the data, small enough to stay in the cache.

use std::ops::Range;

use pcalab::{MatMut, Source};

/// The consecutive runs of up to `length` places that make up `range`.
pub fn runs(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(length).map(move |first| first..end.min(first + length))
}

/// The columns that fill the widest vector.
pub const GROUP: usize = 8;

pub type Group = [f64; GROUP];

/// Fills `tile` with some `rows` and `columns` of `source`, one row after another. Each row is padded to
/// whole groups, with numbers of no meaning.
pub fn read(source: Source<'_>, rows: Range<usize>, columns: Range<usize>, tile: &mut Vec<Group>) {
    let width = columns.len().next_multiple_of(GROUP);
    tile.resize(rows.len() * width / GROUP, [0.0; GROUP]);
    let padded = MatMut::from_row_major_slice_mut(tile.as_flattened_mut(), rows.len(), width);
    let cells = padded.subcols_mut(0, columns.len());
    source.rows(rows).columns(columns).copy_into(cells);
}
