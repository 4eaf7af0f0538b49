//! What can go wrong, each with its place and remedy.

use std::path::PathBuf;

use bytesize::ByteSize;
use pcalab_linalg::factor::FactorError;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input, or a failure. Indices count from 0 in the fields and from 1 in the messages.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    #[error(
        "the data is {rows} × {columns}, but PCA needs at least {least_rows} rows and 1 column"
    )]
    TooLittleData { rows: usize, columns: usize, least_rows: usize },

    #[error("row {}, column {} (counting from 1) is {value}; fill it in or remove the row", row + 1, column + 1)]
    NotFinite { row: usize, column: usize, value: f64 },

    #[error(
        "the variance of column {} is outside the range of f64 (row {} holds {value:e}, counting from 1); change its units",
        column + 1, row + 1
    )]
    OutOfRange { row: usize, column: usize, value: f64 },

    #[error("the result for row {} (counting from 1) overflows {precision}; check that row's values and units", row + 1)]
    Overflow { row: usize, precision: crate::Precision },

    #[error("the variance of PC{} is too small for f64; change the data's units", component + 1)]
    Underflow { component: usize },

    #[error("{name} is {value}, but must be {allowed}")]
    Invalid { name: String, value: String, allowed: String },

    #[error("there is no backend named `{name}`; choose from {known}")]
    UnknownBackend { name: String, known: String },

    #[error("there is no setting `{key}` for {backends}; {hint}")]
    UnknownSetting { key: String, backends: String, hint: String },

    #[error(
        "`{backend}` would need about {}, over the limit of {}; raise the limit, ask for fewer components or choose another backend",
        ByteSize(*needed as u64).display().si(), ByteSize(*limit as u64).display().si()
    )]
    Memory { backend: &'static str, needed: f64, limit: f64 },

    #[error("`{backend}` failed: {reason}; try another backend")]
    Backend { backend: &'static str, reason: String },

    #[error("`{backend}` cannot do this: {reason}")]
    Unsuited { backend: &'static str, reason: String },

    #[error("`{rule}` cannot choose k here: {reason}; give k, or choose another rule")]
    Rule { rule: crate::Rule, reason: String },

    #[error("{} {} (counting from 1) has no values; remove it", if *is_row { "row" } else { "column" }, index + 1)]
    Empty { is_row: bool, index: usize },

    #[error("this needs {needs}, but the model is from `{backend}`")]
    OtherModel { needs: &'static str, backend: String },

    #[error(
        "the model's covariance has no inverse, since only {rank} of its {columns} dimensions vary by more than rounding; keep fewer than {rank} components"
    )]
    Singular { rank: usize, columns: usize },

    #[cfg(feature = "linfa")]
    #[error(transparent)]
    Linfa(#[from] linfa::Error),

    #[error(transparent)]
    Sparse(#[from] crate::SparseError),

    /// A [`Stream`](crate::Stream) could not give its rows.
    #[error("{0}")]
    Stream(Box<dyn std::error::Error + Send + Sync>),

    #[error("{0}; try another backend")]
    Factorization(#[from] FactorError),

    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: std::io::Error },

    #[error("cannot write {} as a .{ending} file; {remedy}", path.display())]
    Ending { path: PathBuf, ending: String, remedy: String },

    #[error("{} is not a usable pcalab model: {reason}", path.display())]
    ModelFile { path: PathBuf, reason: String },
}

impl Error {
    /// An option or a size outside its allowed range.
    pub fn invalid(name: impl ToString, value: impl ToString, allowed: impl ToString) -> Self {
        Self::Invalid {
            name: name.to_string(),
            value: value.to_string(),
            allowed: allowed.to_string(),
        }
    }

    /// The same error, for rows that came after `count` others.
    pub fn after_rows(self, count: usize) -> Self {
        self.renumbered(|row| row + count)
    }

    /// The same error, with any row that it names moved to its new `place`.
    pub fn renumbered(mut self, place: impl FnOnce(usize) -> usize) -> Self {
        if let Self::NotFinite { row, .. }
        | Self::OutOfRange { row, .. }
        | Self::Overflow { row, .. }
        | Self::Empty { is_row: true, index: row } = &mut self
        {
            *row = place(*row);
        }
        self
    }

    pub(crate) fn kernel_overflow(backend: &'static str) -> Self {
        Self::Unsuited {
            backend,
            reason:
                "the kernel's values overflow; standardise the data, or lower gamma or the degree"
                    .into(),
        }
    }

    /// Wraps an error met while trying to `action` the file at `path`.
    pub fn io(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }
}
