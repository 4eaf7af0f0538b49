//! Whether the classes differ along a direction that was left out.

use std::collections::HashMap;

use pcalab::{Error, Result, text};
use pcalab_linalg::dense::product;

use super::{Case, Diagnosis, DiagnosisKind};
use crate::pipeline::{picked, separable};

const MOST_ROWS: usize = 3000;
const FEWEST_ROWS: usize = 12;
/// The columns must lead the components by this much in accuracy, and by so many standard errors.
const LEAST_LEAD: f64 = 0.1;
const STANDARD_ERRORS: f64 = 3.5;

pub(super) fn check(case: &Case<'_>, classes: &[usize]) -> Result<Option<Diagnosis>> {
    if classes.len() != case.rows.shape().0 {
        return Err(Error::invalid("the number of targets", classes.len(), case.rows.shape().0));
    }
    let Some(axes) = case.model.components() else { return Ok(None) };
    let picks = case.picks(MOST_ROWS);
    if picks.len() < FEWEST_ROWS || axes.nrows() == axes.ncols() {
        return Ok(None);
    }
    let classes = picked(classes, &picks);
    let columns = case.encoded_rows(&picks)?;
    let scores = product(columns.as_ref(), axes.subrows(0, case.model.rank()).transpose());
    let right_by_columns = separable(&columns, &classes)?;
    let right_by_scores = separable(&scores, &classes)?;

    let weightings = [
        (vec![(picks.len() as f64).recip(); picks.len()], "held-out rows"),
        (balanced_weights(&classes), "the average class's held-out rows"),
    ];
    for (weights, rows) in weightings {
        let mut by_columns = 0.0;
        let mut by_scores = 0.0;
        let mut variance_of_lead = 0.0;
        for (row, weight) in weights.into_iter().enumerate() {
            by_columns += weight * f64::from(right_by_columns[row]);
            by_scores += weight * f64::from(right_by_scores[row]);
            // McNemar's test: only the rows on which the two differ are evidence.
            if right_by_columns[row] != right_by_scores[row] {
                variance_of_lead += weight * weight;
            }
        }
        if by_columns - by_scores > LEAST_LEAD.max(STANDARD_ERRORS * variance_of_lead.sqrt()) {
            let evidence = format!(
                "linear discriminants get {:.0}% of {rows} right from the columns, but {:.0}% from \
                 the {} kept, so the classes differ along a direction that was left out",
                100.0 * by_columns,
                100.0 * by_scores,
                text::count(axes.nrows(), "component")
            );
            return Ok(Some(Diagnosis::new(DiagnosisKind::BlindToTarget, evidence)));
        }
    }
    Ok(None)
}

/// Weights for the rows that add up to 1, and give a rare class as much say as a common one.
fn balanced_weights(classes: &[usize]) -> Vec<f64> {
    let mut sizes = HashMap::new();
    for class in classes {
        *sizes.entry(class).or_insert(0.0) += 1.0;
    }
    classes.iter().map(|class| 1.0 / (sizes[class] * sizes.len() as f64)).collect()
}
