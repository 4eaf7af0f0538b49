//! A table that has one sample a column.

use pcalab::Precision;

use super::columns::distinct;
use crate::error::Step;
use crate::formats::{Block, Blocks, Opened, Rows};
use crate::options::Choice;
use crate::rows::{Numbering, Omitted};
use crate::table::Names;
use crate::{Label, ReadOptions};

struct Once(Option<Block>, Vec<String>);

impl Blocks for Once {
    fn next(&mut self) -> Step<Option<Block>> {
        Ok(self.0.take())
    }

    fn notes(&self) -> Vec<String> {
        self.1.clone()
    }
}

/// The header becomes a column of labels, and the first column of labels becomes the header.
/// The `omitted` samples are columns of the file that are not among the `blocks`.
pub fn turn(
    samples: Names,
    omitted: Vec<Omitted>,
    mut blocks: impl Blocks,
    options: &ReadOptions,
) -> Step<Opened> {
    let (mut all, mut held) = (Block::default(), 0);
    while let Some(block) = blocks.next()? {
        held += block.bytes();
        all.append(block, samples.len());
        options.check_room(2 * held, "a table that is to be transposed")?;
    }
    let (rows, columns) = (samples.len(), all.values.len() / samples.len());
    let names = all
        .labels
        .first()
        .map(|label| distinct(&label.cells.iter().map(String::as_str).collect::<Vec<_>>()));
    let Choice { used, categorical, .. } = match &names {
        Some(names) => options.choose(names, true, (0..columns).collect())?,
        None => options.choose_unnamed(columns)?,
    };
    let block = Block {
        values: (0..rows)
            .flat_map(|i| used.iter().map(move |&j| (i, j)))
            .map(|(i, j)| all.values[j * rows + i])
            .collect(),
        labels: samples
            .header()
            .map(|cells| Label { name: "sample".into(), cells: cells.into() })
            .into_iter()
            .collect(),
        first_gap: all.first_gap.filter(|_| used.len() == columns),
        numbering: Numbering { before: 0, omitted },
    };
    let columns = names.map_or(Names::Positions(used.clone()), |names| {
        Names::Header(used.iter().map(|&j| names[j].clone()).collect())
    });
    Ok(Opened {
        columns,
        categorical,
        rows: Rows::Blocks(Box::new(Once(Some(block), blocks.notes())), Precision::F64),
    })
}
