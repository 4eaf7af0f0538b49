//! One column of the results against another: plain lines, and work-precision diagrams.

use std::collections::HashMap;

use pcalab::{Result, text};
use pcalab_eval::results::{Results, Row, Rows};

use super::Plot;
use super::columns::{axis, describe, unreported};
use super::factors::{is_setting, nested, pooled, problem_columns, splits};
use super::roles::{Roles, styles};
use crate::figure::{Axis, Figure, Panel, Point, Series, Trace};

impl Plot {
    /// Each point is the median of its rows, and its band their range.
    pub(super) fn lines(&self, results: &Results) -> Result<Figure> {
        let (chosen, rows) = self.drawable(results)?;
        let points = if self.is_against_factor(results) {
            vec![self.x.as_str()]
        } else if ["condition_k", "gap_k"].contains(&self.x.as_str()) {
            // These measure the problem, so a line runs from one problem to the next.
            let of_run = ["dtype", "tolerance", "threads"];
            problem_columns(results, &rows, &of_run)
        } else {
            // Against a measurement such as time, it runs through the settings that buy accuracy.
            vec!["set.iterations", "set.landmarks", "tolerance"]
        };
        let roles = Roles::new(self, results, &rows, points)?;
        let line = |rows: &Rows<'_>, x: &Axis| {
            let level = |rows| {
                let point = self.point(rows, x);
                Point { left: point.x, right: point.x, ..point }
            };
            let mut points: Vec<Point> = rows.groups(&roles.points).iter().map(level).collect();
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            points
        };
        let figure = self.joined(results, &rows, &roles, |row| describe(row, &roles.series), line);
        let notes = self.notes(results, &chosen, &rows, &roles);
        Ok(Figure { note: notes.join(" "), ..figure })
    }

    /// Each solver's points are joined in the order of the column that buys its accuracy, so a line
    /// may turn back. A point is the median of its rows each way, and its bars are their ranges.
    pub(super) fn work_precision(&self, results: &Results) -> Result<Figure> {
        let (chosen, rows) = self.drawable(results)?;
        let backends = rows.groups(&["backend"]);
        let dials: Vec<&str> = backends.iter().map(|rows| self.dial(results, rows)).collect();
        let roles = Roles::new(self, results, &rows, dials.clone())?;
        let mut of_backend = HashMap::new();
        for (rows, &dial) in backends.iter().zip(&dials) {
            // What one backend's line runs through may tell another's lines apart.
            let mut series = roles.series.clone();
            for &other in dials.iter().filter(|&&other| is_setting(other)) {
                if splits(rows, &[&series[..], &roles.panels, &[dial]].concat(), other) {
                    series.push(other);
                }
            }
            of_backend.insert(rows.text("backend"), (dial, series));
        }
        let name = |row: Row<'_>| describe(row, &of_backend[row.text("backend")].1);
        let line = |rows: &Rows<'_>, x: &Axis| {
            let dial = of_backend[rows.text("backend")].0;
            let mut groups = rows.groups(&[dial]);
            groups.sort_by(|a, b| a.least(dial).total_cmp(&b.least(dial)));
            groups.iter().map(|rows| self.point(rows, x)).collect()
        };
        let figure = self.joined(results, &rows, &roles, name, line);

        let mut order: Vec<String> = Vec::new();
        for (rows, dial) in backends.iter().zip(dials) {
            let word = dial.trim_start_matches("set.").to_string();
            if splits(rows, &[], dial) && !order.contains(&word) {
                order.push(word);
            }
        }
        let mut notes = self.notes(results, &chosen, &rows, &roles);
        if !order.is_empty() {
            notes.insert(0, format!("Points are joined in order of {}.", order.join(" or ")));
        }
        Ok(Figure { note: notes.join(" "), trace: Trace::Crosses, ..figure })
    }

    /// The column that one backend's line runs through: the tolerance if that varies within a
    /// problem, or else the setting with the most numbers.
    fn dial<'a>(&'a self, results: &'a Results, rows: &Rows<'_>) -> &'a str {
        if let Some(along) = &self.along {
            return along;
        }
        // The default tolerance goes with the precision.
        if splits(rows, &["data", "dtype"], "tolerance") {
            return "tolerance";
        }
        let count = |setting: &&str| {
            let mut numbers = rows.numbers(setting);
            numbers.dedup();
            numbers.len()
        };
        let settings = results.factors().filter(|factor| is_setting(factor));
        settings.max_by_key(count).filter(|setting| count(setting) > 1).unwrap_or("tolerance")
    }

    fn is_against_factor(&self, results: &Results) -> bool {
        results.factors().any(|factor| factor == self.x)
    }

    /// The rows that it is about, and those of them that have both coordinates.
    fn drawable<'a>(&self, results: &'a Results) -> Result<(Rows<'a>, Rows<'a>)> {
        let is_factor = self.is_against_factor(results);
        let has_x = |row: Row<'_>| !row.text(&self.x).is_empty();
        let chosen = self.rows(results)?.such_that(|row| !is_factor || has_x(row));
        let rows = chosen.such_that(|row| has_x(row) && row.number(&self.y).is_some());
        Ok((chosen, rows))
    }

    fn point(&self, rows: &Rows<'_>, x: &Axis) -> Point {
        let spread = |column| (rows.least(column), rows.median(column), rows.most(column));
        let category = x.categories.iter().position(|name| name == rows.text(&self.x));
        let (left, x, right) = match category {
            Some(index) => (index as f64, index as f64, index as f64),
            None => spread(&self.x),
        };
        let (low, y, high) = spread(&self.y);
        Point { x, y, low, high, left, right }
    }

    /// The figure with a `line` through the rows of each `name` in each panel.
    fn joined(
        &self,
        results: &Results,
        rows: &Rows<'_>,
        roles: &Roles<'_>,
        name: impl Fn(Row<'_>) -> String,
        line: impl Fn(&Rows<'_>, &Axis) -> Vec<Point>,
    ) -> Figure {
        let x = axis(rows, &self.x, self.x_label.as_deref(), self.x_scale);
        let y = axis(rows, &self.y, self.y_label.as_deref(), self.y_scale);
        let styles = styles(results, rows, &name);
        let series = |rows: &Rows<'_>| {
            let name = name(rows[0]);
            let style =
                if x.categories.is_empty() { styles[&name] } else { styles[&name].unjoined() };
            Series { name, style, points: line(rows, &x) }
        };
        let panel = |rows: &Rows<'_>| Panel {
            title: describe(rows[0], &roles.panels),
            series: rows.grouped(&name).iter().map(series).collect(),
            ..Panel::default()
        };
        let panels = nested(rows, &roles.panels).iter().map(panel).collect();
        Figure { x, y, panels, ..self.blank() }
    }

    /// What a point stands for, and which of the `chosen` rows are not among those `drawn`.
    fn notes(
        &self,
        results: &Results,
        chosen: &Rows<'_>,
        drawn: &Rows<'_>,
        roles: &Roles<'_>,
    ) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(pooled) = pooled(results, drawn, &roles.placed()) {
            notes.push(format!("Median and range over {pooled}."));
        }
        let is_lost = |row: Row<'_>| row.has("status", "failed") || row.has("status", "skipped");
        if let lost @ 1.. = chosen.such_that(is_lost).len() {
            let verb = if lost == 1 { "was" } else { "were" };
            let trials = text::count(lost, "trial");
            notes.push(format!("Not drawn: {trials} that failed or {verb} skipped."));
        }
        if drawn.is_empty() {
            notes.push(format!("No row has both {} and a number for {}.", self.x, self.y));
        } else {
            notes.extend(
                [&self.x, &self.y].into_iter().filter_map(|column| unreported(chosen, column).1),
            );
        }
        notes
    }
}
