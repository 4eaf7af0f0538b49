//! The columns that a sweep adds to those of any table of results.

use serde_json::json;

use super::trial::TrialOptions;
use super::{Measures, Trial};
use crate::compare::Entry;
use crate::results::{Cells, cells};

/// A trial's row, or its row for each component, from the cells that any result has.
pub(super) fn trial_rows(
    trial: &Trial,
    mut row: Cells,
    entry: &Entry,
    measures: &Measures,
) -> Vec<Cells> {
    let settings = trial.method.settings.iter();
    let settings = settings.map(|(key, value)| (format!("set.{key}"), value.clone()));
    let parameters =
        trial.data.parameters.iter().filter(|(key, _)| key != "rows" && key != "columns");
    let measures = measures.iter().flat_map(|&(name, value)| measure_cell(name, value));
    insert_before(&mut row, "data", [("trial".into(), trial.name.clone())]);
    insert_before(&mut row, "rows", parameters.cloned());
    let TrialOptions { center, row_total, log, most_variable, .. } = trial.options;
    let stated = json!({ "center": center, "row_total": row_total, "log": log, "most_variable": most_variable });
    let stated = cells(&stated).into_iter().filter(|(_, value)| !value.is_empty());
    insert_before(&mut row, "tolerance", stated);
    insert_before(&mut row, "status", settings);
    insert_before(&mut row, "settings", measures);

    let grades = match entry.assessment() {
        Some(assessment) if trial.options.by_component => &assessment.grades,
        _ => return vec![row],
    };
    let mut rows = Vec::new();
    for (index, grade) in grades.iter().enumerate() {
        let own = json!({
            "reference_variance": grade.expected,
            "component_error": grade.value_error,
            "component_sine": grade.sine,
            "component_excess": grade.excess,
        });
        let mut row = row.clone();
        insert_before(&mut row, "status", [("component".into(), (index + 1).to_string())]);
        insert_before(&mut row, "settings", cells(&own));
        rows.push(row);
    }
    rows
}

/// A count is written without a decimal point.
fn measure_cell(name: &str, value: f64) -> Cells {
    let count = value as u32;
    if f64::from(count) == value {
        cells(&json!({ name: count }))
    } else {
        cells(&json!({ name: value }))
    }
}

fn insert_before(row: &mut Cells, column: &str, new: impl IntoIterator<Item = (String, String)>) {
    let place = row.iter().position(|(name, _)| name == column).unwrap_or(row.len());
    row.splice(place..place, new);
}
