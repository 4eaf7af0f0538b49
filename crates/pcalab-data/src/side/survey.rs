//! What a pass over the data shows of its rows: how many they are, and what may name them.

use std::collections::HashSet;

use crate::options::Missing;
use crate::table::Table;

/// The label that [`Missing::Drop`] gives rows that have none.
const ROW_NUMBERS: &str = "row";

#[derive(Default)]
pub struct Survey {
    /// The labels that are worth gathering by their names alone.
    wanted: Vec<String>,
    /// The names of all the data's labels.
    pub labels: Vec<String>,
    /// The cells of those that may name the rows, one for each of the `numbers`.
    pub namings: Vec<(String, Vec<String>)>,
    /// The number in its file, from 1, of each row that gets results.
    pub numbers: Vec<usize>,
    /// The file's rows, with those that were dropped or skipped.
    pub all_rows: usize,
}

/// Whether most `cells` differ, as ids do and classes do not.
pub fn are_ids(cells: &[String]) -> bool {
    2 * cells.iter().collect::<HashSet<_>>().len() > cells.len()
}

impl Survey {
    pub(super) fn new(wanted: Vec<String>) -> Self {
        Self { wanted, ..Self::default() }
    }

    /// Takes in the next `table` of the data.
    pub fn add(&mut self, table: &Table) {
        if self.numbers.is_empty() {
            self.labels = table.labels.iter().map(|label| label.name.clone()).collect();
            let is_made_up = |name: &str| table.missing == Missing::Drop && name == ROW_NUMBERS;
            let given = table.labels.iter().filter(|label| !is_made_up(&label.name));
            let likely = given.filter(|it| are_ids(&it.cells) || self.wanted.contains(&it.name));
            self.namings = likely.map(|label| (label.name.clone(), Vec::new())).collect();
        }
        let numbering = &table.numbering;
        let height = table.source().shape().0;
        self.all_rows = numbering.before + height + numbering.omitted.len();
        self.numbers.extend((0..height).map(|row| numbering.number(row)));
        for (earlier, row) in numbering.omitted.iter().enumerate() {
            let number = numbering.before + row.place + earlier + 1;
            self.numbers.extend(row.labels.as_ref().map(|_| number));
        }
        for (name, cells) in &mut self.namings {
            if let Some(place) = table.labels.iter().position(|label| label.name == *name) {
                cells.extend_from_slice(&table.labels[place].cells);
                let empty = numbering.empty_rows(0).map(|(_, labels)| labels.get(place).cloned());
                cells.extend(empty.map(Option::unwrap_or_default));
            }
            cells.resize(self.numbers.len(), String::new());
        }
    }
}
