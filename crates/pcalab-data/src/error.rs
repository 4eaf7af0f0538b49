//! What can go wrong with a file.

use std::{fmt, io};

use pcalab::PlainWording;

use crate::message::{ReadMessage, ReadWording};

/// The result of reading or writing data.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A step of reading. Its error is the fault of an [`Error::Content`] that still lacks the file's name.
pub(crate) type Step<T> = Result<T, ReadMessage>;

/// Data that cannot be read, used or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The content is unusable or ambiguous.
    Content {
        /// The file.
        name: String,
        /// The place, the cause and the remedies.
        fault: ReadMessage,
    },
    /// Results could not be handed on, as when the reader of a pipe has gone.
    Output(#[from] io::Error),
    /// The file cannot be opened, an argument is out of range, or a fit failed.
    Core(pcalab::Error),
}

impl Error {
    /// A `fault` in the file of this `name`.
    pub fn content(name: &str, fault: impl Into<ReadMessage>) -> Self {
        Self::Content { name: name.into(), fault: fault.into() }
    }

    /// The whole message, in a front end's terms.
    pub fn worded(&self, wording: &dyn ReadWording) -> String {
        match self {
            Self::Content { name, fault } => format!("{name}: {}", fault.worded(wording)),
            Self::Output(cause) => cause.to_string(),
            Self::Core(error) => error.worded(wording),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&PlainWording))
    }
}

/// A reader's error that went through a fit, as [`pcalab::Error::Stream`], comes back as itself.
impl From<pcalab::Error> for Error {
    fn from(error: pcalab::Error) -> Self {
        let pcalab::Error::Stream(cause) = error else { return Self::Core(error) };
        match cause.downcast::<Self>() {
            Ok(own) => *own,
            Err(foreign) => Self::Core(pcalab::Error::Stream(foreign)),
        }
    }
}

impl From<Error> for pcalab::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Core(error) => error,
            other => Self::Stream(other.into()),
        }
    }
}
