//! Cuts a stream of text into pieces of whole rows, for threads to share.

use std::io::Read;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::dialect::{Dialect, count_lines, line_ends};
use crate::description::lines_above_table;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::options::ReadOptions;
use crate::origin::{Bytes, unreadable};

const PIECE_BYTES: usize = 1 << 20;
const LONGEST_ROW: usize = 64 << 20;
/// The lines that a layout is worked out from, at the least, unless they are very long.
const HEAD_LINES: usize = 40;
const LONG_HEAD_BYTES: usize = 16 << 20;

pub struct Piece {
    bytes: Vec<u8>,
    pub lines_before: usize,
}

pub struct Pieces {
    source: Bytes,
    pending: Vec<u8>,
    is_spent: bool,
    /// Whether the user has said that blanks part the cells.
    tabs_are_spaces: bool,
    lines_before: usize,
}

fn is_break(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl Piece {
    pub fn text(&self) -> Step<&str> {
        let fault = |offset: usize| {
            let line = self.lines_before + count_lines(&self.bytes[..offset]) + 1;
            let name_it = ReadRemedy::Give {
                option: "encoding",
                value: Some(
                    if offset < 2 && self.bytes.contains(&0) { "utf-16le" } else { "windows-1252" }
                        .into(),
                ),
                when: "if that is its encoding".into(),
            };
            let save = ReadRemedy::other("save the data as \"CSV UTF-8\", .xlsx, Parquet or .npy");
            ReadMessage::new(format!("line {line} is not UTF-8 text"), [name_it, save])
        };
        let text = str::from_utf8(&self.bytes).map_err(|error| fault(error.valid_up_to()))?;
        memchr::memchr(0, &self.bytes).map_or(Ok(text), |offset| Err(fault(offset)))
    }
}

impl Pieces {
    pub fn new(bytes: Bytes, options: &ReadOptions) -> Step<Self> {
        let named = |name: &String| {
            Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
                let known = "windows-1252, latin2, shift_jis, gbk or utf-16le";
                format!("there is no encoding {}; give a name such as {known}", quoted(name))
            })
        };
        let encoding = options.encoding.as_ref().map(named).transpose()?;
        let source = DecodeReaderBytesBuilder::new()
            // UTF-8 is checked piece by piece, so that a fault has a line.
            .encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8))
            .bom_override(true)
            .utf8_passthru(encoding.is_none_or(|encoding| encoding == encoding_rs::UTF_8))
            .strip_bom(true)
            .build(bytes);
        Ok(Self {
            source: Box::new(source),
            pending: vec![],
            is_spent: false,
            tabs_are_spaces: options.separator == Some(' '),
            lines_before: 0,
        })
    }

    /// Passes over the first `lines`, whatever they hold.
    pub fn skip(&mut self, lines: usize) -> Step<()> {
        while self.lines_before < lines {
            let whole = if self.is_spent { self.pending.len() } else { self.last_break() };
            match line_ends(&self.pending[..whole]).take(lines - self.lines_before).last() {
                Some(end) => drop(self.take(end)),
                None if self.is_spent => {
                    return Err(format!("it has nothing after the {lines} lines to skip").into());
                }
                None if self.pending.len() > LONGEST_ROW => return Err(self.too_long()),
                None => self.read_more()?,
            }
        }
        Ok(())
    }

    /// At least doubles what is pending, unless the text ends first.
    fn read_more(&mut self) -> Step<()> {
        let wanted = PIECE_BYTES.max(self.pending.len());
        self.pending.reserve(wanted);
        self.is_spent = self
            .source
            .by_ref()
            .take(wanted as u64)
            .read_to_end(&mut self.pending)
            .map_err(unreadable)?
            < wanted;
        if self.tabs_are_spaces {
            self.pending.iter_mut().filter(|byte| **byte == b'\t').for_each(|tab| *tab = b' ');
        }
        Ok(())
    }

    /// The end of the last line that is surely whole.
    fn last_break(&self) -> usize {
        let settled = self.pending.strip_suffix(b"\r").unwrap_or(&self.pending);
        settled.iter().rposition(is_break).map_or(0, |at| at + 1)
    }

    /// A copy of the first lines.
    pub fn head(&mut self) -> Step<Piece> {
        while !self.is_spent
            && count_lines(&self.pending) < HEAD_LINES + lines_above_table(&self.pending)
            && self.pending.len() < LONGEST_ROW
        {
            self.read_more()?;
        }
        let end = if self.is_spent { self.pending.len() } else { self.last_break() };
        if end == 0 && !self.is_spent {
            return Err(self.too_long());
        }
        Ok(Piece { bytes: self.pending[..end].into(), lines_before: self.lines_before })
    }

    /// A copy of as many more as are searched for a column's first number.
    pub fn long_head(&mut self) -> Step<Piece> {
        while !self.is_spent && self.pending.len() < LONG_HEAD_BYTES {
            self.read_more()?;
        }
        self.head()
    }

    /// Takes off about `length` bytes that end a row.
    pub fn take(&mut self, mut length: usize) -> Piece {
        length += usize::from(length > 0 && self.pending[length - 1..].starts_with(b"\r\n"));
        let rest = self.pending.split_off(length);
        let piece = Piece {
            bytes: std::mem::replace(&mut self.pending, rest),
            lines_before: self.lines_before,
        };
        self.lines_before += count_lines(&piece.bytes);
        piece
    }

    pub fn next(&mut self, dialect: Dialect) -> Step<Option<Piece>> {
        while !self.is_spent {
            if self.pending.len() > LONGEST_ROW && self.last_row_start(dialect) == 0 {
                return Err(self.too_long());
            }
            if self.pending.len() >= PIECE_BYTES / 2
                && let end @ 1.. = self.last_row_start(dialect)
            {
                return Ok(Some(self.take(end)));
            }
            self.read_more()?;
        }
        Ok(Some(self.take(self.pending.len())).filter(|piece| !piece.bytes.is_empty()))
    }

    fn last_row_start(&self, dialect: Dialect) -> usize {
        let whole_lines = &self.pending[..self.last_break()];
        if memchr::memchr(b'"', whole_lines).is_none() {
            return whole_lines.len();
        }
        // A line break may lie within quotes, and only a reading from the start can tell.
        let mut reader = dialect.reader(whole_lines);
        let mut record = csv::ByteRecord::new();
        let mut start = 0;
        while reader.read_byte_record(&mut record).unwrap_or(false) {
            start = record.position().map_or(0, |position| position.byte() as usize);
        }
        start
    }

    fn too_long(&self) -> ReadMessage {
        format!(
            "line {} runs on for over {} MB; look for a quote that is never closed, or save the data as .npy",
            self.lines_before + 1,
            LONGEST_ROW >> 20
        ).into()
    }
}
