//! A table as a spec describes it: which columns of the results make its rows, its columns and its cells.

use std::collections::HashMap;

use pcalab::Result;
use pcalab_eval::results::{Results, Rows};
use pcalab_eval::sweep::Outline;
use serde::Deserialize;

use super::cell::{Statistic, falls_short, number};
use super::columns::{describe, label, values};
use super::factors::{nested, problem_columns, solver_columns};
use super::selection::{
    Filter, check_count, check_names, check_some, listed, one_or_more, select, values_by_column,
};
use crate::Align::{Left, Right};
use crate::TextTable;
use crate::table::{CaptionedTable, MARK};

const MOST_COLUMNS: usize = 100;
const MOST_ROWS: usize = 10_000;

/// One of a spec's `[[tables]]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tabulation {
    /// The name of its files, without their endings; by default `VALUE-table`.
    pub name: Option<String>,
    /// Its heading.
    pub title: Option<String>,
    /// The columns of the results that tell its rows apart; by default those of the problem.
    #[serde(default, deserialize_with = "one_or_more")]
    pub rows: Option<Vec<String>>,
    /// Those that tell its columns apart; by default those of the solver, unless `rows` has the backend.
    #[serde(default, deserialize_with = "one_or_more")]
    pub columns: Option<Vec<String>>,
    /// Those that its cells show; by default `seconds`.
    #[serde(default, deserialize_with = "one_or_more")]
    pub value: Option<Vec<String>>,
    /// Which number stands for the trials of a cell.
    #[serde(default)]
    pub statistic: Statistic,
    /// For some columns, the values that a row must have to count.
    #[serde(default, rename = "where", deserialize_with = "values_by_column")]
    pub filter: Filter,
}

impl Tabulation {
    /// The tables that a spec describes.
    pub(super) fn of_outline(outline: &Outline) -> pcalab_data::Result<Vec<Self>> {
        let tables = outline.tables::<Self>()?;
        check_names("tables", tables.iter().map(Self::name)).map_err(|why| outline.fault(why))?;
        Ok(tables)
    }

    /// The name of its files, without their endings.
    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("{}-table", self.values()[0]))
    }

    fn values(&self) -> Vec<&str> {
        let given = listed(&self.value);
        if given.is_empty() { vec!["seconds"] } else { given }
    }

    /// What a message calls it.
    fn mention(&self) -> String {
        format!("the table `{}`", self.name())
    }

    /// The rows that it sums up. Fails if it names a column that `results` lacks.
    pub(super) fn selected<'a>(&self, results: &'a Results) -> Result<Rows<'a>> {
        let named = [listed(&self.rows), listed(&self.columns), self.values()].concat();
        select(results, &self.mention(), &named, &self.filter)
    }

    /// Fills it from `results`.
    pub fn table(&self, results: &Results) -> Result<CaptionedTable> {
        let user = self.mention();
        let given = [listed(&self.rows), listed(&self.columns)].concat();
        let values = self.values();
        let rows = self.selected(results)?;
        check_some(&rows, &user)?;
        let down = match self.rows {
            Some(_) => listed(&self.rows),
            None => problem_columns(results, &rows, &given),
        };
        let across = match self.columns {
            None if !down.contains(&"backend") => solver_columns(results, &rows, &down),
            _ => listed(&self.columns),
        };
        let (lines, groups) = (nested(&rows, &down), nested(&rows, &across));
        check_count(lines.len(), MOST_ROWS, "rows", &user)?;
        check_count(groups.len() * values.len(), MOST_COLUMNS, "columns", &user)?;

        let names: Vec<String> = groups.iter().map(|group| describe(group[0], &across)).collect();
        let mut columns: Vec<_> = down.iter().map(|column| (label(column).into(), Left)).collect();
        for name in &names {
            columns.extend(values.iter().map(|value| (self.heading(name, value), Right)));
        }
        let line = |line: &Rows<'_>| {
            let parts = line.groups(&across).into_iter();
            let parts: HashMap<_, _> =
                parts.map(|part| (describe(part[0], &across), part)).collect();
            let mut cells: Vec<String> =
                down.iter().map(|column| line.text(column).into()).collect();
            for part in names.iter().map(|name| parts.get(name)) {
                cells.extend(
                    values
                        .iter()
                        .map(|value| part.map_or(String::new(), |rows| self.cell(rows, value))),
                );
            }
            cells
        };
        let table = TextTable { columns, rows: lines.iter().map(line).collect() };

        let mut notes = Vec::new();
        if let ([value], false) = (&values[..], across.is_empty()) {
            notes.push(format!("Cells: {}.", label(value)));
        }
        notes.extend(self.statistic.note(results, &rows, &[down, across].concat()));
        if table.rows.iter().flatten().any(|cell| cell.ends_with(MARK)) {
            notes.push(format!("{MARK} marks a cell with a trial that was not ok."));
        }
        Ok(CaptionedTable {
            title: self.title.clone().unwrap_or_default(),
            table,
            note: notes.join(" "),
        })
    }

    /// The heading over one `value` of the group of this `name`.
    fn heading(&self, name: &str, value: &str) -> String {
        match (name, self.values().len()) {
            ("", _) => label(value).into(),
            (_, 1) => name.into(),
            _ => format!("{name}: {value}"),
        }
    }

    /// The statistic of a column of numbers, or the different words in any other.
    fn cell(&self, rows: &Rows<'_>, column: &str) -> String {
        let mark = if falls_short(rows) { MARK } else { "" };
        if let Some(value) = self.statistic.of(rows, column) {
            return number(value, 3) + mark;
        }
        let mut words = values(rows, column);
        words.retain(|word| !word.is_empty());
        if words.is_empty() { format!("–{mark}") } else { words.join(", ") }
    }
}
