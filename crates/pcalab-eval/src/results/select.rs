//! Picking rows out of a table, and summing them up.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Deref;

/// One row of a table.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub(super) columns: &'a [String],
    pub(super) cells: &'a [String],
}

impl<'a> Row<'a> {
    /// A cell, which is empty if the table has no such column.
    pub fn text(self, column: &str) -> &'a str {
        self.columns.iter().position(|name| name == column).map_or("", |place| &self.cells[place])
    }

    /// Every cell, with its column's name.
    pub fn cells(self) -> Vec<(String, String)> {
        self.columns.iter().cloned().zip(self.cells.iter().cloned()).collect()
    }

    /// A cell, if it holds a finite number.
    pub fn number(self, column: &str) -> Option<f64> {
        self.text(column).parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// Whether a cell holds `value`, or the same number in another spelling.
    pub fn has(self, column: &str, value: &str) -> bool {
        self.text(column) == value
            || self.number(column).is_some_and(|number| value.parse() == Ok(number))
    }
}

/// Some rows of a table.
#[derive(Clone, Debug, Default)]
pub struct Rows<'a>(Vec<Row<'a>>);

impl<'a> Deref for Rows<'a> {
    type Target = [Row<'a>];
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> FromIterator<Row<'a>> for Rows<'a> {
    fn from_iter<I: IntoIterator<Item = Row<'a>>>(rows: I) -> Self {
        Self(rows.into_iter().collect())
    }
}

impl<'a> Rows<'a> {
    /// The rows that `keep` accepts.
    pub fn such_that(&self, keep: impl Fn(Row<'a>) -> bool) -> Self {
        self.iter().copied().filter(|&row| keep(row)).collect()
    }

    /// The rows with `value` in `column`.
    pub fn with(&self, column: &str, value: impl Display) -> Self {
        let value = value.to_string();
        self.such_that(|row| row.has(column, &value))
    }

    /// The groups of rows that agree in `key`, in order of first appearance.
    pub fn grouped<K: std::hash::Hash + Eq>(&self, key: impl Fn(Row<'a>) -> K) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        let mut places = HashMap::new();
        for &row in self.iter() {
            let place = *places.entry(key(row)).or_insert(groups.len());
            groups.resize_with(places.len(), Self::default);
            groups[place].0.push(row);
        }
        groups
    }

    /// The groups of rows that agree in `columns`.
    pub fn groups(&self, columns: &[impl AsRef<str>]) -> Vec<Self> {
        self.grouped(|row| {
            columns.iter().map(|column| row.text(column.as_ref())).collect::<Vec<_>>()
        })
    }

    /// The first row's cell.
    pub fn text(&self, column: &str) -> &'a str {
        self.first().map_or("", |row| row.text(column))
    }

    /// The numbers in a column, ascending.
    pub fn numbers(&self, column: &str) -> Vec<f64> {
        let mut numbers: Vec<f64> = self.iter().filter_map(|row| row.number(column)).collect();
        numbers.sort_by(f64::total_cmp);
        numbers
    }

    /// The median of the numbers in a column, or NaN if there are none.
    pub fn median(&self, column: &str) -> f64 {
        median(&self.numbers(column))
    }

    /// The least number in a column, or NaN if there are none.
    pub fn least(&self, column: &str) -> f64 {
        self.numbers(column).first().copied().unwrap_or(f64::NAN)
    }

    /// The greatest number in a column, or NaN if there are none.
    pub fn most(&self, column: &str) -> f64 {
        self.numbers(column).last().copied().unwrap_or(f64::NAN)
    }
}

/// The median of ascending numbers, or NaN if there are none.
pub fn median(sorted: &[f64]) -> f64 {
    match sorted.len() {
        0 => f64::NAN,
        count => sorted[(count - 1) / 2].midpoint(sorted[count / 2]),
    }
}
