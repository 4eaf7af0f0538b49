//! Whether the classes differ along a direction that was left out.

use pcalab::{Error, Result};

use super::{Case, Diagnosis, Kind, finding};
use crate::pipeline::separable;
use crate::text;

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
    let share = |verdicts: &[bool]| {
        verdicts.iter().filter(|&&is_right| is_right).count() as f64 / picks.len() as f64
    };
    // McNemar's test: only the rows on which the two differ are evidence.
    let differing: Vec<bool> = all.iter().zip(&kept).map(|(a, b)| a != b).collect();
    let error = (share(&differing) / picks.len() as f64).sqrt();
    Ok((share(&all) - share(&kept) > (3.5 * error).max(0.1)).then(|| {
        let count = text::count(axes.nrows(), "component");
        finding(Kind::BlindToTarget, format!(
            "linear discriminants get {:.0}% of held-out rows right from the columns, but {:.0}% from the {count} kept, so the classes differ along a direction that was left out",
            100.0 * share(&all), 100.0 * share(&kept)
        ))
    }))
}
