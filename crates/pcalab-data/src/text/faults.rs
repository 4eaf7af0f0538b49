//! What can be wrong with a row of text, and what to do about it.

use super::dialect::line_of;
use super::layout::Layout;
use crate::description::{Cell, Row, is_summary, split_unit};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::table::Label;

/// Some whole rows of a text.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub text: &'a str,
    pub lines_before: usize,
    pub layout: &'a Layout,
}

fn give(option: &'static str, value: &str, when: &str) -> ReadRemedy {
    ReadRemedy::Give { option, value: Some(value.into()), when: when.into() }
}

impl Body<'_> {
    pub fn cell(&self, row: &Row, position: usize) -> Cell {
        self.layout.spelling.cell(row.get(position))
    }

    pub fn line(&self, row: &Row) -> usize {
        self.lines_before + line_of(row, self.text)
    }

    pub fn place(&self, row: &Row, position: usize) -> String {
        let name = quoted(&self.layout.table.names[position]);
        format!("line {}, column {} ({name})", self.line(row), position + 1)
    }

    /// Why a `cell` that is not missing cannot be taken as a number.
    pub fn fault(&self, row: &Row, position: usize, cell: Cell) -> ReadMessage {
        let table = &self.layout.table;
        let text = row.get(position);
        let is_text = |&position: &usize| self.cell(row, position) == Cell::Text;
        let correct = ReadRemedy::other("correct it");
        let set_aside = match table.naming {
            Some(naming) if self.layout.is_transposed => {
                give("labels", row.get(naming), "if that row holds labels")
            }
            _ if self.layout.is_transposed => {
                give("labels", &table.names[position], "if that column is no sample")
            }
            _ => ReadRemedy::ExcludeColumn,
        };
        let (problem, remedies) = if cell == Cell::Ambiguous {
            ("may hold a decimal mark or a thousands mark", vec![ReadRemedy::NameDecimalMark])
        } else if cell != Cell::Text {
            ("is infinite", vec![correct, ReadRemedy::other("remove the row")])
        } else if table.weights == Some(position) {
            ("is not a number, so it cannot be a weight", vec![correct])
        } else if split_unit(text).is_some() {
            ("is not a number", vec![ReadRemedy::other("remove any unit after it"), set_aside])
        } else if Cell::parse(text, None).is_numeric() {
            let remedies = vec![correct, ReadRemedy::NameDecimalMark];
            ("has another decimal mark than the other cells", remedies)
        } else if table.used.iter().all(is_text) {
            let remove_line =
                ReadRemedy::other("remove the line if it is a second header or holds units");
            ("is not a number, nor is the rest of its line", vec![remove_line])
        } else {
            ("is not a number", vec![correct, ReadRemedy::NameMissingCode, set_aside])
        };
        let place = self.place(row, position);
        ReadMessage::new(format!("{place}: {} {problem}", quoted(text)), remedies)
    }

    /// The fault of a remark, if more data follows it.
    pub fn stray_remark(&self, row: &Row) -> ReadMessage {
        let line = self.line(row);
        ReadMessage::new(
            format!("line {line} holds only {} in the midst of the data", quoted(row.get(0))),
            [ReadRemedy::other("remove the line or fill it in")],
        )
    }

    pub fn check_shape(&self, row: &Row) -> Step<()> {
        let table = &self.layout.table;
        let width = table.names.len();
        if row.len() < width || row.filled_len() > width {
            let mut remedies = vec![ReadRemedy::other("look for a missing or stray separator")];
            let filled = row.cells().flat_map(str::split_whitespace).count();
            if b"\t ".contains(&self.layout.dialect.separator) && filled == width {
                remedies.push(give("separator", "space", "if any run of blanks parts the cells"));
            } else if row.cells().any(|cell| cell.contains('\\') && cell.contains('"')) {
                remedies.push(ReadRemedy::other("write a quote within a cell as two quotes"));
            }
            let (line, fields) = (self.line(row), row.len());
            let text = format!("line {line} has {fields} fields, but the table has {width}");
            return Err(ReadMessage::new(text, remedies));
        }
        match table.empty.iter().find(|&&position| self.cell(row, position).is_numeric()) {
            Some(&position) => Err(ReadMessage::new(
                format!("{} is the first number in its column", self.place(row, position)),
                [ReadRemedy::IncludeColumn, ReadRemedy::ExcludeColumn],
            )),
            None => Ok(()),
        }
    }

    /// A quote that is never closed swallows the rows after it. So a `row` that runs to the offset `end`
    /// is at fault if several of its lines would do as rows.
    pub fn check_quotes(&self, row: &Row, end: usize) -> Step<()> {
        if memchr::memchr2(b'\n', b'\r', row.record.as_slice().as_bytes()).is_none() {
            return Ok(());
        }
        let table = &self.layout.table;
        let unquoted = self.text[row.offset..end].replace('"', "");
        let mut lines = self.layout.dialect.rows(&unquoted);
        let mut line = Row::default();
        let mut fitting = 0;
        while lines.read(&mut line) {
            let fits = |j: &usize| table.worded.contains(j) || self.cell(&line, *j) != Cell::Text;
            let is_full = line.len() >= table.names.len();
            let has_number = table.used.iter().any(|&j| self.cell(&line, j).is_numeric());
            fitting += usize::from(is_full && has_number && table.used.iter().all(fits));
        }
        if fitting < 2 {
            return Ok(());
        }
        let line = self.line(row);
        Err(format!("line {line} opens a quote that runs over later rows; close it").into())
    }

    /// A last row with a label like `Total`, which no other row has.
    pub fn check_not_a_summary(&self, last: &Row, labels: &[Label]) -> Step<()> {
        let summary = labels.iter().find_map(|label| {
            let (cell, above) = label.cells.split_last()?;
            Some(cell).filter(|cell| is_summary(cell) && !above.contains(cell))
        });
        let Some(cell) = summary else { return Ok(()) };
        let line = self.line(last);
        Err(ReadMessage::new(
            format!(
                "line {line} is labelled {}, so it seems to sum up the other rows",
                quoted(cell)
            ),
            [ReadRemedy::other("remove it"), ReadRemedy::other("rename it if it is a sample")],
        ))
    }
}
