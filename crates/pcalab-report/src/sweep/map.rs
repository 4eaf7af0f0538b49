//! The results as squares on two axes of categories.

use std::collections::HashMap;

use pcalab::Result;
use pcalab_eval::results::{Results, Row, Rows};

use super::Plot;
use super::cell::{falls_short, number};
use super::columns::{self, axis, describe};
use super::factors::{nested, problem_columns, solver_columns};
use super::roles::{MOST_ASKED, Roles};
use super::selection::{check_count, listed};
use crate::figure::{Axis, Colour, ColourBar, Figure, MapTile, Panel, Scale};

/// The most squares along one side.
const MOST_SQUARES: usize = 100;
/// The colour of a square with no number.
const BLANK: Colour = Colour(222, 224, 228);

/// One side of a map.
struct Side<'a> {
    columns: Vec<&'a str>,
    axis: Axis,
    /// The place of each category, by its cells in the `columns`.
    places: HashMap<Vec<&'a str>, usize>,
}

impl<'a> Side<'a> {
    /// With a category for each of `groups`, which agree in `columns`.
    fn new(groups: &[Rows<'a>], columns: Vec<&'a str>, label: Option<&str>) -> Self {
        // Where each category has a value in every column, the columns are named once, in the label.
        let is_full = groups.iter().all(|group| !cells(group[0], &columns).contains(&""));
        let is_terse = is_full || columns.len() == 1;
        let name = |group: &Rows<'a>| match is_terse {
            true => cells(group[0], &columns).join(", "),
            false => describe(group[0], &columns),
        };
        let own = match columns[..] {
            ["backend" | "data"] => String::new(),
            [column] => columns::label(column).into(),
            _ if is_terse => columns.join(", ").replace("set.", ""),
            _ => String::new(),
        };
        let label = label.unwrap_or(&own);
        let categories = groups.iter().map(name).collect();
        let places = groups.iter().map(|group| cells(group[0], &columns)).zip(0..).collect();
        Self { columns, axis: Axis { categories, ..Axis::new(label, Scale::Linear) }, places }
    }

    fn place(&self, row: Row<'a>) -> usize {
        self.places[&cells(row, &self.columns)]
    }
}

fn cells<'a>(row: Row<'a>, columns: &[&str]) -> Vec<&'a str> {
    columns.iter().map(|column| row.text(column)).collect()
}

impl Plot {
    /// Draws it as a map, with both its axes as categories. `tile` gives the colour, the meaning
    /// and the text for the rows of one square.
    pub fn map(
        &self,
        results: &Results,
        tile: impl Fn(&Rows<'_>) -> (Colour, String, String),
    ) -> Result<Figure> {
        let rows = self.rows(results)?;
        let sides = [(&self.x, &self.x_label), (&self.y, &self.y_label)].map(|(column, label)| {
            Side::new(&rows.groups(&[column]), vec![column], label.as_deref())
        });
        Ok(self.tiled(&rows, sides, &listed(&self.panels), |rows, place| {
            let (colour, meaning, text) = tile(rows);
            MapTile { place, colour, meaning, text, is_marked: false }
        }))
    }

    /// Each square is coloured by one statistic of its rows, and marked if any of them fell short.
    pub(super) fn heat_map(&self, results: &Results) -> Result<Figure> {
        let named: Vec<&str> =
            [&*self.x, &self.y].into_iter().filter(|column| !column.is_empty()).collect();
        let rows = self.rows(results)?;
        let rows = rows.such_that(|row| named.iter().all(|column| !row.text(column).is_empty()));
        let placed = [named, listed(&self.panels)].concat();
        let across = if self.x.is_empty() {
            solver_columns(results, &rows, &placed)
        } else {
            vec![&*self.x]
        };
        let up = if self.y.is_empty() {
            problem_columns(results, &rows, &placed)
        } else {
            vec![&*self.y]
        };
        let roles = Roles::new(self, results, &rows, [&across[..], &up].concat())?;
        let mut panels = roles.panels;
        if self.panels.is_none() {
            // A map has no lines, so what would have told them apart makes panels.
            panels.splice(0..0, roles.series);
            panels.retain(|column| !roles.points.contains(column));
        }
        check_count(rows.groups(&panels).len(), MOST_ASKED, "panels", &self.mention())?;
        let placed = [&across[..], &up, &panels].concat();
        let sides = [
            self.side(&rows, across, &self.x_label, false)?,
            self.side(&rows, up, &self.y_label, true)?,
        ];

        let (column, statistic) = (self.value(), self.statistic.unwrap_or_default());
        let squares = rows.groups(&placed);
        let numbered = rows.such_that(|row| row.number(column).is_some());
        let scale = axis(&numbered, column, self.value_label.as_deref(), self.value_scale);
        let bar =
            ColourBar::new(&scale, squares.iter().filter_map(|rows| statistic.of(rows, column)));
        let figure = self.tiled(&rows, sides, &panels, |rows, place| {
            let (colour, text) = match statistic.of(rows, column) {
                Some(value) => (bar.colour(value), number(value, 2)),
                None => (BLANK, "–".into()),
            };
            MapTile { place, colour, meaning: String::new(), text, is_marked: falls_short(rows) }
        });

        let mut notes = Vec::from_iter(statistic.note(results, &rows, &placed));
        if falls_short(&rows) {
            notes.push("A red corner marks a square with a trial that was not ok.".into());
        }
        if squares.iter().any(|rows| statistic.of(rows, column).is_none()) {
            notes.push(format!("A grey square has no number for {column}."));
        }
        Ok(Figure { note: notes.join(" "), colour_bar: Some(bar), ..figure })
    }

    /// Numbers ascend as on any axis, and names read from the left or from the top.
    fn side<'a>(
        &self,
        rows: &Rows<'a>,
        columns: Vec<&'a str>,
        label: &Option<String>,
        is_upright: bool,
    ) -> Result<Side<'a>> {
        let mut groups = nested(rows, &columns);
        check_count(groups.len(), MOST_SQUARES, "squares along a side", &self.mention())?;
        match columns[..] {
            [column] if rows.numbers(column).len() == rows.len() => {
                groups.sort_by(|a, b| a.least(column).total_cmp(&b.least(column)));
            }
            _ if is_upright => groups.reverse(),
            _ => {}
        }
        Ok(Side::new(&groups, columns, label.as_deref()))
    }

    fn tiled<'a>(
        &self,
        rows: &Rows<'a>,
        [x, y]: [Side<'a>; 2],
        panels: &[&str],
        tile: impl Fn(&Rows<'a>, (usize, usize)) -> MapTile,
    ) -> Figure {
        let place = |row: Row<'a>| (x.place(row), y.place(row));
        let panel = |rows: &Rows<'a>| Panel {
            title: describe(rows[0], panels),
            tiles: rows.grouped(place).iter().map(|rows| tile(rows, place(rows[0]))).collect(),
            ..Panel::default()
        };
        let panels = rows.groups(panels).iter().map(panel).collect();
        Figure { x: x.axis, y: y.axis, panels, ..self.blank() }
    }
}
