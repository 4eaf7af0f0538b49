//! One module for each kind of command.

pub mod advise;
pub mod apply;
pub mod backends;
pub mod calibrate;
pub mod choose;
pub mod compare;
pub mod evaluate;
mod extras;
pub mod fit;
mod fitting;
pub mod gate;
mod remedy;
mod summary;
pub mod sweep;

use std::path::Path;

use pcalab::{Error, Format, Impute, Pca, Stored};
use pcalab_data::{TABLE_FORMATS, Table};

/// What a page calls the data. It gets passed around, and the directories above a file are private.
fn public_name(file: Option<&Path>, table: &Table) -> String {
    let name = file.and_then(Path::file_name).filter(|name| *name != "-");
    name.map_or(table.name.clone(), |name| name.to_string_lossy().into())
}

/// For a study of the backends alone: the table's numbers with any gaps filled and any categories
/// weighted, if either is called for. Weighted numbers need no more standardising, so `pca` is told.
fn prepared(
    table: &Table,
    pca: &mut Pca,
    impute: Option<Impute>,
) -> Result<Option<Stored>, String> {
    if impute.is_none() && table.categories.is_empty() {
        return Ok(None);
    }
    let mut options = pca.mixed(table.indicators());
    options.impute = impute;
    let model =
        options.fit_source(&pcalab::backends::Auto, table.source()).map_err(in_table(table))?;
    let whole = model.impute_source(table.source()).map_err(in_table(table))?;
    if table.categories.is_empty() {
        return Ok(Some(whole));
    }
    let (rows, scale) = (whole.source(), model.deviations());
    *pca = pca.standardize(false);
    Ok(Some(Stored::from_fn(rows.precision(), rows.shape(), |i, j| {
        if scale[j] > 0.0 { rows.get(i, j) / scale[j] } else { 0.0 }
    })))
}

/// Puts an error about a table's numbers in the terms of its file.
fn in_table(table: &Table) -> impl Fn(Error) -> String {
    |error| table.explain(error)
}

/// `memory`, or less if the system's limits leave less now that a file has been read. Even a mapped
/// file counts against a limit on the address space.
fn still_allowed(memory: Option<u64>) -> Option<u64> {
    memory.into_iter().chain(pcalab_eval::allowed_memory()).min()
}

/// Refuses the name of a table of numbers, if it promises a format that cannot be written.
fn check_table_name(path: &Path) -> pcalab::Result<()> {
    Format::promised_by(path, &TABLE_FORMATS).map(drop)
}
