//! A cross-validation as text.

use pcalab_eval::pipeline::{Evaluation, Score};

use crate::Align::{Left, Right};
use crate::TextTable;

/// The table of an `evaluation`, and its verdict.
pub fn evaluation_summary(evaluation: &Evaluation) -> String {
    let Evaluation { measure, groups, chance, results, recommended, verdict, .. } = evaluation;
    let row = |score: &Score| {
        let is_chosen = (score.features, score.k) == (recommended.features, recommended.k);
        let name = if score.features.are_scores() {
            score.to_string()
        } else {
            format!("{score}, no PCA")
        };
        let mark = if is_chosen { "←" } else { "" };
        vec![
            name,
            format!("{:.3}", score.mean),
            format!("{:.3}", score.standard_error(None)),
            mark.into(),
        ]
    };
    let columns =
        vec![("features", Left), (*measure, Right), ("standard error", Right), ("", Left)];
    let method = match chance {
        Some(chance) => format!(
            "Logistic regression on {groups} classes, the commonest {chance:.3} of the rows"
        ),
        None => format!("k-means with {groups} clusters, measured among the columns"),
    };
    let table = TextTable { columns, rows: results.iter().map(row).collect() };
    format!("{method}; held-out rows of {} folds.\n\n{table}\n{verdict}\n", recommended.folds.len())
}
