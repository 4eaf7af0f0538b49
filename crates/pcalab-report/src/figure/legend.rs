//! The legend: beside the panels in a column, or flowing below them.

use std::io;

use super::canvas::{Canvas, Position, Type};
use super::paragraph::{LEFT, LINE, lines, shortened, wrapped};
use super::{Figure, Style};

/// The room for a sample of the line.
const KEY: f64 = 36.0;

pub struct Legend {
    /// Each entry's lines of text, and its place from the legend's corner.
    entries: Vec<(Vec<String>, Style, Position)>,
    pub size: Position,
}

impl Legend {
    /// In rows of at most this `width`, or with none in one column.
    pub fn of(figure: &Figure, width: Option<f64>) -> Self {
        let mut entries = Vec::new();
        let mut size = (0.0f64, 0.0f64);
        let mut next = (0.0, 0.0);
        for (name, style) in figure.names() {
            let text = match width {
                Some(width) => wrapped(&shortened(name, 120), LEFT, width - KEY),
                None => vec![shortened(name, 48)],
            };
            let length = KEY + text.iter().map(|line| Type::PLAIN.width(line)).fold(0.0, f64::max);
            if width.is_none_or(|width| next.0 + length > width) {
                next = (0.0, size.1);
            }
            size = (size.0.max(next.0 + length), size.1.max(next.1 + LINE * text.len() as f64));
            entries.push((text, style, next));
            next.0 += length + 4.0;
        }
        Self { entries, size }
    }

    pub fn draw(&self, canvas: &Canvas<'_>, corner: Position) -> io::Result<()> {
        for (text, style, place) in &self.entries {
            let (x, y) = (corner.0 + place.0, corner.1 + place.1);
            match style {
                Style { dash: Some(_), .. } => {
                    canvas.line([(x, y), (x + 30.0, y)], style.colour, 1.5, style.pattern())?
                }
                Style { marker: None, .. } => {
                    canvas.square((x + 15.0, y), (24.0, 13.0), style.colour)?
                }
                _ => {}
            }
            canvas.marker((x + 15.0, y), *style, 4.2)?;
            lines(canvas, text, (x + KEY, y), LEFT)?;
        }
        Ok(())
    }
}

impl Figure {
    /// Each name once: the measured series, then the guides, then the tiles' meanings.
    fn names(&self) -> Vec<(&str, Style)> {
        let series = self
            .panels
            .iter()
            .flat_map(|panel| &panel.series)
            .map(|series| (series.name.as_str(), series.style));
        let tiles = self.panels.iter().flat_map(|panel| &panel.tiles);
        let mut swatches: Vec<_> = tiles
            .map(|tile| {
                (tile.meaning.as_str(), Style { colour: tile.colour, marker: None, dash: None })
            })
            .collect();
        swatches.sort_by_key(|swatch| swatch.0);
        let mut seen = std::collections::HashSet::from([""]);
        let mut entries: Vec<_> =
            series.chain(swatches).filter(|entry| seen.insert(entry.0)).collect();
        entries.sort_by_key(|entry| entry.1.marker.is_none());
        entries
    }
}
