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

use pcalab::{Error, Format};
use pcalab_data::{TABLE_FORMATS, Table};

/// What a page calls the data. It gets passed around, and the directories above a file are private.
fn public_name(file: Option<&Path>, table: &Table) -> String {
    let name = file.and_then(Path::file_name).filter(|name| *name != "-");
    name.map_or(table.name.clone(), |name| name.to_string_lossy().into())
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
