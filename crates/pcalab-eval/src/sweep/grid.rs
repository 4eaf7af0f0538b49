//! A TOML table as a grid: each list is an axis, and each point takes one value from every list.

use toml::{Table, Value};

use crate::results::Cells;

/// Up to here, `f64` holds every whole number.
const LARGEST_EXACT: f64 = 9e15;

/// The values along one axis.
pub fn axis(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// How many points there are.
pub fn size(table: &Table) -> usize {
    table.values().fold(1, |size, value| size.saturating_mul(axis(value).len()))
}

/// Every point, with the last axis varying fastest.
pub fn points(table: &Table) -> Result<Vec<Table>, String> {
    let mut points = vec![Table::new()];
    for (key, listed) in table {
        let values = plain_values(listed).ok_or_else(|| {
            format!(
                "`{key}` must be a number, a text, true or false, or a list of one or more of them"
            )
        })?;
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
        ref other => other.to_string(),
    }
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
