//! NumPy's `.npy` format.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use memmap2::Mmap;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriterBuilder};
use pcalab::Precision;

use crate::block::{Block, Blocks, Numbers, Opened};
use crate::error::Step;
use crate::matrix::{Matrix, Storage};
use crate::message::ReadMessage;
use crate::options::{Missing, ReadOptions, numeric_codes};
use crate::origin::unreadable;
use crate::selection::Selection;
use crate::table::Names;

/// The cells that are read at a time.
const BLOCK_CELLS: usize = 1 << 20;

/// A file, and a header that fits it.
pub struct Array {
    file: File,
    kind: TypeStr,
    size: usize,
    pub shape: Vec<usize>,
    column_major: bool,
    start: u64,
}

impl Array {
    pub fn new(mut file: File) -> Step<Self> {
        // NumPy itself refuses a header over 10,000 bytes.
        let mut bytes = Vec::new();
        Read::by_ref(&mut file).take(1 << 14).read_to_end(&mut bytes).map_err(unreadable)?;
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
        let shape = header.shape().iter().map(|&side| side as usize).collect();
        Ok(Self { file, kind, size, shape, column_major: header.order() == Order::Fortran, start })
    }

    pub fn precision(&self) -> Precision {
        if self.kind.type_char() == TypeChar::Float && self.size <= 4 {
            Precision::F32
        } else {
            Precision::F64
        }
    }

    /// The bytes of `count` entries, from the `first`.
    pub fn bytes(&mut self, first: usize, count: usize) -> Step<Vec<u8>> {
        let mut bytes = vec![0; count * self.size];
        self.file
            .seek(SeekFrom::Start(self.start + (first * self.size) as u64))
            .map_err(unreadable)?;
        self.file.read_exact(&mut bytes).map(|()| bytes).map_err(unreadable)
    }

    /// The same entries as numbers.
    pub fn numbers(&mut self, first: usize, count: usize) -> Step<Vec<f64>> {
        let mut bytes = self.bytes(first, count)?;
        if self.kind.endianness() == Endianness::Big {
            bytes.chunks_exact_mut(self.size.max(1)).for_each(<[u8]>::reverse);
        }
        macro_rules! each {
            ($type:ty) => {
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&entry| <$type>::from_le_bytes(entry) as f64)
                    .collect()
            };
        }
        Ok(match (self.kind.type_char(), self.size) {
            (TypeChar::Float, 2) => bytes
                .as_chunks()
                .0
                .iter()
                .map(|&entry| half::f16::from_le_bytes(entry).into())
                .collect(),
            (TypeChar::Float, 4) => each!(f32),
            (TypeChar::Float, 8) => {
                bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect()
            }
            (TypeChar::Int, 1) => each!(i8),
            (TypeChar::Int, 2) => each!(i16),
            (TypeChar::Int, 4) => each!(i32),
            (TypeChar::Int, 8) => each!(i64),
            (TypeChar::Uint | TypeChar::Bool, 1) => each!(u8),
            (TypeChar::Uint, 2) => each!(u16),
            (TypeChar::Uint, 4) => each!(u32),
            (TypeChar::Uint, 8) => each!(u64),
            _ => return Err(unsupported(&format!("the type `{}`", self.kind))),
        })
    }

    fn is_native_float(&self) -> bool {
        self.kind.type_char() == TypeChar::Float
            && self.kind.endianness() == Endianness::of_machine()
            && self.size == self.precision().bytes()
            && self.start.is_multiple_of(self.size as u64)
    }
}

/// The header at the start of `bytes`, and its length.
pub fn header(bytes: &[u8]) -> Option<(NpyHeader, u64)> {
    // npyz would allocate what a long header claims, and its parser's time doubles with each level of brackets.
    let is_long =
        bytes.get(6).is_some_and(|&version| version > 1) && bytes.get(10..12) != Some(&[0, 0]);
    let end = bytes.iter().position(|&byte| byte == b'}').unwrap_or(bytes.len());
    let brackets = bytes.get(10..end)?.iter().filter(|byte| b"([{".contains(byte)).count();
    let mut rest = Some(bytes).filter(|_| !is_long && brackets <= 8)?;
    let header = super::guarded(|| NpyHeader::from_reader(&mut rest).map_err(unreadable)).ok()?;
    Some((header, (bytes.len() - rest.len()) as u64))
}

fn unsupported(what: &str) -> ReadMessage {
    format!("it holds {what}; save a plain array of numbers, as in `x.astype(float)`").into()
}

/// Uses the file in place if it holds this machine's floats, fits in memory and is wanted as it is.
pub fn open(file: File, options: &ReadOptions) -> Step<Opened> {
    let mut array = Array::new(file)?;
    let &[mut rows, mut columns] = &array.shape[..] else {
        return Err(format!(
            "its shape is {:?}, but PCA needs two dimensions; reshape it to one sample a row",
            array.shape
        )
        .into());
    };
    if rows == 0 || columns == 0 {
        return Err(format!("its shape is {rows} × {columns}, so it holds no data").into());
    }
    array.numbers(0, 1)?;
    if options.transpose {
        (rows, columns, array.column_major) = (columns, rows, !array.column_major);
    }
    options.check_room(columns.saturating_mul(16), "a single row")?;
    let Selection { used, categorical, .. } = Selection::of_unnamed(options, columns)?;
    let precision = array.precision();
    let bytes = rows * columns * array.size;
    let is_untouched = used.iter().copied().eq(0..columns)
        && options.precision.is_none_or(|wanted| wanted == precision)
        && options.codes.is_empty()
        && options.weights.is_none()
        && categorical == 0
        && !matches!(options.missing, Missing::Drop | Missing::Mean);
    let fits = options.memory.is_none_or(|memory| bytes as u64 <= memory);
    if is_untouched && array.is_native_float() && fits {
        // SAFETY: the map is only read, and every bit pattern is a valid float. As with any mapped
        // file, another program must not shorten it meanwhile.
        let map = unsafe { Mmap::map(&array.file) }.map_err(unreadable)?;
        let storage =
            Storage::Mapped(map, array.start as usize..array.start as usize + bytes, precision);
        let matrix = Matrix { storage, shape: (rows, columns), column_major: array.column_major };
        // Gaps that are allowed must be counted, and empty rows set aside, as in any other file.
        if options.missing == Missing::Refuse || !matrix.source().has_gaps() {
            let columns = Names::Positions(used);
            return Ok(Opened { columns, categorical, numbers: Numbers::Ready(matrix, None) });
        }
    }
    let codes =
        numeric_codes(&options.codes).into_iter().map(|code| precision.round(code)).collect();
    let reading = Reading { array, shape: (rows, columns), used: used.clone(), codes, done: 0 };
    let numbers = Numbers::Blocks(Box::new(reading), precision);
    Ok(Opened { columns: Names::Positions(used), categorical, numbers })
}

struct Reading {
    array: Array,
    shape: (usize, usize),
    used: Vec<usize>,
    codes: Vec<f64>,
    done: usize,
}

impl Blocks for Reading {
    fn next(&mut self) -> Step<Option<Block>> {
        let ((rows, columns), first, width) = (self.shape, self.done, self.used.len());
        let count = BLOCK_CELLS.div_ceil(columns).min(rows - first);
        self.done += count;
        let values = if count == 0 {
            return Ok(None);
        } else if self.array.column_major {
            let mut values = vec![0.0; count * width];
            for (place, &j) in self.used.iter().enumerate() {
                let column = self.array.numbers(j * rows + first, count)?;
                values[place..]
                    .iter_mut()
                    .step_by(width)
                    .zip(column)
                    .for_each(|(cell, value)| *cell = value);
            }
            values
        } else {
            let all = self.array.numbers(first * columns, count * columns)?;
            match self.used.iter().copied().eq(0..columns) {
                true => all,
                false => {
                    all.chunks(columns).flat_map(|row| self.used.iter().map(|&j| row[j])).collect()
                }
            }
        };
        let mut block = Block { values, ..Block::default() };
        block.mark_gaps(&self.codes);
        Ok(Some(block))
    }
}

/// Writes an array in C order, whose entries are the native bytes in `entries`.
pub fn write(
    shape: (usize, usize),
    precision: Precision,
    entries: File,
    out: &mut dyn Write,
) -> io::Result<()> {
    fn write_as<T: npyz::AutoSerialize + bytemuck::Pod>(
        shape: (usize, usize),
        entries: File,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let options =
            npyz::WriteOptions::<T>::new().default_dtype().shape(&[shape.0 as u64, shape.1 as u64]);
        let (mut writer, mut entries, mut row) =
            (options.writer(out).begin_nd()?, BufReader::new(entries), vec![T::zeroed(); shape.1]);
        for _ in 0..shape.0 {
            entries.read_exact(bytemuck::cast_slice_mut(&mut row))?;
            row.iter().try_for_each(|entry| writer.push(entry))?;
        }
        writer.finish()
    }
    match precision {
        Precision::F32 => write_as::<f32>(shape, entries, out),
        Precision::F64 => write_as::<f64>(shape, entries, out),
    }
}
