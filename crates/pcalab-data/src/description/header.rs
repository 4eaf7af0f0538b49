//! Where a table of no known layout starts: after any titles, and after a header if there is one.

use super::axis::{Contrast, Order};
use super::cell::{Cell, is_prose};
use super::layouts::is_tally;
use super::outline::Outline;
use super::row::{Excerpt, Row, median};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::ReadOptions;

/// How many cells of a row are numbers, and how many are text.
#[derive(Clone, Copy)]
struct CellCounts {
    numbers: usize,
    texts: usize,
}

/// For a table with no numbers. Its first row holds names, unless most of them come again below.
pub fn of_words(rows: &[Row], header: Option<bool>) -> Outline {
    let recurs = |&j: &usize| rows[1..].iter().any(|row| row.get(j) == rows[0].get(j));
    let width = rows[0].len();
    Outline::plain(rows, 0, header.unwrap_or(2 * (0..width).filter(recurs).count() < width))
}

/// For a table with numbers. There are no titles if the user has said where it starts.
pub fn find(excerpt: Excerpt, options: &ReadOptions) -> Step<Outline> {
    let rows = excerpt.rows;
    let tally = |row: &Row| {
        let mut counts = CellCounts { numbers: 0, texts: 0 };
        for cell in row.cells().map(|cell| excerpt.spelling.cell(cell)) {
            counts.numbers += usize::from(cell.is_numeric());
            counts.texts += usize::from(cell == Cell::Text);
        }
        counts
    };
    let tallies: Vec<CellCounts> = rows.iter().map(tally).collect();
    let with_numbers = || rows.iter().zip(&tallies).filter(|(_, tally)| tally.numbers > 0);
    let usual = CellCounts {
        numbers: median(with_numbers().map(|(_, tally)| tally.numbers)),
        texts: median(with_numbers().map(|(_, tally)| tally.texts)),
    };
    let width = median(with_numbers().map(|(row, _)| row.filled_len()));
    let is_data = |index: &usize| {
        2 * tallies[*index].numbers > usual.numbers && rows[*index].len() + 1 >= width
    };
    let first_data = (0..rows.len()).find(is_data).unwrap_or(1);
    let most_titles = if options.skip.is_some() { 0 } else { first_data };

    // The header is the row above the data that fills its width best; the first, if several do.
    let names_columns = |index: &usize| {
        let CellCounts { numbers, texts } = tallies[*index];
        texts > numbers.min(usual.texts)
            && 2 * (texts + numbers) >= width
            && (texts + numbers > 1 || width == 1 || rows[*index].get(0).is_empty())
    };
    let misfit = |index: &usize| rows[*index].filled_len().abs_diff(width);
    let above = 0..first_data.min(most_titles + 1);
    if let Some(titles) = above.filter(names_columns).min_by_key(misfit) {
        return Ok(Outline::plain(rows, titles, options.header.unwrap_or(true)));
    }
    let is_short = |row: &&Row| excerpt.cell(row, 0) == Cell::Text && row.filled_len() < width;
    let (short, rest) = rows.split_at(rows[..most_titles].iter().take_while(is_short).count());
    // A short row may be a sample with no values, but not if it stands above a header.
    let is_above_header = options.header != Some(false)
        && rest
            .split_first()
            .is_some_and(|(first, below)| is_numeric_header(excerpt, first, below) != Some(false));
    let may_be_a_sample = |row: &Row| {
        !is_above_header && usual.texts > 0 && row.len() >= width && !is_prose(row.get(0))
    };
    let titles = short.iter().take_while(|row| !may_be_a_sample(row)).count();
    let Some(first) = rows.get(titles) else { return Ok(Outline::plain(rows, titles, false)) };
    if let Some(has_header) = options.header {
        return Ok(Outline::plain(rows, titles, has_header));
    }
    let is_stated = options.labels.iter().any(|name| name == first.get(0));
    match is_numeric_header(excerpt, first, &rows[titles + 1..]) {
        Some(has_header) => Ok(Outline::plain(rows, titles, has_header)),
        None if is_stated && excerpt.cell(first, 0) == Cell::Text => {
            Ok(Outline::plain(rows, titles, true))
        }
        None => Err(ReadMessage::new(
            format!(
                "{} has numbers that are unlike those below, so it may be a header",
                excerpt.place(first)
            ),
            [ReadRemedy::SettleHeader],
        )),
    }
}

/// The numbers of a `row`, and what the rows `below` have in those columns.
pub fn numbers_over<'a>(
    excerpt: Excerpt,
    row: &Row,
    below: impl Iterator<Item = &'a Row>,
) -> (Vec<f64>, Vec<Vec<f64>>) {
    let columns: Vec<usize> = (0..row.len()).filter(|&j| !excerpt.value(row, j).is_nan()).collect();
    let values = |row: &Row| columns.iter().map(|&j| excerpt.value(row, j)).collect();
    (values(row), below.map(values).collect())
}

/// Whether these `names` are whole numbers, though the `rows` mostly have fractions in each column.
pub fn is_whole_over_fractions(names: &[f64], rows: &[Vec<f64>]) -> bool {
    names.iter().enumerate().all(|(j, name)| {
        let fractions = rows.iter().filter(|row| row[j].fract().abs() > 0.0);
        name.fract() == 0.0 && 2 * fractions.count() > rows.len()
    })
}

/// Whether a `first` row of numbers names the columns, as years and wavelengths do. `None` if unclear.
fn is_numeric_header(excerpt: Excerpt, first: &Row, below: &[Row]) -> Option<bool> {
    if below.is_empty() || is_tally(first.get(0)) {
        return Some(false);
    }
    let (names, rows) = numbers_over(excerpt, first, below.iter());
    let in_order = names.is_sorted_by(|a, b| a < b) || names.is_sorted_by(|a, b| a > b);
    let unnamed_index = first.get(0).is_empty() && below.iter().all(|row| !row.get(0).is_empty());
    let word_over_numbers = (0..first.len()).any(|j| {
        excerpt.cell(first, j) == Cell::Text
            && first.get(j).starts_with(char::is_alphabetic)
            && below.iter().all(|row| !excerpt.value(row, j).is_nan())
    });
    let contrast = Contrast::of(&names, &rows);
    if contrast.is_surely_an_axis() || (in_order && (unnamed_index || word_over_numbers)) {
        return Some(true);
    }

    // Years and wavelengths go by equal steps, and doses by equal factors. Any two numbers do.
    let steps_evenly = |values: &[f64], scale: fn(f64) -> f64| {
        values
            .array_windows()
            .map(|run: &[f64; 3]| run.map(scale))
            .all(|[a, b, c]| (a - 2.0 * b + c).abs() < 0.1 * (b - a).abs())
    };
    let evenly_spaced =
        |values: &[f64]| steps_evenly(values, |x| x) || steps_evenly(values, f64::ln);
    let alone_in_step = evenly_spaced(&names) && !rows.iter().any(|row| evenly_spaced(row));
    let is_whole = is_whole_over_fractions(&names, &rows);
    let telling = is_whole || names.len() >= 8 || (names.len() >= 4 && below.len() >= 10);
    let unlike = names.len() >= 2
        && (contrast.is_far()
            || contrast.stands_out()
            || (alone_in_step && telling)
            || (is_whole && contrast.order > Order::None && names.len() >= 5));
    // pandas numbers the columns of an unnamed table from 0.
    let counts_from_zero =
        names.len() >= 2 && names.iter().zip(0..).all(|(&name, count)| name == f64::from(count));
    match (unlike, counts_from_zero) {
        (true, true) => Some(true),
        (false, true) if below.len() < 10 || rows.contains(&names) => Some(false),
        (false, false) => Some(false),
        _ => None,
    }
}
