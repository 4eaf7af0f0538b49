//! Expectation-maximisation for probabilistic PCA with gaps.
//!
//! Plain EM corrects a variance λ by only about 2σ²/λ of its error at each step. So the step is
//! parameter-expanded (Liu, Rubin and Wu, Biometrika 85, 1998): it also fits the mean and covariance of
//! z, and folds them into μ and W. Pairs of steps are then extrapolated (SQUAREM: Varadhan and Roland,
//! 2008), and the jump is kept only if the likelihood does not fall.
//!
//! A likelihood that stops rising proves nothing, since rounding can stall it. So EM stops only if the
//! gradient is small too, as measured by the gain that a plain step is sure to make.

use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::factor::symmetric_eigen;
use rayon::prelude::*;

use super::posterior::{BLOCK, Inference};
use crate::packed;
use crate::{Mat, Result};

/// A share under which a sum of squares, or what is left of one, may be only rounding.
const RIDGE: f64 = 1e-10;
/// A jump of over this many steps is given more than one step to regain the likelihood.
const LONG_JUMP: f64 = 4.0;
const LANDING_STEPS: usize = 6;

#[derive(Clone)]
pub struct Parameters {
    /// d × (q + 1): W, and then μ.
    pub weights: Mat<f64>,
    /// σ.
    pub deviation: f64,
}

pub struct Em<'a> {
    /// n × d, with NaN in the gaps.
    pub cells: &'a Mat<f64>,
    /// How many cells are there.
    pub count: usize,
    /// The least σ. With none, data of exact low rank would have no maximum.
    pub floor: f64,
}

pub struct Estimate {
    pub parameters: Parameters,
    /// The log-likelihood at each point on the way.
    pub history: Vec<f64>,
    pub steps: usize,
    pub is_converged: bool,
}

impl Estimate {
    /// The log-likelihood where it stopped.
    pub fn log_likelihood(&self) -> f64 {
        self.history[self.history.len() - 1]
    }
}

/// One step of EM.
struct Step {
    /// That of the parameters that it started from.
    log_likelihood: f64,
    /// The rise in the expected complete log-likelihood. It is zero just at a stationary point.
    sure_gain: f64,
    next: Parameters,
}

/// Sums over rows, with z̃ = (z, 1).
struct Sums {
    /// For each column, E[z̃z̃ᵀ] over the rows that have it.
    moments: Mat<f64>,
    /// Likewise (x − μ)·E[z̃].
    products: Mat<f64>,
    /// E[z̃z̃ᵀ] over all rows.
    overall: Mat<f64>,
    squares: f64,
    log_likelihood: f64,
}

impl Em<'_> {
    /// Runs until neither a round of steps nor the gradient promises more than `gain`, or for `most` steps.
    pub fn maximize(&self, mut start: Parameters, gain: f64, most: usize) -> Result<Estimate> {
        let mut first = self.step(&start)?;
        let mut history = vec![first.log_likelihood];
        let mut steps = 1;
        let mut longest = 4.0;
        let mut is_converged = false;
        while steps < most && !is_converged {
            let before = first.log_likelihood;
            let second = self.step(&first.next)?;
            let (jump, length) = self.extrapolate([&start, &first.next, &second.next], longest);
            history.push(second.log_likelihood);
            steps += 1;
            // A long jump leaves the floor of a curved valley, and takes a few steps to find it again.
            let landings = if length > LONG_JUMP { LANDING_STEPS } else { 1 };
            let mut point = jump;
            let mut landed = None;
            for _ in 0..landings.min(most - steps) {
                steps += 1;
                let Ok(step) = self.step(&point) else { break };
                if step.log_likelihood >= second.log_likelihood {
                    landed = Some(step);
                    break;
                }
                point = step.next;
            }
            if let Some(step) = landed {
                history.push(step.log_likelihood);
                start = point;
                first = step;
                longest = longest.max(2.0 * length);
            } else {
                start = first.next;
                first = second;
                longest = (length / 2.0).max(1.0);
            }
            // Each residual is rounded by about ε, and its square is divided by σ².
            let rounding = 4.0 * f64::EPSILON * (self.count as f64).sqrt() / start.deviation;
            let gain = gain.max(rounding);
            is_converged = (first.log_likelihood - before).abs() <= gain && first.sure_gain <= gain;
        }
        Ok(Estimate { parameters: first.next, history, steps, is_converged })
    }

    /// Where three successive `points` are heading, and the length of that jump, which is at most `longest`.
    fn extrapolate(&self, points: [&Parameters; 3], longest: f64) -> (Parameters, f64) {
        let [start, next, after] = points;
        let step = &next.weights - &start.weights;
        let bend = &after.weights - &next.weights - &step;
        let noise_step = next.deviation - start.deviation;
        let noise_bend = after.deviation - next.deviation - noise_step;
        let length = step.norm_l2().hypot(noise_step) / bend.norm_l2().hypot(noise_bend);
        let length = length.max(1.0).min(longest);
        let deviation = start.deviation + 2.0 * length * noise_step + length * length * noise_bend;
        let jump = Parameters {
            weights: &start.weights + step * (2.0 * length) + bend * (length * length),
            deviation: deviation.max(0.1 * after.deviation).max(self.floor),
        };
        (jump, length)
    }

    fn step(&self, now: &Parameters) -> Result<Step> {
        let order = now.weights.ncols() - 1;
        let rows = self.cells.nrows() as f64;
        let Sums { mut moments, products, overall, squares, log_likelihood } = self.sums(now);
        // Each column's residuals are regressed on z̃, so the drop in their squares is found directly.
        let mut slopes = now.weights.clone();
        slopes.col_mut(order).fill(0.0);
        let gradient = products - packed::times(&moments, &slopes);
        // A column's rows may not span all of z. The ridge keeps the step finite, and moves no fixed point.
        for a in 0..=order {
            for entry in moments.col_as_slice_mut(packed::at(a, a)).iter_mut() {
                *entry *= 1.0 + RIDGE;
            }
        }
        packed::invert(&mut moments, order + 1, f64::MIN_POSITIVE);
        let change = packed::times(&moments, &gradient);
        let drop: f64 = (0..=order).map(|a| change.col(a).transpose() * gradient.col(a)).sum();
        let left = (squares - drop).max(RIDGE * squares);
        let deviation = (left / self.count as f64).sqrt().max(self.floor);
        let mut sure_gain = self.count as f64 * (now.deviation / deviation).ln()
            + 0.5 * (squares / now.deviation.powi(2) - left / deviation.powi(2));

        // If z has mean m and covariance S, then W·S^½ and μ + W·m give the same model with a standard z.
        let overall = packed::unpacked((overall / rows).as_ref(), order + 1);
        let mut expansion = Mat::identity(order + 1, order + 1);
        if order > 0 {
            let mean = overall.col(order);
            // S is nearly I, so its difference from I is what is decomposed.
            let excess = Mat::from_fn(order, order, |a, b| {
                overall[(a, b)] - mean[a] * mean[b] - f64::from(a == b)
            });
            let eigen = symmetric_eigen(excess.as_ref(), order)?;
            let misfit: f64 = eigen.values.iter().map(|value| value - value.ln_1p()).sum();
            sure_gain += 0.5 * rows * (misfit + mean.subrows(0, order).squared_norm_l2());
            let half = Mat::from_fn(order, order, |a, b| {
                eigen.vectors[(a, b)] * (1.0 + eigen.values[b]).max(0.0).sqrt()
            });
            expansion
                .get_mut(..order, ..order)
                .copy_from(product(half.as_ref(), eigen.vectors.transpose()));
            expansion.col_mut(order).copy_from(mean);
        }
        let weights = product((&now.weights + change).as_ref(), expansion.as_ref());
        Ok(Step { log_likelihood, sure_gain, next: Parameters { weights, deviation } })
    }

    fn sums(&self, now: &Parameters) -> Sums {
        let (rows, columns) = self.cells.shape();
        let order = now.weights.ncols() - 1;
        let inference = Inference::new(now.weights.subcols(0, order), now.deviation.powi(2));
        let part = |starts: &[usize]| {
            let mut sums = Sums {
                moments: Mat::zeros(columns, packed::size(order + 1)),
                products: Mat::zeros(columns, order + 1),
                overall: Mat::zeros(1, packed::size(order + 1)),
                squares: 0.0,
                log_likelihood: 0.0,
            };
            for &start in starts {
                let mut block = self.cells.subrows(start, BLOCK.min(rows - start)).to_owned();
                for (j, mean) in now.weights.col(order).iter().enumerate() {
                    for cell in block.col_as_slice_mut(j).iter_mut() {
                        *cell -= mean;
                    }
                }
                let found = inference.posterior(block);
                let mut means = found.means;
                let mut moments = found.covariances;
                means.resize_with(means.nrows(), order + 1, |_, _| 1.0);
                moments.resize_with(means.nrows(), packed::size(order + 1), |_, _| 0.0);
                packed::add_outer(&mut moments, 1.0, &means);
                add_product(sums.moments.as_mut(), 1.0, found.mask.transpose(), moments.as_ref());
                add_product(sums.products.as_mut(), 1.0, found.cells.transpose(), means.as_ref());
                for (j, column) in moments.col_iter().enumerate() {
                    sums.overall[(0, j)] += column.sum();
                }
                sums.squares += found.squares;
                sums.log_likelihood += found.log_likelihoods.iter().sum::<f64>();
            }
            sums
        };
        // Each thread takes a fixed range of rows, so that the bits repeat.
        let starts: Vec<usize> = (0..rows).step_by(BLOCK).collect();
        let share = starts.len().div_ceil(rayon::current_num_threads());
        let parts: Vec<Sums> = starts.par_chunks(share).map(part).collect();
        let merged = parts.into_iter().reduce(|a, b| Sums {
            moments: a.moments + b.moments,
            products: a.products + b.products,
            overall: a.overall + b.overall,
            squares: a.squares + b.squares,
            log_likelihood: a.log_likelihood + b.log_likelihood,
        });
        merged.expect("there is at least one row")
    }
}

#[cfg(test)]
mod tests {
    use pcalab_linalg::random::Random;

    use super::*;
    use crate::Pca;

    /// From a random start, on three strong components with this `share` of the cells missing.
    fn estimate(share: f64, order: usize) -> (Mat<f64>, Estimate) {
        let mut random = Random::new(1);
        let data = random.matrix(300, 3) * random.matrix(3, 12) * 10.0 + random.matrix(300, 12);
        let cells =
            Mat::from_fn(
                300,
                12,
                |i, j| if random.uniform() < share { f64::NAN } else { data[(i, j)] },
            );
        let count =
            cells.col_iter().flat_map(|column| column.iter()).filter(|cell| !cell.is_nan()).count();
        let start = Parameters { weights: random.matrix(12, order + 1), deviation: 1.0 };
        (data, Em { cells: &cells, count, floor: 0.0 }.maximize(start, 1e-10, 2000).unwrap())
    }

    #[test]
    fn the_likelihood_never_falls() {
        for (share, order) in [(0.3, 0), (0.3, 3), (0.6, 2), (0.3, 7)] {
            let Estimate { history, is_converged, .. } = estimate(share, order).1;
            // A sum of 3,600 terms is rounded by at most that many ε.
            let holds = |pair: &[f64]| pair[1] >= pair[0] - 3600.0 * f64::EPSILON * pair[0].abs();
            assert!(is_converged && history.windows(2).all(holds), "{history:?}");
            assert!(history[history.len() - 1] > history[0] + 1000.0);
        }
    }

    #[test]
    fn with_nothing_missing_it_reaches_the_closed_form() {
        let (data, Estimate { parameters, steps, .. }) = estimate(0.0, 3);
        let closed = Pca::new().components(3).ddof(0).fit(&data).unwrap().covariance().unwrap();
        let loadings = parameters.weights.subcols(0, 3);
        let found = loadings * loadings.transpose()
            + Mat::<f64>::identity(12, 12) * parameters.deviation.powi(2);
        // The likelihood is quadratic at its peak, so a gain of 1e-10 leaves an error of its root.
        assert!((found - &closed).norm_l2() <= 1e-5 * closed.norm_l2() && steps < 50, "{steps}");
    }
}
