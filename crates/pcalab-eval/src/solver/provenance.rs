//! What tells one version of a solver from another.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Settings;

/// What joins the versions of a library that has had several.
const BETWEEN_VERSIONS: &str = " and ";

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
            if self.has_version(name, version) {
                continue;
            }
            let known = self.versions.entry(name.clone()).or_default();
            if !known.is_empty() {
                *known += BETWEEN_VERSIONS;
            }
            *known += version;
        }
    }

    /// Whether `library` has been reported at this `version`.
    pub fn has_version(&self, library: &str, version: &str) -> bool {
        let known = self.versions.get(library);
        known.is_some_and(|known| known.split(BETWEEN_VERSIONS).any(|other| other == version))
    }
}
