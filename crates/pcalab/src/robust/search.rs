//! Finds the sound cells of one short line, in which corrupt cells can mask one another.
//!
//! Each trial starts from a random half of the cells and reweights them while the noise that it
//! assumes is lowered (deterministic annealing). The trials run side by side, as the lines of one
//! regression, and the set of cells with the greatest marginal likelihood wins.

use pcalab_linalg::random::Random;

use super::regression::{Design, LeftOut, corrupt_density, is_short, log_sound_density};
use super::{count_observed, typical_size};
use crate::Mat;

/// The trials that run side by side.
const TRIALS: usize = 8;
/// For a short line more are run, up to this many times, while the best fit leaves room for a better one.
const ROUNDS: usize = 5;
/// A line with this many times the usual noise variance may be hiding corrupt cells in it.
const TOO_NOISY: f64 = 4.0;
const COOLING_STEPS: usize = 12;
/// Each step assumes this share of the noise variance that the last one found.
const COOLING: f64 = 0.4;
/// But it is no less than this share of what the last one assumed.
const MOST_COOLING: f64 = 0.25;
/// Steps in which each cell is wholly in or out.
const FINAL_STEPS: usize = 3;
/// A line's noise variance is v times the usual one with a prior density of v to minus this power.
const NOISE_PENALTY: f64 = 2.0;

/// A line's fit, in units in which the usual noise has a variance of 1.
#[derive(Clone)]
pub(super) struct Consensus {
    pub coefficients: Vec<f64>,
    pub sound: Vec<bool>,
    /// The variance of the line's own noise, which is at least 1.
    pub noise: f64,
}

impl Consensus {
    /// Whether there may be a far better fit to `cells`. A longer line must look worse for that.
    pub fn is_doubtful(&self, cells: &[f64]) -> bool {
        let (most_noise, least_support) =
            if is_short(count_observed(cells), self.coefficients.len()) {
                (TOO_NOISY, 0.7)
            } else {
                (100.0 * TOO_NOISY, 0.5)
            };
        self.noise > most_noise || self.support(cells) < least_support
    }

    /// The share that are sound, of the cells beyond those that any fit can match.
    fn support(&self, cells: &[f64]) -> f64 {
        let order = self.coefficients.len();
        let observed = count_observed(cells);
        let sound = self.sound.iter().filter(|&&is_sound| is_sound).count();
        if observed > order {
            sound.saturating_sub(order) as f64 / (observed - order) as f64
        } else {
            1.0
        }
    }
}

struct Trials<'a> {
    design: &'a Design<'a>,
    cells: &'a [f64],
    /// The prior standard deviation of each cell.
    sizes: Vec<f64>,
    coefficients: Mat<f64>,
    weights: Mat<f64>,
    noise: Vec<f64>,
}

/// The likeliest fit to `cells`, in which NaN is a gap. It is no less likely than `known`.
pub(super) fn search(design: &Design<'_>, cells: &[f64], known: &Consensus) -> Consensus {
    let mut random = Random::new(0);
    let mut best = known.clone();
    let rounds = if is_short(count_observed(cells), known.coefficients.len()) { ROUNDS } else { 1 };
    for _ in 0..rounds {
        let mut trials = Trials::new(design, cells, &mut random);
        for _ in 0..COOLING_STEPS {
            trials.step(false);
        }
        trials.step(true);
        trials.replace_first(&best);
        for _ in 0..FINAL_STEPS {
            trials.step(true);
        }
        best = trials.likeliest();
        if best.noise < TOO_NOISY && best.support(cells) > 0.5 {
            break;
        }
    }
    best
}

impl<'a> Trials<'a> {
    fn new(design: &'a Design<'a>, cells: &'a [f64], random: &mut Random) -> Self {
        let size = |j: usize| {
            let terms = design.basis.row(j).iter().zip(&design.precisions);
            (1.0 + terms.map(|(entry, precision)| entry * entry / precision).sum::<f64>()).sqrt()
        };
        let sizes: Vec<f64> = (0..cells.len()).map(size).collect();
        // The trials start by assuming noise of from the size of the cells to a tenth of it.
        let typical = typical_size(sizes.clone());
        let start = |trial: usize| typical * 0.1f64.powf(trial as f64 / (TRIALS - 1) as f64);
        let noise = Vec::from_iter((0..TRIALS).map(|trial| start(trial).powi(2).max(1.0)));
        // A wild cell would take all the digits of a fit that it was in.
        let weights = Mat::from_fn(TRIALS, cells.len(), |trial, j| {
            let is_in = random.uniform() < 0.5 && cells[j].abs() < 10.0 * sizes[j];
            if is_in { noise[trial].recip() } else { 0.0 }
        });
        let coefficients = Mat::zeros(TRIALS, design.precisions.len());
        Self { design, cells, sizes, coefficients, weights, noise }
    }

    fn replace_first(&mut self, known: &Consensus) {
        for (a, &coefficient) in known.coefficients.iter().enumerate() {
            self.coefficients[(0, a)] = coefficient;
        }
        for (j, &is_sound) in known.sound.iter().enumerate() {
            self.weights[(0, j)] = f64::from(is_sound) / known.noise;
        }
        self.noise[0] = known.noise;
    }

    fn regress(&mut self) -> super::regression::Regression {
        let cells = Mat::from_fn(TRIALS, self.cells.len(), |_, j| self.cells[j]);
        self.design.regress(cells, self.weights.as_ref(), &mut self.coefficients)
    }

    fn observed(&self) -> impl Iterator<Item = usize> + use<'a> {
        let cells = self.cells;
        (0..cells.len()).filter(move |&j| !cells[j].is_nan())
    }

    /// Refits each trial, and weighs its cells afresh: by their chances or, if `is_hard`, as 0 or 1.
    fn step(&mut self, is_hard: bool) {
        let fit = self.regress();
        for trial in 0..TRIALS {
            let noise = self.noise[trial];
            let mut squares = 0.0;
            let mut freedom = f64::MIN_POSITIVE;
            for j in self.observed() {
                let at = (trial, j);
                let cell = LeftOut::new(fit.residuals[at], fit.variances[at], self.weights[at]);
                let verdict = cell.verdict(noise, self.sizes[j]);
                squares += verdict.squares;
                freedom += verdict.freedom;
                self.weights[at] =
                    if is_hard { verdict.soundness.round() / noise } else { verdict.weight };
            }
            let found = squares / freedom;
            self.noise[trial] =
                if is_hard { found } else { (COOLING * found).max(MOST_COOLING * noise) }.max(1.0);
            let mut weights = self.weights.row_mut(trial);
            weights *= noise / self.noise[trial];
        }
    }

    fn likeliest(mut self) -> Consensus {
        let fit = self.regress();
        let log_likelihood = |trial: usize| {
            let noise = self.noise[trial];
            let cell = |j: usize| {
                let residual = fit.residuals[(trial, j)];
                if self.weights[(trial, j)] > 0.0 {
                    log_sound_density(residual / noise.sqrt(), noise.ln())
                } else {
                    corrupt_density(residual, self.sizes[j]).ln()
                }
            };
            let prior = self.design.penalty(self.coefficients.row(trial).iter());
            self.observed().map(cell).sum::<f64>()
                - 0.5 * (prior + fit.log_determinants[trial])
                - NOISE_PENALTY * noise.ln()
        };
        let levels: Vec<f64> = (0..TRIALS).map(log_likelihood).collect();
        let best =
            (1..TRIALS).fold(0, |best, next| if levels[next] > levels[best] { next } else { best });
        Consensus {
            coefficients: self.coefficients.row(best).iter().copied().collect(),
            sound: self.weights.row(best).iter().map(|&weight| weight > 0.0).collect(),
            noise: self.noise[best],
        }
    }
}
