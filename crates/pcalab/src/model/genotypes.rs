//! Projecting people on the variants that they have.
//!
//! Filling a share of a person's calls with means would pull the scores towards zero by that share. So
//! the scores s are fitted to the calls z that are there, by least squares. For the rows V of the axes
//! that go with those, VᵀV·s = Vᵀz. That matrix is I less the outer products of the other rows.

use pcalab_linalg::{Filled, Shifted, vectorized};
use rayon::prelude::*;

use super::Model;
use super::basis::Projection;
use super::shrinkage::Shrinkage;
use crate::data::RowAxes;
use crate::rows::{check_no_infinity, check_width};
use crate::{Mat, MatMut, Precision, Result, Source, packed};

/// The people and the variants that are searched for missing calls at a time. Each person has a bit of a word.
const TILE: (usize, usize) = (64, 64);
/// It is added to VᵀV, so that a score is zero if none of a person's calls bears on it.
const RIDGE: f64 = 1e-11;

impl Model {
    /// Whether it projects `rows` in this way, and not by filling them.
    pub(super) fn projects_genotypes(&self, rows: Source<'_>) -> bool {
        self.preprocessing().genotypes
            && self.basis.projection == Projection::Plain
            && rows.density().is_none()
    }

    /// The plain scores of `rows`, by least squares.
    pub(super) fn least_squares_scores(&self, rows: Source<'_>) -> Result<Mat<f64>> {
        let mut scores = self.filled_scores(rows)?;
        scores.par_row_chunks_mut(TILE.0).enumerate().for_each(|(index, mut scores)| {
            let top = index * TILE.0;
            let mut matrices = self.normal_matrices(rows.rows(top..top + scores.nrows()));
            packed::invert(&mut matrices, scores.ncols(), RIDGE);
            scores.copy_from(packed::times(&matrices, &scores.to_owned()));
        });
        Ok(scores)
    }

    /// The plain scores of `rows`, with each missing call as its variant's mean. That is Vᵀz.
    pub(super) fn filled_scores(&self, rows: Source<'_>) -> Result<Mat<f64>> {
        check_width(rows, self.n_features(), "for this model")?;
        let filled = Filled::new(rows, self.mean());
        let transform = self.encoder.column_transform(Precision::F64);
        let encoded = Shifted::new(Source::decoded(&filled), &transform, Precision::F64);
        let scores = encoded.times(self.basis.axes.as_ref());
        if !scores.is_all_finite() {
            check_no_infinity(rows)?;
        }
        Ok(scores)
    }

    /// Those of its training rows, if the fit found them on its way.
    pub(super) fn fitted_scores(&self) -> Option<Mat<f64>> {
        let Shrinkage::OfRows(RowAxes { axes, .. }) = &self.shrinkage else { return None };
        let lengths = self.singular_values();
        Some(Mat::from_fn(axes.nrows(), lengths.len(), |row, j| axes[(row, j)] * lengths[j]))
    }

    /// VᵀV for each of a few `rows`, [packed].
    fn normal_matrices(&self, rows: Source<'_>) -> Mat<f64> {
        let (count, columns) = rows.shape();
        let axes = &self.basis.axes;
        let pairs: Vec<(usize, usize)> = packed::pairs(axes.ncols()).collect();
        // A column for each person, and a last one for the variants that all of them lack.
        let mut lacking = Mat::<f64>::zeros(pairs.len(), count + 1);
        let mut outer = vec![0.0; pairs.len()];
        let mut buffer = vec![0.0; count * TILE.1];
        for left in (0..columns).step_by(TILE.1) {
            let width = TILE.1.min(columns - left);
            let cells = &mut buffer[..count * width];
            rows.columns(left..left + width)
                .copy_into(MatMut::from_column_major_slice_mut(cells, count, width));
            vectorized(
                #[inline(always)]
                || {
                    for (variant, cells) in (left..).zip(cells.chunks(count)) {
                        let is_missing = cells
                            .iter()
                            .enumerate()
                            .map(|(row, cell): (usize, &f64)| u64::from(cell.is_nan()) << row);
                        let mut missing = is_missing.fold(0, |all, bit| all | bit);
                        if missing == 0 {
                            continue;
                        }
                        for (product, &(a, b)) in outer.iter_mut().zip(&pairs) {
                            *product = axes[(variant, a)] * axes[(variant, b)];
                        }
                        let mut add_to = |column: usize| {
                            lacking
                                .col_as_slice_mut(column)
                                .iter_mut()
                                .zip(&outer)
                                .for_each(|(sum, product)| *sum += product);
                        };
                        if missing.count_ones() as usize == count {
                            add_to(count);
                            continue;
                        }
                        while missing != 0 {
                            add_to(missing.trailing_zeros() as usize);
                            missing &= missing - 1;
                        }
                    }
                },
            );
        }
        Mat::from_fn(count, pairs.len(), |row, entry| {
            let (a, b) = pairs[entry];
            let whole = if a == b { 1.0 + RIDGE } else { 0.0 };
            whole - lacking[(entry, row)] - lacking[(entry, count)]
        })
    }
}
