//! The formats that are zip files: NumPy's `.npz`, dense or sparse, and the way in to Excel's `.xlsx`.

use std::fs::File;
use std::io::Read;

use zip::ZipArchive;

use super::{choose_array, damaged, dense, foreign, npy, refuse_skipping, scipy, xlsx};
use crate::block::Opened;
use crate::error::Step;
use crate::options::ReadOptions;
use crate::origin::{check_expansion, spool, unreadable};

type Archive = ZipArchive<File>;

pub fn open(file: File, options: &ReadOptions) -> Step<Opened> {
    let length = file.metadata().map_err(unreadable)?.len();
    let mut archive = ZipArchive::new(file).map_err(|error| damaged(".npz or .xlsx", error))?;
    let mut names = Vec::new();
    let mut unpacked = 0u64;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(|error| damaged(".npz or .xlsx", error))?;
        unpacked = unpacked.saturating_add(part.size());
        names.push(String::from_utf8_lossy(part.name_raw()).into_owned());
    }
    check_expansion(length, unpacked).map_err(unreadable)?;
    let has = |name: &str| names.iter().any(|other| other == name);
    if has("xl/workbook.xml") {
        return xlsx::open(archive.into_inner(), options);
    }
    refuse_skipping(options)?;
    if has("format.npy") && has("shape.npy") && has("data.npy") {
        scipy::open(&mut |name| npy::read(unpack(&mut archive, name)?), options)
    } else {
        let arrays: Vec<&str> = names.iter().filter_map(|name| name.strip_suffix(".npy")).collect();
        if arrays.is_empty() {
            return Err(foreign::zip_file(&names));
        }
        let is_matrix = |name: &str| is_matrix(&mut archive, name);
        let name = choose_array(&arrays, is_matrix, "array", options)?;
        dense::open(npy::read(unpack(&mut archive, name)?)?, options)
    }
}

fn part<'a>(archive: &'a mut Archive, name: &str) -> Step<impl Read + use<'a>> {
    let part = archive
        .by_name(&format!("{name}.npy"))
        .map_err(|error| damaged(".npz", format!("{name}: {error}")))?;
    let size = part.size();
    Ok(part.take(size.saturating_add(1)))
}

fn unpack(archive: &mut Archive, name: &str) -> Step<File> {
    spool(part(archive, name)?).map_err(unreadable)
}

fn is_matrix(archive: &mut Archive, name: &str) -> Step<bool> {
    let mut start = Vec::new();
    part(archive, name)?.take(npy::HEADER_BYTES).read_to_end(&mut start).map_err(unreadable)?;
    Ok(npy::header(&start).is_some_and(|(header, _)| header.shape().len() == 2))
}
