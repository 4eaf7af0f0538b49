//! Writing a table of labels and floats, a row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, Type};
use pcalab::{Precision, Source};
use rayon::prelude::*;

use crate::table::Label;

/// The memory that the rows of a group take before they are written.
const GROUP_BYTES: usize = 32 << 20;
/// Each column of each group has a record that is held until the end. With fewer rows, those would
/// outweigh the numbers of a wide table.
const LEAST_GROUP_ROWS: usize = 1024;

/// Writes labels as strings and numbers as floats. An empty label or a NaN is a null.
pub struct Writer {
    /// It must own what it writes to, so each row group is handed on from a buffer.
    file: SerializedFileWriter<Vec<u8>>,
    /// The columns of the rows that wait.
    labels: Vec<Vec<String>>,
    numbers: Vec<Vec<f64>>,
    held_bytes: usize,
}

impl Writer {
    /// For columns of these `names`, of which the first so many are `labels`.
    pub fn new(names: &[String], labels: usize, precision: Precision) -> io::Result<Self> {
        let float = if precision == Precision::F32 { Physical::FLOAT } else { Physical::DOUBLE };
        // Floats seldom repeat, so they gain nothing from a dictionary or from compression.
        let mut properties = WriterProperties::builder()
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let mut fields = Vec::new();
        for (position, name) in names.iter().enumerate() {
            let field = if position < labels {
                let path = ColumnPath::from(name.as_str());
                properties = properties.set_column_compression(path, Compression::SNAPPY);
                Type::primitive_type_builder(name, Physical::BYTE_ARRAY)
                    .with_logical_type(Some(LogicalType::String))
            } else {
                Type::primitive_type_builder(name, float)
            };
            fields.push(Arc::new(field.with_repetition(Repetition::OPTIONAL).build()?));
        }
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        Ok(Self {
            file: SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())?,
            labels: vec![Vec::new(); labels],
            numbers: vec![Vec::new(); names.len() - labels],
            held_bytes: 0,
        })
    }

    /// Adds some rows. Each group goes `out` as it is filled.
    pub fn write(
        &mut self,
        labels: &[Label],
        values: Source<'_>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (rows, columns) = values.shape();
        let row_bytes = columns * size_of::<f64>();
        // So few rows stay in cache while each column takes its cells.
        let height = (GROUP_BYTES / 64).div_ceil(row_bytes);
        for first in (0..rows).step_by(height) {
            let run = first..rows.min(first + height);
            for (held, label) in self.labels.iter_mut().zip(labels) {
                let cells = &label.cells[run.clone()];
                held.extend_from_slice(cells);
                self.held_bytes +=
                    size_of_val(cells) + cells.iter().map(String::len).sum::<usize>();
            }
            self.numbers.par_iter_mut().enumerate().for_each(|(column, held)| {
                held.extend(run.clone().map(|row| values.get(row, column)));
            });
            self.held_bytes += run.len() * row_bytes;
            if self.held_bytes >= GROUP_BYTES.max(LEAST_GROUP_ROWS * row_bytes) {
                self.write_group()?;
                self.hand_on(out)?;
            }
        }
        Ok(())
    }

    /// Writes the last rows and the footer.
    pub fn finish(mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.held_bytes > 0 {
            self.write_group()?;
        }
        self.file.finish()?;
        self.hand_on(out)
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        let mut labels = self.labels.iter_mut();
        let mut numbers = self.numbers.iter_mut();
        while let Some(mut column) = group.next_column()? {
            match column.untyped() {
                ColumnWriter::ByteArrayColumnWriter(writer) => {
                    let text = |cell: String| (!cell.is_empty()).then(|| cell.into_bytes().into());
                    let (texts, levels) = present::<_, ByteArray>(labels.next(), text);
                    writer.write_batch(&texts, Some(&levels), None)?
                }
                ColumnWriter::FloatColumnWriter(writer) => {
                    let single = |cell: f64| (!cell.is_nan()).then_some(cell as f32);
                    let (singles, levels) = present(numbers.next(), single);
                    writer.write_batch(&singles, Some(&levels), None)?
                }
                ColumnWriter::DoubleColumnWriter(writer) => {
                    let double = |cell: f64| (!cell.is_nan()).then_some(cell);
                    let (doubles, levels) = present(numbers.next(), double);
                    writer.write_batch(&doubles, Some(&levels), None)?
                }
                _ => unreachable!("the schema has no other types"),
            };
            column.close()?;
        }
        self.held_bytes = 0;
        group.close().map(drop)
    }

    fn hand_on(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&std::mem::take(self.file.inner_mut()))
    }
}

/// Empties a `column` into the values that its cells have, and a level for each cell: 1 if it has one.
fn present<C, T>(
    column: Option<&mut Vec<C>>,
    value: impl Fn(C) -> Option<T>,
) -> (Vec<T>, Vec<i16>) {
    let cells = column.map(std::mem::take).unwrap_or_default();
    let mut values = Vec::with_capacity(cells.len());
    let mut levels = Vec::with_capacity(cells.len());
    for value in cells.into_iter().map(value) {
        levels.push(value.is_some().into());
        values.extend(value);
    }
    (values, levels)
}
