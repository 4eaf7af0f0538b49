use std::panic::catch_unwind;

use linfa::DatasetBase;
use linfa::traits::Fit;
use ndarray::Array2;

use crate::{
    Access, Accuracy, AsMatrix, Backend, Cost, Data, Decomposition, Description, Error, Family,
    Job, Precision, Request, Result, Work,
};

/// The iterations that it usually takes.
const ITERATIONS: f64 = 30.0;
/// The work of an iteration for each entry of the data, and for each entry and component.
const WORK_AN_ENTRY: f64 = 200.0;
const WORK_AN_ENTRY_AND_COMPONENT: f64 = 8.0;
/// The work of an iteration's eigenproblem, over the cube of its order, which is 3·k.
const EIGEN_WORK: f64 = 100.0;

/// linfa-reduction's PCA of a centred copy of the data, for comparison.
///
/// **Method.** LOBPCG on the smaller of AᵀA and AAᵀ, on one thread and always in `f64`. Only its axes
/// and singular values are used: its variances divide by k − 1, and its ratios by the kept part.
///
/// **Cost.** Up to 2·n iterations of about 4·n·d·k operations, and two copies of the data.
///
/// **Accuracy.** It can stop early without saying so, drop small components, or fail when k is
/// near min(n, d). Its residuals are measured with one more pass, and a miss is reported.
///
/// ```
/// use pcalab::{Pca, backends::Linfa};
/// let data = ndarray::Array2::from_shape_fn((60, 20), |(i, j)| ((i * j) as f64).sqrt());
/// let model = Pca::new().components(1).fit_with(&Linfa, &data)?;
/// assert!(model.explained_variance_ratio()[0] > 0.999);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Linfa;

impl Backend for Linfa {
    fn describe(&self) -> Description {
        Description {
            name: "linfa",
            method: "linfa-reduction's LOBPCG on a centred copy",
            family: Family::Classical,
            accuracy: Accuracy::Unverified,
            access: Access::Dense,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        let entries = job.rows as f64 * job.columns as f64;
        let count = job.components as f64;
        let iteration = entries * (WORK_AN_ENTRY + WORK_AN_ENTRY_AND_COMPONENT * count)
            + EIGEN_WORK * (3.0 * count).powi(3);
        job.work(Work::Factor, ITERATIONS * iteration, 1)
            + job.bookkeeping()
            + Cost::matrix(2 * job.rows, job.columns)
            + Cost::matrix(job.long_side(), 3 * job.components)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let failure = |reason: String| Error::Backend { backend: "linfa", reason };
        let data = data.in_f64();
        let entry = data.entries()?;
        let total = data.total()?.max(f64::MIN_POSITIVE);
        let (rows, columns) = data.shape();
        // It subtracts the columns' means, which are not zero with weights or without centring. Those
        // of A with −A under it are, and that has the same axes.
        let copies = if data.is_centered() && !data.has_weights() { 1 } else { 2 };
        // Its stopping rule is absolute, and suits data whose norm is about 1.
        let shrink = (copies as f64 * total).sqrt().recip();
        let signed =
            |(i, j): (usize, usize)| if i < rows { entry(i, j) } else { -entry(i - rows, j) };
        let copy = Array2::from_shape_fn((copies * rows, columns), |place| signed(place) * shrink);
        let copy = DatasetBase::from(copy);
        let fitted = catch_unwind(|| linfa_reduction::Pca::params(request.count).fit(&copy))
            .map_err(|_| failure("linfa-reduction panicked".into()))?
            .map_err(|error| failure(error.to_string()))?;
        let values = fitted.singular_values().iter().map(|value| value * value * total).collect();
        Ok(Decomposition::squared(
            values,
            fitted.components().as_matrix().transpose().to_owned(),
            Precision::F64,
        ))
    }
}
