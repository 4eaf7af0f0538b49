//! A small table that is read as words alone, with no numbers to tell its layout by.

use std::collections::HashSet;

use super::dialect::{Dialect, SEPARATORS};
use super::pieces::Pieces;
use crate::description::Row;
use crate::error::Step;
use crate::options::ReadOptions;
use crate::origin::Bytes;

/// About the memory that a cell takes, beside its text.
const BYTES_A_CELL: usize = 48;

/// The columns of a text, each with its first row. Of the `options`, only the limit on memory applies.
pub fn columns_of_words(bytes: Bytes, options: &ReadOptions) -> Step<Vec<Vec<String>>> {
    let mut pieces = Pieces::new(bytes, &ReadOptions::default())?;
    let start = pieces.head()?;
    let text = start.text()?;
    let tried = |separator| Dialect::detect(text, &[separator]);
    let found = SEPARATORS.into_iter().map(tried).find(|(dialect, head)| splits(*dialect, head));
    let (dialect, head) = found.unwrap_or_else(|| tried(b'\t'));
    let first_width = head.first().ok_or("it is empty")?.len();
    // R gives its column of row names no cell in the header.
    let lacks_corner = head.len() > 1 && head[1..].iter().all(|row| row.len() == first_width + 1);
    let mut columns = vec![Vec::new(); first_width + usize::from(lacks_corner)];

    let mut row = Row::default();
    let mut held = 0;
    let mut hollow = 0;
    while let Some(piece) = pieces.next(dialect)? {
        let mut rows = dialect.rows(piece.text()?);
        while rows.read(&mut row) {
            hollow += std::mem::take(&mut rows.hollow);
            let count = columns[0].len();
            if row.filled_len() > columns.len() {
                let (number, cells) = (count + hollow + 1, row.filled_len());
                let fault =
                    format!("row {number} has {cells} cells, but the first has {first_width}");
                return Err(
                    format!("{fault}; put quotes round a cell that holds the separator").into()
                );
            }
            held += (hollow + 1) * columns.len() * BYTES_A_CELL
                + row.cells().map(str::len).sum::<usize>();
            options.check_room(held, "its labels")?;
            let shift = usize::from(lacks_corner && count == 0);
            // A row of empty cells is a sample with no labels.
            let empty = if count == 0 { 0 } else { hollow };
            for (position, column) in columns.iter_mut().enumerate() {
                column.resize(count + empty, String::new());
                column.push(position.checked_sub(shift).map_or("", |at| row.get(at)).into());
            }
            hollow = 0;
        }
        hollow += rows.hollow;
    }
    Ok(columns)
}

/// Whether a `dialect` cuts the `head` into columns, and does not just break up some names.
fn splits(dialect: Dialect, head: &[Row]) -> bool {
    let [first, below @ ..] = head else { return false };
    let width = below.first().unwrap_or(first).len();
    let is_even = below.iter().all(|row| row.len() == width)
        && (first.len() == width || first.len() + 1 == width);
    if dialect.separator != b' ' {
        let split = head.iter().filter(|row| row.len() > 1).count();
        return (is_even && width > 1) || (first.len() > 1 && 2 * split > head.len());
    }
    // Names such as `Cluster 1` have neither a header nor a column of ids.
    let column = |position| below.iter().map(move |row| row.get(position));
    let has_header = (0..first.len()).all(|j| column(j).all(|cell| cell != first.get(j)));
    let holds_ids = |j| {
        let is_word = |cell: &str| cell.parse::<f64>().is_err();
        column(j).collect::<HashSet<_>>().len() == below.len() && (j == 0 || column(j).any(is_word))
    };
    is_even && width > 1 && (has_header || (0..width).any(holds_ids))
}
