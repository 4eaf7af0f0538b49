//! The lines of a Matrix Market file.

use std::io::{BufRead, BufReader, Read};

use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::origin::{Bytes, unreadable};

/// The format itself allows 1,024 characters.
const LONGEST_LINE: u64 = 1 << 20;
const BUFFER_BYTES: usize = 1 << 16;

/// What ends a line of numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    /// Nothing, which stands for 1.
    Absent,
    Finite,
    FiniteOrMissing,
}

pub struct Text {
    reader: BufReader<Bytes>,
    /// The current line, and its number.
    pub line: Vec<u8>,
    pub number: usize,
}

impl Text {
    /// At the first line of `bytes`.
    pub fn new(bytes: Bytes) -> Step<Self> {
        let reader = BufReader::with_capacity(BUFFER_BYTES, bytes);
        let mut text = Self { reader, line: Vec::new(), number: 0 };
        text.read().map(|_| text)
    }

    fn read(&mut self) -> Step<bool> {
        self.line.clear();
        self.number += 1;
        let mut line = self.reader.by_ref().take(LONGEST_LINE);
        Ok(line.read_until(b'\n', &mut self.line).map_err(unreadable)? > 0)
    }

    /// Moves to the next line that is neither blank nor a comment.
    pub fn advance(&mut self) -> Step<bool> {
        while self.read()? {
            if self.line.trim_ascii_start().first().is_some_and(|&first| first != b'%') {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the next of the `promised` entries, of which so many have been `found`.
    pub fn advance_to_entry(&mut self, found: usize, promised: usize) -> Step<()> {
        if self.advance()? {
            return Ok(());
        }
        Err(ReadMessage::new(
            format!("its header promises {promised} entries, but only {found} follow"),
            [ReadRemedy::other("copy or save it again")],
        ))
    }

    /// Refuses anything after the `promised` entries.
    pub fn finish(&mut self, promised: usize) -> Step<()> {
        if !self.advance()? {
            return Ok(());
        }
        let line = self.number;
        Err(ReadMessage::new(
            format!("line {line} comes after the {promised} entries that its header promises"),
            [ReadRemedy::other("correct the header")],
        ))
    }

    /// The line's `N` whole numbers and then its `value`, which have this `meaning`.
    pub fn numbers<const N: usize>(&self, value: Value, meaning: &str) -> Step<([usize; N], f64)> {
        let parse = || {
            let mut words = str::from_utf8(&self.line).ok()?.split_ascii_whitespace();
            let mut whole = [0; N];
            for number in &mut whole {
                *number = words.next()?.parse().ok()?;
            }
            let last = if value == Value::Absent { 1.0 } else { real(words.next()?)? };
            let is_allowed = last.is_finite() || (last.is_nan() && value == Value::FiniteOrMissing);
            if is_allowed && words.next().is_none() { Some((whole, last)) } else { None }
        };
        parse().ok_or_else(|| {
            let line = quoted(String::from_utf8_lossy(&self.line).trim());
            format!("line {} is {line}, but must be {meaning}", self.number).into()
        })
    }
}

/// Fortran marks the exponent of a double with D.
fn real(word: &str) -> Option<f64> {
    word.parse().or_else(|_| word.replace(['D', 'd'], "e").parse()).ok()
}
