//! Copies of a few rows and columns of the data, small enough to stay in the cache.

use std::ops::Range;

use pcalab::{MatRef, Source};
use pcalab_linalg::vectorized;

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
    let tile = tile.as_flattened_mut();
    let window = source.rows(rows).transposed().rows(columns).transposed();
    match window {
        Source::F32(matrix) => widen(matrix, tile),
        Source::F64(matrix) => widen(matrix, tile),
        Source::Sparse(matrix) => {
            tile.fill(0.0);
            for (i, row) in tile.chunks_exact_mut(width).enumerate() {
                matrix.row(i).for_each(|(j, entry)| row[j] = entry);
            }
        }
        Source::Decoded(_) => {
            for (i, row) in tile.chunks_exact_mut(width).enumerate() {
                (0..window.shape().1).for_each(|j| row[j] = window.get(i, j));
            }
        }
    }
}

fn widen<T: Copy + Into<f64>>(matrix: MatRef<'_, T>, tile: &mut [f64]) {
    let width = matrix.ncols().next_multiple_of(GROUP);
    let rows = tile.chunks_exact_mut(width).zip(matrix.row_iter());
    vectorized(
        #[inline(always)]
        || {
            for (cells, row) in rows {
                if let Some(row) = row.try_as_row_major() {
                    copy(row.as_slice().iter(), cells);
                } else {
                    copy(row.iter(), cells);
                }
            }
        },
    );
}

#[inline(always)]
fn copy<'a, T: Copy + Into<f64> + 'a>(entries: impl Iterator<Item = &'a T>, cells: &mut [f64]) {
    for (cell, &entry) in cells.iter_mut().zip(entries) {
        *cell = entry.into();
    }
}
