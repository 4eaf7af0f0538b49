//! `pcalab regress`.

use std::path::PathBuf;

use pcalab_eval::regress::Regress;
use pcalab_report::regress_summary;

use crate::failure::Result;
use crate::options::{Solvers, Threads};
use crate::output::Printing;

#[derive(clap::Args)]
pub struct Arguments {
    /// A sweep's spec, which gives the problems
    #[arg(value_name = "SPEC.toml")]
    spec: PathBuf,
    /// The outside solver or the backend to compare with
    #[arg(long, value_name = "NAME")]
    old: String,
    /// The one to judge
    #[arg(long, value_name = "NAME")]
    new: String,
    /// How often the two take turns at each problem; one that is still in doubt gets up to four times as many
    #[arg(long, value_name = "N", default_value_t = Regress::ROUNDS)]
    rounds: usize,
    #[command(flatten)]
    solvers: Solvers,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(Arguments { spec, old, new, rounds, solvers, threads, printing }: &Arguments) -> Result {
    threads.start()?;
    let roster = solvers.roster()?;
    let steps = printing.steps(format!("setting `{new}` against `{old}`"));
    let observe = |case: &str, round: usize| steps.begin(format!("round {round} of {case}"));
    let verdict = Regress { rounds: *rounds, observe: &observe, ..Regress::new(old, new) }
        .run(spec, &roster)?;
    drop(steps);
    Ok(printing.verdict(verdict.passed, &verdict, &regress_summary(&verdict))?)
}
