//! `pcalab sweep`.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use pcalab::text;
use pcalab_eval::sweep::{MANIFEST, Plan, PlanOptions, RESULTS, Shard, Sweep, SweepError, Trial};
use pcalab_report::Contents;
use serde_json::json;

use super::plot::{self, Drawing};
use crate::failure::{Failure, Result};
use crate::guard::check_outputs;
use crate::options::{Solvers, Threads};
use crate::output::Printing;

#[derive(clap::Args)]
#[command(after_help = r#"A spec is TOML, and each list in it is an axis of the grid:

  backends = ["svd", "covariance", { name = "randomized", iterations = [1, 7] }]
  dtype = ["f64", "f32"]
  k = 5
  seeds = 3

  [[data]]
  generator = "spectrum"
  shape = "2000x50"
  condition = [10, 1e4, 1e8]

  [[data]]
  file = "mine.csv""#)]
pub struct Arguments {
    /// The sweep's spec, or the manifest.json of a sweep to run again
    #[arg(value_name = "SPEC.toml")]
    spec: PathBuf,
    /// The folder for the table, the manifest, the figures and the page [default: SPEC without .toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the results in the folder, and do not carry on from them
    #[arg(long)]
    fresh: bool,
    /// Run only this share of the problems, such as 2/4; `pcalab merge` joins the shards
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The folder that the paths of data files start from [default: the spec's]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    solvers: Solvers,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { spec: path, out, shard, data, solvers, threads, drawing, printing, .. } =
        arguments;
    threads.start()?;
    let options = PlanOptions { out: out.as_deref(), shard: *shard, data: data.as_deref() };
    let plan = Plan::open(path, solvers.roster()?, options).map_err(worded)?;
    let Plan { spec, folder, original } = &plan;
    // A mistake in a figure should show before the trials are run.
    Contents::check(spec)?;
    if folder.is_dir() {
        let mut inputs: Vec<&Path> =
            spec.trials.iter().filter_map(Trial::file).chain([&**path]).collect();
        inputs.dedup();
        check_outputs(&inputs, &[&folder.join(RESULTS), &folder.join(MANIFEST)])?;
    }

    let told = plan.differences();
    told.iter().for_each(|difference| printing.note(difference));
    run_trials(&plan, arguments)?;
    let differences = plan.differences();
    for difference in differences.iter().filter(|difference| !told.contains(difference)) {
        printing.note(difference);
    }
    let mut more = json!({});
    if original.is_some() {
        if differences.is_empty() {
            printing.note("the data, the program and the machine are those of the manifest");
        }
        more["differences"] = json!(differences);
    }
    match plot::draw(folder, more, drawing, printing) {
        Err(failure @ Failure::Library(pcalab_data::Error::Core(_))) => {
            let comfort = "The results are saved, so running this again only draws them";
            Err(format!("{failure}. {comfort}").into())
        }
        outcome => outcome,
    }
}

fn run_trials(Plan { spec, folder, .. }: &Plan, arguments: &Arguments) -> Result<()> {
    let Arguments { fresh, printing, .. } = arguments;
    let total = spec.trials.len();
    let steps = OnceCell::new();
    let heading = |done: usize| match done {
        0 => format!("running {}", text::count(total, "trial")),
        _ => format!(
            "carrying on from {} in {}",
            text::count(done, "finished trial"),
            folder.display()
        ),
    };
    let observe = |trial: &Trial, done: usize| {
        let steps = steps.get_or_init(|| printing.steps(heading(done)));
        steps.begin(format!("trial {} of {total}: {}", done + 1, trial.name));
    };
    Sweep { fresh: *fresh, observe: &observe, ..Sweep::new(spec) }.run(folder).map_err(worded)?;
    if steps.get().is_none() {
        let folder = folder.display();
        printing.note(format!("every trial was in {folder} already; --fresh runs them again"));
    }
    Ok(())
}

fn worded(error: SweepError) -> Failure {
    let remedy = match error {
        SweepError::CannotResume { .. } => "replace them with --fresh, or choose another --out",
        SweepError::NeedsFolder => "name it with --out",
        SweepError::NeedsSolvers(_) => "give --solvers, with a file that has each of them",
        SweepError::NeedsFile { .. } => "name the folder that has it with --data",
        SweepError::Other(error) => return error.into(),
    };
    format!("{error}; {remedy}").into()
}
