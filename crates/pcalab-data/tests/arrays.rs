//! An array in a file keeps its own type, mapped or streamed, and reads as its numbers.

use std::io::Write;

use pcalab::{Precision, Source};
use pcalab_data::{Dataset, Missing, Need, ReadOptions, Result};
use tempfile::NamedTempFile;

/// At two bytes an entry, there are several slabs.
const LARGE: (usize, usize) = (90_001, 100);

/// An `.npy` file whose entries have the bytes `entry`(row, column).
fn npy<const N: usize>(
    kind: &str,
    by_columns: bool,
    (rows, columns): (usize, usize),
    entry: impl Fn(usize, usize) -> [u8; N],
) -> NamedTempFile {
    let order = if by_columns { "True" } else { "False" };
    let header =
        format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({rows}, {columns})}}");
    let mut bytes = b"\x93NUMPY\x01\x00\x76\x00".to_vec();
    bytes.extend(format!("{header:117}\n").bytes());
    for at in 0..rows * columns {
        let (i, j) = if by_columns { (at % rows, at / rows) } else { (at / columns, at % columns) };
        bytes.extend(entry(i, j));
    }
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(&bytes).unwrap();
    file
}

fn level(row: usize, column: usize) -> u8 {
    ((row * 7 + column * 13) % 101) as u8
}

fn tight() -> ReadOptions {
    ReadOptions { memory: Some(2000), ..ReadOptions::default() }
}

/// Checks one pass over a `file` against the `expected` entries. It gives the number of tables that were
/// left to be decoded, and the number that were not.
fn check_pass(
    file: &NamedTempFile,
    options: &ReadOptions,
    rows: usize,
    expected: impl Fn(usize, usize) -> f64,
) -> Result<(usize, usize)> {
    let data = Dataset::open(file.path(), options, Need::Passes)?;
    let (mut done, mut compact, mut converted) = (0, 0, 0);
    data.for_each_table(|table| -> Result<()> {
        let (height, width) = table.source().shape();
        assert_eq!(table.row_name(0).number, done + 1);
        for i in 0..height {
            // The diagonals reach every row and every column.
            let j = (done + i) % width;
            assert_eq!(table.source().get(i, j).to_bits(), expected(done + i, j).to_bits());
        }
        match table.source() {
            Source::Decoded(_) => compact += 1,
            _ => converted += 1,
        }
        done += height;
        Ok(())
    })?;
    assert_eq!(done, rows);
    Ok((compact, converted))
}

fn check_type<const N: usize>(kind: &str, precision: Precision, bytes: fn(u8) -> [u8; N]) {
    for by_columns in [false, true] {
        let file = npy(kind, by_columns, (300, 9), |i, j| bytes(level(i, j)));
        for options in [ReadOptions::default(), tight()] {
            let tables = check_pass(&file, &options, 300, |i, j| level(i, j).into()).unwrap();
            assert_eq!(tables, (1, 0), "{kind}");
            let data = Dataset::open(file.path(), &options, Need::OnePass).unwrap();
            assert_eq!(data.is_whole(), options.memory.is_none());
            assert_eq!(data.table().source().precision(), precision);
        }
    }
}

#[test]
fn each_type_stays_as_it_is_stored() {
    check_type("|u1", Precision::F64, |level| [level]);
    check_type("|i1", Precision::F64, |level| [level]);
    check_type("<u2", Precision::F64, |level| u16::from(level).to_le_bytes());
    check_type("<i2", Precision::F64, |level| i16::from(level).to_le_bytes());
    check_type("<i4", Precision::F64, |level| i32::from(level).to_le_bytes());
    check_type("<i8", Precision::F64, |level| i64::from(level).to_le_bytes());
    check_type("<f2", Precision::F32, |level| half::f16::from(level).to_le_bytes());
}

#[test]
fn bytes_can_count_as_single_precision_and_lose_their_outer_columns() {
    let file = npy("|u1", false, (300, 9), |i, j| [level(i, j)]);
    let options = ReadOptions {
        precision: Some(Precision::F32),
        exclude: vec!["1".into(), "9".into()],
        ..ReadOptions::default()
    };
    assert_eq!(check_pass(&file, &options, 300, |i, j| level(i, j + 1).into()).unwrap(), (1, 0));
    let data = Dataset::open(file.path(), &options, Need::Whole).unwrap();
    assert_eq!(data.table().source().precision(), Precision::F32);
}

#[test]
fn a_stream_is_converted_only_from_its_first_gap() {
    let is_gap = |i: usize, j: usize| (i, j) == (70_003, 3) || (i, j) == (90_000, 50);
    let value = |i: usize, j: usize| if is_gap(i, j) { f64::NAN } else { level(i, j).into() };
    for by_columns in [false, true] {
        let file =
            npy("<f2", by_columns, LARGE, |i, j| half::f16::from_f64(value(i, j)).to_le_bytes());
        let keeping = ReadOptions { missing: Missing::Keep, ..tight() };
        let (compact, converted) = check_pass(&file, &keeping, LARGE.0, value).unwrap();
        assert!(compact > 1 && converted > 0);
        let refusal = check_pass(&file, &tight(), LARGE.0, value).unwrap_err().to_string();
        assert!(
            refusal.contains("2 values are missing, the first at row 70004, column `x4`"),
            "{refusal}"
        );
    }
}

#[test]
fn a_bad_weight_in_a_late_slab_is_named_by_its_row() {
    let entry = |i: usize, j: usize| if (i, j) == (80_000, 0) { -1 } else { level(i, j).into() };
    let file = npy("<i2", false, LARGE, |i, j| i16::to_le_bytes(entry(i, j)));
    let options = ReadOptions { weights: Some("1".into()), ..tight() };
    let refusal = check_pass(&file, &options, LARGE.0, |i, j| entry(i, j + 1).into()).unwrap_err();
    assert!(
        refusal.to_string().contains("the weight at row 80001, column `x1` is -1"),
        "{refusal}"
    );
}
