//! A table saved in the ways that people save it.

use std::io::{Cursor, Write};

use pcalab_data::{Error, ReadOptions, ReadRemedy, Table};

use super::{remedies, values};

/// Eight samples whose variances are 72/7, 32/7 and 8/7, a variable to a row.
pub const B: [[f64; 8]; 3] = [
    [13.0, 7.0, 13.0, 7.0, 13.0, 7.0, 13.0, 7.0],
    [22.0, 22.0, 18.0, 18.0, 22.0, 22.0, 18.0, 18.0],
    [31.0, 29.0, 29.0, 31.0, 31.0, 29.0, 29.0, 31.0],
];

pub fn b_values() -> Vec<f64> {
    (0..24).map(|index| B[index % 3][index / 3]).collect()
}

pub fn line<T: ToString>(cells: impl IntoIterator<Item = T>) -> String {
    cells.into_iter().map(|cell| cell.to_string()).collect::<Vec<_>>().join("\t")
}

/// [`B`] with a sample a line, each after what `start` gives.
pub fn b_by_sample(start: impl Fn(usize) -> String) -> String {
    (0..8).map(|i| format!("{}{}\n", start(i), line(B.map(|variable| variable[i])))).collect()
}

/// [`B`] with a variable a line, each after what `start` gives.
pub fn b_by_variable(start: impl Fn(usize) -> String) -> String {
    (0..3).map(|j| format!("{}{}\n", start(j), line(B[j]))).collect()
}

/// A number from 0 to 1 with three decimals, in no order.
pub fn noise(i: usize, j: usize) -> f64 {
    let wave = ((1 + i * 131 + j * 71) as f64).sin() * 43758.5453;
    (wave.fract().abs() * 1000.0).floor() / 1000.0
}

/// Each of `count` lines has what `start` gives, and then `width` cells of [`noise`].
pub fn noisy(count: usize, width: usize, start: impl Fn(usize) -> String) -> String {
    (0..count).map(|i| format!("{}{}\n", start(i), line((0..width).map(|j| noise(i, j))))).collect()
}

pub fn noisy_values(count: usize, width: usize) -> Vec<f64> {
    (0..count * width).map(|index| noise(index / width, index % width)).collect()
}

/// A workbook of a `text` with tabs. A number with a leading zero is stored bare, in the format `00000`.
pub fn workbook(text: &str) -> Vec<u8> {
    let mut sheet = String::new();
    for (row, line) in (1..).zip(text.lines()) {
        sheet += &format!("<row r=\"{row}\">");
        for (column, cell) in ('A'..='Z').zip(line.split('\t')) {
            let cell = cell.trim_matches('"');
            sheet += &match cell.parse::<f64>() {
                _ if cell.is_empty() => continue,
                Ok(number) => {
                    let style = u8::from(cell.len() == 5 && cell.starts_with('0') && number > 1.0);
                    format!("<c r=\"{column}{row}\" s=\"{style}\"><v>{number}</v></c>")
                }
                Err(_) => {
                    format!("<c r=\"{column}{row}\" t=\"inlineStr\"><is><t>{cell}</t></is></c>")
                }
            };
        }
        sheet += "</row>";
    }
    let sheet = format!("<worksheet><sheetData>{sheet}</sheetData></worksheet>");
    let link = |kind: &str, target: &str| {
        format!(
            "<Relationships><Relationship Id=\"a\" Target=\"{target}\" Type=\"http://schemas.\
             openxmlformats.org/officeDocument/2006/relationships/{kind}\"/></Relationships>"
        )
    };
    let parts = [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml")),
        (
            "xl/workbook.xml",
            "<workbook><sheets><sheet name=\"S\" sheetId=\"1\" r:id=\"a\"/></sheets></workbook>"
                .into(),
        ),
        (
            "xl/styles.xml",
            "<styleSheet><numFmts><numFmt numFmtId=\"164\" formatCode=\"00000\"/></numFmts>\
             <cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"164\"/></cellXfs></styleSheet>"
                .into(),
        ),
        ("xl/worksheets/sheet1.xml", sheet),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A `text` with tabs, in each of the ways that it may be saved.
fn saved(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let quoted = |separator: &str| -> Vec<u8> {
        let cells = |line: &str| {
            let cells = line.split('\t').map(|cell| format!("\"{}\"", cell.replace('"', "")));
            cells.collect::<Vec<_>>().join(separator) + "\n"
        };
        text.lines().map(cells).collect::<String>().into()
    };
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    vec![
        ("tabs", text.into()),
        ("commas", text.replace('\t', ",").into()),
        ("CRLF", format!("\u{feff}{}", text.replace('\n', "\r\n")).into()),
        ("quoted", quoted(",")),
        ("bars", quoted("|")),
        ("gzip", packer.finish().unwrap()),
        ("xlsx", workbook(text)),
    ]
}

/// The table of a `text` with tabs, which must have these `expected` values however it is saved.
#[track_caller]
pub fn read_as(text: &str, options: &ReadOptions, expected: &[f64]) -> Table {
    let mut first: Option<Table> = None;
    for (way, bytes) in saved(text) {
        let table = match Table::parse("test", &bytes, options) {
            Ok(table) => table,
            Err(error) => panic!("{way}: {error}\n{text}"),
        };
        assert_eq!(values(&table), expected, "{way}:\n{text}");
        let names = table.column_names();
        assert_eq!(names, first.get_or_insert(table).column_names(), "{way}:\n{text}");
    }
    first.unwrap()
}

/// The options that an `error` offers, with their values.
pub fn offers(error: &Error) -> Vec<String> {
    let offer = |remedy: &ReadRemedy| match remedy {
        ReadRemedy::Give { option, value: Some(value), .. } => Some(format!("{option} {value}")),
        ReadRemedy::Give { option, .. } => Some(option.to_string()),
        ReadRemedy::SettleHeader => Some("header".into()),
        _ => None,
    };
    remedies(error).iter().filter_map(offer).collect()
}

/// What the error for a `text` [`offers`], however it is saved.
#[track_caller]
pub fn asks(text: &str, options: &ReadOptions) -> Vec<String> {
    let mut all: Vec<Vec<String>> = Vec::new();
    for (way, bytes) in saved(text) {
        let Err(error) = Table::parse("test", &bytes, options) else {
            panic!("{way} was read:\n{text}")
        };
        all.push(offers(&error));
    }
    all.dedup();
    assert_eq!(all.len(), 1, "{all:?}");
    all.remove(0)
}

pub fn plain() -> ReadOptions {
    ReadOptions::default()
}

pub fn turned() -> ReadOptions {
    ReadOptions { transpose: true, ..plain() }
}

pub fn owned(items: &[&str]) -> Vec<String> {
    items.iter().map(|item| item.to_string()).collect()
}

pub fn with_labels(labels: &[&str], options: ReadOptions) -> ReadOptions {
    ReadOptions { labels: owned(labels), ..options }
}

pub fn label_names(table: &Table) -> Vec<&str> {
    table.labels.iter().map(|label| label.name.as_str()).collect()
}
