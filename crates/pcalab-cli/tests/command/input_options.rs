//! The options that describe a table, what a model keeps of them, and the account of what was read.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Desk, TABLE, assert_near};

/// The cells of [`TABLE`] with one sample a column.
const TURNED: &str = "gene,p,q,r,s,t,u,v,w\na,13,7,13,7,13,7,13,7\nb,22,22,18,18,22,22,18,18\nc,31,29,29,31,31,29,29,31\n";

/// [`TABLE`] without its header and its labels.
fn bare() -> String {
    TABLE.lines().skip(1).map(|line| format!("{}\n", &line[2..])).collect()
}

impl Desk {
    /// Fits `model.json` to a file of this `content`, called `own.csv`.
    fn fitted_to(content: &str, flags: &str) -> Self {
        let desk = Self::new();
        desk.write("own.csv", content);
        desk.run(format!("fit own.csv -k 1 --model model.json {flags}").trim_end(), 0);
        desk
    }

    /// The scores on the first component.
    #[track_caller]
    fn first_scores(&self, arguments: &str) -> Value {
        let found = self.json(&format!("transform model.json {arguments}"), 0);
        found["rows"].as_array().unwrap().iter().map(|row| row[0].clone()).collect()
    }

    /// Checks that the file and the flags in `arguments` give the scores of [`TABLE`].
    #[track_caller]
    fn assert_reads_table(&self, arguments: &str) {
        assert_near(&self.first_scores(arguments), &[3.0, -3.0].repeat(4));
    }
}

#[test]
fn a_bad_value_is_refused_with_what_it_must_be() {
    let desk = Desk::new();
    for (flag, allowed) in [
        ("--skip -1", "a whole number from 0"),
        ("--skip two", "a whole number from 0"),
        ("--separator ;;", "tab, space, or one character"),
        ("--separator \"", "not a quotation mark"),
        ("--encoding ebcdic", "such as utf-8, latin1"),
        ("--transpose=maybe", "true or false"),
    ] {
        let (_, error) = desk.run(&format!("fit data.csv {flag}"), 2);
        assert!(error.contains(allowed), "{flag}: {error}");
    }
    desk.write("spec.toml", "[[data]]\nfile = 'data.csv'\nskip = 1.5\n");
    assert!(desk.run("sweep spec.toml", 1).1.contains("`skip` is 1.5, but must be a whole number"));
}

#[test]
fn a_model_reads_its_own_kind_of_file_and_plain_ones_with_no_flags() {
    let preamble = "8 3\n1,2,3,4\n";
    let kinds = [
        (format!("{preamble}{TABLE}"), "--skip 2"),
        (TABLE.replace(',', ":"), "--separator :"),
        (
            format!("{preamble}{}", TABLE.replace(',', "\t")),
            r"--skip 2 --separator \t --header yes",
        ),
        (TURNED.into(), "--transpose"),
        (format!("{TURNED}batch,1,1,1,1,2,2,2,9\n"), "--transpose --labels batch"),
        (format!("{preamble}{}", TURNED.replace(',', ":")), "--skip 2 --separator : --transpose"),
    ];
    for (content, flags) in kinds {
        let desk = Desk::fitted_to(&content, flags);
        desk.write("bare.csv", &bare());
        desk.write("turned.csv", TURNED);
        desk.assert_reads_table("own.csv");
        desk.assert_reads_table(&format!("own.csv {flags}"));
        desk.assert_reads_table("data.csv");
        desk.assert_reads_table("bare.csv");
        desk.assert_reads_table("turned.csv --transpose");
    }
}

#[test]
fn the_model_file_holds_what_was_stated_and_nothing_else() {
    let desk = Desk::fitted_to(TURNED, "--transpose --separator , --exclude c");
    let mut model: Value = serde_json::from_str(&desk.read("model.json")).unwrap();
    assert_eq!(model["model"]["gaps"]["layout"], json!({"separator": [","], "transpose": ["yes"]}));

    for layout in
        [json!({"labels-from": ["data.csv"]}), json!({"skip": []}), json!({"skip": ["x"]})]
    {
        model["model"]["gaps"]["layout"] = layout;
        desk.write("model.json", &model.to_string());
        assert!(desk.run("transform model.json data.csv", 1).1.contains("fit the model again"));
    }
    assert!(!Desk::fitted_to(TABLE, "").read("model.json").contains("layout"));
}

#[test]
fn a_pipe_is_read_as_the_models_own_file_was() {
    let desk = Desk::fitted_to(TURNED, "--transpose");
    let expected = desk.run("transform model.json own.csv", 0).0;
    let mut command = desk.command("transform model.json -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(TURNED.as_bytes()).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, expected.as_bytes());
}

#[test]
fn with_no_names_to_go_by_no_row_is_lost_in_silence() {
    let desk = Desk::fitted_to(&format!("made today\nby hand\n{}", bare()), "--skip 2");
    desk.assert_reads_table("own.csv");
    desk.write("bare.csv", &bare());
    for file in ["bare.csv", "data.csv"] {
        let (_, error) = desk.run(&format!("transform model.json {file}"), 1);
        assert!(error.contains("--skip 2 if") && error.contains("--skip 0 if"), "{error}");
        desk.assert_reads_table(&format!("{file} --skip 0"));
    }
    // A header is no row of numbers.
    Desk::fitted_to(&bare(), "--header no").assert_reads_table("data.csv");
}

#[test]
fn a_square_table_with_no_names_is_turned_only_if_that_is_certain() {
    let square = "13,22,31\n7,22,29\n13,18,29\n";
    let named = Desk::fitted_to(TURNED, "--transpose");
    named.write("square.csv", square);
    assert_near(&named.first_scores("square.csv"), &[3.0, -3.0, 3.0]);

    let rows: String = TURNED.lines().skip(1).map(|line| format!("{}\n", &line[2..])).collect();
    let unnamed = Desk::fitted_to(&rows, "--transpose");
    unnamed.assert_reads_table("own.csv");
    unnamed.assert_reads_table("data.csv");
    unnamed.write("square.csv", square);
    assert!(unnamed.run("transform model.json square.csv", 1).1.contains("--transpose=no"));
    assert_near(&unnamed.first_scores("square.csv --transpose=no"), &[3.0, -3.0, 3.0]);
    assert_near(&unnamed.first_scores("square.csv --transpose"), &[3.0, 12.0, 21.0]);
}

#[test]
fn a_kept_decimal_mark_settles_doubts_and_changes_no_plain_number() {
    let desk = Desk::fitted_to(&TABLE.replace(',', ";"), "--decimal comma");
    desk.write("comma.csv", "a;b;c\n11,125;20;30\n");
    assert_near(&desk.first_scores("comma.csv"), &[1.125]);
    desk.write("point.csv", "a,b,c\n11.5,20,30\n");
    assert_near(&desk.first_scores("point.csv"), &[1.5]);
    desk.write("either.csv", "a\tb\tc\n11.125\t20\t30\n");
    assert!(desk.run("transform model.json either.csv", 1).1.contains("--decimal point"));
}

#[test]
fn a_kept_encoding_never_garbles_the_labels_of_a_file_in_another() {
    let desk = Desk::fitted_to(TABLE, "--encoding windows-1252");
    std::fs::write(desk.0.path().join("old.csv"), b"who,a,b,c\nZo\xeb,11,20,30\n").unwrap();
    assert!(desk.run("transform model.json old.csv", 0).0.contains("Zoë"));
    desk.write("new.csv", "who,a,b,c\nZoë,11,20,30\n");
    assert!(desk.run("transform model.json new.csv", 1).1.contains("--encoding utf-8"));
}

#[test]
fn a_model_keeps_that_the_usual_words_for_a_gap_are_off() {
    let regions = "a,region\n1,NA\n2,EU\n4,NA\n7,EU\n";
    let desk = Desk::fitted_to(regions, "--categorical region --no-default-na --missing drop");
    assert_eq!(desk.first_scores("own.csv").as_array().unwrap().len(), 4);
    assert_eq!(desk.first_scores("own.csv --no-default-na=no").as_array().unwrap().len(), 2);
}

#[test]
fn a_side_file_in_a_spec_starts_from_the_specs_folder() {
    let desk = Desk::new();
    std::fs::create_dir(desk.0.path().join("inner")).unwrap();
    desk.write("inner/bare.csv", &bare());
    desk.write("inner/side.csv", &format!("kind\n{}", "x\ny\n".repeat(4)));
    let spec =
        "backends = ['svd']\nrepeats = 1\n[[data]]\nfile = 'bare.csv'\nlabels-from = 'side.csv'\n";
    desk.write("inner/spec.toml", spec);
    assert_eq!(desk.json("sweep inner/spec.toml", 0)["statuses"]["ok"], 1);
}

#[test]
fn fit_says_what_it_took_and_what_it_set_aside() {
    let desk = Desk::new();
    let account =
        "Taken as data: 8 samples in 3 columns, `a` to `c`.\nSet aside as labels: `who`.\n";
    assert!(desk.run("fit data.csv", 0).0.contains(account));
    let expected = json!({
        "samples": 8, "columns": 2, "first_column": "a", "last_column": "b",
        "categories": ["c"], "labels": ["who"],
    });
    assert_eq!(desk.json("fit data.csv --categorical c", 0)["input"], expected);

    let line = |cell: &dyn Fn(usize) -> String| Vec::from_iter((0..350).map(cell)).join(",") + "\n";
    let cell = |i: usize, j: usize| if j < 50 { "word".into() } else { (i * j % 7).to_string() };
    let rows: String = (0..5).map(|i| line(&|j| cell(i, j))).collect();
    desk.write("wide.csv", &(line(&|j| format!("c{j}")) + &rows));
    let text = desk.run("fit wide.csv", 0).0;
    assert!(
        text.contains("300 columns, `c50` to `c349`.") && text.contains("`c4` and 45 more."),
        "{text}"
    );
}

#[test]
fn an_empty_column_of_an_array_is_named() {
    let desk = Desk::new();
    let header =
        format!("{:<117}\n", "{'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }");
    let cells = [1.0, f64::NAN, 2.0, f64::NAN, 4.0, f64::NAN].map(f64::to_le_bytes).concat();
    let content = [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &cells].concat();
    std::fs::write(desk.0.path().join("land.npy"), content).unwrap();
    for command in ["fit", "choose", "compare"] {
        let (_, error) = desk.run(&format!("{command} land.npy"), 1);
        assert!(
            error.contains("column `x2` has no values") && error.contains("--exclude"),
            "{error}"
        );
    }
}
