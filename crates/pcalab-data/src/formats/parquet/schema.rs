//! The columns of one file: what they are called, and what they hold.

use std::ops::Range;

use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as Physical};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::{ColumnDescriptor, Type};
use pcalab::Precision;

use super::meaning::{Meaning, described, meanings};
use crate::description::distinct;

/// The type of a single value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// Decimals count as `f64`.
    Float(Precision),
    Integer,
    Truth,
    /// Text, dates and all else.
    Word,
    /// The type of a column that has nothing but nulls.
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Single,
    /// A list of numbers.
    List,
    /// Any other list, or a map.
    Nested,
}

/// Where a column's cells are.
#[derive(Clone, Debug)]
pub enum Home {
    /// At this place among the file's leaves.
    Leaf(usize),
    /// In the name of a folder above the file, which gives this value to every row.
    Folder(String),
    /// In the footer, which gives the first of some whole numbers and the step between them.
    Range { start: i64, step: i64 },
}

#[derive(Clone, Debug)]
pub struct Column {
    /// A member of a struct is called `struct.member`.
    pub name: String,
    pub home: Home,
    pub shape: Shape,
    pub value: Value,
    pub meaning: Option<Meaning>,
}

impl Value {
    fn of(leaf: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        match (leaf.physical_type(), leaf.converted_type(), leaf.logical_type_ref()) {
            (.., Some(LogicalType::Unknown)) => Self::Null,
            (Physical::BOOLEAN, ..) => Self::Truth,
            (Physical::FLOAT, ..) | (.., Some(LogicalType::Float16)) => Self::Float(Precision::F32),
            (Physical::DOUBLE, ..) | (_, DECIMAL, _) => Self::Float(Precision::F64),
            (Physical::INT32 | Physical::INT64, NONE, None)
            | (_, INT_8 | INT_16 | INT_32 | INT_64 | UINT_8 | UINT_16 | UINT_32 | UINT_64, _) => {
                Self::Integer
            }
            _ => Self::Word,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Float(_) | Self::Integer)
    }

    /// The type that holds both, if there is one.
    pub fn with(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Null, either) | (either, Self::Null) => Some(either),
            _ if self == other => Some(self),
            _ if self.is_number() && other.is_number() => Some(Self::Float(Precision::F64)),
            _ => None,
        }
    }
}

/// The columns of the file with this `footer`.
pub fn columns(footer: &FileMetaData) -> Vec<Column> {
    let schema = footer.schema_descr();
    let mut fields = Vec::new();
    add_members(schema.root_schema(), "", &mut fields);
    let names = distinct(&fields.iter().map(|field| field.0.as_str()).collect::<Vec<_>>());
    let meanings = meanings(footer);
    let column = |(name, (_, leaves)): (String, &(String, Range<usize>))| {
        let leaf = schema.column(leaves.start);
        let value = Value::of(&leaf);
        let shape = match leaf.max_rep_level() {
            0 => Shape::Single,
            1 if leaves.len() == 1 && (value.is_number() || value == Value::Null) => Shape::List,
            _ => Shape::Nested,
        };
        // A struct describes its row, as the size and the path of an image do.
        let is_member = shape == Shape::Single && leaf.path().parts().len() > 1;
        let meaning = meanings.get(&name).cloned().or(is_member.then_some(Meaning::Names));
        Column { name, home: Home::Leaf(leaves.start), shape, value, meaning }
    };
    names.into_iter().zip(&fields).map(column).collect()
}

/// pandas's index, if that is a range which says more than the places of the rows.
pub fn range_index(footer: &FileMetaData) -> Option<Column> {
    let about = described(footer, "pandas");
    let range = &about["index_columns"][0];
    let (start, step) = (range["start"].as_i64()?, range["step"].as_i64()?);
    let name = range["name"].as_str();
    // A program that drops rows may leave the description as it was.
    let span = range["stop"].as_i64()?.checked_sub(start)?;
    let last = step.checked_mul(footer.num_rows().checked_sub(1)?)?;
    let rest = span.checked_sub(last)?;
    let fits = rest.signum() == step.signum() && rest.unsigned_abs() <= step.unsigned_abs();
    (fits && (name, start, step) != (None, 0, 1)).then(|| Column {
        name: name.unwrap_or("__index_level_0__").into(),
        home: Home::Range { start, step },
        shape: Shape::Single,
        value: Value::Word,
        meaning: Some(Meaning::Names),
    })
}

/// Adds the name and the leaves of each member of a `group`, and of the structs within it.
fn add_members(group: &Type, prefix: &str, fields: &mut Vec<(String, Range<usize>)>) {
    for field in group.get_fields() {
        let name = format!("{prefix}{}", field.name());
        let info = field.get_basic_info();
        let is_struct = field.is_group()
            && info.converted_type() == ConvertedType::NONE
            && info.repetition() != Repetition::REPEATED;
        if is_struct {
            add_members(field, &format!("{name}."), fields);
        } else if count_leaves(field) > 0 {
            let first = fields.last().map_or(0, |last| last.1.end);
            fields.push((name, first..first + count_leaves(field)));
        }
    }
}

fn count_leaves(field: &Type) -> usize {
    if field.is_primitive() { 1 } else { field.get_fields().iter().map(|f| count_leaves(f)).sum() }
}
