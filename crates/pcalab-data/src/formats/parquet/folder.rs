//! The files of a folder that holds one table, as Spark, Dask and Hugging Face write it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::Step;
use crate::message::quoted;
use crate::origin::unreadable;

const ENDINGS: [&str; 3] = ["parquet", "parq", "pq"];
/// What Hive calls the folder of the rows that have a null for a key.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// The key and the value of each folder called `key=value` on the way to a part.
pub type Partition = Vec<(String, String)>;

/// What a folder holds, but for hidden files and the writer's own, such as `_SUCCESS`.
#[derive(Default)]
pub struct Listing {
    /// In the order of their rows, and by their paths from the folder.
    pub parts: Vec<(PathBuf, Partition)>,
    /// The files and folders that are no parts.
    pub others: Vec<String>,
}

impl Listing {
    pub fn of(folder: &Path) -> Step<Self> {
        let mut listing = Self::default();
        listing.add(folder, Path::new(""), &Vec::new())?;
        Ok(listing)
    }

    fn add(&mut self, top: &Path, inner: &Path, partition: &Partition) -> Step<()> {
        let entries = top.join(inner).read_dir().map_err(unreadable)?;
        let names: io::Result<Vec<_>> = entries.map(|entry| Ok(entry?.file_name())).collect();
        let mut names = names.map_err(unreadable)?;
        names.sort_by_cached_key(|name| (natural_key(&name.to_string_lossy()), name.clone()));
        for name in names {
            let place = inner.join(&name);
            let path = top.join(&place);
            let name = name.to_string_lossy();
            let pair = name.split_once('=').filter(|_| path.is_dir());
            if name.starts_with('.') || (name.starts_with('_') && pair.is_none()) {
                continue;
            }
            if let Some((key, value)) = pair {
                let key = unescaped(key);
                // This also ends a circle of links.
                if partition.iter().any(|(outer, _)| *outer == key) {
                    return Err(format!("its folders repeat the key {}", quoted(&key)).into());
                }
                let value = if value == NO_VALUE { String::new() } else { unescaped(value) };
                self.add(top, &place, &[&partition[..], &[(key, value)]].concat())?;
            } else if is_part(&path) {
                self.parts.push((place, partition.clone()));
            } else {
                self.others.push(place.display().to_string());
            }
        }
        Ok(())
    }
}

/// A damaged part is known by its name, and one of Hive's, whose names have no ending, by its start.
fn is_part(path: &Path) -> bool {
    let about = path.metadata();
    if about.is_ok_and(|about| !about.is_file() || about.len() == 0) {
        return false;
    }
    let Some(ending) = path.extension() else {
        let mut start = [0; 4];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        return read.is_ok() && start == *b"PAR1";
    };
    ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

/// A key by which `part-10` follows `part-9`.
fn natural_key(name: &str) -> String {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = |run: &[u8]| {
        let text = String::from_utf8_lossy(run);
        if run[0].is_ascii_digit() { format!("{text:0>20}") } else { text.into_owned() }
    };
    runs.map(padded).collect()
}

/// Undoes escapes such as `%2F`.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend("%".bytes().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
