//! What was taken from a file as data, and what was set aside.

use std::fmt;

use pcalab::text;
use pcalab_data::{Table, quoted};
use serde::Serialize;

/// The most labels or columns of categories that the text names.
const LISTED: usize = 5;

/// The parts that a file's rows and columns were given. Displayed, it is one or two sentences.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Intake {
    samples: usize,
    /// How many columns were taken as numbers.
    columns: usize,
    first_column: Option<String>,
    last_column: Option<String>,
    /// The names of the columns of categories.
    categories: Vec<String>,
    /// The names of the labels, which are carried along and not analysed.
    labels: Vec<String>,
}

impl Intake {
    /// That of a `table` with so many `samples`. It holds none of them if its file is read in blocks.
    pub fn of(table: &Table, samples: usize) -> Self {
        let mut names = table.column_names();
        names.truncate(names.len() - table.indicators());
        let categories = Vec::from_iter(table.categories.iter().map(|column| column.name.clone()));
        let labels = table.labels.iter().map(|label| label.name.clone());
        Self {
            samples,
            columns: names.len(),
            first_column: names.first().cloned(),
            last_column: names.last().cloned(),
            labels: labels.filter(|name| !categories.contains(name)).collect(),
            categories,
        }
    }

    fn about_numbers(&self) -> Option<String> {
        let first = quoted(self.first_column.as_ref()?);
        let last = quoted(self.last_column.as_ref()?);
        Some(match self.columns {
            1 => format!("1 column, {first}"),
            2 => format!("2 columns, {first} and {last}"),
            count => format!("{count} columns, {first} to {last}"),
        })
    }
}

impl fmt::Display for Intake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::from_iter(self.about_numbers());
        if !self.categories.is_empty() {
            parts.push(format!("the categories of {}", some_of(&self.categories)));
        }
        write!(
            f,
            "Taken as data: {} in {}.",
            text::count(self.samples, "sample"),
            parts.join(", and ")
        )?;
        if !self.labels.is_empty() {
            write!(f, "\nSet aside as labels: {}.", some_of(&self.labels))?;
        }
        Ok(())
    }
}

fn some_of(names: &[String]) -> String {
    text::some_of(names.iter().map(|name| quoted(name)), LISTED)
}
