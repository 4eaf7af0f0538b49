//! Which columns hold measurements.

use std::collections::{HashMap, HashSet};

use super::axis::{Contrast, Order, counts};
use super::cell::{Cell, split_unit, truth};
use super::layouts::is_tally;
use super::names::{all_differ, is_id_name, is_of_row_names, is_placeholder};
use super::row::{Excerpt, Row};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::selection::NO_LABELS;

/// Fewer values may count by chance, or as the levels of a factor.
const SHORTEST_COUNTER: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnKind {
    Numbers,
    Text,
    /// True and false, which are labels unless they are asked for.
    Truths,
    /// Numbers that name or describe the rows, and would otherwise take the first component.
    Label,
    /// Nothing in the first rows.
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
    fn texts(&self, position: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row.get(position))
    }

    fn values(&self, position: usize) -> impl Iterator<Item = f64> + Clone {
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
        if count == 0 {
            ColumnKind::Empty
        } else if numbers == 0 && filled().all(|text| truth(text).is_some()) {
            ColumnKind::Truths
        // A column with a fair share of numbers is one of numbers, with faults to report.
        } else if 5 * numbers < count && !has_units(self.rows, position) {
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

    /// Makes labels of the columns of numbers that only count the rows or give their axis, with a note on
    /// each. `called` are the names for messages.
    pub fn find_axes(
        &self,
        kinds: &mut [ColumnKind],
        called: &[String],
        is_transposed: bool,
    ) -> Step<Vec<(usize, ReadMessage)>> {
        let mut data: Vec<usize> =
            (0..kinds.len()).filter(|&position| kinds[position] == ColumnKind::Numbers).collect();
        let mut found = Vec::new();
        let is_long = self.rows.len() >= SHORTEST_COUNTER;
        let counters: Vec<usize> =
            data.iter().copied().filter(|&j| is_long && counts(self.values(j))).collect();
        if data.len() >= counters.len() + 2 {
            data.retain(|position| counters.binary_search(position).is_err());
            found.extend(counters.into_iter().map(|position| (position, "counts the rows")));
        }
        let is_named = kinds.contains(&ColumnKind::Text);
        let mut rest = &data[..];
        while let [first, others @ ..] = rest
            && let Some(contrast) = self.contrast(*first, others)
        {
            // A variable may well grow steadily, but a sample does not.
            if contrast.is_surely_an_axis() && (is_transposed || contrast.order == Order::Even) {
                found.push((*first, "runs in steps, as an axis does"));
            } else if is_transposed
                && (contrast.is_far() || (contrast.stands_out() && !is_named))
                && !(rest.len() == data.len() && self.starts_with_ids(kinds))
            {
                return Err(may_be_an_axis(&called[*first]));
            }
            if !is_transposed || found.last().is_none_or(|(last, _)| last != first) {
                break;
            }
            rest = others;
        }
        if is_transposed && found.is_empty() && self.starts_with_ids(kinds) {
            found.push((0, "holds whole numbers that all differ"));
        }
        let note = |(position, reason): (usize, &str)| {
            kinds[position] = ColumnKind::Label;
            let text = format!("{} {reason}, so it is not analysed", quoted(&called[position]));
            (position, ReadMessage::new(text, [it_is_data()]))
        };
        Ok(found.into_iter().map(note).collect())
    }

    /// How a column compares with some `others`, if it is in order.
    fn contrast(&self, position: usize, others: &[usize]) -> Option<Contrast> {
        let line: Vec<f64> = self.values(position).collect();
        (Order::of(&line) > Order::None).then(|| {
            let others: Vec<Vec<f64>> = others.iter().map(|&j| self.values(j).collect()).collect();
            Contrast::of(&line, &others)
        })
    }

    /// Whether the first column holds whole numbers that all differ, and the second does not. In a table
    /// that is to be transposed and has no other names, those name the rows, as gene ids do.
    fn starts_with_ids(&self, kinds: &[ColumnKind]) -> bool {
        let identifies = |position| {
            all_differ(self.texts(position))
                && self.texts(position).all(|text| text.parse::<u64>().is_ok())
        };
        self.has_header
            && matches!(kinds, [ColumnKind::Numbers, _, ..])
            && !kinds.contains(&ColumnKind::Text)
            && self.rows.len() >= 3
            && identifies(0)
            && !identifies(1)
    }

    /// Whether a column counts the rows.
    pub fn is_counter(&self, position: usize) -> bool {
        self.rows.len() >= SHORTEST_COUNTER && counts(self.values(position))
    }

    /// The first column whose cells are mostly among the `names` of a model's features.
    pub fn column_of(&self, names: &[String]) -> Option<usize> {
        let names: HashSet<&str> = names.iter().map(String::as_str).collect();
        let known = |position| self.texts(position).filter(|text| names.contains(text)).count();
        (0..self.names.len()).find(|&position| 2 * known(position) > self.rows.len())
    }
}

fn it_is_data() -> ReadRemedy {
    ReadRemedy::Give {
        option: "labels",
        value: Some(NO_LABELS.into()),
        when: "if it is data".into(),
    }
}

fn may_be_an_axis(name: &str) -> ReadMessage {
    let when = "if it names the rows".into();
    ReadMessage::new(
        format!(
            "column {} is in order and unlike the others, so it may be an axis and no sample",
            quoted(name)
        ),
        [ReadRemedy::Give { option: "labels", value: Some(name.into()), when }, it_is_data()],
    )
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
