//! The checks on single columns.

use pcalab::text;
use pcalab_linalg::random::Random;

use super::{Case, Diagnosis, DiagnosisKind};
use crate::sample::BUDGET_CELLS;

/// The most values in a column that counts as categories. The second applies unless most columns have
/// that few, as in a questionnaire whose scores are meant as numbers.
const FEW: (usize, usize) = (5, 10);

/// A column has 90% of the variance, and 20 times that of any other; or two or three have 95%, and 50 times.
pub(super) fn one_column(Case { model, names, .. }: &Case<'_>) -> Option<Diagnosis> {
    let share = |j: usize| model.deviations()[j].powi(2) / model.total_variance();
    let mut order: Vec<usize> =
        (0..names.len()).filter(|&j| model.scale().is_none() && share(j) > 0.0).collect();
    order.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
    let held = |count: usize| order[..count].iter().map(|&j| share(j)).sum::<f64>();
    let ratio = |count: usize| share(order[count - 1]) / share(order[count]);
    let dominate = |&count: &usize| match count {
        // If the other columns only echo it, the data is a line that happens to lie near that column's axis.
        1 if 1.0 - model.explained_variance_ratio()[0] < 0.2 * (1.0 - held(1)) => {
            held(1) >= 0.9 && ratio(1) >= 400.0
        }
        1 => held(1) >= 0.9 && ratio(1) >= 20.0,
        _ => 2 * count <= order.len() && held(count) >= 0.95 && ratio(count) >= 50.0,
    };
    let count = (1..order.len().min(4)).find(dominate)?;
    let columns: Vec<String> = order[..count].iter().map(|&j| names[j].clone()).collect();
    let evidence = format!(
        "{} {} {:.1}% of the variance, with {} times the spread of any other column, so PC1 shows little else",
        text::some_of(columns.iter().map(|name| format!("`{name}`")), 3),
        if count == 1 { "has" } else { "have" },
        100.0 * held(count),
        text::significant(ratio(count).sqrt(), 2)
    );
    Some(Diagnosis { kind: DiagnosisKind::OneColumn, evidence, columns })
}

/// Columns with a few values make up over half of PC1, or of all the variance that is kept.
pub(super) fn categorical(case: &Case<'_>) -> Option<Diagnosis> {
    // The cells as they were given, since a filled gap would be one more value.
    let (Case { model, names, .. }, rows) = (case, case.sample.rows());
    if rows.shape().0 < 4 * FEW.0 || case.sample.is_sparse() {
        return None;
    }
    // A sample of very wide data holds all of its rows, and a few tell as much.
    let picks = Random::new(0).subset(rows.shape().0, (BUDGET_CELLS / names.len()).max(6 * FEW.0));
    let count_values = |j: usize| {
        let mut values = Vec::new();
        for cell in picks.iter().map(|&i| rows.get(i, j)).filter(|cell| !cell.is_nan()) {
            values.extend((!values.contains(&cell)).then_some(cell));
            if values.len() > FEW.1 {
                break;
            }
        }
        values.len()
    };
    let counts: Vec<usize> = (0..names.len()).map(count_values).collect();
    let up_to =
        |most: usize| Vec::from_iter((0..names.len()).filter(|&j| (2..=most).contains(&counts[j])));
    let few = Some(up_to(FEW.1))
        .filter(|few| 2 * few.len() <= names.len())
        .unwrap_or_else(|| up_to(FEW.0));
    let (most, axes) = (few.iter().map(|&j| counts[j]).max()?, model.components()?);
    let weight = |component: usize| few.iter().map(|&j| axes[(component, j)].powi(2)).sum::<f64>();
    let shares = model.explained_variance_ratio();
    let overall = shares.iter().enumerate().map(|(j, share)| share * weight(j)).sum::<f64>()
        / shares.iter().sum::<f64>();
    let columns: Vec<String> = few.iter().map(|&j| names[j].clone()).collect();
    (weight(0).max(overall) > 0.5).then(|| Diagnosis {
        kind: DiagnosisKind::Categorical,
        evidence: format!(
            "columns with at most {most} values ({}) make up {:.0}% of PC1 and {:.0}% of the variance kept, and PCA takes their codes for amounts",
            text::some_of(columns.iter().map(|name| format!("`{name}`")), 5),
            100.0 * weight(0),
            100.0 * overall
        ),
        columns,
    })
}
