//! The columns that say what was run: some name the solver, and the rest the problem.

use pcalab::text;
use pcalab_eval::results::{Results, Rows};

use super::columns::values;

/// Whether `column` varies among rows that agree in `known`.
pub fn splits(rows: &Rows<'_>, known: &[&str], column: &str) -> bool {
    rows.groups(known)
        .iter()
        .any(|group| group.iter().any(|row| row.text(column) != group.text(column)))
}

/// Each of the `candidates` that tells apart rows which agree in `known` and in the earlier ones.
pub fn telling<'a>(
    rows: &Rows<'_>,
    known: &[&str],
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    let mut chosen = Vec::new();
    for candidate in candidates {
        if splits(rows, &[known, &chosen].concat(), candidate) {
            chosen.push(candidate);
        }
    }
    chosen
}

pub fn is_setting(column: &str) -> bool {
    column.starts_with("set.")
}

pub fn names_solver(column: &str) -> bool {
    column == "backend" || is_setting(column)
}

/// The backend, and those of its settings that vary, unless they are `placed` elsewhere.
pub fn solver_columns<'a>(results: &'a Results, rows: &Rows<'_>, placed: &[&str]) -> Vec<&'a str> {
    let settings = results.factors().filter(|factor| is_setting(factor));
    let mut columns = telling(rows, &[placed, &["backend"]].concat(), settings);
    if !placed.contains(&"backend") {
        columns.insert(0, "backend");
    }
    columns
}

/// What varies of the problem, but for the seed and what is `placed` elsewhere. If nothing does, the data.
pub fn problem_columns<'a>(results: &'a Results, rows: &Rows<'_>, placed: &[&str]) -> Vec<&'a str> {
    let factors = results.factors().filter(|&factor| !names_solver(factor) && factor != "seed");
    let columns = telling(rows, placed, factors);
    if columns.is_empty() && !placed.contains(&"data") { vec!["data"] } else { columns }
}

/// What still varies among rows that agree in `placed`, in words such as "3 seeds and every k".
pub fn pooled(results: &Results, rows: &Rows<'_>, placed: &[&str]) -> Option<String> {
    let said = |column: &str| match column {
        "seed" => format!("{} seeds", values(rows, "seed").len()),
        other => format!("every {}", other.trim_start_matches("set.")),
    };
    let words: Vec<String> =
        telling(rows, placed, results.factors()).into_iter().map(said).collect();
    (!words.is_empty()).then(|| text::list(&words))
}

/// All that tells one problem from another, the seed included, where `solver` tells the solvers apart.
pub fn instance_columns<'a>(results: &'a Results, solver: &[&str]) -> Vec<&'a str> {
    let is_of_problem =
        |factor: &&str| !names_solver(factor) && !solver.contains(factor) && *factor != "component";
    results.factors().filter(is_of_problem).collect()
}

/// Whether every solver among `rows` was given every problem.
pub fn is_complete(rows: &Rows<'_>, solver: &[&str], problem: &[&str]) -> bool {
    let pairs = rows.groups(solver).len() * rows.groups(problem).len();
    pairs == rows.groups(&[solver, problem].concat()).len()
}

/// One row for each trial.
pub fn trials<'a>(rows: &Rows<'a>) -> Rows<'a> {
    rows.such_that(|row| row.number("component").is_none_or(|number| number == 1.0))
}

/// The groups of `rows` that agree in `columns`, with the first column varying slowest.
pub fn nested<'a>(rows: &Rows<'a>, columns: &[&str]) -> Vec<Rows<'a>> {
    let whole = rows.grouped(|_| ());
    columns.iter().fold(whole, |groups, column| {
        groups.iter().flat_map(|group| group.groups(&[column])).collect()
    })
}
