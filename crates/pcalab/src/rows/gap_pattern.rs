//! What the pattern of the gaps does to a fit, whatever the values are.

use pcalab_linalg::dense::product;
use pcalab_linalg::random::Random;

use crate::{Mat, Note, NoteKind, Remedy, Source};

/// The columns that are looked at for blocks of gaps.
const SAMPLED_COLUMNS: usize = 64;

/// Whether some two columns are seen together far less often than they would be by chance. Components
/// can then be joined wrongly across the blocks, at a local optimum.
pub(crate) fn has_blocks(cells: Source<'_>) -> bool {
    if !cells.has_gaps() {
        return false;
    }
    let (rows, columns) = cells.shape();
    let sample = Random::new(0).subset(columns, SAMPLED_COLUMNS);
    let mask =
        Mat::from_fn(rows, sample.len(), |i, j| f64::from(!cells.get(i, sample[j]).is_nan()));
    let together = product(mask.transpose(), mask.as_ref());
    let is_apart = |a: usize, b: usize| {
        let [first, second] = [a, b].map(|j| together[(j, j)] / rows as f64);
        let expected = rows as f64 * first * second;
        let deviation = (expected * (1.0 - first) * (1.0 - second)).sqrt();
        together[(a, b)] < (0.8 * expected).min(expected - 4.5 * deviation)
    };
    (0..sample.len()).any(|a| (0..a).any(|b| is_apart(a, b)))
}

/// Why the data cannot fix any axes, if some columns are joined to the first by no chain of rows.
pub(crate) fn disconnection(cells: Source<'_>) -> Option<Note> {
    let (rows, columns) = cells.shape();
    let mut is_row_reached = vec![false; rows];
    let mut unreached = Vec::from_iter(1..columns);
    let mut reached = vec![0];
    while let Some(column) = reached.pop().filter(|_| !unreached.is_empty()) {
        for (row, is_reached) in is_row_reached.iter_mut().enumerate() {
            if !*is_reached && !cells.get(row, column).is_nan() {
                *is_reached = true;
                reached.extend(unreached.extract_if(.., |j| !cells.get(row, *j).is_nan()));
            }
        }
    }
    let column = unreached.first()? + 1;
    let text = format!(
        "no rows connect column 1 with column {column}, so nothing shows how they vary together"
    );
    let remedy = Remedy::Other("fit each group of columns by itself".into());
    Some(Note::new(NoteKind::Disconnected, text).with([remedy]))
}
