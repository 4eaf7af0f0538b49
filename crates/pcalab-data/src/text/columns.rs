//! What the columns are called, and which of them hold measurements.

use std::collections::{HashMap, HashSet};

use super::cell::{Cell, as_text, split_unit};
use super::dialect::{Dialect, Row};
use super::header::median;
use crate::table::default_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnKind {
    Numbers,
    Text,
    /// Row numbers, which would otherwise take the first component.
    Id,
    /// Nothing in the first rows.
    Empty,
}

/// The columns of a text, as its first rows show them.
pub struct Survey {
    /// All different.
    pub names: Vec<String>,
    pub kinds: Vec<ColumnKind>,
}

impl Survey {
    pub fn of(header: Option<&Row>, body: &[Row], dialect: Dialect) -> Self {
        let usual_len = median(body.iter().map(Row::len));
        let usual_rows = body.iter().filter(|row| row.len() == usual_len);
        let width = usual_rows.chain(header).map(Row::filled_len).max().unwrap_or(0);
        let mut given: Vec<&str> = header.map_or(vec![], |row| row.cells().collect());
        // NumPy puts `# ` before a header, and our own output puts `'` before what looks like a formula.
        if let Some(first) = given.first_mut() {
            *first = first.strip_prefix("# ").unwrap_or(first);
        }
        for name in &mut given {
            *name = name.strip_prefix('\'').filter(|rest| as_text(rest) != *rest).unwrap_or(name);
        }
        // R writes no name over its row names.
        if header.is_some() && given.len() + 1 == width && all_differ(body, 0) {
            given.insert(0, "");
        }
        let width = if header.is_some() { width.min(given.len()) } else { width };
        given.resize(width, "");

        let kind = |position: usize| {
            let cells = || body.iter().map(|row| dialect.cell(row.get(position)));
            let filled = cells().filter(|&cell| cell != Cell::Missing).count();
            let is_whole = |cell| matches!(cell, Cell::Number(value) if value.fract() == 0.0);
            let unnamed = header.is_some() && position == 0 && given[0].is_empty();
            let counts = || !cells().any(|cell| cell.is_numeric() && !is_whole(cell));
            match cells().filter(|cell| cell.is_numeric()).count() {
                _ if filled == 0 => ColumnKind::Empty,
                // A column with a fair share of numbers is one of numbers, with faults to report.
                numbers if 5 * numbers < filled && !has_units(body, position) => ColumnKind::Text,
                // R reads unnamed row numbers back as `X`.
                _ if unnamed || (position == 0 && given[0] == "X" && counts_rows(cells())) => {
                    ColumnKind::Id
                }
                _ if is_id_name(given[position]) && counts() => ColumnKind::Id,
                _ if holds_codes(body, position) => ColumnKind::Id,
                _ => ColumnKind::Numbers,
            }
        };
        Self { kinds: (0..width).map(kind).collect(), names: distinct(&given) }
    }
}

/// Whether a column holds measurements typed with their unit. A few whole values, as in `0h`, `24h`
/// and `48h`, are more likely the names of groups.
fn has_units(rows: &[Row], position: usize) -> bool {
    let mut by_unit = HashMap::<&str, Vec<&str>>::new();
    for (amount, unit) in rows.iter().filter_map(|row| split_unit(row.get(position))) {
        by_unit.entry(unit).or_default().push(amount);
    }
    by_unit.values().filter(|amounts| 2 * amounts.len() > rows.len()).any(|amounts| {
        let different = amounts.iter().collect::<HashSet<_>>().len();
        different >= 10 || 2 * different > amounts.len()
    })
}

/// Whether a column holds digits padded with zeros to one length, as postal codes are.
fn holds_codes(rows: &[Row], position: usize) -> bool {
    let cells = || rows.iter().map(|row| row.get(position)).filter(|cell| !cell.is_empty());
    let length = cells().next().map_or(0, str::len);
    length >= 4
        && cells()
            .all(|cell| cell.len() == length && cell.bytes().all(|byte| byte.is_ascii_digit()))
        && cells().any(|cell| cell.starts_with('0'))
}

/// Whether the first column holds whole numbers that all differ, and the second does not. In a table
/// that is to be transposed, those name the rows, as gene ids do.
pub fn starts_with_ids(rows: &[Row]) -> bool {
    let identifies = |position| {
        all_differ(rows, position)
            && rows.iter().all(|row| row.get(position).parse::<u64>().is_ok())
    };
    rows.len() >= 3 && identifies(0) && !identifies(1) && rows[0].len() > 1
}

/// Whether ten or more cells count up in ones, from 0 or 1.
pub fn counts_rows(cells: impl Iterator<Item = Cell> + Clone) -> bool {
    let counts_from = |first: u32| {
        cells.clone().zip(first..).all(|(cell, count)| cell == Cell::Number(count.into()))
    };
    cells.clone().count() >= 10 && (counts_from(0) || counts_from(1))
}

fn all_differ(rows: &[Row], position: usize) -> bool {
    let mut seen = HashSet::new();
    rows.iter().all(|row| seen.insert(row.get(position)))
}

pub fn is_id_name(name: &str) -> bool {
    const NAMES: [&str; 8] = ["id", "index", "row", "rowid", "rownames", "row.names", "no.", "#"];
    let lower = name.to_lowercase();
    let stem =
        |ending| name.strip_suffix(ending).is_some_and(|stem| stem.ends_with(char::is_lowercase));
    NAMES.contains(&lower.as_str())
        || ["unnamed: 0", "...1"].iter().any(|start| lower.starts_with(start))
        || ["_id", " id", ".id"].iter().any(|ending| lower.ends_with(ending))
        || stem("Id")
        || stem("ID")
}

/// Names the unnamed by position, and numbers repeats as pandas does: `a`, `a.1`, `a.2`.
pub fn distinct(given: &[&str]) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut repeats = HashMap::new();
    let name = |(position, given): (usize, &&str)| {
        let stem = if given.is_empty() { default_name(position) } else { given.to_string() };
        let repeat = repeats.entry(stem.clone()).or_insert(0);
        let mut name = stem.clone();
        while !taken.insert(name.clone()) {
            *repeat += 1;
            name = format!("{stem}.{repeat}");
        }
        name
    };
    given.iter().enumerate().map(name).collect()
}
