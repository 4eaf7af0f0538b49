//! Vectors in Parquet and safetensors files, and the formats that are only named.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parquet::data_type::FloatType;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use pcalab::{Mat, Precision, Source};
use pcalab_data::{Dataset, Label, Missing, Need, Output, ReadOptions, Result, Table};

const VECTORS: &[u8] = include_bytes!("fixtures/parquet/vectors.parquet");
const TIMES: &[u8] = include_bytes!("fixtures/parquet/times.parquet");
/// The rows in those files, which have them twice.
const ROWS: [f64; 12] = [3., 2., 1., -3., 2., -1., 3., -2., -1., -3., -2., 1.];

fn values(table: &Table) -> Vec<f64> {
    let (rows, columns) = table.source().shape();
    (0..rows * columns).map(|at| table.source().get(at / columns, at % columns)).collect()
}

fn label_names(table: &Table) -> Vec<&str> {
    table.labels.iter().map(|label| label.name.as_str()).collect()
}

#[track_caller]
fn assert_refused(bytes: &[u8], options: &ReadOptions, words: &str) {
    let refusal = Table::parse("", bytes, options).unwrap_err().to_string();
    assert!(refusal.contains(words), "{refusal}");
}

#[test]
fn a_column_of_vectors_is_the_data_and_the_others_are_labels() {
    let table = Table::parse("", VECTORS, &ReadOptions::default()).unwrap();
    assert!(matches!(table.source(), Source::F32(_)));
    assert_eq!(values(&table), ROWS.repeat(2));
    assert_eq!(table.column_names(), ["embedding[0]", "embedding[1]", "embedding[2]"]);
    assert_eq!(label_names(&table), ["name", "page"]);
}

#[test]
fn periods_durations_and_categories_of_integers_are_labels() {
    let table = Table::parse("", TIMES, &ReadOptions::default()).unwrap();
    assert_eq!(values(&table), ROWS.repeat(2));
    assert_eq!(label_names(&table), ["month", "span", "kind", "region"]);
    assert_eq!(table.labels[1].cells[1], "0 days 00:00:05");
}

#[test]
fn the_words_for_a_missing_category_can_be_given() {
    let levels = |codes: &[&str], only_given_codes| {
        let options = ReadOptions {
            categorical: vec!["region".into()],
            codes: codes.iter().map(ToString::to_string).collect(),
            only_given_codes,
            missing: Missing::Drop,
            ..ReadOptions::default()
        };
        Table::parse("", TIMES, &options).unwrap().categories.remove(0).levels
    };
    assert_eq!(levels(&[], false), ["EU", "NA", "unknown"]);
    assert_eq!(levels(&["NA"], false), ["EU", "unknown"]);
    assert_eq!(levels(&["unknown"], true), ["EU", "NA"]);
}

const WIDTH: usize = 100;

fn entry(row: usize, column: usize) -> f32 {
    ((row * 7 + column * 13) % 1001) as f32
}

/// Writes row groups of these `heights`, whose one `field` is a list of floats. Each entry has the
/// level of definition 1, as it does if nothing can be null.
fn write_lists(path: &Path, field: &str, heights: &[usize], entry: impl Fn(usize, usize) -> f32) {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {field} }}")).unwrap());
    let file = File::create(path).unwrap();
    let mut writer = SerializedFileWriter::new(file, schema, Arc::default()).unwrap();
    let mut before = 0;
    for height in heights {
        let cells = before * WIDTH..(before + height) * WIDTH;
        let values: Vec<f32> = cells.clone().map(|at| entry(at / WIDTH, at % WIDTH)).collect();
        let repetition: Vec<i16> = cells.map(|at| (at % WIDTH > 0).into()).collect();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let floats = column.typed::<FloatType>();
        floats.write_batch(&values, Some(&vec![1; values.len()]), Some(&repetition)).unwrap();
        column.close().unwrap();
        group.close().unwrap();
        before += height;
    }
    writer.close().unwrap();
}

#[test]
fn the_older_forms_of_a_list_are_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for field in [
        "repeated float v;",
        "required group v (LIST) { repeated float array; }",
        "required group v (LIST) { repeated group bag { required float array_element; } }",
    ] {
        write_lists(file.path(), field, &[3, 0, 2], entry);
        let table = Table::read(file.path(), &ReadOptions::default()).unwrap();
        let expected = (0..5 * WIDTH).map(|at| f64::from(entry(at / WIDTH, at % WIDTH)));
        assert_eq!(values(&table), Vec::from_iter(expected), "{field}");
        assert_eq!(table.column_names()[99], "v[99]");
    }
}

#[test]
fn vectors_that_do_not_fit_are_streamed_up_to_and_past_a_gap() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let entry =
        |row, column| if (row, column) == (25_000, 3) { f32::NAN } else { entry(row, column) };
    write_lists(file.path(), "repeated float v;", &[13_000, 500, 500, 20_000], entry);
    let pass = |missing| -> Result<(usize, usize)> {
        let options = ReadOptions { memory: Some(1 << 20), missing, ..ReadOptions::default() };
        let data = Dataset::open(file.path(), &options, Need::Passes)?;
        let (mut rows, mut tables) = (0, 0);
        data.for_each_table(|table| -> Result<()> {
            assert_eq!(table.row_name(0).number, rows + 1);
            assert_eq!(table.source().precision(), Precision::F32);
            for (at, value) in values(table).into_iter().enumerate() {
                let expected = entry(rows + at / WIDTH, at % WIDTH);
                assert_eq!((value as f32).to_bits(), expected.to_bits());
            }
            rows += table.source().shape().0;
            tables += 1;
            Ok(())
        })?;
        Ok((rows, tables))
    };
    let (rows, tables) = pass(Missing::Keep).unwrap();
    assert!(rows == 34_000 && tables > 2);
    let refusal = pass(Missing::Refuse).unwrap_err().to_string();
    assert!(refusal.contains("at row 25001, column `v[3]`"), "{refusal}");
}

#[test]
fn results_of_several_row_groups_read_back_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.parquet");
    let numbers = Mat::from_fn(45_000, WIDTH, |row, column| entry(row, column) / 7.0);
    let names: Vec<String> = (1..=WIDTH).map(|column| format!("PC{column}")).collect();
    let cells = (0..45_000).map(|row| if row == 3 { String::new() } else { row.to_string() });
    let labels = [Label { name: "who".into(), cells: cells.collect() }];
    Output { labels: &labels, names: &names, values: numbers.as_ref().into() }.save(&path).unwrap();
    let table = Table::read(&path, &ReadOptions::default()).unwrap();
    assert!(matches!(table.source(), Source::F32(read) if read == numbers));
    assert_eq!((table.column_names(), &table.labels[..]), (names, &labels[..]));
}

/// A file of `tensors`, each with a name, a type, a shape and its bytes. Its header is not padded.
fn safetensors(tensors: &[(&str, &str, &[usize], &[u8])]) -> Vec<u8> {
    let mut header = serde_json::json!({ "__metadata__": { "format": "pt" } });
    let mut data = Vec::new();
    for &(name, kind, shape, bytes) in tensors {
        let offsets = [data.len(), data.len() + bytes.len()];
        header[name] =
            serde_json::json!({ "dtype": kind, "shape": shape, "data_offsets": offsets });
        data.extend(bytes);
    }
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}

#[test]
fn a_tensor_is_mapped_or_streamed_in_its_own_type_wherever_it_starts() {
    let types = [
        ("F16", ROWS.map(|x| half::f16::from_f64(x).to_le_bytes()).concat(), Precision::F32),
        ("BF16", ROWS.map(|x| half::bf16::from_f64(x).to_le_bytes()).concat(), Precision::F32),
        ("F32", ROWS.map(|x| (x as f32).to_le_bytes()).concat(), Precision::F32),
        ("F64", ROWS.map(f64::to_le_bytes).concat(), Precision::F64),
        ("I8", ROWS.map(|x| (x as i8).to_le_bytes()).concat(), Precision::F64),
        ("I64", ROWS.map(|x| (x as i64).to_le_bytes()).concat(), Precision::F64),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for (kind, entries, precision) in types {
        for shift in 1..=8 {
            let bias = ("bias", "U8", &[shift][..], &[0; 8][..shift]);
            let weight = ("weight", kind, &[40, 3][..], &entries.repeat(10)[..]);
            std::fs::write(&file, safetensors(&[bias, weight])).unwrap();
            for memory in [None, Some(100)] {
                let options = ReadOptions { memory, ..ReadOptions::default() };
                let data = Dataset::open(file.path(), &options, Need::OnePass).unwrap();
                assert_eq!(data.is_whole(), memory.is_none());
                let mut read = Vec::new();
                data.for_each_table(|table| -> Result<()> {
                    assert_eq!(table.source().precision(), precision);
                    read.extend(values(table));
                    Ok(())
                })
                .unwrap();
                assert_eq!(read, ROWS.repeat(10), "{kind}");
            }
        }
    }
}

#[test]
fn a_tensor_is_chosen_by_name_and_checked_against_the_file() {
    let plain = ReadOptions::default();
    let part = |name: &str| ReadOptions { part: Some(name.into()), ..ReadOptions::default() };
    let file = safetensors(&[
        ("a", "U8", &[2, 2], &[1, 2, 3, 4]),
        ("bias", "U8", &[2], &[0, 0]),
        ("words", "F8_E4M3", &[3, 2], &[0; 6]),
    ]);
    assert_eq!(values(&Table::parse("", &file, &part("a")).unwrap()), [1.0, 2.0, 3.0, 4.0]);
    assert_refused(&file, &plain, "it holds the tensors `words`, `a`; choose one");
    assert_refused(&file, &part("b"), "it has no tensor `b`");
    assert_refused(&file, &part("bias"), "PCA needs two dimensions");
    assert_refused(&file, &part("words"), "has the type F8_E4M3");
    assert_refused(&file[..file.len() - 1], &plain, "promises 12 bytes, but 11 follow");
    assert_refused(&file[..30], &plain, "it ends within its header");
    let vast = safetensors(&[("a", "U8", &[1 << 20, 1 << 20], &[0; 4])]);
    assert_refused(&vast, &plain, "not a whole safetensors file");
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let tar = [&b"data.csv"[..], &[0; 249], b"ustar\0"].concat();
    let arff = "% A remark.\n".repeat(400) + "\n@RELATION iris\n@DATA\n1,2\n";
    let files: [(&[u8], &str); 14] = [
        (b"BZh91AY&SY\x01\xf0", "bzip2"),
        (b"\xfd7zXZ\0\0\x04", "xz"),
        (b"\x28\xb5\x2f\xfd\x04\x58", "zstd"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", ".xls"),
        (b"ARROW1\0\0", "Feather"),
        (b"X\n\0\0\0\x03", ".rds"),
        (b"\x80\x04\x95\x10\0", "pickle"),
        (b"\x6c\x1b\x10\x05\0", ".pgen"),
        (b"%PDF-1.7\n", "PDF"),
        (b"##fileformat=VCFv4.2\n", "VCF"),
        (b"{\"v\": [1, 2]}\n{\"v\": [3, ", "JSON"),
        (b"[\n  [1, 2],\n  [3, 4]\n]\n", "JSON"),
        (arff.as_bytes(), "ARFF"),
        (&tar, "tar"),
    ];
    for (bytes, name) in files {
        assert_refused(bytes, &ReadOptions::default(), name);
        assert_refused(bytes, &ReadOptions::default(), ", which is not read; ");
    }
}

#[test]
fn a_header_that_looks_like_a_mark_is_still_a_header() {
    for name in ["ORC", "RDX2", "GGUF", "FEA1", "PARE", "MATLAB 5", "[1]", "[mg/L]", "{a}", "$FL2"]
    {
        let text = format!("{name},b\n1.5,2\n3,5\n");
        let table = Table::parse("", text.as_bytes(), &ReadOptions::default()).unwrap();
        assert_eq!(table.column_names(), [name, "b"]);
    }
}
