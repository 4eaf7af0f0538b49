//! What the cells that are there say about a row's hidden scores.

use std::f64::consts::TAU;

use pcalab_linalg::dense::{add_product, product};

use crate::packed;
use crate::{Mat, MatRef};

/// Rows taken together.
pub const BLOCK: usize = 128;
/// Normal equations lose as many digits as ‖W‖²/σ² has, so past this ratio a QR factorisation is used.
const MOST_CONDITION: f64 = 1e7;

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

/// The distribution of z for each row, and the logarithm of the determinant of its precision.
struct Scores {
    means: Mat<f64>,
    covariances: Mat<f64>,
    log_determinants: Vec<f64>,
}

impl<'a> Inference<'a> {
    pub fn new(loadings: MatRef<'a, f64>, noise: f64) -> Self {
        let mut outer = Mat::zeros(loadings.nrows(), packed::size(loadings.ncols()));
        packed::add_outer(&mut outer, noise.recip(), &loadings.to_owned());
        Self { loadings, noise, outer }
    }

    /// Given m × d centred `cells`, with NaN in the gaps.
    pub fn posterior(&self, mut cells: Mat<f64>) -> Posterior {
        let &Self { loadings, noise, .. } = self;
        let (rows, columns) = cells.shape();
        let order = loadings.ncols();
        let mut mask = Mat::zeros(rows, columns);
        for j in 0..columns {
            for (cell, mask) in cells.col_as_slice_mut(j).iter_mut().zip(mask.col_as_slice_mut(j)) {
                (*cell, *mask) = if cell.is_nan() { (0.0, 0.0) } else { (*cell, 1.0) };
            }
        }
        let is_stiff = loadings.squared_norm_l2() > MOST_CONDITION * noise;
        let Scores { means, covariances, log_determinants } = if is_stiff {
            self.by_rotations(&mask, &cells)
        } else {
            self.by_normal_equations(&mask, &cells)
        };

        let mut residuals = cells.clone();
        add_product(residuals.as_mut(), -1.0, means.as_ref(), loadings.transpose());
        let mut squares = vec![0.0; rows];
        let mut counts = vec![0.0; rows];
        for j in 0..columns {
            let column = residuals.col_as_slice(j).iter().zip(mask.col_as_slice(j));
            for ((sum, count), (residual, mask)) in squares.iter_mut().zip(&mut counts).zip(column)
            {
                *sum += mask * residual * residual;
                *count += mask;
            }
        }
        // xᵀC⁻¹x = ‖x − Wz‖²/σ² + ‖z‖², in which nothing cancels.
        let constant = (TAU * noise).ln();
        let density = |i: usize| {
            -0.5 * (counts[i] * constant
                + log_determinants[i]
                + squares[i] / noise
                + means.row(i).squared_norm_l2())
        };
        let log_likelihoods = (0..rows).map(density).collect();
        let unexplained: f64 = (0..order).map(|a| covariances.col(packed::at(a, a)).sum()).sum();
        let squares = squares.iter().sum::<f64>() + noise * ((rows * order) as f64 - unexplained);
        Posterior { mask, cells, means, covariances, squares, log_likelihoods }
    }

    /// Over a row's own cells, z has the covariance (I + WᵀW/σ²)⁻¹, and its mean is that times Wᵀx/σ².
    fn by_normal_equations(&self, mask: &Mat<f64>, cells: &Mat<f64>) -> Scores {
        let order = self.loadings.ncols();
        let mut covariances = product(mask.as_ref(), self.outer.as_ref());
        packed::add_identity(&mut covariances, order);
        let log_determinants = packed::invert(&mut covariances, order, 1.0);
        let means =
            packed::times(&covariances, &(product(cells.as_ref(), self.loadings) / self.noise));
        Scores { means, covariances, log_determinants }
    }

    /// The same from the R factor of I stacked on W/σ, which is never squared.
    fn by_rotations(&self, mask: &Mat<f64>, cells: &Mat<f64>) -> Scores {
        let (rows, columns) = cells.shape();
        let order = self.loadings.ncols();
        let weight = self.noise.sqrt().recip();
        let mut factors = Mat::zeros(rows, packed::size(order + 1));
        packed::add_identity(&mut factors, order);
        let mut equation = Mat::zeros(rows, order + 1);
        for j in 0..columns {
            for a in 0..=order {
                let (factor, column) =
                    if a < order { (self.loadings[(j, a)], mask) } else { (1.0, cells) };
                for (entry, cell) in
                    equation.col_as_slice_mut(a).iter_mut().zip(column.col_as_slice(j))
                {
                    *entry = weight * factor * cell;
                }
            }
            packed::add_row(&mut factors, &mut equation);
        }
        let rotated_cells = factors.subcols(packed::size(order), order).to_owned();
        let mut covariances = Mat::zeros(rows, packed::size(order));
        for b in 0..order {
            let unit = Mat::from_fn(rows, b + 1, |_, a| f64::from(a == b));
            packed::add_outer(&mut covariances, 1.0, &packed::solve_upper(&factors, unit));
        }
        let log_determinant =
            |i: usize| (0..order).map(|a| 2.0 * factors[(i, packed::at(a, a))].ln()).sum();
        Scores {
            means: packed::solve_upper(&factors, rotated_cells),
            covariances,
            log_determinants: (0..rows).map(log_determinant).collect(),
        }
    }
}
