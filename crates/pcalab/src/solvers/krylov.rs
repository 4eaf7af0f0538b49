//! A search for leading eigenpairs by [`Lanczos`] steps: its sizes, its cost and when it stops.

use pcalab_linalg::factor::Eigen;

use super::SymmetricOperator;
use super::lanczos::Lanczos;
use crate::{Cost, Decay, Job, Note, NoteKind, Result, Tolerance};

/// The first few products cannot yet tell a leading value from a flat crowd just under it.
pub const FIRST_LOOK: usize = 3;

/// Values within so many times the residual wanted may be copies of one another.
const CROWD: f64 = 100.0;

/// The sizes of a search.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// Its `columns` are the operator's order, and its `components` the pairs wanted.
    job: Job,
    /// Vectors in each product.
    block: usize,
    product: Cost,
    /// Vectors kept at a restart, and returned.
    keep: usize,
    /// Vectors at which the basis is full.
    capacity: usize,
}

/// When a search ends.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// Each residual must be at most `relative`·θ + `of_largest`·θ₁ + `absolute`.
    pub relative: f64,
    pub of_largest: f64,
    pub absolute: f64,
    /// With this, `relative` is tightened for a pair that it would leave visibly off.
    pub tolerance: Option<Tolerance>,
    /// It gives up after so many products, once it has enough vectors.
    pub products: usize,
    /// It gives up at once, with no vectors, if the rest of it looks like taking longer than these seconds.
    pub rival: f64,
}

/// What a search found. Residuals leave out the rounding in the operator's products.
pub struct Outcome {
    /// The pairs asked for, then some less accurate ones.
    pub eigen: Eigen,
    pub converged: bool,
    pub products: usize,
}

impl Goal {
    /// For eigenvalues that have no scale of their own, and with no limit on the work.
    pub fn new(relative: f64, of_largest: f64) -> Self {
        Self {
            relative,
            of_largest,
            absolute: 0.0,
            tolerance: None,
            products: usize::MAX,
            rival: f64::INFINITY,
        }
    }

    fn residual(&self, value: f64, largest: f64) -> f64 {
        self.relative * value.max(0.0) + self.of_largest * largest.max(0.0) + self.absolute
    }

    /// The residual wanted of pair `index` among the Ritz `values`.
    fn target(&self, values: &[f64], index: usize) -> f64 {
        let usual = self.residual(values[index], values[0]);
        let Some(tolerance) = self.tolerance else { return usual };
        // Half, since the gaps between Ritz values can be wider than the true ones.
        usual.min(0.5 * tolerance.invisible(values, index) + self.residual(0.0, values[0]))
    }
}

impl Outcome {
    /// Why the search stopped short, if it did.
    pub fn shortfall(&self) -> Option<Note> {
        if self.converged {
            return None;
        }
        let text = format!("it had not converged after {} iterations", self.products);
        Some(Note::new(NoteKind::OutOfSteps, text))
    }
}

impl Plan {
    /// For products with a `block` of vectors, whose cost is what `product` makes of their number.
    pub fn new(job: &Job, block: usize, product: impl FnOnce(usize) -> Cost) -> Self {
        let (dimension, count, block) = (job.columns, job.components, block.min(job.columns));
        let keep = count + (count / 2).max(2 * block);
        let capacity = keep + count.max(10 * block);
        // A basis that would nearly fill the space may as well fill it, which is exact.
        let (keep, capacity) = if capacity + block < dimension {
            (keep, capacity)
        } else {
            (keep.min(dimension), dimension)
        };
        Self { job: *job, block, product: product(block), keep, capacity }
    }

    /// The block for an operator that reads a large matrix. Up to a cache line of vectors come at the
    /// price of one. Past that they save dense passes, but only add to the work of sparse ones.
    pub fn usual_block(job: &Job) -> usize {
        let (share, line) =
            if job.density < 1.0 { (16, 8) } else { (4, 64 / job.precision.bytes()) };
        job.components.div_ceil(share).next_multiple_of(line).min(48)
    }

    /// The products that it takes on a spectrum of this `decay`.
    ///
    /// Setting j components past the k-th aside takes (k + j)/b of them. The error then falls at
    /// Chebyshev's rate for the gap to the rest. The search does as well as the best j that it has room for.
    pub fn products(&self, goal: &Goal, decay: &Decay) -> f64 {
        let (block, count) = (self.block as f64, self.job.components as f64);
        let (all, room) = (self.job.columns as f64 / block, (self.capacity as f64 - count) / 5.0);
        let digits = (0.65 * all.ln() - goal.residual(1.0, decay.range).ln()).max(1.0);
        let offsets = (0..12)
            .map(|step| block * 1.41f64.powi(step))
            .take_while(|&offset| offset <= room.max(block));
        let best =
            offsets.map(|offset| (count + offset) / block + digits / decay.chebyshev_rate(offset));
        let least = FIRST_LOOK.max(self.keep.div_ceil(self.block)) as f64;
        let most = if self.capacity == self.job.columns { all.ceil() } else { least.max(1000.0) };
        // Where products are cheap, several more go by before the next look.
        let between_looks =
            self.job.eigen(self.keep + 2 * self.block, self.keep).seconds / self.product.seconds;
        (best.fold(f64::INFINITY, f64::min) + between_looks.min(10.0) / 2.0)
            .min(goal.products as f64)
            .max(least)
            .min(most)
    }

    /// The cost of a whole search.
    pub fn cost(&self, goal: &Goal) -> Cost {
        let Self { job: Job { decay, components, columns, .. }, block, capacity, .. } = *self;
        let cost = self.cost_of(self.products(goal, &decay));
        let is_crowded = 1.0 - decay.past(block as f64) <= CROWD * goal.residual(1.0, decay.range);
        if is_crowded && components > block && capacity < columns {
            return cost.then(self.widened().cost(goal));
        }
        cost
    }

    /// The cost of a search that takes so many `products`.
    pub fn cost_of(&self, products: f64) -> Cost {
        let Self { job, block, product, keep, capacity } = *self;
        let (length, reached) = (job.columns, capacity.min((products * block as f64) as usize));
        let restarts = (products * block as f64 - capacity as f64).max(0.0)
            / (capacity - keep).max(block) as f64;
        let usual = (keep.min(reached) + reached) / 2;
        let step = product
            + job.sweep(length, 2 * block, block) * 2.5
            + job.sweep(length, if restarts > 0.0 { usual } else { reached / 2 }, block);
        let look = job.eigen(usual, keep.min(usual));
        let looks =
            (products - (keep / block) as f64).max(0.0) * (product.seconds / look.seconds).min(1.0);
        let ending = job.eigen(reached, keep.min(reached)) + job.product(length, reached, keep);
        let largest = (job.eigen(capacity, keep) + Cost::matrix(length, keep)).memory();
        job.scalar(5.0 * length as f64 * block as f64)
            + Cost::matrix(length + 8, length.min(capacity + block))
            + Cost::matrix(capacity, capacity)
            + (step * products)
                .then(look * looks)
                .then(ending * (1.0 + restarts) + Cost::matrix(length, keep))
                .then(largest)
    }

    /// An estimate of the spectrum, from so many `products`.
    pub fn probe(
        &self,
        operator: &dyn SymmetricOperator,
        products: usize,
        seed: u64,
    ) -> Result<Decay> {
        let size = (products * self.block).min(self.job.columns);
        let mut lanczos = Lanczos::new(self.job.columns, self.block, size, seed);
        while lanczos.size < size {
            lanczos.step(operator)?;
        }
        lanczos.decay(self.job.components)
    }

    /// Searches until it reaches its `goal`, or gives up.
    pub fn solve(
        self,
        operator: &dyn SymmetricOperator,
        goal: &Goal,
        seed: u64,
    ) -> Result<Outcome> {
        let (mut plan, mut spent) = (self, 0);
        loop {
            let rest = Goal { products: goal.products.saturating_sub(spent), ..*goal };
            let mut outcome = plan.search(operator, &rest, seed)?;
            spent += outcome.products;
            outcome.products = spent;
            if !outcome.converged || !plan.may_hide_a_copy(&outcome.eigen.values, goal) {
                return Ok(outcome);
            }
            plan = plan.widened();
        }
    }

    fn widened(&self) -> Self {
        let doubled = Cost { passes: self.product.passes, ..self.product + self.product };
        Self::new(&self.job, 2 * self.block, |_| doubled)
    }

    /// A block of b vectors sees at most b copies of a repeated eigenvalue, and small residuals do
    /// not reveal the others. So b near-equal values with smaller ones after them call for a wider block.
    fn may_hide_a_copy(&self, values: &[f64], goal: &Goal) -> bool {
        let count = self.job.components;
        let (largest, last) = (values[0], values[count - 1]);
        let suspect = |run: &[f64]| {
            let resolution = goal.residual(run[0], largest);
            run[0] - run[self.block - 1] <= CROWD * resolution && run[0] - last > resolution
        };
        values.len() < self.job.columns && values[..count - 1].windows(self.block).any(suspect)
    }

    fn search(&self, operator: &dyn SymmetricOperator, goal: &Goal, seed: u64) -> Result<Outcome> {
        let Self { job, block, keep, capacity, .. } = *self;
        let (count, mut lanczos) =
            (job.components, Lanczos::new(job.columns, block, capacity, seed));
        let (mut products, mut last_look, mut last_forecast) = (0, 0, 0);
        let mut forecast = Forecast::default();
        loop {
            lanczos.step(operator)?;
            products += 1;
            let (size, next) = (lanczos.size, lanczos.pending());
            // The spectrum is estimated at the first look, and later whenever that adds little to the work.
            let is_fresh = goal.rival.is_finite() && size == products * block && next > 0;
            let since = (products - last_forecast) as f64 * self.product.seconds;
            if is_fresh
                && products % FIRST_LOOK == 0
                && (last_forecast == 0 || since > 10.0 * job.eigen(size, size).seconds)
            {
                (forecast.by_spectrum, last_forecast) =
                    (self.products(goal, &lanczos.decay(count)?), products);
            }
            let done = products as f64;
            let is_beaten = || {
                let (spent, all) =
                    (self.cost_of(done).seconds, self.cost_of(forecast.total(done)).seconds);
                // An early forecast can be far too gloomy, and while little is spent it pays to wait for a better.
                all - spent > goal.rival * if spent < 0.2 * goal.rival { 3.0 } else { 1.2 }
            };
            if goal.rival.is_finite() && is_beaten() {
                return Ok(Outcome { eigen: lanczos.ritz_pairs(0)?, converged: false, products });
            }

            // Look at the Ritz pairs when that costs no more than the products since the last look.
            let (exact, full, spent) =
                (next == 0, size + next > capacity, products >= goal.products);
            let unchecked = (products - last_look) as f64 * self.product.seconds;
            let due = products >= FIRST_LOOK
                && size >= keep
                && unchecked >= job.eigen(size, keep).seconds;
            if size < count || !(exact || full || spent || due) {
                continue;
            }
            last_look = products;
            let mut eigen = lanczos.ritz_pairs(keep)?;
            let target = |j: usize| goal.target(&eigen.values, j);
            let converged = (0..count).all(|j| eigen.residuals[j] <= target(j));
            let excess = (0..count).map(|j| eigen.residuals[j] / target(j)).fold(1.0, f64::max);
            forecast.note(done, excess.ln());
            if converged || spent {
                lanczos.expand(&mut eigen);

                return Ok(Outcome { eigen, converged, products });
            } else if full {
                lanczos.expand(&mut eigen);
                lanczos.restart(&eigen);
            }
        }
    }
}

/// The products that a search under way will have taken in all.
#[derive(Default)]
struct Forecast {
    by_spectrum: f64,
    by_trend: f64,
    /// The products at an earlier look, and the logarithm of the worst residual over its target.
    earlier: Option<(f64, f64)>,
}

impl Forecast {
    fn note(&mut self, products: f64, excess: f64) {
        match self.earlier {
            // Residuals can stall for a few steps.
            Some((then, _)) if products < 1.3 * then => return,
            Some((then, before)) => {
                let rate = (before - excess).max(0.0) / (products - then);
                self.by_trend = products + (excess / rate).min(products);
            }
            None => {}
        }
        self.earlier = Some((products, excess));
    }

    /// Convergence speeds up, so the trend counts only once the spectrum's forecast has proved short.
    fn total(&self, products: f64) -> f64 {
        if products <= self.by_spectrum { self.by_spectrum } else { self.by_trend.max(products) }
    }
}
