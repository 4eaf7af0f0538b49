//! Figures as plain data, and their drawing as SVG, PNG or PDF.

mod axis;
mod canvas;
mod colour_bar;
mod draw;
mod image;
mod layout;
mod legend;
mod length;
mod mesh;
mod panel;
mod paragraph;
mod sheet;
mod style;

pub use axis::{Axis, Scale};
pub use colour_bar::ColourBar;
pub use image::{Image, ImageFormat};
pub use length::Length;
pub use sheet::{Picture, Sheet};
pub use style::{Colour, Style};

/// Panels that share their axes and a legend.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    /// The heading, if it is not empty.
    pub title: String,
    /// A line at the foot, such as what the bands cover.
    pub note: String,
    /// The axis across.
    pub x: Axis,
    /// The axis up.
    pub y: Axis,
    /// Laid out in rows of up to three.
    pub panels: Vec<Panel>,
    /// Whether it is to fit a phone, with its legend below and not beside it.
    pub is_compact: bool,
    /// How its series are drawn.
    pub trace: Trace,
    /// What its tiles' colours mean, if they stand for numbers.
    pub colour_bar: Option<ColourBar>,
    /// Its width on paper. With this or a height, its plain text is set in 8 points.
    pub width: Option<Length>,
    /// Its height on paper, with the title, the legend and the note.
    pub height: Option<Length>,
}

/// How the points of a series are joined, and how their ranges show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trace {
    /// By straight lines, within a band.
    #[default]
    Band,
    /// By straight lines, with a bar across each point and a bar up it.
    Crosses,
    /// As a staircase, which keeps each point's height until the next, and the last to the edge.
    Steps,
}

/// One pair of axes.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    /// What sets it apart from the others.
    pub title: String,
    /// Drawn in order.
    pub series: Vec<Series>,
    /// The tiles of a map.
    pub tiles: Vec<MapTile>,
    /// Drawn over the series.
    pub arrows: Vec<Arrow>,
}

/// A named line from the origin.
#[derive(Clone, Debug)]
pub struct Arrow {
    /// Where it ends.
    pub tip: (f64, f64),
    /// Written there.
    pub text: String,
}

/// A line, or a set of points.
#[derive(Clone, Debug)]
pub struct Series {
    /// Its entry in the legend.
    pub name: String,
    /// Its look.
    pub style: Style,
    /// In the order in which they are joined.
    pub points: Vec<Point>,
}

/// A value, and the range each way of those that it stands for. On an axis of categories, a value is an index.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub low: f64,
    pub high: f64,
    pub left: f64,
    pub right: f64,
}

impl Point {
    /// One with no range.
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, low: y, high: y, left: x, right: x }
    }
}

/// One square of a map, whose axes are both of categories.
#[derive(Clone, Debug)]
pub struct MapTile {
    /// Its category on each axis.
    pub place: (usize, usize),
    /// Its colour.
    pub colour: Colour,
    /// What that colour means, for the legend.
    pub meaning: String,
    /// Written on it, if there is room.
    pub text: String,
    /// Whether it has a red corner, which the figure's note should explain.
    pub is_marked: bool,
}

impl Series {
    /// Points with no range.
    pub fn new(name: &str, style: Style, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().map(|(x, y)| Point::at(x, y)).collect();
        Self { name: name.into(), style, points }
    }
}

impl Panel {
    /// Adds a line from theory. Each in a panel is dashed in its own way.
    pub fn guide(&mut self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let earlier = self.series.iter().filter(|series| series.style.marker.is_none()).count();
        self.series.push(Series::new(name, Style::guide(earlier), points));
    }

    /// The least and the greatest x of its points.
    pub fn span(&self) -> [f64; 2] {
        let xs = || self.series.iter().flat_map(|series| &series.points).map(|point| point.x);
        [xs().fold(f64::NAN, f64::min), xs().fold(f64::NAN, f64::max)]
    }
}

impl Figure {
    /// Adds a level line across each panel.
    pub fn with_level(mut self, name: &str, level: f64) -> Self {
        for panel in &mut self.panels {
            panel.guide(name, [f64::NEG_INFINITY, f64::INFINITY].map(|x| (x, level)));
        }
        self
    }
}
