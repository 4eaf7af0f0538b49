//! The Matrix Market format: a banner, comments, a line of sizes, and then one entry a line.

mod entries;
mod text;

use std::ops::Range;

use pcalab::{ElementType, Precision};

use self::entries::{Entries, Progress};
use self::text::{Text, Value};
use super::annotated::{Axes, Stored, dense};
use super::sparse::{self, Outline, SORTING_BYTES};
use crate::block::Opened;
use crate::error::Step;
use crate::options::ReadOptions;
use crate::origin::Bytes;

/// About how long it takes to parse a line.
const SECONDS_AN_ENTRY: f64 = 8e-8;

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

/// Some programs write one `%` where the format has two.
pub fn is_its_start(start: &[u8]) -> bool {
    let start = start.to_ascii_lowercase();
    start.starts_with(b"%%matrixmarket") || start.starts_with(b"%matrixmarket")
}

pub fn open(bytes: Bytes, options: &ReadOptions) -> Step<Opened> {
    open_with_axes(bytes, |_| Ok(Axes::default()), options)
}

/// For a matrix whose `axes` are known from elsewhere. They are asked for with its shape.
pub fn open_with_axes(
    bytes: Bytes,
    axes: impl FnOnce((usize, usize)) -> Step<Axes>,
    options: &ReadOptions,
) -> Step<Opened> {
    let mut text = Text::new(bytes)?;
    let banner = Banner::parse(&String::from_utf8_lossy(&text.line)).ok_or(
        "line 1 must name a matrix of real numbers, \
         as in `%%MatrixMarket matrix coordinate real general`",
    )?;
    text.advance()?;
    let [rows, columns, promised] = if banner.has_coordinates {
        text.numbers(Value::Absent, "the numbers of rows, columns and entries")?.0
    } else {
        let [rows, columns] = text.numbers(Value::Absent, "the numbers of rows and columns")?.0;
        [rows, columns, 0]
    };
    let Banner { mirror, .. } = banner;
    if rows == 0 || columns == 0 || (mirror.is_some() && rows != columns) {
        let allowed = "have rows and columns, and as many of each if it is symmetric";
        return Err(format!("its shape is {rows} × {columns}, but must {allowed}").into());
    }
    let shape = (rows, columns);
    if !banner.has_coordinates {
        let array = Array::read(text, &banner, shape, options)?;
        return dense::open(Box::new(array), axes(shape)?, options);
    }
    sparse::check_sides(shape, options)?;
    let by_rows = !options.transpose;
    let outline = Outline {
        shape,
        by_rows,
        entries: promised.saturating_mul(if mirror.is_some() { 2 } else { 1 }),
        precision: Precision::F64,
        is_in_order: mirror.is_none(),
        spare_bytes: SORTING_BYTES,
        seconds_an_entry: SECONDS_AN_ENTRY,
    };
    let value = if banner.has_values { Value::Finite } else { Value::Absent };
    let progress = Progress::default();
    let entries = Entries { text, shape, by_rows, value, mirror, promised, progress };
    sparse::open(outline, entries, axes(shape)?, options)
}

/// A dense matrix, column after column.
struct Array {
    shape: (usize, usize),
    values: Vec<f64>,
}

impl Array {
    /// From the rest of the `text`. It grows as that is read, so a false header costs nothing.
    fn read(
        mut text: Text,
        banner: &Banner,
        shape @ (rows, columns): (usize, usize),
        options: &ReadOptions,
    ) -> Step<Self> {
        // The table is a second copy.
        let bytes = rows.saturating_mul(columns).saturating_mul(2 * size_of::<f64>());
        options.check_room(bytes, &format!("its {rows} × {columns} matrix"))?;
        let promised = (0..columns).map(|column| rows - banner.top_row(column)).sum();
        let mut values: Vec<f64> = Vec::new();
        let mut found = 0;
        for (row, column) in (0..columns).flat_map(|j| (0..rows).map(move |i| (i, j))) {
            values.push(match banner.mirror {
                Some(factor) if row < column => factor * values[row * rows + column],
                _ if row < banner.top_row(column) => 0.0,
                _ => {
                    text.advance_to_entry(found, promised)?;
                    found += 1;
                    text.numbers::<0>(Value::FiniteOrMissing, "one finite value, or NaN")?.1
                }
            });
        }
        text.finish(promised).map(|()| Self { shape, values })
    }
}

impl Stored for Array {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn element(&self) -> ElementType {
        ElementType::F64
    }

    fn bytes(&self, rows: Range<usize>, columns: Range<usize>) -> Step<Vec<u8>> {
        let row = |i| columns.clone().map(move |j| self.values[j * self.shape.0 + i]);
        Ok(rows.flat_map(row).flat_map(f64::to_ne_bytes).collect())
    }
}
