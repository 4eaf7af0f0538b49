//! The rows of a table. Vectors come in their own precision for as long as they need no treatment.

use pcalab::{Precision, Scalar};

use super::parts::Parts;
use super::plan::Plan;
use super::rows::{Reader, Rows};
use crate::block::{Block, Blocks, Slab};
use crate::error::Step;
use crate::formats::guarded;
use crate::matrix::{Matrix, Storage};
use crate::message::ReadMessage;
use crate::options::{Missing, ReadOptions};
use crate::origin::check_expansion;

/// The cells that are converted at a time.
const BLOCK_CELLS: usize = 1 << 20;
/// A slab takes a quarter of the memory, within these bounds.
const LEAST_SLAB_BYTES: usize = 4 << 20;
const MOST_SLAB_BYTES: usize = 96 << 20;
/// What a label takes beyond its text.
const BYTES_A_LABEL: usize = 48;
/// About how long one thread takes to decode a cell.
const SECONDS_A_CELL: f64 = 4e-9;

pub struct ParquetBlocks {
    parts: Parts,
    reader: Reader,
    label: Option<String>,
    /// The precision of the slabs, until they are given up.
    slabs: Option<Precision>,
    slab_bytes: usize,
    /// The rows in which the first gap was found.
    waiting: Option<Block>,
}

impl ParquetBlocks {
    /// Rows that all come as blocks.
    pub fn new(parts: Parts, plan: Plan) -> Self {
        let reader = Reader::new(plan, &parts.groups);
        Self { parts, reader, label: None, slabs: None, slab_bytes: 0, waiting: None }
    }

    /// The same rows, in slabs if the `options` allow, and with the `label` that those ask for.
    pub fn of_vectors(self, label: Option<String>, options: &ReadOptions) -> Self {
        let stored = self.reader.plan.precision;
        let precision = options.precision.unwrap_or(stored);
        let is_untreated = options.weights.is_none()
            && options.categorical.is_empty()
            && options.missing != Missing::Drop
            && precision.bytes() >= stored.bytes();
        let slab_bytes = (options.room() / 4).clamp(LEAST_SLAB_BYTES, MOST_SLAB_BYTES);
        Self { label, slabs: is_untreated.then_some(precision), slab_bytes, ..self }
    }

    /// About the memory that a row takes in this `precision`, with its labels.
    fn row_bytes(&self, precision: Precision) -> usize {
        let Self { parts, reader: Reader { plan, .. }, .. } = self;
        let label_bytes = |position: usize| {
            let texts = parts.groups.iter().map(|group| group.text_bytes(position));
            BYTES_A_LABEL + texts.fold(0, usize::saturating_add) / parts.rows
        };
        let labels = plan.labels().map(|label| label_bytes(label.position));
        labels.fold(plan.width * precision.bytes(), usize::saturating_add)
    }

    /// The next rows, up to `most` of them, and whether they have a gap.
    fn slab(&mut self, most: usize, precision: Precision) -> Step<(Slab, bool)> {
        match precision {
            Precision::F32 => self.slab_of(most, Storage::F32),
            Precision::F64 => self.slab_of(most, Storage::F64),
        }
    }

    fn slab_of<T: Scalar>(
        &mut self,
        most: usize,
        store: fn(Vec<T>) -> Storage,
    ) -> Step<(Slab, bool)> {
        let Rows { values, labels, has_gaps } = guarded(|| self.reader.read(most))?;
        let width = self.reader.plan.width;
        let shape = (values.len() / width, width);
        Ok((Slab { matrix: Matrix::new(store(values), shape), weights: None, labels }, has_gaps))
    }
}

impl Blocks for ParquetBlocks {
    fn only_slab(&mut self, room: usize) -> Step<Option<Slab>> {
        let Some(precision) = self.slabs else { return Ok(None) };
        let bytes = self.row_bytes(precision).saturating_mul(self.parts.rows);
        if bytes > room {
            return Ok(None);
        }
        // The rest comes as blocks, which take memory only for the rows that are really there.
        self.slabs = None;
        if check_expansion(self.parts.bytes, bytes as u64).is_err() {
            return Ok(None);
        }
        let (slab, has_gaps) = self.slab(self.parts.rows, precision)?;
        if has_gaps {
            self.reader.start_again(&self.parts.groups);
        }
        Ok((!has_gaps).then_some(slab))
    }

    fn rows_in_slabs(&self) -> Option<usize> {
        self.slabs.map(|_| self.parts.rows)
    }

    fn next_slab(&mut self) -> Step<Option<Slab>> {
        let Some(precision) = self.slabs.filter(|_| self.reader.rows_left > 0) else {
            return Ok(None);
        };
        let height = self.slab_bytes.div_ceil(self.row_bytes(precision));
        let (slab, has_gaps) = self.slab(height, precision)?;
        if !has_gaps {
            return Ok(Some(slab));
        }
        let source = slab.matrix.source();
        let (rows, width) = source.shape();
        let values = (0..rows * width).map(|at| source.get(at / width, at % width)).collect();
        self.waiting = Some(Block { values, labels: slab.labels, ..Block::default() });
        self.slabs = None;
        Ok(None)
    }

    fn next(&mut self) -> Step<Option<Block>> {
        if self.waiting.is_some() || self.reader.rows_left == 0 {
            return Ok(self.waiting.take());
        }
        let labels = self.reader.plan.labels().count();
        let height = BLOCK_CELLS.div_ceil(self.reader.plan.width + labels * BYTES_A_LABEL);
        let Rows { values, labels, .. } = guarded(|| self.reader.read(height))?;
        Ok(Some(Block { values, labels, ..Block::default() }))
    }

    fn seconds_a_cell(&self) -> f64 {
        SECONDS_A_CELL
    }

    fn label(&self) -> Option<String> {
        self.label.clone()
    }

    fn notes(&self) -> Vec<ReadMessage> {
        self.parts.notes.clone()
    }
}
