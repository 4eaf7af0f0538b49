//! NumPy's `.npy` format.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use npyz::{DType, Endianness, NpyHeader, Order};
use pcalab::{ElementType, Precision};

use super::array::Array;
use crate::error::Step;
use crate::message::ReadMessage;
use crate::origin::unreadable;

/// Enough for any header, since NumPy itself refuses one of over 10,000 bytes.
pub const HEADER_BYTES: u64 = 1 << 14;

/// The array in an `.npy` file.
pub fn read(mut file: File) -> Step<Array> {
    let mut bytes = Vec::new();
    Read::by_ref(&mut file).take(HEADER_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    let (header, start) =
        header(&bytes).ok_or("its .npy header is damaged; save the array again")?;
    let DType::Plain(kind) = header.dtype() else { return Err(unsupported("a record type")) };
    let size = kind.num_bytes().filter(|_| !kind.uses_pickled_array());
    let size = size.ok_or_else(|| unsupported("Python objects"))?;
    let held = file.metadata().map_err(unreadable)?.len().saturating_sub(start);
    let needed =
        header.shape().iter().try_fold(size as u64, |bytes, &side| bytes.checked_mul(side));
    if needed.is_none_or(|needed| needed > held) {
        return Err(format!(
            "its header promises an array of shape {:?}, but only {held} bytes follow; copy or save it again",
            header.shape()
        ).into());
    }
    let letter = kind.type_char().to_str().chars().next();
    let element = letter.and_then(|letter| ElementType::of_numpy(letter, size));
    Ok(Array {
        file,
        element: element.ok_or_else(|| unsupported(&format!("the type `{kind}`"))),
        size,
        is_swapped: size > 1 && kind.endianness() != Endianness::of_machine(),
        shape: header.shape().iter().map(|&side| side as usize).collect(),
        column_major: header.order() == Order::Fortran,
        start,
    })
}

/// The header at the start of `bytes`, and its length.
pub fn header(bytes: &[u8]) -> Option<(NpyHeader, u64)> {
    // npyz would allocate what a long header claims, and its parser's time doubles with each level of brackets.
    let is_long =
        bytes.get(6).is_some_and(|&version| version > 1) && bytes.get(10..12) != Some(&[0, 0]);
    let end = bytes.iter().position(|&byte| byte == b'}').unwrap_or(bytes.len());
    let brackets = bytes.get(10..end)?.iter().filter(|byte| b"([{".contains(byte)).count();
    if is_long || brackets > 8 {
        return None;
    }
    let mut rest = bytes;
    let header = super::guarded(|| NpyHeader::from_reader(&mut rest).map_err(unreadable)).ok()?;
    Some((header, (bytes.len() - rest.len()) as u64))
}

fn unsupported(what: &str) -> ReadMessage {
    format!("it holds {what}; save a plain array of numbers, as in `x.astype(float)`").into()
}

/// Writes an array in C order, whose entries are the native bytes in `entries`.
pub fn write(
    shape: (usize, usize),
    precision: Precision,
    entries: File,
    out: &mut dyn Write,
) -> io::Result<()> {
    const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x01\x00";
    /// The entries start at a multiple of this.
    const ALIGNMENT: usize = 64;
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    let size = if precision == Precision::F32 { 4 } else { 8 };
    let fields =
        format!("{{'descr': '{order}f{size}', 'fortran_order': False, 'shape': {shape:?}, }}");
    let before = MAGIC_AND_VERSION.len() + size_of::<u16>();
    let width = (before + fields.len() + 1).next_multiple_of(ALIGNMENT) - before - 1;
    let header = format!("{fields:width$}\n");
    out.write_all(MAGIC_AND_VERSION)?;
    out.write_all(&(header.len() as u16).to_le_bytes())?;
    out.write_all(header.as_bytes())?;
    io::copy(&mut BufReader::with_capacity(1 << 20, entries), out).map(drop)
}
