//! Reading rows in order. Row groups are decoded side by side, and so are the columns of each.

use std::collections::VecDeque;

use pcalab::{Precision, Scalar};
use rayon::prelude::*;

use super::lists::{self, Misfit};
use super::parts::{Cells, Group};
use super::plan::{Plan, Reading, Take};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::rows::RowName;
use crate::table::Label;

/// The cells of a row group that are put in place at a time.
const BATCH_CELLS: usize = 1 << 18;

/// Some rows, with NaN for what is missing.
pub struct Rows<T> {
    /// The numbers, row after row.
    pub values: Vec<T>,
    pub labels: Vec<Label>,
    pub has_gaps: bool,
}

/// The rows of a table that have not been read yet.
pub struct Reader {
    pub plan: Plan,
    groups: VecDeque<GroupReader>,
    pub rows_left: usize,
}

impl Reader {
    pub fn new(plan: Plan, groups: &[Group]) -> Self {
        let mut reader = Self { plan, groups: VecDeque::new(), rows_left: 0 };
        reader.start_again(groups);
        reader
    }

    pub fn start_again(&mut self, groups: &[Group]) {
        let begin = |group: &Group| GroupReader { group: group.clone(), done: 0, columns: vec![] };
        self.groups = groups.iter().map(begin).collect();
        self.rows_left = groups.last().map_or(0, |last| last.before.saturating_add(last.rows));
    }

    /// The next rows, up to `most` of them.
    pub fn read<T: Scalar>(&mut self, most: usize) -> Step<Rows<T>> {
        let plan = &self.plan;
        let count = most.min(self.rows_left);
        self.rows_left -= count;
        let mut values = pcalab_linalg::zeros(count * plan.width);
        let mut rest = &mut values[..];
        let mut shares = Vec::new();
        for group in &mut self.groups {
            let cells = group.rows_left().min(rest.len() / plan.width) * plan.width;
            if cells == 0 {
                break;
            }
            shares.push((group, rest.split_off_mut(..cells).unwrap_or_default()));
        }
        let outcomes: Vec<_> = shares
            .into_par_iter()
            .map(|(group, share)| group.read(plan, share).map_err(|fault| group.group.blame(fault)))
            .collect();
        while self.groups.pop_front_if(|group| group.rows_left() == 0).is_some() {}

        let mut rows = Rows { values, labels: plan.empty_labels(), has_gaps: false };
        for outcome in outcomes {
            let (labels, has_gaps) = outcome?;
            rows.has_gaps |= has_gaps;
            for (label, more) in rows.labels.iter_mut().zip(labels) {
                label.cells.extend(more.cells);
            }
        }
        Ok(rows)
    }
}

struct GroupReader {
    group: Group,
    /// The rows that have been read.
    done: usize,
    /// One for each of the plan's readings, from the first row until the last.
    columns: Vec<Cells>,
}

impl GroupReader {
    fn rows_left(&self) -> usize {
        self.group.rows - self.done
    }

    /// Fills `values` with the next rows. It gives their labels, and whether they have a gap.
    fn read<T: Scalar>(&mut self, plan: &Plan, values: &mut [T]) -> Step<(Vec<Label>, bool)> {
        if self.done == 0 {
            self.columns = self.group.open(plan.readings.iter().map(|reading| reading.position))?;
        }
        let mut labels = plan.empty_labels();
        let mut has_gaps = false;
        let height = BATCH_CELLS.div_ceil(plan.cells_read_a_row());
        for batch in values.chunks_mut(height * plan.width) {
            let count = batch.len() / plan.width;
            let before = self.group.before + self.done;
            let columns = self.columns.par_iter_mut().zip(&plan.readings);
            let columns: Vec<_> =
                columns.map(|(cells, reading)| read(cells, reading, plan, before, count)).collect();
            let mut labels = labels.iter_mut();
            for (column, reading) in columns.into_iter().zip(&plan.readings) {
                let (numbers, texts) = column?;
                reading.put_in_place(&numbers, batch, plan.width);
                if reading.is_label
                    && let Some(label) = labels.next()
                {
                    label.cells.extend(texts);
                }
            }
            has_gaps |= mark_gaps(batch, &plan.numeric_codes);
            self.done += count;
        }
        if self.rows_left() == 0 {
            self.columns.clear();
        }
        Ok((labels, has_gaps))
    }
}

/// The numbers and the texts that a `reading` takes from the next `count` rows of a column.
/// So many rows of the table come `before` them.
fn read<T: Scalar>(
    cells: &mut Cells,
    reading: &Reading,
    plan: &Plan,
    before: usize,
    count: usize,
) -> Step<(Vec<T>, Vec<String>)> {
    let texts = match (cells, reading.take) {
        (Cells::Stored(leaf), Take::Numbers) => return Ok((leaf.numbers(count)?, vec![])),
        (Cells::Stored(leaf), Take::Vectors(width)) => {
            let vectors = lists::read(leaf, width, count)?;
            let vectors = vectors.map_err(|misfit| ragged(&reading.name, width, before, misfit))?;
            return Ok((vectors, vec![]));
        }
        (Cells::Same(_), Take::Vectors(width)) => {
            return Ok((vec![T::from_f64(f64::NAN); count * width], vec![]));
        }
        (cells, _) => cells.texts(count)?,
    };
    let number = |(row, text): (usize, &String)| {
        let place = || RowName::at(before + row).cell(&reading.name);
        plan.number(text, reading.take, place).map(T::from_f64)
    };
    let used = if reading.runs.is_empty() { &[] } else { &texts[..] };
    Ok((used.iter().enumerate().map(number).collect::<Step<_>>()?, texts))
}

fn ragged(name: &str, width: usize, before: usize, Misfit { row, length }: Misfit) -> ReadMessage {
    ReadMessage::new(
        format!(
            "the list at row {}, column {} has a length of {length}, but the first has {width}",
            before + row + 1,
            quoted(name)
        ),
        [ReadRemedy::other("give every vector the same length"), ReadRemedy::ExcludeColumn],
    )
}

/// Turns each of the `codes` among `values` into NaN, and tells whether any is then NaN.
fn mark_gaps<T: Scalar>(values: &mut [T], codes: &[f64]) -> bool {
    // A column of `f32` holds a code as that was rounded.
    for code in codes.iter().flat_map(|&code| [code, Precision::F32.round(code)]) {
        for value in values.iter_mut().filter(|value| (**value).into() == code) {
            *value = T::from_f64(f64::NAN);
        }
    }
    values.iter().fold(false, |has_gaps, &value| has_gaps | f64::is_nan(value.into()))
}
