//! `pcalab fit`.

use std::path::PathBuf;

use super::apply::{Direction, Outcome};
use super::in_table;
use super::robust::RobustOutputs;
use super::summary::Summary;
use crate::Result;
use crate::options::{Input, Solving};
use crate::output::{DONE, FELL_SHORT, Printing, check_outputs, print, print_json, tell};

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV or .npy file with one sample a row, or - for standard input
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
    let table = arguments.input.read(file, None, backend.accepts_gaps())?;
    progress.suspend(|| printing.notes(&table.notes));
    progress.set_message("fitting");
    let pca = solving.pca().whiten(arguments.whiten);
    let pca = arguments.variance.map_or(pca, |share| pca.variance(share));
    let mut model = pca.fit_source(&*backend, table.source()).map_err(in_table(&table))?;
    if let Some(names) = table.header() {
        model = model.with_feature_names(names.into())?;
    }
    progress.set_message("writing");
    if let Some(path) = &arguments.scores {
        Outcome::new(&model, &table, Direction::ToScores)?.output().save(path)?;
    }
    arguments.robust.save(&model, &table)?;
    if let Some(path) = &arguments.model {
        model.save(path)?;
    }
    drop(progress);

    let summary = Summary::new(&model, &table)?;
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
