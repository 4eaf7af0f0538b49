//! Products that visit every cell of the centred matrix, a tile at a time.

use std::ops::Range;

use pcalab::{Mat, MatRef};
use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::vectorized;
use rayon::prelude::*;

use super::double::centred;
use super::exact::{Lanes, Panel};
use super::tile::{self, GROUP, Group, runs};
use super::{Centred, Columns, sum_over_rows};

/// The rows and the columns of a tile in a product with a few vectors.
const TILE: (usize, usize) = (128, 256);
/// The rows that are added to a Gram matrix at once.
const GRAM_HEIGHT: usize = 256;
/// The most rows that are summed in one run.
const RUN: usize = 8192;
/// A triangle is covered by up to so many strips, of at least the width that follows.
const STRIPS: usize = 12;
const LEAST_STRIP: usize = 48;

/// The two parts of the entries of a tile, laid out by the rows of the data.
#[derive(Default)]
struct Tile {
    high: Vec<Group>,
    low: Vec<Group>,
}

impl Centred<'_> {
    /// YᵀY for Y = A·`basis`, or for Y = A. It costs as much for sparse data as for dense.
    pub fn gram(&self, basis: Option<MatRef<'_, f64>>) -> Mat<f64> {
        let (rows, columns) = self.shape();
        let order = basis.map_or(columns, |basis| basis.ncols());
        let lower = sum_over_rows(0..rows, RUN, &|run| {
            let mut sum = Mat::zeros(order, order);
            let mut tile = Tile::default();
            for rows in runs(run, GRAM_HEIGHT) {
                let block = self.rounded(rows, 0..columns, &mut tile);
                let scores = basis.map(|basis| product(block, basis));
                add_lower_gram(&mut sum, scores.as_ref().map_or(block, Mat::as_ref));
            }
            sum
        });
        Mat::from_fn(order, order, |i, j| lower[(i.max(j), i.min(j))])
    }

    /// Some `rows` and `columns` of A, times `vectors`.
    pub(super) fn dense_times(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        vectors: MatRef<'_, f64>,
    ) -> Mat<f64> {
        let mut result = Mat::zeros(rows.len(), vectors.ncols());
        let parts = result.par_row_chunks_mut(TILE.0).enumerate();
        parts.for_each_init(Tile::default, |tile, (index, mut part)| {
            let top = rows.start + index * TILE.0;
            for run in runs(columns.clone(), TILE.1) {
                let factors = vectors.subrows(run.start - columns.start, run.len());
                let block = self.rounded(top..top + part.nrows(), run, tile);
                add_product(part.as_mut(), 1.0, block, factors);
            }
        });
        result
    }

    /// AᵀA·`vectors`.
    pub(super) fn dense_gram_times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let (rows, columns) = self.shape();
        let transposed = self.transposed();
        sum_over_rows(0..rows, RUN, &|run| {
            let scores = self.dense_times(run.clone(), 0..columns, vectors);
            transposed.dense_times(0..columns, run, scores.as_ref())
        })
    }

    /// The exact products of some `rows` of the data with each of the `panels`, row after row.
    pub(super) fn dense_scores(&self, rows: Range<usize>, panels: &[Panel]) -> Vec<Lanes> {
        let mut sums: Vec<_> = rows.clone().flat_map(|_| panels.iter().map(Panel::start)).collect();
        let mut tile = Tile::default();
        for columns in runs(0..self.shape().1, TILE.1) {
            self.fill::<true>(rows.clone(), columns.clone(), &mut tile);
            let groups = columns.len().div_ceil(GROUP);
            for (index, panel) in panels.iter().enumerate() {
                let factors = &panel.rows[columns.clone()];
                let lines = tile.high.chunks_exact(groups).zip(tile.low.chunks_exact(groups));
                for ((high, low), sums) in lines.zip(sums.chunks_exact_mut(panels.len())) {
                    let [high, low] = [high, low].map(|part| part.as_flattened().iter().copied());
                    sums[index].add(high.zip(low).zip(factors));
                }
            }
        }
        sums.iter().zip(panels.iter().cycle()).map(|(sums, panel)| panel.finish(sums)).collect()
    }

    /// Some `rows` and `columns` of A, rounded to `f64`.
    fn rounded<'t>(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        tile: &'t mut Tile,
    ) -> MatRef<'t, f64> {
        let (rows, columns) = if self.transposed { (columns, rows) } else { (rows, columns) };
        self.fill::<false>(rows.clone(), columns.clone(), tile);
        let width = columns.len().next_multiple_of(GROUP);
        let padded = MatRef::from_row_major_slice(tile.high.as_flattened(), rows.len(), width);
        let block = padded.subcols(0, columns.len());
        if self.transposed { block.transpose() } else { block }
    }

    /// Centres some `rows` and `columns` of the data, and keeps the low parts if it is to be `EXACT`.
    fn fill<const EXACT: bool>(&self, rows: Range<usize>, columns: Range<usize>, tile: &mut Tile) {
        tile::read(self.samples().rows, rows.clone(), columns.clone(), &mut tile.high);
        tile.low.resize(tile.high.len(), [0.0; GROUP]);
        let groups = columns.len().div_ceil(GROUP);
        let lines = tile.high.chunks_exact_mut(groups).zip(tile.low.chunks_exact_mut(groups));
        let Columns { mean_high, mean_low, scale, .. } = &*self.columns;
        let numbers = [mean_high, mean_low, scale].map(|numbers| &numbers[columns.start..]);
        vectorized(
            #[inline(always)]
            || {
                for (i, (high, low)) in rows.zip(lines) {
                    let (high, low) = (high.as_flattened_mut(), low.as_flattened_mut());
                    centre_row::<EXACT>(high, low, numbers, self.weights.root(i));
                }
            },
        );
    }
}

/// Centres the entries in `high`, given the two parts of the mean of their `columns`, and the scale.
#[inline(always)]
fn centre_row<const EXACT: bool>(
    high: &mut [f64],
    low: &mut [f64],
    columns: [&[f64]; 3],
    root: f64,
) {
    // With slices of one length, the loop needs no checks.
    let width = high.len();
    let low = &mut low[..width];
    let [mean_high, mean_low, scale] = columns.map(|numbers| &numbers[..width]);
    for j in 0..width {
        let entry = centred(high[j], (mean_high[j], mean_low[j]), root, scale[j]);
        high[j] = entry.0;
        if EXACT {
            low[j] = entry.1;
        }
    }
}

/// Adds BᵀB to the lower triangle of `sum`, and to some entries just above it.
fn add_lower_gram(sum: &mut Mat<f64>, block: MatRef<'_, f64>) {
    let order = block.ncols();
    let width = (order / STRIPS).max(1).next_multiple_of(LEAST_STRIP);
    for strip in runs(0..order, width) {
        let below = block.get(.., strip.start..).transpose();
        add_product(sum.get_mut(strip.start.., strip.clone()), 1.0, below, block.get(.., strip));
    }
}
