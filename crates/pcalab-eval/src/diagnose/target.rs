//! Whether the classes differ along a direction that was left out.

use std::collections::HashMap;

use pcalab::{Error, Result, text};

use super::{Case, Diagnosis, DiagnosisKind, finding};
use crate::pipeline::separable;

const ROWS: usize = 3000;

pub(super) fn check(case: &Case<'_>, classes: &[usize]) -> Result<Option<Diagnosis>> {
    if classes.len() != case.rows.shape().0 {
        return Err(Error::invalid("the number of targets", classes.len(), case.rows.shape().0));
    }
    let ((columns, picks), Some(axes)) = (case.some(ROWS), case.model.components()) else {
        return Ok(None);
    };
    if picks.len() < 12 || axes.nrows() == axes.ncols() {
        return Ok(None);
    }
    let classes: Vec<usize> = picks.iter().map(|&row| classes[row]).collect();
    let scores = pcalab_linalg::dense::product(
        columns.as_ref(),
        axes.subrows(0, case.model.rank()).transpose(),
    );
    let (all, kept) = (separable(&columns, &classes)?, separable(&scores, &classes)?);
    let mut sizes = HashMap::new();
    classes.iter().for_each(|class| *sizes.entry(class).or_insert(0.0) += 1.0);
    // The second weighting gives a rare class as much say as a common one.
    let weights: [(&dyn Fn(usize) -> f64, &str); 2] = [
        (&|_| (picks.len() as f64).recip(), "held-out rows"),
        (
            &|row| 1.0 / (sizes[&classes[row]] * sizes.len() as f64),
            "the average class's held-out rows",
        ),
    ];
    Ok(weights.into_iter().find_map(|(weight, rows)| {
        let [whole, part] = [&all, &kept].map(|is_right| (0..picks.len()).filter(|&row| is_right[row]).map(weight).sum::<f64>());
        // McNemar's test: only the rows on which the two differ are evidence.
        let error = (0..picks.len()).filter(|&row| all[row] != kept[row]).map(|row| weight(row).powi(2)).sum::<f64>().sqrt();
        (whole - part > (3.5 * error).max(0.1)).then(|| {
            let (count, [whole, part]) = (text::count(axes.nrows(), "component"), [100.0 * whole, 100.0 * part]);
            finding(DiagnosisKind::BlindToTarget, format!(
                "linear discriminants get {whole:.0}% of {rows} right from the columns, but {part:.0}% from the {count} kept, so the classes differ along a direction that was left out"
            ))
        })
    }))
}
