//! The rows of data. Each is used whole, or is an error.

use super::cell::{Cell, is_prose, split_unit};
use super::dialect::{Dialect, Row};
use super::layout::Layout;
use super::plain;
use crate::block::Block;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::rows::Omitted;
use crate::table::Label;

const SUMMARIES: [&str; 7] =
    ["total", "totals", "grand total", "sum", "mean", "average", "subtotal"];

/// Some whole rows of a text.
pub struct Body<'a> {
    pub text: &'a str,
    pub lines_before: usize,
    pub layout: &'a Layout,
}

/// What has been read from a [`Body`].
pub struct ParsedRows {
    pub block: Block,
    /// The line on which remarks after the rows start, and the fault if more data follows.
    pub remark: Option<(usize, ReadMessage)>,
    /// The fault if its last row is the last of all.
    pub summary: Option<ReadMessage>,
}

impl Body<'_> {
    pub fn read(&self) -> Step<ParsedRows> {
        let Layout { names, carried, .. } = self.layout;
        let label = |&position: &usize| Label { name: names[position].clone(), cells: vec![] };
        let mut block = Block { labels: carried.iter().map(label).collect(), ..Block::default() };
        let (length, lines) = plain::read_leading(self.text, self.layout, &mut block);
        Body { text: &self.text[length..], lines_before: self.lines_before + lines, ..*self }
            .read_into(block)
    }

    fn read_into(&self, mut block: Block) -> Step<ParsedRows> {
        let Layout { used, carried, .. } = self.layout;
        let mut rows = self.dialect().rows(self.text);
        let mut row = Row::default();
        let mut last = Row::default();
        let mut remark = None;
        while rows.read(&mut row) {
            self.check_quotes(&row)?;
            if self.is_remark(&row) && (remark.is_some() || !self.may_be_a_sample(&row, &last)) {
                remark.get_or_insert_with(|| (self.line(&row), self.stray_remark(&row)));
                continue;
            }
            if let Some((_, fault)) = remark {
                return Err(fault);
            }
            self.check_shape(&row)?;
            self.omit_hollow(&mut block, rows.hollow);
            for &position in used {
                block.values.push(self.number(&row, position, &mut block.first_gap)?);
            }
            for (label, &position) in block.labels.iter_mut().zip(carried) {
                label.cells.push(row.get(position).into());
            }
            std::mem::swap(&mut row, &mut last);
        }
        if remark.is_none() {
            self.omit_hollow(&mut block, rows.hollow);
        }
        Ok(ParsedRows {
            summary: self.check_not_a_summary(&last, &block.labels).err(),
            block,
            remark,
        })
    }

    /// Records the latest rows of empty cells, of which there have been `count` in all.
    fn omit_hollow(&self, block: &mut Block, count: usize) {
        let place = block.values.len() / self.layout.used.len();
        let labels = if self.layout.hollow_is_sample { Some(Vec::new()) } else { None };
        block.numbering.omitted.resize(count, Omitted { place, labels });
    }

    fn dialect(&self) -> Dialect<'_> {
        Dialect { codes: &self.layout.codes, ..self.layout.dialect }
    }

    fn line(&self, row: &Row) -> usize {
        self.lines_before + row.line(self.text)
    }

    fn place(&self, row: &Row, position: usize) -> String {
        format!(
            "line {}, column {} ({})",
            self.line(row),
            position + 1,
            quoted(&self.layout.names[position])
        )
    }

    fn number(&self, row: &Row, position: usize, first_gap: &mut Option<String>) -> Step<f64> {
        let text = row.get(position);
        match self.dialect().cell(text) {
            Cell::Missing => {
                first_gap.get_or_insert_with(|| self.place(row, position));
                Ok(f64::NAN)
            }
            _ if self.layout.worded.contains(&position) => Ok(0.0),
            Cell::Number(value) if value.is_finite() => Ok(value),
            cell => Err(self.fault(row, position, cell)),
        }
    }

    /// Why a `cell` that is not missing cannot be taken as a number.
    fn fault(&self, row: &Row, position: usize, cell: Cell) -> ReadMessage {
        let text = row.get(position);
        let is_text = |&position: &usize| self.dialect().cell(row.get(position)) == Cell::Text;
        let correct = ReadRemedy::other("correct it");
        let (problem, remedies) = if cell == Cell::Ambiguous {
            ("may hold a decimal mark or a thousands mark", vec![ReadRemedy::NameDecimalMark])
        } else if cell != Cell::Text {
            ("is infinite", vec![correct, ReadRemedy::other("remove the row")])
        } else if self.layout.weights == Some(position) {
            ("is not a number, so it cannot be a weight", vec![correct])
        } else if split_unit(text).is_some() {
            let remove_unit = ReadRemedy::other("remove any unit after it");
            ("is not a number", vec![remove_unit, ReadRemedy::ExcludeColumn])
        } else if self.layout.used.iter().all(is_text) {
            let remove_line =
                ReadRemedy::other("remove the line if it is a second header or holds units");
            ("is not a number, nor is the rest of its line", vec![remove_line])
        } else if Cell::parse(text, None).is_numeric() {
            let remedies = vec![correct, ReadRemedy::NameDecimalMark];
            ("has another decimal mark than the other cells", remedies)
        } else {
            let remedies = vec![correct, ReadRemedy::NameMissingCode, ReadRemedy::ExcludeColumn];
            ("is not a number", remedies)
        };
        let place = self.place(row, position);
        ReadMessage::new(format!("{place}: {} {problem}", quoted(text)), remedies)
    }

    /// The fault of a remark, if more data follows it.
    fn stray_remark(&self, row: &Row) -> ReadMessage {
        let line = self.line(row);
        ReadMessage::new(
            format!("line {line} holds only {} in the midst of the data", quoted(row.get(0))),
            [ReadRemedy::other("remove the line or fill it in")],
        )
    }

    /// Text alone on its line.
    fn is_remark(&self, row: &Row) -> bool {
        self.layout.names.len() > 1
            && row.filled_len() == 1
            && self.dialect().cell(row.get(0)) == Cell::Text
    }

    /// Whether a lone text is a sample's label with all its values missing, and not a remark.
    fn may_be_a_sample(&self, row: &Row, previous: &Row) -> bool {
        self.layout.carried.first() == Some(&0)
            && row.len() >= self.layout.names.len()
            && !is_prose(row.get(0))
            && row.line(self.text) <= previous.line(self.text) + 1
    }

    fn check_shape(&self, row: &Row) -> Step<()> {
        if row.len() < self.layout.names.len() || row.filled_len() > self.layout.names.len() {
            return Err(format!(
                "line {} has {} fields, but the table has {}; look for a missing or stray separator",
                self.line(row),
                row.len(),
                self.layout.names.len()
            ).into());
        }
        match self.layout.empty.iter().find(|&&j| self.dialect().cell(row.get(j)) != Cell::Missing)
        {
            Some(&position) => Err(ReadMessage::new(
                format!("{} is the first value in its column", self.place(row, position)),
                [ReadRemedy::IncludeColumn, ReadRemedy::ExcludeColumn],
            )),
            None => Ok(()),
        }
    }

    /// A quote that is never closed swallows the rows after it.
    fn check_quotes(&self, row: &Row) -> Step<()> {
        let separator = char::from(self.dialect().separator);
        let width = self.layout.names.len();
        let holds_rows = |cell: &str| {
            let is_row = |line: &str| {
                line.split(separator).count() >= width
                    && line
                        .split(separator)
                        .any(|cell| self.dialect().cell(cell.trim()).is_numeric())
            };
            cell.split(['\n', '\r']).skip(1).any(is_row)
        };
        if row.spans_lines() && row.cells().any(holds_rows) {
            let line = self.line(row);
            return Err(
                format!("line {line} opens a quote that runs over later rows; close it").into()
            );
        }
        Ok(())
    }

    /// A last row with a label like `Total`, which no other row has.
    fn check_not_a_summary(&self, last: &Row, labels: &[Label]) -> Step<()> {
        let is_summary = |cell: &&String| {
            SUMMARIES.iter().any(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word))
        };
        let summary = labels.iter().find_map(|label| {
            let (cell, above) = label.cells.split_last()?;
            Some(cell).filter(is_summary).filter(|cell| !above.contains(cell))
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
