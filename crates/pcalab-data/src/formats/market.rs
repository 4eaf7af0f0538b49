//! The Matrix Market format: a banner, comments, a line of sizes, and then one entry a line.

use std::io::{BufRead, BufReader, Read};

use pcalab::Precision;

use super::sparse;
use crate::ReadOptions;
use crate::block::Opened;
use crate::error::Step;
use crate::message::quoted;
use crate::origin::{Bytes, unreadable};

/// The format itself allows 1,024 characters.
const LONGEST_LINE: u64 = 1 << 20;

struct Lines {
    reader: BufReader<Bytes>,
    bytes: Vec<u8>,
    number: usize,
}

impl Lines {
    fn read(&mut self) -> Step<bool> {
        self.bytes.clear();
        self.number += 1;
        Ok(self
            .reader
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut self.bytes)
            .map_err(unreadable)?
            > 0)
    }

    /// Moves to the next line that is neither blank nor a comment.
    fn advance(&mut self) -> Step<bool> {
        while self.read()? {
            if self.bytes.trim_ascii().first().is_some_and(|&first| first != b'%') {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The line's `whole` whole numbers, and then its value if it `has_value`.
    fn numbers(&self, whole: usize, has_value: bool, meaning: &str) -> Step<([usize; 3], f64)> {
        let parse = || {
            let (mut words, mut numbers) =
                (str::from_utf8(&self.bytes).ok()?.split_ascii_whitespace(), [0; 3]);
            for number in &mut numbers[..whole] {
                *number = words.next()?.parse().ok()?;
            }
            let value = if has_value {
                words.next()?.parse().ok().filter(|value: &f64| value.is_finite())?
            } else {
                1.0
            };
            words.next().is_none().then_some((numbers, value))
        };
        parse().ok_or_else(|| {
            format!(
                "line {} is {}, but must be {meaning}",
                self.number,
                quoted(String::from_utf8_lossy(&self.bytes).trim())
            )
            .into()
        })
    }
}

pub fn open(bytes: Bytes, options: &ReadOptions) -> Step<Opened> {
    let mut lines = Lines { reader: BufReader::new(bytes), bytes: vec![], number: 0 };
    lines.read()?;
    let banner = String::from_utf8_lossy(&lines.bytes).to_lowercase();
    let (is_listed, has_value, mirror) = match banner.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "matrix", layout @ ("coordinate" | "array"), field @ ("real" | "double" | "integer" | "unsigned-integer" | "pattern"), symmetry @ ("general" | "symmetric" | "skew-symmetric")] => {
            let mirror = (symmetry != "general").then_some(if symmetry == "symmetric" { 1.0 } else { -1.0 });
            (layout == "coordinate", field != "pattern", mirror)
        }
        _ => return Err("line 1 must name a matrix of real numbers, as in `%%MatrixMarket matrix coordinate real general`".into()),
    };
    lines.advance()?;
    let meaning = if is_listed {
        "the numbers of rows, columns and entries"
    } else {
        "the numbers of rows and columns"
    };
    let ([rows, columns, listed], _) = lines.numbers(2 + usize::from(is_listed), false, meaning)?;
    if rows == 0 || columns == 0 || (mirror.is_some() && rows != columns) {
        return Err(format!(
            "its shape is {rows} × {columns}, but must have rows and columns, and as many of each if it is symmetric"
        ).into());
    }
    let copies = if mirror.is_some() { 2 } else { 1 };
    let count =
        if is_listed { listed.saturating_mul(copies) } else { rows.saturating_mul(columns) };
    sparse::check_room((rows, columns), count, options)?;

    // An array runs down each column: from the diagonal if it is symmetric, and from under it if skew.
    let top = |column: usize| mirror.map_or(0, |sign| column + usize::from(sign < 0.0));
    let mut places =
        (0..columns).flat_map(|column| (top(column)..rows).map(move |row| (row, column)));
    let promised =
        if is_listed { listed } else { (0..columns).map(|column| rows - top(column)).sum() };
    let mut entries = Vec::with_capacity(count);
    for found in 0..promised {
        if !lines.advance()? {
            return Err(format!(
                "its header promises {promised} entries, but only {found} follow; copy or save it again"
            ).into());
        }
        let (row, column, value) = match is_listed {
            true => match lines.numbers(2, has_value, "a row, a column and a finite value")? {
                ([row, column, _], value)
                    if (1..=rows).contains(&row) && (1..=columns).contains(&column) =>
                {
                    (row - 1, column - 1, value)
                }
                _ => {
                    return Err(format!(
                        "line {} lies outside the {rows} × {columns} matrix; rows and columns count from 1",
                        lines.number
                    ).into());
                }
            },
            false => {
                let (row, column) = places.next().unwrap_or_default();
                (row, column, lines.numbers(0, true, "one finite value")?.1)
            }
        };
        entries.push((row, column, value));
        entries.extend(mirror.filter(|_| row != column).map(|sign| (column, row, sign * value)));
    }
    if lines.advance()? {
        return Err(format!(
            "line {} comes after the {promised} entries that its header promises; correct the header",
            lines.number
        ).into());
    }
    sparse::open((rows, columns), &entries, Precision::F64, options)
}
