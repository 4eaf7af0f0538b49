//! What a column of results is called in a figure or a table.

use pcalab::text;
use pcalab_eval::results::{Row, Rows};

use crate::figure::Axis;
use crate::figure::Scale;
use crate::figure::Scale::{Linear, Log};

/// A column's label, and the scale that suits it whatever its values.
fn meaning(column: &str) -> (&str, Option<Scale>) {
    match column {
        "rows" => ("rows, n", None),
        "columns" => ("columns, d", None),
        "k" => ("components, k", None),
        "shape" => ("rows × columns", None),
        "component" => ("component", Some(Linear)),
        "condition" => ("condition number κ = σ₁/σᵣ", Some(Log)),
        "offset" => ("offset added to every cell", None),
        "noise" => ("standard deviation of the noise", None),
        "corrupt_cells" => ("share of cells that are corrupt", None),
        "corrupt_rows" => ("share of rows that are corrupt", None),
        "tolerance" => ("tolerance", Some(Log)),
        "seconds" => ("time for one fit (s)", Some(Log)),
        "peak_bytes" => ("peak memory beyond the data (bytes)", Some(Log)),
        "passes" => ("passes over the data", None),
        "products" => ("matrix-vector products", None),
        "condition_k" => ("condition of the top k, σ₁/σₖ", Some(Log)),
        "gap_k" => ("relative gap (σₖ − σₖ₊₁)/σₖ", None),
        "value_error" => ("worst relative error in a variance", Some(Log)),
        "subspace_error" => ("sine of the angle to the true subspace", Some(Log)),
        "axis_error" => ("sine of the worst angle of an axis", Some(Log)),
        "residual" => ("worst residual ‖Cv − λv‖/λ₁", Some(Log)),
        "orthogonality_loss" => ("loss of orthogonality, max |VᵀV − I|", Some(Log)),
        "excess" => ("worst error ÷ tolerance", Some(Log)),
        "planted_sine" => ("sine of the angle to the planted subspace", Some(Log)),
        "recovery_error" => ("relative error in the recovered signal", Some(Log)),
        "position_correlation" => ("best correlation of a score with position", Some(Linear)),
        "reference_variance" => ("true variance", Some(Log)),
        "component_error" => ("relative error in the variance", Some(Log)),
        "component_sine" => ("sine of the angle to the true axis", Some(Log)),
        "component_excess" => ("error ÷ tolerance", Some(Log)),
        other => (other.trim_start_matches("set."), None),
    }
}

pub fn label(column: &str) -> &str {
    meaning(column).0
}

/// What a cost is called without its unit.
pub fn cost_name(column: &str) -> &str {
    match column {
        "seconds" => "time",
        "peak_bytes" => "peak memory",
        other => other,
    }
}

/// `rows` without the backends that ran well but never gave a `column`, and a note that names those.
pub fn unreported<'a>(rows: &Rows<'a>, column: &str) -> (Rows<'a>, Option<String>) {
    const MOST_NAMED: usize = 6;
    let is_silent = |backend: &&Rows<'_>| {
        !backend.with("status", "ok").is_empty()
            && backend.iter().all(|row| row.text(column).is_empty())
    };
    let backends = rows.groups(&["backend"]);
    let silent: Vec<&str> =
        backends.iter().filter(is_silent).map(|backend| backend.text("backend")).collect();
    let names = text::some_of(silent.iter().map(ToString::to_string), MOST_NAMED);
    let note = (!silent.is_empty()).then(|| format!("Not drawn, for lack of {column}: {names}."));
    (rows.such_that(|row| !silent.contains(&row.text("backend"))), note)
}

/// The axis for a `column` of `rows`: of categories unless every cell is a number.
pub fn axis(rows: &Rows<'_>, column: &str, label: Option<&str>, scale: Option<Scale>) -> Axis {
    let (name, suited) = meaning(column);
    let numbers = rows.numbers(column);
    let is_wide = numbers
        .iter()
        .find(|&&least| least > 0.0)
        .is_some_and(|least| rows.most(column) >= 30.0 * least);
    let scale = scale.or(suited).unwrap_or(if is_wide { Log } else { Linear });
    let axis =
        Axis::new(label.unwrap_or(name), if rows.least(column) < 0.0 { Linear } else { scale });
    if numbers.len() == rows.len() {
        axis
    } else {
        Axis { categories: values(rows, column), ..axis }
    }
}

/// The different cells of a column, in order of first appearance.
pub fn values(rows: &Rows<'_>, column: &str) -> Vec<String> {
    rows.groups(&[column]).iter().map(|group| group.text(column).into()).collect()
}

/// A row's `columns` in words, such as "f32, k = 5".
pub fn describe(row: Row<'_>, columns: &[&str]) -> String {
    let said = |&column: &&str| match (column, row.text(column)) {
        (_, "") => None,
        ("backend" | "data" | "dtype" | "spectrum" | "generator" | "shape", text) => {
            Some(text.into())
        }
        (column, text) => Some(format!("{} = {text}", column.trim_start_matches("set."))),
    };
    columns.iter().filter_map(said).collect::<Vec<_>>().join(", ")
}
