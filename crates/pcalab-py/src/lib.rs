//! The compiled half of the Python package. It converts, and leaves the mathematics to the library.

mod advice;
mod array;
mod attributes;
mod compare;
mod diagnosis;
mod errors;
mod model;
mod options;
mod sparse;
mod study;
mod summary;
mod worker;

use std::ffi::OsString;
use std::sync::LazyLock;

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
    LazyLock::force(&advice::STORED_RATES);
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("NARROWEST_FOR_PURSUIT", pcalab::backends::Robust::NARROWEST)?;
    module.add_class::<model::Model>()?;
    module.add_class::<sparse::Sparse>()?;
    module.add_class::<summary::Summary>()?;
    module.add("RULES", pcalab::Rule::ALL.map(|rule| rule.to_string()))?;
    module.add_class::<study::Scree>()?;
    module.add_function(wrap_pyfunction!(study::evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(study::write, module)?)?;
    module.add_function(wrap_pyfunction!(study::fidelity, module)?)?;
    module.add_function(wrap_pyfunction!(diagnosis::levels, module)?)?;
    module.add_function(wrap_pyfunction!(diagnosis::indicators, module)?)?;
    module.add_class::<compare::Comparison>()?;
    module.add_function(wrap_pyfunction!(options::classical_backends, module)?)?;
    module.add_function(wrap_pyfunction!(advice::advise, module)?)?;
    module.add_function(wrap_pyfunction!(advice::calibration_notice, module)?)?;
    module.add_function(wrap_pyfunction!(errors::check_room, module)?)?;
    module.add_function(wrap_pyfunction!(worker::cores, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(provoke_panic, module)?)
}
