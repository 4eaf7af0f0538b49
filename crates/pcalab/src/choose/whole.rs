//! Every eigenvalue of the data, with the small ones as accurate as the entries allow.

use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::factor::{eigen_by_svd, eigenvalues, symmetric_eigen};

use crate::{Data, Mat, MatRef, Precision, Result, Tolerance};

/// A Gram matrix keeps six digits of the eigenvalues above this share of the largest.
const RESOLVED: f64 = 1e6 * f64::EPSILON;
/// The vectors in one pass over sparse data.
const VECTORS_A_PASS: usize = 32;

/// The eigenpairs of the smaller of AᵀA and AAᵀ.
pub(super) struct Whole {
    /// Descending.
    pub values: Vec<f64>,
    /// A column for each value, if they were asked for.
    pub vectors: Mat<f64>,
}

impl Whole {
    /// The first `count` values, from the Gram matrix if that keeps six digits of the last.
    pub fn of(
        data: Data<'_>,
        count: usize,
        precision: Precision,
        with_vectors: bool,
    ) -> Result<Self> {
        let tall = data.in_f64().tall();
        let gram = tall.gram()?.matrix;
        let wanted = if with_vectors { gram.nrows() } else { 0 };
        let mut whole = if with_vectors {
            Self::of_gram(&gram)?
        } else {
            Self { values: eigenvalues(gram.as_ref())?, vectors: Mat::new() }
        };
        let last = whole.values.get(count - 1).copied().unwrap_or(0.0);
        if precision == Precision::F64 && last < RESOLVED * whole.values[0] {
            whole = if data.density().is_none() {
                let eigen = eigen_by_svd(tall.triangle(None)?.as_ref(), wanted)?;
                Self { values: eigen.values, vectors: eigen.vectors }
            } else if with_vectors {
                whole.refined(tall)?
            } else {
                Self::of_gram(&gram)?.refined(tall)?
            };
        }
        whole.values.resize(count, 0.0);
        Ok(whole)
    }

    fn of_gram(gram: &Mat<f64>) -> Result<Self> {
        let eigen = symmetric_eigen(gram.as_ref(), gram.nrows())?;
        Ok(Self { values: eigen.values, vectors: eigen.vectors })
    }

    /// Finds the unresolved pairs again from products alone, since a QR would fill sparse data in.
    ///
    /// With W their vectors, and V and Λ the other pairs, Y = Aᵀ(AW) errs only by ε·‖A‖·‖AW‖. Rounding has
    /// mixed a little of V into W, and the Schur complement WᵀY − (VᵀY)ᵀΛ⁻¹(VᵀY) takes that out again.
    fn refined(mut self, tall: Data<'_>) -> Result<Self> {
        let resolved = self.values.partition_point(|&value| value >= RESOLVED * self.values[0]);
        let (large, small) = self.vectors.split_at_col(resolved);
        let images = gram_times(tall, small)?;
        let mut mixed = product(large.transpose(), images.as_ref());
        for (mut row, value) in mixed.row_iter_mut().zip(&self.values) {
            row *= value.sqrt().recip();
        }
        let mut complement = product(small.transpose(), images.as_ref());
        add_product(complement.as_mut(), -1.0, mixed.transpose(), mixed.as_ref());
        let order = complement.nrows();
        let entry = |i: usize, j: usize| complement[(i, j)].midpoint(complement[(j, i)]);
        let within = Self::of_gram(&Mat::from_fn(order, order, entry))?;

        let rotated = product(small, within.vectors.as_ref());
        self.vectors.subcols_mut(resolved, order).copy_from(rotated);
        let floor =
            Tolerance::rounding(Precision::F64) * (self.values[0] * within.values[0].abs()).sqrt();
        let ceiling = self.values[resolved - 1];
        for (value, &found) in self.values[resolved..].iter_mut().zip(&within.values) {
            *value = if found > floor { found.min(ceiling) } else { 0.0 };
        }
        Ok(self)
    }
}

/// Aᵀ(A·`vectors`), a few at a time, so that their images are never all held.
fn gram_times(tall: Data<'_>, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let mut images = Mat::zeros(vectors.nrows(), vectors.ncols());
    for first in (0..vectors.ncols()).step_by(VECTORS_A_PASS) {
        let count = VECTORS_A_PASS.min(vectors.ncols() - first);
        images.subcols_mut(first, count).copy_from(tall.gram_times(vectors.subcols(first, count))?);
    }
    Ok(images)
}
