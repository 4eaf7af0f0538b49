use pcalab_linalg::dense::center_columns;
use pcalab_linalg::factor::symmetric_eigen;

use crate::kernel::{Embedding, Kernel, KernelMatrix, KernelOptions, Kind, overflow};
use crate::plan::Plan;
use crate::solvers::SymmetricOperator;
use crate::solvers::krylov::{Ending, Goal, Outcome};
use crate::{
    Access, Accuracy, Alternative, Backend, Cost, Data, Decay, Decomposition, Description, Family,
    Job, Mat, Message, Note, NoteKind, Parameter, Precision, Remedy, Request, Result, Setting,
    Tolerance, Work,
};

/// The bytes of tiles that are kept when no memory limit is given.
const DEFAULT_MEMORY: f64 = 4e9;
/// The products after which the search gives up.
const MOST_PRODUCTS: usize = 1000;
/// The residuals wanted, as a share of the tolerance. Scores err by the residual over the gap, so
/// this is well under 1.
const RESIDUAL_SHARE: f64 = 0.01;
/// A smooth kernel's eigenvalues are assumed to fall with this exponent, whatever the data's do.
const SMOOTH_DECAY: f64 = 2.0;
/// The arithmetic that a product does for each cell of the matrix and each vector.
const OPERATIONS_A_CELL: f64 = 3.5;
/// The arithmetic that a kernel value takes beyond its distance or inner product.
const OPERATIONS_A_VALUE: f64 = 350.0;
/// The bytes of one stored kernel value.
const VALUE_BYTES: f64 = size_of::<f64>() as f64;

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
    /// Isomap, which unrolls a curved sheet.
    pub fn isomap() -> Self {
        Self { kernel: Kind::Isomap.into() }
    }

    /// The most rows that it accepts.
    pub const MOST_ROWS: usize = 200_000;

    fn room_for_tiles(&self, job: &Job) -> f64 {
        if job.memory.is_finite() {
            (job.memory - self.least_memory(job)).max(0.0)
        } else {
            DEFAULT_MEMORY
        }
    }

    fn embed(&self, data: Data<'_>, request: &Request) -> Result<Embedding> {
        let rows = data.shape().0;
        let count = request.count;
        let job = request.job(data);
        let kernel = Kernel::new(self.kernel, data)?;
        let matrix =
            KernelMatrix::new(&kernel, data.rows()?, data.is_centered(), self.room_for_tiles(&job));
        let unit = matrix.unit;
        let trace = matrix.trace();
        if !trace.is_finite() {
            return Err(overflow(self.describe().name));
        }

        let noise = f64::EPSILON * matrix.removed().abs() / unit;
        let outcome = if is_direct(rows, count) {
            every_pair(&matrix, rows, count)?
        } else {
            plan(&job).run(&matrix, goal(&job, noise), f64::INFINITY, request.seed)?
        };
        data.count_passes(outcome.products);
        data.count_iterations(outcome.products);
        let shortfall = outcome.shortfall();
        let mut eigen = outcome.eigen;
        let lowest = eigen.values[eigen.values.len() - 1];
        // A precomputed kernel was rounded to the data's precision; any other is computed in f64.
        let precision =
            if kernel.kind == Kind::Precomputed { data.precision() } else { Precision::F64 };
        let floor =
            Tolerance::rounding(precision) * (noise / f64::EPSILON + eigen.values[0].max(-lowest));
        let above_floor = |&value: &f64| if value > floor { value * unit } else { 0.0 };
        let values: Vec<f64> = eigen.values[..count].iter().map(above_floor).collect();
        if data.is_centered() {
            center_columns(eigen.vectors.as_mut());
        }
        let vectors_times_values_to = |power: f64| {
            Mat::from_fn(rows, count, |i, j| {
                if values[j] > 0.0 { eigen.vectors[(i, j)] * values[j].powf(power) } else { 0.0 }
            })
        };
        let KernelMatrix { points: anchors, means, .. } = matrix;
        Ok(Embedding {
            coefficients: vectors_times_values_to(-0.5),
            scores: vectors_times_values_to(0.5),
            residuals: eigen.residuals[..count]
                .iter()
                .map(|residual| (residual + noise) * unit)
                .collect(),
            shortfall,
            notes: cautions(&kernel, values[0], rows),
            values,
            anchors,
            means,
            origin: vec![if data.is_centered() { (rows as f64).recip() } else { 0.0 }; rows],
            rows: (0..rows).collect(),
            trace,
            negative: (!kernel.is_positive() && lowest < -floor).then_some(lowest * unit),
            error_bound: None,
            kernel,
        })
    }
}

/// The signs that the `kernel`'s settings do not suit so many `rows`, given its `largest` eigenvalue.
fn cautions(kernel: &Kernel, largest: f64, rows: usize) -> Vec<Note> {
    let mut notes = Vec::new();
    let is_identity = (0.99..1.01).contains(&largest) && rows > 10;
    if is_identity && matches!(kernel.kind, Kind::Rbf | Kind::Laplacian) {
        let text = "no two rows are near under this gamma, so the components are arbitrary";
        notes.push(Note::new(NoteKind::DoubtfulFit, text).with([Remedy::Lower(Parameter::Gamma)]));
    }
    let pieces = kernel.graph.as_ref().map_or(1, |graph| graph.pieces);
    if pieces > 1 {
        let text = format!(
            "near neighbours leave the rows in {pieces} pieces, which were joined where they come closest"
        );
        notes.push(
            Note::new(NoteKind::Disconnected, text).with([Remedy::Raise(Parameter::Neighbors)]),
        );
    }
    notes
}

/// All but computing and storing the kernel's values.
fn solving_cost(job: &Job) -> Cost {
    let order = job.rows;
    let count = job.components;
    let smooth = Job { decay: Decay::power(SMOOTH_DECAY, count), ..*job };
    let pairs = if is_direct(order, count) {
        job.product(order, order, order) + job.eigen(order, count) + Cost::matrix(order, 2 * order)
    } else {
        plan(&smooth).cost(&goal(job, 0.0))
    };
    pairs + job.bookkeeping() + Cost::matrix(order, job.columns + 3 * count)
}

/// Whether so many pairs are wanted that it is quicker to find all of them.
fn is_direct(rows: usize, count: usize) -> bool {
    6 * count >= rows
}

fn every_pair(matrix: &KernelMatrix, rows: usize, count: usize) -> Result<Outcome> {
    let whole = matrix.apply(Mat::identity(rows, rows).as_ref())?;
    let whole = Mat::from_fn(rows, rows, |i, j| whole[(i, j)].midpoint(whole[(j, i)]));
    let eigen = symmetric_eigen(whole.as_ref(), count)?;
    Ok(Outcome { eigen, ending: Ending::Converged, products: 1 })
}

/// The search on the n × n matrix. A product reads only the half of it that is stored.
fn plan(job: &Job) -> Plan {
    let square = Job { columns: job.rows, precision: Precision::F64, density: 1.0, ..*job };
    let order = job.rows;
    let cells = (job.rows as f64).powi(2);
    Plan::new(&square, Plan::usual_block(&square), |block| {
        job.work(Work::Memory, VALUE_BYTES / 2.0 * cells, job.threads)
            + job.work(Work::Arithmetic, OPERATIONS_A_CELL * cells * block as f64, job.threads)
            + Cost { passes: 1.0, ..Cost::matrix(order, (job.threads + 2) * block) }
    })
}

/// The goal of the search, where centring the matrix has left this `noise` in its eigenvalues.
fn goal(job: &Job, noise: f64) -> Goal {
    let accuracy = Goal::new(RESIDUAL_SHARE * job.tolerance.relative, f64::EPSILON / 2.0);
    Goal {
        absolute: noise + f64::EPSILON / 2.0,
        tolerance: Some(job.tolerance),
        most_products: MOST_PRODUCTS,
        ..accuracy
    }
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

    fn cost(&self, job: &Job) -> Cost {
        let values = (job.rows as f64).powi(2) / 2.0;
        let all_bytes = VALUE_BYTES * values;
        // Isomap holds the whole table of distances. Other kernels store what there is room for.
        let stored_bytes = if self.kernel.kind == Kind::Isomap {
            2.0 * all_bytes
        } else {
            all_bytes.min(self.room_for_tiles(job))
        };
        let operations = values * (OPERATIONS_A_VALUE + self.kernel.operations(job.columns));
        let computing = job.work(Work::Arithmetic, operations, job.threads);
        let solving = solving_cost(job);
        // The values that are not stored are computed again in each product.
        let share_recomputed = (1.0 - stored_bytes / all_bytes).max(0.0);
        computing * (1.0 + solving.passes * share_recomputed)
            + solving
            + Cost::numbers(stored_bytes / VALUE_BYTES)
    }

    /// This leaves out the stored tiles, which shrink to fit.
    fn least_memory(&self, job: &Job) -> f64 {
        let table = if self.kernel.kind == Kind::Isomap {
            Cost::matrix(job.rows, job.rows)
        } else {
            Cost::default()
        };
        solving_cost(job).bytes + table.bytes
    }

    fn refusal(&self, job: &Job) -> Option<Message> {
        if job.density == 1.0 && job.rows > Self::MOST_ROWS {
            let text = format!("{} rows is over its limit of {}", job.rows, Self::MOST_ROWS);
            return Some(Message::new(text, [Remedy::Use(Alternative::Nystrom)]));
        }
        self.abilities().refusal(job)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        Decomposition::embedded(self, data, request, |request| self.embed(data, request))
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        self.kernel.settings()
    }
}
