//! `pcalab evaluate`.

use pcalab::Impute;
use pcalab_data::{Missing, Table};
use pcalab_eval::pipeline::{Classes, Pipeline, Task};
use pcalab_report::evaluation_summary;

use super::fitting::Fitting;
use super::in_table;
use crate::Result;
use crate::output::{DONE, print, print_json};

#[derive(clap::Args)]
#[command(mut_arg("components", |k| k.help("The most components to try [default: 50, or as many as the data has]")))]
pub struct Arguments {
    /// The column of classes to predict, by logistic regression [default: none; score k-means instead]
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// The number of clusters for k-means [default: the best from 2 to 10]
    #[arg(long, value_name = "N", conflicts_with = "target")]
    clusters: Option<usize>,
    /// The number of folds
    #[arg(long, value_name = "N", default_value_t = 5)]
    folds: usize,
    #[command(flatten)]
    fitting: Fitting,
}

pub fn run(Arguments { target, clusters, folds, mut fitting }: Arguments) -> Result {
    fitting.label = target;
    let (backend, printing) = (fitting.backend()?, &fitting.printing);
    let (mut pca, mut options) = (fitting.pca(), fitting.options());
    // Means taken as the file is read would include the held-out rows.
    if options.missing == Missing::Mean {
        (options.missing, pca.impute) = (Missing::Keep, Some(Impute::Mean));
    }
    let progress = printing.progress("reading");
    let table = Table::read(&fitting.file, &options)?;
    progress.suspend(|| printing.notes(&table.notes));
    let classes = table.label().map(|label| Classes::new(&label.cells)).transpose();
    let classes = classes.map_err(|error| format!("{}: {error}", table.name))?;
    let task = classes
        .as_ref()
        .map_or(Task::Cluster(clusters), |classes| Task::Classify(&classes.of_rows));
    progress.set_message("cross-validating");
    let evaluation = Pipeline { pca, backend: &*backend }
        .evaluate(table.source(), task, folds)
        .map_err(in_table(&table))?;
    drop(progress);
    match printing.json {
        true => print_json(&serde_json::to_value(&evaluation)?)?,
        false => print(&evaluation_summary(&evaluation))?,
    }
    Ok(DONE)
}
