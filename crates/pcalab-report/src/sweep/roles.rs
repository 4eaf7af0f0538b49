//! Which columns tell a figure's lines and panels apart, and how each line looks.

use std::collections::HashMap;

use pcalab::Result;
use pcalab_eval::results::{Results, Row, Rows};

use super::Plot;
use super::factors::{names_solver, splits};
use super::selection::{check_count, listed};
use crate::figure::Style;

/// The most panels, or lines beyond one for each backend, that are split off unasked.
const MOST_UNASKED: usize = 12;
/// The most panels or lines that can be asked for.
pub const MOST_ASKED: usize = 60;

/// The columns that tell a figure's lines, panels and points apart.
pub struct Roles<'a> {
    pub series: Vec<&'a str>,
    pub panels: Vec<&'a str>,
    pub points: Vec<&'a str>,
}

impl<'a> Roles<'a> {
    /// Where `plot` leaves it open, what varies of the solver makes lines, and of the problem panels.
    pub fn new(
        plot: &'a Plot,
        results: &'a Results,
        rows: &Rows<'_>,
        points: Vec<&'a str>,
    ) -> Result<Self> {
        let mut roles = Self { series: listed(&plot.series), panels: listed(&plot.panels), points };
        let count = rows.groups(&roles.series).len().max(rows.groups(&roles.panels).len());
        check_count(count, MOST_ASKED, "lines or panels", &plot.mention())?;
        let most_lines = MOST_UNASKED + rows.groups(&["backend"]).len().saturating_sub(1);
        let (solver, problem): (Vec<&str>, Vec<&str>) =
            results.factors().partition(|factor| names_solver(factor));
        for factor in solver.into_iter().chain(problem).filter(|&factor| factor != "seed") {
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
            let (list, is_open, most) = if names_solver(factor) {
                (&mut roles.series, plot.series.is_none(), most_lines)
            } else {
                (&mut roles.panels, plot.panels.is_none(), MOST_UNASKED)
            };
            let count = rows.groups(&[&list[..], &[factor]].concat()).len();
            if is_needed && is_open && (factor == "backend" || (2..=most).contains(&count)) {
                list.push(factor);
            }
        }
        Ok(roles)
    }

    pub fn placed(&self) -> Vec<&'a str> {
        [&self.series[..], &self.panels, &self.points].concat()
    }
}

/// The style of each line through `rows`, by its `name`. A line of one backend has that backend's
/// colour, which is chosen among all those in `results` and so is the same in each of its figures.
pub fn styles(
    results: &Results,
    rows: &Rows<'_>,
    name: impl Fn(Row<'_>) -> String,
) -> HashMap<String, Style> {
    let of_backend = Style::backends(results.rows().iter().map(|row| row.text("backend")));
    let lines = rows.grouped(&name);
    let backends: Vec<Option<&str>> = lines
        .iter()
        .map(|line| (!splits(line, &[], "backend")).then(|| line.text("backend")))
        .collect();
    let style = |index: usize| match backends[index] {
        Some("") => Style::group(index),
        Some(backend) => {
            let kin = |among: &[Option<&str>]| {
                among.iter().filter(|&&other| other == Some(backend)).count()
            };
            of_backend[backend].variant(kin(&backends[..index]), kin(&backends))
        }
        None => Style::other(index),
    };
    (0..lines.len()).map(|index| (name(lines[index][0]), style(index))).collect()
}
