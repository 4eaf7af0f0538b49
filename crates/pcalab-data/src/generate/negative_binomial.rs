//! Draws negative-binomial counts that are mostly 0, without visiting the zeros.

use rand::RngExt;
use rand_distr::{Distribution, Gamma, Poisson};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The number of events, in a unit of time, of a Poisson process whose rate has a gamma distribution.
#[derive(Clone, Copy)]
pub struct NegativeBinomial {
    /// φ, one over that distribution's shape.
    pub dispersion: f64,
}

impl NegativeBinomial {
    /// 1 − (1 + φμ)^(−1/φ), the chance that a count of this `mean` is not 0.
    pub fn chance_of_any(self, mean: f64) -> f64 {
        -(-(self.dispersion * mean).ln_1p() / self.dispersion).exp_m1()
    }

    /// Draws `length` counts whose `mean` does not rise, and hands those that are not 0 to `keep`.
    ///
    /// The chance at the last place visited bounds all later ones. So a geometric step at that chance
    /// finds the next candidate, which is then kept at its own chance over the bound.
    pub fn draw_row(
        self,
        length: usize,
        mean: impl Fn(usize) -> f64,
        stream: &mut Xoshiro256PlusPlus,
        mut keep: impl FnMut(usize, f64),
    ) {
        let mut bound = self.chance_of_any(mean(0));
        let mut place: usize = 0;
        loop {
            let skipped = (-stream.random::<f64>()).ln_1p() / (-bound).ln_1p();
            place = place.saturating_add(skipped as usize);
            if place >= length {
                return;
            }
            let chance = self.chance_of_any(mean(place));
            let quantile = bound * stream.random::<f64>();
            if quantile < chance {
                keep(place, self.count_of_some(mean(place), quantile, stream));
            }
            bound = chance;
            place += 1;
        }
    }

    /// A count whose first event comes at this `quantile` of the time that one waits for it.
    ///
    /// Given that time t, the rate has the shape 1/φ + 1 and the scale φμ/(1 + φμt), and it acts for
    /// the 1 − t that is left.
    fn count_of_some(self, mean: f64, quantile: f64, stream: &mut Xoshiro256PlusPlus) -> f64 {
        let scale = self.dispersion * mean;
        let waited = (-self.dispersion * (-quantile).ln_1p()).exp_m1() / scale;
        let rate = Gamma::new(self.dispersion.recip() + 1.0, scale / (1.0 + scale * waited))
            .expect("the dispersion and the mean are positive")
            .sample(stream);
        let expected = (rate * (1.0 - waited)).clamp(f64::MIN_POSITIVE, Poisson::<f64>::MAX_LAMBDA);
        1.0 + Poisson::new(expected).expect("the mean is in range").sample(stream)
    }
}
