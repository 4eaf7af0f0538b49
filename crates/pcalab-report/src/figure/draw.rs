//! Lays a figure out: panels in a grid, the legend to their right or below, then the note.

use std::io;

use plotters::style::text_anchor::HPos;

use super::axis::Ruler;
use super::canvas::{Canvas, Position, Type, svg};
use super::legend::Legend;
use super::paragraph::{LEFT, LINE, lines, shortened, wrapped};
use super::{Arrow, Colour, Figure, Panel, Point, Series, Style};

const RIGHT: Type = Type { anchor: HPos::Right, ..Type::PLAIN };
const LABEL: Type = Type { size: 13.0, ..Type::PLAIN };
const TITLE: Type = Type { size: 14.0, is_bold: true, ..LEFT };
const NOTE: Type = Type { size: 11.0, colour: Colour::QUIET, ..LEFT };

/// The frame of one panel.
struct PanelFrame<'a> {
    corner: Position,
    size: Position,
    x: &'a Ruler,
    y: &'a Ruler,
}

impl PanelFrame<'_> {
    /// The place that lies these shares of the way across and up.
    fn at(&self, across: f64, up: f64) -> Position {
        (self.corner.0 + across * self.size.0, self.corner.1 + (1.0 - up) * self.size.1)
    }

    fn place(&self, x: f64, y: f64) -> Position {
        self.at(self.x.share(x), self.y.share(y))
    }
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> f64 {
    texts.map(|text| Type::PLAIN.width(&shortened(text, 48))).fold(0.0, f64::max)
}

impl Figure {
    /// The figure as SVG.
    pub fn svg(&self) -> io::Result<String> {
        let count = self.panels.len().max(1);
        let columns = if count == 4 { 2 } else { count.min(3) };
        let size = [(440.0, 280.0), (340.0, 250.0), (260.0, 210.0)][columns - 1];
        let size = if self.is_compact { (340.0, 290.0) } else { size };
        let tips = || {
            self.panels
                .iter()
                .flat_map(|panel| &panel.arrows)
                .map(|arrow| (1.2 * arrow.tip.0, 1.2 * arrow.tip.1))
        };
        let points =
            || self.panels.iter().flat_map(|panel| &panel.series).flat_map(|series| &series.points);
        let x = Ruler::new(
            &self.x,
            points().map(|point| point.x).chain(tips().map(|tip| tip.0)),
            (size.0 / 52.0f64).floor(),
        );
        let y = Ruler::new(
            &self.y,
            points().flat_map(|point| [point.low, point.high]).chain(tips().map(|tip| tip.1)),
            (size.1 / 32.0f64).floor(),
        );
        let [x_text, y_text] = [&x, &y].map(|ruler| widest(ruler.ticks().map(|tick| tick.1)));
        let is_crowded =
            !self.x.categories.is_empty() && x_text * x.ticks().count() as f64 > size.0;

        let headings: Vec<Vec<String>> =
            self.panels.iter().map(|panel| wrapped(&panel.title, Type::PLAIN, size.0)).collect();
        let above = 6.0 + LINE * headings.iter().map(Vec::len).max().unwrap_or(0) as f64;
        let pitch = (
            y_text + 22.0 + size.0,
            above + size.1 + 12.0 + if is_crowded { x_text } else { LINE },
        );
        let grid = (pitch.0 * columns as f64, pitch.1 * count.div_ceil(columns) as f64);
        let y_label = wrapped(&self.y.label, LABEL, grid.1);
        let left = 8.0 + LINE * y_label.len() as f64;
        let legend_width = if self.is_compact { Some(left + grid.0 - 12.0) } else { None };
        let legend = Legend::of(self, legend_width);
        let width = left + grid.0 + if self.is_compact { 0.0 } else { legend.size.0 + 8.0 };
        let title = wrapped(&self.title, TITLE, width - 24.0);
        let note = wrapped(&self.note, NOTE, width - 24.0);
        let top = 10.0 + (LINE + 4.0) * title.len() as f64;
        let (legend_corner, foot) = if self.is_compact {
            ((8.0, top + grid.1 + LINE + 10.0), top + grid.1 + LINE + legend.size.1)
        } else {
            ((left + grid.0, top + above + 8.0), top + (grid.1 + LINE).max(above + legend.size.1))
        };

        svg((width, foot + 8.0 + LINE * note.len() as f64), |canvas| {
            lines(canvas, &title, (12.0, LINE), TITLE)?;
            lines(canvas, &note, (12.0, foot + 12.0), NOTE)?;
            canvas.text(
                &self.x.label,
                (left + (grid.0 + y_text) / 2.0, top + grid.1 + 4.0),
                LABEL,
            )?;
            for (line, index) in y_label.iter().zip(0..) {
                canvas.text(
                    line,
                    (16.0 + LINE * f64::from(index), top + grid.1 / 2.0),
                    Type { is_turned: true, ..LABEL },
                )?;
            }
            for (index, (panel, heading)) in self.panels.iter().zip(&headings).enumerate() {
                let corner = (
                    left + pitch.0 * (index % columns) as f64 + y_text + 10.0,
                    top + pitch.1 * (index / columns) as f64 + above,
                );
                let frame = PanelFrame { corner, size, x: &x, y: &y };
                lines(
                    canvas,
                    heading,
                    (corner.0 + size.0 / 2.0, corner.1 + 6.0 - LINE * heading.len() as f64),
                    Type::PLAIN,
                )?;
                draw_axes(canvas, &frame, panel.tiles.is_empty(), is_crowded)?;
                self.draw_panel(canvas, &frame, panel)?;
            }
            legend.draw(canvas, legend_corner)
        })
    }

    fn draw_panel(
        &self,
        canvas: &Canvas<'_>,
        frame: &PanelFrame<'_>,
        panel: &Panel,
    ) -> io::Result<()> {
        let cell = (
            frame.size.0 / self.x.categories.len() as f64,
            frame.size.1 / self.y.categories.len() as f64,
        );
        for tile in &panel.tiles {
            let middle = frame.place(tile.place.0 as f64, tile.place.1 as f64);
            let set = Type { size: 11.0, colour: tile.colour.contrast(), ..Type::PLAIN };
            canvas.square(middle, (cell.0 - 1.0, cell.1 - 1.0), tile.colour)?;
            if set.width(&tile.text) < cell.0 && set.size < cell.1 {
                canvas.text(&tile.text, middle, set)?;
            }
        }
        for (index, series) in panel.series.iter().enumerate() {
            // Within a category the series stand side by side.
            let beside = (index as f64 + 0.5) / panel.series.len() as f64 - 0.5;
            let is_spread = !self.x.categories.is_empty() && series.style.marker.is_some();
            draw_series(canvas, frame, series, if is_spread { 0.6 * beside } else { 0.0 })?;
        }
        draw_arrows(canvas, frame, &panel.arrows)
    }
}

/// Each name goes just past its tip, or as near to that as is clear of the earlier names.
fn draw_arrows(canvas: &Canvas<'_>, frame: &PanelFrame<'_>, arrows: &[Arrow]) -> io::Result<()> {
    let origin = frame.place(0.0, 0.0);
    let colour = Style::group(1).colour;
    let mut taken = Vec::<(Position, f64)>::new();
    for Arrow { tip, text } in arrows {
        let tip = frame.place(tip.0, tip.1);
        let text = shortened(text, 20);
        let angle = (tip.1 - origin.1).atan2(tip.0 - origin.0);
        let barb =
            |turn: f64| (tip.0 - 7.0 * (angle + turn).cos(), tip.1 - 7.0 * (angle + turn).sin());
        canvas.line([origin, tip, barb(0.4), tip, barb(-0.4)], colour, 1.25, None)?;
        let half = Type::PLAIN.width(&text) / 2.0;
        let x = (tip.0 + (half + 3.0) * angle.cos())
            .clamp(frame.corner.0 + half, frame.corner.0 + frame.size.0 - half + 10.0);
        let is_clear = |y: &f64| {
            (frame.corner.1..frame.corner.1 + frame.size.1).contains(y)
                && taken.iter().all(|(other, reach)| {
                    (other.0 - x).abs() > reach + half || (other.1 - y).abs() >= 13.0
                })
        };
        let near = tip.1 + 9.0 * angle.sin();
        let y = (0..100)
            .flat_map(|step| [1.0, -1.0].map(|side| near + side * 3.0 * f64::from(step)))
            .find(is_clear)
            .unwrap_or(near);
        if (y - near).abs() > 8.0 {
            canvas.line(
                [tip, (tip.0.clamp(x - 0.9 * half, x + 0.9 * half), y)],
                Colour::QUIET,
                0.5,
                None,
            )?;
        }
        taken.push(((x, y), half));
        canvas.text(&text, (x, y), Type::PLAIN)?;
    }
    Ok(())
}

fn draw_axes(
    canvas: &Canvas<'_>,
    frame: &PanelFrame<'_>,
    has_grid: bool,
    is_crowded: bool,
) -> io::Result<()> {
    let reach = f64::from(has_grid);
    for (across, text) in frame.x.ticks() {
        let (x, y) = frame.at(across, 0.0);
        canvas.line([(x, y + 4.0), frame.at(across, reach)], Colour::GRID, 1.0, None)?;
        if is_crowded {
            canvas.text(&shortened(text, 48), (x, y + 6.0), Type { is_turned: true, ..RIGHT })?
        } else {
            canvas.text(text, (x, y + 13.0), Type::PLAIN)?
        }
    }
    for (up, text) in frame.y.ticks() {
        let (x, y) = frame.at(0.0, up);
        canvas.line([(x - 4.0, y), frame.at(reach, up)], Colour::GRID, 1.0, None)?;
        canvas.text(text, (x - 6.0, y), RIGHT)?;
    }
    canvas.line(
        [frame.at(0.0, 1.0), frame.at(0.0, 0.0), frame.at(1.0, 0.0)],
        Colour::QUIET,
        0.75,
        None,
    )
}

fn draw_series(
    canvas: &Canvas<'_>,
    frame: &PanelFrame<'_>,
    series: &Series,
    shift: f64,
) -> io::Result<()> {
    let Series { style, points, .. } = series;
    let place = |point: &Point, y: f64| frame.place(point.x + shift, y);
    let mut ranged = points.iter().filter(|point| point.low < point.high).peekable();
    if style.dash.is_none() || points.len() == 1 {
        for point in ranged {
            canvas.line(
                [place(point, point.low), place(point, point.high)],
                style.colour,
                1.0,
                None,
            )?;
        }
    } else if ranged.peek().is_some() {
        let back = points.iter().rev().map(|point| place(point, point.high));
        canvas.area(
            points.iter().map(|point| place(point, point.low)).chain(back),
            style.colour,
            0.16,
        )?;
    }
    if style.dash.is_some() {
        canvas.line(
            points.iter().map(|point| place(point, point.y)),
            style.colour,
            1.5,
            style.pattern(),
        )?;
    }
    let (apart, radius) = match (style.dash, points.len()) {
        (_, ..=1) => (0.0, 5.0),
        (Some(_), count) => (if count > 25 { 12.0 } else { 0.0 }, 3.6),
        (None, count) => (0.0, if count > 50 { 2.2 } else { 4.2 }),
    };
    // On a long line, only the points that stand apart are marked.
    let mut places: Vec<Position> = points.iter().map(|point| place(point, point.y)).collect();
    places.dedup_by(|next, last| (next.0 - last.0).hypot(next.1 - last.1) < apart);
    for place in places {
        canvas.marker(place, *style, radius)?;
    }
    Ok(())
}
