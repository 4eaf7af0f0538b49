//! One pass over a stream, as the sum of passes over its blocks.

use std::ops::Range;

use pcalab_linalg::dense::add_product;
use pcalab_linalg::{ColumnTransform, Shifted, r_factor_of};

use super::gram::Gram;
use crate::rows::{Census, check_width};
use crate::{Error, Mat, MatRef, Precision, Result, Stream};

/// The columns of AᵀA that are summed together.
const STRIP: usize = 256;

/// A stream, centred and scaled. Each method reads it once, and works in `f64`.
#[derive(Clone, Copy)]
pub(super) struct StreamPass<'a> {
    pub stream: &'a dyn Stream,
    /// Its rows, with those whose weight is zero.
    pub rows: usize,
    pub census: Census,
    pub transform: &'a ColumnTransform,
}

impl StreamPass<'_> {
    /// Hands `visit` each block of A, and the rows of A that it holds.
    fn for_each(self, mut visit: impl FnMut(Shifted<'_>, Range<usize>)) -> Result<()> {
        let changed = |count: usize| {
            let allowed = format!("{} in every pass; do not change the data meanwhile", self.rows);
            Error::invalid("the number of rows", count, allowed)
        };
        let mut done = 0;
        self.stream.for_each_weighted(&mut |block| {
            let rows = done..done + block.rows.shape().0;
            if rows.end > self.rows {
                return Err(changed(rows.end));
            }
            check_width(block.rows, self.stream.columns(), "in every block")?;
            block.check_weights().map_err(|error| error.after_rows(done))?;
            done = rows.end;
            if !rows.is_empty() {
                let roots = self.census.roots(block);
                let matrix = Shifted::new(block.rows, self.transform, Precision::F64);
                visit(matrix.weighted(roots.as_deref()), rows);
            }
            Ok(())
        })?;
        if done < self.rows {
            return Err(changed(done));
        }
        Ok(())
    }

    /// AᵀA. A stream has many short blocks, and a d × d square for each would cost more than its
    /// products, so all of them are added to one lower triangle.
    pub fn gram(self) -> Result<Gram> {
        let columns = self.stream.columns();
        let mut lower = Mat::zeros(columns, columns);
        self.for_each(|block, _| {
            let block = block.to_matrix();
            for first in (0..columns).step_by(STRIP) {
                let strip = first..columns.min(first + STRIP);
                let below = block.get(.., first..).transpose();
                add_product(
                    lower.get_mut(first.., strip.clone()),
                    1.0,
                    below,
                    block.get(.., strip),
                );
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
