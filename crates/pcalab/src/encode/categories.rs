//! Columns of categories, for factor analysis of mixed data (Pagès, 2004).

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Mat, Result};

/// A column of categories, which is analysed as one column of zeros and ones for each of its levels.
/// See [`Pca::mixed`](crate::Pca::mixed).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Categorical {
    /// Its name.
    pub name: String,
    /// Its different values, in order.
    pub levels: Vec<String>,
}

impl Categorical {
    /// The most levels that it may have.
    pub const MOST_LEVELS: usize = 1000;

    /// A cell as a level. Programs spell one value as `1`, `1.0` or `1e+00`, as `TRUE` or `True`, and
    /// with `é` as one character or two. But `007` and `1E1` may well be codes, so they stay as they are.
    pub fn level(cell: &str) -> String {
        let cell = cell.trim();
        let is_float = cell == "-0" || [".", "e+", "E+"].iter().any(|mark| cell.contains(mark));
        if is_float && let Some(number) = whole_number(cell) {
            return number.to_string();
        }
        let truth = ["true", "false"].into_iter().find(|word| cell.eq_ignore_ascii_case(word));
        truth.unwrap_or(cell).nfc().collect()
    }

    /// The different levels among `cells`, in order. Two spellings of one word are refused.
    pub fn levels<'a>(name: &str, cells: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
        let levels = cells.map(Self::level).collect::<BTreeSet<_>>();
        let mut spellings = HashMap::new();
        for level in &levels {
            let mut plain: String = level.nfkc().collect();
            // Short codes, such as the genotypes `Aa` and `AA`, do differ by case.
            if plain.chars().filter(|c| c.is_alphabetic()).count() > 2 {
                plain = plain.trim_end_matches('.').to_lowercase();
            }
            if let Some(other) = spellings.insert(plain, level) {
                return Err(Error::invalid(
                    format!("one value of {name}"),
                    format!("spelt both `{other}` and `{level}`"),
                    "spelt one way; rename one if they differ",
                ));
            }
        }
        Ok(levels.into_iter().collect())
    }

    /// The one with the levels in `cells`, where `None` is a gap.
    pub fn of(name: &str, cells: &[Option<String>]) -> Result<Self> {
        let levels =
            Self::levels(&format!("`{name}`"), cells.iter().flatten().map(String::as_str))?;
        if !(1..=Self::MOST_LEVELS).contains(&levels.len()) {
            let allowed =
                format!("from 1 to {}; leave it out, or group its rare values", Self::MOST_LEVELS);
            return Err(Error::invalid(
                format!("the number of categories in `{name}`"),
                levels.len(),
                allowed,
            ));
        }
        Ok(Self { name: name.into(), levels })
    }

    /// `name=level` for each level.
    pub fn indicator_names(&self) -> impl Iterator<Item = String> {
        self.levels.iter().map(|level| format!("{}={level}", self.name))
    }

    /// One row for each of `cells`, with 1 at its level and 0 elsewhere; all NaN for a gap.
    ///
    /// A program that reads `007` as a number writes it back as `7`. So a whole number that is no level
    /// as it is spelt takes the level with its value, if just one has that.
    pub fn indicators(&self, cells: &[Option<String>]) -> Result<Mat<f64>> {
        let by_value = self.places_by_value();
        let mut indicators = Mat::zeros(cells.len(), self.levels.len());
        for (row, cell) in cells.iter().enumerate() {
            let Some(cell) = cell else {
                indicators.row_mut(row).fill(f64::NAN);
                continue;
            };
            let level = Self::level(cell);
            let spelt = self.levels.binary_search(&level).ok();
            let place = spelt.or_else(|| *by_value.get(&whole_number(&level)?)?);
            indicators[(row, place.ok_or_else(|| self.unknown(&level, row))?)] = 1.0;
        }
        Ok(indicators)
    }

    /// The place of each level that is written in digits, or `None` where two have the same value.
    fn places_by_value(&self) -> HashMap<i64, Option<usize>> {
        let mut places = HashMap::new();
        for (place, level) in self.levels.iter().enumerate() {
            if let Ok(value) = level.parse() {
                places.entry(value).and_modify(|taken| *taken = None).or_insert(Some(place));
            }
        }
        places
    }

    fn unknown(&self, level: &str, row: usize) -> Error {
        let known = self.levels[..self.levels.len().min(10)].join("`, `");
        Error::invalid(
            format!("row {} (counting from 1) of `{}`", row + 1, self.name),
            format!("`{level}`"),
            format!("one of the model's categories, such as `{known}`"),
        )
    }
}

/// The value of `text`, if that is whole, and small enough that no other rounds to the same `f64`.
fn whole_number(text: &str) -> Option<i64> {
    let number: f64 = text.parse().ok()?;
    (number.abs() < 1e15 && number.fract() == 0.0).then_some(number as i64)
}
