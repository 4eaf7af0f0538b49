//! Which backend to use, from the cost model and without running them.

mod calibration;
mod candidate;
mod caveats;
mod placement;

pub use calibration::Calibration;
pub use candidate::Candidate;
use pcalab::backends::registry;
use pcalab::{
    Backend, Components, Error, Family, Job, Pca, Precision, Rates, Result, Source, Tolerance, text,
};
pub use placement::Placement;
use serde::Serialize;

use crate::compare::encoded::Encoded;
use crate::{Status, available_memory};

/// The most rows, or columns, that advice is given for.
const LONGEST_SIDE: usize = usize::MAX >> 14;

/// Data that is not at hand.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// n.
    pub rows: usize,
    /// d.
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
    /// By default, the built-in ones.
    pub backends: Vec<Box<dyn Backend>>,
}

/// The answer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// The classical backend expected to meet the tolerance soonest, if any can.
    pub recommended: Option<&'static str>,
    /// Why.
    pub reason: String,
    /// By family, and in each those that would serve first, by time.
    pub candidates: Vec<Candidate>,
    /// What would change the answer.
    pub caveats: Vec<String>,
    /// Where the data should be while it is fitted.
    pub placement: Placement,
    /// The memory that the data takes when it is all held.
    pub data_bytes: u64,
    /// On that, on the other families, and on the data.
    pub notes: Vec<String>,
    /// The problem, and what is known or assumed of it, in words.
    pub basis: String,
    /// λ₁/λₖ, if a pilot measured it.
    pub variance_range: Option<f64>,
    /// The furthest that a column's mean is from zero in standard deviations, if a pilot measured it.
    pub offset: Option<f64>,
}

impl Advisor {
    /// For a fit with the options `pca`.
    pub fn new(pca: Pca) -> Self {
        Self { pca, backends: registry() }
    }

    /// Advice from the `shape` alone, at once.
    pub fn for_shape(&self, shape: Shape) -> Result<Advice> {
        let job = self.job(shape)?;
        let placement = Placement::of(&job);
        let job = if placement == Placement::Memory { beside_its_data(&job) } else { job };
        Ok(self.advise(&job, placement, None))
    }

    /// Advice for data in memory, after a [pilot](Pca::pilot) sketch of its spectrum.
    pub fn for_data(&self, source: Source<'_>) -> Result<Advice> {
        let encoded = Encoded::new(source, self.pca()?)?;
        let pilot = encoded.pca.pilot(encoded.source())?;
        // What is free now already leaves the data out.
        let job = if self.pca.memory.is_some() { beside_its_data(&pilot.job) } else { pilot.job };
        Ok(self.advise(&job, Placement::Memory, Some(pilot.offset)))
    }

    /// The same for a stream of so many `rows`, from a `sample` of them. It is read at the
    /// [`seconds_a_cell`](Rates::seconds_a_cell) of the options, or by default as from a good disk.
    pub fn for_stream(&self, sample: Source<'_>, rows: usize) -> Result<Advice> {
        let (sampled, columns) = sample.shape();
        let job = self.job(Shape { precision: sample.precision(), ..Shape::new(rows, columns) })?;
        let placement = Placement::of(&job).max(Placement::Stream);
        if sampled <= 2 * job.components {
            return Ok(self.advise(&job, placement, None));
        }
        let mut pca = self.pca.components(job.components);
        pca.rates = placement::held(&job).rates;
        let pilot = pca.pilot(sample)?;
        Ok(self.advise(&Job { decay: pilot.job.decay, ..job }, placement, Some(pilot.offset)))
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

    /// Every backend's prospects, in the order of [`Advice::candidates`].
    fn rank(&self, job: &Job, placement: Placement) -> Vec<Candidate> {
        let mut all: Vec<Candidate> = self
            .backends
            .iter()
            .map(|backend| Candidate::new(&**backend, job, placement))
            .collect();
        // `auto` adds little to the backend that it picks, so that one is the more useful answer.
        let time =
            |each: &Candidate| each.seconds * if each.backend == "auto" { 1.25 } else { 1.0 };
        let group = |each: &Candidate| (each.family, each.status != Status::Ok);
        all.sort_by(|a, b| group(a).cmp(&group(b)).then(time(a).total_cmp(&time(b))));
        all
    }

    /// An `offset` comes with a spectrum that was measured.
    fn advise(&self, job: &Job, placement: Placement, offset: Option<f64>) -> Advice {
        let (mut candidates, is_measured) = (self.rank(job, placement), offset.is_some());
        let others = [job.decay.steepened(job.components), job.decay.flattened(job.components)];
        for decay in others.into_iter().filter(|_| !is_measured) {
            for other in self.rank(&Job { decay, ..*job }, placement) {
                let same = candidates.iter_mut().filter(|each| each.backend == other.backend);
                same.for_each(|each| each.allow_for(&other));
            }
        }
        let winner = candidates.first().filter(|first| first.serves());
        let mut notes = Vec::from_iter(placement.note(job, winner.is_some()));
        notes.extend(caveats::kernel(&candidates));
        notes.extend(offset.and_then(|offset| caveats::offset(job, offset)));
        Advice {
            recommended: winner.map(|winner| winner.backend),
            reason: reason(&candidates),
            caveats: caveats::all(self, job, placement, is_measured),
            candidates,
            placement,
            data_bytes: placement::data_bytes(job) as u64,
            notes,
            basis: basis(job, is_measured),
            variance_range: offset.map(|_| job.decay.range),
            offset,
        }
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

fn reason(candidates: &[Candidate]) -> String {
    let mut serving = candidates.iter().filter(|each| each.serves());
    let Some(best) = serving.next() else {
        return "No backend is expected to meet the tolerance in this memory; raise the limit, or lower k.".into();
    };
    let lead = match serving.find(|next| next.backend != "auto") {
        Some(next) if next.seconds < 1.05 * best.seconds => {
            format!("`{}` would do as well", next.backend)
        }
        Some(next) => format!(
            "`{}` would take {} times as long",
            next.backend,
            text::significant(next.seconds / best.seconds, 2)
        ),
        None => "the other methods are ruled out".into(),
    };
    format!(
        "Use `{}`: it should meet the tolerance in about {}, and {lead}.",
        best.backend,
        text::seconds(best.seconds)
    )
}

/// Whether the last variance wanted is zero to within rounding.
fn is_null(job: &Job) -> bool {
    job.decay.range * Tolerance::rounding(Precision::F64).powi(2) >= 1.0
}

fn basis(job: &Job, is_measured: bool) -> String {
    let (Job { rows, columns, components, .. }, precision) = (job, job.tolerance.precision);
    let sparse = if job.density < 1.0 {
        format!(", {} filled", text::percent(job.density))
    } else {
        String::new()
    };
    let rates = if placement::held(job).rates == Rates::default() {
        "built-in rates (`pcalab calibrate` measures this machine)"
    } else {
        "measured rates"
    };
    let spectrum = match is_measured {
        true => {
            let own = (*components > 1).then(|| {
                format!(
                    "PC{components} has {} of the variance of PC1",
                    text::error(job.decay.range.recip())
                )
            });
            let later = (components + 8 <= job.short_side()).then(|| {
                format!(
                    "PC{} has {} of the variance of PC{components}",
                    components + 8,
                    text::percent(job.decay.past(8.0))
                )
            });
            match (is_null(job), Vec::from_iter(own.into_iter().chain(later))) {
                (true, _) => format!(
                    "In a sketch of a sample, PC{components} has no variance: the rank is under {components}."
                ),
                (_, facts) if facts.is_empty() => {
                    "The spectrum is from a sketch of a sample.".into()
                }
                (_, facts) => format!("In a sketch of a sample, {}.", text::list(&facts)),
            }
        }
        false => {
            "The variances are assumed to fall as 1/j; the ranges allow for steep and flat spectra."
                .into()
        }
    };
    format!(
        "{rows} × {columns}, {precision}{sparse}, k = {components}, tolerance {:e}; {} at {rates}.\n{spectrum}",
        job.tolerance.relative,
        text::count(job.threads, "thread")
    )
}
