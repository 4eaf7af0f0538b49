//! Why a command failed.

use std::{fmt, io};

use crate::wording::Flags;

/// The result of a step of a command; by default, its exit status.
pub type Result<T = u8> = std::result::Result<T, Failure>;

/// An error that is displayed in the command's own terms.
pub enum Failure {
    /// One from a library, with remedies that are still to be worded.
    Library(pcalab_data::Error),
    /// A complaint of the command's own.
    Command(String),
}

impl Failure {
    /// Whether the reader of the results has gone, as `head` does once it has all that it wants.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Library(pcalab_data::Error::Output(cause))
            if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Library(error) => f.write_str(&error.worded(&Flags)),
            Self::Command(message) => f.write_str(message),
        }
    }
}

impl From<pcalab_data::Error> for Failure {
    fn from(error: pcalab_data::Error) -> Self {
        Self::Library(error)
    }
}

impl From<pcalab::Error> for Failure {
    fn from(error: pcalab::Error) -> Self {
        Self::Library(error.into())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Library(error.into())
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Command(message)
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::Command(message.into())
    }
}
