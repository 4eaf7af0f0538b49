//! The compiled half of the Python package. It converts, and leaves the mathematics to the library.

// No module imports one from a later group.
mod array;
mod keys;
mod rates;
mod wording;
mod worker;

mod errors;

mod reading;
mod solvers;
mod sparse;

mod table;

mod options;
mod rows;

mod operator;
mod summary;

mod input;

mod fit;

mod apply;
mod attributes;

mod findings;

mod advice;
mod categories;
mod compare;
mod embeddings;
mod evaluation;
mod generate;
mod grade;
mod model;
mod scree;
mod sweep;

use std::ffi::OsString;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: pcalab_eval::CountingAllocator = pcalab_eval::CountingAllocator;

/// threadpoolctl tells this library from others called `_core` by this symbol.
// SAFETY: nothing else in a process has a symbol of this name.
#[unsafe(no_mangle)]
static PCALAB_CORE: u8 = 0;

/// Runs the `pcalab` command, and returns its exit status.
#[pyfunction]
fn command(arguments: Vec<OsString>) -> u8 {
    // The importing thread belongs to a pool of one, and the command must use the global pool.
    std::thread::spawn(|| pcalab_cli::run(arguments)).join().unwrap_or(101)
}

/// Panics on a worker, so that a test can see the interpreter survive it.
#[pyfunction]
fn provoke_panic(py: Python<'_>, is_quick: bool) -> PyResult<()> {
    worker::run(py, 0, is_quick, || panic!("on request"))
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    worker::enlist_this_thread();
    // Reading them asks rayon for its threads, which only a thread in a pool may do.
    rates::stored();

    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("CLASSICAL_BACKENDS", options::classical_backends())?;
    module.add("DEFAULT_LEVEL", pcalab_study::DEFAULT_LEVEL)?;
    module.add("PYTHON_HOST", pcalab_eval::solver::PYTHON_HOST)?;
    module.add("MalformedAnswer", module.py().get_type::<grade::MalformedAnswer>())?;
    module.add("RULES", pcalab::Rule::ALL.map(|rule| rule.to_string()))?;

    module.add_class::<compare::Comparison>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<operator::Operator>()?;
    module.add_class::<reading::Reading>()?;
    module.add_class::<scree::Scree>()?;
    module.add_class::<sparse::Sparse>()?;
    module.add_class::<summary::Summary>()?;
    module.add_class::<table::Table>()?;

    module.add_function(wrap_pyfunction!(advice::advise, module)?)?;
    module.add_function(wrap_pyfunction!(categories::coded, module)?)?;
    module.add_function(wrap_pyfunction!(categories::levels, module)?)?;
    module.add_function(wrap_pyfunction!(embeddings::judge_embeddings, module)?)?;
    module.add_function(wrap_pyfunction!(errors::check_room, module)?)?;
    module.add_function(wrap_pyfunction!(evaluation::evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(findings::write_page, module)?)?;
    module.add_function(wrap_pyfunction!(generate::generate, module)?)?;
    module.add_function(wrap_pyfunction!(grade::grade, module)?)?;
    module.add_function(wrap_pyfunction!(input::column_variances, module)?)?;
    module.add_function(wrap_pyfunction!(rates::calibration_notice, module)?)?;
    module.add_function(wrap_pyfunction!(sweep::gate, module)?)?;
    module.add_function(wrap_pyfunction!(sweep::merge, module)?)?;
    module.add_function(wrap_pyfunction!(sweep::regress, module)?)?;
    module.add_function(wrap_pyfunction!(sweep::spec_text, module)?)?;
    module.add_function(wrap_pyfunction!(sweep::sweep, module)?)?;
    module.add_function(wrap_pyfunction!(worker::cores, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(provoke_panic, module)?)
}
