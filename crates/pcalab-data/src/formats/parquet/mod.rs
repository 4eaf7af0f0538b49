//! Parquet: a file or a folder of parts, with single numbers in its columns or vectors in its lists.

mod blocks;
mod described;
mod flat;
mod folder;
mod halves;
mod leaf;
mod lists;
mod meaning;
mod pages;
mod parts;
mod plan;
mod rows;
mod schema;
mod vectors;
mod words;
mod write;

use std::fs::File;
use std::path::{Path, PathBuf};

use self::flat::Flat;
use self::folder::Listing;
use self::parts::Parts;
pub use self::write::Writer;
use crate::block::Opened;
use crate::error::Step;
use crate::options::ReadOptions;

pub fn open(file: File, options: &ReadOptions) -> Step<Opened> {
    open_parts(Parts::of_file(file)?, options)
}

pub fn open_folder(folder: &Path, options: &ReadOptions) -> Step<Opened> {
    open_parts(Parts::of_folder(folder)?, options)
}

fn open_parts(parts: Parts, options: &ReadOptions) -> Step<Opened> {
    let table = Flat::of(&parts, options)?;
    match vectors::select(&table, options)? {
        None => described::open(parts, &table, &[], options),
        Some(vectors) if options.transpose => {
            described::open(parts, &table, &vectors.used, options)
        }
        Some(vectors) => vectors::open(parts, &table, &vectors, options),
    }
}

/// The paths of the parts in a `folder`, if it can be listed.
pub fn parts_in(folder: &Path) -> Vec<PathBuf> {
    let parts = Listing::of(folder).unwrap_or_default().parts;
    parts.into_iter().map(|(inner, _)| folder.join(inner)).collect()
}
