//! The top of a table: its names, its rows of labels, and where its data starts.

use super::axis::{Contrast, Order};
use super::cell::{Cell, as_text, is_word};
use super::header::{self, is_whole_over_fractions, numbers_over};
use super::layouts;
use super::levels::{self, joined, naming_level, tells_apart, unmerged};
use super::names::{all_differ, is_summary};
use super::outline::Outline;
use super::row::{Excerpt, Row, median};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::options::ReadOptions;
use crate::selection::NO_LABELS;

/// The outline of a text, which has at least one row of data.
pub fn outline(excerpt: Excerpt, options: &ReadOptions) -> Step<Outline> {
    let rows = excerpt.rows;
    let Some(first) = rows.first() else { return Err("it is empty".into()) };
    let known = || {
        let layout = layouts::recognise(rows, options.transpose);
        let layout = layout.filter(|known| options.header != Some(known.levels.is_empty()));
        layout.or_else(|| {
            levels::of_pandas(rows, excerpt.spelling).filter(|_| options.header != Some(false))
        })
    };
    let mut outline = if let Some(outline) = known() {
        outline
    } else if rows.iter().any(|row| excerpt.has_numbers(row)) {
        header::find(excerpt, options)?
    } else if !options.categorical.is_empty() || options.expected.is_some() {
        // Categories need no numbers, and a model's new rows may have nothing but gaps.
        header::of_words(rows, options.header)
    } else {
        let start = quoted(first.get(0));
        return Err(format!("it has no rows of numbers; its first line starts {start}").into());
    };
    take_rows_of_words(excerpt, &mut outline);
    if outline.start >= rows.len() {
        return Err("it has no rows of numbers".into());
    }
    if outline.titles > 0 {
        let place = excerpt.place(&rows[outline.titles]);
        outline.notes.insert(0, format!("the text above {place} was skipped as a title").into());
    }
    if outline.start == outline.titles && options.header.is_none() {
        if options.expected.is_some() && options.skip.is_some_and(|lines| lines > 0) {
            let when = "if nothing stands above its table".into();
            let remedy = ReadRemedy::Give { option: "skip", value: Some("0".into()), when };
            let text = "it has no header below the lines that were skipped";
            return Err(ReadMessage::new(text, [remedy, ReadRemedy::SettleHeader]));
        }
        let text = "the first row was read as data";
        outline.notes.push(ReadMessage::new(text, [ReadRemedy::ConfirmHeader]));
    }
    Ok(outline)
}

/// Adds to a header the rows just below it that have words, such as units or groups, over the numbers.
fn take_rows_of_words(excerpt: Excerpt, outline: &mut Outline) {
    let below = excerpt.rows.iter().skip(outline.start + 1);
    let data: Vec<&Row> = below.rev().filter(|row| excerpt.has_numbers(row)).take(20).collect();
    let holds_numbers = |&position: &usize| {
        2 * data.iter().filter(|row| excerpt.cell(row, position).is_numeric()).count() > data.len()
    };
    let is_of_words = |row: &Row| {
        let columns = || (outline.label_columns..row.len()).filter(holds_numbers);
        let has_word = |&j: &usize| excerpt.cell(row, j) == Cell::Text && is_word(row.get(j));
        !columns().any(|position| excerpt.cell(row, position).is_numeric())
            && columns().filter(has_word).nth(1).is_some()
    };
    if !outline.levels.is_empty() {
        let rows = excerpt.rows.iter().skip(outline.start).take_while(|row| is_of_words(row));
        let more: Vec<Row> = rows.cloned().collect();
        outline.start += more.len();
        outline.levels.extend(more);
    }
}

/// The names of the columns as the file gives them, with an empty one for each that it does not.
/// Afterwards the `outline` has the other levels of its header among its rows of labels.
pub fn names(excerpt: Excerpt, outline: &mut Outline) -> Vec<String> {
    let body = &excerpt.rows[outline.start..];
    let usual_len = median(body.iter().map(Row::len));
    let usual_rows = body.iter().filter(|row| row.len() == usual_len);
    let width = usual_rows.chain(&outline.levels).map(Row::filled_len).max().unwrap_or(0);
    let Some(top) = outline.levels.first_mut() else { return vec![String::new(); width] };
    // R writes no name over its row names.
    if top.len() + 1 == width && all_differ(body.iter().map(|row| row.get(0))) {
        *top = Row::of(std::iter::once("").chain(top.cells()));
        outline.label_columns += usize::from(outline.label_columns > 0);
    }
    let width = width.min(outline.levels.iter().map(Row::len).max().unwrap_or(0));
    let header = if outline.levels.len() == 1 {
        outline.levels[0].clone()
    } else {
        merge_levels(excerpt, outline, width)
    };
    let name = |position: usize| {
        let name = match &outline.index_names {
            Some(names) if position < outline.label_columns => names.get(position),
            _ => header.get(position),
        };
        // NumPy puts `# ` before a header, and our own output puts `'` before what looks like a formula.
        let name = name.strip_prefix("# ").filter(|_| position == 0).unwrap_or(name);
        name.strip_prefix('\'').filter(|rest| as_text(rest) != *rest).unwrap_or(name).to_owned()
    };
    (0..width).map(name).collect()
}

fn merge_levels(excerpt: Excerpt, outline: &mut Outline, width: usize) -> Row {
    let body = &excerpt.rows[outline.start..];
    let has_numbers = |&j: &usize| body.iter().any(|row| excerpt.cell(row, j).is_numeric());
    let first = (outline.label_columns..width).find(has_numbers).unwrap_or(0);
    let mut levels = unmerged(&outline.levels, first, width);
    let header = match naming_level(&levels, first, excerpt.spelling) {
        Some(depth) => levels.remove(depth),
        None => joined(&levels, first),
    };
    outline.label_rows.extend(levels);
    header
}

/// Stops at a first row of data that may well be more of the `header`: a second axis, or a level of years.
pub fn check_first_row(
    excerpt: Excerpt,
    header: &[String],
    body: &[&Row],
    data: &[usize],
) -> Step<()> {
    let [first, below @ ..] = body else { return Ok(()) };
    let cells = |row: &Row| Row::of(data.iter().map(|&position| row.get(position)));
    let names = Row::of(data.iter().map(|&position| &header[position]));
    let own = cells(first);
    let repeats_names = !tells_apart(&names, 0..data.len());
    let (values, _) = numbers_over(excerpt, &own, std::iter::empty());
    if values.len() < data.len().max(3) || !(repeats_names || Order::of(&values) > Order::None) {
        return Ok(());
    }
    let below: Vec<Row> = below.iter().map(|row| cells(row)).collect();
    let (_, rows) = numbers_over(excerpt, &own, below.iter());
    let contrast = Contrast::of(&values, &rows);
    let is_level = repeats_names
        && rows.len() >= 5
        && !tells_apart(&own, 0..data.len())
        && tells_apart(&joined(&unmerged(&[names.clone(), own], 0, data.len()), 0), 0..data.len())
        && (contrast.is_far() || is_whole_over_fractions(&values, &rows));
    // A total, or just a large sample, may rise from column to column too.
    let is_expected = contrast.order == Order::Even || excerpt.has_numbers(&names);
    let is_far = contrast.distance > 100.0 || (contrast.is_far() && is_expected);
    // So may the first row of a matrix of correlations, but not steadily.
    let is_regular = contrast.stands_out() && (is_expected || contrast.order >= Order::Steady);
    let is_axis = contrast.order > Order::None && (is_far || is_regular);
    if !is_level && !is_axis {
        return Ok(());
    }
    let give = |option, value: String, when: &str| ReadRemedy::Give {
        option,
        value: Some(value),
        when: when.into(),
    };
    let set_aside = match (excerpt.line)(first) {
        _ if excerpt.cell(first, 0) == Cell::Text && !first.get(0).contains(',') => {
            give("labels", first.get(0).into(), "if it describes the columns")
        }
        Some(line) => give("skip", (line - 1).to_string(), "if it is the header"),
        None => ReadRemedy::other("remove it if it describes the columns"),
    };
    Err(ReadMessage::new(
        format!(
            "{} is unlike the rows below, and may hold an axis such as wavelengths or years",
            excerpt.place(first)
        ),
        [set_aside, give("labels", NO_LABELS.into(), "if it is data")],
    ))
}

/// Stops at the last column of a table that is to be transposed, if its `name` is like `Total`.
pub fn check_last_sample(name: &str) -> Step<()> {
    if !is_summary(name) {
        return Ok(());
    }
    let when = "if it does".into();
    Err(ReadMessage::new(
        format!("its last column is called {}, so it seems to sum up the others", quoted(name)),
        [
            ReadRemedy::Give { option: "labels", value: Some(name.into()), when },
            ReadRemedy::other("rename it if it is a sample"),
        ],
    ))
}
