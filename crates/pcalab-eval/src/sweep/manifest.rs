//! What it takes to repeat a sweep.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pcalab::write_atomically;
use pcalab_data::Result;
use serde::{Deserialize, Serialize};

use super::{MANIFEST, RESULTS, Shard, Spec};
use crate::Machine;
use crate::results::files::{checksum, fault, read_text};
use crate::solver::{Provenance, Solver};

const VERSION: u32 = 1;

/// The spec, the program and the machine behind a table of results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the format's page documents each field")]
pub struct Manifest {
    pub format_version: u32,
    pub spec: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    pub seeds: BTreeSet<u64>,
    pub files: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub solvers: BTreeMap<String, Provenance>,
    pub pcalab_version: String,
    pub commit: String,
    pub compiler: String,
    pub target: String,
    pub profile: String,
    pub libraries: BTreeMap<String, String>,
    pub program: String,
    pub cpu: String,
    pub threads: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Manifest>,
}

impl Manifest {
    /// The manifest of running `spec` here and now. It reads each data file once, for its checksum.
    pub fn current(spec: &Spec) -> Result<Self> {
        let mut files = BTreeMap::new();
        for (name, path) in spec.files() {
            if !path.is_file() {
                let why = "there is no such file; in a spec, a path starts from the spec's folder unless another is given";
                return Err(fault(path, why));
            }
            files.insert(name.into(), checksum(path).map_err(pcalab::Error::io("read", path))?);
        }
        Ok(Self { files, ..Self::without_files(spec) })
    }

    pub(super) fn without_files(spec: &Spec) -> Self {
        let seeds = spec.trials.iter().map(|trial| trial.seed).collect();
        let provenance = |solver: &Solver| (solver.name().into(), solver.provenance());
        let solvers = spec.solvers().map(provenance).collect();
        Self { shard: spec.shard, seeds, solvers, ..Self::of_program(&spec.text) }
    }

    /// The manifest of each run behind its table: the parts of a merge, or else itself.
    pub fn runs(&self) -> &[Self] {
        if self.parts.is_empty() { std::slice::from_ref(self) } else { &self.parts }
    }

    /// Takes in the versions that the solver called `name` has reported.
    pub(super) fn add_versions(&mut self, name: &str, reported: &Provenance) {
        if let Some(recorded) = self.solvers.get_mut(name) {
            recorded.add_versions(&reported.versions);
        }
    }

    /// The manifest of a table that this program made by itself, in the way that `spec` describes.
    pub fn of_program(spec: &str) -> Self {
        let libraries = env!("PCALAB_LIBRARIES").split(' ').filter_map(|pair| pair.split_once('='));
        let Machine { cpu, threads, version } = Machine::current();
        Self {
            format_version: VERSION,
            spec: spec.into(),
            shard: None,
            seeds: BTreeSet::new(),
            files: BTreeMap::new(),
            solvers: BTreeMap::new(),
            pcalab_version: version.into(),
            commit: env!("PCALAB_COMMIT").into(),
            compiler: env!("PCALAB_COMPILER").into(),
            target: env!("PCALAB_TARGET").into(),
            profile: env!("PCALAB_PROFILE").into(),
            libraries: libraries.map(|(name, version)| (name.into(), version.into())).collect(),
            program: std::env::current_exe()
                .and_then(|path| checksum(&path))
                .unwrap_or("unknown".into()),
            cpu,
            threads,
            parts: Vec::new(),
        }
    }

    /// Reads one that [`save`](Self::save) wrote.
    pub fn read(path: &Path) -> Result<Self> {
        match serde_json::from_str::<Self>(&read_text(path, 100_000_000)?) {
            Ok(manifest) if manifest.format_version == VERSION => Ok(manifest),
            Ok(newer) => Err(fault(
                path,
                format!("it is in format {}, which needs a newer pcalab", newer.format_version),
            )),
            Err(error) => Err(fault(path, format!("it is not a sweep's manifest: {error}"))),
        }
    }

    /// The manifest beside a `table`, if there is one. It speaks only for a table under the name that the sweep gave it.
    pub fn beside(table: &Path) -> Result<Option<Self>> {
        let path = table.with_file_name(MANIFEST);
        if !table.ends_with(RESULTS) || !path.is_file() {
            return Ok(None);
        }
        Self::read(&path).map(Some)
    }

    /// Writes JSON, whole or not at all.
    pub fn save(&self, path: &Path) -> pcalab::Result<()> {
        write_atomically(path, |out| writeln!(out, "{}", serde_json::to_string_pretty(self)?))
    }
}
