//! A figure as a spec describes it: which columns of the results go where.

use serde::{Deserialize, Deserializer};
use toml::{Table, Value};

use super::grid;
use crate::results::{Results, Rows};

/// One of a spec's `[[figures]]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plot {
    /// The name of its file, without `.svg`; by default `Y-by-X`.
    pub name: Option<String>,
    /// Its heading.
    pub title: Option<String>,
    /// The column across.
    pub x: String,
    /// The column up.
    pub y: String,
    /// The columns that tell lines apart; by default the backend and any of its settings that vary.
    #[serde(default, deserialize_with = "one_or_more")]
    pub series: Option<Vec<String>>,
    /// The columns that tell panels apart; by default whatever else varies, but for the seed.
    #[serde(default, deserialize_with = "one_or_more")]
    pub panels: Option<Vec<String>>,
    /// For some columns, the values that a row must have to be drawn.
    #[serde(default, rename = "where")]
    pub filter: Table,
    /// By default logarithmic for errors, times and sizes, and for whatever spans a factor of 30.
    pub x_scale: Option<Scale>,
    /// Likewise.
    pub y_scale: Option<Scale>,
    /// By default what the column means, with its unit.
    pub x_label: Option<String>,
    /// Likewise.
    pub y_label: Option<String>,
}

/// How numbers are laid along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scale {
    /// By equal steps.
    Linear,
    /// By equal factors.
    Log,
}

fn one_or_more<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    Ok(Some(grid::axis(&Value::deserialize(deserializer)?).iter().map(grid::text).collect()))
}

impl Plot {
    /// `y` against `x`, with everything else left to the results.
    pub fn new(x: &str, y: &str) -> Self {
        Self { x: x.into(), y: y.into(), ..Self::default() }
    }

    /// The same, drawing only the rows with one of `values` in `column`.
    pub fn only(mut self, column: &str, values: &[impl ToString]) -> Self {
        self.filter.insert(
            column.into(),
            values.iter().map(ToString::to_string).collect::<Vec<_>>().into(),
        );
        self
    }

    /// The same, with panels by `columns`.
    pub fn panels(self, columns: &[&str]) -> Self {
        Self { panels: Some(columns.iter().map(ToString::to_string).collect()), ..self }
    }

    /// The same, with lines by `columns`.
    pub fn series(self, columns: &[&str]) -> Self {
        Self { series: Some(columns.iter().map(ToString::to_string).collect()), ..self }
    }

    /// The name of its file, without `.svg`.
    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("{}-by-{}", self.y, self.x))
    }

    /// The rows that it draws. Fails if it names a column that `results` lacks.
    pub fn rows<'a>(&self, results: &'a Results) -> pcalab::Result<Rows<'a>> {
        let lists = [&self.series, &self.panels].into_iter().flatten().flatten();
        let mut named = [&self.x, &self.y].into_iter().chain(lists).chain(self.filter.keys());
        if let Some(absent) = named.find(|name| !results.columns().contains(name)) {
            return Err(pcalab::Error::invalid(
                format!("a column of the figure `{}`", self.name()),
                format!("`{absent}`"),
                format!("one of {}", results.columns().join(", ")),
            ));
        }
        Ok(results.rows().such_that(|row| {
            let allows = |(column, values): (&String, &Value)| {
                grid::axis(values).iter().any(|value| row.has(column, &grid::text(value)))
            };
            self.filter.iter().all(allows)
        }))
    }
}
