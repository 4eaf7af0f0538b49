//! `pcalab evaluate`.

use pcalab_data::{ReadOptions, Table};
use pcalab_report::evaluation_summary;
use pcalab_study::{Analysis, CrossValidation, evaluate_table};

use super::fitting::Fitting;
use crate::failure::Result;
use crate::guard::check_outputs;
use crate::output::DONE;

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

pub fn run(Arguments { target, clusters, folds, fitting }: &Arguments) -> Result {
    check_outputs(&[&fitting.file], &[])?;
    let printing = &fitting.printing;
    let backend = fitting.start()?;
    let analysis = Analysis { pca: fitting.solving.pca(printing), backend: &*backend };
    let options = ReadOptions { label: target.clone(), ..fitting.input.options() };

    let progress = printing.progress("reading");
    let mut table = Table::read(&fitting.file, &options)?;
    progress.suspend(|| printing.reading_notes(&table.notes));
    let told = table.notes.len();
    progress.set_message("cross-validating");
    let validation = CrossValidation { folds: *folds, clusters: *clusters };
    let evaluation = evaluate_table(analysis, &mut table, &options.codes, validation);
    drop(progress);
    printing.reading_notes(&table.notes[told..]);

    let evaluation = evaluation?;
    printing.result(&evaluation, &evaluation_summary(&evaluation))?;
    Ok(DONE)
}
