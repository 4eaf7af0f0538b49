//! The pass over the rows of a text. Threads read its pieces, and what spans pieces is settled in order.

use std::collections::VecDeque;
use std::sync::Arc;

use rayon::prelude::*;

use super::body::ParsedRows;
use super::faults::Body;
use super::layout::Layout;
use super::pieces::{Piece, Pieces};
use crate::block::{Block, Blocks};
use crate::description::{Rows, WordRow};
use crate::error::Step;
use crate::message::ReadMessage;

/// About how long one thread takes to parse a number of a dozen digits.
const SECONDS_A_CELL: f64 = 3e-8;
/// One thread cuts the text into pieces, and keeps about this many others busy.
const MOST_PARSERS: usize = 4;

pub struct TextBlocks {
    pieces: Pieces,
    layout: Arc<Layout>,
    /// Cut, but not yet read; `None` before the first cut.
    waiting: Option<Vec<Piece>>,
    ready: VecDeque<Step<ParsedRows>>,
    /// Those of the latest block.
    word_rows: Vec<WordRow>,
    /// The line on which remarks have started, and the fault if data follows.
    remark: Option<(usize, ReadMessage)>,
    /// The fault if the last row so far is the last of all.
    summary: Option<ReadMessage>,
    /// The rows of empty cells that were skipped among the data.
    hollow: usize,
    /// Those since its last row so far, which need no note if it ends there.
    trailing: usize,
}

impl TextBlocks {
    pub fn new(pieces: Pieces, layout: Arc<Layout>) -> Self {
        Self {
            pieces,
            layout,
            waiting: None,
            ready: VecDeque::new(),
            word_rows: Vec::new(),
            remark: None,
            summary: None,
            hollow: 0,
            trailing: 0,
        }
    }

    fn count_hollow(&mut self, block: &Block) {
        let height = block.values.len() / self.layout.table.used.len();
        let omitted = &block.numbering.omitted;
        let among = omitted.partition_point(|row| row.place < height);
        if height > 0 {
            self.hollow += std::mem::take(&mut self.trailing) + among;
        }
        self.trailing += omitted.len() - among;
    }

    /// Reads the pieces that wait, while the next are cut.
    fn advance(&mut self) -> Step<()> {
        let layout = &*self.layout;
        let pieces = &mut self.pieces;
        let mut cut = || {
            let count = (4 * rayon::current_num_threads()).min(16);
            std::iter::from_fn(|| pieces.next(layout.dialect).transpose())
                .take(count)
                .collect::<Step<Vec<_>>>()
        };
        let waiting = self.waiting.take().map_or_else(&mut cut, Ok)?;
        let read = |piece: &Piece| {
            Body { text: piece.text()?, lines_before: piece.lines_before, layout }.read()
        };
        let (next, ready) = rayon::join(cut, || waiting.par_iter().map(read).collect());
        self.waiting = Some(next?);
        self.ready = ready;
        Ok(())
    }
}

impl Rows for TextBlocks {
    fn take_word_rows(&mut self) -> Vec<WordRow> {
        std::mem::take(&mut self.word_rows)
    }
}

impl Blocks for TextBlocks {
    fn seconds_a_cell(&self) -> f64 {
        SECONDS_A_CELL / rayon::current_num_threads().min(MOST_PARSERS) as f64
    }

    fn next(&mut self) -> Step<Option<Block>> {
        if self.ready.is_empty() {
            self.advance()?;
        }
        let Some(ParsedRows { mut block, word_rows, remark, summary }) =
            self.ready.pop_front().transpose()?
        else {
            return self.summary.take().map_or(Ok(None), Err);
        };
        self.word_rows = word_rows;
        if !block.values.is_empty() {
            if let Some((_, fault)) = self.remark.take() {
                return Err(fault);
            }
            self.summary = summary;
        }
        if self.remark.is_some() {
            block.numbering.omitted.clear();
        } else {
            self.remark = remark;
        }
        if !self.layout.hollow_is_sample {
            self.count_hollow(&block);
        }
        Ok(Some(block))
    }

    fn notes(&self) -> Vec<ReadMessage> {
        let mut notes = Vec::new();
        if self.hollow > 0 {
            notes.push(format!("rows with every cell empty were skipped: {}", self.hollow).into());
        }
        if let Some((line, _)) = &self.remark {
            notes.push(format!("the text from line {line} on was skipped as a footer").into());
        }
        notes
    }
}
