//! The general checks for axes, counters, ids and codes.

use pcalab_data::{Missing, ReadOptions, ReadRemedy, Table};

use super::saving::*;
use super::{parse, remedies, values};

const WAVELENGTHS: [f64; 10] =
    [950.0, 953.9, 957.8, 963.0, 966.9, 970.8, 974.6, 979.7, 983.5, 987.3];

/// Counts of the same size as the wavelengths.
fn count(i: usize, j: usize) -> f64 {
    (noise(i, j) * 2000.0).round()
}

#[test]
fn wavelengths_are_no_sample_in_a_row_or_in_a_column() {
    let spectra: Vec<f64> = (0..120).map(|index| count(index / 10, index % 10)).collect();
    let rows: String =
        (0..12).map(|i| format!("s{i}\t{}\n", line((0..10).map(|j| count(i, j))))).collect();
    // A spreadsheet pads a title with empty cells, so that it looks like a sample with no values.
    for title in [String::new(), format!("Wheat{}\n", "\t".repeat(10))] {
        let text = format!("{title}sample\t{}\n{rows}", line(WAVELENGTHS));
        assert_eq!(read_as(&text, &plain(), &spectra).column_names()[1], "953.9");
    }

    let header = format!("nm\t{}\n", line((0..12).map(|i| format!("s{i}"))));
    let row = |j: usize| format!("{}\t{}\n", WAVELENGTHS[j], line((0..12).map(|i| count(i, j))));
    let text = header + &(0..10).map(row).collect::<String>();
    assert_eq!(read_as(&text, &turned(), &spectra).column_names()[1], "953.9");
    let as_data = Table::parse("test", text.as_bytes(), &with_labels(&["none"], turned())).unwrap();
    assert_eq!(as_data.source().shape(), (13, 10));
}

#[test]
fn a_second_axis_is_asked_about() {
    let text = format!(
        "wavenumber\t10000\t8000\t6250\t5000\nwavelength\t1000\t1250\t1600\t2000\n{}",
        noisy(12, 4, |i| format!("s{i}\t"))
    );
    let headed = || ReadOptions { header: Some(true), ..plain() };
    assert_eq!(asks(&text, &plain()), ["header"]);
    assert_eq!(asks(&text, &headed()), ["labels wavelength", "labels none"]);
    read_as(&text, &with_labels(&["wavelength"], headed()), &noisy_values(12, 4));
    let as_data = Table::parse("test", text.as_bytes(), &with_labels(&["none"], headed())).unwrap();
    assert_eq!(as_data.source().shape(), (13, 4));
}

#[test]
fn a_first_column_that_is_only_in_order_is_asked_about() {
    let masses = [50.1, 51.0, 77.3, 78.1, 91.9, 120.2, 121.4, 180.5, 300.25];
    let text = format!("mz\ta\tb\tc\n{}", noisy(9, 3, |i| format!("{}\t", masses[i])));
    assert_eq!(asks(&text, &turned()), ["labels mz", "labels none"]);
    // As a variable it is a measurement that the rows were sorted by.
    assert_eq!(parse(&text).unwrap().source().shape(), (9, 4));
}

#[test]
fn a_counter_or_an_even_axis_is_a_label_unless_it_is_asked_for() {
    let starts: [fn(usize) -> String; 2] =
        [|i| format!("{}\t", i + 1), |i| format!("{}\t", 1990.0 + i as f64 / 4.0)];
    for start in starts {
        let text = format!("t\ta\tb\n{}Source: the lab\n", noisy(20, 2, start));
        let table = read_as(&text, &plain(), &noisy_values(20, 2));
        assert!(table.notes[0].text.contains("`t`"), "{:?}", table.notes);
        for options in
            [with_labels(&["none"], plain()), ReadOptions { columns: owned(&["t:b"]), ..plain() }]
        {
            let table = Table::parse("test", text.as_bytes(), &options).unwrap();
            assert_eq!(table.column_names(), ["t", "a", "b"]);
        }
    }
}

#[test]
fn rows_that_all_rise_are_all_data() {
    let row = |i: usize| {
        line((0..12).map(|j| (i + 3) as f64 * (j as f64 + 1.0) + noise(i, j) / 50.0)) + "\n"
    };
    assert_eq!(parse((0..15).map(row).collect::<String>()).unwrap().source().shape(), (15, 12));
}

#[test]
fn ids_are_told_by_their_names_and_codes_by_their_zeros() {
    let numbers = ["501", "877", "132", "964", "455", "210", "733", "348"];
    let codes = ["01", "02", "03", "04", "2A", "2B", "21", "22"];
    let postal = ["02139", "75321", "31239", "72572", "00501", "90210", "10001", "60614"];
    for (name, cells) in
        [("idItem", numbers), ("id_item", numbers), ("code", codes), ("zip", postal)]
    {
        let text = format!("{name}\ta\tb\tc\n{}", b_by_sample(|i| format!("{}\t", cells[i])));
        let table = match name {
            // A sheet would hold them as text.
            "code" => parse(&text).unwrap(),
            _ => read_as(&text, &plain(), &b_values()),
        };
        assert_eq!((values(&table), &table.labels[0].cells), (b_values(), &owned(&cells)));
    }
    for names in ["idle\tIDH1\tacid", "...1\t...10\t...11"] {
        read_as(&format!("{names}\n{}", b_by_sample(|_| String::new())), &plain(), &b_values());
    }
}

/// 1,500 rows, of which the last two have a `code`.
fn with_code(code: &str) -> String {
    format!("a\tb\n{}0.5\t{code}\n0.25\t{code}\n", noisy(1498, 2, |_| String::new()))
}

#[test]
fn a_code_of_nines_is_asked_about_wherever_it_first_comes() {
    for code in ["-99.99", "9999", "-999", "99"] {
        assert_eq!(
            asks(&with_code(code), &plain()),
            [format!("na {code}"), "no-default-na".into()]
        );
        let read = |options| Table::parse("test", with_code(code).as_bytes(), &options).unwrap();
        let dropped =
            read(ReadOptions { codes: owned(&[code]), missing: Missing::Drop, ..plain() });
        assert_eq!(values(&dropped), noisy_values(1498, 2));
        assert_eq!(
            read(ReadOptions { only_given_codes: true, ..plain() }).source().shape(),
            (1500, 2)
        );
    }
    let turned_over =
        format!("v\t{}\nage\t31\t999\t45\t999\t52\t28\t39\t61\n", line("abcdefgh".chars()));
    assert_eq!(asks(&turned_over, &turned())[0], "na 999");
}

#[test]
fn nines_among_their_like_or_alone_are_data() {
    let marks = "a,b\n99,1\n99,4\n85,2\n71,8\n64,5\n90,7\n77,3\n";
    let once = with_code("999").replacen("\t999\n", "\t0.5\n", 1);
    for text in [marks, &once, &with_code("998")] {
        assert!(parse(text).is_ok());
    }
}

#[test]
fn a_comma_far_down_among_whole_numbers_is_asked_about() {
    let rows: String = (0..1500).map(|i| format!("{}\t{}\n", count(i, 0), count(i, 1))).collect();
    let error = parse(format!("a\tb\n{rows}1,231\t5\n")).unwrap_err();
    assert_eq!(remedies(&error), [ReadRemedy::NameDecimalMark], "{error}");
    assert_eq!(values(&parse(format!("a\tb\n{rows}1.231\t5\n")).unwrap())[3000], 1.231);
}

#[test]
fn quotes_may_hold_lines_and_be_escaped_as_r_does() {
    let address = |i| format!("\"Flat {i}\n12, High Street, London\"\t");
    let table = parse(format!("to\ta\tb\tc\n{}", b_by_sample(address)).replace('\t', ",")).unwrap();
    assert_eq!(values(&table), b_values());
    for (cell, meant) in
        [(r#""a \"b\", c""#, r#"a "b", c"#), (r#""5\"""#, "5\""), (r#""C:\""#, "C:\\")]
    {
        for separator in [",", " "] {
            let text = format!("n\ta\tb\tc\n{}", b_by_sample(|_| format!("{cell}\t")));
            let table = parse(text.replace('\t', separator)).unwrap();
            assert_eq!((values(&table), table.labels[0].cells[0].as_str()), (b_values(), meant));
        }
    }
    let unclosed = parse("n,a,b\np,1,2\nq,4,1\nr,2,2\n\"s,3,5\nt\",6,7\nu,0,3\n").unwrap_err();
    assert!(unclosed.to_string().contains("line 5 opens a quote"), "{unclosed}");
}

#[test]
fn fortran_doubles_are_numbers() {
    let table = parse(" 1.0D+00  -2.5D-01\n 3.0D+02   0.5d1\n").unwrap();
    assert_eq!(values(&table), [1.0, -0.25, 300.0, 5.0]);
}

#[test]
fn a_number_among_several_words_is_a_level_but_one_word_among_numbers_is_a_fault() {
    let with =
        |cells: [&str; 8]| format!("k\ta\tb\tc\n{}", b_by_sample(|i| format!("{}\t", cells[i])));
    read_as(&with(["f", "4", "r", "f", "4", "f", "4", "r"]), &plain(), &b_values());
    assert!(parse(with(["bdl", "4.5", "bdl", "bdl", "0.2", "bdl", "1.5", "bdl"])).is_err());
}

#[test]
fn correlations_that_fall_along_the_first_row_are_data() {
    let first = "1\t0.83\t0.81\t0.8\t0.71\t0.54\t0.53\t0.24";
    let text = format!("{}\n{first}\n{}", line("abcdefgh".chars()), noisy(7, 8, |_| String::new()));
    assert_eq!(parse(text).unwrap().source().shape(), (8, 8));
}

#[test]
fn a_column_whose_numbers_start_late_is_data() {
    let options = ReadOptions { missing: Missing::Drop, ..ReadOptions::default() };
    let read = |early_rows: usize| {
        let early = "0.123456789,0.98765432101234567890,,\n".repeat(early_rows);
        let text = format!("a,b,late,never\n{early}1,2,3,\n6,4,5,\n");
        Table::parse("test", text.as_bytes(), &options)
    };
    // Past the first rows, and then past the first piece of text.
    for early_rows in [1500, 40_000] {
        let table = read(early_rows).unwrap();
        assert_eq!(table.column_names(), ["a", "b", "late"]);
        assert_eq!(values(&table), [1.0, 2.0, 3.0, 6.0, 4.0, 5.0]);
    }
    let beyond_the_search = read(500_000).unwrap_err();
    assert_eq!(
        remedies(&beyond_the_search),
        [ReadRemedy::IncludeColumn, ReadRemedy::ExcludeColumn]
    );
}

#[test]
fn a_margin_is_no_sample_in_a_row_or_in_a_column() {
    let text = "gene\tp\tq\tr\tTotal\na\t1\t5\t2\t8\nb\t4\t0\t3\t7\n";
    assert_eq!(asks(text, &turned()), ["labels Total"]);
    read_as(text, &with_labels(&["Total"], turned()), &[1.0, 4.0, 5.0, 0.0, 2.0, 3.0]);
    for (name, is_margin) in [("All", true), ("std", true), ("ALL", false)] {
        let read = parse(format!("kind,a,b\np,1,4\nq,5,0\n{name},6,4\n"));
        assert_eq!(read.is_err(), is_margin, "{name}");
    }
}
