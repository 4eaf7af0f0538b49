//! The separator, the quotes and the decimal mark, and the rows that they give.

use crate::description::{
    Cell, Row, Spelling, has_known_layout, lines_above_table, number, rows_wanted,
    starts_word_vectors,
};
use crate::options::{Decimal, ReadOptions};

/// Separators, in order of preference when they give equally many numbers.
pub const SEPARATORS: [u8; 5] = *b"\t;|, ";

/// How a quote is written within a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quotes {
    Doubled,
    /// As `\"`, which R's `write.table` does.
    Escaped,
    /// As itself, in a file of word vectors.
    Bare,
}

impl Quotes {
    fn of(text: &str, separator: u8) -> Self {
        let ends_cell = |rest: &str| {
            rest.bytes().next().is_none_or(|next| [separator, b'\n', b'\r'].contains(&next))
        };
        // A cell may also end in a backslash, or have one before a doubled quote.
        let is_escape = |(at, _): (usize, &str)| {
            let rest = &text[at + 2..];
            rest.strip_prefix('"').map_or(!ends_cell(rest), ends_cell)
        };
        let is_for_a_quote = |line: &str| line.starts_with("\" ") && !line[1..].contains('"');
        if separator == b' ' && (starts_word_vectors(text) || text.lines().any(is_for_a_quote)) {
            Self::Bare
        } else if text.match_indices("\\\"").any(is_escape) {
            Self::Escaped
        } else {
            Self::Doubled
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub separator: u8,
    pub quotes: Quotes,
}

/// Reads the rows of a text, one by one.
pub struct RowReader<'a> {
    reader: csv::Reader<&'a [u8]>,
    dialect: Dialect,
    /// The rows of empty cells that were passed over so far.
    pub hollow: usize,
}

impl Dialect {
    pub const CSV: Self = Self { separator: b',', quotes: Quotes::Doubled };

    /// The dialect under which the first rows have a known layout, or else the most numbers, and those rows.
    pub fn detect(text: &str, separators: &[u8]) -> (Self, Vec<Row>) {
        let candidate = |separator| {
            let dialect = Self { separator, quotes: Quotes::of(text, separator) };
            let head = dialect.head(text);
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
            let score = (plausible, numbers, lengths().min().filter(|_| is_even));
            ((has_known_layout(&head), score), dialect, head)
        };
        let best = separators.iter().copied().rev().map(candidate).max_by_key(|(score, ..)| *score);
        best.map_or((Self::CSV, vec![]), |(_, dialect, head)| (dialect, head))
    }

    /// The spelling with the decimal mark that more cells of the `head` can only be read with.
    pub fn spelling(self, head: &[Row], options: &ReadOptions) -> Spelling {
        let mut spelling = Spelling::new(options.decimal, options);
        if options.decimal.is_some() {
            return spelling;
        }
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
        if commas > points {
            spelling.decimal = Some(Decimal::Comma);
        } else if points > 0 || self.separator == b',' {
            spelling.decimal = Some(Decimal::Point);
        // Programs separate with semicolons chiefly where the comma is the decimal mark.
        } else if self.separator != b';' && !any_comma {
            spelling.decimal = Some(Decimal::Point);
            spelling.is_assumed = true;
        }
        spelling
    }

    pub fn reader(self, bytes: &[u8]) -> csv::Reader<&[u8]> {
        csv::ReaderBuilder::new()
            .delimiter(self.separator)
            .quoting(self.quotes != Quotes::Bare)
            .escape((self.quotes == Quotes::Escaped).then_some(b'\\'))
            .has_headers(false)
            .flexible(true)
            .from_reader(bytes)
    }

    pub fn rows(self, text: &str) -> RowReader<'_> {
        RowReader { reader: self.reader(text.as_bytes()), dialect: self, hollow: 0 }
    }

    /// The rows that the table is described from.
    pub fn head(self, text: &str) -> Vec<Row> {
        let above = lines_above_table(text.as_bytes());
        let mut rows = self.rows(text);
        let mut row = Row::default();
        let mut head = Vec::new();
        let mut width = 0;
        while head.len() < above + rows_wanted(width) && rows.read(&mut row) {
            width = row.len();
            head.push(row.clone());
        }
        head
    }
}

/// The line breaks in `bytes`, of any of the three kinds.
pub fn count_lines(bytes: &[u8]) -> usize {
    line_ends(bytes).count()
}

/// Where each line of `bytes` ends, after its break.
pub fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes);
    breaks.filter(|&at| !bytes[at..].starts_with(b"\r\n")).map(|at| at + 1)
}

/// The line of `text` that a `row` of it starts on.
pub fn line_of(row: &Row, text: &str) -> usize {
    let rest = text[row.offset..].trim_start_matches(['\r', '\n']);
    1 + count_lines(&text.as_bytes()[..text.len() - rest.len()])
}

impl RowReader<'_> {
    /// Where it stands in its text.
    pub fn offset(&self) -> usize {
        self.reader.position().byte() as usize
    }

    /// Reads the next row that is not blank, if there is one.
    pub fn read(&mut self, row: &mut Row) -> bool {
        row.after_previous = self.offset();
        loop {
            row.offset = self.offset();
            // The text is valid UTF-8 in memory and rows may differ in length, so this cannot fail.
            if !self.reader.read_record(&mut row.record).unwrap_or(false) {
                return false;
            }
            if self.dialect.quotes == Quotes::Bare {
                row.record = row.record.iter().filter(|cell| !cell.is_empty()).collect();
            } else if self.dialect.separator == b' ' {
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
