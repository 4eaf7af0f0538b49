//! Block Lanczos with full reorthogonalisation and thick restarts.
//!
//! The basis V spans a random block Ω and its images SΩ, S²Ω, … The eigenpairs (θ, y) of VᵀSV give
//! the Ritz pairs (θ, Vy). Only the newest block's image leaves the basis, so each residual is
//! known without another product. A full basis shrinks to its best Ritz vectors and goes on.

use pcalab_linalg::dense::{column_norms, orthonormalize, product};
use pcalab_linalg::factor::{Eigen, symmetric_eigen};
use pcalab_linalg::large_zeros;
use pcalab_linalg::random::Gaussian;

use super::Operator;
use crate::{Cost, Mat, Precision, Result};

/// The sizes of a search for `count` pairs.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    dimension: usize,
    count: usize,
    /// Vectors in each product.
    pub block: usize,
    /// Vectors kept at a restart, and returned.
    keep: usize,
    /// Vectors at which the basis is full.
    capacity: usize,
}

/// What a search found. Residuals leave out the rounding in the operator's products.
pub struct Outcome {
    /// The pairs asked for, then some less accurate ones.
    pub eigen: Eigen,
    pub converged: bool,
    pub products: usize,
}

impl Outcome {
    /// Why the search stopped short, if it did.
    pub fn shortfall(&self) -> Option<String> {
        (!self.converged)
            .then(|| format!("it had not converged after {} iterations", self.products))
    }
}

impl Plan {
    /// For an operator that reads a large matrix, where a product costs the same for any block up
    /// to a cache line of vectors.
    pub fn for_passes(dimension: usize, count: usize, precision: Precision) -> Self {
        let line = 64 / precision.bytes();
        Self::new(dimension, count, count.div_ceil(4).next_multiple_of(line).min(48))
    }

    /// For an operator whose product takes twice as long for twice the vectors. Narrow blocks then
    /// do the least work in all.
    pub fn for_sparse(dimension: usize, count: usize) -> Self {
        Self::new(dimension, count, count.div_ceil(16).next_multiple_of(8).min(48))
    }

    pub fn new(dimension: usize, count: usize, block: usize) -> Self {
        let block = block.min(dimension);
        let keep = count + (count / 2).max(2 * block);
        let capacity = keep + count.max(10 * block);
        // A basis that would nearly fill the space may as well fill it, which is exact.
        let (keep, capacity) = if capacity + block < dimension {
            (keep, capacity)
        } else {
            (keep.min(dimension), dimension)
        };
        Self { dimension, count, block, keep, capacity }
    }

    /// The products that a decaying spectrum typically takes.
    pub fn typical_products(&self) -> usize {
        (12 + 3 * self.count / self.block).min(self.dimension.div_ceil(self.block))
    }

    /// The cost of one step, given that of its product.
    pub fn step_cost(&self, product: Cost) -> Cost {
        let projections = 15.0 * self.dimension as f64 * (self.capacity * self.block) as f64;
        let share_of_restart =
            self.block as f64 / (self.capacity - self.count).max(self.block) as f64;
        product
            + Cost {
                parallel: projections,
                ..Cost::matrix(self.dimension, self.capacity + 2 * self.keep + 3 * self.block)
            }
            + Cost::orthonormalize(self.dimension, self.block)
            + Cost::eigen(self.capacity) * (2.0 * share_of_restart)
    }

    /// Searches until each pair's residual is at most `target(θ, θ₁)`, or `budget` products are spent.
    pub fn solve(
        self,
        operator: &dyn Operator,
        target: &dyn Fn(f64, f64) -> f64,
        budget: usize,
        seed: u64,
    ) -> Result<Outcome> {
        let (mut plan, mut spent) = (self, 0);
        loop {
            let mut outcome = plan.search(operator, target, budget.saturating_sub(spent), seed)?;
            spent += outcome.products;
            outcome.products = spent;
            if !outcome.converged || !plan.may_hide_a_copy(&outcome.eigen.values, target) {
                return Ok(outcome);
            }
            plan = Self::new(plan.dimension, plan.count, 2 * plan.block);
        }
    }

    /// A block of b vectors sees at most b copies of a repeated eigenvalue, and small residuals do
    /// not reveal the others. So b near-equal values with smaller ones after them call for a wider block.
    fn may_hide_a_copy(&self, values: &[f64], target: &dyn Fn(f64, f64) -> f64) -> bool {
        let (largest, last) = (values[0], values[self.count - 1]);
        let suspect = |run: &[f64]| {
            let resolution = target(run[0], largest);
            run[0] - run[self.block - 1] <= 100.0 * resolution && run[0] - last > resolution
        };
        values.len() < self.dimension && values[..self.count - 1].windows(self.block).any(suspect)
    }

    fn search(
        &self,
        operator: &dyn Operator,
        target: &dyn Fn(f64, f64) -> f64,
        budget: usize,
        seed: u64,
    ) -> Result<Outcome> {
        let Self { dimension, count, block, keep, capacity } = *self;
        let mut basis = large_zeros(dimension, dimension.min(capacity + block));
        basis.subcols_mut(0, block).copy_from(Gaussian::new(seed).orthonormal(dimension, block));
        let mut projected = Mat::zeros(capacity, capacity);
        let (mut size, mut next, mut products, mut unchecked) = (0, block, 0, 0.0);
        let mut recent = 0;
        let step_seconds = operator.cost(block).seconds();
        loop {
            // Extend the basis by the part of S·(newest block) that it lacks. But for rounding, that
            // image meets only the `recent` vectors, so the others need be swept just once.
            let images = operator.apply(basis.subcols(size, next))?;
            let newest = size..size + next;
            (size, products, unchecked) = (newest.end, products + 1, unchecked + step_seconds);
            next = block.min(dimension - size);
            basis.subcols_mut(size, next).copy_from(images.subcols(0, next));
            orthonormalize(basis.get_mut(.., recent..size + next), size - recent);
            orthonormalize(basis.subcols_mut(0, size + next), size);
            let overlaps = product(basis.get(.., recent..size + next).transpose(), images.as_ref());
            for (offset, j) in newest.clone().enumerate() {
                for i in recent..=j {
                    let overlap = overlaps[(i - recent, offset)];
                    (projected[(i, j)], projected[(j, i)]) = (overlap, overlap);
                }
            }
            let onward = overlaps.get(size - recent.., ..);
            recent = newest.start;

            // Look at the Ritz pairs when that costs no more than the products since the last look.
            // The first few products cannot yet tell a leading value from a flat crowd just under it.
            let (exact, full, spent) = (next == 0, size + next > capacity, products >= budget);
            let due = products >= 3 && size >= keep && unchecked >= Cost::eigen(size).seconds();
            if size < count || !(exact || full || spent || due) {
                continue;
            }
            unchecked = 0.0;
            let mut eigen = symmetric_eigen(projected.get(..size, ..size), keep.min(size))?;
            let escaping = product(onward, eigen.vectors.get(newest, ..));
            eigen.residuals = column_norms(escaping.as_ref());
            let converged = (0..count).all(|j| {
                eigen.residuals[j] <= target(eigen.values[j].max(0.0), eigen.values[0].max(0.0))
            });
            if !(converged || spent || full) {
                continue;
            }
            eigen.vectors = product(basis.subcols(0, size), eigen.vectors.as_ref());
            if converged || spent {
                return Ok(Outcome { eigen, converged, products });
            }

            // Restart: S is diagonal on the Ritz vectors, and the pending block carries on from them.
            let (kept, pending) = basis.split_at_col_mut(size);
            let (mut ritz, mut after) = kept.split_at_col_mut(keep);
            ritz.copy_from(&eigen.vectors);
            after.as_mut().subcols_mut(0, next).copy_from(pending.as_ref().subcols(0, next));
            projected.fill(0.0);
            (0..keep).for_each(|j| projected[(j, j)] = eigen.values[j]);
            (size, recent) = (keep, 0);
        }
    }
}
