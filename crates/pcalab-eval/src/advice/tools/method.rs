//! The methods that other tools run, with the error and the cost to expect of each.

use pcalab::backends::Krylov;
use pcalab::{Backend, Cost, Job, text};

/// LAPACK's SVD, which also forms the left vectors, takes about this many times a QR factorisation.
const SVD_OVER_QR: f64 = 6.0;
/// It holds the centred copy, the copy that it overwrites, and the left vectors.
const SVD_COPIES: f64 = 3.0;
/// Lanczos on one vector at a time takes about this many times as long as on blocks.
const SINGLE_OVER_BLOCK: f64 = 4.0;
/// The typical error of rounding, as a multiple of ε.
const ROUNDING: f64 = 0.3;
/// A random start leaves the error in an axis about this many times what the rate predicts.
const RANDOM_START: f64 = 3.0;
/// A solver that tests its residuals once a restart ends about this far inside its tolerance.
const OVERSHOOT: f64 = 0.1;

/// A way to compute PCA. In each formula ε is that of the job's arithmetic.
#[derive(Clone, Copy, Debug)]
pub(super) enum Method {
    /// LAPACK's SVD of a centred, dense copy.
    Svd,
    /// The eigenpairs of XᵀX − n·μμᵀ.
    Covariance,
    /// The eigenpairs of the n × n matrix of products of centred rows.
    Gram,
    /// Subspace iteration on k + `oversampling` vectors, for a fixed number of steps.
    Randomized { iterations: usize, oversampling: usize },
    /// A Krylov space of `steps` blocks of `block` vectors, with no test of convergence.
    BlockKrylov { steps: usize, block: usize },
    /// ARPACK on AᵀA, to the precision of the arithmetic, and then an SVD in the span that it finds.
    Arpack,
    /// Lanczos bidiagonalisation, until each residual is under `tolerance` times σ₁.
    Bidiagonal { tolerance: f64 },
}

impl Method {
    /// The relative error in the last component, if a mean is `offset` standard deviations from zero.
    pub fn error(self, job: &Job, offset: f64) -> f64 {
        let epsilon = job.precision.epsilon();
        let range = job.decay.range;
        // NumPy sums a column in order, so the error in its mean grows as √n.
        let mean_error = ROUNDING * epsilon * (job.rows as f64).sqrt() * offset;
        // That is in units of the column's deviation. A column's variance lies between λₖ and λ₁.
        let column_over_last = 1.0 + range / (job.columns as f64).sqrt();
        // An error in the means adds its square to the covariance of a centred copy.
        let stable = ROUNDING * epsilon * range.sqrt() + mean_error.powi(2) * column_over_last;
        let own = match self {
            Self::Svd => 0.0,
            // Here the error in the means enters at first order, and the products hold their squares.
            Self::Covariance => ROUNDING * epsilon * range + mean_error * offset * column_over_last,
            Self::Gram => ROUNDING * epsilon * range,
            Self::Arpack => (ROUNDING * epsilon * range).powi(2),
            Self::Bidiagonal { tolerance } => OVERSHOOT * tolerance * range.sqrt(),
            // Each iteration shrinks the error by λₗ₊₁/λₖ, for l vectors.
            Self::Randomized { iterations, oversampling } => {
                let ratio = share_left_out(job, job.components + oversampling);
                RANDOM_START * ratio.powi(iterations as i32 + 1)
            }
            // The best polynomial of that degree is Chebyshev's.
            Self::BlockKrylov { steps, block } if steps * block < job.short_side() => {
                let rate = (2.0 / share_left_out(job, block) - 1.0).acosh();
                // The blocks are not orthogonalised, so after this many only PC1 is left in them.
                let useful = (steps as f64).min(-epsilon.ln() / range.ln());
                RANDOM_START / (rate * useful).cosh()
            }
            Self::BlockKrylov { .. } => 0.0,
        };
        stable + own
    }

    /// Whether ordinary data can make it miss, so that the shape alone cannot vouch for it.
    pub fn depends_on_the_data(self) -> bool {
        matches!(self, Self::Covariance | Self::Randomized { .. } | Self::BlockKrylov { .. })
    }

    /// A rough cost, from that of our own steps. It serves only to rank calls and to rule them out.
    pub fn cost(self, job: &Job) -> Cost {
        let Job { rows, columns, components, .. } = *job;
        let dense = Job { density: 1.0, ..*job };
        let cells = rows as f64 * columns as f64;
        let copy = Cost { bytes: job.precision.bytes() as f64 * cells, ..Cost::default() };
        let centred = if job.density < 1.0 { Cost::default() } else { copy };
        let vectors = |count: usize| Cost::matrix(rows + columns, count);
        match self {
            Self::Svd => {
                let order = job.short_side();
                let copies = Cost { bytes: SVD_COPIES * copy.bytes, ..Cost::default() };
                dense.tall().triangle() * SVD_OVER_QR + job.svd(order, order) + copies
            }
            Self::Covariance => job.gram().then(job.eigen(columns, columns)),
            Self::Gram => {
                let transposed = Job { rows: columns, columns: rows, ..dense };
                transposed.gram().then(job.leading_eigen(rows, components))
            }
            Self::Randomized { iterations, oversampling } => {
                let width = components + oversampling;
                job.gram_times(width) * (iterations + 1) as f64 + vectors(width) + centred
            }
            Self::BlockKrylov { steps, block } => {
                dense.gram_times(block) * (2 * steps) as f64 + vectors(steps * block)
            }
            Self::Arpack | Self::Bidiagonal { .. } => {
                let work = Krylov::default().cost(job) * SINGLE_OVER_BLOCK;
                let copy = if matches!(self, Self::Arpack) { centred } else { Cost::default() };
                Cost { bytes: 0.0, ..work } + vectors(2 * components) + copy
            }
        }
    }

    /// What it does, to follow "It".
    pub fn description(self, job: &Job) -> String {
        let precision = job.precision;
        match self {
            Self::Svd => format!("takes a full SVD of a centred, dense copy in {precision}"),
            Self::Covariance => format!("forms XᵀX in {precision} and then subtracts the means"),
            Self::Gram => format!("decomposes the whole {0} × {0} relationship matrix", job.rows),
            Self::Randomized { iterations, oversampling } => format!(
                "runs {iterations} randomized iterations on {} vectors",
                job.components + oversampling
            ),
            Self::BlockKrylov { steps, block } => {
                format!("takes {steps} Krylov steps from {block} random vectors")
            }
            Self::Arpack => format!("runs ARPACK to the full precision of {precision}"),
            Self::Bidiagonal { tolerance } => {
                format!("runs Lanczos until each residual is under {tolerance:e} of σ₁")
            }
        }
    }

    /// What makes it miss, to follow its description. There is an `offset` if the data has been seen.
    pub fn weakness(self, job: &Job, offset: Option<f64>) -> String {
        let k = job.components;
        let is = if offset.is_some() { "has" } else { "is assumed to have" };
        let small = format!("PC{k} {is} {} of PC1's variance", text::error(1.0 / job.decay.range));
        let flat = |width: usize| {
            let share = text::percent(share_left_out(job, width));
            format!(
                "with no test of convergence, which is too few where the spectrum is flat: PC{} {is} {share} of PC{k}'s variance",
                width + 1
            )
        };
        let far = match offset {
            Some(offset) if offset > 1.0 => format!(
                ", and a mean is {} standard deviations from zero",
                text::significant(offset, 2)
            ),
            _ => String::new(),
        };
        match self {
            Self::Randomized { oversampling, .. } => flat(k + oversampling),
            Self::BlockKrylov { block, .. } => flat(block),
            Self::Bidiagonal { .. } => format!("which is looser than the tolerance: {small}"),
            Self::Covariance => {
                format!(
                    "which loses small variances, the more so far from the origin: {small}{far}"
                )
            }
            Self::Svd | Self::Gram | Self::Arpack => {
                format!("whose rounding is too coarse for this data: {small}{far}")
            }
        }
    }
}

/// λₗ₊₁/λₖ for l = `width` vectors: the largest variance that they leave out, over the last one wanted.
fn share_left_out(job: &Job, width: usize) -> f64 {
    if width >= job.short_side() {
        return 0.0;
    }
    job.decay.past((width + 1 - job.components) as f64)
}
