//! What the cells that are there say about a row's hidden scores.

use std::f64::consts::TAU;

use pcalab_linalg::dense::{add_product, product};

use crate::packed;
use crate::{Mat, MatRef};

/// Rows taken together.
pub const BLOCK: usize = 128;

/// The model x = W·z + σ·e, for standard normal z and e.
pub struct Inference<'a> {
    /// W: d × q.
    loadings: MatRef<'a, f64>,
    /// σ².
    noise: f64,
    /// wwᵀ/σ² for each row w of W.
    outer: Mat<f64>,
}

/// For a block of m rows.
pub struct Posterior {
    /// m × d: 1 where there is a cell, and 0 in a gap.
    pub mask: Mat<f64>,
    /// m × d, with 0 in the gaps.
    pub cells: Mat<f64>,
    /// m × q: the mean of z.
    pub means: Mat<f64>,
    /// Its covariances, [packed].
    pub covariances: Mat<f64>,
    /// The expected sum of the squares of x − W·z over the cells that are there.
    pub squares: f64,
    /// The logarithm of the density of those cells, for each row.
    pub log_likelihoods: Vec<f64>,
}

impl<'a> Inference<'a> {
    pub fn new(loadings: MatRef<'a, f64>, noise: f64) -> Self {
        let mut outer = Mat::zeros(loadings.nrows(), packed::size(loadings.ncols()));
        packed::add_outer(&mut outer, noise.recip(), &loadings.to_owned());
        Self { loadings, noise, outer }
    }

    /// Given m × d centred `cells`, with NaN in the gaps.
    pub fn posterior(&self, mut cells: Mat<f64>) -> Posterior {
        let (&Self { loadings, noise, .. }, (rows, columns)) = (self, cells.shape());
        let (order, mut mask) = (loadings.ncols(), Mat::zeros(rows, columns));
        for j in 0..columns {
            for (cell, mask) in cells.col_as_slice_mut(j).iter_mut().zip(mask.col_as_slice_mut(j)) {
                (*cell, *mask) = if cell.is_nan() { (0.0, 0.0) } else { (*cell, 1.0) };
            }
        }
        // Over a row's own cells, z has the covariance (I + WᵀW/σ²)⁻¹, and its mean is that times Wᵀx/σ².
        let mut covariances = product(mask.as_ref(), self.outer.as_ref());
        (0..order).for_each(|a| {
            covariances
                .col_as_slice_mut(packed::at(a, a))
                .iter_mut()
                .for_each(|entry| *entry += 1.0)
        });
        let determinants = packed::invert(&mut covariances, order, 1.0);
        let means = packed::times(&covariances, &(product(cells.as_ref(), loadings) / noise));

        let mut residuals = cells.clone();
        add_product(residuals.as_mut(), -1.0, means.as_ref(), loadings.transpose());
        let (mut squares, mut counts) = (vec![0.0; rows], vec![0.0; rows]);
        for j in 0..columns {
            let column = residuals.col_as_slice(j).iter().zip(mask.col_as_slice(j));
            for ((sum, count), (residual, mask)) in squares.iter_mut().zip(&mut counts).zip(column)
            {
                (*sum, *count) = (*sum + mask * residual * residual, *count + mask);
            }
        }
        // xᵀC⁻¹x = ‖x − Wz‖²/σ² + ‖z‖², in which nothing cancels.
        let constant = (TAU * noise).ln();
        let density = |i: usize| {
            -0.5 * (counts[i] * constant
                + determinants[i]
                + squares[i] / noise
                + means.row(i).squared_norm_l2())
        };
        let log_likelihoods = (0..rows).map(density).collect();
        let unexplained: f64 = (0..order).map(|a| covariances.col(packed::at(a, a)).sum()).sum();
        let squares = squares.iter().sum::<f64>() + noise * ((rows * order) as f64 - unexplained);
        Posterior { mask, cells, means, covariances, squares, log_likelihoods }
    }
}
