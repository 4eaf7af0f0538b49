//! Which columns are the most variable.
//!
//! The rule for counts is that of Satija and others (2015), as scanpy's `highly_variable_genes` applies
//! it by default.

use std::ops::Range;

use pcalab_linalg::vectorized;
use rayon::prelude::*;

use super::RowSteps;
use super::rows::{Domain, Row};
use crate::rows::{Census, check_width};
use crate::{Result, Samples};

/// The bins, of equal width in ln(1 + mean), within which dispersions are compared.
const BINS: usize = 20;
/// A thread keeps sums of its own only if it has so many entries for each column.
const ENTRIES_A_SUM: f64 = 8.0;

/// The weight, the mean and the scatter of some cells of one column.
#[derive(Clone, Copy, Default)]
struct Spread {
    /// How many of them are stored.
    entries: usize,
    weight: f64,
    mean: f64,
    scatter: f64,
}

impl Spread {
    /// Takes in some `other` cells, by Chan, Golub and LeVeque's update.
    fn add(&mut self, other: Self) {
        self.entries += other.entries;
        if other.weight > 0.0 {
            let weight = self.weight + other.weight;
            let share = other.weight / weight;
            let difference = other.mean - self.mean;
            self.scatter += other.scatter + self.weight * share * difference * difference;
            self.mean += share * difference;
            self.weight = weight;
        }
    }
}

/// Sums over some cells. They are taken about the first, so that data far from zero keeps its digits.
#[derive(Clone, Copy, Default)]
struct Sums {
    entries: usize,
    first: f64,
    weight: f64,
    differences: f64,
    squares: f64,
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, cell: f64, weight: f64) {
        self.first = if self.weight == 0.0 { cell } else { self.first };
        let difference = cell - self.first;
        self.entries += 1;
        self.weight += weight;
        self.differences += weight * difference;
        self.squares += weight * difference * difference;
    }

    fn spread(self) -> Spread {
        let drift = if self.weight > 0.0 { self.differences / self.weight } else { 0.0 };
        // Squares that overflow leave the scatter infinite, so that the column is not passed over.
        let scatter = (self.squares - (drift * self.differences).min(f64::MAX)).max(0.0);
        Spread { entries: self.entries, weight: self.weight, mean: self.first + drift, scatter }
    }
}

/// The mean and the variance of each column, after any row totals and before any logarithms.
pub(crate) struct Variability {
    steps: RowSteps,
    domain: Domain,
    columns: Vec<Spread>,
    /// Whether every block has been sparse.
    is_sparse: bool,
    census: Census,
    /// What the weights are divided by, to bring them to about 1.
    weight_unit: f64,
}

impl Variability {
    /// That of no rows yet. It passes over a NaN if the caller `takes_gaps`.
    pub fn new(steps: RowSteps, columns: usize, takes_gaps: bool) -> Self {
        let domain = Domain::of(steps, takes_gaps);
        let domain = if steps.log { domain.of_counts() } else { domain };
        Self {
            steps,
            domain,
            columns: vec![Spread::default(); columns],
            is_sparse: true,
            weight_unit: 1.0,
            census: Census::even(0),
        }
    }

    /// Takes in a `block` of rows.
    pub fn add(&mut self, block: Samples<'_>) -> Result<()> {
        check_width(block.rows, self.columns.len(), "in every block")?;
        self.is_sparse &= block.rows.density().is_some();
        let census = Census::of(block)?;
        if census.count == 0 {
            return Ok(());
        }
        if self.census.count == 0 {
            (self.census, self.weight_unit) = (census, census.mean_weight);
        } else {
            self.census = self.census.merged(census);
        }
        let rows = block.rows.shape().0;
        let affordable = rows as f64 * block.rows.density().unwrap_or(1.0) / ENTRIES_A_SUM;
        let parts = (affordable as usize).clamp(1, rayon::current_num_threads());
        let of_part =
            |part: usize| self.spreads(block, rows * part / parts..rows * (part + 1) / parts);
        for spreads in (0..parts).into_par_iter().map(of_part).collect::<Vec<_>>() {
            self.columns.iter_mut().zip(spreads?).for_each(|(column, more)| column.add(more));
        }
        Ok(())
    }

    /// Those of the columns over a `range` of the rows of a `block`.
    fn spreads(&self, block: Samples<'_>, range: Range<usize>) -> Result<Vec<Spread>> {
        let mut sums = vec![Sums::default(); self.columns.len()];
        let mut total_weight = 0.0;
        let mut row = Row::default();
        vectorized(
            #[inline(always)]
            || -> Result<()> {
                for number in range {
                    row.read(block.rows, number, self.domain, self.steps.row_total)?;
                    let weight = block.weight(number) / self.weight_unit;
                    total_weight += weight;
                    for (&column, &cell) in row.columns.iter().zip(&row.values) {
                        if weight > 0.0 && !cell.is_nan() {
                            sums[column as usize].add(cell, weight);
                        }
                    }
                }
                Ok(())
            },
        )?;
        let with_zeros = |sums: Sums| {
            let mut spread = sums.spread();
            if block.rows.density().is_some() {
                spread.add(Spread { weight: total_weight - sums.weight, ..Spread::default() });
            }
            spread
        };
        Ok(sums.into_iter().map(with_zeros).collect())
    }

    /// The rows that have a weight and their entries in some `columns`, if all the blocks were sparse.
    pub fn stored_in(&self, columns: &[usize]) -> Option<(usize, usize)> {
        let entries = columns.iter().map(|&j| self.columns[j].entries).sum();
        self.is_sparse.then_some((self.census.count, entries))
    }

    /// The most variable columns, in ascending order. Of two that tie, the earlier is taken.
    pub fn chosen(&self) -> Vec<usize> {
        let unbiasing = self.census.count as f64 / self.census.divisor(1);
        let variances =
            self.columns.iter().map(|column| unbiasing * column.scatter / column.weight);
        let mut scores: Vec<f64> = variances.collect();
        if self.steps.log {
            scores = normalised_dispersions(&self.columns, &scores);
        }
        let score = |j: usize| if scores[j].is_nan() { f64::NEG_INFINITY } else { scores[j] };
        let mut order = Vec::from_iter(0..scores.len());
        order.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        order.truncate(self.steps.width(scores.len()));
        order.sort_unstable();
        order
    }
}

/// Each column's ln(variance / mean), as a standard score among the columns of about its mean. A column
/// that is alone in its bin scores 1, and one that does not vary scores NaN.
fn normalised_dispersions(columns: &[Spread], variances: &[f64]) -> Vec<f64> {
    let levels: Vec<f64> = columns.iter().map(|column| column.mean.ln_1p()).collect();
    let lowest = levels.iter().copied().fold(f64::INFINITY, f64::min);
    let highest = levels.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut bins = vec![Vec::new(); BINS];
    for j in (0..columns.len()).filter(|&j| variances[j] > 0.0) {
        // A bin holds its upper edge.
        let edge = (BINS as f64 * (levels[j] - lowest) / (highest - lowest)).ceil() as usize;
        bins[edge.clamp(1, BINS) - 1].push((j, (variances[j] / columns[j].mean).ln()));
    }
    let mut scores = vec![f64::NAN; columns.len()];
    for bin in bins {
        let mut sums = Sums::default();
        bin.iter().for_each(|&(_, dispersion)| sums.add(dispersion, 1.0));
        let Spread { weight: count, mean, scatter, .. } = sums.spread();
        let deviation = (scatter / (count - 1.0)).sqrt();
        for &(j, dispersion) in &bin {
            scores[j] = if bin.len() == 1 { 1.0 } else { (dispersion - mean) / deviation };
        }
    }
    scores
}
