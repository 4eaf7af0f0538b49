//! Which columns hold measurements.

use std::collections::{HashMap, HashSet};

use super::axis::counts;
use super::cell::{Cell, is_word, split_unit, truth};
use super::layouts::is_tally;
use super::names::{is_id_name, is_of_row_names, is_placeholder};
use super::row::{Excerpt, Row};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnKind {
    Numbers,
    Text,
    /// True and false, which are labels unless they are asked for.
    Truths,
    /// Numbers that name or describe the rows, and would otherwise take the first component.
    Label,
    /// Nothing in the first rows, and no number known to come.
    Empty,
}

impl ColumnKind {
    /// The kind of such a column, if it is known whether it `is_label`.
    pub fn as_typed(self, is_label: bool) -> Self {
        match self {
            Self::Numbers | Self::Empty if is_label => Self::Label,
            Self::Text | Self::Truths | Self::Empty if !is_label => Self::Numbers,
            kind => kind,
        }
    }
}

/// The columns of a table, as its first rows of data show them.
pub struct Survey<'a> {
    pub excerpt: Excerpt<'a>,
    pub rows: &'a [&'a Row],
    /// As the file gives them.
    pub names: &'a [String],
    pub has_header: bool,
}

impl Survey<'_> {
    pub fn texts(&self, position: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row.get(position))
    }

    pub fn values(&self, position: usize) -> impl Iterator<Item = f64> + Clone {
        self.rows.iter().map(move |row| self.excerpt.value(row, position))
    }

    /// What each column is, by its name and the spelling of its cells.
    pub fn kinds(&self) -> Vec<ColumnKind> {
        let is_unnamed = |name: &&String| is_placeholder(name);
        let unnamed = self.names.iter().take_while(is_unnamed).count();
        // pandas and R write their indexes first, with no names.
        let index = if unnamed < self.names.len() { unnamed } else { 0 };
        (0..self.names.len()).map(|position| self.kind(position, position < index)).collect()
    }

    fn kind(&self, position: usize, is_index: bool) -> ColumnKind {
        let name = &self.names[position];
        let cell = |text: &str| self.excerpt.spelling.cell(text);
        let filled = || self.texts(position).filter(|text| cell(text) != Cell::Missing);
        let (mut count, mut numbers, mut is_whole) = (0, 0, true);
        for cell in self.texts(position).map(cell) {
            count += usize::from(cell != Cell::Missing);
            numbers += usize::from(cell.is_numeric());
            is_whole &= !cell.is_numeric() || matches!(cell, Cell::Number(x) if x.fract() == 0.0);
        }
        // A column with a fair share of numbers is one of numbers, with faults to report. One word may
        // be a code for a gap, but where several make up most of it, the numbers are levels like them.
        let is_mostly_text = || {
            let mut words = filled().filter(|text| cell(text) == Cell::Text && is_word(text));
            5 * numbers < count
                || (2 * words.clone().count() > count
                    && words.next().is_some_and(|first| words.any(|word| word != first)))
        };
        if count == 0 && !self.excerpt.late.contains(&position) {
            ColumnKind::Empty
        } else if count > 0 && numbers == 0 && filled().all(|text| truth(text).is_some()) {
            ColumnKind::Truths
        } else if is_mostly_text() && !has_units(self.rows, position) {
            ColumnKind::Text
        } else if (self.has_header && position == 0 && name.is_empty())
            || (is_whole && (is_index || is_id_name(name) || self.is_old_index(position)))
            || is_tally(name)
            || holds_codes(filled().collect())
        {
            ColumnKind::Label
        } else {
            ColumnKind::Numbers
        }
    }

    /// Whether a column of whole numbers holds row names that R has read back as data.
    fn is_old_index(&self, position: usize) -> bool {
        let is_made_up = |name: &String| is_of_row_names(name) || is_placeholder(name);
        if !self.has_header || !self.names[..=position].iter().all(is_made_up) {
            return false;
        }
        let values = self.values(position);
        let is_coordinate = self.names.iter().any(|name| name == "Y");
        // Rows that were chosen or sorted since then keep their old numbers.
        let was_subset = || {
            position > 0
                && is_of_row_names(&self.names[position])
                && (values.clone().eq(self.values(0)) || values.clone().is_sorted_by(|a, b| a < b))
        };
        self.rows.len() >= 3 && (counts(values.clone()) || (!is_coordinate && was_subset()))
    }

    /// The first column whose cells are mostly among the `names` of a model's features.
    pub fn column_of(&self, names: &[String]) -> Option<usize> {
        let names: HashSet<&str> = names.iter().map(String::as_str).collect();
        let known = |position| self.texts(position).filter(|text| names.contains(text)).count();
        (0..self.names.len()).find(|&position| 2 * known(position) > self.rows.len())
    }
}

/// Whether a column holds measurements typed with their unit. A few whole values, as in `0h`, `24h`
/// and `48h`, are more likely the names of groups.
fn has_units(rows: &[&Row], position: usize) -> bool {
    let mut by_unit = HashMap::<&str, Vec<&str>>::new();
    for (amount, unit) in rows.iter().filter_map(|row| split_unit(row.get(position))) {
        by_unit.entry(unit).or_default().push(amount);
    }
    by_unit.values().filter(|amounts| 2 * amounts.len() > rows.len()).any(|amounts| {
        let different = amounts.iter().collect::<HashSet<_>>().len();
        different >= 10 || 2 * different > amounts.len()
    })
}

/// Whether these `cells` are padded with zeros to one length, as postal codes are. Two or three digits
/// may be a month or a bearing, so those are codes only if some have letters.
fn holds_codes(cells: Vec<&str>) -> bool {
    let length = cells.first().map_or(0, |cell| cell.len());
    let is_padded =
        |cell: &&str| cell.len() == length && cell.bytes().all(|b| b.is_ascii_alphanumeric());
    let has_letters = || cells.iter().any(|cell| cell.parse::<f64>().is_err());
    cells.iter().all(is_padded)
        && cells.iter().any(|cell| cell.starts_with('0'))
        && (length >= 4 || (length >= 2 && has_letters()))
}
