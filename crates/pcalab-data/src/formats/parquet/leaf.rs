//! The values of one column in one row group, a batch of rows at a time.
//!
//! Parquet stores only the values that are there, and beside them two *levels* for each cell. That of
//! definition is at its most if the cell has a value, and that of repetition is 0 where a row begins.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;
use pcalab::Scalar;

use super::meaning::Meaning;
use super::{pages, words};
use crate::error::Step;
use crate::formats::damaged;
use crate::message::ReadMessage;

pub fn broken(error: ParquetError) -> ReadMessage {
    match error {
        ParquetError::General(cause) => damaged("Parquet", cause),
        other => damaged("Parquet", other),
    }
}

pub struct Leaf {
    reader: ColumnReader,
    levels: Levels,
    meaning: Option<Meaning>,
}

/// The levels of the last batch.
pub struct Levels {
    pub column: ColumnDescPtr,
    /// Empty if no cell can be null.
    pub definition: Vec<i16>,
    /// Empty if the column holds no lists.
    pub repetition: Vec<i16>,
}

impl Levels {
    /// The values in the next `count` rows of a `reader`, each put through `convert`.
    fn read<D: DataType, T>(
        &mut self,
        reader: &mut ColumnReaderImpl<D>,
        count: usize,
        convert: impl Fn(D::T) -> T,
    ) -> Step<Vec<T>> {
        self.definition.clear();
        self.repetition.clear();
        let mut values = Vec::new();
        let (definition, repetition) = (Some(&mut self.definition), Some(&mut self.repetition));
        let (rows, ..) =
            reader.read_records(count, definition, repetition, &mut values).map_err(broken)?;
        if rows != count || self.repetition.first().is_some_and(|&level| level != 0) {
            return Err(damaged("Parquet", "a column is too short"));
        }
        Ok(values.into_iter().map(convert).collect())
    }

    /// The `values` of single cells, with `null` for those that have none.
    fn with_nulls<T: Clone>(&self, values: Vec<T>, null: T) -> Vec<T> {
        if values.len() >= self.definition.len() {
            return values;
        }
        let most = self.column.max_def_level();
        let mut values = values.into_iter();
        let cell = |&level: &i16| if level == most { values.next() } else { None };
        self.definition.iter().map(cell).map(|cell| cell.unwrap_or_else(|| null.clone())).collect()
    }
}

impl Leaf {
    pub fn new(
        file: &Arc<File>,
        chunk: &ColumnChunkMetaData,
        meaning: Option<Meaning>,
    ) -> Step<Self> {
        let column = chunk.column_descr_ptr();
        let levels = Levels { column, definition: Vec::new(), repetition: Vec::new() };
        Ok(Self { reader: pages::column_reader(file, chunk).map_err(broken)?, levels, meaning })
    }

    /// The numbers that are there in the next `count` rows, and their levels.
    pub fn values<T: Scalar>(&mut self, count: usize) -> Step<(Vec<T>, &Levels)> {
        use ConvertedType::{DECIMAL, UINT_32, UINT_64};
        let levels = &mut self.levels;
        let number = T::from_f64;
        let values = match (&mut self.reader, levels.column.converted_type()) {
            (ColumnReader::FloatColumnReader(r), _) => levels.read(r, count, |x| number(x.into())),
            (ColumnReader::DoubleColumnReader(r), _) => levels.read(r, count, number),
            (ColumnReader::BoolColumnReader(r), _) => levels.read(r, count, |x| number(x.into())),
            (ColumnReader::Int32ColumnReader(r), UINT_32) => {
                levels.read(r, count, |x| number(x.cast_unsigned().into()))
            }
            (ColumnReader::Int64ColumnReader(r), UINT_64) => {
                levels.read(r, count, |x| number(x.cast_unsigned() as f64))
            }
            (ColumnReader::Int32ColumnReader(r), kind) if kind != DECIMAL => {
                levels.read(r, count, |x| number(x.into()))
            }
            (ColumnReader::Int64ColumnReader(r), kind) if kind != DECIMAL => {
                levels.read(r, count, |x| number(x as f64))
            }
            // By way of its digits, a decimal is rounded only once.
            _ => {
                let parse = |text: &String| number(text.parse().unwrap_or(f64::NAN));
                Ok(self.texts(count)?.iter().map(parse).collect())
            }
        };
        Ok((values?, &self.levels))
    }

    /// The next `count` single numbers, with NaN for a null.
    pub fn numbers<T: Scalar>(&mut self, count: usize) -> Step<Vec<T>> {
        let (values, levels) = self.values(count)?;
        Ok(levels.with_nulls(values, T::from_f64(f64::NAN)))
    }

    /// The next `count` single cells as text. A null is empty.
    pub fn cells(&mut self, count: usize) -> Step<Vec<String>> {
        let texts = self.texts(count)?;
        Ok(self.levels.with_nulls(texts, String::new()))
    }

    fn texts(&mut self, count: usize) -> Step<Vec<String>> {
        let levels = &mut self.levels;
        let column = &Arc::clone(&levels.column);
        let text = |field: Field| words::of_field(&field);
        let time = |count: i64| words::of_time(count, column, self.meaning.as_ref());
        let is_number = column.converted_type() == ConvertedType::DECIMAL
            || column.logical_type_ref() == Some(&LogicalType::Float16);
        let of_bytes = |bytes: ByteArray| {
            if is_number {
                Field::convert_byte_array(column, bytes).map(text).unwrap_or_default()
            } else {
                words::of_bytes(bytes.data(), column)
            }
        };
        match &mut self.reader {
            ColumnReader::BoolColumnReader(r) => levels.read(r, count, |x| x.to_string()),
            ColumnReader::Int32ColumnReader(r) => levels.read(r, count, |x| {
                time(x.into()).unwrap_or_else(|| text(Field::convert_int32(column, x)))
            }),
            ColumnReader::Int64ColumnReader(r) => levels.read(r, count, |x| {
                time(x).unwrap_or_else(|| text(Field::convert_int64(column, x)))
            }),
            ColumnReader::Int96ColumnReader(r) => {
                levels.read(r, count, |x| text(Field::convert_int96(column, x)))
            }
            ColumnReader::FloatColumnReader(r) => levels.read(r, count, |x| x.to_string()),
            ColumnReader::DoubleColumnReader(r) => levels.read(r, count, |x| x.to_string()),
            ColumnReader::ByteArrayColumnReader(r) => levels.read(r, count, of_bytes),
            ColumnReader::FixedLenByteArrayColumnReader(r) => {
                levels.read(r, count, |bytes| of_bytes(bytes.into()))
            }
        }
    }
}
