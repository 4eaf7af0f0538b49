//! `pcalab gate`.

use std::path::PathBuf;

use pcalab_eval::gate::Gate;
use pcalab_report::{gate_summary, table_in};
use serde_json::json;

use crate::failure::Result;
use crate::guard::check_outputs;
use crate::output::Printing;

#[derive(clap::Args)]
pub struct Arguments {
    /// The results.csv of an earlier sweep, or its folder
    baseline: PathBuf,
    /// That of the sweep to check
    results: PathBuf,
    /// The factor by which an error may grow beyond rounding; its rise is also held to F quarters of a percent
    #[arg(long, value_name = "F", default_value_t = Gate::default().error_factor)]
    error_factor: f64,
    /// The factor by which peak memory may grow
    #[arg(long, value_name = "F", default_value_t = Gate::default().memory_factor)]
    memory_factor: f64,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(arguments: &Arguments) -> Result {
    let &Arguments { error_factor, memory_factor, .. } = arguments;
    let baseline = table_in(&arguments.baseline);
    let results = table_in(&arguments.results);
    check_outputs(&[&baseline, &results], &[])?;
    let verdict = Gate { error_factor, memory_factor }.check(&baseline, &results)?;
    let passed = verdict.regressions.is_empty();
    let json = json!({
        "passed": passed,
        "trials": verdict.trials,
        "regressions": verdict.regressions,
        "improvements": verdict.improvements,
        "unverified": verdict.unverified,
        "new_trials": verdict.new_trials,
    });
    Ok(arguments.printing.verdict(passed, &json, &gate_summary(&verdict))?)
}
