//! A matrix that another program saved as its answer, with whatever names its rows and columns have.

use std::io::Read;
use std::path::Path;

use pcalab::{Mat, Source};

use crate::error::{Error, Result};
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::ReadOptions;
use crate::origin::{Origin, unreadable};
use crate::selection::NO_LABELS;
use crate::table::Table;

/// What plink calls the columns that name a sample.
const PLINK_IDS: [&str; 4] = ["#FID", "FID", "#IID", "IID"];

/// Numbers that were saved elsewhere, and their names.
#[derive(Clone, Debug)]
pub struct SavedMatrix {
    /// What messages call it.
    pub name: String,
    /// The numbers, as they were laid out.
    pub values: Mat<f64>,
    /// Each column of labels, with a cell for each row.
    pub row_names: Vec<Vec<String>>,
    /// A name for each column, if there was a header.
    pub column_names: Option<Vec<String>>,
}

impl SavedMatrix {
    /// Numbers in memory, with no names.
    pub fn new(name: &str, numbers: Source<'_>) -> Self {
        let (rows, columns) = numbers.shape();
        let values = Mat::from_fn(rows, columns, |i, j| numbers.get(i, j));
        Self { name: name.into(), values, row_names: Vec::new(), column_names: None }
    }

    /// Reads a file in any format that [`Table::read`] takes, or one of plink's `.eigenvec` files.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let origin = Origin::open(path).map_err(pcalab::Error::io("read", path))?;
        let options = ReadOptions::default();
        let bytes = (|| {
            let mut bytes = Vec::new();
            let mut content = origin.content()?.bytes.take(options.room() as u64 + 1);
            content.read_to_end(&mut bytes).map_err(unreadable)?;
            options.check_room(bytes.len(), "it").map(|()| bytes)
        })();
        let read = bytes.map_err(|fault| Error::content(&name, fault));
        read.and_then(|bytes| Self::parse(&name, &bytes)).map_err(without_options)
    }

    fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let ids = str::from_utf8(bytes).map_or(0, id_columns);
        // Ids may be numbers, and an answer may well run in steps.
        let positions = (1..=ids).map(|position| position.to_string());
        let labels = positions.chain([NO_LABELS.into()]).collect();
        let options = ReadOptions { labels, allows_vector: true, ..ReadOptions::default() };
        let table = table_of(name, bytes, options)?;
        let (rows, columns) = table.source().shape();
        let options = ReadOptions::default();
        let cells = rows.saturating_mul(columns);
        let room = options.check_room(cells.saturating_mul(size_of::<f64>()), "its numbers");
        room.map_err(|fault| Error::content(name, fault))?;

        let mut saved = Self::new(name, table.source());
        saved.column_names = table.header().map(Vec::from);
        saved.row_names = table.labels.into_iter().map(|label| label.cells).collect();
        let Ok(text) = str::from_utf8(bytes) else { return Ok(saved) };
        if saved.starts_with_row_numbers(text) {
            saved.values = saved.values.subcols(1, columns - 1).to_owned();
        } else if columns == 1 && saved.starts_with_header_of_variances(text) {
            saved.values = saved.values.subrows(1, rows - 1).to_owned();
        }
        Ok(saved)
    }

    /// The same without any numbers that stand beside `PC1`, `PC2` and so on. In a file of scores, those
    /// are labels, such as clusters.
    pub fn without_numeric_labels(self) -> Self {
        let Some(names) = &self.column_names else { return self };
        let is_component = |&j: &usize| {
            names[j].strip_prefix("PC").is_some_and(|number| number.parse::<usize>().is_ok())
        };
        let kept: Vec<usize> = (0..names.len()).filter(is_component).collect();
        if kept.first().is_none_or(|&first| names[first] != "PC1") {
            return self;
        }
        Self {
            values: Mat::from_fn(self.values.nrows(), kept.len(), |i, j| self.values[(i, kept[j])]),
            column_names: Some(kept.iter().map(|&j| names[j].clone()).collect()),
            ..self
        }
    }

    /// Whether its one column is the 0 with which pandas heads a series, and then variances as it writes them.
    fn starts_with_header_of_variances(&self, text: &str) -> bool {
        let mut lines = text.trim_start_matches('\u{feff}').split_whitespace();
        let is_of_pandas = lines.next() == Some("0") && lines.all(|line| line.contains(['.', 'e']));
        let rest: Vec<f64> = self.values.col(0).iter().skip(1).copied().collect();
        let Some(&first) = rest.first() else { return false };
        // A variance is negative only by rounding.
        let possible = -f64::from(f32::EPSILON).sqrt() * first..=first;
        is_of_pandas && first > 0.0 && rest.iter().all(|other| possible.contains(other))
    }

    /// Whether its first column only counts the rows, as R and pandas write it with no name above it.
    fn starts_with_row_numbers(&self, text: &str) -> bool {
        if self.values.ncols() < 2 || self.column_names.is_some() || !self.row_names.is_empty() {
            return false;
        }
        let counts_from = |start: usize| {
            self.values.col(0).iter().zip(start..).all(|(&cell, count)| cell == count as f64)
        };
        let mut cells = self.values.col_iter().flat_map(|column| column.iter());
        // Two numbers may count by chance, and so may the entries of an axis in whole numbers.
        let stands_out = self.values.nrows() > 2 && cells.any(|cell| cell.fract() != 0.0);
        let is_quoted = text.contains("\n\"1\" ");
        (counts_from(0) || counts_from(1)) && (stands_out || is_quoted)
    }
}

/// A first row that may or may not be a header is one only if it counts from 0, as pandas writes it.
fn table_of(name: &str, bytes: &[u8], options: ReadOptions) -> Result<Table> {
    let with_header =
        |header| Table::parse(name, bytes, &ReadOptions { header, ..options.clone() });
    match with_header(None) {
        Err(Error::Content { fault, .. }) if fault.remedies.contains(&ReadRemedy::SettleHeader) => {
            let table = with_header(Some(false))?;
            let counts =
                (0..table.source().shape().1).all(|j| table.source().get(0, j) == j as f64);
            if counts { with_header(Some(true)) } else { Ok(table) }
        }
        other => other,
    }
}

/// How many of the first columns of a `text` are plink's ids.
///
/// plink 2 names them in a header. plink 1.9 writes none, and starts each line with two ids and then
/// entries of vectors of length 1.
fn id_columns(text: &str) -> usize {
    let text = text.trim_start_matches('\u{feff}');
    let first = text.lines().next().unwrap_or_default();
    let names = first.split([' ', '\t', ',', ';', '"']).filter(|name| !name.is_empty());
    let is_id_name = |name: &&str| PLINK_IDS.iter().any(|id| name.eq_ignore_ascii_case(id));
    // A table that R saved again has its row names first, under an empty name.
    let starts_with_name = !first.starts_with([',', ';', '\t']) && !first.starts_with("\"\"");
    let named = names.take(2).take_while(is_id_name).count();
    if named > 0 {
        return named + usize::from(!starts_with_name);
    }
    let is_id = |cell: &str| {
        let is_measure = cell.parse::<f64>().is_ok() && cell.contains(['.', '-']);
        !is_measure && !cell.contains([',', ';', '|', '"', '\t'])
    };
    let separator = if first.contains('\t') { '\t' } else { ' ' };
    let mut has_fraction = false;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let mut cells = line.split(separator).map(str::trim).filter(|cell| !cell.is_empty());
        let has_ids = cells.by_ref().take(2).all(is_id);
        match cells.next().map(str::parse::<f64>) {
            Some(Ok(entry)) if has_ids && entry.abs() < 1.0 => has_fraction |= entry != 0.0,
            _ => return 0,
        }
    }
    if has_fraction { 2 } else { 0 }
}

/// An `error` without the remedies that are options for reading, since an answer is read with none.
fn without_options(error: Error) -> Error {
    let Error::Content { name, fault } = error else { return error };
    let remedy =
        ReadRemedy::other("save the answer again as a plain table, with a number in every cell");
    Error::content(&name, ReadMessage::new(fault.text, [remedy]))
}
