//! Outside solvers: those of a file, and those that run in this interpreter.

use std::path::{Path, PathBuf};

use pcalab::{Error, Family};
use pcalab_eval::Solver;
use pcalab_eval::solver::{Program, Provenance, Usage};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::function_exception;

/// The attributes of `pcalab._types.Solvers`.
#[derive(FromPyObject)]
pub struct Solvers {
    file: Option<PathBuf>,
    extra: Vec<Extra>,
}

/// The attributes of `pcalab._types.Extra`.
#[derive(FromPyObject)]
struct Extra {
    name: String,
    /// Its family and its provenance, as JSON.
    about: String,
    run: Py<PyAny>,
}

/// A Python function of the arguments of [`Program::run`], which returns the reason if it fails.
struct InThisInterpreter(Py<PyAny>);

impl Program for InThisInterpreter {
    fn run(&self, folder: &Path, threads: usize, time_limit: f64) -> Result<Usage, String> {
        let call = |py: Python<'_>| self.0.call1(py, (folder, threads, time_limit))?.extract(py);
        match Python::try_attach(call) {
            Some(Ok(None)) => Ok(Usage::default()),
            Some(Ok(Some(reason))) => Err(reason),
            Some(Err(error)) => Err(PyErr::to_string(&error)),
            None => Err("the interpreter has stopped".into()),
        }
    }
}

impl Solvers {
    /// Those of the file, and then the extra ones.
    pub fn read(self) -> PyResult<Vec<Solver>> {
        let listed = self.file.as_deref().map(Solver::read_all).transpose();
        let mut solvers = listed.map_err(function_exception)?.unwrap_or_default();
        for Extra { name, about, run } in self.extra {
            if solvers.iter().any(|solver| solver.name() == name) {
                let allowed = "one that the file of solvers does not have";
                return Err(function_exception(Error::invalid(
                    "an extra solver's name",
                    name,
                    allowed,
                )));
            }
            let (family, provenance): (Family, Provenance) = serde_json::from_str(&about)
                .map_err(|error| PyValueError::new_err(format!("extra[{name:?}]: {error}")))?;
            let solver = Solver::new(&name, family, InThisInterpreter(run), provenance);
            solvers.push(solver.map_err(function_exception)?);
        }
        Ok(solvers)
    }
}
