//! One pass over a stream, as the sum of passes over its blocks.

use std::ops::Range;

use pcalab_linalg::dense::{add_product, fill};
use pcalab_linalg::{ColumnTransform, Shifted, r_factor_of};

use super::gram::Gram;
use super::shared::SparseBlocks;
use crate::rows::{Census, Piled, check_width};
use crate::{Error, Mat, MatRef, Precision, Result, Samples, Stream};

/// The columns of AᵀA that are summed together.
const STRIP: usize = 256;
/// The entries of A that are copied at a time for that.
const COPIED_CELLS: usize = 1 << 21;

/// A stream, centred and scaled. Each method reads it once, and works in `f64`.
#[derive(Clone, Copy)]
pub(super) struct StreamPass<'a> {
    pub stream: &'a dyn Stream,
    /// Its rows, with those whose weight is zero.
    pub rows: usize,
    pub blocks: SparseBlocks,
    pub census: Census,
    pub transform: &'a ColumnTransform,
}

/// Hands `visit` each block of a `stream` of so many `rows`, once it is checked, and the rows that it holds.
pub(super) fn for_each_block(
    stream: &dyn Stream,
    rows: usize,
    mut visit: impl FnMut(Samples<'_>, Range<usize>) -> Result<()>,
) -> Result<()> {
    let changed = |count: usize| {
        let allowed = format!("{rows} in every pass; do not change the data meanwhile");
        Error::invalid("the number of rows", count, allowed)
    };
    let mut done = 0;
    stream.for_each_weighted(&mut |block| {
        let held = done..done + block.rows.shape().0;
        if held.end > rows {
            return Err(changed(held.end));
        }
        check_width(block.rows, stream.columns(), "in every block")?;
        block.check_weights().map_err(|error| error.after_rows(done))?;
        done = held.end;
        if held.is_empty() { Ok(()) } else { visit(block, held) }
    })?;
    if done < rows { Err(changed(done)) } else { Ok(()) }
}

impl StreamPass<'_> {
    /// Hands `visit` each block of A, and the rows of A that it holds.
    fn for_each(self, mut visit: impl FnMut(Shifted<'_>, Range<usize>)) -> Result<()> {
        for_each_block(self.stream, self.rows, |block, rows| {
            let roots = self.census.roots(block);
            let matrix = Shifted::new(block.rows, self.transform, Precision::F64);
            visit(matrix.weighted(roots.as_deref()), rows);
            Ok(())
        })
    }

    /// AᵀA, where dense rows may leave room for only one d × d matrix. All blocks are added to its lower triangle.
    pub fn gram(self) -> Result<Gram> {
        let columns = self.stream.columns();
        let height = (COPIED_CELLS / columns).max(1);
        let mut lower = Mat::zeros(columns, columns);
        if self.blocks.density.is_some() {
            let stream = &Piled { stream: self.stream, entries: self.blocks.pile_entries };
            StreamPass { stream, ..self }.for_each(|block, _| lower += block.gram().0)?;
            return Ok(Gram::of_lower(lower));
        }
        self.for_each(|block, rows| {
            for top in (0..rows.len()).step_by(height) {
                let count = height.min(rows.len() - top);
                let copy: Mat<f64> = fill(count, columns, |i, j| block.get(top + i, j));
                for first in (0..columns).step_by(STRIP) {
                    let strip = first..columns.min(first + STRIP);
                    let below = copy.get(.., first..).transpose();
                    let sum = lower.get_mut(first.., strip.clone());
                    add_product(sum, 1.0, below, copy.get(.., strip));
                }
            }
        })?;
        Ok(Gram::of_lower(lower))
    }

    pub fn gram_times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let mut sum = Mat::zeros(vectors.nrows(), vectors.ncols());
        self.for_each(|block, _| sum += block.gram_times(vectors))?;
        Ok(sum)
    }

    pub fn times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let mut product = Mat::zeros(self.rows, vectors.ncols());
        self.for_each(|block, rows| product.get_mut(rows, ..).copy_from(block.times(vectors)))?;
        Ok(product)
    }

    pub fn transposed_times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let mut sum = Mat::zeros(self.stream.columns(), vectors.ncols());
        self.for_each(|block, rows| sum += block.transposed().times(vectors.get(rows, ..)))?;
        Ok(sum)
    }

    pub fn r_factor(self, vectors: Option<MatRef<'_, f64>>) -> Result<Mat<f64>> {
        let mut so_far: Option<Mat<f64>> = None;
        self.for_each(|block, _| {
            let next = block.r_factor(vectors);
            so_far = Some(match so_far.take() {
                Some(earlier) => r_factor_of(&[earlier, next]),
                None => next,
            });
        })?;
        Ok(so_far.expect("a fit has at least one row"))
    }

    pub fn squares_outside(self, axes: MatRef<'_, f64>) -> Result<f64> {
        let mut sum = 0.0;
        self.for_each(|block, _| sum += block.squares_outside(axes))?;
        Ok(sum)
    }
}
