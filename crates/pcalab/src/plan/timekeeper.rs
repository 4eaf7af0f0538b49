//! The observer that follows a search by the cost model. It reads no clock.

use super::{Plan, spectrum};
use crate::Result;
use crate::solvers::krylov::{FIRST_LOOK, Goal, Instruction, Observer, Progress};

/// The spectrum is estimated again only once the products since the last estimate have cost this
/// many times as much as an estimate does.
const WORK_BETWEEN_ESTIMATES: f64 = 10.0;
/// A search is at an early stage until it has spent this share of its budget.
const EARLY_SHARE: f64 = 0.2;
/// An early forecast can be far too high, and waiting for a better one costs little. So a search
/// at that stage is stopped only if the rest looks like taking this many times the budget.
const EARLY_OVERRUN: f64 = 3.0;
/// Later on, the margin covers only the error of the cost model.
const LATE_OVERRUN: f64 = 1.2;
/// Residuals can stall for a few steps, so their trend is measured between looks that are at least
/// this factor apart in products.
const TREND_SPAN: f64 = 1.3;
/// Until a search is expected to have converged, the products between looks cost this many looks.
pub const PATIENCE: f64 = 4.0;

/// Asks for a look whenever that costs no more than the products since the last one, or far less while
/// the search is not expected to have converged. It stops a search whose remainder looks like
/// overrunning its budget.
pub struct Timekeeper {
    plan: Plan,
    goal: Goal,
    /// The seconds that the rest of the search may take, at any point in it.
    budget: f64,
    forecast: Forecast,
    /// The products taken when the spectrum was last estimated.
    last_estimate: Option<usize>,
    last_look: Option<Look>,
    /// The products by which it converges, if the residuals go on falling as between the last two looks.
    finish: f64,
}

impl Timekeeper {
    pub fn new(plan: Plan, goal: Goal, budget: f64) -> Self {
        Self {
            plan,
            goal,
            budget,
            forecast: Forecast::default(),
            last_estimate: None,
            last_look: None,
            finish: f64::INFINITY,
        }
    }

    /// Whether so many `products` cost as much as `seconds`.
    fn have_cost(&self, products: usize, seconds: f64) -> bool {
        products as f64 * self.plan.product.seconds >= seconds
    }

    /// Forecasts from a new estimate of the spectrum, if one is due and can still be made.
    fn update_forecast(&mut self, progress: &Progress<'_>) -> Result<()> {
        if !progress.products.is_multiple_of(FIRST_LOOK) {
            return Ok(());
        }
        if let Some(last) = self.last_estimate {
            let estimate = self.plan.job.eigen(progress.size, progress.size);
            if !self.have_cost(progress.products - last, WORK_BETWEEN_ESTIMATES * estimate.seconds)
            {
                return Ok(());
            }
        }
        if let Some(nodes) = progress.quadrature()? {
            let decay = spectrum::estimate(&nodes, self.plan.sizes);
            self.forecast.by_spectrum = self.plan.products(&self.goal, &decay);
            self.last_estimate = Some(progress.products);
        }
        Ok(())
    }

    /// Whether the rest of a search that has taken so many `products` looks too slow.
    fn will_overrun(&self, products: f64) -> bool {
        let spent = self.plan.cost_of(products).seconds;
        let total = self.plan.cost_of(self.forecast.total(products)).seconds;
        let margin = if spent < EARLY_SHARE * self.budget { EARLY_OVERRUN } else { LATE_OVERRUN };
        total - spent > self.budget * margin
    }
}

impl Observer for Timekeeper {
    fn after_product(&mut self, progress: &Progress<'_>) -> Result<Instruction> {
        if self.budget.is_finite() {
            self.update_forecast(progress)?;
            if self.will_overrun(progress.products as f64) {
                return Ok(Instruction::Stop);
            }
        }
        let is_due = progress.products as f64 >= self.forecast.by_spectrum;
        let wait = self.plan.look(progress.size).seconds * if is_due { 1.0 } else { PATIENCE };
        if progress.products as f64 >= self.finish
            || self.have_cost(progress.products_since_look, wait)
        {
            Ok(Instruction::Look)
        } else {
            Ok(Instruction::Continue)
        }
    }

    fn after_look(&mut self, products: usize, worst_ratio: f64) {
        let look = Look { products: products as f64, e_foldings_left: worst_ratio.ln() };
        if let Some(last) = self.last_look.replace(look) {
            self.finish = look.products + look.products_left(last) + 1.0;
        }
        self.forecast.record(look);
    }

    fn after_widening(&mut self, goal: &Goal) {
        *self = Self::new(self.plan.widened(), *goal, self.budget);
    }
}

/// What one look at the Ritz pairs showed.
#[derive(Clone, Copy)]
struct Look {
    /// The products taken by then.
    products: f64,
    /// The logarithm of the factor by which the worst residual had still to fall.
    e_foldings_left: f64,
}

impl Look {
    /// The further products that it takes, at the rate since an `earlier` look.
    fn products_left(self, earlier: Self) -> f64 {
        let fall = (earlier.e_foldings_left - self.e_foldings_left).max(0.0);
        let rate = fall / (self.products - earlier.products);
        self.e_foldings_left / rate
    }
}

/// Two forecasts of the products that a search under way will have taken in all.
#[derive(Default)]
struct Forecast {
    /// From the estimated spectrum.
    by_spectrum: f64,
    /// From the rate at which the residuals have been falling.
    by_trend: f64,
    /// The look from which the next trend will be measured.
    earlier: Option<Look>,
}

impl Forecast {
    fn record(&mut self, look: Look) {
        if let Some(earlier) = self.earlier {
            if look.products < TREND_SPAN * earlier.products {
                return;
            }
            // A trend is not followed for more products than have been taken so far.
            self.by_trend = look.products + look.products_left(earlier).min(look.products);
        }
        self.earlier = Some(look);
    }

    /// The better forecast, after so many `products`. Convergence speeds up, which makes the trend
    /// too high, so that is used only once the search has outlasted the spectrum's forecast.
    fn total(&self, products: f64) -> f64 {
        if products <= self.by_spectrum { self.by_spectrum } else { self.by_trend.max(products) }
    }
}
