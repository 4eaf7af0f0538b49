//! Whether a handful of rows, or some scattered cells, drive the components.

use pcalab::{Mat, Precision, Result, text};
use pcalab_linalg::faer::ColRef;
use pcalab_linalg::statistics::{NORMAL_SPREAD, middle};
use pcalab_linalg::{ColumnTransform, Shifted};
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Case, Diagnosis, DiagnosisKind};

/// The components that are looked at.
const LEADING: usize = 5;
/// The chance that normal data has a far row on any of them.
const FALSE_ALARM: f64 = 2e-4;
const FEWEST_ROWS: usize = 10;
/// The median deviation is as uncertain as a standard deviation from this share of the rows.
const MEDIAN_EFFICIENCY: f64 = 0.37;
/// Far rows drive a component if they have this share of its variance.
const DRIVING_SHARE: f64 = 0.25;
/// The most rows that the evidence names.
const MOST_NAMED: usize = 15;

/// A cell is wild if it is this many robust standard deviations from its column's median.
const WILD_DEVIATIONS: f64 = 6.0;
/// About this many cells are looked at, in at least `ROWS_FOR_CELLS` rows if there are so many.
const CELLS: usize = 1 << 18;
const ROWS_FOR_CELLS: usize = 100;
/// With fewer rows, a column's spread is too uncertain to call a cell wild.
const FEWEST_ROWS_FOR_CELLS: usize = 50;

/// Whether a handful of rows drive one of the leading components.
pub(super) fn rows(case: &Case<'_>) -> Option<Diagnosis> {
    if case.rows.shape().0 < FEWEST_ROWS {
        return None;
    }
    let scores = leading_scores(case)?;
    for component in 0..scores.ncols() {
        let deviation = case.model.explained_variance()[component].sqrt();
        let scores: Vec<f64> =
            scores.col(component).iter().map(|score| score / deviation).collect();
        let name = format!("PC{}", component + 1);
        let evidence = far_rows(case, &scores, &name).or_else(|| unseen_rows(case, &scores, &name));
        if let Some(evidence) = evidence {
            return Some(Diagnosis::new(DiagnosisKind::OutlyingRows, evidence));
        }
    }
    None
}

/// The plain scores on the leading components. Those alone are computed, with no copy of the axes.
fn leading_scores(Case { model, rows, .. }: &Case<'_>) -> Option<Mat<f64>> {
    let encoder = model.encoder();
    let transform = ColumnTransform::new(encoder.mean().into(), encoder.multipliers());
    let axes = model.components()?.subrows(0, model.rank().min(LEADING));
    Some(Shifted::new(*rows, &transform, Precision::F64).times(axes.transpose()))
}

/// The evidence that a few of the standardised `scores` on the component `name` hold much of its variance.
fn far_rows(case: &Case<'_>, scores: &[f64], name: &str) -> Option<String> {
    let count = scores.len();
    let spread =
        StudentsT::new(0.0, 1.0, MEDIAN_EFFICIENCY * count as f64).expect("there are rows");
    let cutoff = -spread.inverse_cdf(FALSE_ALARM / (2 * LEADING * count) as f64);
    let (sizes, robust_deviation) = distances_from_median(scores.to_vec());
    let mut far: Vec<usize> =
        (0..count).filter(|&i| sizes[i] > cutoff * robust_deviation).collect();
    let share =
        sum_of_squares(far.iter().map(|&i| sizes[i])) / sum_of_squares(sizes.iter().copied());
    // More than about a sixth of the rows are a group of their own, and not a handful.
    let handful = (count / 6).max(20).min(count / 4);
    if far.is_empty() || far.len() > handful || share < DRIVING_SHARE {
        return None;
    }
    far.sort_by_key(|&i| case.sample.numbers()[i]);
    let named = text::some_of(far.iter().map(|&i| case.sample.name(i).to_string()), MOST_NAMED);
    let is_sampled = count < case.model.n_samples();
    let among = if is_sampled { format!("a sample of {count}") } else { count.to_string() };
    Some(format!(
        "{:.0}% of the variance of {name} comes from {} of {among}, over {cutoff:.0} robust \
         standard deviations out: {named}",
        100.0 * share,
        text::count(far.len(), "row")
    ))
}

/// A sample misses a few wild rows, but then its standardised `scores` also miss their variance.
fn unseen_rows(case: &Case<'_>, scores: &[f64], name: &str) -> Option<String> {
    let count = scores.len();
    let seen = sum_of_squares(scores.iter().copied()) / count as f64;
    // The variance of a normal sample has a relative standard error of √(2/n).
    let by_chance = (5.0 * (2.0 / count as f64).sqrt()).clamp(DRIVING_SHARE, 0.9);
    if count >= case.model.n_samples() || seen >= 1.0 - by_chance {
        return None;
    }
    Some(format!(
        "a sample of {count} rows shows only {:.0}% of the variance of {name}, so a few other \
         rows hold the rest",
        100.0 * seen
    ))
}

/// Where most rows have a wild cell, none stands out from the others. But the cells do, in their columns.
pub(super) fn cells(case: &Case<'_>) -> Result<Option<Diagnosis>> {
    let picks = case.picks((CELLS / case.names.len()).max(ROWS_FOR_CELLS));
    if picks.len() < FEWEST_ROWS_FOR_CELLS {
        return Ok(None);
    }
    let rows = case.encoded_rows(&picks)?;
    let of_column = |column: ColRef<'_, f64>| {
        let (mut sizes, robust_deviation) = distances_from_median(column.iter().copied().collect());
        let squares = sum_of_squares(sizes.iter().copied());
        sizes.retain(|&size| size > WILD_DEVIATIONS * robust_deviation);
        // A column that is mostly one value, or has a large second group, is not one with a few faults.
        if robust_deviation == 0.0 || 6 * sizes.len() > rows.nrows() {
            sizes.clear();
        }
        (squares, sizes.len(), sum_of_squares(sizes.into_iter()))
    };
    let columns: Vec<(f64, usize, f64)> = rows.par_col_iter().map(of_column).collect();
    let squares: f64 = columns.iter().map(|column| column.0).sum();
    let wild_cells: usize = columns.iter().map(|column| column.1).sum();
    let wild_squares: f64 = columns.iter().map(|column| column.2).sum();
    if wild_squares <= 0.5 * squares {
        return Ok(None);
    }
    let evidence = format!(
        "{:.0}% of the variance comes from the {} of the cells that are over {WILD_DEVIATIONS} \
         robust standard deviations out in their columns",
        100.0 * wild_squares / squares,
        text::percent(wild_cells as f64 / (rows.nrows() * rows.ncols()) as f64)
    );
    Ok(Some(Diagnosis::new(DiagnosisKind::OutlyingRows, evidence)))
}

/// How far each of the `values` is from their median, and the standard deviation that the median of
/// those distances stands for.
fn distances_from_median(values: Vec<f64>) -> (Vec<f64>, f64) {
    let mut reordered = values.clone();
    let centre = middle(&mut reordered);
    let distances: Vec<f64> = values.into_iter().map(|value| (value - centre).abs()).collect();
    reordered.copy_from_slice(&distances);
    let robust_deviation = NORMAL_SPREAD * middle(&mut reordered);
    (distances, robust_deviation)
}

fn sum_of_squares(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum()
}
