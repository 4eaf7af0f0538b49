//! Checks a split against the data, whatever method found it.
//!
//! A line (a row or a column) is fitted with r numbers. Its sound cells beyond those r are predicted
//! by the rest, so they test the fit. If they leave a variance s², the line's fitted values are off by
//! about r·s² in their sum of squares. A line that was fitted wrongly shows a far larger s² than the
//! others, or has so few sound cells that they could agree by chance.

use super::lines::{Line, Sums};
use super::regression::is_modest;
use super::{Parts, crowded_lines, median};
use crate::{Alternative, Note, NoteKind, Remedy, Source};

/// The relative error that noise may be expected to leave in the low-rank part.
const MOST_ERROR: f64 = 0.25;
/// The relative error that suspect lines may add, beyond what noise leaves anyway.
const MOST_ERROR_OF_SHORT_LINES: f64 = 0.005;
/// The same for long lines, which corrupt cells do not mislead unless the whole line is bad.
const MOST_ERROR_OF_LONG_LINES: f64 = 0.1;
/// A line is suspect with this many times the usual variance of noise,
const NOISY: f64 = 9.0;
/// if that is also this share of the variance of its fitted values.
const NOISY_SHARE: f64 = 0.06;
/// A cell that is off by this many standard deviations of the low-rank part is corrupt under any fit.
const GROSS: f64 = 2.5;
/// A corrupt cell under this many standard deviations of its column's noise could be the tail of that.
const CLEAR: f64 = 7.0;
/// The tail of the noise matters if it is this share of the cells, and has this share of the signal.
const TAIL_CELLS: f64 = 0.005;
const TAIL_SQUARES: f64 = 0.02;

/// What a split leaves of the data.
pub(super) struct Audit {
    /// The share of the observed cells that are corrupt.
    pub corrupt_share: f64,
    /// The share of the other cells' variance that is noise.
    pub noise_share: f64,
    /// Whether one column in a hundred has far more corrupt cells than the others.
    pub is_crowded: bool,
    /// Why the split cannot be trusted, if it cannot.
    pub doubt: Option<Note>,
}

impl Audit {
    /// `parts` is the split of `source` at this `rank`. The columns share a unit once multiplied by `scale`.
    pub fn new(source: Source<'_>, parts: &Parts, rank: usize, scale: &[f64]) -> Self {
        let (height, width) = source.shape();
        let Sums { mut rows, mut columns, corrupt_cells } = Sums::new(source, parts, scale);
        let signal = rows.iter().map(|row| row.signal).sum::<f64>().max(f64::MIN_POSITIVE);
        let noise: f64 = rows.iter().map(|row| row.noise).sum();
        let observed: usize = rows.iter().map(|row| row.observed).sum();
        let corrupt_share = corrupt_cells.len() as f64 / observed as f64;
        let gross = GROSS * (signal / (height as f64 * width as f64)).sqrt();
        let mut in_the_tail = 0;
        for &(i, j, size) in &corrupt_cells {
            rows[i].gross += usize::from(size > gross);
            columns[j].gross += usize::from(size > gross);
            in_the_tail += usize::from(size < CLEAR * columns[j].noise_variance(rank + 1).sqrt());
        }

        // Gross errors stand clear of the noise. If the cells that were taken out crowd at its edge,
        // taking them out has changed the data and not repaired it.
        let taken_out: f64 = corrupt_cells.iter().map(|(.., size)| size * size).sum();
        let matters = corrupt_share > TAIL_CELLS && taken_out > TAIL_SQUARES * signal;
        let is_rejected = |j: &usize| 3 * columns[*j].corrupt > 2 * columns[*j].observed;
        let rejected = Vec::from_iter((0..width).filter(is_rejected));
        let doubt = if matters && 2 * in_the_tail > corrupt_cells.len() {
            Some(not_low_rank_plus_sparse(format!(
                "the {:.1}% of cells that count as corrupt are mostly the tail of the noise",
                100.0 * corrupt_share
            )))
        } else if let Some(first) = rejected.first().filter(|_| 100 * rejected.len() >= width) {
            let text = format!(
                "most cells count as corrupt in {} of the columns, the first of them column {}",
                rejected.len(),
                first + 1
            );
            let remedies = [
                Remedy::Other("leave those out".into()),
                Remedy::Use(Alternative::RobustRows),
                Remedy::Use(Alternative::Auto),
            ];
            Some(Note::new(NoteKind::DoubtfulFit, text).with(remedies))
        } else {
            let errors = [Errors::of(&rows, width, rank), Errors::of(&columns, height, rank + 1)];
            doubt(&errors, rank, signal)
        };
        let counts = Vec::from_iter(columns.iter().map(|column| (column.corrupt, column.observed)));
        let is_crowded = 100 * crowded_lines(&counts, 3.5).len() >= width;
        Self { corrupt_share, noise_share: noise / (noise + signal), is_crowded, doubt }
    }
}

/// For data whose residuals still had components at this `rank`.
pub(super) fn no_low_rank(rank: usize) -> Note {
    not_low_rank_plus_sparse(format!("components are still left at rank {rank}"))
}

fn not_low_rank_plus_sparse(evidence: String) -> Note {
    let text = format!("the data is not low rank plus sparse: {evidence}");
    let remedies = [Remedy::Use(Alternative::RobustRows), Remedy::Use(Alternative::Auto)];
    Note::new(NoteKind::DoubtfulFit, text).with(remedies)
}

/// Whether the `errors` of the rows and of the columns are too large beside the `signal`.
fn doubt(errors: &[Errors; 2], rank: usize, signal: f64) -> Option<Note> {
    let by_noise = errors[0].by_noise + errors[1].by_noise;
    if by_noise > MOST_ERROR.powi(2) * signal {
        return Some(not_low_rank_plus_sparse(format!(
            "what is left at rank {rank} is so large that the low-rank part may be off by {:.0}%",
            100.0 * (by_noise / signal).sqrt()
        )));
    }
    let limit = |most: f64| (most * most * signal).max(by_noise);
    let is_too_large = |side: &Errors| {
        side.by_short_lines > limit(MOST_ERROR_OF_SHORT_LINES)
            || side.by_long_lines > limit(MOST_ERROR_OF_LONG_LINES)
    };
    let (side, kind) = errors.iter().zip(["row", "column"]).find(|(side, _)| is_too_large(side))?;
    let (_, worst) = side.suspects.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let text = format!(
        "the split cannot be trusted in {} of the {kind}s, above all in {kind} {} of those fitted, where \
         too few cells agree at rank {rank}",
        side.suspects.len(),
        worst + 1
    );
    let remedies = [Remedy::Other("leave it out".into()), Remedy::Use(Alternative::RobustRows)];
    Some(Note::new(NoteKind::DoubtfulFit, text).with(remedies))
}

/// The sums of squares by which the fitted values of all rows, or of all columns, are likely to be off.
#[derive(Default)]
struct Errors {
    by_noise: f64,
    by_short_lines: f64,
    by_long_lines: f64,
    /// The error and the index of each suspect line.
    suspects: Vec<(f64, usize)>,
}

impl Errors {
    /// Each of `lines` has `length` cells, and is fitted with so many `coefficients`.
    fn of(lines: &[Line], length: usize, coefficients: usize) -> Self {
        let variance = |line: &Line| line.noise_variance(coefficients);
        let share = |line: &Line| variance(line) * length as f64 / line.signal;
        let usual = |measure: &dyn Fn(&Line) -> f64| {
            median(&mut Vec::from_iter(lines.iter().filter(|line| line.signal > 0.0).map(measure)))
        };
        let usual_variance = usual(&variance);
        let usual_signal = usual(&|line| line.signal);
        let noisy_share = NOISY_SHARE.max(NOISY * usual(&share));
        let mut errors = Self::default();
        for (index, line) in lines.iter().enumerate() {
            let ratio = variance(line).max(usual_variance) * length as f64 / usual_signal;
            let by_noise = coefficients as f64 * variance(line);
            let error = if line.may_agree_by_chance(coefficients, ratio) {
                line.signal.max(usual_signal)
            } else if variance(line) > NOISY * usual_variance && share(line) > noisy_share {
                by_noise
            } else {
                errors.by_noise += by_noise;
                continue;
            };
            if is_modest(line.observed, coefficients) {
                errors.by_short_lines += error;
            } else {
                errors.by_long_lines += error;
            }
            errors.suspects.push((error, index));
        }
        errors
    }
}
