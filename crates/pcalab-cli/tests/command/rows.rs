//! Rows keep their file's numbers and labels, and a row with no values gets no results.

use pcalab::{Mat, Source};
use serde_json::json;

use super::*;

impl Desk {
    pub fn save(&self, name: &str, rows: &Mat<f64>) {
        let names: Vec<String> = (0..rows.ncols()).map(pcalab_data::default_name).collect();
        let values = Source::F64(rows.as_ref());
        let table = pcalab_data::Output { labels: &[], names: &names, values };
        table.save(&self.0.path().join(name)).unwrap();
    }
}

/// A table of `count` rows labelled `n1`, `n2` and so on. Every fifth of the first forty has a gap,
/// the third has nothing but commas, and the last but ten is `wild`.
fn with_gaps(count: usize, wild: &str) -> String {
    let row = |number: usize| {
        let [a, b, c] = [3, 5, 7].map(|j| ((number * number * j) as f64).sin());
        match number {
            3 => ",,,\n".into(),
            ..=40 if number.is_multiple_of(5) => format!("n{number},,{b:.4},{c:.4}\n"),
            _ if number == count - 10 => format!("n{number},{wild}\n"),
            _ => format!("n{number},{a:.4},{b:.4},{c:.4}\n"),
        }
    };
    format!("name,a,b,c\n{}", (1..=count).map(row).collect::<String>())
}

#[test]
fn an_outlier_is_named_as_its_file_names_it() {
    let desk = Desk::new();
    desk.write("gaps.csv", &with_gaps(60, "90,-80,70"));
    let fit = "fit gaps.csv --missing drop -k 2";
    let message = desk.json(fit, 0)["diagnoses"][0]["message"].take();
    assert!(message.as_str().unwrap().contains("out: 50 (`n50`);"), "{message}");

    let robust = format!("{fit} --backend robust-rows --report r.html");
    assert!(desk.run(&robust, 0).0.contains("Outlying rows: 50 (`n50`)."));
    let outliers = desk.json(&robust, 0)["outliers"].take();
    assert_eq!([&outliers["rows"], &outliers["labels"]], [&json!([50]), &json!(["n50"])]);
    let page = desk.read("r.html");
    let furthest = page.split_once("The furthest rows").unwrap().1;
    assert!(furthest.contains(">50<") && furthest.contains(">n50<"), "{furthest}");
}

#[test]
fn an_error_names_the_row_as_its_file_does() {
    let desk = Desk::new();
    desk.write("gaps.csv", &with_gaps(60, "1e300,0,0"));
    desk.write("large.csv", &with_gaps(60_000, "1e300,0,0"));
    let cell = |i: usize, j: usize| match (i, j) {
        (59_990, 1) => f64::INFINITY,
        _ if i.is_multiple_of(11) => f64::NAN,
        _ => ((i * i + j) as f64).sin(),
    };
    desk.save("large.npy", &Mat::from_fn(60_000, 40, cell));
    desk.write("tiny.csv", "a,b,c\n1e-20,0,0\n0,2e-20,0\n0,0,3e-20\n0,0,0\n");
    desk.run("fit tiny.csv --whiten --model m", 0);
    let cell = "row 50, column `a` (the row labelled `n50`)";
    for (line, name) in [
        ("fit gaps.csv", cell),
        ("compare gaps.csv", cell),
        ("evaluate gaps.csv", cell),
        ("transform m gaps.csv", "row 50 (`n50`)"),
        ("fit large.npy --memory 1MB", "row 59991, column `x2` is inf"),
        ("transform m large.csv --memory 1MB", "row 59990 (`n59990`)"),
    ] {
        let stderr = desk.run(&format!("{line} --missing drop"), 1).1;
        assert!(stderr.contains(name), "{line}: {stderr}");
    }
}

#[test]
fn an_unknown_category_is_placed_as_in_its_file() {
    let desk = Desk::new();
    desk.write("kinds.csv", "a,kind\n1,x\n2,y\n4,x\n");
    desk.run("fit kinds.csv --categorical kind --missing drop --model m", 0);
    desk.write("new.csv", "a,kind\nNA,x\n2,y\n4,z\n");
    assert!(desk.run("transform m new.csv", 1).1.contains("row 3"));
}

#[test]
fn the_row_column_counts_every_row_that_was_skipped_or_dropped() {
    let desk = Desk::new();
    // The rows of commas fall at the start, and at the end of many a piece of the file.
    let is_kept = |number: &usize| number.is_multiple_of(7);
    let row = |number: usize| match number % 7 {
        0 => format!("{number}.5,{}\n", number % 11),
        3 => "NA,1\n".into(),
        _ => ",\n".into(),
    };
    let count = 490_000;
    desk.write("gaps.csv", &format!("a,b\n{}", (1..=count).map(row).collect::<String>()));
    let notes = desk.run("fit gaps.csv --missing drop --memory 1MB --scores s.csv", 0).1;
    assert!(notes.contains("were skipped: 350000"), "{notes}");
    let scores = desk.read("s.csv");
    let numbers = scores.lines().skip(1).map(|line| line.split(',').next().unwrap().parse());
    assert!(numbers.eq((1..=count).filter(is_kept).map(Ok)));
}

#[test]
fn an_empty_row_has_missing_results_in_every_output() {
    let desk = Desk::new();
    desk.write("gaps.csv", &TABLE.replace("r,13", "none,,,\nr,13"));
    desk.write("new.csv", "a,b,c\n,,\n11,22,33\nNA,NA,NA\n");
    for how in ["mean", "ppca"] {
        let outputs = "--model m --scores s.csv --outliers o.csv --imputed i.csv --report r.html";
        let fitted = desk.json(&format!("fit gaps.csv -k 2 --missing {how} {outputs}"), 0);
        assert_eq!(fitted["n_samples"], 8);
        assert_near(&fitted["explained_variance"], &[72.0 / 7.0, 32.0 / 7.0]);
        assert!(desk.read("s.csv").contains("\nnone,NaN,NaN\nr,"));
        assert!(desk.read("o.csv").contains("\nnone,NaN,NaN,NaN\nr,"));
        assert!(desk.read("i.csv").contains("\nnone,NaN,NaN,NaN\nr,"));
        assert!(desk.read("r.html").contains("Of 8 rows"));

        let scored = desk.json("transform m new.csv --out s.npy", 0);
        assert_near(&scored["rows"][1], &[1.0, 2.0]);
        assert_eq!([&scored["rows"][0], &scored["rows"][2]], [&json!([null, null]); 2]);
        let rebuilt = desk.json("reconstruct m s.npy", 0)["rows"].take();
        assert_near(&rebuilt[1], &[11.0, 22.0, 30.0]);
        assert_eq!([&rebuilt[0], &rebuilt[2]], [&json!([null, null, null]); 2]);
        assert_eq!(desk.json("reconstruct m s.csv", 0)["labels"]["who"][2], "none");
    }
}

#[test]
fn an_empty_sample_keeps_its_place_in_a_transposed_table() {
    let desk = Desk::new();
    desk.write("turned.csv", "gene,p,none,q,r,s\na,13,,7,13,7\nb,22,,22,18,18\n");
    desk.run("fit turned.csv --transpose --missing mean --scores s.csv", 0);
    assert!(desk.read("s.csv").starts_with("sample,PC1,PC2\np,3.0,2.0\nnone,NaN,NaN\nq,"));
}

#[test]
fn filled_cells_are_counted_in_a_mapped_file_too() {
    let desk = Desk::new();
    let cell = |i: usize, j: usize| if i % 10 == j { f64::NAN } else { ((i * i + j) as f64).sin() };
    let rows = Mat::from_fn(100, 3, cell);
    for file in ["gaps.csv", "gaps.npy"] {
        desk.save(file, &rows);
        for how in ["mean", "ppca"] {
            let fit = format!("fit {file} -k 1 --missing {how} --model m");
            for line in [fit, format!("transform m {file}")] {
                assert!(desk.run(&line, 0).1.contains("30 of 300 cells"), "{line}");
                assert!(desk.json(&line, 0)["notes"].to_string().contains("30 of 300 cells"));
            }
        }
    }
}
