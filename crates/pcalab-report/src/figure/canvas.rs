//! Shapes and text on a plotters SVG, at positions finer than its whole pixels.

use std::io;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Colour, Length, Style};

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

    /// From one line to the next.
    pub const fn leading(self) -> f64 {
        1.35 * self.size
    }

    /// The width of `text` in DejaVu Sans, rounded up. The usual fonts of an SVG's viewer are narrower.
    pub fn width(self, text: &str) -> f64 {
        let ems = |character: char| match character {
            'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '/' | '|' | '\'' | '·' => 0.33,
            'f' | 'r' | 't' | '-' | '(' | ')' | '[' | ']' | '¹' | '²' | '³' => 0.4,
            '⁰'..='⁹' | '₀'..='₉' => 0.4,
            'm' | 'M' | 'W' | '%' | '@' | '…' | '—' | '\u{2e80}'.. => 1.0,
            'w' | '=' | '+' | '−' | '×' | '÷' | '<' | '>' | '#' | '&' | '~' | '^' => 0.84,
            _ if character.is_uppercase() => 0.76,
            _ => 0.63,
        };
        let weight = if self.is_bold { 1.15 } else { 1.0 };
        weight * self.size * text.chars().map(ems).sum::<f64>()
    }

    pub fn style(self) -> TextStyle<'static> {
        let weight = if self.is_bold { FontStyle::Bold } else { FontStyle::Normal };
        let turn = if self.is_turned { FontTransform::Rotate270 } else { FontTransform::None };
        // Plotters divides a size by 1.24 on its way into the SVG.
        let font = FontDesc::new(FontFamily::SansSerif, 1.24 * FINE * self.size, weight);
        font.transform(turn).color(&rgb(self.colour)).pos(Pos::new(self.anchor, VPos::Center))
    }
}

pub fn fine((x, y): Position) -> (i32, i32) {
    ((x * FINE).round() as i32, (y * FINE).round() as i32)
}

fn rgb(Colour(red, green, blue): Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

pub fn stroke(colour: Colour, width: f64) -> ShapeStyle {
    rgb(colour).stroke_width((width * FINE) as u32)
}

pub fn done<T>(outcome: Result<T, impl ToString>) -> io::Result<T> {
    outcome.map_err(|error| io::Error::other(error.to_string()))
}

/// XML has no way to hold most control characters.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// The SVG of what `draw` puts on a white canvas of `size`, which is in pixels unless it `is_for_print`.
pub fn svg(
    size: Position,
    is_for_print: bool,
    draw: impl FnOnce(&Canvas<'_>) -> io::Result<()>,
) -> io::Result<String> {
    let mut svg = String::new();
    let (width, height) = fine(size);
    let canvas = Canvas(
        SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area(),
    );
    done(canvas.0.fill(&WHITE))?;
    draw(&canvas)?;
    done(canvas.0.present())?;
    drop(canvas);
    let side = |units: f64| match is_for_print {
        true => format!("{:.2}mm", Length::of_units(units).millimetres()),
        false => format!("{units:.0}"),
    };
    let shown = format!(r#"width="{}" height="{}""#, side(size.0), side(size.1));
    Ok(svg.replacen(&format!(r#"width="{width}" height="{height}""#), &shown, 1))
}

impl<'a> Canvas<'a> {
    /// A rectangle of it, for plotters to draw in.
    pub fn part(&self, corner: Position, size: Position) -> DrawingArea<SVGBackend<'a>, Shift> {
        self.0.clone().shrink(fine(corner), fine(size))
    }

    pub fn line(
        &self,
        places: impl IntoIterator<Item = Position>,
        colour: Colour,
        width: f64,
        pattern: Option<(f64, f64)>,
    ) -> io::Result<()> {
        let places: Vec<_> = places.into_iter().map(fine).collect();
        let stroke = stroke(colour, width);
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
                stroke(style.colour, radius / 3.0)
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
        if text.is_empty() {
            return Ok(());
        }
        done(self.0.draw_text(&printable(text), &set.style(), fine(place)))
    }
}
