//! The rows of data. Each is used whole, or is an error.

use super::dialect::line_of;
use super::faults::Body;
use super::plain;
use crate::block::Block;
use crate::description::{Cell, ColumnKind, Description, Row, WordRow, is_prose, is_word, truth};
use crate::error::Step;
use crate::message::ReadMessage;
use crate::rows::Omitted;
use crate::table::Label;

/// What has been read from a [`Body`].
pub struct ParsedRows {
    pub block: Block,
    pub word_rows: Vec<WordRow>,
    /// The line on which remarks after the rows start, and the fault if more data follows.
    pub remark: Option<(usize, ReadMessage)>,
    /// The fault if its last row is the last of all.
    pub summary: Option<ReadMessage>,
}

impl Body<'_> {
    pub fn read(&self) -> Step<ParsedRows> {
        let Description { names, carried, .. } = &self.layout.table;
        let label = |&position: &usize| Label { name: names[position].clone(), cells: vec![] };
        let mut block = Block { labels: carried.iter().map(label).collect(), ..Block::default() };
        let (length, lines) = plain::read_leading(self.text, self.layout, &mut block);
        Body { text: &self.text[length..], lines_before: self.lines_before + lines, ..*self }
            .read_into(block)
    }

    fn read_into(&self, mut block: Block) -> Step<ParsedRows> {
        let Description { used, carried, .. } = &self.layout.table;
        let mut rows = self.layout.dialect.rows(self.text);
        let mut row = Row::default();
        let mut last = Row::default();
        let mut word_rows = Vec::new();
        let mut remark = None;
        while rows.read(&mut row) {
            self.check_quotes(&row, rows.offset())?;
            if self.is_remark(&row) && (remark.is_some() || !self.may_be_a_sample(&row, &last)) {
                remark.get_or_insert_with(|| (self.line(&row), self.stray_remark(&row)));
                continue;
            }
            if let Some((_, fault)) = remark {
                return Err(fault);
            }
            self.check_shape(&row)?;
            self.omit_hollow(&mut block, rows.hollow);
            if self.holds_labels(&row) {
                let cells = used.iter().map(|&position| row.get(position).into()).collect();
                word_rows.push(WordRow { place: block.values.len() / used.len(), cells });
                block.values.extend(used.iter().map(|_| f64::NAN));
            } else {
                for &position in used {
                    block.values.push(self.number(&row, position, &mut block.first_gap)?);
                }
            }
            for (label, &position) in block.labels.iter_mut().zip(carried) {
                label.cells.push(row.get(position).into());
            }
            std::mem::swap(&mut row, &mut last);
        }
        if remark.is_none() {
            self.omit_hollow(&mut block, rows.hollow);
        }
        let summary = self.check_not_a_summary(&last, &block.labels).err();
        Ok(ParsedRows {
            summary: summary
                .filter(|_| self.layout.table.promise.is_none() && !self.is_stated(&last)),
            block,
            word_rows,
            remark,
        })
    }

    /// Records the latest rows of empty cells, of which there have been `count` in all.
    fn omit_hollow(&self, block: &mut Block, count: usize) {
        let place = block.values.len() / self.layout.table.used.len();
        let labels = if self.layout.hollow_is_sample { Some(Vec::new()) } else { None };
        block.numbering.omitted.resize(count, Omitted { place, labels });
    }

    fn number(&self, row: &Row, position: usize, first_gap: &mut Option<String>) -> Step<f64> {
        let table = &self.layout.table;
        match self.cell(row, position) {
            Cell::Missing => {
                first_gap.get_or_insert_with(|| self.place(row, position));
                Ok(f64::NAN)
            }
            _ if table.worded.contains(&position) => Ok(0.0),
            Cell::Number(value) if value.is_finite() => Ok(value),
            cell => truth(row.get(position))
                .filter(|_| table.kinds[position] == ColumnKind::Truths)
                .ok_or_else(|| self.fault(row, position, cell)),
        }
    }

    /// Whether the user has said that a `row` holds labels.
    fn is_stated(&self, row: &Row) -> bool {
        let table = &self.layout.table;
        table
            .naming
            .is_some_and(|naming| table.stated_rows.iter().any(|name| name == row.get(naming)))
    }

    /// Where each row is a variable, one of nothing but words holds labels, as a column of them would.
    fn holds_labels(&self, row: &Row) -> bool {
        let used = || self.layout.table.used.iter().map(|&j| (self.cell(row, j), row.get(j)));
        self.is_stated(row)
            || (self.layout.is_transposed
                && !used().any(|(cell, _)| cell.is_numeric())
                && used().any(|(cell, text)| cell == Cell::Text && is_word(text)))
    }

    /// Text alone on its line.
    fn is_remark(&self, row: &Row) -> bool {
        self.layout.table.names.len() > 1
            && row.filled_len() == 1
            && self.cell(row, 0) == Cell::Text
    }

    /// Whether a lone text is a sample's label with all its values missing, and not a remark.
    fn may_be_a_sample(&self, row: &Row, previous: &Row) -> bool {
        self.layout.table.carried.first() == Some(&0)
            && row.len() >= self.layout.table.names.len()
            && !is_prose(row.get(0))
            && line_of(row, self.text) <= line_of(previous, self.text) + 1
    }
}
