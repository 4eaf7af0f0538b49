//! `pcalab sweep` and `pcalab plot`.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use pcalab::text;
use pcalab_eval::results::Results;
use pcalab_eval::sweep::{MANIFEST, Manifest, RESULTS, Spec, Sweep, SweepError, Trial};
use pcalab_report::{Plot, SweepReport};
use serde_json::json;

use crate::failure::{Failure, Result};
use crate::guard::check_outputs;
use crate::options::Threads;
use crate::output::{DONE, Printing};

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
    threads: Threads,
    #[command(flatten)]
    printing: Printing,
}

#[derive(clap::Args)]
pub struct PlotArguments {
    /// A sweep's results.csv, or its folder
    results: PathBuf,
    /// Take the title and the figures from this spec [default: that in the manifest, if there is one]
    #[arg(long, value_name = "SPEC.toml")]
    spec: Option<PathBuf>,
    /// The folder for the figures and the page [default: the table's]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    printing: Printing,
}

/// The table that `path` is or holds.
pub fn table_in(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(RESULTS) } else { path.into() }
}

pub fn run(Arguments { spec: path, out, fresh, threads, printing }: &Arguments) -> Result {
    threads.start()?;
    let spec = Spec::read(path)?;
    // A mistake in a figure should show before the trials are run.
    Plot::of_spec(&spec)?;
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
    let results = match sweep.run(&folder) {
        Ok(results) => results,
        Err(error @ SweepError::CannotResume { .. }) => {
            return Err(
                format!("{error}; replace them with --fresh, or choose another --out").into()
            );
        }
        Err(SweepError::Other(error)) => return Err(error.into()),
    };
    bar.finish_and_clear();
    if logged.get().is_none() {
        let folder = folder.display();
        printing.note(format!("every trial was in {folder} already; --fresh runs them again"));
    }
    match draw(&results, Some(&spec), Some(&Manifest::read(&manifest)?), &folder, printing) {
        Err(failure @ Failure::Library(pcalab_data::Error::Core(_))) => {
            let comfort = "The results are saved, so running this again only draws them";
            Err(format!("{failure}. {comfort}").into())
        }
        outcome => outcome,
    }
}

pub fn plot(PlotArguments { results, spec, out, printing }: &PlotArguments) -> Result {
    let table = table_in(results);
    if let Some(folder) = out {
        pcalab::Format::check_folder(folder)?;
    }
    check_outputs(&[&table], &[])?;
    let results = Results::read(&table)?;
    if results.rows().with("trial", "").len() == results.rows().len() {
        return Err(format!(
            "{}: it has no trials; give a results.csv that `pcalab sweep` wrote",
            table.display()
        )
        .into());
    }
    let manifest = Manifest::beside(&table)?;
    let spec = match (spec, &manifest) {
        (Some(path), _) => Some(Spec::read(path)?),
        (None, Some(manifest)) => Some(Spec::parse(
            &manifest.spec,
            &table.with_file_name(MANIFEST),
            pcalab::backends::registry,
        )?),
        (None, None) => None,
    };
    let folder = out.clone().unwrap_or_else(|| table.with_file_name(""));
    draw(&results, spec.as_ref(), manifest.as_ref(), &Path::new(".").join(folder), printing)
}

fn draw(
    results: &Results,
    spec: Option<&Spec>,
    manifest: Option<&Manifest>,
    folder: &Path,
    printing: &Printing,
) -> Result {
    let title = spec.and_then(|spec| spec.title.as_deref()).unwrap_or("A sweep of PCA backends");
    let figures = spec.map(Plot::of_spec).transpose()?.unwrap_or_default();
    let report = SweepReport { title, results, figures: &figures, manifest };
    let files = report.save(folder)?;
    let trials = report.trials();
    let statuses = trials
        .groups(&["status"])
        .into_iter()
        .map(|group| (group.text("status").to_string(), json!(group.len())));
    let json = json!({
        "trials": trials.len(),
        "statuses": statuses.collect::<serde_json::Map<_, _>>(),
        "folder": folder.to_string_lossy(),
        "files": files.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
    });
    printing.result(&json, &report.summary())?;
    if let Some(row) = trials.with("status", "failed").first() {
        let trial = row.text("trial");
        printing.note(format!("the first trial to fail was {trial}: {}", row.text("reason")));
    }
    for entry in std::fs::read_dir(folder)?.flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|ending| ending == "svg") && !files.contains(&path) {
            let path = path.display();
            printing.note(format!("{path} was not drawn now, so it may show older results"));
        }
    }
    let figures = text::count(files.len() - 1, "figure");
    printing.note(format!("wrote {figures} and {}", folder.join(SweepReport::PAGE).display()));
    Ok(DONE)
}
