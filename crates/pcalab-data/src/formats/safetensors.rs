//! safetensors.

use std::fs::File;

use crate::block::Opened;
use crate::error::Step;
use crate::options::ReadOptions;

pub fn is_its_start(_: &[u8]) -> bool {
    false
}

pub fn open(_: File, _: &ReadOptions) -> Step<Opened> {
    Err("its format is not read".into())
}
