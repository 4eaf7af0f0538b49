//! `pcalab compare`.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use pcalab::{Backend, text};
use pcalab_data::{SAMPLES, Table};
use pcalab_eval::{Compare, Comparison, Lineup, Progress};
use pcalab_report::Report;
use pcalab_study::{FileOrSample, compare_on_table};

use crate::failure::Result;
use crate::guard::check_outputs;
use crate::options::{Input, Solvers, Solving, Weights};
use crate::output::{DONE, Printing, public_name, worded};
use crate::wording::Flags;

#[derive(clap::Args)]
pub struct Arguments {
    /// A table (CSV, .xlsx, Parquet), an array (.npy, .npz, .mtx, safetensors), or a .bed, .h5ad or 10x file with one sample a row, or - for standard input [default: a bundled sample]
    file: Option<PathBuf>,
    /// The bundled data set to use
    #[arg(long, default_value = SAMPLES[0].name, conflicts_with = "file", value_parser = PossibleValuesParser::new(SAMPLES.map(|sample| sample.name)))]
    sample: String,
    /// Run just these backends, however long they take unless you set a limit
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    backends: Vec<String>,
    #[command(flatten)]
    solvers: Solvers,
    /// Keep the whole comparison to about this long, by dropping repeats and then slow backends [default: 60]
    #[arg(long, value_name = "SECONDS")]
    budget: Option<f64>,
    /// Skip backends expected to need longer for one fit, and stop outside solvers that do [default: 10, or 5 times the quickest; for a solver, its share of the budget]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<f64>,
    /// Write results.csv, components.csv and report.html here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    weights: Weights,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { file, out, solving, printing, .. } = arguments;
    let mut outputs = Vec::new();
    if let Some(folder) = out {
        pcalab::Format::check_folder(folder)?;
        outputs.extend(Report::FILES.map(|file| folder.join(file)));
    }
    solving.threads.start()?;
    let lineup = solving.lineup(&arguments.backends, &arguments.solvers)?;
    let table = read(arguments, &lineup.backends)?;
    if let Some(folder) = out {
        std::fs::create_dir_all(folder).map_err(pcalab::Error::io("create", folder))?;
    }
    let outputs: Vec<&Path> = outputs.iter().map(PathBuf::as_path).collect();
    check_outputs(file.as_deref().as_slice(), &outputs)?;
    printing.reading_notes(&table.notes);

    let comparison = compare(arguments, &table, lineup)?;
    let name = public_name(file.as_deref(), &table);
    let report = Report { name: &name, notes: &worded(&table.notes), comparison: &comparison };
    // Neither a closed pipe nor a full disk may cost the other copy of the results.
    let saved = out.as_ref().map(|folder| report.save(folder));
    let printed = printing.result(&report.json(), &report);
    saved.transpose()?;
    printed?;
    for path in outputs {
        printing.note(format!("wrote {}", path.display()));
    }
    Ok(DONE)
}

fn read(arguments: &Arguments, backends: &[Box<dyn Backend>]) -> Result<Table> {
    let _progress = arguments.printing.progress("reading");
    let origin = match &arguments.file {
        Some(path) => FileOrSample::File(path),
        None => FileOrSample::Sample(&arguments.sample),
    };
    Ok(origin.read(&arguments.weights.options(&arguments.input), backends)?)
}

fn compare(
    arguments: &Arguments,
    table: &Table,
    Lineup { backends, solvers }: Lineup,
) -> Result<Comparison> {
    let printing = &arguments.printing;
    let mut compare = Compare::new(arguments.solving.pca(printing));
    compare.wording = &Flags;
    compare.solvers = solvers;
    compare.budget = arguments.budget;
    compare.time_limit = arguments.time_limit;
    if !arguments.backends.is_empty() {
        compare.time_limit.get_or_insert(f64::INFINITY);
    }
    let (rows, columns) = table.source().shape();
    let count = text::count(backends.len() + compare.solvers.len(), "backend");
    let steps = printing.steps(format!("comparing {count} on {rows} × {columns}"));
    let observe = |progress: Progress| {
        steps.begin(match progress {
            Progress::Reference => "computing the reference".into(),
            Progress::Fit { backend, run } => format!("timing {backend}, run {run}"),
        });
    };
    Ok(compare_on_table(compare, table, backends, &observe)?)
}
