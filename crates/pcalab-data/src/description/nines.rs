//! Codes for a missing value that are all nines, such as −99.99 and 9999. One that recurs far outside
//! the rest of its column would take the first component, so the reading stops.

use std::collections::BTreeMap;

use crate::block::{Block, Blocks, Slab};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::table::Names;

/// The codes without their signs, in order.
const NINES: [f64; 21] = [
    9.0,
    9.99,
    9.999,
    99.0,
    99.9,
    99.99,
    99.999,
    999.0,
    999.9,
    999.99,
    999.999,
    9999.0,
    9999.9,
    9999.99,
    99999.0,
    99999.9,
    99999.99,
    999999.0,
    9999999.0,
    99999999.0,
    999999999.0,
];
/// Among more columns than this, some will have an outlier of just such a value.
const MANY_COLUMNS: usize = 100;

/// The place among the [`NINES`] of a `value`, which may have been stored in `f32`.
fn place_of(value: f64) -> Option<usize> {
    let size = value.abs();
    let place = NINES.partition_point(|&code| code * (1.0 + 1e-7) < size);
    let code = *NINES.get(place)?;
    let is_code = size == code || (code < 1e5 && size == f64::from(code as f32));
    (is_code && value != 9.0).then_some(place)
}

/// Blocks that end in an error if their numbers hold such a code.
pub struct Watched<B> {
    blocks: B,
    columns: Names,
    /// The places of the measurements among the columns.
    measured: std::ops::Range<usize>,
    /// For each of those, the range of its values that are not all nines.
    low: Vec<f64>,
    high: Vec<f64>,
    rows: usize,
    /// By its place, whether it is negative, and its column: how often a code has lain outside that range.
    counts: BTreeMap<(usize, bool, usize), usize>,
}

impl<B: Blocks> Watched<B> {
    pub fn new(blocks: B, columns: Names, measured: std::ops::Range<usize>) -> Self {
        let (low, high) = (vec![f64::MAX; measured.len()], vec![f64::MIN; measured.len()]);
        Self { blocks, columns, measured, low, high, rows: 0, counts: BTreeMap::new() }
    }

    fn watch(&mut self, values: &[f64]) {
        for row in values.chunks_exact(self.columns.len()) {
            let row = &row[self.measured.clone()];
            self.rows += 1;
            // Few rows set a record, and this test of that has no branches.
            let ranges = self.low.iter().zip(&self.high);
            let is_outside = |(x, (low, high)): (&f64, (&f64, &f64))| (x < low) | (x > high);
            if !row.iter().zip(ranges).map(is_outside).fold(false, |any, one| any | one) {
                continue;
            }
            for (column, &value) in row.iter().enumerate() {
                if value < self.low[column] || value > self.high[column] {
                    self.record(column, value);
                }
            }
        }
    }

    fn record(&mut self, column: usize, value: f64) {
        if let Some(place) = place_of(value) {
            *self.counts.entry((place, value < 0.0, column)).or_default() += 1;
        } else {
            self.low[column] = self.low[column].min(value);
            self.high[column] = self.high[column].max(value);
        }
    }

    /// Whether a `code` that a `column` has `count` times lies far outside its other values.
    fn is_far(&self, code: f64, column: usize, count: usize) -> bool {
        let (low, high) = (self.low[column], self.high[column]);
        let gap = (low - code).max(code - high);
        let is_glaring = code <= -99.0;
        let is_known = low <= high && self.rows - count >= if is_glaring { 2 } else { 5 };
        let ranges = if is_glaring { 1.0 } else { 2.0 };
        let is_remote = gap > ranges * (high - low) && gap > code.abs() / 2.0;
        is_known && (is_remote || (is_glaring && low >= 0.0))
    }

    fn conclude(&self) -> Step<()> {
        let is_wide = self.measured.len() > MANY_COLUMNS;
        let mut totals = BTreeMap::new();
        let mut codes: Vec<(f64, usize)> = Vec::new();
        for (&(place, is_negative, column), &count) in &self.counts {
            let code = if is_negative { -NINES[place] } else { NINES[place] };
            if !self.is_far(code, column, count) {
                continue;
            }
            let total = totals.entry((place, is_negative)).or_insert(0);
            *total += count;
            // A value that chance may give must recur within its own column.
            let recurs = if code <= -99.0 || (code > 99.0 && !is_wide) {
                *total >= 2
            } else {
                count >= 2 + usize::from(is_wide)
            };
            if recurs && codes.last().is_none_or(|&(last, _)| last != code) {
                codes.push((code, column));
            }
        }
        let Some(&(code, column)) = codes.first() else { return Ok(()) };
        let text = format!(
            "{code} recurs, and lies far from the other values of {} ({} to {}), so it may stand for a missing value",
            quoted(&self.columns.name(self.measured.start + column)),
            self.low[column] as f32,
            self.high[column] as f32,
        );
        let all: Vec<String> = codes.iter().map(|(code, _)| code.to_string()).collect();
        let give =
            |option, value, when: &str| ReadRemedy::Give { option, value, when: when.into() };
        let remedies = [
            give("na", Some(all.join(",")), "if it does"),
            give("no-default-na", None, "if it is data"),
        ];
        Err(ReadMessage::new(text, remedies))
    }
}

impl<B: Blocks> Blocks for Watched<B> {
    fn next(&mut self) -> Step<Option<Block>> {
        let Some(block) = self.blocks.next()? else { return self.conclude().map(|()| None) };
        self.watch(&block.values);
        Ok(Some(block))
    }

    fn rows_in_slabs(&self) -> Option<usize> {
        self.blocks.rows_in_slabs()
    }

    fn next_slab(&mut self) -> Step<Option<Slab>> {
        self.blocks.next_slab()
    }

    fn seconds_a_cell(&self) -> f64 {
        self.blocks.seconds_a_cell()
    }

    fn label(&self) -> Option<String> {
        self.blocks.label()
    }

    fn notes(&self) -> Vec<ReadMessage> {
        self.blocks.notes()
    }
}
