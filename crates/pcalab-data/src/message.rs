//! What the reader tells its users, as data.
//!
//! As with the library's own [`pcalab::Message`], the text suits everyone, and each front end puts the
//! remedies in its own terms.

use std::fmt;

use pcalab::{Message, PlainWording, Remedy, Wording};
use serde::{Serialize, Serializer};

/// The most characters of a user's text that a message repeats.
const QUOTED_CHARACTERS: usize = 40;
/// The most names that a message lists.
const LISTED_NAMES: usize = 8;

/// Something that the user can do about a file, mostly by a change to the options for reading it.
///
/// The list is closed, so that a front end's `match` shows when a new remedy lacks its words.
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
}

/// How a front end words the reader's remedies, beside the library's.
pub trait ReadWording: Wording {
    /// `remedy` as an instruction, with no capital letter or full stop.
    fn read_remedy(&self, remedy: &ReadRemedy) -> String;
}

/// In the terms of [`ReadOptions`](crate::ReadOptions).
impl ReadWording for PlainWording {
    fn read_remedy(&self, remedy: &ReadRemedy) -> String {
        let instruction = match remedy {
            ReadRemedy::DropRows => "set `missing` to `Drop` to leave out such rows",
            ReadRemedy::FillMissing => "set `missing` to `Ppca` or `Mean` to fill the gaps",
            ReadRemedy::FillWithMeans => "set `missing` to `Mean`",
            ReadRemedy::NameMissingCode => "add it to the `codes` for a missing value",
            ReadRemedy::ExcludeColumn => "add the column to `exclude`",
            ReadRemedy::ExcludeFirstColumn => "if it is no measurement, add it to `exclude`",
            ReadRemedy::ExcludeEmptiestColumns => "add the emptiest columns to `exclude`",
            ReadRemedy::IncludeColumn => "list it in `columns` to use it",
            ReadRemedy::ChooseColumns => "choose the columns with `columns` or `exclude`",
            ReadRemedy::ListColumnsInOrder => "list them in the model's order in `columns`",
            ReadRemedy::NotCategorical => "leave it out of `categorical`",
            ReadRemedy::ConfirmHeader => "if it holds names, set `header` to true",
            ReadRemedy::SettleHeader => "say which by setting `header`",
            ReadRemedy::NameDecimalMark => "name the mark by setting `decimal`",
            ReadRemedy::ChoosePart => "choose one by setting `part`",
            ReadRemedy::Give { option, value, when } => {
                let value = value.as_deref().unwrap_or("…");
                return format!("set `{option}` to {value} {when}").trim_end().into();
            }
            ReadRemedy::General(remedy) => return self.remedy(remedy),
        };
        instruction.into()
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
        let instructions = self.remedies.iter().map(|remedy| wording.read_remedy(remedy));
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
