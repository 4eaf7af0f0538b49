//! From a description and the file's rows to the table that is analysed.

use pcalab::Precision;

use super::nines::Watched;
use super::roles::Description;
use super::sifting::{Rows, Sifted};
use super::transposed::Turned;
use crate::block::{Blocks, Numbers, Opened};
use crate::error::Step;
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
            let count = self.label_rows.len();
            rows.add_note(
                format!("rows that describe the columns, and are no data: {count}").into(),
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
