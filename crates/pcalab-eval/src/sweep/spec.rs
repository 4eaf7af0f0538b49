//! A spec, and the trials that it lists. `docs/sweeps.md` describes the keys.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pcalab_data::Result;

pub(super) use super::expansion::Scope;
use super::expansion::trials_of;
use super::outline::{Outline, read_spec};
use super::roster::{Registry, Roster};
use super::shard::Shard;
use super::trial::{DataOrigin, Trial, TrialData, by_problem};
use crate::solver::Solver;

/// A grid of trials, and how to present their results.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The TOML that it was read from.
    pub text: String,
    /// Its title, figures and tables.
    pub outline: Outline,
    /// In the order of the results.
    pub trials: Vec<Trial>,
    /// The share of the whole sweep that those are, if they are not all of it.
    pub(super) shard: Option<Shard>,
    /// It has only the outside solvers that the whole sweep runs.
    pub(super) roster: Roster,
}

impl Spec {
    /// Reads a spec for the built-in backends.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_for(path, Roster::with_solvers(Vec::new()))
    }

    /// Reads a spec for the backends and outside solvers of a `roster`.
    pub fn read_for(path: &Path, roster: Roster) -> Result<Self> {
        Self::parse_for(&read_spec(path)?, path, roster)
    }

    /// Reads a spec for the backends in `registry`. `path` names it in messages, and data files are
    /// found from its folder.
    pub fn parse(text: &str, path: &Path, registry: Registry) -> Result<Self> {
        Self::parse_for(text, path, Roster { registry, solvers: Vec::new() })
    }

    /// [`parse`](Self::parse) for the backends and outside solvers of a `roster`.
    pub fn parse_for(text: &str, path: &Path, roster: Roster) -> Result<Self> {
        Self::parse_within(text, path, roster, Scope::Everything)
    }

    pub(super) fn parse_within(
        text: &str,
        path: &Path,
        mut roster: Roster,
        scope: Scope<'_>,
    ) -> Result<Self> {
        let (outline, grid) = Outline::split(text, path)?;
        let folder = path.parent().unwrap_or(path);
        let trials = trials_of(grid, folder, &roster, scope).map_err(|why| outline.fault(why))?;
        let used: HashSet<&str> = trials.iter().map(|trial| &*trial.method.name).collect();
        roster.solvers.retain(|solver| used.contains(solver.name()));
        Ok(Self { text: text.into(), outline, trials, shard: None, roster })
    }

    /// The outside solvers that the whole sweep runs.
    pub fn solvers(&self) -> impl Iterator<Item = &Solver> {
        self.roster.solvers.iter()
    }

    /// Only the trials of a `shard`, if there is one.
    pub(super) fn into_shard(self, shard: Option<Shard>) -> Result<Self> {
        let Some(own) = shard else { return Ok(self) };
        let problems = by_problem(&self.trials);
        if problems.len() < own.count() {
            let problems = pcalab::text::count(problems.len(), "problem");
            let why = format!("it has {problems}, and each shard needs one; use fewer shards");
            return Err(self.outline.fault(why));
        }
        let trials = own.share(problems).flatten().cloned().collect();
        Ok(Self { trials, shard, ..self })
    }

    /// The path of each data file that its trials read, by its name in the spec.
    pub(super) fn files(&self) -> BTreeMap<&str, &Path> {
        let mut files = BTreeMap::new();
        for trial in &self.trials {
            if let DataOrigin::File { written, path, .. } = &trial.data.origin {
                files.insert(written.as_str(), path.as_path());
            }
        }
        files
    }

    /// Has its trials read each of its [`files`](Self::files) from a new place.
    pub(super) fn move_files(&mut self, places: &BTreeMap<String, PathBuf>) {
        for trials in self.trials.chunk_by_mut(|a, b| Arc::ptr_eq(&a.data, &b.data)) {
            let mut data = TrialData::clone(&trials[0].data);
            let DataOrigin::File { written, path, .. } = &mut data.origin else { continue };
            path.clone_from(&places[written]);
            let data = Arc::new(data);
            for trial in trials {
                trial.data = data.clone();
            }
        }
    }
}
