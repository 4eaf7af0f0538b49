//! Block Lanczos with full reorthogonalisation and thick restarts.
//!
//! The basis V spans a random block Ω and its images SΩ, S²Ω, … The eigenpairs (θ, y) of VᵀSV give
//! the Ritz pairs (θ, Vy). Only the newest block's image leaves the basis, so each residual is
//! known without another product. A full basis shrinks to its best Ritz vectors and goes on.

use pcalab_linalg::dense::{column_norms, orthonormalize, product};
use pcalab_linalg::factor::{Eigen, symmetric_eigen};
use pcalab_linalg::large_zeros;
use pcalab_linalg::random::Random;

use super::SymmetricOperator;
use crate::{Decay, Mat, Result};

pub struct Lanczos {
    /// V, and then the block that is still to be multiplied.
    basis: Mat<f64>,
    /// VᵀSV.
    projected: Mat<f64>,
    /// The newest block's image, along the pending block.
    onward: Mat<f64>,
    block: usize,
    /// The vectors in V.
    pub size: usize,
    /// The first of those that the pending block's image can meet, but for rounding.
    recent: usize,
}

impl Lanczos {
    pub fn new(dimension: usize, block: usize, capacity: usize, seed: u64) -> Self {
        let mut basis = large_zeros(dimension, dimension.min(capacity + block));
        basis.subcols_mut(0, block).copy_from(Random::new(seed).orthonormal(dimension, block));
        let (projected, onward) = (Mat::zeros(capacity, capacity), Mat::new());
        Self { basis, projected, onward, block, size: 0, recent: 0 }
    }

    /// The vectors in the pending block. None are once V spans everything.
    pub fn pending(&self) -> usize {
        self.block.min(self.basis.nrows() - self.size)
    }

    /// Takes the pending block into V, and makes the next from the part of its image that V lacks.
    pub fn step(&mut self, operator: &dyn SymmetricOperator) -> Result<()> {
        let (newest, recent) = (self.size..self.size + self.pending(), self.recent);
        let images = operator.apply(self.basis.get(.., newest.clone()))?;
        (self.size, self.recent) = (newest.end, newest.start);
        let (size, end) = (self.size, self.size + self.pending());
        self.basis.get_mut(.., size..end).copy_from(images.subcols(0, end - size));
        // Nearly all that cancels is along the recent vectors, which may take several rounds. What is
        // left along the others is rounding, so one round over the whole basis then does.
        orthonormalize(self.basis.get_mut(.., recent..end), size - recent);
        orthonormalize(self.basis.get_mut(.., ..end), size);
        let overlaps = product(self.basis.get(.., recent..end).transpose(), images.as_ref());
        for (offset, j) in newest.enumerate() {
            for i in recent..=j {
                let overlap = overlaps[(i - recent, offset)];
                (self.projected[(i, j)], self.projected[(j, i)]) = (overlap, overlap);
            }
        }
        self.onward = overlaps.get(size - recent.., ..).to_owned();
        Ok(())
    }

    /// Every Ritz value, and the leading `count` vectors y with their residuals.
    pub fn ritz_pairs(&self, count: usize) -> Result<Eigen> {
        let mut eigen =
            symmetric_eigen(self.projected.get(..self.size, ..self.size), count.min(self.size))?;
        let escaping = product(self.onward.as_ref(), eigen.vectors.get(self.recent.., ..));
        eigen.residuals = column_norms(escaping.as_ref());
        Ok(eigen)
    }

    /// Turns the vectors y into Vy.
    pub fn expand(&self, eigen: &mut Eigen) {
        eigen.vectors = product(self.basis.subcols(0, self.size), eigen.vectors.as_ref());
    }

    /// Keeps only these expanded pairs. S is diagonal on them, and the pending block carries on from them.
    pub fn restart(&mut self, eigen: &Eigen) {
        let (keep, next) = (eigen.vectors.ncols(), self.pending());
        let (kept, pending) = self.basis.split_at_col_mut(self.size);
        let (mut ritz, mut after) = kept.split_at_col_mut(keep);
        ritz.copy_from(&eigen.vectors);
        after.as_mut().subcols_mut(0, next).copy_from(pending.as_ref().subcols(0, next));
        self.projected.fill(0.0);
        (0..keep).for_each(|j| self.projected[(j, j)] = eigen.values[j]);
        (self.size, self.recent) = (keep, 0);
    }

    /// An estimate of the whole spectrum, for a search for `count` pairs. It holds until a restart.
    ///
    /// The Ritz values are the nodes of a Gauss quadrature over the spectrum, whose weights are the
    /// squares of the parts of their vectors along Ω. As Ω is random, a weight times the dimension is
    /// about the number of eigenvalues that its node stands for.
    pub fn decay(&self, count: usize) -> Result<Decay> {
        let (eigen, dimension) = (self.ritz_pairs(self.size)?, self.basis.nrows());
        let (mut points, mut passed) = (Vec::<(f64, f64)>::new(), 0.0);
        for (j, (&value, &residual)) in eigen.values.iter().zip(&eigen.residuals).enumerate() {
            let weight = eigen.vectors.get(..self.block, j).squared_norm_l2() / self.block as f64;
            let crowd = (weight * dimension as f64).max(1.0);
            let crowd = if residual < 0.1 * value && crowd < 4.0 { 1.0 } else { crowd };
            // A crowd well under the last node starts at once, and no higher than this.
            if crowd > 2.0 && points.last().is_none_or(|last| value + residual < 0.7 * last.1) {
                points.push((passed + 1.0, value + residual));
            }
            points.push((passed + (crowd + 1.0) / 2.0, value));
            passed += crowd;
        }
        Ok(Decay::through(count, dimension, &points))
    }
}
