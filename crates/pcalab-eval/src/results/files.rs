//! Reading the small text files that describe and record a sweep.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pcalab::text;
use pcalab_data::{Error, Result};
use sha2::{Digest, Sha256};

/// A fault in the content of the file at `path`.
pub fn fault(path: &Path, fault: impl Display) -> Error {
    Error::content(&path.display().to_string(), fault.to_string())
}

/// A file of at most `most` bytes of UTF-8, or of UTF-16 with a byte order mark.
pub fn read_text(path: &Path, most: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
        .map_err(pcalab::Error::io("read", path))?;
    if bytes.len() as u64 > most {
        return Err(fault(
            path,
            format!(
                "it is over the limit of {}; check that it is the right file",
                text::bytes(most)
            ),
        ));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into()),
        _ => Err(fault(path, "it is not UTF-8 text; save it as UTF-8")),
    }
}

/// The keys in the TOML `text` of the file at `path`, but for any `format_version`, which must be `version`.
pub fn versioned_keys(text: &str, path: &Path, version: i64) -> Result<toml::Table> {
    let mut keys: toml::Table =
        text.parse().map_err(|error: toml::de::Error| fault(path, error.to_string().trim_end()))?;
    match keys.remove("format_version") {
        Some(other) if other.as_integer() != Some(version) => Err(fault(
            path,
            format!("format_version is {other}, and this pcalab reads only {version}"),
        )),
        _ => Ok(keys),
    }
}

/// The SHA-256 of a file.
pub fn checksum(path: &Path) -> io::Result<String> {
    checksum_of(File::open(path)?)
}

/// The SHA-256 of some `content`.
pub fn checksum_of(mut content: impl Read) -> io::Result<String> {
    let mut hash = Sha256::new();
    let mut block = vec![0; 1 << 16];
    while let length @ 1.. = content.read(&mut block)? {
        hash.update(&block[..length]);
    }
    Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
