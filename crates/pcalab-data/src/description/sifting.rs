//! Takes out of a file's blocks the rows that are no data, wherever they stand.

use std::collections::HashMap;

use super::layouts::is_tally;
use super::outline::Promise;
use super::roles::Description;
use crate::block::{Block, Blocks, Slab};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;

/// The blocks of a file that has a [`Description`].
pub trait Rows: Blocks + 'static {
    /// Those rows of the latest block that have words in the columns that are used.
    fn take_word_rows(&mut self) -> Vec<WordRow> {
        Vec::new()
    }
}

/// A row of labels among the data. In its block it is all NaN.
pub struct WordRow {
    /// Its place in the block.
    pub place: usize,
    /// One for each column that is used.
    pub cells: Vec<String>,
}

pub struct Sifted<R> {
    rows: R,
    width: usize,
    /// The name of the column that names the rows.
    naming: Option<String>,
    /// The rows that the user has said are labels.
    stated: Vec<String>,
    /// Those that the file must have, and that have not come yet.
    awaited: Vec<String>,
    /// Whether rows of labels stay, since they are to become columns.
    keeps_labels: bool,
    /// The words in those that stay, by their places among all the rows that do.
    pub words: HashMap<usize, Vec<String>>,
    promise: Option<Promise>,
    read: usize,
    kept: usize,
    /// The names of the rows that were taken out.
    taken_out: Vec<String>,
    label: Option<String>,
    notes: Vec<ReadMessage>,
}

impl<R: Rows> Sifted<R> {
    pub fn new(rows: R, description: &Description, options: &ReadOptions) -> Self {
        let name = |position: usize| description.names[position].clone();
        // A model's labels need not be in a new file.
        let awaited = if options.expected.is_some() { &[][..] } else { &description.stated_rows };
        Self {
            rows,
            width: description.used.len(),
            naming: description.naming.map(name),
            stated: description.stated_rows.clone(),
            awaited: awaited.into(),
            keeps_labels: options.transpose,
            words: HashMap::new(),
            promise: description.promise,
            read: 0,
            kept: 0,
            taken_out: Vec::new(),
            label: description.label.map(name),
            notes: description.notes.clone(),
        }
    }

    /// Notes that a row of this `name` has come.
    pub fn meet(&mut self, name: &str) {
        self.awaited.retain(|awaited| awaited.trim_start_matches('!') != name);
    }

    pub fn add_note(&mut self, note: ReadMessage) {
        self.notes.push(note);
    }

    fn sift(&mut self, block: &mut Block) {
        let height = block.values.len() / self.width;
        let names = block.labels.iter().find(|label| Some(&label.name) == self.naming.as_ref());
        let mut unwanted = Vec::new();
        for (place, name) in names.iter().flat_map(|names| names.cells.iter().enumerate()) {
            let is_stated = self.stated.contains(name);
            if is_stated {
                self.awaited.retain(|awaited| awaited != name);
            }
            let is_unwanted = if is_stated { !self.keeps_labels } else { is_tally(name) };
            if is_unwanted {
                unwanted.push(place);
                if !self.taken_out.contains(name) {
                    self.taken_out.push(name.clone());
                }
            }
        }
        for WordRow { place, cells } in self.rows.take_word_rows() {
            if self.keeps_labels && unwanted.binary_search(&place).is_err() {
                let gone = unwanted.partition_point(|&earlier| earlier < place);
                self.words.insert(self.kept + place - gone, cells);
            }
        }
        if !unwanted.is_empty() {
            let next = std::cell::Cell::new(0);
            let is_unwanted =
                |_: &[f64]| unwanted.binary_search(&next.replace(next.get() + 1)).is_ok();
            block.omit(self.width, is_unwanted, false);
            block.first_gap = None;
        }
        self.read += height;
        self.kept += height - unwanted.len();
    }

    /// At the end of the file, checks that it had what was stated and promised.
    fn conclude(&self) -> Step<()> {
        if let Some(name) = self.awaited.first() {
            let remedy =
                ReadRemedy::other("give a name from its header or its first column of labels");
            return Err(ReadMessage::new(
                format!("there is no row or column {}", quoted(name)),
                [remedy],
            ));
        }
        match self.promise {
            Some(Promise { rows, lines }) if rows != self.read => {
                let when = "if it was changed on purpose".into();
                let skip =
                    ReadRemedy::Give { option: "skip", value: Some(lines.to_string()), when };
                Err(ReadMessage::new(
                    format!("line {lines} promises {rows} rows, but it has {}", self.read),
                    [ReadRemedy::other("copy it again"), skip],
                ))
            }
            _ => Ok(()),
        }
    }
}

impl<R: Rows> Blocks for Sifted<R> {
    fn next(&mut self) -> Step<Option<Block>> {
        let Some(mut block) = self.rows.next()? else { return self.conclude().map(|()| None) };
        self.sift(&mut block);
        Ok(Some(block))
    }

    fn rows_in_slabs(&self) -> Option<usize> {
        self.rows.rows_in_slabs().filter(|_| self.stated.is_empty())
    }

    fn next_slab(&mut self) -> Step<Option<Slab>> {
        if self.stated.is_empty() { self.rows.next_slab() } else { Ok(None) }
    }

    fn seconds_a_cell(&self) -> f64 {
        self.rows.seconds_a_cell()
    }

    fn label(&self) -> Option<String> {
        self.label.clone()
    }

    fn notes(&self) -> Vec<ReadMessage> {
        let mut notes = [self.notes.clone(), self.rows.notes()].concat();
        if !self.taken_out.is_empty() {
            notes.push(format!("rows left out as no data: {}", listed(&self.taken_out)).into());
        }
        notes
    }
}
