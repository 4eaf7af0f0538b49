//! A figure as a spec describes it: which columns of the results go where.

use std::collections::{BTreeMap, HashSet};

use pcalab_eval::results::{Results, Rows};
use pcalab_eval::sweep::{Outline, listed_values};
use serde::{Deserialize, Deserializer};
use toml::{Table, Value};

use crate::figure::Scale;

/// The most bytes in the name of a figure's file.
const LONGEST_NAME: usize = 100;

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
    #[serde(default, rename = "where", deserialize_with = "values_by_column")]
    pub filter: BTreeMap<String, Vec<String>>,
    /// By default logarithmic for errors, times and sizes, and for whatever spans a factor of 30.
    pub x_scale: Option<Scale>,
    /// The scale up, with the same default as the scale across.
    pub y_scale: Option<Scale>,
    /// By default what the column means, with its unit.
    pub x_label: Option<String>,
    /// The label up, with the same default as the label across.
    pub y_label: Option<String>,
}

fn one_or_more<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    Ok(Some(listed_values(&Value::deserialize(deserializer)?)))
}

fn values_by_column<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, Vec<String>>, D::Error> {
    let table = Table::deserialize(deserializer)?;
    Ok(table.into_iter().map(|(column, values)| (column, listed_values(&values))).collect())
}

impl Plot {
    /// The figures that `spec` describes. Ask for them before running the sweep, so that a mistake in
    /// one of them shows at once.
    pub fn of_spec(spec: &Outline) -> pcalab_data::Result<Vec<Self>> {
        let mut plots = Vec::new();
        let mut names = HashSet::new();
        for (plot, number) in spec.figures::<Self>()?.into_iter().zip(1..) {
            let name = plot.name();
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            let is_new = names.insert(name.to_lowercase());
            if !(is_plain && is_new && (1..=LONGEST_NAME).contains(&name.len())) {
                return Err(spec.fault(format!(
                    "[[figures]] number {number} is called `{name}`; \
                     give it a `name` of its own, of letters, digits and hyphens"
                )));
            }
            plots.push(plot);
        }
        Ok(plots)
    }

    /// `y` against `x`, with everything else left to the results.
    pub fn new(x: &str, y: &str) -> Self {
        Self { x: x.into(), y: y.into(), ..Self::default() }
    }

    /// Draws only the rows with one of `values` in `column`.
    pub fn only(mut self, column: &str, values: &[impl ToString]) -> Self {
        self.filter.insert(column.into(), values.iter().map(ToString::to_string).collect());
        self
    }

    /// Tells panels apart by `columns`.
    pub fn panels(self, columns: &[&str]) -> Self {
        Self { panels: Some(columns.iter().map(ToString::to_string).collect()), ..self }
    }

    /// Tells lines apart by `columns`.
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
            let mut conditions = self.filter.iter();
            conditions.all(|(column, values)| values.iter().any(|value| row.has(column, value)))
        }))
    }
}
