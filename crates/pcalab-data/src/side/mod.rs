//! A *side table*: labels in a file of their own, with a row for each sample of the data.

mod matching;
mod survey;

use std::path::Path;

use self::matching::Matching;
pub use self::survey::Survey;
use crate::description::distinct;
use crate::error::{Error, Result, Step};
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;
use crate::origin::Origin;
use crate::table::{Label, Table};
use crate::text::columns_of_words;

/// What a column with no name is called.
const UNNAMED: &str = "label";

/// One that has been read, but not yet matched with the data.
pub struct SideTable {
    name: String,
    /// With their first row, which may be a header.
    columns: Vec<Vec<String>>,
    /// The label that the options ask for, if it may be among them.
    label: Option<String>,
}

impl SideTable {
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        let name = path.display().to_string();
        let origin = Origin::open(path).map_err(pcalab::Error::io("read", path))?;
        let columns = origin.content().and_then(|content| columns_of_words(content.bytes, options));
        // The options that would mend a table speak of the data, and not of this file.
        let columns = columns.map_err(|fault| {
            let remedy = ReadRemedy::other("save the labels as CSV, in UTF-8");
            Error::content(&name, ReadMessage::new(fault.text, [remedy]))
        })?;
        let side = Self { name, columns, label: None };
        let is_here = |name: &String| [true, false].iter().any(|&it| side.names(it).contains(name));
        Ok(Self { label: options.label.clone().filter(is_here), ..side })
    }

    /// The names of its columns, if it `has_header` or if it has none.
    fn names(&self, has_header: bool) -> Vec<String> {
        let name = |(column, number): (&Vec<String>, usize)| match column[0].as_str() {
            name if has_header && !name.is_empty() => name.to_string(),
            _ if self.columns.len() == 1 => UNNAMED.into(),
            _ => format!("{UNNAMED}{number}"),
        };
        self.columns.iter().zip(1..).map(name).collect()
    }

    /// The `options` that are left for the data's own file.
    pub fn options_for_data(&self, options: &ReadOptions) -> ReadOptions {
        let label = options.label.clone().filter(|_| self.label.is_none());
        ReadOptions { label, ..options.clone() }
    }

    /// A `fault` in the data, with this table's columns as a remedy if it is about the `label` asked for.
    pub fn advise(&self, mut fault: ReadMessage, label: Option<&str>) -> ReadMessage {
        if label.is_some_and(|label| fault.text.contains(&quoted(label))) {
            let has_header = matching::shows_header(&self.columns).unwrap_or(false);
            let names = listed(&self.names(has_header));
            fault
                .remedies
                .push(ReadRemedy::other(format!("name a column of {}: {names}", self.name)));
        }
        fault
    }

    /// An empty survey of the data that it is to label.
    pub fn survey(&self) -> Survey {
        Survey::new(self.names(true))
    }

    /// Matches it with the data in that `survey`, whose `table` gives the names of the columns.
    pub fn join(self, survey: &Survey, table: &Table) -> Result<SideLabels> {
        let name = self.name.clone();
        self.joined(survey, table).map_err(|fault| Error::content(&name, fault))
    }

    fn joined(self, survey: &Survey, table: &Table) -> Step<SideLabels> {
        let Matching { has_header, key, rows } = Matching::find(&self.columns, survey)?;
        let names = self.names(has_header);
        if let Some(label) = &self.label {
            if !names.contains(label) {
                return Err(
                    format!("it has no column {}, but {}", quoted(label), listed(&names)).into()
                );
            } else if table.header().is_some_and(|header| header.contains(label)) {
                let fault = format!("the data also has a column {}", quoted(label));
                return Err(ReadMessage::new(fault, [ReadRemedy::other("rename one of them")]));
            }
        }
        // The data has the ids already.
        let is_repeat = |place: usize| {
            let is_asked = self.label.as_ref() == Some(&names[place]);
            key.as_ref().is_some_and(|(column, label)| {
                *column == place && (!is_asked || *label == names[place])
            })
        };
        let kept: Vec<usize> = (0..names.len()).filter(|&place| !is_repeat(place)).collect();
        let own = survey.labels.iter().map(String::as_str);
        let all: Vec<&str> = own.chain(kept.iter().map(|&place| names[place].as_str())).collect();
        let names = distinct(&all).split_off(survey.labels.len());

        let how = key.map_or("position".into(), |(_, label)| quoted(&label));
        let note = if names.is_empty() {
            format!("{} holds no labels beside the ids", self.name)
        } else {
            format!("took the labels {} from {}, matched by {how}", listed(&names), self.name)
        };
        let mut columns = self.columns;
        let label = |(name, place)| Label { name, cells: std::mem::take(&mut columns[place]) };
        let labels = names.into_iter().zip(kept).map(label).collect();
        Ok(SideLabels { labels, rows, label: self.label, note: note.into() })
    }
}

/// A side table that has been matched with the data.
pub struct SideLabels {
    /// In the side table's order.
    labels: Vec<Label>,
    /// Its row for each of the file's.
    rows: Vec<usize>,
    label: Option<String>,
    pub note: ReadMessage,
}

impl SideLabels {
    /// Adds them to a `table` of the data.
    pub fn attach(&self, table: &mut Table) {
        let height = table.source().shape().0;
        for Label { name, cells } in &self.labels {
            let cell = |number: usize| {
                let row = self.rows.get(number - 1);
                row.and_then(|&row| cells.get(row)).cloned().unwrap_or_default()
            };
            let numbers = (0..height).map(|row| table.numbering.number(row));
            table.labels.push(Label { name: name.clone(), cells: numbers.map(cell).collect() });
            let before = table.numbering.before;
            for (earlier, row) in table.numbering.omitted.iter_mut().enumerate() {
                let number = before + row.place + earlier + 1;
                row.labels.iter_mut().for_each(|labels| labels.push(cell(number)));
            }
        }
        table.label = table.label.take().or(self.label.clone());
    }
}
