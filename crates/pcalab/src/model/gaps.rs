//! What a model does with rows that have gaps.

use pcalab_linalg::dense::fill;
use pcalab_linalg::statistics::{chi_squared_to_normal, normal_to_chi_squared};
use rayon::prelude::*;

use super::Model;
use super::limits::{HeldOut, held_out};
use crate::outliers::{Distance, picked};
use crate::ppca::LatentModel;
use crate::rows::check_finite;
use crate::{AsMatrix, FloatOf, Mat, MatMut, Precision, Real, Result, Source, Stored};

/// Rows that had gaps.
pub(super) struct FilledRows {
    rows: Stored,
    /// Those of the rows as they were filled.
    pub distances: Vec<Distance>,
    /// How many each had.
    pub gaps: Vec<usize>,
}

impl Model {
    /// `rows` with each NaN filled as the training data's were: with a mean, or by probabilistic PCA.
    /// With steps, it gives the chosen columns, scaled to any row total and with no logarithm.
    pub fn impute<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Mat<FloatOf<M>>> {
        let whole = self.impute_source(rows.as_source())?;
        let (rows, columns) = whole.source().shape();
        Ok(fill(rows, columns, |i, j| whole.source().get(i, j)))
    }

    /// [`impute`](Self::impute) for rows whose precision is known only at run time.
    pub fn impute_source(&self, rows: Source<'_>) -> Result<Stored> {
        if let Some(preparer) = &self.encoder.preparer {
            return self.impute_after(preparer, rows);
        }
        if let Some(filled) = self.encoder.fill(rows)? {
            return Ok(filled);
        }
        check_finite(rows)?;
        Ok(rows.pick(&Vec::from_iter(0..rows.shape().0)))
    }

    /// The distances of `rows` that have gaps. `variance` is that of a new row in each direction outside
    /// the span, if it is known.
    pub(super) fn distances_with_gaps(
        &self,
        rows: Source<'_>,
        variance: Option<f64>,
    ) -> Result<Vec<Distance>> {
        let filled = self.filled_rows(rows)?;
        Ok(self.as_if_whole(
            &filled.distances,
            &filled.gaps,
            variance.unwrap_or(self.variance_outside()),
        ))
    }

    /// `rows` filled from the model's own axes, and measured.
    pub(super) fn filled_rows(&self, rows: Source<'_>) -> Result<FilledRows> {
        let filled = self.filled_from_axes(rows)?;
        let mut distances = self.distances_from(self.axes()?, filled.source(), &[]);
        let gaps = gap_counts(rows);
        for (distance, &gaps) in distances.iter_mut().zip(&gaps) {
            if gaps == self.n_features() {
                *distance = Distance::MISSING;
            }
        }
        Ok(FilledRows { rows: filled, distances, gaps })
    }

    /// The [held-out](held_out) distances of a `sample` of fitted rows that had gaps, and that variance.
    pub(super) fn held_out_with_gaps(
        &self,
        filled: &FilledRows,
        sample: &[usize],
    ) -> Result<(HeldOut, f64)> {
        let gaps = picked(&filled.gaps, sample);
        let whole = self.n_features() - self.rank();
        let spare: usize = gaps.iter().map(|&gaps| whole.saturating_sub(gaps).max(1)).sum();
        let observed = spare as f64 / (gaps.len() * whole.max(1)) as f64;
        let held = held_out(self, filled.rows.source(), &filled.distances, sample, observed)?;
        let stretched = |(row, &gaps): (&Distance, &usize)| {
            let stretch = (gaps < whole).then(|| (whole as f64 / (whole - gaps) as f64).sqrt())?;
            Some(Distance { orthogonal: row.orthogonal * stretch, ..*row })
        };
        let stretched: Vec<Distance> =
            held.distances.iter().zip(&gaps).filter_map(stretched).collect();
        let variance = self.residual_variance(&stretched);
        Ok((
            HeldOut { distances: self.as_if_whole(&held.distances, &gaps, variance), ..held },
            variance,
        ))
    }

    /// The variance of the training rows in each direction outside the span.
    fn variance_outside(&self) -> f64 {
        let left_out = self.total_variance() - self.explained_variance().iter().sum::<f64>();
        left_out.max(0.0) / (self.n_features() - self.rank()).max(1) as f64
    }

    /// `rows` filled from the model's own axes. That is done in `f64`, so that it rounds nothing.
    fn filled_from_axes(&self, rows: Source<'_>) -> Result<Stored> {
        self.check_total_is_known()?;
        let latent = LatentModel::along_axes(
            self.mean().to_vec(),
            self.scale(),
            self.axes()?,
            self.explained_variance(),
            self.variance_outside(),
            self.total_variance(),
        );
        if rows.precision() == Precision::F64 {
            return Ok(latent.impute(rows));
        }
        let widened = Stored::from_fn(Precision::F64, rows.shape(), |i, j| rows.get(i, j));
        Ok(latent.impute(widened.source()))
    }

    /// Filled from the model itself, a gap adds nothing to its row's residual, which is then χ² on fewer
    /// degrees of freedom. It is moved to the same quantile of the χ² for a whole row, by way of their cube
    /// roots, which are nearly normal. So one limit serves every row.
    pub(super) fn as_if_whole(
        &self,
        distances: &[Distance],
        gaps: &[usize],
        variance: f64,
    ) -> Vec<Distance> {
        let whole = (self.n_features() - self.rank()) as f64;
        let adjust = |(row, &gaps): (&Distance, &usize)| {
            if row.is_missing() || gaps == 0 || variance == 0.0 || row.orthogonal.is_infinite() {
                return *row;
            }
            let own = whole - gaps as f64;
            if own < 1.0 {
                // Its cells are too few to leave a residual, so it gets a typical one.
                return Distance { orthogonal: (whole * variance).sqrt(), ..*row };
            }
            let normal = chi_squared_to_normal(row.orthogonal.powi(2) / variance, own);
            let residual = variance * normal_to_chi_squared(normal, whole);
            Distance { orthogonal: residual.sqrt(), ..*row }
        };
        distances.iter().zip(gaps).map(adjust).collect()
    }
}

/// How many cells of each row are missing.
fn gap_counts(rows: Source<'_>) -> Vec<usize> {
    let (count, columns) = rows.shape();
    let gaps = |i: usize| (0..columns).filter(|&j| rows.get(i, j).is_nan()).count();
    (0..count).into_par_iter().map(gaps).collect()
}

/// The rows whose cells are all missing.
pub(super) fn empty_rows(rows: Source<'_>) -> Vec<usize> {
    (0..rows.shape().0).filter(|&row| rows.is_empty_row(row)).collect()
}

/// Marks these `rows` of `results` as missing.
pub(super) fn blank<T: Real>(mut results: MatMut<'_, T>, rows: &[usize]) {
    for &row in rows {
        results.as_mut().row_mut(row).fill(T::from_f64(f64::NAN));
    }
}
