//! The Matrix Market format: a banner, comments, a line of sizes, and then one entry a line.

use std::io::{BufRead, BufReader, Read};

use pcalab::Precision;

use super::sparse::{self, Entry};
use crate::ReadOptions;
use crate::block::Opened;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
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
            let mut words = str::from_utf8(&self.bytes).ok()?.split_ascii_whitespace();
            let mut numbers = [0; 3];
            for number in &mut numbers[..whole] {
                *number = words.next()?.parse().ok()?;
            }
            let value = if has_value {
                words.next()?.parse().ok().filter(|value: &f64| value.is_finite())?
            } else {
                1.0
            };
            if words.next().is_none() { Some((numbers, value)) } else { None }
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

/// What the first line says of the matrix.
struct Banner {
    /// Whether each entry comes with its row and column. Otherwise all are given, column after column.
    has_coordinates: bool,
    /// Whether the entries have values. Otherwise each is 1.
    has_values: bool,
    /// If only the lower triangle is given, the factor that gives the upper one: 1 or −1.
    mirror: Option<f64>,
}

impl Banner {
    fn parse(line: &str) -> Option<Self> {
        let line = line.to_lowercase();
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, "matrix", layout, field, symmetry] = words[..] else { return None };
        let has_coordinates = match layout {
            "coordinate" => true,
            "array" => false,
            _ => return None,
        };
        let has_values = match field {
            "real" | "double" | "integer" | "unsigned-integer" => true,
            "pattern" => false,
            _ => return None,
        };
        let mirror = match symmetry {
            "general" => None,
            "symmetric" => Some(1.0),
            "skew-symmetric" => Some(-1.0),
            _ => return None,
        };
        Some(Self { has_coordinates, has_values, mirror })
    }

    /// The first row that an array gives of a `column`: the diagonal's if the matrix is symmetric, and
    /// the one under that if it is skew.
    fn top_row(&self, column: usize) -> usize {
        self.mirror.map_or(0, |factor| column + usize::from(factor < 0.0))
    }
}

pub fn open(bytes: Bytes, options: &ReadOptions) -> Step<Opened> {
    let mut lines = Lines { reader: BufReader::new(bytes), bytes: vec![], number: 0 };
    lines.read()?;
    let banner = Banner::parse(&String::from_utf8_lossy(&lines.bytes)).ok_or(
        "line 1 must name a matrix of real numbers, \
         as in `%%MatrixMarket matrix coordinate real general`",
    )?;
    lines.advance()?;
    let ([rows, columns, listed], _) = if banner.has_coordinates {
        lines.numbers(3, false, "the numbers of rows, columns and entries")?
    } else {
        lines.numbers(2, false, "the numbers of rows and columns")?
    };
    if rows == 0 || columns == 0 || (banner.mirror.is_some() && rows != columns) {
        let allowed = "have rows and columns, and as many of each if it is symmetric";
        return Err(format!("its shape is {rows} × {columns}, but must {allowed}").into());
    }
    let shape = (rows, columns);
    let most_entries = if banner.has_coordinates {
        listed.saturating_mul(if banner.mirror.is_some() { 2 } else { 1 })
    } else {
        rows.saturating_mul(columns)
    };
    sparse::check_room(shape, most_entries, sparse::SPARSE_READING_BYTES, options)?;

    let mut entries = Vec::with_capacity(most_entries);
    read_entries(&mut lines, &banner, shape, listed, &mut entries)?;
    sparse::open(shape, entries.iter().copied(), Precision::F64, options)
}

/// Reads the rest of the `lines` into `entries`. Where they have coordinates, so many are `listed`.
fn read_entries(
    lines: &mut Lines,
    banner: &Banner,
    (rows, columns): (usize, usize),
    listed: usize,
    entries: &mut Vec<Entry>,
) -> Step<()> {
    let rows_given = |column: usize| banner.top_row(column)..rows;
    let mut array_places =
        (0..columns).flat_map(|column| rows_given(column).map(move |row| (row, column)));
    let promised = if banner.has_coordinates {
        listed
    } else {
        (0..columns).map(|column| rows_given(column).len()).sum()
    };
    for found in 0..promised {
        if !lines.advance()? {
            return Err(ReadMessage::new(
                format!("its header promises {promised} entries, but only {found} follow"),
                [ReadRemedy::other("copy or save it again")],
            ));
        }
        let (row, column, value) = if banner.has_coordinates {
            listed_entry(lines, banner, (rows, columns))?
        } else {
            let (row, column) = array_places.next().unwrap_or_default();
            (row, column, lines.numbers(0, true, "one finite value")?.1)
        };
        entries.push((row, column, value));
        if let Some(factor) = banner.mirror
            && row != column
        {
            entries.push((column, row, factor * value));
        }
    }
    if lines.advance()? {
        let line = lines.number;
        return Err(ReadMessage::new(
            format!("line {line} comes after the {promised} entries that its header promises"),
            [ReadRemedy::other("correct the header")],
        ));
    }
    Ok(())
}

/// The entry on the current line, which gives its row and its column.
fn listed_entry(lines: &Lines, banner: &Banner, (rows, columns): (usize, usize)) -> Step<Entry> {
    let ([row, column, _], value) =
        lines.numbers(2, banner.has_values, "a row, a column and a finite value")?;
    if !(1..=rows).contains(&row) || !(1..=columns).contains(&column) {
        let fault = format!("line {} lies outside the {rows} × {columns} matrix", lines.number);
        return Err(format!("{fault}; rows and columns count from 1").into());
    }
    Ok((row - 1, column - 1, value))
}
