//! Headers of several rows, as pandas writes them and as people type them.

use super::cell::{Cell, Spelling};
use super::names::all_differ;
use super::outline::Outline;
use super::row::Row;

const MOST_LEVELS: usize = 5;

/// Whether a `level` gives each of these `columns` a name of its own.
pub fn tells_apart(level: &Row, columns: std::ops::Range<usize>) -> bool {
    let cells = columns.map(|position| level.get(position));
    cells.clone().all(|cell| !cell.is_empty()) && all_differ(cells)
}

/// The `levels` with a cell for each of `width` columns. From the column `first` on, an empty cell of
/// an upper level lies under a merged one, and so repeats it.
pub fn unmerged(levels: &[Row], first: usize, width: usize) -> Vec<Row> {
    let unmerge = |(depth, level): (usize, &Row)| {
        let mut cells: Vec<&str> = (0..width).map(|position| level.get(position)).collect();
        if depth + 1 < levels.len() && !tells_apart(&levels[0], first..width) {
            for position in first + 1..width {
                if cells[position].is_empty() {
                    cells[position] = cells[position - 1];
                }
            }
        }
        Row::of(cells)
    };
    levels.iter().enumerate().map(unmerge).collect()
}

/// One name for each column: that of the top level before the column `first`, and then of all of them.
pub fn joined(levels: &[Row], first: usize) -> Row {
    let name = |position: usize| {
        let levels = levels.iter().take(if position < first { 1 } else { levels.len() });
        let parts = levels.map(|level| level.get(position)).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("_")
    };
    Row::of((0..levels[0].len()).map(name))
}

/// The level that names the columns from `first` on by itself. Below the top, it must be in words.
pub fn naming_level(levels: &[Row], first: usize, spelling: &Spelling) -> Option<usize> {
    let names = |(depth, level): &(usize, &Row)| {
        let is_worded = || level.cells().skip(first).all(|cell| spelling.cell(cell) == Cell::Text);
        tells_apart(level, first..level.len()) && (*depth == 0 || is_worded())
    };
    levels.iter().enumerate().find(names).map(|(depth, _)| depth)
}

/// The outline of a table whose columns pandas wrote in levels. Below those comes a row with nothing but
/// the names of the index. If it has no names, the levels have nothing above it.
pub fn of_pandas(rows: &[Row], spelling: &Spelling) -> Option<Outline> {
    let width = rows.iter().take(MOST_LEVELS + 2).map(Row::filled_len).max()?;
    (2..=MOST_LEVELS).find_map(|depth| {
        let (levels, below) = rows.split_at_checked(depth)?;
        let (next, rest) = below.split_first()?;
        let is_nameless = |row: &Row| row.get(0).is_empty();
        let names_index = next.len() >= width
            && next.filled_len() + 2 <= width
            && next.cells().take(next.filled_len()).all(|cell| spelling.cell(cell) == Cell::Text)
            && !rest.is_empty()
            && rest.iter().take(30).all(|row| row.filled_len() > next.filled_len());
        let index = if names_index {
            next.filled_len()
        } else if levels.iter().all(is_nameless) && !is_nameless(next) {
            levels[depth - 1].cells().take_while(|cell| cell.is_empty()).count()
        } else {
            return None;
        };
        let [top, .., last] = levels else { return None };
        let is_worded = last.cells().skip(index).all(|cell| !spelling.cell(cell).is_numeric());
        let is_grouped = if tells_apart(top, index..width) {
            is_worded && is_nameless(top)
        } else {
            is_nameless(top) || !tells_apart(last, index..width)
        };
        let is_whole = tells_apart(&joined(&unmerged(levels, index, width), index), index..width);
        let is_full = !top.get(index).is_empty() && last.filled_len() > index + 1;
        (is_grouped && is_whole && is_full).then(|| Outline {
            levels: levels.into(),
            index_names: Some(if names_index { next.clone() } else { Row::default() }),
            start: depth + usize::from(names_index),
            label_columns: index,
            ..Outline::default()
        })
    })
}
