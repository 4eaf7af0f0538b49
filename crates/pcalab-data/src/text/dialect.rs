//! The separator and the decimal mark, and the rows that they give.

use csv::StringRecord;

use super::cell::{Cell, number};
use crate::Decimal;

/// Separators, in order of preference when they give equally many numbers.
pub const SEPARATORS: [u8; 5] = *b"\t;|, ";
/// The rows from which a file's layout is worked out, or fewer if they hold this many cells.
const HEAD_ROWS: usize = 1000;
const HEAD_CELLS: usize = 50_000;

#[derive(Clone, Copy, Debug)]
pub struct Dialect<'a> {
    pub separator: u8,
    /// `None` if the first rows don't tell.
    pub decimal: Option<Decimal>,
    /// The user's codes for a missing value, as text and as numbers.
    pub codes: &'a [(String, Option<f64>)],
}

/// A row that is not blank.
#[derive(Clone, Debug, Default)]
pub struct Row {
    record: StringRecord,
    /// Where the reader stood before it.
    pub offset: usize,
    /// Where it stood before any rows of empty cells that lie just above.
    pub after_previous: usize,
}

/// Reads the rows of a text, one by one.
pub struct RowReader<'a> {
    reader: csv::Reader<&'a [u8]>,
    spaced: bool,
    /// The rows of empty cells that were passed over so far.
    pub hollow: usize,
}

impl Dialect<'static> {
    /// The dialect under which the first rows hold the most numbers, and those rows.
    pub fn detect(text: &str, separators: &[u8], decimal: Option<Decimal>) -> (Self, Vec<Row>) {
        let candidate = |separator| {
            let head = Self { separator, decimal, codes: &[] }.head(text);
            let count =
                |row: &Row| row.cells().filter(|cell| Cell::parse(cell, None).is_numeric()).count();
            let rows = || head.iter().take(30);
            let numbers: usize = rows().map(count).sum();
            // Spaces also split dates and names, and then leave the real separator inside a cell.
            let is_unsplit = |cell: &str| {
                cell.contains([',', ';', '|', '\t']) && !Cell::parse(cell, None).is_numeric()
            };
            let unsplit = || rows().filter(|row| row.cells().any(is_unsplit)).count();
            let plausible = numbers > 0 && (separator != b' ' || 2 * unsplit() <= rows().len());
            // A table of nothing but words is told by its rows being of one length.
            let lengths = || rows().map(Row::len);
            let is_even = numbers == 0 && separator != b' ' && lengths().min() == lengths().max();
            ((plausible, numbers, lengths().min().filter(|_| is_even)), separator, head)
        };
        let best = separators.iter().copied().rev().map(candidate).max_by_key(|(score, ..)| *score);
        let (_, separator, head) = best.unwrap_or_default();
        (
            Self {
                separator,
                decimal: decimal.or_else(|| decimal_mark(&head, separator)),
                codes: &[],
            },
            head,
        )
    }
}

impl Dialect<'_> {
    pub fn reader(self, bytes: &[u8]) -> csv::Reader<&[u8]> {
        csv::ReaderBuilder::new()
            .delimiter(self.separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(bytes)
    }

    pub fn rows(self, text: &str) -> RowReader<'_> {
        RowReader {
            reader: self.reader(text.as_bytes()),
            spaced: self.separator == b' ',
            hollow: 0,
        }
    }

    #[inline]
    pub fn cell(self, text: &str) -> Cell {
        let cell = Cell::parse(text, self.decimal);
        let is_code = |(code, number): &(String, Option<f64>)| {
            text == code || number.map(Cell::Number) == Some(cell)
        };
        if self.codes.iter().any(is_code) { Cell::Missing } else { cell }
    }

    fn head(self, text: &str) -> Vec<Row> {
        let mut rows = self.rows(text);
        let mut row = Row::default();
        let mut head = Vec::new();
        let mut cells = 0;
        while head.len() < HEAD_ROWS
            && (head.len() < 30 || cells < HEAD_CELLS)
            && rows.read(&mut row)
        {
            cells += row.len();
            head.push(row.clone());
        }
        head
    }
}

/// The line breaks in `bytes`, of any of the three kinds.
pub fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| !bytes[at..].starts_with(b"\r\n"))
        .count()
}

/// The mark that more cells can only be read with.
fn decimal_mark(head: &[Row], separator: u8) -> Option<Decimal> {
    let mut points = 0;
    let mut commas = 0;
    let mut any_comma = false;
    for cell in head.iter().flat_map(Row::cells) {
        match (number(cell, Decimal::Point), number(cell, Decimal::Comma)) {
            (Some(_), None) => points += 1,
            (None, Some(_)) => commas += 1,
            (Some(_), Some(_)) => any_comma |= cell.contains(','),
            (None, None) => {}
        }
    }
    // Programs separate with semicolons chiefly where the comma is the decimal mark.
    let point_is_usual = separator == b',' || (separator != b';' && !any_comma);
    if commas > points {
        Some(Decimal::Comma)
    } else if points > 0 || point_is_usual {
        Some(Decimal::Point)
    } else {
        None
    }
}

impl RowReader<'_> {
    /// Reads the next row that is not blank, if there is one.
    pub fn read(&mut self, row: &mut Row) -> bool {
        row.after_previous = self.reader.position().byte() as usize;
        loop {
            row.offset = self.reader.position().byte() as usize;
            // The text is valid UTF-8 in memory and rows may differ in length, so this cannot fail.
            if !self.reader.read_record(&mut row.record).unwrap_or(false) {
                return false;
            }
            if self.spaced {
                // Runs of spaces align columns, and NumPy puts `# ` before a header.
                let cells = row.cells().filter(|cell| !cell.is_empty());
                row.record = cells.skip_while(|&cell| cell == "#").collect();
            }
            if row.cells().any(|cell| !cell.is_empty()) {
                return true;
            }
            self.hollow += usize::from(row.len() > 1 || row.record.get(0) == Some(""));
        }
    }
}

impl Row {
    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// The length without empty cells at the end.
    pub fn filled_len(&self) -> usize {
        (0..self.len()).rfind(|&position| !self.get(position).is_empty()).map_or(0, |last| last + 1)
    }

    /// Empty past the end.
    pub fn get(&self, position: usize) -> &str {
        self.record.get(position).map_or("", str::trim)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(str::trim)
    }

    pub fn spans_lines(&self) -> bool {
        let bytes = self.record.as_slice().as_bytes();
        bytes.contains(&b'\n') || bytes.contains(&b'\r')
    }

    /// The line of `text` that it starts on.
    pub fn line(&self, text: &str) -> usize {
        let rest = text[self.offset..].trim_start_matches(['\r', '\n']);
        1 + count_lines(&text.as_bytes()[..text.len() - rest.len()])
    }
}
