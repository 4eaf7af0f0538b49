//! Block Lanczos with full reorthogonalisation and thick restarts.
//!
//! The basis V spans a random block Ω and its images SΩ, S²Ω, … The eigenpairs (θ, y) of VᵀSV give
//! the Ritz pairs (θ, Vy). Only the newest block's image leaves the basis, so each residual is
//! known without another product. A full basis shrinks to its best Ritz vectors and goes on.

use pcalab_linalg::dense::{Basis, column_norms, orthonormalize, product, sweep};
use pcalab_linalg::factor::{Eigen, leading_eigen, symmetric_eigen};
use pcalab_linalg::large_zeros;
use pcalab_linalg::random::Random;

use super::SymmetricOperator;
use crate::{Mat, MatRef, Result};

/// The state of the iteration on a symmetric matrix S.
pub struct Lanczos {
    /// V, followed by the pending block, which is the next to be multiplied.
    basis: Basis,
    /// VᵀSV.
    projected: Mat<f64>,
    /// The coordinates of the newest block's image along the pending block.
    coupling: Mat<f64>,
    /// The vectors in each product.
    block: usize,
    /// The vectors in V.
    size: usize,
    /// In exact arithmetic, the pending block's image is orthogonal to the vectors before this one.
    first_coupled: usize,
}

/// A node of the Gauss quadrature that Lanczos steps make over the spectrum.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The Ritz value.
    pub value: f64,
    /// The norm of its residual. Some eigenvalue lies within this distance of the value.
    pub residual: f64,
    /// About the share of all the eigenvalues that this node stands for. The weights add up to 1.
    pub weight: f64,
}

impl Lanczos {
    /// Starts from a random `block` of vectors of length `order`, with room for `capacity` of them.
    pub fn new(order: usize, block: usize, capacity: usize, seed: u64) -> Self {
        let mut basis = Basis::zeros(order, order.min(capacity + block));
        basis.as_mut().subcols_mut(0, block).copy_from(Random::new(seed).orthonormal(order, block));
        Self {
            basis,
            projected: large_zeros(capacity, capacity),
            coupling: Mat::new(),
            block,
            size: 0,
            first_coupled: 0,
        }
    }

    /// The vectors in V.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The vectors in the pending block. There are none once V spans the whole space.
    pub fn pending(&self) -> usize {
        self.block.min(self.basis.as_ref().nrows() - self.size)
    }

    /// Takes the pending block into V, and makes the next from the part of its image that V lacks.
    pub fn step(&mut self, operator: &dyn SymmetricOperator) -> Result<()> {
        let newest = self.size..self.size + self.pending();
        let coupled = self.first_coupled;
        let images = operator.apply(self.basis.as_ref().get(.., newest.clone()))?;
        self.size = newest.end;
        self.first_coupled = newest.start;

        let size = self.size;
        let end = size + self.pending();
        self.basis.as_mut().get_mut(.., size..end).copy_from(images.subcols(0, end - size));
        // Nearly all that cancels is along the coupled vectors. What is left along the basis after a
        // round against those is rounding error, so one more round nearly always removes it.
        sweep(self.basis.as_mut().get_mut(.., coupled..end), size - coupled);
        orthonormalize(self.basis.as_mut().get_mut(.., ..end), size);

        let overlaps =
            product(self.basis.as_ref().get(.., coupled..end).transpose(), images.as_ref());
        for (offset, j) in newest.enumerate() {
            for i in coupled..=j {
                let overlap = overlaps[(i - coupled, offset)];
                self.projected[(i, j)] = overlap;
                self.projected[(j, i)] = overlap;
            }
        }
        self.coupling = overlaps.get(size - coupled.., ..).to_owned();
        Ok(())
    }

    /// Every Ritz value, and the leading `count` vectors y with their residuals.
    pub fn ritz_pairs(&self, count: usize) -> Result<Eigen> {
        Ok(self.with_residuals(symmetric_eigen(self.projection(), count.min(self.size))?))
    }

    /// [`ritz_pairs`](Self::ritz_pairs), with the other values only if they came free.
    pub fn leading_ritz_pairs(&self, count: usize) -> Result<Eigen> {
        Ok(self.with_residuals(leading_eigen(self.projection(), count.min(self.size))?))
    }

    fn projection(&self) -> MatRef<'_, f64> {
        self.projected.get(..self.size, ..self.size)
    }

    fn with_residuals(&self, eigen: Eigen) -> Eigen {
        let along_newest = eigen.vectors.get(self.first_coupled.., ..);
        let residuals = column_norms(product(self.coupling.as_ref(), along_newest).as_ref());
        Eigen { residuals, ..eigen }
    }

    /// These pairs, with the Ritz vectors Vy in place of the vectors y.
    pub fn into_expanded(mut self, eigen: Eigen) -> Eigen {
        self.basis.combine(eigen.vectors.as_ref());
        Eigen { vectors: self.basis.into_leading(eigen.vectors.ncols()), ..eigen }
    }

    /// Shrinks V to the Ritz vectors of these pairs, on which VᵀSV is diagonal. The pending block
    /// stays as it is.
    pub fn restart(&mut self, eigen: &Eigen) {
        let keep = eigen.vectors.ncols();
        let pending_count = self.pending();
        self.basis.combine(eigen.vectors.as_ref());
        let (old_basis, pending) = self.basis.as_mut().split_at_col_mut(self.size);
        let mut freed = old_basis.subcols_mut(keep, pending_count);
        freed.copy_from(pending.as_ref().subcols(0, pending_count));
        self.projected.fill(0.0);
        for j in 0..keep {
            self.projected[(j, j)] = eigen.values[j];
        }
        self.size = keep;
        self.first_coupled = 0;
    }

    /// The quadrature over the spectrum, largest value first. It is valid only before any restart.
    ///
    /// A node's weight is the squared part of its Ritz vector along Ω. Being random, Ω has about the
    /// same part along every eigenvector, so the weights count eigenvalues (Golub and Meurant).
    pub fn quadrature(&self) -> Result<Vec<Node>> {
        let eigen = self.ritz_pairs(self.size)?;
        let node = |j: usize| Node {
            value: eigen.values[j],
            residual: eigen.residuals[j],
            weight: eigen.vectors.get(..self.block, j).squared_norm_l2() / self.block as f64,
        };
        Ok((0..self.size).map(node).collect())
    }
}
