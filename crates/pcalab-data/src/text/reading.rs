//! The pass over the rows of a text. Threads read its pieces, and what spans pieces is settled in order.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::body::{Body, Content, Layout};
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

pub struct Reading {
    pieces: Pieces,
    layout: Layout,
    notes: Vec<ReadMessage>,
    label: Option<String>,
    /// Cut, but not yet read; `None` before the first cut.
    waiting: Option<Vec<Piece>>,
    ready: VecDeque<Step<Content>>,
    /// The line on which remarks have started, and the fault if data follows.
    remark: Option<(usize, ReadMessage)>,
    /// The fault if the last row so far is the last of all.
    summary: Option<ReadMessage>,
    /// The rows of empty cells that were skipped among the data.
    hollow: usize,
    /// Those since its last row so far, which need no note if it ends there.
    trailing: usize,
}

impl Reading {
    pub fn new(
        pieces: Pieces,
        layout: Layout,
        notes: Vec<ReadMessage>,
        label: Option<String>,
    ) -> Self {
        Self {
            pieces,
            layout,
            notes,
            label,
            waiting: None,
            ready: VecDeque::new(),
            remark: None,
            summary: None,
            hollow: 0,
            trailing: 0,
        }
    }

    /// For a table that is to be transposed, its samples that were left out as empty. They may
    /// `get_results`, under their names in any `header`. A column with no name there is only a
    /// spacer, and so is one before the first sample of a table with no header.
    pub fn empty_samples(&self, header: bool, get_results: bool) -> Vec<Omitted> {
        let Layout { names, used, empty, .. } = &self.layout;
        let is_sample =
            |&&j: &&usize| if header { names[j] != default_name(j) } else { j > used[0] };
        let omitted = |&j: &usize| Omitted {
            place: used.partition_point(|&kept| kept < j),
            labels: get_results.then(|| Vec::from_iter(header.then(|| names[j].clone()))),
        };
        empty.iter().filter(is_sample).map(omitted).collect()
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
        let (layout, pieces) = (&self.layout, &mut self.pieces);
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
        (self.waiting, self.ready) = (Some(next?), ready);
        Ok(())
    }
}

impl Blocks for Reading {
    fn seconds_a_cell(&self) -> f64 {
        SECONDS_A_CELL / rayon::current_num_threads().min(MOST_PARSERS) as f64
    }

    fn label(&self) -> Option<String> {
        self.label.clone()
    }

    fn next(&mut self) -> Step<Option<Block>> {
        if self.ready.is_empty() {
            self.advance()?;
        }
        let Some(Content { mut block, remark, summary }) = self.ready.pop_front().transpose()?
        else {
            return self.summary.take().map_or(Ok(None), Err);
        };
        if !block.values.is_empty() {
            self.remark.take().map_or(Ok(()), |(_, fault)| Err(fault))?;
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
        let mut notes = self.notes.clone();
        if self.hollow > 0 {
            notes.push(format!("rows with every cell empty were skipped: {}", self.hollow).into());
        }
        if let Some((line, _)) = &self.remark {
            notes.push(format!("the text from line {line} on was skipped as a footer").into());
        }
        notes
    }
}
