//! Draws what is inside a pair of axes.

use std::io;

use super::axis::Ruler;
use super::canvas::{Canvas, Position, Type};
use super::mesh::Frame;
use super::paragraph::shortened;
use super::{Arrow, Colour, Figure, MapTile, Panel, Point, Series, Style, Trace};

const TILE: Type = Type { size: 11.0, ..Type::PLAIN };
const LINE_WIDTH: f64 = 1.5;
const MARKER_RADIUS: f64 = 3.6;
/// The distance between the markers on a staircase.
const STEP_MARKS: f64 = 150.0;

/// The frame of one panel, with its scales.
pub struct PanelFrame<'a> {
    pub area: Frame,
    pub x: &'a Ruler,
    pub y: &'a Ruler,
}

impl PanelFrame<'_> {
    fn place(&self, x: f64, y: f64) -> Position {
        self.area.at(self.x.share(x), self.y.share(y))
    }
}

impl Figure {
    pub(super) fn draw_panel(
        &self,
        canvas: &Canvas<'_>,
        frame: &PanelFrame<'_>,
        panel: &Panel,
    ) -> io::Result<()> {
        let (width, height) = frame.area.size;
        let [across, up] = [&self.x, &self.y].map(|axis| axis.categories.len() as f64);
        let size = (width / across - 1.0, height / up - 1.0);
        // Texts on only some of the tiles would seem to single those out.
        let mut tiles = self.panels.iter().flat_map(|panel| &panel.tiles);
        let has_room = TILE.size < size.1 && tiles.all(|tile| TILE.width(&tile.text) < size.0);
        for tile in &panel.tiles {
            let middle = frame.place(tile.place.0 as f64, tile.place.1 as f64);
            draw_tile(canvas, tile, middle, size)?;
            if has_room {
                canvas.text(&tile.text, middle, Type { colour: tile.colour.contrast(), ..TILE })?;
            }
        }
        for (index, series) in panel.series.iter().enumerate() {
            let turn = (index as f64 + 0.5) / panel.series.len() as f64;
            if self.trace == Trace::Steps {
                draw_steps(canvas, frame, series, turn)?;
            } else {
                // Within a category the series stand side by side.
                let is_spread = !self.x.categories.is_empty() && series.style.marker.is_some();
                let shift = if is_spread { 0.6 * (turn - 0.5) } else { 0.0 };
                draw_ranges(canvas, frame, series, shift, self.trace)?;
                draw_line(canvas, frame, series, shift)?;
            }
        }
        draw_arrows(canvas, frame, &panel.arrows)
    }
}

fn draw_tile(
    canvas: &Canvas<'_>,
    tile: &MapTile,
    middle: Position,
    size: Position,
) -> io::Result<()> {
    canvas.square(middle, size, tile.colour)?;
    if tile.is_marked {
        let (right, top) = (middle.0 + size.0 / 2.0, middle.1 - size.1 / 2.0);
        let side = (0.5 * size.0.min(size.1)).min(8.0);
        // A white edge sets it off from any colour.
        for (side, colour) in [(1.25 * side, Colour::WHITE), (side, Colour::ALERT)] {
            canvas.area([(right - side, top), (right, top), (right, top + side)], colour, 1.0)?;
        }
    }
    Ok(())
}

fn draw_ranges(
    canvas: &Canvas<'_>,
    frame: &PanelFrame<'_>,
    Series { style, points, .. }: &Series,
    shift: f64,
    trace: Trace,
) -> io::Result<()> {
    let place = |x: f64, y: f64| frame.place(x + shift, y);
    if trace == Trace::Band && style.dash.is_some() && points.len() > 1 {
        if points.iter().all(|point| point.low >= point.high) {
            return Ok(());
        }
        let out = points.iter().map(|point| place(point.x, point.low));
        let back = points.iter().rev().map(|point| place(point.x, point.high));
        return canvas.area(out.chain(back), style.colour, 0.16);
    }
    let colour = if trace == Trace::Crosses { style.colour.faded(0.35) } else { style.colour };
    for &Point { x, y, low, high, left, right } in points {
        if low < high {
            canvas.line([place(x, low), place(x, high)], colour, 1.0, None)?;
        }
        if left < right {
            canvas.line([place(left, y), place(right, y)], colour, 1.0, None)?;
        }
    }
    Ok(())
}

fn draw_line(
    canvas: &Canvas<'_>,
    frame: &PanelFrame<'_>,
    Series { style, points, .. }: &Series,
    shift: f64,
) -> io::Result<()> {
    let mut places: Vec<Position> =
        points.iter().map(|point| frame.place(point.x + shift, point.y)).collect();
    if style.dash.is_some() {
        canvas.line(places.iter().copied(), style.colour, LINE_WIDTH, style.pattern())?;
    }
    let (apart, radius) = match (style.dash, points.len()) {
        (_, ..=1) => (0.0, 5.0),
        (Some(_), count) => (if count > 25 { 12.0 } else { 0.0 }, MARKER_RADIUS),
        (None, count) => (0.0, if count > 50 { 2.2 } else { 4.2 }),
    };
    // On a long line, only the points that stand apart are marked.
    places.dedup_by(|next, last| (next.0 - last.0).hypot(next.1 - last.1) < apart);
    places.into_iter().try_for_each(|place| canvas.marker(place, *style, radius))
}

/// Staircases often run on top of each other, so each has its markers at its own `turn`, from 0 to 1.
fn draw_steps(
    canvas: &Canvas<'_>,
    frame: &PanelFrame<'_>,
    Series { style, points, .. }: &Series,
    turn: f64,
) -> io::Result<()> {
    let starts: Vec<Position> = points.iter().map(|point| frame.place(point.x, point.y)).collect();
    let Some(&(left, _)) = starts.first() else { return Ok(()) };
    let (right, _) = frame.area.at(1.0, 0.0);
    let ends = starts[1..].iter().map(|start| start.0).chain([right]);
    let corners = starts.iter().zip(ends).flat_map(|(&start, end)| [start, (end, start.1)]);
    canvas.line(corners, style.colour, LINE_WIDTH, style.pattern())?;
    let count = ((right - left) / STEP_MARKS).ceil();
    for mark in 0..count as usize {
        let x = left + (right - left) * (mark as f64 + turn) / count;
        let step = starts.partition_point(|start| start.0 <= x) - 1;
        canvas.marker((x, starts[step].1), *style, MARKER_RADIUS)?;
    }
    Ok(())
}

/// Each name goes just past its tip, or as near to that as is clear of the earlier names.
fn draw_arrows(canvas: &Canvas<'_>, frame: &PanelFrame<'_>, arrows: &[Arrow]) -> io::Result<()> {
    let origin = frame.place(0.0, 0.0);
    let colour = Style::group(1).colour;
    let mut taken = Vec::<(Position, f64)>::new();
    for Arrow { tip, text } in arrows {
        let tip = frame.place(tip.0, tip.1);
        let text = shortened(text, Type::PLAIN, 144.0);
        let angle = (tip.1 - origin.1).atan2(tip.0 - origin.0);
        let barb =
            |turn: f64| (tip.0 - 7.0 * (angle + turn).cos(), tip.1 - 7.0 * (angle + turn).sin());
        canvas.line([origin, tip, barb(0.4), tip, barb(-0.4)], colour, 1.25, None)?;
        let half = Type::PLAIN.width(&text) / 2.0;
        let x = (tip.0 + (half + 3.0) * angle.cos()).clamp(
            frame.area.corner.0 + half,
            frame.area.corner.0 + frame.area.size.0 - half + 10.0,
        );
        let is_clear = |y: &f64| {
            (frame.area.corner.1..frame.area.corner.1 + frame.area.size.1).contains(y)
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
