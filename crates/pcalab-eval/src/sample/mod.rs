//! A random sample of the rows, in a memory that does not grow with them.

mod growing;
mod reservoir;

use std::sync::{Mutex, PoisonError};

use pcalab::{Error, Model, Precision, Result, Samples, Source, Sparse, Stored, Stream};
use pcalab_data::{Dataset, RowName, Table};

use self::growing::GrowingRows;
pub use self::reservoir::Reservoir;

/// The numbers in 32 MB, which is the budget for a copy of some rows.
pub(crate) const BUDGET_CELLS: usize = 1 << 22;
const MOST_ROWS: usize = 10_000;
/// Fewer would say too little about the spread of the rows to set limits by.
const FEWEST_ROWS: usize = 30;

/// How many rows like these are kept.
fn rows_to_keep(rows: Source<'_>) -> usize {
    let columns = rows.shape().1 as f64;
    let bytes = match rows.density() {
        // The sample may come to be held by columns too.
        Some(density) => 2.0 * Sparse::bytes((1, 0), density * columns, Precision::F64),
        None => size_of::<f64>() as f64 * columns,
    };
    let budget = (BUDGET_CELLS * size_of::<f64>()) as f64;
    ((budget / bytes) as usize).clamp(FEWEST_ROWS, MOST_ROWS)
}

/// Up to 10,000 rows that have values and a weight above zero, and fewer if a copy of them would take over 32 MB. Sparse
/// rows stay sparse.
///
/// Where not even 30 rows would fit, it borrows all of them. Only if they are streamed, or are over
/// 10,000, does it copy 30 regardless.
#[derive(Clone, Debug)]
pub struct RowSample<'a> {
    rows: HeldRows<'a>,
    /// All the rows, if they are at hand and few enough for limits, though too wide to copy.
    all: Option<Source<'a>>,
    numbers: Vec<usize>,
    origins: Vec<RowOrigin>,
}

#[derive(Clone, Debug)]
enum HeldRows<'a> {
    Borrowed(Source<'a>),
    Copied(Stored),
}

/// What a row's file says of it.
#[derive(Clone, Debug)]
struct RowOrigin {
    name: RowName,
    target: Option<String>,
    weight: Option<f64>,
}

impl RowOrigin {
    fn of(table: &Table, row: usize) -> Self {
        Self {
            name: table.row_name(row),
            target: table.label().map(|label| label.cells[row].clone()),
            weight: table.weights.as_ref().map(|weights| weights[row]),
        }
    }
}

impl<'a> RowSample<'a> {
    /// A sample of some rows. Those whose weight is above zero all have the same chance.
    pub fn of(samples: impl Into<Samples<'a>>) -> Self {
        let samples = samples.into();
        let rows = samples.rows;
        let count = rows.shape().0;
        let size = rows_to_keep(rows);
        let is_too_wide = size == FEWEST_ROWS && count <= MOST_ROWS;
        let has_empty_rows = || (0..count).any(|row| rows.is_empty_row(row));
        let all_rows_count = samples.weights.is_none_or(|weights| !weights.contains(&0.0));
        if (count <= size || is_too_wide) && all_rows_count && !has_empty_rows() {
            return Self::unnamed(HeldRows::Borrowed(rows), (0..count).collect());
        }
        let mut reservoir = Reservoir::new(size);
        let mut numbers = vec![0; size.min(count)];
        for number in (0..count).filter(|&row| samples.weight(row) > 0.0) {
            if let Some(place) = reservoir.place() {
                numbers[place] = number;
            }
        }
        numbers.truncate(reservoir.seen());
        numbers.retain(|&row| !rows.is_empty_row(row));
        let all = if count <= MOST_ROWS && all_rows_count { Some(rows) } else { None };
        Self { all, ..Self::unnamed(HeldRows::Copied(rows.pick(&numbers)), numbers) }
    }

    fn unnamed(rows: HeldRows<'a>, numbers: Vec<usize>) -> Self {
        let origin =
            |&row: &usize| RowOrigin { name: RowName::at(row), target: None, weight: None };
        Self { rows, all: None, origins: numbers.iter().map(origin).collect(), numbers }
    }

    /// A sample of a `table`, which knows its rows as their file does.
    pub fn of_table(table: &'a Table) -> Self {
        let rows = table.source();
        let sample = match table.alleles() {
            // Even a few rows of genotypes would take more memory as floats than all of them do.
            Some(_) => Self::unnamed(HeldRows::Borrowed(rows), (0..rows.shape().0).collect()),
            None => Self::of(table.samples()),
        };
        let origins = sample.numbers.iter().map(|&row| RowOrigin::of(table, row)).collect();
        Self { origins, ..sample }
    }

    /// Runs `work` on `data` as a stream, and samples the rows of its first pass. An error about a
    /// row names it as the file does.
    pub fn during<T>(data: &Dataset, work: impl FnOnce(&dyn Stream) -> T) -> (T, Self) {
        let stream = SampledStream { data, sample: Mutex::new(None) };
        let result = work(&stream);
        let sample = stream.sample.into_inner().unwrap_or_else(PoisonError::into_inner);
        let GrowingSample { rows, numbers, origins, .. } =
            sample.unwrap_or_else(|| GrowingSample::like(data.table().source()));
        (result, Self { rows: HeldRows::Copied(rows.finish()), all: None, numbers, origins })
    }

    /// What the sample of a stream with d `columns` takes beyond the budget, for a fit to leave room for.
    pub fn excess_bytes(columns: usize) -> usize {
        (FEWEST_ROWS * columns).saturating_sub(BUDGET_CELLS) * size_of::<f64>()
    }

    /// The rows that are kept.
    pub fn rows(&self) -> Source<'_> {
        match &self.rows {
            HeldRows::Borrowed(rows) => *rows,
            HeldRows::Copied(rows) => rows.source(),
        }
    }

    /// Their places among the rows that it was given, from 0.
    pub fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    /// What their file calls the one at this place in [`rows`](Self::rows).
    pub fn name(&self, row: usize) -> &RowName {
        &self.origins[row].name
    }

    /// Their cells in the table's [label](Table::label), if it has one.
    pub fn targets(&self) -> Option<Vec<String>> {
        self.origins.iter().map(|origin| origin.target.clone()).collect()
    }

    /// Their weights in the table, if it has any.
    pub fn weights(&self) -> Option<Vec<f64>> {
        self.origins.iter().map(|origin| origin.weight).collect()
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.rows().density().is_some()
    }

    /// `model` with [limits](Model::fit_limits) from these, its training rows.
    pub fn limit(&self, model: Model, level: f64) -> Result<Model> {
        model.fit_limits(self.rows_for_limits(), level)
    }

    /// The rows that [`limit`](Self::limit) takes.
    pub fn rows_for_limits(&self) -> Source<'_> {
        self.all.unwrap_or(self.rows())
    }
}

/// A sample that is being taken from a stream.
struct GrowingSample {
    reservoir: Reservoir,
    /// The rows so far, with those that weigh nothing.
    given: usize,
    rows: GrowingRows,
    numbers: Vec<usize>,
    origins: Vec<RowOrigin>,
}

impl GrowingSample {
    /// An empty one, for rows like those of a `block`.
    fn like(block: Source<'_>) -> Self {
        let size = rows_to_keep(block);
        let rows = GrowingRows::like(block, size);
        Self { reservoir: Reservoir::new(size), given: 0, rows, numbers: vec![], origins: vec![] }
    }

    fn add(&mut self, table: &Table) {
        let source = table.source();
        let count = source.shape().0;
        let first = self.given;
        self.given += count;
        for row in (0..count).filter(|&row| table.samples().weight(row) > 0.0) {
            match self.reservoir.place() {
                Some(place) if place < self.numbers.len() => {
                    self.numbers[place] = first + row;
                    self.origins[place] = RowOrigin::of(table, row);
                }
                Some(_) => {
                    self.numbers.push(first + row);
                    self.origins.push(RowOrigin::of(table, row));
                }
                None => {}
            }
        }
        let places = (0..self.numbers.len()).filter(|&place| self.numbers[place] >= first);
        let new: Vec<(usize, usize)> =
            places.map(|place| (place, self.numbers[place] - first)).collect();
        self.rows.copy(self.numbers.len(), source, &new);
    }
}

struct SampledStream<'a> {
    data: &'a Dataset,
    sample: Mutex<Option<GrowingSample>>,
}

impl Stream for SampledStream<'_> {
    fn columns(&self) -> usize {
        self.data.columns()
    }

    fn can_repeat(&self) -> bool {
        self.data.can_repeat()
    }

    fn known_rows(&self) -> Option<(usize, Precision)> {
        self.data.known_rows()
    }

    fn density(&self) -> Option<f64> {
        self.data.density()
    }

    fn seconds_a_cell(&self) -> f64 {
        self.data.seconds_a_cell()
    }

    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()> {
        self.for_each_weighted(&mut |block| visit(block.rows))
    }

    fn for_each_weighted(&self, visit: &mut dyn FnMut(Samples<'_>) -> Result<()>) -> Result<()> {
        let mut sample = self.sample.lock().unwrap_or_else(PoisonError::into_inner);
        let is_first = sample.is_none();
        let mut done = 0;
        let take = |table: &Table| -> Result<()> {
            let count = table.source().shape().0;
            if count == 0 {
                return Ok(());
            }
            if is_first {
                sample.get_or_insert_with(|| GrowingSample::like(table.source())).add(table);
            }
            visit(table.samples()).map_err(|error| {
                let within_table = error.renumbered(|row| row.saturating_sub(done));
                Error::from(table.explain(within_table))
            })?;
            done += count;
            Ok(())
        };
        if is_first { self.data.for_each_table(take) } else { self.data.for_each_unlabelled(take) }
    }
}
