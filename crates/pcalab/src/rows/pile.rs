//! Joining sparse blocks of rows into one matrix.

use pcalab_linalg::{SparseRef, room_for};

use super::{Samples, Stream, check_width};
use crate::{Error, Precision, Real, Result, Source, Sparse};

/// Sparse rows that have been copied, one block under another.
pub(crate) struct Pile {
    columns: usize,
    starts: Vec<u64>,
    indices: Vec<u32>,
    values: Values,
    /// One for each row, once any block has had weights.
    weights: Vec<f64>,
}

enum Values {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

impl Pile {
    /// An empty one, with room for so many `entries`.
    pub fn new(columns: usize, precision: Precision, entries: usize) -> Self {
        let values = match precision {
            Precision::F32 => Values::F32(room_for(entries)),
            Precision::F64 => Values::F64(room_for(entries)),
        };
        Self { columns, starts: vec![0], indices: room_for(entries), values, weights: Vec::new() }
    }

    /// Whether it can take `rows` as they are, within the room that it has.
    pub fn has_room_for(&self, rows: SparseRef<'_>) -> bool {
        let precision = match self.values {
            Values::F32(_) => Precision::F32,
            Values::F64(_) => Precision::F64,
        };
        let held = self.indices.len() + self.starts.len();
        Source::Sparse(rows).precision() == precision
            && held + rows.entry_count() + rows.shape().0 <= self.indices.capacity()
    }

    /// Adds `rows`, which have its width, with any `weights`.
    pub fn push(&mut self, rows: SparseRef<'_>, weights: Option<&[f64]>) {
        if let Some(weights) = weights {
            self.weights.resize(self.starts.len() - 1, 1.0);
            self.weights.extend_from_slice(weights);
        }
        for row in 0..rows.shape().0 {
            match &mut self.values {
                Values::F32(values) => rows.append_row(row, &mut self.indices, values),
                Values::F64(values) => rows.append_row(row, &mut self.indices, values),
            }
            self.starts.push(self.indices.len() as u64);
        }
    }

    /// The matrix, and its rows' weights if any had them.
    pub fn finish(self) -> Result<(Sparse, Option<Vec<f64>>)> {
        let Self { columns, starts, indices, values, mut weights } = self;
        let shape = (starts.len() - 1, columns);
        let matrix = match values {
            Values::F32(values) => owning(shape, starts, indices, values),
            Values::F64(values) => owning(shape, starts, indices, values),
        };
        if weights.is_empty() {
            return Ok((matrix?, None));
        }
        weights.resize(shape.0, 1.0);
        Ok((matrix?, Some(weights)))
    }
}

fn owning<T: Real>(
    shape: (usize, usize),
    starts: Vec<u64>,
    indices: Vec<u32>,
    values: Vec<T>,
) -> Result<Sparse> {
    Ok(Sparse::from_arrays(shape, true, (starts, indices, values))?)
}

/// A stream whose sparse blocks are joined into ones of up to so many `entries`, for a pass that has
/// much to do for each block, whatever its size.
pub(crate) struct Piled<'a> {
    pub stream: &'a dyn Stream,
    pub entries: usize,
}

impl Stream for Piled<'_> {
    fn columns(&self) -> usize {
        self.stream.columns()
    }

    fn can_repeat(&self) -> bool {
        self.stream.can_repeat()
    }

    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()> {
        self.for_each_weighted(&mut |block| visit(block.rows))
    }

    fn for_each_weighted(&self, visit: &mut dyn FnMut(Samples<'_>) -> Result<()>) -> Result<()> {
        let mut pile: Option<Pile> = None;
        let mut done = 0;
        // The stream would take an error about the rows of a pile for one about its latest block.
        let mut earlier_fault = None;
        let outcome = self.stream.for_each_weighted(&mut |block| {
            check_width(block.rows, self.columns(), "in every block")?;
            block.check_weights().map_err(|error| error.after_rows(done))?;
            done += block.rows.shape().0;
            let sparse = match block.rows {
                Source::Sparse(rows) if 2 * rows.entry_count() < self.entries => Some(rows),
                _ => None,
            };
            let full = pile.take_if(|pile| sparse.is_none_or(|rows| !pile.has_room_for(rows)));
            if let Err(fault) = hand_over(full, visit) {
                earlier_fault = Some(fault);
                return Err(Error::Stream("an earlier block failed".into()));
            }
            let Some(rows) = sparse else { return visit(block) };
            let empty = || Pile::new(self.columns(), block.rows.precision(), self.entries);
            pile.get_or_insert_with(empty).push(rows, block.weights);
            Ok(())
        });
        earlier_fault.map_or(outcome, Err)?;
        hand_over(pile, visit)
    }
}

fn hand_over(pile: Option<Pile>, visit: &mut dyn FnMut(Samples<'_>) -> Result<()>) -> Result<()> {
    let Some((matrix, weights)) = pile.map(Pile::finish).transpose()? else { return Ok(()) };
    visit(Samples { rows: Source::Sparse(matrix.view()), weights: weights.as_deref() })
}
