//! Colours, markers and dashes. No two lines differ by colour alone.

use std::collections::{BTreeMap, BTreeSet};

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub u8, pub u8, pub u8);

/// Okabe and Ito's colours for the classical backends, and Paul Tol's muted ones for the rest. Both
/// sets were made to stay distinct under colour blindness.
const BACKENDS: [(&str, Colour); 12] = [
    ("auto", Colour(0, 0, 0)),
    ("covariance", Colour(0, 114, 178)),
    ("svd", Colour(0, 158, 115)),
    ("randomized", Colour(213, 94, 0)),
    ("krylov", Colour(204, 121, 167)),
    ("nalgebra", Colour(230, 159, 0)),
    ("linfa", Colour(86, 180, 233)),
    ("robust", Colour(51, 34, 136)),
    ("robust-rows", Colour(153, 153, 51)),
    ("kernel", Colour(136, 34, 85)),
    ("kernel-nystrom", Colour(170, 68, 153)),
    ("incremental", Colour(17, 119, 51)),
];
/// For whatever is not one of those backends. None is red or orange, which would pass for `randomized`.
const OTHERS: [Colour; 12] = [
    Colour(120, 70, 10),
    Colour(68, 170, 153),
    Colour(110, 110, 110),
    Colour(185, 145, 130),
    Colour(150, 160, 20),
    Colour(110, 70, 220),
    Colour(225, 40, 170),
    Colour(25, 135, 35),
    Colour(0, 95, 105),
    Colour(20, 40, 120),
    Colour(140, 15, 70),
    Colour(30, 150, 250),
];

/// The lengths of a dash and of the gap after it. The first line is solid.
const PATTERNS: [Option<(f64, f64)>; 5] =
    [None, Some((7.0, 4.0)), Some((2.0, 3.0)), Some((14.0, 4.0)), Some((4.0, 7.0))];

/// The markers: a circle, and then polygons by their corners and their turn.
const SHAPES: [(u8, f64); 7] =
    [(0, 0.0), (4, 0.5), (3, 0.0), (4, 0.0), (3, 0.5), (3, 0.25), (3, 0.75)];

impl Colour {
    pub(super) const INK: Self = Self(40, 44, 52);
    pub(super) const QUIET: Self = Self(89, 96, 112);
    pub(super) const GRID: Self = Self(230, 232, 236);
    pub(super) const ALERT: Self = Self(220, 20, 20);
    pub(super) const WHITE: Self = Self(255, 255, 255);

    /// This colour, a `share` of the way to white.
    pub fn faded(self, share: f64) -> Self {
        let [red, green, blue] =
            [self.0, self.1, self.2].map(|part| part + (f64::from(255 - part) * share) as u8);
        Self(red, green, blue)
    }

    /// The colour for text on this one.
    pub(super) fn contrast(self) -> Self {
        let brightness =
            0.3 * f64::from(self.0) + 0.59 * f64::from(self.1) + 0.11 * f64::from(self.2);
        if brightness < 135.0 { Self::WHITE } else { Self(0, 0, 0) }
    }
}

/// The look of a series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    /// Its colour.
    pub colour: Colour,
    /// Which outline marks its points, if any does.
    pub marker: Option<usize>,
    /// Which pattern joins them, from 0 for solid, if any does.
    pub dash: Option<usize>,
}

impl Style {
    /// The style of the backend or outside solver called `name`, if it is drawn alone or among built-in ones.
    pub fn backend(name: &str) -> Self {
        Self::backends([name])[name]
    }

    /// A different style for each of `names`, whatever their order.
    ///
    /// A built-in backend always has its own, with a solid line. Any other has a broken line, in the
    /// colour that its name hashes to, or the next one if that is taken. Once all are taken, the
    /// colours come round again with other dashes and markers.
    pub fn backends<'a>(names: impl IntoIterator<Item = &'a str>) -> BTreeMap<&'a str, Self> {
        let mut uses = [0; OTHERS.len()];
        let mut style = |name: &str| {
            if let Some(index) = BACKENDS.iter().position(|(known, _)| *known == name) {
                return Self { colour: BACKENDS[index].1, marker: Some(index), dash: Some(0) };
            }
            let hash = name.bytes().fold(0, |hash, byte| (31 * hash + usize::from(byte)) % 65_521);
            let choices = (hash..hash + OTHERS.len()).map(|index| index % OTHERS.len());
            let index = choices.min_by_key(|&index| uses[index]).expect("there are colours");
            let round = uses[index];
            uses[index] += 1;
            let dash = 1 + (index + round) % (PATTERNS.len() - 1);
            Self { colour: OTHERS[index], marker: Some(index + 3 * round), dash: Some(dash) }
        };
        BTreeSet::from_iter(names).into_iter().map(|name| (name, style(name))).collect()
    }

    /// For points in the background.
    pub const FAINT: Self = Self { colour: Colour(176, 181, 190), marker: Some(0), dash: None };

    /// The style of the `index`th group of rows.
    pub fn group(index: usize) -> Self {
        let colour = BACKENDS[[1, 3, 2, 4, 5, 7, 6, 8, 9, 11, 0][index % 11]].1;
        Self { colour, marker: Some(index), dash: Some(0) }
    }

    /// The `index`th of five that run from light to dark, in the viridis colours.
    pub fn shade(index: usize) -> Self {
        let colours = [
            Colour(222, 200, 25),
            Colour(94, 201, 98),
            Colour(33, 145, 140),
            Colour(59, 82, 139),
            Colour(68, 1, 84),
        ];
        Self { colour: colours[index % 5], marker: Some(0), dash: None }
    }

    /// One that no built-in backend has.
    pub fn other(index: usize) -> Self {
        let (round, colour) = (index / OTHERS.len(), OTHERS[index % OTHERS.len()]);
        Self { colour, marker: Some(index), dash: Some(round) }
    }

    /// The `index`th of `count` lines in this colour.
    pub fn variant(self, index: usize, count: usize) -> Self {
        let colour = self.colour.faded(0.55 * index as f64 / count as f64);
        Self {
            colour,
            marker: self.marker.map(|marker| marker + index),
            dash: self.dash.map(|dash| dash + index),
        }
    }

    /// The same style with its points left unjoined.
    pub fn unjoined(self) -> Self {
        Self { dash: None, ..self }
    }

    pub(super) fn guide(index: usize) -> Self {
        Self { colour: Colour::QUIET, marker: None, dash: Some(index + 1) }
    }

    pub(super) fn is_round(self) -> bool {
        self.marker.is_some_and(|marker| marker.is_multiple_of(SHAPES.len()))
    }

    /// The corners of its marker about the origin.
    pub(super) fn outline(self, radius: f64) -> Vec<(f64, f64)> {
        let Some((corners, turn)) = self.marker.map(|marker| SHAPES[marker % SHAPES.len()]) else {
            return vec![];
        };
        let radius = 1.1 * radius;
        let corner = |index: u8| {
            let angle = std::f64::consts::TAU * (f64::from(index) + turn) / f64::from(corners);
            (radius * angle.sin(), -radius * angle.cos())
        };
        (0..corners + 2).map(corner).collect()
    }

    pub(super) fn pattern(self) -> Option<(f64, f64)> {
        PATTERNS[self.dash? % PATTERNS.len()]
    }
}
