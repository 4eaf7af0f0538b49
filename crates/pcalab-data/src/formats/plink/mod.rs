//! PLINK's binary genotypes: a `.bed` file of calls, with its people in `.fam` and its variants in `.bim`.

mod columns;
mod listing;
mod matching;

use std::fs::File;
use std::path::Path;

use pcalab::{Decode, Precision};

use self::columns::Columns;
use self::listing::Listing;
pub use self::listing::companion;
use crate::block::{Numbers, Opened, Slab};
use crate::calls::Calls;
use crate::error::Step;
use crate::matrix::{Matrix, Storage};
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::{Missing, ReadOptions};
use crate::table::{Label, Names};

/// The start of a file that holds one variant after another.
pub const MAGIC: &[u8] = b"\x6c\x1b\x01";
/// The columns of a `.fam` file that name a person.
const ID_FIELDS: usize = 2;

/// Opens the `file` at `path`.
pub fn open(file: File, path: Option<&Path>, options: &ReadOptions) -> Step<Opened> {
    let Some(path) = path else {
        return Err(ReadMessage::new(
            "it is a PLINK .bed file, which needs the .bim and .fam files beside it",
            [ReadRemedy::other("give its path, and not a pipe")],
        ));
    };
    check_options(options)?;
    let people = Listing::beside(path, "fam", options)?.people()?;
    let variants = Listing::beside(path, "bim", options)?;
    let Columns { names, alleles, picks, in_file, notes } =
        match (&options.expected, &options.alleles) {
            (Some(names), Some(alleles)) => matching::matching(&variants, names, alleles)?,
            _ => Columns::of(&variants, options)?,
        };
    drop(variants);
    let calls = Calls::map(&file, (people[0].cells.len(), in_file), picks, alleles)?;
    let shape = calls.shape();
    let matrix = Matrix::new(Storage::Calls(Box::new(calls)), shape);
    let rows = Slab { labels: labels(people.into(), options)?, ..Slab::unlabelled(matrix, None) };
    Ok(Opened {
        columns: Names::Header(names.into()),
        categorical: 0,
        numbers: Numbers::Ready(rows, notes),
    })
}

/// The ids of the `people`, and those of their other columns that the `options` ask for.
fn labels(mut people: Vec<Label>, options: &ReadOptions) -> Step<Vec<Label>> {
    let asked = || options.labels.iter().chain(&options.label);
    let names: Vec<String> = people.iter().map(|label| label.name.clone()).collect();
    let may_be_elsewhere = options.labels_from.is_some() || options.expected.is_some();
    if let Some(unknown) = asked().find(|name| !names.contains(name) && !may_be_elsewhere) {
        let text =
            format!("its .fam file has no column {}, but only {}", quoted(unknown), listed(&names));
        let when = "to take labels from another file".into();
        return Err(ReadMessage::new(
            text,
            [ReadRemedy::Give { option: "labels-from", value: None, when }],
        ));
    }
    let is_asked = |label: &Label| asked().any(|name| *name == label.name);
    people.retain(|label| names[..ID_FIELDS].contains(&label.name) || is_asked(label));
    Ok(people)
}

/// Refuses the options that have no meaning for genotypes.
fn check_options(options: &ReadOptions) -> Step<()> {
    let refusal = if options.transpose {
        "its people are the samples, so it cannot be transposed"
    } else if options.weights.is_some() {
        "it has no column of weights"
    } else if !options.categorical.is_empty() {
        "its variants are counts of alleles, and cannot be categories"
    } else if !options.codes.is_empty() {
        "it has its own code for a missing call, and takes no others"
    } else if matches!(options.missing, Missing::Drop | Missing::Ppca) {
        "a missing call counts as its variant's mean, and takes no other treatment"
    } else if options.precision == Some(Precision::F32) {
        "it is held at two bits a call, and analysed in f64"
    } else {
        return Ok(());
    };
    Err(ReadMessage::new(
        format!("it is a PLINK file: {refusal}"),
        [ReadRemedy::other("leave out that option")],
    ))
}
