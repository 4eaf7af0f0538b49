//! Cross-validating a learner with and without PCA.

use pcalab::{Source, Stored, text};
use pcalab_data::{Error, Missing, ReadMessage, ReadRemedy, Result, Table};
use pcalab_eval::pipeline::{Classes, Evaluation, Pipeline, Task};

use crate::analysis::Analysis;
use crate::classes::is_missing_class;
use crate::memory::still_allowed;

/// How a learner is cross-validated.
#[derive(Clone, Copy, Debug)]
pub struct CrossValidation {
    /// The number of folds.
    pub folds: usize,
    /// With no classes to predict, the number of clusters for k-means. By default the best from 2 to 10.
    pub clusters: Option<usize>,
}

impl CrossValidation {
    fn run(
        self,
        analysis: Analysis<'_>,
        rows: Source<'_>,
        classes: Option<&Classes>,
    ) -> pcalab::Result<Evaluation> {
        let task = match classes {
            Some(classes) => Task::Classify(&classes.of_rows),
            None => Task::Cluster(self.clusters),
        };
        Pipeline { pca: analysis.pca, backend: analysis.backend }.evaluate(rows, task, self.folds)
    }
}

/// Scores a classifier of the `targets` of `rows` in memory, or with none, a clustering.
pub fn evaluate_rows(
    analysis: Analysis<'_>,
    rows: Source<'_>,
    targets: Option<&[String]>,
    validation: CrossValidation,
) -> pcalab::Result<Evaluation> {
    let classes = targets.map(Classes::new).transpose()?;
    validation.run(analysis, rows, classes.as_ref())
}

/// Scores a classifier of a table's [label](Table::label), or with none, a clustering. Missing values
/// are filled within each fold, so the held-out rows have no say in them.
///
/// A class cannot be filled in. So a row whose class is missing, or is one of the `codes` for that, is
/// left out if the table treats missing values in any way, and the table gets a note.
pub fn evaluate_table(
    mut analysis: Analysis<'_>,
    table: &mut Table,
    codes: &[String],
    validation: CrossValidation,
) -> Result<Evaluation> {
    if table.weights.is_some() {
        let fault = "its rows have weights, which the learners and their scores cannot take";
        return Err(Error::content(&table.name, fault));
    }
    analysis.pca = table.options_of_fit(analysis.pca);
    analysis.pca.memory = still_allowed(analysis.pca.memory);
    let Some(targets) = table.label() else {
        return validation
            .run(analysis, table.source(), None)
            .map_err(|error| table.explain(error));
    };

    let known = rows_with_a_class(table, &targets.cells, codes)?;
    let known_targets: Vec<&String> = known.iter().map(|&row| &targets.cells[row]).collect();
    let classes = Classes::new(&known_targets)
        .map_err(|error| Error::content(&table.name, error.to_string()))?;
    let left_out = targets.cells.len() - known.len();
    let mut picked = None;
    if left_out > 0 {
        let rows = text::count(left_out, "row");
        table.notes.push(format!("left out {rows} for their missing targets").into());
        picked = Some(table.source().pick(&known));
    }
    let rows = picked.as_ref().map_or(table.source(), Stored::source);
    validation
        .run(analysis, rows, Some(&classes))
        .map_err(|error| table.explain(error.renumbered(|row| known[row])))
}

fn rows_with_a_class(table: &Table, targets: &[String], codes: &[String]) -> Result<Vec<usize>> {
    let mut known = Vec::new();
    for (row, target) in targets.iter().enumerate() {
        if !is_missing_class(target, codes) {
            known.push(row);
        } else if table.missing == Missing::Refuse {
            let text = format!("the target of row {} is missing", table.row_name(row));
            return Err(Error::content(
                &table.name,
                ReadMessage::new(text, [ReadRemedy::DropRows]),
            ));
        }
    }
    Ok(known)
}
