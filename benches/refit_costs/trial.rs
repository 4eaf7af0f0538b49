//! The steps that are timed, their random sizes, and what the cost model predicts for them.

use std::ops::RangeInclusive;

use pcalab::{Cost, Job, Precision, Rates, StepConstants, Steps};
use pcalab_linalg::random::Random;

// Each size is drawn so that its logarithm is uniform.
const ROWS: RangeInclusive<f64> = 16.0..=1e6;
const COLUMNS: RangeInclusive<f64> = 4.0..=5000.0;
const VECTORS: RangeInclusive<f64> = 1.0..=200.0;
const DENSITY: RangeInclusive<f64> = 1e-3..=0.2;
/// The most entries of a trial's data, which bounds the program's memory.
const MOST_ENTRIES: f64 = 4e7;

/// A step of the cost model, on one kind of data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// A whole fit whose backend does nothing, which leaves the bookkeeping and the means.
    Bookkeeping,
    Moments,
    SparseMoments,
    Times,
    SparseTimes,
    GramTimes,
    SparseGramTimes,
    Gram,
    SparseGram,
    ExactGram,
    RoundedGram,
    /// A whole fit of a stream, whose backend only forms AᵀA.
    StreamedGram,
    RFactor,
    Product,
    Eigen,
    LeadingEigen,
    Svd,
    Sweep,
    Orthonormalize,
}

impl Step {
    pub const ALL: [Self; 19] = [
        Self::Bookkeeping,
        Self::Moments,
        Self::SparseMoments,
        Self::Times,
        Self::SparseTimes,
        Self::GramTimes,
        Self::SparseGramTimes,
        Self::Gram,
        Self::SparseGram,
        Self::ExactGram,
        Self::RoundedGram,
        Self::StreamedGram,
        Self::RFactor,
        Self::Product,
        Self::Eigen,
        Self::LeadingEigen,
        Self::Svd,
        Self::Sweep,
        Self::Orthonormalize,
    ];

    fn is_sparse(self) -> bool {
        matches!(
            self,
            Self::SparseMoments | Self::SparseTimes | Self::SparseGramTimes | Self::SparseGram
        )
    }

    fn runs_in_f32_too(self) -> bool {
        matches!(
            self,
            Self::Moments
                | Self::Times
                | Self::GramTimes
                | Self::Gram
                | Self::ExactGram
                | Self::RoundedGram
                | Self::RFactor
        )
    }
}

/// A step at one size.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub step: Step,
    /// The step works on a tall matrix of this shape, or on a square one whose order is the number
    /// of columns. The job's components are the vectors or the pairs that the step is given.
    pub job: Job,
}

impl Trial {
    /// A random size at which the `step` should take at most so many seconds at these `rates`.
    pub fn draw(step: Step, rates: Rates, most_seconds: f64, random: &mut Random) -> Self {
        loop {
            let rows = log_uniform(ROWS, random) as usize;
            let columns = log_uniform(COLUMNS, random) as usize;
            let count = log_uniform(VECTORS, random) as usize;
            let is_f32 = step.runs_in_f32_too() && random.uniform() < 0.5;
            let precision = if is_f32 { Precision::F32 } else { Precision::F64 };
            let density = if step.is_sparse() { log_uniform(DENSITY, random) } else { 1.0 };
            let mut job = Job { density, rates, ..Job::new((rows, columns), count, precision) };
            if step == Step::StreamedGram {
                // The rows come from memory, so reading them takes next to no time.
                job = job.streamed(f64::MIN_POSITIVE);
            }
            let trial = Self { step, job };
            if count < columns
                && columns + count <= rows
                && trial.entries() <= MOST_ENTRIES
                && trial.predicted_seconds(&StepConstants::BUILT_IN) <= most_seconds
            {
                return trial;
            }
        }
    }

    /// The entries of the job's data that are stored.
    pub fn entries(&self) -> f64 {
        self.job.rows as f64 * self.job.columns as f64 * self.job.density
    }

    /// The time that the cost model gives with these `constants`.
    pub fn predicted_seconds(&self, constants: &StepConstants) -> f64 {
        let steps = Steps { job: &self.job, constants };
        let Job { rows, columns, components: count, .. } = self.job;
        let cost: Cost = match self.step {
            Step::Bookkeeping => steps.bookkeeping() + steps.moments(),
            Step::Moments | Step::SparseMoments => steps.moments(),
            Step::Times | Step::SparseTimes => steps.times(count),
            Step::GramTimes | Step::SparseGramTimes => steps.gram_times(count),
            Step::Gram | Step::SparseGram => steps.gram(),
            Step::ExactGram => steps.exact_gram(),
            Step::RoundedGram => steps.rounded_gram(),
            Step::StreamedGram => steps.bookkeeping() + steps.gram(),
            Step::RFactor => steps.r_factor(),
            Step::Product => steps.product(rows, columns, count),
            Step::Eigen => steps.eigen(columns, count),
            Step::LeadingEigen => steps.leading_eigen(columns, count),
            Step::Svd => steps.svd(columns, count),
            Step::Sweep => steps.sweep(rows, columns, count),
            Step::Orthonormalize => steps.orthonormalize(rows, count),
        };
        cost.seconds
    }
}

fn log_uniform(range: RangeInclusive<f64>, random: &mut Random) -> f64 {
    range.start() * (range.end() / range.start()).powf(random.uniform())
}
