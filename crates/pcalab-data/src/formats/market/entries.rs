//! A Matrix Market file that gives each entry with its row and column.

use pcalab::Real;

use super::text::{Text, Value};
use crate::error::Step;
use crate::formats::sparse::{Lines, Run};
use crate::message::{ReadMessage, ReadRemedy};

/// (line of the matrix, index within it, value).
type Entry = (usize, usize, f64);

pub struct Entries {
    pub text: Text,
    pub shape: (usize, usize),
    /// Whether the lines are the rows.
    pub by_rows: bool,
    pub value: Value,
    /// If only one triangle is given, the factor that gives the other.
    pub mirror: Option<f64>,
    pub promised: usize,
    pub progress: Progress,
}

#[derive(Default)]
pub struct Progress {
    entries: usize,
    lines: usize,
    /// An entry that was read, but belongs to a later run.
    ahead: Option<Entry>,
}

impl Entries {
    fn next_entry(&mut self) -> Step<Option<Entry>> {
        if let Some(entry) = self.progress.ahead.take() {
            return Ok(Some(entry));
        }
        if self.progress.entries == self.promised {
            return self.text.finish(self.promised).map(|()| None);
        }
        self.text.advance_to_entry(self.progress.entries, self.promised)?;
        self.progress.entries += 1;
        let ([row, column], value) =
            self.text.numbers(self.value, "a row, a column and a finite value")?;
        let (rows, columns) = self.shape;
        if !(1..=rows).contains(&row) || !(1..=columns).contains(&column) {
            let line = self.text.number;
            let fault = format!("line {line} lies outside the {rows} × {columns} matrix");
            return Err(format!("{fault}; rows and columns count from 1").into());
        }
        let (line, index) = if self.by_rows { (row, column) } else { (column, row) };
        Ok(Some((line - 1, index - 1, value)))
    }

    fn out_of_order(&self) -> ReadMessage {
        let order = if self.by_rows { "row" } else { "column" };
        ReadMessage::new(
            format!(
                "it is too large to hold within the memory limit, and can be read in parts only \
                 if its entries go {order} by {order}, which line {} does not",
                self.text.number
            ),
            [
                ReadRemedy::General(pcalab::Remedy::Raise(pcalab::Parameter::Memory)),
                ReadRemedy::other(format!("sort its entries by {order}")),
            ],
        )
    }
}

impl Lines for Entries {
    fn next<T: Real>(&mut self, most_lines: usize, most_entries: usize) -> Step<Run<T>> {
        let is_whole = most_entries == usize::MAX;
        let first = self.progress.lines;
        let mut end = first + most_lines;
        let (mut lines, mut indices, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut latest = first;
        while let Some(entry @ (line, index, value)) = self.next_entry()? {
            if line < latest && !is_whole {
                return Err(self.out_of_order());
            }
            if line > latest && lines.len() >= most_entries {
                end = end.min(line);
            }
            if line >= end {
                self.progress.ahead = Some(entry);
                break;
            }
            latest = line;
            let mirrored =
                self.mirror.filter(|_| line != index).map(|by| (index, line, by * value));
            for (line, index, value) in [entry].into_iter().chain(mirrored) {
                lines.push((line - first) as u32);
                indices.push(index as u32);
                values.push(T::from_f64(value));
            }
        }
        self.progress.lines = end;
        indices.shrink_to_fit();
        values.shrink_to_fit();
        Ok(Run::of_coordinates(end - first, &lines, indices, values))
    }
}
