//! Why a sweep could not run.

use std::path::{Path, PathBuf};

/// A fault that stops a whole sweep. A trial that fails is only a row of its results.
#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    /// The folder holds results that new ones could not stand beside. A [fresh](super::Sweep::fresh)
    /// sweep would replace them.
    #[error("{}: cannot carry on from the results here: {reason}", folder.display())]
    CannotResume {
        /// The sweep's folder.
        folder: PathBuf,
        /// What is wrong with its results.
        reason: String,
    },
    /// A manifest is to be run again, and no folder was named for the new results.
    #[error("a rerun needs a folder of its own")]
    NeedsFolder,
    /// A manifest is to be run again, and the roster lacks these of its outside solvers.
    #[error("the manifest's sweep ran {}, and a manifest cannot start a program", named(.0))]
    NeedsSolvers(Vec<String>),
    /// A manifest is to be run again, and one of its data files was not found as it was measured.
    #[error("cannot find the data file {name}{}", in_spite_of(other.as_deref()))]
    NeedsFile {
        /// Its name in the spec.
        name: String,
        /// A file of that name with another checksum.
        other: Option<PathBuf>,
    },
    /// A file could not be read or written.
    #[error(transparent)]
    Other(#[from] pcalab_data::Error),
}

impl From<pcalab::Error> for SweepError {
    fn from(error: pcalab::Error) -> Self {
        Self::Other(error.into())
    }
}

fn named(solvers: &[String]) -> String {
    let names: Vec<String> = solvers.iter().map(|name| format!("`{name}`")).collect();
    pcalab::text::list(&names)
}

fn in_spite_of(other: Option<&Path>) -> String {
    let told =
        |path: &Path| format!(" as it was measured, since {} has another checksum", path.display());
    other.map(told).unwrap_or_default()
}
