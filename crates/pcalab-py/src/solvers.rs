//! Outside solvers: those of a file, and those that run in this interpreter.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pcalab::{Error, Family};
use pcalab_eval::Solver;
use pcalab_eval::solver::{Program, Provenance, Usage};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::function_exception;
use crate::worker::Caller;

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
struct InThisInterpreter {
    run: Arc<Py<PyAny>>,
    caller: Caller,
}

impl Program for InThisInterpreter {
    fn run(&self, folder: &Path, threads: usize, time_limit: f64) -> Result<Usage, String> {
        let run = self.run.clone();
        let arguments = (folder.to_owned(), threads, time_limit);
        match self.caller.call(move |py| run.call1(py, arguments)?.extract(py)) {
            Some(None) => Ok(Usage::default()),
            Some(Some(reason)) => Err(reason),
            None => Err("it was interrupted".into()),
        }
    }
}

impl Solvers {
    /// Those of the file, and then the extra ones, which the `caller` runs.
    pub fn read(self, caller: &Caller) -> PyResult<Vec<Solver>> {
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
            let program = InThisInterpreter { run: run.into(), caller: caller.clone() };
            let solver = Solver::new(&name, family, program, provenance);
            solvers.push(solver.map_err(function_exception)?);
        }
        Ok(solvers)
    }
}
