//! The trait that every way of computing PCA implements.

use serde::{Deserialize, Serialize};

use crate::choose::count_for_share;
use crate::robust::Cleaned;
use crate::setting::display_as_serialized;
use crate::{
    Alternative, Cost, Data, Decomposition, Job, Mat, Message, Pca, Rates, Remedy, Result, Setting,
    Source, Summary, Tolerance,
};

/// A way to map rows to k ordered scores, each with a variance.
///
/// A classical backend finds the leading eigenpairs of AᵀA, where A is the centred and scaled
/// [`Data`]. A robust one [cleans](Self::clean) the data first. A kernel one returns an
/// [embedded](Decomposition::embedded) decomposition.
///
/// A backend only decomposes. [`Pca::fit_with`](crate::Pca::fit_with) validates the input and
/// applies order, sign, divisor, ratios and whitening in the same way for all.
pub trait Backend: Send + Sync {
    /// What the backend is and promises.
    fn describe(&self) -> Description;

    /// An estimate of the work and memory for `job`.
    fn cost(&self, job: &Job) -> Cost;

    /// The memory under which it cannot do `job` at all.
    fn least_memory(&self, job: &Job) -> f64 {
        self.cost(job).bytes
    }

    /// The relative error to expect in the last component, or `None` if there is no telling.
    fn error(&self, job: &Job) -> Option<f64> {
        let condition = job.decay.range.sqrt();
        let is_lost = Tolerance::rounding(job.precision) * condition >= 1.0;
        let stable =
            if is_lost { 1.0 } else { Tolerance::STABLE * job.precision.epsilon() * condition };
        match self.describe().accuracy {
            Accuracy::Stable => Some(stable),
            Accuracy::SquaredCondition => Some(job.squaring_error()),
            Accuracy::ToTolerance => Some(job.tolerance.relative),
            Accuracy::Approximate | Accuracy::Unverified => None,
        }
    }

    /// Why it cannot take `job`, whatever the entries are.
    fn refusal(&self, job: &Job) -> Option<Message> {
        refusal_of_sparse(self.describe(), job)
    }

    /// Finds at least [`Request::count`] pairs, or as many as [`Request::needed`] asks for.
    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition>;

    /// Replaces the data with a cleaned copy, which is then what gets decomposed. The shape and the
    /// options have been checked, but not the entries.
    fn clean(&self, _source: Source<'_>, _options: &Pca) -> Result<Option<Cleaned>> {
        Ok(None)
    }

    /// For a backend of [one pass](Access::OnePass), the empty summary that a stream of rows with
    /// d `columns` is to go into.
    fn summary(&self, _columns: usize, _options: &Pca) -> Option<Result<Summary>> {
        None
    }

    /// Whether it takes NaN for a missing cell, and not for an error.
    fn accepts_gaps(&self) -> bool {
        false
    }

    /// For a wrapper of a solver outside this program, what the solver gave in the last fit. A
    /// comparison grades that as it stands, and reports its time but neither memory nor passes.
    fn outside_answer(&self) -> Option<Answer> {
        None
    }

    /// The fields that can be set by name.
    fn settings(&mut self) -> Vec<Setting<'_>> {
        Vec::new()
    }
}

/// What an outside solver found.
#[derive(Clone, Debug)]
pub struct Answer {
    /// k × d: one unit axis a row.
    pub components: Mat<f64>,
    /// The variance along each, largest first, with the comparison's divisor.
    pub variances: Vec<f64>,
    /// The time of the solver's own work, without any conversion of the data or of this answer.
    pub seconds: f64,
}

pub(crate) fn refusal_of_sparse(about: Description, job: &Job) -> Option<Message> {
    if job.density == 1.0 || about.access != Access::Dense {
        return None;
    }
    let remedies =
        [Remedy::Use(Alternative::Auto), Remedy::Other("convert the data yourself".into())];
    Some(Message::new("it would have to make the sparse data dense", remedies))
}

/// A backend's declaration. The conformance suite takes its checks and bounds from this.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Description {
    /// The name used to choose it.
    pub name: &'static str,
    /// The method, in a line.
    pub method: &'static str,
    /// The problem it solves.
    pub family: Family,
    /// How accurate it is.
    pub accuracy: Accuracy,
    /// How it reads the data.
    pub access: Access,
}

impl Description {
    /// Whether it can work from a stream or a summary. Those keep only AᵀA, which is all that classical
    /// PCA depends on; the other families need the rows themselves.
    pub fn can_stream(self) -> bool {
        self.family == Family::Classical && self.access != Access::Dense
    }
}

/// The problem that a backend solves. Backends are ranked only within a family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Family {
    /// Eigenpairs of the covariance matrix.
    Classical,
    /// Those of the rows' images under a kernel.
    Kernel,
    /// Those of the data without its corrupt cells or rows.
    Robust,
}

/// How a backend's error in a variance λ depends on the largest variance λ₁.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Accuracy {
    /// Always meets the bounds of the [`Tolerance`].
    Stable,
    /// Errs by about ε·λ₁, so it loses small components.
    SquaredCondition,
    /// Meets the tolerance above its rounding floor, or says that it did not.
    ToTolerance,
    /// Runs to a budget and reports what it reached.
    Approximate,
    /// Another library's solver, with no promise of its own. Its residuals are measured, and a
    /// miss is reported.
    Unverified,
}

/// How a backend reads the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// In one pass, if need be.
    OnePass,
    /// In passes over blocks of rows, with no copy.
    Passes,
    /// As one dense, centred copy.
    Dense,
}

display_as_serialized!(Family, Accuracy, Access);

/// What a backend is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The number of pairs, from 1 to min(n, d), or to n under a kernel. With a `share`, it is a first guess.
    pub count: usize,
    /// The share of the total variance that the pairs must exceed, if k was given that way.
    pub share: Option<f64>,
    /// The accuracy wanted.
    pub tolerance: Tolerance,
    /// The seed for any random numbers.
    pub seed: u64,
    /// The bytes that may be used beyond the data.
    pub memory: f64,
    /// The speed of the machine, for a backend that has a choice to make.
    pub rates: Rates,
}

impl Request {
    /// The size of this request on `data`.
    pub fn job(&self, data: Data<'_>) -> Job {
        Job {
            density: density_of(data.source()),
            tolerance: self.tolerance,
            memory: self.memory,
            rates: self.rates,
            ..Job::new(data.shape(), self.count, data.precision())
        }
    }

    /// How many of the leading eigenvalues `values` answer the request, or `None` if more are needed.
    pub fn needed(&self, values: &[f64], data: Data<'_>) -> Result<Option<usize>> {
        let total = if self.share.is_some() { data.total()? } else { 0.0 };
        Ok(self.needed_of(values, total, data.largest_rank()))
    }

    /// The same, where `all` the eigenvalues add up to `total`.
    pub(crate) fn needed_of(&self, values: &[f64], total: f64, all: usize) -> Option<usize> {
        let Some(share) = self.share else {
            return (values.len() >= self.count).then_some(self.count);
        };
        count_for_share(values, total, all, share, self.tolerance.precision)
    }

    /// The pairs to compute when all of them come at little more than the price of a few.
    pub fn count_for_direct_method(&self, data: Data<'_>) -> usize {
        if self.share.is_some() { data.largest_rank() } else { self.count }
    }
}

/// The [density](Job::density) of `source`, which is under 1 just when it is sparse.
pub(crate) fn density_of(source: Source<'_>) -> f64 {
    source.density().map_or(1.0, |density| density.min(1.0 - f64::EPSILON))
}
