//! The coding of a data frame's columns of categories.

use pcalab::{Categorical, MatRef, Source};
use pcalab_data::{CategoryColumn, with_indicators};
use pyo3::prelude::*;

use crate::array::Outgoing;
use crate::errors::{check_room, exception};
use crate::rows::Rows;
use crate::worker;

/// A column's name, its levels, and its cells, where `None` is a missing value.
type ColumnFields = (String, Vec<String>, Vec<Option<String>>);

/// The different values among the `cells` of the column called `name`.
#[pyfunction]
pub fn levels(name: &str, cells: Vec<Option<String>>) -> PyResult<Vec<String>> {
    Ok(Categorical::of(name, &cells).map_err(exception)?.levels)
}

/// A table of `count` rows as it is analysed: any `numbers`, and then an indicator for each level of each
/// of the `columns`.
#[pyfunction]
pub fn coded<'py>(
    py: Python<'py>,
    count: usize,
    numbers: Option<&Bound<'py, PyAny>>,
    columns: Vec<ColumnFields>,
) -> PyResult<Bound<'py, PyAny>> {
    let numbers = numbers.map(Rows::new).transpose()?;
    let numbers = match &numbers {
        Some(numbers) => numbers.source(),
        None => Source::F64(MatRef::from_column_major_slice(&[], count, 0)),
    };
    let mut width = numbers.shape().1;
    let mut categories = Vec::new();
    for (name, levels, cells) in columns {
        width += levels.len();
        categories.push(CategoryColumn { categorical: Categorical { name, levels }, cells });
    }
    check_room(count * width)?;
    let table = worker::in_any_pool(py, || -> pcalab::Result<Outgoing> {
        let cells = with_indicators(numbers, &categories)?;
        Ok(Source::F64(MatRef::from_row_major_slice(&cells, count, width)).into())
    })?;
    Ok(table.map_err(exception)?.into_numpy(py))
}
