//! The matrix that pursuit works on, and the pass that it makes over it.

use pcalab_linalg::dense::{fill, product};
use pcalab_linalg::faer::ColMut;
use pcalab_linalg::random::Random;
use pcalab_linalg::{power_of_two_near, vectorized};
use rayon::prelude::*;

use super::low_rank::LowRank;
use super::{column, count_observed, middle_and_spread, typical_size};
use crate::{Mat, Pca, Source};

/// The data less each column's median, scaled so that a typical cell is about 1, and laid with its
/// shorter side down.
pub(crate) struct Problem {
    /// NaN where a cell is missing.
    pub(super) cells: Mat<f64>,
    pub(super) samples_are_rows: bool,
    pub(super) shift: Vec<f64>,
    pub(super) scale: Vec<f64>,
    pub(super) observed: usize,
    pub(super) lambda: f64,
    pub(super) tolerance: f64,
    /// The rounding error of the data, relative to its size.
    pub(super) epsilon: f64,
    pub(super) seed: u64,
}

/// What one pass over the cells adds up.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// The sum of squares by which the method judges its progress.
    pub(super) misfit: f64,
    /// The sum of squares of the clipped residual.
    pub(super) clipped: f64,
    /// The cells that were clipped.
    pub(super) support: usize,
}

impl Tally {
    /// That of one cell, whose `residual` is clipped to ±`limit`, and the clipped residual. A missing
    /// cell has none.
    #[inline(always)]
    pub(super) fn clip(residual: f64, limit: f64) -> (Self, f64) {
        let is_beyond = residual.abs() > limit;
        let inside = if residual.is_nan() { 0.0 } else { residual };
        let clipped = if is_beyond { limit.copysign(residual) } else { inside };
        (Self { misfit: 0.0, clipped: clipped * clipped, support: is_beyond.into() }, clipped)
    }

    fn plus(self, other: Self) -> Self {
        Self {
            misfit: self.misfit + other.misfit,
            clipped: self.clipped + other.clipped,
            support: self.support + other.support,
        }
    }
}

impl Problem {
    /// `lambda` is by default 1/√max(n, d).
    pub fn new(source: Source<'_>, pca: &Pca, lambda: Option<f64>) -> Self {
        let (rows, columns) = source.shape();
        let measure = |j| middle_and_spread(column(source, j));
        let (shift, mut spreads): (Vec<f64>, Vec<f64>) =
            (0..columns).into_par_iter().map(measure).unzip();
        if !pca.preprocessing.standardize {
            spreads.fill(1.0);
        }
        let sample = Random::new(0).subset(rows, 100_000usize.div_ceil(columns).max(30));
        let sizes = sample.iter().flat_map(|&i| (0..columns).map(move |j| (i, j)));
        let sizes = sizes
            .map(|(i, j)| (source.get(i, j) - shift[j]).abs() / spreads[j])
            .filter(|size| !size.is_nan());
        let unit = power_of_two_near(typical_size(sizes.collect()));
        let scale: Vec<f64> = spreads.iter().map(|spread| (spread * unit).recip()).collect();

        let samples_are_rows = rows < columns;
        let cells: Mat<f64> = if samples_are_rows {
            fill(rows, columns, |i, j| (source.get(i, j) - shift[j]) * scale[j])
        } else {
            fill(columns, rows, |j, i| (source.get(i, j) - shift[j]) * scale[j])
        };
        let present = |j| count_observed(cells.col_as_slice(j));
        let observed: usize = (0..cells.ncols()).into_par_iter().map(present).sum();
        // Gaps count as a shorter side: λ = 1/√(p·max(n, d)) when a share p is observed.
        let lambda = lambda.unwrap_or((cells.nrows() as f64 / observed as f64).sqrt());
        // At a looser tolerance than this, a weak component could not be told from the error.
        let tolerance = pca.tolerance.unwrap_or(1e-8).min(1e-6);
        let epsilon = source.precision().epsilon();
        Self {
            cells,
            samples_are_rows,
            shift,
            scale,
            observed,
            lambda,
            tolerance,
            epsilon,
            seed: pca.seed,
        }
    }

    /// The most that rounding the data can have changed a cell, given the norm of L about its mean.
    pub(super) fn rounding(&self, norm: f64) -> f64 {
        let offsets =
            self.shift.iter().zip(&self.scale).map(|(shift, scale)| (shift * scale).abs());
        self.epsilon
            * (offsets.fold(0.0, f64::max) + (8.0 * norm / (self.observed as f64).sqrt()).max(1.0))
    }

    /// One fused pass: forms L a block at a time, and hands `update` each cell of M and L with its
    /// entries of `first` and `second`.
    pub(super) fn sweep(
        &self,
        low_rank: &LowRank,
        first: &mut Mat<f64>,
        second: Option<&mut Mat<f64>>,
        update: impl Fn(f64, f64, &mut f64, &mut f64) -> Tally + Copy + Sync,
    ) -> Tally {
        let height = self.cells.nrows();
        let width = ((1 << 15) / self.cells.nrows()).max(16);
        let (samples, weights) = low_rank.factors();
        let mut nothing = Mat::zeros(0, first.ncols());
        let (left, right) =
            if self.samples_are_rows { (samples, weights) } else { (weights, samples) };
        let blocks = first
            .par_col_chunks_mut(width)
            .zip(second.unwrap_or(&mut nothing).par_col_chunks_mut(width));
        let tallies = blocks.enumerate().map(|(index, (first, second))| {
            let low =
                product(left.as_ref(), right.subrows(index * width, first.ncols()).transpose());
            let mut tally = Tally::default();
            let mut spare = vec![0.0; height];
            for (j, (first, second)) in first.col_iter_mut().zip(second.col_iter_mut()).enumerate()
            {
                let [first, second] = [first, second].map(as_slice);
                let second = if second.is_empty() { &mut spare[..] } else { second };
                let cells = self.cells.col_as_slice(index * width + j);
                let low = low.col_as_slice(j);
                tally = tally.plus(update_column([cells, low], [first, second], update));
            }
            tally
        });
        tallies.collect::<Vec<_>>().into_iter().fold(Tally::default(), Tally::plus)
    }
}

/// A run of cells is worked on in arrays of its own, with a sum for each place. The loop could not use
/// vectors if it had one running sum, or wrote where its inputs might lie.
fn update_column(
    [cells, low]: [&[f64]; 2],
    [first, second]: [&mut [f64]; 2],
    update: impl Fn(f64, f64, &mut f64, &mut f64) -> Tally + Copy,
) -> Tally {
    const RUN: usize = 64;
    vectorized(
        #[inline(always)]
        move || {
            let (mut misfits, mut clipped, mut support) = ([0.0; RUN], [0.0; RUN], 0);
            let (mut new_first, mut new_second) = ([0.0; RUN], [0.0; RUN]);
            let inputs = cells.chunks(RUN).zip(low.chunks(RUN));
            let outputs = first.chunks_mut(RUN).zip(second.chunks_mut(RUN));
            for ((cells, low), (first, second)) in inputs.zip(outputs) {
                let length = cells.len().min(RUN);
                let (low, first, second) =
                    (&low[..length], &mut first[..length], &mut second[..length]);
                for i in 0..length {
                    (new_first[i], new_second[i]) = (first[i], second[i]);
                    let tally = update(cells[i], low[i], &mut new_first[i], &mut new_second[i]);
                    misfits[i] += tally.misfit;
                    clipped[i] += tally.clipped;
                    support += tally.support;
                }
                first.copy_from_slice(&new_first[..length]);
                second.copy_from_slice(&new_second[..length]);
            }
            let used = cells.len().min(RUN);
            Tally {
                misfit: misfits[..used].iter().sum(),
                clipped: clipped[..used].iter().sum(),
                support,
            }
        },
    )
}

fn as_slice(column: ColMut<'_, f64>) -> &mut [f64] {
    column.try_as_col_major_mut().expect("a Mat's columns are contiguous").as_slice_mut()
}
