//! Shapes and text on a plotters SVG, at positions finer than its whole pixels.

use std::io;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Colour, Style};

/// Plotters' pixels in one of ours.
const FINE: f64 = 4.0;

pub type Position = (f64, f64);

pub struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

/// How a text is set. It is centred in height on its place.
#[derive(Clone, Copy)]
pub struct Type {
    pub size: f64,
    pub colour: Colour,
    pub anchor: HPos,
    pub is_bold: bool,
    /// Whether it reads upwards.
    pub is_turned: bool,
}

impl Type {
    pub const PLAIN: Self = Self {
        size: 12.0,
        colour: Colour::INK,
        anchor: HPos::Center,
        is_bold: false,
        is_turned: false,
    };

    /// A generous guess, since the reader's font is unknown.
    pub fn width(self, text: &str) -> f64 {
        0.6 * self.size * text.chars().count() as f64
    }
}

fn fine((x, y): Position) -> (i32, i32) {
    ((x * FINE).round() as i32, (y * FINE).round() as i32)
}

fn rgb(Colour(red, green, blue): Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

fn done<T>(outcome: Result<T, impl ToString>) -> io::Result<T> {
    outcome.map_err(|error| io::Error::other(error.to_string()))
}

/// The SVG of what `draw` puts on a white canvas of `size`.
pub fn svg(size: Position, draw: impl FnOnce(&Canvas<'_>) -> io::Result<()>) -> io::Result<String> {
    let mut svg = String::new();
    let (width, height) = fine(size);
    let canvas = Canvas(
        SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area(),
    );
    done(canvas.0.fill(&WHITE))?;
    draw(&canvas)?;
    done(canvas.0.present())?;
    drop(canvas);
    let shown = format!(r#"width="{:.0}" height="{:.0}""#, size.0, size.1);
    Ok(svg.replacen(&format!(r#"width="{width}" height="{height}""#), &shown, 1))
}

impl Canvas<'_> {
    pub fn line(
        &self,
        places: impl IntoIterator<Item = Position>,
        colour: Colour,
        width: f64,
        pattern: Option<(f64, f64)>,
    ) -> io::Result<()> {
        let places: Vec<_> = places.into_iter().map(fine).collect();
        let stroke = rgb(colour).stroke_width((width * FINE) as u32);
        done(match pattern.map(fine) {
            _ if places.len() < 2 => Ok(()),
            Some((dash, gap)) => self.0.draw(&DashedPathElement::new(places, dash, gap, stroke)),
            None => self.0.draw(&PathElement::new(places, stroke)),
        })
    }

    pub fn area(
        &self,
        places: impl IntoIterator<Item = Position>,
        colour: Colour,
        opacity: f64,
    ) -> io::Result<()> {
        done(self.0.draw(&Polygon::new(
            places.into_iter().map(fine).collect::<Vec<_>>(),
            rgb(colour).mix(opacity),
        )))
    }

    pub fn square(
        &self,
        (x, y): Position,
        (width, height): Position,
        colour: Colour,
    ) -> io::Result<()> {
        let corners = [-0.5, 0.5].map(|side| fine((x + side * width, y + side * height)));
        done(self.0.draw(&Rectangle::new(corners, rgb(colour).filled())))
    }

    pub fn marker(&self, (x, y): Position, style: Style, radius: f64) -> io::Result<()> {
        if style.is_round() {
            // A small ring would be too faint to show its colour.
            let paint = if radius < 3.0 {
                rgb(style.colour).mix(0.7).filled()
            } else {
                rgb(style.colour).stroke_width((radius / 3.0 * FINE) as u32)
            };
            return done(self.0.draw(&Circle::new(
                fine((x, y)),
                (0.95 * radius * FINE) as u32,
                paint,
            )));
        }
        let outline =
            style.outline(radius).into_iter().map(|(across, down)| (x + across, y + down));
        self.line(outline, style.colour, radius / 3.0, None)
    }

    pub fn text(&self, text: &str, place: Position, set: Type) -> io::Result<()> {
        // Plotters divides a size by 1.24 on its way into the SVG.
        let weight = if set.is_bold { FontStyle::Bold } else { FontStyle::Normal };
        let turn = if set.is_turned { FontTransform::Rotate270 } else { FontTransform::None };
        let font =
            FontDesc::new(FontFamily::SansSerif, 1.24 * FINE * set.size, weight).transform(turn);
        let style = font.color(&rgb(set.colour)).pos(Pos::new(set.anchor, VPos::Center));
        // XML has no way to hold most control characters.
        let text =
            text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        done(if text.is_empty() { Ok(()) } else { self.0.draw_text(&text, &style, fine(place)) })
    }
}
