//! The part of the spectrum that a model left out, as some of its rows show it.

use pcalab_linalg::dense::product;
use pcalab_linalg::factor::{Eigen, symmetric_eigen};

use crate::{Mat, Result};

/// The spectrum of the residuals of m rows.
pub(super) struct Residuals {
    /// The eigenvalues of their scatter matrix, descending.
    values: Vec<f64>,
    /// Each row's squared score on each eigenvector.
    pub masses: Mat<f64>,
}

impl Residuals {
    /// From the m × d residuals themselves, if d is the shorter side.
    pub fn of_rows(rows: &Mat<f64>) -> Result<Self> {
        let scatter = product(rows.transpose(), rows.as_ref());
        let Eigen { values, vectors, .. } = symmetric_eigen(scatter.as_ref(), scatter.nrows())?;
        let scores = product(rows.as_ref(), vectors.as_ref());
        let masses = Mat::from_fn(rows.nrows(), values.len(), |i, j| scores[(i, j)].powi(2));
        Ok(Self { values, masses })
    }

    /// From their m × m Gram matrix.
    pub fn of_gram(gram: &Mat<f64>) -> Result<Self> {
        let Eigen { values, vectors, .. } = symmetric_eigen(gram.as_ref(), gram.nrows())?;
        let mass = |i: usize, j: usize| vectors[(i, j)].powi(2) * values[j].max(0.0);
        let masses = Mat::from_fn(gram.nrows(), values.len(), mass);
        Ok(Self { values, masses })
    }

    /// Multiplies every square by `factor`.
    pub fn scale(&mut self, factor: f64) {
        self.masses *= factor;
        for value in &mut self.values {
            *value *= factor;
        }
    }

    /// The eigenvalues as they would be among so many `rows`, of which these are a sample.
    ///
    /// With G the rows' Gram matrix, tr G² and tr G³ are sums over single rows, pairs and triples. Each
    /// kind is scaled up by how many more of them there are. That gives the mean and the variance of
    /// the eigenvalues, each weighted by its size. They stay under the `ceiling`, which is the last
    /// eigenvalue of the model.
    pub fn values_among(&self, rows: f64, ceiling: f64) -> Vec<f64> {
        let sample = self.masses.nrows() as f64;
        if sample == rows {
            return self.values.clone();
        }
        let trace = |power: i32| self.values.iter().map(|value| value.powi(power)).sum::<f64>();
        let mut diagonal_squares = 0.0;
        let mut diagonal_cubes = 0.0;
        let mut pair_cubes = 0.0;
        for masses in self.masses.row_iter() {
            let diagonal = masses.sum();
            let squares: f64 =
                masses.iter().zip(&self.values).map(|(mass, value)| mass * value).sum();
            diagonal_squares += diagonal.powi(2);
            diagonal_cubes += diagonal.powi(3);
            pair_cubes += 3.0 * diagonal * (squares - diagonal.powi(2));
        }
        let pairs = (rows - 1.0) / (sample - 1.0);
        let triples = pairs * (rows - 2.0) / (sample - 2.0).max(1.0);
        let squares = diagonal_squares + pairs * (trace(2) - diagonal_squares);
        let cubes = diagonal_cubes
            + pairs * pair_cubes
            + triples * (trace(3) - diagonal_cubes - pair_cubes);

        let mean_and_deviation = |squares: f64, cubes: f64| {
            let mean = squares / trace(1);
            (mean, (cubes / trace(1) - mean * mean).max(0.0).sqrt())
        };
        let (own_mean, own_deviation) = mean_and_deviation(trace(2), trace(3));
        let (mean, deviation) = mean_and_deviation(squares, cubes);
        // The largest must be about one spacing under the ceiling, or the two would seem to be tied.
        let count = self.values.len() as f64;
        let room = (ceiling - mean).max(0.0) * count / (count + 2.0);
        let stretch = if own_deviation > 0.0 {
            (deviation / own_deviation).min(room / (self.values[0] - own_mean).abs())
        } else {
            1.0
        };
        // With no residuals at all the means are NaN, and `max` makes each value zero.
        self.values.iter().map(|value| (mean + stretch * (value - own_mean)).max(0.0)).collect()
    }
}
