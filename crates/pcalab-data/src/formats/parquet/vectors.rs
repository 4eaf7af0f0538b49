//! A table whose data is a column of vectors. It is an array, and its other columns are the rows' labels.

use std::collections::HashSet;

use super::blocks::ParquetBlocks;
use super::flat::Flat;
use super::parts::Parts;
use super::plan::Plan;
use super::schema::Value;
use crate::block::{Numbers, Opened};
use crate::description::is_id_name;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;
use crate::selection::{Selection, stated_labels};
use crate::table::Names;

/// The columns that the `options` choose in a `table`, if any of them are entries of its lists.
pub fn select(table: &Flat, options: &ReadOptions) -> Step<Option<Selection>> {
    if table.names.len() == table.columns.len() {
        return Ok(None);
    }
    let (labels, _) = stated_labels(options, &table.names);
    // The options of a table that is to be transposed choose among the file's rows.
    let options = if options.transpose { &ReadOptions::default() } else { options };
    let mut usual = Vec::new();
    if options.columns.is_empty() && options.expected.is_none() {
        let Some(vectors) = usual_vectors(table, &labels, options)? else { return Ok(None) };
        usual.extend(table.entries_of(vectors));
    }
    let mut selection = Selection::beside_labels(options, &table.names, true, usual, &labels)?;
    spread(table, &mut selection, options)?;
    let has_entries = selection.used.iter().any(|&position| position >= table.columns.len());
    Ok(has_entries.then_some(selection))
}

pub fn open(
    mut parts: Parts,
    table: &Flat,
    selection: &Selection,
    options: &ReadOptions,
) -> Step<Opened> {
    let Selection { used, excluded, categorical, .. } = selection;
    // A model's labels need not be in a new file.
    if let [absent, ..] = &stated_labels(options, &table.names).1[..]
        && options.expected.is_none()
    {
        return Err(format!("there is no column {}", quoted(absent)).into());
    }
    let spent: HashSet<usize> = used.iter().chain(excluded).copied().collect();
    let mut labels: Vec<usize> = table.singles().filter(|label| !spent.contains(label)).collect();
    if !selection.explicit && !labels.is_empty() {
        let labels = listed(&table.names_at(&labels));
        parts.notes.push(format!("kept as labels of the vectors, not analysed: {labels}").into());
    }
    if !selection.explicit {
        parts.notes.extend(table.note_on_unused_lists(&Vec::from_iter(spent)));
    }
    labels.extend(selection.label);
    let plan = Plan::new(table, (used, *categorical), &labels, options)?;
    let precision = plan.precision;
    let label = selection.label.map(|position| table.names[position].clone());
    let blocks = ParquetBlocks::new(parts, plan).of_vectors(label, options);
    Ok(Opened {
        columns: Names::Header(table.names_at(used).into()),
        categorical: *categorical,
        numbers: Numbers::Blocks(Box::new(blocks), precision),
    })
}

/// The column of vectors that is the data, where the `options` name none.
fn usual_vectors(table: &Flat, labels: &[usize], options: &ReadOptions) -> Step<Option<usize>> {
    let is_measurement = |position: &usize| {
        let column = &table.columns[*position];
        column.value.is_number() && column.meaning.is_none() && !is_id_name(&column.name)
    };
    // Lists of integers of any length are tokens or tags. Those of floats are vectors with a fault to report.
    let is_like_vectors = |position: &usize| {
        !table.lists[*position].are_ragged || table.columns[*position].value != Value::Integer
    };
    let lists = (0..table.columns.len()).filter(|&position| table.width_of(position) > 0);
    let mut candidates: Vec<usize> = table.singles().filter(is_measurement).collect();
    candidates.extend(lists.clone().filter(is_like_vectors));
    if candidates.is_empty() {
        candidates.extend(lists);
    }
    let unweighted = ReadOptions { former_weights: None, ..options.clone() };
    let left = Selection::beside_labels(&unweighted, &table.names, true, candidates, labels)?;
    let left = &left.analysed()[..left.analysed().len() - left.categorical];
    let (singles, vectors): (Vec<usize>, _) = left.iter().partition(|&&left| table.is_single(left));
    let names = |positions: &[usize]| listed(&table.names_at(positions));
    let give = |option, vectors: usize, when: &str| ReadRemedy::Give {
        option,
        value: Some(table.names[vectors].clone()),
        when: when.into(),
    };
    match vectors[..] {
        [] => Ok(None),
        [only] if singles.len() < table.width_of(only) => Ok(Some(only)),
        // So short a list may be a place or a box, in a table of measurements.
        [only] => Err(ReadMessage::new(
            format!("the data may be the lists in {}, or {}", names(&vectors), names(&singles)),
            [give("columns", only, "for the lists"), give("exclude", only, "for the others")],
        )),
        [first, ..] => Err(ReadMessage::new(
            format!("it has several columns of vectors: {}", names(&vectors)),
            [give("columns", first, "or another of them")],
        )),
    }
}

/// Puts the entries of each list that a `selection` names in its place.
fn spread(table: &Flat, selection: &mut Selection, options: &ReadOptions) -> Step<()> {
    let Selection { used, excluded, weights, categorical, .. } = selection;
    let mut taken: HashSet<usize> = used.iter().chain(&*excluded).copied().collect();
    let measured = usize::from(weights.is_some())..used.len() - *categorical;
    let mut spread = Vec::new();
    for &position in &used[measured.clone()] {
        if position < table.columns.len() && table.width_of(position) > 0 {
            spread.extend(table.entries_of(position).filter(|&entry| taken.insert(entry)));
        } else {
            spread.push(position);
        }
    }
    if spread.is_empty() && *categorical == 0 {
        return Err(ReadMessage::new("no column of numbers is left", [ReadRemedy::ChooseColumns]));
    }
    used.splice(measured, spread);
    if options.expected.is_some() && options.columns.is_empty() {
        refuse_longer_vectors(table, &taken)?;
    }
    Ok(())
}

/// A model's names would find its columns among the longer vectors of another source, with no error.
fn refuse_longer_vectors(table: &Flat, taken: &HashSet<usize>) -> Step<()> {
    for position in 0..table.columns.len() {
        let entries = table.entries_of(position);
        let used: Vec<usize> = entries.clone().filter(|entry| taken.contains(entry)).collect();
        let (Some(&first), Some(&last)) = (used.first(), used.last()) else { continue };
        if last + 1 < entries.end {
            let (name, width) = (quoted(&table.names[position]), entries.len());
            let run = format!("{}:{}", table.names[first], table.names[last]);
            return Err(ReadMessage::new(
                format!(
                    "its vectors in {name} have {width} entries, but the model takes {}",
                    used.len()
                ),
                [
                    ReadRemedy::other("check the file"),
                    ReadRemedy::Give {
                        option: "columns",
                        value: Some(run),
                        when: "if the model was fitted to those alone".into(),
                    },
                ],
            ));
        }
    }
    Ok(())
}
