//! Where the data starts: after any titles, and after a header if there is one.

use super::cell::{Cell, is_prose};
use super::dialect::{Dialect, Row};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy};

/// The rows before the data.
pub struct Preamble {
    pub titles: usize,
    pub header: bool,
}

/// How many cells of a row are numbers, and how many are text.
#[derive(Clone, Copy)]
struct CellCounts {
    numbers: usize,
    texts: usize,
}

pub fn median(values: impl Iterator<Item = usize>) -> usize {
    let mut values: Vec<usize> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

impl Preamble {
    /// For a table with no numbers. Its first row holds names, unless most of them come again below.
    pub fn of_words(head: &[Row], header: Option<bool>) -> Self {
        let recurs = |&j: &usize| head[1..].iter().any(|row| row.get(j) == head[0].get(j));
        let width = head[0].len();
        Self { titles: 0, header: header.unwrap_or(2 * (0..width).filter(recurs).count() < width) }
    }

    /// `header` settles whether there is one.
    pub fn find(text: &str, head: &[Row], dialect: Dialect, header: Option<bool>) -> Step<Self> {
        let count = |row: &Row, test: fn(Cell) -> bool| {
            row.cells().filter(|cell| test(dialect.cell(cell))).count()
        };
        let tally = |row| CellCounts {
            numbers: count(row, Cell::is_numeric),
            texts: count(row, |cell| cell == Cell::Text),
        };
        let tallies: Vec<CellCounts> = head.iter().map(tally).collect();
        let with_numbers = || head.iter().zip(&tallies).filter(|(_, tally)| tally.numbers > 0);
        let usual = CellCounts {
            numbers: median(with_numbers().map(|(_, tally)| tally.numbers)),
            texts: median(with_numbers().map(|(_, tally)| tally.texts)),
        };
        let width = median(with_numbers().map(|(row, _)| row.filled_len()));
        let is_data = |index: &usize| {
            2 * tallies[*index].numbers > usual.numbers && head[*index].len() + 1 >= width
        };
        let first_data = (0..head.len()).find(is_data).unwrap_or(1);

        // The header is the row above the data that fills its width best; the first, if several do.
        let names_columns = |index: &usize| {
            let CellCounts { numbers, texts } = tallies[*index];
            texts > numbers.min(usual.texts)
                && 2 * (texts + numbers) >= width
                && (texts + numbers > 1 || width == 1 || head[*index].get(0).is_empty())
        };
        let misfit = |index: &usize| head[*index].filled_len().abs_diff(width);
        if let Some(titles) = (0..first_data).filter(names_columns).min_by_key(misfit) {
            return Ok(Self { titles, header: header.unwrap_or(true) });
        }
        let is_title = |row: &&Row| {
            let may_be_a_sample = usual.texts > 0 && row.len() >= width && !is_prose(row.get(0));
            dialect.cell(row.get(0)) == Cell::Text && row.filled_len() < width && !may_be_a_sample
        };
        let titles = head[..first_data].iter().take_while(is_title).count();
        let header = header.or_else(|| is_numeric_header(&head[titles..], dialect)).ok_or_else(|| {
            let line = head[titles].line(text);
            ReadMessage::new(
                format!("line {line} is all numbers but unlike the rows below, so it may be a header"),
                [ReadRemedy::SettleHeader],
            )
        })?;
        Ok(Self { titles, header })
    }
}

/// Whether a first row of numbers names the columns, as years and wavelengths do. `None` if unclear.
fn is_numeric_header(rows: &[Row], dialect: Dialect) -> Option<bool> {
    let [first, below @ ..] = rows else { return Some(false) };
    let value = |row: &Row, position| match dialect.cell(row.get(position)) {
        Cell::Number(value) => Some(value),
        _ => None,
    };
    let numbers = |row: &Row| (0..row.len()).filter_map(|j| value(row, j)).collect::<Vec<f64>>();
    let column = |position| below.iter().filter_map(move |row| value(row, position));
    let names = numbers(first);
    if below.is_empty() {
        return Some(false);
    }
    let in_order = names.is_sorted_by(|a, b| a < b) || names.is_sorted_by(|a, b| a > b);

    let unnamed_index = first.get(0).is_empty() && below.iter().all(|row| !row.get(0).is_empty());
    let word_over_numbers = (0..first.len()).any(|j| {
        let cell = first.get(j);
        dialect.cell(cell) == Cell::Text
            && cell.starts_with(char::is_alphabetic)
            && column(j).count() == below.len()
    });
    if in_order && (unnamed_index || word_over_numbers) {
        return Some(true);
    }

    // Years and wavelengths go by equal steps, and doses by equal factors.
    let steps_evenly = |values: &[f64], scale: fn(f64) -> f64| {
        values
            .array_windows()
            .map(|run: &[f64; 3]| run.map(scale))
            .all(|[a, b, c]| (a - 2.0 * b + c).abs() < 0.1 * (b - a).abs())
    };
    let evenly_spaced =
        |values: &[f64]| steps_evenly(values, |x| x) || steps_evenly(values, f64::ln);
    let named = || (0..first.len()).filter_map(|j| Some((j, value(first, j)?)));
    let whole_over_fractions = named().all(|(j, name)| {
        name.fract() == 0.0
            && 2 * column(j).filter(|value| value.fract() != 0.0).count() > below.len()
    });
    let far_from_all = below.len() >= 5
        && named().all(|(j, name)| {
            let low = column(j).fold(f64::MAX, f64::min);
            let high = column(j).fold(f64::MIN, f64::max);
            (name - low.midpoint(high)).abs() > 3.0 * (high - low)
        });
    let alone_in_step =
        evenly_spaced(&names) && !below.iter().any(|row| evenly_spaced(&numbers(row)));
    let telling =
        whole_over_fractions || names.len() >= 8 || (names.len() >= 4 && below.len() >= 10);
    let unlike = names.len() >= 2 && (far_from_all || (alone_in_step && telling));
    // pandas numbers the columns of an unnamed table from 0.
    let counts_from_zero =
        names.len() >= 2 && names.iter().zip(0..).all(|(&name, count)| name == f64::from(count));
    match (unlike, counts_from_zero) {
        (true, true) => Some(true),
        (false, true) if below.len() < 10 || below.iter().any(|row| numbers(row) == names) => {
            Some(false)
        }
        (false, false) => Some(false),
        _ => None,
    }
}
