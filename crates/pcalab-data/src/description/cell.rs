//! One cell: a number as people write it, a gap, or text.

use std::borrow::Cow;

use crate::options::{Decimal, ReadOptions};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    Missing,
    /// Like `1,234` when nothing says which mark is the decimal one.
    Ambiguous,
    Text,
}

const MISSING: [&str; 14] =
    ["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing", "?", ".", "-", "—"];

impl Cell {
    pub fn parse(text: &str, decimal: Option<Decimal>) -> Self {
        let value = match decimal {
            Some(decimal) => number(text, decimal),
            None => match (number(text, Decimal::Point), number(text, Decimal::Comma)) {
                (Some(point), Some(comma)) if point != comma => return Self::Ambiguous,
                (point, comma) => point.or(comma),
            },
        };
        match value {
            Some(value) => Self::Number(value),
            None if MISSING.iter().any(|gap| text.eq_ignore_ascii_case(gap)) => Self::Missing,
            None => Self::Text,
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number(_) | Self::Ambiguous)
    }
}

/// How a file spells its numbers and its gaps.
#[derive(Clone, Debug)]
pub struct Spelling {
    /// `None` if the first rows don't tell.
    pub decimal: Option<Decimal>,
    /// Whether the point is only taken for granted, so that a comma may yet prove to be the mark.
    pub is_assumed: bool,
    /// The user's codes for a missing value, as text and as numbers with either decimal mark.
    pub codes: Vec<(String, Option<f64>)>,
    only_codes: bool,
}

impl Spelling {
    pub fn new(decimal: Option<Decimal>, options: &ReadOptions) -> Self {
        let parse = |code: &String| {
            let code = code.trim();
            (code.into(), number(code, Decimal::Point).or_else(|| number(code, Decimal::Comma)))
        };
        let codes = options.codes.iter().map(parse).collect();
        Self { decimal, is_assumed: false, codes, only_codes: options.only_given_codes }
    }

    #[inline]
    pub fn cell(&self, text: &str) -> Cell {
        let cell = Cell::parse(text, self.decimal);
        let is_code = |(code, number): &(String, Option<f64>)| {
            text == code || number.map(Cell::Number) == Some(cell)
        };
        match cell {
            _ if self.codes.iter().any(is_code) => Cell::Missing,
            Cell::Missing if self.only_codes && !text.is_empty() => Cell::Text,
            Cell::Number(_) if self.is_assumed && text.contains(',') => Cell::parse(text, None),
            _ => cell,
        }
    }

    /// Whether `text` is a word that is missing only because it usually is, as `NA` and `None` are.
    pub fn is_usual_gap(&self, text: &str) -> bool {
        text.starts_with(char::is_alphabetic)
            && self.cell(text) == Cell::Missing
            && self.codes.iter().all(|(code, _)| code != text)
    }
}

/// 1 for true and 0 for false, in any case.
pub fn truth(text: &str) -> Option<f64> {
    let place = ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word))?;
    Some(place as f64)
}

/// Whether a cell of `text` is a word, and no measurement like `39.1 mm` or `<0.5`.
pub fn is_word(text: &str) -> bool {
    split_unit(text).is_none() && !text.starts_with(['<', '>'])
}

/// `text` as a cell that no spreadsheet will run: what could start a formula gets a `'` before it.
pub fn as_text(text: &str) -> Cow<'_, str> {
    let formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if formula { format!("'{text}").into() } else { text.into() }
}

/// Whether `text` reads like a title or a remark, and not like the name of a sample.
pub fn is_prose(text: &str) -> bool {
    text.starts_with(['#', '*', '!']) || text.contains(": ") || text.split_whitespace().count() > 3
}

/// The number and the unit of a cell like `39.1 mm`.
pub fn split_unit(text: &str) -> Option<(&str, &str)> {
    let is_unit = |c: char| c.is_alphabetic() || c == '°';
    let (amount, unit) = text.split_at(text.find(is_unit)?);
    // `7A` is a well on a plate, and `1 Jan 2024` a date.
    let is_code = unit.len() == 1 && amount.bytes().all(|byte| byte.is_ascii_digit());
    let is_measure =
        !is_code && !unit.contains(' ') && Cell::parse(amount.trim_end(), None).is_numeric();
    if is_measure { Some((amount.trim_end(), unit)) } else { None }
}

/// The value of `text` if `decimal` is the decimal mark.
pub fn number(text: &str, decimal: Decimal) -> Option<f64> {
    let plain = decimal == Decimal::Point || !text.contains('.');
    let value = if plain { text.parse().ok() } else { None };
    let value = value.or_else(|| formatted(text, decimal)).or_else(|| of_fortran(text));
    value.filter(|value: &f64| !value.is_nan())
}

/// Reads a number with Fortran's mark for double precision: `1.0D+00`.
fn of_fortran(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['D', 'd'])?;
    if digits.contains('.') { format!("{digits}e{exponent}").parse().ok() } else { None }
}

/// Reads what a spreadsheet displays: `−1 234,5`, `($1,200.50)`, `12%`.
fn formatted(text: &str, decimal: Decimal) -> Option<f64> {
    let is_unit = |c: char| "$€£¥".contains(c) || c.is_whitespace();
    let text = text.trim_matches(is_unit);
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (sign, text) = match bracketed.or_else(|| text.strip_prefix(['-', '−', '–'])) {
        Some(magnitude) => ("-", magnitude),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (text, exponent) = text.strip_suffix('%').map_or((text, ""), |share| (share, "e-2"));
    let text = text.trim_matches(is_unit);

    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = text.split_once(mark).map_or((text, None), |(a, b)| (a, Some(b)));
    let mut groups = whole.split(|c: char| c == other || "'’".contains(c) || c.is_whitespace());
    let mut digits = groups.next()?.to_owned();
    let can_lead = (1..=3).contains(&digits.len()) && !digits.starts_with('0');
    for group in groups {
        if !can_lead || group.len() != 3 {
            return None;
        }
        digits.push_str(group);
    }
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let fraction = fraction.map_or(String::new(), |fraction| format!(".{fraction}"));
    format!("{sign}{digits}{fraction}{exponent}").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::Cell::{Ambiguous, Missing, Number, Text};
    use super::*;

    #[test]
    fn numbers_are_read_as_people_write_them() {
        let cases = [
            ("1e-3", Number(0.001)),
            ("1,5E-3", Number(0.0015)),
            ("−1\u{a0}234,5", Number(-1234.5)),
            ("($1,200.50)", Number(-1200.5)),
            ("-$3", Number(-3.0)),
            ("1.234.567", Number(1234567.0)),
            ("0,123", Number(0.123)),
            ("12.5 %", Number(0.125)),
            ("1,234", Ambiguous),
            ("1.234", Ambiguous),
            ("-0.25D+02", Number(-25.0)),
            ("2D5", Text),
            ("NaN", Missing),
            ("-", Missing),
            ("01.02.2024", Text),
            ("2024-01-02", Text),
            ("12 kg", Text),
            ("--1", Text),
            ("$", Text),
        ];
        for (text, cell) in cases {
            assert_eq!(Cell::parse(text, None), cell, "{text}");
        }
        assert_eq!(Cell::parse("1.234", Some(Decimal::Comma)), Number(1234.0));
        assert_eq!(Cell::parse("1,5", Some(Decimal::Point)), Text);
    }
}
