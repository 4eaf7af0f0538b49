//! `pcalab compare`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use pcalab::Backend;
use pcalab_data::{SAMPLES, Sample, Table};
use pcalab_eval::{Compare, Comparison, Progress};
use pcalab_report::Report;

use super::{in_table, public_name};
use crate::Result;
use crate::options::{Input, Solving};
use crate::output::{DONE, Printing, check_outputs, print, print_json};

/// Seconds after which a log, which cannot show a live line, gets a line for each step.
const LONG: u64 = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV, .xlsx, Parquet, .npy, .npz or Matrix Market file with one sample a row, or - for standard input [default: a bundled sample]
    file: Option<PathBuf>,
    /// The bundled data set to use
    #[arg(long, default_value = SAMPLES[0].name, conflicts_with = "file", value_parser = PossibleValuesParser::new(SAMPLES.map(|sample| sample.name)))]
    sample: String,
    /// Run just these backends, however long they take
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    backends: Vec<String>,
    /// Skip backends expected to need longer for one fit [default: 10, or 5 times the quickest]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<f64>,
    /// Write results.csv, components.csv and report.html here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { file, out, printing, .. } = arguments;
    let outputs: Vec<PathBuf> =
        out.iter().flat_map(|out| Report::FILES.map(|file| out.join(file))).collect();
    out.iter().try_for_each(|folder| pcalab::Format::check_folder(folder))?;
    arguments.solving.threads.start()?;
    let backends = arguments.solving.backends(&arguments.backends)?;
    let table = read(arguments, backends.iter().all(|backend| backend.accepts_gaps()))?;
    if let Some(directory) = out {
        std::fs::create_dir_all(directory).map_err(pcalab::Error::io("create", directory))?;
    }
    check_outputs(file.as_deref().as_slice(), &outputs)?;
    printing.notes(&table.notes);

    let comparison = compare(arguments, &table, backends)?;
    let name = public_name(file.as_deref(), &table);
    let report = Report { name: &name, notes: &table.notes, comparison: &comparison };
    // Neither a closed pipe nor a full disk may cost the other copy of the results.
    let saved = out.as_ref().map(|directory| report.save(directory));
    let printed = match printing.json {
        false => print(&report),
        true => print_json(&report.json()),
    };
    saved.transpose()?;
    printed?;
    printing.notes(outputs.iter().map(|path| format!("wrote {}", path.display())));
    Ok(DONE)
}

fn read(Arguments { file, sample, input, printing, .. }: &Arguments, gaps: bool) -> Result<Table> {
    let _progress = printing.progress("reading");
    let Some(file) = file else {
        let sample = Sample::by_name(sample)?;
        let mut table = sample.read(&input.options())?;
        table
            .notes
            .insert(0, format!("using the bundled sample `{}`: {}", sample.name, sample.credit));
        return Ok(table);
    };
    Ok(Table::read(file, &input.options().keeping_gaps(gaps))?)
}

fn compare(
    Arguments { backends: named, time_limit, input, solving, printing, .. }: &Arguments,
    table: &Table,
    backends: Vec<Box<dyn Backend>>,
) -> Result<Comparison> {
    let mut compare = Compare::new(solving.pca(printing).mixed(table.indicators()));
    compare.pca.impute = input.ppca();
    compare.time_limit = time_limit.or((!named.is_empty()).then_some(f64::INFINITY));
    let bar = printing.progress("starting");
    let observe = |progress: Progress| {
        let step = match progress {
            Progress::Reference => "computing the reference".into(),
            Progress::Fit { backend, run } => format!("timing {backend}, run {run}"),
        };
        let early_run = matches!(progress, Progress::Fit { run: ..=3, .. });
        if bar.is_hidden() && early_run && bar.elapsed().as_secs() >= LONG {
            printing.notes([&step]);
        }
        bar.set_message(step);
    };
    Ok(compare.run(table.source(), backends, &observe).map_err(in_table(table))?)
}
