//! `pcalab evaluate`.

use pcalab::{Categorical, Error, Impute, Stored, text};
use pcalab_data::{Missing, ReadOptions, Table};
use pcalab_eval::pipeline::{Classes, Pipeline, Task};
use pcalab_report::evaluation_summary;

use super::fitting::Fitting;
use super::still_allowed;
use crate::Result;
use crate::output::{DONE, check_outputs, print, print_json};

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
    check_outputs(&[&fitting.file], [])?;
    let (backend, printing) = (fitting.backend()?, &fitting.printing);
    let (mut pca, mut options) = (fitting.pca(), fitting.options());
    // Means taken as the file is read would include the held-out rows.
    if options.missing == Missing::Mean {
        (options.missing, pca.impute) = (Missing::Keep, Some(Impute::Mean));
    }
    let progress = printing.progress("reading");
    let table = Table::read(&fitting.file, &options)?;
    progress.suspend(|| printing.notes(&table.notes));
    pca.memory = still_allowed(pca.memory);
    let mut targets = table.label().map(|label| label.cells.clone());
    let kept = targets.as_mut().map(|targets| known_rows(targets, &table, &options)).transpose();
    let kept = kept
        .map_err(|error| format!("{}: {error}", table.name))?
        .filter(|rows| rows.len() < table.source().shape().0);
    progress.suspend(|| {
        printing.notes(kept.iter().map(|rows| {
            format!(
                "left out {} for their missing targets",
                text::count(table.source().shape().0 - rows.len(), "row")
            )
        }))
    });
    let picked = kept.as_ref().map(|rows| table.source().pick(rows));
    let explained = |error: Error| {
        table.explain(error.renumbered(|row| kept.as_ref().map_or(row, |rows| rows[row])))
    };
    let classes = targets
        .as_deref()
        .map(Classes::new)
        .transpose()
        .map_err(|error| format!("{}: {error}", table.name))?;
    let task = classes
        .as_ref()
        .map_or(Task::Cluster(clusters), |classes| Task::Classify(&classes.of_rows));
    progress.set_message("cross-validating");
    let evaluation = Pipeline { pca: pca.mixed(table.indicators()), backend: &*backend }
        .evaluate(picked.as_ref().map_or(table.source(), Stored::source), task, folds)
        .map_err(explained)?;
    drop(progress);
    match printing.json {
        true => print_json(&serde_json::to_value(&evaluation)?)?,
        false => print(&evaluation_summary(&evaluation))?,
    }
    Ok(DONE)
}

/// Removes the missing `targets`, and returns the rows of the others. A class cannot be filled in, so any
/// way of treating gaps leaves those rows out.
fn known_rows(
    targets: &mut Vec<String>,
    table: &Table,
    options: &ReadOptions,
) -> Result<Vec<usize>> {
    let codes: Vec<String> = options.codes.iter().map(|code| Categorical::level(code)).collect();
    let is_known =
        |cell: &String| !Classes::is_missing(cell) && !codes.contains(&Categorical::level(cell));
    if let Some(row) = targets
        .iter()
        .position(|cell| !is_known(cell))
        .filter(|_| options.missing == Missing::Refuse)
    {
        return Err(format!(
            "the target of row {} is missing; give --missing drop to leave out such rows",
            table.row_name(row)
        )
        .into());
    }
    let rows = (0..targets.len()).filter(|&row| is_known(&targets[row])).collect();
    targets.retain(is_known);
    Ok(rows)
}
