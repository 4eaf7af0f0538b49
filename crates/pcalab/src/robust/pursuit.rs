//! Finds the low-rank part L of M = L + S, where S is sparse.
//!
//! Every method here alternates two steps: limit the residual M − L to ±λτ, and take the singular
//! triplets of L + (what was clipped) that exceed τ. They differ in how τ moves. Working with the
//! clipped residual, and never with S, keeps the size of an outlier out of the arithmetic.
//!
//! L has a mean that is not penalised. It is that of the clipped cells, so outliers do not move it.

use pcalab_linalg::dense::{orthonormalize, product};
use pcalab_linalg::factor::eigen_by_svd;
use pcalab_linalg::large_zeros;

use super::low_rank::{LowRank, Tracker};
use super::problem::{Problem, Tally};
use super::{Method, Subspace, median};
use crate::{Mat, Result, Source};

const MOST_STEPS: usize = 1000;
/// The usual factor by which τ falls in a step of the Lagrangian method.
const DESCENT: f64 = 1.5;

/// A low-rank part, and how it was found.
pub(crate) struct Pursued {
    low_rank: LowRank,
    pub method: Method,
    /// The error that may be left in a cell.
    error: f64,
    /// The singular value under which a component is error or noise.
    least: f64,
    /// The cells that S takes up.
    support: usize,
    pub steps: usize,
    pub converged: bool,
}

impl Pursued {
    pub fn rank(&self) -> usize {
        self.low_rank.rank()
    }

    pub fn is_clean(&self) -> bool {
        self.support == 0
    }

    /// Whether a component may be only a corrupt cell or a few.
    pub fn has_a_wild_direction(&self) -> bool {
        has_a_wild_direction(&self.low_rank)
    }
}

/// A pursuit under way.
struct State {
    low_rank: LowRank,
    tracker: Tracker,
    /// What L is to come near.
    target: Mat<f64>,
    tau: f64,
    /// Of the last pass.
    tally: Tally,
    steps: usize,
}

impl State {
    /// Makes L the target's leading singular triplets, no more than `most`, each less `shrinkage`.
    fn refit(&mut self, shrinkage: f64, most: usize) -> Result<()> {
        self.low_rank = self.tracker.above(self.target.as_ref(), shrinkage, most)?;
        for value in self.low_rank.values.iter_mut() {
            *value -= shrinkage;
        }
        self.steps += 1;
        Ok(())
    }
}

impl Problem {
    /// The numbers that it takes to state a split, as a share of those observed. A split says
    /// something about the data only if this is well under 1.
    pub fn freedom(&self, rank: usize, support: usize) -> f64 {
        (rank * (self.cells.nrows() + self.cells.ncols() - rank) + support) as f64
            / self.observed as f64
    }

    /// The [`freedom`](Self::freedom) of a solution.
    pub fn freedom_of(&self, solution: &Pursued) -> f64 {
        self.freedom(solution.rank(), solution.support)
    }

    /// M itself, if its rank is at most `most` to within rounding.
    pub fn already_low_rank(&self, most: usize) -> Result<Option<Pursued>> {
        if !self.cells.is_all_finite() || self.cells.norm_max() > 1e100 {
            return Ok(None);
        }
        let State { mut tracker, target: mut rest, .. } = self.start();
        let noise = 4.0 * self.rounding(self.cells.norm_l2()) * (self.observed as f64).sqrt();
        let low_rank = tracker.above(self.cells.as_ref(), noise, most + 1)?;
        if low_rank.rank() > most || has_a_wild_direction(&low_rank) {
            return Ok(None);
        }
        // One huge cell would make all the others look like rounding, so each is checked alone.
        let slack = 4.0 * self.rounding(0.0);
        let root = self.epsilon.sqrt();
        let tally = self.sweep(&low_rank, &mut rest, None, |cell, low, rest, _| {
            let (tally, clipped) = Tally::clip(cell - low, slack + root * (1.0 + cell.abs()));
            *rest = clipped;
            tally
        });
        let method = Method::Exact;
        let error = rest.norm_max();
        let support = tally.support;
        Ok((support == 0).then_some(Pursued {
            low_rank,
            method,
            error,
            least: 0.0,
            support,
            steps: 3,
            converged: true,
        }))
    }

    /// Principal component pursuit, min ‖L‖∗ + λ‖S‖₁ with L + S = M, by the inexact augmented
    /// Lagrangian method (τ is its 1/μ). It gives up once the split's freedom passes `most_freedom`.
    pub fn exact(&self, most_freedom: f64) -> Result<Pursued> {
        let mut state = self.start();
        // L moves by about τ in a step, so a τ that falls too fast freezes it short of the optimum. The
        // more numbers a split takes, the more slowly L finds its way, until there is nothing to find.
        let descent = |state: &State| match self.freedom(state.low_rank.rank(), state.tally.support)
        {
            freedom if freedom > most_freedom => None,
            0.25..1.0 => Some(1.1),
            _ => Some(DESCENT),
        };
        let converged = self.lagrangian(&mut state, usize::MAX, descent)?;
        Ok(self.solution(state, Method::Exact, converged))
    }

    /// Takes steps, with at most `rank` values, for as long as `descent` gives a factor for τ to fall by.
    /// Returns whether it converged first.
    fn lagrangian(
        &self,
        state: &mut State,
        rank: usize,
        descent: impl Fn(&State) -> Option<f64>,
    ) -> Result<bool> {
        let mut fall = 1.0;
        loop {
            let limit = self.lambda * state.tau;
            state.tally = self.sweep(
                &state.low_rank,
                &mut state.target,
                None,
                move |cell, low, target, _| {
                    // What the last SVD left out of its target is the multiplier, times the last τ.
                    let multiplier = if cell.is_nan() { 0.0 } else { (*target - low) / fall };
                    let (tally, clipped) = Tally::clip(cell - low + multiplier, limit);
                    *target = low + clipped;
                    Tally { misfit: (clipped - multiplier).powi(2), ..tally }
                },
            );
            let converged = state.tally.misfit.sqrt() <= self.goal(&state.low_rank);
            match descent(state) {
                Some(factor) if !converged && state.steps < MOST_STEPS => fall = factor,
                _ => return Ok(converged),
            }
            state.refit(state.tau, rank)?;
            state.tau /= fall;
        }
    }

    /// Alternating projections: cells beyond the limit are ignored, and L is the nearest matrix of
    /// the `rank` to the rest. With no bias to work off, it converges quickly; but it is not convex,
    /// and an outlier can capture a component. So it starts once convex steps have found them all.
    pub fn fixed_rank(&self, rank: usize) -> Result<Pursued> {
        let mut state = self.start();
        let is_found = |state: &State| {
            state.low_rank.values.get(rank - 1).is_some_and(|&last| last > 4.0 * state.tau)
                || 10 * state.tally.support > 9 * self.observed
        };
        let mut converged =
            self.lagrangian(&mut state, rank, |state| (!is_found(state)).then_some(DESCENT))?;
        let mut last = f64::INFINITY;
        let mut limit = 4.0 * self.lambda * state.tau;
        while !converged && state.steps < MOST_STEPS {
            state.tally = self.sweep(
                &state.low_rank,
                &mut state.target,
                None,
                move |cell, low, target, _| {
                    let kept = if (cell - low).abs() <= limit { cell - low } else { 0.0 };
                    *target = low + kept;
                    Tally { misfit: kept * kept, ..Tally::clip(cell - low, limit / 8.0).0 }
                },
            );
            // The limit waits at up to eight times the median residual. If that then stops falling, it is noise.
            let misfit = state.tally.misfit.sqrt();
            let waits = 2 * state.tally.support > self.observed;
            converged = misfit <= self.goal(&state.low_rank) || (waits && misfit > 0.99 * last);
            state.refit(0.0, state.low_rank.rank())?;
            (limit, last) = if waits { (limit, misfit) } else { (limit / 2.5, f64::INFINITY) };
        }
        Ok(self.solution(state, Method::FixedRank, converged))
    }

    /// Square-root pursuit, min ‖L‖∗ + λ‖S‖₁ + μ‖M − L − S‖ with μ = √(min(n, d)/2), by proximal
    /// gradient steps with momentum. At the optimum τ = ‖M − L − S‖/μ, which finds the noise level.
    pub fn square_root(&self) -> Result<Pursued> {
        /// It has settled once τ has moved by less than this share, for this many steps running.
        /// A few outsized rows may still be creeping, but the refit that follows deals with those.
        const SETTLED: (f64, usize) = (2e-3, 5);
        let mut state = self.start();
        let mut previous = state.target.clone();
        let mu = (self.cells.nrows() as f64 / 2.0).sqrt();
        let mut steady = 0;
        let converged = loop {
            let limit = self.lambda * state.tau;
            let momentum = (0.1 * state.steps as f64).min(0.6);
            state.tally = self.sweep(
                &state.low_rank,
                &mut state.target,
                Some(&mut previous),
                move |cell, low, target, previous| {
                    let ahead = low + momentum * (low - *previous);
                    let (tally, clipped) = Tally::clip(cell - ahead, limit);
                    *target = ahead + clipped;
                    *previous = low;
                    tally
                },
            );
            let noise = state.tally.clipped.sqrt();
            steady =
                if (noise - mu * state.tau).abs() <= SETTLED.0 * noise { steady + 1 } else { 0 };
            let converged = steady == SETTLED.1 || noise <= self.goal(&state.low_rank);
            if converged || state.steps == MOST_STEPS {
                break converged;
            }
            state.refit(state.tau, usize::MAX)?;
            state.tau = noise / mu;
        };
        // Noise alone leaves shrunken values of up to about τ in a square matrix, and less in an
        // oblong one.
        let aspect = self.cells.nrows() as f64 / self.cells.ncols() as f64;
        let tau = state.tau;
        state.low_rank.trim(1.1 * aspect.sqrt() * tau);
        let solution = self.solution(state, Method::SquareRoot, converged);
        Ok(Pursued { least: solution.least.max(tau), ..solution })
    }

    /// The span of the solution's rows, in a form that can repair any row.
    ///
    /// Pursuit can leave part of an unusually large column in S. So each column is first refitted
    /// to the span of the solution's columns, just as each row will be to the result.
    pub fn subspace(&self, solution: &Pursued) -> Result<Subspace> {
        let (samples, mut weights) = solution.low_rank.factors();
        let rows = samples.nrows();
        let rank = solution.rank();
        let span = |basis: &Mat<f64>, coordinates: &Mat<f64>, transform| {
            Subspace::spanning(solution.method, basis, coordinates, transform, solution.error)
        };
        if !solution.is_clean() {
            let columns =
                if self.samples_are_rows { self.cells.transpose() } else { self.cells.as_ref() };
            let across = span(&samples, &weights, (vec![0.0; rows], vec![1.0; rows]));
            weights = across.repair_from(Source::F64(columns), Some(&weights))?.coordinates();
        }
        let mean = (0..self.shift.len())
            .map(|j| self.shift[j] + weights[(j, 0)] * samples[(0, 0)] / self.scale[j])
            .collect();
        let mut basis = weights.subcols(1, rank).to_owned();
        orthonormalize(basis.as_mut(), 0);
        let mut rotation = product(weights.subcols(1, rank).transpose(), basis.as_ref());
        if rank > 0 {
            // A component that only made up for such a column has now shrunk away.
            let mut axes = eigen_by_svd(rotation.as_ref(), rank)?;
            axes.vectors.truncate(
                rank,
                axes.values.partition_point(|square| square.sqrt() > solution.least),
            );
            [basis, rotation] =
                [basis, rotation].map(|factor| product(factor.as_ref(), axes.vectors.as_ref()));
        }
        Ok(span(
            &basis,
            &product(samples.subcols(1, rank), rotation.as_ref()),
            (mean, self.scale.clone()),
        ))
    }

    /// L = 0, and a τ that clips at ten times a typical cell, however large the outliers are.
    fn start(&self) -> State {
        let (rows, columns) = self.cells.shape();
        State {
            low_rank: LowRank::zero((rows, columns), self.samples_are_rows),
            tracker: Tracker::new(rows, self.samples_are_rows, self.seed),
            target: large_zeros(rows, columns),
            tau: 10.0 / self.lambda,
            tally: Tally::default(),
            steps: 1,
        }
    }

    /// The residual to reach: the tolerance, but no less than the rounding of the data.
    fn goal(&self, low_rank: &LowRank) -> f64 {
        let rounding = self.rounding(low_rank.norm()) * (self.observed as f64).sqrt();
        (self.tolerance * low_rank.norm()).max(rounding)
    }

    /// Drops the values that are only error, and puts a generous bound on that in one cell.
    fn solution(&self, state: State, method: Method, converged: bool) -> Pursued {
        let State { mut low_rank, tally: Tally { support, .. }, steps, .. } = state;
        let root = (self.observed as f64).sqrt();
        let norm = low_rank.norm();
        let error = (30.0 * self.tolerance * norm / root).max(self.rounding(norm));
        let least = 3.0 * error * root;
        low_rank.trim(least);
        Pursued { low_rank, method, error, least, support, steps, converged }
    }
}

/// Whether some of the rank is owed to wild cells, each of which adds one. Such a cell shows as a
/// sample that no others span, or as a feature whose own part is nearly all in a few samples.
fn has_a_wild_direction(low_rank: &LowRank) -> bool {
    const ALONE: f64 = 1.0 - 1e-4;
    let (samples, weights) = low_rank.factors();
    let is_wild = |feature: usize| {
        let along = |j: usize, power: i32| {
            if j == 0 { 0.0 } else { weights[(feature, j)] / low_rank.values[j - 1].powi(power) }
        };
        if (0..weights.ncols()).map(|j| along(j, 1).powi(2)).sum::<f64>() < ALONE {
            return false;
        }
        // What regression on the other features leaves of this one, up to a factor.
        let own = product(
            samples.as_ref(),
            Mat::from_fn(weights.ncols(), 1, |j, _| along(j, 2)).as_ref(),
        );
        let mut sizes: Vec<f64> = own.col_as_slice(0).iter().map(|entry| entry.abs()).collect();
        4.0 * median(&mut sizes) < own.norm_l2() / (own.nrows() as f64).sqrt()
    };
    samples.row_iter().any(|sample| sample.squared_norm_l2() > ALONE)
        || (0..weights.nrows()).any(is_wild)
}
