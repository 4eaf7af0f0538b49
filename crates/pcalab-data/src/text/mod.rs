//! Delimited text. The first rows settle the layout, and one pass reads the rest by it.

mod body;
mod cell;
mod columns;
mod dialect;
mod header;
mod layout;
mod pieces;
mod plain;
mod reading;
mod transposed;

use pcalab::Precision;

pub use self::cell::{as_text, number};
pub use self::columns::{distinct, is_id_name};
use self::layout::Layout;
use self::pieces::Pieces;
use self::reading::TextBlocks;
pub use self::transposed::transpose;
use crate::block::{Numbers, Opened};
use crate::error::Step;
use crate::message::ReadMessage;
use crate::options::ReadOptions;
use crate::origin::Bytes;
use crate::selection::refuse_label;

/// What another format knows of the text that it has been turned into.
#[derive(Default)]
pub struct Known {
    /// Whether commas part its cells, and points mark its decimals.
    pub is_generated: bool,
    /// What the user should be told of it.
    pub note: Option<ReadMessage>,
}

pub fn open(bytes: Bytes, options: &ReadOptions, known: Known) -> Step<Opened> {
    if options.transpose {
        return open_transposed(bytes, options, known);
    }
    let blocks = start_reading(bytes, options, known)?;
    Ok(Opened {
        columns: blocks.layout().used_names(),
        categorical: blocks.layout().worded.len(),
        numbers: Numbers::Blocks(Box::new(blocks), Precision::F64),
    })
}

/// The options choose among the file's rows, so all its columns are read first.
fn open_transposed(bytes: Bytes, options: &ReadOptions, known: Known) -> Step<Opened> {
    refuse_label(options)?;
    let every_sample = ReadOptions {
        columns: vec![],
        exclude: vec![],
        categorical: vec![],
        weights: None,
        expected: None,
        former_weights: None,
        ..options.clone()
    };
    let blocks = start_reading(bytes, &every_sample, known)?;
    let empty = blocks.empty_samples(options.missing.allows_empty_rows());
    transpose(blocks.layout().used_names(), empty, blocks, options)
}

fn start_reading(bytes: Bytes, options: &ReadOptions, known: Known) -> Step<TextBlocks> {
    let mut pieces = Pieces::new(bytes);
    let start = pieces.head()?;
    let mut layout = Layout::find(start.text()?, options, known.is_generated)?;
    if let Some(note) = known.note {
        layout.notes.insert(0, note);
    }
    pieces.take(layout.data_offset);
    Ok(TextBlocks::new(pieces, layout))
}
