//! Solvers from outside pcalab, in any language. `docs/solvers.md` describes the protocol.
//!
//! Each run has a folder of its own. The data and a request go in, and the answer comes out.

mod command;
mod file;
mod handout;
mod process;
mod provenance;
mod python;
mod reply;
mod scratch;
mod tree;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use pcalab::backends::{self, ExactKernel};
use pcalab::kernel::{Kernel, Kind};
use pcalab::{Access, Accuracy, Backend, Description, Error, Family, Job, Pca, Result, Samples};
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use self::handout::Handout;
pub use self::provenance::Provenance;
pub use self::python::PYTHON_HOST;
use self::reply::Account;
pub(crate) use self::reply::{Reply, Solution};
use self::scratch::Scratch;

/// A solver's settings. pcalab only passes them on.
pub type Settings = serde_json::Map<String, Value>;

/// The settings that say which kernel a kernel solver is to use.
const KERNEL_KEYS: [&str; 4] = ["kernel", "gamma", "degree", "coef0"];

/// What runs a solver.
pub trait Program: Send + Sync {
    /// Answers the request in `folder`, on so many `threads` and within a time limit, or says why it did not.
    fn run(&self, folder: &Path, threads: usize, time_limit: f64) -> Result<Usage, String>;

    /// Leaves in `folder` an account of its sources and versions, if it can tell them with no run.
    fn introduce(&self, _folder: &Path) {}

    /// Ends any process that it keeps between runs.
    fn stop(&self) {}
}

/// What a run took, as seen from outside. The solver's own account replaces it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// From the start of its process to the end.
    pub seconds: f64,
    /// The most memory that its processes held, if that was seen.
    pub peak_bytes: Option<u64>,
}

/// An outside solver, with one choice of settings. Its clones share its processes.
#[derive(Clone)]
pub struct Solver {
    name: &'static str,
    family: Family,
    settings: Settings,
    program: Arc<dyn Program>,
    provenance: Arc<Mutex<Provenance>>,
    introduction: Arc<Once>,
}

impl Solver {
    /// A `program` under a `name`, which must not be that of a backend.
    pub fn new(
        name: &str,
        family: Family,
        program: impl Program + 'static,
        provenance: Provenance,
    ) -> Result<Self> {
        if name.is_empty() || name != name.trim() || backends::by_name(name).is_ok() {
            let allowed = "a word that no backend has; give the solver another name";
            return Err(Error::invalid("a solver's name", format!("`{name}`"), allowed));
        }
        Ok(Self {
            name: name.to_owned().leak(),
            family,
            settings: provenance.settings.clone(),
            program: Arc::new(program),
            provenance: Arc::new(Mutex::new(provenance)),
            introduction: Arc::new(Once::new()),
        })
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its command and sources, and the versions that it has reported so far. To find those, a Python
    /// solver is loaded.
    pub fn provenance(&self) -> Provenance {
        self.introduction.call_once_force(|_| {
            // One that cannot be loaded tells why in its first run.
            let Ok(scratch) = Scratch::new() else { return };
            self.program.introduce(scratch.path());
            let Ok(account) = Account::read(scratch.path()) else { return };
            let mut record = self.record();
            record.add_versions(&account.versions());
            record.sources.extend(account.sources);
        });
        self.record().clone()
    }

    fn record(&self) -> MutexGuard<'_, Provenance> {
        self.provenance.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes a setting. The key `family` is for a program that serves several families.
    pub fn set(&mut self, key: &str, value: Value) -> Result<()> {
        if key == "family" {
            let unknown = |_| Error::invalid(key, &value, "classical, robust or kernel");
            self.family = Family::deserialize(&value).map_err(unknown)?;
        } else {
            self.settings.insert(key.into(), value);
        }
        Ok(())
    }

    /// Whether a setting that is given to every backend, with no name before it, is meant for this one too.
    pub(crate) fn has_setting(&self, key: &str) -> bool {
        let is_of_kernel = self.family == Family::Kernel && KERNEL_KEYS.contains(&key);
        is_of_kernel || self.settings.contains_key(key)
    }

    /// Its settings, each as `KEY=VALUE`.
    pub(crate) fn assignments(&self) -> Vec<String> {
        self.settings.iter().map(|(key, value)| format!("{key}={}", text_of(value))).collect()
    }

    pub(crate) fn describe(&self) -> Description {
        Description {
            name: self.name,
            method: "an outside solver",
            family: self.family,
            accuracy: Accuracy::Approximate,
            access: Access::Dense,
        }
    }

    /// Why the protocol cannot pose this problem to it.
    pub(crate) fn refusal(&self, samples: Samples<'_>, pca: &Pca) -> Option<&'static str> {
        let is_sparse = samples.rows.density().is_some();
        if samples.weights.is_some() {
            Some("an outside solver cannot be given weights")
        } else if !pca.preprocessing.center {
            Some("an outside solver always centres the data")
        } else if samples.rows.has_gaps() {
            Some("an outside solver cannot be given missing values")
        } else if is_sparse && pca.preprocessing.standardize && self.family != Family::Classical {
            Some("sparse data can be standardised only for a classical solver")
        } else {
            None
        }
    }

    /// Has its next run start in a new process.
    pub(crate) fn restart(&self) {
        self.program.stop();
    }

    /// One run on the data of a `handout`, which is stopped after `time_limit` seconds.
    pub(crate) fn solve(
        &self,
        handout: &mut Handout<'_>,
        pca: &Pca,
        job: &Job,
        time_limit: f64,
    ) -> Result<Reply> {
        let source = handout.source();
        let kernel = |settings: &Settings| settle_kernel(settings, source, pca);
        let mut request = json!({
            "k": job.components,
            "tol": job.tolerance.relative,
            "seed": pca.seed,
            "threads": job.threads,
            "settings": self.settings,
            "family": self.family,
            "rows": job.rows,
            "columns": job.columns,
            "dtype": source.precision(),
        });
        let asked = (self.family == Family::Kernel).then(|| kernel(&self.settings)).transpose()?;
        if let Some(Kernel { kind, gamma, degree, coef0, .. }) = &asked {
            let values = [json!(kind), json!(gamma), json!(degree), json!(coef0)];
            for (key, value) in KERNEL_KEYS.into_iter().zip(values) {
                request[key] = value;
            }
        }
        let folder = handout.folder_for(&request)?;
        let folder = folder.path();
        // Results get passed around, and the folder means nothing once it is gone.
        let failure = |reason: String| Error::Backend {
            backend: self.name,
            reason: reason.replace(&*folder.to_string_lossy(), "."),
        };
        let usage = self.program.run(folder, job.threads, time_limit).map_err(failure)?;

        let account = Account::read(folder).map_err(failure)?;
        self.record().add_versions(&account.versions());
        if let Some(reason) = account.reason_to_skip() {
            return Err(Error::unsuited(self.name, reason, []));
        }
        if let Some(reason) = account.reason_for_failure() {
            return Err(failure(reason));
        }
        let solution = match self.family {
            Family::Classical => Solution::axes_in(folder, job),
            Family::Robust => Solution::low_rank_in(folder, job, handout),
            Family::Kernel => {
                let mut used = self.settings.clone();
                used.extend(account.kernel.clone());
                let kernel = match asked {
                    Some(asked) if account.kernel.is_empty() => asked,
                    _ => kernel(&used)?,
                };
                Solution::scores_in(folder, job, kernel)
            }
        };
        Ok(account.reply(solution.map_err(failure)?, usage))
    }
}

impl fmt::Debug for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Solver");
        fields.field("name", &self.name).field("settings", &self.settings).finish_non_exhaustive()
    }
}

/// A setting's value as a user would type it.
fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// The kernel that the backend `kernel` would use with these `settings`.
fn settle_kernel(settings: &Settings, source: pcalab::Source<'_>, pca: &Pca) -> Result<Kernel> {
    let mut backend = ExactKernel::default();
    for setting in backend.settings() {
        let Some(value) = settings.get(setting.key) else { continue };
        let text = text_of(value);
        setting.value.set(&text).map_err(|allowed| Error::invalid(setting.key, value, allowed))?;
    }
    if backend.kernel.kind == Kind::Isomap {
        return Err(Error::invalid("an outside solver's kernel", "isomap", "any other"));
    }
    pca.kernel(source, backend.kernel)
}
