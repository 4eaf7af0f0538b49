//! Measures a grid of data, backends, settings and seeds into one table.
//!
//! ```
//! use pcalab_eval::sweep::{Spec, Sweep};
//! let text = r#"
//!     backends = ["covariance", "svd"]
//!     k = "all"
//!     [[data]]
//!     generator = "spectrum"
//!     shape = "100x5"
//!     condition = [10, 1e7]
//! "#;
//! let spec = Spec::parse(text, "example".as_ref(), pcalab::backends::registry)?;
//! let results = Sweep::new(&spec).run(tempfile::tempdir()?.path())?;
//! assert_eq!(results.rows().with("status", "inaccurate").text("backend"), "covariance");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod data_table;
mod differences;
mod error;
mod expansion;
pub mod gate;
mod grid;
mod input;
mod loaded;
mod manifest;
mod merge;
mod outline;
mod plan;
mod recipe;
mod recovery;
pub mod regress;
mod roster;
mod run;
mod shard;
mod spec;
mod trial;
mod trial_rows;

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Instant;

use pcalab::Interrupt;

pub use error::SweepError;
pub use grid::listed_values;
pub use manifest::Manifest;
pub use merge::Merge;
pub use outline::Outline;
pub use plan::{Plan, PlanOptions};
pub use recipe::recipe_of;
pub use roster::{Registry, Roster};
pub use shard::Shard;
pub use spec::Spec;
pub use trial::{Trial, TrialFit};

use self::run::Runner;
use self::trial::by_problem;
use crate::results::{Results, Row};

/// The table's name in a sweep's folder.
pub const RESULTS: &str = "results.csv";
/// The manifest's name in a sweep's folder.
pub const MANIFEST: &str = "manifest.json";
/// The column that holds the SHA-256 of a trial's data file.
pub const CHECKSUM: &str = "data_sha256";

/// Numbers for a trial's row, each with its column's name.
pub type Measures = Vec<(&'static str, f64)>;
/// A caller's own measures of a model.
pub type Measure<'a> = &'a dyn Fn(&TrialFit<'_>) -> pcalab::Result<Measures>;

/// The options of a sweep.
#[derive(Clone, Copy)]
pub struct Sweep<'a> {
    /// What to run.
    pub spec: &'a Spec,
    /// Whether to replace the results in the folder, and not carry on from them.
    pub fresh: bool,
    /// Adds columns.
    pub measure: Measure<'a>,
    /// Hears of each trial as it starts, and of how many are done.
    pub observe: &'a dyn Fn(&Trial, usize),
}

impl<'a> Sweep<'a> {
    /// Carries on from any earlier results, in silence.
    pub fn new(spec: &'a Spec) -> Self {
        Self { spec, fresh: false, measure: &|_| Ok(vec![]), observe: &|_, _| () }
    }

    /// Runs the trials that `folder` lacks, and keeps [`RESULTS`] and [`MANIFEST`] there up to date.
    /// A trial that fails is a row.
    pub fn run(&self, folder: &Path) -> Result<Results, SweepError> {
        self.run_watching(folder, None)
    }

    /// As [`run`](Self::run), with any `interrupt` watched by the threads that it starts. The calling
    /// thread must watch it too.
    pub fn run_watching(
        &self,
        folder: &Path,
        interrupt: Option<&Interrupt>,
    ) -> Result<Results, SweepError> {
        let trials = &self.spec.trials;
        let table = folder.join(RESULTS);
        let places: HashMap<&str, usize> =
            trials.iter().map(|trial| trial.name.as_str()).zip(0..).collect();
        let place = |row: Row<'_>| places.get(row.text("trial")).copied();
        let mut manifest = Manifest::current(self.spec)?;
        let mut results = if self.fresh || !table.exists() {
            Results::default()
        } else {
            earlier_results(folder, &mut manifest, |row| place(row).is_some())?
        };
        // A limit may have been raised since a trial was skipped.
        results.arrange(|row| if row.has("status", "skipped") { None } else { place(row) });
        let finished: HashSet<usize> = results.rows().iter().copied().filter_map(place).collect();
        let pending: Vec<&Trial> = (0..trials.len())
            .filter(|place| !finished.contains(place))
            .map(|place| &trials[place])
            .collect();

        std::fs::create_dir_all(folder).map_err(pcalab::Error::io("create", folder))?;
        // Old rows go first, so that no interruption leaves them under the new manifest.
        if finished.is_empty() && table.exists() {
            std::fs::remove_file(&table).map_err(pcalab::Error::io("replace", &table))?;
        }
        manifest.save(&folder.join(MANIFEST))?;

        let done = Cell::new(finished.len());
        let mut next_save = Instant::now();
        let mut runner = Runner::new(&self.spec.roster, self.measure, manifest.files.clone())
            .watching(interrupt);
        for group in by_problem(pending) {
            runner.run(&group, &|trial| (self.observe)(trial, done.get()), &mut |rows| {
                Interrupt::check();
                for row in rows {
                    results.push(row);
                }
                done.set(done.get() + 1);
                // Saving takes at most a twentieth of the time, however long the table grows.
                let start = Instant::now();
                if start >= next_save {
                    self.save(&results, &mut manifest, folder)?;
                    next_save = start + 20 * start.elapsed();
                }
                Ok(())
            })?;
        }
        results.arrange(place);
        self.save(&results, &mut manifest, folder)?;
        Ok(results)
    }

    /// Writes the table, and the manifest if an outside solver has reported new versions.
    fn save(
        &self,
        results: &Results,
        manifest: &mut Manifest,
        folder: &Path,
    ) -> pcalab::Result<()> {
        let before = manifest.solvers.clone();
        for solver in self.spec.solvers() {
            manifest.add_versions(solver.name(), &solver.provenance());
        }
        if manifest.solvers != before {
            manifest.save(&folder.join(MANIFEST))?;
        }
        results.save(&folder.join(RESULTS))
    }
}

/// The table in `folder`, if all its rows are wanted and were measured as new ones would be.
/// The `manifest` takes over the versions that its solvers reported.
fn earlier_results(
    folder: &Path,
    manifest: &mut Manifest,
    is_wanted: impl Fn(Row<'_>) -> bool,
) -> Result<Results, SweepError> {
    let refuse = |reason: String| SweepError::CannotResume { folder: folder.into(), reason };
    let unreadable = |error: pcalab_data::Error| refuse(error.to_string());
    let earlier = Manifest::read(&folder.join(MANIFEST)).map_err(unreadable)?;
    let results = Results::read(&folder.join(RESULTS)).map_err(unreadable)?;
    if let Some(reason) = manifest.conflict(&earlier) {
        return Err(refuse(reason));
    }
    if let Some(row) = results.rows().iter().find(|&&row| !is_wanted(row)) {
        return Err(refuse(format!("the spec lacks their trial `{}`", row.text("trial"))));
    }
    for (name, reported) in &earlier.solvers {
        manifest.add_versions(name, reported);
    }
    Ok(results)
}
