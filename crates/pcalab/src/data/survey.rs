//! The pass that finds the means and standard deviations, wherever the data lies and whatever its units.
//!
//! Σx² − (Σx)²/n cancels badly unless x is already near zero. So a few rows give each column a
//! rough centre and size, the pass sums the differences, and the small remainder is corrected
//! afterwards. The sums show whether the guess was good enough; if not, the pass is repeated.

use std::ops::Range;

use pcalab_linalg::{ColumnSums, ColumnTransform, Shifted, power_of_two_near, sort_lanes};
use rayon::prelude::*;

use crate::rows::{Census, check_finite};
use crate::{Error, Precision, Preprocessing, Result, Source};

/// Columns whose samples are sorted together, as the lanes of vectors.
const LANES: usize = 16;
/// The share of a sum of squares that may cancel when the mean is corrected, at the price of two bits.
const MOST_CANCELLED: f64 = 0.75;

/// Rows in memory, and how they are to be read.
#[derive(Clone, Copy)]
pub(super) struct WeightedRows<'a> {
    pub source: Source<'a>,
    /// The root of each row's weight, if the weights differ.
    pub roots: Option<&'a [f64]>,
    pub census: Census,
    pub preprocessing: Preprocessing,
    /// The precision of the products.
    pub precision: Precision,
    /// Called for each pass over the rows.
    pub count_pass: &'a dyn Fn(),
}

/// The sums from a pass whose rough transform proved good enough.
pub(super) struct Survey {
    pub rough: ColumnTransform,
    /// The sum of squares of each transformed column.
    pub squares: Vec<f64>,
    /// The mean that remained in each transformed column, or zero without centring.
    pub drift: Vec<f64>,
}

/// Runs `pass` under better and better transforms until its sums can be trusted. Once is nearly always enough.
pub(super) fn survey<T>(
    rows: WeightedRows<'_>,
    pass: impl Fn(Shifted<'_>) -> (T, ColumnSums),
) -> Result<(T, Survey)> {
    let WeightedRows { source, roots, precision, .. } = rows;
    let count = rows.census.count as f64;
    let columns = source.shape().1;
    let safe_squares = safe_squares(precision);
    let mut rough = transform_from_sample(rows);
    let mut was_rescaled = false;
    let mut was_recentred = false;
    loop {
        (rows.count_pass)();
        let (result, sums) = pass(Shifted::new(source, &rough, precision).weighted(roots));
        let is_in_range =
            |j: usize| sums.magnitudes[j] == 0.0 || safe_squares.contains(&sums.squares[j]);
        if let Some(column) = (0..columns).find(|&j| !is_in_range(j)) {
            if was_rescaled {
                return Err(out_of_range(source, column));
            }
            (rows.count_pass)();
            rough = transform_from_extremes(rows)?;
            was_rescaled = true;
            was_recentred = false;
            continue;
        }
        let mean_of = |sum: &f64| if rows.preprocessing.center { sum / count } else { 0.0 };
        let drift: Vec<f64> = sums.values.iter().map(mean_of).collect();
        let cancels = |j: usize| count * drift[j] * drift[j] > MOST_CANCELLED * sums.squares[j];
        if was_recentred || !(0..columns).any(cancels) {
            return Ok((result, Survey { rough, squares: sums.squares, drift }));
        }
        for ((shift, scale), drift) in rough.shift.iter_mut().zip(&rough.scale).zip(drift) {
            *shift = source.precision().round(*shift + drift / scale);
        }
        was_recentred = true;
    }
}

/// The sums of squares of a column whose products can neither overflow nor underflow in `precision`.
pub(super) fn safe_squares(precision: Precision) -> Range<f64> {
    precision.epsilon().powi(4)..precision.epsilon().powi(-4)
}

/// The rows that lie at evenly spaced places in the running total of the weights.
fn evenly_spaced(rows: WeightedRows<'_>) -> Vec<usize> {
    let total = rows.census.count;
    let count = (total / 512).clamp(16, 128).min(total);
    let Some(roots) = rows.roots else {
        return (0..count).map(|i| (2 * i + 1) * total / (2 * count)).collect();
    };
    let mut picks = Vec::new();
    let mut passed = 0.0;
    for (row, root) in roots.iter().enumerate() {
        passed += root * root;
        while picks.len() < count
            && (picks.len() as f64 + 0.5) * total as f64 <= passed * count as f64
        {
            picks.push(row);
        }
    }
    picks
}

/// Centres each column on the interquartile mean of a sample of the rows, which a rare spike does not
/// move and which is exact for a constant column. A sparse column that is not shifted is near enough
/// its mean already, and is left as it is.
fn transform_from_sample(rows: WeightedRows<'_>) -> ColumnTransform {
    let source = rows.source;
    let center = rows.preprocessing.center;
    let picks = evenly_spaced(rows);
    let is_shifted = Shifted::shifted_columns(source, rows.roots);
    let mut transform = ColumnTransform::identity(source.shape().1);
    let groups = transform.shift.par_chunks_mut(LANES).zip(transform.scale.par_chunks_mut(LANES));
    groups.enumerate().with_min_len(256).for_each(|(group, (shifts, scales))| {
        let columns = group * LANES..group * LANES + shifts.len();
        if !is_shifted[columns.clone()].contains(&true) {
            return;
        }
        let if_shifted = |i, j| if is_shifted[j] { source.get(i, j) } else { 0.0 };
        let mut sample = match source {
            Source::F32(matrix) => sample_of(&picks, columns.clone(), |i, j| matrix[(i, j)].into()),
            Source::F64(matrix) => sample_of(&picks, columns.clone(), |i, j| matrix[(i, j)]),
            Source::Decoded(_) | Source::Sparse(_) => {
                sample_of(&picks, columns.clone(), if_shifted)
            }
        };
        sort_lanes(&mut sample);
        let middles = interquartile_means(&sample);
        for lane in 0..columns.len() {
            let middle = if center { middles[lane] } else { 0.0 };
            (shifts[lane], scales[lane]) =
                shift_and_scale(source, middle, sample[0][lane], sample[sample.len() - 1][lane]);
        }
    });
    transform
}

/// The `entry` at each of the rows in `picks`, with a lane for each of `columns`.
fn sample_of(
    picks: &[usize],
    columns: Range<usize>,
    entry: impl Fn(usize, usize) -> f64,
) -> Vec<[f64; LANES]> {
    let mut sample = vec![[0.0; LANES]; picks.len()];
    for (entries, &row) in sample.iter_mut().zip(picks) {
        for (lane, column) in entries.iter_mut().zip(columns.clone()) {
            *lane = entry(row, column);
        }
    }
    sample
}

/// The interquartile mean of each lane of a `sorted` sample.
fn interquartile_means(sorted: &[[f64; LANES]]) -> [f64; LANES] {
    let quarter = sorted.len() / 4;
    let middle = &sorted[quarter..sorted.len() - quarter];
    let lowest = middle[0];
    let mut above = [0.0; LANES];
    for entries in middle {
        for lane in 0..LANES {
            above[lane] += entries[lane] - lowest[lane];
        }
    }
    std::array::from_fn(|lane| lowest[lane] + above[lane] / middle.len() as f64)
}

/// Reads every entry, so that nothing can overflow, or finds the entry that is not a number.
fn transform_from_extremes(rows: WeightedRows<'_>) -> Result<ColumnTransform> {
    let source = rows.source;
    check_finite(source)?;
    let mut is_shifted = Shifted::shifted_columns(source, rows.roots);
    if !rows.preprocessing.center {
        is_shifted.fill(false);
    }
    if let Some(roots) = rows.roots {
        return Ok(transform_from_heaviest_row(source, roots, &is_shifted));
    }
    let mut extremes = vec![(f64::INFINITY, f64::NEG_INFINITY); is_shifted.len()];
    visit_cells(source, &is_shifted, |_, column, entry| {
        let (low, high) = extremes[column];
        extremes[column] = (low.min(entry), high.max(entry));
    });
    let of_column = |((low, high), is_shifted): ((f64, f64), bool)| {
        let middle = if is_shifted { low.midpoint(high) } else { 0.0 };
        shift_and_scale(source, middle, low, high)
    };
    let (shift, scale) = extremes.into_iter().zip(is_shifted).map(of_column).unzip();
    Ok(ColumnTransform::new(shift, scale))
}

/// With weights the extremes may count for next to nothing. So each column is shifted by its entry in the
/// heaviest row, and scaled by its largest weighted difference from that.
fn transform_from_heaviest_row(
    source: Source<'_>,
    roots: &[f64],
    is_shifted: &[bool],
) -> ColumnTransform {
    let heaviest = (0..roots.len()).max_by(|&a, &b| roots[a].total_cmp(&roots[b])).unwrap_or(0);
    let shift_of = |j: usize| if is_shifted[j] { source.get(heaviest, j) } else { 0.0 };
    let shift: Vec<f64> = (0..is_shifted.len()).map(shift_of).collect();
    let mut sizes = vec![0.0f64; shift.len()];
    visit_cells(source, is_shifted, |row, column, entry| {
        if roots[row] > 0.0 {
            sizes[column] = sizes[column].max(roots[row] * (entry - shift[column]).abs());
        }
    });
    let scale = sizes.into_iter().map(|size| power_of_two_near(size).recip()).collect();
    ColumnTransform::new(shift, scale)
}

/// Hands `visit` each (row, column, entry), perhaps twice. In a sparse column that is not shifted,
/// one zero stands for all those that are not stored.
fn visit_cells(source: Source<'_>, is_shifted: &[bool], mut visit: impl FnMut(usize, usize, f64)) {
    let (rows, columns) = source.shape();
    let mut whole: Vec<usize> = (0..columns).collect();
    if let Source::Sparse(matrix) = source {
        matrix.entries().for_each(|(row, column, entry)| visit(row, column, entry));
        (0..columns).filter(|&column| !is_shifted[column]).for_each(|column| visit(0, column, 0.0));
        whole.retain(|&column| is_shifted[column]);
    }
    for row in 0..rows {
        for &column in &whole {
            visit(row, column, source.get(row, column));
        }
    }
}

/// The shift and scale that bring `low..=high` to about ±1.
fn shift_and_scale(source: Source<'_>, middle: f64, low: f64, high: f64) -> (f64, f64) {
    let shift = source.precision().round(middle);
    let reach = (high - shift).abs().max((low - shift).abs());
    let size = if reach > 0.0 { reach } else { shift.abs() };
    (shift, power_of_two_near(size).recip())
}

/// The error for a `column` whose variance `f64` cannot hold. It names the largest entry.
pub(super) fn out_of_range(source: Source<'_>, column: usize) -> Error {
    let size = |row: &usize| source.get(*row, column).abs();
    let row = (0..source.shape().0).rev().max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
    Error::OutOfRange { row, column, value: source.get(row, column) }
}
