//! The checks on single columns.

use pcalab::{Model, Source, text};
use pcalab_linalg::random::Random;
use pcalab_linalg::statistics::largest;
use rayon::prelude::*;

use super::{Case, Diagnosis, DiagnosisKind};
use crate::sample::BUDGET_CELLS;

/// The most columns that can dominate together.
const MOST_DOMINANT: usize = 3;
/// When one column dominates.
const ALONE: Dominance = Dominance { share: 0.9, ratio: 20.0 };
/// When one column dominates others that only echo it. Such data is a line that happens to lie near that
/// column's axis, so more is asked.
const OVER_ECHOES: Dominance = Dominance { share: 0.9, ratio: 400.0 };
/// When two or three columns dominate together.
const TOGETHER: Dominance = Dominance { share: 0.95, ratio: 50.0 };
/// The other columns echo the largest if PC1 leaves under this share of their variance.
const ECHO_REMAINDER: f64 = 0.2;

/// A column with at most this many values counts as categories.
const FEW_VALUES: usize = 10;
/// The limit where most columns have that few, as in a questionnaire whose scores are meant as numbers.
const VERY_FEW_VALUES: usize = 5;
/// In fewer rows, any column may show few values by chance.
const FEWEST_ROWS: usize = 20;
/// Values are counted in at least this many rows, however wide the data is.
const FEWEST_COUNTED_ROWS: usize = 30;

/// What it takes for some columns to dominate.
struct Dominance {
    /// Their share of the total variance.
    share: f64,
    /// The variance of the least of them, over that of any other column.
    ratio: f64,
}

/// Whether up to three columns have nearly all the variance.
pub(super) fn one_column(Case { model, names, .. }: &Case<'_>) -> Option<Diagnosis> {
    if model.scale().is_some() {
        return None;
    }
    let share = |j: usize| model.deviations()[j].powi(2) / model.total_variance();
    let order = largest(&Vec::from_iter((0..names.len()).map(share)), 2 * MOST_DOMINANT);
    // A group must be no more than half of the columns.
    let most = MOST_DOMINANT.min(order.len() / 2);
    for count in 1..=most {
        let held: f64 = order[..count].iter().map(|&j| share(j)).sum();
        let ratio = share(order[count - 1]) / share(order[count]);
        let needed = dominance(model, count, held);
        if held >= needed.share && ratio >= needed.ratio {
            let columns: Vec<String> = order[..count].iter().map(|&j| names[j].clone()).collect();
            let evidence = format!(
                "{} {} {:.1}% of the variance, with {} times the spread of any other column, \
                 so PC1 shows little else",
                listed(&columns, MOST_DOMINANT),
                if count == 1 { "has" } else { "have" },
                100.0 * held,
                text::significant(ratio.sqrt(), 2)
            );
            return Some(Diagnosis { kind: DiagnosisKind::OneColumn, evidence, columns });
        }
    }
    None
}

/// What is asked of `count` columns that have the share `held` of the variance.
fn dominance(model: &Model, count: usize, held: f64) -> Dominance {
    let beyond_pc1 = 1.0 - model.explained_variance_ratio()[0];
    if count > 1 {
        TOGETHER
    } else if beyond_pc1 < ECHO_REMAINDER * (1.0 - held) {
        OVER_ECHOES
    } else {
        ALONE
    }
}

/// Whether columns with a few values make up over half of PC1, or of all the variance that is kept.
pub(super) fn categorical(
    Case { model, names, sample, given, .. }: &Case<'_>,
) -> Option<Diagnosis> {
    // The cells as they were given, since a cell that was filled in would be one more value.
    let rows = *given;
    if rows.shape().0 < FEWEST_ROWS || sample.is_sparse() {
        return None;
    }
    let counted = (BUDGET_CELLS / names.len()).max(FEWEST_COUNTED_ROWS);
    let picks = Random::new(0).subset(rows.shape().0, counted);
    let counts: Vec<usize> = (0..names.len())
        .into_par_iter()
        .with_min_len(256)
        .map(|j| count_values(rows, &picks, j))
        .collect();
    let with_up_to = |most: usize| -> Vec<usize> {
        (0..names.len()).filter(|&j| (2..=most).contains(&counts[j])).collect()
    };
    let mut coded = with_up_to(FEW_VALUES);
    if 2 * coded.len() > names.len() {
        coded = with_up_to(VERY_FEW_VALUES);
    }
    let most_values = coded.iter().map(|&j| counts[j]).max()?;

    let axes = model.components()?;
    let share_of =
        |component: usize| coded.iter().map(|&j| axes[(component, j)].powi(2)).sum::<f64>();
    let ratios = model.explained_variance_ratio();
    let held: f64 =
        ratios.iter().enumerate().map(|(component, ratio)| ratio * share_of(component)).sum();
    let overall = held / ratios.iter().sum::<f64>();
    if share_of(0).max(overall) <= 0.5 {
        return None;
    }
    let columns: Vec<String> = coded.iter().map(|&j| names[j].clone()).collect();
    let evidence = format!(
        "columns with at most {most_values} values ({}) make up {:.0}% of PC1 and {:.0}% of the \
         variance kept, and PCA takes their codes for amounts",
        listed(&columns, 5),
        100.0 * share_of(0),
        100.0 * overall
    );
    Some(Diagnosis { kind: DiagnosisKind::Categorical, evidence, columns })
}

/// The different values of a `column` in the rows at `picks`. It stops once they are more than a few.
fn count_values(rows: Source<'_>, picks: &[usize], column: usize) -> usize {
    let mut values = Vec::with_capacity(FEW_VALUES + 1);
    for &row in picks {
        let cell = rows.get(row, column);
        if !cell.is_nan() && !values.contains(&cell) {
            values.push(cell);
        }
        if values.len() > FEW_VALUES {
            break;
        }
    }
    values.len()
}

fn listed(columns: &[String], most: usize) -> String {
    text::some_of(columns.iter().map(|name| format!("`{name}`")), most)
}
