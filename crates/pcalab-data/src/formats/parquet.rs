//! Parquet. Columns of plain numbers are read in batches, and all others cell by cell.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{SchemaDescPtr, Type};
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

/// The cells that are read at a time.
const BLOCK_CELLS: usize = 1 << 18;
/// The number for a category in words. It only shows that the cell is there, so it must be no one's
/// code for a missing value.
const A_CATEGORY: f64 = f64::MIN_POSITIVE;

#[derive(Clone, Copy, PartialEq)]
enum FieldKind {
    /// A float, or an integer whose bits are those of a signed one.
    Plain,
    /// Any other number.
    Encoded,
    Text,
}

fn kind(field: &Type) -> FieldKind {
    use ConvertedType::*;
    let info = field.get_basic_info();
    if !field.is_primitive() || info.repetition() == Repetition::REPEATED {
        return FieldKind::Text;
    }
    match (field.get_physical_type(), info.converted_type(), info.logical_type_ref()) {
        (Physical::FLOAT | Physical::DOUBLE, ..)
        | (Physical::INT32 | Physical::INT64, NONE, None)
        | (_, INT_8 | INT_16 | INT_32 | INT_64 | UINT_8 | UINT_16, _) => FieldKind::Plain,
        (_, UINT_32 | UINT_64 | DECIMAL, _) | (_, _, Some(LogicalType::Float16)) => {
            FieldKind::Encoded
        }
        _ => FieldKind::Text,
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

/// The columns of a file.
struct Schema {
    descriptor: SchemaDescPtr,
    names: Vec<String>,
    /// The names of those that pandas says are no measurements.
    pandas_labels: Vec<String>,
}

impl Schema {
    fn of(reader: &impl FileReader) -> Self {
        let descriptor = reader.metadata().file_metadata().schema_descr_ptr();
        let fields = descriptor.root_schema().get_fields();
        let names = distinct(&fields.iter().map(|field| field.name()).collect::<Vec<_>>());
        Self { descriptor, names, pandas_labels: pandas_labels(reader).unwrap_or_default() }
    }

    fn field(&self, position: usize) -> &Arc<Type> {
        &self.descriptor.root_schema().get_fields()[position]
    }

    fn kind(&self, position: usize) -> FieldKind {
        kind(self.field(position))
    }

    /// Whether a column is a label, unless the options say otherwise.
    fn is_label(&self, position: usize) -> bool {
        let name = &self.names[position];
        let is_float = || {
            matches!(self.field(position).get_physical_type(), Physical::FLOAT | Physical::DOUBLE)
        };
        self.kind(position) == FieldKind::Text
            || self.pandas_labels.contains(name)
            || (is_id_name(name) && !is_float())
    }

    /// The columns that the `options` choose. Only categories and weights may be stored as text.
    fn select(&self, options: &ReadOptions) -> Step<Selection> {
        let usual = (0..self.names.len()).filter(|&position| !self.is_label(position)).collect();
        let selection = Selection::of(options, &self.names, true, usual)?;
        for &position in selection.analysed() {
            if self.kind(position) == FieldKind::Text && !selection.categories().contains(&position)
            {
                let name = quoted(&self.names[position]);
                let text = format!("column {name} does not hold single numbers");
                return Err(ReadMessage::new(text, [ReadRemedy::ExcludeColumn]));
            }
        }
        Ok(selection)
    }

    /// The columns that are carried along as labels, and not analysed.
    fn carried(&self, selection: &Selection) -> Vec<usize> {
        let is_carried = |position: &usize| {
            (self.is_label(*position) || selection.label == Some(*position))
                && !selection.used.contains(position)
                && !selection.excluded.contains(position)
        };
        (0..self.names.len()).filter(is_carried).collect()
    }

    /// Reads just these `columns` of `file`, a row at a time.
    fn rows_of(&self, file: File, columns: &[CellColumn]) -> Step<RowIter<'static>> {
        let fields = columns.iter().map(|column| Arc::clone(self.field(column.position)));
        let projection = Type::group_type_builder(self.descriptor.name());
        let projection = projection.with_fields(fields.collect()).build().map_err(broken)?;
        let reader = SerializedFileReader::new(file).map_err(broken)?;
        RowIter::from_file_into(Box::new(reader)).project(Some(projection)).map_err(broken)
    }
}

pub fn open_folder(_: &std::path::Path, _: &ReadOptions) -> Step<Opened> {
    Err("its format is not read".into())
}

pub fn open(file: File, options: &ReadOptions) -> Step<Opened> {
    let reader =
        SerializedFileReader::new(file.try_clone().map_err(unreadable)?).map_err(broken)?;
    let schema = Schema::of(&reader);
    // The options of a table that is to be transposed choose among the file's rows.
    let selection = if options.transpose {
        refuse_label(options)?;
        schema.select(&ReadOptions::default())?
    } else {
        schema.select(options)?
    };
    let blocks = ParquetBlocks::new(reader, file, &schema, &selection, options)?;
    let columns = Names::Header(selection.used.iter().map(|&j| schema.names[j].clone()).collect());
    if options.transpose {
        return transpose(columns, vec![], blocks, options);
    }
    let is_f32 = |&position: &usize| schema.field(position).get_physical_type() == Physical::FLOAT;
    let precision =
        if selection.analysed().iter().all(is_f32) { Precision::F32 } else { Precision::F64 };
    Ok(Opened {
        columns,
        categorical: selection.categorical,
        numbers: Numbers::Blocks(Box::new(blocks), precision),
    })
}

/// A column of plain numbers, which is read in batches.
struct BatchColumn {
    /// Its place among the leaves of the file's schema.
    leaf: usize,
    /// Its place among the numbers of a row.
    place: usize,
}

/// A column that is read cell by cell.
struct CellColumn {
    /// Its position in the file.
    position: usize,
    /// Its place among the numbers of a row, if it has one.
    place: Option<usize>,
    /// Whether its cells are kept as labels.
    is_label: bool,
}

struct ParquetBlocks {
    reader: SerializedFileReader<File>,
    batch_columns: Vec<BatchColumn>,
    /// In the file's order.
    cell_columns: Vec<CellColumn>,
    /// The rows of the `cell_columns`.
    cells: RowIter<'static>,
    labels: Vec<String>,
    label: Option<String>,
    note: Option<ReadMessage>,
    width: usize,
    codes: Vec<f64>,
    /// The readers of the `batch_columns` in the current row group.
    readers: Vec<ColumnReader>,
    groups_begun: usize,
    rows_left: usize,
}

/// The next `count` cells of a column, with NaN for a null.
fn batch<T: DataType>(
    column: &mut ColumnReaderImpl<T>,
    count: usize,
    widen: fn(&T::T) -> f64,
) -> Step<Vec<f64>> {
    let mut levels = Vec::new();
    let mut values = Vec::new();
    let (found, ..) =
        column.read_records(count, Some(&mut levels), None, &mut values).map_err(broken)?;
    let mut values = values.iter().map(widen);
    let cell =
        |row: usize| if levels.get(row) == Some(&0) { Some(f64::NAN) } else { values.next() };
    let cells: Option<Vec<f64>> = (0..count).map(cell).collect();
    cells.filter(|_| found == count).ok_or_else(|| damaged("Parquet", "a column is too short"))
}

impl ParquetBlocks {
    /// `reader` and `file` are the same file, since batches and cells are read apart.
    fn new(
        reader: SerializedFileReader<File>,
        file: File,
        schema: &Schema,
        selection: &Selection,
        options: &ReadOptions,
    ) -> Step<Self> {
        let descriptor = &schema.descriptor;
        let leaves: HashMap<usize, usize> = (0..descriptor.num_columns())
            .map(|leaf| (descriptor.get_column_root_idx(leaf), leaf))
            .collect();
        let carried = schema.carried(selection);
        let mut batch_columns = Vec::new();
        let mut cell_columns = Vec::new();
        for &position in &carried {
            cell_columns.push(CellColumn { position, place: None, is_label: true });
        }
        for (place, &position) in selection.used.iter().enumerate() {
            let kind = schema.kind(position);
            if kind == FieldKind::Plain {
                batch_columns.push(BatchColumn { leaf: leaves[&position], place });
            } else {
                let is_label = kind == FieldKind::Text && selection.weights != Some(position);
                cell_columns.push(CellColumn { position, place: Some(place), is_label });
            }
        }
        cell_columns.sort_by_key(|column| column.position);

        let name = |position: usize| schema.names[position].clone();
        let mut note = None;
        if !carried.is_empty() && !selection.explicit {
            let names: Vec<String> = carried.into_iter().map(name).collect();
            note = Some(format!("kept as labels, not analysed: {}", listed(&names)).into());
        }
        let labels = cell_columns.iter().filter(|column| column.is_label);
        let codes = numeric_codes(&options.codes).into_iter();
        Ok(Self {
            reader,
            batch_columns,
            cells: schema.rows_of(file, &cell_columns)?,
            labels: labels.map(|column| name(column.position)).collect(),
            cell_columns,
            label: selection.label.map(name),
            note,
            width: selection.used.len(),
            codes: codes.flat_map(|code| [code, Precision::F32.round(code)]).collect(),
            readers: Vec::new(),
            groups_begun: 0,
            rows_left: 0,
        })
    }

    fn read(&mut self) -> Step<Option<Block>> {
        while self.rows_left == 0 {
            if self.groups_begun == self.reader.num_row_groups() {
                return Ok(None);
            }
            self.begin_group()?;
        }
        let count = BLOCK_CELLS.div_ceil(self.width).min(self.rows_left);
        self.rows_left -= count;
        let labels =
            self.labels.iter().map(|name| Label { name: name.clone(), cells: vec![] }).collect();
        let mut block = Block { values: vec![0.0; count * self.width], labels, ..Block::default() };
        self.read_batches(count, &mut block)?;
        if !self.cell_columns.is_empty() {
            self.read_cells(&mut block)?;
        }
        block.mark_gaps(&self.codes);
        Ok(Some(block))
    }

    fn begin_group(&mut self) -> Step<()> {
        let group = self.reader.get_row_group(self.groups_begun).map_err(broken)?;
        let readers = self.batch_columns.iter().map(|column| group.get_column_reader(column.leaf));
        self.readers = readers.collect::<Result<_, _>>().map_err(broken)?;
        self.rows_left = group.metadata().num_rows().max(0) as usize;
        self.groups_begun += 1;
        Ok(())
    }

    /// Puts the next `count` cells of each of the `batch_columns` into `block`.
    fn read_batches(&mut self, count: usize, block: &mut Block) -> Step<()> {
        for (reader, column) in self.readers.iter_mut().zip(&self.batch_columns) {
            let cells = match reader {
                ColumnReader::DoubleColumnReader(reader) => batch(reader, count, |&x| x),
                ColumnReader::FloatColumnReader(reader) => batch(reader, count, |&x| x.into()),
                ColumnReader::Int32ColumnReader(reader) => batch(reader, count, |&x| x.into()),
                ColumnReader::Int64ColumnReader(reader) => batch(reader, count, |&x| x as f64),
                _ => Err(damaged("Parquet", "a column is not of its stated type")),
            };
            for (row, cell) in cells?.into_iter().enumerate() {
                block.values[row * self.width + column.place] = cell;
            }
        }
        Ok(())
    }

    /// Puts the next cells of the `cell_columns` into each row of `block`.
    fn read_cells(&mut self, block: &mut Block) -> Step<()> {
        for values in block.values.chunks_mut(self.width) {
            let row = self.cells.next().ok_or_else(|| damaged("Parquet", "a column is too short"));
            let row = row?.map_err(broken)?;
            let mut labels = block.labels.iter_mut();
            for ((_, field), column) in row.get_column_iter().zip(&self.cell_columns) {
                let text = cell_text(field);
                if let Some(place) = column.place {
                    values[place] = if column.is_label && !text.is_empty() {
                        A_CATEGORY
                    } else {
                        text.parse().unwrap_or(f64::NAN)
                    };
                }
                if column.is_label
                    && let Some(label) = labels.next()
                {
                    label.cells.push(text);
                }
            }
        }
        Ok(())
    }
}

impl Blocks for ParquetBlocks {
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
