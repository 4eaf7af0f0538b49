//! A TOML table as a grid: each list is an axis, and each point takes one value from every list.

use toml::{Table, Value};

use crate::results::Cells;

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
    for (key, values) in table {
        let plain = |value: &Value| match *value {
            Value::Array(_) | Value::Table(_) | Value::Datetime(_) => None,
            // 1e5 is as good a count as 100000, and the same value.
            Value::Float(whole) if whole.fract() == 0.0 && whole.abs() < 9e15 => {
                Some(Value::Integer(whole as i64))
            }
            _ => Some(value.clone()),
        };
        let values: Vec<Value> = (axis(values).iter().map(plain).collect::<Option<Vec<_>>>())
            .filter(|values| !values.is_empty())
            .ok_or_else(|| format!("`{key}` must be a number, a text, true or false, or a list of one or more of them"))?;
        let extended = |point: &Table, value: &Value| {
            point.clone().into_iter().chain([(key.clone(), value.clone())]).collect()
        };
        points = points
            .iter()
            .flat_map(|point| values.iter().map(move |value| extended(point, value)))
            .collect();
    }
    Ok(points)
}

/// Moves `keys` out of `table`.
pub fn take(table: &mut Table, keys: &[&str]) -> Table {
    let taken;
    (taken, *table) =
        std::mem::take(table).into_iter().partition(|(key, _)| keys.contains(&key.as_str()));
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
