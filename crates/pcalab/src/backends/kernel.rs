use pcalab_linalg::dense::center_columns;
use pcalab_linalg::factor::symmetric_eigen;

use crate::kernel::{Embedding, Kernel, KernelMatrix, KernelOptions, Kind};
use crate::solvers::krylov::{Outcome, Plan};
use crate::solvers::{Operator, stored_product_cost};
use crate::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Error, Family, Job, Mat,
    Precision, Request, Result, Setting, Tolerance,
};

/// The bytes of tiles that are kept when no memory limit is given.
const DEFAULT_MEMORY: f64 = 4e9;
const MOST_PRODUCTS: usize = 1000;

/// Exact kernel PCA.
///
/// **Method.** Block Lanczos finds the k largest eigenvalues of the centred kernel matrix: largest,
/// not largest in magnitude, so an indefinite kernel keeps its positive part. From k = n/6 on, a full
/// eigendecomposition does. It is always in `f64`.
///
/// **Cost.** n²/2 kernel values, stored in 4·n² bytes, and 10 to 30 products with them. Tiles that
/// do not fit in memory are computed again in each product. The model holds every training row.
///
/// **Accuracy.** Residuals meet the tolerance, or it says that they do not. Eigenvalues under 32·ε
/// of the uncentred matrix's norm are reported as zero.
///
/// ```
/// use pcalab::{Mat, Pca, backends::ExactKernel};
/// // Two rings: no line separates them, but the third component does.
/// let rings = Mat::from_fn(200, 2, |i, j| [0.3, 1.0][i % 2] * (i as f64 + 1.571 * j as f64).sin());
/// let (_, scores) = Pca::new().components(3).fit_transform(&ExactKernel::default(), &rings)?;
/// assert!((1..200).all(|i| scores[(i, 2)] * scores[(i - 1, 2)] < 0.0));
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactKernel {
    /// The kernel.
    pub kernel: KernelOptions,
}

impl ExactKernel {
    /// The most rows that it accepts.
    pub const MOST_ROWS: usize = 200_000;
}

/// Whether so many pairs are wanted that it is quicker to find all of them.
fn is_direct(rows: usize, count: usize) -> bool {
    6 * count >= rows
}

fn every_pair(matrix: &KernelMatrix, rows: usize, count: usize) -> Result<Outcome> {
    let whole = matrix.apply(Mat::identity(rows, rows).as_ref())?;
    let whole = Mat::from_fn(rows, rows, |i, j| whole[(i, j)].midpoint(whole[(j, i)]));
    Ok(Outcome { eigen: symmetric_eigen(whole.as_ref(), count)?, converged: true, products: 1 })
}

fn plan(rows: usize, count: usize) -> Plan {
    Plan::for_passes(rows, count, Precision::F64)
}

impl Backend for ExactKernel {
    fn describe(&self) -> Description {
        Description {
            name: "kernel",
            method: "exact kernel PCA, by block Krylov on one triangle of the kernel matrix",
            family: Family::Kernel,
            accuracy: Accuracy::ToTolerance,
            access: Access::Dense,
        }
    }

    /// The memory leaves out the stored tiles, which shrink to fit.
    fn cost(&self, job: &Job) -> Cost {
        let (plan, pairs) = (plan(job.rows, job.components), (job.rows as f64).powi(2) / 2.0);
        let products = plan.typical_products() as f64;
        let repeats = 1.0 + products * (1.0 - DEFAULT_MEMORY / (8.0 * pairs)).max(0.0);
        let values = Cost {
            parallel: pairs * (60.0 + self.kernel.operations(job.columns)),
            ..Cost::matrix(job.rows, job.columns)
        };
        if is_direct(job.rows, job.components) {
            return values + stored_product_cost(job.rows, job.rows) + Cost::eigen(job.rows);
        }
        let step = plan.step_cost(stored_product_cost(job.rows, plan.block))
            + Cost::per_thread(plan.block, job.rows);
        values * repeats + step * products
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let (rows, count) = (data.shape().0, request.count);
        if rows > Self::MOST_ROWS {
            let reason = format!(
                "{rows} rows is over its limit of {}; use `kernel-nystrom`",
                Self::MOST_ROWS
            );
            return Err(Error::Unsuited { backend: "kernel", reason });
        }
        let kernel = Kernel::new(self.kernel, data)?;
        let spare = request.memory - self.cost(&request.job(data)).bytes;
        let matrix = KernelMatrix::new(
            &kernel,
            data.source(),
            data.is_centered(),
            if spare.is_finite() { spare } else { DEFAULT_MEMORY },
        );
        let (unit, trace) = (matrix.unit, matrix.trace());
        if !trace.is_finite() {
            return Err(Error::kernel_overflow("kernel"));
        }

        // Scores err by the residual over the gap, so the residuals go well below the tolerance.
        let noise = f64::EPSILON * matrix.removed().abs() / unit;
        let target = |value: f64, largest: f64| {
            0.01 * request.tolerance.relative * value + noise + f64::EPSILON * largest.max(1.0)
        };
        let outcome = match is_direct(rows, count) {
            true => every_pair(&matrix, rows, count)?,
            false => plan(rows, count).solve(&matrix, &target, MOST_PRODUCTS, request.seed)?,
        };
        data.count_passes(outcome.products);
        data.count_iterations(outcome.products);
        let (shortfall, mut eigen) = (outcome.shortfall(), outcome.eigen);
        let lowest = eigen.values[eigen.values.len() - 1];
        // A precomputed kernel was rounded to the data's precision; any other is computed in f64.
        let precision =
            if kernel.kind == Kind::Precomputed { data.precision() } else { Precision::F64 };
        let floor =
            Tolerance::rounding(precision) * (noise / f64::EPSILON + eigen.values[0].max(-lowest));
        let values: Vec<f64> = eigen.values[..count]
            .iter()
            .map(|&value| if value > floor { value * unit } else { 0.0 })
            .collect();
        if data.is_centered() {
            center_columns(eigen.vectors.as_mut());
        }
        let scaled = |power: f64| {
            Mat::from_fn(rows, count, |i, j| {
                if values[j] > 0.0 { eigen.vectors[(i, j)] * values[j].powf(power) } else { 0.0 }
            })
        };
        let (coefficients, scores) = (scaled(-0.5), scaled(0.5));

        let is_identity = matches!(kernel.kind, Kind::Rbf | Kind::Laplacian)
            && (0.99..1.01).contains(&values[0])
            && rows > 10;
        let KernelMatrix { points: anchors, means, .. } = matrix;
        let embedding = Embedding {
            anchors,
            means,
            origin: vec![if data.is_centered() { (rows as f64).recip() } else { 0.0 }; rows],
            rows: (0..rows).collect(),
            scores,
            trace,
            negative: (!kernel.is_positive() && lowest < -floor).then_some(lowest * unit),
            error_bound: None,
            kernel,
        };
        let residuals =
            eigen.residuals[..count].iter().map(|residual| (residual + noise) * unit).collect();
        let mut found = Decomposition::embedded(values, coefficients, residuals, embedding);
        if is_identity {
            found.notes.push(
                "no two rows are near under this gamma, so the components are arbitrary; lower it"
                    .into(),
            );
        }
        found.shortfall = shortfall;
        Ok(found)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        self.kernel.settings()
    }
}
