//! Delimited text. The first rows settle the layout, and one pass reads the rest by it.

mod body;
mod dialect;
mod faults;
mod layout;
mod pieces;
mod plain;
mod reading;
mod words;

use std::sync::Arc;

use pcalab::Precision;

use self::layout::Layout;
use self::pieces::Pieces;
use self::reading::TextBlocks;
pub use self::words::columns_of_words;
use crate::block::Opened;
use crate::error::Step;
use crate::message::ReadMessage;
use crate::options::ReadOptions;
use crate::origin::Bytes;

/// What another format knows of the text that it has been turned into.
#[derive(Default)]
pub struct Known {
    /// Whether it is UTF-8, commas part its cells, and points mark its decimals.
    pub is_generated: bool,
    /// What the user should be told of it.
    pub note: Option<ReadMessage>,
}

pub fn open(bytes: Bytes, options: &ReadOptions, known: Known) -> Step<Opened> {
    let stated = if known.is_generated { &ReadOptions::default() } else { options };
    let mut pieces = Pieces::new(bytes, stated)?;
    pieces.skip(options.skip.unwrap_or(0))?;
    let start = pieces.head()?;
    let find = |late: &[usize]| {
        Layout::find(start.text()?, start.lines_before, options, known.is_generated, late)
    };
    let mut layout = find(&[])?;
    // A question may have been asked only in the later years of a survey.
    if !layout.table.empty.is_empty() {
        layout = find(&layout.late_columns(pieces.long_head()?.text()?))?;
    }
    layout.table.notes.splice(0..0, known.note);
    pieces.take(layout.data_offset);
    let layout = Arc::new(layout);
    layout.table.open(TextBlocks::new(pieces, Arc::clone(&layout)), Precision::F64, options)
}
