//! `pcalab fit`.

use std::path::PathBuf;

use pcalab::Access;
use pcalab_data::{Dataset, Need, save_blocks};

use super::apply::Direction;
use super::in_table;
use super::robust::RobustOutputs;
use super::summary::Summary;
use crate::Result;
use crate::options::{Input, Solving};
use crate::output::{DONE, FELL_SHORT, Printing, check_outputs, print, print_json, tell};

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV, .xlsx, Parquet, .npy, .npz or Matrix Market file with one sample a row, or - for standard input
    file: PathBuf,
    /// The method; `pcalab backends` lists them
    #[arg(long, value_name = "NAME", default_value = "auto")]
    backend: String,
    /// Keep the fewest components whose share of the variance exceeds this, such as 0.95
    #[arg(long, value_name = "SHARE", conflicts_with = "components")]
    variance: Option<f64>,
    /// Scale the scores to unit variance
    #[arg(long)]
    whiten: bool,
    /// Save the model, for `transform` and `reconstruct`
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Save the scores, as .npy if the name ends so and otherwise as CSV
    #[arg(long, value_name = "FILE")]
    scores: Option<PathBuf>,
    #[command(flatten)]
    robust: RobustOutputs,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { file, solving, printing, .. } = arguments;
    check_outputs(
        &[file],
        arguments.model.iter().chain(&arguments.scores).chain(arguments.robust.paths()),
    )?;
    solving.threads.start()?;
    let backend = solving.backends(std::slice::from_ref(&arguments.backend))?.remove(0);
    arguments.robust.check(backend.describe().name)?;

    let progress = printing.progress("reading");
    let need = match (backend.describe().access, &arguments.scores) {
        (Access::Dense, _) => Need::Whole,
        (_, Some(_)) => Need::Passes,
        (_, None) => Need::OnePass,
    };
    let mut options = arguments.input.options().keeping_gaps(backend.accepts_gaps());
    // A backend that cannot stream has the limit to itself, beyond the data.
    if need != Need::Whole {
        options.memory = solving.memory.bytes();
    }
    let data = Dataset::open(file, &options, need)?;
    let (table, told) = (data.table(), data.notes());
    progress.suspend(|| printing.notes(&told));
    progress.set_message(if data.is_whole() {
        "fitting"
    } else {
        "reading and fitting, a block at a time"
    });
    let pca = progress.suspend(|| solving.pca(printing)).whiten(arguments.whiten);
    let pca = arguments.variance.map_or(pca, |share| pca.variance(share));
    let fitted = match data.is_whole() {
        true => pca.fit_source(&*backend, table.source()),
        false => pca.fit_stream(&*backend, &data),
    };
    let mut model = fitted.map_err(in_table(table))?.with_gaps(data.gaps());
    if let Some(names) = table.header() {
        model = model.with_feature_names(names.into())?;
    }
    progress.set_message("writing");
    if let Some(path) = &arguments.scores {
        save_blocks(path, |sink| Direction::ToScores.pour(&model, &data, sink))?;
    }
    arguments.robust.save(&model, table)?;
    if let Some(path) = &arguments.model {
        model.save(path)?;
    }
    drop(progress);

    printing.notes(data.notes().iter().filter(|note| !told.contains(note)));
    let summary = Summary::new(&model, table, data.notes())?;
    printing.notes(summary.diagnoses().iter().map(|(_, message)| message));
    let shortfall = &model.run().shortfall;
    if let Some(shortfall) = shortfall {
        let remedy = if model.family() == pcalab::Family::Classical {
            "try --backend auto"
        } else {
            "change its settings, or loosen --tol"
        };
        tell(
            "warning",
            &format_args!("`{}` did not converge: {shortfall}; {remedy}", model.run().backend),
        );
    }
    match printing.json {
        true => print_json(&summary.json())?,
        false => print(&summary.text())?,
    }
    Ok(if shortfall.is_some() { FELL_SHORT } else { DONE })
}
