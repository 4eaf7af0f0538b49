//! Methods just as they stand in print, to measure beside the backends.

use pcalab::backends::{self, Covariance, Randomized};
use pcalab::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Error, Family, Job, Mat,
    Precision, Request, Result, Setting,
};
use pcalab_linalg::dense::{orthonormalize, product};
use pcalab_linalg::factor::{eigen_by_svd, symmetric_eigen};
use pcalab_linalg::random::Random;

/// The built-in backends, and these.
pub fn registry() -> Vec<Box<dyn Backend>> {
    backends::registry()
        .into_iter()
        .chain([Box::new(Textbook) as _, Box::new(RangeFinder::default()) as _])
        .collect()
}

fn unverified(name: &'static str, method: &'static str) -> Description {
    Description {
        name,
        method,
        family: Family::Classical,
        accuracy: Accuracy::Unverified,
        access: Access::Passes,
    }
}

/// The eigenpairs of XᵀX − n·μμᵀ, with every sum in the data's precision. The two terms are each of
/// size n·μ², so their difference is left with an error of ε·n·μ².
#[derive(Clone, Copy, Debug)]
pub struct Textbook;

impl Backend for Textbook {
    fn describe(&self) -> Description {
        unverified("textbook", "XᵀX minus the mean term")
    }

    fn cost(&self, job: &Job) -> Cost {
        Covariance.cost(job) * 100.0
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        if data.preprocessing() != Default::default() {
            return Err(Error::Unsuited { backend: "textbook", reason: "it only centres".into() });
        }
        let source = data.rows()?;
        let (rows, columns) = data.shape();
        let unit = data.unit()?;
        let round = |value: f64| data.precision().round(value);
        let sum =
            |term: &dyn Fn(usize) -> f64| (0..rows).fold(0.0, |sum, i| round(sum + round(term(i))));
        let means: Vec<f64> =
            (0..columns).map(|j| round(sum(&|i| source.get(i, j)) / rows as f64)).collect();
        let scatter = Mat::from_fn(columns, columns, |a, b| {
            let mean_term = round(rows as f64 * round(means[a] * means[b]));
            round(sum(&|i| source.get(i, a) * source.get(i, b)) - mean_term) / (unit * unit)
        });
        data.count_passes(1);
        let eigen = symmetric_eigen(scatter.as_ref(), request.count)?;
        // As `stable`, so that its small values are shown as they come and not rounded to zero.
        Ok(Decomposition::stable(eigen.values, eigen.vectors, Precision::F64))
    }
}

/// The range finder that Halko, Martinsson and Tropp's bounds are about, applied to Aᵀ: its axes span
/// (AᵀA)^q·Aᵀ·Ω for a Gaussian Ω with k columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct RangeFinder {
    iterations: usize,
}

impl Backend for RangeFinder {
    fn describe(&self) -> Description {
        unverified("range-finder", "the span of (AᵀA)^q·Aᵀ·Ω")
    }

    fn cost(&self, job: &Job) -> Cost {
        Randomized { iterations: self.iterations, oversampling: 0 }.cost(job)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let sketch = Random::new(request.seed).matrix(data.shape().0, request.count);
        let mut basis = data.transposed().times(sketch.as_ref())?;
        orthonormalize(basis.as_mut(), 0);
        for _ in 0..self.iterations {
            basis = data.gram_times(basis.as_ref())?;
            orthonormalize(basis.as_mut(), 0);
        }
        data.count_iterations(self.iterations);
        let within = eigen_by_svd(data.triangle(Some(basis.as_ref()))?.as_ref(), request.count)?;
        Ok(Decomposition::stable(
            within.values,
            product(basis.as_ref(), within.vectors.as_ref()),
            data.precision(),
        ))
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting { key: "iterations", help: "q", value: &mut self.iterations }]
    }
}
