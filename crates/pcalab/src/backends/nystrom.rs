use pcalab_linalg::dense::{add_product, product, solve_lower_transposed};
use pcalab_linalg::factor::symmetric_eigen;
use pcalab_linalg::power_of_two_near;
use pcalab_linalg::random::Random;

use crate::kernel::nystrom::{FeatureMoments, Pivoting};
use crate::kernel::{Embedding, Kernel, KernelOptions, overflow};
use crate::{
    Access, Accuracy, Alternative, Backend, Cost, Data, Decomposition, Description, Error, Family,
    Job, Mat, MatRef, Note, NoteKind, Parameter, Precision, Remedy, Request, Result, Setting,
    Tolerance, Work,
};

/// Kernel PCA on a low-rank approximation of the kernel, for more rows than the exact one can take.
///
/// **Method.** Blocked randomly pivoted Cholesky picks r landmarks from a sample of up to 20,000
/// rows (or 20·`landmarks`), until its error bound meets the tolerance or r reaches `landmarks`. One
/// pass then sums the r × r covariance of every row's features, and that is decomposed.
///
/// **Cost.** n·r kernel values and 2·n·r² operations. Memory does not grow with n.
///
/// **Accuracy.** No variance is too large, and none is too small by more than the model's
/// [`error_bound`](crate::kernel::KernelMap::error_bound). The kernel must be positive definite.
///
/// ```
/// use pcalab::{Mat, Pca, backends::Nystrom};
/// let data = Mat::from_fn(3000, 2, |i, j| ((i * (j + 2)) as f64).sin());
/// let model = Pca::new().components(2).fit_with(&Nystrom::default(), &data)?;
/// let map = model.kernel_map().expect("a kernel model");
/// assert!(map.anchor_count() < 200 && map.error_bound < Some(1e-8));
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Nystrom {
    /// The kernel.
    pub kernel: KernelOptions,
    /// The most landmarks to use.
    pub landmarks: usize,
}

impl Default for Nystrom {
    fn default() -> Self {
        Self { kernel: KernelOptions::default(), landmarks: 500 }
    }
}

const NAME: &str = "kernel-nystrom";

impl Nystrom {
    fn sample_size(&self, rows: usize) -> usize {
        rows.min(20 * self.landmarks.max(1000))
    }

    /// Adds landmarks until what is left out is within the tolerance of the last eigenvalue wanted.
    fn grow(pivoting: &mut Pivoting<'_>, request: &Request, center: bool) -> Result<()> {
        // The k-th eigenvalue is at most 1/k of the trace, and is worked out only once that would do.
        let trace = pivoting.traces().0;
        let mut allowed = request.tolerance.kernel_value_bound(trace / request.count as f64, trace);
        // Rows outside the sample fit a little worse than those in it.
        let is_enough = |left: f64, allowed: f64| left <= 0.25 * allowed;
        while pivoting.grow() {
            if is_enough(pivoting.traces().1, allowed) && pivoting.features().ncols() > 0 {
                let mut values =
                    spectrum(&FeatureMoments::of_sample(pivoting, center).scatter, 0)?.0;
                values.resize(request.count, 0.0);
                allowed = (0..request.count)
                    .map(|j| allowed_bound(request.tolerance, &values, j))
                    .fold(f64::INFINITY, f64::min);
                if is_enough(pivoting.traces().1, allowed) {
                    break;
                }
            }
        }
        Ok(())
    }

    fn embed(&self, data: Data<'_>, request: &Request) -> Result<Embedding> {
        if self.landmarks < request.count {
            let allowed = format!("at least k, which is {}", request.count);
            return Err(Error::setting(Parameter::Landmarks, self.landmarks, allowed));
        }
        let kernel = Kernel::new(self.kernel, data)?;
        if !kernel.is_positive() {
            let reason = format!(
                "the {kernel} may not be positive definite, so landmarks cannot bound its error"
            );
            return Err(Error::unsuited(NAME, reason, [Remedy::Use(Alternative::ExactKernel)]));
        }

        // Choose the landmarks among a sample, and sum the scatter of every row's features.
        let source = data.rows()?;
        let center = data.is_centered();
        let total = source.shape().0;
        let mut random = Random::new(request.seed);
        let rows = random.subset(total, self.sample_size(total));
        let mut pivoting =
            Pivoting::new(&kernel, kernel.points(source, &rows), self.landmarks, random);
        if !pivoting.traces().0.is_finite() {
            return Err(overflow(NAME));
        }
        Self::grow(&mut pivoting, request, center)?;
        let features = if rows.len() == total {
            FeatureMoments::of_sample(&pivoting, center)
        } else {
            FeatureMoments::streamed(&pivoting, source, center)
        };
        if !(features.scatter.is_all_finite() && features.left_out.is_finite()) {
            return Err(overflow(NAME));
        }
        data.count_passes(1);

        let count =
            if request.share.is_some() { (self.landmarks + 1).min(total) } else { request.count };
        let (mut values, mut axes) = spectrum(&features.scatter, count)?;
        let bound = features.left_out;
        let trace = values.iter().sum::<f64>() + bound;
        check_share_is_held(request, bound, trace)?;
        let mean = MatRef::from_column_major_slice(&features.mean, features.mean.len(), 1);
        let floor = Tolerance::rounding(Precision::F64)
            * (values[0] + total as f64 * mean.squared_norm_l2());
        values.truncate(count);
        for (value, mut axis) in values.iter_mut().zip(axes.col_iter_mut()) {
            if *value <= floor {
                *value = 0.0;
                axis.fill(0.0);
            }
        }
        let offset = product(mean.transpose(), axes.as_ref());
        let mut scores = Mat::from_fn(rows.len(), count, |_, j| -offset[(0, j)]);
        add_product(scores.as_mut(), 1.0, pivoting.features(), axes.as_ref());

        // Features are L⁻¹·k, so an axis w among them has the coefficients L⁻ᵀ·w.
        let (anchors, lower) = pivoting.landmarks();
        let mut origin = mean.to_owned();
        solve_lower_transposed(lower.as_ref(), axes.as_mut());
        solve_lower_transposed(lower.as_ref(), origin.as_mut());
        let kept = request
            .needed_of(&values, trace, total - usize::from(center))
            .unwrap_or(count)
            .min(count);
        Ok(Embedding {
            shortfall: shortfall(&values, kept, bound, lower.nrows(), request.tolerance),
            notes: Vec::new(),
            values,
            coefficients: axes,
            residuals: vec![bound; count],
            anchors,
            means: product(lower.as_ref(), mean).col_as_slice(0).into(),
            origin: origin.col_as_slice(0).into(),
            rows,
            scores,
            trace,
            negative: None,
            error_bound: Some(bound),
            kernel,
        })
    }
}

/// Refuses a share of the `trace` that is out of reach, since the landmarks have `left_out` too much of it.
fn check_share_is_held(request: &Request, left_out: f64, trace: f64) -> Result<()> {
    if let Some(share) = request.share
        && left_out > (1.0 - share + request.tolerance.relative) * trace
    {
        let reason = format!(
            "its landmarks hold a share of {:.4}, short of {share}",
            1.0 - left_out / trace
        );
        return Err(Error::unsuited(NAME, reason, [Remedy::Raise(Parameter::Landmarks)]));
    }
    Ok(())
}

/// The shortfall, if the error `bound` from so many `landmarks` is too large for one of the `kept` values.
fn shortfall(
    values: &[f64],
    kept: usize,
    bound: f64,
    landmarks: usize,
    tolerance: Tolerance,
) -> Option<Note> {
    if values[0] == 0.0 || (0..kept).all(|j| bound <= allowed_bound(tolerance, values, j)) {
        return None;
    }
    let text = format!(
        "with {landmarks} landmarks its error bound, {:.1e} of the largest variance, is over the \
         tolerance, though the true error is often far smaller",
        bound / values[0]
    );
    let remedies = [Remedy::Raise(Parameter::Landmarks), Remedy::Raise(Parameter::Tolerance)];
    Some(Note::new(NoteKind::MissedTolerance, text).with(remedies))
}

/// How much the landmarks may leave out, for component `index` of `values` to meet the tolerance.
fn allowed_bound(tolerance: Tolerance, values: &[f64], index: usize) -> f64 {
    let relative = (tolerance.relative * values[index]).min(tolerance.invisible(values, index));
    relative.max(0.0) + tolerance.kernel_value_bound(0.0, values[0])
}

/// Every eigenvalue of `scatter`, and `count` eigenvectors, padded with zeros.
fn spectrum(scatter: &Mat<f64>, count: usize) -> Result<(Vec<f64>, Mat<f64>)> {
    let order = scatter.nrows();
    let unit = power_of_two_near(scatter.norm_max());
    let mut eigen = symmetric_eigen((scatter * unit.recip()).as_ref(), count.min(order))?;
    eigen.values.resize(order.max(count), 0.0);
    eigen.vectors.resize_with(order, count, |_, _| 0.0);
    Ok((eigen.values.iter().map(|value| value * unit).collect(), eigen.vectors))
}

impl Backend for Nystrom {
    fn describe(&self) -> Description {
        Description {
            name: NAME,
            method: "kernel PCA on landmarks chosen by randomly pivoted Cholesky",
            family: Family::Kernel,
            accuracy: Accuracy::Approximate,
            access: Access::Passes,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        let sample = self.sample_size(job.rows);
        let count = self.landmarks.min(job.rows);
        let each_row = count as f64 * (3.0 * count as f64 + self.kernel.operations(job.columns));
        job.work(Work::Arithmetic, (job.rows + sample) as f64 * each_row, job.threads)
            + job.eigen(count, job.components)
            + job.bookkeeping()
            + Cost::matrix(sample, count + job.columns + 50 + 2 * job.components)
            + Cost::matrix(job.threads * (3 * count + 2048), count + job.columns)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        Decomposition::embedded(self, data, request, |request| self.embed(data, request))
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        let mut settings = self.kernel.settings();
        settings.push(Setting {
            key: "landmarks",
            help: "the most landmarks to use",
            value: &mut self.landmarks,
        });
        settings
    }
}
