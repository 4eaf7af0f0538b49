//! Performance profiles, as Dolan and Moré define them in "Benchmarking optimization software with
//! performance profiles" (2002).
//!
//! If solver s takes t(p, s) on problem p, its ratio is r(p, s) = t(p, s) / min t(p, ·), or infinity if
//! it did not solve p. Its profile ρ(τ) is the share of all problems with r(p, s) ≤ τ.

use std::collections::HashMap;

use pcalab::{Error, Result, text};
use pcalab_eval::results::{Results, Row, Rows};

use super::Plot;
use super::columns::{cost_name, describe, unreported};
use super::factors::{instance_columns, is_complete, nested, solver_columns, telling, trials};
use super::roles::{MOST_ASKED, styles};
use super::selection::{check_count, listed};
use crate::figure::{Axis, Figure, Panel, Scale, Series, Trace};

impl Plot {
    pub(super) fn performance_profile(&self, results: &Results) -> Result<Figure> {
        let (rows, silent) = unreported(&trials(&self.rows(results)?), &self.x);
        if rows.least(&self.x) < 0.0 || rows.iter().any(|row| is_word(*row, &self.x)) {
            let name = format!("`x` in {}", self.mention());
            let allowed = "a cost, such as seconds, passes, products or peak_bytes";
            return Err(Error::invalid(name, format!("`{}`", self.x), allowed));
        }
        let panels = listed(&self.panels);
        let solver = match self.series {
            Some(_) => listed(&self.series),
            None => solver_columns(results, &rows, &panels),
        };
        let problem = instance_columns(results, &solver);
        let count = rows.groups(&solver).len().max(rows.groups(&panels).len());
        check_count(count, MOST_ASKED, "lines or panels", &self.mention())?;

        let name = |row: Row<'_>| describe(row, &solver);
        let styles = styles(results, &rows, name);
        let panel = |rows: &Rows<'_>| {
            let problems = rows.groups(&problem);
            let line = |(name, ratios): (String, Vec<f64>)| {
                Series::new(&name, styles[&name], staircase(&ratios, problems.len()))
            };
            Panel {
                title: describe(rows[0], &panels),
                series: ranked(ratios(&problems, &self.x, name)).into_iter().map(line).collect(),
                ..Panel::default()
            }
        };

        let label = format!("{} as a multiple of the best, τ", cost_name(&self.x));
        let x =
            Axis::new(self.x_label.as_ref().unwrap_or(&label), self.x_scale.unwrap_or(Scale::Log));
        let y =
            Axis::new(self.y_label.as_deref().unwrap_or("share solved within τ"), Scale::Linear);
        let mut notes = self.profile_notes(results, &rows, &solver, &problem);
        notes.extend(silent);
        Ok(Figure {
            x: Axis { covers: vec![1.0, 2.0], ..x },
            y: Axis { covers: vec![0.0, 1.0], ..y },
            panels: nested(&rows, &panels).iter().map(panel).collect(),
            note: notes.join(" "),
            trace: Trace::Steps,
            ..self.blank()
        })
    }

    fn profile_notes(
        &self,
        results: &Results,
        rows: &Rows<'_>,
        solver: &[&str],
        problem: &[&str],
    ) -> Vec<String> {
        let problems = text::count(rows.groups(problem).len(), "problem");
        let mut notes = vec![format!("{problems} in all. Only a trial that is ok solves one.")];
        let placed = [solver, problem, &listed(&self.panels)].concat();
        let tuned = telling(rows, &placed, results.factors());
        if !tuned.is_empty() {
            let tuned: Vec<_> =
                tuned.iter().map(|key| key.trim_start_matches("set.").into()).collect();
            notes
                .push(format!("Each line takes its best {} for each problem.", text::list(&tuned)));
        }
        if rows
            .groups(&listed(&self.panels))
            .iter()
            .any(|panel| !is_complete(panel, solver, problem))
        {
            notes.push("A problem that a solver was not given counts as unsolved.".into());
        }
        if rows.iter().any(|row| row.has("status", "ok") && row.number(&self.x).is_none()) {
            notes.push(format!("A trial with no {} counts as unsolved.", self.x));
        }
        if rows.with("status", "ok").least(&self.x) == 0.0 {
            notes.push("Where the least cost is zero, any other counts as unsolved.".into());
        }
        notes
    }
}

fn is_word(row: Row<'_>, column: &str) -> bool {
    row.number(column).is_none() && !row.text(column).is_empty()
}

/// Each solver's finite ratios. Of several trials of one problem, its cheapest that is `ok` counts.
fn ratios(
    problems: &[Rows<'_>],
    cost: &str,
    name: impl Fn(Row<'_>) -> String,
) -> HashMap<String, Vec<f64>> {
    let mut ratios = HashMap::<String, Vec<f64>>::new();
    for problem in problems {
        let best = problem.with("status", "ok").least(cost);
        for solver in problem.grouped(&name) {
            let own = solver.with("status", "ok").least(cost);
            // A best cost of zero is matched only by another zero.
            let ratio = if own == best { 1.0 } else { own / best };
            ratios.entry(name(solver[0])).or_default().extend(ratio.is_finite().then_some(ratio));
        }
    }
    ratios
}

/// The solvers in the order in which their lines end, from the top, each with its ratios ascending.
fn ranked(ratios: HashMap<String, Vec<f64>>) -> Vec<(String, Vec<f64>)> {
    let mut solvers = Vec::from_iter(ratios);
    for (_, ratios) in &mut solvers {
        ratios.sort_by(f64::total_cmp);
    }
    let slowness = |ratios: &[f64]| ratios.iter().map(|ratio| ratio.ln()).sum::<f64>();
    solvers.sort_by(|(name, own), (other_name, other)| {
        let by_solved = other.len().cmp(&own.len());
        by_solved.then(slowness(own).total_cmp(&slowness(other))).then(name.cmp(other_name))
    });
    solvers
}

/// ρ at τ = 1, and at each τ where it rises.
fn staircase(ascending: &[f64], problems: usize) -> Vec<(f64, f64)> {
    let mut rises = [&[1.0], ascending].concat();
    rises.dedup();
    let share = |limit| ascending.partition_point(|&ratio| ratio <= limit) as f64 / problems as f64;
    rises.into_iter().map(|limit| (limit, share(limit))).collect()
}
