//! Whoever takes part in a comparison or a sweep: a backend, or an outside solver.

use pcalab::{Backend, Description, Error, Result, backends};
use serde_json::Value;

use crate::solver::Solver;

pub(crate) enum Contender {
    /// With its settings as text, which a backend gives only to its owner.
    Backend(Box<dyn Backend>, String),
    Solver(Solver),
}

impl From<Box<dyn Backend>> for Contender {
    fn from(mut backend: Box<dyn Backend>) -> Self {
        let settings: Vec<String> = backend.settings().iter().map(ToString::to_string).collect();
        Self::Backend(backend, settings.join(" "))
    }
}

impl From<Solver> for Contender {
    fn from(solver: Solver) -> Self {
        Self::Solver(solver)
    }
}

impl Contender {
    pub fn describe(&self) -> Description {
        match self {
            Self::Backend(backend, _) => backend.describe(),
            Self::Solver(solver) => solver.describe(),
        }
    }

    pub fn is_outside(&self) -> bool {
        matches!(self, Self::Solver(_))
    }

    /// Its settings, as `KEY=VALUE` with spaces between.
    pub fn settings(&self) -> String {
        match self {
            Self::Backend(_, settings) => settings.clone(),
            Self::Solver(solver) => solver.assignments().join(" "),
        }
    }

    /// Has the next run of an outside solver start in a new process.
    pub fn restart(&self) {
        if let Self::Solver(solver) = self {
            solver.restart();
        }
    }

    pub fn takes_missing_values(&self) -> bool {
        matches!(self, Self::Backend(backend, _) if backend.abilities().missing_values)
    }
}

/// The backends and the outside solvers of a comparison, with their settings applied.
pub struct Lineup {
    /// For [`Compare::run`](crate::Compare::run).
    pub backends: Vec<Box<dyn Backend>>,
    /// For [`Compare::solvers`](crate::Compare::solvers).
    pub solvers: Vec<Solver>,
}

impl Lineup {
    /// All the `solvers`, and the backends among the `names`; with no names, every backend. Each of the
    /// `settings` is `[NAME.]KEY=VALUE`.
    pub fn chosen(names: &[String], solvers: Vec<Solver>, settings: &[String]) -> Result<Self> {
        let mut backends = if names.is_empty() { backends::registry() } else { Vec::new() };
        for name in names.iter().map(|name| name.trim()) {
            if solvers.iter().all(|solver| solver.name() != name) {
                backends.push(backends::by_name(name)?);
            }
        }
        let mut lineup = Self { backends, solvers };
        for assignment in settings {
            let is_taken = lineup.configure_solvers(assignment)?;
            match backends::configure(&mut lineup.backends, assignment) {
                Err(Error::UnknownSetting { .. }) if is_taken => {}
                outcome => outcome?,
            }
        }
        Ok(lineup)
    }

    /// Applies an `assignment` to each solver that it is meant for, and tells whether there was one.
    fn configure_solvers(&mut self, assignment: &str) -> Result<bool> {
        let Some((key, text)) = assignment.split_once('=') else { return Ok(false) };
        let (key, text) = (key.trim(), text.trim());
        let value: Value = serde_json::from_str(text).unwrap_or_else(|_| text.into());
        let mut is_taken = false;
        for solver in &mut self.solvers {
            let own = key.strip_prefix(solver.name()).and_then(|rest| rest.strip_prefix('.'));
            if own.is_some() || solver.has_setting(key) {
                solver.set(own.unwrap_or(key), value.clone())?;
                is_taken = true;
            }
        }
        Ok(is_taken)
    }
}
