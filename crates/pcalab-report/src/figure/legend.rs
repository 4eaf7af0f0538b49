//! The legend: beside the panels in a column, or in rows below them.
//!
//! Plotters' own is one column inside one panel, where twenty names hide the lines. It neither wraps
//! nor is shared among panels, and without a font library its samples drift away from their names.

use std::io;

use super::canvas::{Canvas, Position};
use super::paragraph::{LEFT, LINE, lines, shortened, wrapped};
use super::{Figure, Style};

/// The room for a sample of the line.
const KEY: f64 = 36.0;
/// The room after an entry in a row.
const GAP: f64 = 6.0;
const WIDEST_COLUMN: f64 = 380.0;
/// The width of the longest name that is written whole, over several lines.
const LONGEST_NAME: f64 = 860.0;

pub struct Legend {
    /// Each entry's lines of text, and its place from the legend's corner.
    entries: Vec<(Vec<String>, Style, Position)>,
    /// How many of them take more than one column.
    straddling: usize,
    pub size: Position,
}

impl Legend {
    pub fn column(figure: &Figure) -> Self {
        Self::in_columns(figure, WIDEST_COLUMN, 1)
    }

    /// In the number of columns that makes it low, with few entries that straddle them.
    pub fn rows(figure: &Figure, width: f64) -> Self {
        let untidiness = |legend: &Self| legend.size.1 / LINE + legend.straddling as f64 / 3.0;
        let choices = (1..=8).map(|columns| Self::in_columns(figure, width, columns));
        choices.min_by(|a, b| untidiness(a).total_cmp(&untidiness(b))).expect("there are choices")
    }

    /// Fills `width` row by row. An entry takes as many of the `columns` as it needs.
    fn in_columns(figure: &Figure, width: f64, columns: usize) -> Self {
        let pitch = (width + GAP) / columns as f64;
        let mut entries = Vec::new();
        let mut straddling = 0;
        let mut size = (0.0f64, 0.0f64);
        let (mut column, mut top) = (0, 0.0);
        for (name, style) in figure.names() {
            let text = wrapped(&shortened(name, LEFT, LONGEST_NAME), LEFT, width - KEY);
            let length = KEY + text.iter().map(|line| LEFT.width(line)).fold(0.0, f64::max);
            let taken = ((length + GAP) / pitch).ceil() as usize;
            if column + taken > columns {
                (column, top) = (0, size.1);
            }
            let left = pitch * column as f64;
            size = (size.0.max(left + length), size.1.max(top + LINE * text.len() as f64));
            entries.push((text, style, (left, top)));
            column += taken;
            straddling += usize::from(taken > 1);
        }
        Self { entries, straddling, size }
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
