//! The formats that are zip files: NumPy's `.npz`, dense or sparse, and Excel's `.xlsx`.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use calamine::{DataRef, Reader, Xlsx};
use zip::ZipArchive;

use super::npy::{self, Array};
use super::{damaged, sparse};
use crate::block::Opened;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::origin::{check_expansion, spool, unreadable};
use crate::{Decimal, ReadOptions, text};

type Archive = ZipArchive<File>;

pub fn open(file: File, options: &ReadOptions) -> Step<Opened> {
    let length = file.metadata().map_err(unreadable)?.len();
    let mut archive = ZipArchive::new(file).map_err(|error| damaged(".npz or .xlsx", error))?;
    let (mut names, mut unpacked) = (Vec::new(), 0u64);
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(|error| damaged(".npz or .xlsx", error))?;
        unpacked = unpacked.saturating_add(part.size());
        names.push(String::from_utf8_lossy(part.name_raw()).into_owned());
    }
    check_expansion(length, unpacked).map_err(unreadable)?;
    let has = |name: &str| names.iter().any(|other| other == name);
    if has("xl/workbook.xml") {
        sheet(archive.into_inner(), options)
    } else if has("format.npy") && has("shape.npy") && has("data.npy") {
        scipy(&mut archive, options)
    } else {
        let arrays: Vec<&str> = names.iter().filter_map(|name| name.strip_suffix(".npy")).collect();
        let name = choose_array(&mut archive, &arrays, options)?;
        npy::open(unpack(&mut archive, name)?, options)
    }
}

fn part<'a>(archive: &'a mut Archive, name: &str) -> Step<impl Read + use<'a>> {
    let part = archive
        .by_name(&format!("{name}.npy"))
        .map_err(|error| damaged(".npz", format!("{name}: {error}")))?;
    let size = part.size();
    Ok(part.take(size.saturating_add(1)))
}

fn unpack(archive: &mut Archive, name: &str) -> Step<File> {
    spool(part(archive, name)?).map_err(unreadable)
}

/// The array that was named, or else the only one with two dimensions.
fn choose_array<'a>(
    archive: &mut Archive,
    arrays: &[&'a str],
    options: &ReadOptions,
) -> Step<&'a str> {
    if arrays.is_empty() {
        return Err(
            "it is a zip file, but neither .npz nor .xlsx; unpack it, or save it as one of those"
                .into(),
        );
    } else if let Some(wanted) = &options.part {
        return named(arrays, wanted, "array").copied();
    }
    let mut tables = Vec::new();
    for &name in arrays {
        let mut start = Vec::new();
        part(archive, name)?.take(1 << 14).read_to_end(&mut start).map_err(unreadable)?;
        tables.extend(
            npy::header(&start).filter(|(header, _)| header.shape().len() == 2).map(|_| name),
        );
    }
    match (&tables[..], arrays) {
        (&[only], _) | (_, &[only]) => Ok(only),
        _ => Err(ReadMessage::new(
            format!("it holds the arrays {}", listed(arrays)),
            [ReadRemedy::ChoosePart],
        )),
    }
}

fn named<'a, T: AsRef<str>>(names: &'a [T], wanted: &str, kind: &str) -> Step<&'a T> {
    let found = names.iter().find(|name| name.as_ref() == wanted);
    found.ok_or_else(|| {
        format!("it has no {kind} {}; choose from {}", quoted(wanted), listed(names)).into()
    })
}

/// What `scipy.sparse.save_npz` writes.
fn scipy(archive: &mut Archive, options: &ReadOptions) -> Step<Opened> {
    let mut format = Array::new(unpack(archive, "format")?)?.bytes(0, 1)?;
    format.retain(|&byte| byte != 0);
    let mut list = |name: &str| {
        let mut array = Array::new(unpack(archive, name)?)?;
        let count = array
            .shape
            .iter()
            .try_fold(1usize, |count, &side| count.checked_mul(side))
            .unwrap_or(usize::MAX);
        options.check_room(count.saturating_mul(64), &format!("its {count} entries"))?;
        Ok::<_, ReadMessage>((array.numbers(0, count)?, array.precision()))
    };
    let place = |number: &f64| if *number >= 0.0 { *number as usize } else { usize::MAX };
    let places = |(numbers, _): (Vec<f64>, _)| numbers.iter().map(place).collect::<Vec<usize>>();
    let (&[rows, columns], (values, precision)) = (&places(list("shape")?)[..], list("data")?)
    else {
        return Err("its sparse array does not have two dimensions".into());
    };
    sparse::check_room((rows, columns), values.len(), options)?;
    let (down, across) = match &format[..] {
        b"coo" => (places(list("row")?), places(list("col")?)),
        b"csr" | b"csc" => {
            let (pointers, indices) = (places(list("indptr")?), places(list("indices")?));
            if !pointers.is_sorted()
                || pointers.first() != Some(&0)
                || pointers.last() != Some(&values.len())
            {
                return Err(damaged(".npz", "its indptr does not fit its data"));
            }
            let lines = pointers
                .windows(2)
                .enumerate()
                .flat_map(|(line, ends)| std::iter::repeat_n(line, ends[1] - ends[0]))
                .collect();
            if format == b"csr" { (lines, indices) } else { (indices, lines) }
        }
        _ => return Err("its sparse format is not CSR, CSC or COO; save `x.tocsr()`".into()),
    };
    if [down.len(), across.len()] != [values.len(); 2] {
        return Err(damaged(".npz", "its indices do not fit its data"));
    }
    let entries: Vec<_> = (0..values.len()).map(|at| (down[at], across[at], values[at])).collect();
    drop((down, across, values));
    sparse::open((rows, columns), &entries, precision, options)
}

/// A worksheet goes through the reader of text, and so is read as its CSV would be.
fn sheet(mut file: File, options: &ReadOptions) -> Step<Opened> {
    let broken = |error| damaged(".xlsx", error);
    file.rewind().map_err(unreadable)?;
    let mut book = Xlsx::new(BufReader::new(file)).map_err(broken)?;
    let all = book.sheet_names();
    let is_shown = |sheet: &&calamine::Sheet| {
        sheet.visible == calamine::SheetVisible::Visible
            && sheet.typ == calamine::SheetType::WorkSheet
    };
    let candidates = match &options.part {
        Some(wanted) => vec![named(&all, wanted, "sheet")?.clone()],
        None => {
            book.sheets_metadata().iter().filter(is_shown).map(|sheet| sheet.name.clone()).collect()
        }
    };
    for name in &candidates {
        let (mut reader, mut cells, mut numbers) =
            (book.worksheet_cells_reader(name).map_err(broken)?, Vec::new(), 0);
        let mut typed = Vec::new();
        while let Some(cell) = reader.next_cell().map_err(broken)? {
            numbers += usize::from(matches!(cell.get_value(), DataRef::Float(_) | DataRef::Int(_)));
            if matches!(cell.get_value(), DataRef::String(_) | DataRef::SharedString(_)) {
                typed.push(cells.len());
            }
            cells.extend(cell_text(cell.get_value()).map(|text| (cell.get_position(), text)));
            options.check_room(100 * cells.len(), "its sheet")?;
        }
        use_points(&mut cells, &typed, options.decimal);
        // A cover sheet has no numbers.
        if numbers > 0 || Some(name) == candidates.last() {
            let mut known = text::Known { is_generated: true, note: None };
            if candidates.len() > 1 {
                let text = format!("read the sheet {}, of {}", quoted(name), listed(&all));
                known.note = Some(ReadMessage::new(text, [ReadRemedy::ChoosePart]));
            }
            return text::open(Box::new(Cursor::new(as_csv(cells, options)?)), options, known);
        }
    }
    Err("it has no worksheet".into())
}

/// Rewrites the numbers among the `typed` cells, which are stored as text, if their decimal mark is a comma.
fn use_points(cells: &mut [((u32, u32), String)], typed: &[usize], decimal: Option<Decimal>) {
    let readable =
        |mark| typed.iter().filter(|&&at| text::number(&cells[at].1, mark).is_some()).count();
    if decimal.map_or_else(
        || readable(Decimal::Comma) > readable(Decimal::Point),
        |mark| mark == Decimal::Comma,
    ) {
        for &at in typed {
            let cell = &mut cells[at].1;
            if let Some(number) =
                text::number(cell, Decimal::Comma).filter(|_| cell.contains([',', '.']))
            {
                *cell = format!("{number:?}");
            }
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
            let (date, time) = (
                format!("{year}-{month:02}-{day:02}"),
                format!("{hour:02}:{minute:02}:{second:02}"),
            );
            match moment.as_f64() {
                days if days < 1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {time}"),
            }
        }
    })
}

/// Each row of the sheet is the line of the same number.
fn as_csv(mut cells: Vec<((u32, u32), String)>, options: &ReadOptions) -> Step<Vec<u8>> {
    cells.sort_by_key(|cell| cell.0);
    let sides = || cells.iter().map(|cell| cell.0.1 as usize);
    let (left, right) = (sides().min().unwrap_or(0), sides().max().unwrap_or(0));
    let (rows, height) = (
        || cells.chunk_by(|a, b| a.0.0 == b.0.0),
        cells.last().map_or(0, |cell| cell.0.0 as usize),
    );
    options.check_room(
        rows()
            .count()
            .saturating_add(1)
            .saturating_mul(32 * (right - left + 1))
            .saturating_add(height),
        "its sheet",
    )?;
    let (mut csv, mut line) = (Vec::new(), 0);
    for row in rows() {
        // An empty row within the table is still a row, and one above it is only a line.
        let empty: &[u8] = if csv.is_empty() { b"\n" } else { b",\n" };
        csv.extend(empty.repeat(row[0].0.0 as usize - line));
        line = row[0].0.0 as usize + 1;
        let mut record = vec![String::new(); right - left + 1];
        row.iter().for_each(|((_, column), text)| {
            record[*column as usize - left] = text.replace(['\r', '\n'], " ")
        });
        csv::Writer::from_writer(&mut csv)
            .write_record(record)
            .map_err(|error| error.to_string())?;
    }
    Ok(csv)
}
