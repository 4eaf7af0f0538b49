//! Parquet. Its rows go through the reader of text, so that labels, ids and gaps mean the same in both.

use std::fs::File;
use std::io::{self, Cursor, Read};

use parquet::basic::{ConvertedType, Type};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;

use super::{Opened, damaged, guarded};
use crate::error::Step;
use crate::{ReadOptions, text};

pub fn open(file: File, options: &ReadOptions) -> Step<Opened> {
    let reader = SerializedFileReader::new(file).map_err(|error| damaged("Parquet", error))?;
    let fields = reader.metadata().file_metadata().schema().get_fields();
    let holds_text = |&j: &usize| {
        !fields[j].is_primitive()
            || fields[j].get_physical_type() == Type::BYTE_ARRAY
                && fields[j].get_basic_info().converted_type() != ConvertedType::DECIMAL
    };
    let known = text::Known {
        is_generated: true,
        texts: (0..fields.len()).filter(holds_text).collect(),
        note: None,
    };
    let mut header = Vec::new();
    csv::Writer::from_writer(&mut header)
        .write_record(fields.iter().map(|field| field.name()))
        .map_err(|error| error.to_string())?;
    let rows =
        AsCsv { rows: RowIter::from_file_into(Box::new(reader)), ready: Cursor::new(header) };
    text::open(Box::new(rows), &ReadOptions { header: Some(true), ..options.clone() }, known)
}

struct AsCsv {
    rows: RowIter<'static>,
    ready: Cursor<Vec<u8>>,
}

impl AsCsv {
    fn more(&mut self) -> Step<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in self.rows.by_ref().take(64) {
            let row = row.map_err(|error| damaged("Parquet", error))?;
            writer
                .write_record(row.get_column_iter().map(|(_, field)| cell_text(field)))
                .map_err(|error| error.to_string())?;
        }
        writer.into_inner().map_err(|error| error.to_string())
    }
}

impl Read for AsCsv {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.position() == self.ready.get_ref().len() as u64 {
            self.ready = Cursor::new(guarded(|| self.more()).map_err(io::Error::other)?);
        }
        self.ready.read(buffer)
    }
}

fn cell_text(field: &Field) -> String {
    match field {
        // An empty cell would let a row of nothing but gaps pass for a blank line.
        Field::Null => "NA".into(),
        Field::Float16(number) => format!("{:?}", f64::from(*number)),
        Field::Float(number) => format!("{:?}", f64::from(*number)),
        Field::Double(number) => format!("{number:?}"),
        Field::Str(text) => text.clone(),
        other => other.to_string(),
    }
}
