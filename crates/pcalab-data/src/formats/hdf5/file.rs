//! An HDF5 file, as groups and arrays that are found by their paths.
//!
//! The library is given the file's bytes and no path, so no link or storage can lead it out of the file.

use std::collections::HashMap;

use hdf5_pure::{
    AttrValue, ChunkCacheConfig, Dataset, FileAccessProperties, FormatError, Group, Source,
};

use crate::error::Step;
use crate::formats::{damaged, guarded};
use crate::message::{ReadMessage, quoted};
use crate::origin::{read_at, unreadable};

pub type Attributes = HashMap<String, AttrValue>;

pub enum Object {
    Group(Group),
    Dataset(Box<Dataset>),
}

pub struct File {
    file: hdf5_pure::File,
    pub length: u64,
}

struct FileBytes {
    file: std::fs::File,
    length: u64,
}

impl Source for FileBytes {
    fn len(&self) -> u64 {
        self.length
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<(), FormatError> {
        read_at(&self.file, bytes, offset).map_err(|error| FormatError::Source(error.to_string()))
    }
}

/// What one `call` to the library gives.
pub fn asked<T>(call: impl FnOnce() -> Result<T, hdf5_pure::Error>) -> Step<T> {
    guarded(|| call().map_err(|error| damaged("HDF5", error)))
}

/// A `fault` of the object at this `path`.
pub fn at(path: &str, fault: impl Into<ReadMessage>) -> ReadMessage {
    let ReadMessage { text, remedies } = fault.into();
    ReadMessage::new(format!("{}: {text}", quoted(path)), remedies)
}

impl File {
    pub fn new(file: std::fs::File) -> Step<Self> {
        let length = file.metadata().map_err(unreadable)?.len();
        // Each chunk is read once, so only the index of the chunks is worth keeping.
        let cache = ChunkCacheConfig::disabled().with_index_cache(true);
        let access = FileAccessProperties::new().with_chunk_cache(cache);
        let bytes = FileBytes { file, length };
        Ok(Self {
            file: asked(|| hdf5_pure::File::from_source_with_options(bytes, access))?,
            length,
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.object(path).is_ok()
    }

    pub fn object(&self, path: &str) -> Step<Object> {
        if path.is_empty() {
            return Ok(Object::Group(self.file.root()));
        }
        let dataset = || self.file.dataset(path).map(Box::new).map(Object::Dataset);
        asked(|| self.file.group(path).map(Object::Group).or_else(|_| dataset()))
            .map_err(|fault| at(path, fault))
    }

    /// The names in the group at `path`, sorted. There are none if it is no group.
    pub fn members(&self, path: &str) -> Step<Vec<String>> {
        let Ok(Object::Group(group)) = self.object(path) else { return Ok(Vec::new()) };
        let mut names = asked(|| Ok([group.datasets()?, group.groups()?].concat()))?;
        names.sort();
        Ok(names)
    }

    pub fn attributes(&self, path: &str) -> Step<Attributes> {
        match self.object(path)? {
            Object::Group(group) => asked(|| group.attrs()),
            Object::Dataset(dataset) => asked(|| dataset.attrs()),
        }
    }
}
