//! A model as a normal distribution, as in Tipping and Bishop's probabilistic PCA: its variance is λⱼ
//! along each axis, and the noise variance σ² in every other direction. Whitening plays no part.

use std::f64::consts::TAU;

use pcalab_linalg::dense::product;

use super::Model;
use super::basis::Projection;
use crate::outliers::Distance;
use crate::rows::{check_no_infinity, check_width};
use crate::{AsMatrix, Error, Mat, Precision, Result, Source, Tolerance};

impl Model {
    /// The d × d covariance matrix that a model with axes stands for, in the data's own units.
    pub fn covariance(&self) -> Result<Mat<f64>> {
        self.function_of_covariance(|variance| variance)
    }

    /// Its inverse, if it has one.
    pub fn inverse_covariance(&self) -> Result<Mat<f64>> {
        self.check_invertible()?;
        self.function_of_covariance(f64::recip)
    }

    /// The logarithm of the density at each of m × d `rows`. Under [`Impute::Ppca`](crate::Impute::Ppca) it is
    /// that of the cells which are there. With steps, it is that of the [prepared](Self::prepare) rows.
    pub fn log_likelihood<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Vec<f64>> {
        self.log_likelihood_source(rows.as_source())
    }

    /// [`log_likelihood`](Self::log_likelihood) for rows whose precision is known only at run time.
    pub fn log_likelihood_source(&self, rows: Source<'_>) -> Result<Vec<f64>> {
        self.check_invertible()?;
        self.map_prepared(rows, Self::log_densities)
    }

    fn log_densities(&self, rows: Source<'_>) -> Result<Vec<f64>> {
        if let Projection::Probabilistic = self.basis.projection
            && let Some(latent) = &self.encoder.latent
        {
            check_width(rows, self.n_features(), "for this model")?;
            check_no_infinity(rows)?;
            return Ok(latent.log_likelihood(rows));
        }
        let others = self.n_features() - self.n_components();
        let noise = self.noise_variance();
        let variances = self.explained_variance().iter().chain(std::iter::repeat_n(&noise, others));
        let constant = variances.map(|variance| TAU.ln() + variance.ln()).sum::<f64>()
            + self.scale().into_iter().flatten().map(|scale| 2.0 * scale.ln()).sum::<f64>();
        // The two distances are measured apart, so a small σ² does not swamp the part along the axes.
        let density = |row: &Distance| {
            let outside = if others == 0 { 0.0 } else { row.orthogonal / noise.sqrt() };
            -0.5 * (constant + row.score * row.score + outside * outside)
        };
        Ok(self.distances_given(rows, None)?.iter().map(density).collect())
    }

    /// f(D)·(V·f(Λ)·Vᵀ + f(σ²)·(I − VVᵀ))·f(D), for f a power and D the columns' scales.
    fn function_of_covariance(&self, f: fn(f64) -> f64) -> Result<Mat<f64>> {
        self.check_total_is_known()?;
        let axes = self.axes()?;
        let columns = self.n_features();
        let base = if self.n_components() < columns { f(self.noise_variance()) } else { 0.0 };
        let stretched = Mat::from_fn(columns, axes.ncols(), |i, j| {
            axes[(i, j)] * (f(self.explained_variance()[j]) - base)
        });
        let mut matrix = product(stretched.as_ref(), axes.transpose());
        for (i, j) in (0..columns).flat_map(|j| (j..columns).map(move |i| (i, j))) {
            let entry = matrix[(i, j)] + if i == j { base } else { 0.0 };
            let entry = entry * f(self.encoder.unit(i)) * f(self.encoder.unit(j));
            matrix[(i, j)] = entry;
            matrix[(j, i)] = entry;
        }
        Ok(matrix)
    }

    fn check_invertible(&self) -> Result<()> {
        self.axes()?;
        self.check_total_is_known()?;
        let rank = self.rank();
        let columns = self.n_features();
        let rounding = Tolerance::rounding(Precision::F64).powi(2) * self.total_variance();
        if rank < self.n_components() || (rank < columns && self.noise_variance() <= rounding) {
            return Err(Error::Singular { rank, columns });
        }
        if self.preprocessing().standardize
            && let Some(column) = self.constant_columns().first()
        {
            let name = format!("the scale of column {} (counting from 1)", column + 1);
            let allowed = "above 0 for the covariance to have an inverse; leave the column out";
            return Err(Error::invalid(name, 0, allowed));
        }
        Ok(())
    }
}
