//! The options for reading a file, under the names that users give them.
//!
//! The command makes its flags from this list, a sweep's spec its keys, and Python its keywords.

use encoding_rs::Encoding;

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

/// Whether a value was taken. The error is what it must be, such as "a whole number".
pub type Taken = Result<(), String>;

/// The kinds of value. A text in a variant stands for the value in a line of help.
#[derive(Clone, Copy, Debug)]
pub enum Takes {
    /// Any number of rows or columns.
    Names(&'static str, fn(&mut ReadOptions, Vec<String>)),
    /// Any number of cells, which may be negative numbers.
    Cells(fn(&mut ReadOptions, Vec<String>)),
    /// A whole number that is not negative.
    Count(fn(&mut ReadOptions, usize)),
    /// One text.
    Text(&'static str, fn(&mut ReadOptions, &str) -> Taken),
    /// One of a few words.
    OneOf(&'static str, &'static [Word]),
    /// A truth value that is false unless it is given.
    Switch(fn(&mut ReadOptions, bool)),
    /// A truth value that has no default.
    YesOrNo(fn(&mut ReadOptions, bool)),
}

impl InputOption {
    /// The [`INPUT_OPTIONS`] and the [`WEIGHTS_OPTION`].
    pub fn all() -> impl Iterator<Item = &'static Self> {
        INPUT_OPTIONS.iter().chain([&WEIGHTS_OPTION])
    }

    /// The one with this `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|option| option.name == name)
    }

    /// Whether its one value is a list.
    pub fn takes_list(&self) -> bool {
        matches!(self.takes, Takes::Names(..) | Takes::Cells(_))
    }

    /// Sets it to a `text`, in which commas part the items of a list.
    pub fn set(&self, options: &mut ReadOptions, text: &str) -> Taken {
        match self.takes {
            Takes::Names(_, set) | Takes::Cells(set) => {
                set(options, text.split(',').map(String::from).collect());
            }
            Takes::Count(set) => set(options, text.parse().or(Err("a whole number from 0"))?),
            Takes::Text(_, set) => set(options, text)?,
            Takes::OneOf(_, words) => {
                let Some((_, set)) = words.iter().find(|(word, _)| *word == text) else {
                    let words: Vec<&str> = words.iter().map(|(word, _)| *word).collect();
                    return Err(format!("one of {}", words.join(", ")));
                };
                set(options);
            }
            Takes::Switch(set) | Takes::YesOrNo(set) => {
                let is_on = truth(text).ok_or("true or false")?;
                if !is_on && matches!(self.takes, Takes::Switch(_)) {
                    options.turned_off.push(self.name);
                }
                set(options, is_on);
            }
        }
        Ok(())
    }

    /// Sets it to a list of `items`, which stay whole.
    pub fn set_list(&self, options: &mut ReadOptions, items: Vec<String>) -> Taken {
        let (Takes::Names(_, set) | Takes::Cells(set)) = self.takes else {
            return Err("one value, and not a list".into());
        };
        set(options, items);
        Ok(())
    }

    /// A `value` of it in a language that puts lists in brackets, and has its own way to write a `text`
    /// and a `truth_value`. `None` if the value is not known, unless it is a switch, which is then on.
    pub fn literal(
        &self,
        value: Option<&str>,
        text: fn(&str) -> String,
        truth_value: fn(bool) -> String,
    ) -> Option<String> {
        Some(match self.takes {
            Takes::Names(..) | Takes::Cells(_) => {
                let items: Vec<String> = value?.split(',').map(text).collect();
                format!("[{}]", items.join(", "))
            }
            Takes::Count(_) => value?.into(),
            Takes::Text(..) | Takes::OneOf(..) => text(value?),
            Takes::Switch(_) => truth_value(value.and_then(truth).unwrap_or(true)),
            Takes::YesOrNo(_) => truth_value(truth(value?)?),
        })
    }
}

fn truth(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "true" | "yes" => Some(true),
        "false" | "no" => Some(false),
        _ => None,
    }
}

fn set_separator(options: &mut ReadOptions, text: &str) -> Taken {
    let character = match text {
        "tab" | r"\t" => Some('\t'),
        "space" => Some(' '),
        _ => text.parse().ok().filter(|character| !matches!(character, '"' | '\n' | '\r')),
    };
    let allowed = "tab, space, or one character that is not a quotation mark or a line break";
    options.separator = Some(character.ok_or(allowed)?);
    Ok(())
}

fn set_encoding(options: &mut ReadOptions, name: &str) -> Taken {
    if Encoding::for_label_no_replacement(name.as_bytes()).is_none() {
        return Err("an encoding as the web names it, such as utf-8, latin1 or shift_jis".into());
    }
    options.encoding = Some(name.into());
    Ok(())
}

/// Puts any `text` in a `field`.
fn keep<T: for<'a> From<&'a str>>(field: &mut Option<T>, text: &str) -> Taken {
    *field = Some(text.into());
    Ok(())
}

/// The options that go with any file of rows.
pub const INPUT_OPTIONS: &[InputOption] = &[
    InputOption {
        name: "columns",
        help: "Use only these columns: names, positions from 1, or ranges FIRST:LAST",
        takes: Takes::Names("COL,...", |options, columns| options.columns = columns),
    },
    InputOption {
        name: "exclude",
        help: "Leave these columns out",
        takes: Takes::Names("COL,...", |options, columns| options.exclude = columns),
    },
    InputOption {
        name: "categorical",
        help: "Take these columns as categories, by factor analysis of mixed data; it standardises the others",
        takes: Takes::Names("COL,...", |options, columns| options.categorical = columns),
    },
    InputOption {
        name: "labels",
        help: "Rows or columns of the file that are labels, by name, even if they hold numbers",
        takes: Takes::Names("NAME,...", |options, names| options.labels = names),
    },
    InputOption {
        name: "labels-from",
        help: "A table of more labels, with a row for each sample",
        takes: Takes::Text("FILE", |options, path| keep(&mut options.labels_from, path)),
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
        name: "no-default-na",
        help: "Take NA, None and the like as ordinary words; an empty cell is still missing",
        takes: Takes::Switch(|options, is_on| options.only_given_codes = is_on),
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
        help: "The sheet, array, tensor or layer, in a file that holds several",
        takes: Takes::Text("NAME", |options, name| keep(&mut options.part, name)),
    },
    InputOption {
        name: "skip",
        help: "How many lines come before the table [default: worked out from the file]",
        takes: Takes::Count(|options, lines| options.skip = Some(lines)),
    },
    InputOption {
        name: "separator",
        help: "What parts the cells: one character, tab or space [default: worked out from the file]",
        takes: Takes::Text("C", set_separator),
    },
    InputOption {
        name: "encoding",
        help: "The text's encoding, such as windows-1252 [default: UTF-8, or what a byte order mark says]",
        takes: Takes::Text("NAME", set_encoding),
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
    takes: Takes::Text("COL", |options, column| keep(&mut options.weights, column)),
};
