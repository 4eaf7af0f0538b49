//! The pass over the rows of a text. Threads read its pieces, and what spans pieces is settled in order.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::body::{Body, Content, Layout};
use super::pieces::{Piece, Pieces};
use crate::error::Step;
use crate::formats::{Block, Blocks};

pub struct Reading {
    pieces: Pieces,
    layout: Layout,
    notes: Vec<String>,
    label: Option<String>,
    /// Cut, but not yet read; `None` before the first cut.
    waiting: Option<Vec<Piece>>,
    ready: VecDeque<Step<Content>>,
    /// The line on which remarks have started, and the fault if data follows.
    remark: Option<(usize, String)>,
    /// The fault if the last row so far is the last of all.
    summary: Option<String>,
    hollow: usize,
}

impl Reading {
    pub fn new(pieces: Pieces, layout: Layout, notes: Vec<String>, label: Option<String>) -> Self {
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
        }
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
    fn label(&self) -> Option<String> {
        self.label.clone()
    }

    fn next(&mut self) -> Step<Option<Block>> {
        if self.ready.is_empty() {
            self.advance()?;
        }
        let Some(Content { block, remark, summary, hollow }) =
            self.ready.pop_front().transpose()?
        else {
            return self.summary.take().map_or(Ok(None), Err);
        };
        if !block.values.is_empty() {
            self.remark.take().map_or(Ok(()), |(_, fault)| Err(fault))?;
            self.summary = summary;
        }
        (self.remark, self.hollow) = (self.remark.take().or(remark), self.hollow + hollow);
        Ok(Some(block))
    }

    fn notes(&self) -> Vec<String> {
        let hollow = (self.hollow > 0)
            .then(|| format!("rows with every cell empty were skipped: {}", self.hollow));
        let footer = self
            .remark
            .as_ref()
            .map(|(line, _)| format!("the text from line {line} on was skipped as a footer"));
        self.notes.iter().cloned().chain(hollow).chain(footer).collect()
    }
}
