//! The formats, which are told apart by content. Each gives its rows as blocks.

mod archive;
mod market;
pub mod npy;
mod parquet;
mod sparse;

use std::panic::{AssertUnwindSafe, catch_unwind};

use pcalab::Precision;

use crate::error::Step;
use crate::matrix::Matrix;
use crate::origin::Content;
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
}

impl Block {
    pub fn append(&mut self, mut next: Self) {
        if self.values.is_empty() {
            return *self = next;
        }
        self.values.append(&mut next.values);
        self.labels
            .iter_mut()
            .zip(next.labels)
            .for_each(|(label, more)| label.cells.extend(more.cells));
        self.first_gap = self.first_gap.take().or(next.first_gap);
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
        let cells = self.labels.iter().flat_map(|label| &label.cells);
        8 * self.values.len() + cells.map(|cell| 48 + cell.len()).sum::<usize>()
    }
}

pub trait Blocks: Send {
    fn next(&mut self) -> Step<Option<Block>>;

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
