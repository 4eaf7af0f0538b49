//! The results of several runs of one spec, as one table and one manifest.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use pcalab::{Error, Family, Format, text};
use pcalab_data::Result;

use super::{MANIFEST, Manifest, Outline, RESULTS, Registry, Roster, Spec};
use crate::results::files::fault;
use crate::results::{Results, Rows};
use crate::solver::{Program, Solver, Usage};

/// The folders of some runs of a sweep, gathered into one.
#[derive(Clone, Debug)]
pub struct Merge {
    /// In the order of the spec.
    pub results: Results,
    /// It has each run's own among its [`parts`](Manifest::parts).
    pub manifest: Manifest,
    /// The spec's trials that no folder has.
    pub missing: Vec<String>,
    /// Those that several have. The first to have measured one is kept.
    pub repeated: Vec<String>,
}

/// The folder of one run.
struct Part<'a> {
    folder: &'a Path,
    manifest: Manifest,
    results: Results,
}

impl Merge {
    /// Reads the `folders` of sweeps over the backends in `registry`. They must have the same
    /// trials in their specs, the same data files and the same outside solvers. Nothing is run.
    pub fn of(folders: &[PathBuf], registry: Registry) -> Result<Self> {
        let mut parts = Vec::new();
        for folder in folders {
            let manifest = Manifest::read(&folder.join(MANIFEST))?;
            let part = Part { folder, manifest, results: Results::read(&folder.join(RESULTS))? };
            for earlier in &parts {
                part.check_beside(earlier)?;
            }
            parts.push(part);
        }
        let Some(first) = parts.first() else {
            return Err(Error::invalid("the number of folders", 0, "at least 1").into());
        };
        let manifest = joined(&first.manifest, parts.iter().map(|part| &part.manifest));
        let roster = Roster { registry, solvers: stand_ins(&manifest)? };
        let spec = Spec::parse_for(&manifest.spec, &first.folder.join(MANIFEST), roster)?;
        let mut found = rows_by_trial(&parts, &spec)?;

        let mut merge =
            Self { results: Results::default(), manifest, missing: vec![], repeated: vec![] };
        for trial in &spec.trials {
            let copies = found.remove(trial.name.as_str()).unwrap_or_default();
            if copies.len() > 1 {
                merge.repeated.push(trial.name.clone());
            }
            match copies.iter().min_by_key(|rows| rows.text("status") == "skipped") {
                Some(rows) => rows.iter().for_each(|row| merge.results.push(row.cells())),
                None => merge.missing.push(trial.name.clone()),
            }
        }
        Ok(merge)
    }

    /// What its user should be told.
    pub fn notes(&self) -> Vec<String> {
        let trials = |names: &[String]| {
            Some(format!("{}, such as `{}`", text::count(names.len(), "trial"), names.first()?))
        };
        let missing = trials(&self.missing).map(|trials| format!("no folder has {trials}"));
        let repeated = trials(&self.repeated).map(|trials| {
            format!("several folders have {trials}; the first measurement of each is kept")
        });
        let differing = |what: &str, describe: fn(&Manifest) -> String| {
            let mut kinds: Vec<String> = self.manifest.runs().iter().map(describe).collect();
            kinds.sort();
            kinds.dedup();
            (kinds.len() > 1).then(|| format!("{what}: {}", kinds.join("; ")))
        };
        let machines = differing("the times are from different machines", Manifest::machine);
        let programs = differing("the results are from different programs", |run| {
            format!("pcalab {}, commit {}, {} build", run.pcalab_version, run.commit, run.profile)
        });
        [missing, repeated, machines, programs].into_iter().flatten().collect()
    }

    /// Writes the table and the manifest into `folder`. They may replace only an earlier merge that
    /// has no trial which this one lacks.
    pub fn save(&self, folder: &Path) -> Result<()> {
        Format::check_folder(folder)?;
        let table = folder.join(RESULTS);
        if table.exists() {
            if !self.supersedes(&table) {
                let why = "it has results that a merge would lose; choose another folder";
                return Err(fault(folder, why));
            }
            // Old rows go first, so that no interruption leaves them under the new manifest.
            std::fs::remove_file(&table).map_err(Error::io("replace", &table))?;
        }
        std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        self.manifest.save(&folder.join(MANIFEST))?;
        Ok(self.results.save(&table)?)
    }

    fn supersedes(&self, table: &Path) -> bool {
        let (Ok(Some(manifest)), Ok(earlier)) = (Manifest::beside(table), Results::read(table))
        else {
            return false;
        };
        let own: HashSet<&str> = self.results.rows().iter().map(|row| row.text("trial")).collect();
        !manifest.parts.is_empty()
            && earlier.rows().iter().all(|row| own.contains(row.text("trial")))
    }
}

impl Part<'_> {
    /// Refuses it unless it measured the same things as an `earlier` one.
    fn check_beside(&self, earlier: &Self) -> Result<()> {
        let refuse = |difference: String| {
            let other = earlier.folder.display();
            let why = format!("it cannot be merged with {other}, since {difference}");
            Err(fault(self.folder, format!("{why}; run one of them again as the other was run")))
        };
        let (own, other) = (self.grid()?, earlier.grid()?);
        if let Some(key) =
            own.keys().chain(other.keys()).find(|&key| own.get(key) != other.get(key))
        {
            return refuse(format!("their specs differ in `{key}`"));
        }
        match self.manifest.changed_input(&earlier.manifest) {
            Some(name) => refuse(format!("{name} is not the same in both")),
            None => Ok(()),
        }
    }

    /// The keys of its spec that describe the trials.
    fn grid(&self) -> Result<toml::Table> {
        Ok(Outline::split(&self.manifest.spec, &self.folder.join(MANIFEST))?.1)
    }
}

/// For each trial of the `spec`, its rows in each of the `parts` that has it.
fn rows_by_trial<'a>(
    parts: &'a [Part<'_>],
    spec: &'a Spec,
) -> Result<HashMap<&'a str, Vec<Rows<'a>>>> {
    let mut found: HashMap<&str, Vec<Rows<'_>>> =
        spec.trials.iter().map(|trial| (trial.name.as_str(), Vec::new())).collect();
    for part in parts {
        for rows in part.results.rows().groups(&["trial"]) {
            let name = rows.text("trial");
            let Some(copies) = found.get_mut(name) else {
                let why = format!("its trial `{name}` is not in its manifest's spec");
                return Err(fault(
                    part.folder,
                    format!("{why}; give a folder as a sweep wrote it"),
                ));
            };
            copies.push(rows);
        }
    }
    Ok(found)
}

/// The `first` manifest, with the seeds, the files, the solvers and the runs of them `all`.
fn joined<'a>(first: &Manifest, all: impl Iterator<Item = &'a Manifest>) -> Manifest {
    let mut joined = Manifest { shard: None, parts: Vec::new(), ..first.clone() };
    for run in all.flat_map(Manifest::runs) {
        joined.seeds.extend(&run.seeds);
        joined.files.extend(run.files.clone());
        for (name, solver) in &run.solvers {
            let known = joined.solvers.entry(name.clone()).or_insert_with(|| solver.clone());
            known.add_versions(&solver.versions);
        }
        if !joined.parts.contains(run) {
            joined.parts.push(run.clone());
        }
    }
    joined
}

/// Solvers with the names in a `manifest` and no programs, which are enough to list its trials.
fn stand_ins(manifest: &Manifest) -> pcalab::Result<Vec<Solver>> {
    let stand_in =
        |name: &String| Solver::new(name, Family::Classical, NoProgram, Default::default());
    manifest.solvers.keys().map(stand_in).collect()
}

struct NoProgram;

impl Program for NoProgram {
    fn run(&self, _: &Path, _: usize, _: f64) -> std::result::Result<Usage, String> {
        Err("no file of solvers names its program".into())
    }
}
