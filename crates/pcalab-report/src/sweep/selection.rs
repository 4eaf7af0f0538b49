//! What a spec's figures and tables share: their names, and the choice of their rows and columns.

use std::collections::{BTreeMap, HashSet};

use pcalab::{Error, Result};
use pcalab_eval::results::{Results, Rows};
use pcalab_eval::sweep::listed_values;
use serde::{Deserialize, Deserializer};
use toml::{Table, Value};

/// The most bytes in the name of a file.
const LONGEST_NAME: usize = 100;

/// For some columns, the values that a row must have.
pub type Filter = BTreeMap<String, Vec<String>>;

pub fn one_or_more<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    Ok(Some(listed_values(&Value::deserialize(deserializer)?)))
}

pub fn values_by_column<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Filter, D::Error> {
    let table = Table::deserialize(deserializer)?;
    Ok(table.into_iter().map(|(column, values)| (column, listed_values(&values))).collect())
}

/// The columns in a list that may not have been given.
pub fn listed(list: &Option<Vec<String>>) -> Vec<&str> {
    list.iter().flatten().map(String::as_str).collect()
}

/// Checks that each of the spec's `[[key]]` tables names a plain file of its own.
pub fn check_names(key: &str, names: impl Iterator<Item = String>) -> Result<(), String> {
    let mut seen = HashSet::new();
    for (name, number) in names.zip(1..) {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let is_new = seen.insert(name.to_lowercase());
        if !(is_plain && is_new && (1..=LONGEST_NAME).contains(&name.len())) {
            return Err(format!(
                "[[{key}]] number {number} is called `{name}`; \
                 give it a `name` of its own, of letters, digits and hyphens"
            ));
        }
    }
    Ok(())
}

/// The rows that pass `filter`. Fails if `results` lacks a column that is `named` by `user`, a figure or a table.
pub fn select<'a>(
    results: &'a Results,
    user: &str,
    named: &[&str],
    filter: &Filter,
) -> Result<Rows<'a>> {
    let mut named = named.iter().copied().chain(filter.keys().map(String::as_str));
    if let Some(absent) = named.find(|name| results.columns().iter().all(|known| known != name)) {
        return Err(Error::invalid(
            format!("a column of {user}"),
            format!("`{absent}`"),
            format!("one of {}", results.columns().join(", ")),
        ));
    }
    Ok(results.rows().such_that(|row| {
        filter.iter().all(|(column, values)| values.iter().any(|value| row.has(column, value)))
    }))
}

/// Refuses a filter that has left `user` no `rows`.
pub fn check_some(rows: &Rows<'_>, user: &str) -> Result<()> {
    if rows.is_empty() {
        let remedy = "true of some; check its spelling";
        return Err(Error::invalid(format!("`where` in {user}"), "true of no row", remedy));
    }
    Ok(())
}

/// Refuses a `count` of `things` in `user` that is over the `most` that can be shown.
pub fn check_count(count: usize, most: usize, things: &str, user: &str) -> Result<()> {
    if count > most {
        return Err(Error::invalid(
            format!("the number of {things} in {user}"),
            count.to_string(),
            format!("at most {most}; pick some rows with `where`"),
        ));
    }
    Ok(())
}
