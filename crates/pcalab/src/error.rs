//! What can go wrong, each with its place and remedy.

use std::fmt;
use std::path::PathBuf;

use bytesize::ByteSize;
use pcalab_linalg::factor::FactorError;
use pcalab_linalg::{Precision, Source, SparseError};

use crate::message::{Message, Parameter, PlainWording, Remedy, Wording};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input, or a failure. Indices count from 0 in the fields and from 1 in the messages.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's summary explains its fields")]
pub enum Error {
    /// The data has no columns, or fewer rows than the divisor of its variances needs.
    TooLittleData { rows: usize, columns: usize, least_rows: usize },
    /// A cell is NaN or infinite.
    NotFinite { row: usize, column: usize, value: f64 },
    /// A cell has a value that one of the [steps](crate::RowSteps) cannot take.
    Step { row: usize, column: usize, value: f64, step: Parameter },
    /// A column's variance is outside the range of `f64`. The cell is its largest.
    OutOfRange { row: usize, column: usize, value: f64 },
    /// The result for a row is too large for its precision.
    Overflow { row: usize, precision: Precision },
    /// A component's variance is too small for `f64`.
    Underflow { component: usize },
    /// A row's weight is negative, NaN or infinite.
    Weight { row: usize, value: f64 },
    /// An option or a size is outside its allowed range.
    Invalid { name: String, value: String, allowed: String },
    /// A backend's setting is outside its allowed range.
    Setting { parameter: Parameter, value: String, allowed: String },
    /// No backend has this name.
    UnknownBackend { name: String, known: String },
    /// None of the backends has a setting with this key.
    UnknownSetting { key: String, backends: String, hint: String },
    /// A backend expects to need more bytes than the limit.
    Memory { backend: &'static str, needed: f64, limit: f64 },
    /// A backend failed on data that it should have been able to fit.
    Backend { backend: &'static str, reason: String },
    /// A backend cannot do what it was asked, on this data.
    Unsuited { backend: &'static str, reason: Message },
    /// The rule of this name cannot choose k for this data.
    Rule { rule: String, reason: String },
    /// A row or a column has nothing but missing values.
    Empty { is_row: bool, index: usize },
    /// The model is of the wrong kind for what it was asked.
    OtherModel { needs: &'static str, backend: String },
    /// The model's covariance has no inverse.
    Singular { rank: usize, columns: usize },
    /// A step of a linfa pipeline failed.
    #[cfg(feature = "linfa")]
    Linfa(#[from] linfa::Error),
    /// The arrays of a sparse matrix do not fit together.
    Sparse(#[from] SparseError),
    /// A [`Stream`](crate::Stream) could not give its rows, or an [`Operator`](crate::Operator) its product.
    Stream(Box<dyn std::error::Error + Send + Sync>),
    /// A dense factorisation failed its check.
    Factorization(#[from] FactorError),
    /// A file could not be read or written.
    Io { action: &'static str, path: PathBuf, cause: std::io::Error },
    /// The name of an output promises a format that it cannot have.
    Ending { path: PathBuf, ending: String, remedy: String },
    /// A file is not a model, or is damaged.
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

    /// A backend's setting outside its allowed range.
    pub fn setting(parameter: Parameter, value: impl ToString, allowed: impl ToString) -> Self {
        Self::Setting { parameter, value: value.to_string(), allowed: allowed.to_string() }
    }

    /// A `backend`'s refusal, with its reason and the remedies.
    pub fn unsuited(
        backend: &'static str,
        reason: impl Into<String>,
        remedies: impl Into<Vec<Remedy>>,
    ) -> Self {
        Self::Unsuited { backend, reason: Message::new(reason, remedies) }
    }

    /// Wraps an error met while trying to `action` the file at `path`.
    pub fn io(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }

    /// The same error, for rows that came after `count` others.
    pub fn after_rows(self, count: usize) -> Self {
        self.renumbered(|row| row + count)
    }

    /// The same error, with any row that it names moved to its new `place`.
    pub fn renumbered(mut self, place: impl FnOnce(usize) -> usize) -> Self {
        if let Self::NotFinite { row, .. }
        | Self::Step { row, .. }
        | Self::OutOfRange { row, .. }
        | Self::Overflow { row, .. }
        | Self::Weight { row, .. }
        | Self::Empty { is_row: true, index: row } = &mut self
        {
            *row = place(*row);
        }
        self
    }

    /// The same error, unless it is about a missing value and some column of these `rows` holds nothing
    /// else. It then names that column, since to remove the row would be to remove them all.
    pub fn among(self, rows: Source<'_>) -> Self {
        let (count, width) = rows.shape();
        let is_about_gap = matches!(self, Self::NotFinite { value, .. } if value.is_nan());
        if !is_about_gap || count < 2 {
            return self;
        }
        let is_empty = |&column: &usize| (0..count).all(|row| rows.get(row, column).is_nan());
        (0..width).find(is_empty).map_or(self, |index| Self::Empty { is_row: false, index })
    }

    /// The remedies that each front end has its own words for. Any other is part of the text.
    pub fn remedies(&self) -> Vec<Remedy> {
        match self {
            Self::Memory { .. } => vec![
                Remedy::Raise(Parameter::Memory),
                Remedy::Lower(Parameter::Components),
                Remedy::AnotherBackend,
            ],
            Self::Backend { .. } | Self::Factorization(_) => vec![Remedy::AnotherBackend],
            Self::Unsuited { reason, .. } => reason.remedies.clone(),
            Self::Rule { .. } => vec![
                Remedy::Give(Parameter::Components),
                Remedy::Other("choose another rule".into()),
            ],
            _ => Vec::new(),
        }
    }

    /// The whole message, in a front end's terms.
    pub fn worded(&self, wording: &dyn Wording) -> String {
        Message::new(self.fault(wording), self.remedies()).worded(wording)
    }

    /// What the `step` of an [`Error::Step`] asks of every value, in words that follow its name.
    pub fn need_of_step(step: Parameter) -> &'static str {
        match step {
            Parameter::Log => {
                "needs values above -1; give it data that is not yet centred or scaled"
            }
            Parameter::MostVariable => {
                "needs values of at least 0 under a logarithm; give it counts"
            }
            _ => "needs values of at least 0; give it counts",
        }
    }

    /// The message up to its [`remedies`](Self::remedies).
    fn fault(&self, wording: &dyn Wording) -> String {
        match self {
            Self::TooLittleData { rows, columns, least_rows } => format!(
                "the data is {rows} × {columns}, but PCA needs at least {least_rows} rows and 1 column"
            ),
            Self::NotFinite { row, column, value } => format!(
                "row {}, column {} (counting from 1) is {value}; fill it in or remove the row",
                row + 1,
                column + 1
            ),
            Self::Step { row, column, value, step } => format!(
                "row {}, column {} (counting from 1) is {value}, but {} {}",
                row + 1,
                column + 1,
                wording.parameter(*step),
                Self::need_of_step(*step)
            ),
            Self::OutOfRange { row, column, value } => format!(
                "the variance of column {} is outside the range of f64 \
                 (row {} holds {value:e}, counting from 1); change its units",
                column + 1,
                row + 1
            ),
            Self::Overflow { row, precision } => format!(
                "the result for row {} (counting from 1) overflows {precision}; \
                 check that row's values and units",
                row + 1
            ),
            Self::Underflow { component } => format!(
                "the variance of PC{} is too small for f64; change the data's units",
                component + 1
            ),
            Self::Weight { row, value } => format!(
                "the weight of row {} (counting from 1) is {value}, but must be finite and at least 0",
                row + 1
            ),
            Self::Invalid { name, value, allowed } => {
                format!("{name} is {value}, but must be {allowed}")
            }
            Self::Setting { parameter, value, allowed } => {
                format!("{} is {value}, but must be {allowed}", wording.parameter(*parameter))
            }
            Self::UnknownBackend { name, known } => {
                format!("there is no backend named `{name}`; choose from {known}")
            }
            Self::UnknownSetting { key, backends, hint } => {
                format!("there is no setting `{key}` for {backends}; {hint}")
            }
            Self::Memory { backend, needed, limit } => format!(
                "`{backend}` would need about {}, over the limit of {}",
                ByteSize(*needed as u64).display().si(),
                ByteSize(*limit as u64).display().si()
            ),
            Self::Backend { backend, reason } => format!("`{backend}` failed: {reason}"),
            Self::Unsuited { backend, reason } => {
                format!("`{backend}` cannot do this: {}", reason.text)
            }
            Self::Rule { rule, reason } => format!("`{rule}` cannot choose k here: {reason}"),
            Self::Empty { is_row, index } => {
                let line = if *is_row { "row" } else { "column" };
                format!("{line} {} (counting from 1) has no values; remove it", index + 1)
            }
            Self::OtherModel { needs, backend } => {
                format!("this needs {needs}, but the model is from `{backend}`")
            }
            Self::Singular { rank, columns } => format!(
                "the model's covariance has no inverse, since only {rank} of its {columns} \
                 dimensions vary by more than rounding; keep fewer than {rank} components"
            ),
            #[cfg(feature = "linfa")]
            Self::Linfa(cause) => cause.to_string(),
            Self::Sparse(cause) => cause.to_string(),
            Self::Stream(cause) => cause.to_string(),
            Self::Factorization(cause) => cause.to_string(),
            Self::Io { action, path, cause } => {
                format!("cannot {action} {}: {cause}", path.display())
            }
            Self::Ending { path, ending, remedy } => {
                format!("cannot write {} as a .{ending} file; {remedy}", path.display())
            }
            Self::ModelFile { path, reason } => {
                format!("{} is not a usable pcalab model: {reason}", path.display())
            }
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&PlainWording))
    }
}
