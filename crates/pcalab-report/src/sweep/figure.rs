//! From a table of results to a figure.

use std::collections::HashMap;

use pcalab::{Error, Result, text};
use pcalab_eval::results::{Results, Row, Rows, median};

use super::Plot;
use super::columns::{axis, describe, values};
use crate::figure::{Axis, Colour, Figure, MapTile, Panel, Point, Series, Style};

/// The most panels or lines that are split off unasked.
const MOST_UNASKED: usize = 12;
/// The most panels or lines that can be asked for.
const MOST_ASKED: usize = 60;

/// Whether `column` varies among rows that agree in `known`.
pub(super) fn splits(rows: &Rows<'_>, known: &[&str], column: &str) -> bool {
    rows.groups(known)
        .iter()
        .any(|group| group.iter().any(|row| row.text(column) != group.text(column)))
}

/// The columns that tell a figure's lines, panels and points apart, and those that its bands cover.
struct Roles<'a> {
    series: Vec<&'a str>,
    panels: Vec<&'a str>,
    points: Vec<&'a str>,
    pooled: Vec<&'a str>,
}

impl<'a> Roles<'a> {
    fn new(plot: &'a Plot, results: &'a Results, rows: &Rows<'_>) -> Result<Self> {
        let given = |list: &'a Option<Vec<String>>| {
            list.iter().flatten().map(String::as_str).collect::<Vec<_>>()
        };
        let is_setting = |column: &&str| column.starts_with("set.");
        // Against a measurement such as time, a line runs through the settings that buy accuracy.
        let points = if results.factors().any(|factor| factor == plot.x) {
            vec![plot.x.as_str()]
        } else {
            vec!["set.iterations", "set.landmarks", "tolerance"]
        };
        let mut roles = Self {
            series: given(&plot.series),
            panels: given(&plot.panels),
            points,
            pooled: vec![],
        };
        if rows.groups(&roles.series).len().max(rows.groups(&roles.panels).len()) > MOST_ASKED {
            let name = format!("the number of lines or panels in the figure `{}`", plot.name());
            return Err(Error::invalid(
                name,
                "too large",
                format!("at most {}; pick some rows with `where`", MOST_ASKED),
            ));
        }
        let (methods, problems): (Vec<&str>, Vec<&str>) =
            results.factors().partition(|factor| *factor == "backend" || is_setting(factor));
        for factor in methods.iter().chain(&problems).copied().filter(|&factor| factor != "seed") {
            let is_method = methods.contains(&factor);
            let placed = roles.placed();
            // A line that ran from one backend or data set into another would mean nothing.
            let is_needed = match factor {
                "backend" | "data" => plot.x != factor && !placed.contains(&factor),
                "dtype" if plot.x != "tolerance" => {
                    splits(rows, &[&roles.series[..], &roles.panels].concat(), factor)
                        && plot.x != factor
                }
                _ => splits(rows, &placed, factor),
            };
            let (list, is_open) = if is_method {
                (&mut roles.series, plot.series.is_none())
            } else {
                (&mut roles.panels, plot.panels.is_none())
            };
            let count = rows.groups(&[&list[..], &[factor]].concat()).len();
            if is_needed && is_open && (factor == "backend" || (2..=MOST_UNASKED).contains(&count))
            {
                list.push(factor);
            }
        }
        for factor in results.factors() {
            if splits(rows, &[roles.placed(), roles.pooled.clone()].concat(), factor) {
                roles.pooled.push(factor);
            }
        }
        Ok(roles)
    }

    fn placed(&self) -> Vec<&'a str> {
        [&self.series[..], &self.panels, &self.points].concat()
    }
}

/// Each line's style, by its name. A line of one backend has that backend's colour.
fn styles(rows: &Rows<'_>, columns: &[&str]) -> HashMap<String, Style> {
    let lines = rows.groups(columns);
    let backend = |line: &Rows<'_>| {
        Some(line.text("backend").to_string())
            .filter(|name| !name.is_empty() && !splits(line, &[], "backend"))
    };
    let backends: Vec<Option<String>> = lines.iter().map(backend).collect();
    let style = |index: usize| match &backends[index] {
        Some(name) => {
            let kin = |among: &[Option<String>]| {
                among.iter().filter(|other| **other == backends[index]).count()
            };
            Style::backend(name).variant(kin(&backends[..index]), kin(&backends))
        }
        None if rows.text("backend").is_empty() => Style::group(index),
        None => Style::other(index),
    };
    (0..lines.len()).map(|index| (describe(lines[index][0], columns), style(index))).collect()
}

/// The groups of `rows` that agree in `columns`, with the first column varying slowest.
fn nested<'a>(rows: &Rows<'a>, columns: &[&str]) -> Vec<Rows<'a>> {
    let whole = rows.grouped(|_| ());
    columns.iter().fold(whole, |groups, column| {
        groups.iter().flat_map(|group| group.groups(&[column])).collect()
    })
}

/// Where each of `rows` lies along an axis, ascending.
fn places(rows: &Rows<'_>, axis: &Axis, column: &str) -> Vec<f64> {
    if axis.categories.is_empty() {
        return rows.numbers(column);
    }
    vec![category(rows[0], axis, column) as f64]
}

fn category(row: Row<'_>, axis: &Axis, column: &str) -> usize {
    axis.categories.iter().position(|name| name == row.text(column)).unwrap_or(0)
}

impl Plot {
    /// Draws it from `results`. Each point is the median of its rows, and its band their range.
    pub fn figure(&self, results: &Results) -> Result<Figure> {
        let is_factor = results.factors().any(|factor| factor == self.x);
        let chosen =
            self.rows(results)?.such_that(|row| !is_factor || !row.text(&self.x).is_empty());
        let rows =
            chosen.such_that(|row| row.number(&self.y).is_some() && !row.text(&self.x).is_empty());
        let roles = Roles::new(self, results, &rows)?;
        let x = axis(&rows, &self.x, self.x_label.as_deref(), self.x_scale);
        let y = axis(&rows, &self.y, self.y_label.as_deref(), self.y_scale);
        let styles = styles(&rows, &roles.series);
        let point = |rows: &Rows<'_>| {
            let heights = rows.numbers(&self.y);
            Point {
                x: median(&places(rows, &x, &self.x)),
                y: median(&heights),
                low: heights[0],
                high: heights[heights.len() - 1],
            }
        };
        let series = |rows: &Rows<'_>| {
            let name = describe(rows[0], &roles.series);
            let mut points = rows.groups(&roles.points).iter().map(point).collect::<Vec<_>>();
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            let style =
                if x.categories.is_empty() { styles[&name] } else { styles[&name].unjoined() };
            Series { name, style, points }
        };
        let panel = |rows: &Rows<'_>| Panel {
            arrows: vec![],
            title: describe(rows[0], &roles.panels),
            series: rows.groups(&roles.series).iter().map(series).collect(),
            tiles: vec![],
        };
        let panels = nested(&rows, &roles.panels).iter().map(panel).collect();

        let pooled: Vec<String> = roles
            .pooled
            .iter()
            .map(|column| match *column {
                "seed" => format!("{} seeds", values(&rows, "seed").len()),
                other => format!("every {}", other.trim_start_matches("set.")),
            })
            .collect();
        let lost = chosen
            .such_that(|row| row.has("status", "failed") || row.has("status", "skipped"))
            .len();
        let mut notes = Vec::new();
        if !pooled.is_empty() {
            notes.push(format!("Median and range over {}.", text::list(&pooled)));
        }
        if lost > 0 {
            let verb = if lost == 1 { "was" } else { "were" };
            notes.push(format!(
                "Not drawn: {} that failed or {verb} skipped.",
                text::count(lost, "trial")
            ));
        }
        if rows.is_empty() {
            notes.push(format!("No row has both {} and a number for {}.", self.x, self.y));
        }
        let note = notes.join(" ");
        Ok(Figure {
            title: self.title.clone().unwrap_or_default(),
            note,
            x,
            y,
            panels,
            is_compact: false,
        })
    }

    /// Draws it as a map, with both its axes as categories. `tile` gives the colour, the meaning
    /// and the text for the rows of one square.
    pub fn map(
        &self,
        results: &Results,
        tile: impl Fn(&Rows<'_>) -> (Colour, String, String),
    ) -> Result<Figure> {
        let rows = self.rows(results)?;
        let [x, y] =
            [(&self.x, &self.x_label), (&self.y, &self.y_label)].map(|(column, label)| Axis {
                categories: values(&rows, column),
                ..axis(&rows, column, label.as_deref(), None)
            });
        let square = |rows: &Rows<'_>| {
            let (colour, meaning, text) = tile(rows);
            MapTile {
                place: (category(rows[0], &x, &self.x), category(rows[0], &y, &self.y)),
                colour,
                meaning,
                text,
            }
        };
        let columns = self.panels.clone().unwrap_or_default();
        let panel = |rows: &Rows<'_>| Panel {
            arrows: vec![],
            title: describe(rows[0], &columns),
            series: vec![],
            tiles: rows.groups(&[&self.x, &self.y]).iter().map(square).collect(),
        };
        let panels = rows.groups(&columns).iter().map(panel).collect();
        Ok(Figure {
            is_compact: false,
            title: self.title.clone().unwrap_or_default(),
            note: String::new(),
            x,
            y,
            panels,
        })
    }
}
