//! A TOML table as a grid: each list is an axis, and each point takes one value from every list.

use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use crate::results::Cells;

/// The result of reading part of a spec. Its error still lacks the file's name.
pub type SpecResult<T> = Result<T, String>;

/// Up to here, `f64` holds every whole number.
const LARGEST_EXACT: f64 = 9e15;
/// The key whose one value is a list, so that it takes a list of lists to make an axis.
const LIST_KEY: &str = "singular_values";
/// The most items of a list that a cell shows.
const SHOWN_ITEMS: usize = 8;

/// The values along one axis.
pub fn axis(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The values along the axis of this `key`.
pub fn along<'a>(key: &str, value: &'a Value) -> &'a [Value] {
    let values = axis(value);
    let is_one_list = key == LIST_KEY && !values.iter().any(Value::is_array);
    if is_one_list { std::slice::from_ref(value) } else { values }
}

/// How many points there are.
pub fn size(table: &Table) -> usize {
    table.iter().fold(1, |size, (key, value)| size.saturating_mul(along(key, value).len()))
}

/// Every point, with the last axis varying fastest.
pub fn points(table: &Table) -> Result<Vec<Table>, String> {
    let mut points = vec![Table::new()];
    for (key, listed) in table {
        let values = checked_values(key, listed)?;
        let mut extended = Vec::new();
        for point in &points {
            for value in &values {
                let mut point = point.clone();
                point.insert(key.clone(), value.clone());
                extended.push(point);
            }
        }
        points = extended;
    }
    Ok(points)
}

fn checked_values(key: &str, listed: &Value) -> Result<Vec<Value>, String> {
    if key != LIST_KEY {
        return plain_values(listed).ok_or_else(|| {
            format!(
                "`{key}` must be a number, a text, true or false, or a list of one or more of them"
            )
        });
    }
    let list = |value: &Value| plain_values(value).map(Value::Array);
    let lists: Option<_> = along(key, listed).iter().map(list).collect();
    lists.ok_or_else(|| format!("`{key}` must be a list of numbers, or a list of such lists"))
}

/// The values along an axis, unless there are none or one of them could not stand in a cell.
fn plain_values(listed: &Value) -> Option<Vec<Value>> {
    let mut values = Vec::new();
    for value in axis(listed) {
        values.push(match *value {
            Value::Array(_) | Value::Table(_) | Value::Datetime(_) => return None,
            // 1e5 is as good a count as 100000, and the same value.
            Value::Float(whole) if whole.fract() == 0.0 && whole.abs() < LARGEST_EXACT => {
                Value::Integer(whole as i64)
            }
            _ => value.clone(),
        });
    }
    if values.is_empty() { None } else { Some(values) }
}

/// Moves `keys` out of `table`.
pub fn take(table: &mut Table, keys: &[&str]) -> Table {
    let (taken, rest) =
        std::mem::take(table).into_iter().partition(|(key, _)| keys.contains(&key.as_str()));
    *table = rest;
    taken
}

/// A value as it stands in a cell.
pub fn text(value: &Value) -> String {
    match *value {
        Value::String(ref text) => text.clone(),
        Value::Integer(round) if round != 0 && round % 1_000_000 == 0 => format!("{round:e}"),
        Value::Float(number) => format!("{number:?}"),
        Value::Array(ref items) => list_text(items),
        ref other => other.to_string(),
    }
}

/// A long list is cut short, and the start of its SHA-256 tells it from any other.
fn list_text(items: &[Value]) -> String {
    let items: Vec<String> = items.iter().map(text).collect();
    let whole = items.join(", ");
    if items.len() <= SHOWN_ITEMS {
        return format!("[{whole}]");
    }
    let hash: String =
        Sha256::digest(whole)[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    let last = &items[items.len() - 1];
    format!("[{}, …, {last}] ({} values, {hash})", items[..2].join(", "), items.len())
}

/// The values that a key of a spec gives, alone or in a list, as they stand in the cells of results.
pub fn listed_values(value: &Value) -> Vec<String> {
    axis(value).iter().map(text).collect()
}

/// A point's keys and values.
pub fn cells(point: &Table) -> Cells {
    point.iter().map(|(key, value)| (key.clone(), text(value))).collect()
}

/// ` KEY=VALUE` for each, in an order that does not depend on the spec's.
pub fn assignments(cells: &[(String, String)]) -> String {
    let mut pairs: Vec<String> =
        cells.iter().map(|(key, value)| format!(" {key}={value}")).collect();
    pairs.sort();
    pairs.concat()
}

/// A `table` as a `T`.
pub fn typed<T: DeserializeOwned>(table: Table) -> SpecResult<T> {
    table
        .try_into()
        .map_err(|error: toml::de::Error| error.to_string().trim_end().replace('\n', " "))
}

/// Takes the tables under `key` out of `top`.
pub fn tables(top: &mut Table, key: &str) -> SpecResult<Vec<Table>> {
    let listed = top.remove(key).unwrap_or(Value::Array(vec![]));
    let tables: Option<_> = axis(&listed).iter().map(|item| item.as_table().cloned()).collect();
    tables.ok_or_else(|| format!("`{key}` must be tables, each under a line [[{key}]]"))
}
