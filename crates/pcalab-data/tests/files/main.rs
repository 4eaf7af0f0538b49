//! Files as people save them give the same table as a clean one, or a message that names the cause.

mod checks;
mod layouts;
mod saving;
mod stated;

use pcalab::{Precision, Source};
use pcalab_data::{Error, Label, Missing, Output, ReadOptions, ReadRemedy, SAMPLES, Table};

const CLEAN: &str = "name,a,b\nx,1.5,-2\ny,3,4000.25\nz,0.5,6\n";
const VALUES: [f64; 6] = [1.5, -2.0, 3.0, 4000.25, 0.5, 6.0];

fn values(table: &Table) -> Vec<f64> {
    let (rows, columns) = table.source().shape();
    (0..rows * columns).map(|index| table.source().get(index / columns, index % columns)).collect()
}

fn parse(bytes: impl AsRef<[u8]>) -> pcalab_data::Result<Table> {
    Table::parse("test", bytes.as_ref(), &ReadOptions::default())
}

fn remedies(error: &Error) -> &[ReadRemedy] {
    if let Error::Content { fault, .. } = error { &fault.remedies } else { &[] }
}

#[test]
fn saved_variants_read_like_the_clean_file() {
    let variants = [
        CLEAN.into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace('\n', ",,\n") + ",,,,\n",
        CLEAN.trim_end().into(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace("4000.25", "\"4,000.25\"").replace('-', "−"),
        CLEAN.replace("name,", ""),
        CLEAN.replace(['x', 'y', 'z'], "1 Jan 2024 10:00"),
        "well,a,b\n1A,1.5,-2\n2A,3,4000.25\n3A,0.5,6\n".into(),
        "# a,b\n1.5,-2\n3,4000.25\n0.5,6\n".into(),
        format!("{CLEAN}Source: the lab,,\n"),
        CLEAN.replace(['x', 'y', 'z'], "24h"),
        format!("Survey of 2024\n\n{CLEAN}\nSource: the lab\n"),
        ",a,b\n0,1.5,-2\n1,3,4000.25\n2,0.5,6\n".into(),
        "zip,a,b\n02139,1.5,-2\n90210,3,4000.25\n10001,0.5,6\n".into(),
        "sample_id,a,b\n101,1.5,-2\n205,3,4000.25\n317,0.5,6\n".into(),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        let shown = String::from_utf8_lossy(&bytes);
        let table = parse(&bytes).unwrap_or_else(|error| panic!("{shown:?}: {error}"));
        assert_eq!(
            (values(&table), table.column_names()),
            (VALUES.into(), vec!["a".into(), "b".into()]),
            "{shown:?}"
        );
    }
}

#[test]
fn a_file_with_no_header_keeps_its_first_row() {
    for text in ["1.5,-2\n3,4000.25\n0.5,6\n", "x,1.5,-2\ny,3,4000.25\nz,0.5,6\n"] {
        let table = parse(text).unwrap();
        assert_eq!((values(&table), table.header()), (VALUES.into(), None));
    }
}

#[test]
fn a_header_of_numbers_is_never_taken_for_data() {
    let body = |label: &str| -> String {
        (1..=12)
            .map(|i| {
                format!("{label}{},{},{},{}\n", i * i % 7, i * i % 31 + 3, i % 3, i * 997 % 2500)
            })
            .collect()
    };
    for header in ["2016,2017,2018,2019", "7157,672,1956,46090", "0.1,1,10,100"] {
        for (name, label) in [("", ""), ("place,", "p,")] {
            let error = parse(format!("{name}{header}\n{}", body(label))).unwrap_err();
            assert_eq!(remedies(&error), [ReadRemedy::SettleHeader], "{header}: {error}");
        }
    }
    assert_eq!(parse(format!("0,1,2,3\n{}", body(""))).unwrap().source().shape(), (12, 4));
    assert_eq!(parse(body("")).unwrap().source().shape(), (12, 4));
}

#[test]
fn row_numbers_and_empty_rows_are_never_passed_over_in_silence() {
    let counted = |name: &str| {
        (1..=10).fold(format!("{name},a\n"), |text, i| text + &format!("{i},{}\n", i * i))
    };
    for name in ["X", "...1", "Unnamed: 0.1"] {
        assert_eq!(parse(counted(name)).unwrap().column_names(), ["a"]);
    }
    assert!(parse(counted("day")).unwrap().notes[0].text.contains("counts the rows"));
    assert!(parse("a,b\n1,2\n,\n3,5\n").unwrap().notes[0].text.contains("every cell empty"));
}

#[test]
fn faults_are_named_with_their_place() {
    let faults = [
        (CLEAN.replace(",3,", ",,"), "1 value is missing, at line 3, column 2 (`a`)"),
        (CLEAN.replace(",3,", ",3O,"), "line 3, column 2 (`a`): `3O` is not a number"),
        (CLEAN.replace(",3,", ",inf,"), "line 3, column 2 (`a`): `inf` is infinite"),
        (CLEAN.replace(",3,", ","), "line 3 has 2 fields"),
        (CLEAN.replace(",3,", ",3,3,"), "line 3 has 4 fields"),
        (format!("{CLEAN}Total,5,4004.25\n"), "line 5 is labelled `Total`"),
        ("a,b\n1.5 kg,1\n2 kg,2\n".into(), "`1.5 kg` is not a number; remove any unit"),
        (format!("{CLEAN}{CLEAN}"), "second header"),
        ("a;b\n1,234;2\n3;4\n".into(), "may hold a decimal mark or a thousands mark"),
        ("2001,2002,2003\n.1,.5,.2\n.4,.2,.9\n.3,.3,.1\n".into(), "may be a header; say which"),
        (format!("{CLEAN}w,,\n"), "2 values are missing, the first at line 5"),
        ("w,,\nx,1,2\ny,3,5\n".into(), "2 values are missing, the first at line 1"),
        ("a,b\n".into(), "no rows"),
        (String::new(), "empty"),
    ];
    for (text, message) in faults {
        let error = parse(&text).unwrap_err().to_string();
        assert!(error.contains(message), "{text:?}: {error}");
    }
    assert!(
        parse(b"a,b\n1,2\ncaf\xe9,3\n").unwrap_err().to_string().contains("line 3 is not UTF-8")
    );
}

#[test]
fn columns_are_chosen_by_name_position_or_range() {
    let choose = |columns: &[&str], exclude: &[&str]| {
        let owned = |items: &[&str]| items.iter().map(|item| item.to_string()).collect();
        let options = ReadOptions {
            columns: owned(columns),
            exclude: owned(exclude),
            ..ReadOptions::default()
        };
        Table::parse("test", b"a,b,c,d\n1,2,3,4\n", &options).map(|table| values(&table))
    };
    assert_eq!(choose(&["d", "1"], &[]).unwrap(), [4.0, 1.0]);
    assert_eq!(choose(&["b:d"], &["c"]).unwrap(), [2.0, 4.0]);
    assert_eq!(choose(&[], &["1-2"]).unwrap(), [3.0, 4.0]);
    assert!(choose(&[], &["e"]).unwrap_err().to_string().contains("there is no column `e`"));
}

fn npy(
    description: &str,
    fortran: &str,
    shape: &str,
    data: impl IntoIterator<Item = u8>,
) -> Vec<u8> {
    let header =
        format!("{{'descr': '{description}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
    b"\x93NUMPY\x01\x00\x76\x00"
        .iter()
        .copied()
        .chain(format!("{header:117}\n").bytes())
        .chain(data)
        .collect()
}

#[test]
fn npy_files_of_any_order_and_type() {
    let by_column = [1.0f32, 3.0, 5.0, 2.0, 4.0, 6.0];
    let files = [
        (
            npy("<f4", "True", "(3, 2)", by_column.into_iter().flat_map(f32::to_le_bytes)),
            Precision::F32,
        ),
        (
            npy(">f8", "False", "(3, 2)", (1..=6).map(f64::from).flat_map(f64::to_be_bytes)),
            Precision::F64,
        ),
        (npy("<i8", "False", "(3, 2)", (1..=6).flat_map(i64::to_le_bytes)), Precision::F64),
        (npy("|u1", "False", "(3, 2)", 1..=6), Precision::F64),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for (bytes, precision) in files {
        std::fs::write(&file, &bytes).unwrap();
        for table in [parse(&bytes).unwrap(), Table::read(&file, &ReadOptions::default()).unwrap()]
        {
            assert_eq!(
                (values(&table), table.source().precision()),
                ((1..=6).map(f64::from).collect(), precision)
            );
        }
    }
    let faults = [
        ("|u1", "(4, 2)", "only 6 bytes"),
        ("|u1", "(6,)", "two dimensions"),
        ("<f8", "(4294967296, 4294967296)", "promises"),
    ];
    for (description, shape, message) in faults {
        assert!(
            parse(npy(description, "False", shape, 1..=6))
                .unwrap_err()
                .to_string()
                .contains(message)
        );
    }
}

#[test]
fn what_is_written_reads_back_to_the_bit_and_runs_no_formula() {
    let (directory, numbers) =
        (tempfile::tempdir().unwrap(), [0.1 + 0.2, -1e-300, 1e22, 1.0 / 3.0]);
    let labels = [Label { name: "who".into(), cells: vec!["=1+1".into(), "a, \"b\"".into()] }];
    let source = Source::F64(pcalab::row_major(&numbers, 2, 2).unwrap());
    let output = Output { labels: &labels, names: &["-log p".into(), "q".into()], values: source };
    let [csv, npy] = ["out.csv", "out.npy"].map(|name| {
        output.save(&directory.path().join(name)).unwrap();
        Table::read(directory.path().join(name), &ReadOptions::default()).unwrap()
    });
    assert_eq!([values(&csv), values(&npy)], [numbers; 2]);
    assert_eq!(csv.column_names(), ["-log p", "q"]);
    assert_eq!(csv.labels[0].cells, ["'=1+1", "a, \"b\""]);
}

#[test]
fn the_samples_have_their_published_sizes() {
    let shapes =
        SAMPLES.map(|sample| sample.read(&ReadOptions::default()).unwrap().source().shape());
    assert_eq!(shapes, [(1797, 64), (150, 4), (342, 4), (178, 13)]);
}

fn weighted_by(column: &str) -> ReadOptions {
    ReadOptions { weights: Some(column.into()), ..ReadOptions::default() }
}

#[test]
fn weights_are_taken_out_of_any_column_of_any_format() {
    let cells = [2.0, 1.5, 3.0, 0.0, 4.5, 6.0];
    let bytes = || cells.into_iter().flat_map(f64::to_le_bytes);
    let market = "%%MatrixMarket matrix coordinate real general\n2 3 5\n\
                  1 1 2\n1 2 1.5\n1 3 3\n2 2 4.5\n2 3 6\n";
    let files = [
        (b"a,b,c\n2,1.5,3\n0,4.5,6\n".to_vec(), false),
        (b"name,p,q\na,2,0\nb,1.5,4.5\nc,3,6\n".to_vec(), true),
        (npy("<f8", "False", "(2, 3)", bytes()), false),
        (npy("<f8", "True", "(3, 2)", bytes()), true),
        (market.into(), false),
    ];
    for (content, transpose) in files {
        for column in 0..3 {
            let options = ReadOptions { transpose, ..weighted_by(&(column + 1).to_string()) };
            let table = Table::parse("test", &content, &options).unwrap();
            let others: Vec<f64> =
                (0..6).filter(|cell| cell % 3 != column).map(|cell| cells[cell]).collect();
            assert_eq!(values(&table), others);
            assert_eq!(table.column_names().len(), 2);
            assert_eq!(table.weights, Some(vec![cells[column], cells[3 + column]]));
            assert_eq!(table.source().density().is_some(), content == market.as_bytes());
        }
    }
}

#[test]
fn weights_stay_with_their_rows_when_others_are_dropped() {
    let options = ReadOptions { missing: Missing::Drop, ..weighted_by("w") };
    let table = Table::parse("test", b"a,w,b\n1,10,2\n,20,3\n4,30,5\n", &options).unwrap();
    assert_eq!(values(&table), [1.0, 2.0, 4.0, 5.0]);
    assert_eq!(table.weights, Some(vec![10.0, 30.0]));
    assert_eq!(table.row_name(1).number, 3);
}

#[test]
fn a_bad_weight_is_named_by_its_place_however_missing_values_are_treated() {
    let faults = [
        ("-1", "the weight at row 2, column `a` (the row labelled `y`) is -1"),
        ("", "the weight at row 2, column `a` (the row labelled `y`) is missing"),
        ("inf", "line 3, column 2 (`a`): `inf` is infinite"),
        ("heavy", "line 3, column 2 (`a`): `heavy` is not a number, so it cannot be a weight"),
    ];
    for (cell, message) in faults {
        for missing in [Missing::Refuse, Missing::Drop, Missing::Mean] {
            let text = CLEAN.replace(",3,", &format!(",{cell},"));
            let options = ReadOptions { missing, ..weighted_by("a") };
            let error = Table::parse("test", text.as_bytes(), &options).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
