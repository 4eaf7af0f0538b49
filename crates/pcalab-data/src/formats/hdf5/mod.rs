//! HDF5.

use std::fs::File;

use crate::block::Opened;
use crate::error::Step;
use crate::options::ReadOptions;

pub const MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";

pub fn open(_: File, _: &ReadOptions) -> Step<Opened> {
    Err("its format is not read".into())
}
