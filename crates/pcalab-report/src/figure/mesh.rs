//! A pair of axes. Plotters draws their lines, grid, ticks and labels, at the places that a [`Ruler`] chose.

use std::io;
use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::prelude::{ChartBuilder, Ranged};

use super::Colour;
use super::axis::Ruler;
use super::canvas::{Canvas, Position, Type, done, fine, printable, stroke};
use super::paragraph::RIGHT;

/// The length of a tick. Plotters puts its label twice as far from the axis.
const TICK: f64 = 3.5;
/// How far a label may reach past the end of its axis.
pub const OVERHANG: f64 = 10.0;

/// A rectangle in which values are drawn.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The top left.
    pub corner: Position,
    pub size: Position,
}

impl Frame {
    /// The place that lies these shares of the way across and up.
    pub fn at(self, across: f64, up: f64) -> Position {
        (self.corner.0 + across * self.size.0, self.corner.1 + (1.0 - up) * self.size.1)
    }
}

/// How far along its axis each tick lies, and its label. To plotters, a value is the index of a tick.
#[derive(Clone, Default)]
pub struct Ticks(Vec<(f64, String)>);

impl Ticks {
    pub fn of(ruler: &Ruler, label: impl Fn(&str) -> String) -> Self {
        Self(ruler.ticks().map(|(share, text)| (share, label(text))).collect())
    }

    pub fn unlabelled(&self) -> Self {
        Self(self.0.iter().map(|tick| (tick.0, String::new())).collect())
    }

    pub fn widest(&self) -> f64 {
        self.0.iter().map(|tick| Type::PLAIN.width(&tick.1)).fold(0.0, f64::max)
    }

    /// Whether all the labels have room side by side, on an axis of this `length`.
    pub fn fit(&self, length: f64) -> bool {
        !self.touch(length) && self.0.iter().all(|tick| is_within(tick, length))
    }

    /// Leaves out any tick whose label would jut out, and every other one until the rest stand apart.
    pub fn thinned(mut self, length: f64) -> Self {
        self.0.retain(|tick| is_within(tick, length));
        while self.touch(length) {
            self.0 = self.0.into_iter().step_by(2).collect();
        }
        self
    }

    fn touch(&self, length: f64) -> bool {
        self.0.windows(2).any(|pair| {
            let reach = (Type::PLAIN.width(&pair[0].1) + Type::PLAIN.width(&pair[1].1)) / 2.0;
            (pair[1].0 - pair[0].0) * length < reach + 3.0
        })
    }

    /// Keeps as many ticks as have room for their labels, one on top of another.
    pub fn stacked(self, length: f64) -> Self {
        let gaps = self.0.windows(2).map(|pair| (pair[1].0 - pair[0].0) * length);
        let step = (0.9 * Type::PLAIN.size / gaps.fold(f64::INFINITY, f64::min)).ceil().max(1.0);
        Self(self.0.into_iter().step_by(step as usize).collect())
    }
}

fn is_within((share, label): &(f64, String), length: f64) -> bool {
    Type::PLAIN.width(label) / 2.0 < share.min(1.0 - share) * length + OVERHANG
}

impl Ranged for Ticks {
    type FormatOption = NoDefaultFormatting;
    type ValueType = usize;

    fn map(&self, index: &usize, (start, end): (i32, i32)) -> i32 {
        start + (self.0[*index].0 * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<usize> {
        if hint.weight().allow_light_points() { vec![] } else { self.range().collect() }
    }

    fn range(&self) -> Range<usize> {
        0..self.0.len()
    }
}

impl ValueFormatter<usize> for Ticks {
    fn format_ext(&self, index: &usize) -> String {
        printable(&self.0[*index].1)
    }
}

/// The axes on the left and at the foot of a frame.
pub struct Mesh {
    pub x: Ticks,
    pub y: Ticks,
    pub has_grid: bool,
    /// Whether the labels at the foot read upwards.
    pub is_turned: bool,
}

impl Mesh {
    pub fn draw(&self, canvas: &Canvas<'_>, frame: Frame) -> io::Result<()> {
        let mut x = self.x.clone();
        if self.is_turned {
            // Plotters centres a turned label on its tick, so that half of it lies over the panel.
            for (across, label) in &x.0 {
                let (left, foot) = frame.at(*across, 0.0);
                canvas.text(label, (left, foot + 2.0 * TICK), Type { is_turned: true, ..RIGHT })?;
            }
            x = x.unlabelled();
        }
        let margin = 2.0 * TICK;
        let area = canvas.part(
            (frame.corner.0 - margin, frame.corner.1),
            (frame.size.0 + margin, frame.size.1 + margin),
        );
        let (tick, margin) = fine((TICK, margin));
        let mut builder = ChartBuilder::on(&area);
        builder.set_left_and_bottom_label_area_size(margin);
        let mut chart = done(builder.build_cartesian_2d(x, self.y.clone()))?;
        let mut mesh = chart.configure_mesh();
        if !self.has_grid {
            mesh.disable_mesh();
        }
        mesh.bold_line_style(stroke(Colour::GRID, 1.0))
            .axis_style(stroke(Colour::QUIET, 0.75))
            .label_style(Type::PLAIN.style())
            .set_all_tick_mark_size(tick);
        done(mesh.draw())
    }
}
