//! How to read a table.

use std::path::PathBuf;

use pcalab::{Alleles, Categorical, Impute, Precision};

/// What to do with a row that has a missing value in a column that is used.
///
/// The reader fills nothing. Where a value is to be filled it is read as NaN, so that the fit can tell
/// it from a real one.
///
/// Nothing can be told from an *empty row*, which has no values at all. Unless it is refused or dropped,
/// it is left out of the table's numbers, and its [results](crate::Table::write_results) are missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Missing {
    /// Give an error that says how many there are, and where the first is.
    #[default]
    Refuse,
    /// Give that error, unless the row is empty.
    EmptyRows,
    /// Leave the row out.
    Drop,
    /// Keep it for a backend or a model that has its own way with missing values.
    Keep,
    /// Keep it, to be filled with the mean of the rest of its column.
    Mean,
    /// Keep it, to be filled by probabilistic PCA.
    Ppca,
}

impl Missing {
    /// How a fit is to fill the missing values, if it is to.
    pub fn impute(self) -> Option<Impute> {
        match self {
            Self::Mean => Some(Impute::Mean),
            Self::Ppca => Some(Impute::PPCA),
            Self::Refuse | Self::EmptyRows | Self::Drop | Self::Keep => None,
        }
    }

    pub(crate) fn allows_empty_rows(self) -> bool {
        !matches!(self, Self::Refuse | Self::Drop)
    }
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// A column of weights that a model's training file had, and that a new file may or may not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormerWeights {
    /// Its position in the training file, from 0.
    pub position: usize,
    /// How many other columns the model takes, with each column of categories as one.
    pub others: usize,
}

/// How to read a table. Whatever is left unset is worked out from the file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The columns to use, in order: names, positions from 1, or ranges `FIRST:LAST` of either.
    /// By default, all that hold numbers and are not a row id.
    pub columns: Vec<String>,
    /// Columns to leave out, written in the same way.
    pub exclude: Vec<String>,
    /// A column to carry as a [label](crate::Table::label), even if it holds numbers.
    pub label: Option<String>,
    /// A column of [weights](crate::Table::weights) for the rows, which is then not analysed.
    pub weights: Option<String>,
    /// Columns of categories, written in the same way. Each becomes a column of zeros and ones for
    /// each of its levels, after all the others. The file must then fit in memory.
    pub categorical: Vec<String>,
    /// Their levels, if those are a model's and not the file's own.
    pub levels: Vec<Categorical>,
    /// The exact names to use, if the file has a header and `columns` is empty. Any selection of
    /// just these columns is put in this order.
    pub expected: Option<Vec<String>>,
    /// The alleles that go with those names, if they are a model's variants.
    pub alleles: Option<Alleles>,
    /// A column to leave out, if the columns are taken by position and there would be just one too many.
    pub former_weights: Option<FormerWeights>,
    /// By default that of an `.npy` file of floats, and otherwise `f64`.
    pub precision: Option<Precision>,
    /// The rows or columns of the file that are labels, by name, even if they hold numbers.
    pub labels: Vec<String>,
    /// A table of more labels, with a row for each sample.
    pub labels_from: Option<PathBuf>,
    /// How many lines come before the table.
    pub skip: Option<usize>,
    /// What parts the cells of a text.
    pub separator: Option<char>,
    /// The name of a text's encoding. By default UTF-8, or what a byte order mark says.
    pub encoding: Option<String>,
    /// Whether the first row holds names.
    pub header: Option<bool>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the file has one sample a column. The other options then speak of the table turned over.
    pub transpose: bool,
    /// Whether an array of one dimension is read as a column. As data it would be ambiguous, so it is refused.
    pub allows_vector: bool,
    /// The sheet, array, tensor or layer, in a file that holds several.
    pub part: Option<String>,
    /// Cells that stand for a missing value, beyond the usual spellings. A number matches any spelling of itself.
    pub codes: Vec<String>,
    /// Whether the usual spellings, such as `NA` and `None`, are ordinary words. An empty cell is still missing.
    pub only_given_codes: bool,
    /// The switches, by their names among the [`INPUT_OPTIONS`](crate::INPUT_OPTIONS), that are to be off
    /// even if they were on for a model's own file.
    pub turned_off: Vec<&'static str>,
    /// What to do about missing values.
    pub missing: Missing,
    /// The most bytes of data to hold in memory; by default 4 GB, and no limit on a file that can be mapped.
    pub memory: Option<u64>,
}

impl ReadOptions {
    /// These options, with missing values kept if that is `allowed` and nothing else was asked for.
    pub fn keeping_gaps(mut self, allowed: bool) -> Self {
        if allowed && self.missing == Missing::Refuse {
            self.missing = Missing::Keep;
        }
        self
    }
}

/// The numbers among `codes` for a missing value.
pub fn numeric_codes(codes: &[String]) -> Vec<f64> {
    codes.iter().filter_map(|code| code.trim().replace('−', "-").parse().ok()).collect()
}
