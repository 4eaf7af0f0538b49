use nalgebra::{DMatrix, RealField};

use crate::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Error, Family, Job, Mat,
    Precision, Real, Request, Result, Work,
};

/// The operations of its SVD, over n·d·min(n, d).
const OPERATIONS: f64 = 6.0;
/// How many times longer than a blocked factorisation it takes for each operation on a tall matrix.
const TALL_SLOWDOWN: f64 = 12.0;
/// The slowdown on a wide matrix, where its loops stride across memory.
const WIDE_SLOWDOWN: f64 = 40.0;
/// nalgebra's default threshold for convergence, in units of ε.
const THRESHOLD: f64 = 5.0;
/// The QR iterations allowed for each singular value.
const ITERATIONS_A_VALUE: usize = 100;

/// nalgebra's SVD of a centred copy of the data, for comparison.
///
/// **Method.** Bidiagonalisation and implicit QR iteration on one thread, in the data's precision,
/// with nalgebra's default threshold. Its iterations, unlimited by default, are capped.
///
/// **Cost.** With m = min(n, d): about 4·n·d·m unblocked operations, and one or two copies of the data.
///
/// **Accuracy.** Stable in theory. Its residuals are measured with one more pass, and a miss is reported.
///
/// ```
/// use pcalab::{Pca, backends::Nalgebra};
/// let data = nalgebra::Matrix3x2::new(3.0, 1.0, -3.0, 1.0, 0.0, -2.0);
/// let model = Pca::new().fit_with(&Nalgebra, &data)?;
/// assert!((model.explained_variance()[0] - 9.0).abs() < 1e-12);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Nalgebra;

impl Backend for Nalgebra {
    fn describe(&self) -> Description {
        Description {
            name: "nalgebra",
            method: "nalgebra's SVD of a centred copy",
            family: Family::Classical,
            accuracy: Accuracy::Unverified,
            access: Access::Dense,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        let slowdown = if job.is_wide() { WIDE_SLOWDOWN } else { TALL_SLOWDOWN };
        let entries = job.rows as f64 * job.columns as f64;
        job.work(Work::Factor, entries * OPERATIONS * job.short_side() as f64 * slowdown, 1)
            + job.bookkeeping()
            + Cost::matrix(job.rows + 2 * job.short_side(), job.columns)
            + job.axes()
    }

    fn decompose(&self, data: Data<'_>, _: &Request) -> Result<Decomposition> {
        match data.precision() {
            Precision::F32 => decompose_in::<f32>(data),
            Precision::F64 => decompose_in::<f64>(data),
        }
    }
}

fn decompose_in<T: Real + RealField>(data: Data<'_>) -> Result<Decomposition> {
    let (rows, columns) = data.shape();
    let entry = data.entries()?;
    let copy =
        DMatrix::from_fn(rows, columns, |i, j| <T as pcalab_linalg::Scalar>::from_f64(entry(i, j)));
    let threshold = <T as pcalab_linalg::Scalar>::from_f64(THRESHOLD * T::PRECISION.epsilon());
    let (values, axes) = copy
        .try_svd(false, true, threshold, ITERATIONS_A_VALUE * rows.min(columns))
        .and_then(|svd| Some((svd.singular_values, svd.v_t?)))
        .ok_or_else(|| Error::Backend {
            backend: "nalgebra",
            reason: "its SVD did not converge".into(),
        })?;
    let values = values.iter().map(|&value| Into::<f64>::into(value).powi(2)).collect();
    let axes = Mat::from_fn(columns, axes.nrows(), |i, j| axes[(j, i)].into());
    Ok(Decomposition::stable(values, axes, T::PRECISION))
}
