//! An HDF5 dataset, or one member of a dataset of records.

use std::ops::Range;
use std::sync::Arc;

use hdf5_pure::{
    CompoundMember, Dataset, Datatype, DatatypeByteOrder, FilterId, FloatingPointType,
};
use pcalab::ElementType;

use super::file::{File, Object, asked, at};
use crate::error::Step;
use crate::formats::annotated::{Cells, Stored};
use crate::formats::damaged;
use crate::message::{ReadMessage, ReadRemedy};
use crate::origin::{check_expansion, unreadable};

#[derive(Clone)]
pub struct Array {
    dataset: Arc<Dataset>,
    pub path: String,
    pub shape: Vec<usize>,
    datatype: Datatype,
    /// The shape of a chunk, or nothing if it has none.
    chunk: Vec<usize>,
    /// For a member: its bytes within a record, and the length of a record.
    within: Option<(Range<usize>, usize)>,
    file_length: u64,
}

impl Array {
    /// The dataset at `path`, if the `file` is large enough to hold what it declares.
    pub fn open(file: &File, path: &str) -> Step<Self> {
        let Object::Dataset(dataset) = file.object(path)? else {
            return Err(at(path, "it is a group, but must be an array"));
        };
        Self::of(*dataset, path, file.length).map_err(|fault| at(path, fault))
    }

    fn of(dataset: Dataset, path: &str, file_length: u64) -> Step<Self> {
        let datatype = asked(|| dataset.datatype())?;
        let checked = |sides: Vec<u64>| -> Step<Vec<usize>> {
            let size = u64::from(datatype.type_size()).max(1);
            let bytes = sides.iter().fold(size, |bytes, &side| bytes.saturating_mul(side.max(1)));
            check_expansion(file_length, bytes).map_err(unreadable)?;
            Ok(sides.into_iter().map(|side| side as usize).collect())
        };
        let shape = checked(asked(|| dataset.shape())?)?;
        let chunk = checked(asked(|| dataset.chunk_shape())?.unwrap_or_default())?;
        let is_foreign = |filter: &FilterId| matches!(filter, FilterId::Custom(_) | FilterId::Szip);
        if let Some(filter) = asked(|| dataset.filters())?.into_iter().find(is_foreign) {
            return Err(ReadMessage::new(
                format!("it is compressed by HDF5's filter {}, which is not read", filter.get()),
                [ReadRemedy::other("save it with gzip, lzf or no compression")],
            ));
        }
        let (dataset, path) = (Arc::new(dataset), path.into());
        Ok(Self { dataset, path, shape, datatype, chunk, within: None, file_length })
    }

    /// If it is a list of records, the name and the array of each of their members.
    pub fn members(&self) -> Vec<(String, Self)> {
        let (Datatype::Compound { size, members }, &[count]) = (&self.datatype, &self.shape[..])
        else {
            return Vec::new();
        };
        let member = |CompoundMember { name, byte_offset, datatype, .. }: &CompoundMember| {
            let end = byte_offset.checked_add(datatype.type_size().into())?;
            let is_inside = end <= u64::from(*size) && end > *byte_offset;
            let within = is_inside.then_some((*byte_offset as usize..end as usize, *size as usize));
            let (datatype, sides) = match datatype {
                Datatype::Array { base_type, dimensions } => (&**base_type, &dimensions[..]),
                other => (other, &[][..]),
            };
            let array = Self {
                path: format!("{}/{name}", self.path),
                shape: [count].into_iter().chain(sides.iter().map(|&side| side as usize)).collect(),
                datatype: datatype.clone(),
                within: Some(within?),
                ..self.clone()
            };
            Some((name.clone(), array))
        };
        members.iter().filter_map(member).collect()
    }

    /// Its numbers, if it holds numbers in one or two dimensions.
    pub fn numbers(&self) -> Step<Box<dyn Stored>> {
        let (element, is_swapped) = element_of(&self.datatype)
            .ok_or_else(|| at(&self.path, "it does not hold plain numbers"))?;
        let shape = match self.shape[..] {
            [count] => (count, 1),
            [rows, columns] => (rows, columns),
            _ => return Err(at(&self.path, format!("its shape is {:?}", self.shape))),
        };
        Ok(Box::new(Numeric { array: self.clone(), shape, element, is_swapped }))
    }

    /// Its cells, if it is a list of texts, truths or numbers.
    pub fn cells(self) -> Option<Cells> {
        if self.shape.len() != 1 {
            return None;
        }
        match &self.datatype {
            Datatype::String { .. } => {
                return Some(Cells::Text(Box::new(move |rows| self.fixed_strings(rows))));
            }
            Datatype::VariableLength(_) if self.within.is_none() => {
                return Some(Cells::Text(Box::new(move |rows| self.variable_strings(rows))));
            }
            _ => {}
        }
        let numbers = self.numbers().ok()?;
        if numbers.element() != ElementType::Bool {
            let precision = numbers.element().precision();
            return Some(Cells::Numbers(Box::new(move |rows| numbers.numbers(rows)), precision));
        }
        let word = |truth: f64| if truth == 0.0 { "False".into() } else { "True".into() };
        let words = move |rows| Ok(numbers.numbers(rows)?.into_iter().map(word).collect());
        Some(Cells::Text(Box::new(words)))
    }

    /// Refuses so many `bytes` of text, if the file is far too small for them. Many cells can refer to one text.
    pub fn check_text(&self, bytes: u64) -> Step<()> {
        check_expansion(self.file_length, bytes).map_err(|error| at(&self.path, unreadable(error)))
    }

    fn fixed_strings(&self, rows: Range<usize>) -> Step<Vec<String>> {
        let string = |bytes: &[u8]| {
            let end = memchr::memchr(0, bytes).unwrap_or(bytes.len());
            String::from_utf8_lossy(&bytes[..end]).into_owned()
        };
        let size = (self.datatype.type_size() as usize).max(1);
        Ok(self.bytes(rows, 0..1)?.chunks(size).map(string).collect())
    }

    fn variable_strings(&self, rows: Range<usize>) -> Step<Vec<String>> {
        // Each is a reference, which starts with the length of its text.
        let references = self.bytes(rows.clone(), 0..1)?;
        let references = references.chunks(self.datatype.type_size() as usize);
        let lengths = references.filter_map(<[u8]>::first_chunk).copied().map(u32::from_le_bytes);
        self.check_text(lengths.map(u64::from).sum())?;
        asked(|| self.dataset.read_string_rows(rows.start as u64, rows.len() as u64))
            .map_err(|fault| at(&self.path, fault))
    }

    /// The entries where `rows` cross `columns`, as they are stored.
    fn bytes(&self, rows: Range<usize>, columns: Range<usize>) -> Step<Vec<u8>> {
        let size = self.datatype.type_size() as usize;
        let rank = if self.within.is_some() { 1 } else { self.shape.len() };
        let start = [rows.start as u64, columns.start as u64];
        let count = [rows.len() as u64, columns.len() as u64];
        let mut bytes = asked(|| self.dataset.read_raw_region(&start[..rank], &count[..rank]))
            .map_err(|fault| at(&self.path, fault))?;
        if let Some((member, record_bytes)) = &self.within {
            let wanted = columns.start * size..columns.end * size;
            let parts = bytes.chunks_exact(*record_bytes);
            let parts = parts.filter_map(|record| record[member.clone()].get(wanted.clone()));
            bytes = parts.collect::<Vec<_>>().concat();
        }
        if bytes.len() != rows.len() * columns.len() * size {
            return Err(at(&self.path, damaged("HDF5", "its entries do not fit their type")));
        }
        Ok(bytes)
    }
}

/// The type of a number, and whether its bytes are in the other order than this machine's.
fn element_of(datatype: &Datatype) -> Option<(ElementType, bool)> {
    let size = datatype.type_size() as usize;
    let (kind, order) = match datatype {
        Datatype::FixedPoint(whole) if usize::from(whole.layout().bit_precision()) == 8 * size => {
            (if whole.layout().signed() { 'i' } else { 'u' }, whole.byte_order())
        }
        Datatype::FloatingPoint(float) if is_ieee(*float) => ('f', float.byte_order()),
        // h5py's booleans.
        Datatype::Enumeration { members, .. } if size == 1 => {
            let names = members.iter().map(|member| member.name.as_str());
            return names.eq(["FALSE", "TRUE"]).then_some((ElementType::Bool, false));
        }
        _ => return None,
    };
    let is_little = match order {
        DatatypeByteOrder::LittleEndian => true,
        DatatypeByteOrder::BigEndian => false,
        _ => return None,
    };
    Some((ElementType::of_numpy(kind, size)?, is_little != cfg!(target_endian = "little")))
}

fn is_ieee(float: FloatingPointType) -> bool {
    matches!((float.size().get(), float.layout().exponent_bias()), (2, 15) | (4, 127) | (8, 1023))
}

struct Numeric {
    array: Array,
    shape: (usize, usize),
    element: ElementType,
    is_swapped: bool,
}

impl Stored for Numeric {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn element(&self) -> ElementType {
        self.element
    }

    fn tile(&self) -> (usize, usize) {
        let side = |axis: usize| self.array.chunk.get(axis).map_or(1, |&side| side.max(1));
        (side(0), side(1))
    }

    fn bytes(&self, rows: Range<usize>, columns: Range<usize>) -> Step<Vec<u8>> {
        let mut bytes = self.array.bytes(rows, columns)?;
        if self.is_swapped {
            bytes.chunks_exact_mut(self.element.bytes()).for_each(<[u8]>::reverse);
        }
        Ok(bytes)
    }
}
