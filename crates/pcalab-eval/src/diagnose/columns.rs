//! The checks on single columns.

use super::{Case, Diagnosis, Kind};
use crate::text;

/// The most values in a column that counts as categories. Scores from 1 to 6 or 7 are mostly meant as numbers.
const FEW: usize = 5;

/// A column has 90% of the variance, and 20 times that of any other.
pub(super) fn one_column(Case { model, names, .. }: &Case<'_>) -> Option<Diagnosis> {
    let shares: Vec<f64> = model
        .deviations()
        .iter()
        .map(|deviation| deviation * deviation / model.total_variance())
        .collect();
    let widest = (0..shares.len())
        .max_by(|&a, &b| shares[a].total_cmp(&shares[b]))
        .filter(|_| model.scale().is_none())?;
    let others =
        || shares.iter().enumerate().filter(|&(j, _)| j != widest).map(|(_, share)| *share);
    let next = Some(others().fold(0.0, f64::max)).filter(|&next| next > 0.0)?;
    let ratio = shares[widest] / next;
    // If the other columns only echo it, the data is a line that happens to lie near that column's axis.
    let is_alone = 1.0 - model.explained_variance_ratio()[0] >= 0.2 * others().sum::<f64>();
    (shares[widest] >= 0.9 && ratio >= if is_alone { 20.0 } else { 400.0 }).then(|| Diagnosis {
        kind: Kind::OneColumn,
        evidence: format!(
            "`{}` has {:.1}% of the variance, with {} times the spread of any other column, so PC1 is little but that column",
            names[widest],
            100.0 * shares[widest],
            text::significant(ratio.sqrt(), 2)
        ),
        columns: vec![names[widest].clone()],
    })
}

/// Columns with a few values make up over half of PC1, or of all the variance that is kept.
pub(super) fn categorical(case: &Case<'_>) -> Option<Diagnosis> {
    // The cells as they were given, since a filled gap would be one more value.
    let (Case { model, names, .. }, rows) = (case, case.excerpt.rows());
    let is_few = |&j: &usize| {
        let mut values = Vec::new();
        let mut cells = (0..rows.shape().0).map(|i| rows.get(i, j)).filter(|cell| !cell.is_nan());
        let is_few = cells.all(|cell| {
            values.extend((!values.contains(&cell)).then_some(cell));
            values.len() <= FEW
        });
        is_few && values.len() > 1
    };
    if rows.shape().0 < 4 * FEW || case.excerpt.is_sparse() {
        return None;
    }
    let (few, axes) = (Vec::from_iter((0..names.len()).filter(is_few)), model.components()?);
    let weight = |component: usize| few.iter().map(|&j| axes[(component, j)].powi(2)).sum::<f64>();
    let shares = model.explained_variance_ratio();
    let overall = shares.iter().enumerate().map(|(j, share)| share * weight(j)).sum::<f64>()
        / shares.iter().sum::<f64>();
    let columns: Vec<String> = few.iter().map(|&j| names[j].clone()).collect();
    (weight(0).max(overall) > 0.5).then(|| Diagnosis {
        kind: Kind::Categorical,
        evidence: format!(
            "columns with at most {FEW} values ({}) make up {:.0}% of PC1 and {:.0}% of the variance kept, and PCA takes their codes for amounts",
            text::some_of(columns.iter().map(|name| format!("`{name}`")), 5),
            100.0 * weight(0),
            100.0 * overall
        ),
        columns,
    })
}
