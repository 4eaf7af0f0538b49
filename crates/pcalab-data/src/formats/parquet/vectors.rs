//! Which lists are the data. One column of vectors is, and the other columns then describe its rows.

use std::collections::HashSet;

use super::flat::Flat;
use super::schema::{Shape, Value};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;
use crate::selection::Selection;

/// The columns that are analysed by default, in a `table` whose single numbers are these `measurements`.
pub fn usual(table: &Flat, measurements: Vec<usize>, options: &ReadOptions) -> Step<Vec<usize>> {
    // Lists of integers of any length are tokens or tags. Those of floats are vectors with a fault to report.
    let is_like_vectors = |position: &usize| {
        table.lists[*position].misfit.is_none() || table.columns[*position].value != Value::Integer
    };
    let lists = (0..table.columns.len()).filter(|&position| table.width_of(position) > 0);
    let mut vectors: Vec<usize> = lists.clone().filter(is_like_vectors).collect();
    if vectors.is_empty() && measurements.is_empty() {
        vectors = lists.collect();
    }
    if vectors.is_empty() || !options.columns.is_empty() || options.expected.is_some() {
        return Ok(measurements);
    }
    let either = [&measurements[..], &vectors].concat();
    let unweighted = ReadOptions { former_weights: None, ..options.clone() };
    let left = Selection::of(&unweighted, &table.names, true, either)?;
    let left = &left.analysed()[..left.analysed().len() - left.categorical];
    let (vectors, singles): (Vec<usize>, _) = left.iter().partition(|left| vectors.contains(left));
    let name = |position: &usize| table.names[*position].clone();
    let names = |positions: &[usize]| listed(&Vec::from_iter(positions.iter().map(name)));
    let give = |option, vector: usize, when: &str| ReadRemedy::Give {
        option,
        value: Some(name(&vector)),
        when: when.into(),
    };
    match vectors[..] {
        [] => Ok(measurements),
        [only] if singles.len() < table.width_of(only) => Ok(table.entries_of(only).collect()),
        // So short a list may be a place or a box, in a table of measurements.
        [only] => Err(ReadMessage::new(
            format!("the data may be the lists in {}, or {}", names(&vectors), names(&singles)),
            [give("columns", only, "for the lists"), give("exclude", only, "for the others")],
        )),
        [first, ..] => Err(ReadMessage::new(
            format!("it has several columns of vectors: {}", names(&vectors)),
            [give("columns", first, "or the like to choose")],
        )),
    }
}

/// Puts the entries of each list that a `selection` names in its place.
pub fn spread(table: &Flat, selection: &mut Selection, options: &ReadOptions) -> Step<()> {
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

/// The note on the lists and maps that give nothing to the `used` columns and were not `excluded`.
pub fn left_out(table: &Flat, Selection { used, excluded, .. }: &Selection) -> Option<ReadMessage> {
    let homes: HashSet<usize> = used.iter().map(|&position| table.home_of(position).0).collect();
    let is_left_out = |position: &usize| {
        table.columns[*position].shape != Shape::Single
            && !homes.contains(position)
            && !excluded.contains(position)
    };
    let positions = (0..table.columns.len()).filter(is_left_out);
    let names: Vec<&String> = positions.map(|position| &table.names[position]).collect();
    (!names.is_empty()).then(|| format!("columns of lists left out: {}", listed(&names)).into())
}
