//! The formats that are zip files: NumPy's `.npz`, dense or sparse, and the way in to Excel's `.xlsx`.

use std::fs::File;
use std::io::Read;

use pcalab::Precision;
use zip::ZipArchive;

use super::npy::{self, Array};
use super::{SPARSE_READING_BYTES, damaged, part_named, sparse, xlsx};
use crate::block::Opened;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed};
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
        xlsx::open(archive.into_inner(), options)
    } else if has("format.npy") && has("shape.npy") && has("data.npy") {
        scipy(&mut archive, options)
    } else {
        let arrays: Vec<&str> = names.iter().filter_map(|name| name.strip_suffix(".npy")).collect();
        let name = choose_array(&mut archive, &arrays, options)?;
        npy::open(unpack(&mut archive, name)?, options)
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

/// The array that was named, or else the only one with two dimensions.
fn choose_array<'a>(
    archive: &mut Archive,
    arrays: &[&'a str],
    options: &ReadOptions,
) -> Step<&'a str> {
    if arrays.is_empty() {
        return Err(
            "it is a zip file, but neither .npz nor .xlsx; unpack it, or save it as one of those"
                .into(),
        );
    } else if let Some(wanted) = &options.part {
        return part_named(arrays, wanted, "array").copied();
    }
    let mut tables = Vec::new();
    for &name in arrays {
        let mut start = Vec::new();
        part(archive, name)?.take(npy::HEADER_BYTES).read_to_end(&mut start).map_err(unreadable)?;
        if npy::header(&start).is_some_and(|(header, _)| header.shape().len() == 2) {
            tables.push(name);
        }
    }
    match (&tables[..], arrays) {
        (&[only], _) | (_, &[only]) => Ok(only),
        _ => Err(ReadMessage::new(
            format!("it holds the arrays {}", listed(arrays)),
            [ReadRemedy::ChoosePart],
        )),
    }
}

/// All the numbers in the array of this `name`, and their precision.
fn numbers(
    archive: &mut Archive,
    name: &str,
    options: &ReadOptions,
) -> Step<(Vec<f64>, Precision)> {
    let mut array = Array::new(unpack(archive, name)?)?;
    let count = array.shape.iter().fold(1usize, |count, &side| count.saturating_mul(side));
    let bytes = count.saturating_mul(SPARSE_READING_BYTES as usize);
    options.check_room(bytes, &format!("its {count} entries"))?;
    Ok((array.numbers(0, count)?, array.precision()))
}

/// The array of this `name`, as indices. One that is negative becomes too large for any matrix.
fn indices(archive: &mut Archive, name: &str, options: &ReadOptions) -> Step<Vec<usize>> {
    let (numbers, _) = numbers(archive, name, options)?;
    Ok(numbers
        .iter()
        .map(|&index| if index >= 0.0 { index as usize } else { usize::MAX })
        .collect())
}

/// The row of each of `count` entries of a CSR matrix, or the column of each of a CSC one.
fn major_indices(archive: &mut Archive, count: usize, options: &ReadOptions) -> Step<Vec<usize>> {
    let pointers = indices(archive, "indptr", options)?;
    if !pointers.is_sorted() || pointers.first() != Some(&0) || pointers.last() != Some(&count) {
        return Err(damaged(".npz", "its indptr does not fit its data"));
    }
    let mut major = Vec::with_capacity(count);
    for (index, &end) in pointers[1..].iter().enumerate() {
        major.resize(end, index);
    }
    Ok(major)
}

/// What `scipy.sparse.save_npz` writes.
fn scipy(archive: &mut Archive, options: &ReadOptions) -> Step<Opened> {
    let mut format = Array::new(unpack(archive, "format")?)?.bytes(0, 1)?;
    format.retain(|&byte| byte != 0);
    let [rows, columns] = indices(archive, "shape", options)?[..] else {
        return Err("its sparse array does not have two dimensions".into());
    };
    let (values, precision) = numbers(archive, "data", options)?;
    let count = values.len();
    sparse::check_room((rows, columns), count, options)?;
    let (row_indices, column_indices) = match &format[..] {
        b"coo" => (indices(archive, "row", options)?, indices(archive, "col", options)?),
        b"csr" => (major_indices(archive, count, options)?, indices(archive, "indices", options)?),
        b"csc" => (indices(archive, "indices", options)?, major_indices(archive, count, options)?),
        _ => return Err("its sparse format is not CSR, CSC or COO; save `x.tocsr()`".into()),
    };
    if row_indices.len() != count || column_indices.len() != count {
        return Err(damaged(".npz", "its indices do not fit its data"));
    }
    let places = row_indices.into_iter().zip(column_indices);
    let entries: Vec<sparse::Entry> =
        places.zip(values).map(|((row, column), value)| (row, column, value)).collect();
    sparse::open((rows, columns), &entries, precision, options)
}
