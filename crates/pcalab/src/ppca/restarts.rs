//! Keeps EM from stationary points that are not the maximum.
//!
//! - A component that shrank to nothing while the noise was still large stays there, at a saddle point.
//! - Where blocks of columns are seldom seen together, the components can be joined wrongly across the
//!   blocks, at a local maximum. A model with components to spare has room to undo that.

use pcalab_linalg::random::Random;

use super::em::{Em, Estimate, Parameters};
use super::principal;
use crate::rows::gap_pattern;
use crate::{Mat, Result, Source};

/// The gain for each row at which the model with spare components is good enough for a start.
const ROUGH_GAIN: f64 = 1e-4;
/// How often collapsed components are revived.
const REVIVALS: usize = 3;

impl Em<'_> {
    /// The best estimate that `most` steps in all can reach from `start`, to within a `gain`.
    pub fn search(&self, start: Parameters, gain: f64, most: usize, seed: u64) -> Result<Estimate> {
        let (rows, columns) = self.cells.shape();
        let order = start.order();
        let wider = (2 * order + 1).min(columns - 1).min(rows - 1);
        let mut random = Random::new(seed);
        let has_blocks =
            order > 0 && wider > order && gap_pattern::has_blocks(Source::F64(self.cells.as_ref()));
        let mut best =
            self.maximize(start.clone(), gain, if has_blocks { most / 4 } else { most })?;
        if has_blocks {
            let roomy = start.widened(wider, &mut random);
            let roomy = self.maximize(roomy, ROUGH_GAIN * rows as f64, most / 4)?;
            best.steps += roomy.steps;
            best = self.better(best, roomy.parameters.leading(order, 0.0)?, gain, 3 * most / 4)?;
            if !best.is_converged {
                let rest = self.maximize(best.parameters, gain, most.saturating_sub(best.steps))?;
                best = Estimate { steps: best.steps + rest.steps, ..rest };
            }
        }

        // Noise alone gives a component a variance of about 2σ²·√(d/n) beyond σ².
        let share = (columns as f64 / rows as f64).sqrt();
        for _ in 0..REVIVALS.min(order) {
            let by_noise = share * best.parameters.deviation.powi(2);
            let strengths = principal(&best.parameters.weights.subcols(0, order).to_owned())?.1;
            let has_collapsed = strengths.last().is_some_and(|&last| last < 0.01 * by_noise);
            if !(has_collapsed && best.is_converged && best.parameters.deviation > self.floor) {
                break;
            }
            let before = best.log_likelihood();
            let revived = best.parameters.leading(order, by_noise)?;
            best = self.better(best, revived, gain, most)?;
            if best.log_likelihood() <= before + gain {
                break;
            }
        }
        Ok(best)
    }

    /// The likelier of `known` and what the rest of `most` steps reach from `start`.
    fn better(
        &self,
        known: Estimate,
        start: Parameters,
        gain: f64,
        most: usize,
    ) -> Result<Estimate> {
        if known.steps + 3 > most {
            return Ok(known);
        }
        let other = self.maximize(start, gain, most - known.steps)?;
        let steps = known.steps + other.steps;
        let best =
            if other.log_likelihood() > known.log_likelihood() + gain { other } else { known };
        Ok(Estimate { steps, ..best })
    }
}

impl Parameters {
    fn order(&self) -> usize {
        self.weights.ncols() - 1
    }

    /// With random components of the size of the noise, up to this `order`.
    fn widened(&self, order: usize, random: &mut Random) -> Self {
        let size = self.deviation / (self.weights.nrows() as f64).sqrt();
        let mut weights = random.matrix(self.weights.nrows(), order + 1) * size;
        weights.subcols_mut(0, self.order()).copy_from(self.weights.subcols(0, self.order()));
        weights.col_mut(order).copy_from(self.weights.col(self.order()));
        Self { weights, deviation: self.deviation }
    }

    /// The leading `order` components, each with a variance of at `least` this beyond the noise. The
    /// others become noise.
    fn leading(&self, order: usize, least: f64) -> Result<Self> {
        let columns = self.weights.nrows();
        let (axes, strengths) = principal(&self.weights.subcols(0, self.order()).to_owned())?;
        let weights = Mat::from_fn(columns, order + 1, |j, a| {
            if a < order {
                axes[(j, a)] * strengths[a].max(least).sqrt()
            } else {
                self.weights[(j, self.order())]
            }
        });
        let left_out = strengths[order..].iter().sum::<f64>() / (columns - order) as f64;
        Ok(Self { weights, deviation: (self.deviation.powi(2) + left_out).sqrt() })
    }
}
