//! Python's dictionaries as the tables of a spec.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyRange, PyTuple};
use toml::{Table, Value};

/// No spec nests deeper, and a list that holds itself must not overflow the stack.
const MOST_DEPTH: usize = 8;

/// The table of these `keys`, without those that are None.
pub fn table_of(keys: &Bound<'_, PyDict>) -> PyResult<Table> {
    table_at(keys, 0)
}

fn table_at(keys: &Bound<'_, PyDict>, depth: usize) -> PyResult<Table> {
    let mut table = Table::new();
    for (key, value) in keys.iter().filter(|(_, value)| !value.is_none()) {
        let key = key.to_string();
        let value = value_at(&key, &value, depth)?;
        table.insert(key, value);
    }
    Ok(table)
}

fn value_at(key: &str, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    let refusal = || {
        let allowed = "a number, a text, a path, True or False, or a list or a dict of those";
        PyTypeError::new_err(format!("`{key}` holds {value:?}, but must be {allowed}"))
    };
    let py = value.py();
    if depth > MOST_DEPTH {
        Err(refusal())
    } else if let Ok(keys) = value.cast::<PyDict>() {
        table_at(keys, depth + 1).map(Value::Table)
    } else if value.is_instance_of::<PyList>()
        || value.is_instance_of::<PyTuple>()
        || value.is_instance_of::<PyRange>()
    {
        let items = value.try_iter()?.map(|item| value_at(key, &item?, depth + 1));
        items.collect::<PyResult<_>>().map(Value::Array)
    } else if value.is_instance_of::<PyBool>() {
        value.extract().map(Value::Boolean)
    } else if value.is_instance_of::<PyInt>() {
        value.extract().map(Value::Integer).or_else(|_| value.extract().map(Value::Float))
    } else if let Ok(plain) = value.call_method0("tolist") {
        // NumPy's arrays and scalars.
        value_at(key, &plain, depth + 1)
    } else if let Ok(text) = py.import("os")?.call_method1("fspath", (value,)) {
        text.extract().map(Value::String).map_err(|_| refusal())
    } else {
        value.extract().map(Value::Float).map_err(|_| refusal())
    }
}
