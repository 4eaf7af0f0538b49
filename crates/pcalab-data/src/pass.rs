//! One reading of a file's blocks, which numbers the rows, takes out their weights and treats their
//! missing values.

use pcalab::Precision;

use crate::block::{Block, Blocks, Slab};
use crate::error::{Error, Step};
use crate::matrix::Matrix;
use crate::message::ReadMessage;
use crate::missing::Tally;
use crate::options::{Missing, ReadOptions};
use crate::rows::Numbering;
use crate::table::{FileColumn, Names, Table};
use crate::weights;

/// The most that is handed on at a time from a file that does not fit.
const BLOCK_BYTES: usize = 16 << 20;

pub struct Pass {
    blocks: Box<dyn Blocks>,
    /// The columns that are analysed.
    pub columns: Names,
    /// The column of weights, if there is one.
    weights: Option<FileColumn>,
    precision: Precision,
    missing: Missing,
    /// The file's rows so far, with those that were skipped.
    passed: usize,
    tally: Tally,
    /// All the notes, once it has reached the end.
    final_notes: Option<Vec<ReadMessage>>,
}

impl Pass {
    /// The start of a pass over `blocks` with these `columns`, which the file holds in `precision`.
    pub fn new(
        blocks: Box<dyn Blocks>,
        mut columns: Names,
        precision: Precision,
        options: &ReadOptions,
    ) -> Self {
        let weights = match blocks.weights_apart() {
            Some(name) => Some(FileColumn { name, position: None }),
            None => options.weights.as_ref().map(|_| columns.remove_first()),
        };
        Self {
            blocks,
            columns,
            weights,
            precision: options.precision.unwrap_or(precision),
            missing: options.missing,
            passed: 0,
            tally: Tally::default(),
            final_notes: None,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.final_notes.is_some()
    }

    pub fn density(&self) -> Option<f64> {
        self.blocks.density()
    }

    pub fn seconds_a_cell(&self) -> f64 {
        self.blocks.seconds_a_cell()
    }

    /// The number of rows, if they are known to be too many to hold, and are best not read as blocks.
    pub fn rows_in_slabs(&self) -> Option<usize> {
        self.blocks.rows_in_slabs()
    }

    /// Says that no labels are wanted from here on.
    pub fn skip_labels(&mut self) {
        self.blocks.skip_labels();
    }

    /// What has been left out or taken for granted so far.
    pub fn notes(&self) -> Vec<ReadMessage> {
        self.final_notes.clone().unwrap_or_else(|| self.blocks.notes())
    }

    /// The next rows: up to the first block that takes them past `bytes`, or all that are left.
    pub fn read(&mut self, bytes: usize) -> Step<Block> {
        let width = self.columns.len();
        let mut rows = Block::default();
        let mut held = 0;
        while !self.is_finished() && held <= bytes {
            let Some(block) = self.next_block()? else {
                let mut notes = self.blocks.notes();
                notes.extend(self.tally.conclude(self.missing, width)?);
                self.final_notes = Some(notes);
                break;
            };
            // Past a missing value that is refused, the rest is read only to count the others.
            if !self.tally.is_refused(self.missing) {
                held += block.bytes();
                rows.append(block, width);
            }
        }
        Ok(rows)
    }

    fn next_block(&mut self) -> Step<Option<Block>> {
        let Some(mut block) = self.blocks.next()? else { return Ok(None) };
        let width = self.columns.len();
        block.numbering.before = self.passed;
        if let Some(column) = &self.weights {
            if block.weights.is_empty() {
                block.take_weights(width);
            }
            weights::check(&block.weights, &column.name, |row| block.row_name(row))?;
        }
        self.passed += block.values.len() / width + block.numbering.omitted.len();
        self.tally.treat(&mut block, self.missing, &self.columns);
        Ok(Some(block))
    }

    /// All the rows as the file with this `name` stores them, if they need no treatment and fit in `room`.
    pub fn only_slab(&mut self, name: &str, room: usize) -> Step<Option<Table>> {
        self.blocks.only_slab(room)?.map(|slab| self.table_of_slab(name, slab)).transpose()
    }

    /// The next rows as the file with this `name` stores them, while they need no treatment.
    fn next_slab(&mut self, name: &str) -> Step<Option<Table>> {
        self.blocks.next_slab()?.map(|slab| self.table_of_slab(name, slab)).transpose()
    }

    fn table_of_slab(&mut self, name: &str, Slab { matrix, weights, labels }: Slab) -> Step<Table> {
        let numbering = Numbering { before: self.passed, omitted: Vec::new() };
        let slab = Table { weights, labels, numbering, ..self.table_of(name, matrix) };
        if let Some((column, weights)) = self.weights.as_ref().zip(slab.weights.as_ref()) {
            weights::check(weights, &column.name, |row| slab.row_name(row))?;
        }
        let height = slab.source().shape().0;
        self.passed += height;
        self.tally.count_whole_rows(height);
        Ok(slab)
    }

    /// A `block` of its rows, as a table of the file with this `name`.
    pub fn table(&self, name: &str, block: Block) -> Step<Table> {
        let matrix = Matrix::of_rows(block.values, self.columns.len(), self.precision)?;
        Ok(Table {
            labels: block.labels,
            weights: if self.weights.is_some() { Some(block.weights) } else { None },
            numbering: block.numbering,
            ..self.table_of(name, matrix)
        })
    }

    /// A table of its columns, with no labels or weights.
    fn table_of(&self, name: &str, matrix: Matrix) -> Table {
        Table {
            notes: self.notes(),
            weights_position: self.weights.as_ref().and_then(|column| column.position),
            missing: self.missing,
            label: self.blocks.label(),
            ..Table::of_matrix(name, matrix, self.columns.clone())
        }
    }

    /// Hands `visit` the `first` rows, which have been read already, and then all that follow.
    pub fn run<E: From<Error>>(
        &mut self,
        name: &str,
        first: Block,
        mut visit: impl FnMut(Table) -> Result<(), E>,
    ) -> Result<(), E> {
        let in_file = |fault: ReadMessage| Error::content(name, fault);
        while let Some(slab) = self.next_slab(name).map_err(in_file)? {
            visit(slab)?;
        }
        let mut block = first;
        loop {
            if !block.is_empty() {
                visit(self.table(name, block).map_err(in_file)?)?;
            }
            if self.is_finished() {
                return Ok(());
            }
            block = self.read(BLOCK_BYTES).map_err(in_file)?;
        }
    }
}
