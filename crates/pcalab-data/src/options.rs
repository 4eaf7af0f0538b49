//! How to read a table, and which of its columns to use.

use std::collections::{HashMap, HashSet};

use pcalab::{Categorical, Precision};

use crate::Missing;
use crate::error::{Step, listed, quoted, shown_bytes};

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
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
    /// Columns of categories, written in the same way. Each becomes a column of zeros and ones for
    /// each of its levels, after all the others. The file must then fit in memory.
    pub categorical: Vec<String>,
    /// Their levels, if those are a model's and not the file's own.
    pub levels: Vec<Categorical>,
    /// The exact names to use, if the file has a header and `columns` is empty. Any selection of
    /// just these columns is put in this order.
    pub expected: Option<Vec<String>>,
    /// By default that of an `.npy` file of floats, and otherwise `f64`.
    pub precision: Option<Precision>,
    /// Whether the first row holds names.
    pub header: Option<bool>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the file has one sample a column. The other options then speak of the table turned over.
    pub transpose: bool,
    /// The sheet of a workbook, or the array of an `.npz` file.
    pub part: Option<String>,
    /// Cells that stand for a missing value, beyond the usual spellings. A number matches any spelling of itself.
    pub codes: Vec<String>,
    /// What to do about missing values.
    pub missing: Missing,
    /// The most bytes of data to hold in memory; by default 4 GB, and no limit on a file that can be mapped.
    pub memory: Option<u64>,
}

/// The positions of a table's columns that the options pick out.
pub(crate) struct Choice {
    pub used: Vec<usize>,
    pub excluded: HashSet<usize>,
    pub label: Option<usize>,
    /// How many of the last of `used` hold categories.
    pub categorical: usize,
    /// Whether `used` was spelled out, so that nothing left over is a surprise.
    pub explicit: bool,
}

impl ReadOptions {
    /// The same, with gaps read as NaN if `allowed` and nothing else was asked for.
    pub fn keeping_gaps(self, allowed: bool) -> Self {
        let missing =
            if allowed && self.missing == Missing::Refuse { Missing::Keep } else { self.missing };
        Self { missing, ..self }
    }

    pub(crate) fn room(&self) -> usize {
        self.memory.unwrap_or(4_000_000_000).try_into().unwrap_or(usize::MAX)
    }

    /// Refuses a `thing` that must be held whole, and takes too many `bytes`.
    pub(crate) fn check_room(&self, bytes: usize, thing: &str) -> Step<()> {
        let limit = shown_bytes(self.room());
        let fault = || {
            format!(
                "{thing} would take over the memory limit of {limit}; check the file, or raise --memory and any limit of the system's"
            )
        };
        (bytes <= self.room()).then_some(()).ok_or_else(fault)
    }

    pub(crate) fn numeric_codes(&self) -> impl Iterator<Item = f64> {
        self.codes.iter().filter_map(|code| code.trim().replace('−', "-").parse().ok())
    }

    /// For a table that is all numbers.
    pub(crate) fn refuse_label(&self) -> Step<()> {
        self.label.as_ref().map_or(Ok(()), |name| {
            Err(format!("it cannot hold a column of labels such as {}; give a CSV, .xlsx or Parquet file with one sample a row", quoted(name)))
        })
    }

    /// Chooses among `count` columns with no names.
    pub(crate) fn choose_unnamed(&self, count: usize) -> Step<Choice> {
        self.refuse_label()?;
        let used = (0..count).collect();
        if self.columns.is_empty()
            && self.exclude.is_empty()
            && self.categorical.is_empty()
            && count > 0
        {
            return Ok(Choice {
                used,
                excluded: HashSet::new(),
                label: None,
                categorical: 0,
                explicit: false,
            });
        }
        self.choose(&(0..count).map(default_name).collect::<Vec<_>>(), false, used)
    }

    /// Chooses among columns called `names`, of which `usual` are used by default.
    pub(crate) fn choose(&self, names: &[String], header: bool, usual: Vec<usize>) -> Step<Choice> {
        let numbered =
            names.iter().any(|name| name.parse().is_ok_and(|number: usize| number <= names.len()));
        let columns = Columns {
            names,
            numbered,
            positions: names.iter().map(AsRef::as_ref).zip(0..).collect(),
        };
        let label = match columns.find_all(self.label.as_slice())?[..] {
            [] => None,
            [position] => Some(position),
            _ => return Err("a target or a colour is one column, and not a range".into()),
        };
        let excluded = columns.find_all(&self.exclude)?.into_iter();
        let excluded: HashSet<usize> =
            excluded.filter(|&position| Some(position) != label).collect();
        let (mut used, explicit) = match &self.expected {
            _ if !self.columns.is_empty() => (columns.find_all(&self.columns)?, true),
            Some(expected) if header => (columns.find_exactly(expected)?, true),
            _ => (usual, false),
        };
        // Columns that bear the expected names go in the expected order, however they were listed.
        if let Some(Ok(named)) =
            self.expected.as_ref().filter(|_| header).map(|names| columns.find_exactly(names))
            && HashSet::<&usize>::from_iter(&named) == HashSet::from_iter(&used)
        {
            used = named;
        }
        let (mut seen, mut categorical) = (excluded.clone(), columns.find_all(&self.categorical)?);
        if let Some(position) = label.filter(|position| categorical.contains(position)) {
            return Err(format!(
                "{} is set aside as the target or colour, so leave it out of --categorical",
                quoted(&names[position])
            ));
        }
        categorical.retain(|&position| seen.insert(position));
        used.retain(|&position| Some(position) != label && seen.insert(position));
        used.extend(&categorical);
        if used.is_empty() {
            return Err(format!(
                "no column of numbers is left among {}; check the file, --columns and --exclude",
                listed(names)
            ));
        }
        Ok(Choice { used, excluded, label, categorical: categorical.len(), explicit })
    }
}

/// The name of a column that has none: `x1` at position 0, and so on.
pub fn default_name(position: usize) -> String {
    format!("x{}", position + 1)
}

struct Columns<'a> {
    names: &'a [String],
    positions: HashMap<&'a str, usize>,
    /// Whether some names are small numbers, so that a number cannot also be a position.
    numbered: bool,
}

impl Columns<'_> {
    fn find(&self, item: &str) -> Option<usize> {
        let by_position = || item.parse::<usize>().ok().filter(|_| !self.numbered)?.checked_sub(1);
        let found = self.positions.get(item).copied().or_else(by_position);
        found.filter(|&position| position < self.names.len())
    }

    fn find_all(&self, items: &[String]) -> Step<Vec<usize>> {
        let mut found = Vec::new();
        for item in items.iter().map(|item| item.trim()) {
            let range = |mark: &str| {
                let (first, last) = item.split_once(mark)?;
                Some(self.find(first)?..=self.find(last)?).filter(|range| !range.is_empty())
            };
            let single = self.find(item).map(|position| position..=position);
            found.extend(
                single.or_else(|| [":", "..", "-"].into_iter().find_map(range)).ok_or_else(
                    || {
                        format!(
                            "there is no column {}; give a name ({}){} or a range FIRST:LAST",
                            quoted(item),
                            listed(self.names),
                            if self.numbered {
                                "".into()
                            } else {
                                format!(", a position from 1 to {},", self.names.len())
                            }
                        )
                    },
                )?,
            );
        }
        Ok(found)
    }

    fn find_exactly(&self, wanted: &[String]) -> Step<Vec<usize>> {
        let absent: Vec<&String> =
            wanted.iter().filter(|name| !self.positions.contains_key(name.as_str())).collect();
        if !absent.is_empty() {
            return Err(format!(
                "it lacks the model's columns {}; rename its columns ({}), or list them in the model's order with --columns",
                listed(&absent),
                listed(self.names)
            ));
        }
        Ok(wanted.iter().map(|name| self.positions[name.as_str()]).collect())
    }
}
