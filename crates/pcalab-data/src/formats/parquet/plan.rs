//! What is taken from each column, and where that goes in a row.

use std::collections::BTreeMap;

use pcalab::Precision;

use super::flat::Flat;
use super::schema::{Shape, Value};
use crate::description::{Cell, Spelling, truth};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::options::{Decimal, ReadOptions, numeric_codes};
use crate::table::Label;

/// The number for a category in words. It only shows that the cell is there, so it must be no one's
/// code for a missing value.
const A_CATEGORY: f64 = f64::MIN_POSITIVE;

/// How a column's cells are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Take {
    Numbers,
    /// Lists of this length.
    Vectors(usize),
    /// Text, which must spell a number if it is used.
    Text,
    /// Text that names a category.
    Levels,
}

/// Entries of a column that stay side by side in a row.
pub struct Run {
    entry: usize,
    place: usize,
    length: usize,
}

/// The reading of one column.
pub struct Reading {
    /// Its position in the table.
    pub position: usize,
    pub name: String,
    pub take: Take,
    /// Whether its text is kept.
    pub is_label: bool,
    pub runs: Vec<Run>,
}

impl Reading {
    fn width(&self) -> usize {
        if let Take::Vectors(width) = self.take { width } else { 1 }
    }

    /// Copies its `numbers` to their places in `rows` of this `width`.
    pub fn put_in_place<T: Copy>(&self, numbers: &[T], rows: &mut [T], width: usize) {
        for &Run { entry, place, length } in &self.runs {
            let pairs = rows.chunks_exact_mut(width).zip(numbers.chunks_exact(self.width()));
            if length == 1 {
                pairs.for_each(|(row, own)| row[place] = own[entry]);
            } else {
                pairs.for_each(|(row, own)| {
                    row[place..][..length].copy_from_slice(&own[entry..][..length]);
                });
            }
        }
    }
}

pub struct Plan {
    /// In the table's order.
    pub readings: Vec<Reading>,
    /// The numbers in a row.
    pub width: usize,
    /// That of the columns that are analysed.
    pub precision: Precision,
    pub numeric_codes: Vec<f64>,
    spelling: Spelling,
}

impl Plan {
    /// For rows of the `used` columns of a `table`, of which the last so many are `categorical`, and
    /// with these `labels`.
    pub fn new(
        table: &Flat,
        (used, categorical): (&[usize], usize),
        labels: &[usize],
        options: &ReadOptions,
    ) -> Step<Self> {
        let reading = |position: usize, take: Take| Reading {
            position,
            name: table.names[position].clone(),
            take,
            is_label: false,
            runs: Vec::new(),
        };
        let mut readings = BTreeMap::new();
        for &position in labels {
            table.check_single(position)?;
            readings.insert(position, Reading { is_label: true, ..reading(position, Take::Text) });
        }
        let mut precision = Precision::F32;
        for (place, &flat) in used.iter().enumerate() {
            let (position, entry) = table.home_of(flat);
            let column = &table.columns[position];
            let is_category = place >= used.len() - categorical;
            let take = match (column.shape, column.value) {
                (Shape::List, _) if flat != position => Take::Vectors(table.width_of(position)),
                _ if is_category => Take::Levels,
                (_, Value::Word) => Take::Text,
                _ => Take::Numbers,
            };
            if flat == position {
                table.check_single(position)?;
            }
            let is_weights = place == 0 && options.weights.is_some() && !options.transpose;
            if column.value != Value::Float(Precision::F32) && !is_weights {
                precision = Precision::F64;
            }
            let reading = readings.entry(position).or_insert_with(|| reading(position, take));
            reading.take = take;
            reading.is_label |= take == Take::Levels;
            match reading.runs.last_mut() {
                Some(run) if (run.entry + run.length, run.place + run.length) == (entry, place) => {
                    run.length += 1;
                }
                _ => reading.runs.push(Run { entry, place, length: 1 }),
            }
        }
        Ok(Self {
            readings: readings.into_values().collect(),
            width: used.len(),
            precision,
            numeric_codes: numeric_codes(&options.codes),
            spelling: Spelling::new(options.decimal.or(Some(Decimal::Point)), options),
        })
    }

    pub fn labels(&self) -> impl Iterator<Item = &Reading> {
        self.readings.iter().filter(|reading| reading.is_label)
    }

    pub fn empty_labels(&self) -> Vec<Label> {
        self.labels().map(|label| Label { name: label.name.clone(), cells: Vec::new() }).collect()
    }

    /// The cells that are decoded for each row, whether or not they are used.
    pub fn cells_read_a_row(&self) -> usize {
        self.readings.iter().map(Reading::width).sum()
    }

    /// The number that stands for a `text` in a column that is read so. An error gives its `place`.
    pub fn number(&self, text: &str, take: Take, place: impl Fn() -> String) -> Step<f64> {
        let text = text.trim();
        match self.spelling.cell(text) {
            // The format has nulls of its own, so a category such as `NA` or `None` is meant as one.
            Cell::Missing if take == Take::Levels && self.spelling.is_usual_gap(text) => {
                Ok(A_CATEGORY)
            }
            Cell::Missing => Ok(f64::NAN),
            _ if take == Take::Levels => Ok(A_CATEGORY),
            Cell::Number(number) => Ok(number),
            _ => truth(text).ok_or_else(|| {
                ReadMessage::new(
                    format!("{} is not a number, at {}", quoted(text), place()),
                    [ReadRemedy::NameMissingCode, ReadRemedy::ExcludeColumn],
                )
            }),
        }
    }
}
