//! NumPy's `.npy` format.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use memmap2::Mmap;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriterBuilder};
use pcalab::Precision;

use crate::block::{Block, Blocks, Numbers, Opened};
use crate::error::Step;
use crate::matrix::{Matrix, Storage};
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::{Missing, ReadOptions, numeric_codes};
use crate::origin::unreadable;
use crate::rows::RowName;
use crate::selection::Selection;
use crate::table::{Names, default_name};
use crate::weights;

/// Enough for any header, since NumPy itself refuses one of over 10,000 bytes.
pub const HEADER_BYTES: u64 = 1 << 14;
/// The cells that are read at a time.
const BLOCK_CELLS: usize = 1 << 20;
/// The memory that each column takes however few rows are read: its position, and one number.
const BYTES_A_COLUMN: usize = size_of::<usize>() + size_of::<f64>();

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

    /// The numbers in `count` entries, from the `first`.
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

/// Uses the file in place if it can be, and otherwise reads it in blocks.
pub fn open(file: File, options: &ReadOptions) -> Step<Opened> {
    let mut array = Array::new(file)?;
    if options.allows_vector && array.shape.len() == 1 {
        array.shape.push(1);
    }
    let &[rows, columns] = &array.shape[..] else {
        return Err(ReadMessage::new(
            format!("its shape is {:?}, but PCA needs two dimensions", array.shape),
            [ReadRemedy::other("reshape it to one sample a row")],
        ));
    };
    if rows == 0 || columns == 0 {
        return Err(format!("its shape is {rows} × {columns}, so it holds no data").into());
    }
    // Reading one entry refuses a type that is not of numbers.
    array.numbers(0, 1)?;
    let mut shape = (rows, columns);
    if options.transpose {
        shape = (columns, rows);
        array.column_major = !array.column_major;
    }
    options.check_room(shape.1.saturating_mul(BYTES_A_COLUMN), "a single row")?;
    let selection = Selection::of_unnamed(options, shape.1)?;
    let numbers = match mapped(&array, shape, &selection, options)? {
        Some(numbers) => numbers,
        None => {
            let precision = array.precision();
            let codes = numeric_codes(&options.codes);
            let codes = codes.into_iter().map(|code| precision.round(code)).collect();
            let blocks = ArrayBlocks { array, shape, used: selection.used.clone(), codes, done: 0 };
            Numbers::Blocks(Box::new(blocks), precision)
        }
    };
    let categorical = selection.categorical;
    Ok(Opened { columns: Names::Positions(selection.used), categorical, numbers })
}

/// The numbers where they lie in the file, if they are this machine's floats, fit in memory and are
/// wanted as they are. Any weights must be its first or its last column.
fn mapped(
    array: &Array,
    shape: (usize, usize),
    selection: &Selection,
    options: &ReadOptions,
) -> Step<Option<Numbers>> {
    let (rows, columns) = shape;
    let precision = array.precision();
    let bytes = rows * columns * array.size;
    let analysed = match selection.weights {
        None => 0..columns,
        Some(0) => 1..columns,
        Some(_) => 0..columns - 1,
    };
    let is_untouched = selection.analysed().iter().copied().eq(analysed.clone())
        && selection.categorical == 0
        && options.precision.is_none_or(|wanted| wanted == precision)
        && options.codes.is_empty()
        && options.missing != Missing::Drop;
    let fits = options.memory.is_none_or(|memory| bytes as u64 <= memory);
    if !is_untouched || !fits || !array.is_native_float() {
        return Ok(None);
    }
    // SAFETY: the map is only read, and every bit pattern is a valid float. As with any mapped
    // file, another program must not shorten it meanwhile.
    let map = unsafe { Mmap::map(&array.file) }.map_err(unreadable)?;
    let start = array.start as usize;
    let storage = Storage::Mapped(map, start..start + bytes, precision);
    let mut matrix = Matrix::new(storage, shape);
    matrix.column_major = array.column_major;

    let mut weights = None;
    if let Some(column) = selection.weights {
        let source = matrix.source();
        let found: Vec<f64> = (0..rows).map(|row| source.get(row, column)).collect();
        weights::check(&found, &default_name(column), RowName::at)?;
        weights = Some(found);
    }
    matrix.shown_columns = analysed;
    // Gaps that are allowed must be counted, and empty rows set aside, as in any other file.
    if options.missing != Missing::Refuse && matrix.source().has_gaps() {
        return Ok(None);
    }
    Ok(Some(Numbers::Ready(matrix, weights)))
}

struct ArrayBlocks {
    array: Array,
    shape: (usize, usize),
    used: Vec<usize>,
    codes: Vec<f64>,
    /// The rows that have been read.
    done: usize,
}

impl ArrayBlocks {
    /// The used cells of the next `count` rows, from an array that is stored column after column.
    fn read_by_columns(&mut self, count: usize) -> Step<Vec<f64>> {
        let width = self.used.len();
        let mut values = vec![0.0; count * width];
        for (place, &column) in self.used.iter().enumerate() {
            let cells = self.array.numbers(column * self.shape.0 + self.done, count)?;
            for (row, cell) in cells.into_iter().enumerate() {
                values[row * width + place] = cell;
            }
        }
        Ok(values)
    }

    /// The used cells of the next `count` rows, from an array that is stored row after row.
    fn read_by_rows(&mut self, count: usize) -> Step<Vec<f64>> {
        let columns = self.shape.1;
        let all = self.array.numbers(self.done * columns, count * columns)?;
        if self.used.iter().copied().eq(0..columns) {
            return Ok(all);
        }
        Ok(all.chunks(columns).flat_map(|row| self.used.iter().map(|&j| row[j])).collect())
    }
}

impl Blocks for ArrayBlocks {
    fn next(&mut self) -> Step<Option<Block>> {
        let (rows, columns) = self.shape;
        let count = BLOCK_CELLS.div_ceil(columns).min(rows - self.done);
        if count == 0 {
            return Ok(None);
        }
        let values = if self.array.column_major {
            self.read_by_columns(count)?
        } else {
            self.read_by_rows(count)?
        };
        self.done += count;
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
        let mut writer = options.writer(out).begin_nd()?;
        let mut entries = BufReader::new(entries);
        let mut row = vec![T::zeroed(); shape.1];
        for _ in 0..shape.0 {
            entries.read_exact(bytemuck::cast_slice_mut(&mut row))?;
            for entry in &row {
                writer.push(entry)?;
            }
        }
        writer.finish()
    }
    match precision {
        Precision::F32 => write_as::<f32>(shape, entries, out),
        Precision::F64 => write_as::<f64>(shape, entries, out),
    }
}
