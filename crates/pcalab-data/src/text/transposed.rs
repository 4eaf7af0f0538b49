//! Transposing for a format that has no description. `Description::open` replaces it.

use pcalab::Precision;

use crate::block::{Block, Blocks, Numbers, Opened};
use crate::description::distinct;
use crate::error::Step;
use crate::message::ReadMessage;
use crate::options::ReadOptions;
use crate::rows::{Numbering, Omitted};
use crate::selection::Selection;
use crate::table::{Label, Names};

/// A table that has been read to its end already.
struct OneBlock {
    block: Option<Block>,
    notes: Vec<ReadMessage>,
}

impl Blocks for OneBlock {
    fn next(&mut self) -> Step<Option<Block>> {
        Ok(self.block.take())
    }

    fn notes(&self) -> Vec<ReadMessage> {
        self.notes.clone()
    }
}

/// The header becomes a column of labels, and the first column of labels becomes the header.
/// The `omitted` samples are columns of the file that are not among the `blocks`.
pub fn transpose(
    samples: Names,
    omitted: Vec<Omitted>,
    mut blocks: impl Blocks,
    options: &ReadOptions,
) -> Step<Opened> {
    let rows = samples.len();
    let mut all = Block::default();
    let mut held = 0;
    while let Some(block) = blocks.next()? {
        held += block.bytes();
        all.append(block, rows);
        options.check_room(2 * held, "a table that is to be transposed")?;
    }
    let width = all.values.len() / rows;
    let header = all.labels.first().map(|label| {
        let cells: Vec<&str> = label.cells.iter().map(String::as_str).collect();
        distinct(&cells)
    });
    let Selection { used, categorical, .. } = match &header {
        Some(names) => Selection::of(options, names, true, (0..width).collect())?,
        None => Selection::of_unnamed(options, width)?,
    };

    let mut block = Block { numbering: Numbering { before: 0, omitted }, ..Block::default() };
    block.values.reserve_exact(rows * used.len());
    for row in 0..rows {
        block.values.extend(used.iter().map(|&column| all.values[column * rows + row]));
    }
    if let Some(cells) = samples.header() {
        block.labels.push(Label { name: "sample".into(), cells: cells.into() });
    }
    if used.len() == width {
        block.first_gap = all.first_gap;
    }
    let columns = match header {
        Some(names) => Names::Header(used.iter().map(|&column| names[column].clone()).collect()),
        None => Names::Positions(used),
    };
    let blocks = OneBlock { block: Some(block), notes: blocks.notes() };
    Ok(Opened { columns, categorical, numbers: Numbers::Blocks(Box::new(blocks), Precision::F64) })
}
