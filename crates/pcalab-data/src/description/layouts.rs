//! The fixed layouts that programs write, each recognised by its own marks.

use super::outline::{Outline, Promise};
use super::row::Row;
use crate::message::{ReadMessage, ReadRemedy};

struct Layout {
    name: &'static str,
    has_samples_in_columns: bool,
    /// The outline of these first rows, if they bear its marks.
    outline: fn(&[Row]) -> Option<Outline>,
}

const LAYOUTS: [Layout; 6] = [
    Layout { name: "featureCounts", has_samples_in_columns: true, outline: feature_counts },
    Layout { name: "PLINK .raw", has_samples_in_columns: false, outline: plink_raw },
    Layout { name: "PLINK .traw", has_samples_in_columns: true, outline: plink_traw },
    Layout { name: "GCT", has_samples_in_columns: true, outline: gct },
    Layout { name: "GEO series matrix", has_samples_in_columns: true, outline: series_matrix },
    Layout { name: "word2vec", has_samples_in_columns: false, outline: word_vectors },
];

/// The rows in which htseq-count, and then STAR, count the reads that went to no gene.
const TALLIES: [&str; 9] = [
    "__no_feature",
    "__ambiguous",
    "__too_low_aQual",
    "__not_aligned",
    "__alignment_not_unique",
    "N_unmapped",
    "N_multimapping",
    "N_noFeature",
    "N_ambiguous",
];

/// The most rows that may stand above a header that is a mark.
const MOST_TITLES: usize = 20;
/// Its marks are among this many columns at either end.
const MARGIN: usize = 32;

/// Whether a row or a column of this `name` counts the reads that went to no gene.
pub fn is_tally(name: &str) -> bool {
    TALLIES.contains(&name)
}

pub fn has_known_layout(rows: &[Row]) -> bool {
    LAYOUTS.iter().any(|layout| (layout.outline)(rows).is_some())
}

/// The outline of a file that starts with `rows`, if its layout is known.
pub fn recognise(rows: &[Row], is_transposed: bool) -> Option<Outline> {
    LAYOUTS.iter().find_map(|layout| {
        let mut outline = (layout.outline)(rows)?;
        if layout.has_samples_in_columns && !is_transposed {
            let text = format!("a {} file has one sample a column", layout.name);
            let when = "to analyse the samples".into();
            let remedy = ReadRemedy::Give { option: "transpose", value: None, when };
            outline.notes.push(ReadMessage::new(text, [remedy]));
        }
        Some(outline)
    })
}

/// How many lines of a `text` come before its data, in the layouts where those may be many.
pub fn lines_above_table(text: &[u8]) -> usize {
    let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    if text.starts_with(b"#1.3") {
        let sizes = String::from_utf8_lossy(lines.nth(1).unwrap_or_default());
        let count =
            sizes.split(['\t', ',', ';']).nth(3).and_then(|count| count.parse::<u16>().ok());
        return count.unwrap_or(0).into();
    }
    lines
        .take_while(|line| line.is_empty() || line.starts_with(b"!") || line.starts_with(b"\"!"))
        .count()
}

/// Whether a `text` starts as word2vec's does. Its words may be quotes, or any other marks.
pub fn starts_word_vectors(text: &str) -> bool {
    let rows: Vec<Row> = text.lines().take(3).map(|line| Row::of(line.split(' '))).collect();
    word_vectors(&rows).is_some()
}

/// A header with the first `needed` of these names of `labels`, in any case and order.
fn header_with(rows: &[Row], labels: &'static [&str], needed: usize) -> Option<Outline> {
    let is_marked = |row: &Row| {
        let (near, far) = (row.len().min(MARGIN), row.len().saturating_sub(MARGIN));
        let margins = (0..near).chain(far..row.len());
        let has = |name: &&str| margins.clone().any(|j| row.get(j).eq_ignore_ascii_case(name));
        labels[..needed].iter().all(has)
    };
    let titles = rows.iter().take(MOST_TITLES).position(is_marked)?;
    Some(Outline { label_names: labels, ..Outline::plain(rows, titles, true) })
}

fn feature_counts(rows: &[Row]) -> Option<Outline> {
    header_with(rows, &["Chr", "Start", "End", "Strand", "Length", "Geneid"], 5)
}

fn plink_raw(rows: &[Row]) -> Option<Outline> {
    header_with(rows, &["IID", "PAT", "MAT", "SEX", "PHENOTYPE", "FID", "SID"], 5)
}

fn plink_traw(rows: &[Row]) -> Option<Outline> {
    // R reads `(C)M` as `X.C.M`.
    let outline = header_with(rows, &["SNP", "POS", "COUNTED", "ALT", "CHR", "(C)M", "X.C.M"], 4)?;
    // Files differ in the allele that they count, so it is part of a variant's name, as in `.raw`.
    Some(Outline { naming: Some("SNP"), suffix: Some("COUNTED"), ..outline })
}

/// The cells of a `row` of nothing but counts.
fn sizes(row: &Row) -> Option<Vec<usize>> {
    row.cells().take(row.filled_len()).map(|cell| cell.parse().ok()).collect()
}

/// A version, the sizes, and a header. Version 1.3 counts its columns and rows of metadata too.
fn gct(rows: &[Row]) -> Option<Outline> {
    let (features, columns, label_rows) = match (rows.first()?.get(0), &sizes(rows.get(1)?)?[..]) {
        ("#1.2", &[features, _]) => (features, 1, 0),
        ("#1.3", &[features, _, columns, label_rows]) => (features, columns, label_rows),
        ("#1.3", &[features, _]) => (features, 0, 0),
        _ => return None,
    };
    let start = label_rows.checked_add(3)?;
    Some(Outline {
        label_rows: rows.get(3..start)?.into(),
        levels: vec![rows[2].clone()],
        start,
        label_columns: columns.checked_add(1)?,
        promise: Some(Promise { rows: features, lines: 2 }),
        ..Outline::default()
    })
}

/// Lines on the series and on its samples, and then the table between two marks.
fn series_matrix(rows: &[Row]) -> Option<Outline> {
    let begin = rows.iter().position(|row| row.get(0) == "!series_matrix_table_begin")?;
    Some(Outline {
        levels: vec![rows.get(begin + 1)?.clone()],
        label_rows: rows[..begin].iter().filter_map(sample_line).collect(),
        start: begin + 2,
        label_columns: 1,
        ..Outline::default()
    })
}

/// A line of GEO's as a row of labels, if the samples differ in it. Where each cell is like
/// `tissue: liver`, the row is named `tissue`.
fn sample_line(row: &Row) -> Option<Row> {
    let name = row.get(0).strip_prefix('!').filter(|name| name.starts_with("Sample_"))?;
    let cells = || row.cells().take(row.filled_len()).skip(1);
    let first = cells().find(|cell| !cell.is_empty())?;
    if cells().count() > 1 && cells().all(|cell| cell == first) {
        return None;
    }
    let keyed = first.split_once(':').filter(|_| name.contains("characteristics"));
    let by_key = keyed.and_then(|(key, _)| {
        std::iter::once(Some(key))
            .chain(cells().map(|cell| value_under(key, cell)))
            .collect::<Option<Vec<_>>>()
    });
    Some(by_key.map_or_else(|| Row::of(std::iter::once(name).chain(cells())), Row::of))
}

/// What follows `key:` in a `cell`, which may also be empty.
fn value_under<'a>(key: &str, cell: &'a str) -> Option<&'a str> {
    if cell.is_empty() { Some(cell) } else { cell.strip_prefix(key)?.strip_prefix(':') }
}

/// The numbers of words and of dimensions, and then each word with its vector.
fn word_vectors(rows: &[Row]) -> Option<Outline> {
    let (first, vectors) = rows.split_first()?;
    let [words, dimensions] = sizes(first)?[..] else { return None };
    let fits = |row: &Row| row.filled_len().checked_sub(1) == Some(dimensions);
    let some = || vectors.iter().take(2);
    // A header of two numbers may stand over row names too, but its second is seldom 2.
    let has_fractions = some().any(|row| row.cells().skip(1).any(|cell| cell.contains('.')));
    let is_known = !vectors.is_empty()
        && some().all(fits)
        && (dimensions > 2 || (dimensions == 2 && has_fractions));
    (is_known && words >= some().count()).then(|| Outline {
        start: 1,
        label_columns: 1,
        promise: Some(Promise { rows: words, lines: 1 }),
        ..Outline::default()
    })
}
