//! How a text is to be read: its dialect, and the description of its table.

use super::dialect::{Dialect, SEPARATORS, line_of};
use crate::description::{Description, Excerpt, Row, Spelling};
use crate::error::Step;
use crate::message::quoted;
use crate::options::{Decimal, ReadOptions};

pub struct Layout {
    pub dialect: Dialect,
    pub spelling: Spelling,
    pub table: Description,
    pub is_transposed: bool,
    /// Whether a row of empty cells is a sample with no values, and not a spacer.
    pub hollow_is_sample: bool,
    /// The bytes of titles and header before the rows of data.
    pub data_offset: usize,
}

/// The separators that the `options` allow.
fn separators(options: &ReadOptions) -> Step<Vec<u8>> {
    match options.separator {
        None => Ok(SEPARATORS.into()),
        Some(mark) if mark.is_ascii() && !"\"\r\n".contains(mark) => Ok(vec![mark as u8]),
        Some(mark) => Err(format!(
            "{} cannot part cells; give an ASCII character that is no quote or line break",
            quoted(&mark.to_string())
        )
        .into()),
    }
}

impl Layout {
    /// The layout of a file that has `text` after its first `skipped` lines. One that `is_generated`
    /// from another format has commas between its cells, and decimal points. The `late` columns have
    /// numbers, though not in the first rows.
    pub fn find(
        text: &str,
        skipped: usize,
        options: &ReadOptions,
        is_generated: bool,
        late: &[usize],
    ) -> Step<Self> {
        let (dialect, rows, spelling) = if is_generated {
            let dialect = Dialect::CSV;
            (dialect, dialect.head(text), Spelling::new(Some(Decimal::Point), options))
        } else {
            let (dialect, rows) = Dialect::detect(text, &separators(options)?);
            let spelling = dialect.spelling(&rows, options);
            (dialect, rows, spelling)
        };
        let line = &|row: &_| Some(skipped + line_of(row, text));
        let excerpt = Excerpt { rows: &rows, spelling: &spelling, late, line };
        let table = Description::of_rows(excerpt, options)?;
        // Rows of empty cells count among the data, unless they only part it from a title.
        let first = &rows[table.start];
        let follows_a_title = table.start > 0 && !table.has_header;
        // Where rows have labels, a sample would have one. Where they have none, only their places tell
        // them apart.
        let hollow_is_sample =
            table.carried.is_empty() && options.missing.allows_empty_rows() && !options.transpose;
        Ok(Self {
            dialect,
            spelling,
            table,
            is_transposed: options.transpose,
            hollow_is_sample,
            data_offset: if follows_a_title { first.offset } else { first.after_previous },
        })
    }

    /// Those of the columns that seemed empty which have a number somewhere in `text`.
    pub fn late_columns(&self, text: &str) -> Vec<usize> {
        let mut empty = self.table.empty.clone();
        let mut late = Vec::new();
        let mut rows = self.dialect.rows(&text[self.data_offset..]);
        let mut row = Row::default();
        while !empty.is_empty() && rows.read(&mut row) {
            let has_number = |&mut j: &mut usize| self.spelling.cell(row.get(j)).is_numeric();
            late.extend(empty.extract_if(.., has_number));
        }
        late
    }
}
