//! The backends and outside solvers that a spec can name.

use pcalab::{Backend, Error, Family, Result, backends};
use toml::Table;

use crate::compare::contender::Contender;
use crate::results::Cells;
use crate::solver::Solver;

/// Makes a list of backends with their default settings.
pub type Registry = fn() -> Vec<Box<dyn Backend>>;

/// All that a spec can name. The spec itself names no program, so it is safe to open anyone's.
#[derive(Clone, Debug)]
pub struct Roster {
    /// The backends.
    pub registry: Registry,
    /// The outside solvers.
    pub solvers: Vec<Solver>,
}

/// A name on the roster, with one choice of settings.
#[derive(Debug)]
pub(super) struct Method {
    pub name: String,
    /// The settings as they stand in the results.
    pub settings: Cells,
    /// The same settings with their types, for an outside solver.
    pub values: Table,
}

impl Roster {
    /// The built-in backends, and these `solvers`.
    pub fn with_solvers(solvers: Vec<Solver>) -> Self {
        Self { registry: backends::registry, solvers }
    }

    /// What a spec runs if it lists nothing: the classical backends, and every solver.
    pub(super) fn usual_names(&self) -> Vec<&'static str> {
        let about = (self.registry)().into_iter().map(|backend| backend.describe());
        let classical = about.filter(|about| about.family == Family::Classical);
        classical.map(|about| about.name).chain(self.solvers.iter().map(Solver::name)).collect()
    }

    pub(super) fn contender(&self, method: &Method) -> Result<Contender> {
        if let Some(solver) = self.solvers.iter().find(|solver| solver.name() == method.name) {
            let mut solver = solver.clone();
            for (key, value) in &method.values {
                solver.set(key, serde_json::json!(value))?;
            }
            return Ok(solver.into());
        }
        let mut chosen = [self.backend(&method.name)?];
        for (key, value) in &method.settings {
            backends::configure(&mut chosen, &format!("{key}={value}"))?;
        }
        let [backend] = chosen;
        Ok(backend.into())
    }

    fn backend(&self, name: &str) -> Result<Box<dyn Backend>> {
        backends::among((self.registry)(), name).map_err(|error| {
            let Error::UnknownBackend { name, mut known } = error else { return error };
            for solver in &self.solvers {
                known += &format!(", {}", solver.name());
            }
            if self.solvers.is_empty() {
                known += ", or give the file of solvers that names it";
            }
            Error::UnknownBackend { name, known }
        })
    }
}
