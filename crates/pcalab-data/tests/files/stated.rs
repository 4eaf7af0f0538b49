//! What the user states about a table.

use pcalab_data::{ReadOptions, Table};

use super::saving::*;
use super::{parse, values};

fn read(text: impl AsRef<[u8]>, options: ReadOptions) -> pcalab_data::Result<Table> {
    Table::parse("test", text.as_ref(), &options)
}

#[test]
fn skipped_lines_may_hold_anything_and_still_count() {
    let text =
        format!("gain\t1\t2\t3\n\n7\t8\t9\t10\nn\ta\tb\tc\n{}", b_by_sample(|i| format!("s{i}\t")));
    let options = ReadOptions { skip: Some(3), ..plain() };
    assert_eq!(read_as(&text, &options, &b_values()).column_names(), ["a", "b", "c"]);
    let error = read(text.replace("s1\t7", "s1\tx"), options.clone()).unwrap_err().to_string();
    assert!(error.contains("line 6, column 2"), "{error}");
    assert_eq!(values(&read(b"\"\xff\n\0\n\na,b\n1,2\n", options.clone()).unwrap()), [1.0, 2.0]);
    assert!(read("a,b\n1,2\n", options).unwrap_err().to_string().contains("nothing after"));
}

#[test]
fn a_separator_may_be_any_mark_or_any_run_of_blanks() {
    let text = b_by_sample(|_| String::new());
    let with = |separator| ReadOptions { separator: Some(separator), ..plain() };
    assert_eq!(values(&read(text.replace('\t', ":"), with(':')).unwrap()), b_values());
    let doubled = text.replacen("7\t18", "7\t\t18", 1);
    assert_eq!(offers(&parse(&doubled).unwrap_err()), ["separator space"]);
    assert_eq!(values(&read(doubled, with(' ')).unwrap()), b_values());
}

#[test]
fn an_encoding_is_named_and_never_guessed() {
    let bytes = b"Ville;Dur\xe9e;Co\xfbt\nv;1;2\nw;3;5\n";
    assert_eq!(offers(&parse(bytes).unwrap_err()), ["encoding windows-1252"]);
    let with = |name: &str| ReadOptions { encoding: Some(name.into()), ..plain() };
    assert_eq!(read(bytes, with("cp1252")).unwrap().column_names(), ["Durée", "Coût"]);
    assert!(read(bytes, with("utf-8")).unwrap_err().to_string().contains("line 1 is not UTF-8"));
    assert!(read(bytes, with("klingon")).unwrap_err().to_string().contains("no encoding"));
}

#[test]
fn labels_are_rows_or_columns_of_the_file() {
    let text = format!(
        "gene\tlength\t{}\n{}age\t\t{}\n",
        line("stuvwxyz".chars()),
        b_by_variable(|j| format!("g{j}\t{}\t", 900 - 70 * j * j)),
        line(["61", "45", "unknown", "38", "70", "52", "49", "66"]),
    );
    let table = read_as(&text, &with_labels(&["length", "age"], turned()), &b_values());
    assert_eq!(label_names(&table), ["sample", "age"]);
    assert_eq!(table.labels[1].cells[..3], ["61", "45", "unknown"]);
    let table = read_as(&text, &with_labels(&["2", "age"], plain()), B.as_flattened());
    assert_eq!(label_names(&table), ["gene", "length"]);
    assert_eq!(asks(&text, &with_labels(&["length"], turned())), ["labels age"]);

    let absent = with_labels(&["length", "age", "sex"], turned());
    assert!(
        read(&text, absent.clone()).unwrap_err().to_string().contains("no row or column `sex`")
    );
    let for_a_model = ReadOptions { expected: Some(owned(&["g0", "g1", "g2"])), ..absent };
    read_as(&text, &for_a_model, &b_values());
}

#[test]
fn a_model_finds_its_axis_beside_a_single_sample() {
    let options = ReadOptions { expected: Some(owned(&["904.5", "900.5"])), ..turned() };
    read_as("nm\tnew\n900.5\t3\n904.5\t8\n", &options, &[8.0, 3.0]);
}

#[test]
fn the_usual_words_for_a_gap_can_be_categories() {
    let text = "x\tregion\n1.5\tNA\n2\tEU\n4\tNone\n";
    let options = ReadOptions { categorical: owned(&["region"]), ..plain() };
    assert_eq!(asks(text, &options), ["no-default-na"]);
    let table = read(text, ReadOptions { only_given_codes: true, ..options }).unwrap();
    assert_eq!(table.categories[0].levels, ["EU", "NA", "None"]);
}

#[test]
fn truths_are_numbers_when_they_are_asked_for() {
    let text = "a\tb\n1.5\tTrue\n2\tFALSE\n";
    read_as(text, &plain(), &[1.5, 2.0]);
    read_as(text, &ReadOptions { columns: owned(&["a:b"]), ..plain() }, &[1.5, 1.0, 2.0, 0.0]);
    assert!(parse("a,b\n1,2\n3,5\n4,true\n").is_err());
}
