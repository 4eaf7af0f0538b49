//! Draws each part of a figure where its layout puts it.

use std::io;

use super::Figure;
use super::canvas::{Canvas, Type, svg};
use super::layout::{Layout, MARGIN};
use super::mesh::Mesh;
use super::panel::PanelFrame;
use super::paragraph::{LABEL, LINE, NOTE, TITLE, lines};

impl Figure {
    /// The figure as SVG. Fails if its chosen size is too small for it.
    pub fn svg(&self) -> io::Result<String> {
        let layout = Layout::of(self)?;
        let is_for_print = self.width.or(self.height).is_some();
        svg(layout.size, is_for_print, |canvas| {
            let (across, down) = layout.middle;
            lines(canvas, &layout.title, (MARGIN, LINE), TITLE)?;
            lines(canvas, &layout.note, (MARGIN, layout.note_top), NOTE)?;
            lines(canvas, &layout.x_label, (across, layout.x_label_top + 2.0), LABEL)?;
            lines(canvas, &layout.y_label, (14.0, down), Type { is_turned: true, ..LABEL })?;
            self.draw_panels(canvas, &layout)?;
            if let Some(bar) = &self.colour_bar {
                bar.draw(canvas, layout.colour_bar_top, layout.size.0)?;
            }
            layout.legend.draw(canvas, layout.legend_corner)
        })
    }

    fn draw_panels(&self, canvas: &Canvas<'_>, layout: &Layout) -> io::Result<()> {
        for (index, (panel, heading)) in self.panels.iter().zip(&layout.headings).enumerate() {
            let area = layout.panel(index);
            let (middle, top) = area.at(0.5, 1.0);
            lines(canvas, heading, (middle, top + 6.0 - LINE * heading.len() as f64), Type::PLAIN)?;
            let is_labelled = !layout.shares_labels || index.is_multiple_of(layout.columns);
            let mesh = Mesh {
                x: layout.x_ticks.clone(),
                y: if is_labelled { layout.y_ticks.clone() } else { layout.y_ticks.unlabelled() },
                has_grid: panel.tiles.is_empty(),
                is_turned: layout.is_turned,
            };
            mesh.draw(canvas, area)?;
            self.draw_panel(canvas, &PanelFrame { area, x: &layout.x, y: &layout.y }, panel)?;
        }
        Ok(())
    }
}
