//! Comparing the backends on a file, or on a bundled sample.

use std::path::Path;

use pcalab::Backend;
use pcalab_data::{ReadOptions, Result, Sample, Table};
use pcalab_eval::{Compare, Comparison, Progress};

/// Where a table is to come from.
#[derive(Clone, Copy, Debug)]
pub enum FileOrSample<'a> {
    /// A file, or `-` for standard input.
    File(&'a Path),
    /// The bundled sample of this name.
    Sample(&'a str),
}

impl FileOrSample<'_> {
    /// Reads it whole. Missing values are allowed if the options treat them, or if all the `backends`
    /// that are to be compared have their own way with them.
    pub fn read(self, options: &ReadOptions, backends: &[Box<dyn Backend>]) -> Result<Table> {
        let all_take_missing = backends.iter().all(|backend| backend.abilities().missing_values);
        let options = options.clone().keeping_gaps(all_take_missing);
        match self {
            Self::File(path) => Table::read(path, &options),
            Self::Sample(name) => {
                let sample = Sample::by_name(name)?;
                let mut table = sample.read(&options)?;
                let credit = format!("using the bundled sample `{name}`: {}", sample.credit);
                table.notes.insert(0, credit.into());
                Ok(table)
            }
        }
    }
}

/// Times and grades the `backends` on a `table`, with its weights, its categories and its treatment of missing values.
pub fn compare_on_table(
    mut compare: Compare,
    table: &Table,
    backends: Vec<Box<dyn Backend>>,
    observe: &(dyn Fn(Progress) + Sync),
) -> Result<Comparison> {
    compare.pca = table.options_of_fit(compare.pca);
    compare.run(table.samples(), backends, observe).map_err(|error| table.explain(error))
}
