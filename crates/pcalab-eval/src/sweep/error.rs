//! Why a sweep could not run.

use std::path::PathBuf;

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
    /// A file could not be read or written.
    #[error(transparent)]
    Other(#[from] pcalab_data::Error),
}

impl From<pcalab::Error> for SweepError {
    fn from(error: pcalab::Error) -> Self {
        Self::Other(error.into())
    }
}
