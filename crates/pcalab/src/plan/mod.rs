//! What a [Krylov search](crate::solvers::krylov) costs: beforehand, and while it runs.

mod spectrum;
mod timekeeper;

use self::timekeeper::{PATIENCE, Timekeeper};
use crate::solvers::SymmetricOperator;
use crate::solvers::krylov::{self, CLUSTER_WIDTH, FIRST_LOOK, Goal, Outcome, Sizes};
use crate::{Cost, Decay, Job, Result};

/// With dense data, a block has one vector for so many pairs wanted.
const DENSE_PAIRS_A_VECTOR: usize = 4;
/// Sparse data gets a narrower block, since each further vector adds to the work of its passes.
const SPARSE_PAIRS_A_VECTOR: usize = 16;
/// A wider block saves too few passes to pay for its arithmetic.
const WIDEST_BLOCK: usize = 48;

/// A random start has little weight on any one eigenvector. Making that up takes about this many
/// times ln(order / block) further e-foldings of the error.
const RANDOM_START: f64 = 0.65;
/// A search is taken to set aside at most one in so many of its spare vectors as unwanted pairs.
const VECTORS_A_PAIR_SET_ASIDE: f64 = 5.0;
/// The numbers of pairs to set aside that are tried: the block, times powers of about √2.
const OFFSET_RATIO: f64 = 1.41;
const OFFSETS: i32 = 12;
/// No search is predicted to take more products than this.
const MOST_PRODUCTS: f64 = 1000.0;
/// A full basis forces a look after about this many products.
const MOST_PRODUCTS_BETWEEN_LOOKS: f64 = 10.0;

/// The scalar steps for each entry of the random start.
const STEPS_A_RANDOM_ENTRY: f64 = 5.0;
/// The rows by which the basis may be padded to whole cache lines.
const PADDING: usize = 8;

/// The sizes of a search, and the price of its products.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// The machine, and the spectrum that is expected.
    job: Job,
    sizes: Sizes,
    /// The cost of one product with a block.
    product: Cost,
}

impl Plan {
    /// A search for `job.components` pairs of an operator of order `job.columns`, with `block`
    /// vectors in each product. `product_cost` prices a product with any number of vectors.
    pub fn new(job: &Job, block: usize, product_cost: impl FnOnce(usize) -> Cost) -> Self {
        let sizes = Sizes::new(job.columns, job.components, block);
        Self { job: *job, sizes, product: product_cost(sizes.block) }
    }

    /// This plan with [lean](Sizes::lean) sizes.
    pub fn lean(self) -> Self {
        Self { sizes: self.sizes.lean(), ..self }
    }

    /// The block for an operator that reads a large matrix. It fills whole cache lines, since a line
    /// of vectors comes at the price of one.
    pub fn usual_block(job: &Job) -> usize {
        let block = if job.is_sparse() {
            job.components.div_ceil(SPARSE_PAIRS_A_VECTOR).next_multiple_of(job.lanes())
        } else {
            job.components.div_ceil(DENSE_PAIRS_A_VECTOR).next_multiple_of(job.lanes())
        };
        block.min(WIDEST_BLOCK)
    }

    /// Runs the search to its `goal`. It is stopped if what remains of it looks like taking longer
    /// than `budget` seconds, which cannot happen if those are infinite.
    pub fn run(
        self,
        operator: &dyn SymmetricOperator,
        goal: Goal,
        budget: f64,
        seed: u64,
    ) -> Result<Outcome> {
        krylov::search(operator, self.sizes, goal, &mut Timekeeper::new(self, goal, budget), seed)
    }

    /// An estimate of the spectrum of `operator`, from so many `products`.
    pub fn probe(
        &self,
        operator: &dyn SymmetricOperator,
        products: usize,
        seed: u64,
    ) -> Result<Decay> {
        let nodes = krylov::quadrature(operator, self.sizes, products, seed)?;
        Ok(spectrum::estimate(&nodes, self.sizes))
    }

    /// The products that the search is expected to take on a spectrum of this `decay`.
    ///
    /// Finding j pairs past the k-th takes (k + j)/b products. With those set aside, the error falls
    /// at Chebyshev's rate for the gap to the rest. The search does as well as the best j that it
    /// has room for.
    pub fn products(&self, goal: &Goal, decay: &Decay) -> f64 {
        let Sizes { order, keep, capacity, .. } = self.sizes;
        let block = self.sizes.block as f64;
        let count = self.sizes.count as f64;
        let to_fill_space = order as f64 / block;
        let residual = goal.residual(1.0, decay.range);
        let e_foldings = (RANDOM_START * to_fill_space.ln() - residual.ln()).max(1.0);
        let room = ((capacity as f64 - count) / VECTORS_A_PAIR_SET_ASIDE).max(block);
        let to_converge = (0..OFFSETS)
            .map(|step| block * OFFSET_RATIO.powi(step))
            .take_while(|&offset| offset <= room)
            .map(|offset| (count + offset) / block + e_foldings / decay.chebyshev_rate(offset))
            .fold(f64::INFINITY, f64::min);

        // Convergence is noticed only at the next look, which on average is half an interval away.
        let look = self.look(keep + 2 * self.sizes.block);
        let between_looks = (look.seconds / self.product.seconds).min(MOST_PRODUCTS_BETWEEN_LOOKS);
        let expected = (to_converge + between_looks / 2.0).min(goal.most_products as f64);

        let least = FIRST_LOOK.max(keep.div_ceil(self.sizes.block)) as f64;
        let most = if capacity == order { to_fill_space.ceil() } else { least.max(MOST_PRODUCTS) };
        expected.max(least).min(most)
    }

    /// The cost of the whole search on the job's spectrum, with any new start on a wider block.
    pub fn cost(&self, goal: &Goal) -> Cost {
        let Sizes { order, count, block, capacity, .. } = self.sizes;
        let decay = &self.job.decay;
        let cost = self.cost_of(self.products(goal, decay));
        let fall_over_a_block = 1.0 - decay.past(block as f64);
        let is_cluster = fall_over_a_block <= CLUSTER_WIDTH * goal.residual(1.0, decay.range);
        if is_cluster && count > block && capacity < order {
            return cost.then(self.widened().cost(goal));
        }
        cost
    }

    /// The cost of a search that takes so many `products`.
    pub fn cost_of(&self, products: f64) -> Cost {
        let Sizes { order, block, keep, capacity, .. } = self.sizes;
        let job = &self.job;
        let vectors = products * block as f64;
        let restarts = (vectors - capacity as f64).max(0.0) / (capacity - keep).max(block) as f64;
        // The basis grows to this size, and after a restart it runs from `keep` up to it again.
        let largest_size = capacity.min(vectors as usize);
        let usual_size = (keep.min(largest_size) + largest_size) / 2;
        let swept = if restarts > 0.0 { usual_size } else { largest_size / 2 };

        let start = job.scalar(STEPS_A_RANDOM_ENTRY * order as f64 * block as f64)
            + Cost::matrix(order + PADDING, order.min(capacity + block))
            + Cost::matrix(capacity, capacity);
        let step = self.product
            + job.sweep(order, 2 * block, block)
            + job.product(3 * block, order, block)
            + job.sweep(order, swept, block);
        // Looks begin once there are `keep` vectors, and cost a share of what the products do.
        let look = self.look(usual_size);
        let looks_a_product = (self.product.seconds / (PATIENCE * look.seconds)).min(1.0);
        let looks = (products - (keep / block) as f64).max(0.0) * looks_a_product;
        // The Ritz vectors are formed at each restart, and at the end.
        let ritz_vectors = self.look(largest_size) + job.product(order, largest_size, keep);
        let memory_if_full = self.look(capacity).memory();
        // The basis shrinks to the Ritz vectors before those are copied.
        let copy = Cost::matrix(order, (2 * keep).saturating_sub(capacity + block));

        start
            + (step * products)
                .then(look * looks)
                .then(ritz_vectors * (1.0 + restarts) + copy)
                .then(memory_if_full)
    }

    /// The cost of a look at a basis of this `size`.
    fn look(&self, size: usize) -> Cost {
        let Sizes { count, keep, is_lean, .. } = self.sizes;
        match is_lean {
            true => self.job.leading_eigen(size, count.min(size)),
            false => self.job.eigen(size, keep.min(size)),
        }
    }

    /// The plan for a block twice as wide, whose products take twice the work in as many passes.
    fn widened(&self) -> Self {
        let product = Cost { passes: self.product.passes, ..self.product + self.product };
        Self { job: self.job, sizes: self.sizes.widened(), product }
    }
}
