//! From a spec, or the manifest of an earlier sweep, to the trials to run and the folder for them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pcalab::Format;

use super::{MANIFEST, Manifest, RESULTS, Roster, Shard, Spec, SweepError, Trial};
use crate::results::files::{checksum, fault};

/// What a user may say of a sweep, beside its spec.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlanOptions<'a> {
    /// The folder for the results. By default it is named after the spec and the shard.
    pub out: Option<&'a Path>,
    /// The share to run. By default all of a spec, and whatever a manifest's sweep ran.
    pub shard: Option<Shard>,
    /// The folder that the paths of data files start from. By default that is the spec's; a
    /// manifest's are looked for above its folder, in its folder, and in the current one.
    pub data: Option<&'a Path>,
}

/// A sweep that is ready to run.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What to run.
    pub spec: Spec,
    /// Where its results go.
    pub folder: PathBuf,
    /// The manifest that it repeats, if it is a rerun.
    pub original: Option<Manifest>,
}

impl Plan {
    /// That of the spec at `path`, or of the manifest if that ends in `.json` or is a sweep's folder.
    ///
    /// A manifest's data files must have their checksums. Its outside solvers must be on the
    /// `roster`, since no command that it records is ever run.
    pub fn open(path: &Path, roster: Roster, options: PlanOptions<'_>) -> Result<Self, SweepError> {
        if path.join(MANIFEST).is_file() {
            Self::of_manifest(&path.join(MANIFEST), roster, options)
        } else if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) {
            Self::of_manifest(path, roster, options)
        } else {
            Self::of_spec(Spec::read_for(path, roster)?, path, options)
        }
    }

    /// That of a `spec` that was read from `path`.
    pub fn of_spec(spec: Spec, path: &Path, options: PlanOptions<'_>) -> Result<Self, SweepError> {
        let mut spec = spec.into_shard(options.shard)?;
        if let Some(data) = options.data {
            let moved = spec.files().into_keys().map(|name| (name.into(), data.join(name)));
            spec.move_files(&moved.collect());
        }
        let folder = options.out.map_or_else(|| usual_folder(path, options.shard), Path::to_owned);
        Self { spec, folder, original: None }.checked(path)
    }

    fn of_manifest(
        path: &Path,
        mut roster: Roster,
        options: PlanOptions<'_>,
    ) -> Result<Self, SweepError> {
        let original = Manifest::read(path)?;
        let folder = options.out.ok_or(SweepError::NeedsFolder)?.to_owned();
        // A spec that lists no backends runs every solver on the roster.
        roster.solvers.retain(|solver| original.solvers.contains_key(solver.name()));
        let mut lacking: Vec<String> = original.solvers.keys().cloned().collect();
        lacking.retain(|name| roster.solvers.iter().all(|solver| solver.name() != name));
        if !lacking.is_empty() {
            return Err(SweepError::NeedsSolvers(lacking));
        }
        let spec = Spec::parse_for(&original.spec, path, roster)?;
        let mut spec = spec.into_shard(options.shard.or(original.shard))?;

        let home = path.with_file_name("");
        let usual = [home.join(".."), home, PathBuf::new()];
        let folders = options.data.map_or(usual.into(), |data| vec![data.to_owned()]);
        let mut found = BTreeMap::new();
        for name in spec.files().into_keys() {
            found.insert(name.into(), find_file(name, original.files.get(name), &folders)?);
        }
        spec.move_files(&found);
        Self { spec, folder, original: Some(original) }.checked(path)
    }

    /// Refuses a folder in which the results would replace a data file, or the `source` of the plan.
    fn checked(self, source: &Path) -> Result<Self, SweepError> {
        Format::check_folder(&self.folder)?;
        let inputs: BTreeSet<&Path> =
            self.spec.trials.iter().filter_map(Trial::file).chain([source]).collect();
        for output in [RESULTS, MANIFEST].map(|name| self.folder.join(name)) {
            let Ok(place) = output.canonicalize() else { continue };
            if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == place)) {
                let why = "it is also an input; choose another folder for the results";
                return Err(fault(&output, why).into());
            }
        }
        Ok(self)
    }

    /// For a rerun, what is not as it was. The versions that outside solvers report count once they have run.
    pub fn differences(&self) -> Vec<String> {
        let Some(original) = &self.original else { return Vec::new() };
        let mut found = Manifest::without_files(&self.spec).differences(original);
        for name in self.spec.files().into_keys() {
            if !original.files.contains_key(name) {
                found.push(format!("{name} may differ, since the manifest has no checksum of it"));
            }
        }
        found
    }
}

fn usual_folder(spec: &Path, shard: Option<Shard>) -> PathBuf {
    let ending = if spec.extension().is_some() { "" } else { "out" };
    let mut name = spec.with_extension(ending).into_os_string();
    if let Some(shard) = shard {
        name.push(format!("-{}-of-{}", shard.number(), shard.count()));
    }
    name.into()
}

/// The file that a spec calls `name`, with the `wanted` checksum if there is one. It may be at that
/// path from any of the `folders`, or right in one of them.
fn find_file(
    name: &str,
    wanted: Option<&String>,
    folders: &[PathBuf],
) -> Result<PathBuf, SweepError> {
    let bare_name = Path::new(name).file_name().unwrap_or_default();
    let places = folders.iter().flat_map(|folder| [folder.join(name), folder.join(bare_name)]);
    let mut others: Vec<PathBuf> = Vec::new();
    for place in places.filter(|place| place.is_file()) {
        if others.contains(&place) {
            continue;
        }
        let found = checksum(&place).map_err(pcalab::Error::io("read", &place))?;
        if wanted.is_none_or(|wanted| *wanted == found) {
            return Ok(place);
        }
        others.push(place);
    }
    Err(SweepError::NeedsFile { name: name.into(), other: others.into_iter().next() })
}
