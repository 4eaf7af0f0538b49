//! The formats, which are told apart by content. Each gives its rows as blocks.

mod archive;
mod market;
pub mod npy;
mod parquet;
mod sparse;

use std::panic::{AssertUnwindSafe, catch_unwind};

use pcalab::Precision;

pub use self::sparse::SPARSE_READING_BYTES;
use crate::error::Step;
use crate::matrix::Matrix;
use crate::origin::Content;
use crate::rows::{Numbering, Omitted};
use crate::table::Names;
use crate::{Label, ReadOptions, text};

/// Some rows, with NaN for what is missing.
#[derive(Default)]
pub struct Block {
    /// Row after row.
    pub values: Vec<f64>,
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

    /// Both have rows of `width`.
    pub fn append(&mut self, next: Self, width: usize) {
        if self.is_empty() {
            *self = next;
            return;
        }
        let height = self.values.len() / width;
        let moved = |row: Omitted| Omitted { place: height + row.place, ..row };
        self.numbering.omitted.extend(next.numbering.omitted.into_iter().map(moved));
        // Doubling would ask for up to twice the memory that the rows take.
        if self.values.capacity() - self.values.len() < next.values.len() {
            self.values.reserve_exact(next.values.len().max(self.values.len() / 8));
        }
        self.values.extend(next.values);
        for (label, more) in self.labels.iter_mut().zip(next.labels) {
            label.cells.extend(more.cells);
        }
        self.first_gap = self.first_gap.take().or(next.first_gap);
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
                let labels = self.labels.iter().map(|label| label.cells[row].clone());
                let labels = get_results.then(|| labels.collect());
                self.numbering.omitted.push(Omitted { place: kept, labels });
                continue;
            }
            self.values.copy_within(cells, kept * width);
            for label in &mut self.labels {
                label.cells.swap(kept, row);
            }
            kept += 1;
        }
        self.numbering.omitted.extend(earlier.map(|omitted| Omitted { place: kept, ..omitted }));
        self.values.truncate(kept * width);
        for label in &mut self.labels {
            label.cells.truncate(kept);
        }
        height - kept
    }

    /// Turns each value that is one of `codes` into NaN.
    pub fn mark_gaps(&mut self, codes: &[f64]) {
        for code in codes {
            self.values
                .iter_mut()
                .filter(|value| **value == *code)
                .for_each(|value| *value = f64::NAN);
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.values[..])
            + size_of_val(&self.numbering.omitted[..])
            + self.labels.iter().map(Label::bytes).sum::<usize>()
    }
}

pub trait Blocks: Send {
    fn next(&mut self) -> Step<Option<Block>>;

    /// About how long it takes to read a cell.
    fn seconds_a_cell(&self) -> f64 {
        size_of::<f64>() as f64 / pcalab::Rates::DISK
    }

    /// The name of the label that the options asked for.
    fn label(&self) -> Option<String> {
        None
    }

    /// What has been left out or taken for granted so far.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

pub enum Rows {
    /// Numbers that need nothing more done to them.
    Ready(Matrix),
    /// With the precision that the file has.
    Blocks(Box<dyn Blocks>, Precision),
}

/// A file whose layout is known.
pub struct Opened {
    pub columns: Names,
    /// How many of the last columns hold categories.
    pub categorical: usize,
    pub rows: Rows,
}

pub fn open(content: Content, options: &ReadOptions) -> Step<Opened> {
    let starts = |magic: &[u8]| content.start.starts_with(magic);
    let unmarked = content.start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content.start);
    if starts(b"\x93NUMPY") {
        npy::open(content.into_file()?, options)
    } else if starts(b"PK\x03\x04") {
        guarded(|| archive::open(content.into_file()?, options))
    } else if starts(b"PAR1\x15") || starts(b"PAR1PAR1") {
        guarded(|| parquet::open(content.into_file()?, options))
    } else if unmarked.to_ascii_lowercase().starts_with(b"%%matrixmarket") {
        market::open(content.bytes, options)
    } else if starts(b"\xd0\xcf\x11\xe0") {
        Err("it is an old or an encrypted Office file; save it as .xlsx, with no password".into())
    } else {
        text::open(content.bytes, options, text::Known::default())
    }
}

fn damaged(format: &str, cause: impl std::fmt::Display) -> String {
    format!("it is not a whole {format} file ({cause}); copy or save it again")
}

/// Other libraries' readers can panic on a damaged file.
fn guarded<T>(read: impl FnOnce() -> Step<T>) -> Step<T> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err("it is damaged; copy or save it again".into()))
}
