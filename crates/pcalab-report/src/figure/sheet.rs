//! A grid of small scatter plots, each to its own scale.

use std::collections::BTreeMap;
use std::fmt::Write;

use maud::html;

use super::{Colour, Style};

const SIDE: usize = 104;
/// From one picture to the next, across and down.
const PITCH: (usize, usize) = (SIDE + 12, SIDE + 44);
/// The room for the headings.
const MARGIN: (usize, usize) = (32, 28);

/// Pictures under headings.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    /// The headings across.
    pub columns: Vec<String>,
    /// Each row's heading and pictures.
    pub rows: Vec<(String, Vec<Picture>)>,
}

/// Points with no axes.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    /// Each one's two coordinates, and its group.
    pub points: Vec<(f64, f64, usize)>,
    /// Whether the groups are five steps of one quantity.
    pub is_graded: bool,
    /// Up to two lines below it.
    pub caption: Vec<String>,
}

impl Picture {
    /// For each group, its colour and a path of dots.
    fn dots(&self) -> Vec<(String, String)> {
        let scaled = |along: fn(&(f64, f64, usize)) -> f64| {
            let [low, high] =
                [f64::min, f64::max].map(|end| self.points.iter().map(along).fold(f64::NAN, end));
            move |value: f64| {
                4.0 + (SIDE - 8) as f64
                    * if high > low { (value - low) / (high - low) } else { 0.5 }
            }
        };
        let across = scaled(|point| point.0);
        let up = scaled(|point| point.1);
        let mut paths = BTreeMap::<usize, String>::new();
        for &(x, y, group) in &self.points {
            write!(
                paths.entry(group).or_default(),
                "M{:.0} {:.0}h0",
                across(x),
                SIDE as f64 - up(y)
            )
            .expect("a string takes anything");
        }
        let coloured = |(group, path)| {
            let Colour(red, green, blue) =
                if self.is_graded { Style::shade(group) } else { Style::group(group) }.colour;
            (format!("#{red:02x}{green:02x}{blue:02x}"), path)
        };
        paths.into_iter().map(coloured).collect()
    }
}

impl Sheet {
    /// The sheet as SVG. Plotters would give each of its many dots an element, and take eight times the space.
    pub fn svg(&self) -> String {
        let width = MARGIN.0 + PITCH.0 * self.columns.len();
        let height = MARGIN.1 + PITCH.1 * self.rows.len();
        let left = |j: usize| MARGIN.0 + PITCH.0 * j;
        let top = |i: usize| MARGIN.1 + PITCH.1 * i;
        let sheet = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox=(format!("0 0 {width} {height}"))
                font-family="sans-serif" font-size="11" text-anchor="middle" fill="#282c34" {
                rect width=(width) height=(height) fill="#fff" {}
                @for (j, heading) in self.columns.iter().enumerate() { text x=(left(j) + SIDE / 2) y="18" font-weight="bold" { (heading) } }
                @for (i, (heading, pictures)) in self.rows.iter().enumerate() {
                    text transform=(format!("translate(20 {}) rotate(-90)", top(i) + SIDE / 2)) font-weight="bold" { (heading) }
                    @for (j, picture) in pictures.iter().enumerate() {
                        g transform=(format!("translate({} {})", left(j), top(i))) {
                            rect width=(SIDE) height=(SIDE) fill="none" stroke="#e6e8ec" {}
                            @for (colour, path) in picture.dots() { path d=(path) stroke=(colour) stroke-width="2.6" stroke-linecap="round" {} }
                            @for (line, text) in picture.caption.iter().enumerate() { text x=(SIDE / 2) y=(SIDE + 14 + 13 * line) { (text) } }
                        }
                    }
                }
            }
        };
        sheet.into_string()
    }
}
