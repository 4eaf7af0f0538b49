//! What tells one version of a solver from another.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Settings;

/// What a manifest records of a solver.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The command, as it was written.
    pub command: Vec<String>,
    /// The SHA-256 of each file that the command names or that Python imports from outside its
    /// installed packages, and of any variables that it is given.
    pub sources: BTreeMap<String, String>,
    /// The settings that it has unless a spec gives others.
    pub settings: Settings,
    /// The versions that it has reported.
    pub versions: BTreeMap<String, String>,
}

impl Provenance {
    /// Whether `other` is the same code with the same settings. Its libraries may differ.
    pub fn is_same_solver(&self, other: &Self) -> bool {
        self.command == other.command
            && self.sources == other.sources
            && self.settings == other.settings
    }

    /// Takes in further `versions`. If a library has had several, they are all kept.
    pub fn add_versions(&mut self, versions: &BTreeMap<String, String>) {
        for (name, version) in versions {
            let known = self.versions.entry(name.clone()).or_insert_with(|| version.clone());
            if known.split(" and ").all(|other| other != version) {
                *known += &format!(" and {version}");
            }
        }
    }
}
