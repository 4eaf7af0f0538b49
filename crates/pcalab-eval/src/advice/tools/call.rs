//! One call to another tool, and its prospects.

use pcalab::{Cost, Job, Precision, Tolerance, text};
use serde::Serialize;

use super::method::Method;

/// What to expect of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outlook {
    /// It meets the tolerance.
    Right,
    /// It misses the tolerance, by under 1° and 1%.
    SlightlyOff,
    /// It is further out than that.
    Off,
    /// The tool refuses it, or it needs more memory than there is.
    Fails,
}

/// A call that people commonly make, and how it would fare.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// Its code.
    pub call: String,
    /// What to expect.
    pub outlook: Outlook,
    /// The method that it runs, and why that is right or would miss.
    pub reason: String,
}

/// The fit that is wanted.
pub(super) struct Problem {
    pub job: Job,
    /// The furthest that a mean is from zero in standard deviations, if a pilot has seen the data.
    pub offset: Option<f64>,
    pub standardize: bool,
}

impl Problem {
    pub fn is_sparse(&self) -> bool {
        self.job.density < 1.0
    }

    /// The precision of the data as given.
    pub fn precision(&self) -> Precision {
        self.job.tolerance.precision
    }
}

/// What a tool offers for a problem.
pub(super) struct Menu {
    pub version: &'static str,
    /// The tool's default, and then any other usual call.
    pub defaults: Vec<Call>,
    /// The calls that may be recommended in their place.
    pub choices: Vec<Call>,
    pub notes: Vec<String>,
}

/// Code in the tool's own language, and what the tool does on being given it.
pub(super) struct Call {
    /// The lines that come before the call itself.
    pub preamble: Vec<String>,
    pub code: String,
    pub method: Method,
    /// The precision of its arithmetic.
    pub precision: Precision,
    /// Why the tool would refuse it, if it would.
    pub refusal: Option<String>,
}

impl Call {
    pub fn script(&self) -> String {
        [&self.preamble[..], std::slice::from_ref(&self.code)].concat().join("\n")
    }

    /// The relative error to expect in the last component.
    pub fn error(&self, problem: &Problem) -> f64 {
        let offset = problem.offset.unwrap_or(0.0);
        self.method.error(&Job { precision: self.precision, ..problem.job }, offset).min(1.0)
    }

    pub fn cost(&self, problem: &Problem) -> Cost {
        self.method.cost(&Job { precision: self.precision, ..problem.job })
    }

    /// Why it would give no answer, if it would not.
    pub fn obstacle(&self, problem: &Problem) -> Option<String> {
        let bytes = self.cost(problem).bytes;
        let needed = || format!("it needs about {} beyond the data", text::bytes(bytes as u64));
        self.refusal.clone().or_else(|| (bytes > problem.job.memory).then(needed))
    }

    pub fn forecast(&self, problem: &Problem) -> Forecast {
        let job = &Job { precision: self.precision, ..problem.job };
        let error = self.error(problem);
        let outlook = if self.obstacle(problem).is_some() {
            Outlook::Fails
        } else if error >= Tolerance::VISIBLE_SHARE {
            Outlook::Off
        } else if job.allows(error) {
            Outlook::Right
        } else {
            Outlook::SlightlyOff
        };
        let mut reason = format!("It {}", self.method.description(job));
        let weakness = self.method.weakness(job, problem.offset);
        if let Some(obstacle) = self.obstacle(problem) {
            reason += &format!(", but {obstacle}.");
        } else if outlook != Outlook::Right {
            reason += &format!(", {weakness}.");
        } else if problem.offset.is_none() && self.method.depends_on_the_data() {
            reason += &format!(", {weakness}. Only the data can tell whether that matters.");
        } else {
            reason += ".";
        }
        Forecast { call: self.code.clone(), outlook, reason }
    }
}
