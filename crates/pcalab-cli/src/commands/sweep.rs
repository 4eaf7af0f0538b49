//! `pcalab sweep`.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use pcalab::text;
use pcalab_eval::sweep::{MANIFEST, RESULTS, Spec, Sweep, SweepError, Trial};
use pcalab_report::Contents;

use super::plot::{self, Drawing};
use crate::failure::{Failure, Result};
use crate::guard::check_outputs;
use crate::options::{Solvers, Threads};
use crate::output::Printing;

/// Seconds between lines of progress in a log, which cannot show a live line.
const LOG_EVERY: u64 = 5;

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
    /// The sweep's spec
    #[arg(value_name = "SPEC.toml")]
    spec: PathBuf,
    /// The folder for the table, the manifest, the figures and the page [default: SPEC without .toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the results in the folder, and do not carry on from them
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    solvers: Solvers,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(
    Arguments { spec: path, out, fresh, solvers, threads, drawing, printing }: &Arguments,
) -> Result {
    threads.start()?;
    let spec = Spec::read_for(path, solvers.roster()?)?;
    // A mistake in a figure should show before the trials are run.
    Contents::of(&spec.outline)?;
    if let Some(folder) = out {
        pcalab::Format::check_folder(folder)?;
    }
    let usual = || path.with_extension(if path.extension().is_some() { "" } else { "out" });
    let folder = out.clone().unwrap_or_else(usual);
    let manifest = folder.join(MANIFEST);
    if folder.is_dir() {
        let mut inputs: Vec<&Path> =
            spec.trials.iter().filter_map(Trial::file).chain([&**path]).collect();
        inputs.dedup();
        check_outputs(&inputs, &[&folder.join(RESULTS), &manifest])?;
    }

    let bar = printing.progress("starting");
    // The period in which a line was last logged, once a trial has begun.
    let logged = Cell::new(None);
    let observe = |trial: &Trial, done: usize| {
        let step = format!("trial {} of {}: {}", done + 1, spec.trials.len(), trial.name);
        let period = Some(bar.elapsed().as_secs() / LOG_EVERY);
        if logged.get().is_none() && done > 0 {
            let finished = text::count(done, "finished trial");
            let note = format!("carrying on from {finished} in {}", folder.display());
            bar.suspend(|| printing.note(note));
        }
        if logged.replace(period) != period && bar.is_hidden() {
            printing.note(&step);
        }
        bar.set_message(step);
    };
    let sweep = Sweep { fresh: *fresh, observe: &observe, ..Sweep::new(&spec) };
    match sweep.run(&folder) {
        Ok(_) => {}
        Err(error @ SweepError::CannotResume { .. }) => {
            return Err(
                format!("{error}; replace them with --fresh, or choose another --out").into()
            );
        }
        Err(SweepError::Other(error)) => return Err(error.into()),
    }
    bar.finish_and_clear();
    if logged.get().is_none() {
        let folder = folder.display();
        printing.note(format!("every trial was in {folder} already; --fresh runs them again"));
    }
    match plot::draw(&folder, drawing, printing) {
        Err(failure @ Failure::Library(pcalab_data::Error::Core(_))) => {
            let comfort = "The results are saved, so running this again only draws them";
            Err(format!("{failure}. {comfort}").into())
        }
        outcome => outcome,
    }
}
