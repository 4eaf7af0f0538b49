//! The call that gets a right answer in another tool, and whether that tool's default would.
//!
//! Each tool's file lists its calls, with the method that its source picks for each. The error of a
//! method is predicted in one place, whichever tool runs it.

mod call;
mod method;
mod plink;
mod python;
mod r;

use std::fmt;
use std::str::FromStr;

pub use call::{Forecast, Outlook};
use pcalab::{Error, Job, Result, Tolerance, text};
use serde::Serialize;

use self::call::{Call, Menu, Problem};
use super::field::Field;
use super::placement::{Placement, data_bytes};

/// A call is trusted if this many times its predicted error would still meet the tolerance.
const MARGIN: f64 = 30.0;
/// A default that is right is worth this many seconds, however quick another call would be.
const PATIENCE: f64 = 10.0;
/// Beyond that, it is worth this many times the time of the other call.
const WORTH_OF_DEFAULT: f64 = 3.0;

/// Other software that computes PCA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    /// scikit-learn's `PCA`.
    Sklearn,
    /// scanpy's `pp.pca`.
    Scanpy,
    /// R's `prcomp`, and the package irlba.
    R,
    /// PLINK 2.
    Plink,
}

impl Tool {
    /// Every tool.
    pub const ALL: [Self; 4] = [Self::Sklearn, Self::Scanpy, Self::R, Self::Plink];

    fn menu(self, problem: &Problem) -> Menu {
        match self {
            Self::Sklearn => python::scikit_learn(problem),
            Self::Scanpy => python::scanpy(problem),
            Self::R => r::menu(problem),
            Self::Plink => plink::menu(problem),
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Tool {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = || format!("one of {}", Self::ALL.map(|tool| tool.to_string()).join(", "));
        let found = Self::ALL.into_iter().find(|tool| tool.to_string() == name);
        found.ok_or_else(|| Error::invalid("the tool", format!("`{name}`"), known()))
    }
}

/// How to get a right answer from another tool.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToolAdvice {
    /// The tool.
    pub name: Tool,
    /// The releases whose rules are applied.
    pub version: &'static str,
    /// The lines to run, if any call can do the fit.
    pub call: Option<String>,
    /// What to expect of those lines.
    pub outlook: Outlook,
    /// The method that they run, and why that is right or would miss.
    pub reason: String,
    /// The tool's default, and then any other usual call.
    pub defaults: Vec<Forecast>,
    /// What else to know of the tool.
    pub notes: Vec<String>,
}

/// There is an `offset` just when a pilot has measured the spectrum.
pub(super) fn advise(
    tool: Tool,
    field: &Field<'_>,
    job: &Job,
    offset: Option<f64>,
) -> Result<ToolAdvice> {
    check(tool, field)?;
    let mut problem = Problem { job: *job, offset, standardize: field.preprocessing.standardize };
    // These tools hold all the rows, but for plink, which reads its file in blocks.
    if field.placement != Placement::Memory && tool != Tool::Plink {
        problem.job.memory -= data_bytes(job);
    }
    problem.job.rates.seconds_a_cell = 0.0;
    // Past the axes of their populations, genotypes hold only noise.
    if tool == Tool::Plink && offset.is_none() {
        problem.job.decay = job.decay.flattened(job.components);
    }

    let menu = tool.menu(&problem);
    let chosen = choose(&menu, &problem);
    let (outlook, reason) = match chosen.map(|call| call.forecast(&problem)) {
        Some(Forecast { outlook, reason, .. }) => (outlook, reason),
        None => (Outlook::Fails, no_call(&problem)),
    };
    Ok(ToolAdvice {
        name: tool,
        version: menu.version,
        call: chosen.map(Call::script),
        outlook,
        reason,
        defaults: menu.defaults.iter().map(|call| call.forecast(&problem)).collect(),
        notes: menu.notes.clone(),
    })
}

/// Refuses a fit that the tool's call would not reproduce.
fn check(tool: Tool, field: &Field<'_>) -> Result<()> {
    let unusual = if field.is_weighted {
        "weighted"
    } else if field.preprocessing.indicators > 0 {
        "partly categorical"
    } else if !field.preprocessing.center {
        "uncentred"
    } else {
        return Ok(());
    };
    let allowed = format!("centred numbers with no weights, for a call to {tool} to match it");
    Err(Error::invalid("the data", unusual, allowed))
}

/// The default if it is trusted and not slow. Otherwise the quickest call that is trusted, or failing
/// that the quickest whose miss would not show, or else the most accurate that runs.
fn choose<'a>(menu: &'a Menu, problem: &Problem) -> Option<&'a Call> {
    let seconds = |call: &Call| call.cost(problem).seconds;
    let by_time = |a: &&Call, b: &&Call| seconds(a).total_cmp(&seconds(b));
    let by_error = |a: &&Call, b: &&Call| a.error(problem).total_cmp(&b.error(problem));
    let runs = |call: &&Call| call.obstacle(problem).is_none();
    let looks_right = |call: &&Call| MARGIN * call.error(problem) < Tolerance::VISIBLE_SHARE;
    let is_trusted = |call: &&Call| {
        let is_known = problem.offset.is_some() || !call.method.depends_on_the_data();
        is_known && looks_right(call) && problem.job.allows(MARGIN * call.error(problem))
    };
    let runnable = || menu.choices.iter().filter(runs);
    let quickest = runnable().filter(is_trusted).min_by(by_time);
    let patience = quickest.map_or(f64::INFINITY, |call| WORTH_OF_DEFAULT * seconds(call));
    let default = menu.defaults.first().filter(runs).filter(is_trusted);
    default
        .filter(|call| seconds(call) <= patience.max(PATIENCE))
        .or(quickest)
        .or_else(|| runnable().filter(looks_right).min_by(by_time))
        .or_else(|| runnable().min_by(by_error))
}

fn no_call(problem: &Problem) -> String {
    let memory = text::bytes(problem.job.memory.max(0.0) as u64);
    format!("None of its calls can do this fit in the {memory} of memory that the data leaves.")
}
