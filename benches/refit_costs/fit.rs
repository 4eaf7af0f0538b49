//! Least squares on the logarithm of the time, by the method of Levenberg and Marquardt.
//!
//! The unknowns are the logarithms of the factors by which the constants change. So the constants
//! stay positive, and a microsecond's step counts as much as a second's.

use pcalab::{Mat, StepConstants};
use pcalab_linalg::dense::{product, solve_positive};

use crate::trial::Trial;

const ITERATIONS: usize = 100;
/// The change in an unknown by which derivatives are estimated.
const DIFFERENCE: f64 = 1e-6;
/// The damping falls by this factor after a step that lowers the error, and rises by it otherwise.
const DAMPING_FACTOR: f64 = 4.0;

/// A trial, and the time that it took.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub trial: Trial,
    pub seconds: f64,
}

impl Timing {
    fn log_error(&self, constants: &StepConstants) -> f64 {
        (self.trial.predicted_seconds(constants) / self.seconds).ln()
    }
}

/// The relative error of the predictions, from the root mean square of their errors in the logarithm.
pub fn typical_error(timings: &[Timing], constants: &StepConstants) -> f64 {
    let squares: f64 = timings.iter().map(|timing| timing.log_error(constants).powi(2)).sum();
    (squares / timings.len() as f64).sqrt().exp_m1()
}

/// The constants that predict the `timings` best. Each unknown, times `inertia`, counts as one more
/// error, which keeps a constant near its `start` if the timings say little about it.
pub fn refit(timings: &[Timing], mut start: StepConstants, inertia: f64) -> StepConstants {
    let unknowns = start.named().len();
    let errors_at = |changes: &Mat<f64>| {
        let constants = changed(start, changes);
        Mat::from_fn(timings.len() + unknowns, 1, |i, _| match timings.get(i) {
            Some(timing) => timing.log_error(&constants),
            None => inertia * changes[(i - timings.len(), 0)],
        })
    };
    let mut changes = Mat::zeros(unknowns, 1);
    let mut damping = 1.0;
    for _ in 0..ITERATIONS {
        let errors = errors_at(&changes);
        let mut jacobian = Mat::zeros(errors.nrows(), unknowns);
        for j in 0..unknowns {
            let mut nudged = changes.clone();
            nudged[(j, 0)] += DIFFERENCE;
            jacobian.subcols_mut(j, 1).copy_from((errors_at(&nudged) - &errors) / DIFFERENCE);
        }

        // The step solves (JᵀJ + damping·I)·step = Jᵀ·errors.
        let mut normal = product(jacobian.transpose(), jacobian.as_ref());
        for j in 0..unknowns {
            normal[(j, j)] += damping;
        }
        let mut step = product(jacobian.transpose(), errors.as_ref());
        let is_solved = solve_positive(normal, step.as_mut()).is_some();
        let tried = &changes - step;
        if is_solved && errors_at(&tried).norm_l2() < errors.norm_l2() {
            changes = tried;
            damping /= DAMPING_FACTOR;
        } else {
            damping *= DAMPING_FACTOR;
        }
    }
    changed(start, &changes)
}

/// The `constants`, each multiplied by the exponential of its entry in the column of `changes`.
fn changed(mut constants: StepConstants, changes: &Mat<f64>) -> StepConstants {
    for (j, (_, value)) in constants.named().into_iter().enumerate() {
        *value *= changes[(j, 0)].exp();
    }
    constants
}

#[cfg(test)]
mod tests {
    use pcalab::Rates;
    use pcalab_linalg::random::Random;

    use super::*;
    use crate::trial::Step;

    /// Constants that are each up to three times larger or smaller than the built-in ones.
    fn planted(random: &mut Random) -> StepConstants {
        let mut constants = StepConstants::BUILT_IN;
        for (_, value) in constants.named() {
            *value *= 3f64.powf(2.0 * random.uniform() - 1.0);
        }
        constants
    }

    /// The times that `constants` predict for random trials of the `steps`, on eight threads.
    fn predicted(steps: &[Step], constants: &StepConstants, random: &mut Random) -> Vec<Timing> {
        let mut timings = Vec::new();
        for &step in steps {
            for _ in 0..60 {
                let mut trial = Trial::draw(step, Rates::default(), f64::INFINITY, random);
                trial.job.threads = 8;
                timings.push(Timing { trial, seconds: trial.predicted_seconds(constants) });
            }
        }
        timings
    }

    /// This also fails if some constant bears on none of the steps that are timed.
    #[test]
    fn every_planted_constant_is_recovered_from_the_times_that_it_predicts() {
        let mut random = Random::new(0);
        let mut truth = planted(&mut random);
        let timings = predicted(&Step::ALL, &truth, &mut random);
        let mut found = refit(&timings, StepConstants::BUILT_IN, 0.0);
        for ((name, found), (_, truth)) in found.named().into_iter().zip(truth.named()) {
            // The times are exact, so half of the digits are more than can be lost to rounding.
            let error = (*found / *truth - 1.0).abs();
            assert!(error <= f64::EPSILON.sqrt(), "{name} is {found}, not {truth}");
        }
    }

    #[test]
    fn a_constant_that_no_timing_bears_on_keeps_its_value() {
        let mut random = Random::new(1);
        let truth = planted(&mut random);
        let timings = predicted(&[Step::Sweep], &truth, &mut random);
        let start = StepConstants::BUILT_IN;
        let found = refit(&timings, start, crate::INERTIA);
        assert_eq!(found.svd_cubic, start.svd_cubic);
        assert!(typical_error(&timings, &found) < typical_error(&timings, &start));
    }
}
