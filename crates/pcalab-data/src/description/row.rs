//! The first rows of a table, as cells of text.

use csv::StringRecord;

use super::cell::{Cell, Spelling};

/// How many rows a table of this `width` is described from.
pub fn rows_wanted(width: usize) -> usize {
    (50_000 / width.max(1)).clamp(30, 1000)
}

pub fn median(values: impl Iterator<Item = usize>) -> usize {
    let mut values: Vec<usize> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

/// A row that is not blank.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub record: StringRecord,
    /// If it comes from a text, where the reader stood before it.
    pub offset: usize,
    /// Where the reader stood before any rows of empty cells that lie just above.
    pub after_previous: usize,
}

impl Row {
    pub fn of(cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { record: cells.into_iter().collect(), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// The length without empty cells at the end.
    pub fn filled_len(&self) -> usize {
        (0..self.len()).rfind(|&position| !self.get(position).is_empty()).map_or(0, |last| last + 1)
    }

    /// Empty past the end.
    pub fn get(&self, position: usize) -> &str {
        self.record.get(position).map_or("", str::trim)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(str::trim)
    }
}

/// The first rows of a file.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    pub rows: &'a [Row],
    pub spelling: &'a Spelling,
    /// The positions of columns that are empty in those rows, but have numbers further down.
    pub late: &'a [usize],
    /// The line that a row starts on, if the file has lines.
    pub line: &'a dyn Fn(&Row) -> Option<usize>,
}

impl Excerpt<'_> {
    pub fn cell(&self, row: &Row, position: usize) -> Cell {
        self.spelling.cell(row.get(position))
    }

    /// NaN unless the cell is a number.
    pub fn value(&self, row: &Row, position: usize) -> f64 {
        match self.cell(row, position) {
            Cell::Number(value) => value,
            _ => f64::NAN,
        }
    }

    pub fn has_numbers(&self, row: &Row) -> bool {
        row.cells().any(|cell| self.spelling.cell(cell).is_numeric())
    }

    /// What a message calls the first `row` of the table, or of its data.
    pub fn place(&self, row: &Row) -> String {
        (self.line)(row).map_or("the first row".into(), |line| format!("line {line}"))
    }
}
