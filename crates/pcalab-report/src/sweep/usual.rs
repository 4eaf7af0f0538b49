//! The figures of a sweep whose spec asks for none.

use pcalab_eval::results::{Results, Rows};

use super::Plot;
use super::factors::{
    instance_columns, is_complete, problem_columns, solver_columns, splits, trials,
};
use super::roles::MOST_ASKED;

/// Error and cost against each of the first few numbers that the sweep varies, and against each other;
/// and a profile, if there are solvers and problems to make one.
pub fn usual_plots(results: &Results) -> Vec<Plot> {
    let rows = results.rows();
    let mut known = vec!["backend", "seed", "component"];
    let mut across = Vec::new();
    let both_sides_vary = splits(&rows, &[], "rows") && splits(&rows, &[], "columns");
    for factor in results.factors().filter(|&factor| factor != "shape" || both_sides_vary) {
        if splits(&rows, &known, factor) {
            known.push(factor);
            let is_plain = factor.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c));
            let is_number = rows
                .groups(&[factor])
                .iter()
                .filter(|group| group[0].number(factor).is_some())
                .count()
                > 1;
            if is_plain && (is_number || factor == "shape") {
                across.push(factor);
            }
        }
    }
    let against = |x: &str, ys: &[&str]| {
        // A data set that holds x still has nothing to show.
        let sets = rows.such_that(|row| !row.text(x).is_empty()).groups(&["data"]);
        let sets = sets.iter().filter(|set| x == "backend" || splits(set, &[], x));
        let (names, rows): (Vec<&str>, Vec<&Rows<'_>>) =
            sets.map(|set| (set.text("data"), set)).unzip();
        let drawn = ys.iter().filter(|y| rows.iter().any(|set| !set.numbers(y).is_empty()));
        drawn.map(|y| Plot::new(x, y).only("data", &names)).collect::<Vec<_>>()
    };
    let measures = [
        "value_error",
        "subspace_error",
        "recovery_error",
        "position_correlation",
        "seconds",
        "peak_bytes",
    ];
    let mut by_factor: Vec<Plot> =
        across.iter().take(4).flat_map(|x| against(x, &measures)).collect();
    if by_factor.is_empty() {
        by_factor = against("backend", &measures);
    }
    let by_component = against("component", &["component_error", "component_sine"]);
    let profile = Vec::from_iter(suits_profile(results).then(|| Plot::profile("seconds")));
    [by_component, by_factor, against("seconds", &["value_error"]), profile].concat()
}

/// Whether several solvers were timed on the same problems, which differ by more than a seed.
fn suits_profile(results: &Results) -> bool {
    let trials = trials(&results.rows());
    let solver = solver_columns(results, &trials, &[]);
    (2..=MOST_ASKED).contains(&trials.groups(&solver).len())
        && trials.groups(&problem_columns(results, &trials, &[])).len() > 1
        && is_complete(&trials, &solver, &instance_columns(results, &solver))
        && !trials.numbers("seconds").is_empty()
}
