//! What every format gives: the names of its columns, and its rows in blocks.

use pcalab::Precision;

use crate::error::Step;
use crate::matrix::Matrix;
use crate::message::ReadMessage;
use crate::rows::{Numbering, Omitted, RowName};
use crate::table::{Label, Names};

/// Some rows, with NaN for what is missing.
#[derive(Default)]
pub struct Block {
    /// The numbers, row after row.
    pub values: Vec<f64>,
    /// One for each row, once they have been taken out of the `values`. Empty if there are none.
    pub weights: Vec<f64>,
    pub labels: Vec<Label>,
    /// The place in the file of its first gap, if the format can say it better than by row and column.
    pub first_gap: Option<String>,
    pub numbering: Numbering,
}

impl Block {
    /// Whether it stands for none of the file's rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.numbering.omitted.is_empty()
    }

    /// What the file calls the `row` at this place in the block.
    pub fn row_name(&self, row: usize) -> RowName {
        let label = self.labels.first().map(|label| label.cells[row].clone());
        RowName { number: self.numbering.number(row), label }
    }

    /// Adds the rows of the `next` block. Both have rows of `width`.
    pub fn append(&mut self, next: Self, width: usize) {
        if self.is_empty() {
            *self = next;
            return;
        }
        let height = self.values.len() / width;
        for row in next.numbering.omitted {
            self.numbering.omitted.push(Omitted { place: height + row.place, ..row });
        }
        // Doubling would ask for up to twice the memory that the rows take.
        if self.values.capacity() - self.values.len() < next.values.len() {
            self.values.reserve_exact(next.values.len().max(self.values.len() / 8));
        }
        self.values.extend(next.values);
        self.weights.extend(next.weights);
        for (label, more) in self.labels.iter_mut().zip(next.labels) {
            label.cells.extend(more.cells);
        }
        self.first_gap = self.first_gap.take().or(next.first_gap);
    }

    /// Moves the first number of each row to the `weights`, which leaves rows of `width`.
    pub fn take_weights(&mut self, width: usize) {
        self.weights = self.values.iter().step_by(width + 1).copied().collect();
        for row in 0..self.weights.len() {
            let start = row * (width + 1) + 1;
            self.values.copy_within(start..start + width, row * width);
        }
        self.values.truncate(self.weights.len() * width);
    }

    /// Takes out the rows of `width` that are `unwanted`, and returns how many they were. If they
    /// `get_results`, their labels are kept for those.
    pub fn omit(
        &mut self,
        width: usize,
        unwanted: impl Fn(&[f64]) -> bool,
        get_results: bool,
    ) -> usize {
        let height = self.values.len() / width;
        let mut earlier = std::mem::take(&mut self.numbering.omitted).into_iter().peekable();
        let mut kept = 0;
        for row in 0..height {
            while let Some(omitted) = earlier.next_if(|omitted| omitted.place == row) {
                self.numbering.omitted.push(Omitted { place: kept, ..omitted });
            }
            let cells = row * width..(row + 1) * width;
            if unwanted(&self.values[cells.clone()]) {
                let own_cells = self.labels.iter().map(|label| label.cells[row].clone());
                let labels = if get_results { Some(own_cells.collect()) } else { None };
                self.numbering.omitted.push(Omitted { place: kept, labels });
                continue;
            }
            self.values.copy_within(cells, kept * width);
            if !self.weights.is_empty() {
                self.weights[kept] = self.weights[row];
            }
            for label in &mut self.labels {
                label.cells.swap(kept, row);
            }
            kept += 1;
        }
        self.numbering.omitted.extend(earlier.map(|omitted| Omitted { place: kept, ..omitted }));
        self.values.truncate(kept * width);
        self.weights.truncate(kept);
        for label in &mut self.labels {
            label.cells.truncate(kept);
        }
        height - kept
    }

    /// Turns each value that is one of `codes` into NaN.
    pub fn mark_gaps(&mut self, codes: &[f64]) {
        for code in codes {
            for value in &mut self.values {
                if value == code {
                    *value = f64::NAN;
                }
            }
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.values[..])
            + size_of_val(&self.weights[..])
            + size_of_val(&self.numbering.omitted[..])
            + self.labels.iter().map(Label::bytes).sum::<usize>()
    }
}

/// A run of rows in the file's own type and order.
pub struct Slab {
    pub matrix: Matrix,
    pub weights: Option<Vec<f64>>,
    pub labels: Vec<Label>,
}

impl Slab {
    pub fn unlabelled(matrix: Matrix, weights: Option<Vec<f64>>) -> Self {
        Self { matrix, weights, labels: Vec::new() }
    }
}

/// The rows of a file, from first to last.
pub trait Blocks: Send {
    /// The next block, or `None` at the end.
    fn next(&mut self) -> Step<Option<Block>>;

    /// All the rows as one slab, if they need no treatment and take no more than `room`. It is asked
    /// before anything else is read.
    fn only_slab(&mut self, _room: usize) -> Step<Option<Slab>> {
        Ok(None)
    }

    /// The number of rows, if they are too many to hold and come through [`next_slab`](Self::next_slab).
    fn rows_in_slabs(&self) -> Option<usize> {
        None
    }

    /// The next rows as the file stores them, if they have no gaps and need no other treatment.
    /// Once it has given `None`, any rows that are left come as blocks.
    fn next_slab(&mut self) -> Step<Option<Slab>> {
        Ok(None)
    }

    /// Says that no labels are wanted from here on, in case that saves work.
    fn skip_labels(&mut self) {}

    /// The name of the weights, if they are none of the columns, and each block has them apart.
    fn weights_apart(&self) -> Option<String> {
        None
    }

    /// About the share of the cells that are stored, if the slabs are sparse.
    fn density(&self) -> Option<f64> {
        None
    }

    /// About how long it takes to read a cell.
    fn seconds_a_cell(&self) -> f64 {
        size_of::<f64>() as f64 / pcalab::Rates::DISK
    }

    /// The name of the label that the options asked for.
    fn label(&self) -> Option<String> {
        None
    }

    /// What has been left out or taken for granted so far.
    fn notes(&self) -> Vec<ReadMessage> {
        Vec::new()
    }
}

/// The numbers of an open file.
#[allow(clippy::large_enum_variant, reason = "there is one for each file")]
pub enum Numbers {
    /// All of them, with nothing more to be done to them, and what was left out or taken for granted.
    Ready(Slab, Vec<ReadMessage>),
    /// Blocks, and the precision that the file has. Any weights are the first number of each row.
    Blocks(Box<dyn Blocks>, Precision),
}

/// A file whose layout is known.
pub struct Opened {
    /// The chosen columns. Any column of weights is the first.
    pub columns: Names,
    /// How many of the last columns hold categories.
    pub categorical: usize,
    pub numbers: Numbers,
}
