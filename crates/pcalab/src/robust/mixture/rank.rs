//! Chooses the rank: components are added while the residuals show any, and then taken away again
//! while that costs nothing in predicting held-out cells.

use pcalab_linalg::dense::{column_norms, fill, orthonormalize, product};

use super::{Factors, Mixture};
use crate::robust::low_rank::{LowRank, Tracker};
use crate::robust::median;
use crate::{Mat, Result};

/// Real noise is never quite independent, so a component must do more than rise above the edge of the
/// noise. It is clear if its singular value is this many times the edge,
const OVER_THE_EDGE: f64 = 1.5;
/// or if it has this share of the whitened residuals,
const OF_RESIDUALS: f64 = 0.08;
/// or this share of them together with the others above the edge.
const OF_RESIDUALS_TOGETHER: f64 = 0.35;
/// Residuals with a singular value of this many times the edge are no independent noise.
const STRUCTURED: f64 = 1.25;
/// With over this share of the variance left as noise, components may hide in it, so more are tried.
const MUCH_NOISE: f64 = 0.05;
/// With over this share, all that rise above the edge are tried. Many of one size make a high edge.
const MOSTLY_NOISE: f64 = 0.25;
/// In a table of up to this many cells they hide more easily, in as little as this share.
const SMALL: usize = 5000;
const SOME_NOISE: f64 = 0.01;
/// Such tries go on while each adds this much to the score.
const GAIN_OF_A_TRY: f64 = 0.04;
/// With under this share, it does not matter what the noise is made of.
const LITTLE_NOISE: f64 = 0.001;
/// The gain in the score at which a fit is good enough to show what it lacks.
const COARSE_GAIN: f64 = 0.02;
/// The share of a component in one row or column that may show in the others.
const LEAK: f64 = 0.01;
/// The steps of subspace iteration on the residuals.
const POWER_STEPS: usize = 3;

/// The leading components of the whitened residuals.
struct Candidates {
    components: LowRank,
    /// How many of them stand clear of the noise.
    clear: usize,
    is_structured: bool,
}

/// The best factors that were found.
pub(super) struct Found {
    pub factors: Factors,
    /// Whether components are still left once the rank is a quarter of the shorter side.
    pub has_no_end: bool,
}

impl Mixture {
    /// Fits the rank `given`, or any. It first takes one step with no components, since more would take
    /// whole clusters for corrupt. A small table can lead that astray, and so gets a second start.
    pub(super) fn find_rank(&mut self, given: Option<usize>, seed: u64) -> Result<Found> {
        let fresh = (self.observed <= SMALL).then(|| self.clone());
        self.step()?;
        let first = self.find_from_here(given, seed)?;
        let Some(fresh) = fresh.filter(|_| self.noise_share(&first.factors) > SOME_NOISE) else {
            return Ok(first);
        };
        *self = Self { steps: self.steps, ..fresh };
        self.settle(COARSE_GAIN)?;
        let second = self.find_from_here(given, seed)?;
        Ok(if self.merit(&second.factors) > self.merit(&first.factors) { second } else { first })
    }

    fn find_from_here(&mut self, given: Option<usize>, seed: u64) -> Result<Found> {
        let short_side = self.cells.nrows().min(self.varying_columns());
        self.grow(given, given.unwrap_or(short_side / 2), seed)?;
        self.rescue_clusters();
        self.polish()?;
        if given.is_some() {
            return Ok(Found { factors: self.factors.clone(), has_no_end: false });
        }
        let has_no_end = 4 * self.factors.rank() >= short_side
            && self.noise_share(&self.factors) > LITTLE_NOISE
            && self.candidates(1, seed)?.is_structured;
        let factors = if has_no_end { self.factors.clone() } else { self.prune()? };
        Ok(Found { factors, has_no_end })
    }

    fn varying_columns(&self) -> usize {
        self.columns.iter().filter(|column| column.varies).count()
    }

    /// What a component must add to the score: a quarter for each of its n + d numbers.
    fn price(&self) -> f64 {
        0.25 * (self.cells.nrows() + self.cells.ncols()) as f64 / self.observed as f64
    }

    pub(super) fn merit(&self, factors: &Factors) -> f64 {
        factors.score - self.price() * factors.rank() as f64
    }

    /// The gain in the score at which a fit is good enough to be compared with another.
    fn fine_gain(&self) -> f64 {
        (0.25 * self.price()).clamp(1e-3, COARSE_GAIN)
    }

    fn grow(&mut self, given: Option<usize>, most: usize, seed: u64) -> Result<()> {
        let much_noise = if self.observed <= SMALL { SOME_NOISE } else { MUCH_NOISE };
        let mut highest = self.merit(&self.factors);
        let mut failures = 0;
        for _ in 0..2 * most {
            let room = most - self.factors.rank();
            let is_exact = self
                .columns
                .iter()
                .zip(&self.factors.noise.usual)
                .all(|(column, usual)| *usual <= 4.0 * column.floor);
            if room == 0 || is_exact || failures == 2 {
                break;
            }
            let found = self.candidates(room, seed)?;
            let noise_share = self.noise_share(&self.factors);
            let (count, least_gain) = match found.clear {
                0 if given.is_some() => (room, 0.0),
                0 if noise_share > MOSTLY_NOISE => (room, GAIN_OF_A_TRY),
                0 if noise_share > much_noise => (2, GAIN_OF_A_TRY),
                clear => (clear, 0.0),
            };
            let count = count.min(found.components.rank());
            if count == 0 {
                break;
            }
            self.add(&found.components, count);
            self.settle(COARSE_GAIN)?;
            let merit = self.merit(&self.factors);
            failures = if merit > highest + least_gain { 0 } else { failures + 1 };
            highest = highest.max(merit);
        }
        Ok(())
    }

    fn prune(&mut self) -> Result<Factors> {
        let mut best = self.factors.clone();
        while let Some(direction) = self.factors.dispensable_direction() {
            let is_noise = self.factors.is_only_noise(&direction);
            self.remove(&direction);
            self.settle(self.fine_gain())?;
            if !is_noise && self.merit(&self.factors) < self.merit(&best) {
                break;
            }
            if self.factors.dispensable_direction().is_none() {
                self.polish()?;
            }
            best = self.factors.clone();
        }
        Ok(best)
    }

    /// Settles, with a fresh start for each line that seems stuck.
    fn polish(&mut self) -> Result<()> {
        for _ in 0..2 {
            let has_moved = self.rescue();
            self.settle(self.fine_gain())?;
            if !has_moved {
                break;
            }
        }
        Ok(())
    }

    /// The share of the variance that is noise, in the units that the columns share.
    fn noise_share(&self, factors: &Factors) -> f64 {
        let Factors { loadings, noise, .. } = factors;
        let loadings = loadings.subcols(0, factors.rank());
        let total = |variance: &dyn Fn(usize) -> f64| -> f64 {
            self.columns
                .iter()
                .enumerate()
                .map(|(j, column)| variance(j) * column.size.powi(2))
                .sum()
        };
        let noise = total(&|j| noise.variances[j]);
        noise / (noise + total(&|j| loadings.row(j).squared_norm_l2()))
    }

    /// Up to `most` components.
    fn candidates(&self, most: usize, seed: u64) -> Result<Candidates> {
        let (rows, columns) = self.cells.shape();
        let Factors { loadings, noise, .. } = &self.factors;
        let fitted = product(self.factors.column_design().0.as_ref(), loadings.transpose());
        let deviations = Vec::from_iter(noise.variances.iter().map(|variance| variance.sqrt()));
        let residuals: Mat<f64> = fill(rows, columns, |i, j| {
            let weight = self.weights[(i, j)] * deviations[j];
            if weight > 0.0 { weight * (self.cells[(i, j)] - fitted[(i, j)]) } else { 0.0 }
        });
        drop(fitted);

        // The largest singular value of independent noise in the dimensions left (Marchenko and Pastur).
        let left = |side: usize| side.saturating_sub(self.factors.rank()).max(1) as f64;
        let [down, across] = [rows - 1, self.varying_columns()].map(left);
        let energy = residuals.squared_norm_l2();
        let edge = (energy / (down * across)).sqrt() * (down.sqrt() + across.sqrt());
        let is_wide = rows < columns;
        let wide = if is_wide { residuals.as_ref() } else { residuals.transpose() };
        let mut tracker = Tracker::new(wide.nrows(), is_wide, seed);
        let mut above = 0;
        for _ in 0..POWER_STEPS {
            above = tracker.above(wide, edge, most)?.rank();
        }
        let components = tracker.above(wide, 0.0, above.max(2).min(most))?;

        let values = &components.values[..above.min(components.rank())];
        let is_clear =
            |value: &f64| *value > OVER_THE_EDGE * edge || value * value > OF_RESIDUALS * energy;
        let together: f64 = values.iter().map(|value| value * value).sum();
        let clear = if together > OF_RESIDUALS_TOGETHER * energy {
            values.len()
        } else {
            values.partition_point(is_clear)
        };
        let is_structured = values.first().is_some_and(|&value| value > STRUCTURED * edge);
        Ok(Candidates { components, clear, is_structured })
    }

    /// Takes in the first `count` of the whitened residuals' `components`.
    fn add(&mut self, components: &LowRank, count: usize) {
        let Factors { scores, loadings, noise, .. } = &mut self.factors;
        let (rows, rank) = scores.shape();
        let (samples, weights) = components.factors();
        let root = (rows as f64).sqrt();
        scores.resize_with(rows, rank + count, |i, a| samples[(i, a - rank + 1)] * root);
        *loadings = Mat::from_fn(loadings.nrows(), rank + count + 1, |j, a| {
            if a < rank {
                loadings[(j, a)]
            } else if a < rank + count {
                weights[(j, a - rank + 1)] * noise.variances[j].sqrt() / root
            } else {
                loadings[(j, rank)]
            }
        });
    }

    /// Takes away the scores along an r × 1 `direction`.
    fn remove(&mut self, direction: &Mat<f64>) {
        let Factors { scores, loadings, noise, .. } = &mut self.factors;
        let rank = scores.ncols();
        let mut rotation = Mat::from_fn(rank, rank, |a, b| {
            if b == 0 { direction[(a, 0)] } else { f64::from(a + 1 == b) }
        });
        orthonormalize(rotation.as_mut(), 0);
        let rotated = product(loadings.subcols(0, rank), rotation.as_ref());
        // What the component held is now noise. Were it left out, the cells would seem corrupt.
        for (j, mut weights) in self.weights.col_iter_mut().enumerate() {
            let wider = noise.variances[j] + rotated[(j, 0)].powi(2);
            weights *= noise.variances[j] / wider;
            noise.variances[j] = wider;
        }
        *scores = product(scores.as_ref(), rotation.subcols(1, rank - 1));
        *loadings = Mat::from_fn(rotated.nrows(), rank, |j, a| {
            if a + 1 < rank { rotated[(j, a + 1)] } else { loadings[(j, rank)] }
        });
    }
}

impl Factors {
    /// Whether a unit `direction` of the scores is no stronger than noise, but for one row or
    /// one column. It then predicts nothing, whatever it seems to add to the score.
    fn is_only_noise(&self, direction: &Mat<f64>) -> bool {
        let scores = product(self.scores.as_ref(), direction.as_ref());
        let loadings = product(self.whitened_loadings().as_ref(), direction.as_ref());
        let without_largest = |entries: &Mat<f64>| {
            (entries.squared_norm_l2() - entries.norm_max().powi(2)).max(0.0).sqrt()
        };
        let whole = scores.norm_l2() * loadings.norm_l2();
        let without_a_row = without_largest(&scores) * loadings.norm_l2();
        let without_a_column = scores.norm_l2() * without_largest(&loadings);
        let rest = without_a_row.min(without_a_column);
        // A little of a large entry leaks into the rest.
        rest < STRUCTURED * self.noise_edge() + LEAK * whole
    }

    /// A unit direction of the scores that is only noise, or adds less than that to a typical cell.
    /// It is the weakest component, or one that only fits the row or the column of most leverage.
    fn dispensable_direction(&self) -> Option<Mat<f64>> {
        let rank = self.rank();
        let last = rank.checked_sub(1)?;
        let loadings = self.whitened_loadings();
        let lengths = column_norms(loadings.as_ref());
        let axes = Mat::from_fn(loadings.nrows(), rank, |j, a| loadings[(j, a)] / lengths[a]);
        let longest_row = |matrix: &Mat<f64>| {
            let norms = column_norms(matrix.transpose());
            (0..norms.len()).max_by(|&a, &b| norms[a].total_cmp(&norms[b]))
        };
        let row = longest_row(&self.scores)?;
        let column = longest_row(&axes)?;
        let directions = [
            Mat::from_fn(rank, 1, |a, _| f64::from(a == last)),
            Mat::from_fn(rank, 1, |a, _| self.scores[(row, a)]),
            Mat::from_fn(rank, 1, |a, _| axes[(column, a)] / lengths[a]),
        ];
        let directions = directions.map(|direction| &direction / direction.norm_l2());
        if let Some(direction) = directions.iter().find(|direction| self.is_only_noise(direction)) {
            return Some(direction.clone());
        }
        let with_effect = |direction: Mat<f64>| {
            let typical = |factor: &Mat<f64>| {
                let entries = product(factor.as_ref(), direction.as_ref());
                median(&mut Vec::from_iter(entries.col(0).iter().map(|entry| entry.abs())))
            };
            (typical(&self.scores) * typical(&loadings), direction)
        };
        let (effect, direction) =
            directions.map(with_effect).into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        (effect <= 1.0).then_some(direction)
    }
}
