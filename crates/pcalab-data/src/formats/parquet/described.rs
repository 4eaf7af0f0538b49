//! A table of single values, which is described and read as its CSV would be.

use super::blocks::ParquetBlocks;
use super::flat::Flat;
use super::parts::{Cells, Parts};
use super::plan::Plan;
use super::schema::Value;
use crate::block::Opened;
use crate::description::{Cell, Column, Description, Rows, Spelling, rows_wanted};
use crate::error::Step;
use crate::options::{Decimal, ReadOptions};

impl Rows for ParquetBlocks {}

/// Opens a `table` in which no lists are data, or which is to be transposed with these `entries` of its
/// lists as the samples.
pub fn open(
    mut parts: Parts,
    table: &Flat,
    entries: &[usize],
    options: &ReadOptions,
) -> Step<Opened> {
    let mut options = options.clone();
    let own = 0..table.columns.len();
    // The positions in the table of the columns that are described.
    let shown: Vec<usize> = if options.transpose {
        table.singles().chain(entries.iter().copied()).collect()
    } else {
        // A list that is asked for by name is left in, to be refused.
        let lists = own.clone().filter(|&position| !table.is_single(position));
        let mut unasked = table.names_at(&Vec::from_iter(lists));
        unasked
            .retain(|name| !options.columns.contains(name) && !options.categorical.contains(name));
        options.exclude.extend(unasked);
        own.collect()
    };
    let spelling = Spelling::new(Some(Decimal::Point), &options);
    let mut first = first_cells(&parts, table)?.into_iter();
    let describe = |&position: &usize| {
        let name = table.names[position].clone();
        if !table.is_single(position) {
            return Column { name, is_label: position < table.columns.len(), first: Vec::new() };
        }
        let first = first.next().unwrap_or_default();
        let column = &table.columns[position];
        let holds_numbers = column.value.is_number()
            || (column.value == Value::Word && are_numbers_and_codes(&first, &spelling));
        let is_label = !holds_numbers || column.meaning.is_some() || !entries.is_empty();
        Column { name, is_label, first }
    };
    let columns: Vec<Column> = shown.iter().map(describe).collect();
    let description = Description::of_columns(&columns, &options)?;

    let in_table = |places: &[usize]| Vec::from_iter(places.iter().map(|&place| shown[place]));
    let (used, carried) = (in_table(&description.used), in_table(&description.carried));
    let plan = Plan::new(table, (&used, description.worded.len()), &carried, &options)?;
    let precision = plan.precision;
    parts.notes.extend(table.note_on_unused_lists(&used));
    description.open(ParquetBlocks::new(parts, plan), precision, &options)
}

/// Whether `texts` are text only for having the user's codes for a missing value among their numbers.
fn are_numbers_and_codes(texts: &[String], spelling: &Spelling) -> bool {
    let cells = || texts.iter().map(|text| spelling.cell(text.trim()));
    texts.iter().any(|text| spelling.codes.iter().any(|(code, _)| code == text))
        && cells().any(Cell::is_numeric)
        && cells().all(|cell| cell != Cell::Text)
}

/// The first cells of each column of single values.
fn first_cells(parts: &Parts, table: &Flat) -> Step<Vec<Vec<String>>> {
    let wanted = rows_wanted(table.columns.len());
    let mut columns = vec![Vec::new(); table.singles().count()];
    for group in parts.groups.iter().take_while(|group| group.before < wanted) {
        let count = group.rows.min(wanted - group.before);
        let mut read = || {
            let opened: Vec<Cells> = group.open(table.singles())?;
            for (column, mut cells) in columns.iter_mut().zip(opened) {
                column.extend(cells.texts(count)?);
            }
            Ok(())
        };
        read().map_err(|fault| group.blame(fault))?;
    }
    Ok(columns)
}
