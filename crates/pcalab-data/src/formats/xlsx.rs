//! Excel's `.xlsx`. A worksheet goes through the reader of text, and so is read as its CSV would be.

use std::fs::File;
use std::io::{BufReader, Cursor, Seek};

use calamine::{DataRef, Reader, Sheet, SheetType, SheetVisible, Style, Xlsx, XlsxError};

use super::{damaged, part_named};
use crate::block::Opened;
use crate::description::number;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::{Decimal, ReadOptions};
use crate::origin::unreadable;
use crate::text;

/// About how much memory a cell with something in it takes, until the sheet has become text.
const BYTES_A_FILLED_CELL: usize = 100;
/// About how much any cell of the table takes, as text and then as a number.
const BYTES_A_TABLE_CELL: usize = 32;
/// The most characters in the format of a code.
const LONGEST_CODE: usize = 24;

type Workbook = Xlsx<BufReader<File>>;

/// A cell with something in it.
struct SheetCell {
    row: usize,
    column: usize,
    text: String,
    is_number: bool,
    /// Whether it is stored as text, though it may spell a number.
    is_typed: bool,
}

fn broken(error: XlsxError) -> ReadMessage {
    damaged(".xlsx", error)
}

/// Opens the sheet that the options name, or else the first visible one that has numbers.
pub fn open(mut file: File, options: &ReadOptions) -> Step<Opened> {
    file.rewind().map_err(unreadable)?;
    let mut book = Xlsx::new(BufReader::new(file)).map_err(broken)?;
    let all = book.sheet_names();
    let candidates = match &options.part {
        Some(wanted) => vec![part_named(&all, wanted, "sheet")?.clone()],
        None => visible_worksheets(&book),
    };
    for name in &candidates {
        let mut cells = read_cells(&mut book, name, options)?;
        let is_cover_sheet = !cells.iter().any(|cell| cell.is_number);
        if is_cover_sheet && Some(name) != candidates.last() {
            continue;
        }
        use_decimal_points(&mut cells, options.decimal);
        let mut known = text::Known { is_generated: true, note: None };
        if candidates.len() > 1 {
            let text = format!("read the sheet {}, of {}", quoted(name), listed(&all));
            known.note = Some(ReadMessage::new(text, [ReadRemedy::ChoosePart]));
        }
        return text::open(Box::new(Cursor::new(as_csv(cells, options)?)), options, known);
    }
    Err("it has no worksheet".into())
}

fn visible_worksheets(book: &Workbook) -> Vec<String> {
    let is_shown = |sheet: &&Sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    };
    book.sheets_metadata().iter().filter(is_shown).map(|sheet| sheet.name.clone()).collect()
}

fn read_cells(book: &mut Workbook, sheet: &str, options: &ReadOptions) -> Step<Vec<SheetCell>> {
    let mut reader = book.worksheet_cells_reader(sheet).map_err(broken)?;
    let mut cells = Vec::new();
    let patterns: Vec<Option<String>> = reader.styles().iter().map(code_pattern).collect();
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(broken)? {
        let value = cell.get_value();
        let Some(mut text) = cell_text(value) else { continue };
        let is_number = matches!(value, DataRef::Float(_) | DataRef::Int(_));
        if let Some(Some(pattern)) = patterns.get(style)
            && is_number
        {
            text = as_code(&text, pattern).unwrap_or(text);
        }
        let (row, column) = cell.get_position();
        cells.push(SheetCell {
            row: row as usize,
            column: column as usize,
            text,
            is_number,
            is_typed: matches!(value, DataRef::String(_) | DataRef::SharedString(_)),
        });
        options.check_room(BYTES_A_FILLED_CELL * cells.len(), "its sheet")?;
    }
    Ok(cells)
}

/// The format of a `style` that pads whole numbers with zeros, as `00000` and `000-0000` do for codes.
fn code_pattern(style: &Style) -> Option<String> {
    let pattern = style.number_format.as_ref()?.format_code.replace(['\\', '"'], "");
    let is_code = pattern.starts_with("00") && pattern.bytes().all(|mark| b"0-".contains(&mark));
    (is_code && pattern.len() <= LONGEST_CODE).then_some(pattern)
}

/// The `digits` of a whole number, as a sheet shows them by this `pattern`.
fn as_code(digits: &str, pattern: &str) -> Option<String> {
    let places = pattern.matches('0').count();
    let padded = format!("{:0places$}", digits.parse::<u64>().ok()?);
    let mut digits = padded.chars();
    let shown = pattern.chars().map(|mark| if mark == '0' { digits.next() } else { Some(mark) });
    shown.collect::<Option<String>>().filter(|_| padded.len() == places)
}

/// Rewrites the numbers that are stored as text, if their `decimal` mark is a comma. By default it is
/// the mark with which more of them can be read.
fn use_decimal_points(cells: &mut [SheetCell], decimal: Option<Decimal>) {
    let readable = |mark: Decimal| {
        let typed = cells.iter().filter(|cell| cell.is_typed);
        typed.filter(|cell| number(&cell.text, mark).is_some()).count()
    };
    let has_commas = match decimal {
        Some(mark) => mark == Decimal::Comma,
        None => readable(Decimal::Comma) > readable(Decimal::Point),
    };
    if !has_commas {
        return;
    }
    for cell in cells {
        if cell.is_typed
            && cell.text.contains([',', '.'])
            && let Some(value) = number(&cell.text, Decimal::Comma)
        {
            cell.text = format!("{value:?}");
        }
    }
}

fn cell_text(cell: &DataRef<'_>) -> Option<String> {
    Some(match cell {
        DataRef::Empty => return None,
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if number.abs() < 1e15 && number.fract() == 0.0 => {
            number.to_string()
        }
        DataRef::Float(number) => format!("{number:?}"),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => text.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(span) if span.is_duration() => {
            let seconds = (span.as_f64() * 86_400.0).round() as i64;
            format!("{}:{:02}:{:02}", seconds / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60)
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = format!("{year}-{month:02}-{day:02}");
            let time = format!("{hour:02}:{minute:02}:{second:02}");
            match moment.as_f64() {
                days if days < 1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {time}"),
            }
        }
    })
}

/// The sheet as CSV, in which each of its rows is the line of the same number.
fn as_csv(mut cells: Vec<SheetCell>, options: &ReadOptions) -> Step<Vec<u8>> {
    cells.sort_by_key(|cell| (cell.row, cell.column));
    let left = cells.iter().map(|cell| cell.column).min().unwrap_or(0);
    let right = cells.iter().map(|cell| cell.column).max().unwrap_or(0);
    let width = right - left + 1;
    let filled_rows: Vec<&[SheetCell]> = cells.chunk_by(|a, b| a.row == b.row).collect();
    let line_breaks = cells.last().map_or(0, |cell| cell.row);
    let table_bytes = (filled_rows.len() + 1).saturating_mul(BYTES_A_TABLE_CELL * width);
    options.check_room(table_bytes.saturating_add(line_breaks), "its sheet")?;

    let mut csv = Vec::new();
    let mut next_row = 0;
    for filled in filled_rows {
        // An empty row within the table is still a row, and one above it is only a line.
        let empty: &[u8] = if csv.is_empty() { b"\n" } else { b",\n" };
        csv.extend(empty.repeat(filled[0].row - next_row));
        next_row = filled[0].row + 1;
        let mut record = vec![String::new(); width];
        for cell in filled {
            record[cell.column - left] = cell.text.replace(['\r', '\n'], " ");
        }
        let mut writer = csv::Writer::from_writer(&mut csv);
        writer.write_record(record).map_err(|error| error.to_string())?;
    }
    Ok(csv)
}
