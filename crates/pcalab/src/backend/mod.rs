//! The trait that every way of computing PCA implements.

mod abilities;
mod decomposition;
mod description;
mod request;
mod solve;

pub use abilities::Abilities;
pub use decomposition::{Completion, Decomposition};
pub use description::{Access, Accuracy, Description};
pub use request::Request;
pub(crate) use solve::{Miss, check_memory, check_need, solve, solve_by};

use crate::{Cost, Data, Job, Mat, Message, Result, Setting, Tolerance};

/// A way to map rows to k ordered scores, each with a variance.
///
/// A classical backend finds the leading eigenpairs of AᵀA, where A is the centred and scaled [`Data`].
/// A robust one finds a plane that corrupt cells do not move, and returns [`Decomposition::repaired`].
/// A kernel one returns [`Decomposition::embedded`].
///
/// Three methods are required: [`describe`](Self::describe), [`cost`](Self::cost) and
/// [`decompose`](Self::decompose). [`Pca::fit_with`](crate::Pca::fit_with) validates the input and
/// applies order, sign, divisor, ratios and whitening in the same way for all.
pub trait Backend: Send + Sync {
    /// What the backend is and promises.
    fn describe(&self) -> Description;

    /// An estimate of the work and memory for `job`.
    fn cost(&self, job: &Job) -> Cost;

    /// Finds at least [`Request::count`] pairs, or as many as [`Request::needed`] asks for.
    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition>;

    /// What it takes and gives. By default that follows from its family and its access.
    fn abilities(&self) -> Abilities {
        Abilities::of(self.describe())
    }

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
        self.abilities().refusal(job)
    }

    /// For a backend of [one pass](Access::OnePass), how many directions of a stream must be kept to
    /// give `count` components. Without this a stream is summarised exactly, or read again.
    fn sketch_rank(&self, _count: usize) -> Option<usize> {
        None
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
