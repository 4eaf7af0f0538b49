//! Centring and scaling a user's [`Operator`], by its products alone.

use pcalab_linalg::ColumnTransform;
use pcalab_linalg::dense::{center_columns, column_norms};
use pcalab_linalg::random::Random;

use super::moments::ColumnStatistics;
use crate::{Error, Mat, MatRef, Operator, Result};

/// The vectors in each product while the columns are measured.
const BLOCK: usize = 32;
/// The random vectors that show the size of each column, where that is only estimated.
const PROBES: usize = 4;

/// X·`vectors`, checked.
fn times(operator: &dyn Operator, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
    checked(operator.times(vectors)?, (operator.shape().0, vectors.ncols()))
}

/// Xᵀ·`vectors`, checked.
fn transposed_times(operator: &dyn Operator, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
    checked(operator.transposed_times(vectors)?, (operator.shape().1, vectors.ncols()))
}

fn checked(product: Mat<f64>, (rows, columns): (usize, usize)) -> Result<Mat<f64>> {
    let name = "a product of the operator";
    if product.shape() != (rows, columns) {
        let shape = format!("{} × {}", product.nrows(), product.ncols());
        return Err(Error::invalid(name, shape, format!("{rows} × {columns}")));
    }
    if !product.is_all_finite() {
        return Err(Error::invalid(name, "NaN or infinite in places", "finite"));
    }
    Ok(product)
}

/// Refuses an `operator` whose two products are not those of one matrix, since uᵀ(Xv) = (Xᵀu)ᵀv.
pub(crate) fn check_transpose(operator: &dyn Operator) -> Result<()> {
    let (rows, columns) = operator.shape();
    let mut random = Random::new(0);
    let left = random.matrix(rows, PROBES);
    let right = random.matrix(columns, PROBES);
    let forward = left.transpose() * times(operator, right.as_ref())?;
    let backward = transposed_times(operator, left.as_ref())?.transpose() * &right;
    if (&forward - &backward).norm_l2() > operator.precision().epsilon().sqrt() * forward.norm_l2()
    {
        let name = "the operator's transposed product";
        return Err(Error::invalid(
            name,
            "that of another matrix",
            "that of its transpose, to the precision of its type",
        ));
    }
    Ok(())
}

fn means(operator: &dyn Operator) -> Result<Vec<f64>> {
    let rows = operator.shape().0;
    let shares = Mat::full(rows, 1, (rows as f64).recip());
    Ok(transposed_times(operator, shares.as_ref())?.col_as_slice(0).into())
}

/// The means of the columns, and a rough size for each, from two products.
pub(crate) fn estimate_columns(operator: &dyn Operator) -> Result<ColumnStatistics> {
    // For a random, centred u, the square of (Xᵀu)ⱼ is on average column j's sum of squares.
    let mut probes = Random::new(0).matrix(operator.shape().0, PROBES) / (PROBES as f64).sqrt();
    center_columns(probes.as_mut());
    let norms = column_norms(transposed_times(operator, probes.as_ref())?.transpose());
    let mean = means(operator)?.into_iter().map(|mean| (mean, 0.0)).collect();
    Ok(ColumnStatistics { mean, norms })
}

/// The means and sizes of the columns, from every entry. That takes min(n, d) vectors.
pub(crate) fn measure_columns(operator: &dyn Operator) -> Result<ColumnStatistics> {
    let (rows, columns) = operator.shape();
    let mut mean = means(operator)?;
    let mut norms = vec![0.0f64; columns];
    let mut lowest = vec![f64::INFINITY; columns];
    let mut highest = vec![f64::NEG_INFINITY; columns];
    let mut take_in = |entries: MatRef<'_, f64>, first_column: usize| {
        for (j, column) in (first_column..).zip(entries.col_iter()) {
            let centred = Mat::from_fn(column.nrows(), 1, |i, _| column[i] - mean[j]);
            norms[j] = norms[j].hypot(centred.norm_l2());
            lowest[j] = column.iter().copied().fold(lowest[j], f64::min);
            highest[j] = column.iter().copied().fold(highest[j], f64::max);
        }
    };
    let short_side = rows.min(columns);
    for first in (0..short_side).step_by(BLOCK) {
        let count = BLOCK.min(short_side - first);
        let units = Mat::from_fn(short_side, count, |i, j| f64::from(i == first + j));
        if columns <= rows {
            take_in(times(operator, units.as_ref())?.as_ref(), first);
        } else {
            take_in(transposed_times(operator, units.as_ref())?.transpose(), 0);
        }
    }
    // The mean of a constant column was rounded, which must not pass for a variance.
    for j in (0..columns).filter(|&j| lowest[j] == highest[j]) {
        mean[j] = lowest[j];
        norms[j] = 0.0;
    }
    Ok(ColumnStatistics { mean: mean.into_iter().map(|mean| (mean, 0.0)).collect(), norms })
}

/// A = X·S − 1·cᵀ, where S scales the columns and c holds their scaled means.
#[derive(Clone, Copy)]
pub(crate) struct OperatorPass<'a> {
    pub operator: &'a dyn Operator,
    pub transform: &'a ColumnTransform,
}

impl OperatorPass<'_> {
    /// c, as one column.
    pub fn scaled_means(self) -> Mat<f64> {
        let ColumnTransform { shift, scale, offset } = self.transform;
        Mat::from_fn(shift.len(), 1, |j, _| shift[j] * scale[j] - offset[j])
    }

    pub fn times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let scale = &self.transform.scale;
        let scaled = Mat::from_fn(scale.len(), vectors.ncols(), |j, a| scale[j] * vectors[(j, a)]);
        let product = times(self.operator, scaled.as_ref())?;
        let of_mean = self.scaled_means().transpose() * vectors;
        Ok(Mat::from_fn(product.nrows(), product.ncols(), |i, a| product[(i, a)] - of_mean[(0, a)]))
    }

    pub fn transposed_times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let scale = &self.transform.scale;
        let product = transposed_times(self.operator, vectors)?;
        let means = self.scaled_means();
        let sums: Vec<f64> = vectors.col_iter().map(|vector| vector.sum()).collect();
        let entry = |j: usize, a: usize| scale[j] * product[(j, a)] - means[(j, 0)] * sums[a];
        Ok(Mat::from_fn(scale.len(), sums.len(), entry))
    }
}
