//! The pass over the rows of a text. Threads read its pieces, and what spans pieces is settled in order.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::body::{Body, ParsedRows};
use super::layout::Layout;
use super::pieces::{Piece, Pieces};
use crate::block::{Block, Blocks};
use crate::error::Step;
use crate::message::ReadMessage;
use crate::rows::Omitted;
use crate::table::default_name;

/// About how long one thread takes to parse a number of a dozen digits.
const SECONDS_A_CELL: f64 = 3e-8;
/// One thread cuts the text into pieces, and keeps about this many others busy.
const MOST_PARSERS: usize = 4;

pub struct TextBlocks {
    pieces: Pieces,
    layout: Layout,
    /// Cut, but not yet read; `None` before the first cut.
    waiting: Option<Vec<Piece>>,
    ready: VecDeque<Step<ParsedRows>>,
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
    pub fn new(pieces: Pieces, layout: Layout) -> Self {
        Self {
            pieces,
            layout,
            waiting: None,
            ready: VecDeque::new(),
            remark: None,
            summary: None,
            hollow: 0,
            trailing: 0,
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// For a table that is to be transposed, its samples that were left out as empty. They may
    /// `get_results`, under their names in any header. A column with no name there is only a
    /// spacer, and so is one before the first sample of a table with no header.
    pub fn empty_samples(&self, get_results: bool) -> Vec<Omitted> {
        let Layout { names, used, empty, has_header, .. } = &self.layout;
        let mut samples = Vec::new();
        for &position in empty {
            let name = &names[position];
            let is_sample =
                if *has_header { *name != default_name(position) } else { position > used[0] };
            if is_sample {
                let labels = if *has_header { vec![name.clone()] } else { vec![] };
                samples.push(Omitted {
                    place: used.partition_point(|&kept| kept < position),
                    labels: if get_results { Some(labels) } else { None },
                });
            }
        }
        samples
    }

    fn count_hollow(&mut self, block: &Block) {
        let height = block.values.len() / self.layout.used.len();
        let omitted = &block.numbering.omitted;
        let among = omitted.partition_point(|row| row.place < height);
        if height > 0 {
            self.hollow += std::mem::take(&mut self.trailing) + among;
        }
        self.trailing += omitted.len() - among;
    }

    /// Reads the pieces that wait, while the next are cut.
    fn advance(&mut self) -> Step<()> {
        let layout = &self.layout;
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

impl Blocks for TextBlocks {
    fn seconds_a_cell(&self) -> f64 {
        SECONDS_A_CELL / rayon::current_num_threads().min(MOST_PARSERS) as f64
    }

    fn label(&self) -> Option<String> {
        Some(self.layout.names[self.layout.label?].clone())
    }

    fn next(&mut self) -> Step<Option<Block>> {
        if self.ready.is_empty() {
            self.advance()?;
        }
        let Some(ParsedRows { mut block, remark, summary }) = self.ready.pop_front().transpose()?
        else {
            return self.summary.take().map_or(Ok(None), Err);
        };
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
        let mut notes = self.layout.notes.clone();
        if self.hollow > 0 {
            notes.push(format!("rows with every cell empty were skipped: {}", self.hollow).into());
        }
        if let Some((line, _)) = &self.remark {
            notes.push(format!("the text from line {line} on was skipped as a footer").into());
        }
        notes
    }
}
