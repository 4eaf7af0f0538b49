//! Parquet. Columns of plain numbers are read in batches, and all others cell by cell.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;
use pcalab::Precision;
use serde_json::Value;

use super::{damaged, guarded};
use crate::block::{Block, Blocks, Numbers, Opened};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::{ReadOptions, numeric_codes};
use crate::origin::unreadable;
use crate::selection::{Selection, refuse_label};
use crate::table::{Label, Names};
use crate::text::{distinct, is_id_name, transpose};

const BLOCK_CELLS: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A float, or an integer whose bits are those of a signed one.
    Plain,
    /// Any other number.
    Encoded,
    Text,
}

fn kind(field: &Type) -> Kind {
    use ConvertedType::*;
    let info = field.get_basic_info();
    if !field.is_primitive() || info.repetition() == Repetition::REPEATED {
        return Kind::Text;
    }
    match (field.get_physical_type(), info.converted_type(), info.logical_type_ref()) {
        (Physical::FLOAT | Physical::DOUBLE, ..)
        | (Physical::INT32 | Physical::INT64, NONE, None)
        | (_, INT_8 | INT_16 | INT_32 | INT_64 | UINT_8 | UINT_16, _) => Kind::Plain,
        (_, UINT_32 | UINT_64 | DECIMAL, _) | (_, _, Some(LogicalType::Float16)) => Kind::Encoded,
        _ => Kind::Text,
    }
}

/// The columns that pandas says are its index, or are spans of time. Parquet's own types do not tell.
fn pandas_labels(reader: &impl FileReader) -> Option<Vec<String>> {
    let pairs = reader.metadata().file_metadata().key_value_metadata()?;
    let about: Value =
        serde_json::from_str(pairs.iter().find(|pair| pair.key == "pandas")?.value.as_ref()?)
            .ok()?;
    let is_span = |column: &&Value| {
        column["numpy_type"].as_str().is_some_and(|kind| kind.starts_with("timedelta"))
    };
    let spans =
        about["columns"].as_array()?.iter().filter(is_span).map(|column| &column["field_name"]);
    Some(
        about["index_columns"]
            .as_array()?
            .iter()
            .chain(spans)
            .filter_map(Value::as_str)
            .map(String::from)
            .collect(),
    )
}

fn broken(error: ParquetError) -> ReadMessage {
    damaged("Parquet", error)
}

pub fn open(file: File, options: &ReadOptions) -> Step<Opened> {
    let reader =
        SerializedFileReader::new(file.try_clone().map_err(unreadable)?).map_err(broken)?;
    let schema = reader.metadata().file_metadata().schema_descr_ptr();
    let fields = schema.root_schema().get_fields();
    let names = distinct(&fields.iter().map(|field| field.name()).collect::<Vec<_>>());
    let is_float =
        |j: usize| matches!(fields[j].get_physical_type(), Physical::FLOAT | Physical::DOUBLE);
    let known = pandas_labels(&reader).unwrap_or_default();
    let is_label = |j: usize| {
        kind(&fields[j]) == Kind::Text
            || known.contains(&names[j])
            || (is_id_name(&names[j]) && !is_float(j))
    };
    let usual = (0..names.len()).filter(|&j| !is_label(j)).collect();
    if options.transpose {
        refuse_label(options)?;
    }
    let every_sample = ReadOptions::default();
    let of_columns = if options.transpose { &every_sample } else { options };
    let choice = Selection::of(of_columns, &names, true, usual)?;
    let analysed = choice.analysed();
    let (numeric, categorical) = analysed.split_at(analysed.len() - choice.categorical);
    let is_worded = |j: usize| categorical.contains(&j) && kind(&fields[j]) == Kind::Text;
    if let Some(&j) = numeric.iter().find(|&&j| kind(&fields[j]) == Kind::Text) {
        return Err(ReadMessage::new(
            format!("column {} does not hold single numbers", quoted(&names[j])),
            [ReadRemedy::ExcludeColumn],
        ));
    }
    let is_carried = |j: &usize| {
        (is_label(*j) || choice.label == Some(*j))
            && !choice.used.contains(j)
            && !choice.excluded.contains(j)
    };
    let is_plain = |j: usize| kind(&fields[j]) == Kind::Plain;
    let leaves: std::collections::HashMap<usize, usize> =
        (0..schema.num_columns()).map(|leaf| (schema.get_column_root_idx(leaf), leaf)).collect();
    let places = || choice.used.iter().copied().enumerate();
    // Each is a position in the file, any place among the numbers, and whether it is a label.
    let mut by_cell: Vec<(usize, Option<usize>, bool)> =
        (0..names.len()).filter(is_carried).map(|j| (j, None, true)).collect();
    let unused: Vec<String> = by_cell.iter().map(|cell| names[cell.0].clone()).collect();
    by_cell.extend(
        places().filter(|&(_, j)| !is_plain(j)).map(|(place, j)| (j, Some(place), is_worded(j))),
    );
    by_cell.sort_unstable();
    let labels = by_cell.iter().filter(|cell| cell.2).map(|cell| names[cell.0].clone()).collect();
    let projection = Type::group_type_builder(schema.name())
        .with_fields(by_cell.iter().map(|cell| Arc::clone(&fields[cell.0])).collect());
    let rows = RowIter::from_file_into(Box::new(SerializedFileReader::new(file).map_err(broken)?));

    let is_single = analysed.iter().all(|&j| fields[j].get_physical_type() == Physical::FLOAT);
    let reading = Reading {
        reader,
        plain: places()
            .filter(|&(_, j)| is_plain(j))
            .map(|(place, j)| (leaves[&j], place))
            .collect(),
        cells: rows.project(Some(projection.build().map_err(broken)?)).map_err(broken)?,
        cell_places: by_cell.into_iter().map(|(_, place, is_label)| (place, is_label)).collect(),
        note: (!unused.is_empty() && !choice.explicit)
            .then(|| format!("kept as labels, not analysed: {}", listed(&unused)).into()),
        labels,
        label: choice.label.map(|j| names[j].clone()),
        width: choice.used.len(),
        codes: numeric_codes(&options.codes)
            .into_iter()
            .flat_map(|code| [code, Precision::F32.round(code)])
            .collect(),
        columns: vec![],
        groups_begun: 0,
        rows_left: 0,
    };
    let columns = Names::Header(choice.used.iter().map(|&j| names[j].clone()).collect());
    if options.transpose {
        return transpose(columns, vec![], reading, options);
    }
    Ok(Opened {
        categorical: choice.categorical,
        columns,
        numbers: Numbers::Blocks(
            Box::new(reading),
            if is_single { Precision::F32 } else { Precision::F64 },
        ),
    })
}

struct Reading {
    reader: SerializedFileReader<File>,
    /// For each plain column, its leaf in the file and its place among the numbers.
    plain: Vec<(usize, usize)>,
    cells: RowIter<'static>,
    cell_places: Vec<(Option<usize>, bool)>,
    labels: Vec<String>,
    label: Option<String>,
    note: Option<ReadMessage>,
    width: usize,
    codes: Vec<f64>,
    /// The plain columns of the current row group.
    columns: Vec<ColumnReader>,
    groups_begun: usize,
    rows_left: usize,
}

/// The next `count` cells of a column, with NaN for a null.
fn batch<T: DataType>(
    column: &mut ColumnReaderImpl<T>,
    count: usize,
    widen: fn(&T::T) -> f64,
) -> Step<Vec<f64>> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    let (found, ..) =
        column.read_records(count, Some(&mut levels), None, &mut values).map_err(broken)?;
    let mut values = values.iter().map(widen);
    let cell =
        |row: usize| if levels.get(row) == Some(&0) { Some(f64::NAN) } else { values.next() };
    let cells: Option<Vec<f64>> = (0..count).map(cell).collect();
    cells.filter(|_| found == count).ok_or_else(|| damaged("Parquet", "a column is too short"))
}

impl Reading {
    fn read(&mut self) -> Step<Option<Block>> {
        while self.rows_left == 0 {
            if self.groups_begun == self.reader.num_row_groups() {
                return Ok(None);
            }
            let group = self.reader.get_row_group(self.groups_begun).map_err(broken)?;
            let columns = self.plain.iter().map(|&(leaf, _)| group.get_column_reader(leaf));
            self.columns = columns.collect::<Result<_, _>>().map_err(broken)?;
            (self.rows_left, self.groups_begun) =
                (group.metadata().num_rows().max(0) as usize, self.groups_begun + 1);
        }
        let (width, count) = (self.width, BLOCK_CELLS.div_ceil(self.width).min(self.rows_left));
        self.rows_left -= count;
        let labels =
            self.labels.iter().map(|name| Label { name: name.clone(), cells: vec![] }).collect();
        let mut block = Block { values: vec![0.0; count * width], labels, ..Block::default() };
        for (column, &(_, place)) in self.columns.iter_mut().zip(&self.plain) {
            let cells = match column {
                ColumnReader::DoubleColumnReader(column) => batch(column, count, |&value| value),
                ColumnReader::FloatColumnReader(column) => {
                    batch(column, count, |&value| value.into())
                }
                ColumnReader::Int32ColumnReader(column) => {
                    batch(column, count, |&value| value.into())
                }
                ColumnReader::Int64ColumnReader(column) => {
                    batch(column, count, |&value| value as f64)
                }
                _ => Err(damaged("Parquet", "a column is not of its stated type")),
            };
            block.values[place..]
                .iter_mut()
                .step_by(width)
                .zip(cells?)
                .for_each(|(cell, value)| *cell = value);
        }
        for values in block.values.chunks_mut(width).filter(|_| !self.cell_places.is_empty()) {
            let row = self
                .cells
                .next()
                .ok_or_else(|| damaged("Parquet", "a column is too short"))?
                .map_err(broken)?;
            let mut labels = block.labels.iter_mut();
            for ((_, field), &(place, is_label)) in row.get_column_iter().zip(&self.cell_places) {
                let text = cell_text(field);
                // The number for a category only marks a gap.
                let number = if is_label {
                    (!text.is_empty()).then_some(f64::MIN_POSITIVE)
                } else {
                    text.parse().ok()
                };
                place.into_iter().for_each(|place| values[place] = number.unwrap_or(f64::NAN));
                if let Some(label) = is_label.then(|| labels.next()).flatten() {
                    label.cells.push(text);
                }
            }
        }
        block.mark_gaps(&self.codes);
        Ok(Some(block))
    }
}

impl Blocks for Reading {
    fn label(&self) -> Option<String> {
        self.label.clone()
    }

    fn next(&mut self) -> Step<Option<Block>> {
        guarded(|| self.read())
    }

    fn notes(&self) -> Vec<ReadMessage> {
        self.note.iter().cloned().collect()
    }
}

fn cell_text(field: &Field) -> String {
    match field {
        Field::Null => String::new(),
        Field::Float16(number) => f64::from(*number).to_string(),
        Field::Double(number) => number.to_string(),
        Field::Str(text) => text.clone(),
        other => other.to_string(),
    }
}
