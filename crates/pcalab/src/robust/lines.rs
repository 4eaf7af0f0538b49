//! What a split leaves in each row and each column.

use std::f64::consts::TAU;

use rayon::prelude::*;
use statrs::function::factorial::ln_binomial;

use super::{Parts, column};
use crate::Source;

/// The rows that one thread takes at a time.
const BAND: usize = 64;

/// The sums over each line of a split.
pub(super) struct Sums {
    pub rows: Vec<Line>,
    pub columns: Vec<Line>,
    /// The row, the column and the size of each.
    pub corrupt_cells: Vec<(usize, usize, f64)>,
}

impl Sums {
    /// `parts` is the split of `source`. The columns share a unit once multiplied by `scale`.
    pub fn new(source: Source<'_>, parts: &Parts, scale: &[f64]) -> Self {
        let (height, width) = source.shape();
        let (low_rank, sparse) = (parts.low_rank.source(), parts.sparse.source());
        let mean = |j: usize| {
            let first = low_rank.get(0, j);
            first + column(low_rank, j).map(|cell| cell - first).sum::<f64>() / height as f64
        };
        let means: Vec<f64> = (0..width).into_par_iter().map(mean).collect();
        let band = |top: usize| {
            let mut sums = Self::zeros(BAND.min(height - top), width);
            for (j, column) in sums.columns.iter_mut().enumerate() {
                for (i, row) in (top..).zip(&mut sums.rows) {
                    let fitted = low_rank.get(i, j);
                    let residual = (source.get(i, j) - fitted) * scale[j];
                    let is_corrupt = sparse.get(i, j) != 0.0;
                    row.add((fitted - means[j]) * scale[j], residual, is_corrupt);
                    column.add((fitted - means[j]) * scale[j], residual, is_corrupt);
                    if is_corrupt {
                        sums.corrupt_cells.push((i, j, residual.abs()));
                    }
                }
            }
            sums
        };
        let bands: Vec<Self> = (0..height).into_par_iter().step_by(BAND).map(band).collect();
        bands.into_iter().fold(Self::zeros(0, width), Self::stacked)
    }

    fn zeros(height: usize, width: usize) -> Self {
        let [rows, columns] = [height, width].map(|count| vec![Line::default(); count]);
        Self { rows, columns, corrupt_cells: Vec::new() }
    }

    /// These, with the rows of those `below`.
    fn stacked(mut self, below: Self) -> Self {
        self.rows.extend(below.rows);
        self.corrupt_cells.extend(below.corrupt_cells);
        for (column, part) in self.columns.iter_mut().zip(below.columns) {
            column.merge(part);
        }
        self
    }
}

/// Sums over the cells of one line, in units that all columns share.
#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    pub observed: usize,
    pub corrupt: usize,
    /// The corrupt cells that are so under any fit. The audit counts them.
    pub gross: usize,
    /// The sum of the squares of the sound cells' residuals.
    pub noise: f64,
    /// That of the fitted values about their columns' means.
    pub signal: f64,
}

impl Line {
    fn add(&mut self, fitted: f64, residual: f64, is_corrupt: bool) {
        self.signal += fitted * fitted;
        self.observed += usize::from(!residual.is_nan());
        if is_corrupt {
            self.corrupt += 1;
        } else if !residual.is_nan() {
            self.noise += residual * residual;
        }
    }

    fn merge(&mut self, other: Self) {
        self.observed += other.observed;
        self.corrupt += other.corrupt;
        self.noise += other.noise;
        self.signal += other.signal;
    }

    /// The sound cells beyond those that any fit of so many `coefficients` can match.
    fn tests(&self, coefficients: usize) -> usize {
        (self.observed - self.corrupt).saturating_sub(coefficients)
    }

    pub fn noise_variance(&self, coefficients: usize) -> f64 {
        self.noise / self.tests(coefficients).max(1) as f64
    }

    /// Whether some set of as many cells would be expected to agree by chance. Each of the tests passes
    /// about as often as the noise is wide beside the signal, whose variances are in this `ratio`.
    pub fn may_agree_by_chance(&self, coefficients: usize, ratio: f64) -> bool {
        let tests = self.tests(coefficients);
        if self.corrupt == 0 || tests > self.corrupt {
            return false;
        }
        let log_sets =
            ln_binomial((self.observed - self.gross) as u64, (self.corrupt - self.gross) as u64);
        tests < 2 || log_sets + tests as f64 * (TAU * ratio).ln() / 2.0 > 0.0
    }
}
