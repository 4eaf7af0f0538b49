use pcalab_linalg::dense::{orthonormalize, product, residual_norms};
use pcalab_linalg::factor::symmetric_eigen;
use pcalab_linalg::random::Random;

use super::ritz;
use crate::{
    Abilities, Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Job, Mat,
    Note, NoteKind, Request, Result, Setting,
};

/// The scalar steps for each entry of the random start.
const STEPS_A_RANDOM_ENTRY: f64 = 3.0;
/// A random start leaves the error in an axis about this many times what the ratio of variances predicts.
const RANDOM_START: f64 = 10.0;
/// Refining leaves about this many times the square of the error that squaring made.
const REFINED_ERROR: f64 = 4.0;

/// Randomized subspace iteration, after Halko, Martinsson and Tropp (SIAM Review 53(2), 2011).
///
/// **Method.** With q `iterations`, the axes are sought in the span of (AᵀA)^(q+1)·Ω, for a Gaussian
/// Ω with k + `oversampling` columns: the span of the right singular vectors that their method
/// returns. Unlike theirs, each product with A and Aᵀ is one fused pass, and a last product picks
/// the best axes in the span and measures their residuals.
///
/// **Cost.** With l = k + `oversampling`: q + 3 passes of 4·n·d·l operations, one more if some
/// variances are tiny, and a few d × l matrices.
///
/// **Accuracy.** The error in axis j shrinks by λₗ₊₁/λⱼ with each iteration. Where the spectrum is
/// flat past k, the later axes can be far off while their variances look right.
///
/// ```
/// use pcalab::{Pca, backends::Randomized};
/// let quick = Randomized { iterations: 2, ..Randomized::default() };
/// let model = Pca::new().fit_with(&quick, &[[3.0, 1.0], [-3.0, 1.0], [0.0, -2.0]])?;
/// assert_eq!(model.run().passes, 5);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Randomized {
    /// Power iterations.
    pub iterations: usize,
    /// Vectors carried beyond the k wanted.
    pub oversampling: usize,
}

impl Default for Randomized {
    fn default() -> Self {
        Self { iterations: 7, oversampling: 10 }
    }
}

impl Randomized {
    fn width(&self, job: &Job) -> usize {
        job.components.saturating_add(self.oversampling).min(job.short_side())
    }
}

impl Backend for Randomized {
    fn describe(&self) -> Description {
        Description {
            name: "randomized",
            method: "Halko-Martinsson-Tropp subspace iteration, for a fixed number of steps",
            family: Family::Classical,
            accuracy: Accuracy::Approximate,
            access: Access::Passes,
        }
    }

    fn abilities(&self) -> Abilities {
        Abilities { operators: true, ..Abilities::of(self.describe()) }
    }

    fn cost(&self, job: &Job) -> Cost {
        let width = self.width(job);
        let start = job.scalar(STEPS_A_RANDOM_ENTRY * job.columns as f64 * width as f64)
            + Cost::matrix(job.columns, width);
        // The images are nearly dependent, so Gram-Schmidt takes two rounds.
        let step = job.gram_times(width).then(job.orthonormalize(job.columns, width) * 2.0);
        let steps = step * (self.iterations as f64 + 2.0);
        // One product projects the matrix, and two more rotate the basis and its images.
        let blocks = Cost::matrix(job.columns, 3 * width);
        let rayleigh_ritz =
            job.product(job.columns, width, width) * 3.0 + job.eigen(width, width) + blocks;
        let refining = ritz::cost(job, width) + blocks;
        let is_refined = job.squaring_error() > job.tolerance.relative;
        let refining = if is_refined { refining } else { refining.memory() };
        job.bookkeeping() + start + job.moments().then(steps).then(rayleigh_ritz).then(refining)
    }

    fn error(&self, job: &Job) -> Option<f64> {
        // The spectrum is known at powers of two, and may stay level until just before the next.
        let offset = f64::from(self.oversampling.saturating_add(1).ilog2()).exp2();
        let spans_everything = self.width(job) == job.short_side();
        let ratio = if spans_everything { 0.0 } else { job.decay.past(offset) };
        let from_iterating = RANDOM_START * ratio.powi(self.iterations as i32 + 1);
        Some(from_iterating.max(REFINED_ERROR * job.squaring_error().powi(2)))
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let width = self.width(&request.job(data));
        let mut basis: Mat<f64> = Random::new(request.seed).matrix(data.shape().1, width);
        for _ in 0..=self.iterations {
            basis = data.gram_times(basis.as_ref())?;
            // Without this, every column would drift towards the first axis.
            orthonormalize(basis.as_mut(), 0);
        }

        data.count_iterations(self.iterations);

        let images = data.gram_times(basis.as_ref())?;
        let projected = product(basis.transpose(), images.as_ref());
        let symmetric =
            Mat::from_fn(width, width, |i, j| projected[(i, j)].midpoint(projected[(j, i)]));
        let mut eigen = symmetric_eigen(symmetric.as_ref(), width)?;
        let images = product(images.as_ref(), eigen.vectors.as_ref());
        eigen.vectors = product(basis.as_ref(), eigen.vectors.as_ref());
        eigen.residuals = residual_norms(images, eigen.vectors.as_ref(), &eigen.values);

        let mut found = Decomposition::from_eigen(eigen, data.precision(), Decomposition::squared);
        if found.trusted(request.tolerance) < request.count {
            ritz::refine(&mut found, data, 0)?;
            let order = request.job(data).short_side();
            let miss = ritz::first_unresolved(&found, 0..request.count, order, request.tolerance);
            if let Some(index) = miss {
                let text = format!("PC{} is the first that may miss the tolerance", index + 1);
                found.shortfall = Some(Note::new(NoteKind::MissedTolerance, text));
            }
        }
        // The oversampled pairs are too rough to count towards a share of the variance.
        found.keep(request.count);
        found.values.truncate(request.count);
        Ok(found)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting { key: "iterations", help: "power iterations", value: &mut self.iterations },
            Setting {
                key: "oversampling",
                help: "vectors carried beyond the k wanted",
                value: &mut self.oversampling,
            },
        ]
    }
}
