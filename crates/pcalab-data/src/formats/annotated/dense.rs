//! A dense matrix that cannot be mapped. It comes in its own precision up to its first missing value.

use std::ops::Range;

use pcalab::{Elements, MatMut, Precision, Real};

use super::stored::in_pieces;
use super::{Axes, Chosen, Samples, Stored, oriented, slab_bytes};
use crate::block::{Block, Blocks, Numbers, Opened, Slab};
use crate::error::Step;
use crate::matrix::{Matrix, Storage};
use crate::message::ReadMessage;
use crate::options::{Missing, ReadOptions, numeric_codes};

pub fn open(array: Box<dyn Stored>, axes: Axes, options: &ReadOptions) -> Step<Opened> {
    let shape = oriented(array.shape(), options);
    let row_bytes = shape.1.saturating_mul(size_of::<f64>());
    options.check_room(row_bytes.saturating_mul(2), "a single row")?;
    let Chosen { selection, columns, samples } = Chosen::of(array.shape(), axes, options)?;
    let stored = array.element().precision();
    let precision = options.precision.unwrap_or(stored);
    let rows = DenseRows {
        is_untreated: array.element().fits(precision)
            && selection.weights.is_none()
            && selection.categorical == 0
            && options.codes.is_empty()
            && options.missing != Missing::Drop,
        codes: numeric_codes(&options.codes).into_iter().map(|code| stored.round(code)).collect(),
        height: (slab_bytes(options) / (row_bytes + samples.bytes_each())).max(1),
        is_turned: options.transpose,
        used: selection.used,
        done: 0,
        array,
        shape,
        precision,
        samples,
    };
    let numbers = Numbers::Blocks(Box::new(rows), stored);
    Ok(Opened { columns, categorical: selection.categorical, numbers })
}

struct DenseRows {
    array: Box<dyn Stored>,
    /// Whether the samples are the array's columns.
    is_turned: bool,
    /// With one sample a row.
    shape: (usize, usize),
    used: Vec<usize>,
    precision: Precision,
    codes: Vec<f64>,
    samples: Samples,
    /// Whether the rows so far have needed nothing done to them.
    is_untreated: bool,
    /// The rows that are read at a time, and those that have been read.
    height: usize,
    done: usize,
}

impl DenseRows {
    /// The used cells of these `rows`.
    fn values<T: Real>(&self, rows: Range<usize>) -> Step<Vec<T>> {
        let width = self.shape.1;
        let element = self.array.element();
        let tile = if self.is_turned { self.array.tile().1 } else { self.array.tile().0 };
        let uses_all = self.used.iter().copied().eq(0..width);
        in_pieces(rows, self.used.len(), (width * element.bytes(), tile), |rows, out| {
            let height = rows.len();
            let part = if self.is_turned { (0..width, rows) } else { (rows, 0..width) };
            let shape = (part.0.len(), part.1.len());
            let bytes = self.array.bytes(part.0, part.1)?;
            let entries = Elements::row_major(&bytes, element, shape).source();
            let entries = if self.is_turned { entries.transposed() } else { entries };
            if uses_all {
                entries.copy_into(MatMut::from_row_major_slice_mut(out, height, width));
                return Ok(());
            }
            let mut all = vec![T::from_f64(0.0); height * width];
            entries.copy_into(MatMut::from_row_major_slice_mut(&mut all, height, width));
            let used = all.chunks(width).flat_map(|row| self.used.iter().map(|&j| row[j]));
            out.iter_mut().zip(used).for_each(|(cell, value)| *cell = value);
            Ok(())
        })
    }

    fn next_rows(&self) -> Range<usize> {
        self.done..self.shape.0.min(self.done + self.height)
    }

    /// The next `rows`, unless they need treatment.
    fn slab(&mut self, rows: Range<usize>) -> Step<Option<Slab>> {
        if rows.is_empty() || !self.is_untreated {
            return Ok(None);
        }
        let storage = match self.precision {
            Precision::F32 => Storage::F32(self.values(rows.clone())?),
            Precision::F64 => Storage::F64(self.values(rows.clone())?),
        };
        let matrix = Matrix::new(storage, (rows.len(), self.used.len()));
        if matrix.source().has_gaps() {
            self.is_untreated = false;
            return Ok(None);
        }
        self.done = rows.end;
        let weights = self.samples.weights(rows.clone())?;
        Ok(Some(Slab { matrix, weights, labels: self.samples.labels(rows)? }))
    }
}

impl Blocks for DenseRows {
    fn next(&mut self) -> Step<Option<Block>> {
        let rows = self.next_rows();
        if rows.is_empty() {
            return Ok(None);
        }
        self.done = rows.end;
        let mut block = Block {
            values: self.values(rows.clone())?,
            weights: self.samples.weights(rows.clone())?.unwrap_or_default(),
            labels: self.samples.labels(rows)?,
            ..Block::default()
        };
        block.mark_gaps(&self.codes);
        Ok(Some(block))
    }

    fn only_slab(&mut self, room: usize) -> Step<Option<Slab>> {
        let row_bytes = self.used.len() * self.precision.bytes() + self.samples.bytes_each();
        let fits = row_bytes.saturating_mul(self.shape.0) <= room;
        if fits { self.slab(0..self.shape.0) } else { Ok(None) }
    }

    fn rows_in_slabs(&self) -> Option<usize> {
        self.is_untreated.then_some(self.shape.0)
    }

    fn next_slab(&mut self) -> Step<Option<Slab>> {
        self.slab(self.next_rows())
    }

    fn skip_labels(&mut self) {
        self.samples.is_labelled = false;
    }

    fn weights_apart(&self) -> Option<String> {
        self.samples.weights_name()
    }

    fn label(&self) -> Option<String> {
        self.samples.label.clone()
    }

    fn notes(&self) -> Vec<ReadMessage> {
        self.samples.notes.clone()
    }
}
