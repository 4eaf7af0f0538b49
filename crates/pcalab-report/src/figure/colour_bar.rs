//! The colours of a heat map, and the bar that explains them.

use std::io;

use plotters::prelude::{RGBColor, ViridisRGB};

use super::axis::Ruler;
use super::canvas::{Canvas, Type};
use super::mesh::{Frame, Mesh, Ticks};
use super::paragraph::{LINE, lines, wrapped};
use super::{Axis, Colour};

const LENGTH: f64 = 280.0;
const THICKNESS: f64 = 10.0;
const SLICES: u8 = 64;

/// A scale from numbers to the viridis colours, which keep their order in grey.
#[derive(Clone, Debug)]
pub struct ColourBar {
    label: String,
    ruler: Ruler,
}

impl ColourBar {
    /// A scale that covers `values`.
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>) -> Self {
        Self { label: axis.label.clone(), ruler: Ruler::new(axis, values, 5.0) }
    }

    /// The colour that stands for `value`.
    pub fn colour(&self, value: f64) -> Colour {
        viridis(self.ruler.share(value))
    }

    /// Its height, in a row of this `width`.
    pub(super) fn height(&self, width: f64) -> f64 {
        THICKNESS + LINE * (1.5 + wrapped(&self.label, Type::PLAIN, width).len() as f64)
    }

    /// Draws it in the middle of a row of this `width`.
    pub(super) fn draw(&self, canvas: &Canvas<'_>, top: f64, width: f64) -> io::Result<()> {
        let length = LENGTH.min(0.8 * width);
        let frame = Frame { corner: ((width - length) / 2.0, top), size: (length, THICKNESS) };
        // Each slice reaches the far end, under the later ones, so that no seam shows.
        for start in (0..SLICES).map(|slice| f64::from(slice) / f64::from(SLICES)) {
            let colour = viridis(start + 0.5 / f64::from(SLICES));
            let size = ((1.0 - start) * length, THICKNESS);
            canvas.square(frame.at(start.midpoint(1.0), 0.5), size, colour)?;
        }
        let x = Ticks::of(&self.ruler, str::to_string).thinned(length);
        Mesh { x, y: Ticks::default(), has_grid: false, is_turned: false }.draw(canvas, frame)?;
        let label = wrapped(&self.label, Type::PLAIN, width);
        lines(canvas, &label, (width / 2.0, top + THICKNESS + 1.7 * LINE), Type::PLAIN)
    }
}

fn viridis(share: f64) -> Colour {
    let RGBColor(red, green, blue) = ViridisRGB::get_color(share);
    Colour(red, green, blue)
}
