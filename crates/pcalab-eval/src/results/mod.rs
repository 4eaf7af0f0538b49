//! The flat table that every measurement ends in, and that figures, findings and gates start from.

pub(crate) mod files;
mod select;

use std::path::Path;

use pcalab::write_atomically;
use pcalab_data::{Result, as_text};
pub use select::{Row, Rows, median};
use serde::Serialize;
use serde_json::Value;

use self::files::{fault, read_text};

/// The version of the tables' format.
pub const VERSION: u32 = 1;
const MOST_BYTES: u64 = 1_000_000_000;

/// One row's cells, each with its column's name.
pub type Cells = Vec<(String, String)>;

/// The fields of a flat struct. `None` is an empty cell, and so is a number that is not finite.
pub fn cells(record: &impl Serialize) -> Cells {
    let Ok(Value::Object(fields)) = serde_json::to_value(record) else {
        panic!("a record is a struct")
    };
    let text = |value: Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    };
    fields.into_iter().map(|(name, value)| (name, text(value))).collect()
}

/// A table of text cells under named columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results {
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Results {
    /// Reads a table that [`save`](Self::save) wrote.
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, MOST_BYTES)?;
        let mut reader =
            csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text.as_bytes());
        let refuse =
            |why: String| fault(path, format!("{why}; give a results.csv as pcalab wrote it"));
        let owned =
            |record: &csv::StringRecord| record.iter().map(String::from).collect::<Vec<_>>();
        let columns = owned(reader.headers().map_err(|error| refuse(error.to_string()))?);
        let Some(version) = columns.iter().position(|name| name == "format_version") else {
            return Err(refuse(
                "its first line is not names between commas, with `format_version` among them"
                    .into(),
            ));
        };
        let mut rows = Vec::new();
        for record in reader.records() {
            let record = record.map_err(|error| refuse(error.to_string()))?;
            let line = record.position().map_or(0, |position| position.line());
            match record[version].parse() {
                Ok(VERSION) => rows.push(owned(&record)),
                Ok(newer @ 1..) => {
                    return Err(fault(
                        path,
                        format!("it is in format {newer}, which needs a newer pcalab"),
                    ));
                }
                _ if record.iter().all(str::is_empty) => {}
                _ => return Err(refuse(format!("line {line} has no format version"))),
            }
        }
        Ok(Self { columns, rows })
    }

    /// Writes CSV, whole or not at all.
    pub fn save(&self, path: &Path) -> pcalab::Result<()> {
        write_atomically(path, |out| {
            let mut writer = csv::Writer::from_writer(out);
            if !self.columns.is_empty() {
                writer.write_record(&self.columns)?;
            }
            for row in &self.rows {
                writer.write_record(row)?;
            }
            writer.flush()
        })
    }

    /// Adds a row. A column that is new goes after the one before it in `cells`.
    pub fn push(&mut self, cells: Cells) {
        let mut row = vec![String::new(); self.columns.len()];
        let mut next = 0;
        for (name, text) in cells {
            let place = match self.columns.iter().position(|known| *known == name) {
                Some(place) => place,
                None => {
                    self.insert_column(next, name);
                    row.insert(next, String::new());
                    next
                }
            };
            row[place] = as_text(text.trim()).into();
            next = place + 1;
        }
        self.rows.push(row);
    }

    /// Adds a column of empty cells.
    fn insert_column(&mut self, place: usize, name: String) {
        self.columns.insert(place, name);
        for row in &mut self.rows {
            row.insert(place, String::new());
        }
    }

    /// Drops the rows that have no `place`, and sorts the rest by it.
    pub(crate) fn arrange(&mut self, place: impl Fn(Row<'_>) -> Option<usize>) {
        let columns = &self.columns;
        self.rows.retain(|cells| place(Row { columns, cells }).is_some());
        self.rows.sort_by_cached_key(|cells| place(Row { columns, cells }));
    }

    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The columns that say what was run: all before `status`, but for the version and the trial's name.
    pub fn factors(&self) -> impl Iterator<Item = &str> {
        let before = self.columns.iter().map(String::as_str).take_while(|&name| name != "status");
        before.filter(|name| !["format_version", "trial"].contains(name))
    }

    /// The table without its columns of time and memory, which are all that differ between two runs.
    pub fn without_costs(&self) -> Self {
        let is_kept =
            |(name, _): &(String, String)| !name.contains("seconds") && name != "peak_bytes";
        let kept = |row: &Vec<String>| {
            self.columns.iter().cloned().zip(row.clone()).filter(is_kept).collect()
        };
        self.rows.iter().map(kept).collect()
    }

    /// Every row.
    pub fn rows(&self) -> Rows<'_> {
        self.rows.iter().map(|cells| Row { columns: &self.columns, cells }).collect()
    }
}

impl FromIterator<Cells> for Results {
    fn from_iter<I: IntoIterator<Item = Cells>>(rows: I) -> Self {
        let mut results = Self::default();
        for cells in rows {
            results.push(cells);
        }
        results
    }
}
