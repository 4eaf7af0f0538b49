//! Where a figure's parts go: the title, panels in a grid, the legend to their right or below, and the note.

use std::io;

use super::axis::Ruler;
use super::canvas::{Position, Type};
use super::legend::Legend;
use super::mesh::{Frame, OVERHANG, Ticks};
use super::paragraph::{LABEL, LINE, NOTE, TITLE, shortened, wrapped};
use super::{Figure, Length, Panel};

/// The room to the left of the title and the note, and to their right.
pub const MARGIN: f64 = 12.0;
/// A panel is not drawn smaller than this.
const LEAST_PANEL: Position = (50.0, 40.0);
/// In a figure of a chosen width, panels stand side by side only if each can be this wide.
const GOOD_WIDTH: f64 = 120.0;
/// The width of a heat map's square that has room for its number.
const GOOD_SQUARE: f64 = 44.0;
/// The room for a category's label.
const LONGEST_TICK: f64 = 340.0;

pub struct Layout {
    pub size: Position,
    pub title: Vec<String>,
    pub note: Vec<String>,
    pub x_label: Vec<String>,
    pub y_label: Vec<String>,
    pub headings: Vec<Vec<String>>,
    pub x: Ruler,
    pub y: Ruler,
    pub x_ticks: Ticks,
    pub y_ticks: Ticks,
    /// Whether the labels of the ticks across read upwards.
    pub is_turned: bool,
    /// Whether only the first panel of a row has labels on its left.
    pub shares_labels: bool,
    pub columns: usize,
    pub first_panel: Frame,
    /// From one panel to the next, across and down.
    pitch: Position,
    /// The middle of all the panels.
    pub middle: Position,
    pub x_label_top: f64,
    pub colour_bar_top: f64,
    pub legend: Legend,
    pub legend_corner: Position,
    pub note_top: f64,
}

impl Layout {
    /// Text keeps its size whatever the figure's, so it is the panels that give way.
    pub fn of(figure: &Figure) -> io::Result<Self> {
        let count = figure.panels.len().max(1);
        let mut columns = if count == 4 { 2 } else { count.min(3) };
        let squares = figure.colour_bar.as_ref().map_or(0, |_| figure.x.categories.len());
        let good_width = GOOD_WIDTH.max(GOOD_SQUARE * squares as f64);
        loop {
            let layout = Self::fitted(figure, columns);
            let panel = layout.first_panel.size;
            if columns > 1 && panel.0 < good_width {
                columns -= 1;
            } else if panel.0 < LEAST_PANEL.0 || panel.1 < LEAST_PANEL.1 {
                let side = if panel.0 < LEAST_PANEL.0 { "width" } else { "height" };
                return Err(io::Error::other(format!(
                    "its labels and legend leave no room for the panels; give it a greater `{side}`, \
                     or draw fewer panels or lines"
                )));
            } else {
                return Ok(layout);
            }
        }
    }

    pub fn panel(&self, index: usize) -> Frame {
        let (row, column) = (index / self.columns, index % self.columns);
        let Frame { corner: (left, top), size } = self.first_panel;
        let corner = (left + self.pitch.0 * column as f64, top + self.pitch.1 * row as f64);
        Frame { corner, size }
    }

    /// Shares what is left of the chosen size among the panels. That changes their ticks and the
    /// wrapping of their texts, so it is repeated; after a few rounds they may only shrink.
    fn fitted(figure: &Figure, columns: usize) -> Self {
        const FREE_ROUNDS: usize = 4;
        let rows = figure.panels.len().max(1).div_ceil(columns);
        let [width, height] = [figure.width, figure.height].map(|side| side.map(Length::units));
        let mut panel = usual_panel(figure, columns);
        let mut round = 0;
        loop {
            let mut layout = Self::around(figure, columns, panel);
            let size = (width.unwrap_or(layout.size.0), height.unwrap_or(layout.size.1));
            let mut spare = (size.0 - layout.size.0, size.1 - layout.size.1);
            if round >= FREE_ROUNDS {
                spare = (spare.0.min(0.0), spare.1.min(0.0));
            }
            let is_hopeless = round >= FREE_ROUNDS && panel.0.min(panel.1) < LEAST_PANEL.1;
            if spare.0.abs().max(spare.1.abs()) < 0.01 || is_hopeless {
                layout.size = size;
                return layout;
            }
            panel.0 = (panel.0 + spare.0 / columns as f64).max(1.0);
            panel.1 = match height {
                Some(_) => (panel.1 + spare.1 / rows as f64).max(1.0),
                None if figure.colour_bar.is_some() => panel.1,
                None => (0.72 * panel.0).clamp(120.0, 340.0),
            };
            round += 1;
        }
    }

    /// The layout whose panels have this `size`.
    fn around(figure: &Figure, columns: usize, size: Position) -> Self {
        let rows = figure.panels.len().max(1).div_ceil(columns);
        let chosen_width = figure.width.map(Length::units);
        let (x, y) = rulers(figure, size);
        let ticks = |ruler: &Ruler, side: Option<Length>| {
            let room = side.map_or(LONGEST_TICK, |side| LONGEST_TICK.min(0.4 * side.units()));
            Ticks::of(ruler, |text| shortened(text, Type::PLAIN, room))
        };
        // Long labels across are turned, so it is the height that they take.
        let (x_ticks, y_ticks) = (ticks(&x, figure.height), ticks(&y, figure.width));
        let is_turned = !figure.x.categories.is_empty() && !x_ticks.fit(size.0);
        let x_ticks = if is_turned { x_ticks.stacked(size.0) } else { x_ticks.thinned(size.0) };
        let y_ticks = y_ticks.stacked(size.1);

        let heading = |panel: &Panel| wrapped(&panel.title, Type::PLAIN, size.0);
        let headings: Vec<Vec<String>> = figure.panels.iter().map(heading).collect();
        let above = 6.0 + LINE * headings.iter().map(Vec::len).max().unwrap_or(0) as f64;
        let below = 12.0 + if is_turned { x_ticks.widest() } else { LINE };
        let beside = y_ticks.widest() + 10.0;
        let shares_labels = chosen_width.is_some() || figure.colour_bar.is_some();
        let between = if shares_labels { 2.0 * OVERHANG } else { MARGIN + beside };
        let pitch = (size.0 + between, above + size.1 + below);
        let grid = (pitch.0 * columns as f64 - between, pitch.1 * rows as f64);
        let y_label = wrapped(&figure.y.label, LABEL, grid.1);
        let left = 8.0 + LINE * y_label.len() as f64 + beside;
        let right = left + grid.0 + MARGIN;

        let column = Legend::column(figure);
        let is_beside = !figure.is_compact
            && chosen_width.is_none_or(|width| width > 550.0 && column.size.0 < 0.3 * width)
            && figure.height.is_none_or(|height| column.size.1 < 0.75 * height.units());
        let width = if is_beside { right + column.size.0 + 8.0 } else { right };
        let text_width = chosen_width.unwrap_or(width) - 2.0 * MARGIN;
        let title = wrapped(&figure.title, TITLE, text_width);
        let note = wrapped(&figure.note, NOTE, text_width);
        let top = 10.0 + (LINE + 4.0) * title.len() as f64;

        // The label across is centred on the panels, so the narrower side bounds it.
        let middle = (left + grid.0 / 2.0, top + (above + grid.1 - below) / 2.0);
        let x_label = wrapped(&figure.x.label, LABEL, 2.0 * (width - middle.0).min(middle.0));
        let x_label_top = top + grid.1;
        let colour_bar_top = x_label_top + LINE * x_label.len() as f64;
        let bar = figure.colour_bar.as_ref().map_or(0.0, |bar| bar.height(width));
        let foot = colour_bar_top + bar;
        let (legend, legend_corner) = if is_beside {
            (column, (right, top + above + 8.0))
        } else {
            (Legend::rows(figure, text_width), (MARGIN, foot + 6.0))
        };
        let note_top = foot.max(legend_corner.1 + legend.size.1 - 6.0) + 10.0;
        Self {
            size: (width, note_top + NOTE.leading() * note.len() as f64),
            first_panel: Frame { corner: (left, top + above), size },
            title,
            note,
            x_label,
            y_label,
            headings,
            x,
            y,
            x_ticks,
            y_ticks,
            is_turned,
            shares_labels,
            columns,
            pitch,
            middle,
            x_label_top,
            colour_bar_top,
            legend,
            legend_corner,
            note_top,
        }
    }
}

/// The size of a panel where none is chosen.
fn usual_panel(figure: &Figure, columns: usize) -> Position {
    let (width, height): Position = [(440.0, 280.0), (340.0, 250.0), (260.0, 210.0)][columns - 1];
    if figure.colour_bar.is_some() {
        let [across, up] = [&figure.x, &figure.y].map(|axis| axis.categories.len() as f64);
        let tall = (40.0 * up).clamp(80.0, height).max(20.0 * up);
        ((1.2 * GOOD_SQUARE * across).clamp(0.6 * width, 1600.0), tall)
    } else if figure.is_compact {
        (340.0, 290.0)
    } else if figure.panels.len() == 1 {
        // A lone panel grows with a long legend, and keeps its shape.
        let growth = (Legend::column(figure).size.1 / height).clamp(1.0, 1.4);
        (growth * width, growth * height)
    } else {
        (width, height)
    }
}

/// The two axes, fitted to all that the panels hold.
fn rulers(figure: &Figure, size: Position) -> (Ruler, Ruler) {
    let arrows = || figure.panels.iter().flat_map(|panel| &panel.arrows);
    let series = || figure.panels.iter().flat_map(|panel| &panel.series);
    let points = || series().flat_map(|series| &series.points);
    let xs = points().flat_map(|point| [point.left, point.right]);
    let ys = points().flat_map(|point| [point.low, point.high]);
    let most = |length: f64, each: f64| (length / each).floor().max(4.0);
    (
        Ruler::new(
            &figure.x,
            xs.chain(arrows().map(|arrow| 1.2 * arrow.tip.0)),
            most(size.0, 52.0),
        ),
        Ruler::new(
            &figure.y,
            ys.chain(arrows().map(|arrow| 1.2 * arrow.tip.1)),
            most(size.1, 32.0),
        ),
    )
}
