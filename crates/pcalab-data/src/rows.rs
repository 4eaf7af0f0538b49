//! Which of a file's rows each row of a table is, whatever was dropped or skipped on the way.

use std::fmt;

use crate::message::quoted;

/// What a file calls one of its rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowName {
    /// It counts from 1, below any header.
    pub number: usize,
    /// Its cell in the first column of labels that is not the target, if there is one.
    pub label: Option<String>,
}

impl RowName {
    /// For the row at `place`, from 0, in data that has no labels and has lost no rows.
    pub fn at(place: usize) -> Self {
        Self { number: place + 1, label: None }
    }

    /// The place of its cell in the `column` of that name, for a message.
    pub(crate) fn cell(&self, column: &str) -> String {
        let label = self.shown_label().map(|label| format!(" (the row labelled {label})"));
        format!("row {}, column {}{}", self.number, quoted(column), label.unwrap_or_default())
    }

    /// Its label, if that adds anything to its number.
    fn shown_label(&self) -> Option<String> {
        let label = self.label.as_deref()?;
        if label.is_empty() || label == self.number.to_string() {
            None
        } else {
            Some(quoted(label))
        }
    }
}

impl fmt::Display for RowName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shown_label() {
            Some(label) => write!(f, "{} ({label})", self.number),
            None => write!(f, "{}", self.number),
        }
    }
}

/// A row of the file that is not among the numbers.
#[derive(Clone, Debug)]
pub(crate) struct Omitted {
    /// How many of the rows that are kept come before it.
    pub place: usize,
    /// Its labels, if it is an *empty row*: one with no values, which still gets a row of results.
    pub labels: Option<Vec<String>>,
}

/// Where a run of rows lies in its file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Numbering {
    /// The file's rows before the run.
    pub before: usize,
    /// In the file's order.
    pub omitted: Vec<Omitted>,
}

impl Numbering {
    /// The number, from 1, of the row that is kept at `place`.
    pub fn number(&self, place: usize) -> usize {
        self.before + place + self.omitted.partition_point(|row| row.place <= place) + 1
    }

    /// The place and the labels of each empty row, from the place `first` on.
    pub fn empty_rows(&self, first: usize) -> impl Iterator<Item = (usize, &[String])> {
        let earlier = self.omitted.partition_point(|row| row.place < first);
        self.omitted[earlier..].iter().filter_map(|row| Some((row.place, row.labels.as_deref()?)))
    }
}
