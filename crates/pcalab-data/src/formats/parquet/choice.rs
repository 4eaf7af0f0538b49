//! Which columns are data, and which are labels.

use super::blocks::ParquetBlocks;
use super::flat::Flat;
use super::parts::Parts;
use super::plan::Plan;
use super::schema::{Shape, Value};
use super::vectors;
use crate::block::{Numbers, Opened};
use crate::error::Step;
use crate::message::listed;
use crate::options::ReadOptions;
use crate::selection::{Selection, refuse_label};
use crate::table::Names;
use crate::text::{is_id_name, transpose};

pub fn open(mut parts: Parts, options: &ReadOptions) -> Step<Opened> {
    let table = Flat::of(&parts, options)?;
    let plain = ReadOptions::default();
    if options.transpose {
        refuse_label(options)?;
    }
    let choosing = if options.transpose { &plain } else { options };
    let singles = (0..table.columns.len()).filter(|&j| table.columns[j].shape == Shape::Single);
    let is_label = |j: &usize| {
        let column = &table.columns[*j];
        !column.value.is_number()
            || column.meaning.is_some()
            || (is_id_name(&column.name) && column.value == Value::Integer)
    };
    let measurements = singles.clone().filter(|j| !is_label(j)).collect();
    let usual = vectors::usual(&table, measurements, choosing)?;
    let mut selection = Selection::of(choosing, &table.names, true, usual)?;
    vectors::spread(&table, &mut selection, choosing)?;
    let has_vectors = selection.used.iter().any(|&j| j >= table.columns.len());
    let is_carried = |j: &usize| {
        (has_vectors || is_label(j) || selection.label == Some(*j))
            && !selection.used.contains(j)
            && !selection.excluded.contains(j)
    };
    let labels: Vec<usize> = singles.filter(is_carried).collect();
    let names =
        |positions: &[usize]| Vec::from_iter(positions.iter().map(|&j| table.names[j].clone()));
    if !selection.explicit {
        if !labels.is_empty() {
            parts
                .notes
                .push(format!("kept as labels, not analysed: {}", listed(&names(&labels))).into());
        }
        parts.notes.extend(vectors::left_out(&table, &selection));
    }
    let plan = Plan::new(&table, (&selection.used, selection.categorical), &labels, options)?;
    let precision = plan.precision;
    let label = selection.label.map(|j| table.names[j].clone());
    let blocks = ParquetBlocks::new(parts, plan, label, options);
    let columns = Names::Header(names(&selection.used));
    if options.transpose {
        return transpose(columns, vec![], blocks, options);
    }
    let numbers = Numbers::Blocks(Box::new(blocks), precision);
    Ok(Opened { columns, categorical: selection.categorical, numbers })
}
