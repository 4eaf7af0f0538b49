//! What stands above a table's data.

use super::row::Row;
use crate::message::ReadMessage;

/// The parts that the first rows of a file play.
#[derive(Default)]
pub struct Outline {
    /// How many rows are passed over as titles.
    pub titles: usize,
    /// The rows of the header. It has none, one, or several.
    pub levels: Vec<Row>,
    /// The names of the first columns, if they have a row of their own.
    pub index_names: Option<Row>,
    /// More rows that say something of each column.
    pub label_rows: Vec<Row>,
    /// The place of the first row of data.
    pub start: usize,
    /// How many of the header's first columns are labels, whatever they hold.
    pub label_columns: usize,
    /// The names of more such columns, in any case.
    pub label_names: &'static [&'static str],
    /// The one that names the rows, if that is not the first.
    pub naming: Option<&'static str>,
    /// One whose cells are joined to those names.
    pub suffix: Option<&'static str>,
    pub promise: Option<Promise>,
    pub notes: Vec<ReadMessage>,
}

/// The size that a file gives for itself.
#[derive(Clone, Copy)]
pub struct Promise {
    pub rows: usize,
    /// How many lines at the top of the file say so.
    pub lines: usize,
}

impl Outline {
    /// One with `titles`, and then a header of one row if it `has_header`.
    pub fn plain(rows: &[Row], titles: usize, has_header: bool) -> Self {
        let start = titles + usize::from(has_header);
        Self { titles, levels: rows[titles..start].into(), start, ..Self::default() }
    }
}
