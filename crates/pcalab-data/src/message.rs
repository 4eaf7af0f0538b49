//! What the reader tells its users, as data.
//!
//! As with the library's own [`pcalab::Message`], the text suits everyone, and each front end puts the
//! remedies in its own terms.

use std::fmt;

use pcalab::{Message, PlainWording, Remedy, Wording};
use serde::{Serialize, Serializer};

use crate::input_options::{InputOption, Takes};

/// The most characters of a user's text that a message repeats.
const QUOTED_CHARACTERS: usize = 40;
/// The most names that a message lists.
const LISTED_NAMES: usize = 8;

/// Something that the user can do about a file, mostly by a change to the options for reading it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ReadRemedy {
    /// Leave out the rows that have missing values.
    DropRows,
    /// Fill the missing values, in either way.
    FillMissing,
    /// Fill the missing values with the means of their columns.
    FillWithMeans,
    /// Name the cell in question as a code for a missing value.
    NameMissingCode,
    /// Leave out the column in question.
    ExcludeColumn,
    /// Leave out the first column, if it holds no measurement.
    ExcludeFirstColumn,
    /// Leave out the columns that have the most missing values.
    ExcludeEmptiestColumns,
    /// Ask for the column in question by name.
    IncludeColumn,
    /// Say which columns to use, or which to leave out.
    ChooseColumns,
    /// List the columns that stand for the model's own, in its order.
    ListColumnsInOrder,
    /// Stop taking the columns in question as categories.
    NotCategorical,
    /// Say that the first row holds names, if it does.
    ConfirmHeader,
    /// Say whether or not the first row holds names.
    SettleHeader,
    /// Say which mark is the decimal one.
    NameDecimalMark,
    /// Name a sheet of the workbook, or an array of the archive.
    ChoosePart,
    /// Give one of the [`INPUT_OPTIONS`](crate::INPUT_OPTIONS).
    Give {
        /// Its name.
        option: &'static str,
        /// Its value, if that is known. Commas part the items of a list.
        value: Option<String>,
        /// The words that follow the instruction, such as "if that row is no sample".
        when: String,
    },
    /// A remedy that is not particular to reading.
    General(Remedy),
}

impl ReadRemedy {
    /// An instruction that takes the same words in every front end, such as a change to the file.
    pub fn other(instruction: impl Into<String>) -> Self {
        Self::General(Remedy::Other(instruction.into()))
    }

    /// As an instruction in a front end's terms, with no capital letter or full stop.
    pub fn worded(&self, wording: &dyn ReadWording) -> String {
        let spelt = |name: &str, value: Option<&str>| match InputOption::named(name) {
            Some(option) => wording.option(option, value),
            None => quoted(name),
        };
        let any = |name| spelt(name, None);
        let with = |name, value| spelt(name, Some(value));
        let either = |name, one, other| format!("{} or {}", with(name, one), with(name, other));
        match self {
            Self::DropRows => format!("give {} to leave out such rows", with("missing", "drop")),
            Self::FillMissing => {
                format!("give {} to fill the gaps", either("missing", "ppca", "mean"))
            }
            Self::FillWithMeans => format!("give {}", with("missing", "mean")),
            Self::NameMissingCode => format!("name it as a missing value with {}", any("na")),
            Self::ExcludeColumn => format!("leave out the column with {}", any("exclude")),
            Self::ExcludeFirstColumn => {
                format!("if it is no measurement, give {}", with("exclude", "1"))
            }
            Self::ExcludeEmptiestColumns => {
                format!("leave out the emptiest columns with {}", any("exclude"))
            }
            Self::IncludeColumn => format!("list it in {} to use it", any("columns")),
            Self::ChooseColumns => {
                format!("choose the columns with {} or {}", any("columns"), any("exclude"))
            }
            Self::ListColumnsInOrder => {
                format!("list them in the model's order with {}", any("columns"))
            }
            Self::NotCategorical => format!("leave it out of {}", any("categorical")),
            Self::ConfirmHeader => format!("if it holds names, give {}", with("header", "yes")),
            Self::SettleHeader => format!("say which with {}", either("header", "yes", "no")),
            Self::NameDecimalMark => {
                format!("name the mark with {}", either("decimal", "point", "comma"))
            }
            Self::ChoosePart => format!("choose one with {}", any("part")),
            Self::Give { option, value, when } => {
                format!("give {} {when}", spelt(option, value.as_deref())).trim_end().into()
            }
            Self::General(remedy) => wording.remedy(remedy),
        }
    }
}

/// How a front end spells the reader's options, beside the library's parameters.
pub trait ReadWording: Wording {
    /// An `option` as its users give it, with its `value` if that is known.
    fn option(&self, option: &InputOption, value: Option<&str>) -> String;
}

/// As the fields of [`ReadOptions`](crate::ReadOptions).
impl ReadWording for PlainWording {
    fn option(&self, option: &InputOption, value: Option<&str>) -> String {
        let field = match option.name {
            "na" => "codes".into(),
            "no-default-na" => "only_given_codes".into(),
            name => name.replace('-', "_"),
        };
        let variant = |word: &str| word[..1].to_uppercase() + &word[1..];
        let text = |text: &str| format!("{text:?}");
        let text = if matches!(option.takes, Takes::OneOf(..)) { variant } else { text };
        match option.literal(value, text, |truth| truth.to_string()) {
            Some(literal) => format!("`{field}: {literal}`"),
            None => format!("`{field}`"),
        }
    }
}

/// What is wrong with a file or was assumed of it, and what can be done about that.
///
/// In JSON it is its text in the [`PlainWording`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReadMessage {
    /// What was found, and where. It names no flag or parameter.
    pub text: String,
    /// The remedies, any one of which may do.
    pub remedies: Vec<ReadRemedy>,
}

impl ReadMessage {
    /// A message with these remedies.
    pub fn new(text: impl Into<String>, remedies: impl Into<Vec<ReadRemedy>>) -> Self {
        Self { text: text.into(), remedies: remedies.into() }
    }

    /// The text, and then the remedies in a front end's terms.
    pub fn worded(&self, wording: &dyn ReadWording) -> String {
        let instructions = self.remedies.iter().map(|remedy| remedy.worded(wording));
        let remedies: Vec<Remedy> = instructions.map(Remedy::Other).collect();
        Message::new(&self.text, remedies).to_string()
    }
}

impl From<String> for ReadMessage {
    fn from(text: String) -> Self {
        Self::new(text, [])
    }
}

impl From<&str> for ReadMessage {
    fn from(text: &str) -> Self {
        Self::new(text, [])
    }
}

impl fmt::Display for ReadMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&PlainWording))
    }
}

impl Serialize for ReadMessage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An amount of memory, in decimal units.
pub(crate) fn shown_bytes(bytes: usize) -> impl fmt::Display {
    bytesize::ByteSize(bytes as u64).display().si()
}

/// A user's text in a message: on one line, and short.
pub fn quoted(text: &str) -> String {
    let start = text.chars().take(QUOTED_CHARACTERS);
    let shown: String = start.map(|c| if c.is_control() { ' ' } else { c }).collect();
    let more = if text.chars().nth(QUOTED_CHARACTERS).is_some() { "…" } else { "" };
    format!("`{shown}{more}`")
}

/// The first few `names`, for a message.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<String> =
        names.iter().take(LISTED_NAMES).map(|name| quoted(name.as_ref())).collect();
    match names.len().saturating_sub(LISTED_NAMES) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
