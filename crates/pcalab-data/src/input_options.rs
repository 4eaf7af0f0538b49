//! The options for reading a file, under the names that users give them.
//!
//! The command makes its flags from this list, and a sweep's spec its keys.

use crate::options::{Decimal, Missing, ReadOptions};

/// One of the [`INPUT_OPTIONS`].
#[derive(Clone, Copy, Debug)]
pub struct InputOption {
    /// Its name.
    pub name: &'static str,
    /// What it does, in a line.
    pub help: &'static str,
    /// The value that it takes, and what that sets.
    pub takes: Takes,
}

/// A word that an option takes, and what it sets.
pub type Word = (&'static str, fn(&mut ReadOptions));

/// The kinds of value. A text in a variant stands for the value in a line of help.
#[derive(Clone, Copy, Debug)]
pub enum Takes {
    /// Any number of columns.
    Columns(fn(&mut ReadOptions, Vec<String>)),
    /// Any number of cells, which may be negative numbers.
    Cells(fn(&mut ReadOptions, Vec<String>)),
    /// One text.
    Text(&'static str, fn(&mut ReadOptions, String)),
    /// One of a few words.
    OneOf(&'static str, &'static [Word]),
    /// A truth value that is false unless it is given.
    Switch(fn(&mut ReadOptions, bool)),
    /// A truth value that has no default.
    YesOrNo(fn(&mut ReadOptions, bool)),
}

/// The options that go with any file of rows.
pub const INPUT_OPTIONS: &[InputOption] = &[
    InputOption {
        name: "columns",
        help: "Use only these columns: names, positions from 1, or ranges FIRST:LAST",
        takes: Takes::Columns(|options, columns| options.columns = columns),
    },
    InputOption {
        name: "exclude",
        help: "Leave these columns out",
        takes: Takes::Columns(|options, columns| options.exclude = columns),
    },
    InputOption {
        name: "categorical",
        help: "Take these columns as categories, by factor analysis of mixed data; it standardises the others",
        takes: Takes::Columns(|options, columns| options.categorical = columns),
    },
    InputOption {
        name: "transpose",
        help: "The file has one sample a column",
        takes: Takes::Switch(|options, is_on| options.transpose = is_on),
    },
    InputOption {
        name: "na",
        help: "Codes that stand for a missing value, beyond the usual NA, NaN and empty",
        takes: Takes::Cells(|options, codes| options.codes = codes),
    },
    InputOption {
        name: "missing",
        help: "Leave out the rows with missing values, fill them with their columns' means, or fit probabilistic PCA [default: an error]",
        takes: Takes::OneOf(
            "HOW",
            &[
                ("drop", |options| options.missing = Missing::Drop),
                ("mean", |options| options.missing = Missing::Mean),
                ("ppca", |options| options.missing = Missing::Ppca),
            ],
        ),
    },
    InputOption {
        name: "part",
        help: "The sheet of an .xlsx file, or the array of an .npz file",
        takes: Takes::Text("NAME", |options, name| options.part = Some(name)),
    },
    InputOption {
        name: "header",
        help: "Whether the first row holds names [default: worked out from the file]",
        takes: Takes::YesOrNo(|options, has_names| options.header = Some(has_names)),
    },
    InputOption {
        name: "decimal",
        help: "The decimal mark [default: worked out from the file]",
        takes: Takes::OneOf(
            "MARK",
            &[
                ("point", |options| options.decimal = Some(Decimal::Point)),
                ("comma", |options| options.decimal = Some(Decimal::Comma)),
            ],
        ),
    },
];

/// The option that goes only with rows that are to be fitted.
pub const WEIGHTS_OPTION: InputOption = InputOption {
    name: "weights",
    help: "Weight each row by its number in this column, which is then not analysed",
    takes: Takes::Text("COL", |options, column| options.weights = Some(column)),
};
