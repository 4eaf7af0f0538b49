//! Factor analysis in which each cell may be corrupt.
//!
//! A sound cell is μⱼ + wⱼ·zᵢ plus normal noise, of its own size in each column j. A corrupt cell is off
//! by a Cauchy variable. A step regresses the columns on the scores and the rows on the loadings, and
//! then predicts each cell from all the others. Those held-out residuals give the chance that each cell
//! is sound, the size of the noise, and the score by which [ranks](rank) are compared.

mod noise;
mod rank;
mod rescue;

use pcalab_linalg::dense::{column_means, column_norms, fill, orthonormalize, product};
use pcalab_linalg::factor::symmetric_eigen;
use rayon::prelude::*;

use self::noise::{Column, Noise};
use self::rank::Found;
use super::regression::{Design, LeftOut};
use super::{Method, Subspace, column, count_observed, median};
use crate::rows::gap_pattern;
use crate::{Mat, MatMut, Result, Source};

/// Cells are cut off at this many spreads, so that their squares are finite.
const WILDEST: f64 = 1e100;
/// The most steps at one rank.
const MOST_STEPS: usize = 100;
/// Blocks of gaps slow the fit. The noise variance then falls to no less than this share in a step, or
/// the cells that lag behind would seem corrupt.
const SLOW_COOLING: f64 = 0.5;
/// A component is dropped once it is under this share of what noise alone would give.
const VANISHED: f64 = 0.1;

/// What a fit found.
pub(super) struct Outcome {
    pub subspace: Subspace,
    pub steps: usize,
    pub is_settled: bool,
    /// Whether the components ran on past any rank that could be called low.
    pub has_no_end: bool,
}

/// The parameters, in units of each column's spread.
#[derive(Clone)]
struct Factors {
    /// n × r, centred, with orthogonal columns of unit variance.
    scores: Mat<f64>,
    /// d × (r + 1): the loadings, and then the mean.
    loadings: Mat<f64>,
    noise: Noise,
    /// The mean log density of a held-out cell.
    score: f64,
    is_settled: bool,
}

#[derive(Clone)]
struct Mixture {
    columns: Vec<Column>,
    /// n × d, less each column's median and over its spread, with NaN in the gaps.
    cells: Mat<f64>,
    observed: usize,
    has_blocks_of_gaps: bool,
    /// n × d. A cell that is surely sound has one over its column's noise variance.
    weights: Mat<f64>,
    /// n × d: the variance of each fitted value that is owed to its column's loadings.
    column_variances: Mat<f64>,
    factors: Factors,
    steps: usize,
}

/// The plane of `source`, of this `rank` or of the one that predicts best. Its columns share a unit once
/// they are multiplied by `scale`.
pub(super) fn fit(
    source: Source<'_>,
    scale: &[f64],
    rank: Option<usize>,
    tolerance: f64,
    seed: u64,
) -> Result<Outcome> {
    let mut mixture = Mixture::new(source, scale, tolerance);
    let mut found = mixture.find_rank(rank, seed)?;
    // Each block of gaps can end up with components of its own, so lower ranks are tried afresh.
    if rank.is_none() && mixture.has_blocks_of_gaps {
        for lower in found.factors.rank().div_ceil(3).max(1)..found.factors.rank() {
            mixture = Mixture { steps: mixture.steps, ..Mixture::new(source, scale, tolerance) };
            let other = mixture.find_rank(Some(lower), seed)?;
            if mixture.merit(&other.factors) > mixture.merit(&found.factors) {
                found = other;
                break;
            }
        }
    }
    let Found { factors: best, has_no_end } = found;
    let subspace = best.subspace(&mixture.columns);
    Ok(Outcome { subspace, steps: mixture.steps, is_settled: best.is_settled, has_no_end })
}

/// How many lines of so many `cells` are taken together.
fn block_size(cells: usize) -> usize {
    ((1 << 17) / cells).clamp(8, 128)
}

impl Mixture {
    /// With no components, and all but the furthest cells taken for noise.
    fn new(source: Source<'_>, scale: &[f64], tolerance: f64) -> Self {
        let (rows, width) = source.shape();
        let epsilon = source.precision().epsilon();
        let describe = |j: usize| {
            Column::new(&Vec::from_iter(column(source, j)), scale[j], epsilon, tolerance)
        };
        let columns: Vec<Column> = (0..width).into_par_iter().map(describe).collect();
        let cells: Mat<f64> = fill(rows, width, |i, j| {
            ((source.get(i, j) - columns[j].median) / columns[j].spread).clamp(-WILDEST, WILDEST)
        });
        let present = |j: usize| count_observed(cells.col_as_slice(j));
        Self {
            observed: (0..width).map(present).sum(),
            has_blocks_of_gaps: gap_pattern::has_blocks(source),
            weights: fill(rows, width, |i, j| f64::from(cells[(i, j)].abs() < 3.0)),
            column_variances: Mat::zeros(rows, width),
            factors: Factors {
                scores: Mat::zeros(rows, 0),
                loadings: Mat::zeros(width, 1),
                noise: Noise { variances: vec![1.0; width], usual: vec![1.0; width] },
                score: f64::NEG_INFINITY,
                is_settled: false,
            },
            columns,
            cells,
            steps: 0,
        }
    }

    /// Takes steps until two in a row have each raised the score by less than `gain`.
    fn settle(&mut self, gain: f64) -> Result<()> {
        let mut highest = f64::NEG_INFINITY;
        let mut calm_steps = 0;
        for _ in 0..MOST_STEPS {
            self.step()?;
            calm_steps = if self.factors.score < highest + gain { calm_steps + 1 } else { 0 };
            highest = highest.max(self.factors.score);
            if calm_steps == 2 {
                break;
            }
        }
        self.factors.is_settled = calm_steps == 2;
        Ok(())
    }

    fn step(&mut self) -> Result<()> {
        self.fit_columns();
        self.fit_rows_and_reweigh();
        self.steps += 1;
        self.factors.rebalance()
    }

    /// The cells in a typical one of so many `lines`. Blocks of gaps leave normal matrices far from
    /// diagonal, so lines then count as short.
    fn line_length(&self, lines: usize) -> usize {
        if self.has_blocks_of_gaps { 0 } else { self.observed / lines }
    }

    fn fit_columns(&mut self) {
        let (basis, precisions) = self.factors.column_design();
        let design = Design::new(basis.as_ref(), precisions, self.line_length(self.cells.ncols()));
        let size = block_size(self.cells.nrows());
        let loadings = self.factors.loadings.par_row_chunks_mut(size);
        let blocks = loadings.zip(self.column_variances.par_col_chunks_mut(size));
        blocks.enumerate().for_each(|(index, (mut loadings, mut variances))| {
            let cells = self.cells.subcols(index * size, loadings.nrows()).transpose().to_owned();
            let weights =
                self.weights.subcols(index * size, loadings.nrows()).transpose().to_owned();
            let mut coefficients = loadings.to_owned();
            let fit = design.regress(cells, weights.as_ref(), &mut coefficients);
            loadings.copy_from(coefficients);
            variances.copy_from(fit.variances.transpose());
        });
    }

    fn fit_rows_and_reweigh(&mut self) {
        let (rows, width) = self.cells.shape();
        let length = self.line_length(rows);
        let Factors { scores, loadings, noise, .. } = &mut self.factors;
        let rank = scores.ncols();
        let means = loadings.col_as_slice(rank);
        let design = Design::new(loadings.subcols(0, rank), vec![1.0; rank], length);
        let size = block_size(width);
        let fit_block =
            |(index, (mut scores, mut weights)): (usize, (MatMut<f64>, MatMut<f64>))| {
                let first = index * size;
                let count = scores.nrows();
                let cells =
                    Mat::from_fn(count, width, |i, j| self.cells[(first + i, j)] - means[j]);
                let mut coefficients = scores.to_owned();
                let fit = design.regress(cells, weights.as_ref(), &mut coefficients);
                scores.copy_from(coefficients);
                let mut tally = Tally::new(width);
                for j in 0..width {
                    let noise = noise.variances[j];
                    let row_variances = fit.variances.col_as_slice(j);
                    let column_variances = &self.column_variances.col_as_slice(j)[first..];
                    let cells = fit
                        .residuals
                        .col_as_slice(j)
                        .iter()
                        .zip(weights.as_mut().col_mut(j).iter_mut());
                    for (i, (&residual, weight)) in
                        cells.enumerate().filter(|(_, cell)| !cell.0.is_nan())
                    {
                        let cell = held_out(
                            residual,
                            [row_variances[i], column_variances[i]],
                            *weight,
                            noise,
                        );
                        let verdict = cell.verdict(noise, 1.0);
                        tally.log_density += verdict.density.ln();
                        tally.squares[j] += verdict.squares;
                        tally.freedom[j] += verdict.freedom;
                        // All weights move at once, so each goes half way, unless its cell is plainly corrupt.
                        *weight = if verdict.soundness < 1e-6 {
                            0.0
                        } else {
                            0.5 * (*weight + verdict.weight)
                        };
                    }
                }
                tally
            };
        let blocks = scores.par_row_chunks_mut(size).zip(self.weights.par_row_chunks_mut(size));
        let tallies: Vec<Tally> = blocks.enumerate().map(fit_block).collect();
        let total = tallies.iter().fold(Tally::new(width), Tally::plus);

        let mut fresh = Noise::estimate(&self.columns, &total.squares, &total.freedom);
        if self.has_blocks_of_gaps {
            for (variance, before) in fresh.variances.iter_mut().zip(&noise.variances) {
                *variance = variance.max(SLOW_COOLING * before);
            }
        }
        for (j, mut weights) in self.weights.col_iter_mut().enumerate() {
            weights *= noise.variances[j] / fresh.variances[j];
        }
        *noise = fresh;
        self.factors.score = total.log_density / self.observed as f64;
    }
}

/// A cell taken out of both its row and its column, given the variance that each leaves in its fitted
/// value. For a complete matrix the two leverages combine as 1 − h = (1 − h₁)(1 − h₂).
#[inline(always)]
fn held_out(residual: f64, variances: [f64; 2], weight: f64, noise: f64) -> LeftOut {
    let in_row = LeftOut::new(residual, variances[0], weight);
    let in_both = LeftOut::new(in_row.residual, variances[1], weight);
    let sum = in_row.variance + in_both.variance;
    let cross = in_row.variance * in_both.variance * weight.max((noise + sum).recip());
    LeftOut { residual: in_both.residual, variance: sum + cross }
}

/// Sums over the cells of some rows.
struct Tally {
    log_density: f64,
    squares: Vec<f64>,
    freedom: Vec<f64>,
}

impl Tally {
    fn new(columns: usize) -> Self {
        Self { log_density: 0.0, squares: vec![0.0; columns], freedom: vec![0.0; columns] }
    }

    fn plus(mut self, other: &Self) -> Self {
        self.log_density += other.log_density;
        for j in 0..self.squares.len() {
            self.squares[j] += other.squares[j];
            self.freedom[j] += other.freedom[j];
        }
        self
    }
}

impl Factors {
    fn rank(&self) -> usize {
        self.scores.ncols()
    }

    /// What columns are regressed on, and the prior precisions of their loadings and means.
    fn column_design(&self) -> (Mat<f64>, Vec<f64>) {
        let mut basis = self.scores.clone();
        basis.resize_with(basis.nrows(), self.rank() + 1, |_, _| 1.0);
        let width = self.loadings.nrows() as f64;
        let loadings = self.loadings.subcols(0, self.rank());
        let precisions = loadings.col_iter().map(|column| width / column.squared_norm_l2());
        (basis, precisions.chain([1.0]).collect())
    }

    /// The largest singular value of whitened noise.
    fn noise_edge(&self) -> f64 {
        (self.scores.nrows() as f64).sqrt() + (self.loadings.nrows() as f64).sqrt()
    }

    /// d × r: the loadings in units of each column's noise.
    fn whitened_loadings(&self) -> Mat<f64> {
        let deviations =
            Vec::from_iter(self.noise.variances.iter().map(|variance| variance.sqrt()));
        Mat::from_fn(deviations.len(), self.rank(), |j, a| self.loadings[(j, a)] / deviations[j])
    }

    /// Restates the same fit by the SVD of its whitened signal, without components that have vanished.
    fn rebalance(&mut self) -> Result<()> {
        let (rows, rank) = self.scores.shape();
        if rank == 0 {
            return Ok(());
        }
        let root = (rows as f64).sqrt();
        // With a constant first column, the rest of the basis comes out centred.
        let mut basis =
            Mat::from_fn(rows, rank + 1, |i, a| if a == 0 { 1.0 } else { self.scores[(i, a - 1)] });
        orthonormalize(basis.as_mut(), 0);
        let basis = basis.subcols(1, rank);
        let mixing = product(self.scores.transpose(), basis);
        let signal = product(self.whitened_loadings().as_ref(), mixing.as_ref());
        let eigen = symmetric_eigen(product(signal.transpose(), signal.as_ref()).as_ref(), rank)?;
        let least = VANISHED * self.noise_edge();
        let kept = eigen.values.partition_point(|&square| square > least * least);
        let rotation = eigen.vectors.subcols(0, kept);

        let mut change = Mat::zeros(rank + 1, kept + 1);
        change.get_mut(..rank, ..kept).copy_from(product(mixing.as_ref(), rotation) / root);
        for (a, mean) in column_means(self.scores.as_ref()).into_iter().chain([1.0]).enumerate() {
            change[(a, kept)] = mean;
        }
        self.loadings = product(self.loadings.as_ref(), change.as_ref());
        self.scores = product(basis, rotation) * root;
        Ok(())
    }

    /// The plane, in units in which each column's noise has a variance of 1.
    fn subspace(&self, columns: &[Column]) -> Subspace {
        let variances = &self.noise.variances;
        let means = self.loadings.col_as_slice(self.rank());
        let shift =
            columns.iter().zip(means).map(|(column, mean)| column.median + mean * column.spread);
        let scale = columns
            .iter()
            .zip(variances)
            .map(|(column, variance)| (column.spread * variance.sqrt()).recip());
        let mut floors = Vec::from_iter(
            columns
                .iter()
                .zip(variances)
                .map(|(column, variance)| (column.floor / variance).sqrt()),
        );
        let mut basis = self.whitened_loadings();
        let reach = column_norms(basis.as_ref());
        orthonormalize(basis.as_mut(), 0);
        Subspace {
            method: Method::Mixture,
            corrupt_share: 0.0,
            noise_share: 0.0,
            shift: shift.collect(),
            scale: scale.collect(),
            basis: basis.transpose().to_owned(),
            reach,
            floor: median(&mut floors),
            noise: Some(1.0),
        }
    }
}
