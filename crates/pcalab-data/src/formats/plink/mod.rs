//! PLINK.

use std::fs::File;
use std::path::Path;

use crate::block::Opened;
use crate::error::Step;
use crate::options::ReadOptions;

pub const MAGIC: &[u8] = b"\x6c\x1b\x01";

pub fn open(_: File, _: Option<&Path>, _: &ReadOptions) -> Step<Opened> {
    Err("its format is not read".into())
}
