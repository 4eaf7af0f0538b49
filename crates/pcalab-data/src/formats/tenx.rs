//! 10x's folder.

use std::path::Path;

use crate::block::Opened;
use crate::error::Step;
use crate::options::ReadOptions;

pub fn is_its_folder(_: &Path) -> bool {
    false
}

pub fn open(_: &Path, _: &ReadOptions) -> Step<Opened> {
    Err("its format is not read".into())
}
