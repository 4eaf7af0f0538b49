//! Sparse negative-binomial counts, drawn in time and memory that follow the entries.

use std::collections::BTreeMap;

use pcalab::{Mat, Precision, Result, Sparse, Stored};
use pcalab_linalg::dense::orthonormalize;
use pcalab_linalg::random::Random;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Deserialize;

use super::negative_binomial::NegativeBinomial;
use super::range::{at_most, within};
use super::truth::groups_in_turn;
use super::{Generated, Truth};

/// The standard deviation of the logarithms of the columns' base rates.
const RATE_SPREAD: f64 = 1.5;
/// The share of the columns that a programme raises.
const RAISED_SHARE: f64 = 0.1;
/// The factor by which it raises them.
const RAISED_BY: f64 = 8.0;
const MOST_PROGRAMMES: usize = 100;
/// The width of a bin of logarithms, in finding the level that gives the density.
const BIN_WIDTH: f64 = 1.0 / 128.0;

/// Rows are cells, which take the programmes in turn, and columns are genes.
///
/// A count is negative binomial, with mean μ and variance μ + `dispersion`·μ². Its μ is the row's size
/// times the column's rate in the row's programme. Sizes and base rates are log-normal, and each
/// programme raises the rates of a tenth of the columns eightfold.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Counts {
    /// The expected share of the counts that are not 0; by default 0.05.
    pub density: f64,
    /// How many; by default 5.
    pub programmes: usize,
    /// By default 0.5. Near 0 the counts are Poisson.
    pub dispersion: f64,
    /// The standard deviation of the logarithms of the rows' sizes; by default 0.3.
    pub size_spread: f64,
}

impl Default for Counts {
    fn default() -> Self {
        Self { density: 0.05, programmes: 5, dispersion: 0.5, size_spread: 0.3 }
    }
}

impl Counts {
    pub(super) fn check(&self) -> Result<()> {
        within("density", self.density, 1e-12, 0.9)?;
        within("programmes", self.programmes as f64, 1.0, MOST_PROGRAMMES as f64)?;
        within("dispersion", self.dispersion, 1e-6, 5.0)?;
        within("size_spread", self.size_spread, 0.0, 2.0)
    }

    /// The most memory that drawing them takes: the matrix, the list that it is sorted from, and
    /// the rates.
    pub(super) fn bytes(&self, (rows, columns): (usize, usize)) -> f64 {
        let entries = self.density * rows as f64 * columns as f64;
        let rates = 8.0 * self.programmes as f64 * columns as f64;
        6.0 * Sparse::bytes((rows, columns), entries, Precision::F64) + 2.0 * rates
    }

    /// The truth's axes span the programmes' rates, and so the expected rows.
    pub(super) fn draw(
        &self,
        shape: (usize, usize),
        precision: Precision,
        random: &mut Random,
    ) -> Result<Generated<Stored>> {
        let (rows, columns) = shape;
        let programmes = at_most("programmes", self.programmes, rows.min(columns), shape)?;
        let sizes = log_normal(rows, self.size_spread, random);
        let mut rates = programme_rates(columns, programmes, random);
        let law = NegativeBinomial { dispersion: self.dispersion };
        let level = level_for(self.density, law, &sizes, &rates);

        let mut stream = Xoshiro256PlusPlus::seed_from_u64(random.sample().to_bits());
        let mut entries = Vec::new();
        for programme in 0..programmes {
            let mut ranked: Vec<(f64, usize)> =
                rates.col(programme).iter().copied().zip(0..).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            for row in (programme..rows).step_by(programmes) {
                let mean = |place: usize| level * sizes[row] * ranked[place].0;
                law.draw_row(columns, mean, &mut stream, |place, count| {
                    entries.push((row, ranked[place].1, precision.round(count)));
                });
            }
        }
        let matrix = Sparse::from_entries(shape, entries.iter().copied(), precision)?;
        orthonormalize(rates.as_mut(), 0);
        let groups = groups_in_turn(rows, programmes);
        let truth = Truth { axes: rates, groups, ..Truth::default() };
        Ok(Generated { data: Stored::Sparse(matrix), truth })
    }
}

fn log_normal(count: usize, spread: f64, random: &mut Random) -> Vec<f64> {
    (0..count).map(|_| (spread * random.sample()).exp()).collect()
}

/// The rate of each of the data's `columns`, with a column of rates for each programme.
fn programme_rates(columns: usize, programmes: usize, random: &mut Random) -> Mat<f64> {
    let base = log_normal(columns, RATE_SPREAD, random);
    let mut rates = Mat::from_fn(columns, programmes, |column, _| base[column]);
    let raised = (RAISED_SHARE * columns as f64).ceil() as usize;
    for programme in 0..programmes {
        for column in random.subset(columns, raised) {
            rates[(column, programme)] *= RAISED_BY;
        }
    }
    rates
}

/// The factor on all means at which this share of the counts is expected not to be 0.
///
/// The logarithm of a mean is a row's plus a column's, so their histogram is a convolution, and no
/// step visits all n·d of them.
fn level_for(density: f64, law: NegativeBinomial, sizes: &[f64], rates: &Mat<f64>) -> f64 {
    let (columns, programmes) = rates.shape();
    let mut means = BTreeMap::new();
    for programme in 0..programmes {
        let size_bins = log_histogram(sizes[programme..].iter().step_by(programmes));
        for (rate_bin, rate_count) in log_histogram(rates.col(programme).iter()) {
            for (size_bin, size_count) in &size_bins {
                *means.entry(rate_bin + size_bin).or_insert(0.0) += rate_count * size_count;
            }
        }
    }
    let wanted = density * sizes.len() as f64 * columns as f64;
    let (mut low, mut high) = (-100.0, 100.0);
    while high - low > 1e-6 {
        let log_level: f64 = (low + high) / 2.0;
        let mean = |bin: i32| (log_level + BIN_WIDTH * f64::from(bin)).exp();
        let entries = means.iter().map(|(&bin, count)| count * law.chance_of_any(mean(bin)));
        if entries.sum::<f64>() < wanted {
            low = log_level;
        } else {
            high = log_level;
        }
    }
    high.exp()
}

/// How many of `values` have their logarithm nearest to each multiple of the bins' width.
fn log_histogram<'a>(values: impl Iterator<Item = &'a f64>) -> BTreeMap<i32, f64> {
    let mut histogram = BTreeMap::new();
    for value in values {
        *histogram.entry((value.ln() / BIN_WIDTH).round() as i32).or_insert(0.0) += 1.0;
    }
    histogram
}
