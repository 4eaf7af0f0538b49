//! The formats, which are told apart by content. Each gives its rows as blocks.

mod annotated;
mod archive;
mod array;
mod dense;
mod foreign;
mod hdf5;
mod market;
pub mod npy;
pub mod parquet;
mod plink;
mod safetensors;
mod scipy;
mod slabs;
mod sparse;
mod tenx;
mod xlsx;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

pub use self::sparse::SPARSE_READING_BYTES;
use crate::block::Opened;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;
use crate::origin::{Content, Origin};
use crate::text;

/// Opens a file or a folder, and tells whether it is unpacked as it is read.
pub fn open(origin: &Origin, options: &ReadOptions) -> Step<(Opened, bool)> {
    if let Origin::Folder(path) = origin {
        return Ok((open_folder(path, options)?, false));
    }
    let content = origin.content()?;
    let is_packed = content.is_packed;
    Ok((open_content(content, origin.path(), options)?, is_packed))
}

/// The files that may be read for the input at `path`: itself, those in it, or those that go with it.
pub fn files_of_input(path: &Path) -> Vec<PathBuf> {
    let mut files = vec![path.into()];
    if path.is_dir() && tenx::is_its_folder(path) {
        files.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    } else if path.is_dir() {
        files.extend(parquet::parts_in(path));
    } else if path.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".bed") {
        files.extend(["bim", "fam"].map(|ending| plink::companion(path, ending)));
    }
    files
}

fn open_folder(path: &Path, options: &ReadOptions) -> Step<Opened> {
    refuse_skipping(options)?;
    if tenx::is_its_folder(path) {
        tenx::open(path, options)
    } else if let Some(refusal) = foreign::folder(path) {
        Err(refusal)
    } else {
        guarded(|| parquet::open_folder(path, options))
    }
}

fn open_content(content: Content, path: Option<&Path>, options: &ReadOptions) -> Step<Opened> {
    let file = |content: Content| refuse_skipping(options).and_then(|()| content.into_file());
    let starts = |magic: &[u8]| content.start.starts_with(magic);
    let unmarked = content.start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content.start);
    if starts(b"\x93NUMPY") {
        dense::open(npy::read(file(content)?)?, options)
    } else if starts(b"PK\x03\x04") {
        guarded(|| archive::open(content.into_file()?, options))
    } else if starts(b"PAR1\x15") || starts(b"PAR1PAR1") {
        guarded(|| parquet::open(file(content)?, options))
    } else if starts(hdf5::MAGIC) {
        guarded(|| hdf5::open(file(content)?, options))
    } else if safetensors::is_its_start(&content.start) {
        safetensors::open(file(content)?, options)
    } else if starts(plink::MAGIC) {
        plink::open(file(content)?, path, options)
    } else if market::is_its_start(unmarked) {
        market::open(content.bytes, options)
    } else if let Some(refusal) = foreign::binary_file(&content.start) {
        Err(refusal)
    } else if let Some(refusal) = foreign::text_file(unmarked).filter(|_| options.skip.is_none()) {
        Err(refusal)
    } else {
        text::open(content.bytes, options, text::Known::default())
    }
}

/// Refuses to skip lines in a format that has none, since the user would take them to be left out.
/// The options that only say how a text is spelt cannot change its numbers, and are ignored.
fn refuse_skipping(options: &ReadOptions) -> Step<()> {
    if options.skip.unwrap_or(0) == 0 {
        return Ok(());
    }
    let none = ReadRemedy::Give { option: "skip", value: Some("0".into()), when: String::new() };
    Err(ReadMessage::new("it is no text or workbook, so it has no lines to skip", [none]))
}

/// The one of `names` that is `wanted`. They are those of a file's sheets or arrays, as `kind` says.
fn part_named<'a, T: AsRef<str>>(names: &'a [T], wanted: &str, kind: &str) -> Step<&'a T> {
    let found = names.iter().find(|name| name.as_ref() == wanted);
    found.ok_or_else(|| {
        let text = format!("it has no {kind} {}, but holds {}", quoted(wanted), listed(names));
        ReadMessage::new(text, [ReadRemedy::ChoosePart])
    })
}

/// The same among the layers of a file of single cells. Those hold the same genes at other stages, so
/// the `main` one never stands in for another unasked.
fn layer_named<'a, T: AsRef<str>>(names: &'a [T], wanted: &str, main: &str) -> Step<&'a T> {
    part_named(names, wanted, "matrix").map_err(|fault| {
        let when = "or another of those, if it holds the same kind of values".into();
        let remedy = ReadRemedy::Give { option: "part", value: Some(main.into()), when };
        ReadMessage::new(fault.text, [remedy])
    })
}

/// Of the arrays with these `names`, the one that the `options` name, or else the only one with two dimensions.
fn choose_array<'a>(
    names: &[&'a str],
    mut is_matrix: impl FnMut(&str) -> Step<bool>,
    kind: &str,
    options: &ReadOptions,
) -> Step<&'a str> {
    if names.is_empty() {
        return Err(format!("it holds no {kind}").into());
    } else if let Some(wanted) = &options.part {
        return part_named(names, wanted, kind).copied();
    }
    let mut matrices = Vec::new();
    for &name in names {
        if is_matrix(name)? {
            matrices.push(name);
        }
    }
    let ask = |names: &[&str]| {
        let text = format!("it holds the {kind}s {}", listed(names));
        Err(ReadMessage::new(text, [ReadRemedy::ChoosePart]))
    };
    match (&matrices[..], names) {
        (&[only], _) | (_, &[only]) => Ok(only),
        ([], all) => ask(all),
        (several, _) => ask(several),
    }
}

fn damaged(format: &str, cause: impl std::fmt::Display) -> ReadMessage {
    format!("it is not a whole {format} file ({cause}); copy or save it again").into()
}

/// Other libraries' readers can panic on a damaged file.
fn guarded<T>(read: impl FnOnce() -> Step<T>) -> Step<T> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err("it is damaged; copy or save it again".into()))
}
