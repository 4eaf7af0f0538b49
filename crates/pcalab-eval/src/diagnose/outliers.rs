//! Whether a handful of rows, or some scattered cells, drive the components.

use pcalab::{Mat, Precision, text};
use pcalab_linalg::{ColumnTransform, Shifted};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Case, Diagnosis, DiagnosisKind, finding};
use crate::results::median;

/// The components that are looked at.
const LEADING: usize = 5;
/// The chance that normal data has a far row on any of them.
const FALSE_ALARM: f64 = 2e-4;

fn middle(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    median(&values)
}

/// The plain scores on the leading components. Those alone are computed, with no copy of the axes.
fn leading_scores(Case { model, rows, .. }: &Case<'_>) -> Option<Mat<f64>> {
    let weight = |j: usize| match model.scale() {
        Some(scale) if scale[j] > 0.0 => scale[j].recip(),
        Some(_) => 0.0,
        None => 1.0,
    };
    let frame =
        ColumnTransform::new(model.mean().into(), (0..model.n_features()).map(weight).collect());
    let axes = model.components()?.subrows(0, model.rank().min(LEADING));
    Some(Shifted::new(*rows, &frame, Precision::F64).times(axes.transpose()))
}

pub(super) fn rows(case: &Case<'_>) -> Option<Diagnosis> {
    let (model, count) = (case.model, case.rows.shape().0);
    if count < 10 {
        return None;
    }
    let scores = leading_scores(case)?;
    // The median deviation is as uncertain as a standard deviation from 37% of the rows.
    let spread = StudentsT::new(0.0, 1.0, 0.37 * count as f64).expect("there are rows");
    let cutoff = -spread.inverse_cdf(FALSE_ALARM / (2 * LEADING * count) as f64);
    let on = |component: usize| {
        let (scores, variance) =
            (scores.col_as_slice(component), model.explained_variance()[component]);
        let seen = scores.iter().map(|score| score * score / variance).sum::<f64>() / count as f64;
        let centre = middle(scores.iter().copied());
        let sizes: Vec<f64> =
            scores.iter().map(|score| (score - centre).abs() / variance.sqrt()).collect();
        let unit = 1.4826 * middle(sizes.iter().copied());
        let mut far: Vec<usize> = (0..count).filter(|&i| sizes[i] > cutoff * unit).collect();
        let squares =
            |rows: &mut dyn Iterator<Item = usize>| rows.map(|i| sizes[i] * sizes[i]).sum::<f64>();
        let share = squares(&mut far.iter().copied()) / squares(&mut (0..count));
        let (name, is_sampled) = (format!("PC{}", component + 1), count < model.n_samples());
        if share >= 0.25 && far.len() <= (count / 6).max(20).min(count / 4) {
            far.sort_by_key(|&i| case.sample.numbers()[i]);
            let rows = text::some_of(far.iter().map(|&i| case.sample.name(i).to_string()), 15);
            let among = if is_sampled { format!("a sample of {count}") } else { count.to_string() };
            return Some(format!(
                "{:.0}% of the variance of {name} comes from {} of {among}, over {cutoff:.0} robust standard deviations out: {rows}",
                100.0 * share,
                text::count(far.len(), "row")
            ));
        }
        // A sample misses a few wild rows, but then it also misses their variance.
        (is_sampled && seen < 1.0 - (5.0 * (2.0 / count as f64).sqrt()).clamp(0.25, 0.9)).then(|| {
            format!("a sample of {count} rows shows only {:.0}% of the variance of {name}, so a few other rows hold the rest", 100.0 * seen)
        })
    };
    (0..scores.ncols()).find_map(on).map(|evidence| finding(DiagnosisKind::OutlyingRows, evidence))
}

/// Where most rows have a wild cell, none stands out from the others. But the cells do, in their columns.
pub(super) fn cells(case: &Case<'_>) -> Option<Diagnosis> {
    let (sample, _) = case.some(((1 << 18) / case.names.len()).max(100));
    let (mut wild, mut wild_squares, mut squares) = (0, 0.0, 0.0);
    for column in sample.col_iter().filter(|column| column.nrows() >= 50) {
        let centre = middle(column.iter().copied());
        let sizes = || column.iter().map(|cell| (cell - centre).abs());
        let cutoff = 6.0 * 1.4826 * middle(sizes());
        let far: Vec<f64> = sizes().filter(|&size| size > cutoff).collect();
        squares += sizes().map(|size| size * size).sum::<f64>();
        // A column that is mostly one value, or has a large second group, is not one with a few faults.
        if cutoff > 0.0 && 6 * far.len() <= column.nrows() {
            (wild, wild_squares) =
                (wild + far.len(), wild_squares + far.iter().map(|size| size * size).sum::<f64>());
        }
    }
    (wild_squares > 0.5 * squares).then(|| {
        let share = text::percent(wild as f64 / (sample.nrows() * sample.ncols()) as f64);
        finding(DiagnosisKind::OutlyingRows, format!("{:.0}% of the variance comes from the {share} of the cells that are over 6 robust standard deviations out in their columns", 100.0 * wild_squares / squares))
    })
}
