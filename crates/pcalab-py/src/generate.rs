//! Generated data, and the truth about it.

use pcalab::{Precision, Source, Stored};
use pcalab_data::{Generated, Truth};
use pcalab_eval::sweep::recipe_of;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::array::Outgoing;
use crate::errors::{BYTES_A_CELL, check_room, function_exception};
use crate::keys::table_of;
use crate::sparse::compressed_rows;
use crate::worker;

/// The `shape`, the `data` and each field of the truth. Sparse data is in compressed rows.
#[pyfunction]
pub fn generate<'py>(
    keys: &Bound<'py, PyDict>,
    seed: u64,
    is_f32: bool,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let py = keys.py();
    let recipe = recipe_of(&table_of(keys)?).map_err(PyValueError::new_err)?;
    check_room(recipe.bytes() as usize / BYTES_A_CELL)?;
    let precision = if is_f32 { Precision::F32 } else { Precision::F64 };
    let made = worker::run(py, threads, false, move || {
        recipe.stored(seed, precision).map_err(function_exception)
    });
    let Generated { data, truth } = made?;
    let array = |source: Source<'_>| -> PyResult<_> {
        Ok(worker::borrow(py, threads, || Outgoing::from(source))?.into_numpy(py))
    };

    let fields = PyDict::new(py);
    fields.set_item("shape", data.source().shape())?;
    match &data {
        Stored::Sparse(matrix) => fields.set_item("data", compressed_rows(py, matrix.view()))?,
        dense => fields.set_item("data", array(dense.source())?)?,
    }
    let Truth { clean, variances, axes, positions, groups, corrupt_cells, corrupt_rows } = truth;
    let clean = clean.map(|clean| array(Source::F64(clean.as_ref())));
    fields.set_item("clean", clean.transpose()?)?;
    fields.set_item("components", array(Source::F64(axes.transpose()))?)?;
    fields.set_item("variances", variances)?;
    fields.set_item("positions", positions)?;
    fields.set_item("groups", groups)?;
    fields.set_item("corrupt_cells", corrupt_cells)?;
    fields.set_item("corrupt_rows", corrupt_rows)?;
    Ok(fields)
}
