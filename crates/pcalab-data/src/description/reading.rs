//! From a description and the file's rows to the table that is analysed.

use pcalab::Precision;

use super::nines::Watched;
use super::roles::Description;
use super::sifting::{Rows, Sifted};
use super::transposed::Turned;
use crate::block::{Blocks, Numbers, Opened};
use crate::error::Step;
use crate::message::listed;
use crate::options::ReadOptions;
use crate::table::Names;

impl Description {
    /// The table of a file whose `rows` hold numbers of this `precision`.
    pub fn open(
        &self,
        rows: impl Rows,
        precision: Precision,
        options: &ReadOptions,
    ) -> Step<Opened> {
        let mut rows = Sifted::new(rows, self, options);
        if options.transpose {
            let (turned, columns, categorical) = Turned::read(rows, self, options)?;
            return Ok(opened(turned, columns, categorical, Precision::F64, options));
        }
        for row in &self.label_rows {
            rows.meet(row.get(0));
        }
        if !self.label_rows.is_empty() {
            let starts = self.label_rows.iter().map(|row| row.cells().find(|it| !it.is_empty()));
            let starts = listed(&Vec::from_iter(starts.flatten()));
            rows.add_note(
                format!("left out as part of the header: the rows that start {starts}").into(),
            );
        }
        let columns = if self.has_header {
            Names::Header(self.used.iter().map(|&position| self.names[position].clone()).collect())
        } else {
            Names::Positions(self.used.clone())
        };
        Ok(opened(rows, columns, self.worded.len(), precision, options))
    }
}

fn opened(
    blocks: impl Blocks + 'static,
    columns: Names,
    categorical: usize,
    precision: Precision,
    options: &ReadOptions,
) -> Opened {
    let measured = usize::from(options.weights.is_some())..columns.len() - categorical;
    let blocks: Box<dyn Blocks> = if options.only_given_codes {
        Box::new(blocks)
    } else {
        Box::new(Watched::new(blocks, columns.clone(), measured))
    };
    Opened { columns, categorical, numbers: Numbers::Blocks(blocks, precision) }
}
