//! What the library tells its users, as data.
//!
//! A [`Message`] says what happened in words that suit everyone, and lists [`Remedy`]s. Each front end
//! puts those in its own terms, through a [`Wording`]: a flag for the command, a parameter for Python.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

/// An option of a fit, or a setting of a built-in backend, that a message can point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Parameter {
    /// k, the number of components.
    Components,
    /// The relative tolerance.
    Tolerance,
    /// The limit on memory.
    Memory,
    /// The total that each row is scaled to.
    RowTotal,
    /// Whether logarithms are taken.
    Log,
    /// How many of the most variable columns are kept.
    MostVariable,
    /// The method of the `robust` backend.
    RobustMethod,
    /// The rank of its low-rank part.
    RobustRank,
    /// The weight of its sparse part.
    RobustLambda,
    /// The level of the cut-offs of `robust-rows`.
    RobustLevel,
    /// A kernel's γ.
    Gamma,
    /// A polynomial kernel's degree.
    Degree,
    /// The neighbours of each row in Isomap's graph.
    Neighbors,
    /// The most landmarks of `kernel-nystrom`.
    Landmarks,
}

/// Another way to fit the data, which a message can suggest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Alternative {
    /// Classical PCA by the `auto` backend.
    Auto,
    /// The `incremental` backend.
    Incremental,
    /// The `robust-rows` backend.
    RobustRows,
    /// The `robust` backend, by its mixture method.
    RobustMixture,
    /// The `kernel` backend.
    ExactKernel,
    /// The `kernel-nystrom` backend.
    Nystrom,
}

/// Something that the user can do about an error or a note.
///
/// The list is closed, so that a front end's `match` shows when a new remedy lacks its words.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    /// Give a value for a parameter that was left to the library.
    Give(Parameter),
    /// Make a parameter larger.
    Raise(Parameter),
    /// Make a parameter smaller.
    Lower(Parameter),
    /// Fit the data in another way.
    Use(Alternative),
    /// Choose any other backend.
    AnotherBackend,
    /// Standardise the columns.
    Standardize,
    /// Do something that takes the same words in every front end, such as a change to the data.
    Other(String),
}

/// How a front end names parameters and remedies to its users.
pub trait Wording: fmt::Debug + Sync {
    /// The name by which users set `parameter`.
    fn parameter(&self, parameter: Parameter) -> String;

    /// `remedy` as an instruction, with no capital letter or full stop.
    fn remedy(&self, remedy: &Remedy) -> String;
}

/// The library's own wording, which [`Display`](fmt::Display) uses.
#[derive(Clone, Copy, Debug)]
pub struct PlainWording;

impl Wording for PlainWording {
    fn parameter(&self, parameter: Parameter) -> String {
        let name = match parameter {
            Parameter::Components => "k",
            Parameter::Tolerance => "the tolerance",
            Parameter::Memory => "the memory limit",
            Parameter::RowTotal => "the row total",
            Parameter::Log => "the logarithm",
            Parameter::MostVariable => "the number of most variable columns",
            Parameter::RobustMethod => "robust.method",
            Parameter::RobustRank => "robust.rank",
            Parameter::RobustLambda => "robust.lambda",
            Parameter::RobustLevel => "robust-rows.level",
            Parameter::Gamma => "gamma",
            Parameter::Degree => "the degree",
            Parameter::Neighbors => "neighbors",
            Parameter::Landmarks => "kernel-nystrom.landmarks",
        };
        name.into()
    }

    fn remedy(&self, remedy: &Remedy) -> String {
        match remedy {
            Remedy::Give(parameter) => format!("give {}", self.parameter(*parameter)),
            Remedy::Raise(parameter) => format!("raise {}", self.parameter(*parameter)),
            Remedy::Lower(parameter) => format!("lower {}", self.parameter(*parameter)),
            Remedy::Use(Alternative::Auto) => "use `auto`".into(),
            Remedy::Use(Alternative::Incremental) => "use `incremental`".into(),
            Remedy::Use(Alternative::RobustRows) => "use `robust-rows`".into(),
            Remedy::Use(Alternative::RobustMixture) => "try robust.method=mixture".into(),
            Remedy::Use(Alternative::ExactKernel) => "use `kernel`".into(),
            Remedy::Use(Alternative::Nystrom) => "use `kernel-nystrom`".into(),
            Remedy::AnotherBackend => "try another backend".into(),
            Remedy::Standardize => "standardise the columns".into(),
            Remedy::Other(instruction) => instruction.clone(),
        }
    }
}

/// What happened, and what can be done about it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Message {
    /// What happened. It names no flag or parameter.
    pub text: String,
    /// The remedies, any one of which may do.
    pub remedies: Vec<Remedy>,
}

impl Message {
    /// A message with these remedies.
    pub fn new(text: impl Into<String>, remedies: impl Into<Vec<Remedy>>) -> Self {
        Self { text: text.into(), remedies: remedies.into() }
    }

    /// The text, and then the remedies in a front end's terms.
    pub fn worded(&self, wording: &dyn Wording) -> String {
        let remedies: Vec<String> =
            self.remedies.iter().map(|remedy| wording.remedy(remedy)).collect();
        match remedies.as_slice() {
            [] => self.text.clone(),
            [only] => format!("{}; {only}", self.text),
            [others @ .., last] => format!("{}; {}, or {last}", self.text, others.join(", ")),
        }
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self::new(text, [])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self::new(text, [])
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&PlainWording))
    }
}

/// What a [`Note`] is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteKind {
    /// An iterative method used up its steps.
    OutOfSteps,
    /// A residual, or a bound on the error, is over the tolerance.
    MissedTolerance,
    /// Some variances are so small beside the first that rounding may have spoilt them.
    LostToRounding,
    /// One method was given up for another.
    ChangedMethod,
    /// A rule for k found no component above the noise.
    NothingStandsOut,
    /// The rules for k could not be run.
    NoScree,
    /// The missing values bias the variances.
    BiasedByMissingValues,
    /// The data falls into parts that nothing connects.
    Disconnected,
    /// The data does not look as the method assumes, so the result is in doubt.
    DoubtfulFit,
    /// Some columns do not vary.
    ConstantColumn,
    /// Some components have no variance.
    RankDeficient,
    /// The kernel matrix has negative eigenvalues.
    IndefiniteKernel,
    /// Anything else, such as a note from an outside backend.
    #[default]
    Other,
}

/// Something that the user should know of a fit, or the reason why it stopped short.
///
/// In JSON it is its text in the [`PlainWording`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    /// What it is about.
    pub kind: NoteKind,
    /// What it says.
    pub message: Message,
}

impl Note {
    /// A note with no remedy.
    pub fn new(kind: NoteKind, text: impl Into<String>) -> Self {
        Self { kind, message: Message::new(text, []) }
    }

    /// The same note with these remedies.
    pub fn with(mut self, remedies: impl Into<Vec<Remedy>>) -> Self {
        self.message.remedies = remedies.into();
        self
    }

    /// The text, and then the remedies in a front end's terms.
    pub fn worded(&self, wording: &dyn Wording) -> String {
        self.message.worded(wording)
    }
}

impl From<String> for Note {
    fn from(text: String) -> Self {
        Self::new(NoteKind::Other, text)
    }
}

impl From<&str> for Note {
    fn from(text: &str) -> Self {
        Self::new(NoteKind::Other, text)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
