//! What can go wrong with a file.

/// The result of reading or writing data.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Data that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The content is unusable or ambiguous.
    #[error("{name}: {fault}")]
    Content {
        /// The file.
        name: String,
        /// The place, the cause and the remedy.
        fault: String,
    },
    /// The file cannot be opened or written, or an argument is out of range.
    #[error(transparent)]
    Core(#[from] pcalab::Error),
}

impl Error {
    pub(crate) fn content(name: &str) -> impl Fn(String) -> Self {
        move |fault| Self::Content { name: name.into(), fault }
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

pub(crate) fn shown_bytes(bytes: usize) -> impl std::fmt::Display {
    bytesize::ByteSize(bytes as u64).display().si()
}

/// A step of reading. Its error is a [`Error::Content`] fault that still lacks the file's name.
pub(crate) type Step<T> = Result<T, String>;

/// Users' text in a message: on one line, and short.
pub(crate) fn quoted(text: &str) -> String {
    let shown = text.chars().take(40).map(|c| if c.is_control() { ' ' } else { c });
    let more = if text.chars().nth(40).is_some() { "…" } else { "" };
    format!("`{}{more}`", shown.collect::<String>())
}

/// The first few `names`, for a message.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
