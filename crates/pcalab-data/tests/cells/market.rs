//! Matrix Market files.

use pcalab_data::{Dataset, Missing, Need, ReadOptions, Table};

use crate::{Gathered, assert_streams, is_sparse, rows_of};

fn parse(text: &str, options: &ReadOptions) -> pcalab_data::Result<Table> {
    Table::parse("a.mtx", text.as_bytes(), options)
}

#[test]
fn an_array_is_dense_and_may_have_gaps() {
    let text = "%%MatrixMarket matrix array real general\n3 2\n1\nNaN\n3\n0\n5\n6\n";
    let fault = parse(text, &ReadOptions::default()).unwrap_err().to_string();
    assert!(fault.contains("1 value is missing, at row 2, column `x1`"), "{fault}");
    let options = ReadOptions { missing: Missing::Mean, ..ReadOptions::default() };
    let table = parse(text, &options).unwrap();
    assert!(!is_sparse(&table) && table.source().get(1, 0).is_nan());
    assert_eq!(rows_of(&table)[2], [3.0, 6.0]);

    let skew = "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n";
    let table = parse(skew, &ReadOptions::default()).unwrap();
    assert!(!is_sparse(&table));
    assert_eq!(rows_of(&table), [[0.0, -1.0, -2.0], [1.0, 0.0, -3.0], [2.0, 3.0, 0.0]]);
}

#[test]
fn one_percent_sign_and_fortrans_exponents_are_read() {
    let text =
        "%MatrixMarket matrix coordinate real general\n2 2 3\n2 1 1.0D+01\n1 2 5d-1\n2 1 1\n";
    assert_eq!(rows_of(&parse(text, &ReadOptions::default()).unwrap()), [[0.0, 0.5], [11.0, 0.0]]);
}

#[test]
fn a_file_streams_if_it_is_sorted_by_sample_and_says_so_if_it_is_not() {
    // Some rows at the start, in the middle and at the end have no entries.
    let rows = (3..40).filter(|row| !(10..30).contains(row));
    let entries: Vec<String> =
        rows.flat_map(|i| (1..=30).rev().map(move |j| format!("{i} {j} {}\n", i * j))).collect();
    let path = tempfile::NamedTempFile::new().unwrap();
    let banner =
        format!("%%MatrixMarket matrix coordinate real general\n45 30 {}\n", entries.len());
    std::fs::write(&path, banner + &entries.concat()).unwrap();
    for memory in [3000, 12_000] {
        assert_streams(path.path(), &ReadOptions::default(), memory);
    }
    let turned = ReadOptions { transpose: true, memory: Some(3000), ..ReadOptions::default() };
    let stream = Dataset::open(&path, &turned, Need::Passes).unwrap();
    let fault = Gathered::of(&stream).unwrap_err().to_string();
    assert!(fault.contains("column by column, which line 4 does not"), "{fault}");
}
