//! The size of a figure on paper.

use std::ops::RangeInclusive;
use std::str::FromStr;

use pcalab::{Error, Result};

const MILLIMETRES: RangeInclusive<f64> = 30.0..=500.0;
/// The millimetres in one unit of a layout, which sets plain text, of 12 units, in 8 points.
const UNIT: f64 = 25.4 / 72.0 * 8.0 / 12.0;

/// A side of a printed figure, parsed from text such as `85mm`, `8.5cm` or `3.5in`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length(f64);

impl Length {
    /// How long it is.
    pub fn millimetres(self) -> f64 {
        self.0
    }

    pub(super) fn units(self) -> f64 {
        self.0 / UNIT
    }

    pub(super) fn of_units(units: f64) -> Self {
        Self(units * UNIT)
    }
}

impl FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let in_unit = |(unit, millimetres): (&str, f64)| {
            let number: f64 = text.trim().strip_suffix(unit)?.trim().parse().ok()?;
            Some(number * millimetres)
        };
        let length = [("mm", 1.0), ("cm", 10.0), ("in", 25.4)].into_iter().find_map(in_unit);
        length.filter(|length| MILLIMETRES.contains(length)).map(Self).ok_or_else(|| {
            let (least, most) = MILLIMETRES.into_inner();
            let allowed = format!(
                r#"from {least} to {most} mm, with a unit, as in "85mm", "8.5cm" or "3.5in""#
            );
            Error::invalid("a figure's width or height", format!("`{text}`"), allowed)
        })
    }
}
