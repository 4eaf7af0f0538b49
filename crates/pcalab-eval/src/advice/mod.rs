//! Which backend to use, from the cost model and without running them.

mod calibration;
mod candidate;
mod caveats;
mod field;
mod grounds;
mod placement;
mod tools;

pub use calibration::Calibration;
pub use candidate::Candidate;
use pcalab::backends::registry;
use pcalab::{
    Backend, Components, Error, Family, Job, Pca, PlainWording, Precision, Result, Samples,
    Tolerance, Wording,
};
pub use placement::Placement;
use serde::Serialize;
pub use tools::{Forecast, Outlook, Tool, ToolAdvice};

use self::field::Field;
use crate::available_memory;
use crate::compare::with_prepared_rows;

/// The most rows, or columns, that advice is given for.
const LONGEST_SIDE: usize = usize::MAX >> 14;
const AFTER_STEPS: &str = "This is all about the rows once they have had their totals, logarithms and \
    choice of columns. The times leave those steps out, and another tool must be given the rows after them.";

/// Data that is not at hand.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The number of rows, n.
    pub rows: usize,
    /// The number of columns, d.
    pub columns: usize,
    /// The precision of its entries.
    pub precision: Precision,
    /// The share of its entries that are stored: 1 unless it is sparse.
    pub density: f64,
}

impl Shape {
    /// Dense `f64` data.
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { rows, columns, precision: Precision::F64, density: 1.0 }
    }
}

/// The question: a fit, and the backends that might do it.
pub struct Advisor {
    /// The fit. Its memory is the limit on the data too, and defaults to [`available_memory`].
    pub pca: Pca,
    /// The backends to choose from. By default they are the built-in ones.
    pub backends: Vec<Box<dyn Backend>>,
    /// The terms in which the reason against a backend gives any remedy.
    pub wording: &'static dyn Wording,
    /// Another tool, for which to find the call that gets a right answer.
    pub tool: Option<Tool>,
}

/// Which backend to use, and why.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// The classical backend expected to meet the tolerance soonest, if any can.
    pub recommended: Option<&'static str>,
    /// Why that one is recommended.
    pub reason: String,
    /// By family, and in each those that would serve first, by time.
    pub candidates: Vec<Candidate>,
    /// What would change the answer.
    pub caveats: Vec<String>,
    /// Where the data should be while it is fitted.
    pub placement: Placement,
    /// The memory that the data takes when it is all held.
    pub data_bytes: u64,
    /// Remarks on the placement, on the other families, and on the data.
    pub notes: Vec<String>,
    /// The problem, and what is known or assumed of it, in words.
    pub basis: String,
    /// λ₁/λₖ, if a pilot measured it.
    pub variance_range: Option<f64>,
    /// The furthest that a column's mean is from zero in standard deviations, if a pilot measured it.
    pub offset: Option<f64>,
    /// The advice for another tool, if one was named.
    pub tool: Option<ToolAdvice>,
}

impl Advisor {
    /// For a fit with the options `pca`.
    pub fn new(pca: Pca) -> Self {
        Self { pca, backends: registry(), wording: &PlainWording, tool: None }
    }

    /// Advice from the `shape` alone, at once.
    pub fn for_shape(&self, shape: Shape) -> Result<Advice> {
        let job = self.job(shape)?;
        let placement = Placement::of(&job);
        let job = if placement == Placement::Memory { beside_its_data(&job) } else { job };
        self.advise(&self.field(placement), &job, None)
    }

    /// Advice for rows in memory, which may be [weighted](Samples), after a [pilot](Pca::pilot) sketch of its spectrum.
    pub fn for_data<'a>(&self, samples: impl Into<Samples<'a>>) -> Result<Advice> {
        let samples = samples.into();
        let pilot = with_prepared_rows(samples, self.pca()?, |samples, pca| pca.pilot(samples))?;
        // What is free now already leaves the data out.
        let job = if self.pca.memory.is_some() { beside_its_data(&pilot.job) } else { pilot.job };
        let is_weighted = samples.weights.is_some();
        let field = Field { is_weighted, ..self.field(Placement::Memory) };
        self.advise(&field, &job, Some(pilot.offset))
    }

    /// Advice for a stream of so many `rows`, from a `sample` of them. It is read at the
    /// [`seconds_a_cell`](pcalab::Rates::seconds_a_cell) of the options, or by default as from a good disk.
    pub fn for_stream<'a>(&self, sample: impl Into<Samples<'a>>, rows: usize) -> Result<Advice> {
        let sample = sample.into();
        let (sampled, columns) = sample.rows.shape();
        let density = sample.rows.density().map_or(1.0, |density| density.max(f64::EPSILON));
        let job = self.job(Shape { rows, columns, precision: sample.rows.precision(), density })?;
        let placement = Placement::of(&job).max(Placement::Stream);
        let field = Field { is_weighted: sample.weights.is_some(), ..self.field(placement) };
        if sampled <= 2 * job.components {
            return self.advise(&field, &job, None);
        }
        let mut pca = self.pca.components(job.components);
        pca.rates = placement::held(&job).rates;
        let pilot = with_prepared_rows(sample, pca, |sample, pca| pca.pilot(sample))?;
        self.advise(&field, &Job { decay: pilot.job.decay, ..job }, Some(pilot.offset))
    }

    fn pca(&self) -> Result<Pca> {
        if let Components::Share(share) = self.pca.components {
            return Err(Error::invalid(
                "k",
                share,
                "a count for advice, since the work depends on it",
            ));
        }
        let mut pca = self.pca;
        pca.memory = pca.memory.or_else(available_memory);
        Ok(pca)
    }

    fn job(&self, Shape { rows, columns, precision, density }: Shape) -> Result<Job> {
        if !(density > 0.0 && density <= 1.0) {
            return Err(Error::invalid(
                "the density",
                density,
                "above 0 and at most 1, such as 0.01",
            ));
        } else if rows.max(columns) > LONGEST_SIDE {
            return Err(Error::invalid(
                "the longer side",
                rows.max(columns),
                format!("at most {LONGEST_SIDE}"),
            ));
        }
        self.pca()?.job_of((rows, columns), precision, density, Family::Classical)
    }

    fn field(&self, placement: Placement) -> Field<'_> {
        let preprocessing = self.pca.preprocessing;
        Field {
            backends: &self.backends,
            placement,
            preprocessing,
            is_weighted: false,
            wording: self.wording,
        }
    }

    /// There is an `offset` just when a pilot has measured the spectrum.
    fn advise(&self, field: &Field<'_>, job: &Job, offset: Option<f64>) -> Result<Advice> {
        let placement = field.placement;
        let is_measured = offset.is_some();
        let candidates =
            if is_measured { field.rank(job) } else { field.rank_for_any_spectrum(job) };
        let winner = candidates.iter().find(|each| each.serves());
        let mut notes = Vec::from_iter(placement.note(job, winner.is_some()));
        if !self.pca.steps.is_empty() {
            notes.push(AFTER_STEPS.into());
        }
        notes.extend(caveats::kernel(&candidates));
        notes.extend(offset.and_then(|offset| caveats::offset(job, offset)));
        let tool = self.tool.map(|tool| tools::advise(tool, field, job, offset)).transpose()?;
        Ok(Advice {
            recommended: winner.map(|winner| winner.backend),
            reason: grounds::reason(&candidates),
            caveats: caveats::all(field, job, is_measured),
            candidates,
            placement,
            data_bytes: placement::data_bytes(job) as u64,
            notes,
            basis: grounds::basis(job, is_measured),
            variance_range: offset.map(|_| job.decay.range),
            offset,
            tool,
        })
    }
}

/// The same job, with only the memory that holding its data leaves.
fn beside_its_data(job: &Job) -> Job {
    let mut bytes = placement::data_bytes(job);
    // Dense data that takes over half of the memory is a mapped file, whose pages can be dropped.
    if job.density >= 1.0 {
        bytes = bytes.min(job.memory / 2.0);
    }
    Job { memory: (job.memory - bytes).max(0.0), ..*job }
}

/// Whether the last variance wanted is zero to within rounding.
fn is_null(job: &Job) -> bool {
    job.decay.range * Tolerance::rounding(Precision::F64).powi(2) >= 1.0
}
