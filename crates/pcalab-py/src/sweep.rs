//! Sweeps, their merging, and the two tests for regressions.

use std::path::{Path, PathBuf};

use pcalab_eval::gate::Gate;
use pcalab_eval::regress::Regress;
use pcalab_eval::sweep::{Merge, Plan, PlanOptions, Roster, Spec, Sweep, SweepError};
use pcalab_report::figure::ImageFormat;
use pcalab_report::{Contents, SweepReport, gate_summary, regress_summary, table_in};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::errors::function_exception;
use crate::keys::table_of;
use crate::solvers::Solvers;
use crate::worker;

/// What messages call a spec that is a dict. Its data files are found from the current folder.
const UNNAMED: &str = "spec";

/// A spec, as it was given.
#[derive(FromPyObject)]
pub enum GivenSpec {
    File(PathBuf),
    /// In a tuple, since a path may be a string too.
    Text((String,)),
}

/// The TOML of a spec that is a dict.
#[pyfunction]
pub fn spec_text(keys: &Bound<'_, PyDict>) -> PyResult<String> {
    toml::to_string(&table_of(keys)?).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// The attributes of `pcalab._types.Sweeping`.
#[derive(FromPyObject)]
pub struct Sweeping {
    out: Option<PathBuf>,
    shard: Option<String>,
    data: Option<PathBuf>,
    fresh: bool,
    threads: usize,
}

/// A sweep's folder, once its figures are drawn.
#[derive(IntoPyObject)]
pub struct Drawn {
    folder: PathBuf,
    files: Vec<PathBuf>,
    /// The cells of each row, with their columns' names.
    rows: Vec<Vec<(String, String)>>,
    summary: String,
    notes: Vec<String>,
}

impl Drawn {
    fn of(folder: PathBuf, format: ImageFormat, mut notes: Vec<String>) -> PyResult<Self> {
        let report = SweepReport::read(&folder, None).map_err(function_exception)?;
        let saved = report.save(&folder, format).map_err(function_exception)?;
        notes.extend(saved.notes.clone());
        Ok(Self {
            folder,
            files: saved.files().cloned().collect(),
            rows: report.results.rows().iter().map(|row| row.cells()).collect(),
            summary: report.summary().to_string(),
            notes,
        })
    }
}

#[pyfunction]
pub fn sweep(
    py: Python<'_>,
    spec: GivenSpec,
    solvers: Solvers,
    how: Sweeping,
    format: &str,
) -> PyResult<Drawn> {
    let format = format.parse().map_err(function_exception)?;
    let shard = how.shard.as_deref().map(str::parse).transpose().map_err(function_exception)?;
    worker::run_with_caller(py, how.threads, false, move |caller| {
        let roster = Roster::with_solvers(solvers.read(caller)?);
        let options = PlanOptions { out: how.out.as_deref(), shard, data: how.data.as_deref() };
        let plan = plan_of(spec, roster, options).map_err(worded)?;
        // A mistake in a figure should show before the trials are run.
        Contents::check(&plan.spec).map_err(function_exception)?;
        let sweep = Sweep { fresh: how.fresh, ..Sweep::new(&plan.spec) };
        sweep.run_watching(&plan.folder, Some(caller.interrupt())).map_err(worded)?;
        Drawn::of(plan.folder.clone(), format, plan.differences())
    })
}

fn plan_of(spec: GivenSpec, roster: Roster, options: PlanOptions<'_>) -> Result<Plan, SweepError> {
    match spec {
        GivenSpec::File(path) => Plan::open(&path, roster, options),
        GivenSpec::Text((text,)) => {
            let path = Path::new(UNNAMED);
            Plan::of_spec(Spec::parse_for(&text, path, roster)?, path, options)
        }
    }
}

fn worded(error: SweepError) -> PyErr {
    let remedy = match error {
        SweepError::CannotResume { .. } => "replace them with fresh=True, or choose another `out`",
        SweepError::NeedsFolder => "name it with out=...",
        SweepError::NeedsSolvers(_) => "give each of them in `solvers` or `extra`",
        SweepError::NeedsFile { .. } => "name the folder that has it with data=...",
        SweepError::Other(error) => return function_exception(error),
    };
    PyValueError::new_err(format!("{error}; {remedy}"))
}

#[pyfunction]
pub fn merge(py: Python<'_>, folders: Vec<PathBuf>, out: PathBuf, format: &str) -> PyResult<Drawn> {
    let format = format.parse().map_err(function_exception)?;
    worker::run(py, 1, false, move || {
        let merge = Merge::of(&folders, pcalab::backends::registry).map_err(function_exception)?;
        merge.save(&out).map_err(function_exception)?;
        Drawn::of(out, format, merge.notes())
    })
}

/// The verdict, as JSON and as Markdown.
#[pyfunction]
pub fn gate(
    py: Python<'_>,
    baseline: PathBuf,
    results: PathBuf,
    error_factor: Option<f64>,
    memory_factor: Option<f64>,
) -> PyResult<(String, String)> {
    let usual = Gate::default();
    let gate = Gate {
        error_factor: error_factor.unwrap_or(usual.error_factor),
        memory_factor: memory_factor.unwrap_or(usual.memory_factor),
    };
    worker::run(py, 1, false, move || {
        let verdict = gate.check(&table_in(&baseline), &table_in(&results));
        let verdict = verdict.map_err(function_exception)?;
        Ok((json!(verdict).to_string(), gate_summary(&verdict)))
    })
}

/// The verdict on the old and the new of `sides`, as JSON and as Markdown.
#[pyfunction]
pub fn regress(
    py: Python<'_>,
    spec: GivenSpec,
    solvers: Solvers,
    sides: (String, String),
    rounds: Option<usize>,
    threads: usize,
) -> PyResult<(String, String)> {
    worker::run_with_caller(py, threads, false, move |caller| {
        let roster = Roster::with_solvers(solvers.read(caller)?);
        let regress = Regress {
            rounds: rounds.unwrap_or(Regress::ROUNDS),
            interrupt: Some(caller.interrupt()),
            ..Regress::new(&sides.0, &sides.1)
        };
        let verdict = match spec {
            GivenSpec::File(path) => regress.run(&path, &roster),
            GivenSpec::Text((text,)) => regress.run_text(&text, Path::new(UNNAMED), &roster),
        };
        let verdict = verdict.map_err(function_exception)?;
        Ok((json!(verdict).to_string(), regress_summary(&verdict)))
    })
}
